//! Times an integer loop on gfx942 beside the same work built natively, and prints the ratio.

use std::fs;
use std::process::Command;
use std::time::Instant;

use wavecheck_emulator::{Options, Program};
use wavecheck_launch::{Arg, Launch};
use wavecheck_testkit::{has_tools, pipe, shared};

/// Few enough to fit in a time slice, so that the fastest run's elapsed time is its CPU time.
const EMULATED_ROUNDS: u32 = 5_000;
/// Enough to hide the cost of starting a process.
const NATIVE_ROUNDS: u32 = 30_000_000;

fn nanoseconds_per_round(repeats: u32, rounds: u32, seconds: impl Fn() -> f64) -> f64 {
    (0..repeats).map(|_| seconds()).fold(f64::INFINITY, f64::min) * 1e9 / f64::from(rounds)
}

fn main() {
    if !has_tools(&["llc-22", "clang-22", "bash"]) {
        return;
    }
    let read = |name| fs::read_to_string(shared(name)).unwrap();
    let assembly = pipe("llc-22", &["-mcpu=gfx942"], &read("bench/alu-loop.ll")).unwrap();
    let module = wavecheck_isa::parse(&assembly, None).unwrap();
    let program = Program::load(&module).unwrap();
    let emulated = |rounds: u32| {
        let args = vec![Arg::Buffer(vec![0; 256]), Arg::Value(rounds.to_le_bytes().into())];
        let launch = Launch { kernel: "k".into(), grid: [1; 3], block: [64, 1, 1], lds: 0, args };
        program.run(&launch, &Options::default()).unwrap().buffers.remove(0).bytes
    };

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alu-loop");
    let flags = ["-O3", "-march=native", "-xc", "-", "-o", path.to_str().unwrap()];
    pipe("clang-22", &flags, &read("bench/alu-loop.c")).unwrap();
    let expected = Command::new(&path).arg(EMULATED_ROUNDS.to_string()).output().unwrap().stdout;
    assert_eq!(emulated(EMULATED_ROUNDS), expected);

    let emulated = nanoseconds_per_round(400, EMULATED_ROUNDS, || {
        let start = Instant::now();
        emulated(EMULATED_ROUNDS);
        start.elapsed().as_secs_f64()
    });
    let native = nanoseconds_per_round(5, NATIVE_ROUNDS, || {
        let script = format!("LC_ALL=C TIMEFORMAT=%3U; {{ time \"$0\" {NATIVE_ROUNDS} >/dev/null; }} 2>&1");
        pipe("bash", &["-c", &script, path.to_str().unwrap()], "").unwrap().trim().parse().unwrap()
    });
    println!("emulated {emulated:.1} ns a round, native {native:.1} ns: {:.1} times", emulated / native);
}
