//! One C program, as several compilers build it for every target.

use wavecheck_emulator::{Options, Program};
use wavecheck_isa::{Machine, Target};
use wavecheck_launch::{Arg, Launch};
use wavecheck_testkit::{has_tools, pipe};

const SOURCE: &str = include_str!("fixtures/stress.c");

fn expected() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("host");
    let program = program.to_str().unwrap();
    pipe("clang-22", &["-xc", "-", "-o", program], SOURCE).unwrap();
    pipe(program, &[], "")
        .unwrap()
        .lines()
        .flat_map(|line| line.parse::<u32>().unwrap().to_le_bytes())
        .collect()
}

fn check(machines: impl Iterator<Item = Machine>, flags: &[&str]) {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let expected = expected();
    let args = vec![Arg::Buffer(vec![0; expected.len()])];
    let launch = Launch {
        kernel: "k".into(),
        grid: [1; 3],
        block: [expected.len() as u32 / 4, 1, 1],
        args,
        ..Launch::default()
    };
    for machine in machines {
        let cpu = format!("-mcpu={}", machine.target);
        let wave = if machine.lanes() == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let common = ["--target=amdgcn-amd-amdhsa", "-nogpulib", &cpu, wave, "-S", "-o-", "-xc", "-"];
        let assembly = pipe("clang-22", &[flags, &common].concat(), SOURCE).unwrap();
        let module = wavecheck_isa::parse(&assembly, None).unwrap();
        let outcome = Program::load(&module).run(&launch, &Options::default());
        let buffer = outcome.unwrap_or_else(|stop| panic!("{machine}: {stop}")).buffers.remove(0);
        assert_eq!((&buffer.bytes, &buffer.undefined), (&expected, &Vec::new()), "{machine}");
    }
}

#[test]
fn optimised() {
    check(Machine::exemplars(), &["-O2"]);
}

#[test]
fn unoptimised() {
    check(Target::EXEMPLARS.into_iter().map(Machine::new), &["-O0"]);
}

#[test]
fn with_long_branches_and_sgprs_spilled_to_memory() {
    let flags = ["-O1", "-mllvm", "-amdgpu-s-branch-bits=6", "-mllvm", "-amdgpu-spill-sgpr-to-vgpr=0"];
    check(Target::EXEMPLARS.into_iter().map(Machine::new), &flags);
}

#[test]
fn through_global_isel() {
    check(Target::EXEMPLARS.into_iter().map(Machine::new), &["-O0", "-mllvm", "-global-isel"]);
}
