//! The text of an issue, which a reader can confirm with only LLVM's own tools.

use wavecheck_findings::{Counterexample, Finding, Kind, LlcCommand};

use super::{stock_command, without_header};
use crate::folder::{Record, Source};
use crate::known::Known;

/// The most characters of a compiler's or an oracle's message that go into a title.
const TITLE_CHARACTERS: usize = 110;

pub(crate) fn issue(record: &Record, source: &Source, llc: &LlcCommand) -> String {
    let (finding, evidence) = (&record.finding, &record.finding.evidence);
    let mut sections = vec![
        format!("# {}", escaped(&title(record))),
        format!("With LLVM {}:", escaped(&record.compiler_version)),
        fenced("sh", &stock_command(record, llc, "test.ll")),
        fenced("llvm", without_header(&llc.input)),
    ];
    sections.extend(source.counterexample.iter().flat_map(input));
    sections.push("## What goes wrong".into());
    sections.push(fenced(
        "",
        &source.counterexample.as_ref().and_then(values).unwrap_or(finding.message.clone()),
    ));
    if !evidence.details.is_empty() {
        let lead =
            "The store, and the instructions that its value came from, with their results in that lane:";
        sections.extend(evidence.output.is_some().then(|| lead.into()));
        sections.push(fenced("", &evidence.details.join("\n")));
    }
    sections.extend(blame(record).map(|it| escaped(&it)));
    if let Some(assembly) = source.assembly {
        sections.extend(["## Assembly".into(), fenced("", &listing(assembly, &evidence.lines))]);
    }
    let known = Known::shipped().fault(record.sighting());
    sections
        .extend(known.map(|name| {
            format!("It has the fingerprint of `{name}` in wavecheck's table of LLVM's faults.")
        }));
    if !record.finding.is_compilers_failure() {
        let method =
            "Found by wavecheck, which interprets the IR and emulates the assembly. Nothing ran on a GPU.";
        sections.push(method.into());
    }
    sections.join("\n\n") + "\n"
}

/// Such as `[AMDGPU][GlobalISel] Wrong code for a funnel shift on gfx942`.
fn title(record: &Record) -> String {
    let Record { finding, cause, .. } = record;
    let selector = if record.fingerprint.contains("flag:gisel") { "[GlobalISel]" } else { "" };
    let pass = finding.evidence.pass.as_ref().map_or(String::new(), |pass| format!(" after {pass}"));
    let is_construct = |part: &&str| {
        ![finding.kind.name(), "GlobalISel", Record::NOT_REDUCED].contains(part)
            && Some(*part) != finding.evidence.pass.as_deref()
    };
    let construct =
        cause.rsplit(": ").next().filter(is_construct).map_or(String::new(), |it| format!(" for {it}"));
    let (what, detail) = match finding.kind {
        Kind::WrongCode if finding.symptom().is_none() => (format!("Wrong code{construct}{pass}"), None),
        Kind::Liveness if finding.symptom().is_none() => (format!("Undefined result{construct}{pass}"), None),
        Kind::Hang => ("llc does not finish".into(), None),
        Kind::WrongCode | Kind::Liveness | Kind::Pin => (format!("Wrong code{pass}"), Some(gist(finding))),
        Kind::Crash => ("Crash".into(), Some(gist(finding))),
        Kind::Rejected => ("Valid IR is refused".into(), Some(gist(finding))),
        Kind::InvalidCode => ("Invalid code".into(), Some(gist(finding))),
        Kind::Resource => ("Code exceeds its resources".into(), Some(gist(finding))),
        Kind::Sync => (format!("Missing wait{pass}"), Some(gist(finding))),
    };
    let detail = detail.map_or(String::new(), |detail| format!(": {detail}"));
    format!("[AMDGPU]{selector} {what} on {}{detail}", finding.mcpu)
}

/// What a finding says, in few words. A key is the shorter, but has `N` for each number.
fn gist(finding: &Finding) -> String {
    let is_whole =
        |key: &&str| !key.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "N");
    let of_key = finding.key.split_once(": ").map(|(_, rest)| rest).filter(is_whole);
    let after_line = finding.message.strip_prefix("line ").and_then(|it| it.split_once(": "));
    let text = of_key.or(after_line.map(|(_, rest)| rest)).unwrap_or(&finding.message);
    let mut parts = text.split(" at line ");
    let start = parts.next().into_iter();
    let text = String::from_iter(start.chain(parts.map(|it| it.trim_start_matches(char::is_numeric))));
    match text.char_indices().nth(TITLE_CHARACTERS) {
        Some((end, _)) => format!("{} ...", text[..end].rsplit_once(' ').map_or(&text[..end], |it| it.0)),
        None => text,
    }
}

fn input(example: &Counterexample) -> Vec<String> {
    let mut sections = vec!["## The input".into(), fenced("", &example.launch.join("\n"))];
    if !example.loads.is_empty() {
        sections.extend(["What the failing lane loads:".into(), fenced("", &example.loads.join("\n"))]);
    }
    sections
}

/// The right and the wrong bytes, as one number if they make one, and otherwise as dwords from the lowest address.
fn values(example: &Counterexample) -> Option<String> {
    let stored = example.stored.as_ref()?;
    let show = |bytes: &[Option<u8>]| {
        let digits = |byte: &Option<u8>| byte.map_or("??".into(), |byte| format!("{byte:02x}"));
        let number =
            |bytes: &[Option<u8>]| format!("0x{}", String::from_iter(bytes.iter().rev().map(digits)));
        Vec::from_iter(bytes.chunks(if bytes.len() == 8 { 8 } else { 4 }).map(number)).join(" ")
    };
    Some(format!("{}\nright: {}\nwrong: {}", stored.place, show(&stored.expected), show(&stored.actual)))
}

/// What the experiments on the reproducer showed.
fn blame(record: &Record) -> Option<String> {
    let has = |fact: &str| record.fingerprint.contains(fact);
    let pass = match &record.finding.evidence.pass {
        Some(pass) => format!("It goes away when -opt-bisect-limit stops before {pass}."),
        None if has("pass:none") => {
            "It stays with -opt-bisect-limit=0, so no optional pass is to blame.".into()
        }
        None => return None,
    };
    let others =
        [("gone:O0", " It does not show at -O0."), ("gone:gisel", " It does not show with GlobalISel.")];
    Some(others.into_iter().filter(|(fact, _)| has(fact)).fold(pass, |all, (_, sentence)| all + sentence))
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

/// A block with more backticks round it than `text` has in a row.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// One line of Markdown that shows as this text. An underscore inside a word, and a bracket that no parenthesis
/// follows, mean nothing there.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '<' | '&' | '~' | '$' | '@' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    String::from_iter(text.chars().map(escape)).replace("](", "]\\(").replace(" _", " \\_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(fenced("", "a\n```\n# b"), "````\na\n```\n# b\n````");
        assert_eq!(escaped("`x`\n<b> [a](b) v_add _c_"), r"\`x\` \<b> [a]\(b) v_add \_c_");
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
