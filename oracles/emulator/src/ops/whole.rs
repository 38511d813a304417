//! Running a [`WholeWave`] operation.

use std::ops::Range;

use smallvec::SmallVec;

use super::operands::ScalarSource;
use super::{Decoded, Decoder, Refusal, operation, unsupported};
use crate::alu::WholeWave;
use crate::stop::{Fault, Try};
use crate::vreg::Vreg;
use crate::wave::{VectorOperand, Wave};
use crate::word::Word;
use crate::{float, integer, matrix};
use wavecheck_findings::Rule;
use wavecheck_isa::InvalidInst;
use wavecheck_numerics::simd::vectorised;

enum Source {
    Registers(VectorOperand),
    /// Scalars, one for each dword, to be copied to every lane.
    Broadcast(SmallVec<[(ScalarSource, u32); 2]>),
}

struct WholeOp {
    meaning: WholeWave,
    destination: VectorOperand,
    sources: Vec<Source>,
    /// How many dwords the result and the broadcast sources fill.
    buffer_dwords: usize,
}

impl Decoder<'_> {
    pub(super) fn whole_wave(&self) -> Decoded {
        let (inst, machine) = (self.inst, self.machine);
        let meaning = match matrix::whole(inst, machine) {
            Some(Err(refusal)) => return unsupported(&refusal.to_string()),
            Some(Ok(meaning)) => Some(meaning),
            None => integer::vector::whole(inst.opcode).or_else(|| float::whole(inst, machine)),
        };
        let Some(meaning) = meaning.filter(|_| inst.mods.dpp.is_none() && inst.mods.sdwa.is_none()) else {
            return unsupported("not implemented in this form");
        };
        inst.check(machine).map_err(|why| Refusal::Invalid(rule_of(&why), why.to_string()))?;
        let destination = self.tuple(0)?;
        let mut sources = Vec::new();
        let mut buffer_dwords = usize::from(destination.reg.dwords);
        for position in inst.info().first_source()..inst.operands.len() {
            sources.push(match self.is_vector(position) {
                true => Source::Registers(self.tuple(position)?),
                false => {
                    let scalars = self.broadcast(position)?;
                    buffer_dwords += scalars.len();
                    Source::Broadcast(scalars)
                }
            });
        }
        if meaning.reads_result {
            sources.push(Source::Registers(destination));
        }
        let op = WholeOp { meaning, destination, sources, buffer_dwords };
        operation(move |wave, _| op.run(wave))
    }

    /// Each dword of a scalar operand, as a source and how far to shift that right.
    fn broadcast(&self, position: usize) -> Decoded<SmallVec<[(ScalarSource, u32); 2]>> {
        if let Some(reg) = self.operand(position).reg() {
            return Ok(reg.parts().map(|part| (ScalarSource::Register(part), 0)).collect());
        }
        let (source, dwords) =
            (self.scalar(position, 1)?, self.inst.operand_type(position).dwords(self.machine.wave));
        let is_64_bits = dwords == Some(2);
        Ok((0..dwords.unwrap_or(1))
            .map(|dword| (source, if is_64_bits { 32 * u32::from(dword) } else { 0 }))
            .collect())
    }
}

impl WholeOp {
    fn run(&self, wave: &mut Wave) -> Try {
        let lanes = match wave.exec()? {
            0 => return Ok(()),
            exec if exec == wave.all_lanes || !self.meaning.ignores_exec => exec,
            _ if wave.machine.target.has_agprs() => wave.all_lanes,
            _ => return Err(Fault::unsupported("a WMMA with some lanes inactive")),
        };
        let mut buffer = wave.take_buffer(self.buffer_dwords);
        let (result, broadcasts) = buffer.split_at_mut(self.destination.reg.dwords.into());
        let mut places = SmallVec::<[Range<usize>; 6]>::new();
        let mut filled = 0;
        for source in &self.sources {
            places.push(match source {
                Source::Registers(operand) => wave.readable(*operand)?,
                Source::Broadcast(scalars) => {
                    for &(scalar, shift) in scalars {
                        let value: Word = scalar.read(wave)?;
                        broadcasts[filled].fill(value >> shift);
                        filled += 1;
                    }
                    filled - scalars.len()..filled
                }
            });
        }
        let slots = wave.writable(self.destination, lanes)?;
        let sources = self.sources.iter().zip(places).map(|(source, place)| match source {
            Source::Registers(_) => &wave.vectors[place],
            Source::Broadcast(_) => &broadcasts[place],
        });
        (self.meaning.function)(wave.mode(), &sources.collect::<SmallVec<[&[Vreg]; 6]>>(), result);
        let registers = &mut wave.vectors[slots];
        vectorised(
            #[inline(always)]
            || {
                for (register, result) in registers.iter_mut().zip(&*result) {
                    register.copy_lanes(lanes, result);
                }
            },
        );
        wave.buffer = buffer;
        Ok(())
    }
}

fn rule_of(error: &InvalidInst) -> Rule {
    match error {
        InvalidInst::Opcode => Rule::NoSuchInstruction,
        InvalidInst::OperandCount(_) => Rule::OperandCount,
        InvalidInst::Kind(_) => Rule::OperandKind,
        InvalidInst::Width(..) => Rule::OperandWidth,
        InvalidInst::Misaligned(..) => Rule::OperandAlignment,
        InvalidInst::OutOfRange(_) => Rule::NoSuchRegister,
    }
}
