//! The compare instruction for each predicate.

use wavecheck_ir::{FloatPredicate, IntPredicate};
use wavecheck_isa::{Cond, Opcode, Ty};

use super::Format;

pub fn scalar_compare(predicate: IntPredicate) -> Opcode {
    let (cond, is_signed) = int_condition(predicate);
    Opcode::s_cmp(cond, if is_signed { Ty::I32 } else { Ty::U32 })
}

/// Compares integers of 32 or 64 bits.
pub fn vector_compare(predicate: IntPredicate, bits: u32) -> Opcode {
    let (cond, is_signed) = int_condition(predicate);
    let [unsigned, signed] = if bits == 64 { [Ty::U64, Ty::I64] } else { [Ty::U32, Ty::I32] };
    Opcode::v_cmp(cond, if is_signed { signed } else { unsigned })
}

/// None for the two predicates that ignore their operands.
pub fn float_compare(predicate: FloatPredicate, format: Format) -> Option<Opcode> {
    use FloatPredicate::*;
    let cond = match predicate {
        False | True => return None,
        Oeq => Cond::Eq,
        Ogt => Cond::Gt,
        Oge => Cond::Ge,
        Olt => Cond::Lt,
        Ole => Cond::Le,
        One => Cond::Lg,
        Ord => Cond::Ordered,
        Uno => Cond::Unordered,
        Ueq => Cond::Nlg,
        Ugt => Cond::Nle,
        Uge => Cond::Nlt,
        Ult => Cond::Nge,
        Ule => Cond::Ngt,
        Une => Cond::Neq,
    };
    Some(Opcode::v_cmp(cond, float_type(format)))
}

pub fn class_test(format: Format) -> Opcode {
    Opcode::v_cmp(Cond::Class, float_type(format))
}

fn float_type(format: Format) -> Ty {
    format.pick([Ty::F16, Ty::F32, Ty::F64])
}

/// The condition, and whether it is signed.
fn int_condition(predicate: IntPredicate) -> (Cond, bool) {
    use IntPredicate::*;
    let cond = match predicate {
        Eq => Cond::Eq,
        Ne => Cond::Lg,
        Ugt | Sgt => Cond::Gt,
        Uge | Sge => Cond::Ge,
        Ult | Slt => Cond::Lt,
        Ule | Sle => Cond::Le,
    };
    (cond, matches!(predicate, Sgt | Sge | Slt | Sle))
}
