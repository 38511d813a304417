//! Names the cause of a reduced finding, so that the many cases which hit one bug form one group.
//!
//! Users list these names in their known-findings files, so a change to one is a change of format.

mod constructs;
mod instructions;
mod passes;

use wavecheck_judge::{Compiler, Finding, Kind};
use wavecheck_reduce::Reproducer;
use wavecheck_reports::NOT_REDUCED;

/// How much a finding says of its cause before it is reduced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clue {
    /// The compiler's own message says it all.
    Key,
    /// The code breaks a rule that mostly one cause breaks.
    Rule,
    /// A value is wrong or undefined, which almost any miscompile comes to.
    Value,
}

/// A program and one of its findings.
pub(crate) struct Failing<'a> {
    pub reproducer: &'a Reproducer,
    pub finding: &'a Finding,
}

pub(crate) struct Diagnosis {
    pub cause: String,
    /// The line of the assembly that is most likely at fault.
    pub suspect: Option<u32>,
}

impl Clue {
    pub fn of(finding: &Finding) -> Self {
        match finding.kind {
            kind if kind == Kind::Hang || finding.key != kind.name() => Self::Key,
            Kind::Liveness if finding.message.ends_with(" not restored") => Self::Rule,
            Kind::WrongCode | Kind::Liveness => Self::Value,
            _ => Self::Rule,
        }
    }
}

impl Failing<'_> {
    /// What shows in a program of any size.
    pub fn appearance(&self) -> String {
        match Clue::of(self.finding) {
            Clue::Key => self.finding.key.clone(),
            Clue::Rule => self.join([self.finding.symptom()]),
            Clue::Value => {
                self.join([self.selector(), self.finding.symptom(), self.fold().map(|(_, name)| name)])
            }
        }
    }

    /// What shows once the wrong value is stored where it arises.
    pub fn outline(&self) -> String {
        let module = self.reproducer.subject.module.as_ref().ok();
        let fold = self.fold().map(|(_, name)| name);
        let stored = module.filter(|_| fold.is_none()).and_then(constructs::last_stored);
        let structure = module.and_then(constructs::structure).map(str::to_owned);
        self.join([self.selector(), self.finding.symptom(), structure, fold, stored])
    }

    /// The cause of a reduced finding. If `is_late`, the reduction may not have ended.
    pub fn diagnose(&self, compiler: &dyn Compiler, is_late: &dyn Fn() -> bool) -> Diagnosis {
        let (clue, lines) = (Clue::of(self.finding), &self.finding.evidence.lines);
        let module = self.reproducer.subject.module.as_ref().ok();
        let structure = module.and_then(constructs::structure);
        let fold = self.fold().filter(|_| clue == Clue::Value && structure.is_none());
        let suspect = fold.as_ref().map(|(line, _)| *line).or(lines.get(1).or(lines.first()).copied());
        let cause = match clue {
            Clue::Key => self.appearance(),
            _ if is_late() => self.join([Some(NOT_REDUCED.into())]),
            // An argument in the wrong register has every symptom there is.
            _ if structure == Some(constructs::INREG_CALL) => self.join([structure.map(str::to_owned)]),
            Clue::Rule => self.appearance(),
            Clue::Value => {
                let what = structure.map(str::to_owned).or(fold.map(|(_, name)| name));
                let what = what.or_else(|| module.map(constructs::telling_operation));
                self.join([
                    self.selector(),
                    passes::blamed(self.reproducer, compiler, &self.finding.key),
                    what,
                ])
            }
        };
        Diagnosis { cause, suspect }
    }

    fn selector(&self) -> Option<String> {
        self.reproducer.subject.header.flags.global_isel.then(|| "GlobalISel".into())
    }

    fn fold(&self) -> Option<(u32, String)> {
        let Reproducer { subject, judgement } = self.reproducer;
        instructions::first_unusual(
            judgement.assembly.as_deref()?,
            subject.machine.target,
            &self.finding.evidence.lines,
        )
    }

    fn join<const N: usize>(&self, parts: [Option<String>; N]) -> String {
        parts.into_iter().flatten().fold(self.finding.kind.to_string(), |all, part| format!("{all}: {part}"))
    }
}
