//! How many waves fit on a SIMD, given what each needs.

use crate::{Agprs, Features, Machine};

/// The SIMDs that share one LDS and run one workgroup.
const SIMDS: u32 = 4;

/// What a kernel needs of the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// With VCC and the other special registers that take SGPRs.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub lds_bytes: u32,
    /// In threads.
    pub workgroup_size: u32,
}

/// The vector registers that hardware must allocate for so many VGPRs and AGPRs, before rounding.
pub fn total_vgprs(machine: Machine, vgprs: u32, agprs: u32) -> u32 {
    match machine.facts().agprs {
        Agprs::Unified if agprs > 0 => vgprs.div_ceil(4).saturating_mul(4).saturating_add(agprs),
        _ => vgprs.max(agprs),
    }
}

/// How many waves a workgroup of so many threads puts on its fullest SIMD.
pub fn waves_per_simd(machine: Machine, workgroup_size: u32) -> u32 {
    workgroup_size.div_ceil(machine.lanes()).div_ceil(SIMDS).max(1)
}

/// The most waves per SIMD that registers and LDS allow; 0 if not even one workgroup fits.
pub fn occupancy(machine: Machine, needs: &Resources) -> u32 {
    let facts = machine.facts();
    let granules = total_vgprs(machine, needs.vgprs, needs.agprs).max(1).div_ceil(machine.vgpr_granule());
    let by_vgprs = machine.vgpr_pool() / machine.vgpr_granule() / granules;
    let by_sgprs = match (machine.has(Features::SGPR_POOL), needs.sgprs) {
        (true, 81..=88) => 9,
        (true, 89..=100) => 8,
        (true, 101..) => 7,
        _ => u32::MAX,
    };
    let by_registers = by_vgprs.min(by_sgprs).min(facts.max_waves_per_simd.into());
    if by_registers < waves_per_simd(machine, needs.workgroup_size) || needs.lds_bytes > facts.lds_bytes {
        return 0;
    }
    // The two compute units of a workgroup processor pool their LDS, of which a workgroup can have half.
    let lds_pool = facts.lds_bytes << u32::from(machine.has(Features::WGP_MODE));
    let workgroups = lds_pool / needs.lds_bytes.max(1);
    let waves = workgroups.saturating_mul(needs.workgroup_size.div_ceil(machine.lanes()).max(1));
    by_registers.min(waves.div_ceil(SIMDS))
}
