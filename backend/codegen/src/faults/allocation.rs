//! Faults in the copies and spills that the allocator inserts.

use wavecheck_isa::RegFile;

use super::Rewrite::Allocation as Spoil;
use super::{Fault, fault};
use crate::mir::{Allocation, Bank, Edit, Function, Location, Source};

pub const FAULTS: &[Fault] = &[
    fault(
        "overlapping-slice-copies",
        "a tuple's parts are copied in the wrong direction",
        Spoil(reverse_copies),
    ),
    fault("swap-in-wrong-order", "the swaps of a rotation run backwards", Spoil(reverse_swaps)),
    fault("swap-as-two-copies", "a swap loses one of its values", Spoil(swap_by_copying)),
    fault(
        "copy-past-exec-restore",
        "PHI copies are made after the lanes have joined",
        Spoil(copy_after_join),
    ),
    fault("dropped-phi-copy", "the last scalar copy on each edge is lost", Spoil(drop_scalar_phi_copy)),
    fault("dropped-reload", "a value is not fetched back from the stack", Spoil(drop_reloads)),
    fault("shared-stack-slot", "neighbouring stack slots coincide", Spoil(share_stack_slots)),
    fault("shared-spill-lane", "neighbouring spilled SGPRs get the same lane", Spoil(share_lanes)),
    fault("misaligned-tuple", "an inline-asm tuple starts one register late", Spoil(misalign)),
];

fn edit_lists(allocation: &mut Allocation) -> impl Iterator<Item = &mut Vec<Edit>> {
    allocation.blocks.values_mut().flat_map(|block| {
        block.insts.iter_mut().flat_map(|inst| [&mut inst.before, &mut inst.after]).chain([&mut block.exit])
    })
}

/// Reverses each run of edits of one sort.
fn reverse_runs(allocation: &mut Allocation, is_of_sort: fn(&Edit) -> bool) {
    for edits in edit_lists(allocation) {
        edits.split_mut(|edit| !is_of_sort(edit)).for_each(<[Edit]>::reverse);
    }
}

fn reverse_copies(_: &Function, allocation: &mut Allocation) {
    reverse_runs(allocation, |edit| {
        matches!(edit, Edit::Move { to: Location::Reg(to), from: Source::At(Location::Reg(from)) }
            if to.file == from.file && to.file != RegFile::Sgpr)
    });
}

fn reverse_swaps(_: &Function, allocation: &mut Allocation) {
    reverse_runs(allocation, |edit| matches!(edit, Edit::Swap(..)));
}

fn swap_by_copying(_: &Function, allocation: &mut Allocation) {
    for edit in edit_lists(allocation).flatten() {
        if let Edit::Swap(first, second) = *edit {
            *edit = Edit::Move { to: Location::Reg(first), from: Source::At(Location::Reg(second)) };
        }
    }
}

fn bank_of(edit: &Edit) -> Bank {
    if let Edit::Move { to, .. } = edit { to.bank() } else { Bank::Vector }
}

/// Where the wave does not go straight to a lane's next block, EXEC changes on the way.
fn copy_after_join(function: &Function, allocation: &mut Allocation) {
    for (id, block) in function.blocks.iter().filter(|(_, block)| block.logical_succs != block.linear_succs) {
        let [join] = block.logical_succs[..] else { continue };
        let late: Vec<Edit> =
            allocation.blocks[id].exit.extract_if(.., |edit| bank_of(edit) == Bank::Vector).collect();
        let join = &mut allocation.blocks[join];
        join.insts.first_mut().map_or(&mut join.exit, |first| &mut first.before).splice(..0, late);
    }
}

fn drop_scalar_phi_copy(_: &Function, allocation: &mut Allocation) {
    for block in allocation.blocks.values_mut() {
        if let Some(last) = block.exit.iter().rposition(|edit| bank_of(edit) == Bank::Scalar) {
            block.exit.remove(last);
        }
    }
}

fn drop_reloads(_: &Function, allocation: &mut Allocation) {
    let is_reload = |edit: &Edit| matches!(edit, Edit::Move { from: Source::At(Location::Stack(_)), .. });
    if let Some(edits) = edit_lists(allocation).filter(|edits| edits.iter().any(is_reload)).last() {
        edits.retain(|edit| !is_reload(edit));
    }
}

fn share_stack_slots(_: &Function, allocation: &mut Allocation) {
    share_slots(allocation, Bank::Vector);
}

fn share_lanes(_: &Function, allocation: &mut Allocation) {
    share_slots(allocation, Bank::Scalar);
}

fn share_slots(allocation: &mut Allocation, bank: Bank) {
    let halve =
        |location: Location| location.slot_number().map_or(location, |slot| Location::slot(bank, slot & !1));
    for edit in edit_lists(allocation).flatten().filter(|edit| bank_of(edit) == bank) {
        if let Edit::Move { to, from: Source::At(from) } = edit {
            (*to, *from) = (halve(*to), halve(*from));
        }
    }
}

fn misalign(function: &Function, allocation: &mut Allocation) {
    let target = function.machine.target;
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let allocated = allocation.blocks.values_mut().flat_map(|block| &mut block.insts);
    let mut regs =
        insts.zip(allocated).filter(|(inst, _)| inst.is_asm()).flat_map(|(_, inst)| &mut inst.regs);
    if let Some(reg) = regs.find(|reg| target.tuple_alignment(reg.file, reg.dwords) > 1 && reg.end() < 100) {
        reg.index += 1;
    }
}
