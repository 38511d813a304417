//! Decoding and reading operands.

use wavecheck_findings::Rule;
use wavecheck_isa::{Accepts, Operand, Reg, RegFile, Role, Source};
use wavecheck_launch::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::{Decoded, Decoder, Refusal, stack_resource, unsupported};
use crate::stop::{Fault, Try};
use crate::wave::{Field, VectorOperand, Wave};
use crate::word::Word;

/// An operand that is the same in every lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum ScalarSource {
    Constant(u64),
    Register(Reg),
    Hardware(Source),
}

impl ScalarSource {
    pub const ZERO: Self = Self::Constant(0);

    /// Bits past the operand's width are arbitrary.
    #[inline(always)]
    pub fn read(self, wave: &mut Wave) -> Try<Word> {
        match self {
            Self::Constant(bits) => Ok(Word::known(bits)),
            Self::Register(reg) => wave.scalar(reg),
            Self::Hardware(source) => read_hardware(source, wave),
        }
    }

    /// Reads the low dword of something that must be defined, such as an offset.
    pub fn read_defined(self, wave: &mut Wave) -> Try<u32> {
        Ok(self.require(self.read(wave)?.low(32))? as u32)
    }

    /// The bits of a value that was read from here, all of which must be defined.
    #[inline(always)]
    pub fn require(self, value: Word) -> Try<u64> {
        value.defined().ok_or_else(|| match self {
            Self::Register(reg) => undefined_use(reg, value),
            _ => Fault::breaking(Rule::UndefinedOperandBits, "an operand is undefined"),
        })
    }
}

#[cold]
pub(super) fn undefined_use(reg: Reg, value: Word) -> Box<Fault> {
    let rule = if Reg::FLAT_SCRATCH.contains(reg) {
        Rule::UndefinedFlatScratchBits
    } else {
        Rule::UndefinedRegisterBits
    };
    Fault::breaking(rule, format_args!("bits {:#x} of {reg} are undefined", value.undefined))
}

/// On CDNA5, the flat address of lane 0's first private byte.
pub(super) fn flat_scratch_base(wave: &Wave) -> u64 {
    PRIVATE_APERTURE + (u64::from(wave.number + 1) << 24)
}

fn read_hardware(source: Source, wave: &mut Wave) -> Try<Word> {
    Ok(Word::known(match source {
        Source::SharedBase => SHARED_APERTURE,
        Source::SharedLimit => SHARED_APERTURE | 0xffff_ffff,
        Source::PrivateBase => PRIVATE_APERTURE,
        Source::PrivateLimit => PRIVATE_APERTURE | 0xffff_ffff,
        Source::FlatScratchBaseLo => flat_scratch_base(wave),
        Source::FlatScratchBaseHi => flat_scratch_base(wave) >> 32,
        Source::Vccz => return Ok(wave.scalar(wave.machine.vcc())?.is_nonzero() ^ 1),
        Source::Execz => return Ok(wave.scalar(wave.machine.exec())?.is_nonzero() ^ 1),
    }))
}

impl Decoder<'_> {
    pub(super) fn check_register_files(&self) -> Decoded<()> {
        let misplaced = self.inst.operands.iter().zip(&self.info.operands).find_map(|(operand, spec)| {
            let reg = operand.reg()?;
            let file = match reg.file {
                RegFile::Sgpr => Accepts::SGPR,
                RegFile::Vgpr => Accepts::VGPR,
                RegFile::Agpr => Accepts::AGPR,
            };
            (!spec.accepts.contains(file) && reg != Reg::NULL).then_some(reg)
        });
        misplaced.map_or(Ok(()), |reg| {
            Err(Refusal::Invalid(Rule::WrongRegisterFile, format!("{reg} is in the wrong register file")))
        })
    }

    pub(super) fn operand(&self, index: usize) -> Operand {
        self.inst.operands.get(index).copied().unwrap_or(Operand::Off)
    }

    /// The positions of the operands with a role.
    pub(super) fn positions(&self, role: Role) -> impl Iterator<Item = usize> + use<> {
        let specs = self.info.operands.iter();
        specs.enumerate().filter(move |(_, spec)| spec.role == role).map(|(index, _)| index)
    }

    /// The position of the first operand with a role, or one that holds no operand.
    pub(super) fn position(&self, role: Role) -> usize {
        self.info.position(role).unwrap_or(usize::MAX)
    }

    pub(super) fn constant(&self, index: usize) -> Decoded<u64> {
        match (self.module.constant(self.operand(index)), self.operand(index)) {
            (Some(value), _) => Ok(value as u64),
            (None, Operand::Expr(id)) => match &*self.module.exprs[id].symbol {
                // Where no user SGPR has the resource of the stacks, the loader fills it in.
                "SCRATCH_RSRC_DWORD0" => Ok((stack_resource(self.machine) as u32).into()),
                "SCRATCH_RSRC_DWORD1" => Ok(stack_resource(self.machine) as u64 >> 32),
                symbol => unsupported(&format!("`{symbol}` is not defined in this file")),
            },
            (None, _) => Err(self.invalid(Rule::OperandNotConstant, index, "a constant")),
        }
    }

    /// An operand that is left out reads as zero.
    pub(super) fn scalar(&self, index: usize, dwords: u8) -> Decoded<ScalarSource> {
        match self.operand(index) {
            Operand::Off | Operand::Reg(Reg::NULL) => Ok(ScalarSource::ZERO),
            Operand::Reg(_) => self.scalar_register(index, dwords).map(ScalarSource::Register),
            Operand::Source(source) => Ok(ScalarSource::Hardware(source)),
            Operand::Imm(_) | Operand::Expr(_) => self.constant(index).map(ScalarSource::Constant),
        }
    }

    /// An operand that is left out becomes `null`.
    pub(super) fn scalar_register(&self, index: usize, dwords: u8) -> Decoded<Reg> {
        match self.operand(index) {
            Operand::Off => Ok(Reg::NULL),
            Operand::Reg(reg @ (Reg::NULL | Reg::SCC)) => Ok(reg),
            Operand::Reg(reg) if reg.is_scalar() && reg.dwords >= dwords => Ok(reg.slice(0, dwords)),
            _ => Err(self.invalid(Rule::OperandNotScalarTuple, index, &format!("{dwords} scalar registers"))),
        }
    }

    pub(super) fn is_vector(&self, index: usize) -> bool {
        self.operand(index).reg().is_some_and(Reg::is_vector)
    }

    /// A vector operand at the width that it is written with.
    pub(super) fn tuple(&self, index: usize) -> Decoded<VectorOperand> {
        let reg = self.operand(index).reg().filter(|reg| reg.is_vector());
        let reg = reg.ok_or_else(|| self.invalid(Rule::OperandNotVector, index, "a vector register"))?;
        let msb_field = self.info.operands.get(index).and_then(|spec| spec.msb_field);
        let field = msb_field.map_or(Field::Fixed, |field| Field::EXTENDED[usize::from(field)]);
        // An encoding has room for eight bits of a register's number.
        Ok(VectorOperand { reg: Reg { index: reg.index % 256, ..reg }, field })
    }

    pub(super) fn vector(&self, index: usize, dwords: u8) -> Decoded<VectorOperand> {
        let operand = self.tuple(index)?;
        match operand.reg.dwords == dwords {
            true => Ok(operand),
            false => {
                Err(self.invalid(Rule::OperandNotVectorTuple, index, &format!("{dwords} vector registers")))
            }
        }
    }

    fn invalid(&self, rule: Rule, index: usize, wanted: &str) -> Refusal {
        Refusal::Invalid(rule, format!("operand {} should be {wanted}", index.saturating_add(1)))
    }
}
