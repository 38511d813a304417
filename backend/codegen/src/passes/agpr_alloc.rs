//! Infers `"amdgpu-agpr-alloc"="min,max"`.
//!
//! `min` is the most AGPRs that a function or anything it calls needs. `max` is the room that it must
//! leave for them in its VGPR budget: the highest `min` of any function that calls it.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{Attribute, Function, Module, RegFile};
use wavecheck_isa::budget::CURRENT_LLVM;
use wavecheck_isa::{Machine, Target};

use super::asm_demand::{AGPRS, agpr_demand};
use super::pins::pins;
use super::{Calls, request};

pub const ATTRIBUTE: &str = "amdgpu-agpr-alloc";

#[derive(Clone, Copy, Default, PartialEq)]
struct Need {
    agprs: u32,
    /// Whether it may reach code whose need is not known.
    is_open: bool,
}

pub fn run(module: &mut Module, machine: Machine) {
    if !machine.target.has_agprs() {
        return;
    }
    let calls = Calls::new(module);
    let mut needs = SecondaryMap::new();
    for (func, function) in module.definitions() {
        needs[func] = own_need(module, function, machine.target);
        needs[func].is_open |= calls.graph.calls_indirectly(func);
    }
    calls.spread_up(&mut needs, |a, b| Need { agprs: a.agprs.max(b.agprs), is_open: a.is_open || b.is_open });
    // Unknown code is taken to have the default, which is half the budget.
    let half = |function| (request(function).vector_registers(machine, CURRENT_LLVM) / 2).min(AGPRS);
    let mut rooms = SecondaryMap::new();
    for (func, function) in module.definitions() {
        let stated = function.attrs.int_pair(ATTRIBUTE).and_then(|(_, max)| max).unwrap_or(0);
        rooms[func] = needs[func].agprs.max(stated).max(if needs[func].is_open { half(function) } else { 0 });
    }
    calls.spread_down(&mut rooms, u32::max);
    let halves: Vec<_> = module.definitions().map(|(func, function)| (func, half(function))).collect();
    for (func, half) in halves {
        let Need { agprs, is_open } = needs[func];
        let attrs = &mut module[func].attrs;
        if !is_open || rooms[func] > half || attrs.has(ATTRIBUTE) {
            let min = if is_open && !attrs.has(ATTRIBUTE) { agprs.max(half) } else { agprs };
            attrs.set(Attribute::string(ATTRIBUTE, &format!("{min},{}", rooms[func])));
        }
    }
}

/// What a function's asm, pins and calls of declarations need, or what its attribute already asks for.
fn own_need(module: &Module, function: &Function, target: Target) -> Need {
    let stated = |function: &Function| function.attrs.int_pair(ATTRIBUTE).map(|(min, _)| min.min(AGPRS));
    let mut need = Need {
        agprs: stated(function).unwrap_or(0).max(pinned_agprs(module, function, target)),
        is_open: false,
    };
    for (inst, call) in function.calls() {
        let agprs = match call.direct_callee().map(|callee| &module[callee]) {
            Some(callee) if callee.is_declaration() && callee.intrinsic().is_none() => stated(callee),
            _ => Some(agpr_demand(module, function, inst, target).with_clobbers),
        };
        need.agprs = need.agprs.max(agprs.unwrap_or(0));
        need.is_open |= agprs.is_none();
    }
    need
}

/// One more than the highest AGPR that a well-formed pin asks for.
pub fn pinned_agprs(module: &Module, function: &Function, target: Target) -> u32 {
    let tuples = pins(module, function).filter_map(|pin| pin.tuple(target));
    tuples.filter(|range| range.file == RegFile::Agpr).map(|range| range.indices().end).max().unwrap_or(0)
}
