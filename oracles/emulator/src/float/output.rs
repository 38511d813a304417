//! Builds operations with a float result, and applies their `omod` and `clamp`.

use wavecheck_isa::{Features, Inst, Omod, Target};

use super::env::Env;
use crate::alu::{Alu, Ty};
use crate::mode::Mode;

/// An instruction's result type and output modifiers.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub ty: Ty,
    pub target: Target,
    omod: Omod,
    clamp: bool,
}

impl Output {
    pub fn new(ty: Ty, inst: &Inst, target: Target) -> Self {
        Self { ty, target, omod: inst.mods.omod, clamp: inst.clamps() }
    }

    /// An operation on encodings.
    pub fn of_bits<const N: usize>(
        self,
        sources: [Ty; N],
        function: impl Fn(Mode, [u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Alu {
        Alu::strict(self.ty, sources, move |mode, bits| self.modify(mode, function(mode, bits)))
    }

    /// An operation on the values of sources of the result's type.
    pub fn of_values<const N: usize>(self, function: fn(Env, [f64; N]) -> u64) -> Alu {
        self.of_bits([self.ty; N], move |mode, bits| {
            let env = Env::new(self.ty, mode);
            function(env, bits.map(|bits| env.read(bits)))
        })
    }

    /// Like [`Self::of_values`], but leaves f32 in the default mode to the host's arithmetic.
    pub fn of_values_or_host<const N: usize>(
        self,
        function: fn(Env, [f64; N]) -> u64,
        host: impl Fn([f32; N]) -> f32 + Send + Sync + 'static,
    ) -> Alu {
        if self.ty != Ty::F32 || self.is_modified() {
            return self.of_values(function);
        }
        Alu::strict(Ty::F32, [Ty::F32; N], move |mode, bits| {
            if mode.rounding(true) == 0 && mode.denormals(true) == 3 {
                return host(bits.map(|bits| f32::from_bits(bits as u32))).to_bits().into();
            }
            let env = Env::new(Ty::F32, mode);
            function(env, bits.map(|bits| env.read(bits)))
        })
    }

    #[inline]
    pub fn modify(self, mode: Mode, bits: u64) -> u64 {
        if self.is_modified() { self.clamped(mode, self.multiplied(mode, bits)) } else { bits }
    }

    #[inline]
    fn is_modified(self) -> bool {
        self.clamp || self.omod != Omod::None
    }

    fn multiplied(self, mode: Mode, bits: u64) -> u64 {
        let env = Env::new(self.ty, mode);
        let applies = !self.target.has(Features::IEEE_MODE) || (env.flushes_results && !env.ieee);
        let power = match self.omod {
            Omod::Mul2 if applies => 1,
            Omod::Mul4 if applies => 2,
            Omod::Div2 if applies => -1,
            _ => return bits,
        };
        let scaled = env.flushing().scale(env.flushing().read(bits), power);
        if env.format.magnitude(scaled) == 0 { 0 } else { scaled }
    }

    fn clamped(self, mode: Mode, bits: u64) -> u64 {
        let format = Env::new(self.ty, mode).format;
        match format.decode(bits) {
            _ if !self.clamp => bits,
            value if value <= 0.0 || (value.is_nan() && mode.dx10_clamp()) => 0,
            value if value > 1.0 => format.one(),
            _ => bits,
        }
    }
}
