//! The program under test, with its target and launches worked out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wavecheck_ir::{self as ir, Module};
use wavecheck_isa::{Machine, Target, UnknownTarget, Wave};
use wavecheck_launch::{Dimensions, LaunchFile};

use crate::comments::with_probes;
use crate::compiler::{Compiler, Job, llc_arguments};
use crate::header::{Flags, Header};
use crate::options::{LeftOut, is_allowed_pipeline, option_parts};
use crate::placeholders::with_null_addresses;
use crate::run_line::{ExpectedFailure, RunLine, run_lines};
use crate::target::{choose_machine, choose_triple, feature_in, retargeted};

/// The most calls of `llc` in a file's RUN lines. LLVM's own tests have up to about 150.
const MAX_CONFIGURATIONS: usize = 1000;

/// One program in one configuration, ready to be judged.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The IR, with its lines as they were given.
    pub text: String,
    /// The user's own text, where `text` is a test that was changed so that it can run.
    pub written: Option<String>,
    /// IR that we cannot read may still crash a compiler that can.
    pub module: Result<Module, ir::Error>,
    pub machine: Machine,
    pub triple: String,
    /// The file's header, with the flags and the shape of this configuration.
    pub header: Header,
    /// Whether the file has a header line of its own.
    pub has_header: bool,
    /// The line of the `; RUN:` that gives the configuration.
    pub run_line: Option<u32>,
    pub expected_failure: Option<ExpectedFailure>,
    pub left_out: Vec<LeftOut>,
    /// The options with which the code is, or was, compiled besides those of the configuration.
    pub compiler_options: Vec<String>,
    /// The functions to judge, with their callees. If there are none, all.
    pub functions: Vec<String>,
    /// A finding counts only if this compiler is right about its function.
    pub baseline: Option<Arc<dyn Compiler>>,
    pub launch_file: Option<LaunchFile>,
    /// IR passes that the user asked to run first.
    pub passes: Option<String>,
    /// How many instructions the reference may run in one launch, summed over its waves.
    pub max_steps: Option<u64>,
    /// A shorter limit than the compiler's own.
    pub max_compile_time: Option<Duration>,
    /// Whether only the launches in the header run, even if they reach no store.
    pub keeps_to_header: bool,
    /// Whether a fuzzer made it from a user's file. A hazard in its asm is then nobody's to fix, and no finding.
    pub is_mutant: bool,
    /// When any compilation is given up, as if it hung.
    pub deadline: Option<Instant>,
}

/// What the user said of a program besides its text.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub target: Option<Target>,
    pub features: Vec<String>,
    pub triple: Option<String>,
    /// The target that code compiled elsewhere declares.
    pub assembly_target: Option<Target>,
    pub launch_file: Option<LaunchFile>,
    pub passes: Option<String>,
    pub max_steps: Option<u64>,
    pub opt_level: Option<u8>,
    pub global_isel: Option<bool>,
    pub verify_machineinstrs: Option<bool>,
    pub grid: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
    pub lds: Option<u32>,
    pub compiler_options: Vec<String>,
    pub functions: Vec<String>,
    pub baseline: Option<Arc<dyn Compiler>>,
    /// Whether asm comments become probes and poison addresses null, which only code that is yet to be compiled allows.
    pub makes_tests_runnable: bool,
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
    #[error("its RUN lines call llc over {MAX_CONFIGURATIONS} times")]
    TooManyConfigurations,
}

/// A configuration's subject or, if it names no AMDGPU target, its line and why not.
pub type Configuration = Result<Subject, (Option<u32>, SubjectError)>;

impl Subject {
    /// The first configuration whose target the oracles model.
    pub fn new(text: &str, overrides: &Overrides) -> Result<Self, SubjectError> {
        let mut first_error = None;
        for configuration in Self::configurations(text, overrides)? {
            match configuration {
                Ok(subject) if subject.machine.target.is_modelled() => return Ok(subject),
                Ok(Self { machine, module, .. }) => {
                    first_error.get_or_insert(match (machine.target.name(), module) {
                        ("", Err(error)) => SubjectError::Ir(error),
                        ("", Ok(_)) => SubjectError::NoTarget,
                        (name, _) => UnknownTarget(name.into()).into(),
                    });
                }
                Err((_, error)) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or(SubjectError::NoTarget))
    }

    /// One for each call of `llc` in the file's RUN lines, or else just one.
    pub fn configurations(
        text: &str,
        overrides: &Overrides,
    ) -> Result<impl Iterator<Item = Configuration>, SubjectError> {
        let (text, header, runs) = read_comments(text)?;
        let configure = move |run: RunLine| {
            Self::configured(text, header.clone(), &run, overrides).map_err(|it| (run.line, it))
        };
        Ok(runs.into_iter().map(configure))
    }

    /// One of the configurations, counting round again after the last.
    pub fn nth_configuration(text: &str, overrides: &Overrides, nth: u32) -> Result<Self, SubjectError> {
        let (text, header, runs) = read_comments(text)?;
        Self::configured(text, header, &runs[nth as usize % runs.len()], overrides)
    }

    fn configured(
        text: &str,
        header: Option<Header>,
        run: &RunLine,
        overrides: &Overrides,
    ) -> Result<Self, SubjectError> {
        let substituted = run.substitution.as_ref().map(|[word, by]| text.replace(word, by));
        let text = substituted.as_deref().unwrap_or(text);
        let machine = choose_machine(text, run, overrides)?;
        let triple = choose_triple(text, run, overrides.triple.as_deref(), machine.target);
        let (has_header, mut header, mut left_out) =
            (header.is_some(), header.unwrap_or_default(), run.left_out.clone());
        header.flags = merged_flags(header.flags, run, overrides, machine.target, &mut left_out);
        // A line may switch off the wave size that a function's attribute asks for.
        let other_wave = format!("wavefrontsize{}", if machine.wave == Wave::W32 { 64 } else { 32 });
        let switch_off = run.features.iter().find(|it| it.strip_prefix('-') == Some(&other_wave));
        header
            .flags
            .features
            .extend(switch_off.filter(|_| text.contains(&format!("\"+{other_wave}"))).cloned());
        (header.grid, header.block) = (overrides.grid.or(header.grid), overrides.block.or(header.block));
        header.lds = overrides.lds.or(header.lds);
        let mut launch_file = overrides.launch_file.clone();
        for spec in launch_file.iter_mut().map(|file| &mut file.spec).chain(&mut header.launches) {
            spec.grid = overrides.grid.map(Dimensions).or(spec.grid);
            spec.block = overrides.block.map(Dimensions).or(spec.block);
        }
        let mut subject = Self {
            has_header,
            run_line: run.line,
            expected_failure: run.expected_failure,
            left_out,
            compiler_options: overrides.compiler_options.clone(),
            functions: overrides.functions.clone(),
            baseline: overrides.baseline.clone(),
            launch_file,
            passes: overrides.passes.clone(),
            max_steps: overrides.max_steps,
            ..Self::of_text(retargeted(text, machine.target).into(), header, machine, &triple?)
        };
        let module = subject.module.as_ref().ok().filter(|_| overrides.makes_tests_runnable && !has_header);
        // Both keep the lines as they are, so the one module serves both.
        let runnable = module.and_then(|module| {
            let probed = with_probes(&subject.text, module);
            with_null_addresses(probed.as_ref().unwrap_or(&subject.text), module).or(probed)
        });
        if let Some(text) = runnable {
            subject.module = read_ir(&text);
            subject.written = Some(std::mem::replace(&mut subject.text, text));
        }
        match &subject.module {
            Err(error) if error.kind == ir::ErrorKind::TooLarge => Err(SubjectError::Ir(error.clone())),
            _ => Ok(subject),
        }
    }

    /// A program, as a file whose leading comments replay it.
    pub fn with_header(ir: &str, header: Header, machine: Machine, triple: &str) -> Self {
        let llc = llc_arguments(machine, triple, &header.flags).join(" ");
        let command = match header.flags.llvm_passes.as_deref().filter(|it| is_allowed_pipeline(it)) {
            Some(passes) => {
                let features = Flags { features: header.flags.features.clone(), ..Flags::default() };
                let target = llc_arguments(machine, triple, &features).join(" ");
                format!("opt {target} -passes='{passes}' < %s | llc {llc}")
            }
            None => format!("llc {llc} < %s"),
        };
        Self::of_text(format!("; RUN: {command}\n{}\n{ir}", header.line()), header, machine, triple)
    }

    /// The same target and launch file, with another program and header.
    pub fn variant(&self, ir: &str, header: Header) -> Self {
        Self {
            compiler_options: self.compiler_options.clone(),
            functions: self.functions.clone(),
            baseline: self.baseline.clone(),
            launch_file: self.launch_file.clone(),
            passes: self.passes.clone(),
            max_steps: self.max_steps,
            max_compile_time: self.max_compile_time,
            keeps_to_header: self.keeps_to_header,
            is_mutant: self.is_mutant,
            deadline: self.deadline,
            ..Self::with_header(ir, header, self.machine, &self.triple)
        }
    }

    /// The test as the user wrote it, if this one was changed so that it can run.
    pub fn as_written(&self) -> Option<Self> {
        let text = self.written.clone()?;
        Some(Self { module: read_ir(&text), text, written: None, ..self.clone() })
    }

    /// Whether IR passes run before code generation. They may change or remove a local function or variable.
    pub fn has_ir_passes(&self) -> bool {
        let Flags { llvm_passes, embedded_passes, .. } = &self.header.flags;
        self.passes.is_some() || llvm_passes.is_some() || embedded_passes.is_some()
    }

    /// The option with which its RUN line ends the compilation early, if it has one.
    pub fn early_stop(&self) -> Option<&str> {
        self.left_out.iter().map(|it| it.words.as_str()).find(|words| words.starts_with("-stop-"))
    }

    /// Whether the configuration or the compiler's own options turn a target feature on or off, if either does.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let in_options =
            self.compiler_options.iter().map(|word| option_parts(word).and_then(|it| it.1).unwrap_or(word));
        let mut lists = self.header.flags.features.iter().map(String::as_str).chain(in_options).rev();
        lists.find_map(|list| feature_in(list, name))
    }

    /// Whether the configuration or the compiler's own options turn one of LLVM's switches on.
    pub fn has_switch(&self, wanted: &str) -> bool {
        let options = self.header.flags.options.iter().chain(&self.compiler_options);
        let last = options.filter_map(|word| option_parts(word)).rfind(|&(name, _)| name == wanted);
        last.is_some_and(|(_, value)| !matches!(value, Some("0" | "false")))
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
            // R600 has no assembler, and without a processor the assembler takes another default.
            assemble: !self.triple.starts_with("r600") && !self.machine.target.name().is_empty(),
            max_time: self.max_compile_time.into_iter().chain(time_left).min(),
        }
    }

    fn of_text(text: String, header: Header, machine: Machine, triple: &str) -> Self {
        Self {
            module: read_ir(&text),
            text,
            written: None,
            machine,
            triple: triple.into(),
            header,
            has_header: true,
            run_line: None,
            expected_failure: None,
            left_out: Vec::new(),
            compiler_options: Vec::new(),
            functions: Vec::new(),
            baseline: None,
            launch_file: None,
            passes: None,
            max_steps: None,
            max_compile_time: None,
            keeps_to_header: false,
            is_mutant: false,
            deadline: None,
        }
    }
}

/// A file's text without a byte-order mark, its header, and at least one call of `llc`.
fn read_comments(text: &str) -> Result<(&str, Option<Header>, Vec<RunLine>), SubjectError> {
    let text = text.trim_start_matches('\u{feff}');
    let header = Header::read(text).map_err(|(line, message)| SubjectError::Header { line, message })?;
    let mut runs = run_lines(text);
    if runs.len() > MAX_CONFIGURATIONS {
        return Err(SubjectError::TooManyConfigurations);
    }
    runs.extend(runs.is_empty().then(RunLine::default));
    Ok((text, header, runs))
}

/// The command line outranks the RUN line, which outranks the header.
fn merged_flags(
    header: Flags,
    run: &RunLine,
    overrides: &Overrides,
    target: Target,
    left_out: &mut Vec<LeftOut>,
) -> Flags {
    let is_wave = |feature: &&String| feature[1..].starts_with("wavefrontsize");
    let is_overridden = |feature: &&String| overrides.features.iter().any(|other| other[1..] == feature[1..]);
    let mut features =
        Vec::from_iter(run.features.iter().filter(|it| !is_wave(it) && !is_overridden(it)).cloned());
    // A line's features go with its processor, which the command line may have replaced.
    if !features.is_empty() && run.cpu.as_ref().is_some_and(|cpu| Target::any(cpu) != Ok(target)) {
        let words = format!("-mattr={}", std::mem::take(&mut features).join(","));
        left_out.push(LeftOut { words, may_change_code: false });
    }
    features.extend(overrides.features.iter().filter(|it| !is_wave(it)).cloned());
    let mut llvm_passes = run.passes.clone().or(header.llvm_passes);
    if let Some(pipeline) = llvm_passes.take_if(|pipeline| !is_allowed_pipeline(pipeline)) {
        left_out.push(LeftOut {
            words: format!("opt -passes={pipeline}"),
            may_change_code: overrides.passes.is_none(),
        });
    }
    let switch =
        |given: Option<bool>, in_line: Option<bool>, in_header| given.or(in_line).unwrap_or(in_header);
    Flags {
        opt_level: overrides.opt_level.or(run.opt_level).or(header.opt_level),
        global_isel: switch(overrides.global_isel, run.global_isel, header.global_isel),
        verify_machineinstrs: switch(
            overrides.verify_machineinstrs,
            run.verify_machineinstrs,
            header.verify_machineinstrs,
        ),
        llvm_passes,
        features,
        options: run.options.clone(),
        ..header
    }
}

/// The names of the functions that some IR defines, for IR that we may not be able to parse.
pub fn function_names(text: &str) -> impl Iterator<Item = &str> {
    let definitions = text.lines().filter(|line| line.trim_start().starts_with("define "));
    definitions.filter_map(|line| match line.split_once('@')?.1 {
        name if name.starts_with('"') => name.split('"').nth(1),
        name => name.split('(').next(),
    })
}

/// Seeded inputs can make any loop long, so a program gets less time on them than on its own.
pub fn default_max_steps(has_own_inputs: bool) -> u64 {
    if has_own_inputs { 1_000_000_000 } else { 10_000_000 }
}

/// Parses and validates.
pub fn read_ir(text: &str) -> Result<Module, ir::Error> {
    let module = ir::parse(text)?;
    ir::validate(&module)?;
    Ok(module)
}
