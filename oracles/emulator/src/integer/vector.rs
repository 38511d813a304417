//! Vector integer and bitwise operations.

use wavecheck_isa::Opcode::{self, VInt as Vector, VLane as Lane, VPacked as Packed};
use wavecheck_isa::{self as isa, Compare, VFloat, VInt::*, VLane::*, VPacked::*};

use super::compare::{comparison, order_bias};
pub(crate) use super::pixel::whole;
use super::{
    bit_field, bit_mask, integer_type, leading_signs, leading_zeros, pixel, shift_left, shift_right,
    shift_right_signed, truth_table,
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
pub(crate) fn alu(opcode: Opcode, variant: Variant) -> Option<Alu> {
    if let Opcode::VCmp(Compare { cond, ty }) | Opcode::VCmpx(Compare { cond, ty }) = opcode {
        return comparison(cond, [integer_type(ty)?; 2]);
    }
    let result = opcode.info().operands.first()?.ty;
    let is_packed = matches!(result, isa::Ty::PkI16 | isa::Ty::PkU16);
    integer_type(result)
        .and_then(|ty| any_width(opcode, ty, variant))
        .map(|alu| if is_packed { alu.packed() } else { alu })
        .or_else(|| bitwise(opcode))
        .or_else(|| {
            Some(arithmetic(opcode).or_else(|| pixel::alu(opcode, variant.signs))?.saturating(variant.clamp))
        })
        .filter(|alu| !(alu.saturates && alu.result.bits() == 64))
}

/// The operations that come in several widths, packed or not.
fn any_width(opcode: Opcode, ty: Ty, variant: Variant) -> Option<Alu> {
    let Variant { clamp, truth_table: table, .. } = variant;
    let (width, bias) = (ty.bits(), order_bias(ty));
    let count = if width == 16 { U16 } else { U32 };
    let floor = move |value: Word| if clamp { value.max(Word::ZERO) } else { value };
    Some(match opcode {
        Vector(AddI32 | AddU16 | AddI16 | AddU64) | Packed(PkAddI16 | PkAddU16) if clamp && width == 64 => {
            Alu::exact(ty, [ty; 2], |[a, b]| (a + b).below(a).select(!Word::ZERO, a + b))
        }
        Vector(SubI32 | SubU16 | SubI16 | SubU64) | Packed(PkSubI16 | PkSubU16) if clamp && width == 64 => {
            Alu::exact(ty, [ty; 2], |[a, b]| a.below(b).select(Word::ZERO, a - b))
        }
        Vector(AddI32 | AddU16 | AddI16 | AddU64) | Packed(PkAddI16 | PkAddU16) => {
            Alu::exact(ty, [ty; 2], |[a, b]| a + b).saturating(clamp)
        }
        Vector(SubI32 | SubU16 | SubI16 | SubU64) | Packed(PkSubI16 | PkSubU16) => {
            Alu::exact(ty, [ty; 2], |[a, b]| a - b).saturating(clamp)
        }
        Vector(SubrevU32 | SubrevU16) => Alu::exact(ty, [ty; 2], |[a, b]| b - a).saturating(clamp),
        Vector(MulU64 | MulLoU16) | Packed(PkMulLoU16) => multiply(ty, ty).saturating(clamp && width == 16),
        Vector(MadU32 | MadU16 | MadI16 | MadLegacyU16 | MadLegacyI16) | Packed(PkMadI16 | PkMadU16) => {
            multiply_add(ty, ty).saturating(clamp && width == 16)
        }
        Vector(MinI32 | MinU32 | MinI64 | MinU64 | MinI16 | MinU16) | Packed(PkMinI16 | PkMinU16) => {
            Alu::exact(ty, [ty; 2], move |[a, b]| (a ^ bias).min(b ^ bias) ^ bias)
        }
        Vector(MaxI32 | MaxU32 | MaxI64 | MaxU64 | MaxI16 | MaxU16) | Packed(PkMaxI16 | PkMaxU16) => {
            Alu::exact(ty, [ty; 2], move |[a, b]| (a ^ bias).max(b ^ bias) ^ bias)
        }
        Vector(Min3I32 | Min3U32 | Min3I16 | Min3U16) | Packed(PkMin3I16 | PkMin3U16) => {
            Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).min(c))
        }
        Vector(Max3I32 | Max3U32 | Max3I16 | Max3U16) | Packed(PkMax3I16 | PkMax3U16) => {
            Alu::exact(ty, [ty; 3], |[a, b, c]| a.max(b).max(c))
        }
        Vector(Med3I32 | Med3U32 | Med3I16 | Med3U16) => {
            Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).max(a.max(b).min(c)))
        }
        Vector(MinmaxI32 | MinmaxU32) => Alu::exact(ty, [ty; 3], |[a, b, c]| a.min(b).max(c)),
        Vector(MaxminI32 | MaxminU32) => Alu::exact(ty, [ty; 3], |[a, b, c]| a.max(b).min(c)),
        Vector(AddMinI32 | AddMinU32) | Packed(PkAddMinI16 | PkAddMinU16) => {
            Alu::exact(ty, [ty; 3], move |[a, b, c]| floor(ty.saturate(a + b).min(c)))
        }
        Vector(AddMaxI32 | AddMaxU32) | Packed(PkAddMaxI16 | PkAddMaxU16) => {
            Alu::exact(ty, [ty; 3], move |[a, b, c]| floor(ty.saturate(a + b).max(c)))
        }
        Vector(MovB16 | MovB64) | Packed(PkMovB32) => Alu::exact(ty, [ty], |[a]| a),
        Vector(NotB16) => Alu::exact(ty, [ty], |[a]| !a),
        Vector(AndB16) => Alu::exact(ty, [ty; 2], |[a, b]| a & b),
        Vector(OrB16) => Alu::exact(ty, [ty; 2], |[a, b]| a | b),
        Vector(XorB16) => Alu::exact(ty, [ty; 2], |[a, b]| a ^ b),
        Vector(XnorB32) => Alu::exact(ty, [ty; 2], |[a, b]| !(a ^ b)),
        Vector(Bitop3B32 | Bitop3B16) => {
            Alu::exact(ty, [ty; 3], move |[a, b, c]| truth_table(table, a, b, c))
        }
        Vector(CndmaskB16 | CndmaskB32) => Alu::exact(ty, [ty, ty, Flag], |[a, b, flag]| flag.select(b, a)),
        Vector(LshlrevB64 | LshlrevB16) | Packed(PkLshlrevB16) => {
            Alu::exact(ty, [count, ty], move |[count, a]| shift_left(a, count, width))
        }
        Vector(LshrrevB64 | LshrrevB16) | Packed(PkLshrrevB16) => {
            Alu::exact(ty, [count, ty], move |[count, a]| shift_right(a, count, width))
        }
        Vector(AshrrevI64 | AshrrevI16) | Packed(PkAshrrevI16) => {
            Alu::exact(ty, [count, ty], move |[count, a]| shift_right_signed(a, count, width))
        }
        Vector(BfeU32 | BfeI32) => {
            Alu::exact(ty, [ty, U32, U32], move |[a, offset, size]| bit_field(a, offset, size & 31, ty))
        }
        _ => return None,
    })
}

fn bitwise(opcode: Opcode) -> Option<Alu> {
    Some(match opcode {
        Vector(BfmB32) => Alu::exact(U32, [U32; 2], |[size, offset]| bit_mask(size, offset, 32)),
        Vector(BfrevB32) => Alu::exact(U32, [U32], |[a]| a.reverse(32)),
        Vector(ClzI32U32) => Alu::exact(U32, [U32], |[a]| leading_zeros(a, 32)),
        Vector(ClsI32) => Alu::exact(U32, [I32], |[a]| leading_signs(a, 32)),
        Vector(CtzI32B32) => Alu::exact(U32, [U32], |[a]| a.lowest_one()),
        Vector(BcntU32B32) => Alu::exact(U32, [U32; 2], |[a, b]| a.count_ones() + b),
        Lane(MbcntLo) => count_lower_lanes(0),
        Lane(MbcntHi) => count_lower_lanes(32),
        Vector(AlignbitB32) => {
            Alu::exact(U32, [U32, U32, U8], |[a, b, count]| shift_right(a << 32 | b, count, 32))
        }
        Vector(AlignbyteB32) => {
            Alu::exact(U32, [U32, U32, U8], |[a, b, count]| shift_right(a << 32 | b, count << 3, 32))
        }
        Vector(PermB32) => Alu::exact(U32, [U32; 3], |[a, b, selectors]| {
            let byte = |at: u32| Word::choose(selectors.field(at, 8), |by| permuted_byte(a << 32 | b, by));
            (0..4).fold(Word::ZERO, |result, index| result | byte(8 * index).low(8) << (8 * index))
        }),
        Opcode::VFloat(VFloat::PackB32F16) => Alu::exact(U32, [Ty::F16; 2], |[low, high]| low | high << 16),
        Vector(CvtI32I16) => Alu::exact(U32, [I16], |[a]| a),
        Vector(CvtU32U16) => Alu::exact(U32, [U16], |[a]| a),
        Vector(PrngB32) => Alu::exact(U32, [U32], |[a]| a << 1 ^ a.signed(32).sar(31) & 197),
        Lane(PermlaneIdxGen) => Alu::exact(U32, [U32, U32, LaneId], |[index, width, lane]| {
            ((index.low(6) & (width - 1)) + (lane & !(width - 1))) << 2
        }),
        _ => return None,
    })
}

/// The operations of one width whose exact result `clamp` saturates.
fn arithmetic(opcode: Opcode) -> Option<Alu> {
    let with_carry = |sum: Word| (sum, sum.bit(32));
    Some(match opcode {
        Vector(AddCoU32) => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a + b)),
        Vector(SubCoU32) => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a - b)),
        Vector(SubrevCoU32) => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(b - a)),
        Vector(AddcCoU32) => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, carry]| with_carry(a + b + carry))
        }
        Vector(SubbCoU32) => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(a - b - borrow))
        }
        Vector(SubbrevCoU32) => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(b - a - borrow))
        }
        Vector(MulU32U24) => multiply(U32, U24),
        Vector(MulI32I24) => multiply(I32, I24),
        Vector(MulHiU32U24) => multiply_high(U32, U24),
        Vector(MulHiI32I24) => multiply_high(I32, I24),
        Vector(MulHiU32) => multiply_high(U32, U32),
        Vector(MulHiI32) => multiply_high(I32, I32),
        Vector(MadU32U16) => multiply_add(U32, U16),
        Vector(MadI32I16) => multiply_add(I32, I16),
        Vector(MadU32U24) => multiply_add(U32, U24),
        Vector(MadI32I24) => multiply_add(I32, I24),
        Vector(MadNcU64U32) => multiply_add(U64, U32),
        Vector(MadNcI64I32) => multiply_add(I64, I32),
        Vector(MadU64U32) => {
            Alu::exact_with_flag(U64, [U32, U32, U64], |[a, b, c]| (a * b + c, (a * b + c).below(c)))
        }
        Vector(MadI64I32) => Alu::exact_with_flag(I64, [I32, I32, I64], |[a, b, c]| {
            let (product, sum) = (a * b, a * b + c);
            (sum, (product ^ c).bit(63) ^ sum.below(c))
        }),
        // The hardware shifts by at most four, and takes a greater count for zero.
        Vector(LshlAddU64) => Alu::exact(U64, [U64, U32, U64], |[a, count, c]| {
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
