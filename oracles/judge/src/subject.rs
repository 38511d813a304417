//! The program under test, with its target and launches worked out.

use std::time::{Duration, Instant};

use wavecheck_generate::{Case, Expectation as CaseExpectation};
use wavecheck_ir::{self as ir, Module};
use wavecheck_isa::{Machine, Target, UnknownTarget, Wave};
use wavecheck_launch::LaunchFile;

use crate::compiler::{Compiler, Job, llc_arguments};
use crate::header::{DEFAULT_TRIPLE, Flags, Header, PinLowering, Promise};
use crate::target::{choose_machine, choose_triple, retargeted};

/// How many input sets a generated case runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Random bits, edge values and a mix. More would cost more than the embedded back end does.
    Quick = 3,
    /// For a compiler that takes much longer than the oracles.
    Thorough = 10,
}

impl Effort {
    pub fn suiting(compiler: &dyn Compiler) -> Self {
        if compiler.llvm_major().is_some() { Self::Thorough } else { Self::Quick }
    }
}

/// One program, ready to be judged.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The IR, with its lines as they were given.
    pub text: String,
    /// IR that we cannot read may still crash a compiler that can.
    pub module: Result<Module, ir::Error>,
    pub machine: Machine,
    pub triple: String,
    pub header: Header,
    pub launch_file: Option<LaunchFile>,
    /// IR passes that the user asked to run first.
    pub passes: Option<String>,
    /// How many instructions the reference may run in one launch, summed over its waves.
    pub max_steps: u64,
    /// A shorter limit than the compiler's own.
    pub max_compile_time: Option<Duration>,
    /// When any compilation is given up, as if it hung.
    pub deadline: Option<Instant>,
}

/// What the user said of a program besides its text.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub target: Option<Target>,
    pub wave: Option<Wave>,
    pub triple: Option<String>,
    /// The target that code compiled elsewhere declares.
    pub assembly_target: Option<Target>,
    pub launch_file: Option<LaunchFile>,
    pub passes: Option<String>,
    pub max_steps: Option<u64>,
    pub opt_level: Option<u8>,
    pub global_isel: bool,
    pub verify_machineinstrs: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    #[error(transparent)]
    Ir(ir::Error),
    #[error("{line}: {message}")]
    Header { line: u32, message: String },
    #[error(transparent)]
    UnknownTarget(#[from] UnknownTarget),
    #[error("no target: give --mcpu, or name one in a `; RUN:` line or a \"target-cpu\" attribute")]
    NoTarget,
    #[error("{target} has no wave{} mode", wave.lanes())]
    NoSuchWave { target: Target, wave: Wave },
    #[error("the triple `{0}` is not an AMDGPU one")]
    ForeignTriple(String),
}

impl Subject {
    pub fn new(text: &str, overrides: Overrides) -> Result<Self, SubjectError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut header =
            Header::read(text).map_err(|(line, message)| SubjectError::Header { line, message })?;
        header.flags.opt_level = overrides.opt_level.or(header.flags.opt_level);
        header.flags.global_isel |= overrides.global_isel;
        header.flags.verify_machineinstrs |= overrides.verify_machineinstrs;
        let machine = choose_machine(text, &overrides);
        let text = &*machine.as_ref().map_or(text.into(), |machine| retargeted(text, machine.target));
        let module = read_ir(text);
        let machine = match (machine, &module) {
            (_, Err(error)) if error.kind == ir::ErrorKind::TooLarge => Err(SubjectError::Ir(error.clone())),
            (Err(SubjectError::NoTarget), Err(error)) => Err(SubjectError::Ir(error.clone())),
            (machine, _) => machine,
        }?;
        let triple = choose_triple(text, overrides.triple)?;
        let Overrides { launch_file, passes, max_steps, .. } = overrides;
        let max_steps = max_steps.unwrap_or(default_max_steps(launch_file.is_some()));
        Ok(Self {
            text: text.into(),
            module,
            machine,
            triple,
            header,
            launch_file,
            passes,
            max_steps,
            max_compile_time: None,
            deadline: None,
        })
    }

    /// A generated case, as a file that replays it.
    pub fn from_case(case: &Case, effort: Effort) -> Self {
        let flags = Flags {
            opt_level: Some(case.flags.opt_level),
            global_isel: case.flags.global_isel,
            verify_machineinstrs: case.flags.verify_machine_code,
            pins: if case.flags.pins_as_asm { PinLowering::Asm } else { PinLowering::Drop },
            llvm_passes: case.passes.llvm.map(str::to_owned),
            embedded_passes: case.passes.embedded.map(str::to_owned),
        };
        let promise = match case.expectation {
            CaseExpectation::Compiles => Promise::Compiles,
            CaseExpectation::OverBudget => Promise::MayNotFit,
            CaseExpectation::Invalid => Promise::Invalid,
        };
        let header = Header {
            flags,
            grid: Some(case.grid),
            block: Some(case.block),
            seed: case.input_seed,
            inputs: Some((0..effort as u32).collect()),
            any_arguments: true,
            promise: Some(promise),
            ..Header::default()
        };
        Self::with_header(&case.ir, header, case.machine, DEFAULT_TRIPLE)
    }

    /// The same target and launch file, with another program and header.
    pub fn variant(&self, ir: &str, header: Header) -> Self {
        let (launch_file, passes) = (self.launch_file.clone(), self.passes.clone());
        Self {
            launch_file,
            passes,
            max_steps: self.max_steps,
            max_compile_time: self.max_compile_time,
            deadline: self.deadline,
            ..Self::with_header(ir, header, self.machine, &self.triple)
        }
    }

    /// What a compiler needs to compile this.
    pub fn job(&self) -> Job<'_> {
        let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Job {
            text: &self.text,
            module: self.module.as_ref().ok(),
            machine: self.machine,
            triple: &self.triple,
            flags: &self.header.flags,
            passes: self.passes.as_deref(),
            options: &[],
            assemble: true,
            max_time: self.max_compile_time.into_iter().chain(time_left).min(),
        }
    }

    fn with_header(ir: &str, header: Header, machine: Machine, triple: &str) -> Self {
        let run_line = llc_arguments(machine, triple, &header.flags).join(" ");
        let text = format!("; RUN: llc {run_line} < %s\n{}\n{ir}", header.line());
        let (module, max_steps) = (read_ir(&text), default_max_steps(false));
        Self {
            text,
            module,
            machine,
            triple: triple.into(),
            header,
            launch_file: None,
            passes: None,
            max_steps,
            max_compile_time: None,
            deadline: None,
        }
    }
}

/// Seeded inputs can make any loop long, so a program gets less time on them than on its own.
pub fn default_max_steps(has_launch_file: bool) -> u64 {
    if has_launch_file { 1_000_000_000 } else { 10_000_000 }
}

/// Parses and validates.
pub fn read_ir(text: &str) -> Result<Module, ir::Error> {
    let module = ir::parse(text)?;
    ir::validate(&module)?;
    Ok(module)
}
