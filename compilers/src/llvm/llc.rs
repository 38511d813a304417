//! An `llc` command line, with the `opt` beside it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use wavecheck_case::option_parts;

use super::clang::Clang;
use super::{Invocation, Stage, Tool};
use crate::OpenError;
use crate::process::{self, Exit, Limits};

/// How long a program may take to print its version.
const VERSION_TIME: Duration = Duration::from_secs(5);

/// Options, each with a value, that choose the input's language, the passes to run or the kind of output.
const CHOOSES_THE_STAGE: [&str; 8] =
    ["x", "filetype", "passes", "run-pass", "start-after", "start-before", "stop-after", "stop-before"];

pub(super) struct Llc {
    program: String,
    arguments: Vec<String>,
    version: String,
    limits: Limits,
    opt: OnceLock<Option<PathBuf>>,
}

/// Opens a command line as `llc` or, if its program says that it is one, as `clang`.
pub(super) fn open(command_line: &str, limits: Limits) -> Result<Box<dyn Tool>, OpenError> {
    let words = shlex::split(command_line).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        return Err(OpenError::BadCommand(command_line.into()));
    };
    let banner = ask_version(Command::new(program).args(arguments), limits)
        .map_err(|error| OpenError::CannotRun { program: program.clone(), error })?;
    if banner.status.is_failure_to_start() {
        let error = io::Error::other(banner.stderr.trim_end());
        return Err(OpenError::CannotRun { program: program.clone(), error });
    }
    // A mistyped flag would otherwise turn every case into a refusal.
    if let Some(line) = banner.stderr.lines().find(|line| is_usage_error(line)) {
        return Err(OpenError::BadArgument(line.into()));
    }
    let version_after = |words| banner.stdout.split_once(words)?.1.split_whitespace().next();
    Ok(match version_after("clang version ") {
        Some(version) => Box::new(Clang::new(program, arguments, version, limits)),
        None => {
            let version = version_after("LLVM version ").unwrap_or("unknown");
            Box::new(Llc::new(program, arguments, version, limits))
        }
    })
}

impl Llc {
    pub fn new(program: &str, arguments: &[String], version: &str, limits: Limits) -> Self {
        let (program, arguments, version) = (program.into(), arguments.into(), version.into());
        Self { program, arguments, version, limits, opt: OnceLock::new() }
    }

    /// The user's arguments without those that say how to read or compile the program, such as `-x mir`
    /// or `-start-before`. The assembler step reads a module of its own. All else stays, since the
    /// command may be a wrapper such as `sh script`.
    fn assembler_arguments(&self) -> Vec<String> {
        let (mut kept, mut words) = (Vec::new(), self.arguments.iter());
        while let Some(word) = words.next() {
            match option_parts(word) {
                Some((name, None)) if CHOOSES_THE_STAGE.contains(&name) => _ = words.next(),
                Some((name, _)) if CHOOSES_THE_STAGE.contains(&name) || name.starts_with("opt-bisect") => {}
                _ => kept.push(word.clone()),
            }
        }
        kept
    }

    /// The `opt` beside it, if that runs.
    fn opt(&self) -> Option<&Path> {
        let runs = |opt: &PathBuf| ask_version(&mut Command::new(opt), self.limits).is_ok();
        self.opt.get_or_init(|| self.sibling("opt").filter(runs)).as_deref()
    }
}

impl Tool for Llc {
    fn version(&self) -> &str {
        &self.version
    }

    fn words(&self) -> Vec<String> {
        std::iter::once(&self.program).chain(&self.arguments).cloned().collect()
    }

    fn own_arguments(&self) -> &[String] {
        &self.arguments
    }

    fn sibling(&self, name: &str) -> Option<PathBuf> {
        let llc = Path::new(&self.program);
        let (prefix, suffix) = llc.file_name()?.to_str()?.rsplit_once("llc")?;
        Some(llc.with_file_name(format!("{prefix}{name}{suffix}")))
    }

    fn can_optimize(&self) -> bool {
        self.opt().is_some()
    }

    fn invoke(&self, invocation: &Invocation) -> io::Result<Exit> {
        let missing = || io::Error::other(format!("there is no `opt` beside `{}`", self.program));
        let (program, arguments) = match invocation.stage {
            Stage::Optimize(_) => (self.opt().ok_or_else(missing)?, invocation.arguments()),
            Stage::Compile | Stage::Object(_) => (Path::new(&self.program), self.llc_arguments(invocation)),
            Stage::Assemble => (Path::new(&self.program), merged(&self.assembler_arguments(), invocation)),
        };
        let mut command = Command::new(program);
        command.args(arguments);
        process::run(
            command.arg("-o").arg(invocation.output()),
            &invocation.input,
            invocation.within(self.limits),
        )
    }

    fn llc_arguments(&self, invocation: &Invocation) -> Vec<String> {
        merged(&self.arguments, invocation)
    }
}

/// The user's own options win. The values of `-mattr` add up, so the user's come last.
fn merged(own: &[String], invocation: &Invocation) -> Vec<String> {
    let is_given = |name: &str| own.iter().any(|argument| option_name(argument) == Some(name));
    let ours = invocation.arguments();
    let is_free =
        |argument: &&String| option_name(argument).is_none_or(|name| name == "mattr" || !is_given(name));
    let features = value_of(own, "mattr").filter(|_| !invocation.features.is_empty());
    let last = features.map(|features| format!("-mattr={features}"));
    own.iter().chain(ours.iter().filter(is_free)).cloned().chain(last).collect()
}

/// The value of an option, written `-name=value` or `-name value`.
pub(super) fn value_of<'a>(arguments: &'a [String], name: &str) -> Option<&'a str> {
    let position = arguments.iter().rposition(|argument| option_name(argument) == Some(name))?;
    let joined = arguments[position].split_once('=').map(|(_, value)| value);
    joined.or(arguments.get(position + 1).map(String::as_str))
}

fn ask_version(command: &mut Command, limits: Limits) -> io::Result<Exit> {
    process::run(command.arg("--version"), "", Limits { time: limits.time.min(VERSION_TIME), ..limits })
}

pub(super) fn is_usage_error(line: &str) -> bool {
    line.contains("Unknown command line argument") || line.contains(": for the -")
}

/// An option's name without dashes or value. Every optimisation level is named `O`.
fn option_name(argument: &str) -> Option<&str> {
    let (name, _) = option_parts(argument)?;
    Some(if matches!(name.as_bytes(), [b'O', b'0'..=b'3']) { "O" } else { name })
}
