//! Reads the `; RUN:` lines of a lit test that call `llc`. They are never executed.

use crate::options::{
    LeftOut, Treatment, is_allowed_pipeline, is_plain_word, option_parts, takes_a_value, treatment,
};

/// Stands for an unquoted `|`, `&`, `;`, `<` or `>` while a line is split into words.
const OPERATOR: char = '\u{1}';
/// The most bytes that `sed` may put in a word's place.
const MAX_SUBSTITUTE: usize = 64;

/// What one call of `llc` asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RunLine {
    /// The line of the file on which it starts.
    pub line: Option<u32>,
    pub cpu: Option<String>,
    pub triple: Option<String>,
    /// The triple, if neither the line nor the module has one.
    pub arch: Option<String>,
    /// What a `sed` before it replaces in the file, and by what.
    pub substitution: Option<[String; 2]>,
    pub features: Vec<String>,
    pub opt_level: Option<u8>,
    pub global_isel: Option<bool>,
    pub verify_machineinstrs: Option<bool>,
    pub options: Vec<String>,
    /// What an `opt` before it runs.
    pub passes: Option<String>,
    pub expected_failure: Option<ExpectedFailure>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExpectedFailure {
    /// `not llc`
    Error,
    /// `not --crash llc`, `llc || true`, or any call in a test that is marked `XFAIL`.
    Crash,
}

/// One program in a pipeline.
#[derive(Default)]
struct Command {
    words: Vec<String>,
    /// The file after `<`.
    input: Option<String>,
    /// Whether it reads what the command before it prints.
    is_piped: bool,
}

/// Each call of `llc` in a file's RUN lines.
pub(crate) fn run_lines(text: &str) -> Vec<RunLine> {
    let (mut all, mut joined, mut start) = (Vec::new(), String::new(), None);
    for (line, number) in text.lines().zip(1..) {
        let Some(command) = run_command(line) else { continue };
        start.get_or_insert(number);
        joined += command.trim_end().trim_end_matches('\\');
        if !command.trim_end().ends_with('\\') {
            let (commands, line) = (commands(&std::mem::take(&mut joined)), start.take());
            let calls = (0..commands.len()).filter_map(|index| RunLine::of(&commands[..=index]));
            let may_fail =
                commands.last().is_some_and(|last| last.words == ["true"]).then_some(ExpectedFailure::Crash);
            all.extend(calls.map(|call| RunLine {
                line,
                expected_failure: call.expected_failure.or(may_fail),
                ..call
            }));
        }
    }
    if text.lines().any(|line| directive(line, "XFAIL:").is_some()) {
        all.iter_mut().for_each(|run| run.expected_failure = Some(ExpectedFailure::Crash));
    }
    all
}

/// Whether a file has RUN lines, and none of them calls `llc`. Its IR may then be of no use to a back end.
pub fn tests_another_tool(text: &str) -> bool {
    text.lines().any(|line| run_command(line).is_some()) && run_lines(text).is_empty()
}

fn run_command(line: &str) -> Option<&str> {
    directive(line, "RUN:")
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).strip_prefix(name)
}

/// Splits a line as a shell would, without the files that output goes to.
fn commands(line: &str) -> Vec<Command> {
    let (mut spaced, mut quote) = (String::new(), None);
    for character in line.chars().filter(|&character| character != OPERATOR) {
        match (character, quote) {
            ('|' | '&' | ';' | '<' | '>', None) => {
                // The number in `2>` belongs to the operator.
                if character == '>' && (spaced.ends_with(" 1") || spaced.ends_with(" 2")) {
                    spaced.pop();
                }
                spaced.extend([' ', OPERATOR, character, ' ']);
                continue;
            }
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        spaced.push(character);
    }
    let words =
        shlex::split(&spaced).unwrap_or_else(|| spaced.split_whitespace().map(str::to_owned).collect());
    let (mut commands, mut words) = (vec![Command::default()], words.into_iter());
    while let Some(word) = words.next() {
        let command = commands.last_mut().expect("there is always one");
        match word.strip_prefix(OPERATOR) {
            None => command.words.push(word),
            Some("<") => command.input = words.next(),
            Some(">") => _ = words.find(|word| !word.starts_with(OPERATOR)),
            Some(_) if command.words.is_empty() => command.is_piped = false,
            Some(operator) => commands.push(Command { is_piped: operator == "|", ..Command::default() }),
        }
    }
    commands
}

impl Command {
    /// The words before and after a tool's name, which may have a folder, a version or lit's `%`.
    fn around(&self, tool: &str) -> Option<(&[String], &[String])> {
        let is_tool = |word: &String| {
            let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
            name.strip_prefix(tool)
                .is_some_and(|rest| rest.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit()))
        };
        let position = self.words.iter().position(is_tool)?;
        let (before, after) = (&self.words[..position], &self.words[position + 1..]);
        let is_wrapper = |first: &String| ["not", "env", "%if", "%else", "%{"].contains(&first.as_str());
        before.first().is_none_or(is_wrapper).then_some((before, after))
    }

    /// The two parts of `sed s/WORD/TEXT/g %s`, with which tests run one program in several forms.
    fn substitution(&self) -> Option<[String; 2]> {
        let (_, [script, file]) = self.around("sed")? else { return None };
        let (word, text) = script.strip_prefix("s/")?.strip_suffix("/g")?.split_once('/')?;
        let is_word = !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        (file == "%s" && is_word && !text.contains(['\\', '&', '/']) && text.len() <= MAX_SUBSTITUTE)
            .then(|| [word, text].map(str::to_owned))
    }
}

/// Each option's name and value, and each other word as a value without a name.
fn options(words: &[String]) -> Vec<(&str, Option<&str>)> {
    let (mut all, mut words) = (Vec::new(), words.iter().map(String::as_str).peekable());
    while let Some(word) = words.next() {
        all.push(match option_parts(word).filter(|(name, _)| !name.is_empty()) {
            Some((name, None)) if takes_a_value(name) => (name, words.next()),
            Some((name, None)) => (name, words.next_if(|next| next.parse::<u64>().is_ok())),
            Some(option) => option,
            None => ("", Some(word)),
        });
    }
    all
}

impl RunLine {
    /// What the last of these commands asks for, if it is `llc`.
    fn of(commands: &[Command]) -> Option<Self> {
        let (llc, mut earlier) = commands.split_last()?;
        let (before, after) = llc.around("llc")?;
        let has = |word: &str| before.iter().any(|other| other == word);
        let failure = if has("--crash") { ExpectedFailure::Crash } else { ExpectedFailure::Error };
        let mut run = Self { expected_failure: has("not").then_some(failure), ..Self::default() };
        options(after).into_iter().for_each(|(name, value)| run.add_option(name, value));
        run.add_input(llc.input.as_deref());

        let mut reader = llc;
        while let Some((writer, rest)) = earlier.split_last().filter(|_| reader.is_piped) {
            match writer.around("opt") {
                Some((_, words)) => {
                    options(words).into_iter().for_each(|(name, value)| run.add_opt_option(name, value))
                }
                None if let Some(substitution) =
                    writer.substitution().filter(|_| run.substitution.is_none()) =>
                {
                    run.substitution = Some(substitution);
                }
                None if writer
                    .around("llvm-as")
                    .or(writer.around("llvm-dis"))
                    .or(writer.around("cat"))
                    .is_some() => {}
                None => run.leave_out(format!("{} |", writer.words.join(" ")), true),
            }
            run.add_input(writer.input.as_deref());
            (reader, earlier) = (writer, rest);
        }
        Some(run)
    }

    fn add_option(&mut self, name: &str, value: Option<&str>) {
        let is_on = !matches!(value, Some("0" | "false" | "False" | "FALSE"));
        let level = name.strip_prefix('O').and_then(|level| value.unwrap_or(level).parse().ok());
        match (name, value) {
            ("", input) => self.add_input(input),
            ("o", Some("-")) | ("x", Some("ir")) | ("filetype", Some("asm")) => {}
            ("mcpu", Some(cpu)) => self.cpu = Some(cpu.into()),
            ("mtriple", Some(triple)) => self.triple = Some(triple.into()),
            ("march", Some(arch)) => self.arch = Some(arch.into()),
            ("mattr", Some(features)) if is_plain_word(&features.replace('+', "-")) => {
                let signed = |it: &str| if it.starts_with(['+', '-']) { it.into() } else { format!("+{it}") };
                self.features.extend(features.split(',').filter(|feature| !feature.is_empty()).map(signed));
            }
            ("global-isel", _) => self.global_isel = Some(is_on),
            ("verify-machineinstrs", _) => self.verify_machineinstrs = Some(is_on),
            _ if level.is_some_and(|level: u8| level <= 3) => self.opt_level = level,
            _ => match treatment(name, value) {
                Treatment::PassedOn => self.options.push(spelled(name, value)),
                other => self.leave_out(spelled(name, value), other == Treatment::Refused),
            },
        }
    }

    fn add_opt_option(&mut self, name: &str, value: Option<&str>) {
        let pipeline = match (name, value) {
            ("", input) => return self.add_input(input),
            ("mcpu" | "mtriple" | "march" | "mattr" | "S" | "o", _) => return,
            ("passes" | "p", Some(pipeline)) => pipeline.to_owned(),
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", None) => format!("default<{name}>"),
            _ => {
                let may_change_code = treatment(name, value) != Treatment::OnlyOutput;
                return self.leave_out(format!("opt {}", spelled(name, value)), may_change_code);
            }
        };
        match (is_allowed_pipeline(&pipeline), &self.passes) {
            (true, None) => self.passes = Some(pipeline),
            _ => self.leave_out(format!("opt -passes={pipeline}"), true),
        }
    }

    /// The program is always the file itself.
    fn add_input(&mut self, input: Option<&str>) {
        if let Some(other) = input.filter(|input| !["%s", "-", "%}"].contains(input)) {
            self.leave_out(other.into(), true);
        }
    }

    fn leave_out(&mut self, words: String, may_change_code: bool) {
        self.left_out.push(LeftOut { words, may_change_code });
    }
}

fn spelled(name: &str, value: Option<&str>) -> String {
    value.map_or(format!("-{name}"), |value| format!("-{name}={value}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(line: &str) -> RunLine {
        let [run] = &run_lines(&format!("; RUN: {line}"))[..] else { panic!("not one call in {line}") };
        run.clone()
    }

    fn left_out(line: &str) -> Vec<(String, bool)> {
        only(line).left_out.into_iter().map(|it| (it.words, it.may_change_code)).collect()
    }

    #[test]
    fn each_call_of_llc_is_read_in_any_spelling() {
        let text = "; RUN: opt -S %s | FileCheck llc\n\
                    ;RUN: llc --mcpu gfx90a -mtriple='amdgcn--' -O=1 \\\r\n\
                    \t; RUN:   -mattr=-xnack,cumode -global-isel=1 <%s 2>&1|FileCheck -O3 %s\n\
                    ; XUN: llc -mcpu=gfx908\n\
                    ; RUN: not --crash /usr/bin/llc-22 -mcpu=gfx942 -stress-regalloc 4 -o - %s && not llc < %s";
        let [first, second, third] = &run_lines(text)[..] else { panic!("{:?}", run_lines(text)) };
        let expected = RunLine {
            line: Some(2),
            cpu: Some("gfx90a".into()),
            triple: Some("amdgcn--".into()),
            features: vec!["-xnack".into(), "+cumode".into()],
            opt_level: Some(1),
            global_isel: Some(true),
            ..RunLine::default()
        };
        assert_eq!(*first, expected);
        assert_eq!(
            (&second.options[..], &second.left_out[..]),
            (&["-stress-regalloc=4".to_owned()][..], &[][..])
        );
        let failures = [second, third].map(|run| run.expected_failure);
        assert_eq!(failures, [Some(ExpectedFailure::Crash), Some(ExpectedFailure::Error)]);
    }

    #[test]
    fn an_opt_before_llc_gives_the_passes() {
        assert_eq!(
            only("opt -mcpu=gfx942 '-passes=default<O2>' -S < %s | llc").passes.unwrap(),
            "default<O2>"
        );
        assert_eq!(only("opt -O3 %s | llvm-dis | llc").passes.unwrap(), "default<O3>");
        assert_eq!(only("opt -passes=gvn %s; llc %s").passes, None);
    }

    #[test]
    fn a_plain_substitution_and_a_tolerated_failure_are_read() {
        let run = only("sed 's/VERSION/500/g' %s | llc -march=amdgcn 2> %t.err || true");
        assert_eq!((run.substitution, run.left_out), (Some(["VERSION".into(), "500".into()]), Vec::new()));
        assert_eq!(
            (run.arch.unwrap().as_str(), run.expected_failure),
            ("amdgcn", Some(ExpectedFailure::Crash))
        );
        assert_eq!(only("sed 's/V.*/500/g' %s | llc").substitution, None);
    }

    #[test]
    fn whatever_is_left_out_is_named() {
        let named = |words: &str, may_change_code| vec![(words.to_owned(), may_change_code)];
        assert_eq!(left_out("llc -load x.so < %s > %t"), named("-load=x.so", true));
        assert_eq!(left_out("llc -o %t.s %s"), named("-o=%t.s", false));
        assert_eq!(left_out("llc @options.txt %s"), named("@options.txt", true));
        assert_eq!(left_out("llc < %t.bc"), named("%t.bc", true));
        assert_eq!(left_out("sed s/a/b/ %s | llc"), named("sed s/a/b/ %s |", true));
        assert_eq!(left_out("opt -passes=dot-cfg %s | llc"), named("opt -passes=dot-cfg", true));
    }
}
