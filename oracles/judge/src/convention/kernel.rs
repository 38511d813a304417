//! Kernels for PAL, Mesa and no OS. Their assembly gives only the number of user SGPRs, and the IR says which
//! they are, as in LLVM's `GCNUserSGPRUsageInfo`.

use wavecheck_case::Os;
use wavecheck_emulator::{Convention, Returned, Role, StackSource};
use wavecheck_ir::{Function, Module};
use wavecheck_isa::{Errata, Features, KernelDescriptor, Reg};

use super::{Abi, stated_setup};
use crate::inputs::signature::{parameter_sizes, supplied_type};

/// With no OS, the grid's nine dwords come before the arguments.
const GRID_BYTES: usize = 36;

pub(super) fn convention(module: &Module, function: &Function, abi: Abi) -> Result<Convention, String> {
    let setup = stated_setup(function, abi)
        .filter(|_| abi.os != Os::Hsa)
        .ok_or("the assembly has neither a descriptor nor LLVM's comment `Kernel info` to launch it from")?;
    let wants = |input: &str| !function.attrs.has(&format!("amdgpu-no-{input}"));
    let mut descriptor = KernelDescriptor {
        user_sgpr_private_segment_buffer: abi.os == Os::Mesa && !abi.has_flat_scratch,
        user_sgpr_dispatch_ptr: wants("dispatch-ptr"),
        user_sgpr_queue_ptr: wants("queue-ptr") && abi.llvm_major.is_none_or(|major| major >= 20),
        user_sgpr_kernarg_segment_ptr: !function.params.is_empty() || wants("implicitarg-ptr"),
        user_sgpr_dispatch_id: wants("dispatch-id"),
        ..setup
    };
    // What is left of the count is preloaded arguments, padding, or one input on which LLVM's versions differ.
    let spare = descriptor.user_sgpr_count.checked_sub(descriptor.implied_user_sgprs());
    let first = if abi.os == Os::None { GRID_BYTES } else { 0 };
    let has_inreg = function.params.iter().any(|param| param.attrs.has("inreg"));
    match spare {
        Some(0) => {}
        Some(dwords) if has_inreg && abi.machine.has(Features::KERNARG_PRELOAD) && !abi.has_ir_passes => {
            descriptor.user_sgpr_kernarg_preload_length = dwords;
            descriptor.user_sgpr_kernarg_preload_offset = first as u32 / 4;
        }
        Some(2) if !abi.machine.has(Features::ARCHITECTED_FLAT_SCRATCH) => {
            descriptor.user_sgpr_flat_scratch_init = true
        }
        Some(_) if abi.machine.suffers(Errata::SIXTEEN_INITIAL_SGPRS) && !abi.has_ir_passes => {}
        _ => return Err("its attributes do not account for its user SGPRs, and it has no descriptor".into()),
    }
    let reads_segment =
        function.calls().any(|(_, it)| module.intrinsic(it) == Some("llvm.amdgcn.kernarg.segment.ptr"));
    if reads_segment && abi.os == Os::None {
        return Err("it reads its argument segment, which the interpreter lays out only for an OS".into());
    }

    let sizes = parameter_sizes(module, function);
    let (mut offsets, mut end) = (Vec::new(), 0usize);
    for (param, size) in function.params.iter().zip(&sizes) {
        let ty = supplied_type(function, param);
        let align = param
            .attrs
            .int("align")
            .filter(|_| ty != param.ty)
            .unwrap_or(module.types.align(ty))
            .clamp(1, 1 << 16);
        end = end.next_multiple_of(align as usize) + size;
        offsets.push(first + end - size);
    }
    Ok(Convention {
        role: Role::Kernel {
            offsets,
            hidden_offset: first + end.next_multiple_of(4),
            starts_with_grid: first > 0,
        },
        arguments: sizes.into_iter().map(|size| (size, Vec::new())).collect(),
        result: Returned::Registers(Vec::new()),
        inputs: descriptor.sgpr_inputs(abi.machine.target),
        stack_source: (abi.os == Os::Pal).then(|| global_table(function, Reg::sgpr(0))),
        descriptor,
    })
}

pub(super) fn global_table(function: &Function, low: Reg) -> StackSource {
    let high = function.attrs.int("amdgpu-git-ptr-high").map(|bits| bits as u32);
    StackSource::GlobalTable { low, high: high.filter(|&high| high != u32::MAX) }
}
