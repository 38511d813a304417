//! The checks made on every access to a wave's registers: that it has them, and that no load into
//! them is pending.

use std::ops::Range;

use wavecheck_findings::Rule;
use wavecheck_isa::{Features, Reg, RegFile};

use super::{SHUFFLED, Scalar, VectorOperand, Wave, halves, slot};
use crate::history::Location;
use crate::stop::{Fault, Try};
use crate::vreg::Vreg;
use crate::word::Word;

impl Wave {
    /// The active lanes. EXEC decides what runs, so like a branch it must be defined.
    #[inline(always)]
    pub fn exec(&mut self) -> Try<u64> {
        if self.is_plain { Ok(self.exec_bits) } else { self.checked_exec() }
    }

    fn checked_exec(&mut self) -> Try<u64> {
        let exec = self.peek(self.machine.exec());
        exec.defined().ok_or_else(|| {
            self.note_read(Location::Scalar(Reg::EXEC.index));
            let lane = exec.undefined.trailing_zeros() as usize;
            Fault::breaking(Rule::UndefinedExecBit, "the lane's bit of EXEC is undefined").in_lane(lane)
        })
    }

    /// One or two scalar registers, without any check.
    #[inline(always)]
    pub fn peek(&self, reg: Reg) -> Word {
        let dword = |index: u16| {
            let Scalar { bits, undefined, .. } = self.scalars[usize::from(index as u8)];
            Word { bits: bits.into(), undefined: undefined.into() }
        };
        let (low, high) = (dword(reg.index), if reg.dwords > 1 { dword(reg.index + 1) } else { Word::ZERO });
        Word { bits: low.bits | high.bits << 32, undefined: low.undefined | high.undefined << 32 }
    }

    /// Sets one or two scalar registers, without any check.
    #[inline(always)]
    pub fn poke(&mut self, reg: Reg, value: Word) {
        let mut set = |index: u16, value: Word| {
            let scalar = &mut self.scalars[usize::from(index as u8)];
            (scalar.bits, scalar.undefined) = (value.bits as u32, value.undefined as u32);
        };
        if reg.index == Reg::NULL.index {
            return;
        }
        set(reg.index, value);
        if reg.dwords > 1 {
            set(reg.index + 1, value >> 32);
        }
        if reg.index & !1 == Reg::EXEC.index {
            self.refresh();
        }
    }

    /// Reads one or two scalar registers.
    #[inline(always)]
    pub fn scalar(&mut self, reg: Reg) -> Try<Word> {
        if self.needs_check(reg) {
            self.check_scalars(reg, false)?;
        }
        Ok(self.peek(reg))
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, reg: Reg, value: Word) -> Try {
        if self.needs_check(reg) {
            self.check_scalars(reg, true)?;
        }
        self.poke(reg, value);
        Ok(())
    }

    #[inline(always)]
    fn needs_check(&self, reg: Reg) -> bool {
        let blocked = |index: u16| self.scalars[usize::from(index as u8)].blocked;
        blocked(reg.index) | blocked(reg.end() - 1) | self.history.is_some()
    }

    #[cold]
    pub(super) fn check_scalars(&mut self, reg: Reg, is_write: bool) -> Try {
        if !reg.is_special() && reg.end() > self.allocated.sgprs {
            return Err(past_allocation(reg, self.allocated.sgprs));
        }
        for index in reg.indices().filter(|&index| index != Reg::NULL.index) {
            if self.scalars[usize::from(index)].blocked {
                return Err(self.missing_wait(Reg::sgpr(index), is_write));
            }
            match is_write {
                true => self.note_write(Location::Scalar(index), u64::MAX, false),
                false => self.note_read(Location::Scalar(index)),
            }
        }
        Ok(())
    }

    /// The registers that an operand means in the current mode.
    #[inline(always)]
    pub fn resolve(&self, operand: VectorOperand) -> Reg {
        let offset = if operand.reg.file == RegFile::Vgpr { self.offsets[operand.field as usize] } else { 0 };
        Reg { index: operand.reg.index + offset, ..operand.reg }
    }

    /// The register `distance` further on, if the wave has it. An index out of range makes the IR's
    /// result poison, so reading such a register gives undefined bits, and a write to it is dropped.
    pub fn indexed(&self, reg: Reg, distance: u32) -> Option<Reg> {
        let index =
            u16::try_from(u32::from(reg.index).wrapping_add(distance)).ok().filter(|&index| index < 1024)?;
        Some(Reg { index, ..reg }).filter(|&reg| distance == 0 || self.has(reg))
    }

    /// Like [`Wave::indexed`], but nor may a load into the register be pending.
    pub fn indexed_source(&self, reg: Reg, distance: u32) -> Option<Reg> {
        let is_pending = |part: Reg| match part.is_scalar() {
            true => self.scalars[usize::from(part.index)].blocked,
            false => self.vectors[slot(part)].pending != 0,
        };
        self.indexed(reg, distance).filter(|reg| distance == 0 || !reg.parts().any(is_pending))
    }

    /// What gfx9's VGPR indexing adds to an operand.
    #[inline(always)]
    fn index_of(&self, operand: VectorOperand) -> Option<u32> {
        let is_indexing = !self.is_plain && self.machine.has(Features::VGPR_INDEX_MODE);
        (is_indexing && operand.reg.dwords <= 2)
            .then(|| (self.resolve(operand).index - operand.reg.index).into())
    }

    /// Temporaries that stand in for registers which an index puts out of range.
    #[cold]
    fn nowhere(&mut self, reg: Reg) -> Range<usize> {
        let slots = SHUFFLED..SHUFFLED + usize::from(reg.dwords);
        self.forget(slots.clone(), 0);
        slots
    }

    pub fn has(&self, reg: Reg) -> bool {
        reg.end() <= self.allocation(reg.file)
    }

    fn allocation(&self, file: RegFile) -> u16 {
        match file {
            RegFile::Sgpr => self.allocated.sgprs,
            RegFile::Vgpr => self.allocated.vgprs,
            RegFile::Agpr => self.allocated.agprs,
        }
    }

    /// The slots of vector registers, which the wave must have.
    #[inline]
    pub fn slots(&self, reg: Reg) -> Try<Range<usize>> {
        match self.has(reg) {
            true => Ok(slot(reg)..slot(reg) + usize::from(reg.dwords)),
            false => Err(past_allocation(reg, self.allocation(reg.file))),
        }
    }

    /// Checks that vector registers can be read, and gives their slots.
    pub fn readable(&mut self, operand: VectorOperand) -> Try<Range<usize>> {
        let reg = self.resolve(operand);
        if self.index_of(operand).is_some_and(|index| self.indexed_source(operand.reg, index).is_none()) {
            return Ok(self.nowhere(reg));
        }
        let slots = self.settled_slots(reg, false)?;
        if let Some(history) = &mut self.history {
            reg.parts().for_each(|part| history.read(Location::Vector(part)));
        }
        Ok(slots)
    }

    /// Checks that vector registers can be written, and gives their slots.
    pub fn writable(&mut self, operand: VectorOperand, lanes: u64) -> Try<Range<usize>> {
        let reg = self.resolve(operand);
        if self.index_of(operand).is_some_and(|index| self.indexed(operand.reg, index).is_none()) {
            return Ok(self.nowhere(reg));
        }
        let slots = self.settled_slots(reg, true)?;
        self.note_vector_write(reg, lanes);
        Ok(slots)
    }

    #[inline(always)]
    fn settled_slots(&self, reg: Reg, is_write: bool) -> Try<Range<usize>> {
        let slots = self.slots(reg)?;
        match self.vectors[slots.clone()].iter().position(|register| register.pending & halves(reg) != 0) {
            None => Ok(slots),
            Some(part) => Err(self.missing_wait(reg.part(part as u8), is_write)),
        }
    }

    /// Reads one or two vector registers in one lane.
    #[inline(always)]
    pub fn lane_value(&self, slots: &Range<usize>, lane: usize) -> Word {
        let low = self.vectors[slots.start].get(lane);
        if slots.len() > 1 { low ^ self.vectors[slots.start + 1].get(lane) << 32 } else { low }
    }

    /// Lends out [`Wave::buffer`] with room for `dwords` registers, all defined but arbitrary.
    pub fn take_buffer(&mut self, dwords: usize) -> Vec<Vreg> {
        let mut buffer = std::mem::take(&mut self.buffer);
        if buffer.len() < dwords {
            buffer.resize(dwords, Vreg::UNDEFINED);
        }
        buffer[..dwords].iter_mut().for_each(|register| register.set_tainted(0));
        buffer
    }

    #[inline(always)]
    pub(super) fn note_vector_write(&mut self, reg: Reg, lanes: u64) {
        if let Some(history) = &mut self.history {
            reg.parts().for_each(|part| history.write(Location::Vector(part), lanes, reg.half.is_some()));
        }
    }
}

#[cold]
fn past_allocation(reg: Reg, allocated: u16) -> Box<Fault> {
    let letter = reg.file.letter().to_ascii_uppercase();
    let rule = match reg.file {
        RegFile::Sgpr => Rule::SgprOutOfRange,
        RegFile::Vgpr => Rule::VgprOutOfRange,
        RegFile::Agpr => Rule::AgprOutOfRange,
    };
    Fault::breaking(
        rule,
        format_args!("{reg} is past the {allocated} {letter}GPRs that the kernel allocates"),
    )
}
