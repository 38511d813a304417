//! The state of one wave, and the checks made on every access to its registers.

mod pending;
mod stack;

use std::cell::RefCell;
use std::ops::Range;

use wavecheck_isa::{Half, Machine, Reg, RegFile};

pub(crate) use pending::{Counter, Counters, Limits};
pub(crate) use stack::Stack;

use crate::history::{History, Location};
use crate::mode::Mode;
use crate::stop::{Category, Fault, Try};
use crate::vreg::Vreg;
use crate::word::{Word, low_bits};
use pending::Pending;

/// The first vector slots are temporaries: three for scalar sources, which are always defined, and two
/// for a source that DPP has shuffled. The VGPRs follow them.
pub(crate) const BROADCAST: usize = 0;
pub(crate) const SHUFFLED: usize = 3;
const FIRST_VGPR: usize = 5;
const FIRST_AGPR: usize = FIRST_VGPR + 256;
/// [`Vreg::pending`] for a whole register.
const BOTH_HALVES: u8 = 0b11;

/// How many registers of each file a wave has, or a program names.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

impl Extent {
    pub fn including(mut self, reg: Reg) -> Self {
        let count = match reg.file {
            RegFile::Sgpr => &mut self.sgprs,
            RegFile::Vgpr => &mut self.vgprs,
            RegFile::Agpr => &mut self.agprs,
        };
        *count = reg.end().max(*count);
        self
    }
}

/// Which field of an instruction holds a VGPR, and so which MSBs or index apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Src0,
    Src1,
    Src2,
    Dst,
    /// None apply.
    Fixed,
}

impl Field {
    /// In the order in which the opcode table numbers them.
    pub const EXTENDED: [Self; 4] = [Self::Src0, Self::Src1, Self::Src2, Self::Dst];
}

/// Vector registers as an instruction names them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorOperand {
    pub reg: Reg,
    pub field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// Lets the other waves run first.
    Yielding,
    AtBarrier,
    Ended,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Scalar {
    pub bits: u32,
    pub undefined: u32,
    /// A load is pending, or the wave has no such register.
    pub blocked: bool,
}

pub(crate) struct Wave {
    pub machine: Machine,
    /// The index of the next step.
    pub pc: usize,
    pub status: Status,
    /// The wave's number within its workgroup, and within the launch.
    pub number: u32,
    pub launch_number: u32,
    /// Barriers that the wave has signalled, and those that it has come out of.
    pub signalled: u32,
    pub passed: u32,
    /// What clock instructions read.
    pub clock: u64,
    /// Indexed as [`Reg`] numbers them, and padded so that a byte is always in range.
    pub scalars: [Scalar; 256],
    pub vectors: Vec<Vreg>,
    /// Room for an instruction's result while its sources are still in use.
    pub buffer: Vec<Vreg>,
    pub stack: Stack,
    pub history: Option<Box<History>>,
    /// EXEC is defined, VGPR numbers mean what they say, and no history is being kept.
    pub is_plain: bool,
    /// EXEC, cut to the wave's lanes. Its undefined bits are arbitrary.
    pub exec_bits: u64,
    pub all_lanes: u64,
    mode: Mode,
    /// What `s_set_vgpr_msb` or VGPR indexing adds to each [`Field`].
    offsets: [u16; 5],
    allocated: Extent,
    pending: Pending,
}

thread_local! {
    /// Register files of finished waves. Reusing one saves clearing it, since all that matters of an
    /// undefined register is that it is marked so.
    static SPARE_FILES: RefCell<Vec<Vec<Vreg>>> = const { RefCell::new(Vec::new()) };
}

fn spare_file() -> Vec<Vreg> {
    SPARE_FILES.with_borrow_mut(Vec::pop).unwrap_or_default()
}

impl Drop for Wave {
    fn drop(&mut self) {
        let files = [&mut self.buffer, &mut self.stack.slots, &mut self.vectors].map(std::mem::take);
        // This fails only while the thread is exiting, when there is no further use for them.
        SPARE_FILES.try_with(|spare| spare.borrow_mut().extend(files)).ok();
    }
}

/// The slot of a vector register in [`Wave::vectors`].
pub(crate) fn slot(reg: Reg) -> usize {
    usize::from(reg.index) + if reg.file == RegFile::Agpr { FIRST_AGPR } else { FIRST_VGPR }
}

fn halves(reg: Reg) -> u8 {
    reg.half.map_or(BOTH_HALVES, |half| if half == Half::Lo { 0b01 } else { 0b10 })
}

impl Wave {
    /// A wave in which every register is undefined. The program names no register past `named`.
    pub fn new(machine: Machine, allocated: Extent, named: Extent, stack_bytes: u32) -> Self {
        let mut scalars = [Scalar { bits: 0, undefined: u32::MAX, blocked: false }; 256];
        for scalar in scalars.iter_mut().take(Reg::FIRST_SPECIAL.into()).skip(allocated.sgprs.into()) {
            scalar.blocked = true;
        }
        scalars[usize::from(Reg::NULL.index)].undefined = 0;
        scalars[usize::from(Reg::SCC.index)].undefined = 1;
        let mut wave = Self {
            machine,
            pc: 0,
            status: Status::Running,
            number: 0,
            launch_number: 0,
            signalled: 0,
            passed: 0,
            clock: 0,
            scalars,
            vectors: spare_file(),
            stack: Stack::new(stack_bytes, spare_file()),
            buffer: spare_file(),
            history: None,
            is_plain: false,
            exec_bits: 0,
            all_lanes: low_bits(machine.lanes()),
            mode: Mode::DEFAULT,
            offsets: [0; 5],
            allocated: Extent { sgprs: allocated.sgprs, ..Extent::default() },
            pending: Pending::default(),
        };
        // The ids of up to three axes are set, whatever the descriptor says.
        wave.forget(FIRST_VGPR..FIRST_VGPR + usize::from(named.vgprs.max(3)), BOTH_HALVES);
        wave.forget(FIRST_AGPR..FIRST_AGPR + usize::from(named.agprs), BOTH_HALVES);

        wave.forget(BROADCAST..SHUFFLED, 0);
        wave.vectors[BROADCAST..SHUFFLED].iter_mut().for_each(|temporary| temporary.set_tainted(0));
        wave.allocate(allocated);
        wave
    }

    /// Gives the wave at least so many vector registers. The new ones are undefined.
    pub fn allocate(&mut self, wanted: Extent) {
        let Extent { vgprs, agprs, .. } = self.allocated;
        self.forget(slot(Reg::vgpr(vgprs))..slot(Reg::vgpr(wanted.vgprs)), 0);
        self.forget(slot(Reg::agpr(agprs))..slot(Reg::agpr(wanted.agprs)), 0);
        (self.allocated.vgprs, self.allocated.agprs) = (vgprs.max(wanted.vgprs), agprs.max(wanted.agprs));
    }

    /// A register that the wave lacks is marked as pending, so that one test keeps shortcuts off both.
    fn forget(&mut self, slots: Range<usize>, pending: u8) {
        if !slots.is_empty() && self.vectors.len() < slots.end {
            self.vectors.resize(slots.end, Vreg::UNDEFINED);
        }
        for register in self.vectors.get_mut(slots).unwrap_or_default() {
            register.set_tainted(u64::MAX);
            register.pending = pending;
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        if self.machine.facts().vgprs > 256 {
            let msbs = |pair: u32| (mode.field(Mode::VGPR_MSB + 2 * pair, 2) << 8) as u16;
            self.set_offsets([1, 2, 3, 0].map(msbs));
        }
    }

    /// Sets what is added to the VGPR numbers in src0, src1, src2 and the destination.
    pub fn set_offsets(&mut self, offsets: [u16; 4]) {
        self.offsets[..4].copy_from_slice(&offsets);
        self.refresh();
    }

    /// Brings the cached views of EXEC up to date.
    pub fn refresh(&mut self) {
        let exec = self.peek(self.machine.exec());
        self.exec_bits = exec.bits;
        self.is_plain = exec.undefined == 0 && self.offsets == [0; 5] && self.history.is_none();
    }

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
            Category::Undefined.fault("the lane's bit of EXEC is undefined").in_lane(lane)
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
    fn check_scalars(&mut self, reg: Reg, is_write: bool) -> Try {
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
        let slots = self.settled_slots(reg, false)?;
        if let Some(history) = &mut self.history {
            reg.parts().for_each(|part| history.read(Location::Vector(part)));
        }
        Ok(slots)
    }

    /// Checks that vector registers can be written, and gives their slots.
    pub fn writable(&mut self, operand: VectorOperand, lanes: u64) -> Try<Range<usize>> {
        let reg = self.resolve(operand);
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
    fn note_vector_write(&mut self, reg: Reg, lanes: u64) {
        if let Some(history) = &mut self.history {
            reg.parts().for_each(|part| history.write(Location::Vector(part), lanes, reg.half.is_some()));
        }
    }
}

#[cold]
fn past_allocation(reg: Reg, allocated: u16) -> Box<Fault> {
    let letter = reg.file.letter().to_ascii_uppercase();
    Category::Resource
        .fault(format_args!("{reg} is past the {allocated} {letter}GPRs that the kernel allocates"))
}
