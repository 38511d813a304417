//! A wave's private memory.

use wavecheck_findings::Rule;

use super::Wave;
use crate::history::Location;
use crate::memory::Data;
use crate::stop::{Fault, Try};
use crate::vreg::Vreg;
use crate::word::Word;

/// Each dword is stored like a register, and only once it is written.
pub(crate) struct Stack {
    /// Bytes per lane.
    size: u32,
    /// For each dword, one more than its position in `slots`, or zero.
    positions: Vec<u32>,
    used: usize,
    pub(super) slots: Vec<Vreg>,
}

impl Stack {
    pub(super) fn new(size: u32, slots: Vec<Vreg>) -> Self {
        Self { size, positions: Vec::new(), used: 0, slots }
    }

    #[inline]
    pub fn slot(&self, dword: u32) -> &Vreg {
        match self.positions.get(dword as usize) {
            None | Some(0) => &Vreg::UNDEFINED,
            Some(&position) => &self.slots[position as usize - 1],
        }
    }

    #[inline]
    fn slot_mut(&mut self, dword: u32) -> &mut Vreg {
        let dword = dword as usize;
        if self.positions.get(dword).is_none_or(|&position| position == 0) {
            self.positions.resize(self.positions.len().max(dword + 1), 0);
            self.used += 1;
            self.slots.resize(self.slots.len().max(self.used), Vreg::UNDEFINED);
            self.slots[self.used - 1].set_tainted(u64::MAX);
            self.positions[dword] = self.used as u32;
        }
        &mut self.slots[self.positions[dword] as usize - 1]
    }

    /// A load need only start in bounds, since compilers widen loads.
    #[inline]
    fn check(&self, offset: u32, size: u32) -> Try {
        if u64::from(offset) + u64::from(size) <= self.size.into() {
            return Ok(());
        }
        let (offset, limit) = (offset as i32, self.size);
        let rule = if offset < 0 { Rule::NegativeStackOffset } else { Rule::StackOutOfRange };
        Err(Fault::breaking(
            rule,
            format_args!("stack offset {offset} is outside the {limit} bytes that the kernel allocates"),
        ))
    }
}

/// Cuts an access at dword boundaries, giving each piece's dword, and its first bit and width there.
fn pieces(offset: u32, size: u32) -> impl Iterator<Item = (u32, u32, u32)> {
    (offset / 4..(offset + size).div_ceil(4)).map(move |dword| {
        let (start, end) = (offset.max(4 * dword), (offset + size).min(4 * dword + 4));
        (dword, start % 4 * 8, (end - start) * 8)
    })
}

impl Wave {
    pub fn load_private(&mut self, lane: usize, offset: u32, size: u32) -> Try<Data> {
        self.stack.check(offset, 1)?;
        let (mut data, mut filled) = (Data::default(), 0);
        for (dword, first, width) in pieces(offset, size) {
            self.note_read(Location::Stack(dword));
            data = data.with(filled, self.stack.slot(dword).get(lane).field(first, width));
            filled += width;
        }
        Ok(data)
    }

    pub fn store_private(&mut self, lane: usize, offset: u32, size: u32, data: Data) -> Try {
        self.stack.check(offset, size)?;
        let mut taken = 0;
        for (dword, first, width) in pieces(offset, size) {
            self.note_write(Location::Stack(dword), 1 << lane, width < 32);
            let slot = self.stack.slot_mut(dword);
            let old = if width < 32 { slot.get(lane) } else { Word::ZERO };
            slot.set(lane, old.with_field(first, width, data.word_at(taken)));
            taken += width;
        }
        Ok(())
    }

    /// Stores whole registers to the same aligned offset in every lane, as a spill does.
    pub fn spill(&mut self, lanes: u64, offset: u32, from: std::ops::Range<usize>) -> Try {
        self.stack.check(offset, 4 * from.len() as u32)?;
        for (dword, slot) in (offset / 4..).zip(from) {
            self.note_write(Location::Stack(dword), lanes, false);
            self.stack.slot_mut(dword).copy_lanes(lanes, &self.vectors[slot]);
        }
        Ok(())
    }

    /// The reverse of [`Wave::spill`].
    pub fn reload(&mut self, lanes: u64, offset: u32, to: std::ops::Range<usize>) -> Try {
        self.stack.check(offset, 1)?;
        for (dword, slot) in (offset / 4..).zip(to) {
            self.note_read(Location::Stack(dword));
            self.vectors[slot].copy_lanes(lanes, self.stack.slot(dword));
        }
        Ok(())
    }
}
