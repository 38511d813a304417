//! Scalar integer and bitwise operations. An operation's flag is SCC.

use super::compare::comparison;
use super::vector::multiply_high;
use super::{
    bit_field, bit_mask, leading_signs, leading_zeros, shift_left, shift_right, shift_right_signed,
    split_type,
};
use crate::alu::Ty::{Flag, I16, I32, U16, U32, U64};
use crate::alu::{Alu, Ty};
use crate::word::Word;

pub(crate) fn alu(mnemonic: &str) -> Option<Alu> {
    let name = mnemonic.strip_prefix("s_")?;
    if let Some(alu) = fixed_width(name) {
        return Some(alu);
    }
    let (stem, ty) = split_type(name)?;
    if let Some(predicate) = stem.strip_prefix("cmp_") {
        return comparison(predicate, [ty; 2]);
    }
    if let Some(predicate) = stem.strip_prefix("cmpk_") {
        return comparison(predicate, [ty, if ty.is_signed() { I16 } else { U16 }]);
    }
    logic(stem, ty).or_else(|| any_width(stem, ty))
}

/// The two-operand logic that also comes in forms which write EXEC.
pub(crate) fn logic(stem: &str, ty: Ty) -> Option<Alu> {
    Some(match stem {
        "and" => tested(ty, [ty; 2], |[a, b]| a & b),
        "or" => tested(ty, [ty; 2], |[a, b]| a | b),
        "xor" => tested(ty, [ty; 2], |[a, b]| a ^ b),
        "nand" => tested(ty, [ty; 2], |[a, b]| !(a & b)),
        "nor" => tested(ty, [ty; 2], |[a, b]| !(a | b)),
        "xnor" => tested(ty, [ty; 2], |[a, b]| !(a ^ b)),
        "andn1" => tested(ty, [ty; 2], |[a, b]| !a & b),
        "andn2" => tested(ty, [ty; 2], |[a, b]| a & !b),
        "orn1" => tested(ty, [ty; 2], |[a, b]| !a | b),
        "orn2" => tested(ty, [ty; 2], |[a, b]| a | !b),
        _ => return None,
    })
}

/// The operations that come in 32 and 64 bits.
fn any_width(stem: &str, ty: Ty) -> Option<Alu> {
    let width = ty.bits();
    let one_at = move |index: Word| shift_left(Word::known(1), index, width);
    Some(match stem {
        "mov" => Alu::exact(ty, [ty], |[a]| a),
        "cmov" => Alu::exact(ty, [ty, ty, Flag], |[a, old, scc]| scc.select(a, old)),
        "cselect" => Alu::exact(ty, [ty, ty, Flag], |[a, b, scc]| scc.select(a, b)),
        "add_nc" => Alu::exact(ty, [ty; 2], |[a, b]| a + b),
        "sub_nc" => Alu::exact(ty, [ty; 2], |[a, b]| a - b),
        "mul" => Alu::exact(ty, [ty; 2], |[a, b]| a * b),
        "mul_hi" => multiply_high(ty, ty),
        "min" => Alu::exact_with_flag(ty, [ty; 2], |[a, b]| (a.min(b), a.less(b))),
        "max" => Alu::exact_with_flag(ty, [ty; 2], |[a, b]| (a.max(b), a.less(b) ^ 1)),
        "not" => tested(ty, [ty], |[a]| !a),
        "lshl" => tested(ty, [ty, U32], move |[a, count]| shift_left(a, count, width)),
        "lshr" => tested(ty, [ty, U32], move |[a, count]| shift_right(a, count, width)),
        "ashr" => tested(ty, [ty, U32], move |[a, count]| shift_right_signed(a, count, width)),
        "bfe" => tested(ty, [ty, U32], move |[a, field]| bit_field(a, field, field.field(16, 7), ty)),
        "bfm" => Alu::exact(ty, [U32; 2], move |[size, offset]| bit_mask(size, offset, width)),
        "brev" => Alu::exact(ty, [ty], move |[a]| a.reverse(width)),
        "bitset0" => Alu::exact(ty, [U32, ty], move |[index, old]| old & !one_at(index)),
        "bitset1" => Alu::exact(ty, [U32, ty], move |[index, old]| old | one_at(index)),
        "bitcmp0" => Alu::exact(Flag, [ty, U32], move |[a, index]| !shift_right(a, index, width)),
        "bitcmp1" => Alu::exact(Flag, [ty, U32], move |[a, index]| shift_right(a, index, width)),
        "bcnt0_i32" => tested(U32, [ty], move |[a]| (!a).low(width).count_ones()),
        "bcnt1_i32" => tested(U32, [ty], |[a]| a.count_ones()),
        "ff0_i32" => Alu::exact(U32, [ty], move |[a]| (!a).low(width).lowest_one()),
        "ff1_i32" => Alu::exact(U32, [ty], |[a]| a.lowest_one()),
        "flbit" | "flbit_i32" if ty.is_signed() => Alu::exact(U32, [ty], move |[a]| leading_signs(a, width)),
        "flbit_i32" => Alu::exact(U32, [ty], move |[a]| leading_zeros(a, width)),
        "wqm" => tested(ty, [ty], |[a]| per_quad(a, 4)),
        "quadmask" => tested(ty, [ty], |[a]| per_quad(a, 1)),
        _ => return None,
    })
}

fn fixed_width(name: &str) -> Option<Alu> {
    let with_carry = |sum: Word| (sum, sum.bit(32));
    let with_overflow = |sum: Word| (sum, sum.bit(32) ^ sum.bit(31));
    Some(match name {
        "add_u32" => shift_and_add(0),
        "lshl1_add_u32" => shift_and_add(1),
        "lshl2_add_u32" => shift_and_add(2),
        "lshl3_add_u32" => shift_and_add(3),
        "lshl4_add_u32" => shift_and_add(4),
        "sub_u32" => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a - b)),
        "addc_u32" => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, carry]| with_carry(a + b + carry))
        }
        "subb_u32" => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(a - b - borrow))
        }
        "add_i32" => Alu::exact_with_flag(I32, [I32; 2], move |[a, b]| with_overflow(a + b)),
        "sub_i32" => Alu::exact_with_flag(I32, [I32; 2], move |[a, b]| with_overflow(a - b)),
        "addk_i32" => Alu::exact_with_flag(I32, [I16, I32], move |[a, b]| with_overflow(a + b)),
        "mulk_i32" => Alu::exact(I32, [I16, I32], |[a, old]| a * old),
        "movk_i32" | "sext_i32_i16" => Alu::exact(I32, [I16], |[a]| a),
        "sext_i32_i8" => Alu::exact(I32, [U32], |[a]| a.signed(8)),
        "cmovk_i32" => Alu::exact(I32, [I16, I32, Flag], |[a, old, scc]| scc.select(a, old)),
        "abs_i32" => tested(I32, [I32], |[a]| a.abs()),
        "absdiff_i32" => tested(I32, [I32; 2], |[a, b]| (a - b).signed(32).abs()),
        "pack_ll_b32_b16" => pack(0, 0),
        "pack_lh_b32_b16" => pack(0, 16),
        "pack_hl_b32_b16" => pack(16, 0),
        "pack_hh_b32_b16" => pack(16, 16),
        "bitreplicate_b64_b32" => Alu::exact(U64, [U32], |[a]| {
            a.rearrange(|bits| {
                (0..32).fold(0, |doubled, index| doubled | ((bits >> index & 1) * 3) << (2 * index))
            })
        }),
        _ => return None,
    })
}

/// An operation that sets SCC if its result is not zero.
fn tested<const N: usize>(
    result: Ty,
    sources: [Ty; N],
    function: impl Fn([Word; N]) -> Word + Send + Sync + 'static,
) -> Alu {
    let width = result.bits();
    Alu::exact_with_flag(result, sources, move |sources| {
        let value = function(sources).low(width);
        (value, value.is_nonzero())
    })
}

fn shift_and_add(count: u32) -> Alu {
    Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| {
        let sum = (a << count) + b;
        (sum, (sum >> 32).is_nonzero())
    })
}

fn pack(first: u32, second: u32) -> Alu {
    Alu::exact(U32, [U32; 2], move |[a, b]| a.field(first, 16) | b.field(second, 16) << 16)
}

/// Gives `width` ones for each group of four bits that has any set.
fn per_quad(mask: Word, width: u32) -> Word {
    let quad = |index: u32| mask.field(4 * index, 4).is_nonzero().signed(1).low(width);
    (0..16).fold(Word::ZERO, |result, index| result | quad(index) << (width * index))
}
