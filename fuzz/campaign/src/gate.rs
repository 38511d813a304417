//! Rations the work spent on findings that look alike.
//!
//! Batches are let through in their own order, so what a gate admits does not depend on the number
//! of jobs. Only a batch with a finding ever waits, and only for earlier ones to arrive.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use wavecheck_reports::Run;

use crate::batch::Batch;

/// How many findings with one signature are admitted after so many cases. It may grow as a campaign
/// goes on, so that a rare cause cannot hide for ever behind a common one.
pub(crate) type Ration = fn(u64) -> u64;

pub(crate) struct Gate {
    state: Mutex<State>,
    advanced: Condvar,
}

struct State {
    /// Every batch before this one has passed.
    next: u64,
    /// Later batches that had nothing to ask.
    passed_early: BTreeSet<u64>,
    admitted: HashMap<String, u64>,
}

/// One batch's place in the queue. Dropping it lets later ones on, even after an error or a panic.
pub(crate) struct Turn<'a> {
    gate: &'a Gate,
    nth: u64,
}

impl Gate {
    /// A gate that goes on from where a run has got to.
    pub fn resuming(run: &Run) -> Self {
        Self::new(
            run.next_batch,
            run.signatures.iter().map(|(name, it)| (name.clone(), it.examined)).collect(),
        )
    }

    fn new(next: u64, admitted: HashMap<String, u64>) -> Self {
        let state = State { next, passed_early: BTreeSet::new(), admitted };
        Self { state: Mutex::new(state), advanced: Condvar::new() }
    }

    /// Each of a run's batches has to take its turn, once.
    pub fn turn(&self, nth: u64) -> Turn<'_> {
        Turn { gate: self, nth }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    pub fn admits(&self, signature: &str, ration: Ration) -> bool {
        let waited = self.gate.advanced.wait_while(self.gate.lock(), |state| state.next < self.nth);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let admitted = state.admitted.entry(signature.to_owned()).or_default();
        let has_room = *admitted < ration(Batch(self.nth).cases().start);
        *admitted += u64::from(has_room);
        has_room
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let State { next, passed_early, .. } = &mut *self.gate.lock();
        passed_early.insert(self.nth);
        while passed_early.remove(next) {
            *next += 1;
        }
        self.gate.advanced.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_the_earliest_batches_in_whatever_order_they_arrive() {
        let (gate, ration): (_, Ration) = (&Gate::new(0, HashMap::new()), |cases| 2 + cases / 8);
        let admitted: Vec<u64> = std::thread::scope(|scope| {
            let ask = move |nth: u64| {
                let turn = gate.turn(nth);
                (nth != 1 && turn.admits(if nth == 5 { "rare" } else { "common" }, ration)).then_some(nth)
            };
            let threads = Vec::from_iter((0..12).rev().map(|nth| scope.spawn(move || ask(nth))));
            threads.into_iter().rev().filter_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(admitted, [0, 2, 5, 6, 10]);
    }
}
