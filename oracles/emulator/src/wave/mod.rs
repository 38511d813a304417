//! The state of one wave.

mod access;
mod pending;
mod stack;

use std::cell::RefCell;
use std::ops::Range;

use wavecheck_isa::{Generation, Half, Machine, Reg, RegFile};

pub(crate) use pending::{Counter, Counters, Limits};
pub(crate) use stack::Stack;

use crate::history::History;
use crate::mode::Mode;
use crate::vreg::Vreg;
use crate::word::low_bits;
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

impl VectorOperand {
    /// Registers by their true numbers.
    pub fn fixed(reg: Reg) -> Self {
        Self { reg, field: Field::Fixed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// Lets the other waves run first.
    Yielding,
    AtBarrier,
    /// The function under test has come back to its caller.
    Returned,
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
    /// The number of its named barrier, or 0.
    pub joined_barrier: usize,
    /// A compare-and-swap has ignored undefined bits, of which the program may hold further copies.
    pub has_ignored_bits: bool,
    /// It runs a function that is not a kernel.
    pub has_caller: bool,
    /// The steps of the shader that it runs, if it runs one.
    pub shader: Range<usize>,
    /// The step before which it stops: the shader's end, unless it is in a callee.
    pub code_end: usize,
    /// The address of its first lane's outputs, and the bytes that each lane has.
    pub outputs: Option<(u64, usize)>,
    /// What IB_STS2 says of its cluster.
    pub cluster_status: u32,
    /// VSKIP is on, so that no vector instruction is issued. See `S_SETVSKIP` in the Vega and CDNA guides.
    pub skips_vectors: bool,
    /// What clock instructions read.
    pub clock: u64,
    /// Indexed as [`Reg`] numbers them, and padded so that a byte is always in range.
    pub scalars: [Scalar; 256],
    pub vectors: Vec<Vreg>,
    /// Room for an instruction's result while its sources are still in use.
    pub buffer: Vec<Vreg>,
    pub stack: Stack,
    pub history: Option<Box<History>>,
    /// EXEC is defined, VGPR numbers mean what they say, VSKIP is off, and no history is being kept.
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
            joined_barrier: 0,
            has_ignored_bits: false,
            has_caller: false,
            shader: 0..0,
            code_end: usize::MAX,
            outputs: None,
            cluster_status: 0,
            skips_vectors: false,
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
        if self.machine.target.generation() == Generation::Gfx9 {
            self.skips_vectors = mode.field(Mode::VSKIP, 1) != 0;
            self.refresh();
        }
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
        self.is_plain =
            exec.undefined == 0 && self.offsets == [0; 5] && self.history.is_none() && !self.skips_vectors;
    }
}
