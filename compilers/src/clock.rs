//! Holds a child process to its time limits.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::process::Limits;

/// The time that a child has for one job. Its waits for a core do not count against
/// [`Limits::time`], so that a busy machine does not turn a slow compilation into a hang.
pub(crate) struct Clock {
    start: Instant,
    limits: Limits,
    statistics: PathBuf,
    waited_before: Duration,
}

impl Clock {
    pub fn start(child: &Child, limits: Limits) -> Self {
        Self::reading(format!("/proc/{}/schedstat", child.id()).into(), limits)
    }

    fn reading(statistics: PathBuf, limits: Limits) -> Self {
        Self { start: Instant::now(), limits, waited_before: waited(&statistics), statistics }
    }

    /// The shorter of the limits.
    pub fn limit(&self) -> Duration {
        self.limits.time.min(self.limits.cutoff.unwrap_or(Duration::MAX))
    }

    pub fn is_up(&self) -> bool {
        self.left_after(self.start.elapsed()).is_zero()
    }

    /// The next message, unless the time is up or the sender has gone.
    pub fn receive<T>(&self, messages: &Receiver<T>) -> Option<T> {
        loop {
            match messages.recv_timeout(self.left_after(self.start.elapsed())) {
                Err(RecvTimeoutError::Timeout) if !self.is_up() => {}
                outcome => return outcome.ok(),
            }
        }
    }

    /// How much longer the child certainly has.
    fn left_after(&self, elapsed: Duration) -> Duration {
        if elapsed < self.limit() {
            return self.limit() - elapsed;
        }
        let credit = waited(&self.statistics).saturating_sub(self.waited_before);
        let end = self.limits.time.saturating_add(credit).min(self.limits.cutoff.unwrap_or(Duration::MAX));
        end.saturating_sub(elapsed)
    }
}

/// How long a process has waited for a core. Linux gives it in nanoseconds, as the second field.
fn waited(statistics: &Path) -> Duration {
    let text = fs::read_to_string(statistics).unwrap_or_default();
    Duration::from_nanos(text.split(' ').nth(1).and_then(|field| field.parse().ok()).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_a_core_extend_the_time_but_not_the_cutoff() {
        let (file, seconds) = (tempfile::NamedTempFile::new().unwrap(), Duration::from_secs);
        let left = |cutoff: Option<u64>, waited: u64, elapsed: u64| {
            fs::write(&file, "1 5000000000 1\n").unwrap();
            let limits = Limits { time: seconds(10), cutoff: cutoff.map(seconds), memory: None };
            let clock = Clock::reading(file.path().into(), limits);
            fs::write(&file, format!("2 {}000000000 2\n", 5 + waited)).unwrap();
            clock.left_after(seconds(elapsed)).as_secs()
        };
        assert_eq!([left(None, 0, 4), left(None, 0, 10), left(None, 7, 10), left(None, 7, 17)], [6, 0, 7, 0]);
        assert_eq!([left(Some(12), 7, 10), left(Some(3), 7, 1), left(Some(3), 7, 3)], [2, 2, 0]);
    }
}
