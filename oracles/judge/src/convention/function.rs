//! Functions that are called: those of the C convention, `amdgpu_gfx` and whole-wave ones.

use std::ops::Range;

use wavecheck_emulator::{Convention, Extension, Home, Piece, Returned, Role};
use wavecheck_ir::{Attributes, CallingConv, Function, Module};
use wavecheck_isa::budget::{CURRENT_LLVM, llvm_ceilings};
use wavecheck_isa::{Reg, SgprInput};

use super::pieces::pieces;
use super::{Abi, assumed_setup, widened};
use crate::inputs::signature::parameter_sizes;

/// How many VGPRs take arguments and results. In C, `v31` holds the work-item ids.
const C_VGPRS: (u16, usize) = (31, 32);
const GFX_VGPRS: (u16, usize) = (32, 136);
/// `s[30:31]` holds the return address.
const GFX_SGPRS: Range<u16> = 4..30;
/// Each implicit input of the C convention, its SGPRs, and the attribute with which a function declines it. The
/// hidden arguments are all that a call's kernel-argument segment holds, so its address serves for both.
const IMPLICIT_INPUTS: [(Option<SgprInput>, Range<u16>, &str); 8] = [
    (Some(SgprInput::DispatchPtr), 4..6, "dispatch-ptr"),
    (Some(SgprInput::QueuePtr), 6..8, "queue-ptr"),
    (Some(SgprInput::KernargSegmentPtr), 8..10, "implicitarg-ptr"),
    (Some(SgprInput::DispatchId), 10..12, "dispatch-id"),
    (Some(SgprInput::WorkgroupId(0)), 12..13, "workgroup-id-x"),
    (Some(SgprInput::WorkgroupId(1)), 13..14, "workgroup-id-y"),
    (Some(SgprInput::WorkgroupId(2)), 14..15, "workgroup-id-z"),
    (None, 15..16, "lds-kernel-id"),
];

pub(super) fn convention(module: &Module, function: &Function, abi: Abi) -> Result<Convention, String> {
    let is_c = !function.calling_conv.is_graphics();
    let (argument_vgprs, result_vgprs) = if is_c { C_VGPRS } else { GFX_VGPRS };
    let result = pieces(module, function.ret, &function.ret_attrs)?;
    let ceilings = llvm_ceilings(abi.machine, CURRENT_LLVM, &wavecheck_passes::request(function));
    if (usize::from(ceilings.vgprs) + 1..=result_vgprs).contains(&result.len()) {
        return Err("its result has more dwords than its budget has VGPRs".into());
    } else if !is_c && function.params.iter().any(|param| param.attrs.has("byval")) {
        return Err(format!("`{}` has no rule for `byval`", function.calling_conv));
    }
    let in_vgpr = |((piece, _), index)| Piece { home: Home::Vgpr(index), ..widened(module, function, piece) };
    let result = match result.len() <= result_vgprs && (is_c || !function.ret_attrs.has("inreg")) {
        true => Returned::Registers(result.into_iter().zip(0..).map(in_vgpr).collect()),
        false => Returned::Memory,
    };

    let mut vgprs = u16::from(result == Returned::Memory)..argument_vgprs;
    let sgprs = if is_c { free_sgprs(&function.attrs, abi) } else { GFX_SGPRS.collect() };
    let (mut sgprs, mut stack, mut arguments) = (sgprs.into_iter(), 0u32, Vec::new());
    for (param, size) in function.params.iter().zip(parameter_sizes(module, function)) {
        // A whole-wave function finds its first argument in EXEC.
        if function.calling_conv == CallingConv::AmdgpuGfxWholeWave && arguments.is_empty() {
            arguments.push((size, Vec::new()));
            continue;
        }
        let (by_value, is_inreg) = (param.attrs.ty("byval"), param.attrs.has("inreg"));
        let align =
            by_value.map_or(4, |ty| param.attrs.int("align").unwrap_or(module.types.align(ty)).clamp(4, 256));
        stack = stack.next_multiple_of(align as u32);
        let mut homed = Vec::new();
        for (mut piece, ty) in pieces(module, param.ty, &param.attrs)? {
            // `amdgpu_gfx` has no register for an `i1`.
            let may_take_register = by_value.is_none() && (is_c || module.types.int_bits(ty) != Some(1));
            let sgpr = (is_inreg && may_take_register).then(|| sgprs.next()).flatten();
            let may_have_moved = is_c && abi.has_ir_passes && abi.llvm_major.is_some();
            if may_have_moved && is_inreg && sgpr.is_none_or(|it| it >= 4) {
                return Err("IR passes may have moved its `inreg` arguments".into());
            }
            let takes_vgpr = sgpr.is_none() && may_take_register && (is_c || !is_inreg);
            let register =
                sgpr.map(Home::Sgpr).or(takes_vgpr.then(|| vgprs.next()).flatten().map(Home::Vgpr));
            piece.home = register.unwrap_or(Home::Stack(stack));
            stack += if register.is_some() { 0 } else { 4 };
            // In memory, what is narrower than a byte has zeros above it.
            if register.is_none() && piece.bits < 8 && piece.extension == Extension::Undefined {
                piece.extension = Extension::Zero;
            }
            homed.push(piece);
        }
        arguments.push((size, homed));
    }
    let implicit = IMPLICIT_INPUTS.into_iter().filter(|_| is_c);
    let implicit =
        implicit.filter_map(|(input, sgprs, _)| Some((input?, Reg::sgprs(sgprs.start, sgprs.len() as u8))));
    let stack = (!abi.has_flat_scratch).then_some((SgprInput::PrivateSegmentBuffer, Reg::sgprs(0, 4)));
    Ok(Convention {
        role: Role::Function { has_flat_scratch: abi.has_flat_scratch, takes_ids: is_c },
        arguments,
        result,
        inputs: stack.into_iter().chain(implicit).collect(),
        stack_source: None,
        descriptor: assumed_setup(function, abi.machine),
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
        IMPLICIT_INPUTS.into_iter().filter(|(.., name)| is_declined(name)).flat_map(|(_, sgprs, _)| sgprs);
    (0..4).filter(|_| abi.has_flat_scratch).chain(declined).chain(16..GFX_SGPRS.end).collect()
}
