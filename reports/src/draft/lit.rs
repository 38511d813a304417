//! A lit test that fails on the faulty compiler, and passes on a mended one.

use wavecheck_findings::LlcCommand;

use super::{shell_words, stock_command, without_header};
use crate::folder::{Record, Source};

/// Stands for lit's `%s` until the command's own percent signs are escaped.
const FILE: &str = "\0";

/// No pattern of FileCheck's tells right code from wrong, since a fix may keep any one instruction and a fault may
/// move to another. So unless LLVM fails by itself, the test has wavecheck judge the code.
pub(crate) fn lit_test(record: &Record, source: &Source, llc: &LlcCommand) -> String {
    let run = |command: String| format!("; RUN: {}\n", command.replace('%', "%%").replace(FILE, "%s"));
    let (compile, ir) = (run(stock_command(record, llc, FILE)), without_header(&llc.input));
    if record.finding.is_compilers_failure() {
        return format!("{compile}\n{ir}");
    }
    let compiler = shell_words(["llc".to_owned()].into_iter().chain(source.llc_options.iter().cloned()));
    let passes = source.passes.iter().flat_map(|passes| ["--passes".to_owned(), (*passes).to_owned()]);
    let options = shell_words(["--compiler".to_owned(), compiler].into_iter().chain(passes));
    // A program that stores nothing is inconclusive on a compiler that is right.
    let check = run(match source.is_comparable {
        true => format!("wavecheck check {FILE} {options}"),
        false => format!("not wavecheck check {FILE} {options} --expect {}", record.finding.kind),
    });
    let launch = if source.needs_launch_file { " --launch %S/launch.json" } else { "" };
    let header = source.reduced.lines().find(|line| line.starts_with("; wavecheck:")).unwrap_or_default();
    format!("{compile}{}{launch}\n{header}\n\n{ir}", check.trim_end())
}
