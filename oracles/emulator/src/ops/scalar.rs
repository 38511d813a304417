//! Scalar ALU instructions.

use smallvec::SmallVec;
use wavecheck_isa::{Opcode, Reg, Salu};

use super::operands::ScalarSource;
use super::{Decoded, Decoder, Step, operation, unsupported};
use crate::alu::{Alu, MAX_SOURCES, Ty};
use crate::stop::{Category, Try};
use crate::wave::Wave;
use crate::word::Word;
use crate::{float, integer};

pub(crate) struct ScalarOp {
    alu: Alu,
    sources: SmallVec<[(ScalarSource, Ty); 3]>,
    /// SCC, for a comparison.
    destination: Reg,
}

impl ScalarOp {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave) -> Try {
        let mut words = [Word::ZERO; MAX_SOURCES];
        for (word, &(source, ty)) in words.iter_mut().zip(&self.sources) {
            *word = ty.extend(source.read(wave)?);
        }
        let (value, flag) = self.alu.function.lane(wave.mode(), &words);
        wave.set_scalar(self.destination, value.low(self.alu.result.bits()))?;
        if self.alu.has_flag {
            wave.set_scalar(Reg::SCC, flag.low(1))?;
        }
        Ok(())
    }
}

impl Decoder<'_> {
    pub(super) fn scalar_alu(&self) -> Decoded {
        let name = self.name();
        match integer::scalar::alu(name).or_else(|| float::alu(self.inst, self.machine)) {
            Some(alu) => self.scalar_op(alu).map(Step::Scalar),
            None if name.contains("exec") => self.exec_logic(name),
            None => self.relative_move(),
        }
    }

    fn scalar_op(&self, alu: Alu) -> Decoded<ScalarOp> {
        let destination = match alu.result {
            Ty::Flag => Reg::SCC,
            ty => self.scalar_register(0, ty.dwords())?,
        };
        let mut positions = self.inst.info().first_source()..self.inst.operands.len();
        let sources = alu.sources().iter().map(|&ty| {
            let source = match (positions.next(), ty) {
                (Some(position), _) => self.scalar(position, ty.dwords())?,
                (None, Ty::Flag) => ScalarSource::Register(Reg::SCC),
                (None, _) => ScalarSource::Register(destination),
            };
            Ok((source, ty))
        });
        Ok(ScalarOp { sources: sources.collect::<Decoded<_>>()?, alu, destination })
    }

    /// `s_*_saveexec_*` and `s_*_wrexec_*`.
    fn exec_logic(&self, name: &str) -> Decoded {
        let ty = if name.ends_with("64") { Ty::U64 } else { Ty::U32 };
        let Some(alu) = name.split('_').nth(1).and_then(|stem| integer::scalar::logic(stem, ty)) else {
            return unsupported("not implemented");
        };
        let (destination, source) = (self.scalar_register(0, ty.dwords())?, self.scalar(1, ty.dwords())?);
        let (exec, saves_old) = (Reg::EXEC.slice(0, ty.dwords()), name.contains("saveexec"));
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
                ScalarSource::Register(reg) if from != 0 => match displaced(wave, reg, from) {
                    Some(reg) => wave.scalar(reg)?,
                    None => Word::UNDEFINED,
                },
                _ => source.read(wave)?,
            };
            wave.set_scalar(indexed_destination(wave, destination, to)?, value)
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

/// The register `distance` further on, if the wave has it. Reading one that it lacks does no harm.
pub(super) fn displaced(wave: &Wave, reg: Reg, distance: u32) -> Option<Reg> {
    let index = u32::from(reg.index).wrapping_add(distance);
    Some(Reg { index: index as u16, ..reg }).filter(|&reg| index < 1024 && wave.has(reg))
}

pub(super) fn indexed_destination(wave: &Wave, reg: Reg, distance: u32) -> Try<Reg> {
    displaced(wave, reg, distance).or((distance == 0).then_some(reg)).ok_or_else(|| {
        Category::Resource
            .fault(format_args!("{reg} + {distance} is past the registers that the kernel allocates"))
    })
}
