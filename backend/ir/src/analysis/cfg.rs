//! The control-flow graph.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::depth_first;
use crate::{BlockId, Function};

/// The edges between the blocks that a definition's entry reaches. Parallel edges count once.
#[derive(Debug, Clone)]
pub struct Cfg {
    nodes: SecondaryMap<BlockId, Node>,
    reverse_postorder: Vec<BlockId>,
    /// The order in which the same search first met the blocks.
    pub(super) preorder: Vec<BlockId>,
    pub(super) id_bound: usize,
}

#[derive(Debug, Clone, Default)]
struct Node {
    successors: SmallVec<[BlockId; 2]>,
    predecessors: SmallVec<[BlockId; 2]>,
    rpo_index: Option<u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let id_bound = function.block_id_bound();
        let mut nodes = SecondaryMap::<BlockId, Node>::new();
        nodes.resize(id_bound);
        let mut last_source = SecondaryMap::new();
        for &block in function.blocks() {
            let mut successors = function[function.terminator(block)].op.successors();
            successors
                .retain(|&mut successor| Option::replace(&mut last_source[successor], block) != Some(block));
            nodes[block].successors = successors;
        }
        let (mut preorder, mut reverse_postorder) = (Vec::new(), Vec::new());
        let record = |block, done| if done { reverse_postorder.push(block) } else { preorder.push(block) };
        depth_first(function.entry(), &mut vec![false; id_bound], |block| &nodes[block].successors, record);
        reverse_postorder.reverse();
        for (&block, index) in reverse_postorder.iter().zip(0..) {
            nodes[block].rpo_index = Some(index);
            for successor in nodes[block].successors.clone() {
                nodes[successor].predecessors.push(block);
            }
        }
        Self { nodes, reverse_postorder, preorder, id_bound }
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].successors
    }

    /// The reachable predecessors, in reverse postorder.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].predecessors
    }

    /// The reachable blocks, the entry first.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub(super) fn rpo_index(&self, block: BlockId) -> Option<u32> {
        self.nodes[block].rpo_index
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rpo_index(block).is_some()
    }
}
