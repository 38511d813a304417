//! What LLVM's developers need of a finding: a lit test and the text of an issue.

use wavecheck_findings::{Kind, LlcCommand, Rule};

use crate::folder::{Record, Source};

/// A test that fails for as long as LLVM does the same thing.
pub(crate) fn lit_test(record: &Record, source: &Source, llc: &LlcCommand) -> String {
    let command = pipeline(llc, "\0").replace('%', "%%").replace('\0', "%s");
    let suspect =
        source.suspect.and_then(|line| source.assembly?.lines().nth((line as usize).checked_sub(1)?));
    let check = match suspect.map(|line| line.split(';').next().unwrap_or(line).trim()) {
        Some(instruction) if !record.finding.kind.needs_only_valid_ir() && !instruction.is_empty() => {
            format!(" | FileCheck %s\n; CHECK-NOT{{LITERAL}}: {instruction}")
        }
        _ => assembling(record, llc),
    };
    format!("; RUN: {command}{check}\n\n{}", without_header(&llc.input))
}

/// An issue that a reader can confirm with only `llc`.
pub(crate) fn issue(record: &Record, source: &Source, llc: &LlcCommand) -> String {
    let finding = &record.finding;
    let mut command = pipeline(llc, "test.ll");
    if finding.kind == Kind::InvalidCode {
        command.push_str(&assembling(record, llc));
    }
    let mut sections = vec![
        format!("# [AMDGPU] {} on {}", inline_code(&record.cause), finding.mcpu),
        format!("With LLVM {}:", inline_code(&record.compiler_version)),
        fenced("sh", &command),
        fenced("llvm", without_header(&llc.input)),
        "## What goes wrong".into(),
        fenced("", &finding.message),
    ];
    if !finding.evidence.details.is_empty() {
        if finding.evidence.output.is_some() {
            sections.push(
                "The store, and the instructions that its value came from, with their results in that lane:"
                    .into(),
            );
        }
        sections.push(fenced("", &finding.evidence.details.join("\n")));
    }
    if let Some(assembly) = source.assembly {
        sections.extend(["## Assembly".into(), fenced("", &listing(assembly, &finding.evidence.lines))]);
    }
    if !finding.kind.needs_only_valid_ir() {
        sections.push(
            "Found by wavecheck, which interprets the IR and emulates the assembly. Nothing ran on a GPU."
                .into(),
        );
    }
    sections.join("\n\n") + "\n"
}

/// The lines of code and the marked ones, with their numbers. Directives are left out.
pub(crate) fn code_lines<'a>(assembly: &'a str, marked: &[u32]) -> impl Iterator<Item = (&'a str, u32)> {
    let lines = assembly.lines().zip(1..).take_while(|(line, _)| !line.contains(".amdgpu_metadata"));
    let is_code = |line: &str| {
        let text = line.trim();
        let is_label = text.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        text.starts_with("; wavecheck.")
            || (!text.is_empty() && !text.starts_with(';') && (is_label || !text.starts_with('.')))
    };
    lines.filter(move |&(line, number)| is_code(line) || marked.contains(&number))
}

/// The code, with `>` beside the lines at fault.
fn listing(assembly: &str, marked: &[u32]) -> String {
    let row =
        |(line, number)| format!("{} {number:3} {line}", if marked.contains(&number) { '>' } else { ' ' });
    code_lines(assembly, marked).map(row).collect::<Vec<_>>().join("\n")
}

/// The end of a command that checks the output. LLVM can encode operands that it cannot read back
/// from its own text, so a refusal of that text takes the assembler proper.
fn assembling(record: &Record, llc: &LlcCommand) -> String {
    if record.finding.rule != Some(Rule::AssemblerRefusal) {
        return " -filetype=obj -o /dev/null".into();
    }
    let is_shared =
        |argument: &&String| ["-mtriple=", "-mcpu=", "-mattr="].iter().any(|it| argument.starts_with(it));
    let arguments =
        llc.llc.iter().filter(is_shared).map(|argument| argument.replace("-mtriple=", "-triple="));
    format!(" | llvm-mc {} -filetype=obj -o /dev/null", shell_words(arguments))
}

fn pipeline(llc: &LlcCommand, file: &str) -> String {
    let compile = shell_words(llc.llc.iter().cloned());
    match &llc.opt {
        Some(opt) => format!("opt {} < {file} | llc {compile}", shell_words(opt.iter().cloned())),
        None => format!("llc {compile} < {file}"),
    }
}

fn without_header(ir: &str) -> &str {
    let mut rest = ir;
    while let Some((_, after)) =
        rest.split_once('\n').filter(|(line, _)| line.is_empty() || line.starts_with(';'))
    {
        rest = after;
    }
    rest
}

/// Words as a POSIX shell reads them back.
pub(crate) fn shell_words(words: impl IntoIterator<Item = String>) -> String {
    let quote = |word: String| {
        // `shlex` would quote the `=` in an option, which needs none.
        let plain = word.replace('=', "");
        match shlex::try_quote(&plain).is_ok_and(|quoted| quoted == plain) {
            true => word,
            false => {
                shlex::try_quote(&word.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
            }
        }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// More backticks than `text` has in a row.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn inline_code(text: &str) -> String {
    let ticks = backticks(text, 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace(['\n', '\r'], " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(fenced("", "a\n```\n# b"), "````\na\n```\n# b\n````");
        assert_eq!(inline_code("`x`\n<b>"), "`` `x` <b> ``");
        let words = ["-mcpu=gfx942", "-passes=default<O2>", "$(x); 'y'"].map(String::from);
        let line = shell_words(words.clone());
        assert!(line.starts_with("-mcpu=gfx942 '-passes=default<O2>' "), "{line}");
        assert_eq!(shlex::split(&line).unwrap(), words);
    }

    #[test]
    fn a_listing_keeps_code_and_marks_the_fault() {
        let assembly =
            "\t.text\nk:\n; %bb.0:\n\tv_nop\n.LBB0_1: ; loop\n\ts_endpgm\n\t.amdgpu_metadata\nkernels:";
        assert_eq!(
            listing(assembly, &[4]),
            "    2 k:\n>   4 \tv_nop\n    5 .LBB0_1: ; loop\n    6 \ts_endpgm"
        );
    }
}
