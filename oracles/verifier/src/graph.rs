//! Call graphs, of the IR and of assembly, and facts that hold over all that a function can reach.

use rustc_hash::FxHashSet;

/// A directed graph on the numbers from 0, with its strongly connected components.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    successors: Vec<Vec<usize>>,
    /// Each component comes after those that it reaches.
    components: Vec<Vec<usize>>,
    component_of: Vec<usize>,
}

impl Graph {
    /// Finds the components by Kosaraju's algorithm.
    pub fn new(successors: Vec<Vec<usize>>) -> Self {
        let count = successors.len();
        let (predecessors, mut is_seen) = (reverse(&successors), vec![false; count]);
        let order: Vec<usize> =
            (0..count).flat_map(|node| post_order(&predecessors, node, &mut is_seen)).collect();
        is_seen.fill(false);
        let searches = order.iter().rev().map(|&node| post_order(&successors, node, &mut is_seen));
        let components: Vec<_> = searches.filter(|members| !members.is_empty()).collect();
        let mut component_of = vec![0; count];
        for (component, members) in components.iter().enumerate() {
            members.iter().for_each(|&member| component_of[member] = component);
        }
        Self { successors, components, component_of }
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        &self.successors[node]
    }

    /// Whether each of two nodes reaches the other, or they are the same.
    pub fn are_connected(&self, a: usize, b: usize) -> bool {
        self.component_of[a] == self.component_of[b]
    }

    /// Every node, each after its successors, but for cycles.
    pub fn successors_first(&self) -> Vec<usize> {
        let mut is_seen = vec![false; self.successors.len()];
        (0..is_seen.len()).flat_map(|node| post_order(&self.successors, node, &mut is_seen)).collect()
    }

    /// Joins each node's value with those of all nodes that it reaches, in linear time. A value may be
    /// joined in twice, so `join` must be like a maximum or a union, and not like a sum.
    pub fn over_reach<T: Clone>(&self, mut values: Vec<T>, join: impl Fn(&T, &T) -> T) -> Vec<T> {
        for members in &self.components {
            let neighbours =
                members.iter().chain(members.iter().flat_map(|&member| &self.successors[member]));
            let joined =
                neighbours.fold(values[members[0]].clone(), |all, &other| join(&all, &values[other]));
            members.iter().for_each(|&member| values[member] = joined.clone());
        }
        values
    }

    /// A node, and those that it reaches.
    pub fn reach(&self, root: usize) -> Vec<usize> {
        let (mut nodes, mut seen, mut next) = (vec![root], FxHashSet::from_iter([root]), 0);
        while let Some(&node) = nodes.get(next) {
            nodes.extend(self.successors[node].iter().filter(|&&successor| seen.insert(successor)));
            next += 1;
        }
        nodes
    }

    /// The graph with each edge turned round, less those whose old target `keeps` refuses.
    pub fn reversed(&self, keeps: impl Fn(usize) -> bool) -> Self {
        let mut predecessors = reverse(&self.successors);
        predecessors
            .iter_mut()
            .enumerate()
            .filter(|(node, _)| !keeps(*node))
            .for_each(|(_, edges)| edges.clear());
        Self::new(predecessors)
    }

    /// The graph with each edge in both directions.
    pub fn undirected(&self) -> Self {
        let mut neighbours = reverse(&self.successors);
        neighbours.iter_mut().zip(&self.successors).for_each(|(edges, successors)| edges.extend(successors));
        Self::new(neighbours)
    }
}

fn reverse(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, successors) in successors.iter().enumerate() {
        successors.iter().for_each(|&successor| predecessors[successor].push(node));
    }
    predecessors
}

/// The nodes not yet seen that `root` reaches, as a depth-first search finishes them.
fn post_order(edges: &[Vec<usize>], root: usize, is_seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), vec![(root, false)]);
    while let Some((node, is_finished)) = stack.pop() {
        if is_finished {
            order.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            stack.push((node, true));
            stack.extend(edges[node].iter().map(|&next| (next, false)));
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_covers_exactly_what_a_node_reaches() {
        // Every graph on three nodes.
        for edges in 0..1 << 9 {
            let successors =
                |node: usize| (0..3).filter(|next| edges >> (3 * node + next) & 1 != 0).collect();
            let graph = Graph::new((0..3).map(successors).collect());
            let set = |node| graph.reach(node).iter().fold(0, |set, other| set | 1 << other);
            assert_eq!(graph.over_reach(vec![1, 2, 4], |a, b| a | b), [set(0), set(1), set(2)]);
            assert_eq!(graph.are_connected(0, 1), set(0) == set(1));
        }
    }
}
