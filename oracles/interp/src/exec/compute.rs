//! Runs the ops that compute within a lane.

use super::kernels;
use super::registers::{Registers, Row};
use crate::code::{Compute, Piece, Slot};
use crate::scalar::MAX_OPERANDS;
use crate::value::{Value, lanes, ones};

#[inline(always)]
pub(super) fn run(registers: &mut Registers, compute: &Compute, fast_paths: bool) {
    if fast_paths && kernels::run_on_full_wave(registers, compute) {
        return;
    }
    let undone = if fast_paths { kernels::run(registers, compute) } else { registers.exec() };
    if undone != 0 {
        run_lanes(registers, compute, undone, fast_paths);
    }
}

#[inline(never)]
fn run_lanes(registers: &mut Registers, compute: &Compute, mask: u64, fast_paths: bool) {
    let operation = &compute.operation;
    let result = Slot { row: compute.result, ty: operation.result };
    let slots: [_; MAX_OPERANDS] =
        std::array::from_fn(|index| Slot { row: compute.operands[index], ty: operation.types[index] });
    let slots = &slots[..operation.arity.into()];
    let mut values = [Value::default(); MAX_OPERANDS];
    let mut last = None;
    // Neighbouring lanes often have the same operands, as after a reduction.
    let mut apply = |registers: &Registers, lane| {
        for (value, &slot) in values.iter_mut().zip(slots) {
            let new = registers.get(slot, lane);
            if !fast_paths || *value != new {
                (*value, last) = (new, None);
            }
        }
        *last.get_or_insert_with(|| operation.apply(&values[..slots.len()]))
    };
    if fast_paths && mask == registers.exec() && slots.iter().all(|&slot| registers.is_uniform(slot)) {
        let value = apply(registers, registers.first_lane());
        return registers.broadcast(result, value);
    }
    for lane in lanes(mask) {
        let value = apply(registers, lane);
        registers.set(result, lane, value);
    }
}

#[inline(always)]
pub(super) fn gather(registers: &mut Registers, result: Slot, pieces: &[Piece], fast_paths: bool) {
    let mut undone = if fast_paths { 0 } else { registers.exec() };
    let mut rest = pieces;
    for (index, row) in result.rows().enumerate() {
        let mut bits = Row::ZERO;
        while let Some((piece, later)) =
            rest.split_first().filter(|(piece, _)| piece.at as usize / 32 == index)
        {
            let mask = ones(piece.length) as u32;
            for (bits, source) in bits.0.iter_mut().zip(&registers.row(piece.row).0) {
                *bits |= (source >> (piece.from % 32) & mask) << (piece.at % 32);
            }
            undone |= registers.inexact(piece.row);
            rest = later;
        }
        registers.put(row, &bits);
    }
    if undone != 0 {
        gather_lanes(registers, result, pieces, undone);
    }
}

#[inline(never)]
fn gather_lanes(registers: &mut Registers, result: Slot, pieces: &[Piece], mask: u64) {
    for lane in lanes(mask) {
        let value = pieces.iter().fold(Value::default(), |value, piece| {
            let source = registers.get(Slot::dword(piece.row), lane);
            value.with_field(piece.at, source.field(piece.from, piece.length))
        });
        registers.set(result, lane, value);
    }
}
