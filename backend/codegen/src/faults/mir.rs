//! Faults in what the allocator is asked for. It does as it is told, so the checker cannot object.

use rustc_hash::FxHashMap;
use wavecheck_isa::{Features, Reg, RegFile};

use super::Rewrite::{self, Mir};
use super::{Fault, fault};
use crate::mir::{Dword, Function, Inst, Op, Operand, Place, Role};
use crate::regalloc::Budget;

pub const FAULTS: &[Fault] = &[
    fault(
        "ignored-early-clobber",
        "an early-clobber output may share an input's registers",
        Mir(ignore_early_clobbers),
    ),
    fault("ignored-tie", "a tied input of inline asm gets registers of its own", Mir(ignore_ties)),
    fault(
        "ignored-asm-clobbers",
        "values stay in registers that inline asm clobbers",
        Mir(ignore_asm_clobbers),
    ),
    fault(
        "ignored-call-clobbers",
        "values stay in caller-saved registers over a call",
        Mir(ignore_call_clobbers),
    ),
    fault("agpr-operand-in-vgpr", "an `a` operand of inline asm gets VGPRs", Mir(confuse_files)),
    fault(
        "live-tuple-taken-over",
        "a pin overwrites the live value of an earlier pin",
        Mir(take_over_live_tuples),
    ),
    fault(
        "phi-source-overwritten",
        "a PHI reads another PHI after that has been updated",
        Mir(update_phis_in_turn),
    ),
    fault(
        "clobbered-scratch-descriptor",
        "`inreg` arguments are passed in `s[0:3]`",
        Mir(pass_in_descriptor),
    ),
    fault("dropped-fence", "a fence waits for nothing", Mir(drop_drains)),
    fault(
        "call-graph-maxima",
        "each function may spend the whole budget on either file, so a kernel's maxima exceed it",
        Rewrite::Budget(|budget| {
            let whole = budget.vgprs + budget.agprs;
            Budget { vgprs: whole, agprs: whole, ..budget }
        }),
    ),
];

fn insts(function: &mut Function) -> impl Iterator<Item = &mut Inst> {
    function.blocks.values_mut().flat_map(|block| &mut block.insts)
}

fn asm_operands(function: &mut Function) -> impl Iterator<Item = &mut Operand> {
    insts(function).filter(|inst| inst.is_asm()).flat_map(|inst| &mut inst.operands)
}

fn ignore_early_clobbers(function: &mut Function) {
    asm_operands(function)
        .filter(|operand| operand.role == Role::EarlyDef)
        .for_each(|operand| operand.role = Role::Def);
}

fn ignore_ties(function: &mut Function) {
    let is_tied =
        |operand: &&mut Operand| matches!(operand.role, Role::TiedUse(_)) && operand.place.fixed().is_none();
    asm_operands(function).filter(is_tied).for_each(|operand| operand.role = Role::Use);
}

fn ignore_asm_clobbers(function: &mut Function) {
    insts(function).filter(|inst| inst.is_asm()).for_each(|inst| inst.clobbers = None);
}

fn ignore_call_clobbers(function: &mut Function) {
    insts(function).filter(|inst| !inst.is_asm()).for_each(|inst| inst.clobbers = None);
}

fn confuse_files(function: &mut Function) {
    asm_operands(function)
        .filter(|operand| operand.place == Place::AGPR)
        .for_each(|operand| operand.place = Place::VGPR);
}

/// Later in its block, whatever reads the earlier pin's value gets the later pin's.
fn take_over_live_tuples(function: &mut Function) {
    for block in function.blocks.values_mut() {
        let mut occupants: FxHashMap<(RegFile, i64), Dword> = FxHashMap::default();
        let mut usurpers: FxHashMap<Dword, Dword> = FxHashMap::default();
        for inst in &mut block.insts {
            for dword in inst.operands.iter_mut().flat_map(|operand| &mut operand.dwords) {
                *dword = usurpers.get(dword).copied().unwrap_or(*dword);
            }
            if let Op::Pin(pin) = inst.op {
                for (result, offset) in inst.defs().zip(0..) {
                    let occupant = occupants.insert((pin.file, pin.first.saturating_add(offset)), result);
                    usurpers.extend(occupant.map(|occupant| (occupant, result)));
                }
            }
        }
    }
}

fn update_phis_in_turn(function: &mut Function) {
    for block in function.blocks.values_mut() {
        let mut updated = FxHashMap::default();
        for phi in &mut block.phis {
            for (pred, input) in &mut phi.inputs {
                *input = updated.get(&(*pred, *input)).copied().unwrap_or(*input);
                updated.insert((*pred, phi.result), *input);
            }
        }
    }
}

/// Caller and callee agree to have in `s[0:3]` the arguments that belong in `s[16:19]`.
fn pass_in_descriptor(function: &mut Function) {
    let (descriptor, arguments) = (Reg::sgprs(0, 4), Reg::sgprs(16, 4));
    let is_callable = function.reserved.overlaps(Reg::sgpr(32))
        && insts(function).next().is_some_and(|entry| {
            entry
                .operands
                .iter()
                .any(|operand| operand.place.fixed().is_some_and(|reg| reg.overlaps(Reg::sgpr(30))))
        });
    if function.machine.has(Features::ARCHITECTED_FLAT_SCRATCH) {
        return;
    }
    let passes_arguments = |inst: &&mut Inst| match inst.op {
        Op::Entry => is_callable,
        _ => inst.clobbers.is_some() && !inst.is_asm(),
    };
    for operand in insts(function).filter(passes_arguments).flat_map(|inst| &mut inst.operands) {
        if let Some(reg) =
            operand.place.fixed().filter(|&reg| arguments.contains(reg) && operand.slot.is_none())
        {
            operand.place = Place::Fixed(descriptor.slice((reg.index - arguments.index) as u8, reg.dwords));
        }
    }
}

fn drop_drains(function: &mut Function) {
    function
        .blocks
        .values_mut()
        .for_each(|block| block.insts.retain(|inst| !matches!(inst.op, Op::Drain(_))));
}
