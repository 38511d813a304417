//! The meaning of each integer and bitwise ALU instruction.

mod compare;
pub(crate) mod hot;
mod pixel;
pub(crate) mod scalar;
pub(crate) mod vector;

use wavecheck_isa as isa;

use crate::alu::Ty;
use crate::word::Word;

/// The type of an integer operand, or of each half of a packed one. `b` types count as unsigned.
pub(crate) fn integer_type(ty: isa::Ty) -> Option<Ty> {
    Some(match ty {
        isa::Ty::B16 | isa::Ty::U16 | isa::Ty::PkU16 => Ty::U16,
        isa::Ty::I16 | isa::Ty::PkI16 => Ty::I16,
        isa::Ty::B32 | isa::Ty::U32 => Ty::U32,
        isa::Ty::I32 => Ty::I32,
        isa::Ty::B64 | isa::Ty::U64 => Ty::U64,
        isa::Ty::I64 => Ty::I64,
        _ => return None,
    })
}

/// Shifts left by as many low bits of `count` as a value of `width` bits needs.
#[inline(always)]
fn shift_left(value: Word, count: Word, width: u32) -> Word {
    Word::choose(count & u64::from(width - 1), |count| value << count)
}

#[inline(always)]
fn shift_right(value: Word, count: Word, width: u32) -> Word {
    Word::choose(count & u64::from(width - 1), |count| value >> count)
}

/// `value` must be sign-extended.
#[inline(always)]
fn shift_right_signed(value: Word, count: Word, width: u32) -> Word {
    Word::choose(count & u64::from(width - 1), |count| value.sar(count))
}

/// `size` bits from `offset` on, extended as `ty` is.
#[inline(always)]
fn bit_field(value: Word, offset: Word, size: Word, ty: Ty) -> Word {
    Word::choose(size, |size| match (size.min(64), ty.is_signed()) {
        (0, _) => Word::ZERO,
        (size, true) => shift_right_signed(value, offset, ty.bits()).signed(size),
        (size, false) => shift_right(value, offset, ty.bits()).low(size),
    })
}

/// `size` ones from `offset` on.
fn bit_mask(size: Word, offset: Word, width: u32) -> Word {
    shift_left(shift_left(Word::known(1), size, width) - 1, offset, width)
}

/// How many zeros lead a value of `width` bits, or -1 if it is all zeros.
fn leading_zeros(value: Word, width: u32) -> Word {
    value.reverse(width).lowest_one()
}

/// How many copies of its sign lead a sign-extended value, or -1 if it has no other bit.
fn leading_signs(value: Word, width: u32) -> Word {
    leading_zeros(value ^ value.sar(63), width)
}

/// A function of three bits, applied to every bit. Bit `4a + 2b + c` of `table` is its result.
#[inline(always)]
fn truth_table(table: u8, a: Word, b: Word, c: Word) -> Word {
    let entry = |index: u8| Word::known(u64::from(table >> index & 1).wrapping_neg());
    // Expanding on a defined bit is exact. Expanding on an undefined one loses precision only if a
    // later one is undefined too, and the two halves depend on it in the same way.
    let of_c = |index: u8| c.blend(entry(index + 1), entry(index));
    let of_b = |index: u8| b.blend(of_c(index + 2), of_c(index));
    a.blend(of_b(4), of_b(0))
}
