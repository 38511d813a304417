//! Integer comparisons, scalar and vector.

use wavecheck_isa::Cond;

use crate::alu::{Alu, Ty};
use crate::word::Word;

pub(super) fn comparison(condition: Cond, types: [Ty; 2]) -> Option<Alu> {
    let bias = order_bias(types[0]);
    let equal = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| a.equals(b) ^ negate);
    let less = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| (a ^ bias).less(b ^ bias) ^ negate);
    let greater = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| (b ^ bias).less(a ^ bias) ^ negate);
    let always = |value: u64| Alu::exact(Ty::Flag, types, move |_| Word::known(value));
    Some(match condition {
        Cond::Eq => equal(0),
        Cond::Lg => equal(1),
        Cond::Lt => less(0),
        Cond::Ge => less(1),
        Cond::Gt => greater(0),
        Cond::Le => greater(1),
        Cond::False => always(0),
        Cond::True => always(1),
        _ => return None,
    })
}

/// What to XOR values of a type with, so that comparing them as signed 64-bit values is right.
pub(super) fn order_bias(ty: Ty) -> u64 {
    u64::from(ty == Ty::U64) << 63
}
