//! Names the cause of a reduced finding, so that the many cases which hit one bug form one group.
//!
//! A crash or refusal is named by its message. Anything else is named by the pass without which it
//! goes away, and by what stands out in the code that computed the wrong value.

use wavecheck_ir::{Callee, Module, Op};
use wavecheck_isa::{self as isa, Inst, Opcode, Target};
use wavecheck_judge::compiler::Job;
use wavecheck_judge::{Compiler, Finding, Judge, Kind, normalise};
use wavecheck_reduce::Reproducer;
use wavecheck_reports::NOT_REDUCED;

const INREG_CALL: &str = "an inreg call";

/// Operations that appear in most code, and so tell nothing: the word after `v_` or `s_`.
const COMMONPLACE: [&str; 32] = [
    "accvgpr",
    "add",
    "add3",
    "addk",
    "and",
    "andn2",
    "ashr",
    "ashrrev",
    "bfe",
    "cmp",
    "cmpk",
    "cmpx",
    "cndmask",
    "cselect",
    "load",
    "lshl",
    "lshlrev",
    "lshr",
    "lshrrev",
    "mad",
    "mov",
    "movk",
    "mul",
    "mulk",
    "not",
    "or",
    "or3",
    "readfirstlane",
    "sext",
    "sub",
    "subrev",
    "xor",
];

const MNEMONIC_PREFIXES: [&str; 7] = ["v_", "s_", "ds_", "global_", "flat_", "scratch_", "buffer_"];

pub(crate) struct Diagnosis {
    pub cause: String,
    /// The line of the assembly that is most likely at fault.
    pub suspect: Option<u32>,
}

/// Whether the key already says all that reduction would.
pub(crate) fn key_is_cause(finding: &Finding) -> bool {
    finding.kind == Kind::Hang || finding.key != finding.kind.name()
}

pub(crate) fn diagnose(
    reduced: &Reproducer,
    finding: &Finding,
    compiler: &dyn Compiler,
    was_cut_short: bool,
) -> Diagnosis {
    let lines = &finding.evidence.lines;
    let nearest = lines.get(1).or(lines.first()).copied();
    if key_is_cause(finding) {
        return Diagnosis { cause: finding.key.clone(), suspect: nearest };
    }
    if was_cut_short {
        return Diagnosis { cause: format!("{}: {NOT_REDUCED}", finding.kind), suspect: nearest };
    }
    let subject = &reduced.subject;
    let selector = subject.header.flags.global_isel.then(|| "GlobalISel".to_owned());
    let pass = blamed_pass(reduced, compiler, &finding.key);
    let unusual = reduced
        .judgement
        .assembly
        .as_deref()
        .and_then(|text| unusual_instruction(text, subject.machine.target, lines));
    let construct = subject.module.as_ref().map_or("", notable_construct);
    let what = match &unusual {
        // An argument in the wrong register has every symptom there is.
        _ if construct == INREG_CALL => construct.into(),
        _ if finding.evidence.output.is_none() => symptom(&finding.message),
        Some((_, name)) => name.clone(),
        None => construct.into(),
    };
    let parts = [Some(finding.kind.to_string()), selector, pass, Some(what)];
    let cause = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
    Diagnosis { cause, suspect: unusual.map(|(line, _)| line).or(nearest) }
}

/// The first optional pass with which the finding appears. There is none if it appears without any,
/// or if the compiler cannot skip passes.
fn blamed_pass(reduced: &Reproducer, compiler: &dyn Compiler, key: &str) -> Option<String> {
    compiler.llvm_major()?;
    let judge = Judge::new(&reduced.subject).ok()?;
    let with_limit = |limit: usize| {
        let options = [format!("-opt-bisect-limit={limit}")];
        judge.judge_job(compiler, &Job { options: &options, assemble: false, ..reduced.subject.job() }).ok()
    };
    let unlimited = with_limit(i32::MAX as usize - 1).filter(|judgement| judgement.finding(key).is_some())?;
    let passes: Vec<&str> = unlimited
        .remarks
        .iter()
        .filter_map(|line| {
            line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1.rsplit_once(" on ")
        })
        .map(|(pass, _)| pass.split(" on ").next().unwrap_or(pass))
        .collect();
    let limits = Vec::from_iter(0..passes.len());
    let first_bad =
        limits.partition_point(|&limit| with_limit(limit).is_none_or(|it| it.finding(key).is_none()));
    Some((*passes.get(first_bad.checked_sub(1)?)?).to_owned())
}

/// The first of these lines that holds an instruction which is not commonplace, and its family.
fn unusual_instruction(text: &str, target: Target, lines: &[u32]) -> Option<(u32, String)> {
    let assembly = isa::parse(text, Some(target)).ok()?;
    let insts = lines.iter().flat_map(|&line| assembly.insts.iter().filter(move |inst| inst.line == line));
    insts.into_iter().find_map(|inst| Some((inst.line, family(inst, target)?)))
}

fn family(inst: &Inst, target: Target) -> Option<String> {
    match inst.opcode {
        _ if inst.mods.sdwa.is_some() => Some("SDWA".into()),
        Opcode::Matrix(_) => Some("a matrix product".into()),
        opcode => {
            // One spelling serves all the targets that have the opcode.
            let oldest = opcode.info().targets.iter().next().unwrap_or(target);
            let mnemonic = opcode.mnemonic(oldest);
            let operation = mnemonic.strip_prefix("v_").or(mnemonic.strip_prefix("s_"))?;
            let word = operation.trim_start_matches("pk_").split('_').next()?;
            let name = &mnemonic[..mnemonic.find(word)? + word.len()];
            (!COMMONPLACE.contains(&word)).then(|| name.to_owned())
        }
    }
}

/// An oracle's message without its line, registers and instructions.
fn symptom(message: &str) -> String {
    let text = message
        .strip_prefix("line ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(message, |(_, rest)| rest);
    let unquoted: String =
        text.split(" (").next().unwrap_or(text).split('`').step_by(2).collect::<Vec<_>>().join("_");
    let is_mnemonic = |word: &str| MNEMONIC_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    let words = Vec::from_iter(unquoted.split(' ').map(|word| if is_mnemonic(word) { "_" } else { word }));
    normalise(&words.join(" ")).replace("[N:N]", "N")
}

/// The most telling construct that reduction could not remove.
fn notable_construct(module: &Module) -> &'static str {
    type Test = fn(&Module, &Op) -> bool;
    const CONSTRUCTS: [(&str, Test); 6] = [
        (
            INREG_CALL,
            |_, op| matches!(op, Op::Call(call) if call.args.iter().any(|arg| arg.attrs.has("inreg"))),
        ),
        (
            "a call",
            |module, op| matches!(op, Op::Call(call) if call.as_asm().is_none() && module.intrinsic(call).is_none()),
        ),
        ("inline asm", |_, op| matches!(op, Op::Call(call) if matches!(call.callee, Callee::Asm(_)))),
        ("control flow", |_, op| matches!(op, Op::CondBr { .. } | Op::Switch { .. })),
        ("the stack", |_, op| matches!(op, Op::Alloca { .. })),
        (
            "an intrinsic",
            |module, op| matches!(op, Op::Call(call) if module.intrinsic(call).is_some() && !call.args.is_empty()),
        ),
    ];
    let ops =
        || module.definitions().flat_map(|(_, function)| function.insts().map(|inst| &function[inst].op));
    CONSTRUCTS
        .iter()
        .find(|(_, test)| ops().any(|op| test(module, op)))
        .map_or("plain arithmetic", |(name, _)| name)
}
