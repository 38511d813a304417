//! The registers that a descriptor gives a kernel once it is assembled.
//!
//! The descriptor holds counts in blocks. On gfx942, `next_free_vgpr` 5 and 8 assemble to the same
//! bytes, so a kernel that declares 5 and uses `v7` cannot go wrong on hardware.

use wavecheck_isa::{Agprs, KernelDescriptor, Machine, Module};

const SGPR_BLOCK: u32 = 8;

pub(super) fn vgprs(machine: Machine, descriptor: &KernelDescriptor) -> u32 {
    let facts = machine.facts();
    let block = match facts.agprs {
        Agprs::Unified => 8,
        _ if facts.vgprs > 256 => 16,
        _ if machine.lanes() == 32 => 8,
        _ => 4,
    };
    round_up(descriptor.next_free_vgpr, block)
}

/// The numbered SGPRs of a gfx9 kernel. Its blocks also hold VCC, then the XNACK mask, then
/// `flat_scratch`, and reserving one of those reserves the ones before it.
pub(super) fn sgprs(module: &Module, descriptor: &KernelDescriptor, uses_vcc: bool) -> u32 {
    let special = |has_vcc: bool| match () {
        () if descriptor.reserve_flat_scratch || module.machine.facts().architected_flat_scratch => 6,
        () if module.xnack != Some(false) => 4,
        () => 2 * u32::from(has_vcc),
    };
    let total =
        round_up(descriptor.next_free_sgpr.saturating_add(special(descriptor.reserve_vcc)), SGPR_BLOCK);
    total - special(uses_vcc)
}

/// A wave has at least one block.
fn round_up(count: u32, block: u32) -> u32 {
    count.max(1).div_ceil(block).saturating_mul(block)
}
