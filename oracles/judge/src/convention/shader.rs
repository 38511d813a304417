//! Shaders, whose arguments and results are all in registers.

use rustc_hash::FxHashSet;
use wavecheck_case::Os;
use wavecheck_emulator::{Convention, Home, Piece, Returned, Role, StackSource};
use wavecheck_ir::{CallingConv, FloatKind, Function, Module, Type, Value};
use wavecheck_isa::{Features, KernelDescriptor, Reg, SgprInput};

use super::kernel::global_table;
use super::pieces::pieces;
use super::{Abi, assumed_setup, stated_setup, widened};
use crate::inputs::signature::parameter_sizes;

const SGPRS: u16 = 44;
const VGPRS: u16 = 136;
/// A pixel shader's first so many arguments in VGPRs are inputs that hardware can leave out.
const PIXEL_INPUTS: usize = 16;
/// The most ways of leaving inputs out that are tried.
const MAX_LAYOUTS: usize = 256;

/// A pixel shader gets no register for an input that it does not use, and PAL's metadata says which those are
/// only for a whole module. So each set that passes may have left is a possible convention. Code can be right
/// under one only if it needs none of the inputs that it leaves out.
pub(super) fn conventions(module: &Module, function: &Function, abi: Abi) -> Result<Vec<Convention>, String> {
    if function.calling_conv != CallingConv::AmdgpuPs {
        return Ok(vec![convention(module, function, abi, u32::MAX)?]);
    }
    let operands = FxHashSet::from_iter(function.insts().flat_map(|inst| function[inst].op.operands()));
    let inputs =
        (0..).zip(&function.params).filter(|(_, param)| !param.attrs.has("inreg")).take(PIXEL_INPUTS);
    if inputs.clone().any(|(_, param)| matches!(module[param.ty], Type::Struct(_) | Type::Array { .. })) {
        return Err("wavecheck cannot pass an aggregate as a pixel shader's input".into());
    }
    let used = inputs.enumerate().filter(|(_, (index, _))| operands.contains(&Value::Param(*index)));
    let forced = function.attrs.int("InitialPSInputAddr").unwrap_or(0) as u32;
    let optional = used.fold(0, |bits, (input, _)| bits | 1 << input) & !forced;
    let subsets = std::iter::successors(Some(optional), |&bits: &u32| Some(bits.checked_sub(1)? & optional));
    let mut subsets = Vec::from_iter(subsets);
    subsets.sort_by_key(|bits| bits.count_zeros());
    subsets
        .into_iter()
        .take(MAX_LAYOUTS)
        .map(|bits| convention(module, function, abi, bits | forced))
        .collect()
}

/// `allocated` has a bit for each of a pixel shader's inputs that has registers.
fn convention(module: &Module, function: &Function, abi: Abi, allocated: u32) -> Result<Convention, String> {
    let stage = function.calling_conv;
    let (mut sgprs, mut inputs) = (0..SGPRS, Vec::new());
    let pair = |sgprs: &mut std::ops::Range<u16>| Reg::sgprs(sgprs.nth(1).unwrap_or(1) - 1, 2);
    let is_merged = matches!(stage, CallingConv::AmdgpuHs | CallingConv::AmdgpuGs);
    let stack_source = match abi.os {
        Os::Mesa if stage == CallingConv::AmdgpuCs => Some(StackSource::Sgprs(pair(&mut sgprs))),
        Os::Mesa => Some(StackSource::Pointer(pair(&mut sgprs))),
        Os::Pal => Some(global_table(function, Reg::sgpr(if is_merged { 8 } else { 0 }))),
        Os::Hsa | Os::None => None,
    };
    let is_architected = abi.machine.has(Features::ARCHITECTED_FLAT_SCRATCH);
    if abi.has_flat_scratch && !is_architected && abi.os != Os::Pal {
        inputs.push((SgprInput::FlatScratchInit, pair(&mut sgprs)));
    }

    // Hardware needs some way of interpolating to be on, and for `POS_W_FLOAT` one with perspective.
    let lacks_interpolation = allocated & 0x7f == 0 || (allocated & 0xf == 0 && allocated >> 11 & 1 == 1);
    let (mut vgprs, mut input) = (if lacks_interpolation { 2 } else { 0 }..VGPRS, 0..);
    let mut arguments = Vec::new();
    for (param, size) in function.params.iter().zip(parameter_sizes(module, function)) {
        let is_inreg = param.attrs.has("inreg");
        let is_left_out =
            !is_inreg && input.next().is_some_and(|it| it < PIXEL_INPUTS && allocated >> it & 1 == 0);
        let own = pieces(module, param.ty, &param.attrs)?.into_iter().filter(|_| !is_left_out);
        let home = |(piece, _)| {
            let home = if is_inreg { sgprs.next().map(Home::Sgpr) } else { vgprs.next().map(Home::Vgpr) };
            Ok(Piece { home: home.ok_or("its arguments do not fit in registers")?, ..piece })
        };
        arguments.push((size, own.map(home).collect::<Result<_, String>>()?));
    }

    let assumed = assumed_setup(function, abi.machine);
    // A compute shader has its workgroup's ids wherever they are architected.
    let descriptor = stated_setup(function, abi).map_or(assumed, |stated| KernelDescriptor {
        system_sgpr_workgroup_id_y: true,
        system_sgpr_workgroup_id_z: true,
        ..stated
    });
    let needs_stack_base = descriptor.enable_private_segment && !is_architected;
    if needs_stack_base {
        let wave_offset = if is_merged { 5 } else { sgprs.start };
        let is_taken = wave_offset < sgprs.start || (abi.os == Os::Pal && wave_offset == 0);
        if is_taken && abi.setup.is_some() {
            return Err("the SGPR for the offset of its stack holds something else too".into());
        }
        inputs.push((SgprInput::PrivateSegmentWaveOffset, Reg::sgpr(wave_offset)));
    }
    let stack_source = stack_source.filter(|_| needs_stack_base);
    let result = Returned::Registers(result(module, function)?);
    Ok(Convention { role: Role::Shader, arguments, result, inputs, stack_source, descriptor })
}

/// Floats of up to 32 bits are returned in VGPRs, and all else in SGPRs.
fn result(module: &Module, function: &Function) -> Result<Vec<Piece>, String> {
    let (mut sgprs, mut vgprs) = (0..SGPRS, 0..VGPRS);
    let home = |(piece, ty)| {
        let home = match module[module.types.scalar(ty)] {
            Type::Float(FloatKind::BFloat) if module.types.vector_len(ty).is_some() => {
                return Err(
                    "LLVM's versions differ on where a shader returns a vector of `bfloat`".to_owned()
                );
            }
            Type::Float(kind) if kind.bits() <= 32 => vgprs.next().map(Home::Vgpr),
            _ => sgprs.next().map(Home::Sgpr),
        };
        Ok(Piece {
            home: home.ok_or("its result does not fit in registers")?,
            ..widened(module, function, piece)
        })
    };
    pieces(module, function.ret, &function.ret_attrs)?.into_iter().map(home).collect()
}
