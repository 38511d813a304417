//! Where the calling convention of `ccc`, `fastcc` and `coldcc` puts each piece of a function's arguments
//! and result. It follows "Non-Kernel Functions" in AMDGPUUsage and, for what that leaves out, LLVM's
//! `AMDGPUCallingConv.td` and `SITargetLowering::getVectorTypeBreakdownForCallingConv`. The embedded back
//! end has its own reading of the same.

use std::ops::Range;

use wavecheck_emulator::{Convention, Extension, Home, Piece, Returned};
use wavecheck_ir::{Attributes, CallingConv, Function, Module, Type, TypeId};
use wavecheck_isa::budget::{CURRENT_LLVM, llvm_ceilings};
use wavecheck_isa::{KernelDescriptor, Machine};

use crate::inputs::signature::{member_offset, parameter_sizes};

/// `v31` holds the work-item ids, and `s[30:31]` the return address.
const ARGUMENT_VGPRS: u16 = 31;
const ARGUMENT_SGPRS: u16 = 30;
const RESULT_VGPRS: usize = 32;
const MAX_PIECES: u64 = 1 << 14;
/// The SGPRs of each implicit input, and the attribute with which a function declines it.
const IMPLICIT_INPUTS: [(Range<u16>, &str); 8] = [
    (4..6, "dispatch-ptr"),
    (6..8, "queue-ptr"),
    (8..10, "implicitarg-ptr"),
    (10..12, "dispatch-id"),
    (12..13, "workgroup-id-x"),
    (13..14, "workgroup-id-y"),
    (14..15, "workgroup-id-z"),
    (15..16, "lds-kernel-id"),
];

/// What the convention depends on besides the function.
#[derive(Clone, Copy)]
pub(crate) struct Abi {
    pub machine: Machine,
    pub has_flat_scratch: bool,
    /// LLVM gives `inreg` arguments the SGPRs of the implicit inputs that a function declines.
    pub llvm_major: Option<u32>,
    /// Whether IR passes ran, which may have made a function decline more of them.
    pub has_ir_passes: bool,
}

/// The error says why the function cannot be called from outside its module.
pub(crate) fn convention(module: &Module, function: &Function, abi: Abi) -> Result<Convention, String> {
    if !matches!(function.calling_conv, CallingConv::C | CallingConv::Fast | CallingConv::Cold) {
        return Err(format!(
            "wavecheck cannot call a function of the `{}` convention",
            function.calling_conv
        ));
    }
    let result = pieces(module, function.ret, &function.ret_attrs)?;
    let ceilings = llvm_ceilings(abi.machine, CURRENT_LLVM, &wavecheck_passes::request(function));
    if (usize::from(ceilings.vgprs) + 1..=RESULT_VGPRS).contains(&result.len()) {
        return Err("its result has more dwords than its budget has VGPRs".into());
    }
    // A narrow integer that is promised to be extended is compared as the dword that it fills.
    let is_integer = module.types.int_bits(function.ret).is_some_and(|bits| bits < 32);
    let in_vgpr = |(piece, index): (Piece, _)| {
        let bits = if is_integer && piece.extension != Extension::Undefined { 32 } else { piece.bits };
        Piece { home: Home::Vgpr(index), bits, ..piece }
    };
    let result = match result.len() {
        ..=RESULT_VGPRS => Returned::Registers(result.into_iter().zip(0..).map(in_vgpr).collect()),
        _ => Returned::Memory,
    };

    let mut vgprs = u16::from(result == Returned::Memory)..ARGUMENT_VGPRS;
    let (mut sgprs, mut stack) = (free_sgprs(&function.attrs, abi).into_iter(), 0u32);
    let mut arguments = Vec::new();
    for (param, size) in function.params.iter().zip(parameter_sizes(module, function)) {
        let by_value = param.attrs.ty("byval");
        let mut pieces = match by_value {
            Some(_) if size as u64 > 4 * MAX_PIECES => return Err(too_large(module, param.ty)),
            Some(_) => dwords(0, 8 * size as u64, Extension::Undefined).collect(),
            None => pieces(module, param.ty, &param.attrs)?,
        };
        let align =
            by_value.map_or(4, |ty| param.attrs.int("align").unwrap_or(module.types.align(ty)).clamp(4, 256));
        stack = stack.next_multiple_of(align as u32);
        for piece in &mut pieces {
            let sgpr = param.attrs.has("inreg").then(|| sgprs.next()).flatten();
            if abi.has_ir_passes
                && abi.llvm_major.is_some()
                && param.attrs.has("inreg")
                && sgpr.is_none_or(|it| it >= 4)
            {
                return Err("IR passes may have moved its `inreg` arguments".into());
            }
            let register = sgpr
                .map(Home::Sgpr)
                .or_else(|| by_value.is_none().then(|| vgprs.next()).flatten().map(Home::Vgpr));
            piece.home = register.unwrap_or(Home::Stack(stack));
            stack += if register.is_some() { 0 } else { 4 };
            // In memory, what is narrower than a byte has zeros above it.
            if register.is_none() && piece.bits < 8 && piece.extension == Extension::Undefined {
                piece.extension = Extension::Zero;
            }
        }
        arguments.push((size, pieces));
    }
    Ok(Convention {
        arguments,
        result,
        has_flat_scratch: abi.has_flat_scratch,
        descriptor: float_mode(function, abi.machine),
    })
}

fn free_sgprs(attributes: &Attributes, abi: Abi) -> Vec<u16> {
    let is_declined = |name: &str| {
        // From LLVM 22 on, a workgroup's id shares its register with its cluster's.
        let cluster = name.strip_prefix("workgroup").filter(|_| abi.llvm_major >= Some(22));
        let names = std::iter::once(name.to_owned()).chain(cluster.map(|axis| format!("cluster{axis}")));
        abi.llvm_major.is_some() && names.into_iter().all(|name| attributes.has(&format!("amdgpu-no-{name}")))
    };
    let declined =
        IMPLICIT_INPUTS.into_iter().filter(|(_, name)| is_declined(name)).flat_map(|(sgprs, _)| sgprs);
    (0..4).filter(|_| abi.has_flat_scratch).chain(declined).chain(16..ARGUMENT_SGPRS).collect()
}

fn too_large(module: &Module, ty: TypeId) -> String {
    format!("wavecheck cannot pass a `{}`", module.display_type(ty))
}

/// A value's pieces, in order. They have no homes yet.
fn pieces(module: &Module, ty: TypeId, attributes: &Attributes) -> Result<Vec<Piece>, String> {
    let extension = match (attributes.has("signext"), attributes.has("zeroext")) {
        (true, _) => Extension::Sign,
        (_, true) => Extension::Zero,
        _ => Extension::Undefined,
    };
    let mut all = Vec::new();
    let fits =
        module.types.alloc_size(ty) <= MAX_PIECES && add_pieces(module, ty, 0, extension, &mut all).is_some();
    if fits { Ok(all) } else { Err(too_large(module, ty)) }
}

fn add_pieces(
    module: &Module,
    ty: TypeId,
    start: u64,
    extension: Extension,
    all: &mut Vec<Piece>,
) -> Option<()> {
    let types = &module.types;
    match (&module[ty], types.bits(types.scalar(ty))) {
        (Type::Void, _) => {}
        (Type::Struct(_) | Type::Array { .. }, _) => {
            for index in (0..types.member_count(ty)?).take_while(|_| types.bits(ty) != 0) {
                add_pieces(
                    module,
                    types.member(ty, index)?,
                    start + 8 * member_offset(module, ty, index),
                    extension,
                    all,
                )?;
            }
        }
        // Elements of 16 bits go two to a register, and other narrow ones have one each.
        (&Type::Vector { len, .. }, bits @ ..32) if bits != 16 => {
            all.extend((0..len.into()).flat_map(|index: u64| dwords(start + index * bits, bits, extension)));
        }
        (Type::Vector { .. }, bits) if bits != 16 && !bits.is_multiple_of(32) => return None,
        (Type::Int(_) | Type::Float(_) | Type::Ptr(_) | Type::Vector { .. }, _) => {
            all.extend(dwords(start, types.bits(ty), extension));
        }
        _ => return None,
    }
    Some(())
}

fn dwords(start: u64, bits: u64, extension: Extension) -> impl Iterator<Item = Piece> {
    (0..bits).step_by(32).map(move |at| Piece {
        first_bit: (start + at) as usize,
        bits: (bits - at).min(32) as u32,
        extension,
        home: Home::Stack(0),
    })
}

/// The float mode that a function's attributes say that its callers are in.
fn float_mode(function: &Function, machine: Machine) -> KernelDescriptor {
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
    KernelDescriptor {
        float_denorm_mode_32: bits(single.or(any)),
        float_denorm_mode_16_64: bits(any),
        ieee_mode: attributes.get("amdgpu-ieee") != Some("false"),
        dx10_clamp: attributes.get("amdgpu-dx10-clamp") != Some("false"),
        ..KernelDescriptor::new(machine)
    }
}
