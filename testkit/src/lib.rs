//! Finds and runs the outside tools and data that wavecheck's tests use.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Whether every named program is on `PATH`. A test that gets `false` returns early.
///
/// # Panics
/// If one is missing and `CI=true`.
pub fn has_tools(names: &[&str]) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = |name: &str| std::env::split_paths(&path).any(|dir| dir.join(name).is_file());
    let Some(missing) = names.iter().find(|name| !on_path(name)) else {
        return true;
    };
    skip(&format!("{missing} is not on PATH"));
    false
}

/// The path of a libLLVM 23, for which there is no `llc` to install. A test that gets `None` returns early.
///
/// # Panics
/// If there is none and `CI=true`.
pub fn libllvm_23() -> Option<String> {
    let path = std::env::var("WAVECHECK_TEST_LIBLLVM_23").ok();
    if path.is_none() {
        skip("WAVECHECK_TEST_LIBLLVM_23 is not set");
    }
    path
}

/// Says why a test cannot run.
///
/// # Panics
/// If `CI=true`, where nothing may be skipped.
pub fn skip(reason: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}");
    // `eprintln!` would be captured, and hidden when the test passes.
    writeln!(std::io::stderr(), "skipped: {reason}").expect("stderr is writable");
}

/// A path inside the reference data beside the checkout. Only test targets named `shared` read
/// it; they have `test = false`, so that `.ci/run` runs them and a plain `cargo test` does not.
///
/// # Panics
/// If the path does not exist.
pub fn shared(relative: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Pipes `input` through a program, giving its standard output or, on failure, its standard error.
/// LLVM never ends on some valid programs, so two minutes without an answer are a failure too.
///
/// # Panics
/// If the program cannot be started.
pub fn pipe(program: &str, args: &[&str], input: &str) -> Result<String, String> {
    let mut child = Command::new("timeout")
        .args(["--foreground", "2m", program])
        .args(args)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("coreutils' `timeout` is installed");
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = std::thread::scope(|scope| {
        // A program that stops reading early reports why through its exit status.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().expect("the child can be awaited")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match output.status.code() {
        Some(0) => Ok(text(&output.stdout)),
        // These three are the statuses of `timeout` itself.
        Some(124) => Err(format!("{program} gave no answer in two minutes")),
        Some(126 | 127) => panic!("cannot start {program}: {}", text(&output.stderr)),
        _ => Err(text(&output.stderr)),
    }
}

/// How many cases a seeded test runs: `WAVECHECK_TEST_CASES`, or else `default`.
///
/// # Panics
/// If the variable is set and is not a number.
pub fn cases(default: u64) -> u64 {
    std::env::var("WAVECHECK_TEST_CASES")
        .map_or(default, |count| count.parse().expect("WAVECHECK_TEST_CASES is a number"))
}
