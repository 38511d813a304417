//! A record of what a wave's recent instructions read and wrote, kept only for traces.

use std::collections::VecDeque;
use std::fmt;

use wavecheck_isa::Reg;

use crate::wave::{Wave, slot};
use crate::word::Word;

/// How many instructions are remembered.
const LENGTH: usize = 20_000;

/// One dword of a wave's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Scalar(u16),
    Vector(Reg),
    /// By its number in the lane's stack.
    Stack(u32),
}

#[derive(Default)]
pub(crate) struct History {
    /// The oldest first.
    pub past: VecDeque<Record>,
    pub current: Record,
    /// Whether the oldest records have been dropped.
    pub is_truncated: bool,
    /// The reads that come now are of an address.
    pub is_addressing: bool,
    /// The registers that were defined when the history began.
    inputs: Vec<Location>,
}

/// One execution of an instruction.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub inst: usize,
    pub reads: Vec<Location>,
    pub address_reads: Vec<Location>,
    pub writes: Vec<Written>,
    /// Lanes of the result that read their first vector source in another lane, and that lane.
    pub crossings: Vec<(u64, usize)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Written {
    pub location: Location,
    pub lanes: u64,
    /// Some of the old bits remain.
    pub is_partial: bool,
    /// One of `lanes`, and its value there.
    pub sample: (usize, Word),
}

impl History {
    pub fn is_input(&self, location: Location) -> bool {
        self.inputs.contains(&location)
    }

    pub fn read(&mut self, location: Location) {
        let reads =
            if self.is_addressing { &mut self.current.address_reads } else { &mut self.current.reads };
        if !reads.contains(&location) {
            reads.push(location);
        }
    }

    pub fn write(&mut self, location: Location, lanes: u64, is_partial: bool) {
        match self.current.writes.iter_mut().find(|written| written.location == location) {
            // Two halves of a packed result make a whole.
            Some(written) => {
                written.is_partial &= written.lanes & lanes == 0;
                written.lanes |= lanes;
            }
            None => {
                self.current.writes.push(Written { location, lanes, is_partial, sample: (0, Word::ZERO) })
            }
        }
    }
}

impl Wave {
    /// Starts to record the next instruction.
    pub fn open_record(&mut self) {
        if self.history.is_none() {
            let scalars = (0..Reg::SCALAR_SLOTS as u16).map(Location::Scalar);
            let registers = scalars.chain((0..3).map(|index| Location::Vector(Reg::vgpr(index))));
            let inputs = registers.filter(|&it| self.value_at(it, 0).undefined == 0).collect();
            self.history = Some(Box::new(History { inputs, ..History::default() }));
            self.refresh();
        }
        if let Some(history) = &mut self.history {
            history.current.inst = self.pc;
        }
    }

    /// Files the record of the instruction that has just run, with its results in `lane` if it has any.
    pub fn close_record(&mut self, lane: usize) {
        let Some(mut history) = self.history.take() else { return };
        let mut record = std::mem::take(&mut history.current);
        record.writes.retain(|written| written.lanes != 0);
        for written in &mut record.writes {
            let lane =
                if written.lanes >> lane & 1 != 0 { lane } else { written.lanes.trailing_zeros() as usize };
            written.sample = (lane, self.value_at(written.location, lane));
        }
        if history.past.len() == LENGTH {
            history.is_truncated = history.past.pop_front().is_some();
        }
        history.past.push_back(record);
        self.history = Some(history);
    }

    pub fn value_at(&self, location: Location, lane: usize) -> Word {
        match location {
            Location::Scalar(index) => self.peek(Reg::sgpr(index)),
            Location::Vector(reg) => self.vectors[slot(reg)].get(lane),
            Location::Stack(dword) => self.stack.slot(dword).get(lane),
        }
    }

    #[inline(always)]
    pub fn note_read(&mut self, location: Location) {
        if let Some(history) = &mut self.history {
            history.read(location);
        }
    }

    #[inline(always)]
    pub fn note_write(&mut self, location: Location, lanes: u64, is_partial: bool) {
        if let Some(history) = &mut self.history {
            history.write(location, lanes, is_partial);
        }
    }

    #[inline(always)]
    pub fn note_addressing(&mut self, is_addressing: bool) {
        if let Some(history) = &mut self.history {
            history.is_addressing = is_addressing;
        }
    }

    #[inline(always)]
    pub fn note_crossing(&mut self, lanes: u64, source: usize) {
        if let Some(history) = &mut self.history {
            history.current.crossings.push((lanes, source));
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(index) => Reg::sgpr(index).fmt(f),
            Self::Vector(reg) => reg.fmt(f),
            Self::Stack(dword) => write!(f, "stack[{}]", 4 * dword),
        }
    }
}

/// Shows a dword in hexadecimal, with `?` for each digit that has an undefined bit.
pub(crate) fn hex(value: Word) -> String {
    let digit =
        |index: u32| value.field(4 * index, 4).defined().and_then(|it| char::from_digit(it as u32, 16));
    "0x".chars().chain((0..8).rev().map(|index| digit(index).unwrap_or('?'))).collect()
}
