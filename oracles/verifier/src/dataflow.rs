//! Forward dataflow over a function's blocks.

use std::collections::BTreeSet;

use crate::program::Block;

/// A forward analysis whose states only grow under `join`.
pub(crate) trait Analysis {
    type State: Clone;
    /// What one visit of a block finds.
    type Output: Default;

    /// Applies an instruction. Gives `false` if execution cannot go on after it.
    fn step(&mut self, state: &mut Self::State, inst: usize, output: &mut Self::Output) -> bool;

    /// Merges `other` into `state`, and says whether that changed it.
    fn join(&self, state: &mut Self::State, other: &Self::State) -> bool;
}

/// Runs an analysis to its fixed point, and gives what each block found from its final state.
/// `blocks` are in reverse post-order, so a block outside every loop is visited once.
pub(crate) fn solve<A: Analysis>(analysis: &mut A, blocks: &[Block], entry: A::State) -> Vec<A::Output> {
    let mut outputs: Vec<A::Output> = blocks.iter().map(|_| Default::default()).collect();
    let mut states = vec![None; blocks.len()];
    let mut pending = BTreeSet::new();
    if let Some(first) = states.first_mut() {
        *first = Some(entry);
        pending.insert(0);
    }
    while let Some(index) = pending.pop_first() {
        let Some(mut state) = states[index].clone() else { continue };
        outputs[index] = Default::default();
        if !blocks[index].insts.clone().all(|inst| analysis.step(&mut state, inst, &mut outputs[index])) {
            continue;
        }
        for &successor in &blocks[index].successors {
            match &mut states[successor] {
                Some(known) if !blocks[successor].is_join => known.clone_from(&state),
                Some(known) => {
                    if !analysis.join(known, &state) {
                        continue;
                    }
                }
                unknown => *unknown = Some(state.clone()),
            }
            pending.insert(successor);
        }
    }
    outputs
}
