//! The program under test, with its target and launches worked out.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use wavecheck_generate::{Case, Expectation as CaseExpectation};
use wavecheck_ir::{self as ir, Module};
use wavecheck_isa::{Machine, Target, UnknownTarget, Wave};
use wavecheck_launch::LaunchFile;

use crate::compiler::{Compiler, llc_arguments};
use crate::header::{DEFAULT_TRIPLE, Flags, Header, PinLowering, Promise, run_line_option};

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
    /// The target to use if nothing else names one.
    pub fallback_target: Option<Target>,
    pub launch_file: Option<LaunchFile>,
    pub passes: Option<String>,
    pub max_steps: Option<u64>,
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
        let header = Header::read(text).map_err(|(line, message)| SubjectError::Header { line, message })?;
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

fn choose_machine(text: &str, overrides: &Overrides) -> Result<Machine, SubjectError> {
    let from_launch = overrides.launch_file.as_ref().and_then(|file| file.mcpu.as_deref());
    let named =
        from_launch.or_else(|| attribute(text, "target-cpu")).or_else(|| run_line_option(text, "mcpu"));
    let target = match (overrides.target, named) {
        (Some(target), _) => target,
        (None, Some(name)) => name.parse()?,
        (None, None) => overrides.fallback_target.ok_or(SubjectError::NoTarget)?,
    };
    if let Some(wave) = overrides.wave {
        return Machine::with_wave(target, wave).ok_or(SubjectError::NoSuchWave { target, wave });
    }
    // A file's wave size goes with the file's target, which `--mcpu` may have replaced.
    let features = [
        attribute(text, "target-features").filter(|_| attributes_suit(text, target)),
        run_line_option(text, "mattr"),
    ];
    let wave = features.into_iter().flatten().find_map(wave_of_features);
    Ok(wave.and_then(|wave| Machine::with_wave(target, wave)).unwrap_or(target.into()))
}

fn attributes_suit(text: &str, target: Target) -> bool {
    attribute(text, "target-cpu").is_none_or(|cpu| cpu.parse() == Ok(target))
}

/// LLVM lets a function's attributes outrank `-mcpu`, so those for another target have to go.
fn retargeted(text: &str, target: Target) -> Cow<'_, str> {
    if attributes_suit(text, target) {
        return text.into();
    }
    let set = |text: &str, (name, value): (&str, &str)| {
        let opening = format!("\"{name}\"=\"");
        let mut pieces = text.split(&opening);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |all, piece| all + &opening + value + &piece[piece.find('"').unwrap_or(0)..])
    };
    set(&set(text, ("target-cpu", target.name())), ("target-features", "")).into()
}

/// The wave size that a feature list such as `+xnack,+wavefrontsize64` asks for.
pub fn wave_of_features(features: &str) -> Option<Wave> {
    features.rsplit(',').find_map(|feature| match feature {
        "+wavefrontsize32" => Some(Wave::W32),
        "+wavefrontsize64" => Some(Wave::W64),
        _ => None,
    })
}

fn choose_triple(text: &str, given: Option<String>) -> Result<String, SubjectError> {
    let in_module = || quoted_after(text, "target triple = \"");
    let triple = given.as_deref().or_else(|| run_line_option(text, "mtriple")).or_else(in_module);
    match triple.map(|triple| (triple, triple.split_once('-').unwrap_or((triple, "")))) {
        None => Ok(DEFAULT_TRIPLE.into()),
        // Newer LLVM names the processor in the triple, as in `amdgpu9.42`, and still reads `amdgcn`.
        Some((_, (arch, rest))) if arch == "amdgcn" || arch.starts_with("amdgpu") => {
            Ok(format!("amdgcn-{rest}"))
        }
        Some((triple, _)) => Err(SubjectError::ForeignTriple(triple.into())),
    }
}

/// The first value of a string attribute. It is read from the text, which may not parse.
fn attribute<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    quoted_after(text, &format!("\"{name}\"=\""))
}

fn quoted_after<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    let is_code =
        |start: usize| !text[..start].rsplit('\n').next().unwrap_or_default().trim_start().starts_with(';');
    let (start, _) = text.match_indices(opening).find(|&(start, _)| is_code(start))?;
    text[start + opening.len()..].split('"').next().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "define amdgpu_kernel void @k() #0 {\n  ret void\n}\n";

    fn machine(run_line: &str, attributes: &str, target: Option<Target>) -> Result<String, String> {
        let text =
            format!("\u{feff}; RUN: llc {run_line}\r\n{KERNEL}attributes #0 = {{ nounwind {attributes} }}");
        let subject = Subject::new(&text, Overrides { target, ..Overrides::default() });
        subject.map(|subject| subject.machine.to_string()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_option_outranks_attributes_which_outrank_the_run_line() {
        let (run_line, attribute) = ("-mcpu=gfx1100 -mattr=+wavefrontsize64", r#""target-cpu"="gfx950""#);
        assert_eq!(machine(run_line, "", None).unwrap(), "gfx1100 (wave64)");
        assert_eq!(machine(run_line, attribute, None).unwrap(), "gfx950");
        assert_eq!(machine(run_line, attribute, Some(Target::Gfx1250)).unwrap(), "gfx1250");
    }

    #[test]
    fn attributes_for_another_target_are_replaced() {
        let text = r#"{ "target-cpu"="gfx942" "target-features"="+mai-insts" }"#;
        assert_eq!(retargeted(text, Target::Gfx942), text);
        assert_eq!(retargeted(text, Target::Gfx1100), r#"{ "target-cpu"="gfx1100" "target-features"="" }"#);
    }

    #[test]
    fn a_missing_or_foreign_target_is_named() {
        assert!(machine("", "", None).unwrap_err().contains("--mcpu"));
        assert!(machine("-mcpu=gfx803", "", None).unwrap_err().contains("unknown target `gfx803`"));
        assert!(machine("-mcpu=gfx942 -mtriple=x86_64--", "", None).unwrap_err().contains("x86_64"));
    }
}
