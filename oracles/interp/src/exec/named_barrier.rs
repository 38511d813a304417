//! Named barriers (section 5.6.2 of the CDNA5 guide).
//!
//! One of which every wave is a member, and which each signals and then waits for, orders a workgroup just as its own
//! barrier does. Only that use is supported, since the search for races knows no smaller groups of waves.

use rustc_hash::FxHashMap;

use super::{Dispatch, Wave};
use crate::code::Slot;
use crate::stop::Fault;

/// What a wave does with a named barrier. A signal or a wait is followed by the same op on the workgroup's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NamedBarrier {
    Init {
        barrier: Slot,
        members: Slot,
    },
    Join(Slot),
    /// No members stands for as many as before.
    Signal {
        barrier: Slot,
        members: Slot,
    },
    Wait,
}

/// The named barriers of a workgroup, by their addresses.
#[derive(Default)]
pub(super) struct NamedBarriers {
    members: FxHashMap<u64, u64>,
    /// The barrier that each wave has joined.
    joined: FxHashMap<u8, u64>,
    /// The barrier that ends each phase, if a named one does.
    ending: FxHashMap<u32, u64>,
}

impl Dispatch<'_> {
    pub(super) fn use_named_barrier(&mut self, wave: &Wave, op: NamedBarrier) -> Result<(), Fault> {
        let waves = u64::from(self.launch.block_size().div_ceil(self.code.machine.lanes()));
        let (barriers, clock) = (&mut self.named_barriers, wave.clock);
        let read = |slot| wave.registers.bits(slot, wave.registers.first_lane());
        let joined = barriers.joined.get(&clock.wave);
        let is_supported = match op {
            NamedBarrier::Init { barrier, members } => {
                barriers.members.insert(read(barrier), read(members));
                true
            }
            NamedBarrier::Join(barrier) => {
                barriers.joined.insert(clock.wave, read(barrier));
                clock.phase == clock.passed
            }
            NamedBarrier::Signal { barrier, members } => {
                barriers.members.extend((read(members) != 0).then_some((read(barrier), read(members))));
                barriers.members.get(&read(barrier)) == Some(&waves)
                    && joined == Some(&read(barrier))
                    && clock.phase == clock.passed
                    && *barriers.ending.entry(clock.phase).or_insert(read(barrier)) == read(barrier)
            }
            NamedBarrier::Wait => {
                joined.is_some() && barriers.ending.get(&clock.passed) == joined && clock.phase > clock.passed
            }
        };
        let unsupported =
            || Fault::Unsupported("a named barrier that not every wave joins, signals and waits for".into());
        is_supported.then_some(()).ok_or_else(unsupported)
    }
}
