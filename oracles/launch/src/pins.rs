//! The values that pass through each pin, to check that a pinned value is where it is said to be.

use std::collections::BTreeMap;

/// A digest, for each pin and work-item, of every value that passed through the pin.
///
/// Lanes are digested apart, so it does not matter which lanes execute a pin together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PinTrace {
    /// By pin, then by wave.
    digests: BTreeMap<(u32, u32), Box<WaveDigest>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct WaveDigest {
    lanes: [u32; 64],
    /// Lanes that saw an unknown bit.
    unknown: u64,
}

/// A lane in which a pin's registers did not hold the pinned value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misplacement {
    pub pin: u32,
    pub wave: u32,
    pub lane: u32,
}

impl PinTrace {
    /// Adds one dword of a pinned value, given per lane. Call it for each dword, lowest first.
    ///
    /// `pin` numbers the module's pin calls in text order, from 0. `wave` numbers the launch's waves
    /// by workgroup (x fastest), then within it. `unknown` has the lanes in which any bit is poison,
    /// open or undefined.
    pub fn record(&mut self, pin: u32, wave: u32, active: u64, dword: &[u32], unknown: u64) {
        let fresh = || Box::new(WaveDigest { lanes: [0; 64], unknown: 0 });
        let digest = self.digests.entry((pin, wave)).or_insert_with(fresh);
        digest.unknown |= unknown & active;
        for (lane, (state, value)) in digest.lanes.iter_mut().zip(dword).enumerate() {
            let next = (state.rotate_left(13) ^ value).wrapping_mul(0x9e37_79b1).wrapping_add(1);
            *state = if active >> lane & 1 != 0 { next } else { *state };
        }
    }

    /// The first lane in which `observed` departs from this, the reference's trace. Only pins that
    /// both executed count: a compiler may delete an unused pin, or decline one.
    pub fn misplacement(&self, observed: &Self) -> Option<Misplacement> {
        observed.digests.iter().find_map(|(&(pin, wave), actual)| {
            let expected = self.digests.get(&(pin, wave))?;
            let checked = (0..64).filter(|lane| expected.unknown >> lane & 1 == 0);
            let mut faulty = checked.filter(|&lane| {
                actual.unknown >> lane & 1 != 0 || actual.lanes[lane] != expected.lanes[lane]
            });
            faulty.next().map(|lane| Misplacement { pin, wave, lane: lane as u32 })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(records: &[(u64, [u32; 2], u64)]) -> PinTrace {
        let mut trace = PinTrace::default();
        for (active, dword, unknown) in records {
            trace.record(4, 0, *active, dword, *unknown);
        }
        trace
    }

    #[test]
    fn lanes_may_arrive_together_or_apart() {
        let apart = trace(&[(0b01, [1, 9], 0b10), (0b10, [9, 2], 0)]);
        assert_eq!(trace(&[(0b11, [1, 2], 0)]).misplacement(&apart), None);
    }

    #[test]
    fn a_wrong_or_undefined_lane_counts_unless_the_reference_leaves_it_open() {
        let expected = trace(&[(0b11, [1, 2], 0b01)]);
        let lane_1 = Some(Misplacement { pin: 4, wave: 0, lane: 1 });
        assert_eq!(expected.misplacement(&trace(&[(0b11, [7, 2], 0)])), None);
        assert_eq!(expected.misplacement(&trace(&[(0b11, [1, 3], 0)])), lane_1);
        assert_eq!(expected.misplacement(&trace(&[(0b11, [1, 2], 0b10)])), lane_1);
    }
}
