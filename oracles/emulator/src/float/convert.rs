//! Conversions among integers and the floats of 16 bits or more.

use wavecheck_isa::Opcode::{self, Salu as Scalar, VCvt as Vector};
use wavecheck_isa::{self as isa, Inst, Salu as S, Target, VCvt::*};
use wavecheck_numerics::{Format, Rounding};

use super::env::Env;
use super::float_type;
use super::output::Output;
use super::small::stochastic;
use crate::alu::{Alu, Ty};
use crate::integer::integer_type;
use crate::mode::Mode;
use crate::word::{Word, low_bits};

/// How a conversion differs from the plain one between its types.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Plain,
    /// From the high half of a dword.
    High,
    /// Two values, into the halves of a dword.
    Pair,
    PairTowardZero,
    Stochastic,
    StochasticPair,
    /// To an integer, rounding down, or to the nearest and up from a tie.
    Floor,
    Nearest,
    /// To an integer whose greatest value stands for 1.
    Normalised,
    NormalisedPair,
    /// From this byte of a dword.
    FromByte(u32),
    /// From four bits that count sixteenths.
    FromSixteenths,
    /// To the byte of a dword that a further source chooses.
    IntoByte,
}

fn manner(opcode: Opcode) -> Option<Manner> {
    Some(match opcode {
        Scalar(S::CvtHiF32F16) => Manner::High,
        Vector(CvtPkF16F32 | CvtPkBf16F32 | CvtPkI16F32 | CvtPkU16F32) => Manner::Pair,
        Vector(CvtPkRtzF16F32) | Scalar(S::CvtPkRtzF16F32) => Manner::PairTowardZero,
        Vector(CvtSrF16F32 | CvtSrBf16F32) => Manner::Stochastic,
        Vector(CvtSrPkF16F32 | CvtSrPkBf16F32) => Manner::StochasticPair,
        Vector(CvtFloorI32F32) => Manner::Floor,
        Vector(CvtNearestI32F32) => Manner::Nearest,
        Vector(CvtNormI16F16 | CvtNormU16F16) => Manner::Normalised,
        Vector(CvtPkNormI16F32 | CvtPkNormI16F16 | CvtPkNormU16F32 | CvtPkNormU16F16) => {
            Manner::NormalisedPair
        }
        Vector(CvtF32Ubyte0) => Manner::FromByte(0),
        Vector(CvtF32Ubyte1) => Manner::FromByte(1),
        Vector(CvtF32Ubyte2) => Manner::FromByte(2),
        Vector(CvtF32Ubyte3) => Manner::FromByte(3),
        Vector(CvtOffF32I4) => Manner::FromSixteenths,
        Vector(CvtPkU8F32 | CvtPkaccumU8F32) => Manner::IntoByte,
        Vector(_)
        | Scalar(S::CvtF32I32 | S::CvtF32U32 | S::CvtI32F32 | S::CvtU32F32 | S::CvtF16F32 | S::CvtF32F16) => {
            Manner::Plain
        }
        _ => return None,
    })
}

pub(super) fn alu(inst: &Inst, target: Target) -> Option<Alu> {
    let (manner, operands) = (manner(inst.opcode)?, &inst.info().operands);
    // The SALU reads an f16 from a whole dword, even as a constant.
    let takes_half = matches!(inst.opcode, Scalar(S::CvtF32F16 | S::CvtHiF32F16));
    let (result, source) = (operands[0].ty, if takes_half { isa::Ty::F16 } else { operands[1].ty });
    match (float_type(result), float_type(source)) {
        (Some(to), Some(from)) => between_floats(manner, Output::new(to, inst, target), from),
        (Some(to), None) => Some(from_integer(manner, integer_type(source)?, Output::new(to, inst, target))),
        (None, Some(from)) if manner == Manner::IntoByte => to_integer(manner, Ty::U8, from),
        (None, Some(from)) => to_integer(manner, integer_type(result)?, from),
        (None, None) => None,
    }
}

fn between_floats(manner: Manner, output: Output, from: Ty) -> Option<Alu> {
    let to = output.ty;
    let read = move |mode, bits| Env::new(from, mode).read(bits);
    let pack = |rounding| {
        pair_of(from, move |mode, bits| {
            output.modify(mode, Env::new(to, mode).with_rounding(rounding).round(read(mode, bits)))
        })
    };
    Some(match manner {
        Manner::Plain if from == Ty::Bf16 => output.of_bits([from], |_, [x]| x << 16),
        Manner::Plain => output.of_bits([from], move |mode, [x]| {
            // Narrowing always rounds as f16 and f64 do.
            Env::new(to, mode).with_rounding(Env::new(Ty::F64, mode).rounding).round(read(mode, x))
        }),
        Manner::High => Alu::exact_in_mode(to, [Ty::U32], move |mode, [pair]| {
            let high = pair >> 16;
            Word::strict([high], Env::new(to, mode).round(read(mode, high.bits)))
        }),
        Manner::Pair => pack(Rounding::NearestEven),
        Manner::PairTowardZero => pack(Rounding::TowardZero),
        Manner::Stochastic => Alu::strict(to, [from, Ty::U32], move |mode, [x, seed]| {
            let env = Env::new(to, mode).with_rounding(Rounding::NearestEven);
            env.round(stochastic(read(mode, x), Format::F32, env.format, seed as u32))
        }),
        // Each half of the seed is added to an encoding, which is then cut or rounded.
        Manner::StochasticPair => {
            Alu::strict(Ty::U32, [from, from, Ty::U32], move |mode, [low, high, seed]| {
                let env = Env::new(to, mode).with_rounding(Rounding::NearestEven);
                let narrow =
                    |sum: u64| if to == Ty::Bf16 { sum >> 16 & 0xffff } else { env.round(read(mode, sum)) };
                narrow(low + (seed & 0xffff)) | narrow(high + (seed >> 16)) << 16
            })
        }
        _ => return None,
    })
}

fn from_integer(manner: Manner, from: Ty, output: Output) -> Alu {
    let finish = move |mode, value: f64| output.modify(mode, Env::new(output.ty, mode).round(value));
    // The field's offset, width and signedness, and the value of its lowest bit.
    let (offset, width, is_signed, unit) = match manner {
        Manner::FromByte(byte) => (8 * byte, 8, false, 1.0),
        Manner::FromSixteenths => (0, 4, true, 1.0 / 16.0),
        _ => return Alu::strict(output.ty, [from], move |mode, [x]| finish(mode, x as i64 as f64)),
    };
    Alu::exact_in_mode(output.ty, [Ty::U32], move |mode, [x]| {
        let field = if is_signed { x.signed(width) } else { x.field(offset, width) };
        Word::strict([field], finish(mode, field.bits as i64 as f64 * unit))
    })
}

fn to_integer(manner: Manner, to: Ty, from: Ty) -> Option<Alu> {
    let greatest = low_bits(to.bits() - u32::from(to.is_signed())) as i64;
    let least = if to.is_signed() { !greatest } else { 0 };
    // What is cut toward zero and saturated, given the value and the greatest integer.
    let prepare: fn(f64, f64) -> f64 = match manner {
        Manner::IntoByte => |x, _| x.round_ties_even(),
        Manner::Plain | Manner::Pair => |x, _| x,
        Manner::Floor => |x, _| x.floor(),
        Manner::Nearest => |x, _| (x + 0.5).floor(),
        Manner::Normalised | Manner::NormalisedPair => {
            |x, greatest| (x.clamp(-1.0, 1.0) * greatest).round_ties_even()
        }
        _ => return None,
    };
    let convert = move |mode: Mode, bits| {
        (prepare(Env::new(from, mode).read(bits), greatest as f64) as i64).clamp(least, greatest) as u64
    };
    Some(if manner == Manner::IntoByte {
        Alu::exact_in_mode(Ty::U32, [from, Ty::U32, Ty::U32], move |mode, [x, byte, old]| {
            Word::choose(byte & 3, |byte| {
                old.with_field(8 * byte, 8, Word::strict([x], convert(mode, x.bits)))
            })
        })
    } else if matches!(manner, Manner::Pair | Manner::NormalisedPair) {
        pair_of(from, convert)
    } else {
        Alu::strict(to, [from], move |mode, [x]| convert(mode, x))
    })
}

/// Converts two sources into the halves of one dword, each defined if its own source is.
fn pair_of(from: Ty, convert: impl Fn(Mode, u64) -> u64 + Send + Sync + 'static) -> Alu {
    Alu::exact_in_mode(Ty::U32, [from; 2], move |mode, sources| {
        let [low, high] = sources.map(|x| Word::strict([x], convert(mode, x.bits)).low(16));
        low | high << 16
    })
}
