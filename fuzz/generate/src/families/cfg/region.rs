//! Writes a planned graph as blocks, carrying variables through it in SSA form.

use wavecheck_ir::BinaryOp::*;
use wavecheck_ir::BlockId;
use wavecheck_ir::IntPredicate::*;

use super::graph::Graph;
use crate::Feature;
use crate::builder::{I1, I8, I16, I32, I64, Spread, Value};
use crate::generator::{Convergence, Flow, Generator};
use crate::pool::Entry;

/// The most times that a thread may repeat any point, counting all the loops round it.
const MAX_REPEATS: u32 = 24;
/// The most times that a region runs one of its nodes.
pub const MAX_TRIPS: u32 = 4;

/// Whether there is room for another loop round the current point.
pub fn can_loop(g: &Generator) -> bool {
    g.can_nest() && g.flow().repeats * 2 <= MAX_REPEATS
}

/// Something that a region's nodes reassign.
#[derive(Clone, Copy)]
pub struct Variable {
    pub value: Value,
    /// The limit on the spread of what is assigned to it.
    pub spread: Spread,
    /// Whether the value reaches an output only through the variable.
    pub is_owed: bool,
}

/// What a node does. It may write statements, and reassign the variables.
pub type Body<'a> = &'a mut dyn FnMut(&mut Generator, &mut [Variable]);

/// Writes a region whose branches have at most this spread, and gives the variables' last values.
pub fn write(
    g: &mut Generator,
    graph: &Graph,
    branching: Spread,
    initial: &[Variable],
    body: Body,
) -> Vec<Value> {
    let outer = g.frame.flow;
    let mut region = Region::new(g, graph, branching);
    let mut variables = initial.to_vec();
    if region.trips.is_some() {
        variables.push(Variable { value: Value::i32(0), spread: Spread::Group, is_owed: false });
    }
    region.leave(g, 0, &mut variables);
    region.pool_start = g.frame.pool.len();
    for node in 1..graph.exit() {
        g.frame.flow = region.flow_at(node, outer);
        variables = region.enter(g, node);
        let (own, counter) = variables.split_at_mut(initial.len());
        counter
            .iter()
            .filter(|counter| !counter.value.is_constant())
            .for_each(|counter| g.share(counter.value));
        body(g, own);
        region.leave(g, node, &mut variables);
    }
    g.frame.flow = outer;
    variables = region.enter(g, graph.exit());
    variables.drain(initial.len()..).for_each(|counter| g.offer(counter.value));
    variables.iter().map(|variable| variable.value).collect()
}

struct Region<'a> {
    graph: &'a Graph,
    branching: Spread,
    /// If there are counted nodes: the limit of the counter, which is the last variable.
    trips: Option<Value>,
    max_trips: u32,
    /// Where the values that the region defines start in the pool.
    pool_start: usize,
    nodes: Vec<NodeState>,
}

struct NodeState {
    block: BlockId,
    /// The forward edges written so far: the block each leaves, and the variables there.
    arrivals: Vec<(BlockId, Vec<Variable>)>,
    /// The PHI of each variable, once a node that has back edges is written.
    phis: Vec<Value>,
    /// The region's part of the pool at the node's end.
    pool: Vec<Entry>,
}

impl<'a> Region<'a> {
    fn new(g: &mut Generator, graph: &'a Graph, branching: Spread) -> Self {
        let max_trips = g.dice.range(2..=MAX_TRIPS).min(MAX_REPEATS / g.flow().repeats);
        let trips = graph.nodes.iter().any(|node| node.is_counted).then(|| {
            if g.dice.percent(if branching == Spread::Lane { 20 } else { 50 }) {
                return Value::i32(max_trips);
            }
            let fewer = g.with_spread(branching, |g| g.masked(I32, (1 << max_trips.ilog2()) - 1));
            g.ir.binary(Sub, Value::i32(max_trips), fewer)
        });
        let state = |block| NodeState { block, arrivals: Vec::new(), phis: Vec::new(), pool: Vec::new() };
        let nodes = graph.nodes.iter().map(|_| state(g.ir.new_block())).collect();
        Self { graph, branching, trips, max_trips, pool_start: g.frame.pool.len(), nodes }
    }

    fn flow_at(&self, node: usize, outer: Flow) -> Flow {
        let convergence = match self.branching {
            _ if self.graph.is_irreducible() => Convergence::Unknown,
            Spread::Lane if !self.graph.is_conditional() => Convergence::Loose,
            _ => Convergence::Exact,
        };
        let in_cycle = self.graph.is_in_cycle(node);
        Flow {
            control: outer.control.max(self.branching),
            convergence: outer.convergence.max(convergence),
            repeats: outer.repeats * if in_cycle { self.max_trips } else { 1 },
            in_loop: outer.in_loop || in_cycle,
            may_return: outer.may_return && !self.graph.has_cycle(),
        }
    }

    /// Starts a node's first block, and gives the variables there.
    fn enter(&mut self, g: &mut Generator, node: usize) -> Vec<Variable> {
        let graph = self.graph;
        g.ir.start_block(self.nodes[node].block);
        // Threads leave a loop at different trips, so what was uniform inside it no longer is.
        let stays_together = graph.is_plain_loop() && graph.is_in_cycle(node);
        let floor = if graph.has_cycle() && !stays_together { self.branching } else { Spread::Group };
        let owes = graph.dominates(node, graph.exit());
        let inherit =
            |entry: &Entry| Entry { value: entry.value.at_least(floor), is_owed: entry.is_owed && owes };
        g.frame.pool.truncate(self.pool_start);
        g.frame.pool.extend(self.nodes[graph.parent(node)].pool.iter().map(inherit));

        let arrivals = std::mem::take(&mut self.nodes[node].arrivals);
        let has_back_edge = graph.in_degree(node) > arrivals.len();
        let mut variables = arrivals[0].1.clone();
        for (i, variable) in variables.iter_mut().enumerate() {
            let differs = arrivals.iter().any(|(_, there)| there[i].value.name != variable.value.name);
            let values = arrivals.iter().map(|(_, there)| there[i].value.spread);
            variable.is_owed = arrivals.iter().any(|(_, there)| there[i].is_owed);
            variable.value.spread = values.fold(floor, Spread::max);
            if has_back_edge || differs || g.dice.percent(5) {
                let joined = if stays_together { Spread::Group } else { self.branching };
                let phi = g.ir.phi(variable.value.ty, variable.spread.max(joined));
                arrivals.iter().for_each(|(from, there)| g.ir.add_incoming(phi, there[i].value, *from));
                self.nodes[node].phis.push(phi);
                (variable.value, variable.is_owed) = (phi, true);
                g.note_if(phi.ty == I1, Feature::BooleanPhi);
                g.note_if(phi.ty.dwords() > 2, Feature::WidePhi);
            }
        }
        variables
    }

    /// Ends a node with its terminator.
    fn leave(&mut self, g: &mut Generator, node: usize, variables: &mut [Variable]) {
        let successors = &self.graph.nodes[node].successors;
        if successors.is_empty() {
            variables.iter().filter(|variable| variable.is_owed).for_each(|variable| g.offer(variable.value));
            g.frame.returned = g.flow().control;
            return g.return_owing(self.pool_start);
        }
        let selector = g.with_spread(self.branching, |g| self.selector(g, node, variables));
        // What dominates the exit can stay owed, though in a loop only its last trip then shows.
        let is_repeated = self.graph.is_in_cycle(node) && g.dice.flip();
        if node > 0 && (is_repeated || !self.graph.dominates(node, self.graph.exit())) {
            g.settle(self.pool_start);
        }
        if node > 0 {
            self.nodes[node].pool = g.frame.pool[self.pool_start..].to_vec();
        }
        let targets: Vec<_> = successors.iter().map(|&to| self.nodes[to].block).collect();
        match (selector, &targets[..]) {
            (None, _) => g.ir.jump(targets[0]),
            (Some(condition), &[taken, other]) => g.ir.branch(condition, taken, other),
            (Some(selector), _) => switch(g, selector, &targets),
        }
        let from = g.ir.block();
        for &to in successors {
            if to > node {
                self.nodes[to].arrivals.push((from, variables.to_vec()));
            } else {
                let phis = self.nodes[to].phis.iter().zip(&*variables);
                phis.for_each(|(&phi, variable)| g.ir.add_incoming(phi, variable.value, from));
            }
        }
    }

    /// The value that a node branches or switches on.
    fn selector(&self, g: &mut Generator, node: usize, variables: &mut [Variable]) -> Option<Value> {
        let node = &self.graph.nodes[node];
        if let (true, Some(trips), Some(counter)) = (node.is_counted, self.trips, variables.last_mut()) {
            (counter.value, counter.is_owed) = (g.ir.with_constant(Add, counter.value, 1), false);
            let more = g.ir.compare(g.dice.pick(&[Ult, Slt]), counter.value, trips);
            let also = g.dice.percent(25).then(|| g.condition());
            return Some(also.map_or(more, |also| g.ir.binary(And, more, also)));
        }
        match node.successors.len() {
            1 => None,
            2 => Some(g.condition()),
            targets => {
                let ty = g.dice.pick(&[I32, I32, I32, I8, I16, I64]);
                Some(g.masked(ty, (targets as u32).next_power_of_two() - 1))
            }
        }
    }
}

/// The first target is the default.
fn switch(g: &mut Generator, selector: Value, targets: &[BlockId]) {
    let mut numbers: Vec<_> = (0..targets.len().next_power_of_two() as u64).collect();
    g.dice.shuffle(&mut numbers);
    g.ir.switch(selector, targets[0], numbers.into_iter().zip(targets[1..].iter().copied()));
}
