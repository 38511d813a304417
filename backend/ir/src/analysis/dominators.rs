//! Dominators, by Cooper, Harvey and Kennedy's iteration.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Cfg, depth_first};
use crate::BlockId;

/// The dominator tree of the reachable blocks.
#[derive(Debug, Clone)]
pub struct DomTree {
    nodes: SecondaryMap<BlockId, Node>,
}

#[derive(Debug, Clone, Default)]
struct Node {
    parent: Option<BlockId>,
    children: SmallVec<[BlockId; 2]>,
    /// When a walk of the tree enters and leaves it, counted from 1.
    span: [u32; 2],
}

impl DomTree {
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.reverse_postorder();
        // Nodes are numbered by their place in `order`, from 1; 0 is a virtual root above the entry.
        let mut number = SecondaryMap::<BlockId, usize>::with_capacity(cfg.id_bound);
        order.iter().zip(1..).for_each(|(&block, index)| number[block] = index);
        let mut parents = vec![None; order.len() + 1];
        parents[1] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (&block, index) in order.iter().zip(1..) {
                let known = cfg
                    .predecessors(block)
                    .iter()
                    .rev()
                    .map(|&source| number[source])
                    .filter(|&n| parents[n].is_some());
                let parent = known.chain(parents[index]).reduce(|a, b| common_ancestor(&parents, a, b));
                changed |= std::mem::replace(&mut parents[index], parent) != parent;
            }
        }
        let mut nodes = SecondaryMap::<BlockId, Node>::with_capacity(cfg.id_bound);
        for (&block, parent) in order.iter().zip(&parents[1..]) {
            nodes[block].parent = parent.and_then(|index| index.checked_sub(1)).map(|index| order[index]);
            if let Some(parent) = nodes[block].parent {
                nodes[parent].children.push(block);
            }
        }
        let (mut seen, mut events) = (vec![false; cfg.id_bound], Vec::with_capacity(2 * order.len()));
        let record = |block, done| events.push((block, done));
        depth_first(order[0], &mut seen, |block| &nodes[block].children, record);
        events
            .into_iter()
            .zip(1..)
            .for_each(|((block, done), time)| nodes[block].span[usize::from(done)] = time);
        Self { nodes }
    }

    /// The immediate dominator. The entry has none.
    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// Whether `a` dominates `b`, as a block does itself. It is false if either is unreachable.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let ([enter_a, leave_a], [enter_b, _]) = (self.nodes[a].span, self.nodes[b].span);
        (enter_a..leave_a).contains(&enter_b)
    }
}

fn common_ancestor(parents: &[Option<usize>], mut a: usize, mut b: usize) -> usize {
    while a != b {
        let deeper = if a > b { &mut a } else { &mut b };
        *deeper = parents[*deeper].unwrap_or(0);
    }
    a
}
