//! A workgroup's LDS, and races on it.
//!
//! Barriers cut a run into epochs. Two waves race if they touch one byte in the same epoch and one of
//! them changes it, unless an atomic meets another atomic or a load. (An atomic load is an ordinary
//! instruction.) A wave that has used an atomic's result may hold a lock, so it is not checked again
//! until its next barrier.

use std::ops::Range;

use wavecheck_findings::Rule;

use super::{Data, Region};
use crate::stop::{Fault, Try};
use crate::wave::Wave;

/// The epoch of a load into LDS that no wait has covered yet.
const IN_FLIGHT: u32 = u32::MAX;
/// Hardware drops a store that is out of range, and Triton masks a lane by sending its store to
/// `i32::MAX`, give or take an offset. Any other address out of range is a finding.
pub(crate) const MASKING_ADDRESSES: Range<u32> = 0x7fff_0000..0x8010_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Write {
    Plain,
    Atomic,
    /// The data comes from global memory, and arrives at some time before a wait covers it.
    Async,
}

#[derive(Default)]
pub(crate) struct Lds {
    region: Region,
    /// Whether anything can race: there are several waves, or there has been a load into LDS.
    is_tracked: bool,
    /// The last accesses to each byte, up to the highest that has had any.
    accesses: Vec<Accesses>,
    /// For each wave, the last epoch in which it may have synchronised through an atomic.
    exempt: [u32; 32],
    /// See [`crate::Options::allows_lds_races`].
    pub allows_races: bool,
}

#[derive(Clone, Copy, Default)]
struct Accesses {
    reads: Stamp,
    writes: Stamp,
    is_atomic: bool,
}

/// The waves that accessed a byte in one epoch.
#[derive(Clone, Copy, Default)]
struct Stamp {
    epoch: u32,
    waves: u32,
    /// The line of the first access.
    line: u32,
}

impl Stamp {
    fn new(wave: &Wave, line: u32) -> Self {
        Self { epoch: wave.signalled + 1, waves: 1 << wave.number, line }
    }

    fn join(&mut self, other: Stamp) {
        if other.epoch > self.epoch {
            *self = other;
        } else {
            self.waves |= other.waves;
        }
    }

    /// The other waves whose access no barrier orders before what `wave` does now.
    fn rivals(self, wave: &Wave) -> u32 {
        if self.epoch > wave.passed { self.waves & !(1 << wave.number) } else { 0 }
    }

    #[cold]
    fn race(self, wave: &Wave, address: usize, now: &str, earlier: &str) -> Box<Fault> {
        let (other, line) = (self.rivals(wave).trailing_zeros(), self.line);
        Fault::breaking(
            Rule::LdsRace,
            format_args!(
                "race on LDS byte {address}: it is {now} here and {earlier} by wave {other} at line {line}, \
             with no barrier between"
            ),
        )
    }
}

/// The bits of each float that is a NaN in both. Waves that compute one sum in different orders and all
/// store it, as Triton's reductions do, may get different NaNs. Those count as the same value.
fn nans_in_both(old: u128, new: u128) -> u128 {
    /// The width and the infinity of `half`, `bfloat`, `float` and `double`.
    const FORMATS: [(u32, u128); 4] = [(16, 0x7c00), (16, 0x7f80), (32, 0x7f80_0000), (64, 0x7ff << 52)];
    let of_format = |(width, infinity): (u32, u128)| {
        let ones = (1u128 << width) - 1;
        let are_nans = move |at: &u32| [old, new].iter().all(|bits| bits >> at & ones >> 1 > infinity);
        (0..128).step_by(width as usize).filter(are_nans).map(move |at| ones << at)
    };
    FORMATS.into_iter().filter(|_| old & new != 0).flat_map(of_format).fold(0, |all, bits| all | bits)
}

impl Lds {
    /// Starts afresh for a workgroup.
    pub fn renew(&mut self, size: u32, waves: u32) {
        let (region, allows_races) = (Region::undefined(size as usize), self.allows_races);
        *self = Self { region, is_tracked: waves > 1, allows_races, ..Self::default() };
    }

    pub fn contents(&mut self) -> &mut Region {
        &mut self.region
    }

    pub fn load(&mut self, wave: &Wave, line: u32, address: u32, size: u32) -> Try<Data> {
        let start = self.check(address, 1)?;
        let (stamp, is_exempt) = (Stamp::new(wave, line), self.is_exempt(wave));
        self.track_up_to(start + size as usize);
        for (address, byte) in self.accesses.iter_mut().enumerate().skip(start).take(size as usize) {
            let writes = byte.writes;
            if writes.epoch == IN_FLIGHT {
                return Err(Fault::breaking(
                    Rule::LdsReadBeforeWait,
                    format_args!(
                        "LDS byte {address} is read before a wait covers the load at line {}",
                        writes.line
                    ),
                ));
            }
            // A wave among the writers stored this very value itself.
            if writes.rivals(wave) != 0 && writes.waves & stamp.waves == 0 && !byte.is_atomic && !is_exempt {
                return Err(writes.race(wave, address, "read", "written"));
            }
            byte.reads.join(stamp);
        }
        Ok(self.region.load(start, size))
    }

    /// Reads for an atomic, whose store makes the checks.
    pub fn peek(&self, address: u32, size: u32) -> Try<Data> {
        Ok(self.region.load(self.check(address, size)?, size))
    }

    pub fn store(&mut self, wave: &Wave, line: u32, address: u32, size: u32, data: Data, how: Write) -> Try {
        if MASKING_ADDRESSES.contains(&address) {
            return Ok(());
        }
        let start = self.check(address, size)?;
        self.is_tracked |= how == Write::Async;
        self.track_up_to(start + size as usize);
        if self.is_tracked {
            let old = self.region.load(start, size);
            let differences = (old.bits ^ data.bits & !data.undefined) & !nans_in_both(old.bits, data.bits);
            let changes = differences | (old.undefined ^ data.undefined);
            for (address, change) in (start..start + size as usize).zip(changes.to_le_bytes()) {
                self.record_write(wave, line, address, change != 0, how)?;
            }
        }
        self.region.store(start, size, data);
        Ok(())
    }

    fn record_write(&mut self, wave: &Wave, line: u32, address: usize, changes: bool, how: Write) -> Try {
        let (is_atomic, is_exempt) = (how == Write::Atomic, self.is_exempt(wave));
        let byte = &mut self.accesses[address];
        if changes && !is_exempt {
            if byte.writes.rivals(wave) != 0 && !(is_atomic && byte.is_atomic) {
                return Err(byte.writes.race(wave, address, "written", "written"));
            } else if byte.reads.rivals(wave) != 0 && !is_atomic {
                return Err(byte.reads.race(wave, address, "written", "read"));
            }
        }
        let stamp = Stamp::new(wave, line);
        if changes {
            byte.writes = if how == Write::Async { Stamp { epoch: IN_FLIGHT, ..stamp } } else { stamp };
            byte.is_atomic = is_atomic;
        } else if byte.writes.epoch > wave.passed {
            byte.writes.waves |= stamp.waves;
        }
        Ok(())
    }

    /// Notes that a wait has covered a load into these bytes.
    pub fn land(&mut self, wave: &Wave, bytes: Range<u32>) {
        for byte in self.accesses.iter_mut().take(bytes.end as usize).skip(bytes.start as usize) {
            if byte.writes.epoch == IN_FLIGHT {
                byte.writes.epoch = wave.signalled + 1;
            }
        }
    }

    /// Notes that a wave has seen the result of an atomic.
    pub fn synchronise(&mut self, wave: &Wave) {
        self.exempt[wave.number as usize] = wave.passed + 1;
    }

    fn track_up_to(&mut self, end: usize) {
        if self.is_tracked && self.accesses.len() < end {
            self.accesses.resize(end, Accesses::default());
        }
    }

    fn is_exempt(&self, wave: &Wave) -> bool {
        self.allows_races || self.exempt[wave.number as usize] > wave.passed
    }

    fn check(&self, address: u32, size: u32) -> Try<usize> {
        let limit = self.region.len();
        if address as usize + size as usize <= limit {
            return Ok(address as usize);
        }
        let address = address as i32;
        let rule = if address < 0 { Rule::NegativeLdsAddress } else { Rule::LdsOutOfRange };
        Err(Fault::breaking(
            rule,
            format_args!("LDS address {address} is outside the {limit} bytes that the launch allocates"),
        ))
    }
}
