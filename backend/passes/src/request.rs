//! What a function asks of its register budget.

use wavecheck_ir::{CallingConv, Function};
use wavecheck_isa::budget::{FunctionKind, Request};

/// The attributes that bear on a function's register budget.
pub fn request(function: &Function) -> Request {
    let attrs = &function.attrs;
    let count = |name| attrs.int(name).and_then(|count| u32::try_from(count).ok());
    let kind = match function.calling_conv {
        convention if convention.is_kernel() || convention == CallingConv::AmdgpuCs => FunctionKind::Kernel,
        convention if convention.is_shader() => FunctionKind::Graphics,
        _ => FunctionKind::Callable,
    };
    Request {
        kind,
        waves_per_eu: attrs.int_pair("amdgpu-waves-per-eu"),
        flat_work_group_size: attrs
            .int_pair("amdgpu-flat-work-group-size")
            .and_then(|(min, max)| Some((min, max?))),
        agpr_alloc: attrs.int_pair("amdgpu-agpr-alloc"),
        no_agpr: attrs.has("amdgpu-no-agpr"),
        num_vgpr: count("amdgpu-num-vgpr"),
        num_sgpr: count("amdgpu-num-sgpr"),
    }
}
