//! Estimates the vector registers that a function cannot do without.

use wavecheck_ir::{Call, Function, InlineAsm, InstId, Module, Place, RegFile};
use wavecheck_isa::Machine;
use wavecheck_isa::matrix::Intrinsic;

use super::agpr_alloc::pinned_agprs;
use super::asm_demand::{AGPRS, agpr_demand};
use super::request;

/// VGPRs to allow for beside the operands of a function's widest instruction.
pub(super) const SPARE_VGPRS: u32 = 8;
/// The VGPRs in which calls pass values.
const ARGUMENT_VGPRS: u32 = 32;

/// What a function needs of the vector registers, on a target with AGPRs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Needs {
    /// AGPRs without which it cannot be compiled.
    pub agprs: u32,
    /// AGPRs that its asm clobbers, which count against it whatever its budget is.
    pub clobbered_agprs: u32,
    /// AGPRs that its attribute or pins ask for.
    pub wanted_agprs: u32,
    /// An estimate of the VGPRs that it cannot do without.
    pub vgprs: u32,
    /// One more than the highest VGPR that its asm names.
    pub named_vgprs: u32,
    /// Whether it has operands that may be in either file.
    pub is_flexible: bool,
}

impl Needs {
    pub fn of(module: &Module, function: &Function, machine: Machine, is_isolated: bool) -> Self {
        if !machine.target.has_agprs() {
            return Self::default();
        }
        let mut needs = Self { vgprs: if is_isolated { 0 } else { ARGUMENT_VGPRS }, ..Self::default() };
        for (inst, call) in function.calls() {
            let demand = agpr_demand(module, function, inst, machine.target);
            let either =
                |asm: &InlineAsm| asm.constraints.0.iter().any(|each| each.place == Place::VgprOrAgpr);
            needs = needs.merge(Self {
                agprs: demand.operands,
                clobbered_agprs: demand.with_clobbers,
                wanted_agprs: 0,
                vgprs: vgpr_estimate(module, function, inst, call).max(named_vgprs(call)),
                named_vgprs: named_vgprs(call),
                is_flexible: call.as_asm().is_some_and(either)
                    || module.intrinsic(call).is_some_and(Intrinsic::is_matrix_name),
            });
        }
        if let Some((min, _)) = request(function).agpr_alloc {
            needs.wanted_agprs = min.min(AGPRS).next_multiple_of(4);
        }
        // Alone, a function can trade VGPRs for a pin once the pin is honoured.
        let pinned = if is_isolated { 0 } else { pinned_agprs(module, function, machine.target) };
        Self {
            wanted_agprs: needs.wanted_agprs.max(needs.agprs).max(pinned),
            vgprs: needs.vgprs + SPARE_VGPRS,
            ..needs
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            agprs: self.agprs.max(other.agprs),
            clobbered_agprs: self.clobbered_agprs.max(other.clobbered_agprs),
            wanted_agprs: self.wanted_agprs.max(other.wanted_agprs),
            vgprs: self.vgprs.max(other.vgprs),
            named_vgprs: self.named_vgprs.max(other.named_vgprs),
            is_flexible: self.is_flexible || other.is_flexible,
        }
    }
}

fn named_vgprs(call: &Call) -> u32 {
    let ends =
        call.as_asm().into_iter().flat_map(|asm| &asm.constraints.0).map(|constraint| {
            match constraint.place {
                Place::Physical(range) if range.file == RegFile::Vgpr => range.indices().end.min(256),
                _ => 0,
            }
        });
    ends.max().unwrap_or(0)
}

/// About how many VGPRs a call's operands take up at once.
fn vgpr_estimate(module: &Module, function: &Function, inst: InstId, call: &Call) -> u32 {
    let dwords = |ty| module.types.bits(ty).div_ceil(32).min(256) as u32;
    let Some(asm) = call.as_asm() else {
        let arguments = call.args.iter().map(|arg| dwords(module.type_of(function, arg.value)));
        return arguments
            .fold(dwords(function[inst].ty), u32::saturating_add)
            .min(2 * ARGUMENT_VGPRS + SPARE_VGPRS);
    };
    let types = module.asm_operand_types(function, inst);
    let mut sum = 0;
    for (index, constraint) in asm.constraints.0.iter().enumerate() {
        match constraint.place {
            Place::Physical(range) if range.file == RegFile::Vgpr => sum += range.count,
            Place::File(RegFile::Vgpr) | Place::VgprOrAgpr => {
                sum += types.get(index).copied().map_or(0, dwords)
            }
            _ => {}
        }
    }
    sum.min(256)
}
