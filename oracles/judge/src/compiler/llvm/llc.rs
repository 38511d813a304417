//! An `llc` command line, with the `opt` beside it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use super::{Invocation, Stage, Tool};
use crate::compiler::OpenError;
use crate::process::{self, Exit, Limits};

/// How long a program may take to print its version.
const VERSION_TIME: Duration = Duration::from_secs(5);

pub(super) struct Llc {
    program: String,
    arguments: Vec<String>,
    version: String,
    limits: Limits,
    opt: OnceLock<Option<PathBuf>>,
}

impl Llc {
    pub fn open(command_line: &str, limits: Limits) -> Result<Self, OpenError> {
        let words = shlex::split(command_line).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else {
            return Err(OpenError::BadCommand(command_line.into()));
        };
        let banner = ask_version(Command::new(program).args(arguments), limits)
            .map_err(|error| OpenError::CannotRun { program: program.clone(), error })?;
        // A mistyped flag would otherwise turn every case into a refusal.
        if let Some(line) = banner.stderr.lines().find(|line| is_usage_error(line)) {
            return Err(OpenError::BadArgument(line.into()));
        }
        let version =
            banner.stdout.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let version = version.unwrap_or("unknown").to_owned();
        Ok(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            version,
            limits,
            opt: OnceLock::new(),
        })
    }

    /// The value of one of the user's options, written `-name=value` or `-name value`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let position = self.arguments.iter().rposition(|argument| option_name(argument) == Some(name))?;
        let joined = self.arguments[position].split_once('=').map(|(_, value)| value);
        joined.or(self.arguments.get(position + 1).map(String::as_str))
    }

    fn has_option(&self, wanted: &str) -> bool {
        self.arguments.iter().any(|argument| option_name(argument) == Some(wanted))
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

    fn sibling(&self, name: &str) -> Option<PathBuf> {
        let llc = Path::new(&self.program);
        let (prefix, suffix) = llc.file_name()?.to_str()?.rsplit_once("llc")?;
        Some(llc.with_file_name(format!("{prefix}{name}{suffix}")))
    }

    fn can_optimize(&self) -> bool {
        self.opt().is_some()
    }

    fn invoke(&self, invocation: &Invocation) -> io::Result<Exit> {
        let mut command;
        if matches!(invocation.stage, Stage::Optimize(_)) {
            let missing = || io::Error::other(format!("there is no `opt` beside `{}`", self.program));
            command = Command::new(self.opt().ok_or_else(missing)?);
            command.args(invocation.arguments());
        } else {
            command = Command::new(&self.program);
            command.args(self.llc_arguments(invocation));
        }
        process::run(command.args(["-o", "-"]), &invocation.input, invocation.within(self.limits))
    }

    /// The user's own options win, but for `-mattr`, whose values add up.
    fn llc_arguments(&self, invocation: &Invocation) -> Vec<String> {
        let is_free = |argument: &String| {
            option_name(argument).is_none_or(|name| name == "mattr" || !self.has_option(name))
        };
        self.arguments.iter().cloned().chain(invocation.arguments().into_iter().filter(is_free)).collect()
    }
}

fn ask_version(command: &mut Command, limits: Limits) -> io::Result<Exit> {
    process::run(command.arg("--version"), "", Limits { time: limits.time.min(VERSION_TIME), ..limits })
}

fn is_usage_error(line: &str) -> bool {
    line.contains("Unknown command line argument") || line.contains(": for the -")
}

/// An option's name without dashes or value. Every optimisation level is named `O`.
fn option_name(argument: &str) -> Option<&str> {
    let name = argument.strip_prefix('-')?.trim_start_matches('-').split('=').next()?;
    Some(if matches!(name.as_bytes(), [b'O', b'0'..=b'3']) { "O" } else { name })
}
