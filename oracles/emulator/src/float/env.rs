//! Correctly rounded arithmetic in one type, as the MODE register asks for it.

use wavecheck_numerics::{Format, Overflow, Real, Rounding};

use crate::alu::Ty;
use crate::mode::Mode;

/// A float type with its rounding and denormal settings. Operands are read into `f64`, which holds
/// them exactly, and results are encodings.
#[derive(Clone, Copy)]
pub(super) struct Env {
    pub format: Format,
    pub rounding: Rounding,
    pub overflow: Overflow,
    pub flushes_inputs: bool,
    pub flushes_results: bool,
    /// Whether a signalling NaN is told from a quiet one.
    pub ieee: bool,
}

impl Env {
    #[inline]
    pub fn new(ty: Ty, mode: Mode) -> Self {
        let format = match ty {
            Ty::F16 => Format::F16,
            Ty::Bf16 => Format::BF16,
            Ty::F64 => Format::F64,
            _ => Format::F32,
        };
        // bf16 always rounds to nearest and keeps denormals.
        let controls = if ty == Ty::Bf16 { Mode::DEFAULT } else { mode };
        let (rounding, denormals) = (controls.rounding(ty == Ty::F32), controls.denormals(ty == Ty::F32));
        let roundings = [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
        Self {
            format,
            rounding: roundings[rounding as usize % 4],
            overflow: if ty.bits() == 16 && mode.fp16_overflow() {
                Overflow::Saturate
            } else {
                Overflow::Infinite
            },
            flushes_inputs: denormals & 1 == 0,
            flushes_results: denormals & 2 == 0,
            ieee: mode.ieee(),
        }
    }

    /// For the instructions that flush denormals whatever MODE says.
    pub fn flushing(self) -> Self {
        Self { flushes_inputs: true, flushes_results: true, ..self }
    }

    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// An operand's encoding, flushed if need be.
    #[inline]
    pub fn input(self, bits: u64) -> u64 {
        if self.flushes_inputs { self.format.flush(bits) } else { bits }
    }

    #[inline]
    pub fn read(self, bits: u64) -> f64 {
        self.format.decode(self.input(bits))
    }

    /// The value of an earlier result of the same instruction.
    pub fn value(self, bits: u64) -> f64 {
        self.format.decode(bits)
    }

    pub fn round(self, value: f64) -> u64 {
        self.result(self.format.round(value, self.rounding, self.overflow))
    }

    /// `value * 2^power`.
    pub fn scale(self, value: f64, power: i32) -> u64 {
        if value.is_finite() { self.round_real(Real::new(value).scaled(power)) } else { self.round(value) }
    }

    pub fn add(self, a: f64, b: f64) -> u64 {
        self.fma(a, 1.0, b)
    }

    pub fn mul(self, a: f64, b: f64) -> u64 {
        if a.is_finite() && b.is_finite() {
            self.round_real(Real::new(a) * Real::new(b))
        } else {
            self.round(a * b)
        }
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        self.scaled_fma(a, b, c, 0)
    }

    /// `(a * b + c) * 2^power`, rounded once.
    pub fn scaled_fma(self, a: f64, b: f64, c: f64, power: i32) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.round(a.mul_add(b, c));
        }
        let (product, addend) = (Real::new(a) * Real::new(b), Real::new(c));
        let mut sum = product + addend;
        if sum.significand == 0 && product.negative != addend.negative {
            sum.negative = self.rounding == Rounding::Down;
        }
        self.round_real(sum.scaled(power))
    }

    fn round_real(self, value: Real) -> u64 {
        self.result(self.format.round_real(value, self.rounding, self.overflow))
    }

    fn result(self, bits: u64) -> u64 {
        if self.flushes_results { self.format.flush(bits) } else { bits }
    }
}
