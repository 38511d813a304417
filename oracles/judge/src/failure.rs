//! Weighs a compilation that gave no usable assembly.

use wavecheck_case::{BISECT_LINE, Compiler, ExpectedFailure, Failure, Promise};
use wavecheck_findings::{Breach, Evidence, Judgement, ReasonId, Rule, Witness};
use wavecheck_ir as ir;

use crate::judge::{Judge, JudgeError, unmodelled};
use crate::maker::is_shader_under_hsa;
use crate::refusal::justification;

/// How many lines of a compiler's log a finding keeps.
const LOG_LINES: usize = 24;
/// The words around a function's name in LLVM's stack dumps, diagnostics and machine verifier.
const NAMINGS: [(&str, &str); 5] = [
    ("on function '@", "'"),
    ("on function \"", "\""),
    ("- function:    ", "\n"),
    ("(in function: ", ")"),
    ("in function ", " "),
];

pub(crate) fn judge_failure(
    judge: &Judge,
    compiler: &dyn Compiler,
    failure: Failure,
) -> Result<Judgement, JudgeError> {
    let (subject, name) = (judge.subject, compiler.name());
    let expected = subject.expected_failure.filter(|_| compiler.llvm_major().is_some());
    let lacks = |id: ReasonId, message: String| Ok(judge.inconclusive(id.because(message)));
    let is_expected = match failure {
        Failure::Unavailable(why) => return Err(JudgeError::Unavailable(why)),
        Failure::CannotStart(why) => return Err(JudgeError::CannotStart(why)),
        Failure::Hung(_) => false,
        Failure::Crashed { .. } => expected == Some(ExpectedFailure::Crash),
        _ => expected.is_some(),
    };
    if is_expected {
        return Ok(Judgement {
            remarks: vec!["it fails to compile, as its RUN line expects".into()],
            ..judge.vacuous()
        });
    }
    match (&failure, &subject.module, subject.header.promise) {
        (Failure::Unreadable(_) | Failure::Unsupported(_), Err(error), _)
            if error.kind == ir::ErrorKind::Malformed =>
        {
            return Err(JudgeError::Ir(error.clone()));
        }
        _ if let Some(option) = subject.early_stop().filter(|_| compiler.llvm_major().is_some()) => {
            return lacks(
                ReasonId::OptionLeftOut,
                format!("{name} fails on it, but its RUN line asks only for what comes before `{option}`"),
            );
        }
        (Failure::Crashed { .. } | Failure::Hung(_), ..) => {}
        (Failure::Unsupported(_), ..)
            if compiler.llvm_major().is_none() && !subject.machine.target.is_modelled() =>
        {
            return Ok(judge.inconclusive(unmodelled(subject.machine.target)));
        }
        (_, _, Some(Promise::Invalid)) | (Failure::Refused { .. }, _, Some(Promise::MayNotFit)) => {
            return Ok(judge.vacuous());
        }
        (Failure::Refused { message, .. }, ..) => {
            if let Some(why) = justification(subject, compiler, message) {
                return lacks(
                    ReasonId::JustifiedRefusal,
                    format!("{name} refuses the program ({message}), and may: {why}"),
                );
            }
        }
        (Failure::Unreadable(_), Err(error), _) => {
            return lacks(ReasonId::UnreadableIr, format!("cannot read the IR: {error}"));
        }
        (Failure::Unreadable(why), ..) => {
            return lacks(ReasonId::CompilerLacksFeature, format!("{name} cannot read the IR: {why}"));
        }
        (Failure::Unsupported(why), ..) => {
            return lacks(
                ReasonId::CompilerLacksFeature,
                format!("{name} cannot compile the program: {why}"),
            );
        }
        (Failure::InvalidCode { .. }, Ok(module), _)
            if module.definitions().any(|(_, it)| is_shader_under_hsa(subject, it)) =>
        {
            return lacks(ReasonId::CannotLaunch, "HSA starts no shaders".into());
        }
        (Failure::InvalidCode { .. } | Failure::Unavailable(_) | Failure::CannotStart(_), ..) => {}
    }
    let mut judgement = judge.vacuous();
    let function = named_function(judge, &failure, &judgement);
    if let Failure::InvalidCode { assembly, .. } = &failure {
        judgement.assembly.clone_from(assembly);
    }
    if let Failure::Crashed { log, .. } | Failure::Refused { log, .. } | Failure::InvalidCode { log, .. } =
        &failure
    {
        judgement.log =
            String::from_iter(log.split_inclusive('\n').filter(|line| line.starts_with(BISECT_LINE)));
    }
    judgement.witnesses.insert(Witness::Compiler);
    judgement
        .findings
        .extend(breach(failure).map(|it| it.attributed(name, subject.machine.target.name(), None)));
    lay_blame(&mut judgement, function);
    Ok(judgement)
}

/// The rule that a failure breaks, if it is of a kind that can be a finding.
pub(crate) fn breach(failure: Failure) -> Option<Breach> {
    let (rule, message, log) = match failure {
        Failure::Crashed { message, log } => (Rule::Crash, message, log),
        Failure::Refused { message, log } => (Rule::Refusal, message, log),
        Failure::InvalidCode { rule, message, log, .. } => (rule, message, log),
        Failure::Hung(limit) => {
            let evidence = Evidence { time_limit: Some(limit), ..Evidence::default() };
            return Some(Breach {
                rule: Rule::Hang,
                message: format!("no answer within {limit:?}"),
                evidence,
            });
        }
        Failure::Unreadable(_)
        | Failure::Unsupported(_)
        | Failure::Unavailable(_)
        | Failure::CannotStart(_) => return None,
    };
    let details = log.lines().take(LOG_LINES).map(str::to_owned).collect();
    Some(Breach { rule, message, evidence: Evidence { details, ..Evidence::default() } })
}

/// The function that the compiler's log names, or else the only one that nothing calls.
fn named_function(judge: &Judge, failure: &Failure, judgement: &Judgement) -> Option<String> {
    let log = match failure {
        Failure::Crashed { log, .. } | Failure::Refused { log, .. } | Failure::InvalidCode { log, .. } => {
            log.as_str()
        }
        _ => "",
    };
    let in_log = NAMINGS
        .iter()
        .flat_map(|(before, after)| log.split(before).skip(1).filter_map(move |it| it.split(after).next()));
    let mut in_log = in_log.map(|name| name.trim_matches(['"', '\'', ':', '\n']));
    // With `--function`, the module has more functions than the judgement has rows.
    let all = match &judge.source {
        Some(source) => Vec::from_iter(source.module.definitions().map(|(_, it)| it.name.as_str())),
        None => Vec::from_iter(judgement.functions.iter().map(|it| it.name.as_str())),
    };
    let is_defined = |name: &&str| all.contains(name);
    let only = || match (&all[..], &judge.source) {
        ([only], _) => Some(only.to_string()),
        (_, Some(source)) if judge.subject.header.promise.is_some() => {
            Some(source.module[*source.tops().first()?].name.clone())
        }
        _ => None,
    };
    in_log.find(is_defined).map(str::to_owned).or_else(only)
}

/// Gives the judgement's one finding to a function. The others were not compiled either.
pub(crate) fn lay_blame(judgement: &mut Judgement, culprit: Option<String>) {
    let message = culprit
        .as_ref()
        .map_or("the compiler failed on the module".into(), |name| format!("the compiler failed on @{name}"));
    for function in &mut judgement.functions {
        function.has_finding = culprit.as_ref() == Some(&function.name);
        function.reasons =
            Vec::from_iter((!function.has_finding).then(|| ReasonId::NotCompiled.because(&message)));
    }
    judgement.findings.iter_mut().for_each(|finding| finding.function.clone_from(&culprit));
}
