//! Multiply-adds and dot products whose operands differ in type.

use wavecheck_isa::matrix::Element;
use wavecheck_isa::{Features, Inst, Opcode, Target, VPacked};
use wavecheck_numerics::{Format, dot2};

use super::arithmetic::unfused;
use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};
use crate::mode::Mode;
use crate::word::Word;

pub(super) fn alu(inst: &Inst, target: Target) -> Option<Alu> {
    let Opcode::VPacked(opcode) = inst.opcode else { return None };
    let output = |ty| Output::new(ty, inst, target);
    Some(match opcode {
        VPacked::FmaMixF32 | VPacked::MadMixF32 => mix(Mix::new(inst, Ty::F16), output(Ty::F32)),
        VPacked::FmaMixF32Bf16 => mix(Mix::new(inst, Ty::Bf16), output(Ty::F32)),
        VPacked::FmaMixloF16 | VPacked::MadMixloF16 => {
            mix_into_half(Mix::new(inst, Ty::F16), output(Ty::F16), 0)
        }
        VPacked::FmaMixhiF16 | VPacked::MadMixhiF16 => {
            mix_into_half(Mix::new(inst, Ty::F16), output(Ty::F16), 16)
        }
        VPacked::FmaMixloBf16 => mix_into_half(Mix::new(inst, Ty::Bf16), output(Ty::Bf16), 0),
        VPacked::FmaMixhiBf16 => mix_into_half(Mix::new(inst, Ty::Bf16), output(Ty::Bf16), 16),
        VPacked::Dot2F32F16 | VPacked::Dot2cF32F16 => pair_dot(Ty::PairF16, output(Ty::F32)),
        VPacked::Dot2F32Bf16 | VPacked::Dot2cF32Bf16 => pair_dot(Ty::PairBf16, output(Ty::F32)),
        VPacked::Dot2F16F16 => pair_dot(Ty::PairF16, output(Ty::F16)),
        VPacked::Dot2Bf16Bf16 => pair_dot(Ty::PairBf16, output(Ty::Bf16)),
        VPacked::Dot4F32Fp8Fp8 => byte_dot(Format::FP8, Format::FP8),
        VPacked::Dot4F32Fp8Bf8 => byte_dot(Format::FP8, Format::BF8),
        VPacked::Dot4F32Bf8Fp8 => byte_dot(Format::BF8, Format::FP8),
        VPacked::Dot4F32Bf8Bf8 => byte_dot(Format::BF8, Format::BF8),
        _ => return None,
    })
}

/// A multiply-add in f32.
#[derive(Clone, Copy)]
struct Mix {
    sources: [Ty; 3],
    is_fused: bool,
}

impl Mix {
    fn new(inst: &Inst, narrow: Ty) -> Self {
        use VPacked::{MadMixF32, MadMixhiF16, MadMixloF16};
        Self {
            sources: [0, 1, 2]
                .map(|source| if inst.op_sel_hi() >> source & 1 != 0 { narrow } else { Ty::F32 }),
            is_fused: !matches!(inst.opcode, Opcode::VPacked(MadMixF32 | MadMixloF16 | MadMixhiF16)),
        }
    }

    fn apply(self, mode: Mode, bits: [u64; 3]) -> u64 {
        let values @ [a, b, c] =
            [0, 1, 2].map(|source| Env::new(self.sources[source], mode).read(bits[source]));
        let env = Env::new(Ty::F32, mode);
        if self.is_fused { env.fma(a, b, c) } else { unfused(env, values, Env::mul) }
    }
}

fn mix(mix: Mix, output: Output) -> Alu {
    output.of_bits(mix.sources, move |mode, bits| mix.apply(mode, bits))
}

/// Rounds the f32 result again, into the 16 bits of the destination from `offset` on.
fn mix_into_half(mix: Mix, output: Output, offset: u32) -> Alu {
    Alu::exact_in_mode(
        Ty::U32,
        [mix.sources[0], mix.sources[1], mix.sources[2], Ty::U32],
        move |mode, [a, b, c, old]| {
            let wide = Format::F32.decode(mix.apply(mode, [a.bits, b.bits, c.bits]));
            let narrow = output.modify(mode, Env::new(output.ty, mode).round(wide));
            old.with_field(offset, 16, Word::strict([a, b, c], narrow))
        },
    )
}

/// A dot product of pairs. It ignores MODE, and from gfx11 on its clamp too.
fn pair_dot(pair: Ty, output: Output) -> Alu {
    let Output { ty, target, .. } = output;
    let element = if pair == Ty::PairF16 { Element::F16 } else { Element::Bf16 };
    Alu::strict(ty, [pair, pair, ty], move |mode, [a, b, c]| {
        let env = Env::new(ty, Mode::DEFAULT);
        let env = if ty == Ty::Bf16 { env.flushing() } else { env };
        let [a, b] = [a, b].map(|pair| if ty == Ty::Bf16 { flush_pair(pair) } else { pair } as u32);
        let sum = env.round(dot2(target, element, a, b, env.read(c) as f32).into());
        if target.has(Features::FLUSHING_DOTS) { output.modify(mode, sum) } else { sum }
    })
}

fn flush_pair(pair: u64) -> u64 {
    Format::BF16.flush(pair & 0xffff) | Format::BF16.flush(pair >> 16) << 16
}

fn byte_dot(left: Format, right: Format) -> Alu {
    Alu::strict(Ty::F32, [Ty::U32, Ty::U32, Ty::F32], move |_, [a, b, c]| {
        let env = Env::new(Ty::F32, Mode::DEFAULT);
        let add = |sum, shift: u32| env.fma(left.decode(a >> shift), right.decode(b >> shift), env.read(sum));
        [0, 8, 16, 24].into_iter().fold(c, add)
    })
}
