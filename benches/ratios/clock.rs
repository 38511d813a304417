//! Measures CPU time.

use rustix::time::{ClockId, clock_gettime};

/// CPU seconds, in user and system mode.
#[derive(Clone, Copy)]
pub struct Spent {
    pub here: f64,
    /// By the children that have ended. This counts in clock ticks.
    pub in_children: f64,
}

impl Spent {
    pub fn on(work: impl FnOnce()) -> Self {
        let before = Self::so_far();
        work();
        let after = Self::so_far();
        Self { here: after.here - before.here, in_children: after.in_children - before.in_children }
    }

    pub fn total(self) -> f64 {
        self.here + self.in_children
    }

    fn so_far() -> Self {
        let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
        // `cutime` and `cstime` are fields 16 and 17 in proc_pid_stat(5), and the name is field 2.
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(13).take(2);
        let ticks: f64 = fields.map(|field| field.parse::<f64>().unwrap()).sum();
        let here = clock_gettime(ClockId::ProcessCPUTime);
        Self {
            here: here.tv_sec as f64 + here.tv_nsec as f64 / 1e9,
            in_children: ticks / rustix::param::clock_ticks_per_second() as f64,
        }
    }
}

/// The CPU seconds of the fastest of several runs.
pub fn fastest(runs: u32, work: impl Fn()) -> f64 {
    (0..runs).map(|_| Spent::on(&work).total()).fold(f64::INFINITY, f64::min)
}
