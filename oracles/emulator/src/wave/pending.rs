//! Loads in flight.
//!
//! A load takes effect at once, but its destination stays out of bounds until a wait proves that the
//! data has arrived. A wait for N proves that of all but the last N events of a kind that finishes in
//! order. Scalar loads finish in any order, so only a wait for zero covers them.

use std::ops::Range;

use wavecheck_findings::Rule;
use wavecheck_isa::{Reg, RegFile};

use super::{Wave, halves, slot};
use crate::memory::Lds;
use crate::stop::{Fault, Try};

/// No counter reaches this value: the wave stalls first.
const COUNTER_LIMIT: u64 = 64;

/// A kind of event that finishes in its own order, whichever hardware counter counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Vector,
    Lds,
    Scalar,
    Async,
    Tensor,
}

const COUNTERS: [Counter; 5] =
    [Counter::Vector, Counter::Lds, Counter::Scalar, Counter::Async, Counter::Tensor];

/// A set of counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counters(u8);

impl Counters {
    pub const NONE: Self = Self(0);

    pub const fn with(self, counter: Counter) -> Self {
        Self(self.0 | 1 << counter as u8)
    }

    fn contains(self, counter: Counter) -> bool {
        self.0 >> counter as u8 & 1 != 0
    }
}

impl From<Counter> for Counters {
    fn from(counter: Counter) -> Self {
        Self::NONE.with(counter)
    }
}

/// For each [`Counter`], how many events a wait lets stay in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits([u8; COUNTERS.len()]);

impl Limits {
    pub const NONE: Self = Self([COUNTER_LIMIT as u8; _]);
    pub const IDLE: Self = Self([0; _]);

    pub fn with(mut self, counter: Counter, limit: u8) -> Self {
        if counter != Counter::Scalar || limit == 0 {
            self.0[counter as usize] = limit;
        }
        self
    }
}

#[derive(Default)]
pub(super) struct Pending {
    issued: [u64; COUNTERS.len()],
    /// The events up to these numbers have finished.
    finished: [u64; COUNTERS.len()],
    loads: Vec<Load>,
    is_instant: bool,
}

struct Load {
    destination: Destination,
    /// The load's number on each counter that must cover it, and zero on the others.
    tickets: [u64; COUNTERS.len()],
    line: u32,
}

enum Destination {
    Registers(Reg),
    Lds(Vec<Range<u32>>),
}

impl Pending {
    fn awaits(&self, load: &Load, counter: Counter) -> bool {
        load.tickets[counter as usize] > self.finished[counter as usize]
    }

    fn loads_into(&self, reg: Reg) -> impl DoubleEndedIterator<Item = &Load> {
        self.loads.iter().filter(move |load| {
            matches!(load.destination, Destination::Registers(to) if to.overlaps(reg) && halves(to) & halves(reg) != 0)
        })
    }

    fn push(&mut self, destination: Destination, counters: Counters, line: u32) {
        let tickets =
            COUNTERS.map(|counter| u64::from(counters.contains(counter)) * self.issued[counter as usize]);
        self.loads.push(Load { destination, tickets, line });
    }
}

impl Wave {
    /// Lets loads into registers arrive at once.
    pub fn forgo_waits(&mut self) {
        self.pending.is_instant = true;
    }

    /// Counts a memory instruction.
    pub fn issue(&mut self, counters: Counters) {
        for counter in COUNTERS {
            self.pending.issued[counter as usize] += u64::from(counters.contains(counter));
        }
    }

    /// Records that the instruction just issued loads some lanes of `reg`, which `counters` cover.
    /// It may overtake an earlier load into the same registers only if the two finish in order.
    pub fn start_load(&mut self, reg: Reg, lanes: u64, counters: Counters, line: u32) -> Try {
        if reg.is_scalar() {
            if reg.index == Reg::NULL.index {
                return Ok(());
            }
            self.check_scalars(reg, true)?;
        } else {
            let slots = self.slots(reg)?;
            self.note_vector_write(reg, lanes);
            let unordered = |load: &Load| {
                COUNTERS.into_iter().any(|it| self.pending.awaits(load, it) && counters != it.into())
            };
            if lanes == 0 {
                return Ok(());
            } else if self.vectors[slots].iter().any(|register| register.pending != 0)
                && self.pending.loads_into(reg).any(unordered)
            {
                return Err(self.missing_wait(reg, true));
            }
        }
        if self.pending.is_instant {
            return Ok(());
        } else if self.pending.loads.len() > 8 * COUNTER_LIMIT as usize {
            // Only a loop that reloads registers without ever reading them gets here.
            self.pending
                .loads
                .retain(|load| !matches!(load.destination, Destination::Registers(to) if to == reg));
        }
        self.pending.push(Destination::Registers(reg), counters, line);
        self.mark_pending(reg, true);
        Ok(())
    }

    /// Records that the instruction just issued loads into LDS.
    pub fn start_lds_load(&mut self, bytes: Vec<Range<u32>>, counter: Counter, line: u32) {
        self.pending.push(Destination::Lds(bytes), counter.into(), line);
    }

    #[inline(always)]
    pub fn has_loads_in_flight(&self) -> bool {
        !self.pending.loads.is_empty()
    }

    /// Finishes the loads that a wait covers.
    pub fn wait(&mut self, limits: Limits, lds: &mut Lds) {
        for (index, limit) in limits.0.into_iter().enumerate() {
            if index != Counter::Scalar as usize || limit == 0 {
                let covered = self.pending.issued[index].saturating_sub(limit.into());
                self.pending.finished[index] = self.pending.finished[index].max(covered);
            }
        }
        let mut loads = std::mem::take(&mut self.pending.loads);
        let count = loads.len();
        loads.retain(|load| {
            let in_flight = COUNTERS.into_iter().any(|counter| self.pending.awaits(load, counter));
            match &load.destination {
                _ if in_flight => {}
                Destination::Registers(reg) => self.mark_pending(*reg, false),
                Destination::Lds(ranges) => ranges.iter().for_each(|bytes| lds.land(self, bytes.clone())),
            }
            in_flight
        });
        if loads.len() < count {
            for load in &loads {
                if let Destination::Registers(reg) = load.destination {
                    self.mark_pending(reg, true);
                }
            }
        }
        self.pending.loads = loads;
    }

    fn mark_pending(&mut self, reg: Reg, pending: bool) {
        for part in reg.parts() {
            match (reg.file, pending) {
                (RegFile::Sgpr, _) => self.scalars[usize::from(part.index)].blocked = pending,
                (_, true) => self.vectors[slot(part)].pending |= halves(reg),
                (_, false) => self.vectors[slot(part)].pending &= !halves(reg),
            }
        }
    }

    #[cold]
    pub(super) fn missing_wait(&self, reg: Reg, is_write: bool) -> Box<Fault> {
        let line = self.pending.loads_into(reg).next_back().map_or(0, |load| load.line);
        let (rule, access) = if is_write {
            (Rule::OverwriteBeforeWait, "overwritten")
        } else {
            (Rule::ReadBeforeWait, "read")
        };
        Fault::breaking(rule, format_args!("{reg} is {access} before a wait covers the load at line {line}"))
    }
}
