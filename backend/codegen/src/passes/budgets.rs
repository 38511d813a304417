//! How many registers each function may use.
//!
//! Where VGPRs and AGPRs share a file, a kernel's count is the highest VGPR count in its call graph plus
//! the highest AGPR count. So the need for AGPRs is gathered up the graph, and the room that it takes
//! from the VGPRs is then imposed down the graph, on every callee.

use std::ops::Index;

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{Call, FuncId, Function, InstId, Module, Place, RegFile};
use wavecheck_isa::budget::{self, CURRENT_LLVM, Ceilings};
use wavecheck_isa::{Agprs, Machine};

use super::asm_demand::AGPRS;
use super::vector_needs::{Needs, SPARE_VGPRS};
use super::{Calls, request};
use crate::regalloc::Budget;
use crate::{Error, ErrorKind};

/// The budget of each definition in a module.
pub struct Budgets {
    pub calls: Calls,
    plans: SecondaryMap<FuncId, Option<Plan>>,
    warnings: Vec<String>,
}

#[derive(Clone)]
struct Plan {
    budget: Budget,
    /// What the split gave, before any relaxing.
    ruled_vgprs: u16,
    /// How far `vgprs` may be relaxed.
    most_vgprs: u16,
    /// Other counts of VGPRs and AGPRs, the next to try last.
    fallbacks: Vec<(u16, u16)>,
    /// What VGPRs and unified AGPRs may come to.
    total: u16,
    is_explicit: bool,
}

impl Index<FuncId> for Budgets {
    type Output = Budget;

    fn index(&self, func: FuncId) -> &Budget {
        &self.plans[func].as_ref().expect("every definition has a budget").budget
    }
}

impl Budgets {
    pub fn infer(module: &Module, machine: Machine) -> Self {
        let calls = Calls::new(module);
        let mut needs = SecondaryMap::new();
        for (func, function) in module.definitions() {
            needs[func] = Needs::of(module, function, machine, calls.is_isolated(func));
        }
        let own_needs = needs.clone();
        calls.spread_up(&mut needs, Needs::merge);
        let mut limits = SecondaryMap::with_default(Limits::NONE);
        for (func, function) in module.definitions() {
            limits[func] = Limits::of(function, machine, needs[func], calls.is_called(func));
        }
        calls.spread_down(&mut limits, Limits::merge);
        let mut budgets = Self { calls, plans: SecondaryMap::new(), warnings: Vec::new() };
        for (func, function) in module.definitions() {
            let (plan, ceilings) =
                plan(function, machine, own_needs[func], limits[func], budgets.calls.is_isolated(func));
            budgets.warnings.extend(
                function.calls().filter_map(|(inst, call)| reserved_clobbers(function, inst, call, ceilings)),
            );
            budgets.plans[func] = Some(plan);
            while budgets[func].vgprs == 0 && budgets.relax(func) {}
        }
        budgets
    }

    /// Gives a function that did not fit another split of its total, if one is left to try.
    pub fn relax(&mut self, func: FuncId) -> bool {
        let Some(Plan { budget, fallbacks, .. }) = &mut self.plans[func] else { return false };
        let Some(next) = fallbacks.pop() else { return false };
        (budget.vgprs, budget.agprs) = next;
        budget.pin_vgprs = budget.pin_vgprs.max(budget.vgprs);
        budget.pin_agprs = budget.pin_agprs.max(budget.agprs);
        budget.pin_total = budget.pin_total.max(budget.vgprs + budget.agprs);
        true
    }

    /// Adds to a refusal for want of registers why the function had no more.
    pub fn explain(&self, func: FuncId, mut error: Error) -> Error {
        if let Some(&Plan { most_vgprs, total, .. }) = self.plans[func].as_ref()
            && error.kind == ErrorKind::DoesNotFit
            && most_vgprs < total.min(256) / 4 * 4
        {
            error.message += &format!(
                "; the workgroup size and occupancy allow {total} registers, and AGPRs in the call graph take {}",
                total - most_vgprs
            );
        }
        error
    }

    /// Whether an attribute of the function, or of a caller, says how it is launched.
    pub fn has_launch_attribute(&self, func: FuncId) -> bool {
        self.plans[func].as_ref().is_some_and(|plan| plan.is_explicit)
    }

    /// The warnings about clobbers of reserved registers, and about budgets that were relaxed.
    pub fn warnings(&self, module: &Module) -> Vec<String> {
        let relaxed = self.plans.iter().filter_map(|(func, plan)| {
            let Plan { budget, ruled_vgprs, .. } =
                plan.as_ref().filter(|plan| plan.budget.vgprs > plan.ruled_vgprs)?;
            let (name, vgprs) = (&module[func].name, budget.vgprs);
            Some(format!(
                "the AGPR split leaves `{name}` {ruled_vgprs} VGPRs, which is too few; relaxed it to {vgprs}"
            ))
        });
        self.warnings.iter().cloned().chain(relaxed).collect()
    }
}

/// The VGPR and AGPR ceilings under `"amdgpu-agpr-alloc"="min,max"`. `max` comes out of the VGPRs, and
/// `min` is what the AGPRs get, along with whatever the VGPRs cannot address.
fn split(total: u32, (min, max): (u32, Option<u32>)) -> (u32, u32) {
    let round = |count: u32| count.min(AGPRS).next_multiple_of(4);
    let room = max.map_or(total / 2, round).max(round(min)).min(total);
    ((total - room).min(256), round(min).max(total.saturating_sub(256)).min(room))
}

/// What a function imposes on itself and on all that it calls.
#[derive(Clone, Copy, PartialEq)]
struct Limits {
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    /// The budget of VGPRs and unified AGPRs together.
    total: u32,
    /// The most VGPRs that leave the AGPRs only what they cannot do without.
    most_vgprs: u32,
    /// Whether an attribute says how it is launched, so that no pin may raise `total`.
    is_explicit: bool,
}

impl Limits {
    const NONE: Self =
        Self { sgprs: 106, vgprs: 1024, agprs: AGPRS, total: 1024, most_vgprs: 1024, is_explicit: false };

    /// `needs` covers the function's callees too.
    fn of(function: &Function, machine: Machine, needs: Needs, is_called: bool) -> Self {
        let request = request(function);
        let is_explicit = request.waves_per_eu.is_some()
            || request.flat_work_group_size.is_some()
            || request.num_vgpr.is_some()
            || function.metadata.has("reqd_work_group_size");
        let is_unconstrained =
            is_called && function.linkage.is_local() && !is_explicit && request.agpr_alloc.is_none();
        let total = match is_unconstrained {
            true => budget::vector_registers_for(machine, 1),
            false => request.vector_registers(machine, CURRENT_LLVM),
        };
        let sgprs = request.sgprs(machine, CURRENT_LLVM);
        let limits = Self { sgprs, vgprs: total, agprs: total, total, most_vgprs: total, is_explicit };
        let beside = |agprs: u32| (total.saturating_sub(agprs) / 4 * 4).min(256);
        let limits = match machine.facts().agprs {
            Agprs::None => Self { agprs: 0, ..limits },
            Agprs::Separate => limits,
            Agprs::Unified => {
                let clobbered = Some(needs.clobbered_agprs).filter(|agprs| agprs + SPARE_VGPRS <= total);
                let fewest = needs.agprs.max(clobbered.unwrap_or(0));
                let spare = total.saturating_sub(needs.vgprs.next_multiple_of(4));
                let room = needs.wanted_agprs.min(spare).max(fewest);
                let stated = request
                    .agpr_alloc
                    .filter(|(_, max)| max.is_some())
                    .map_or(256, |alloc| split(total, alloc).0);
                let agprs = room.max(total.saturating_sub(256));
                Self { vgprs: beside(room).min(stated), agprs, most_vgprs: beside(fewest), ..limits }
            }
        };
        // Only a caller's budget is binding on a callee that does not fit its own.
        Self {
            most_vgprs: if is_called { machine.facts().vgprs.into() } else { limits.most_vgprs },
            ..limits
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.min(other.sgprs),
            vgprs: self.vgprs.min(other.vgprs),
            agprs: self.agprs.min(other.agprs),
            total: self.total.min(other.total),
            most_vgprs: self.most_vgprs.min(other.most_vgprs),
            is_explicit: self.is_explicit || other.is_explicit,
        }
    }
}

/// A function's budget, and the ceilings past which a clobber is of a reserved register.
fn plan(
    function: &Function,
    machine: Machine,
    needs: Needs,
    limits: Limits,
    is_isolated: bool,
) -> (Plan, Ceilings) {
    let request = request(function);
    let is_unified = machine.facts().agprs == Agprs::Unified;
    let stated = request.agpr_alloc.filter(|_| is_unified);
    let (ruled_vgprs, ruled_agprs) = stated.map_or((limits.vgprs, limits.agprs), |alloc| {
        split(request.vector_registers(machine, CURRENT_LLVM), alloc)
    });
    let vgprs = ruled_vgprs.min(limits.vgprs);
    let agprs = ruled_agprs.min(limits.agprs).max(needs.agprs.min(limits.total));
    // Where only asm asks for AGPRs it gets just those, so that the count reported is its demand.
    let is_exact = needs.agprs > 0 && !needs.is_flexible;
    let asked = needs.clobbered_agprs.max(request.agpr_alloc.map_or(0, |(min, _)| min));
    let agprs = if is_exact { agprs.min(asked) } else { agprs };
    let reach = if limits.is_explicit { limits.total } else { budget::vector_registers_for(machine, 1) };
    let (pin_vgprs, pin_agprs) = match machine.facts().agprs {
        Agprs::None => (reach, 0),
        Agprs::Unified if limits.is_explicit && !is_isolated => (limits.vgprs, limits.agprs.max(agprs)),
        // A pin in one file may shrink the other, but not below the registers that asm names.
        Agprs::Unified => (
            (reach.saturating_sub(needs.clobbered_agprs) / 4 * 4).clamp(vgprs, 256),
            reach.saturating_sub(needs.named_vgprs.next_multiple_of(4)).clamp(agprs, AGPRS),
        ),
        Agprs::Separate => (reach, reach),
    };
    let budget = Budget {
        sgprs: limits.sgprs as u16,
        vgprs: vgprs as u16,
        agprs: agprs as u16,
        pin_vgprs: pin_vgprs as u16,
        pin_agprs: pin_agprs as u16,
        pin_total: if is_unified { reach.max(vgprs + agprs) } else { pin_vgprs + pin_agprs } as u16,
    };
    let plan = Plan {
        budget,
        ruled_vgprs: budget.vgprs,
        most_vgprs: limits.most_vgprs as u16,
        fallbacks: fallbacks(vgprs, agprs, needs, limits, is_unified),
        total: limits.total as u16,
        is_explicit: limits.is_explicit,
    };
    (plan, Ceilings { sgprs: budget.sgprs, vgprs: ruled_vgprs as u16, agprs: ruled_agprs as u16 })
}

/// The splits to try after the first, in reverse. The allocator may not find the one tight placement of a
/// large asm, so some more AGPRs come first. Then the VGPRs grow, as far as the total allows.
fn fallbacks(vgprs: u32, agprs: u32, needs: Needs, limits: Limits, is_unified: bool) -> Vec<(u16, u16)> {
    let beside =
        |count: u32| if is_unified { limits.total.saturating_sub(count) / 4 * 4 } else { limits.total };
    let looser =
        [needs.agprs / 16, needs.agprs / 3].map(|more| (needs.agprs + more).min(limits.total).min(AGPRS));
    let more_agprs =
        looser.into_iter().filter(|&more| more > agprs).map(|more| (vgprs.min(beside(more)), more));
    let grown = |&count: &u32| {
        (count < limits.most_vgprs)
            .then(|| (count + (count / 8).max(1)).next_multiple_of(4).min(limits.most_vgprs))
    };
    let more_vgprs = std::iter::successors(Some(vgprs), grown).skip(1);
    let more_vgprs = more_vgprs.map(|more| (more, agprs.min(beside(more)).max(needs.agprs.min(agprs))));
    let splits = more_agprs.chain(more_vgprs).filter(|&(vgprs, _)| vgprs > 0);
    let mut splits: Vec<_> = splits.map(|(vgprs, agprs)| (vgprs as u16, agprs as u16)).collect();
    splits.reverse();
    splits
}

fn reserved_clobbers(function: &Function, inst: InstId, call: &Call, ceilings: Ceilings) -> Option<String> {
    let ceiling = |file| match file {
        RegFile::Sgpr => ceilings.sgprs,
        RegFile::Vgpr => ceilings.vgprs,
        RegFile::Agpr => ceilings.agprs,
    };
    let clobbers = call.as_asm()?.constraints.clobbers();
    let reserved = clobbers.filter_map(|clobber| match clobber {
        Place::Physical(range) if range.indices().end > ceiling(range.file).into() => Some(range.to_string()),
        _ => None,
    });
    let names = reserved.collect::<Vec<_>>().join(", ");
    let line = function[inst].line;
    (!names.is_empty())
        .then(|| format!("line {line}: inline asm clobber list contains reserved registers: {names}"))
}
