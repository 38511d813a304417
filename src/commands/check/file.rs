//! Checks one program.

use std::path::Path;

use anyhow::{Error, Result};
use wavecheck_case::panics::catch;
use wavecheck_case::{Compiler, Overrides, Subject, function_names, tests_another_tool};
use wavecheck_compilers::OpenError;
use wavecheck_compilers::process::Limits;
use wavecheck_findings::{Judgement, Kind, Reason, ReasonId};
use wavecheck_judge::{Judge, JudgeError};
use wavecheck_reports::{Known, Store, StoreError};

use super::Args;
use super::filing::{Filed, Filer};
use super::inputs::Item;
use crate::code::Code;
use crate::configurations::judge_each;
use crate::input::Input;
use crate::verdicts::{Setting, Verdicts};

/// What marks the IR of Triton, and of MLIR in general. By default Triton lets LLVM fuse any multiply with
/// an add, and only the JSON beside the IR that it saves says so.
const FUSING_FRONT_ENDS: [&str; 2] = ["producer: \"triton\"", "source_filename = \"LLVMDialectModule\""];

/// Each pass to blame takes about ten compilations to find, so only so many findings get one.
const MAX_BLAMED: usize = 16;

/// What all the programs are checked with.
pub struct Checker<'a> {
    pub args: &'a Args,
    pub compilers: Vec<Box<dyn Compiler>>,
    pub overrides: Overrides,
    /// Why the compilers or the baseline cannot be started, if they cannot.
    failure_to_start: Option<Reason>,
    pub known: &'a Known,
    pub store: Option<&'a Store>,
}

/// The results for one program. Its verdicts hold only the findings that are new.
pub struct Checked {
    pub verdicts: Verdicts,
    pub filed: Vec<Filed>,
}

impl<'a> Checker<'a> {
    pub fn new(args: &'a Args, known: &'a Known, store: Option<&'a Store>) -> Result<Self> {
        let open = || -> Result<_> {
            let compilers = if args.asm.is_some() { Vec::new() } else { args.compilers.open()? };
            Ok((compilers, args.baseline.open(args.compilers.limits(Limits::default().time))?))
        };
        let ((compilers, baseline), failure_to_start) = match open() {
            Ok(opened) => (opened, None),
            Err(error) => (Default::default(), Some(failure_to_start(error)?)),
        };
        let overrides = args.subject.overrides(&compilers, baseline)?;
        Ok(Self { args, compilers, overrides, failure_to_start, known, store })
    }

    pub fn check(&self, item: &Item) -> Result<Checked> {
        self.check_input(item, &Input::read(&item.ir)?)
    }

    /// What is wrong with one file of many makes that one inconclusive, and the others go on.
    pub fn check_among_many(&self, item: &Item) -> Result<Checked> {
        let (name, input) = (item.ir.display().to_string(), Input::read(&item.ir));
        let text = input.as_ref().map_or("", |input| &input.text);
        let bad_file = |error: &Error| {
            let message = format!("{error:#}");
            ReasonId::UnreadableIr.because(message.lines().next().unwrap_or_default())
        };
        let reason = match &input {
            Err(error) => bad_file(error),
            Ok(_) if item.is_found && self.overrides.target.is_none() && tests_another_tool(text) => {
                ReasonId::NotForLlc
                    .because("none of its RUN lines calls llc; --mcpu has it compiled all the same")
            }
            Ok(input) => match catch(|| self.check_input(item, input)) {
                Ok(Ok(checked)) => return Ok(checked),
                Ok(Err(error)) if is_about_no_file(&error) => return Err(error),
                Ok(Err(error)) => bad_file(&error),
                Err(panic) => ReasonId::InternalError.because(format_args!("a bug in wavecheck: {panic}")),
            },
        };
        Ok(self.unjudged(name, text, reason))
    }

    fn check_input(&self, item: &Item, input: &Input) -> Result<Checked> {
        let mut filer = Filer::new(self);
        let verdicts = match (&item.assembly, &self.failure_to_start) {
            (Some(path), _) => {
                Ok(self.judge_code(input, Code::read(path)?, item.object.as_deref(), &mut filer)?)
            }
            (None, Some(reason)) => Err(reason.clone()),
            (None, None) => match self.judge_compilers(input, &mut filer) {
                Ok(verdicts) => Ok(verdicts),
                Err(error) => Err(failure_to_start(error)?),
            },
        };
        let mut verdicts = match verdicts {
            Ok(verdicts) => verdicts,
            Err(reason) => return Ok(self.unjudged(input.name.clone(), &input.text, reason)),
        };
        // The assembly of a whole test suite would take gigabytes.
        for (_, judgement) in &mut verdicts.judged {
            (judgement.assembly, judgement.mnemonics) = Default::default();
            judgement.comparison.iter_mut().for_each(|comparison| comparison.baseline_assembly = None);
        }
        Ok(Checked { verdicts, filed: filer.filed })
    }

    fn unjudged(&self, file: String, text: &str, reason: Reason) -> Checked {
        let names = &self.args.compilers.names;
        let maker = if names.is_empty() { "embedded".into() } else { names.join(", ") };
        let judged = vec![(
            Setting { maker, ..Setting::default() },
            Judgement::inconclusive(function_names(text), reason),
        )];
        Checked { verdicts: Verdicts { file, judged, compares: true }, filed: Vec::new() }
    }

    fn judge_compilers(&self, input: &Input, filer: &mut Filer) -> Result<Verdicts> {
        judge_each(input, &self.overrides, &self.compilers, |subject, judge, compilers| {
            let judged = compilers.iter().map(|&compiler| {
                let judgement = judge.judge(compiler).map_err(|error| input.judge_error(error))?;
                let (written, mut judgement) = match compiles_as_written(subject, compiler, &judgement) {
                    Some((written, judgement)) => (Some(written), judgement),
                    None => (None, judgement),
                };
                let subject = written.as_ref().unwrap_or(subject);
                if self.args.blame || subject.baseline.is_some() {
                    blame(subject, compiler, &mut judgement);
                }
                filer.file(subject, Some(compiler), &mut judgement)?;
                Ok((Setting::of(compiler, subject), judgement))
            });
            judged.collect()
        })
    }

    fn judge_code(
        &self,
        input: &Input,
        code: Code,
        object: Option<&Path>,
        filer: &mut Filer,
    ) -> Result<Verdicts> {
        let mut overrides = self.args.subject.overrides(&[], None)?;
        overrides.assembly_target = code.target();
        if input.triton.is_none() && FUSING_FRONT_ENDS.iter().any(|mark| input.text.contains(mark)) {
            overrides.compiler_options.push("-fp-contract=fast".into());
        }
        let subject = input.subject(&overrides)?;
        let functions = Vec::from_iter(function_names(&input.text));
        let assembly = code.into_one(Some(subject.machine), &functions)?;
        assembly.warn_unless_for(subject.machine.target);
        let listing = object.map(|path| {
            let listing = Code::read(path).and_then(|object| object.into_listing(subject.machine));
            listing.map_err(|error| format!("{error:#}"))
        });
        let judgement = Judge::new(&subject).and_then(|judge| match listing {
            Some(listing) => judge.judge_assembly_and_object(&assembly.name, &assembly.text, listing),
            None => judge.judge_assembly(&assembly.name, &assembly.text),
        });
        let mut judgement = judgement.map_err(|error| match error {
            JudgeError::Assembly(_) => assembly.judge_error(error),
            _ => input.judge_error(error),
        })?;
        judgement.assembly = Some(assembly.text.clone());
        filer.file(&subject, None, &mut judgement)?;
        let judged = vec![(Setting::of_file(&assembly.name, subject.machine), judgement)];
        Ok(Verdicts { file: input.name.clone(), judged, compares: true })
    }
}

/// A test that was changed so that it can run may need more registers than it did. If the compiler fails less
/// often on what the user wrote, this gives that and its judgement.
fn compiles_as_written(
    subject: &Subject,
    compiler: &dyn Compiler,
    judgement: &Judgement,
) -> Option<(Subject, Judgement)> {
    let failures = |judgement: &Judgement| {
        judgement.findings.iter().filter(|it| matches!(it.kind, Kind::Crash | Kind::Rejected)).count()
    };
    let written = (failures(judgement) > 0).then(|| subject.as_written())??;
    let second = Judge::new(&written).and_then(|judge| judge.judge(compiler)).ok()?;
    (failures(&second) < failures(judgement)).then_some((written, second))
}

/// A compiler that cannot start says nothing of the program, and `git bisect run` must not take that for a
/// finding. Any other error stays one.
fn failure_to_start(error: Error) -> Result<Reason> {
    let cannot_start = matches!(error.downcast_ref(), Some(JudgeError::CannotStart(_)))
        || error.downcast_ref().is_some_and(OpenError::is_failure_to_start);
    cannot_start.then(|| ReasonId::CannotStart.because(&error)).ok_or(error)
}

/// Whether every other file would meet this error too.
fn is_about_no_file(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(JudgeError::Unavailable(_))) || error.is::<StoreError>()
}

fn blame(subject: &Subject, compiler: &dyn Compiler, judgement: &mut Judgement) {
    for finding in judgement.findings.iter_mut().take(MAX_BLAMED) {
        let functions =
            Vec::from_iter(finding.function.clone().filter(|_| finding.evidence.launch.is_some()));
        let subject = Subject { functions, ..subject.clone() };
        finding.evidence.pass =
            Judge::new(&subject).ok().and_then(|judge| judge.blamed_pass(compiler, finding));
    }
    if judgement.findings.iter().take(MAX_BLAMED).any(|finding| finding.evidence.pass.is_none()) {
        judgement.remarks.push("where no pass is named, -opt-bisect-limit blames none".into());
    }
}
