//! Works out which results depend on undefined inputs.

use super::{MAX_ELEMENTS, Product, Workspace};

impl Product {
    /// Marks each result whose row of A, column of B or element of C has an undefined bit. A sparse
    /// index or a scale counts as part of the values that it applies to.
    pub(super) fn spread_undefined(&self, space: &mut Workspace) {
        let registers = &mut space.registers;
        let mut undefined = [[false; MAX_ELEMENTS]; 2];
        for (operand, flags) in [&self.a, &self.b].into_iter().zip(&mut undefined) {
            (0..operand.len()).for_each(|position| flags[position] = operand.field(registers, position) != 0);
        }
        if let Some(index) = &self.index {
            for (&at, &index_at) in self.a_rows.iter().zip(&self.index_rows) {
                undefined[0][usize::from(at)] |= index.field(registers, index_at.into()) != 0;
            }
        }
        for (scales, flags) in self.scales.iter().zip(&mut undefined) {
            for [at, scale_at] in scales.pairs() {
                flags[at] |= scales.operand.field(registers, scale_at) != 0;
            }
        }

        let [a, b] = &undefined;
        for strip in &self.strips {
            let row = &self.a_rows[strip.row..][..self.op.stored_k() as usize];
            let column = &self.b_columns[strip.column..][..self.op.shape.k as usize];
            let in_row = row.iter().any(|&at| a[usize::from(at)]);
            for j in 0..self.strip_width {
                let in_c = self.c.field(registers, strip.result + j) != 0;
                if in_row || in_c || column.iter().any(|&at| b[usize::from(at) + j]) {
                    self.d.put(registers, strip.result + j, u64::MAX);
                }
            }
        }
    }
}
