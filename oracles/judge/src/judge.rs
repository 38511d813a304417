//! Puts one program through a compiler and every oracle.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_case::panics::catch;
use wavecheck_case::{Compiled, Compiler, Failure, Job, Promise, Subject, function_names};
use wavecheck_findings::{FunctionJudgement, Judgement, Reason, ReasonId, Rule, Verdict};
use wavecheck_ir::{self as ir, CallGraph, FuncId, Module};
use wavecheck_isa::{self as isa, Machine, Wave};
use wavecheck_launch::{Expectation, LaunchSpec};
use wavecheck_object::Places;

use crate::failure::judge_failure;
use crate::float_options::with_float_options;
use crate::inputs::Runner;
use crate::inputs::shape::Bounds;
use crate::maker::Maker;
use crate::oracles::Oracles;
use crate::reference::{Answer, Reference};
use crate::shipped::{locate, lost_in_object};

/// The references that are kept for the next compiler may hold this much. Others are worked out again.
const MAX_CACHED_BYTES: usize = 64 << 20;

/// Judges compilers on one program. They share its launches and its reference results.
pub struct Judge<'a> {
    pub(crate) subject: &'a Subject,
    /// Without it, only a compiler's own failures can be judged.
    pub(crate) source: Option<Parsed<'a>>,
    /// A compiler's own flags may choose either wave size.
    references: RefCell<FxHashMap<(FuncId, Wave), Rc<Reference>>>,
    cached_bytes: Cell<usize>,
    /// The steered launches that have shown a finding. Each later compiler runs them too, as a baseline must.
    pub(crate) telling: RefCell<FxHashMap<(FuncId, Wave), Vec<Answer>>>,
}

/// The program, as the reference takes it.
pub(crate) struct Parsed<'a> {
    pub module: Cow<'a, Module>,
    pub graph: CallGraph,
    /// The functions that a call through a pointer may reach.
    address_taken: Vec<FuncId>,
    /// The functions that the user chose, if any.
    pub chosen: Vec<FuncId>,
    /// The function that the launch file is for.
    pub launched: Option<FuncId>,
}

/// Why there is no verdict at all.
#[derive(Debug, thiserror::Error)]
pub enum JudgeError {
    #[error(transparent)]
    Ir(ir::Error),
    #[error(transparent)]
    Assembly(isa::ParseError),
    #[error("{0}")]
    Launch(String),
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    CannotStart(String),
}

impl<'a> Parsed<'a> {
    fn new(subject: &Subject, module: &'a Module) -> Result<Self, String> {
        let graph = CallGraph::new(module);
        let is_target = |&id: &FuncId| graph.is_address_taken(id) && !module[id].calling_conv.is_entry();
        let address_taken = module.definitions().map(|(id, _)| id).filter(is_target).collect();
        let chosen =
            subject.functions.iter().map(|name| choose_function(module, name)).collect::<Result<_, _>>()?;
        let launched =
            subject.launch_file.as_ref().map(|file| launched_function(module, &file.spec)).transpose()?;
        Ok(Self { module: with_float_options(subject, module), graph, address_taken, chosen, launched })
    }

    /// These functions, and then all that they can call.
    pub fn reachable(&self, roots: &[FuncId]) -> Vec<FuncId> {
        let (mut all, mut seen) = (roots.to_vec(), FxHashSet::from_iter(roots.iter().copied()));
        let mut next = 0;
        while let Some(&id) = all.get(next) {
            let indirect = if self.graph.calls_indirectly(id) { &self.address_taken[..] } else { &[] };
            let callees = self.graph.callees(id).iter().chain(indirect);
            all.extend(
                callees.filter(|&&callee| !self.module[callee].is_declaration() && seen.insert(callee)),
            );
            next += 1;
        }
        all
    }

    /// The functions that get a verdict, in the order of the file.
    pub fn judged(&self) -> Vec<FuncId> {
        if self.chosen.is_empty() {
            return self.module.definitions().map(|(id, _)| id).collect();
        }
        let mut judged = self.reachable(&self.chosen);
        judged.sort_unstable();
        judged.dedup();
        judged
    }

    /// The functions that nothing in the module calls, or else those that the user chose.
    pub fn tops(&self) -> Vec<FuncId> {
        let is_top = |&id: &FuncId| self.graph.callers(id).is_empty() && !self.address_taken.contains(&id);
        if self.chosen.is_empty() {
            self.judged().into_iter().filter(is_top).collect()
        } else {
            self.chosen.clone()
        }
    }
}

impl<'a> Judge<'a> {
    pub fn new(subject: &'a Subject) -> Result<Self, JudgeError> {
        let source = subject.module.as_ref().ok().map(|module| Parsed::new(subject, module)).transpose();
        let (references, cached_bytes, telling) = Default::default();
        Ok(Self { subject, source: source.map_err(JudgeError::Launch)?, references, cached_bytes, telling })
    }

    pub fn judge(&self, compiler: &dyn Compiler) -> Result<Judgement, JudgeError> {
        self.judge_job(compiler, &self.subject.job())
    }

    /// Judges a compiler on each of several programs. It may compile them together, but whatever is
    /// not then clean is judged again alone, so each finding replays by itself.
    pub fn judge_all(
        judges: &[&Self],
        compiler: &dyn Compiler,
    ) -> impl Iterator<Item = Result<Judgement, JudgeError>> {
        let should_compile =
            |judge: &&&Self| judge.subject.header.promise == Some(Promise::Compiles) && !judge.wants_object();
        let jobs = Vec::from_iter(judges.iter().filter(should_compile).map(|judge| judge.subject.job()));
        let baseline = judges.first().and_then(|judge| judge.subject.baseline.as_deref());
        let mut assemblies = compiler.compile_together(&jobs).into_iter();
        let mut old_assemblies =
            baseline.map(|it| it.compile_together(&jobs)).unwrap_or_default().into_iter();
        judges.iter().map(move |judge| {
            let [new, old] = [&mut assemblies, &mut old_assemblies].map(|assemblies| {
                let assembly = should_compile(&judge).then(|| assemblies.next().flatten()).flatten();
                assembly.map(|assembly| Compiled { assembly, log: String::new() })
            });
            let judgement = match (new, old, baseline) {
                (Some(new), _, None) => Some(judge.judge_output(compiler, new)?),
                (Some(new), Some(old), Some(baseline)) => {
                    Some(judge.judge_pair(&judge.subject.job(), (compiler, Ok(new)), (baseline, Ok(old)))?)
                }
                _ => None,
            };
            judgement.filter(|it| it.verdict() == Verdict::Clean).map_or_else(|| judge.judge(compiler), Ok)
        })
    }

    /// Judges a compiler on a variation of the subject's own [`Job`].
    pub fn judge_job(&self, compiler: &dyn Compiler, job: &Job) -> Result<Judgement, JudgeError> {
        let start = Instant::now();
        let (new, compile_time) = (compiler.compile(job), start.elapsed());
        let mut judgement = match self.subject.baseline.as_deref() {
            None => self.judge_past_failures(compiler, job, new)?,
            Some(baseline) => {
                let old = baseline.compile(&Job { assemble: job.assemble && new.is_err(), ..*job });
                self.judge_pair(job, (compiler, new), (baseline, old))?
            }
        };
        self.add_object_against_baseline(compiler, job, &mut judgement)?;
        Ok(Judgement { compile_time, ..judgement })
    }

    /// Judges one compilation of the job, whatever a baseline does.
    pub(crate) fn judge_alone(&self, compiler: &dyn Compiler, job: &Job) -> Result<Judgement, JudgeError> {
        let start = Instant::now();
        let (outcome, compile_time) = (compiler.compile(job), start.elapsed());
        Ok(Judgement { compile_time, ..self.judge_outcome(compiler, job, outcome)? })
    }

    pub(crate) fn judge_outcome(
        &self,
        compiler: &dyn Compiler,
        job: &Job,
        outcome: Result<Compiled, Failure>,
    ) -> Result<Judgement, JudgeError> {
        let mut judgement = match outcome {
            Ok(Compiled { assembly, log }) if assembly.trim().is_empty() => {
                let (rule, message) = (Rule::NoOutput, Rule::NoOutput.summary().into());
                judge_failure(self, compiler, Failure::InvalidCode { rule, message, log, assembly: None })?
            }
            Ok(compiled) => self.judge_output(compiler, compiled)?,
            Err(failure) => judge_failure(self, compiler, failure)?,
        };
        self.name_what_was_left_out(compiler, job, &mut judgement);
        Ok(judgement)
    }

    pub(crate) fn name_what_was_left_out(
        &self,
        compiler: &dyn Compiler,
        job: &Job,
        judgement: &mut Judgement,
    ) {
        if compiler.llvm_major().is_none() {
            return;
        }
        let words = |may_change_code: bool| {
            let some = self.subject.left_out.iter().filter(|it| it.may_change_code == may_change_code);
            Some(Vec::from_iter(some.map(|it| format!("`{}`", it.words))).join(", "))
                .filter(|it| !it.is_empty())
        };
        judgement.remarks.extend(words(false).map(|words| format!("left out of the RUN line: {words}")));
        let refused =
            words(true).map(|words| format!("a file may not ask for {words}; give options in --compiler"));
        // A generated case's passes only add variety, so a compiler may skip them.
        let needs_opt = job.flags.llvm_passes.is_some() && self.subject.header.promise.is_none();
        let lacks_opt = needs_opt && compiler.llc_command(job).is_some_and(|command| command.opt.is_none());
        let skipped = lacks_opt
            .then(|| format!("there is no `opt` beside `{}` to run the file's passes", compiler.name()));
        judgement
            .reasons
            .extend(refused.into_iter().chain(skipped).map(|why| ReasonId::OptionLeftOut.because(why)));
    }

    pub(crate) fn judge_output(
        &self,
        compiler: &dyn Compiler,
        compiled: Compiled,
    ) -> Result<Judgement, JudgeError> {
        let target = self.subject.machine.target;
        let not_modelled =
            self.subject.header.flags.not_modelled().filter(|_| compiler.llvm_major().is_some());
        let mut judgement = match not_modelled {
            _ if self.subject.header.promise == Some(Promise::Invalid) => self.vacuous(),
            _ if !target.is_modelled() => self.inconclusive(unmodelled(target)),
            Some(option) => self.inconclusive(
                ReasonId::OptionNotModelled
                    .because(format_args!("it compiles, but the oracles do not model `{option}`")),
            ),
            None => match self.judge_code(Maker::Compiler(compiler), &compiled.assembly) {
                Err(JudgeError::Assembly(error)) => self.inconclusive(
                    ReasonId::UnreadableAssembly.because(format_args!("cannot read the assembly: {error}")),
                ),
                Err(JudgeError::Ir(error)) => self.inconclusive(
                    ReasonId::UnreadableIr.because(format_args!("cannot read the IR: {error}")),
                ),
                judged => judged?,
            },
        };
        if self.subject.expected_failure.is_some() && compiler.llvm_major().is_some() {
            judgement.remarks.push("it compiles, though its RUN line expects a failure".into());
        }
        Ok(Judgement { assembly: Some(compiled.assembly), log: compiled.log, ..judgement })
    }

    /// A judgement with a row for each function, and nothing in it.
    pub(crate) fn vacuous(&self) -> Judgement {
        let functions = match &self.source {
            Some(source) => source
                .judged()
                .into_iter()
                .map(|id| FunctionJudgement::new(&source.module[id].name))
                .collect(),
            None => function_names(&self.subject.text).map(FunctionJudgement::new).collect(),
        };
        Judgement { functions, ..Judgement::default() }
    }

    pub(crate) fn inconclusive(&self, reason: Reason) -> Judgement {
        Judgement { reasons: vec![reason], ..self.vacuous() }
    }

    /// Judges assembly that something of this name made from the subject.
    pub fn judge_assembly(&self, name: &str, text: &str) -> Result<Judgement, JudgeError> {
        self.judge_code(Maker::Unknown(name), text)
    }

    pub(crate) fn judge_code(&self, maker: Maker, text: &str) -> Result<Judgement, JudgeError> {
        let source = self.parsed()?;
        let mut assembly = isa::parse_for(text, self.subject.machine).map_err(JudgeError::Assembly)?;
        assembly.needs_alignment =
            maker.is_llvm() && self.subject.feature("unaligned-access-mode") == Some(false);
        if let Some(reason) = lost_in_object((&self.subject.text, &source.module), (text, &assembly)) {
            return Ok(self.inconclusive(reason));
        }
        let mut judgement =
            catch(|| Oracles::run(self, source, maker, &assembly, Places::of(text).is_some()))
                .unwrap_or_else(|panic| {
                    let message = format!("an oracle failed, which is a bug in wavecheck: {panic}");
                    Ok(self.inconclusive(ReasonId::InternalError.because(message)))
                })?;
        locate(&mut judgement, text);
        Ok(judgement)
    }

    pub(crate) fn parsed(&self) -> Result<&Parsed<'a>, JudgeError> {
        self.subject.module.as_ref().map_err(|error| JudgeError::Ir(error.clone()))?;
        Ok(self.source.as_ref().expect("a module that parses is kept"))
    }

    pub(crate) fn reference(&self, function: FuncId, machine: Machine) -> Result<Rc<Reference>, JudgeError> {
        let (source, key) = (self.parsed()?, (function, machine.wave));
        if let Some(known) = self.references.borrow().get(&key) {
            return Ok(Rc::clone(known));
        }
        let (functions, is_launched) = (source.reachable(&[function]), source.launched == Some(function));
        let reference = Reference::compute(self.subject, &source.module, &functions, machine, is_launched);
        let reference = Rc::new(reference.map_err(JudgeError::Launch)?);
        if self.cached_bytes.get() < MAX_CACHED_BYTES {
            self.cached_bytes.set(self.cached_bytes.get() + reference.bytes());
            self.references.borrow_mut().insert(key, Rc::clone(&reference));
        }
        Ok(reference)
    }

    /// Calls `work` with an interpreter for a function that no launch file is for, if the function can be run.
    pub(crate) fn with_runner<T>(
        &self,
        function: FuncId,
        machine: Machine,
        work: impl FnOnce(&Runner) -> T,
    ) -> Option<T> {
        let source = self.source.as_ref()?;
        let program = wavecheck_interp::Program::load(&source.module, function, machine).ok()?;
        let functions = source.reachable(&[function]);
        Some(work(&Runner::new(self.subject, &source.module, &functions, (machine, &program), false)))
    }

    /// The launch file's expected outputs, if it is for this function.
    pub(crate) fn expectations(&self, function: FuncId) -> &[Expectation] {
        let is_launched = self.source.as_ref().is_some_and(|source| source.launched == Some(function));
        self.subject.launch_file.as_ref().filter(|_| is_launched).map_or(&[], |file| &file.expect)
    }

    /// Whether the reference has something to say of some function that nothing calls.
    pub(crate) fn any_top(&self, test: impl Fn(&Reference) -> bool) -> bool {
        let holds = |id| self.reference(id, self.subject.machine).map_or(true, |reference| test(&reference));
        catch(|| self.source.as_ref().is_none_or(|source| source.tops().into_iter().any(holds)))
            .unwrap_or(true)
    }

    /// Whether the program runs to a result: it has no undefined behaviour, and nothing open steers it.
    pub fn is_well_defined(&self) -> bool {
        !self.any_top(|reference| reference.failure.is_some())
    }

    /// The functions that nothing calls, and of which the reference fixes enough for a verdict.
    pub fn comparable_functions(&self) -> Vec<FuncId> {
        let is_comparable = |&id: &FuncId| {
            let reference = catch(|| self.reference(id, self.subject.machine).ok()).ok().flatten();
            reference.is_some_and(|it| it.reasons().is_empty() && it.shares.has_fixed_bytes())
        };
        self.source.iter().flat_map(Parsed::tops).filter(is_comparable).collect()
    }

    /// Whether right code for the program would be clean, and not inconclusive.
    pub fn is_comparable(&self) -> bool {
        !self.any_top(|reference| !reference.reasons().is_empty())
    }

    /// Whether two lanes of one plain store write the same byte. The reference accepts that where
    /// they write the same value, but it reads like a data race.
    pub fn lanes_share_a_store(&self) -> bool {
        self.any_top(|reference| reference.answers.iter().any(|answer| answer.run.lanes_share_a_store))
    }
}

pub(crate) fn unmodelled(target: isa::Target) -> Reason {
    ReasonId::UnsupportedTarget.because(match target.name() {
        "" => "nothing names a processor, so the code cannot be run; give --mcpu".into(),
        name => format!("wavecheck cannot run code for {name}"),
    })
}

/// The definition with this name. Without a name, the only kernel, or else the only function.
fn choose_function(module: &Module, name: &str) -> Result<FuncId, String> {
    let mut candidates = Vec::from_iter(module.kernels().filter(|_| name.is_empty()));
    if candidates.is_empty() {
        candidates.extend(module.definitions());
    }
    let names = || Vec::from_iter(candidates.iter().take(20).map(|(_, it)| it.name.as_str())).join(", ");
    match (candidates.iter().find(|(_, it)| it.name == name), &candidates[..]) {
        (Some(&(id, _)), _) => Ok(id),
        (None, &[(only, _)]) if name.is_empty() => Ok(only),
        (None, []) => Err("the program has no kernel to launch".into()),
        (None, _) if name.is_empty() => Err(format!("the launch must name a kernel: {}", names())),
        (None, _) => Err(format!("there is no function `{name}`; the functions are: {}", names())),
    }
}

/// The function that a launch file is for, if the file suits it.
fn launched_function(module: &Module, spec: &LaunchSpec) -> Result<FuncId, String> {
    let id = choose_function(module, &spec.kernel)?;
    let (function, given) = (&module[id], spec.args.len());
    if given > function.params.len() {
        return Err(format!(
            "the kernel takes {} arguments, but the launch gives {given}",
            function.params.len()
        ));
    }
    let block = spec.block.filter(|_| function.calling_conv.is_kernel());
    block.map_or(Ok(()), |block| Bounds::of(module, function).check(block.0)).map(|()| id)
}
