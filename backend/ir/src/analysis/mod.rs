//! Analyses of valid IR. Each is a snapshot, which an edit of the function outdates.

mod call_graph;
mod cfg;
mod cycles;
mod dominators;
mod joins;
mod uniformity;

pub use call_graph::CallGraph;
pub use cfg::Cfg;
pub use cycles::{Cycle, CycleId, Cycles};
pub use dominators::DomTree;
pub use uniformity::Uniformity;

/// Visits the nodes that `root` reaches, depth first and without recursion. `visit` gets each node
/// twice: on entry, then with `true` once its descendants are done. `seen` has a place for each node.
fn depth_first<'a, N: cranelift_entity::EntityRef + 'a>(
    root: N,
    seen: &mut [bool],
    successors: impl Fn(N) -> &'a [N],
    mut visit: impl FnMut(N, bool),
) {
    let mut stack = Vec::new();
    let mut next = Some(root);
    loop {
        if let Some(node) = next.filter(|node| !std::mem::replace(&mut seen[node.index()], true)) {
            visit(node, false);
            stack.push((node, successors(node).iter()));
        }
        let Some((node, rest)) = stack.last_mut() else { return };
        // Taking the last successor first leaves the first one earliest in reverse postorder.
        next = rest.next_back().copied();
        if next.is_none() {
            visit(*node, true);
            stack.pop();
        }
    }
}
