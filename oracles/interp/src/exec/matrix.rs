//! Matrix products.

use wavecheck_isa::matrix::Role;

use super::registers::{Registers, Row};
use crate::code::{Matrix, Slot};

/// The most dwords that a result has.
const MAX_DWORDS: usize = 32;

impl Registers {
    pub(super) fn multiply(&mut self, matrix: &Matrix) {
        let operand = |role: Role, index: usize| -> Slot {
            let found = matrix.operands.iter().find(|(other, _)| *other == role);
            found.expect("lowering supplies every operand").1[index]
        };
        let (product, written) = (&matrix.product, matrix.product.written_bits());
        let mut results = smallvec::SmallVec::<[Row; MAX_DWORDS]>::new();
        // Where the arithmetic is unverified, it is still one instruction that no compiler may alter,
        // and the emulator gives it the same result.
        product.run(
            matrix.mode,
            |role, index, register| *register = self.row(operand(role, index).row).0,
            |_, register| results.push(Row(*register)),
        );
        let mut inputs = matrix.operands.iter().flat_map(|(_, dwords)| dwords);
        if written == u32::MAX && inputs.all(|dword| self.inexact(dword.row) == 0) {
            return matrix.results.iter().zip(&results).for_each(|(result, bits)| self.put(result.row, bits));
        }
        let mut open = smallvec::SmallVec::<[Row; MAX_DWORDS]>::new();
        product.undefined(
            |role, index, register| *register = self.unknown(operand(role, index).row).0,
            |_, register| open.push(Row(*register)),
        );
        for (index, result) in matrix.results.iter().enumerate() {
            let (mut kept, mut kept_open) = (Row::ZERO, Row::from_fn(|_| u32::MAX));
            if matrix.keeps_c {
                let c = operand(Role::C, index).row;
                (kept, kept_open) = (*self.row(c), self.unknown(c));
            }
            let bits = Row::from_fn(|lane| results[index].0[lane] | kept.0[lane] & !written);
            let open = Row::from_fn(|lane| open[index].0[lane] | kept_open.0[lane] & !written);
            self.put_open(result.row, &bits, &open);
        }
    }
}
