//! Names the cause of a reduced finding, so that the many cases which hit one bug form one group.
//!
//! A name only sorts new findings. What makes one known is its fingerprint. Names that hold a compiler's
//! message stand in users' known-findings files, so a change to one of those is a change of format.

mod change;
mod constructs;
mod fingerprint;

use wavecheck_case::Compiler;
use wavecheck_findings::{Finding, Kind, Rule};
use wavecheck_ir::Module;
use wavecheck_reduce::{Reproducer, instructions};
use wavecheck_reports::{Basis, Fingerprint, Record};

pub use self::fingerprint::fingerprint;
pub(crate) use self::fingerprint::{facts_at_sight, facts_of_case};

const SHORTAGES: [&str; 3] =
    ["ran out of registers", "more registers than available", "no registers from class"];
/// Names of instruction selection, whose folds see one block and nothing around it.
const SELECTION_PASSES: [&str; 2] = ["amdgpu-isel", "AMDGPU DAG->DAG Pattern Instruction Selection"];

/// Names of a pass that does one thing, whatever code it meets.
const SDWA_PASSES: [&str; 2] = ["si-peephole-sdwa", "SI Peephole SDWA"];
/// Passes that mostly only bring a program into the shape on which a later, mandatory one fails.
const PREPARING_PASSES: [&str; 8] = [
    "amdgpu-annotate-uniform",
    "AMDGPU Annotate Uniform Values",
    "amdgpu-codegenprepare",
    "AMDGPU IR optimizations",
    "codegenprepare",
    "CodeGen Prepare",
    "load-store-vectorizer",
    "GPU Load and Store Vectorizer",
];
/// Refusals that name one operation of the many with the same cause: how their key starts, a test
/// for that cause, and its name.
const SHARED_REFUSALS: [(&str, Sign, &str); 2] = [
    (
        "rejected: unable to translate instruction",
        |it| it.reproducer.subject.text.contains("bfloat"),
        "bfloat",
    ),
    ("rejected: cannot select", |it| it.finding.message.contains(":agpr"), "an AGPR operand"),
];

type Sign = fn(&Failing) -> bool;

/// A program and one of its findings.
pub(crate) struct Failing<'a> {
    pub reproducer: &'a Reproducer,
    pub finding: &'a Finding,
}

pub(crate) struct Diagnosis {
    pub cause: String,
    pub fingerprint: Fingerprint,
    pub change: Option<String>,
    pub pass: Option<String>,
}

/// How much a finding says of its cause before it is reduced.
pub(crate) fn basis_of(finding: &Finding) -> Basis {
    match finding.kind {
        Kind::Rejected if SHORTAGES.iter().any(|words| finding.key.contains(words)) => Basis::Shortage,
        kind if kind == Kind::Hang || finding.key != kind.name() => Basis::Message,
        Kind::Liveness if finding.rule.is_some_and(Rule::is_unrestored_register) => Basis::Rule,
        Kind::WrongCode | Kind::Liveness => Basis::Value,
        _ => Basis::Rule,
    }
}

impl Failing<'_> {
    /// What can be said of the cause without reducing the program, such as `wrong-code: GlobalISel`.
    pub fn signature(&self) -> String {
        match basis_of(self.finding) {
            Basis::Message => self.finding.key.clone(),
            Basis::Shortage => {
                let tie = self.module().filter(|module| constructs::has_tie(module)).map(|_| "a tie".into());
                self.join([self.structure(), tie, self.ir_passes()])
            }
            Basis::Rule => self.join([self.symptom()]),
            Basis::Value => self.join([self.selector(), self.symptom()]),
        }
    }

    /// What a wrong value may be blamed on before it is reduced. Most come from a few faults, in GlobalISel,
    /// `inreg` calls and irreducible loops. The rest are told apart by an unusual instruction behind the value.
    pub fn suspect(&self) -> String {
        let usual = self.selector().or_else(|| self.decisive_structure());
        usual.or_else(|| self.fold()).or_else(|| self.ir_passes()).unwrap_or_default()
    }

    /// The cause of a reduced finding. If `is_late`, the reduction may not have ended.
    pub fn diagnose(&self, compiler: &dyn Compiler, is_late: &dyn Fn() -> bool) -> Diagnosis {
        let basis = basis_of(self.finding);
        let fold = self.fold().filter(|_| basis == Basis::Value);
        let evidence = (basis == Basis::Message || !is_late())
            .then(|| fingerprint(self.reproducer, self.finding, compiler));
        let change = self.change();
        // A deadline that stops the compiler misleads the experiments.
        let Some((fingerprint, pass)) = evidence.filter(|_| basis == Basis::Message || !is_late()) else {
            let cause = self.join([change.clone(), Some(Record::NOT_REDUCED.into())]);
            return Diagnosis { cause, fingerprint: Fingerprint::new(), change, pass: None };
        };
        let cause = match (basis, &change) {
            (Basis::Message, _) => self.shared_refusal().unwrap_or_else(|| self.signature()),
            (_, Some(change)) => format!("{}: {change}", self.finding.kind),
            (Basis::Rule | Basis::Value, _)
                if !matches!(self.finding.kind, Kind::Sync | Kind::Resource)
                    && let Some(structure) = self.decisive_structure() =>
            {
                self.join([Some(structure)])
            }
            (Basis::Shortage | Basis::Rule, _) => self.signature(),
            (Basis::Value, _) => self.cause_of_value(pass.clone(), fold),
        };
        Diagnosis { cause, fingerprint, change, pass }
    }

    /// The one kind of difference from the baseline's code without which the finding goes away.
    pub fn change(&self) -> Option<String> {
        (basis_of(self.finding) != Basis::Message)
            .then(|| change::blamed(self.reproducer, self.finding))
            .flatten()
    }

    fn shared_refusal(&self) -> Option<String> {
        let mut refusals = SHARED_REFUSALS.iter();
        let (start, _, name) =
            refusals.find(|(start, shows, _)| self.finding.key.starts_with(start) && shows(self))?;
        Some(format!("{start}: {name}"))
    }

    fn cause_of_value(&self, pass: Option<String>, fold: Option<String>) -> String {
        let pass = pass.filter(|pass| !PREPARING_PASSES.contains(&&**pass));
        if pass.is_none() && self.module().is_some_and(constructs::has_phi) {
            // The calls and asm that are left then only feed the PHI.
            return self.join([self.selector(), Some(constructs::CONTROL_FLOW.into())]);
        }
        let is_in = |passes: [&str; 2]| pass.as_deref().is_some_and(|pass| passes.contains(&pass));
        if is_in(SDWA_PASSES) {
            return self.join([pass, Some("SDWA".into())]);
        }
        let is_fold = self.finding.kind == Kind::WrongCode && is_in(SELECTION_PASSES);
        let what = self.structure().filter(|_| !is_fold).or_else(|| {
            let (operation, is_telling) = constructs::telling_operation(self.module()?);
            Some(fold.filter(|_| !is_telling).unwrap_or(operation))
        });
        self.join([self.selector(), pass, what])
    }

    fn symptom(&self) -> Option<String> {
        self.finding.symptom().map(|rule| rule.summary().into())
    }

    fn decisive_structure(&self) -> Option<String> {
        self.structure().filter(|structure| constructs::DECISIVE.contains(&&**structure))
    }

    fn module(&self) -> Option<&Module> {
        self.reproducer.subject.module.as_ref().ok()
    }

    fn structure(&self) -> Option<String> {
        constructs::structure(self.module()?).map(str::to_owned)
    }

    fn ir_passes(&self) -> Option<String> {
        let subject = &self.reproducer.subject;
        let passes = subject.passes.as_ref().or(subject.header.flags.llvm_passes.as_ref())?;
        // Each optimisation level runs the attributor, which sets the budgets.
        Some(if passes.starts_with("default<") {
            "after amdgpu-attributor".into()
        } else {
            format!("after {passes}")
        })
    }

    fn selector(&self) -> Option<String> {
        self.reproducer.subject.header.flags.global_isel.then(|| "GlobalISel".into())
    }

    fn fold(&self) -> Option<String> {
        let Reproducer { subject, judgement } = self.reproducer;
        instructions::first_unusual(
            judgement.assembly.as_deref()?,
            subject.machine.target,
            &self.finding.evidence.lines,
        )
    }

    fn join<const N: usize>(&self, parts: [Option<String>; N]) -> String {
        parts.into_iter().flatten().fold(self.finding.key.clone(), |all, part| format!("{all}: {part}"))
    }
}
