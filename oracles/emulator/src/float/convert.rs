//! Conversions among integers and the floats of 16 bits or more.

use wavecheck_isa::{Inst, Target};
use wavecheck_numerics::{Format, Rounding};

use super::env::Env;
use super::float_type;
use super::output::Output;
use super::small::stochastic;
use crate::alu::{Alu, Ty};
use crate::mode::Mode;
use crate::word::{Word, low_bits};

/// `name` follows `cvt_` in the mnemonic.
pub(super) fn alu(name: &str, inst: &Inst, target: Target) -> Option<Alu> {
    let (rest, source) = name.rsplit_once('_')?;
    let (manner, result) = rest.rsplit_once('_').unwrap_or(("", rest));
    match (float_type(result), float_type(source)) {
        (Some(to), Some(from)) => between_floats(manner, Output::new(to, inst, target), from),
        (Some(to), None) => from_integer(source, Output::new(to, inst, target)),
        (None, Some(from)) => to_integer(manner, integer_type(result)?, from),
        (None, None) => None,
    }
}

fn integer_type(name: &str) -> Option<Ty> {
    let types = [("u8", Ty::U8), ("u16", Ty::U16), ("i16", Ty::I16), ("u32", Ty::U32), ("i32", Ty::I32)];
    types.into_iter().find_map(|(spelling, ty)| (spelling == name).then_some(ty))
}

fn between_floats(manner: &str, output: Output, from: Ty) -> Option<Alu> {
    let to = output.ty;
    let read = move |mode, bits| Env::new(from, mode).read(bits);
    let pack = |rounding| {
        pair_of(from, move |mode, bits| {
            output.modify(mode, Env::new(to, mode).with_rounding(rounding).round(read(mode, bits)))
        })
    };
    Some(match manner {
        "" if from == Ty::Bf16 => output.of_bits([from], |_, [x]| x << 16),
        "" => output.of_bits([from], move |mode, [x]| {
            // Narrowing always rounds as f16 and f64 do.
            Env::new(to, mode).with_rounding(Env::new(Ty::F64, mode).rounding).round(read(mode, x))
        }),
        "hi" => Alu::exact_in_mode(to, [Ty::U32], move |mode, [pair]| {
            let high = pair >> 16;
            Word::strict([high], Env::new(to, mode).round(read(mode, high.bits)))
        }),
        "pk" => pack(Rounding::NearestEven),
        "pkrtz" | "pk_rtz" => pack(Rounding::TowardZero),
        "sr" => Alu::strict(to, [from, Ty::U32], move |mode, [x, seed]| {
            let env = Env::new(to, mode).with_rounding(Rounding::NearestEven);
            env.round(stochastic(read(mode, x), Format::F32, env.format, seed as u32))
        }),
        // Each half of the seed is added to an encoding, which is then cut or rounded.
        "sr_pk" => Alu::strict(Ty::U32, [from, from, Ty::U32], move |mode, [low, high, seed]| {
            let env = Env::new(to, mode).with_rounding(Rounding::NearestEven);
            let narrow =
                |sum: u64| if to == Ty::Bf16 { sum >> 16 & 0xffff } else { env.round(read(mode, sum)) };
            narrow(low + (seed & 0xffff)) | narrow(high + (seed >> 16)) << 16
        }),
        _ => return None,
    })
}

fn from_integer(source: &str, output: Output) -> Option<Alu> {
    let finish = move |mode, value: f64| output.modify(mode, Env::new(output.ty, mode).round(value));
    // The field's offset, width and signedness, and the value of its lowest bit.
    let (offset, width, is_signed, unit) = match source.strip_prefix("ubyte") {
        Some(byte) => (8 * byte.parse::<u32>().ok()?, 8, false, 1.0),
        None if source == "i4" => (0, 4, true, 1.0 / 16.0),
        None => {
            let from = integer_type(source)?;
            return Some(Alu::strict(output.ty, [from], move |mode, [x]| finish(mode, x as i64 as f64)));
        }
    };
    Some(Alu::exact_in_mode(output.ty, [Ty::U32], move |mode, [x]| {
        let field = if is_signed { x.signed(width) } else { x.field(offset, width) };
        Word::strict([field], finish(mode, field.bits as i64 as f64 * unit))
    }))
}

fn to_integer(manner: &str, to: Ty, from: Ty) -> Option<Alu> {
    let greatest = low_bits(to.bits() - u32::from(to.is_signed())) as i64;
    let least = if to.is_signed() { !greatest } else { 0 };
    // What is cut toward zero and saturated, given the value and the greatest integer.
    let prepare: fn(f64, f64) -> f64 = match manner {
        _ if to == Ty::U8 => |x, _| x.round_ties_even(),
        "" | "pk" => |x, _| x,
        "flr" => |x, _| x.floor(),
        "rpi" => |x, _| (x + 0.5).floor(),
        "norm" | "pknorm" => |x, greatest| (x.clamp(-1.0, 1.0) * greatest).round_ties_even(),
        _ => return None,
    };
    let convert = move |mode: Mode, bits| {
        (prepare(Env::new(from, mode).read(bits), greatest as f64) as i64).clamp(least, greatest) as u64
    };
    Some(if to == Ty::U8 {
        Alu::exact_in_mode(Ty::U32, [from, Ty::U32, Ty::U32], move |mode, [x, byte, old]| {
            Word::choose(byte & 3, |byte| {
                old.with_field(8 * byte, 8, Word::strict([x], convert(mode, x.bits)))
            })
        })
    } else if manner.starts_with("pk") {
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
