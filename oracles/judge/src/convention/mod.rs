//! Where a calling convention puts each piece of a function's arguments and result, and what else it sets up.
//!
//! It follows "Calling Conventions" and "Non-Kernel Functions" in AMDGPUUsage and, for what those leave out,
//! LLVM's `AMDGPUCallingConv.td` and `SITargetLowering::LowerFormalArguments`. The embedded back end has its own
//! reading of the same.

mod function;
mod kernel;
mod pieces;
mod shader;

use wavecheck_case::Os;
use wavecheck_emulator::{Convention, Extension, Piece};
use wavecheck_ir::{CallingConv, Function, Module};
use wavecheck_isa::{Features, KernelDescriptor, Machine};

/// What the convention depends on besides the function.
#[derive(Clone, Copy)]
pub(crate) struct Abi<'a> {
    pub machine: Machine,
    pub os: Os,
    pub has_flat_scratch: bool,
    /// LLVM gives `inreg` arguments the SGPRs of the implicit inputs that a function declines.
    pub llvm_major: Option<u32>,
    /// Whether IR passes ran, which may have made a function decline more of them.
    pub has_ir_passes: bool,
    /// What the assembly says that hardware sets up, for an entry point.
    pub setup: Option<&'a KernelDescriptor>,
}

/// The ways in which code without a descriptor may expect to be started, the likeliest first. Only a pixel
/// shader has more than one. The error says why there is none.
pub(crate) fn conventions(module: &Module, function: &Function, abi: Abi) -> Result<Vec<Convention>, String> {
    use CallingConv::{AmdgpuGfx, AmdgpuGfxWholeWave, C, Cold, Fast};
    match function.calling_conv {
        C | Fast | Cold | AmdgpuGfx | AmdgpuGfxWholeWave => {
            Ok(vec![function::convention(module, function, abi)?])
        }
        other if other.is_kernel() => Ok(vec![kernel::convention(module, function, abi)?]),
        other if other.is_shader() => shader::conventions(module, function, abi),
        other => Err(format!("wavecheck cannot call a function of the `{other}` convention")),
    }
}

/// A narrow integer result that is promised to be extended is compared as the dword that it fills.
fn widened(module: &Module, function: &Function, piece: Piece) -> Piece {
    let is_integer = module.types.int_bits(function.ret).is_some_and(|bits| bits < 32);
    Piece {
        bits: if is_integer && piece.extension != Extension::Undefined { 32 } else { piece.bits },
        ..piece
    }
}

/// A set-up with the float mode that a function's attributes ask for, every id and all the stack that it wants.
fn assumed_setup(function: &Function, machine: Machine) -> KernelDescriptor {
    let attributes = &function.attrs;
    // After LLVM 22 both settings are one attribute: `denormal_fpenv(ieee, float: preservesign|ieee)`.
    let parts =
        Vec::from_iter(attributes.get("denormal_fpenv").unwrap_or_default().split(',').map(str::trim));
    let any = attributes.get("denormal-fp-math").or(parts.iter().copied().find(|it| !it.contains(':')));
    let single =
        attributes.get("denormal-fp-math-f32").or(parts.iter().find_map(|it| it.strip_prefix("float:")));
    // Bit 1 keeps denormal results, and bit 0 denormal inputs.
    let bits = |setting: Option<&str>| {
        let mut flushes =
            setting.unwrap_or_default().split([',', '|']).map(|it| it.trim().starts_with("preserve"));
        let results = flushes.next().unwrap_or(false);
        u32::from(!results) << 1 | u32::from(!flushes.next().unwrap_or(results))
    };
    // Where these two bits are gone, hardware behaves as if they were set.
    let has_bits = machine.has(Features::IEEE_MODE);
    KernelDescriptor {
        float_denorm_mode_32: bits(single.or(any)),
        float_denorm_mode_16_64: bits(any),
        ieee_mode: function.has_ieee_mode() || !has_bits,
        dx10_clamp: attributes.get("amdgpu-dx10-clamp") != Some("false") || !has_bits,
        enable_private_segment: true,
        uses_dynamic_stack: true,
        system_vgpr_workitem_id: 2,
        system_sgpr_workgroup_id_y: true,
        system_sgpr_workgroup_id_z: true,
        ..KernelDescriptor::new(machine)
    }
}

/// What the assembly says is set up. Its comments leave out one bit of the mode.
fn stated_setup(function: &Function, abi: Abi) -> Option<KernelDescriptor> {
    Some(KernelDescriptor {
        dx10_clamp: assumed_setup(function, abi.machine).dx10_clamp,
        ..abi.setup?.clone()
    })
}
