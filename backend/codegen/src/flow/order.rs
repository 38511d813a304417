//! Lines up a function's blocks as stops.
//!
//! Of the blocks whose predecessors are all placed, the next is the one whose dominator was placed
//! last. That keeps each subtree of the dominator tree together, so that the wave skips it as a whole
//! and its scalar values stay in SGPRs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, CycleId};

use super::{Analyses, Edge, Stop, StopId, StopKind};

pub fn line_up(function: &ir::Function, analyses: &Analyses) -> PrimaryMap<StopId, Stop> {
    let graph = Graph::new(function, analyses);
    let placement = Placement::new(&graph, analyses);
    let mut stops = PrimaryMap::with_capacity(placement.line.len());
    for &item in &placement.line {
        stops.push(placement.stop(item));
    }
    stops
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct NodeId(u32);
entity_impl!(NodeId);

struct Node {
    kind: StopKind,
    successors: SmallVec<[NodeId; 2]>,
    cycle: Option<CycleId>,
    dominator: Option<ir::BlockId>,
}

/// The reachable blocks, the blocks that split edges, the tests of switches, and the exit.
struct Graph {
    nodes: PrimaryMap<NodeId, Node>,
    node_of: SecondaryMap<ir::BlockId, NodeId>,
}

impl Graph {
    fn new(function: &ir::Function, analyses: &Analyses) -> Self {
        let Analyses { cfg, cycles, .. } = analyses;
        let dominators = ir::DomTree::new(cfg);
        let mut graph = Self { nodes: PrimaryMap::new(), node_of: SecondaryMap::new() };
        let blocks = || function.blocks().iter().copied().filter(|&block| cfg.is_reachable(block));
        for block in blocks() {
            graph.node_of[block] =
                graph.add(StopKind::Block(block), cycles.innermost(block), dominators.idom(block));
        }
        let exit = graph.add(StopKind::Exit, None, None);
        for from in blocks() {
            let mut successors: SmallVec<[_; 2]> = cfg
                .successors(from)
                .iter()
                .map(|&to| graph.edge_target(function, analyses, from, to))
                .collect();
            if successors.is_empty() {
                successors.push(exit);
            } else if matches!(function[function.terminator(from)].op, ir::Op::Switch { .. }) {
                // The default comes first, and is where the last test fails to.
                let cases = cfg.successors(from).iter().zip(&successors).skip(1);
                let first = cases.rev().fold(successors[0], |otherwise, (&target, &node)| {
                    let test = graph.add(
                        StopKind::Test { switch: from, target },
                        cycles.innermost(from),
                        Some(from),
                    );
                    graph.nodes[test].successors = smallvec![node, otherwise];
                    test
                });
                successors = smallvec![first];
            }
            graph.nodes[graph.node_of[from]].successors = successors;
        }
        graph
    }

    /// The node that an edge leads to, which splits the edge if it goes from a branch to PHIs.
    fn edge_target(
        &mut self,
        function: &ir::Function,
        Analyses { cfg, cycles, .. }: &Analyses,
        from: ir::BlockId,
        to: ir::BlockId,
    ) -> NodeId {
        let is_critical = cfg.successors(from).len() > 1 && cfg.predecessors(to).len() > 1;
        if !is_critical || function.phis(to).next().is_none() {
            return self.node_of[to];
        }
        let cycle = cycles.around(from).find(|&cycle| cycles.contains(cycle, to));
        let split = self.add(StopKind::Split { from, to }, cycle, Some(from));
        self.nodes[split].successors.push(self.node_of[to]);
        split
    }

    fn add(&mut self, kind: StopKind, cycle: Option<CycleId>, dominator: Option<ir::BlockId>) -> NodeId {
        self.nodes.push(Node { kind, successors: SmallVec::new(), cycle, dominator })
    }
}

/// What is placed as one piece. On the line, a cycle stands for its latch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Node(NodeId),
    Cycle(CycleId),
}

/// How soon an item should be placed: the later its dominator the sooner, then splits, then the
/// order of the text.
type Priority = (Option<StopId>, bool, Reverse<NodeId>);

#[derive(Clone, Default)]
struct Slot {
    unplaced_predecessors: u32,
    position: StopId,
}

struct Placement<'a> {
    graph: &'a Graph,
    analyses: &'a Analyses,
    nodes: SecondaryMap<NodeId, Slot>,
    cycles: SecondaryMap<CycleId, Slot>,
    line: Vec<Item>,
}

impl<'a> Placement<'a> {
    fn new(graph: &'a Graph, analyses: &'a Analyses) -> Self {
        let (nodes, cycles, line) = Default::default();
        let mut placement = Self { graph, analyses, nodes, cycles, line };
        for node in graph.nodes.values() {
            for &successor in &node.successors {
                if let Some(item) = placement.item_entered(node, successor) {
                    placement.slot(item).unplaced_predecessors += 1;
                }
            }
        }
        placement.place_all();
        placement
    }

    fn place_all(&mut self) {
        // The items that are ready at each depth of the cycles being placed.
        let mut ready: Vec<BinaryHeap<(Priority, Item)>> = vec![BinaryHeap::new()];
        let mut open_cycles = Vec::new();
        self.place(NodeId::default(), &mut ready);
        while let Some(innermost) = ready.last_mut() {
            match innermost.pop() {
                Some((_, Item::Node(node))) => self.place(node, &mut ready),
                Some((_, Item::Cycle(cycle))) => {
                    open_cycles.push(cycle);
                    ready.push(BinaryHeap::new());
                    self.place(self.header(cycle), &mut ready);
                }
                None => {
                    ready.pop();
                    open_cycles.pop().into_iter().for_each(|cycle| self.append(Item::Cycle(cycle)));
                }
            }
        }
    }

    fn place(&mut self, id: NodeId, ready: &mut [BinaryHeap<(Priority, Item)>]) {
        self.append(Item::Node(id));
        let node = &self.graph.nodes[id];
        for &successor in &node.successors {
            let Some(item) = self.item_entered(node, successor) else { continue };
            self.slot(item).unplaced_predecessors -= 1;
            if self.slot(item).unplaced_predecessors == 0 {
                ready[self.depth(self.parent(item)) as usize].push((self.priority(item), item));
            }
        }
    }

    fn append(&mut self, item: Item) {
        self.slot(item).position = StopId(self.line.len() as u32);
        self.line.push(item);
    }

    /// The item that must wait for an edge's source to be placed; none for a back edge.
    fn item_entered(&self, from: &Node, to: NodeId) -> Option<Item> {
        let entered =
            std::iter::successors(self.graph.nodes[to].cycle, |&cycle| self.analyses.cycles[cycle].parent)
                .take_while(|&cycle| !self.holds(cycle, from))
                .last();
        match entered {
            Some(cycle) => Some(Item::Cycle(cycle)),
            None => self.cycle_headed_by(to).is_none().then_some(Item::Node(to)),
        }
    }

    fn holds(&self, cycle: CycleId, node: &Node) -> bool {
        let cycles = &self.analyses.cycles;
        node.cycle.is_some_and(|innermost| cycles.contains(cycle, cycles[innermost].header))
    }

    fn priority(&self, item: Item) -> Priority {
        let id = match item {
            Item::Node(node) => node,
            Item::Cycle(cycle) => self.header(cycle),
        };
        let node = &self.graph.nodes[id];
        let dominator = node.dominator.map(|block| self.nodes[self.graph.node_of[block]].position);
        (dominator, matches!(node.kind, StopKind::Split { .. }), Reverse(id))
    }

    fn stop(&self, item: Item) -> Stop {
        let parent = self.parent(item);
        let mut stop = Stop {
            kind: StopKind::Exit,
            edges: SmallVec::new(),
            is_divergent: false,
            loop_depth: self.depth(parent),
            cycle: parent.map(|cycle| self.cycles[cycle].position),
            waiting_on_return: None,
        };
        match item {
            Item::Cycle(cycle) => {
                stop.kind = StopKind::Latch { header: self.nodes[self.header(cycle)].position };
                stop.loop_depth += 1;
            }
            Item::Node(id) => {
                let node = &self.graph.nodes[id];
                stop.kind = node.kind;
                stop.edges = node.successors.iter().map(|&to| self.edge(node, to)).collect();
                stop.is_divergent = stop.edges.len() > 1
                    && matches!(node.kind, StopKind::Block(block) | StopKind::Test { switch: block, .. }
                        if self.analyses.uniformity.has_divergent_branch(block));
                stop.waiting_on_return = self.cycle_headed_by(id).map(|_| SmallVec::new());
            }
        }
        stop
    }

    fn edge(&self, from: &Node, to: NodeId) -> Edge {
        let target = self.nodes[to].position;
        let repeated = self.cycle_headed_by(to).filter(|&cycle| self.holds(cycle, from));
        Edge { target, gate: repeated.map_or(target, |cycle| self.cycles[cycle].position), is_direct: true }
    }

    fn slot(&mut self, item: Item) -> &mut Slot {
        match item {
            Item::Node(node) => &mut self.nodes[node],
            Item::Cycle(cycle) => &mut self.cycles[cycle],
        }
    }

    fn parent(&self, item: Item) -> Option<CycleId> {
        match item {
            Item::Node(node) => self.graph.nodes[node].cycle,
            Item::Cycle(cycle) => self.analyses.cycles[cycle].parent,
        }
    }

    fn depth(&self, cycle: Option<CycleId>) -> u32 {
        cycle.map_or(0, |cycle| self.analyses.cycles[cycle].depth)
    }

    fn header(&self, cycle: CycleId) -> NodeId {
        self.graph.node_of[self.analyses.cycles[cycle].header]
    }

    fn cycle_headed_by(&self, node: NodeId) -> Option<CycleId> {
        self.graph.nodes[node].cycle.filter(|&cycle| self.header(cycle) == node)
    }
}
