//! The reference interpreter runs every case to its end, and finds one right answer.

use wavecheck_case::Promise;
use wavecheck_generate::{Case, Config, Feature};
use wavecheck_interp::{Options, Program, Run};
use wavecheck_ir::{Module, Param};
use wavecheck_launch::{InputSet, Launch, Parameter};

use crate::{cases, parse};

/// The features whose results the IR need not fix to the bit.
const LOOSE: [Feature; 4] =
    [Feature::FastMath, Feature::Transcendental, Feature::FloatInstruction, Feature::FlushedDenormals];

/// The two buffers, and then any bytes, but for zeros where an `i1` may be.
fn parameters(module: &Module) -> Vec<Parameter> {
    let parameter = |(index, param): (usize, &Param)| {
        let ty = param.attrs.ty("byref").unwrap_or(param.ty);
        let size = module.types.alloc_size(ty) as usize;
        match index {
            0 | 1 => Parameter::Buffer,
            _ if module.types.is_aggregate(ty) || module.types.bits(ty) == 1 => Parameter::Other(size),
            _ => Parameter::Integers { size: 1, count: size, total: size },
        }
    };
    module[module.function_named("k").unwrap()].params.iter().enumerate().map(parameter).collect()
}

/// Why a case has no single answer on some style of input, if that is so.
fn fault(seed: u64, case: &Case) -> Option<String> {
    let module = parse(seed, case);
    let program = Program::load(&module, module.function_named("k").unwrap(), case.machine).unwrap();
    let parameters = parameters(&module);
    let stop = (0..InputSet::STYLES).find_map(|index| {
        let args = InputSet { seed: case.header.seed, index }.arguments(&parameters);
        let (grid, block) = (case.header.grid.unwrap(), case.header.block.unwrap());
        let launch = Launch { kernel: "k".into(), grid, block, lds: 16 << 10, args, ..Launch::default() };
        match program.run(&launch, &Options::default()) {
            Ok(Run { guess: Some(cause), .. }) => Some(cause.to_string()),
            Ok(_) if LOOSE.iter().any(|&feature| case.features.contains(feature)) => None,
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
    let config = Config { is_for_llvm: true, ..Config::default() };
    let meaningful = cases(1000, &config).filter(|(_, case)| case.promise() != Promise::Invalid);
    let faults: Vec<_> = meaningful.filter_map(|(seed, case)| fault(seed, &case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
