//! Comparisons, classes, minima and maxima.

use std::cmp::Ordering;

use wavecheck_isa::Opcode::{self, Salu as Scalar, VFloat as Vector, VPacked as Packed};
use wavecheck_isa::{Cond, Features, Target};
use wavecheck_isa::{Salu as S, Traits, VFloat::*, VPacked::*};
use wavecheck_numerics::Format;

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn compare(condition: Cond, ty: Ty) -> Alu {
    if condition == Cond::Class {
        let mask = if ty == Ty::F16 { Ty::U16 } else { Ty::U32 };
        return Alu::strict(Ty::Flag, [ty, mask], move |mode, [x, classes]| {
            classes >> class(Env::new(ty, mode).format, x) & 1
        });
    }
    Alu::strict(Ty::Flag, [ty; 2], move |mode, [a, b]| {
        let env = Env::new(ty, mode);
        condition.holds(env.read(a).partial_cmp(&env.read(b))).into()
    })
}

pub(super) fn alu(opcode: Opcode, output: Output) -> Option<Alu> {
    // `minimum` and `maximum` are `min` and `max` with NaNs winning.
    let propagates = opcode.info().traits.contains(Traits::NANS_WIN);
    let Output { ty, target, .. } = output;
    let order = move |mode| {
        let order = Order::numbers(Env::new(ty, mode), target);
        if propagates { Order { nans: Nans::Win, ..order } } else { order }
    };
    let of_two = |pick: fn(Order, u64, u64) -> u64| {
        output.of_bits([ty; 2], move |mode, [a, b]| pick(order(mode), a, b))
    };
    let of_three =
        |pick: fn(Order, [u64; 3]) -> u64| output.of_bits([ty; 3], move |mode, bits| pick(order(mode), bits));
    Some(match opcode {
        Vector(MinF32 | MinF16 | MinF64 | MinimumF32 | MinimumF16 | MinimumF64)
        | Packed(PkMinF16 | PkMinBf16 | PkMinimumF16)
        | Scalar(S::MinF32 | S::MinF16 | S::MinimumF32 | S::MinimumF16) => of_two(Order::min),
        Vector(MaxF32 | MaxF16 | MaxF64 | MaximumF32 | MaximumF16 | MaximumF64)
        | Packed(PkMaxF16 | PkMaxBf16 | PkMaximumF16)
        | Scalar(S::MaxF32 | S::MaxF16 | S::MaximumF32 | S::MaximumF16) => of_two(Order::max),
        Vector(Min3F32 | Min3F16 | Minimum3F32 | Minimum3F16) | Packed(PkMin3F16 | PkMinimum3F16) => {
            of_three(|order, [a, b, c]| order.min(order.min(a, b), c))
        }
        Vector(Max3F32 | Max3F16 | Maximum3F32 | Maximum3F16) | Packed(PkMax3F16 | PkMaximum3F16) => {
            of_three(|order, [a, b, c]| order.max(order.max(a, b), c))
        }
        Vector(MinmaxF32 | MinmaxF16 | MinimummaximumF32 | MinimummaximumF16) => {
            of_three(|order, [a, b, c]| order.max(order.min(a, b), c))
        }
        Vector(MaxminF32 | MaxminF16 | MaximumminimumF32 | MaximumminimumF16) => {
            of_three(|order, [a, b, c]| order.min(order.max(a, b), c))
        }
        Vector(Med3F32 | Med3F16) => of_three(Order::median),
        _ => return None,
    })
}

/// How the lesser and the greater of two encodings are chosen. -0 is less than +0.
#[derive(Clone, Copy)]
pub(super) struct Order {
    env: Env,
    nans: Nans,
}

/// What comes of a NaN and a number.
#[derive(Clone, Copy, PartialEq)]
enum Nans {
    Lose,
    WinIfSignalling,
    Win,
}

impl Order {
    /// The order of a target's plain `min` and `max`.
    pub fn numbers(env: Env, target: Target) -> Self {
        let signals = env.ieee && target.has(Features::IEEE_MODE);
        Self { env, nans: if signals { Nans::WinIfSignalling } else { Nans::Lose } }
    }

    pub fn min(self, a: u64, b: u64) -> u64 {
        self.pick(a, b, Ordering::Less)
    }

    pub fn max(self, a: u64, b: u64) -> u64 {
        self.pick(a, b, Ordering::Greater)
    }

    fn median(self, bits @ [a, b, c]: [u64; 3]) -> u64 {
        if bits.iter().any(|&bits| self.env.format.is_nan(bits)) {
            return self.min(self.min(a, b), c);
        }
        match self.env.read(self.max(self.max(a, b), c)) {
            greatest if greatest == self.env.read(a) => self.max(b, c),
            greatest if greatest == self.env.read(b) => self.max(a, c),
            _ => self.max(a, b),
        }
    }

    #[inline]
    fn pick(self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let (a, b, format) = (self.env.input(a), self.env.input(b), self.env.format);
        let wins = |bits| match self.nans {
            Nans::Lose => false,
            Nans::WinIfSignalling => is_signalling(format, bits),
            Nans::Win => format.is_nan(bits),
        };
        let rank = |bits| format.magnitude(bits) as i64 ^ -i64::from(bits & format.sign_bit() != 0);
        match (format.is_nan(a), format.is_nan(b)) {
            (false, false) if rank(a).cmp(&rank(b)) == wanted => a,
            (false, false) => b,
            _ if wins(a) => a | quiet_bit(format),
            _ if wins(b) => b | quiet_bit(format),
            (true, true) if self.env.ieee => a | quiet_bit(format),
            (true, _) => b,
            (false, _) => a,
        }
    }
}

fn quiet_bit(format: Format) -> u64 {
    1 << (format.fraction_bits() - 1)
}

fn is_signalling(format: Format, bits: u64) -> bool {
    format.is_nan(bits) && bits & quiet_bit(format) == 0
}

/// The bit of a class mask that stands for a value: the signalling and the quiet NaNs, then the
/// eight kinds of number from -infinity up.
fn class(format: Format, bits: u64) -> u32 {
    let size = match format.magnitude(bits) {
        _ if format.is_nan(bits) => return u32::from(!is_signalling(format, bits)),
        0 => 0,
        _ if format.is_subnormal(bits) => 1,
        magnitude if magnitude <= format.largest() => 2,
        _ => 3,
    };
    if bits & format.sign_bit() != 0 { 5 - size } else { 6 + size }
}
