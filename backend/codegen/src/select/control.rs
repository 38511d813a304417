//! Carries out the plan: gates, branches, and the masks of waiting lanes.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_ir::{self as ir, IntPredicate, Op};
use wavecheck_isa::Control;

use super::Selector;
use super::phi::Cargo;
use crate::build::{Bool, Departure, Logic, Mask};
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
    /// The values for which a `switch` goes from one block to another, until they are tested.
    cases: FxHashMap<(ir::BlockId, ir::BlockId), Vec<ir::ConstId>>,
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
            StopKind::Test { switch, target } => {
                let condition = self.selects(switch, target)?;
                self.leave_stop(Cargo::default(), Some(condition));
                Ok(())
            }
            _ => self.load_cargo(None).map(|cargo| self.leave_stop(cargo, None)),
        }
    }

    fn run_block(&mut self, block: ir::BlockId, cargo: Cargo) -> Result<()> {
        self.define_phis(block, cargo)?;
        for &id in self.function[block].insts() {
            let inst = &self.function[id];
            self.b.line = inst.line;
            let result = match &inst.op {
                Op::Phi(_) => continue,
                op if op.is_terminator() => self.terminator(block, op),
                _ => self.instruction(id),
            };
            result.map_err(|error| error.at_line(inst.line))?;
        }
        Ok(())
    }

    fn terminator(&mut self, block: ir::BlockId, op: &Op) -> Result<()> {
        let mut condition = None;
        match op {
            &Op::CondBr { condition: value, .. } => condition = Some(self.truth(value)?),
            Op::Switch { cases, .. } => {
                for &(case, target) in cases {
                    self.traffic.cases.entry((block, target)).or_default().push(case);
                }
            }
            _ => {}
        }
        self.load_cargo(Some(op)).map(|cargo| self.leave_stop(cargo, condition))
    }

    /// Whether the `switch` that ends a block goes to a target.
    fn selects(&mut self, switch: ir::BlockId, target: ir::BlockId) -> Result<Bool> {
        let selector = self.int(self.selector(switch))?;
        let mut selects = Bool::Const(false);
        for case in self.traffic.cases.remove(&(switch, target)).unwrap_or_default() {
            let case = self.int(case.into())?;
            let matches = self.b.compare(IntPredicate::Eq, &selector, &case);
            selects = self.b.logic(Logic::Or, selects, matches);
        }
        Ok(selects)
    }

    pub(super) fn selector(&self, switch: ir::BlockId) -> ir::Value {
        self.function[self.function.terminator(switch)].op.operands()[0]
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
        self.go_to_body(self.b.leave(), body, scalars);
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

    /// Leaves the stop with what its edge carries or, if it has two, by a condition.
    fn leave_stop(&mut self, cargo: Cargo, condition: Option<Bool>) {
        let stop = &self.plan.stops[self.stop];
        for edge in &stop.edges {
            self.traffic.stops[edge.target].lanes.push((self.b.current_block(), cargo.vectors.clone()));
        }
        match (&stop.edges[..], condition) {
            (&[taken, otherwise], Some(condition)) if stop.is_divergent => {
                self.diverge(condition, taken, otherwise)
            }
            (&[taken, otherwise], Some(condition)) => {
                self.follow_if(condition, taken);
                self.follow(otherwise, Tuple::new());
            }
            (edges, _) => self.follow(edges[0], cargo.scalars),
        }
    }

    /// Sends each lane to wait for the edge that it takes.
    fn diverge(&mut self, condition: Bool, taken: Edge, otherwise: Edge) {
        let mut waiting = self.traffic.waiting.clone();
        let takers = self.b.lanes_where(condition);
        for (edge, lanes) in [(taken, takers), (otherwise, self.b.other_lanes(takers))] {
            let all = self.b.union(waiting_at(&waiting, edge.gate), lanes);
            set_waiting(&mut waiting, edge.gate, all);
        }
        self.go_to_first_gate(self.b.leave(), waiting);
    }

    /// Sends all active lanes along an edge if a uniform condition holds.
    fn follow_if(&mut self, condition: Bool, edge: Edge) {
        let departure = self.b.branch_if(condition, edge.is_direct);
        if edge.is_direct {
            self.go_to_body(departure, edge.target, Tuple::new());
        } else {
            self.follow(edge, Tuple::new());
            let next = self.b.open_block();
            self.b.land(departure, next);
        }
    }

    /// Sends all active lanes along an edge.
    fn follow(&mut self, edge: Edge, scalars: Tuple) {
        if edge.is_direct {
            return self.go_to_body(self.b.leave(), edge.target, scalars);
        }
        let mut waiting = self.traffic.waiting.clone();
        if !std::mem::take(&mut self.traffic.is_handed_on) {
            let lanes = self.b.with_active_lanes(waiting_at(&waiting, edge.gate));
            set_waiting(&mut waiting, edge.gate, lanes);
        }
        self.traffic.stops[edge.gate].at_gate = scalars;
        self.go_to_first_gate(self.b.leave(), waiting);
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
