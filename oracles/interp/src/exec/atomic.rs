//! Atomic operations, and whether their order matters.
//!
//! The atomics on one address form an *episode*, which lasts until a barrier orders all of them
//! before the next. If two of an episode are unordered, what any of them returns is open; and unless
//! they commute, so is the final value. Float sums nearly commute, so theirs has a bound.

use rustc_hash::FxHashMap;

use super::{Dispatch, Wave};
use crate::code::{Atomic, Family};
use crate::format::{Format, scale, split};
use crate::memory::{Race, Sharing, Stamp, address};
use crate::stop::Fault;
use crate::value::{Space, Value, lanes};

#[derive(Default)]
pub(super) struct Atomics {
    /// The latest on each address.
    episodes: FxHashMap<u64, Episode>,
    /// Whether each episode of the launch has unordered atomics. A second run starts with the first's.
    contended: Vec<bool>,
    episode_count: usize,
    /// Whether some episode has returned an exact value that should have been open.
    pub is_mistaken: bool,
    pub has_contended_lds_store: bool,
}

#[derive(Default)]
struct Episode {
    number: usize,
    all: Stamp,
    writes: Stamp,
    has_unordered_writes: bool,
    has_exact_result: bool,
    /// Whether an update may be compiled as an ordinary store.
    has_store: bool,
    /// The first update, and whether any since does not commute with it.
    first: Option<(Family, [u128; 2])>,
    is_mixed: bool,
    sum: FloatSum,
}

/// What the order of an episode's float additions can change.
#[derive(Default)]
struct FloatSum {
    count: u32,
    /// A bound on every partial sum, and the exponent of the least bit of any term.
    bound: f64,
    least_bit: Option<i32>,
    /// Whether some order may round.
    may_round: bool,
    /// The error that the value in memory has been given so far.
    error: f64,
}

/// What the order of an episode does to the value that an update leaves.
enum Disorder {
    None,
    /// It may move by this much more.
    Error(f64),
    Anything,
}

impl Atomics {
    /// What a second run starts with.
    pub fn with_hindsight(self) -> Self {
        Self { contended: self.contended, ..Self::default() }
    }
}

impl Episode {
    fn add_update(&mut self, family: Family, format: Option<Format>, [old, a, b]: [Value; 3]) {
        let operands = if matches!(family, Family::Repeated(_)) { [a.bits, b.bits] } else { [0; 2] };
        self.is_mixed |= *self.first.get_or_insert((family, operands)) != (family, operands);
        if let (Family::FloatSum, Some(format)) = (family, format) {
            self.sum.add(format, old, a);
        }
    }

    fn disorder(&mut self, format: Option<Format>) -> Disorder {
        match format {
            _ if !self.has_unordered_writes => Disorder::None,
            _ if self.is_mixed => Disorder::Anything,
            Some(format) if self.sum.may_round => {
                self.sum.further_error(format).map_or(Disorder::Anything, Disorder::Error)
            }
            _ => Disorder::None,
        }
    }
}

impl FloatSum {
    fn add(&mut self, format: Format, old: Value, term: Value) {
        let is_exact = old.is_exact() && term.is_exact();
        let [old, term] =
            [old, term].map(|value| value.interval(format).map_or(f64::INFINITY, |it| it.magnitude(format)));
        self.count += 1;
        self.bound = self.bound.max(old) + term;
        self.least_bit = [least_bit(old), least_bit(term), self.least_bit].into_iter().flatten().min();
        let precision = format.fraction_bits() as i32 + 1;
        let limit = self.least_bit.map_or(f64::MAX, |bit| scale(1.0, (bit + precision).into()));
        self.may_round |= !(is_exact && self.bound < limit && format.encode(self.bound) < format.infinity());
    }

    /// Each addition, in this order and in any other, is off by at most half an ulp of the bound, or flushes
    /// a denormal. Returns what that comes to beyond the error already given, with a margin of two.
    fn further_error(&mut self, format: Format) -> Option<f64> {
        let count = f64::from(self.count);
        let total = 2.0 * count * (format.epsilon() * self.bound + 2.0 * format.least_normal());
        let is_sound = count * format.epsilon() < 0.5 && self.bound + total < format.largest();
        is_sound.then(|| total - std::mem::replace(&mut self.error, total))
    }
}

impl Disorder {
    fn apply(&self, value: Value, format: Option<Format>) -> Value {
        match (self, format.and_then(|format| Some((format, value.interval(format)?)))) {
            (Self::None, _) => value,
            (&Self::Error(error), Some((format, interval))) => {
                Value::within(format, value.bits, interval.widened(format, |_| error))
            }
            _ => value.with_open(u128::MAX),
        }
    }
}

fn least_bit(x: f64) -> Option<i32> {
    (x != 0.0 && x.is_finite()).then(|| {
        let (fraction, exponent) = split(x);
        exponent - 53 + (fraction.to_bits() | 1 << 52).trailing_zeros() as i32
    })
}

impl Dispatch<'_> {
    pub(super) fn atomic(&mut self, wave: &mut Wave, atomic: &Atomic) -> Result<(), Fault> {
        let (location, ty) = (&atomic.location, atomic.old.ty);
        let targets = self.locate(wave, location, atomic.update.is_some())?;
        // The guides do not say what a lane that is out of range gets.
        wave.registers.broadcast(atomic.old, Value::UNDEF);
        for lane in lanes(targets.mask) {
            let (id, offset) = (targets.objects[lane], targets.offsets[lane]);
            if atomic.update.is_none() || atomic.is_used {
                self.check_promises(wave, id, offset..offset + location.size, Some(lane), false)?;
            }
            if atomic.update.is_some() {
                self.check_promises(wave, id, offset..offset + location.size, Some(lane), true)?;
            }
            let [a, b] = atomic.operands.map(|slot| wave.registers.get(slot, lane));
            let values = [self.memory[id].contents.read(offset, ty), a, b];
            // An update can become a loop that compares what it loads.
            if atomic.update.is_some() && !values.iter().all(|value| value.is_exact()) {
                self.steer_by_open_value();
            }
            let is_shared = self.memory[id].sharing == Sharing::Shared;
            let (old_is_open, disorder) = if is_shared {
                self.join_episode(wave, atomic, lane, values)
            } else {
                (false, Disorder::None)
            };

            wave.registers.set(
                atomic.old,
                lane,
                values[0].with_open(if old_is_open { u128::MAX } else { 0 }),
            );

            let (object, by) = (&mut self.memory[id], wave.clock.accessor(Some(lane)).atomic());
            let range = offset..offset + location.size;
            let new = atomic.update.as_ref().map(|update| update.apply(&values[..update.arity.into()]));
            let race =
                match new.map(|new| object.contents.write(offset, ty, disorder.apply(new, ty.format()))) {
                    _ if !is_shared => None,
                    Some(changes) => object.history.write(range, by).filter(|_| changes),
                    None => object.history.read(range, by),
                };
            if new.is_some() {
                self.note_write(wave, id, offset..offset + location.size);
            }
            race.map_or(Ok(()), |race| self.report_race(race, false))?;
        }
        Ok(())
    }

    /// Returns whether the old value depends on the order of the episode, and how the new one does.
    fn join_episode(
        &mut self,
        wave: &Wave,
        atomic: &Atomic,
        lane: usize,
        values: [Value; 3],
    ) -> (bool, Disorder) {
        let pointer = atomic.location.pointer;
        let flat = address::flat(pointer.ty, wave.registers.bits(pointer, lane));
        let is_in_lds = address::segment(flat) == Space::Local;
        let barriers_end_it = is_in_lds || self.launch.grid == [1; 3];
        let Atomics { episodes, contended, episode_count, is_mistaken, has_contended_lds_store } =
            &mut self.atomics;
        let episode = episodes.entry(flat).or_default();
        if episode.all == Stamp::default() || (barriers_end_it && wave.clock.has_passed(episode.all)) {
            *episode = Episode { number: *episode_count, ..Episode::default() };
            *episode_count += 1;
            contended.resize(contended.len().max(*episode_count), false);
        }
        let (by, writes) = (wave.clock.accessor(Some(lane)), atomic.update.is_some());
        let is_contended = &mut contended[episode.number];
        *is_contended |= by.race_with(if writes { episode.all } else { episode.writes }).is_some();
        *is_mistaken |= *is_contended && episode.has_exact_result;
        episode.has_exact_result |= !*is_contended && atomic.is_used;
        episode.has_store |= writes && !atomic.is_used && matches!(atomic.family, Family::Repeated(_));
        *has_contended_lds_store |=
            is_in_lds && episode.has_store && by.race_with(episode.all) == Some(Race::Waves);
        episode.all = by.merged_with(episode.all);
        if writes {
            episode.has_unordered_writes |= by.race_with(episode.writes).is_some();
            episode.writes = by.merged_with(episode.writes);
            episode.add_update(atomic.family, atomic.old.ty.format(), values);
        }
        (*is_contended, if writes { episode.disorder(atomic.old.ty.format()) } else { Disorder::None })
    }
}
