//! Scalar ALU instructions.

use smallvec::SmallVec;
use wavecheck_isa::{Implicit, Opcode, Reg, Salu};

use super::operands::ScalarSource;
use super::{Decoded, Decoder, Step, operation, unsupported};
use crate::alu::{Alu, MAX_SOURCES, Ty};
use crate::stop::Try;
use crate::wave::Wave;
use crate::word::{Word, low_bits};
use crate::{float, integer};

pub(crate) struct ScalarOp {
    alu: Alu,
    sources: SmallVec<[(ScalarSource, Ty); 3]>,
    /// The same sources, unless hardware provides one.
    quick_sources: Option<SmallVec<[QuickSource; 3]>>,
    /// SCC, for a comparison.
    destination: Reg,
    /// The bits of the result that count.
    mask: u64,
}

/// A source that is read without a branch: two registers and a constant, of which those that it does
/// not have are zero.
#[derive(Clone, Copy)]
struct QuickSource {
    registers: [u8; 2],
    /// Shifting left and back by this extends the sign, and `mask` removes it from an unsigned value.
    padding: u8,
    mask: u64,
    constant: u64,
}

impl QuickSource {
    fn new(source: ScalarSource, ty: Ty) -> Option<Self> {
        let (reg, constant) = match source {
            ScalarSource::Register(reg) => (reg, 0),
            ScalarSource::Constant(bits) => (Reg::NULL, bits),
            ScalarSource::Hardware(_) => return None,
        };
        let registers = [reg.index, if reg.dwords > 1 { reg.index + 1 } else { Reg::NULL.index }];
        let mask = ty.extend(!Word::ZERO).bits;
        Some(Self {
            registers: registers.map(|index| index as u8),
            padding: 64 - ty.bits() as u8,
            mask,
            constant,
        })
    }

    /// The value, and whether reading it needs a closer look.
    #[inline(always)]
    fn read(&self, wave: &Wave) -> (Word, bool) {
        let [low, high] =
            [&wave.scalars[usize::from(self.registers[0])], &wave.scalars[usize::from(self.registers[1])]];
        let extend = |low: u32, high: u32, constant: u64| {
            let bits = u64::from(low) | u64::from(high) << 32 | constant;
            (bits.wrapping_shl(self.padding.into()) as i64).wrapping_shr(self.padding.into()) as u64
                & self.mask
        };
        let (bits, undefined) =
            (extend(low.bits, high.bits, self.constant), extend(low.undefined, high.undefined, 0));
        (Word { bits, undefined }, low.blocked | high.blocked)
    }
}

impl ScalarOp {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave) -> Try {
        let mut words = [Word::ZERO; MAX_SOURCES];
        let mut needs_checks = wave.history.is_some() || self.quick_sources.is_none();
        for (word, source) in words.iter_mut().zip(self.quick_sources.as_deref().unwrap_or_default()) {
            let (value, is_blocked) = source.read(wave);
            (*word, needs_checks) = (value, needs_checks | is_blocked);
        }
        if needs_checks {
            self.read_with_checks(wave, &mut words)?;
        }
        let (value, flag) = self.alu.function.lane(wave.mode(), &words);
        wave.set_scalar(self.destination, value & self.mask)?;
        if self.alu.has_flag {
            wave.set_scalar(Reg::SCC, flag.low(1))?;
        }
        Ok(())
    }

    #[cold]
    fn read_with_checks(&self, wave: &mut Wave, words: &mut [Word; MAX_SOURCES]) -> Try {
        for (word, &(source, ty)) in words.iter_mut().zip(&self.sources) {
            *word = ty.extend(source.read(wave)?);
        }
        Ok(())
    }
}

impl Decoder<'_> {
    pub(super) fn scalar_alu(&self) -> Decoded {
        match integer::scalar::alu(self.inst.opcode).or_else(|| float::alu(self.inst, self.machine)) {
            Some(alu) => self.scalar_op(alu).map(|op| Step::Scalar(Box::new(op))),
            None if self.info.implicit_writes.contains(Implicit::EXEC) => self.exec_logic(),
            None => self.relative_move(),
        }
    }

    fn scalar_op(&self, alu: Alu) -> Decoded<ScalarOp> {
        let destination = match alu.result {
            Ty::Flag => Reg::SCC,
            ty => self.scalar_register(0, ty.dwords())?,
        };
        let mut positions = self.info.first_source()..self.inst.operands.len();
        let sources = alu.sources().iter().map(|&ty| {
            let source = match (positions.next(), ty) {
                (Some(position), _) => self.scalar(position, ty.dwords())?,
                (None, Ty::Flag) => ScalarSource::Register(Reg::SCC),
                (None, _) => ScalarSource::Register(destination),
            };
            Ok((source, ty))
        });
        let sources: SmallVec<[_; 3]> = sources.collect::<Decoded<_>>()?;
        let quick_sources = sources.iter().map(|&(source, ty)| QuickSource::new(source, ty)).collect();
        Ok(ScalarOp { mask: low_bits(alu.result.bits()), alu, sources, quick_sources, destination })
    }

    /// `v_s_rcp_f32` and its kin, which run once whatever EXEC holds, and take a source's modifiers.
    pub(super) fn pseudo_scalar(&self) -> Decoded {
        let Some(alu) = float::alu(self.inst, self.machine) else { return unsupported("not implemented") };
        let (destination, source, ty) = (self.scalar_register(0, 1)?, self.scalar(1, 1)?, alu.result);
        let [abs, neg] =
            [self.inst.mods.abs, self.inst.mods.neg].map(|bits| u64::from(bits & 1) << (ty.bits() - 1));
        operation(move |wave, _| {
            let value = ty.extend(source.read(wave)?) & !abs ^ neg;
            let (result, _) = alu.apply(wave.mode(), &[value; MAX_SOURCES]);
            wave.set_scalar(destination, ty.extend(result))
        })
    }

    /// `s_*_saveexec_*` and `s_*_wrexec_*`.
    fn exec_logic(&self) -> Decoded {
        use Salu::{Andn1WrexecB32, Andn1WrexecB64, Andn2WrexecB32, Andn2WrexecB64};
        let (Opcode::Salu(op), Some(ty)) =
            (self.inst.opcode, integer::integer_type(self.info.operands[0].ty))
        else {
            return unsupported("not implemented");
        };
        let Some(alu) = integer::scalar::logic(op, ty) else { return unsupported("not implemented") };
        let (destination, source) = (self.scalar_register(0, ty.dwords())?, self.scalar(1, ty.dwords())?);
        let exec = Reg::EXEC.slice(0, ty.dwords());
        let saves_old = !matches!(op, Andn1WrexecB32 | Andn1WrexecB64 | Andn2WrexecB32 | Andn2WrexecB64);
        operation(move |wave, _| {
            let old = wave.scalar(exec)?;
            let (new, scc) = alu.apply(wave.mode(), &[source.read(wave)?, old, Word::ZERO, Word::ZERO]);
            wave.set_scalar(exec, new)?;
            wave.set_scalar(destination, if saves_old { old } else { new })?;
            wave.set_scalar(Reg::SCC, scc)
        })
    }

    fn relative_move(&self) -> Decoded {
        let (dwords, indices) = match self.inst.opcode {
            Opcode::Salu(Salu::MovrelsB32) => (1, Indices::Source),
            Opcode::Salu(Salu::MovrelsB64) => (2, Indices::Source),
            Opcode::Salu(Salu::MovreldB32) => (1, Indices::Destination),
            Opcode::Salu(Salu::MovreldB64) => (2, Indices::Destination),
            Opcode::Salu(Salu::Movrelsd2B32) => (1, Indices::Separate),
            _ => return unsupported("not implemented"),
        };
        let (destination, source) = (self.scalar_register(0, dwords)?, self.scalar(1, dwords)?);
        operation(move |wave, _| {
            let (from, to) = indices.read(wave)?;
            let value = match source {
                ScalarSource::Register(reg) => match wave.indexed_source(reg, from) {
                    Some(reg) => wave.scalar(reg)?,
                    None => Word::UNDEFINED,
                },
                _ => source.read(wave)?,
            };
            wave.indexed(destination, to).map_or(Ok(()), |reg| wave.set_scalar(reg, value))
        })
    }
}

/// Which operands of a relative move M0 displaces.
#[derive(Clone, Copy)]
pub(super) enum Indices {
    Source,
    Destination,
    Both,
    /// Each has a field of its own.
    Separate,
}

impl Indices {
    /// What is added to the source's number, and to the destination's.
    pub fn read(self, wave: &mut Wave) -> Try<(u32, u32)> {
        let m0 = ScalarSource::Register(Reg::M0).read_defined(wave)?;
        Ok(match self {
            Self::Source => (m0, 0),
            Self::Destination => (0, m0),
            Self::Both => (m0, m0),
            Self::Separate => (m0 & 0x3ff, m0 >> 16 & 0x3ff),
        })
    }
}
