//! Adds any ALU instruction, with operands made legal by its row of the opcode table.

use smallvec::{SmallVec, smallvec};
use wavecheck_isa::{
    self as isa, Accepts, Encoding, Features, Implicit, Modifiers, Opcode, OpcodeInfo, OperandSpec, Reg,
    Salu, Traits, Ty, Unit, VInt,
};

use super::{Builder, Mask, PLACEHOLDER, is_vector};
use crate::mir::{Dword, Operand, Place, Role, Tuple};

/// What an instruction reads. Dwords beyond the operand's width are ignored.
#[derive(Clone, Debug)]
pub enum Source {
    Value(Tuple),
    /// A float with its sign flipped.
    Negated(Tuple),
    /// Something that is not allocated, such as EXEC.
    Hardware(isa::Operand),
}

/// A slice of [`Source`]s from anything that converts to one.
macro_rules! sources {
    ($($source:expr),*) => { &[$($crate::build::Source::from($source)),*] };
}
pub(crate) use sources;

impl From<Dword> for Source {
    fn from(dword: Dword) -> Self {
        Self::Value(smallvec![dword])
    }
}

impl From<&[Dword]> for Source {
    fn from(dwords: &[Dword]) -> Self {
        Self::Value(Tuple::from_slice(dwords))
    }
}

impl From<&Tuple> for Source {
    fn from(dwords: &Tuple) -> Self {
        dwords[..].into()
    }
}

impl From<Mask> for Source {
    fn from(mask: Mask) -> Self {
        mask.0[..].into()
    }
}

impl From<Reg> for Source {
    fn from(reg: Reg) -> Self {
        Self::Hardware(reg.into())
    }
}

impl From<isa::Source> for Source {
    fn from(source: isa::Source) -> Self {
        Self::Hardware(isa::Operand::Source(source))
    }
}

/// How many more operands of the limited kinds an instruction can take.
struct Room {
    /// SGPRs and literals, which a vector instruction reads over the constant bus.
    scalars: u8,
    literal: bool,
}

impl Room {
    fn take_scalar(&mut self) -> bool {
        self.scalars.checked_sub(1).map(|left| self.scalars = left).is_some()
    }

    fn take_literal(&mut self) -> bool {
        std::mem::take(&mut self.literal) && self.take_scalar()
    }
}

impl Builder {
    /// An instruction whose sources and first result are single dwords.
    pub fn op(&mut self, opcode: impl Into<Opcode>, sources: &[Dword]) -> Dword {
        let sources: SmallVec<[Source; 3]> = sources.iter().map(|&dword| dword.into()).collect();
        self.alu_with(opcode.into(), &sources, Modifiers::default())[0]
    }

    /// An instruction without modifiers. Returns all its results, one after another.
    pub fn alu(&mut self, opcode: impl Into<Opcode>, sources: &[Source]) -> Tuple {
        self.alu_with(opcode.into(), sources, Modifiers::default())
    }

    /// A result that is also read takes its old value from the first of the sources.
    pub fn alu_with(&mut self, opcode: Opcode, sources: &[Source], mods: Modifiers) -> Tuple {
        let info = opcode.info();
        let mut template = isa::Inst::new(opcode, []).with_mods(mods);
        template.mods.encoding = self.encoding(info);
        let mut room = self.room(info, sources, &mods);
        let (mut operands, mut results) = (Vec::with_capacity(info.operands.len()), Tuple::new());
        let mut sources = sources.iter();
        for (slot, spec) in info.operands.iter().enumerate() {
            let count = spec.ty.dwords(self.machine.wave).unwrap_or(1).into();
            let source = if spec.is_read() { sources.next() } else { None };
            let mut written = PLACEHOLDER;
            match source {
                _ if spec.is_written() => {
                    let place = if spec.accepts.contains(Accepts::VGPR) { Place::VGPR } else { Place::SGPR };
                    let fresh = self.fresh(place.bank(), count);
                    results.extend_from_slice(&fresh);
                    let index = operands.len() as u8;
                    operands.push(Operand::new(Role::Def, fresh, place).in_slot(slot as u8));
                    if let Some(Source::Value(old)) = source {
                        operands.push(Operand::new(Role::TiedUse(index), old.clone(), place));
                    }
                }
                Some(Source::Hardware(operand)) => written = *operand,
                Some(source @ (Source::Value(dwords) | Source::Negated(dwords))) => {
                    let is_negated = matches!(source, Source::Negated(_));
                    template.mods.neg |= u8::from(is_negated) << (slot - info.first_source());
                    let dwords = &dwords[..count];
                    match immediate(dwords, spec, info, &mut room).filter(|_| !is_negated) {
                        Some(bits) => written = isa::Operand::Imm(bits),
                        None => operands.push(self.register(dwords, spec, &mut room).in_slot(slot as u8)),
                    }
                }
                None => unreachable!("{opcode:?} is given too few sources"),
            }
            template.operands.push(written);
        }
        self.machine_inst(template, operands, true);
        results
    }

    /// Writes EXEC or VCC.
    pub fn set_mask_register(&mut self, reg: Reg, mask: Mask) {
        let opcode = if reg.dwords == 2 { Salu::MovB64 } else { Salu::MovB32 };
        let source = Operand::new(Role::Use, self.mask_dwords(mask), Place::SGPR).in_slot(1);
        self.machine_inst(isa::Inst::new(opcode, [reg.into(); 2]), vec![source], false);
    }

    /// Where halves of VGPRs have names, the short encoding reaches only the first 128 registers.
    fn encoding(&self, info: &OpcodeInfo) -> Encoding {
        let needs_long = self.machine.has(Features::TRUE16)
            && info.short_encoding.contains(self.machine.target)
            && info.operands.iter().any(|spec| spec.ty.bits() == Some(16));
        if needs_long { Encoding::E64 } else { Encoding::Auto }
    }

    fn room(&self, info: &OpcodeInfo, sources: &[Source], mods: &Modifiers) -> Room {
        if info.unit != Unit::Valu {
            return Room { scalars: u8::MAX, literal: true };
        }
        let facts = self.machine.facts();
        let is_wide_shift =
            matches!(info.opcode, Opcode::VInt(VInt::LshlrevB64 | VInt::LshrrevB64 | VInt::AshrrevI64));
        let bus = if is_wide_shift { 1 } else { facts.constant_bus };
        let taken = info
            .operands
            .iter()
            .filter(|spec| spec.is_read() && !spec.accepts.contains(Accepts::VGPR))
            .count()
            + sources.iter().filter(|source| matches!(source, Source::Hardware(_))).count()
            + usize::from(info.implicit_reads.contains(Implicit::VCC));
        let literal = self.machine.has(Features::VOP3_LITERAL)
            || (self.fits_short_encoding(info, sources) && *mods == Modifiers::default());
        Room { scalars: bus.saturating_sub(taken as u8), literal }
    }

    fn fits_short_encoding(&self, info: &OpcodeInfo, sources: &[Source]) -> bool {
        info.short_encoding.contains(self.machine.target)
            && info.operands.iter().all(|spec| spec.ty != Ty::Mask)
            && match sources {
                [Source::Value(_)] => true,
                [Source::Value(_), Source::Value(second)] => is_vector(second),
                _ => false,
            }
    }

    /// A source in whichever file can take it, preferably the scalar one.
    fn register(&mut self, dwords: &[Dword], spec: &OperandSpec, room: &mut Room) -> Operand {
        if !spec.accepts.contains(Accepts::VGPR) {
            return Operand::new(
                Role::Use,
                dwords.iter().map(|&dword| self.first_lane(dword)).collect(),
                Place::SGPR,
            );
        }
        let is_scalar = spec.accepts.contains(Accepts::SGPR) && !is_vector(dwords) && room.take_scalar();
        Operand::new(Role::Use, Tuple::from_slice(dwords), if is_scalar { Place::SGPR } else { Place::VGPR })
    }
}

/// The source as a constant in the instruction, if it can be one.
fn immediate(dwords: &[Dword], spec: &OperandSpec, info: &OpcodeInfo, room: &mut Room) -> Option<i64> {
    if !spec.accepts.contains(Accepts::CONSTANT) || spec.ty == Ty::Mask {
        return None;
    }
    let bits = match *dwords {
        [Dword::Const(bits)] if spec.ty.bits() == Some(16) => i64::from(bits as u16),
        [Dword::Const(bits)] => i64::from(bits as i32),
        [Dword::Const(low), Dword::Const(high)] => i64::from(high) << 32 | i64::from(low),
        _ => return None,
    };
    let fits = match spec.ty {
        Ty::Imm => true,
        // How other constants fill both halves of a packed operand differs between targets.
        _ if info.traits.contains(Traits::PACKED) => bits == 0,
        ty => isa::Operand::Imm(bits).is_inline(ty) || (dwords.len() == 1 && room.take_literal()),
    };
    fits.then_some(bits)
}
