//! Which stores the fences before barriers must publish.

use wavecheck_ir::{self as ir, Op};

/// The stores that must be complete at a barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Published {
    #[default]
    Nothing,
    /// LDS, and global memory as far as the workgroup's other waves see it.
    ToWorkgroup,
    /// Global memory as well, whatever caches the workgroup shares.
    ToDevice,
}

/// The least that any barrier of a function publishes, since assembly does not say which is which.
pub(super) fn published(module: &ir::Module, function: &ir::Function) -> Option<Published> {
    let mut least = None;

    for &block in function.blocks() {
        let mut fenced = Published::Nothing;
        for inst in function[block].insts().iter().map(|&inst| &function[inst]) {
            let intrinsic = inst.as_call().and_then(|call| module.intrinsic(call)).unwrap_or("");
            match &inst.op {
                Op::Fence(fence) if fence.ordering.releases() && !inst.metadata.has("mmra") => {
                    fenced = fenced.max(match &*fence.scope {
                        "workgroup" => Published::ToWorkgroup,
                        "" | "agent" => Published::ToDevice,
                        _ => Published::Nothing,
                    });
                }
                _ if intrinsic.ends_with("amdgcn.s.barrier")
                    || intrinsic.contains("amdgcn.s.barrier.signal") =>
                {
                    least = Some(least.map_or(fenced, |least| fenced.min(least)));
                }
                Op::Store { .. } | Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Call(_) => {
                    fenced = Published::Nothing
                }
                _ => {}
            }
        }
    }
    least
}
