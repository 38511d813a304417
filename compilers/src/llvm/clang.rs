//! A `clang`, run so that it does what `llc` would. Many installations of ROCm have nothing else.

use std::io;
use std::process::Command;
use std::sync::OnceLock;

use wavecheck_case::{DEFAULT_TRIPLE, option_parts};

use super::{Invocation, Stage, Tool};
use crate::process::{self, Exit, Limits, Status};

/// What `clang` prints, and the words of `llc` for the same.
const WORDINGS: [(&str, &str); 3] = [
    ("fatal error: error in backend: ", "LLVM ERROR: "),
    ("error: invalid LLVM IR input: ", "error: input module cannot be verified: "),
    ("error: unknown target CPU ", "error: unable to get target "),
];

pub(super) struct Clang {
    program: String,
    /// The user's arguments. `-mcpu`, `-mattr` and `-O` are as `llc` takes them, and the others go to `-cc1`.
    arguments: Vec<String>,
    version: String,
    limits: Limits,
    data_layout: OnceLock<String>,
}

impl Clang {
    pub fn new(program: &str, arguments: &[String], version: &str, limits: Limits) -> Self {
        let (program, arguments, version) = (program.into(), arguments.into(), version.into());
        Self { program, arguments, version, limits, data_layout: OnceLock::new() }
    }

    /// The compiler proper, without the driver and the options that it would add.
    fn front_end(&self, triple: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["-cc1", "-triple", triple, "-Wno-override-module"]);
        command
    }

    /// The line that gives the target's layout. `llc` reads a module under that layout, and `clang` does not.
    fn data_layout(&self) -> &str {
        self.data_layout.get_or_init(|| {
            let mut command = self.front_end(DEFAULT_TRIPLE);
            let module =
                process::run(command.args(["-emit-llvm", "-x", "c", "-", "-o", "-"]), "", self.limits);
            let text = module.map(|exit| exit.stdout).unwrap_or_default();
            text.lines().find(|line| line.starts_with("target datalayout")).unwrap_or_default().into()
        })
    }
}

impl Tool for Clang {
    fn version(&self) -> &str {
        &self.version
    }

    fn words(&self) -> Vec<String> {
        std::iter::once(&self.program).chain(&self.arguments).cloned().collect()
    }

    fn own_arguments(&self) -> &[String] {
        &self.arguments
    }

    fn can_optimize(&self) -> bool {
        false
    }

    fn invoke(&self, invocation: &Invocation) -> io::Result<Exit> {
        let mut invocation = invocation.clone();
        let mut others = Vec::new();
        for argument in &self.arguments {
            match option_parts(argument) {
                Some(("mcpu", Some(_))) => {}
                Some(("mattr", Some(features))) => invocation.features += &format!(",{features}"),
                _ => others.push(argument),
            }
        }
        invocation.features = invocation.features.trim_start_matches(',').into();
        let mut command = self.front_end(&invocation.triple);
        command.args(["-target-cpu", &invocation.cpu, "-disable-llvm-passes"]);
        // Of several levels the last counts, so the user's own comes after this one.
        command.arg(format!("-O{}", invocation.opt_level.unwrap_or(2))).args(others);
        let features = invocation.features.split(',').filter(|feature| !feature.is_empty());
        command.args(features.flat_map(|feature| ["-target-feature", feature]));
        command.args(invocation.options.iter().flat_map(|option| ["-mllvm", option]));
        let action = match invocation.stage {
            Stage::Optimize(_) => {
                return Err(io::Error::other("clang runs no pipeline of passes; use `llvm` or an llc"));
            }
            Stage::Compile => "-S",
            Stage::Assemble | Stage::Object(_) => "-emit-obj",
        };
        command.args([action, "-x", "ir", "-", "-o"]).arg(invocation.output());
        let input = format!("{} {}", self.data_layout(), invocation.input_with_features());
        Ok(as_llc_would_end(process::run(&mut command, &input, invocation.within(self.limits))?))
    }
}

fn as_llc_would_end(exit: Exit) -> Exit {
    const SIGABRT: i32 = 6;
    const EX_SOFTWARE: i32 = 70;
    // On an internal error `llc` aborts, where `clang` exits with this status. Both exit with 1 on a refusal.
    let status =
        if matches!(exit.status, Status::Code(EX_SOFTWARE)) { Status::Signal(SIGABRT) } else { exit.status };
    let stderr = WORDINGS.iter().fold(exit.stderr, |text, (clang, llc)| text.replace(clang, llc));
    Exit { status, stderr, ..exit }
}
