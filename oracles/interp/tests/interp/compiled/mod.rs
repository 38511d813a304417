//! Intrinsics compiled by LLVM and emulated, against the interpreter.

mod matrix;
mod small_floats;

use wavecheck_isa::Machine;
use wavecheck_launch::{Arg, Launch};

/// A kernel named `k` and its number, which one wave runs. Its first buffer takes the results.
struct Kernel {
    text: String,
    buffers: Vec<Vec<u8>>,
}

/// Compiles the kernels together and runs each both ways. Gives how many bits of each one's results
/// the interpreter left open.
fn assert_agreement(machine: Machine, level: &str, kernels: &[Kernel], declarations: &str) -> Vec<u32> {
    let text = String::from_iter(kernels.iter().map(|kernel| kernel.text.as_str()).chain([declarations]));
    let (cpu, wave) =
        (format!("-mcpu={}", machine.target), format!("-mattr=+wavefrontsize{}", machine.lanes()));
    let arguments = ["-mtriple=amdgcn-amd-amdhsa", &cpu, &wave, level];
    let assembly =
        wavecheck_isa::parse(&wavecheck_testkit::pipe("llc-22", &arguments, &text).unwrap(), None).unwrap();
    let compiled = wavecheck_emulator::Program::load(&assembly);
    let module = wavecheck_ir::parse(&text).unwrap();

    let run = |(number, kernel): (usize, &Kernel)| {
        let args = kernel.buffers.iter().cloned().map(Arg::Buffer).collect();
        let launch = Launch {
            kernel: format!("k{number}"),
            grid: [1; 3],
            block: [machine.lanes(), 1, 1],
            args,
            ..Launch::default()
        };
        let context = format!("on {machine} at {level}:\n{}", kernel.text);
        let function = module.function_named(&launch.kernel).unwrap();
        let reference = wavecheck_interp::Program::load(&module, function, machine).expect(&context);
        let expected = reference.run(&launch, &Default::default()).expect(&context).expected;
        let observed = compiled.run(&launch, &Default::default()).expect(&context);
        assert_eq!(expected.mismatches(&observed).first(), None, "{context}");
        expected.buffers[0].open.iter().map(|byte| byte.count_ones()).sum()
    };
    kernels.iter().enumerate().map(run).collect()
}
