//! The shapes of control flow, as small graphs planned before any code is written.

use crate::dice::Dice;

/// A set of nodes, with a bit for each.
type Nodes = u32;

/// A region with one entry, node 0, and one exit, the last node. Neither is in a cycle. An edge to
/// a later node is a forward edge, and these reach every node. Any other is a back edge.
pub struct Graph {
    pub nodes: Vec<Node>,
    dominators: Vec<Nodes>,
    /// For each node, those reached from it over one edge or more.
    reaches: Vec<Nodes>,
}

#[derive(Clone, Default)]
pub struct Node {
    /// With more than two, the node switches. With none, it returns, unless it is the exit.
    pub successors: Vec<usize>,
    /// Whether its first edge is taken only while the region's trip count lasts. Every cycle has
    /// such an edge, which is why every case terminates.
    pub is_counted: bool,
}

/// Each node's successors, and the counted nodes.
pub struct Shape(&'static [&'static [usize]], &'static [usize]);

pub const STRAIGHT: Shape = Shape(&[&[1], &[2], &[]], &[]);
pub const IF: Shape = Shape(&[&[1, 2], &[2], &[]], &[]);
pub const IF_ELSE: Shape = Shape(&[&[1, 2], &[3], &[3], &[]], &[]);
pub const RETURN_IF: Shape = Shape(&[&[1, 2], &[], &[]], &[]);
pub const RETURN_IF_BOTH: Shape = Shape(&[&[1, 3], &[2, 3], &[], &[]], &[]);
pub const DO_WHILE: Shape = Shape(&[&[1], &[1, 2], &[]], &[1]);
pub const WHILE: Shape = Shape(&[&[1], &[2, 3], &[1], &[]], &[1]);
pub const GUARDED_LOOP: Shape = Shape(&[&[1, 2], &[1, 2], &[]], &[1]);
pub const BREAK: Shape = Shape(&[&[1], &[2, 3], &[1, 4], &[4], &[]], &[2]);
pub const CONTINUE: Shape = Shape(&[&[1], &[2, 3], &[3], &[1, 4], &[]], &[3]);
pub const TWO_LATCHES: Shape = Shape(&[&[1], &[2, 3], &[1, 4], &[1, 4], &[]], &[2, 3]);
pub const TWO_ENTRIES: Shape = Shape(&[&[1, 2], &[2], &[1, 3], &[]], &[2]);

impl From<&Shape> for Graph {
    fn from(Shape(successors, counted): &Shape) -> Self {
        let node = |(i, successors): (usize, &&[usize])| Node {
            successors: successors.to_vec(),
            is_counted: counted.contains(&i),
        };
        Self::new(successors.iter().enumerate().map(node).collect())
    }
}

impl Graph {
    fn new(nodes: Vec<Node>) -> Self {
        let mut dominators = vec![Nodes::MAX; nodes.len()];
        let mut reaches = vec![0; nodes.len()];
        dominators[0] = 1;
        // No path without a repeat is longer than the node count, so that many rounds settle both.
        for _ in 0..nodes.len() {
            for (from, node) in nodes.iter().enumerate() {
                for &to in &node.successors {
                    dominators[to] &= dominators[from] | 1 << to;
                    reaches[from] |= reaches[to] | 1 << to;
                }
            }
        }
        Self { nodes, dominators, reaches }
    }

    /// A switch in which some cases share an arm, fall through, or go straight to the exit.
    pub fn switch(dice: &mut Dice) -> Self {
        let exit = dice.range(3..=5) as usize;
        let mut nodes = vec![Node::default(); exit + 1];
        nodes[0].successors.extend((1..exit).chain([1 + dice.index(exit)]));
        dice.shuffle(&mut nodes[0].successors);
        for (arm, node) in nodes.iter_mut().enumerate().take(exit).skip(1) {
            node.successors.push(if dice.percent(25) { arm + 1 } else { exit });
        }
        Self::new(nodes)
    }

    /// Any graph of a few nodes, with up to this many back edges.
    pub fn random(dice: &mut Dice, back_edges: u32) -> Self {
        let exit = dice.range(3..=6) as usize;
        let mut nodes = vec![Node::default(); exit + 1];
        for to in 1..=exit {
            let from = to - 1 - dice.index(to.min(3));
            nodes[from].successors.push(to);
        }
        for (from, node) in nodes.iter_mut().enumerate().take(exit) {
            let to = from + 1 + dice.index(exit - from);
            let wants_more = node.successors.len() == 1 && dice.flip() && node.successors[0] != to;
            if node.successors.is_empty() || wants_more {
                node.successors.push(to);
            }
            dice.shuffle(&mut node.successors);
        }
        for _ in 0..back_edges {
            if let Some(from) = dice.among((1..exit).filter(|&i| nodes[i].successors.len() == 1)) {
                nodes[from].successors.insert(0, 1 + dice.index(from));
                nodes[from].is_counted = true;
            }
        }
        Self::new(nodes)
    }

    pub fn exit(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(from, node)| node.successors.iter().map(move |&to| (from, to)))
    }

    fn back_edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.edges().filter(|(from, to)| to <= from)
    }

    pub fn in_degree(&self, node: usize) -> usize {
        self.edges().filter(|&(_, to)| to == node).count()
    }

    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.dominators[b] >> a & 1 == 1
    }

    /// The closest strict dominator of a node other than the entry.
    pub fn parent(&self, node: usize) -> usize {
        (self.dominators[node] & !(1 << node)).ilog2() as usize
    }

    pub fn is_in_cycle(&self, node: usize) -> bool {
        self.reaches[node] >> node & 1 == 1
    }

    pub fn has_cycle(&self) -> bool {
        (0..self.nodes.len()).any(|node| self.is_in_cycle(node))
    }

    /// Whether a cycle may have several entries.
    pub fn is_irreducible(&self) -> bool {
        self.back_edges().any(|(from, to)| self.is_in_cycle(to) && !self.dominates(to, from))
    }

    /// Whether there is one cycle, which follows the entry and whose paths join only at its header.
    /// Lanes that are still in it have all taken one path, so uniform values stay uniform there.
    pub fn is_plain_loop(&self) -> bool {
        let mut back_edges = self.back_edges();
        let mut cycle = (0..self.nodes.len()).filter(|&node| self.is_in_cycle(node));
        matches!((back_edges.next(), back_edges.next()), (Some((_, 1)), None))
            && cycle.all(|node| self.in_degree(node) == 1 + usize::from(node == 1))
    }

    /// Whether this is an `if`, with or without `else`, after which all lanes certainly rejoin.
    pub fn is_conditional(&self) -> bool {
        let arms = &self.nodes[1..self.exit()];
        self.nodes[0].successors.len() <= 2 && arms.iter().all(|arm| arm.successors == [self.exit()])
    }
}
