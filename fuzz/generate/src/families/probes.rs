//! Probes in a user's function, which has no buffers of ours: as inputs, as outputs, and on a value's way.

use wavecheck_isa::RegFile;

use super::asm::is_operand_type;
use super::asm::statement::{Constraint, Statement};
use crate::builder::{I1, I32, Spread, Ty, Value};
use crate::generator::Generator;

/// The most dwords that one of these has, so that it fits any budget.
const MAX_DWORDS: u32 = 8;
const VGPRS: Constraint = Constraint::File(RegFile::Vgpr);

/// A value that the compiler knows nothing of, within the limit on the spread.
pub fn input(g: &mut Generator, ty: Ty) -> Value {
    let is_uniform = g.spread < Spread::Lane;
    if is_uniform && !g.allows_convergent() {
        return g.constant(ty);
    }
    let (mut statement, dwords) = (Statement::default(), ty.dwords().next_power_of_two().min(MAX_DWORDS));
    statement.output(
        if is_uniform { Constraint::File(RegFile::Sgpr) } else { VGPRS },
        I32.times(dwords),
        false,
    );
    let bits = statement.write_probe(g, false)[0];
    let value = g.convert(bits, ty);
    g.share(value);
    value
}

/// Has a value compared.
pub fn output(g: &mut Generator, value: Value) {
    let dwords = value.ty.dwords();
    let whole = g.convert(value, I32.times(dwords));
    for first in (0..dwords).step_by(MAX_DWORDS as usize) {
        let len = (dwords - first).min(MAX_DWORDS);
        let part = if len == dwords { whole } else { g.ir.slice(whole, first, len) };
        let mut statement = Statement::default();
        statement.keep = g.output_bytes.try_into().ok();
        statement.input(VGPRS, part);
        statement.write_probe(g, true);
        g.output_bytes += 4 * len;
    }
}

/// The same value after it has been in VGPRs or AGPRs, if its type can be.
pub fn tied(g: &mut Generator, value: Value) -> Option<Value> {
    if value.ty == I1 || !is_operand_type(value.ty) || value.ty.dwords() > MAX_DWORDS {
        return None;
    }
    let has_agprs = g.frame.attributes.ceiling(RegFile::Agpr) >= MAX_DWORDS;
    let mut statement = Statement::default();
    statement.output(
        if has_agprs && g.dice.flip() { Constraint::File(RegFile::Agpr) } else { VGPRS },
        value.ty,
        false,
    );
    statement.tie(value);
    let is_volatile = g.dice.flip();
    statement.write(g, &"", is_volatile).pop()
}
