//! Decodes kernel descriptors, as "Code Object V3 Kernel Descriptor" in LLVM's AMDGPUUsage lays them out.

use wavecheck_isa::{Generation, KernelDescriptor, Machine, Target, Wave};

use crate::image::{CodeObject, Symbol};
use crate::{Result, malformed, number_at};

/// What a descriptor's symbol has after its kernel's name.
pub(crate) const SUFFIX: &str = ".kd";
const SIZE: usize = 64;

// The offsets of the fields, in bytes.
const ENTRY: usize = 16;
const RSRC3: usize = 44;
const RSRC1: usize = 48;
const RSRC2: usize = 52;
const PROPERTIES: usize = 56;
const PRELOAD: usize = 58;

/// A kernel, as the runtime finds it: by its descriptor.
pub(crate) struct Kernel<'a> {
    pub name: &'a str,
    /// The address of its first instruction.
    pub entry: u64,
    pub machine: Machine,
    pub descriptor: KernelDescriptor,
}

pub(crate) fn kernels(object: &CodeObject, target: Target) -> Result<Vec<Kernel<'_>>> {
    let named = object.symbols.iter().filter_map(|symbol| Some((symbol.name.strip_suffix(SUFFIX)?, symbol)));
    let descriptors = named.filter(|(_, symbol)| !symbol.is_function);
    descriptors.map(|(name, symbol)| kernel(object, target, name, symbol)).collect()
}

fn kernel<'a>(object: &CodeObject, target: Target, name: &'a str, symbol: &Symbol) -> Result<Kernel<'a>> {
    let Some(bytes) = object.bytes_from(symbol.address).first_chunk::<SIZE>() else {
        return malformed(format!("the descriptor of `{}` is cut short", name.escape_debug()));
    };
    // The field holds the distance from the descriptor. Before linking, a relocation measures it from the field.
    let entry = match object.relocations.get(&(symbol.address + ENTRY as u64)) {
        Some(relocation) => relocation.address().map(|address| address.wrapping_sub(ENTRY as u64)),
        None => number_at(bytes, ENTRY, 8).map(|distance| symbol.address.wrapping_add(distance)),
    };
    let is_code = |&address: &u64| object.section_at(address).is_some_and(|it| object.sections[it].is_code);
    let Some(entry) = entry.filter(is_code) else {
        return malformed(format!("the descriptor of `{}` points to no code", name.escape_debug()));
    };
    let (machine, descriptor) = decode(bytes, target);
    Ok(Kernel { name, entry, machine, descriptor })
}

/// The descriptor holds register counts in blocks, so the result has the most that gives the same bytes.
fn decode(bytes: &[u8; SIZE], target: Target) -> (Machine, KernelDescriptor) {
    let field = |offset, first_bit: u32, bits: u32| {
        (number_at(bytes, offset, 4).unwrap_or(0) >> first_bit & ((1 << bits) - 1)) as u32
    };
    let flag = |offset, bit| field(offset, bit, 1) == 1;
    let (facts, wavefront_size32) = (target.facts(), flag(PROPERTIES, 10));
    let wave = if wavefront_size32 { Wave::W32 } else { Wave::W64 };
    let machine = Machine::with_wave(target, wave).unwrap_or(target.into());
    // A wave has at least one block, so this is the size of one.
    let vgpr_block = KernelDescriptor::new(machine).rounded_vgprs(machine);
    let user_sgpr_bits = if facts.max_user_sgprs < 32 { 5 } else { 6 };
    let descriptor = KernelDescriptor {
        group_segment_fixed_size: field(0, 0, 32),
        private_segment_fixed_size: field(4, 0, 32),
        kernarg_size: field(8, 0, 32),
        accum_offset: 4 * (field(RSRC3, 0, 6) + 1),
        tg_split: flag(RSRC3, 16),
        next_free_vgpr: vgpr_block * (field(RSRC1, 0, 6) + 1),
        next_free_sgpr: numbered_sgprs(field(RSRC1, 6, 4), target),
        float_round_mode_32: field(RSRC1, 12, 2),
        float_round_mode_16_64: field(RSRC1, 14, 2),
        float_denorm_mode_32: field(RSRC1, 16, 2),
        float_denorm_mode_16_64: field(RSRC1, 18, 2),
        dx10_clamp: flag(RSRC1, 21),
        ieee_mode: flag(RSRC1, 23),
        fp16_overflow: flag(RSRC1, 26),
        workgroup_processor_mode: flag(RSRC1, 29),
        enable_private_segment: flag(RSRC2, 0),
        user_sgpr_count: field(RSRC2, 1, user_sgpr_bits),
        system_sgpr_workgroup_id_x: flag(RSRC2, 7),
        system_sgpr_workgroup_id_y: flag(RSRC2, 8),
        system_sgpr_workgroup_id_z: flag(RSRC2, 9),
        system_sgpr_workgroup_info: flag(RSRC2, 10),
        system_vgpr_workitem_id: field(RSRC2, 11, 2),
        user_sgpr_private_segment_buffer: flag(PROPERTIES, 0),
        user_sgpr_dispatch_ptr: flag(PROPERTIES, 1),
        user_sgpr_queue_ptr: flag(PROPERTIES, 2),
        user_sgpr_kernarg_segment_ptr: flag(PROPERTIES, 3),
        user_sgpr_dispatch_id: flag(PROPERTIES, 4),
        user_sgpr_flat_scratch_init: flag(PROPERTIES, 5),
        user_sgpr_private_segment_size: flag(PROPERTIES, 6),
        wavefront_size32,
        uses_dynamic_stack: flag(PROPERTIES, 11),
        user_sgpr_kernarg_preload_length: field(PRELOAD, 0, 7),
        user_sgpr_kernarg_preload_offset: field(PRELOAD, 7, 9),
        // The bytes do not say which special registers the count includes.
        reserve_vcc: true,
        reserve_flat_scratch: false,
    };
    (machine, descriptor)
}

/// The SGPRs that a wave surely has besides VCC. After gfx9 it has them all, and the field is unused.
fn numbered_sgprs(blocks: u32, target: Target) -> u32 {
    const BLOCK: u32 = 8;
    const VCC: u32 = 2;
    let all = target.facts().sgprs.into();
    if target.generation() == Generation::Gfx9 { (BLOCK * (blocks + 1) - VCC).min(all) } else { all }
}
