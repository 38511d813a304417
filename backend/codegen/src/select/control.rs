//! Carries out the plan: gates, branches, and the masks of waiting lanes.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, IntPredicate, Op};
use wavecheck_isa::Control;

use super::Selector;
use super::phi::Cargo;
use crate::build::{Bool, Departure, Int, Logic, Mask, Sign};
use crate::error::Result;
use crate::flow::{Edge, Gates, StopId, StopKind};
use crate::mir::{Bank, BlockId, Dword, Tuple};

/// The lanes that wait at each gate, in the order of the gates.
type Waiting = SmallVec<[(StopId, Mask); 2]>;

/// The edges that have left their blocks and are not yet connected.
#[derive(Default)]
pub struct Traffic {
    waiting: Waiting,
    /// `waiting` already has the active lanes, at the gate that they go to next.
    is_handed_on: bool,
    stops: SecondaryMap<StopId, Approaches>,
}

#[derive(Clone, Default)]
struct Approaches {
    to_gate: Vec<Arrival>,
    /// The inputs of scalar PHIs from the one edge whose lanes wait at the gate.
    at_gate: Tuple,
    to_body: Vec<Arrival>,
    /// The blocks that lanes come from, with the inputs of the vector PHIs.
    lanes: Vec<(BlockId, Tuple)>,
    /// For a header, where the back edges will go.
    join: Option<Join>,
}

/// One edge of the wave's graph.
#[derive(Clone)]
struct Arrival {
    departure: Departure,
    waiting: Waiting,
    scalars: Tuple,
}

/// A block whose PHIs are the masks of some gates, then other scalars, then vectors.
#[derive(Clone)]
struct Join {
    block: BlockId,
    gates: Gates,
    scalar_phis: usize,
}

/// The ways out of a block, as positions among its edges: those with a condition, and the last resort.
struct Choice {
    tests: Vec<(usize, Bool)>,
    otherwise: usize,
}

impl Traffic {
    /// Whether every lane that entered the function is active.
    pub fn is_converged(&self) -> bool {
        self.waiting.is_empty()
    }
}

impl Selector<'_> {
    pub(super) fn run_stop(&mut self, id: StopId) -> Result<()> {
        let stop = &self.plan.stops[id];
        (self.stop, self.b.loop_depth) = (id, stop.loop_depth);
        if let StopKind::Latch { header } = stop.kind {
            self.pass_gate(header);
            self.close_cycle(header);
            return Ok(());
        }
        self.pass_gate(id);
        let cargo = self.enter_body()?;
        match stop.kind {
            StopKind::Block(block) => self.run_block(block, cargo),
            StopKind::Exit => self.leave_function(&cargo.vectors),
            _ => self.leave_stop(None),
        }
    }

    fn run_block(&mut self, block: ir::BlockId, cargo: Cargo) -> Result<()> {
        self.define_phis(block, cargo)?;
        for &id in self.function[block].insts() {
            let inst = &self.function[id];
            self.b.line = inst.line;
            let result = match &inst.op {
                Op::Phi(_) => continue,
                op if op.is_terminator() => self.leave_stop(Some((block, op))),
                _ => self.instruction(id),
            };
            result.map_err(|error| error.at_line(inst.line))?;
        }
        Ok(())
    }

    /// Lets the lanes that wait at this stop's gate into a body, or moves on if there are none.
    fn pass_gate(&mut self, body: StopId) {
        let arrivals = std::mem::take(&mut self.traffic.stops[self.stop].to_gate);
        if arrivals.is_empty() {
            return;
        }
        self.join(arrivals, None, &[]);
        let (_, admitted) = self.traffic.waiting.remove(0);
        self.hand_on_early(admitted);
        self.b.set_exec(admitted);
        if !self.traffic.waiting.is_empty() {
            let departure = self.b.branch(Control::CbranchExecz);
            self.go_to_first_gate(departure, self.traffic.waiting.clone());
        }
        let scalars = std::mem::take(&mut self.traffic.stops[self.stop].at_gate);
        let departure = self.b.leave();
        self.go_to_body(departure, body, scalars);
    }

    /// If all the admitted lanes will next wait at one gate, adds them to its mask already. The mask is
    /// then the same whether or not the body is skipped, and needs no PHI.
    fn hand_on_early(&mut self, admitted: Mask) {
        let stop = &self.plan.stops[self.stop];
        let ([edge], Some(&(next, _))) = (&stop.edges[..], self.traffic.waiting.first()) else { return };
        let has_other_lanes =
            stop.waiting_on_return.is_some() || !self.traffic.stops[self.stop].to_body.is_empty();
        if edge.gate >= next && !has_other_lanes {
            let lanes = self.b.union(waiting_at(&self.traffic.waiting, edge.gate), admitted);
            set_waiting(&mut self.traffic.waiting, edge.gate, lanes);
            self.traffic.is_handed_on = true;
        }
    }

    /// Starts the first block of this stop's body, and returns the results of its PHIs.
    fn enter_body(&mut self) -> Result<Cargo> {
        let Approaches { to_body, lanes, .. } = std::mem::take(&mut self.traffic.stops[self.stop]);
        let Some(first) = to_body.first() else { return Ok(Cargo::default()) };
        let on_return = self.plan.stops[self.stop].waiting_on_return.as_ref();
        let needs_phis = |arrivals: usize| arrivals > 1 || on_return.is_some();
        let (mut cargo, mut phis) =
            (Cargo { scalars: first.scalars.clone(), vectors: lanes[0].1.clone() }, Cargo::default());
        if needs_phis(to_body.len()) {
            phis.scalars = self.b.fresh(Bank::Scalar, cargo.scalars.len());
            cargo.scalars.clone_from(&phis.scalars);
        }
        if needs_phis(lanes.len()) {
            phis.vectors = self.b.fresh(Bank::Vector, cargo.vectors.len());
            cargo.vectors.clone_from(&phis.vectors);
        }
        let join = self.join(to_body, on_return, &phis.scalars);
        self.b.add_phis(&phis.vectors);
        self.connect_lanes(&join, lanes);
        self.traffic.stops[self.stop].join = on_return.map(|_| join);
        Ok(cargo)
    }

    fn close_cycle(&mut self, header: StopId) {
        let Approaches { to_body, lanes, join: Some(join), .. } =
            std::mem::take(&mut self.traffic.stops[header])
        else {
            unreachable!("a header is entered before its latch")
        };
        let arrivals = self.isolate(to_body, join.scalar_phis > 0);
        self.connect(&join, arrivals);
        self.connect_lanes(&join, lanes);
    }

    /// Starts a block where the arrivals meet. A header also passes the gates that its back edges bring.
    fn join(&mut self, arrivals: Vec<Arrival>, on_return: Option<&Gates>, scalar_phis: &[Dword]) -> Join {
        let arriving = arrivals.iter().flat_map(|arrival| &arrival.waiting).map(|&(gate, _)| gate);
        let mut all: Gates = arriving.chain(on_return.into_iter().flatten().copied()).collect();
        all.sort_unstable();
        all.dedup();
        let (mut gates, mut phis) = (Gates::new(), Tuple::new());
        self.traffic.waiting.clear();
        for gate in all {
            let mut mask = waiting_at(&arrivals[0].waiting, gate);
            if on_return.is_some() || arrivals.iter().any(|other| waiting_at(&other.waiting, gate) != mask) {
                let dwords = self.b.fresh(Bank::Scalar, self.b.machine.wave.mask_dwords().into());
                mask = Mask::new(&dwords);
                phis.extend(dwords);
                gates.push(gate);
            }
            self.traffic.waiting.push((gate, mask));
        }
        phis.extend_from_slice(scalar_phis);
        let arrivals = self.isolate(arrivals, !phis.is_empty());
        let join = Join { block: self.b.open_block(), gates, scalar_phis: phis.len() };
        self.b.add_phis(&phis);
        self.connect(&join, arrivals);
        join
    }

    fn isolate(&mut self, mut arrivals: Vec<Arrival>, feeds_phis: bool) -> Vec<Arrival> {
        for arrival in arrivals.iter_mut().filter(|_| feeds_phis) {
            arrival.departure = self.b.isolate(arrival.departure);
        }
        arrivals
    }

    fn connect(&mut self, join: &Join, arrivals: Vec<Arrival>) {
        for Arrival { departure, waiting, scalars } in arrivals {
            let masks = join.gates.iter().flat_map(|&gate| self.b.mask_dwords(waiting_at(&waiting, gate)));
            let inputs: Tuple = masks.chain(scalars).take(join.scalar_phis).collect();
            self.b.feed_phis(join.block, 0, departure.block, &inputs);
            self.b.land(departure, join.block);
        }
    }

    fn connect_lanes(&mut self, join: &Join, lanes: Vec<(BlockId, Tuple)>) {
        for (from, inputs) in lanes {
            self.b.feed_phis(join.block, join.scalar_phis, from, &inputs);
            self.b.link_lanes(from, join.block);
        }
    }

    fn leave_stop(&mut self, terminator: Option<(ir::BlockId, &Op)>) -> Result<()> {
        let stop = &self.plan.stops[self.stop];
        let cargo = self.load_cargo(terminator.map(|(_, op)| op))?;
        let choice = match terminator {
            Some((block, op)) if stop.edges.len() > 1 => self.choice(block, op, stop.is_divergent)?,
            _ => Choice { tests: Vec::new(), otherwise: 0 },
        };
        for edge in &stop.edges {
            self.traffic.stops[edge.target].lanes.push((self.b.current_block(), cargo.vectors.clone()));
        }
        if stop.is_divergent {
            self.diverge(&stop.edges, choice);
            return Ok(());
        }
        for (position, condition) in choice.tests {
            let edge = stop.edges[position];
            let departure = self.b.branch_if(condition, edge.is_direct);
            if edge.is_direct {
                self.go_to_body(departure, edge.target, Tuple::new());
            } else {
                self.follow(edge, Tuple::new());
                let next = self.b.open_block();
                self.b.land(departure, next);
            }
        }
        self.follow(stop.edges[choice.otherwise], cargo.scalars);
        Ok(())
    }

    fn choice(&mut self, block: ir::BlockId, terminator: &Op, is_divergent: bool) -> Result<Choice> {
        let (selector, default, cases) = match terminator {
            &Op::CondBr { condition, .. } => {
                return Ok(Choice { tests: vec![(0, self.truth(condition)?)], otherwise: 1 });
            }
            Op::Switch { value, default, cases } => (*value, *default, cases),
            _ => unreachable!("no other terminator has two successors"),
        };
        let mut selector = self.int(selector)?;
        selector = self.b.resize(&selector, Sign::Unsigned, selector.bits.next_multiple_of(32));
        if !is_divergent {
            selector.dwords.iter_mut().for_each(|dword| *dword = self.b.first_lane(*dword));
        }
        let mut conditions = SecondaryMap::with_default(Bool::Const(false));
        for &(case, target) in cases.iter().filter(|&&(_, target)| target != default) {
            let case = self.int(case.into())?;
            let matches = self.b.compare(IntPredicate::Eq, &selector, &Int::new(&case.dwords, selector.bits));
            conditions[target] = self.b.logic(Logic::Or, conditions[target], matches);
        }
        let targets = self.analyses.cfg.successors(block).iter().enumerate();
        Ok(Choice {
            tests: targets.skip(1).map(|(position, &target)| (position, conditions[target])).collect(),
            otherwise: 0,
        })
    }

    /// Sends each lane to wait for the edge that it takes.
    fn diverge(&mut self, edges: &[Edge], choice: Choice) {
        let mut waiting = self.traffic.waiting.clone();
        let mut taken = Mask::NONE;
        let mut groups: SmallVec<[_; 2]> = smallvec![];
        for (position, condition) in choice.tests {
            let lanes = self.b.lanes_where(condition);
            taken = self.b.union(taken, lanes);
            groups.push((position, lanes));
        }
        groups.push((choice.otherwise, self.b.other_lanes(taken)));
        for (position, lanes) in groups {
            let gate = edges[position].gate;
            let all = self.b.union(waiting_at(&waiting, gate), lanes);
            set_waiting(&mut waiting, gate, all);
        }
        let departure = self.b.leave();
        self.go_to_first_gate(departure, waiting);
    }

    /// Sends all active lanes along an edge.
    fn follow(&mut self, edge: Edge, scalars: Tuple) {
        if edge.is_direct {
            let departure = self.b.leave();
            return self.go_to_body(departure, edge.target, scalars);
        }
        let mut waiting = self.traffic.waiting.clone();
        if !std::mem::take(&mut self.traffic.is_handed_on) {
            let lanes = self.b.with_active_lanes(waiting_at(&waiting, edge.gate));
            set_waiting(&mut waiting, edge.gate, lanes);
        }
        self.traffic.stops[edge.gate].at_gate = scalars;
        let departure = self.b.leave();
        self.go_to_first_gate(departure, waiting);
    }

    fn go_to_body(&mut self, departure: Departure, stop: StopId, scalars: Tuple) {
        let waiting = self.traffic.waiting.clone();
        self.traffic.stops[stop].to_body.push(Arrival { departure, waiting, scalars });
    }

    fn go_to_first_gate(&mut self, departure: Departure, waiting: Waiting) {
        self.traffic.stops[waiting[0].0].to_gate.push(Arrival { departure, waiting, scalars: Tuple::new() });
    }
}

fn waiting_at(waiting: &Waiting, gate: StopId) -> Mask {
    waiting.binary_search_by_key(&gate, |&(gate, _)| gate).map_or(Mask::NONE, |position| waiting[position].1)
}

fn set_waiting(waiting: &mut Waiting, gate: StopId, lanes: Mask) {
    match waiting.binary_search_by_key(&gate, |&(gate, _)| gate) {
        Ok(position) => waiting[position].1 = lanes,
        Err(position) => waiting.insert(position, (gate, lanes)),
    }
}
