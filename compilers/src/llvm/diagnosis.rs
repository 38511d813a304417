//! Reads how LLVM ended, and what it said, as a [`Failure`].

use wavecheck_case::Failure;
use wavecheck_findings::Rule;

use super::crash::{crash_message, failed_check};
use crate::process::{Exit, Status};

/// Messages which mean that this LLVM does not know something in the input.
const UNKNOWN_TO_THIS_VERSION: [&str; 12] = [
    "is not a recognized processor",
    "is not a recognized feature",
    "Unknown command line argument",
    ": for the -",
    "unable to get target",
    "input module cannot be verified",
    "input module is broken",
    "Cannot select: intrinsic %",
    "intrinsic not supported on subtarget",
    "requires target feature",
    "unknown pass name",
    "unknown module pass",
];

/// Messages which mean that the command line is at fault, whatever the program.
const USAGE_ERRORS: [&str; 2] = ["error: invalid optimization level", "error: unknown argument"];

/// Fatal errors with which LLVM declines a program, though it aborts to say so.
const FATAL_REFUSALS: [&str; 7] = [
    "ran out of registers",
    "failed to find free scratch register",
    "no registers from class available",
    "register allocation failed",
    "unable to legalize instruction",
    "unable to translate instruction",
    "unable to lower",
];

/// The output of a run that succeeded, or why it did not.
pub(super) fn diagnose(exit: Exit) -> Result<String, Failure> {
    let Exit { status, stdout, stderr } = exit;
    let line_with = |needle: &str| stderr.lines().find(|line| line.contains(needle));
    if let Some(line) = USAGE_ERRORS.iter().find_map(|needle| line_with(needle)) {
        return Err(Failure::Unavailable(format!("the compiler refuses llc's arguments: {line}")));
    }
    if status.is_failure_to_start() {
        return Err(Failure::CannotStart(format!("the compiler cannot start: {}", stderr.trim_end())));
    }
    let signal = match status {
        Status::Signal(signal) => Some(signal),
        // This is how a shell script reports the signal that ended its last command.
        Status::Code(code @ 129..=159) => Some(code - 128),
        Status::Code(_) | Status::TimedOut(_) => None,
    };
    // A sanitizer exits with 1 as a refusal does, or reports and lets the compiler go on.
    if failed_check(&stderr).is_some() {
        return Err(Failure::Crashed { message: crash_message(status, signal, None, &stderr), log: stderr });
    }
    // LLVM verifies its input first, and says so in other words if that is at fault.
    if stderr.contains("Broken module found") {
        return Err(broken_ir(
            stderr.lines().find(|line| !line.starts_with("BISECT")).unwrap_or_default(),
            &stderr,
        ));
    }
    if let Some(line) = UNKNOWN_TO_THIS_VERSION.iter().find_map(|needle| line_with(needle)) {
        // The IR verifier gives its reason first.
        let reason = stderr.lines().next().filter(|first| *first != line && !first.starts_with('\''));
        return Err(Failure::Unsupported(reason.map_or(line.into(), |reason| format!("{line} ({reason})"))));
    }
    match status {
        Status::Code(0) => return Ok(stdout),
        Status::TimedOut(limit) => return Err(Failure::Hung(limit)),
        _ => {}
    }
    if let Some(line) = stderr.lines().find(|line| is_syntax_error(line)) {
        return Err(Failure::Unreadable(
            line[line.find("<stdin>:").unwrap_or(0)..].replacen("<stdin>:", "line ", 1),
        ));
    }
    // LLVM goes on after it has refused a program, with machine code that need not be valid.
    let before_dump = stderr.split("# Machine code for function").next().unwrap_or_default();
    if let Some(line) = line_with("*** Bad machine code: ") {
        if let Some(refusal) = before_dump.lines().find_map(|line| line.strip_prefix("error: ")) {
            return Err(Failure::Refused { message: without_location(refusal).into(), log: stderr.clone() });
        }
        let reason = line.trim_matches(['*', ' ']);
        return Err(Failure::InvalidCode {
            rule: Rule::MachineVerifier,
            message: reason.into(),
            log: stderr,
            assembly: None,
        });
    }
    let fatal = line_with("LLVM ERROR: ").map(|line| after(line, "LLVM ERROR: "));
    let error = line_with("error: ").map(|line| without_location(after(line, "error: ")));
    let refusal = match (fatal, signal) {
        (Some(fatal), _) if FATAL_REFUSALS.iter().any(|needle| fatal.contains(needle)) => Some(fatal),
        (_, None) if !stderr.contains("Stack dump") => error.or(fatal),
        _ => None,
    };
    Err(match refusal {
        // This is the machine verifier too, run on each instruction as it is printed.
        Some(message) if message.starts_with("Illegal instruction detected") => Failure::InvalidCode {
            rule: Rule::MachineVerifier,
            message: message.into(),
            log: stderr.clone(),
            assembly: None,
        },
        Some(message) => Failure::Refused { message: message.into(), log: stderr.clone() },
        None => {
            Failure::Crashed { message: crash_message(status, signal, fatal, &stderr), log: stderr.clone() }
        }
    })
}

pub(super) fn broken_ir(why: &str, log: &str) -> Failure {
    let message = format!("{}: {why}", Rule::BrokenIr.summary());
    Failure::InvalidCode { rule: Rule::BrokenIr, message, log: log.into(), assembly: None }
}

/// The IR parser's errors begin `<stdin>:LINE:COLUMN: error:`.
fn is_syntax_error(line: &str) -> bool {
    let position = line.split_once("<stdin>:").and_then(|(_, rest)| rest.split_once(": error: "));
    position.is_some_and(|(position, _)| position.split(':').all(|number| number.parse::<u32>().is_ok()))
}

fn after<'a>(line: &'a str, marker: &str) -> &'a str {
    line.split_once(marker).map_or(line, |(_, rest)| rest)
}

/// Drops the `FILE:LINE:COLUMN: in function NAME TYPE: ` that may lead a diagnostic.
fn without_location(message: &str) -> &str {
    let has_position = message.starts_with("<unknown>:") || message.starts_with("<inline asm>:");
    let message = if has_position { after(message, ": ") } else { message };
    if message.contains("in function ") { after(message, "): ") } else { message }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(status: Status, stderr: &str) -> String {
        match diagnose(Exit { status, stdout: "code".into(), stderr: stderr.into() }) {
            Ok(output) => output,
            Err(Failure::Crashed { message, .. }) => format!("crashed: {message}"),
            Err(Failure::Refused { message, .. }) => format!("refused: {message}"),
            Err(Failure::InvalidCode { message, .. }) => format!("invalid: {message}"),
            Err(other) => format!("{other:?}"),
        }
    }

    #[test]
    fn tells_each_ending_from_the_others() {
        let stack = "Stack dump:\n1.\tRunning pass 'Outer' on module 'm'.\n2.\tRunning pass 'Inner' on function '@k'\n";
        for (status, stderr, expected) in [
            (Status::Code(0), "warning: slow", "code"),
            (Status::Signal(11), stack, "crashed: in pass 'Inner': SIGSEGV"),
            (Status::Code(139), "", "crashed: SIGSEGV"),
            (Status::Code(127), "no libLLVM.so", "CannotStart(\"the compiler cannot start: no libLLVM.so\")"),
            (
                Status::Signal(6),
                "Bad PHI\nLLVM ERROR: Broken module found",
                "invalid: a pass leaves the IR broken: Bad PHI",
            ),
            (
                Status::Code(0),
                "a/F.cpp:1:2: runtime error: division by zero",
                "crashed: UndefinedBehaviorSanitizer: division by zero in F.cpp",
            ),
            (Status::Code(7), "", "crashed: exit status 7"),
            (
                Status::Signal(6),
                "llc: a.cpp:3: void f(): Assertion `x' failed.",
                "crashed: Assertion `x' failed.",
            ),
            (
                Status::Signal(6),
                "LLVM ERROR: Cannot select: t4: i3 = foo",
                "crashed: Cannot select: t4: i3 = foo",
            ),
            (Status::Signal(6), "LLVM ERROR: ran out of registers", "refused: ran out of registers"),
            (Status::Code(1), "error: <unknown>:0:0: in function f i32 (i32): bad copy", "refused: bad copy"),
            (
                Status::Signal(6),
                "*** Bad machine code: Wrong class ***",
                "invalid: Bad machine code: Wrong class",
            ),
            (
                Status::Code(1),
                "llc: error: llc: <stdin>:3:4: error: no",
                "Unreadable(\"line 3:4: error: no\")",
            ),
            (
                Status::Code(0),
                "'x' is not a recognized processor",
                "Unsupported(\"'x' is not a recognized processor\")",
            ),
        ] {
            assert_eq!(summary(status, stderr), expected);
        }
    }
}
