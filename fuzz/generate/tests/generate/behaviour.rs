//! The reference interpreter runs every case to its end, and finds one right answer.

use wavecheck_generate::{Case, Config, Expectation};
use wavecheck_interp::{Options, Program, Run};
use wavecheck_ir::Module;
use wavecheck_launch::{InputSet, Launch, Parameter};

use crate::{cases, parse};

/// The two buffers, then an integer for each other parameter of the kernel.
fn parameters(module: &Module) -> Vec<Parameter> {
    let (_, kernel) = module.kernels().next().expect("a case has a kernel");
    let parameter = |ty: String| match ty.strip_prefix('i').and_then(|bits| bits.parse::<usize>().ok()) {
        Some(bits) => Parameter::Integers { size: bits / 8, count: 1, total: bits / 8 },
        None => Parameter::Buffer,
    };
    kernel.params.iter().map(|param| parameter(module.display_type(param.ty).to_string())).collect()
}

/// Why a case has no single answer on some style of input, if that is so.
fn fault(seed: u64, case: &Case) -> Option<String> {
    let module = parse(seed, case);
    let program = Program::load(&module, module.function_named("k").unwrap(), case.machine).unwrap();
    let parameters = parameters(&module);
    let stop = (0..InputSet::STYLES).find_map(|index| {
        let args = InputSet { seed: case.input_seed, index }.arguments(&parameters);
        let launch =
            Launch { kernel: "k".into(), grid: case.grid, block: case.block, args, ..Launch::default() };
        match program.run(&launch, &Options::default()) {
            Ok(Run { guess: Some(cause), .. }) => Some(cause.to_string()),
            Ok(Run { expected, .. }) => {
                let open =
                    expected.buffers.iter().find_map(|buffer| buffer.open.iter().position(|&bits| bits != 0));
                open.map(|offset| format!("the output is open at byte {offset}"))
            }
            Err(stop) => Some(stop.to_string()),
        }
    });
    stop.map(|stop| format!("seed {seed}: {stop}"))
}

#[test]
fn cases_terminate_without_undefined_behaviour() {
    let config = Config::default();
    let meaningful = cases(1000, &config).filter(|(_, case)| case.expectation != Expectation::Invalid);
    let faults: Vec<_> = meaningful.filter_map(|(seed, case)| fault(seed, &case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
