//! What LLVM's developers need of a finding: a lit test, and the text of an issue.

mod issue;
mod lit;

use wavecheck_findings::{LlcCommand, Rule};

pub(crate) use self::issue::{code_lines, issue};
pub(crate) use self::lit::lit_test;
use crate::folder::Record;

/// The command that compiles a file with LLVM's own tools. Where they fail by themselves, it fails too.
fn stock_command(record: &Record, llc: &LlcCommand, file: &str) -> String {
    let compile = shell_words(llc.llc.iter().cloned());
    let command = match &llc.opt {
        Some(opt) => format!("opt {} < {file} | llc {compile}", shell_words(opt.iter().cloned())),
        None => format!("llc {compile} < {file}"),
    };
    if record.finding.rule == Some(Rule::AssemblerRefusal) {
        // LLVM can encode operands that it cannot read back from its own text, so this takes the assembler proper.
        let is_shared =
            |it: &&String| ["-mtriple=", "-mcpu=", "-mattr="].iter().any(|name| it.starts_with(name));
        let arguments = llc.llc.iter().filter(is_shared).map(|it| it.replace("-mtriple=", "-triple="));
        format!("{command} | llvm-mc {} -filetype=obj -o /dev/null", shell_words(arguments))
    } else if record.finding.is_compilers_failure() {
        format!("{command} -filetype=obj -o /dev/null")
    } else {
        command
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_words() {
        let words = ["-mcpu=gfx942", "-passes=default<O2>", "$(x); 'y'"].map(String::from);
        let line = shell_words(words.clone());
        assert!(line.starts_with("-mcpu=gfx942 '-passes=default<O2>' "), "{line}");
        assert_eq!(shlex::split(&line).unwrap(), words);
    }
}
