//! Times tight loops in the emulator, beside the interpreter, native code and other emulators.

use std::process::Command;

use wavecheck_launch::{Arg, Launch};
use wavecheck_testkit::pipe;

use crate::LLC;
use crate::clock::fastest;
use crate::support::{machine, one_wave};

/// Programs, separated by colons, that do as many 16x16x16 f16 products as their argument says.
const PEERS: &str = "WAVECHECK_BENCH_PEERS";
const ROUNDS: u32 = 20_000;
/// Enough to hide the clock's ticks and the start of a process.
const NATIVE_ROUNDS: u32 = 60_000_000;
const PEER_ROUNDS: u32 = 160_000;
/// 0, 1, -1, 2 and 0.5 as f16, whose products sum exactly.
const EXACT_HALVES: [u16; 5] = [0, 0x3c00, 0xbc00, 0x4000, 0x3800];

/// Nanoseconds per round, and the output.
struct Timing {
    emulated: f64,
    interpreted: f64,
    output: Vec<u8>,
}

pub fn integers() {
    let launch = one_wave(vec![Arg::Buffer(vec![0; 256]), Arg::Value(ROUNDS.to_le_bytes().into())]);
    let Timing { emulated, interpreted, output } = time(include_str!("../kernels/alu-loop.ll"), &launch);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alu-loop");
    let program = path.to_str().unwrap();
    let flags = ["-O3", "-march=native", "-xc", "-", "-o", program];
    pipe("clang-22", &flags, include_str!("../kernels/alu-loop.c")).unwrap();
    assert_eq!(output, run(program, ROUNDS));
    let native = nanoseconds_per_round(program, NATIVE_ROUNDS);

    println!("  emulator: {:.1} times native ({emulated:.1} and {native:.1} ns a round)", emulated / native);
    println!("  interpreter: {:.2} times the emulator ({interpreted:.1} ns)", interpreted / emulated);
}

pub fn products() {
    let halves = EXACT_HALVES.iter().cycle().take(256);
    let factor = Arg::Buffer(halves.flat_map(|half| half.to_le_bytes()).collect());
    let rounds = Arg::Value(ROUNDS.to_le_bytes().into());
    let launch = one_wave(vec![Arg::Buffer(vec![0; 1024]), factor.clone(), factor, rounds]);
    let emulated = time(include_str!("../kernels/mfma-loop.ll"), &launch).emulated;
    println!("  emulator: {:.2} million products a second", 1e3 / emulated);
    for peer in std::env::var(PEERS).unwrap_or_default().split_terminator(':') {
        let theirs = nanoseconds_per_round(peer, PEER_ROUNDS);
        println!("  {:.1} times as fast as {peer} ({:.3} million)", theirs / emulated, 1e3 / theirs);
    }
}

fn time(ir: &str, launch: &Launch) -> Timing {
    let assembly = pipe(LLC, &[&format!("-mcpu={}", machine().target)], ir).unwrap();
    let assembly = wavecheck_isa::parse(&assembly, None).unwrap();
    let emulator = wavecheck_emulator::Program::load(&assembly);
    let interpreter = crate::support::reference(&wavecheck_case::read_ir(ir).unwrap());
    let emulate = || emulator.run(launch, &Default::default()).unwrap();
    let interpret = || interpreter.run(launch, &Default::default()).unwrap();
    assert!(interpret().expected.mismatches(&emulate()).is_empty());
    let per_round = |seconds: f64| seconds * 1e9 / f64::from(ROUNDS);
    Timing {
        emulated: per_round(fastest(50, || drop(emulate()))),
        interpreted: per_round(fastest(50, || drop(interpret()))),
        output: emulate().buffers.remove(0).bytes,
    }
}

/// The time that a program takes for each round, less what it takes to start.
fn nanoseconds_per_round(program: &str, rounds: u32) -> f64 {
    let [start, whole] = [1, rounds].map(|rounds| fastest(3, || drop(run(program, rounds))));
    (whole - start) * 1e9 / f64::from(rounds)
}

fn run(program: &str, rounds: u32) -> Vec<u8> {
    let output = Command::new(program).arg(rounds.to_string()).output().unwrap();
    assert!(output.status.success(), "{program} failed");
    output.stdout
}
