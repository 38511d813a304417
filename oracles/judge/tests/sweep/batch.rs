//! Compiles many kernels in one run of `llc`, and compares the emulator with the interpreter on each.

use wavecheck_isa::Machine;
use wavecheck_launch::{Expected, Launch, Observed};
use wavecheck_testkit::pipe;

use crate::kernel::Kernel;

pub const LLC: &str = "llc-22";
pub const OPT: &str = "opt-22";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    O0,
    O2,
    GlobalIsel,
    /// `opt -O2` first. Only cases with fast-math flags take it, since it is they that let it change results.
    Optimized,
}

impl Pipeline {
    pub const ALL: [Self; 4] = [Self::O0, Self::O2, Self::GlobalIsel, Self::Optimized];

    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::O0 => &["-O0"],
            Self::O2 | Self::Optimized => &["-O2"],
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
    let input = match pipeline {
        Pipeline::Optimized => pipe(OPT, &[&args[..3], &["-S", "-passes=default<O2>"]].concat(), &text),
        _ => Ok(text.clone()),
    };
    let error = match input
        .and_then(|input| pipe(LLC, &args, &input))
        .and_then(|assembly| run(kernels, machine, &text, &assembly))
    {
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
        compare(kernel, &launch, &run.expected, &observed)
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
    let bound = first.outside.map(|(bound, bits)| format!("; {} is not {bound}", bound.show(bits)));
    let (stride, lanes) = (kernel.case.result.stride(), kernel.machine.lanes() as usize);
    let results = observed.buffers[0].bytes.chunks(stride * lanes);
    let is_uniform =
        arg == 0 && results.into_iter().all(|wave| wave.chunks(stride).all(|it| it == &wave[..stride]));
    Err(format!(
        "{} dwords differ; argument {arg} at {offset} should be {:#010x}, is {:#010x} (wrong {:#x}, undefined {:#x}); thread {thread} has {}{}{}",
        mismatches.len(),
        first.expected,
        first.actual,
        first.wrong,
        first.undefined,
        kernel.describe_thread(launch, thread),
        bound.unwrap_or_default(),
        if is_uniform { "; all of a wave's lanes store one value" } else { "" }
    ))
}
