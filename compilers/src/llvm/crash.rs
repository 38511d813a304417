//! Words a crash so that the same fault always gets the same message.
//!
//! A report holds much that changes from one run or build to the next: addresses, process ids, the path of the
//! source tree, and the values that went wrong. The message keeps what failed, and the file or function it is in.

use crate::process::Status;

/// Frames of a sanitizer's own run time, and of the C and C++ libraries. Many faults end in the same one.
const LIBRARY_FRAMES: [&str; 9] =
    ["__", "mem", "str", "malloc", "free", "operator new", "operator delete", "std::", "llvm::Small"];

/// What an assertion or a sanitizer says has gone wrong, if one does.
pub(super) fn failed_check(stderr: &str) -> Option<String> {
    stderr.lines().find_map(assertion).or_else(|| sanitizer(stderr)).or_else(|| unreachable(stderr))
}

pub(super) fn crash_message(
    status: Status,
    signal: Option<i32>,
    fatal: Option<&str>,
    stderr: &str,
) -> String {
    let ending = match (signal, status) {
        (Some(signal), _) => signal_name(signal),
        (None, Status::Code(code)) => format!("exit status {code}"),
        (None, _) => "unknown ending".into(),
    };
    let what = failed_check(stderr).or(fatal.map(str::to_owned)).unwrap_or(ending);
    let running = stderr.lines().filter_map(|line| line.split_once("Running pass ")).next_back();
    let pass = running.and_then(|(_, rest)| rest.get(1..)?.split(['\'', '"']).next());
    pass.map_or_else(|| what.clone(), |pass| format!("in pass '{pass}': {what}"))
}

/// A failed assertion in glibc's words, whichever C or C++ library reports it.
fn assertion(line: &str) -> Option<String> {
    let between = |before: &str, after: &str| Some(line.split_once(before)?.1.rsplit_once(after)?.0);
    let condition = between("Assertion `", "' failed")
        // libstdc++, then macOS and the BSDs, then musl.
        .or_else(|| between("Assertion '", "' failed"))
        .or_else(|| between("Assertion failed: (", "), function "))
        .or_else(|| between("Assertion failed: ", " ("))?;
    Some(format!("Assertion `{condition}' failed."))
}

/// `llvm_unreachable` prints its message, and then its place.
fn unreachable(stderr: &str) -> Option<String> {
    let line = stderr.lines().find(|line| line.starts_with("UNREACHABLE executed"))?;
    Some(format!("unreachable code at {}", file_name(line).trim_end_matches('!')))
}

/// The first report of a sanitizer: `==7==ERROR: AddressSanitizer: heap-use-after-free on address ..` above a
/// stack, or `File.cpp:9:5: runtime error: shift exponent 40 is too large ..`.
fn sanitizer(stderr: &str) -> Option<String> {
    let mut lines = stderr.lines();
    while let Some(line) = lines.next() {
        if let Some((place, what)) = line.split_once(": runtime error: ") {
            // After a colon or a comma come the operands, whose signs and types vary.
            let what = what.split([':', ',']).next().unwrap_or(what);
            let words =
                Vec::from_iter(what.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit())));
            return Some(format!(
                "UndefinedBehaviorSanitizer: {} in {}",
                words.join(" "),
                source_file(place)
            ));
        }
        let report = ["ERROR: ", "WARNING: "].iter().find_map(|level| line.split_once(level));
        let Some((name, what)) = report.and_then(|(_, rest)| rest.split_once("Sanitizer: ")) else {
            continue;
        };
        let is_of_kind = |word: &&str| !["on", "at"].contains(word) && !word.starts_with(['(', '0']);
        let kind = Vec::from_iter(what.split(' ').take_while(is_of_kind)).join(" ");
        let function =
            lines.filter_map(frame).find(|it| !LIBRARY_FRAMES.iter().any(|start| it.starts_with(start)));
        let place = function.map_or(String::new(), |function| format!(" in {function}"));
        return Some(format!("{name}Sanitizer: {}{place}", kind.trim_end_matches(':')));
    }
    None
}

/// The function in `#1 0x55d0 in llvm::Pass<T>::run(int) /src/Pass.cpp:9:5`, without templates' arguments.
fn frame(line: &str) -> Option<String> {
    let (_, rest) = line.trim_start().strip_prefix('#')?.split_once(" in ")?;
    let (mut name, mut depth) = (String::new(), 0);
    for character in rest.replace("(anonymous namespace)::", "").chars() {
        match character {
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            '(' | '/' if depth == 0 => break,
            _ => name.extend((depth == 0).then_some(character)),
        }
    }
    // A function template's name follows its result type, and a C function's comes before its file.
    let is_name = |word: &&str| word.contains("::") && !word.contains('.');
    let qualified = name.split(' ').rfind(is_name).filter(|_| !name.starts_with("operator "));
    Some(qualified.unwrap_or(name.trim_end_matches(['.', ' '])).to_owned())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name in `/src/File.cpp:9:5`.
fn source_file(place: &str) -> &str {
    file_name(place).split(':').next().unwrap_or(place)
}

fn signal_name(signal: i32) -> String {
    const NAMES: [(i32, &str); 6] =
        [(4, "SIGILL"), (5, "SIGTRAP"), (6, "SIGABRT"), (8, "SIGFPE"), (9, "SIGKILL"), (11, "SIGSEGV")];
    let name = NAMES.iter().find(|(number, _)| *number == signal);
    name.map_or_else(|| format!("signal {signal}"), |(_, name)| (*name).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_library_s_assertion_gets_the_same_words() {
        for line in [
            "llc: /a/b.cpp:3: void f(): Assertion `n < size() && \"far\"' failed.",
            "/usr/include/c++/12/bits/stl_vector.h:1123: T& at(): Assertion 'n < size() && \"far\"' failed.",
            "Assertion failed: (n < size() && \"far\"), function f, file b.cpp, line 3.",
            "Assertion failed: n < size() && \"far\" (b.cpp: f: 3)",
        ] {
            assert_eq!(failed_check(line).unwrap(), "Assertion `n < size() && \"far\"' failed.");
        }
    }

    #[test]
    fn a_sanitizer_s_report_loses_what_varies() {
        let stack = "READ of size 8 at 0x6020 thread T0
    #0 0x55d0 in __asan_memcpy (/b/llc+0x1f)
    #1 0x55e4 in bool (anonymous namespace)::Fold<llvm::Op<2>>::run(llvm::MI&) /b/Fold.cpp:9:5
    #2 0x55f0 in main /b/llc.cpp:1";
        for (report, expected) in [
            (
                format!("==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc 0x55d0\n{stack}"),
                "AddressSanitizer: heap-use-after-free in Fold::run",
            ),
            (
                format!("==9==WARNING: MemorySanitizer: use-of-uninitialized-value\n{stack}"),
                "MemorySanitizer: use-of-uninitialized-value in Fold::run",
            ),
            (
                "==3==ERROR: AddressSanitizer: SEGV on unknown address 0x0 (pc 0x5)\n    #0 0x5  (/b/llc+0x5)".into(),
                "AddressSanitizer: SEGV",
            ),
            (
                "/b/Fold.cpp:9:5: runtime error: signed integer overflow: -5 * 7 cannot be represented".into(),
                "UndefinedBehaviorSanitizer: signed integer overflow in Fold.cpp",
            ),
            (
                "Fold.cpp:9:5: runtime error: left shift of negative value -3".into(),
                "UndefinedBehaviorSanitizer: left shift of negative value in Fold.cpp",
            ),
        ] {
            assert_eq!(failed_check(&report).unwrap(), expected);
        }
        assert_eq!(failed_check("warning: AddressSanitizer is not supported here"), None);
    }
}
