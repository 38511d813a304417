//! A wave's values: rows of 32 bits for each of 64 lanes, with poison and open bits as lane masks.

use crate::code::Slot;
use crate::notes::Notes;
use crate::value::{Value, lanes};

pub(super) const LANES: usize = 64;

/// One dword of a value in every lane. Bits past the value's width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Row(pub [u32; LANES]);

impl Row {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn from_fn(mut lane_value: impl FnMut(usize) -> u32) -> Self {
        let mut row = Self::ZERO;
        for (lane, value) in row.0.iter_mut().enumerate() {
            *value = lane_value(lane);
        }
        row
    }

    /// The lanes that are not zero.
    #[inline(always)]
    pub fn mask(&self) -> u64 {
        // Were the optimiser to see these constants, it would set each bit with scalar code.
        let (mut halves, bits) = ([0u32; 2], std::hint::black_box(&LANE_BITS));
        for (half, values) in halves.iter_mut().zip(self.0.as_chunks::<32>().0) {
            for (value, bit) in values.iter().zip(bits) {
                *half |= if *value != 0 { *bit } else { 0 };
            }
        }
        u64::from(halves[0]) | u64::from(halves[1]) << 32
    }
}

static LANE_BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes of a row that are not exact. All rows of one scalar have the same marks.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    poison: u64,
    /// The lanes whose entry in [`Registers::open`] counts.
    open: u64,
}

/// Rows put aside during a recursive call.
#[derive(Debug, Default)]
pub(super) struct Saved(Vec<(Row, Marks, Option<Box<OpenRow>>)>);

/// Each lane's open bits in one row, and its dword of the three parts of their [`Notes`].
type OpenRow = [[u32; 4]; LANES];

/// All rows but those that are being written.
pub(super) struct OtherRows<'a> {
    before: &'a [Row],
    after: &'a [Row],
    first_after: usize,
}

impl<'a> OtherRows<'a> {
    #[inline(always)]
    pub fn row(&self, row: u32) -> &'a Row {
        self.before.get(row as usize).unwrap_or_else(|| &self.after[row as usize - self.first_after])
    }
}

#[derive(Debug)]
pub(super) struct Registers {
    rows: Vec<Row>,
    marks: Vec<Marks>,
    /// Empty until a bit is open, and `None` for a row that has never had one.
    open: Vec<Option<Box<OpenRow>>>,
    /// The active lanes, which are the only ones written.
    exec: u64,
    /// All ones in the active lanes.
    select: Row,
}

impl Registers {
    /// A file that holds the constants, and can serve one wave after another.
    pub fn new(rows: usize, constants: &[(Slot, Value)]) -> Self {
        let (marks, rows) = (vec![Marks::default(); rows], vec![Row::ZERO; rows]);
        let mut registers = Self { rows, marks, open: Vec::new(), exec: 0, select: Row::ZERO };
        registers.set_exec(u64::MAX);
        constants.iter().for_each(|&(slot, value)| registers.broadcast(slot, value));
        registers
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.exec
    }

    pub fn first_lane(&self) -> usize {
        self.exec.trailing_zeros() as usize % LANES
    }

    #[inline(always)]
    pub fn set_exec(&mut self, exec: u64) {
        if exec != self.exec {
            self.exec = exec;
            for (half, values) in self.select.0.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                for (value, bit) in values.iter_mut().zip(&LANE_BITS) {
                    *value = if (exec >> (32 * half)) as u32 & bit != 0 { u32::MAX } else { 0 };
                }
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &Row {
        &self.rows[row as usize]
    }

    /// A row, for a caller that sees to its marks.
    #[inline(always)]
    pub fn row_mut(&mut self, row: u32) -> &mut Row {
        &mut self.rows[row as usize]
    }

    /// The active lanes in which a row is poison or has open bits.
    #[inline(always)]
    pub fn inexact(&self, row: u32) -> u64 {
        let marks = self.marks[row as usize];
        (marks.poison | marks.open) & self.exec
    }

    /// The active lanes in which a row is not zero.
    #[inline(always)]
    pub fn active_where(&self, row: &Row) -> u64 {
        let any = row.0.iter().zip(&self.select.0).fold(0, |any, (value, select)| any | value & select);
        if any == 0 { 0 } else { row.mask() & self.exec }
    }

    /// Whether a scalar is exact, and the same in all active lanes.
    pub fn is_uniform(&self, slot: Slot) -> bool {
        let same = |row: &Row| {
            let first = row.0[self.first_lane()];
            row.0.iter().zip(&self.select.0).fold(0, |any, (value, select)| any | (value ^ first) & select)
                == 0
        };
        self.inexact(slot.row) == 0 && slot.rows().all(|row| same(self.row(row)))
    }

    /// Writes exact bits to the active lanes.
    #[inline(always)]
    pub fn put(&mut self, row: u32, bits: &Row) {
        if self.inexact(row) != 0 {
            self.make_exact(Slot::dword(row));
        }
        // With a branch for full waves, the bits would go through the stack.
        for ((old, new), select) in self.rows[row as usize].0.iter_mut().zip(&bits.0).zip(&self.select.0) {
            *old = *old & !select | new & select;
        }
    }

    /// Lets the caller write exact bits to the active lanes of `count` rows, without a copy. It gets
    /// the other rows, those rows, and a row with all ones in the active lanes.
    #[inline(always)]
    pub fn overwrite(&mut self, first: u32, count: usize) -> (OtherRows<'_>, &mut [Row], &Row) {
        if self.inexact(first) != 0 {
            (first..first + count as u32).for_each(|row| self.make_exact(Slot::dword(row)));
        }
        let (before, rest) = self.rows.split_at_mut(first as usize);
        let (rows, after) = rest.split_at_mut(count);
        (OtherRows { before, after, first_after: first as usize + count }, rows, &self.select)
    }

    /// Declares a scalar exact in the active lanes.
    #[inline(always)]
    pub fn make_exact(&mut self, slot: Slot) {
        for marks in &mut self.marks[slot.row as usize..][..slot.ty.rows() as usize] {
            *marks = Marks { poison: marks.poison & !self.exec, open: marks.open & !self.exec };
        }
    }

    /// Copies the active lanes of a row.
    #[inline(always)]
    pub fn copy(&mut self, to: u32, from: u32) {
        let (bits, marks) = (self.rows[from as usize], self.marks[from as usize]);
        self.put(to, &bits);
        if marks.poison | marks.open == 0 {
            return;
        }
        self.marks[to as usize].poison |= marks.poison & self.exec;
        self.marks[to as usize].open |= marks.open & self.exec;
        for lane in lanes(marks.open & self.exec) {
            *self.open_mut(to as usize, lane) = self.open(from as usize, lane);
        }
    }

    /// The low 64 bits of a scalar's best value.
    #[inline(always)]
    pub fn bits(&self, slot: Slot, lane: usize) -> u64 {
        let high = if slot.ty.bits() > 32 { self.row(slot.row + 1).0[lane] } else { 0 };
        u64::from(self.row(slot.row).0[lane]) | u64::from(high) << 32
    }

    #[inline]
    fn open(&self, row: usize, lane: usize) -> [u32; 4] {
        self.open[row].as_ref().map_or([0; 4], |open| open[lane])
    }

    #[inline]
    fn open_mut(&mut self, row: usize, lane: usize) -> &mut [u32; 4] {
        if self.open.is_empty() {
            self.open.resize(self.rows.len(), None);
        }
        &mut self.open[row].get_or_insert_with(|| Box::new([[0; 4]; LANES]))[lane]
    }

    #[inline]
    pub fn get(&self, slot: Slot, lane: usize) -> Value {
        let marks = self.marks[slot.row as usize];
        let mut value = Value { poison: marks.poison >> lane & 1 == 1, ..Value::default() };
        for row in slot.rows().rev().map(|row| row as usize) {
            value.bits = value.bits << 32 | u128::from(self.rows[row].0[lane]);
            if marks.open >> lane & 1 == 1 {
                let ([open, tags, low, high], notes) = (self.open(row, lane), value.notes);
                let join = |upper: u64, dword: u32| upper << 32 | u64::from(dword);
                value.open = value.open << 32 | u128::from(open);
                value.notes = Notes {
                    tags: join(notes.tags, tags),
                    low: join(notes.low, low),
                    high: join(notes.high, high),
                };
            }
        }
        // One row of a wider scalar has that scalar's marks, and may yet be exact.
        if value.open == 0 { Value { notes: Notes::NONE, ..value } } else { value }
    }

    /// Writes one lane, active or not.
    #[inline]
    pub fn set(&mut self, slot: Slot, lane: usize, value: Value) {
        let Value { mut bits, mut open, poison, mut notes } = value.truncated(slot.ty);
        let is_open = open != 0;
        let with = |mask: u64, bit: bool| mask & !(1 << lane) | u64::from(bit) << lane;
        for row in slot.rows().map(|row| row as usize) {
            let marks = &mut self.marks[row];
            *marks = Marks { poison: with(marks.poison, poison), open: with(marks.open, is_open) };
            self.rows[row].0[lane] = bits as u32;
            bits >>= 32;
            if is_open {
                *self.open_mut(row, lane) =
                    [open as u32, notes.tags as u32, notes.low as u32, notes.high as u32];
                open >>= 32;
                notes = Notes { tags: notes.tags >> 32, low: notes.low >> 32, high: notes.high >> 32 };
            }
        }
    }

    /// Writes the active lanes, from values that may depend on any other scalar.
    #[inline]
    pub fn set_each(&mut self, slot: Slot, value: impl Fn(&Self, usize) -> Value) {
        lanes(self.exec).for_each(|lane| self.set(slot, lane, value(self, lane)));
    }

    /// The bits of a row that are poison or open.
    pub fn unknown(&self, row: u32) -> Row {
        let marks = self.marks[row as usize];
        let mut unknown = Row::ZERO;
        lanes(marks.open).for_each(|lane| unknown.0[lane] = self.open(row as usize, lane)[0]);
        lanes(marks.poison).for_each(|lane| unknown.0[lane] = u32::MAX);
        unknown
    }

    /// Writes a scalar of one row, with open bits, to the active lanes.
    pub fn put_open(&mut self, row: u32, bits: &Row, open: &Row) {
        self.put(row, bits);
        for lane in lanes(self.active_where(open)) {
            let value = Value::exact(bits.0[lane].into()).with_open(open.0[lane].into());
            self.set(Slot::dword(row), lane, value);
        }
    }

    /// Writes one value to the active lanes.
    pub fn broadcast(&mut self, slot: Slot, value: Value) {
        let value = value.truncated(slot.ty);
        if value.open != 0 {
            return lanes(self.exec).for_each(|lane| self.set(slot, lane, value));
        }
        for (index, row) in slot.rows().enumerate() {
            self.put(row, &Row([(value.bits >> (32 * index)) as u32; LANES]));
            self.marks[row as usize].poison |= if value.poison { self.exec } else { 0 };
        }
    }

    pub fn save(&self, rows: &[u32], saved: &mut Saved) {
        saved.0.extend(rows.iter().map(|&row| row as usize).map(|row| {
            let marks = self.marks[row];
            (self.rows[row], marks, if marks.open == 0 { None } else { self.open[row].clone() })
        }));
    }

    /// Undoes the last [`Self::save`].
    pub fn restore(&mut self, rows: &[u32], saved: &mut Saved) {
        let first = saved.0.len() - rows.len();
        for (row, (bits, marks, open)) in rows.iter().map(|&row| row as usize).zip(saved.0.drain(first..)) {
            (self.rows[row], self.marks[row]) = (bits, marks);
            if open.is_some() {
                self.open[row] = open;
            }
        }
    }
}

impl Saved {
    pub fn rows(&self) -> usize {
        self.0.len()
    }
}
