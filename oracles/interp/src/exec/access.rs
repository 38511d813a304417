//! Loads, stores and the stack.

use std::ops::Range;

use super::registers::{LANES, Row};
use super::{Dispatch, Wave};
use crate::code::{Access, Location, Slot};
use crate::memory::{Contents, ObjectId, Race, Sharing, address};
use crate::stop::{Fault, undefined};
use crate::value::{Scalar, Space, Value, lanes};

/// Where each lane's access goes.
pub(super) struct Targets {
    /// The lanes that make it.
    pub mask: u64,
    /// Whether there are several, all at the same bytes.
    pub together: bool,
    pub objects: [ObjectId; LANES],
    /// Into the object's contents.
    pub offsets: [usize; LANES],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    /// With whether it changes anything. If not, the outcome is the same in any order.
    Write(bool),
}

impl Targets {
    fn range(&self, lane: usize, size: usize) -> Range<usize> {
        self.offsets[lane]..self.offsets[lane] + size
    }

    fn first_lane(&self) -> usize {
        self.mask.trailing_zeros() as usize % LANES
    }
}

impl Dispatch<'_> {
    pub(super) fn load(&mut self, wave: &mut Wave, access: &Access) -> Result<(), Fault> {
        let targets = self.locate(wave, &access.location, false)?;
        let size = access.location.size;
        self.track_all(wave, &targets, size, |_| Direction::Read)?;
        let (registers, memory) = (&mut wave.registers, &self.memory);
        let contents = |lane: usize| &memory[targets.objects[lane]].contents;
        if self.options.fast_paths && targets.together && targets.mask == registers.exec() {
            let lane = targets.first_lane();
            for &(slot, offset) in &access.fields {
                registers.broadcast(slot, contents(lane).read(targets.offsets[lane] + offset, slot.ty));
            }
            return Ok(());
        }
        for &(slot, _) in &access.fields {
            if targets.mask == registers.exec() {
                registers.make_exact(slot);
            } else {
                registers.broadcast(slot, Value::default());
            }
        }
        let is_plain =
            self.options.fast_paths && access.fields.iter().all(|(slot, _)| slot.ty.is_whole_bytes());
        for lane in lanes(targets.mask) {
            let (contents, range) = (contents(lane), targets.range(lane, size));
            if is_plain && contents.is_exact(range.clone()) {
                let bytes = &contents.bytes[range];
                for &(slot, offset) in &access.fields {
                    for (row, dword) in slot.rows().zip(bytes[offset..][..slot.ty.bytes()].chunks(4)) {
                        registers.row_mut(row).0[lane] = little_endian(dword);
                    }
                }
            } else {
                for &(slot, offset) in &access.fields {
                    registers.set(slot, lane, contents.read(range.start + offset, slot.ty));
                }
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self, wave: &Wave, access: &Access) -> Result<(), Fault> {
        let targets = self.locate(wave, &access.location, true)?;
        let (registers, size) = (&wave.registers, access.location.size);
        let is_data = |ty: Scalar| ty.is_whole_bytes() && !matches!(ty, Scalar::Pointer(_));
        let mut plain = if self.options.fast_paths && access.padding.is_empty() { u64::MAX } else { 0 };
        for (slot, _) in &access.fields {
            plain &= if is_data(slot.ty) { !registers.inexact(slot.row) } else { 0 };
        }
        let mut changed = 0;
        for lane in lanes(targets.mask) {
            let may_be_inexact =
                plain >> lane & 1 == 0 || self.memory[targets.objects[lane]].contents.has_notes();
            if may_be_inexact && self.reconcile(wave, access, &targets, lane) {
                continue;
            }
            let (contents, range) =
                (&mut self.memory[targets.objects[lane]].contents, targets.range(lane, size));
            let mut changes = false;
            if plain >> lane & 1 == 1 {
                changes = contents.make_exact(range.clone());
                let bytes = &mut contents.bytes[range];
                for &(slot, offset) in &access.fields {
                    for (row, dword) in slot.rows().zip(bytes[offset..][..slot.ty.bytes()].chunks_mut(4)) {
                        changes |= replace_little_endian(dword, registers.row(row).0[lane]);
                    }
                }
            } else {
                for &(slot, offset) in &access.fields {
                    changes |= contents.write(range.start + offset, slot.ty, registers.get(slot, lane));
                }
                for gap in &access.padding {
                    contents.unset(range.start + gap.start..range.start + gap.end, self.code.undef);
                }
            }
            changed |= u64::from(changes) << lane;
        }
        if targets.together && changed >> targets.first_lane() > 1 {
            self.report_race(Race::Lanes, true)?;
        }
        self.track_all(wave, &targets, size, |lane| Direction::Write(changed >> lane & 1 == 1))
    }

    /// After a reduction, many threads often store the same sum to one address. If a compiler may round it
    /// differently in each, the bits differ, and yet it does not matter which store wins. In that case this
    /// leaves a bound that covers them all, and returns true.
    #[inline(never)]
    fn reconcile(&mut self, wave: &Wave, access: &Access, targets: &Targets, lane: usize) -> bool {
        let (id, range) = (targets.objects[lane], targets.range(lane, access.location.size));
        let object = &mut self.memory[id];
        if object.sharing != Sharing::Shared
            || (!object.contents.has_notes()
                && access.fields.iter().all(|&(slot, _)| wave.registers.get(slot, lane).notes.is_empty()))
        {
            return false;
        }
        let mut earlier_lanes = lanes(targets.mask).take_while(|&other| other < lane);
        let has_rival = earlier_lanes
            .any(|other| (targets.objects[other], targets.offsets[other]) == (id, range.start))
            || object.history.has_only_rival_writes(
                range.clone(),
                wave.clock.accessor(Some(lane).filter(|_| !targets.together)),
            );
        let merge = |&(slot, offset): &(Slot, usize)| {
            let old = object.contents.read(range.start + offset, slot.ty);
            old.reconciled(wave.registers.get(slot, lane), slot.ty)
        };
        let Some(values) =
            has_rival.then(|| access.fields.iter().map(merge).collect::<Option<Vec<_>>>()).flatten()
        else {
            return false;
        };
        for (&(slot, offset), value) in access.fields.iter().zip(values) {
            object.contents.write(range.start + offset, slot.ty, value);
        }
        true
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn transfer(
        &mut self,
        wave: &Wave,
        [to, from, length]: [Slot; 3],
        may_overlap: bool,
    ) -> Result<(), Fault> {
        let (registers, mut copy) = (&wave.registers, Contents::default());
        let together =
            registers.exec().count_ones() > 1 && [to, from, length].iter().all(|&s| registers.is_uniform(s));
        for lane in lanes(registers.exec() & !masked_lanes(wave, to)) {
            let size = self.decide(registers.get(length, lane), "a length")?.try_into().unwrap_or(usize::MAX);
            if size == 0 {
                continue;
            }
            let (target, start) = self.locate_lane(wave, to, lane, size, true)?;
            let by = (!together).then_some(lane);
            if let Scalar::Pointer(_) = from.ty {
                let (source, offset) = self.locate_lane(wave, from, lane, size, false)?;
                if !may_overlap && source == target && (1..size).contains(&offset.abs_diff(start)) {
                    return undefined("the operands of a memcpy overlap");
                }
                self.track(wave, source, offset..offset + size, by, Direction::Read)?;
                self.memory[source].contents.extract(offset..offset + size, &mut copy);
            } else {
                copy.reset(size, self.code.undef);
                (0..size).for_each(|offset| _ = copy.write(offset, from.ty, registers.get(from, lane)));
            }
            let changes = self.memory[target].contents.insert(start, &copy);
            self.track(wave, target, start..start + size, by, Direction::Write(changes))?;
            self.steps += size as u64 / 64;
        }
        Ok(())
    }

    pub(super) fn alloca(
        &mut self,
        wave: &mut Wave,
        result: Slot,
        count: Slot,
        size: u64,
    ) -> Result<(), Fault> {
        self.decide_all(wave, count, "the size of an alloca")?;
        let bytes = |lane| u128::from(wave.registers.bits(count, lane)) * u128::from(size);
        let most = lanes(wave.registers.exec()).map(bytes).max().unwrap_or(0);
        let lanes = self.code.machine.lanes() as usize;
        let address = self.memory.push(&mut wave.stack, most, lanes)?;
        if !wave.registers.is_uniform(count)
            && let Some(&id) = wave.stack.last()
        {
            self.memory[id].lane_sizes.extend((0..lanes).map(|lane| bytes(lane).min(most) as usize));
        }
        wave.registers.broadcast(result, Value::exact(address.into()));
        Ok(())
    }

    pub(super) fn mark_lifetime(&mut self, wave: &Wave, pointer: Slot, starts: bool) {
        let registers = &wave.registers;
        let flat = address::flat(pointer.ty, registers.bits(pointer, registers.first_lane()));
        if let Some((object, 0)) = self.memory.find(flat, &wave.stack)
            && self.memory[object].sharing == Sharing::PerLane
            && registers.is_uniform(pointer)
        {
            self.memory[object].set_alive(registers.exec(), starts, self.code.undef);
        }
    }

    pub(super) fn check_in_bounds(&mut self, wave: &mut Wave, result: Slot, base: Slot) {
        let (mut object, mut is_reusable) = (0..=0, false);
        for lane in lanes(wave.registers.exec()) {
            let [from, to] =
                [base, result].map(|slot| address::flat(slot.ty, wave.registers.bits(slot, lane)));
            if !(is_reusable && object.contains(&from))
                && let Some((id, offset)) = self.memory.find(from, &wave.stack)
            {
                object = from - offset..=from - offset + self.memory[id].size_in(lane) as u64;
                is_reusable = self.memory[id].has_uniform_bounds();
            }
            let is_inside = from == to || (object.contains(&from) && object.contains(&to));
            let is_open = |registers: &super::Registers| registers.get(result, lane).open != 0;
            if !is_inside && !is_open(&wave.registers) {
                self.note_overrun(wave, to, 1);
                wave.registers.set(result, lane, wave.registers.get(result, lane).poison_if(true));
            }
        }
    }

    pub(super) fn locate(
        &mut self,
        wave: &Wave,
        location: &Location,
        writes: bool,
    ) -> Result<Targets, Fault> {
        let (registers, pointer) = (&wave.registers, location.pointer);
        let mut mask = registers.exec() & !masked_lanes(wave, pointer);
        if let Some(guard) = location.guard {
            self.decide_all(wave, guard, "whether a lane accesses memory")?;
            mask &= registers.row(guard.row).mask();
            self.note_side(wave, 0, mask != 0);
            self.note_side(wave, 1, mask != registers.exec());
        }
        let mut targets =
            Targets { mask, together: false, objects: [ObjectId::default(); LANES], offsets: [0; LANES] };
        // The last object found: the addresses at which an access fits, and the distance between lanes' copies.
        let (mut id, mut fits, mut stride) = (ObjectId::default(), 0..0, 0);
        let unusual = if self.options.fast_paths { registers.inexact(pointer.row) } else { u64::MAX };
        let (first, mut differences) = (registers.bits(pointer, targets.first_lane()), 0);
        for lane in lanes(mask) {
            let bits = registers.bits(pointer, lane);
            if !fits.contains(&bits) || unusual >> lane & 1 == 1 {
                let offset;
                (id, offset) = self.locate_lane(wave, pointer, lane, location.size, writes)?;
                let object = &self.memory[id];
                let base = bits - (offset - object.start(lane)) as u64;
                fits = base..base
                    + if object.has_uniform_bounds() { (object.size - location.size + 1) as u64 } else { 0 };
                stride = object.start(1);
            }
            if bits & (location.align - 1) != 0 {
                self.report_misalignment(lane, bits, location.align)?;
            }
            (targets.objects[lane], targets.offsets[lane]) =
                (id, (bits - fits.start) as usize + lane * stride);
            differences |= bits ^ first;
        }
        targets.together = differences == 0 && stride == 0 && mask.count_ones() > 1;
        Ok(targets)
    }

    /// Triton overstates the alignment of vectors, which hardware forgives if they lie on a dword.
    #[cold]
    fn report_misalignment(&mut self, lane: usize, address: u64, align: u64) -> Result<(), Fault> {
        let message = format!("lane {lane} accesses an address that is not aligned to {align} bytes");
        if !address.is_multiple_of(4) {
            return undefined(message);
        }
        self.guess(|| message);
        Ok(())
    }

    /// The object that one lane accesses, and the offset into its contents.
    pub(super) fn locate_lane(
        &mut self,
        wave: &Wave,
        pointer: Slot,
        lane: usize,
        size: usize,
        writes: bool,
    ) -> Result<(ObjectId, usize), Fault> {
        let bits = self.decide(wave.registers.get(pointer, lane), "an address")?;
        let flat = address::flat(pointer.ty, bits as u64);
        if pointer.ty == Scalar::Pointer(Space::Global) && address::segment(flat) != Space::Global {
            return undefined(format!("lane {lane} uses a global pointer to LDS or the stack"));
        } else if pointer.ty == Scalar::Pointer(Space::Flat) && flat < 1 << 32 {
            return undefined(format!("lane {lane} uses a flat pointer that is null, or near it"));
        }
        self.locate_flat(wave, flat, lane, size, writes)
    }

    pub(super) fn locate_flat(
        &mut self,
        wave: &Wave,
        flat: u64,
        lane: usize,
        size: usize,
        writes: bool,
    ) -> Result<(ObjectId, usize), Fault> {
        let verb = if writes { "writes" } else { "reads" };
        let found = self.memory.find(flat, &wave.stack);
        let fits = |&(id, offset): &(ObjectId, u64)| {
            (offset as usize).saturating_add(size) <= self.memory[id].size_in(lane)
        };
        let Some((id, offset)) = found.filter(fits) else {
            self.note_overrun(wave, flat, size);
            let place =
                found.map(|(id, _)| address::describe(self.launch, flat, self.memory[id].size_in(lane)));
            let place = place.unwrap_or_else(|| "any object".into());
            return undefined(format!("lane {lane} {verb} {size} bytes outside {place}"));
        };
        let object = &self.memory[id];
        if object.dead >> lane & 1 == 1 {
            undefined(format!("lane {lane} {verb} an alloca whose lifetime has ended"))
        } else if writes && object.sharing == Sharing::ReadOnly {
            undefined(format!("lane {lane} writes constant or `readonly` memory"))
        } else {
            Ok((id, object.start(lane) + offset as usize))
        }
    }

    #[inline]
    fn track_all(
        &mut self,
        wave: &Wave,
        targets: &Targets,
        size: usize,
        direction: impl Fn(usize) -> Direction,
    ) -> Result<(), Fault> {
        let mask = if targets.together { 1 << targets.first_lane() } else { targets.mask };
        lanes(mask).try_for_each(|lane| {
            let by = (!targets.together).then_some(lane);
            self.track(wave, targets.objects[lane], targets.range(lane, size), by, direction(lane))
        })
    }

    /// Looks for races with an access by one lane, or else by the active lanes together.
    #[inline(always)]
    pub(super) fn track(
        &mut self,
        wave: &Wave,
        object: ObjectId,
        range: Range<usize>,
        lane: Option<usize>,
        direction: Direction,
    ) -> Result<(), Fault> {
        self.check_promises(wave, object, range.clone(), lane, direction != Direction::Read)?;
        if direction != Direction::Read {
            self.note_write(wave, object, range.clone());
        }
        let (object, by) = (&mut self.memory[object], wave.clock.accessor(lane));
        let race = match direction {
            _ if object.sharing != Sharing::Shared => None,
            Direction::Read => object.history.read(range, by),
            Direction::Write(changes) => {
                let race = object.history.write(range, by);
                self.shares_stores |= race.is_some() || lane.is_none();
                race.filter(|_| changes)
            }
        };
        race.map_or(Ok(()), |race| self.report_race(race, false))
    }

    /// Lockstep orders the lanes of a wave unless they write `at_once`, but a compiler need not keep
    /// that order. After a guess, the program may have synchronised by means that are not followed.
    #[cold]
    pub(super) fn report_race(&mut self, race: Race, at_once: bool) -> Result<(), Fault> {
        self.coverage.had_race |= self.guess.is_none();
        match race {
            _ if self.guess.is_some() => {}
            Race::Lanes if at_once => {
                return undefined("lanes race to write different values to one address");
            }
            Race::Lanes => {
                self.guess(|| "lanes of one wave race on memory with no fence between them".into())
            }
            Race::Waves => return undefined("waves race on memory with no barrier between them"),
            Race::Workgroups => return undefined("workgroups race on memory"),
        }
        Ok(())
    }
}

/// The lanes that opt out of an LDS access by its address.
fn masked_lanes(wave: &Wave, pointer: Slot) -> u64 {
    if pointer.ty != Scalar::Pointer(Space::Local) {
        return 0;
    }
    let addresses = &wave.registers.row(pointer.row).0;
    let masked = Row::from_fn(|lane| address::MASKED_LDS.contains(&addresses[lane].into()).into());
    wave.registers.active_where(&masked) & !wave.registers.inexact(pointer.row)
}

#[inline]
fn little_endian(bytes: &[u8]) -> u32 {
    match bytes.first_chunk() {
        Some(&dword) => u32::from_le_bytes(dword),
        None => bytes.iter().rev().fold(0, |dword, &byte| dword << 8 | u32::from(byte)),
    }
}

/// Returns whether the bytes change.
#[inline]
fn replace_little_endian(bytes: &mut [u8], dword: u32) -> bool {
    let changes = little_endian(bytes) != dword;
    match bytes.first_chunk_mut() {
        Some(whole) => *whole = dword.to_le_bytes(),
        None => bytes.iter_mut().zip(dword.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
    changes
}
