//! The facts by which a known fault is recognised: what a program has, and what experiments on it show.
//!
//! Users' known-findings files hold these words, so a change to one is a change of format.

use wavecheck_case::{Compiler, Flags, Job, Subject, option_parts};
use wavecheck_findings::{Finding, WrongOutput};
use wavecheck_ir::{
    AddrSpace, Call, Cfg, Cycles, Function, Inst, Module, Op, Place, Role, Type, TypeId, Uniformity,
};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Reproducer, instructions};
use wavecheck_reports::{Basis, Fingerprint};

use super::basis_of;

type Switch = fn(&mut Flags);

/// Changes to the flags. One with which the finding goes away is a fact about it.
const SWITCHES: [(&str, Switch); 2] =
    [("O0", |flags| flags.opt_level = Some(0)), ("gisel", |flags| flags.global_isel = true)];

/// What the instruction that GlobalISel refuses may have, each with the ways in which that is printed.
const OPERANDS: [(&str, &[&str]); 3] = [
    ("agpr", &[":agpr"]),
    ("bfloat", &["bf16)", "bf16>"]),
    ("untyped", &["(s16)", "(s32)", "(s64)", "x s16>", "x s32>"]),
];

/// The fingerprint of a reduced finding, and the pass to blame. A compiler's own message needs no experiment.
pub fn fingerprint(
    Reproducer { subject, judgement }: &Reproducer,
    finding: &Finding,
    compiler: &dyn Compiler,
) -> (Fingerprint, Option<String>) {
    let mut facts = facts_at_sight(subject, finding, compiler);
    let alone = Subject { baseline: None, keeps_to_header: true, ..subject.clone() };
    let Some(judge) = Judge::new(&alone).ok().filter(|_| basis_of(finding) != Basis::Message) else {
        facts.remove("flag:dag");
        return (facts, None);
    };
    facts.insert(format!("rule:{}", finding.symptom().map_or("value", |rule| rule.id())));
    facts.extend(finding.evidence.output.as_ref().and_then(error_in).map(|error| format!("error:{error}")));
    let mnemonics =
        judgement.assembly.iter().flat_map(|it| instructions::all_unusual(it, subject.machine.target));
    facts.extend(mnemonics.map(|mnemonic| format!("isa:{mnemonic}")));
    let pass = judge.blamed_pass(compiler, finding);
    facts.insert(format!("pass:{}", pass.as_deref().unwrap_or("none").replace(' ', "-")));
    for (name, switch) in SWITCHES.into_iter().filter(|_| compiler.llvm_major().is_some()) {
        let mut flags = alone.header.flags.clone();
        switch(&mut flags);
        let job = Job { flags: &flags, assemble: finding.kind.needs_only_valid_ir(), ..alone.job() };
        let is_gone = flags != alone.header.flags
            && judge.judge_job(compiler, &job).is_ok_and(|it| it.finding(&finding.key).is_none());
        facts.extend(is_gone.then(|| format!("gone:{name}")));
    }
    (facts, pass)
}

/// How a wrong dword is wrong, if it is so in a way that points to a float's sign or rounding.
fn error_in(&WrongOutput { expected, actual, .. }: &WrongOutput) -> Option<&'static str> {
    let is_near = |shift: u32| ((expected >> shift) as u16).abs_diff((actual >> shift) as u16) <= 1;
    match expected ^ actual {
        0 => None,
        bits if bits & !0x8000_8000 == 0 => Some("sign"),
        _ => (is_near(0) && is_near(16)).then_some("last-bit"),
    }
}

/// What shows with no reduction and no experiment.
pub(crate) fn facts_at_sight(subject: &Subject, finding: &Finding, compiler: &dyn Compiler) -> Fingerprint {
    let mut facts = facts_of_case(subject, compiler);
    let is_there = |(_, marks): &&(&str, &[&str])| marks.iter().any(|mark| finding.message.contains(mark));
    facts.extend(OPERANDS.iter().filter(is_there).map(|(name, _)| format!("operand:{name}")));
    facts
}

/// What shows without compiling.
pub(crate) fn facts_of_case(subject: &Subject, compiler: &dyn Compiler) -> Fingerprint {
    let (flags, mut facts) = (&subject.header.flags, Fingerprint::new());
    let maker = match (compiler.llvm_major(), compiler.version()) {
        (Some(_), "unknown") => "unknown".into(),
        (Some(major), _) => format!("llvm-{major}"),
        (None, _) => compiler.name().replace(' ', "-"),
    };
    facts.extend([format!("compiler:{maker}"), format!("mcpu:{}", subject.machine.target)]);
    let is_given = |wanted: &str| {
        let mut options = compiler.arguments().iter().filter_map(|word| option_parts(word));
        options.any(|(name, value)| name == wanted && !matches!(value, Some("0" | "false")))
    };
    let has_global_isel = flags.global_isel || is_given("global-isel");
    let settings = [
        ("gisel", has_global_isel),
        ("dag", !has_global_isel),
        ("O0", flags.opt_level == Some(0) || is_given("O0")),
        ("passes", flags.llvm_passes.is_some() || subject.passes.is_some()),
    ];
    let settings = settings.into_iter().filter(|&(_, is_on)| is_on && compiler.llvm_major().is_some());
    facts.extend(settings.map(|(name, _)| format!("flag:{name}")));
    let options = flags.options.iter().filter_map(|word| option_parts(word));
    facts.extend(options.map(|(name, _)| format!("option:{name}")));
    facts.extend(flags.features.iter().map(|feature| format!("feature:{feature}")));
    if let Ok(module) = &subject.module {
        let words = module.definitions().flat_map(|(_, function)| words_of_function(module, function));
        facts.extend(words.map(|word| format!("ir:{word}")));
    }
    facts
}

fn words_of_function(module: &Module, function: &Function) -> Vec<String> {
    let cfg = Cfg::new(function);
    let cycles = Cycles::new(&cfg);
    let uniformity = Uniformity::new(module, function, &cfg, &cycles);
    let structures = [
        ("loop", cycles.iter().len() > 0),
        ("irreducible", !cycles.is_reducible()),
        ("divergent-branch", cycles.order().iter().any(|&block| uniformity.has_divergent_branch(block))),
        ("vgpr-budget", function.attrs.has("amdgpu-num-vgpr") || function.attrs.has("amdgpu-waves-per-eu")),
        ("sgpr-budget", function.attrs.has("amdgpu-num-sgpr")),
    ];
    let structures =
        structures.into_iter().filter(|&(_, is_there)| is_there).map(|(name, _)| name.to_owned());
    structures
        .chain(function.insts().flat_map(|inst| words_of_inst(module, function, &function[inst])))
        .collect()
}

/// Mostly `OPERATION.TYPE`. Addressing and plain global accesses, which every program has, give none.
fn words_of_inst(module: &Module, function: &Function, inst: &Inst) -> Vec<String> {
    let type_of = |value| module.type_of(function, value);
    let access = |verb: &str, ptr| {
        let space = module.types.addr_space(type_of(ptr)).filter(|&space| space != AddrSpace::GLOBAL);
        Vec::from_iter(space.map(|space| format!("{verb}.p{}", space.0)))
    };
    let (operation, ty) = match &inst.op {
        Op::Binary { op, .. } => (op.to_string(), inst.ty),
        Op::Cast { op, value } => (format!("{op}.{}", type_word(module, type_of(*value))), inst.ty),
        Op::ICmp { lhs, .. } => ("icmp".into(), type_of(*lhs)),
        Op::FCmp { lhs, .. } => ("fcmp".into(), type_of(*lhs)),
        Op::FNeg(_) => ("fneg".into(), inst.ty),
        Op::Freeze(_) => ("freeze".into(), inst.ty),
        Op::Select { .. } => ("select".into(), inst.ty),
        Op::Phi(_) => ("phi".into(), inst.ty),
        Op::ExtractElement { vector, index } | Op::InsertElement { vector, index, .. } => {
            let verb = if matches!(inst.op, Op::ExtractElement { .. }) { "extract" } else { "insert" };
            (format!("{verb}{}", if index.as_const().is_some() { "" } else { "-dynamic" }), type_of(*vector))
        }
        Op::ShuffleVector { .. } => ("shuffle".into(), inst.ty),
        Op::AtomicRmw { op, ptr, .. } => {
            return [vec![format!("atomicrmw.{op}.{}", type_word(module, inst.ty))], access("atomic", *ptr)]
                .concat();
        }
        Op::CmpXchg { ptr, .. } => return [vec!["cmpxchg".into()], access("atomic", *ptr)].concat(),
        Op::Load { ptr, .. } => return access("load", *ptr),
        Op::Store { ptr, .. } => return access("store", *ptr),
        Op::Call(call) => return words_of_call(module, call, inst.ty),
        Op::Alloca { count, .. } => {
            let is_dynamic = count.is_some_and(|count| count.as_const().is_none());
            return vec![if is_dynamic { "alloca-dynamic" } else { "alloca" }.into()];
        }
        Op::Fence(_) => return vec!["fence".into()],
        Op::CondBr { .. } => return vec!["branch".into()],
        Op::Switch { .. } => return vec!["branch".into(), "switch".into()],
        _ => return Vec::new(),
    };
    vec![format!("{operation}.{}", type_word(module, ty))]
}

fn words_of_call(module: &Module, call: &Call, result: TypeId) -> Vec<String> {
    if let Some(asm) = call.as_asm() {
        let constraints = asm.constraints.0.iter().flat_map(|constraint| {
            let role = match constraint.role {
                Role::Output { .. } => "out",
                Role::Input => "in",
                Role::Clobber => "clobber",
            };
            let place = match &constraint.place {
                Place::File(file) => file.to_string(),
                Place::Physical(range) => format!("fixed-{}", range.file),
                Place::Tied(_) => "tied".into(),
                Place::Named(name) => name.replace(' ', "-"),
                _ => "other".into(),
            };
            let is_early = constraint.role == Role::Output { early_clobber: true };
            [Some(format!("asm.{role}.{place}")), is_early.then(|| "asm.early-clobber".into())]
        });
        return constraints.flatten().chain(["asm".into()]).collect();
    }
    match module.intrinsic(call) {
        Some(name) if name.contains(".workitem.id.") => Vec::new(),
        Some(name) => vec![format!("{}.{}", name.trim_start_matches("llvm."), type_word(module, result))],
        None => {
            let has = |attribute| call.args.iter().any(|arg| arg.attrs.has(attribute));
            let manners = [
                ("call", true),
                ("call.indirect", call.direct_callee().is_none()),
                ("call.inreg", has("inreg")),
            ];
            manners.into_iter().filter(|&(_, holds)| holds).map(|(word, _)| word.into()).collect()
        }
    }
}

/// `i32`, `half`, or `vi16` for a vector of any length.
fn type_word(module: &Module, ty: TypeId) -> String {
    match module[ty] {
        Type::Vector { element, .. } => format!("v{}", type_word(module, element)),
        Type::Int(_) | Type::Float(_) | Type::Void => module.display_type(ty).to_string(),
        Type::Ptr(_) => "ptr".into(),
        _ => "struct".into(),
    }
}
