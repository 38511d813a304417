//! Hands IR that we cannot parse to `llvm-reduce`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use wavecheck_judge::{Compiler, Judge};
use wavecheck_reduce::{Control, Reproducer};

use crate::input::Input;

const TOOL: &str = "llvm-reduce";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Reduces with `check --expect` as the test. The result may be IR that we can parse.
pub fn keep_finding(
    input: &Input,
    original: Reproducer,
    compiler: &dyn Compiler,
    key: &str,
    control: Control,
) -> Result<Reproducer> {
    let subject = &original.subject;
    // `llvm-reduce` drops comments, so the test is told all that they said.
    let mut test = vec![
        "check".to_owned(),
        format!("--compiler={}", compiler.name()),
        format!("--mcpu={}", subject.machine.target),
        format!("--mattr=+wavefrontsize{}", subject.machine.lanes()),
        format!("--mtriple={}", subject.triple),
        format!("--expect={key}"),
    ];
    test.extend(subject.passes.iter().map(|passes| format!("--passes={passes}")));
    let tool = compiler.sibling_tool(TOOL).unwrap_or_else(|| on_path(compiler.llvm_major()));
    let text = run(&tool, input, &env::current_exe()?, &test, control)?;
    let smaller = subject.variant(&text, subject.header.clone());
    let judgement = Judge::new(&smaller).and_then(|judge| judge.judge(compiler)).ok();
    // A test that was interrupted may have misled it.
    Ok(match judgement.filter(|judgement| judgement.finding(key).is_some()) {
        Some(judgement) => Reproducer { subject: smaller, judgement },
        None => original,
    })
}

pub fn keep_test(input: &Input, script: &Path, control: Control) -> Result<String> {
    run(&on_path(None), input, script, &[], control)
}

/// The `llvm-reduce` of this version, or else the newest, under Debian's name or LLVM's own.
fn on_path(major: Option<u32>) -> PathBuf {
    let versions = major.into_iter().chain((19..=wavecheck_isa::budget::CURRENT_LLVM).rev());
    let mut names = versions.map(|major| PathBuf::from(format!("{TOOL}-{major}")));
    names.find(|name| Command::new(name).arg("--version").output().is_ok()).unwrap_or_else(|| TOOL.into())
}

fn run(tool: &Path, input: &Input, test: &Path, arguments: &[String], control: Control) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let [original, reduced, log] = ["original.ll", "reduced.ll", "log"].map(|name| folder.path().join(name));
    fs::write(&original, &input.text)?;
    let mut command = Command::new(tool);
    command.arg(OsString::from_iter(["--test=".as_ref(), test.as_os_str()]));
    command.args(arguments.iter().map(|argument| format!("--test-arg={argument}")));
    command.arg("-o").args([&reduced, &original]).process_group(0);
    let command = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
    let cannot_run =
        || format!("wavecheck cannot parse {}, and cannot run {} instead", input.name, tool.display());
    let mut child = command.spawn().with_context(cannot_run)?;
    // It saves each improvement, so it can be stopped at any time.
    let succeeded = loop {
        match child.try_wait()? {
            Some(status) => break status.success(),
            None if (control.should_stop)() => break child.kill().and_then(|()| child.wait()).is_ok(),
            None => thread::sleep(POLL_INTERVAL),
        }
    };
    match fs::read_to_string(&reduced) {
        Ok(text) => Ok(text),
        Err(_) if succeeded => Ok(input.text.clone()),
        Err(_) => {
            bail!("{} failed on {}:\n{}", tool.display(), input.name, fs::read_to_string(&log)?.trim_end())
        }
    }
}
