//! Runs the `wavecheck` command.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The command, in the repository's root. `line` is split as a shell would split it.
pub fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
    command.args(shlex::split(line).expect("the quotes match")).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

pub fn wavecheck(line: &str) -> Outcome {
    Outcome::of(&mut command(line))
}

/// A path as one word of a command line.
pub fn word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).expect("a path has no NUL").into_owned()
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is text");
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// One field of each finding in `--json` output.
    pub fn findings(&self, field: &str) -> Vec<String> {
        let json = self.json();
        let findings = json["findings"].as_array().expect("there is a list of findings").iter();
        findings.map(|finding| finding[field].as_str().expect("the field is text").to_owned()).collect()
    }

    /// Asserts the exit status, and that the output holds each of these texts.
    #[track_caller]
    pub fn expect(self, status: i32, texts: &[&str]) -> Self {
        let output = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{output}");
        texts.iter().for_each(|text| assert!(output.contains(text), "no {text:?} in:\n{output}"));
        self
    }
}
