//! Finds data races, by remembering who last read and wrote each byte.
//!
//! Barriers divide a workgroup's run into phases, and fences divide a wave's into epochs. Two
//! accesses are ordered if one thread made both, or a barrier lies between them, or they are of one
//! wave and a fence lies between them. Nothing orders two workgroups.

use std::ops::Range;

const PAGE_BYTES: usize = 64;
const MAX_DEFERRED_READS: usize = 1 << 14;

/// Who made an access, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// Rises through the whole launch from 1; 0 stands for no access.
    phase: u32,
    epoch: u16,
    /// Or `SEVERAL`. `ATOMIC` is added for an atomic access.
    wave: u8,
    /// Or `SEVERAL`, or `TOGETHER`.
    lane: u8,
}

/// Threads that are not ordered among themselves.
const SEVERAL: u8 = 0x7f;
/// A wave's active lanes, all at one address in one instruction.
const TOGETHER: u8 = 0x7e;
const ATOMIC: u8 = 0x80;

/// How far a wave has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// The workgroup's first phase.
    pub start: u32,
    /// One more for each barrier that the wave has signalled.
    pub phase: u32,
    /// One more for each barrier that it has waited for. All earlier phases are over.
    pub passed: u32,
    pub epoch: u16,
    pub wave: u8,
}

/// Who took part in a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Race {
    Lanes,
    Waves,
    Workgroups,
}

/// An access about to be made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Accessor {
    clock: Clock,
    stamp: Stamp,
}

impl Clock {
    /// An access by one lane, or else by the active lanes together.
    #[inline]
    pub fn accessor(self, lane: Option<usize>) -> Accessor {
        let lane = lane.map_or(TOGETHER, |lane| lane as u8);
        Accessor { clock: self, stamp: Stamp { phase: self.phase, epoch: self.epoch, wave: self.wave, lane } }
    }

    /// Whether an access was made before the last barrier that this wave waited for.
    pub fn has_passed(self, earlier: Stamp) -> bool {
        earlier.phase < self.passed
    }
}

impl Accessor {
    pub fn atomic(mut self) -> Self {
        self.stamp.wave |= ATOMIC;
        self
    }

    /// Who races, if an earlier access is not ordered before this one.
    #[inline]
    pub fn race_with(&self, earlier: Stamp) -> Option<Race> {
        let Self { clock, stamp } = self;
        if earlier.phase < clock.passed {
            (earlier.phase != 0 && earlier.phase < clock.start).then_some(Race::Workgroups)
        } else if earlier.wave & !ATOMIC != clock.wave {
            Some(Race::Waves)
        } else {
            (earlier.lane != stamp.lane && earlier.epoch == stamp.epoch).then_some(Race::Lanes)
        }
    }

    /// A stamp for an earlier access and this one, which races with whatever either does.
    #[inline]
    pub fn merged_with(&self, earlier: Stamp) -> Stamp {
        let atomic = self.stamp.wave & earlier.wave & ATOMIC;
        match self.race_with(earlier) {
            None => self.stamp,
            Some(Race::Lanes) => Stamp { wave: self.clock.wave | atomic, lane: SEVERAL, ..self.stamp },
            Some(Race::Waves) => {
                Stamp { phase: self.stamp.phase.max(earlier.phase), wave: SEVERAL | atomic, ..self.stamp }
            }
            Some(Race::Workgroups) => Stamp { wave: SEVERAL | atomic, ..earlier },
        }
    }

    #[inline]
    fn conflict_with(&self, earlier: Stamp) -> Option<Race> {
        self.race_with(earlier).filter(|_| self.stamp.wave & earlier.wave & ATOMIC == 0)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    write: Stamp,
    read: Stamp,
}

/// The accesses to one object.
#[derive(Debug, Default)]
pub(crate) struct History {
    pages: Vec<Option<Page>>,
    cells: Vec<Cell>,
    /// Reads cannot race until there is a write, which most inputs never see. So they wait here.
    deferred: Vec<(Range<usize>, Accessor)>,
    is_written: bool,
}

/// A page has a cell for each dword until part of a dword is accessed, and then one for each byte.
#[derive(Clone, Copy, Debug)]
struct Page {
    first_cell: u32,
    /// The logarithm of the bytes per cell.
    shift: u8,
}

impl History {
    pub fn clear(&mut self) {
        self.pages.clear();
        self.cells.clear();
        self.deferred.clear();
        self.is_written = false;
    }

    #[inline(always)]
    pub fn read(&mut self, range: Range<usize>, by: Accessor) -> Option<Race> {
        if self.is_written {
            return self.record_read(range, by);
        }
        if self.deferred.len() == MAX_DEFERRED_READS {
            self.record_deferred();
        }
        self.deferred.push((range, by));
        None
    }

    /// Whether a write to a range would race with an earlier write, and with no read.
    pub fn has_only_rival_writes(&mut self, range: Range<usize>, by: Accessor) -> bool {
        let mut has_rival = false;
        self.is_written
            && self
                .visit(range, |cell| {
                    has_rival |= by.conflict_with(cell.write).is_some();
                    by.conflict_with(cell.read)
                })
                .is_none()
            && has_rival
    }

    /// Whether every byte of a range has been written.
    pub fn was_written(&mut self, range: Range<usize>) -> bool {
        let mut all = self.is_written;
        if all {
            self.visit(range, |cell| {
                all &= cell.write.phase != 0;
                None
            });
        }
        all
    }

    #[cold]
    fn record_deferred(&mut self) {
        for (range, by) in std::mem::take(&mut self.deferred) {
            self.record_read(range, by);
        }
    }

    fn record_read(&mut self, range: Range<usize>, by: Accessor) -> Option<Race> {
        self.visit(range, |cell| {
            cell.read = by.merged_with(cell.read);
            // A lane reads back what it stored along with the rest of its wave.
            by.conflict_with(cell.write).filter(|&race| race != Race::Lanes || cell.write.lane != TOGETHER)
        })
    }

    #[inline]
    pub fn write(&mut self, range: Range<usize>, by: Accessor) -> Option<Race> {
        if !self.is_written {
            self.is_written = true;
            self.record_deferred();
        }
        self.visit(range, |cell| {
            if cell.write.phase | cell.read.phase == 0 {
                cell.write = by.stamp;
                return None;
            }
            let race = by.conflict_with(cell.write).max(by.conflict_with(cell.read));
            cell.write = by.merged_with(cell.write);
            race
        })
    }

    #[inline]
    fn visit(
        &mut self,
        range: Range<usize>,
        mut each: impl FnMut(&mut Cell) -> Option<Race>,
    ) -> Option<Race> {
        let shift = if (range.start | range.end).is_multiple_of(4) { 2 } else { 0 };
        let (mut start, mut worst) = (range.start, None);
        while start < range.end {
            let (index, offset) = (start / PAGE_BYTES, start % PAGE_BYTES);
            let length = (range.end - start).min(PAGE_BYTES - offset);
            let page = match self.pages.get(index) {
                Some(&Some(page)) if page.shift <= shift => page,
                _ => self.refine(index, shift),
            };
            for cell in
                &mut self.cells[page.first_cell as usize + (offset >> page.shift)..][..length >> page.shift]
            {
                worst = worst.max(each(cell));
            }
            start += length;
        }
        worst
    }

    #[cold]
    fn refine(&mut self, index: usize, shift: u8) -> Page {
        self.pages.resize(self.pages.len().max(index + 1), None);
        let first = self.cells.len();
        let page = Page { first_cell: first as u32, shift };
        self.cells.resize(first + (PAGE_BYTES >> shift), Cell::default());
        if let Some(coarse) = self.pages[index].replace(page) {
            for byte in 0..PAGE_BYTES {
                self.cells[first + byte] = self.cells[coarse.first_cell as usize + (byte >> coarse.shift)];
            }
        }
        page
    }
}
