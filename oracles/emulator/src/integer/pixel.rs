//! Vector operations on several small elements of one operand: dots, sums of differences, packing.

use wavecheck_isa::Opcode::{self, VInt as Vector, VPacked as Packed};
use wavecheck_isa::{VInt::*, VPacked::*};

use super::shift_right_signed;
use crate::alu::Ty::{I32, PairU16, U16, U32, U64};
use crate::alu::{Alu, Ty, WholeWave};
use crate::vreg::{LANES, Vreg};
use crate::word::Word;

/// `signs` says which inputs of a mixed-sign dot product are signed.
pub(super) fn alu(opcode: Opcode, signs: [bool; 2]) -> Option<Alu> {
    Some(match opcode {
        Packed(Dot2I32I16 | Dot2cI32I16) => dot(I32, PairU16, 16, [true; 2]),
        Packed(Dot2U32U16) => dot(U32, PairU16, 16, [false; 2]),
        Packed(Dot4I32I8 | Dot4cI32I8) => dot(I32, U32, 8, [true; 2]),
        Packed(Dot4U32U8) => dot(U32, U32, 8, [false; 2]),
        Packed(Dot4I32Iu8) => dot(I32, U32, 8, signs),
        Packed(Dot8I32I4 | Dot8cI32I4) => dot(I32, U32, 4, [true; 2]),
        Packed(Dot8U32U4) => dot(U32, U32, 4, [false; 2]),
        Packed(Dot8I32Iu4) => dot(I32, U32, 4, signs),
        Vector(SadU8) => sad(8, 0),
        Vector(SadHiU8) => sad(8, 16),
        Vector(SadU16) => sad(16, 0),
        Vector(SadU32) => sad(32, 0),
        Vector(MsadU8) => Alu::exact(U32, [U32; 3], |[a, b, c]| differences(a, b, 8, true) + c),
        Vector(QsadPkU16U8) => quad_sad(false),
        Vector(MqsadPkU16U8) => quad_sad(true),
        Vector(LerpU8) => Alu::exact(U32, [U32; 3], |[a, b, c]| {
            gather(4, 8, |i| (a.field(8 * i, 8) + b.field(8 * i, 8) + c.bit(8 * i)) >> 1)
        }),
        Vector(CvtPkU16U32) => narrow_pair(U32, U16),
        Vector(CvtPkI16I32) => narrow_pair(I32, Ty::I16),
        Vector(SatPkU8I16) => narrow_elements(16, true, 0, 0xff),
        Vector(SatPk4I4I8) => narrow_elements(8, true, -8, 7),
        Vector(SatPk4U4U8) => narrow_elements(8, false, 0, 15),
        Vector(AshrPkI8I32) => shift_and_narrow(-128, 127),
        Vector(AshrPkU8I32) => shift_and_narrow(0, 255),
        _ => return None,
    })
}

/// The operations whose result is wider than 64 bits, and their kin.
pub(crate) fn whole(opcode: Opcode) -> Option<WholeWave> {
    match opcode {
        Vector(MqsadU32U8) => Some(WholeWave::new(|_, sources, result| {
            for (lane, index) in (0..LANES).flat_map(|lane| (0..4).map(move |index| (lane, index))) {
                let window = bits_of(sources[0], lane, 8 * index as u32, 32);
                let sum = differences(window, sources[1][0].get(lane), 8, true);
                result[index].set(lane, sum + bits_of(sources[2], lane, 32 * index as u32, 32));
            }
        })),
        Vector(PermPk16B4U4) => Some(look_up(4, 32)),
        Vector(PermPk16B6U4) => Some(look_up(6, 64)),
        Vector(PermPk16B8U4) => Some(look_up(8, 64)),
        _ => None,
    }
}

/// Packs `count` elements of `width` bits, the first lowest.
fn gather(count: u32, width: u32, element: impl Fn(u32) -> Word) -> Word {
    (0..count).fold(Word::ZERO, |packed, index| packed | element(index).low(width) << (index * width))
}

fn element(value: Word, index: u32, width: u32, signed: bool) -> Word {
    let value = value >> (index * width);
    if signed { value.signed(width) } else { value.low(width) }
}

fn dot(sum: Ty, input: Ty, width: u32, signs: [bool; 2]) -> Alu {
    Alu::exact(sum, [input, input, sum], move |[a, b, c]| {
        (0..32 / width)
            .fold(c, |sum, i| sum + element(a, i, width, signs[0]) * element(b, i, width, signs[1]))
    })
}

/// The sum of the absolute differences of two dwords' elements. If `masked`, zeros in `b` add nothing.
fn differences(a: Word, b: Word, width: u32, masked: bool) -> Word {
    (0..32 / width).fold(Word::ZERO, |sum, index| {
        let (a, b) = (element(a, index, width, false), element(b, index, width, false));
        sum + (b.is_nonzero() | u64::from(!masked)).select((a - b).abs().low(width), Word::ZERO)
    })
}

fn sad(width: u32, shift: u32) -> Alu {
    Alu::exact(U32, [U32; 3], move |[a, b, c]| (differences(a, b, width, false) << shift) + c)
}

fn quad_sad(masked: bool) -> Alu {
    Alu::exact(U64, [U64, U32, U64], move |[a, b, c]| {
        gather(4, 16, |i| differences(a >> (8 * i), b, 8, masked) + c.field(16 * i, 16))
    })
}

fn narrow_pair(from: Ty, to: Ty) -> Alu {
    Alu::exact(U32, [from; 2], move |pair| gather(2, 16, |i| to.saturate(pair[i as usize])))
}

/// Saturates each element of a dword to half its width.
fn narrow_elements(width: u32, signed: bool, least: i64, greatest: i64) -> Alu {
    Alu::exact(U16, [U32], move |[a]| {
        gather(32 / width, width / 2, |i| element(a, i, width, signed).clamp(least, greatest))
    })
}

fn shift_and_narrow(least: i64, greatest: i64) -> Alu {
    Alu::exact(U16, [I32, I32, U32], move |sources| {
        gather(2, 8, |i| shift_right_signed(sources[i as usize], sources[2], 32).clamp(least, greatest))
    })
}

/// Up to 32 bits of a tuple, in one lane. Bits past its end are zero.
fn bits_of(tuple: &[Vreg], lane: usize, offset: u32, width: u32) -> Word {
    let dword = |index: u32| tuple.get(index as usize).map_or(Word::ZERO, |register| register.get(lane));
    (dword(offset / 32) | dword(offset / 32 + 1) << 32).field(offset % 32, width)
}

/// Sixteen look-ups in a table whose first `low_part` bits are in the second source.
fn look_up(width: u32, low_part: u32) -> WholeWave {
    WholeWave::new(move |_, sources, result| {
        for lane in 0..LANES {
            let table_bit = |bit: u32| match bit.checked_sub(low_part) {
                Some(bit) => bits_of(sources[0], lane, bit, 1),
                None => bits_of(sources[1], lane, bit, 1),
            };
            let result_bit = |bit: u32| {
                let index = bits_of(sources[2], lane, bit / width * 4, 4);
                Word::choose(index, |index| table_bit(index * width + bit % width))
            };
            for (dword, register) in (0..).zip(result.iter_mut()) {
                register.set(lane, gather(32, 1, |bit| result_bit(32 * dword + bit)));
            }
        }
    })
}
