//! The register ceilings that LLVM derives from a function's attributes.
//!
//! LLVM 21 and later let a function that uses much LDS have more registers than is worked out here.

use crate::{Agprs, Features, Machine, waves_per_simd};

/// The attributes of one function, as written. The default is a kernel with none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub kind: FunctionKind,
    /// `"amdgpu-waves-per-eu"="min[,max]"`
    pub waves_per_eu: Option<(u32, Option<u32>)>,
    /// `"amdgpu-flat-work-group-size"="min,max"`
    pub flat_work_group_size: Option<(u32, u32)>,
    /// `"amdgpu-agpr-alloc"="min[,max]"`, which LLVM 21 introduced.
    pub agpr_alloc: Option<(u32, Option<u32>)>,
    /// `"amdgpu-no-agpr"`, which LLVM 21 dropped.
    pub no_agpr: bool,
    /// `"amdgpu-num-vgpr"`
    pub num_vgpr: Option<u32>,
    /// `"amdgpu-num-sgpr"`
    pub num_sgpr: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    /// A kernel or a compute shader.
    #[default]
    Kernel,
    /// Any other shader stage. By default its workgroup is one wave.
    Graphics,
    Callable,
}

/// How many registers of each file lie within a function's budget. A compiler keeps a few of them for
/// the stack and for spills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ceilings {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

/// The version whose rules apply where no LLVM is under test.
pub const CURRENT_LLVM: u32 = 22;
const MAX_WORKGROUP_SIZE: u32 = 1024;
const SIMDS: u32 = 4;

/// The ceilings of LLVM 19 to 22. Earlier and later versions count as the nearest of these.
///
/// Before LLVM 21, a kernel that neither calls nor uses an AGPR may have more VGPRs than this.
pub fn llvm_ceilings(machine: Machine, llvm_major: u32, request: &Request) -> Ceilings {
    let total = request.vector_registers(machine, llvm_major);
    let (vgprs, agprs) = match machine.facts().agprs {
        Agprs::None => (total, 0),
        Agprs::Separate => (total, total),
        Agprs::Unified => request.llvm_split(total, llvm_major),
    };
    Ceilings { sgprs: request.sgprs(machine, llvm_major) as u16, vgprs: vgprs as u16, agprs: agprs as u16 }
}

/// The vector registers that each wave may have if a SIMD is to hold `waves` of them. In a unified
/// file that is VGPRs and AGPRs together.
pub fn vector_registers_for(machine: Machine, waves: u32) -> u32 {
    let facts = machine.facts();
    let addressable = u32::from(facts.vgprs) * if facts.agprs == Agprs::Unified { 2 } else { 1 };
    round_down(machine.vgpr_pool() / waves.max(1), machine.vgpr_granule()).min(addressable)
}

impl Request {
    /// The least and the greatest workgroup size. An attribute that makes no sense is ignored.
    pub fn workgroup_sizes(&self, machine: Machine) -> (u32, u32) {
        let largest = if self.kind == FunctionKind::Graphics { machine.lanes() } else { MAX_WORKGROUP_SIZE };
        let is_valid = |&(min, max): &(u32, u32)| (1..=max).contains(&min) && max <= MAX_WORKGROUP_SIZE;
        self.flat_work_group_size.filter(is_valid).unwrap_or((1, largest))
    }

    /// The least and the greatest occupancy to aim for. A request at odds with the workgroup size is ignored.
    pub fn waves(&self, machine: Machine, llvm_major: u32) -> (u32, u32) {
        let slots = u32::from(machine.facts().max_waves_per_simd);
        let sizes = self.workgroup_sizes(machine);
        let most = if llvm_major >= 21 { best_occupancy(machine, sizes) } else { slots };
        let least = waves_per_simd(machine, sizes.1).min(most);
        match self.waves_per_eu.map(|(min, max)| (min, max.unwrap_or(slots))) {
            Some((min, max)) if (least..=most.min(max)).contains(&min) && max <= slots => {
                (min, max.min(most))
            }
            _ => (least, most),
        }
    }

    /// The budget of vector registers, before any split between VGPRs and AGPRs.
    pub fn vector_registers(&self, machine: Machine, llvm_major: u32) -> u32 {
        let (min_waves, max_waves) = self.waves(machine, llvm_major);
        let (least, most) =
            (fewest_vector_registers(machine, max_waves), vector_registers_for(machine, min_waves));
        let scale = if machine.facts().agprs == Agprs::Unified { 2 } else { 1 };
        match self.num_vgpr.map(|count| count.saturating_mul(scale)) {
            Some(count @ 1..) if llvm_major >= 21 => count.max(least).min(most),
            Some(count @ 1..) if (least..=most).contains(&count) => count,
            _ => most,
        }
    }

    /// The budget of numbered SGPRs.
    pub fn sgprs(&self, machine: Machine, llvm_major: u32) -> u32 {
        let (min_waves, max_waves) = self.waves(machine, llvm_major);
        // On gfx9, 800 SGPRs are shared out in sixteens, and the trap handler takes sixteen from each wave.
        let share = |waves: u32| round_down(800 / waves - 16, 16);
        let (least, most, special) = match machine.has(Features::SGPR_POOL) {
            true if max_waves < machine.facts().max_waves_per_simd.into() => {
                ((share(max_waves + 1) + 1).min(102), share(min_waves).min(112), 6)
            }
            true => (0, share(min_waves).min(112), 6),
            false => (0, 108, 2),
        };
        let requested = self.num_sgpr.filter(|&count| count > special && (least..=most).contains(&count));
        (requested.unwrap_or(most) - special).min(machine.facts().sgprs.into())
    }

    fn llvm_split(&self, total: u32, llvm_major: u32) -> (u32, u32) {
        let (min, max) = match self.agpr_alloc {
            _ if llvm_major < 21 && self.no_agpr && self.kind != FunctionKind::Callable && total <= 256 => {
                (0, 0)
            }
            Some((min, max)) if llvm_major >= 21 => {
                (min.min(256).next_multiple_of(4), max.unwrap_or(u32::MAX))
            }
            _ => return (total / 2, total / 2),
        };
        let vgprs = total.saturating_sub(min).min(256);
        (vgprs, (total - vgprs).min(max.max(min)))
    }
}

/// The fewest vector registers that keep occupancy down to `waves`.
fn fewest_vector_registers(machine: Machine, waves: u32) -> u32 {
    let share = |waves: u32| round_down(machine.vgpr_pool() / waves, machine.vgpr_granule());
    let addressable = vector_registers_for(machine, 1);
    let waves = waves.max(machine.vgpr_pool() / addressable.next_multiple_of(machine.vgpr_granule()));
    if share(waves) == share(machine.facts().max_waves_per_simd.into()) {
        return 0;
    }
    (1 + (share(waves) - machine.vgpr_granule()).min(share(waves + 1))).min(addressable)
}

/// The highest occupancy that LLVM reckons whole workgroups of these sizes can reach.
fn best_occupancy(machine: Machine, (min_size, max_size): (u32, u32)) -> u32 {
    let slots = u32::from(machine.facts().max_waves_per_simd) * SIMDS;
    let barriers = if machine.has(Features::WGP_MODE) { 32 } else { 16 };
    let groups = |waves: u32| if waves == 1 { slots } else { (slots / waves).min(barriers) };
    let [small, large] = [min_size, max_size].map(|size| size.div_ceil(machine.lanes()));
    let resident = match (small * groups(small), large * groups(large)) {
        (of_small, of_large) if of_large >= of_small => of_large,
        _ => groups(small) * (slots / groups(small)).min(large),
    };
    resident.div_ceil(SIMDS)
}

fn round_down(count: u32, granule: u32) -> u32 {
    count / granule * granule
}

#[cfg(test)]
mod tests;
