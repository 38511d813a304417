//! Vector integer and bitwise operations.

use super::compare::{comparison, order_bias};
pub(crate) use super::pixel::whole;
use super::{
    bit_field, bit_mask, leading_signs, leading_zeros, pixel, shift_left, shift_right, shift_right_signed,
    split_type, truth_table,
};
use crate::alu::Ty::{Flag, I16, I24, I32, I64, LaneId, U8, U16, U24, U32, U64};
use crate::alu::{Alu, Ty};
use crate::word::{Word, low_bits};

/// The modifiers that change what an integer operation computes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Variant {
    pub clamp: bool,
    pub truth_table: u8,
    /// Which inputs of a mixed-sign dot product are signed.
    pub signs: [bool; 2],
}

/// Any operation that is not [`Hot`](super::hot::Hot).
pub(crate) fn alu(mnemonic: &str, variant: Variant) -> Option<Alu> {
    let name = mnemonic.strip_prefix("v_")?;
    if let Some(name) = name.strip_prefix("cmp_").or_else(|| name.strip_prefix("cmpx_")) {
        return split_type(name).and_then(|(predicate, ty)| comparison(predicate, [ty; 2]));
    }
    if let Some(name) = name.strip_prefix("pk_") {
        let (stem, ty) = split_type(name).filter(|(_, ty)| ty.bits() == 16)?;
        return Some(any_width(stem, ty, variant)?.packed());
    }
    split_type(name)
        .and_then(|(stem, ty)| any_width(stem, ty, variant))
        .or_else(|| bitwise(name))
        .or_else(|| {
            Some(arithmetic(name).or_else(|| pixel::alu(name, variant.signs))?.saturating(variant.clamp))
        })
        .filter(|alu| !(alu.saturates && alu.result.bits() == 64))
}

/// The operations that come in several widths, packed or not.
fn any_width(stem: &str, ty: Ty, variant: Variant) -> Option<Alu> {
    let Variant { clamp, truth_table: table, .. } = variant;
    let (width, bias) = (ty.bits(), order_bias(ty));
    let count = if width == 16 { U16 } else { U32 };
    let floor = move |value: Word| if clamp { value.max(Word::ZERO) } else { value };
    Some(match stem {
        "add" | "add_nc" if clamp && width == 64 => {
            Alu::exact(ty, [ty; 2], |[a, b]| (a + b).below(a).select(!Word::ZERO, a + b))
        }
        "sub" | "sub_nc" if clamp && width == 64 => {
            Alu::exact(ty, [ty; 2], |[a, b]| a.below(b).select(Word::ZERO, a - b))
        }
        "add" | "add_nc" => Alu::exact(ty, [ty; 2], |[a, b]| a + b).saturating(clamp),
        "sub" | "sub_nc" => Alu::exact(ty, [ty; 2], |[a, b]| a - b).saturating(clamp),
        "subrev" => Alu::exact(ty, [ty; 2], |[a, b]| b - a).saturating(clamp),
        "mul" | "mul_lo" => multiply(ty, ty).saturating(clamp && width == 16),
        "mad" | "mad_legacy" => multiply_add(ty, ty).saturating(clamp && width == 16),
        "min" => Alu::exact(ty, [ty; 2], move |[a, b]| (a ^ bias).min(b ^ bias) ^ bias),
        "max" => Alu::exact(ty, [ty; 2], move |[a, b]| (a ^ bias).max(b ^ bias) ^ bias),
        "min3" => Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).min(c)),
        "max3" => Alu::exact(ty, [ty; 3], |[a, b, c]| a.max(b).max(c)),
        "med3" => Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).max(a.max(b).min(c))),
        "minmax" => Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).max(c)),
        "maxmin" => Alu::exact(ty, [ty; 3], |[a, b, c]| a.max(b).min(c)),
        "add_min" => Alu::exact(ty, [ty; 3], move |[a, b, c]| floor(ty.saturate(a + b).min(c))),
        "add_max" => Alu::exact(ty, [ty; 3], move |[a, b, c]| floor(ty.saturate(a + b).max(c))),
        "mov" => Alu::exact(ty, [ty], |[a]| a),
        "not" => Alu::exact(ty, [ty], |[a]| !a),
        "and" => Alu::exact(ty, [ty; 2], |[a, b]| a & b),
        "or" => Alu::exact(ty, [ty; 2], |[a, b]| a | b),
        "xor" => Alu::exact(ty, [ty; 2], |[a, b]| a ^ b),
        "xnor" => Alu::exact(ty, [ty; 2], |[a, b]| !(a ^ b)),
        "bitop3" => Alu::exact(ty, [ty; 3], move |[a, b, c]| truth_table(table, a, b, c)),
        "cndmask" => Alu::exact(ty, [ty, ty, Flag], |[a, b, flag]| flag.select(b, a)),
        "lshlrev" => Alu::exact(ty, [count, ty], move |[count, a]| shift_left(a, count, width)),
        "lshrrev" => Alu::exact(ty, [count, ty], move |[count, a]| shift_right(a, count, width)),
        "ashrrev" => Alu::exact(ty, [count, ty], move |[count, a]| shift_right_signed(a, count, width)),
        "bfe" => Alu::exact(ty, [ty, U32, U32], move |[a, offset, size]| bit_field(a, offset, size & 31, ty)),
        _ => return None,
    })
}

fn bitwise(name: &str) -> Option<Alu> {
    Some(match name {
        "bfm_b32" => Alu::exact(U32, [U32; 2], |[size, offset]| bit_mask(size, offset, 32)),
        "bfrev_b32" => Alu::exact(U32, [U32], |[a]| a.reverse(32)),
        "ffbh_u32" => Alu::exact(U32, [U32], |[a]| leading_zeros(a, 32)),
        "ffbh_i32" => Alu::exact(U32, [I32], |[a]| leading_signs(a, 32)),
        "ffbl_b32" => Alu::exact(U32, [U32], |[a]| a.lowest_one()),
        "bcnt_u32_b32" => Alu::exact(U32, [U32; 2], |[a, b]| a.count_ones() + b),
        "mbcnt_lo_u32_b32" => count_lower_lanes(0),
        "mbcnt_hi_u32_b32" => count_lower_lanes(32),
        "alignbit_b32" => {
            Alu::exact(U32, [U32, U32, U8], |[a, b, count]| shift_right(a << 32 | b, count, 32))
        }
        "alignbyte_b32" => {
            Alu::exact(U32, [U32, U32, U8], |[a, b, count]| shift_right(a << 32 | b, count << 3, 32))
        }
        "perm_b32" => Alu::exact(U32, [U32; 3], |[a, b, selectors]| {
            let byte = |at: u32| Word::choose(selectors.field(at, 8), |by| permuted_byte(a << 32 | b, by));
            (0..4).fold(Word::ZERO, |result, index| result | byte(8 * index).low(8) << (8 * index))
        }),
        "pack_b32_f16" => Alu::exact(U32, [Ty::F16; 2], |[low, high]| low | high << 16),
        "cvt_i32_i16" => Alu::exact(U32, [I16], |[a]| a),
        "cvt_u32_u16" => Alu::exact(U32, [U16], |[a]| a),
        "prng_b32" => Alu::exact(U32, [U32], |[a]| a << 1 ^ a.signed(32).sar(31) & 197),
        "permlane_idx_gen_b32" => Alu::exact(U32, [U32, U32, LaneId], |[index, width, lane]| {
            ((index.low(6) & (width - 1)) + (lane & !(width - 1))) << 2
        }),
        _ => return None,
    })
}

/// The operations of one width whose exact result `clamp` saturates.
fn arithmetic(name: &str) -> Option<Alu> {
    let with_carry = |sum: Word| (sum, sum.bit(32));
    Some(match name {
        "add_co_u32" => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a + b)),
        "sub_co_u32" => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a - b)),
        "subrev_co_u32" => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(b - a)),
        "addc_co_u32" => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, carry]| with_carry(a + b + carry))
        }
        "subb_co_u32" => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(a - b - borrow))
        }
        "subbrev_co_u32" => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(b - a - borrow))
        }
        "mul_u32_u24" => multiply(U32, U24),
        "mul_i32_i24" => multiply(I32, I24),
        "mul_hi_u32_u24" => multiply_high(U32, U24),
        "mul_hi_i32_i24" => multiply_high(I32, I24),
        "mul_hi_u32" => multiply_high(U32, U32),
        "mul_hi_i32" => multiply_high(I32, I32),
        "mad_u32_u16" => multiply_add(U32, U16),
        "mad_i32_i16" => multiply_add(I32, I16),
        "mad_u32_u24" => multiply_add(U32, U24),
        "mad_i32_i24" => multiply_add(I32, I24),
        "mad_nc_u64_u32" => multiply_add(U64, U32),
        "mad_nc_i64_i32" => multiply_add(I64, I32),
        "mad_u64_u32" => {
            Alu::exact_with_flag(U64, [U32, U32, U64], |[a, b, c]| (a * b + c, (a * b + c).below(c)))
        }
        "mad_i64_i32" => Alu::exact_with_flag(I64, [I32, I32, I64], |[a, b, c]| {
            let (product, sum) = (a * b, a * b + c);
            (sum, (product ^ c).bit(63) ^ sum.below(c))
        }),
        // The hardware shifts by at most four, and takes a greater count for zero.
        "lshl_add_u64" => Alu::exact(U64, [U64, U32, U64], |[a, count, c]| {
            Word::choose(count & 7, |count| a << if count > 4 { 0 } else { count }) + c
        }),
        _ => return None,
    })
}

fn multiply(result: Ty, factor: Ty) -> Alu {
    Alu::exact(result, [factor; 2], |[a, b]| a * b)
}

pub(super) fn multiply_high(result: Ty, factor: Ty) -> Alu {
    Alu::exact(result, [factor; 2], |[a, b]| (a * b).sar(32))
}

fn multiply_add(result: Ty, factor: Ty) -> Alu {
    Alu::exact(result, [factor, factor, result], |[a, b, c]| a * b + c)
}

/// Counts the bits below the lane's own in the half of a mask that starts at lane `first`.
fn count_lower_lanes(first: u32) -> Alu {
    Alu::exact(U32, [U32, U32, LaneId], move |[mask, base, lane]| {
        (mask & low_bits(lane.bits as u32) >> first).count_ones() + base
    })
}

#[inline(always)]
fn permuted_byte(bytes: Word, selector: u32) -> Word {
    match selector {
        0..8 => bytes >> (8 * selector),
        8..12 => (bytes >> (16 * (selector - 8) + 15)).signed(1),
        12 => Word::ZERO,
        _ => !Word::ZERO,
    }
}
