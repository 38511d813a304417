//! Conversions to and from the floats of 8, 6 and 4 bits, with or without a scale.

use wavecheck_isa::{self as isa, Features, Inst, Scale, ScaledCvt, Target, VCvt};
use wavecheck_numerics::{Format, Overflow, Real, Rounding};

use super::env::Env;
use crate::alu::{Alu, Ty, WholeWave};
use crate::mode::Mode;
use crate::vreg::{LANES, Vreg};
use crate::word::Word;

/// The e8m0 scale 1.0, and a seed for conversions that take none.
const UNSCALED: Word = Word::known(127);
const NO_SEED: Word = Word::ZERO;

/// The conversion of one value between a small float and a wide one.
#[derive(Clone, Copy)]
struct Converter {
    small: Format,
    /// The size of a small float's field.
    small_bits: u32,
    wide: Ty,
    is_stochastic: bool,
    /// Whether `FP16_OVFL` turns an infinity into the largest value too.
    saturates_infinity: bool,
}

/// The conversions of one or two 8-bit floats with no scale.
const UNSCALED_CONVERSIONS: [(VCvt, ScaledCvt); 16] = {
    use VCvt::*;
    use isa::Format::{Bf8, F16, F32, Fp8};
    const fn of(from: isa::Format, to: isa::Format, count: u8) -> ScaledCvt {
        ScaledCvt { from, to, count, scale: Scale::F32 }
    }
    const fn stochastic(from: isa::Format, to: isa::Format) -> ScaledCvt {
        ScaledCvt { scale: Scale::Stochastic, ..of(from, to, 1) }
    }
    [
        (CvtF32Fp8, of(Fp8, F32, 1)),
        (CvtPkF32Fp8, of(Fp8, F32, 2)),
        (CvtPkFp8F32, of(F32, Fp8, 2)),
        (CvtSrFp8F32, stochastic(F32, Fp8)),
        (CvtF16Fp8, of(Fp8, F16, 1)),
        (CvtPkF16Fp8, of(Fp8, F16, 2)),
        (CvtPkFp8F16, of(F16, Fp8, 2)),
        (CvtSrFp8F16, stochastic(F16, Fp8)),
        (CvtF32Bf8, of(Bf8, F32, 1)),
        (CvtPkF32Bf8, of(Bf8, F32, 2)),
        (CvtPkBf8F32, of(F32, Bf8, 2)),
        (CvtSrBf8F32, stochastic(F32, Bf8)),
        (CvtF16Bf8, of(Bf8, F16, 1)),
        (CvtPkF16Bf8, of(Bf8, F16, 2)),
        (CvtPkBf8F16, of(F16, Bf8, 2)),
        (CvtSrBf8F16, stochastic(F16, Bf8)),
    ]
};

pub(super) fn unscaled(inst: &Inst, target: Target) -> Option<Alu> {
    let &(_, conversion) = UNSCALED_CONVERSIONS.iter().find(|(opcode, _)| inst.opcode == (*opcode).into())?;
    let is_plain = conversion.count == 1 && conversion.from.bits() == 8;
    let mut converter = Converter::new(conversion, target);
    converter.saturates_infinity = true;
    let has_e5m3 =
        target.has(Features::FP8_E5M3) && converter.small == Format::FP8 && converter.wide == Ty::F32;
    if has_e5m3 && inst.clamps() {
        converter.small = Format::E5M3;
    }
    // gfx9 gives the destination's byte in `op_sel`, and the source's by SDWA.
    let offset = 8 * u32::from(inst.mods.byte_sel | if is_plain { 0 } else { inst.mods.op_sel >> 2 });
    let wide = converter.wide;
    Some(match (conversion.from.bits() == 8, conversion.count) {
        (true, 1) => Alu::exact_in_mode(wide, [Ty::U32], move |mode, [bytes]| {
            converter.widen(mode, bytes >> offset, UNSCALED)
        }),
        (true, _) => Alu::exact_in_mode(pair_type(wide), [Ty::U16], move |mode, [bytes]| {
            converter.widen_pair(mode, bytes, UNSCALED)
        }),
        (false, 1) => Alu::exact_in_mode(Ty::U32, [wide, Ty::U32, Ty::U32], move |mode, [x, seed, old]| {
            old.with_field(offset, 8, converter.narrow(mode, x, seed, UNSCALED))
        }),
        (false, _) if wide == Ty::F32 => Alu::exact_in_mode(Ty::U16, [wide; 2], move |mode, pair| {
            converter.narrow_pair(mode, pair, NO_SEED, UNSCALED)
        }),
        (false, _) => {
            // The sign modifiers apply to both halves.
            let (abs, neg) =
                (u64::from(inst.mods.abs & 1) * 0x8000_8000, u64::from(inst.mods.neg & 1) * 0x8000_8000);
            Alu::exact_in_mode(Ty::U16, [Ty::U32], move |mode, [pair]| {
                converter.narrow_pair(mode, converter.halves(pair & !abs ^ neg), NO_SEED, UNSCALED)
            })
        }
    })
}

/// CDNA4's scaled conversions of one or two values. `op_sel` says which part of a register holds
/// the small floats.
pub(super) fn scaled(conversion: ScaledCvt, inst: &Inst, target: Target) -> Option<Alu> {
    let converter = Converter::new(conversion, target);
    let (wide, pair, op_sel) = (converter.wide, pair_type(converter.wide), u32::from(inst.mods.op_sel));
    let width = converter.small_bits * u32::from(conversion.count);
    if conversion.from.bits() <= 8 {
        let offset = (op_sel & 3) * width % 32;
        return match conversion.count {
            1 => Some(Alu::exact_in_mode(wide, [Ty::U32, Ty::F32], move |mode, [bits, scale]| {
                converter.widen(mode, bits >> offset, exponent(scale))
            })),
            2 => Some(Alu::exact_in_mode(pair, [Ty::U32, Ty::F32], move |mode, [bits, scale]| {
                converter.widen_pair(mode, bits >> offset, exponent(scale))
            })),
            _ => None,
        };
    }
    // The guides say what the high half of an inline float is only for packed arithmetic. LLVM takes it to repeat the low.
    let is_inline_float = inst
        .operands
        .get(1)
        .and_then(|source| source.imm())
        .is_some_and(|bits| (65..=0xffff).contains(&bits));
    if is_inline_float && conversion.count == 2 && wide != Ty::F32 {
        return None;
    }
    let offset = if width == 8 { 8 * (op_sel >> 2) } else { 16 * (op_sel >> 3) };
    let insert = move |mode, values, seed, scale, old: Word| {
        old.with_field(offset, width, converter.narrow_pair(mode, values, seed, exponent(scale)))
    };
    Some(match (conversion.count, converter.is_stochastic) {
        (1, _) => Alu::exact_in_mode(
            Ty::U32,
            [wide, Ty::U32, Ty::F32, Ty::U32],
            move |mode, [x, seed, scale, old]| insert(mode, [x, Word::ZERO], seed, scale, old),
        ),
        (2, true) => Alu::exact_in_mode(
            Ty::U32,
            [pair, Ty::U32, Ty::F32, Ty::U32],
            move |mode, [xs, seed, scale, old]| insert(mode, converter.halves(xs), seed, scale, old),
        ),
        (2, false) if wide == Ty::F32 => Alu::exact_in_mode(
            Ty::U32,
            [wide, wide, Ty::F32, Ty::U32],
            move |mode, [low, high, scale, old]| insert(mode, [low, high], NO_SEED, scale, old),
        ),
        (2, false) => Alu::exact_in_mode(Ty::U32, [pair, Ty::F32, Ty::U32], move |mode, [xs, scale, old]| {
            insert(mode, converter.halves(xs), NO_SEED, scale, old)
        }),
        _ => return None,
    })
}

/// The scaled conversions of eight or more values.
pub(super) fn scaled_vector(conversion: ScaledCvt, inst: &Inst, target: Target) -> Option<WholeWave> {
    let ScaledCvt { from, to, count, scale } = conversion;
    if count < 8 {
        return None;
    }
    let converter = Converter::new(conversion, target);
    let bytes =
        if scale == Scale::Selected { Some(ScaleBytes::new(from, inst.mods.scale_sel)?) } else { None };
    Some(WholeWave::new(move |mode, sources, result| {
        let scales = &sources[sources.len() - 1][0];
        for lane in 0..LANES {
            let factor = bytes.map_or_else(|| exponent(scales.get(lane)), |bytes| bytes.read(scales, lane));
            let mut seed = if converter.is_stochastic { sources[1][0].get(lane) } else { NO_SEED };
            let mut packed = [Word::ZERO; 33];
            for i in 0..u32::from(count) {
                let (source, index) = if scale == Scale::Interleaved { (i % 2, i / 2) } else { (0, i) };
                let x = field(sources[source as usize], lane, index * from.bits(), from.bits());
                let y = if from.bits() <= 8 {
                    converter.widen(mode, x, factor)
                } else {
                    converter.narrow(mode, x, seed, factor)
                };
                seed = next_seed(seed);
                let (dword, shifted) = ((i * to.bits() / 32) as usize, y << (i * to.bits() % 32));
                packed[dword] = packed[dword] | shifted;
                packed[dword + 1] = shifted >> 32;
            }
            result.iter_mut().zip(packed).for_each(|(register, dword)| register.set(lane, dword));
        }
    }))
}

/// Where `v_cvt_scale_*` finds each lane's scale.
#[derive(Clone, Copy)]
struct ScaleBytes {
    /// The first of the 16 lanes that hold scales.
    first_lane: usize,
    /// The byte for lanes 0 to 15, and the one for lanes 16 to 31.
    bytes: [u8; 2],
}

impl ScaleBytes {
    /// `None` for 8-bit floats in blocks of 16, which the guide leaves unclear.
    fn new(from: isa::Format, select: u8) -> Option<Self> {
        let [upper_lanes, second, third, fourth] = [0, 1, 2, 3].map(|bit| select >> bit & 1);
        let bytes = match (from.bits(), third, fourth) {
            (8, _, 0) => [2 * second + third; 2],
            (8, _, _) => return None,
            (_, 0, _) => [2 * second, 2 * second + 1],
            _ => [second, second + 2],
        };
        Some(Self { first_lane: 16 * usize::from(upper_lanes), bytes })
    }

    fn read(self, scales: &Vreg, lane: usize) -> Word {
        scales.get(self.first_lane + lane % 16).field(8 * u32::from(self.bytes[lane / 16 % 2]), 8)
    }
}

impl Converter {
    fn new(conversion: ScaledCvt, target: Target) -> Self {
        let ScaledCvt { from, to, scale, .. } = conversion;
        let (small, wide) = if from.bits() <= 8 { (from, to) } else { (to, from) };
        let is_fnuz = target.has(Features::FP8_FNUZ);
        Self {
            small: match small {
                isa::Format::Fp8 if is_fnuz => Format::FP8_FNUZ,
                isa::Format::Bf8 if is_fnuz => Format::BF8_FNUZ,
                isa::Format::Fp8 => Format::FP8,
                isa::Format::Bf8 => Format::BF8,
                isa::Format::Fp6 => Format::FP6,
                isa::Format::Bf6 => Format::BF6,
                _ => Format::FP4,
            },
            small_bits: small.bits(),
            wide: match wide {
                isa::Format::F16 => Ty::F16,
                isa::Format::Bf16 => Ty::Bf16,
                _ => Ty::F32,
            },
            is_stochastic: scale == Scale::Stochastic,
            saturates_infinity: !target.has(Features::FP8_E5M3),
        }
    }

    /// Multiplies the small float in the low bits of `bits` by an e8m0 scale.
    fn widen(self, mode: Mode, bits: Word, scale: Word) -> Word {
        let bits = bits.low(self.small_bits);
        let value = self.small.decode(bits.bits) * Format::E8M0.decode(scale.bits);
        let env =
            Env { flushes_results: false, ..Env::new(self.wide, mode).with_rounding(Rounding::NearestEven) };
        Word::strict([bits, scale], env.round(value)).low(self.wide.bits())
    }

    fn widen_pair(self, mode: Mode, bits: Word, scale: Word) -> Word {
        self.widen(mode, bits, scale) | self.widen(mode, bits >> self.small_bits, scale) << self.wide.bits()
    }

    /// Divides a wide float by an e8m0 scale.
    fn narrow(self, mode: Mode, bits: Word, seed: Word, scale: Word) -> Word {
        let env = Env::new(self.wide, mode);
        let mut value = env.read(bits.bits) / Format::E8M0.decode(scale.bits);
        if self.is_stochastic {
            value = stochastic(value, env.format, self.small, seed.bits as u32);
        }
        if mode.fp16_overflow() && self.saturates_infinity {
            value = value.clamp(f64::MIN, f64::MAX);
        }
        let overflow = if mode.fp16_overflow() { Overflow::Saturate } else { Overflow::Infinite };
        let rounded = self.small.round(value, Rounding::NearestEven, overflow);
        Word::strict([bits, seed, scale], rounded).low(self.small_bits)
    }

    fn narrow_pair(self, mode: Mode, [low, high]: [Word; 2], seed: Word, scale: Word) -> Word {
        self.narrow(mode, low, seed, scale)
            | self.narrow(mode, high, next_seed(seed), scale) << self.small_bits
    }

    /// Splits a pair of wide floats.
    fn halves(self, pair: Word) -> [Word; 2] {
        [0, 1].map(|half| pair.field(half * self.wide.bits(), self.wide.bits()))
    }
}

/// Adds the seed's leading bits to those of `value` that `to` has no room for, and drops them.
pub(super) fn stochastic(value: f64, from: Format, to: Format, seed: u32) -> f64 {
    if !value.is_normal() {
        return value;
    }
    let exponent = Real::new(value).top().max(to.min_exponent());
    let unit = 2_f64.powi(exponent - to.fraction_bits() as i32);
    let dropped = from.fraction_bits() - to.fraction_bits();
    let noise = f64::from(seed >> (32 - dropped)) / f64::from(1 << dropped);
    ((value.abs() / unit + noise).floor() * unit).copysign(value)
}

/// One step of `v_prng_b32`.
fn next_seed(seed: Word) -> Word {
    (seed << 1 ^ seed.signed(32).sar(63) & 197).low(32)
}

/// An f32's exponent field, as an e8m0 scale.
fn exponent(scale: Word) -> Word {
    scale.field(23, 8)
}

fn pair_type(wide: Ty) -> Ty {
    if wide == Ty::F32 { Ty::U64 } else { Ty::U32 }
}

/// Some bits of one lane of a tuple of registers.
fn field(registers: &[Vreg], lane: usize, offset: u32, width: u32) -> Word {
    let dword = |index: u32| registers.get(index as usize).map_or(Word::ZERO, |register| register.get(lane));
    (dword(offset / 32) | dword(offset / 32 + 1) << 32).field(offset % 32, width)
}
