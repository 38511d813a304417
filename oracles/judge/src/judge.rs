//! Puts one program through a compiler and every oracle.

use std::cell::OnceCell;
use std::time::Instant;

use rustc_hash::FxHashSet;
use wavecheck_emulator::Program;
use wavecheck_ir::{self as ir, Module};
use wavecheck_isa::{self as isa, Machine, Opcode, Target, Wave};
use wavecheck_verifier::{Facts, verify};

use crate::compiler::{Compiled, Compiler, Job};
use crate::execution::{Execution, unsupported_by_emulator};
use crate::failure::judge_failure;
use crate::finding::{Fault, Finding, Judgement, Kind, Verdict};
use crate::header::{DEFAULT_TRIPLE, Promise};
use crate::launches::Trial;
use crate::panics::catch;
use crate::reference::{Answer, Reference};
use crate::subject::Subject;
use crate::target::names_no_os;

const NO_DESCRIPTOR: &str =
    "the assembly has no kernel descriptor to launch from; LLVM writes one with -mtriple=amdgcn-amd-amdhsa";

/// Judges compilers on one program. They share its launches and its reference results.
pub struct Judge<'a> {
    subject: &'a Subject,
    trials: Vec<Trial>,
    /// For wave32 and wave64. A compiler's own flags may choose either.
    references: [OnceCell<Reference>; 2],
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
}

impl<'a> Judge<'a> {
    pub fn new(subject: &'a Subject) -> Result<Self, JudgeError> {
        let trials = subject.module.as_ref().map_or(Ok(Vec::new()), |module| subject.trials(module));
        Ok(Self { subject, trials: trials.map_err(JudgeError::Launch)?, references: Default::default() })
    }

    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    pub fn judge(&self, compiler: &dyn Compiler) -> Result<Judgement, JudgeError> {
        self.judge_job(compiler, &self.subject.job())
    }

    /// Judges a compiler on each of several programs. It may compile them together, but whatever is
    /// not then clean is judged again alone, so each finding replays by itself.
    pub fn judge_all(
        judges: &[Self],
        compiler: &dyn Compiler,
    ) -> impl Iterator<Item = Result<Judgement, JudgeError>> {
        let should_compile = |judge: &&Self| judge.subject.header.promise == Some(Promise::Compiles);
        let jobs = Vec::from_iter(judges.iter().filter(should_compile).map(|judge| judge.subject.job()));
        let mut assemblies = compiler.compile_together(&jobs).into_iter();
        judges.iter().map(move |judge| {
            let assembly = should_compile(&judge).then(|| assemblies.next().flatten()).flatten();
            let output = assembly.map(|assembly| Compiled { assembly, log: String::new() });
            match output.map(|output| judge.judge_output(compiler, output)).transpose()? {
                Some(judgement) if judgement.verdict() == Verdict::Clean => Ok(judgement),
                _ => judge.judge(compiler),
            }
        })
    }

    /// Judges a compiler on a variation of the subject's own [`Job`].
    pub fn judge_job(&self, compiler: &dyn Compiler, job: &Job) -> Result<Judgement, JudgeError> {
        let start = Instant::now();
        let (outcome, compile_time) = (compiler.compile(job), start.elapsed());
        let judgement = match outcome {
            Ok(compiled) => self.judge_output(compiler, compiled)?,
            Err(failure) => judge_failure(self.subject, compiler, failure)?,
        };
        if judgement.verdict() == Verdict::Inconclusive
            && judgement.doubts.iter().any(|doubt| doubt == NO_DESCRIPTOR)
            && names_no_os(job.triple)
        {
            let mut for_hsa = self.judge_job(compiler, &Job { triple: DEFAULT_TRIPLE, ..*job })?;
            for_hsa
                .remarks
                .push(format!("the code that was run is for {DEFAULT_TRIPLE}, as the triple names no OS"));
            return Ok(for_hsa);
        }
        Ok(Judgement { compile_time, ..judgement })
    }

    fn judge_output(&self, compiler: &dyn Compiler, compiled: Compiled) -> Result<Judgement, JudgeError> {
        let mut judgement = Judgement::default();
        if self.subject.header.promise != Some(Promise::Invalid) {
            match self.judge_code(compiler.name(), &compiled.assembly, compiler.counts_every_input()) {
                Ok(of_assembly) => judgement = of_assembly,
                Err(JudgeError::Assembly(error)) => {
                    judgement.doubt(format!("cannot read the assembly: {error}"))
                }
                Err(JudgeError::Ir(error)) => judgement.doubt(format!("cannot read the IR: {error}")),
                Err(error) => return Err(error),
            }
        }
        judgement.remarks.extend(compiled.log.lines().filter(|line| !line.is_empty()).map(str::to_owned));
        Ok(Judgement { assembly: Some(compiled.assembly), ..judgement })
    }

    /// Whether two lanes of one plain store write the same byte. The reference accepts that where
    /// they write the same value, but it reads like a data race.
    pub fn lanes_share_a_store(&self) -> bool {
        catch(|| self.answers(self.subject.machine).iter().any(|answer| answer.lanes_share_a_store))
            .unwrap_or(true)
    }

    /// The judgement, if it has a finding of this kind and key. It does as little as that allows.
    pub fn reproduce(&self, compiler: &dyn Compiler, kind: Kind, key: &str) -> Option<Judgement> {
        if !kind.needs_only_valid_ir() && !self.trials.is_empty() {
            let module = self.subject.module.as_ref().ok()?;
            catch(|| self.reference(module, self.subject.machine)).ok().filter(|it| it.doubts.is_empty())?;
        }
        let job = Job { assemble: matches!(kind, Kind::InvalidCode | Kind::Crash), ..self.subject.job() };
        self.judge_job(compiler, &job).ok().filter(|judgement| judgement.finding(key).is_some())
    }

    /// Judges assembly that the compiler of this name made from the subject.
    pub fn judge_assembly(&self, name: &str, text: &str) -> Result<Judgement, JudgeError> {
        self.judge_code(name, text, false)
    }

    fn judge_code(&self, name: &str, text: &str, counts_every_input: bool) -> Result<Judgement, JudgeError> {
        let module = self.subject.module.as_ref().map_err(|error| JudgeError::Ir(error.clone()))?;
        let assembly = isa::parse(text, Some(self.target())).map_err(JudgeError::Assembly)?;
        Ok(catch(|| self.run_oracles(name, module, &assembly, counts_every_input)).unwrap_or_else(|panic| {
            Judgement {
                doubts: vec![format!("an oracle failed, which is a bug in wavecheck: {panic}")],
                ..Judgement::default()
            }
        }))
    }

    /// The lanes that stored wrong values, in the launch that showed a finding.
    pub fn failing_lanes(&self, assembly: &str, finding: &Finding) -> Vec<u32> {
        let lanes = || {
            let assembly = isa::parse(assembly, Some(self.target())).ok()?;
            let answer =
                self.answers(assembly.machine).iter().find(|it| Some(it.trial) == finding.evidence.launch)?;
            let (program, launch) = (&Program::load(&assembly).ok()?, &self.trials[answer.trial].launch);
            Execution { program, launch, answer, expect: &[] }.failing_lanes()
        };
        lanes().unwrap_or_default()
    }

    pub(crate) fn target(&self) -> Target {
        self.subject.machine.target
    }

    /// The reference's results, for the launches that have one.
    pub(crate) fn answers(&self, machine: Machine) -> &[Answer] {
        self.subject.module.as_ref().map_or(&[], |module| &self.reference(module, machine).answers)
    }

    fn reference(&self, module: &Module, machine: Machine) -> &Reference {
        let cell = &self.references[usize::from(machine.wave == Wave::W64)];
        cell.get_or_init(|| Reference::compute(self.subject, module, machine, &self.trials))
    }

    fn run_oracles(
        &self,
        name: &str,
        module: &Module,
        assembly: &isa::Module,
        counts_every_input: bool,
    ) -> Judgement {
        let reference = self.reference(module, assembly.machine);
        let mut judgement = Judgement {
            doubts: reference.doubts.clone(),
            remarks: reference.remarks.clone(),
            reference_steps: reference.answers.iter().map(|answer| answer.steps).max().unwrap_or(0),
            ..Judgement::default()
        };
        let executed = self.execute(assembly, reference, &mut judgement);

        let mut facts = Facts::from_ir(module);
        facts.counts_every_input = counts_every_input;
        let mut verified: Vec<Fault> = Vec::new();
        for violation in verify(assembly, &facts) {
            if violation.is_users && self.subject.header.promise.is_some() {
                judgement.doubt(format!("the generator's asm is at fault: {}", violation.message));
            } else {
                verified.push(violation.into());
            }
        }
        verified.retain(|fault| fault.kind.needs_only_valid_ir() || !reference.is_undefined);

        judgement.witnesses.extend((!executed.is_empty()).then_some("emulator"));
        judgement.witnesses.extend((!verified.is_empty()).then_some("verifier"));
        // Of two faults of one kind the first is kept. The verifier says best which rule is broken,
        // and the emulator where an undefined value came from.
        let (undefined, others) =
            verified.into_iter().partition::<Vec<_>, _>(|fault| fault.kind == Kind::Liveness);
        let faults = others.into_iter().chain(executed).chain(undefined);
        faults.for_each(|fault| judgement.add(fault, name, assembly.machine.target));
        judgement
    }

    /// What the emulator finds on each launch, up to the first with wrong code.
    fn execute(
        &self,
        assembly: &isa::Module,
        reference: &Reference,
        judgement: &mut Judgement,
    ) -> Vec<Fault> {
        let mut faults = Vec::new();
        if assembly.kernels.is_empty() && !reference.answers.is_empty() {
            judgement.doubt(NO_DESCRIPTOR.into());
            return faults;
        }
        let program = Program::load(assembly).map_err(|why| judgement.doubt(unsupported_by_emulator(&why)));
        let Ok(program) = &program else { return faults };
        let expect = self.subject.launch_file.as_ref().map_or(&[][..], |file| &file.expect);
        for answer in &reference.answers {
            let launch = &self.trials[answer.trial].launch;
            match (Execution { program, launch, answer, expect }).faults() {
                Ok(found) => faults.extend(found),
                Err(why) => judgement.doubt(why),
            }
            if faults.iter().any(|fault| fault.kind == Kind::WrongCode) {
                break;
            }
        }
        judgement.mnemonics = executed_mnemonics(program, assembly.machine.target);
        faults
    }
}

fn executed_mnemonics(program: &Program, target: Target) -> Vec<&'static str> {
    let is_real = |opcode: &Opcode| !matches!(opcode, Opcode::Probe | Opcode::PinMark);
    let opcodes: FxHashSet<Opcode> = program.executed().map(|inst| inst.opcode).filter(is_real).collect();
    let mut mnemonics = Vec::from_iter(opcodes.into_iter().map(|opcode| opcode.mnemonic(target)));
    mnemonics.sort_unstable();
    mnemonics.dedup();
    mnemonics
}
