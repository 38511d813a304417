//! How a campaign's rate grows with its jobs, and the memory that it takes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

const CASES: u32 = 3_000;

pub fn scaling() {
    let [(one, memory), (two, _)] = [1, 2].map(campaign);
    println!("  two jobs: {:.2} times the rate of one ({two:.0} and {one:.0} cases/s)", two / one);
    let apart: f64 = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| campaign(1).0)).map(|it| it.join().unwrap()).iter().sum()
    });
    println!("  two separate campaigns, for what the machine allows: {:.2} times", apart / one);
    println!("  peak memory with one job: {memory} MiB");
}

/// Cases per second of elapsed time, and the peak resident memory in MiB.
fn campaign(jobs: u32) -> (f64, u64) {
    let (out, start) = (tempfile::tempdir().unwrap(), Instant::now());
    let options = format!("fuzz --compiler embedded --seed 1 --cases {CASES} --jobs {jobs} --out");
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
    command.args(options.split(' ')).arg(out.path()).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut child, mut peak) = (command.spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        peak = peak_kibibytes(child.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(20));
    }
    assert!(child.wait().unwrap().success());
    (f64::from(CASES) / start.elapsed().as_secs_f64(), peak >> 10)
}

fn peak_kibibytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
