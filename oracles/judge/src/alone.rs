//! The oracles one at a time, on a file that has nothing to be compared with but its launch file.

use wavecheck_emulator::{self as emulator, Stop};
use wavecheck_interp as interp;
use wavecheck_isa as isa;
use wavecheck_launch::{Expectation, Launch, LaunchFile, Observed, ObservedBuffer};
use wavecheck_verifier::{self as verifier, Facts, Violation};

use crate::execution::{at_line, deviation, explained, fault_of, unsupported_by_emulator};
use crate::finding::{Fault, Judgement, Kind};
use crate::judge::JudgeError;
use crate::launches::assembly_trials;
use crate::subject::Subject;

/// What running a file gave.
#[derive(Debug, Default)]
pub struct Outcome {
    pub judgement: Judgement,
    /// The first launch that ran to its end, and its buffers afterwards.
    pub result: Option<(Launch, Observed)>,
}

/// Receives a line for each instruction that runs.
pub type Tracer<'a> = Option<&'a mut dyn FnMut(&str)>;

/// The static checks. Every violation is listed, not one of each kind.
pub fn verify(name: &str, assembly: &isa::Module) -> Judgement {
    let mut judgement = Judgement::default();
    for violation in verifier::verify(assembly, &Facts::default()) {
        judgement.findings.push(Fault::from(violation).attributed(name, assembly.machine.target));
    }
    if !assembly.unknown.is_empty() {
        let mut seen = std::collections::HashSet::new();
        let firsts = assembly.unknown.iter().filter(|unknown| seen.insert(&unknown.name));
        let names: Vec<_> =
            firsts.map(|unknown| format!("{} (line {})", unknown.name, unknown.line)).collect();
        judgement.doubt(format!("unknown instructions: {}", names.join(", ")));
    } else if assembly.insts.is_empty() {
        judgement.doubt("there are no instructions to check".into());
    }
    judgement
}

impl From<Violation> for Fault {
    fn from(Violation { line, kind, message, .. }: Violation) -> Self {
        let kind = match kind {
            verifier::Kind::Liveness => Kind::Liveness,
            verifier::Kind::Resource => Kind::Resource,
            verifier::Kind::Sync => Kind::Sync,
            verifier::Kind::InvalidCode => Kind::InvalidCode,
        };
        at_line(kind, format!("line {line}: {message}"), line)
    }
}

/// Emulates assembly on its launch file, or else on the first set of seeded inputs that suits it.
pub fn run_assembly(
    name: &str,
    assembly: &isa::Module,
    file: Option<&LaunchFile>,
    max_steps: u64,
    mut tracer: Tracer,
) -> Result<Outcome, JudgeError> {
    let trials = assembly_trials(assembly, file.map(|file| &file.launch)).map_err(JudgeError::Launch)?;
    let program = match emulator::Program::load(assembly) {
        Ok(program) => program,
        Err(unsupported) => return Ok(Outcome::doubtful(unsupported_by_emulator(&unsupported))),
    };
    let options = emulator::Options { max_steps };
    let mut first_failure = None;
    for launch in trials.into_iter().map(|trial| trial.launch) {
        let run = match &mut tracer {
            Some(tracer) => program.trace(&launch, &options, tracer),
            None => program.run(&launch, &options),
        };
        let mut outcome = Outcome::default();
        let mut add = |fault| outcome.judgement.add(fault, name, assembly.machine.target);
        match run {
            Ok(observed) => {
                let explain = |arg, byte| program.explain(&launch, &options, arg, byte);
                expectations(file)
                    .iter()
                    .filter_map(|it| deviation(it, &observed, explain))
                    .for_each(&mut add);
                undefined_output(&observed, file, explain).map(add);
                return Ok(Outcome { result: Some((launch, observed)), ..outcome });
            }
            Err(Stop::BadLaunch(why)) => return Err(JudgeError::Launch(why)),
            Err(stop) => match fault_of(stop, &program, &launch, &options) {
                // Seeded inputs can send a correct kernel anywhere.
                Ok(fault) if fault.kind == Kind::WrongCode && file.is_none() => {
                    outcome
                        .judgement
                        .doubt(format!("seeded inputs do not suit the kernel: {}", fault.message));
                }
                Ok(fault) if file.is_none() && may_want_dynamic_lds(assembly, &launch, &fault) => {
                    outcome.judgement.doubt(format!("{}; a launch file's `lds` gives more", fault.message));
                }
                Ok(fault) => {
                    add(fault);
                    return Ok(outcome);
                }
                Err(why) => outcome.judgement.doubt(why),
            },
        }
        first_failure.get_or_insert(outcome);
    }
    Ok(first_failure.unwrap_or_else(|| Outcome::doubtful("there is no kernel to run".into())))
}

/// Whether a kernel ran out of LDS, and either has none of its own or takes some as an argument.
fn may_want_dynamic_lds(assembly: &isa::Module, launch: &Launch, fault: &Fault) -> bool {
    let is_dynamic = |kernel: &isa::Kernel| {
        let mut args = kernel.metadata.iter().flat_map(|metadata| &metadata.args);
        kernel.descriptor.group_segment_fixed_size == 0 || args.any(|arg| arg.value_kind.contains("dynamic_"))
    };
    fault.kind == Kind::Resource
        && fault.message.contains("LDS address")
        && assembly.kernel(&launch.kernel).is_some_and(is_dynamic)
}

/// Where no launch file says which outputs matter, they all do.
fn undefined_output(
    observed: &Observed,
    file: Option<&LaunchFile>,
    explain: impl Fn(usize, usize) -> Option<emulator::Explanation>,
) -> Option<Fault> {
    observed.buffers.iter().filter(|_| expectations(file).is_empty()).find_map(|buffer| {
        let byte = buffer.undefined.iter().position(|&bits| bits != 0)?;
        let what = format!("buffer {}, byte {byte} is undefined", buffer.arg);
        Some(explained(Kind::Liveness, &what, 1, explain(buffer.arg, byte)))
    })
}

/// Interprets IR on its launch file, or else on the first set of seeded inputs that suits it.
pub fn run_ir(name: &str, subject: &Subject, mut tracer: Tracer) -> Result<Outcome, JudgeError> {
    let module = subject.module.as_ref().map_err(|error| JudgeError::Ir(error.clone()))?;
    let program = interp::Program::load(module, subject.machine);
    let options = interp::Options { max_steps: subject.max_steps, ..interp::Options::default() };
    let mut first_failure = None;
    for launch in subject.trials(module).map_err(JudgeError::Launch)?.into_iter().map(|trial| trial.launch) {
        let run = match &mut tracer {
            Some(tracer) => program.trace(&launch, &options, tracer),
            None => program.run(&launch, &options),
        };
        match run {
            Ok(run) => {
                let buffers = run.expected.buffers.into_iter();
                let buffers =
                    buffers.map(|it| ObservedBuffer { arg: it.arg, bytes: it.bytes, undefined: Vec::new() });
                let observed = Observed { buffers: buffers.collect(), ..Observed::default() };
                let mut judgement = Judgement::default();
                for expectation in expectations(subject.launch_file.as_ref()) {
                    let buffer = observed.buffers.iter().find(|buffer| buffer.arg == expectation.arg);
                    let deviations = expectation.deviations(buffer.map_or(&[], |buffer| &buffer.bytes), &[]);
                    if let Some(first) = deviations.first() {
                        let message =
                            format!("buffer {}, {first}; {} differ", expectation.arg, deviations.len());
                        judgement.add(Fault::new(Kind::WrongCode, message), name, subject.machine.target);
                    }
                }
                return Ok(Outcome { judgement, result: Some((launch, observed)) });
            }
            Err(interp::Stop::BadLaunch(why)) => return Err(JudgeError::Launch(why)),
            Err(stop) => _ = first_failure.get_or_insert(stop.to_string()),
        }
    }
    Ok(Outcome::doubtful(first_failure.unwrap_or_else(|| "there is no kernel to run".into())))
}

fn expectations(file: Option<&LaunchFile>) -> &[Expectation] {
    file.map_or(&[], |file| &file.expect)
}

impl Outcome {
    fn doubtful(why: String) -> Self {
        Self { judgement: Judgement { doubts: vec![why], ..Judgement::default() }, result: None }
    }
}
