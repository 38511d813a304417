//! Follows each store to the outputs, to tell how much of what it wrote is there to be compared.

use std::ops::Range;

use wavecheck_launch::{Expected, ExpectedBuffer, StoredByte};

use super::{Dispatch, Wave};
use crate::coverage::{Overrun, Reach, Tally};
use crate::memory::address::{self, Window};
use crate::memory::{ObjectId, Sharing};

/// The log of writes is thinned to those that survive once it has this many, or twice as many as then.
const LOG_LENGTH: usize = 1 << 20;
/// The most bytes of volatile stores that are remembered. Later ones count only if they survive.
const MAX_VOLATILE_BYTES: usize = 1 << 18;
/// How far before its memory an address can lie, and still be taken to belong to it.
const MAX_UNDERRUN: u64 = 1 << 17;

#[derive(Default)]
pub(super) struct Writes {
    log: Vec<Write>,
    survivors: usize,
    volatile: Vec<StoredByte>,
}

struct Write {
    /// `None` for the caller's store of a function's result.
    store: Option<u32>,
    /// The number of the output.
    output: usize,
    range: Range<usize>,
    is_tallied: bool,
}

impl Writes {
    /// Drops every byte of the log that a later write has replaced.
    fn keep_survivors(&mut self) {
        let (mut covered, mut kept) = (Vec::<Vec<bool>>::new(), Vec::new());
        for write in self.log.drain(..).rev() {
            covered.resize(covered.len().max(write.output + 1), Vec::new());
            let covered = &mut covered[write.output];
            covered.resize(covered.len().max(write.range.end), false);
            let mut start = write.range.start;
            for run in covered[write.range.clone()].chunk_by(|a, b| a == b) {
                kept.extend((!run[0]).then_some(Write { range: start..start + run.len(), ..write }));
                start += run.len();
            }
            covered[write.range].fill(true);
        }
        (self.survivors, self.log) = (kept.len(), kept);
    }
}

impl Dispatch<'_> {
    /// Notes that the running op has written these bytes of an object.
    #[inline]
    pub(super) fn note_write(&mut self, wave: &Wave, id: ObjectId, range: Range<usize>) {
        let (store, object) = (self.code.sites.store_of[wave.control.pc - 1], &self.memory[id]);
        if let Some(store) = store {
            let reach = match object.output {
                Some(_) => Reach::Output,
                None if object.sharing == Sharing::PerLane => Reach::Stack,
                None => Reach::Internal,
            };
            let stored = &mut self.coverage.stores[store as usize];
            stored.reach = stored.reach.max(reach);
        }
        let Some(output) = object.output else { return };
        let is_tallied = store.is_some_and(|store| {
            self.code.sites.stores[store as usize].is_volatile && self.note_volatile(store, id, range.clone())
        });
        let writes = &mut self.writes;
        match writes.log.last_mut() {
            Some(last)
                if (last.store, last.output, last.range.end, last.is_tallied)
                    == (store, output, range.start, is_tallied) =>
            {
                last.range.end = range.end;
            }
            _ => writes.log.push(Write { store, output, range, is_tallied }),
        }
        if writes.log.len() > LOG_LENGTH.max(2 * writes.survivors) {
            writes.keep_survivors();
        }
    }

    /// A volatile store has to happen even if another replaces it, so what it writes to global memory is
    /// tallied at once, and looked for among the emulator's stores. Says whether that is so here.
    #[cold]
    fn note_volatile(&mut self, store: u32, id: ObjectId, range: Range<usize>) -> bool {
        let object = &self.memory[id];
        let is_global = |&output: &usize| {
            self.launch.region(output).is_none_or(|region| region.space == wavecheck_launch::Space::Global)
        };
        let has_room = self.writes.volatile.len() < MAX_VOLATILE_BYTES;
        let Some(arg) = object.output.filter(is_global).filter(|_| has_room) else { return false };
        let mut tally = object.contents.tally(range.clone(), &[]);
        tally.changed = tally.fixed;
        self.coverage.stores[store as usize].bytes += tally;
        let fixed = range.filter(|&offset| object.contents.is_exact(offset..offset + 1));
        let stored = |offset| StoredByte { arg, offset, value: object.contents.bytes[offset] };
        self.writes.volatile.extend(fixed.map(stored));
        true
    }

    /// Notes an address that lies outside the launch's memory, if more of that would take it in.
    #[cold]
    pub(super) fn note_overrun(&mut self, wave: &Wave, flat: u64, size: usize) {
        let shifted = flat.wrapping_add(MAX_UNDERRUN);
        let Some((window, offset)) = address::window(shifted) else { return };
        let memory = match self.memory.find(shifted, &wave.stack).map(|(id, _)| self.memory[id].output) {
            _ if window == Window::DYNAMIC_LDS => None,
            Some(Some(output)) => Some(output),
            _ => return,
        };
        let start = offset as i64 - MAX_UNDERRUN as i64;
        let end = start.saturating_add(size.try_into().unwrap_or(i64::MAX));
        match self.coverage.overruns.iter_mut().find(|overrun| overrun.memory == memory) {
            Some(known) => (known.start, known.end) = (known.start.min(start), known.end.max(end)),
            None => self.coverage.overruns.push(Overrun { memory, start, end }),
        }
    }

    /// Tallies what the stores have left, and gives up the outputs.
    pub(super) fn take_outputs(&mut self) -> Expected {
        self.writes.keep_survivors();
        let launch = self.launch;
        let mut initial = vec![&[][..]; launch.args.len() + launch.regions.len()];
        launch.buffers().for_each(|(number, bytes)| initial[number] = bytes);
        for Write { store, output, range, .. } in self.writes.log.iter().filter(|write| !write.is_tallied) {
            let held = self.options.held.iter().filter(|(arg, _)| arg == output).map(|&(_, end)| end).max();
            let split = held.unwrap_or(0).clamp(range.start, range.end);
            let mut tally = self.memory.output(*output).contents.tally(split..range.end, initial[*output]);
            if self.guess.is_some() {
                tally = Tally { open: (range.end - split) as u64, ..Tally::default() };
            }
            let held = (split - range.start) as u64;
            tally += Tally { fixed: held, changed: held, ..Tally::default() };
            match store {
                Some(store) => self.coverage.stores[*store as usize].bytes += tally,
                None => self.coverage.result += tally,
            }
        }
        let mut overwritten = std::mem::take(&mut self.writes.volatile);
        overwritten.retain(|&StoredByte { arg, offset, value }| {
            let contents = &self.memory.output(arg).contents;
            !contents.is_exact(offset..offset + 1) || contents.bytes[offset] != value
        });
        overwritten.sort_unstable();
        overwritten.dedup();
        let buffers = launch.buffers().map(|(arg, initial)| {
            let contents = self.memory.take_output(arg);
            let bounds = contents.bounds();
            let (mut bytes, open) = contents.into_bytes_and_open_bits();
            bytes.truncate(initial.len());
            ExpectedBuffer { arg, bytes, open, bounds }
        });
        let (buffers, pins) = (buffers.collect(), std::mem::take(&mut self.pins));
        Expected { buffers, pins, overwritten, returned: self.has_returned }
    }
}
