//! Hands IR that we cannot parse to `llvm-reduce`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use wavecheck_case::Compiler;
use wavecheck_compilers::process::{self, Status};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer};

use crate::input::Input;

const TOOL: &str = "llvm-reduce";
/// `llvm-reduce` drops comments, so this puts them back before its candidate. `$0` holds them, and the
/// other arguments are a command that reads standard input, and the candidate's path.
const WITH_COMMENTS: &str = r#"for word; do
  shift
  if [ -n "${previous+set}" ]; then set -- "$@" "$previous"; fi
  previous=$word
done
printf '%s\n' "$0" | cat - "$previous" | "$@""#;

/// Reduces with `check --expect` as the test. The result may be IR that we can parse.
pub fn keep_finding(
    input: &Input,
    original: Reproducer,
    compiler: &dyn Compiler,
    key: &str,
    control: Control,
) -> Result<Reproducer> {
    let subject = &original.subject;
    let mut test = vec![
        "-c".to_owned(),
        WITH_COMMENTS.to_owned(),
        subject.variant("", subject.header.clone()).text,
        env::current_exe()?.display().to_string(),
        "check".to_owned(),
        "-".to_owned(),
        format!("--compiler={}", compiler.name()),
        format!("--expect={key}"),
    ];
    test.extend(subject.passes.iter().map(|passes| format!("--passes={passes}")));
    test.extend(subject.baseline.iter().map(|baseline| format!("--baseline={}", baseline.name())));
    let tool = compiler.sibling_tool(TOOL).unwrap_or_else(|| on_path(compiler.llvm_major()));
    let text = run(&tool, input, Path::new("/bin/sh"), &test, control)?;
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
    command.arg("-o").args([&reduced, &original]).stderr(fs::File::create(&log)?);
    let cannot_run =
        || format!("wavecheck cannot parse {}, and cannot run {} instead", input.name, tool.display());
    // It saves each improvement, so it can be stopped at any time.
    let status = process::run_until(&mut command, control.should_stop).with_context(cannot_run)?;
    let succeeded = matches!(status, None | Some(Status::Code(0)));
    match fs::read_to_string(&reduced) {
        Ok(text) => Ok(text),
        Err(_) if succeeded => Ok(input.text.clone()),
        Err(_) => {
            bail!("{} failed on {}:\n{}", tool.display(), input.name, fs::read_to_string(&log)?.trim_end())
        }
    }
}
