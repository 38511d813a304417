//! Compiles many kernels in one run of `llc`, and compares the emulator with the interpreter on each.

use wavecheck_isa::Machine;
use wavecheck_launch::{ElementType, Expectation, Expected, Launch, Observed};
use wavecheck_testkit::pipe;

use crate::kernel::Kernel;

pub const LLC: &str = "llc-22";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    O0,
    O2,
    GlobalIsel,
}

impl Pipeline {
    pub const ALL: [Self; 3] = [Self::O0, Self::O2, Self::GlobalIsel];

    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::O0 => &["-O0"],
            Self::O2 => &["-O2"],
            // What GlobalISel cannot select falls back to SelectionDAG.
            Self::GlobalIsel => &["-O2", "-global-isel", "-global-isel-abort=0"],
        }
    }
}

pub enum Outcome {
    Agrees,
    /// `llc` gave no code to compare.
    NotCompiled(String),
    Disagrees(String),
}

/// The outcome of each kernel, in order.
pub fn judge(kernels: &[Kernel], machine: Machine, pipeline: Pipeline) -> Vec<Outcome> {
    let text: String = kernels.iter().map(Kernel::text).collect();
    let (mcpu, wave) =
        (format!("-mcpu={}", machine.target), format!("-mattr=+wavefrontsize{}", machine.lanes()));
    let args = [&["-mtriple=amdgcn-amd-amdhsa", &mcpu, &wave], pipeline.flags()].concat();
    let error = match pipe(LLC, &args, &text).and_then(|assembly| run(kernels, machine, &text, &assembly)) {
        Ok(outcomes) => return outcomes,
        Err(error) => error,
    };
    if let [_] = kernels {
        let pass =
            error.lines().rfind(|line| line.contains("Running pass")).filter(|_| error.starts_with("PLEASE"));
        let summary = pass.or(error.lines().next()).unwrap_or_default().chars().take(200).collect();
        return vec![if error.starts_with(UNREADABLE) {
            Outcome::Disagrees(summary)
        } else {
            Outcome::NotCompiled(summary)
        }];
    }
    // The message usually names the kernel at fault.
    let cuts = match kernels.iter().position(|kernel| error.contains(&kernel.name())) {
        Some(culprit) => [culprit, culprit + 1],
        None => [kernels.len() / 2; 2],
    };
    let parts = [&kernels[..cuts[0]], &kernels[cuts[0]..cuts[1]], &kernels[cuts[1]..]];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .flat_map(|part| judge(part, machine, pipeline))
        .collect()
}

const UNREADABLE: &str = "the assembly cannot be loaded";

fn run(kernels: &[Kernel], machine: Machine, text: &str, assembly: &str) -> Result<Vec<Outcome>, String> {
    let unreadable = |line: u32, error: &dyn std::fmt::Display| {
        let earlier: Vec<_> = assembly.lines().take(line as usize).collect();
        let function = earlier.iter().rfind(|line| line.contains("Begin function")).unwrap_or(&"");
        format!("{UNREADABLE}: {}\n{function}", error.to_string().replace('\n', " "))
    };
    let module = wavecheck_isa::parse(assembly, Some(machine.target))
        .map_err(|error| unreadable(error.line, &error))?;
    let emulator = wavecheck_emulator::Program::load(&module);
    if let Some(error) = emulator.unsupported(0..module.insts.len()) {
        return Err(unreadable(error.causes[0].line, &error));
    }
    let ir = wavecheck_ir::parse(text).unwrap();
    let outcome = |kernel: &Kernel| {
        let launch = kernel.launch();
        let run = wavecheck_interp::Program::load(&ir, ir.function_named(&launch.kernel).unwrap(), machine)
            .and_then(|reference| reference.run(&launch, &Default::default()))
            .map_err(|stop| format!("reference: {stop}"))?;
        run.guess.map_or(Ok(()), |guess| Err(format!("reference: {guess}")))?;
        let observed =
            emulator.run(&launch, &Default::default()).map_err(|stop| format!("emulator: {stop}"))?;
        match kernel.case.tolerance {
            Some(tolerance) => compare_roughly(kernel, &launch, run.expected, &observed, tolerance),
            None => compare(kernel, &launch, &run.expected, &observed),
        }
    };
    Ok(kernels
        .iter()
        .map(|kernel| outcome(kernel).map_or_else(Outcome::Disagrees, |()| Outcome::Agrees))
        .collect())
}

fn compare(kernel: &Kernel, launch: &Launch, expected: &Expected, observed: &Observed) -> Result<(), String> {
    let mismatches = expected.mismatches(observed);
    let Some(first) = mismatches.first() else { return Ok(()) };
    let (arg, offset, thread) = (first.arg, first.offset, kernel.thread_at(first.arg, first.first_byte()));
    Err(format!(
        "{} dwords differ; argument {arg} at {offset} should be {:#010x}, is {:#010x} (wrong {:#x}, undefined {:#x}); thread {thread} has {}",
        mismatches.len(),
        first.expected,
        first.actual,
        first.wrong,
        first.undefined,
        kernel.describe_thread(launch, thread)
    ))
}

fn compare_roughly(
    kernel: &Kernel,
    launch: &Launch,
    mut expected: Expected,
    observed: &Observed,
    tolerance: f64,
) -> Result<(), String> {
    let (element, rounding) = match kernel.case.result.element() {
        "half" => (ElementType::F16, 4e-3),
        "bfloat" => (ElementType::Bf16, 3e-2),
        "float" => (ElementType::F32, 0.0),
        _ => (ElementType::F64, 0.0),
    };
    let (bytes, tolerance) = (expected.buffers.swap_remove(0).bytes, tolerance + rounding);
    let expectation = Expectation { arg: 0, bytes, element, rtol: tolerance, atol: tolerance };
    let deviations = expectation.deviations(&observed.buffers[0].bytes, &observed.buffers[0].undefined);
    deviations.first().map_or(Ok(()), |first| {
        Err(format!("{first}; {}", kernel.describe_thread(launch, kernel.thread_at(0, first.offset))))
    })
}
