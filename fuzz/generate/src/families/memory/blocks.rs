//! `memcpy`, `memmove` and `memset`, which compilers unroll or turn into loops.

use super::Cell;
use crate::Feature;
use crate::builder::{I1, I8, I32, I64, Ty, Value};
use crate::generator::Generator;

/// Overwrites up to half of a cell, from the input, from the cell itself or with one byte.
pub(super) fn overwrite(g: &mut Generator, cell: Cell) {
    g.note(Feature::BlockTransfer);
    let (half, length_type) = (cell.bytes / 2, g.dice.pick(&[I32, I64]));
    let [target, source] = [(); 2].map(|()| g.dice.below(half + 1) & g.dice.pick(&[!0, !3, !15]));
    let target = g.ir.offset(cell.pointer, target);
    let (name, source) = match g.dice.below(3) {
        0 => ("memset", g.operand_or_constant(I8)),
        1 => ("memmove", g.ir.offset(cell.pointer, source)),
        _ => {
            let base = g.input_base();
            ("memcpy", g.input_address(base, I8.times(half)).0)
        }
    };
    let arguments = [target, source, length(g, length_type, half), Value::zero(I1)];
    g.ir.intrinsic_all(name, &[], &arguments);
}

fn length(g: &mut Generator, ty: Ty, most: u32) -> Value {
    if g.dice.percent(40) { g.masked(ty, most - 1) } else { Value::int(ty, g.dice.range(1..=most).into()) }
}
