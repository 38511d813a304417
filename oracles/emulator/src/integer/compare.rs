//! Integer comparisons, scalar and vector.

use crate::alu::{Alu, Ty};
use crate::word::Word;

/// The comparison that a mnemonic spells as `predicate`, such as `lt`.
pub(super) fn comparison(predicate: &str, types: [Ty; 2]) -> Option<Alu> {
    let bias = order_bias(types[0]);
    let equal = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| a.equals(b) ^ negate);
    let less = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| (a ^ bias).less(b ^ bias) ^ negate);
    let greater = |negate: u64| Alu::exact(Ty::Flag, types, move |[a, b]| (b ^ bias).less(a ^ bias) ^ negate);
    let always = |value: u64| Alu::exact(Ty::Flag, types, move |_| Word::known(value));
    Some(match predicate {
        "eq" => equal(0),
        "ne" | "lg" => equal(1),
        "lt" => less(0),
        "ge" => less(1),
        "gt" => greater(0),
        "le" => greater(1),
        "f" => always(0),
        "t" => always(1),
        _ => return None,
    })
}

/// What to XOR values of a type with, so that comparing them as signed 64-bit values is right.
pub(super) fn order_bias(ty: Ty) -> u64 {
    u64::from(ty == Ty::U64) << 63
}
