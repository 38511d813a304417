//! The oracles one at a time, on a file that has nothing to be compared with but its launch file.

use std::collections::BTreeMap;

use wavecheck_case::{Header, Subject};
use wavecheck_emulator::{self as emulator, Stop};
use wavecheck_findings::{Breach, FunctionJudgement, Judgement, Kind, Reason, ReasonId, Rule};
use wavecheck_interp as interp;
use wavecheck_isa::{self as isa, Kernel, KernelArg};
use wavecheck_launch::{Expectation, Launch, LaunchFile, Observed, ObservedBuffer, Parameter};
use wavecheck_object::Places;
pub use wavecheck_verifier::Source;
use wavecheck_verifier::{self as verifier, Facts};

use crate::execution::{breach_of, cannot_emulate, deviation, explained};
use crate::inputs::shape::DEFAULT_BLOCK;
use crate::inputs::{Runner, Unsuitable, sets};
use crate::judge::{Judge, JudgeError};
use crate::oracles::breach;
use crate::shipped::locate;

/// What running a file gave.
#[derive(Debug, Default)]
pub struct Outcome {
    pub judgement: Judgement,
    /// The first launch that ran to its end, and its buffers afterwards.
    pub result: Option<(Launch, Observed)>,
}

/// Receives a line for each instruction that runs.
pub type Tracer<'a> = Option<&'a mut dyn FnMut(&str)>;

/// The verifier's reports of one rule.
pub struct Group {
    pub rule: Rule,
    pub source: Source,
    /// If not, the hardware does not need the rule here, and the reports are remarks.
    pub is_finding: bool,
    /// Each one's function, if its message does not name that, and its message.
    pub reports: Vec<(Option<String>, String)>,
}

/// The static checks on some assembly, given with its text. Every violation is listed, not one of each kind.
pub fn verify(name: &str, (text, assembly): (&str, &isa::Module)) -> (Judgement, Vec<Group>) {
    let (report, places) = (verifier::examine(assembly, &Facts::default()), Places::of(text));
    let functions =
        assembly.functions.iter().map(|function| FunctionJudgement::new(&function.name)).collect();
    let mut judgement = Judgement { functions, ..Judgement::default() };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for mut violation in report.violations {
        // No guide has this rule, and hand-written kernels that ship do not keep it.
        violation.only_llvm_asks |=
            matches!(violation.rule, Rule::ReplaySourceOverwritten | Rule::ReplaySourceOverwrittenByMatrix);
        let (index, is_remark, source) =
            (violation.function, violation.only_llvm_asks, violation.source.clone());
        let (function, breach) =
            (index.map(|index| assembly.functions[index].name.as_str()), breach(violation));
        groups.entry((is_remark, breach.rule.kind(), breach.rule, source)).or_default().push(match &places {
            Some(places) => (None, places.put_in(&breach.message)),
            None => (function.filter(|name| !name.is_empty()).map(Into::into), breach.message.clone()),
        });
        if is_remark {
            judgement.remarks.push(breach.message);
            continue;
        }
        index.into_iter().for_each(|index| judgement.functions[index].has_finding = true);
        judgement.findings.push(breach.attributed(name, assembly.machine.target.name(), function));
    }
    for (index, (function, code)) in judgement.functions.iter_mut().zip(&assembly.functions).enumerate() {
        let unknown =
            assembly.insts[code.insts.clone()].iter().filter(|inst| inst.opcode == isa::Opcode::Unknown);
        let mut seen = rustc_hash::FxHashSet::default();
        let unknown = unknown.filter_map(|inst| assembly.unknown.get(inst.operands.first()?.imm()? as usize));
        let names = Vec::from_iter(
            unknown.filter(|it| seen.insert(&it.name)).map(|it| format!("{} (line {})", it.name, it.line)),
        );
        if !names.is_empty() {
            function.add_reason(
                ReasonId::UnknownInstruction
                    .because(format_args!("unknown instructions: {}", names.join(", "))),
            );
        } else if report.unchecked.binary_search(&index).is_ok() && !function.has_finding {
            function.add_reason(
                ReasonId::UnknownInstruction
                    .because("the verifier cannot follow all the code that it can reach"),
            );
        }
    }
    if assembly.insts.is_empty() {
        judgement =
            Judgement::inconclusive([], ReasonId::NothingToRun.because("there are no instructions to check"));
    }
    locate(&mut judgement, text);
    let group = |((is_remark, _, rule, source), reports): ((bool, _, _, _), _)| Group {
        rule,
        source,
        is_finding: !is_remark,
        reports,
    };
    (judgement, groups.into_iter().map(group).collect())
}

/// Emulates assembly on its launch file, or else on the first set of seeded inputs that suits it.
/// The header gives the grid, the block and the dynamic LDS where the file does not. After it comes the cluster.
pub fn run_assembly(
    name: &str,
    (text, assembly): (&str, &isa::Module),
    launch: (Option<&LaunchFile>, &Header, Option<[u32; 3]>),
    max_steps: u64,
    tracer: Tracer,
) -> Result<Outcome, JudgeError> {
    let mut outcome = match (Places::of(text), tracer) {
        (Some(places), Some(tracer)) => {
            emulate(name, assembly, launch, max_steps, Some(&mut |line| tracer(&places.put_in(line))))
        }
        (_, tracer) => emulate(name, assembly, launch, max_steps, tracer),
    }?;
    locate(&mut outcome.judgement, text);
    Ok(outcome)
}

fn emulate(
    name: &str,
    assembly: &isa::Module,
    (file, shape, cluster): (Option<&LaunchFile>, &Header, Option<[u32; 3]>),
    max_steps: u64,
    mut tracer: Tracer,
) -> Result<Outcome, JudgeError> {
    let launches = assembly_launches(assembly, file, shape).map_err(JudgeError::Launch)?;
    let (program, options) = (
        emulator::Program::load(assembly),
        emulator::Options { cluster, ..emulator::Options::new(max_steps) },
    );
    let expect = file.map_or(&[][..], |file| &file.expect);
    let outcome = |launch: &Launch, breaches, reason| Outcome {
        judgement: judgement(name, assembly.machine.target, &launch.kernel, breaches, reason),
        result: None,
    };
    let mut first_failure = None;
    for mut launch in launches {
        cluster.into_iter().for_each(|cluster| launch.fill_clusters(cluster));
        let run = match &mut tracer {
            Some(tracer) => program.trace(&launch, &options, tracer),
            None => program.run(&launch, &options),
        };
        let reason = match run {
            Ok(observed) => {
                let explain = |arg, byte| program.explain(&launch, &options, arg, byte);
                let deviations = expect.iter().filter_map(|it| deviation(it, &observed, explain));
                let breaches =
                    deviations.chain(undefined_output(&launch, &observed, expect, explain)).collect();
                let mut outcome = outcome(&launch, breaches, None);
                outcome.judgement.functions[0].compared = if expect.is_empty() { 0.0 } else { 1.0 };
                return Ok(Outcome { result: Some((launch, observed)), ..outcome });
            }
            Err(Stop::BadLaunch(why)) => return Err(JudgeError::Launch(why)),
            Err(Stop::Unsupported(met)) => {
                let code = assembly
                    .kernel(&launch.kernel)
                    .map(|kernel| assembly.functions[kernel.function].insts.clone());
                cannot_emulate(
                    ReasonId::UnknownInstruction,
                    &code.and_then(|code| program.unsupported(code)).unwrap_or(met),
                )
            }
            Err(stop) => match breach_of(stop, &program, &launch, &options) {
                // Seeded inputs can send a correct kernel anywhere.
                Ok(breach) if breach.rule.kind() == Kind::WrongCode && file.is_none() => {
                    ReasonId::UnsuitableInputs
                        .because(format_args!("seeded inputs do not suit the kernel: {}", breach.message))
                }
                Ok(breach)
                    if breach.rule == Rule::LdsOutOfRange
                        && file.is_none()
                        && may_want_dynamic_lds(assembly, &launch) =>
                {
                    ReasonId::UnsuitableInputs
                        .because(format_args!("{}; a launch file's `lds` gives more", breach.message))
                }
                Ok(breach) => return Ok(outcome(&launch, vec![breach], None)),
                Err(reason) => reason,
            },
        };
        first_failure.get_or_insert(outcome(&launch, Vec::new(), Some(reason)));
    }
    Ok(first_failure.unwrap_or_else(nothing_to_run))
}

/// The launches of every kernel in a file of assembly, as its metadata describes them.
fn assembly_launches(
    assembly: &isa::Module,
    file: Option<&LaunchFile>,
    shape: &Header,
) -> Result<Vec<Launch>, String> {
    let seeded = |kernel: &Kernel| {
        let missing = || {
            format!("`{}` has no metadata that lists its arguments: give them all in --launch", kernel.name)
        };
        let metadata = kernel.metadata.as_ref().ok_or_else(missing)?;
        let parameter = |arg: &KernelArg| match (arg.value_kind.as_str(), arg.size as usize) {
            ("global_buffer", _) => Parameter::Buffer,
            ("by_value", size @ ..=8) => Parameter::Integers { size, count: 1, total: size },
            (_, size) => Parameter::Other(size),
        };
        let parameters: Vec<_> = metadata.args.iter().filter(|arg| !arg.is_hidden()).map(parameter).collect();
        // Metadata gives the largest size of all to a kernel that declares none.
        let declared = Some(metadata.max_flat_workgroup_size).filter(|size| (1..1024).contains(size));
        let block = metadata.reqd_workgroup_size.unwrap_or([declared.unwrap_or(DEFAULT_BLOCK), 1, 1]);
        let lds = shape.lds.unwrap_or(0);
        let launch = |index| Launch { lds, ..sets::launch(&kernel.name, block, &parameters, shape, index) };
        Ok::<_, String>(Vec::from_iter(shape.input_sets().into_iter().map(launch)))
    };
    let Some(file) = file else {
        return Ok(assembly.kernels.iter().map(seeded).collect::<Result<Vec<_>, _>>()?.concat());
    };
    let names = Vec::from_iter(assembly.kernels.iter().map(|kernel| kernel.name.as_str())).join(", ");
    let kernel = match (assembly.kernel(&file.spec.kernel), &assembly.kernels[..], file.spec.kernel.as_str())
    {
        (Some(kernel), ..) | (None, [kernel], "") => kernel,
        (None, [], _) => return Err("the program has no kernel to launch".into()),
        (None, _, "") => return Err(format!("the launch must name a kernel: {names}")),
        (None, _, wanted) => return Err(format!("there is no kernel `{wanted}`; the kernels are: {names}")),
    };
    let (mut spec, default) = (file.spec.clone(), seeded(kernel).map(|mut launches| launches.remove(0)));
    let count = default.as_ref().map_or(0, |default| default.args.len());
    spec.args.resize(spec.args.len().max(count), None);
    let mut launch = Launch { kernel: kernel.name.clone(), ..spec.build()? };
    for (index, _) in spec.args.iter().enumerate().filter(|(_, given)| given.is_none()) {
        launch.args[index] =
            default.as_ref()?.args.get(index).cloned().ok_or("the launch has too many arguments")?;
    }
    launch.grid = shape.grid.unwrap_or(launch.grid);
    launch.block = match shape.block.or(spec.block.map(|block| block.0)) {
        Some(block) => block,
        None => default.map_or([DEFAULT_BLOCK, 1, 1], |default| default.block),
    };
    Ok(vec![launch])
}

/// Whether a kernel has no LDS of its own, or takes some as an argument.
fn may_want_dynamic_lds(assembly: &isa::Module, launch: &Launch) -> bool {
    assembly.kernel(&launch.kernel).is_some_and(|kernel| {
        let mut args = kernel.metadata.iter().flat_map(|metadata| &metadata.args);
        kernel.descriptor.group_segment_fixed_size == 0 || args.any(|arg| arg.value_kind.contains("dynamic_"))
    })
}

/// Where no launch file says which outputs matter, they all do.
fn undefined_output(
    launch: &Launch,
    observed: &Observed,
    expect: &[Expectation],
    explain: impl Fn(usize, usize) -> Option<emulator::Explanation>,
) -> Option<Breach> {
    observed.buffers.iter().filter(|_| expect.is_empty()).find_map(|buffer| {
        let byte = buffer.undefined.iter().position(|&bits| bits != 0)?;
        let what = format!("{}, byte {byte} is undefined", launch.describe(buffer.arg));
        Some(explained(Rule::UndefinedValue, &what, "stored", 1, explain(buffer.arg, byte)))
    })
}

/// Interprets one function: the launch file's, else the first kernel that runs, else the first other function.
pub fn run_ir(name: &str, subject: &Subject, mut tracer: Tracer) -> Result<Outcome, JudgeError> {
    let judge = Judge::new(subject)?;
    let (source, machine) = (judge.parsed()?, subject.machine);
    let mut candidates = source.launched.map_or_else(|| source.tops(), |launched| vec![launched]);
    candidates.sort_by_key(|&id| !source.module[id].calling_conv.is_kernel());
    let mut first_failure = None;
    for id in candidates {
        let (function, functions) = (&source.module[id].name, source.reachable(&[id]));
        let failure = |reason| Outcome {
            judgement: judgement(name, machine.target, function, Vec::new(), Some(reason)),
            result: None,
        };
        let program = match interp::Program::load(&source.module, id, machine) {
            Ok(program) => program,
            Err(stop) => {
                first_failure.get_or_insert(failure(Unsuitable::from(stop).reason));
                continue;
            }
        };
        let runner =
            Runner::new(subject, &source.module, &functions, (machine, &program), source.launched.is_some());
        let found = runner.find(source.launched.is_some()).map_err(JudgeError::Launch)?;
        // A launch that takes a guess, or misses its expected outputs, is still worth showing.
        let Some(launch) = found.best().map(|attempt| attempt.trial.launch.clone()) else { continue };
        let run = match &mut tracer {
            Some(tracer) => program.trace(&launch, &runner.options, tracer),
            None => program.run(&launch, &runner.options),
        };
        let buffers = match run {
            Ok(run) => run.expected.buffers.into_iter(),
            Err(interp::Stop::BadLaunch(why)) => return Err(JudgeError::Launch(why)),
            Err(stop) => {
                first_failure.get_or_insert(failure(Unsuitable::from(stop).reason));
                continue;
            }
        };
        let buffers =
            buffers.map(|it| ObservedBuffer { arg: it.arg, bytes: it.bytes, undefined: Vec::new() });
        let observed = Observed { buffers: buffers.collect(), ..Observed::default() };
        let missed = runner.expect.iter().filter_map(|expectation| {
            let buffer = observed.buffers.iter().find(|buffer| buffer.arg == expectation.arg)?;
            let deviations = expectation.deviations(&buffer.bytes, &[]);
            let message =
                format!("buffer {}, {}; {} differ", buffer.arg, deviations.first()?, deviations.len());
            Some(Breach::new(Rule::UnexpectedOutput, message))
        });
        let mut judgement = judgement(name, machine.target, function, missed.collect(), None);
        judgement.functions[0].compared = if runner.expect.is_empty() { 0.0 } else { 1.0 };
        return Ok(Outcome { judgement, result: Some((launch, observed)) });
    }
    Ok(first_failure.unwrap_or_else(nothing_to_run))
}

/// The judgement on one run of one function.
fn judgement(
    name: &str,
    target: isa::Target,
    function: &str,
    mut breaches: Vec<Breach>,
    reason: Option<Reason>,
) -> Judgement {
    breaches.sort_by_key(|breach| breach.rule.kind());
    breaches.dedup_by_key(|breach| breach.rule.kind());
    let (has_finding, reasons) = (!breaches.is_empty(), reason.into_iter().collect());
    Judgement {
        functions: vec![FunctionJudgement { has_finding, reasons, ..FunctionJudgement::new(function) }],
        findings: breaches.into_iter().map(|it| it.attributed(name, target.name(), Some(function))).collect(),
        ..Judgement::default()
    }
}

fn nothing_to_run() -> Outcome {
    let judgement = Judgement::inconclusive([], ReasonId::NothingToRun.because("there is no kernel to run"));
    Outcome { judgement, result: None }
}
