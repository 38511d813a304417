//! The known-findings file: faults that do not fail a campaign, each with the evidence that tells it apart.

use std::sync::LazyLock;

use std::fmt;

use wavecheck_findings::{Finding, Kind};
use wildmatch::WildMatch;

use crate::folder::{Fingerprint, Record, digest};

/// The newest version of the file. Version 1 has only lines that name causes, and this one may have those too.
const FORMAT: u32 = 2;
/// Starts the fact that names the compiler and its major version.
const COMPILER: &str = "compiler:";
/// Facts that vary between reproducers of one fault, and that a new entry therefore leaves out.
const INCIDENTAL: [&str; 2] = [COMPILER, "mcpu:"];

#[derive(Clone, Debug, Default)]
pub struct Known {
    entries: Vec<Entry>,
    /// Lines that name a cause, and give no evidence.
    causes: Vec<String>,
}

/// One way in which a known fault shows. Several may have the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// Such as `llvm-22`.
    pub compilers: Vec<String>,
    /// A program that shows it, by its path from the file's folder.
    pub reproducer: Option<String>,
    /// Patterns, of which a finding's key has to match one.
    keys: Vec<String>,
    /// Patterns, each of which some fact has to match or, after a `!`, none.
    facts: Vec<String>,
    /// The most instructions that the reduced program may have. A large one has many facts by chance.
    at_most: Option<usize>,
    /// Whether campaigns should make fewer cases that have what it needs of the IR and the flags.
    is_avoided: bool,
}

/// A finding, as far as it has been examined.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub finding: &'a Finding,
    pub cause: &'a str,
    pub fingerprint: &'a Fingerprint,
    pub instructions: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct KnownError {
    pub line: u32,
    pub message: String,
}

impl Record {
    pub fn sighting(&self) -> Sighting<'_> {
        let Self { finding, cause, fingerprint, .. } = self;
        Sighting { finding, cause, fingerprint, instructions: self.reduced_instructions }
    }
}

impl Known {
    /// wavecheck's own list of LLVM's faults. It excuses nothing unless it is given to `--known`.
    pub(crate) fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Known> =
            LazyLock::new(|| Known::parse(include_str!("../llvm/known.txt")).expect("a test reads the list"));
        &SHIPPED
    }

    pub fn parse(text: &str) -> Result<Self, KnownError> {
        let error = |line, message: String| KnownError { line, message };
        let first = text.lines().next().unwrap_or_default().trim();
        if let Some(other) =
            first.strip_prefix("# format ").and_then(|it| it.parse::<u32>().ok()).filter(|&it| it > FORMAT)
        {
            return Err(error(1, format!("this version reads formats up to {FORMAT}, not {other}")));
        }
        let (mut known, mut starts) = (Self::default(), Vec::new());
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            let (field, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            // A cause starts with its kind.
            let is_cause = field.ends_with(':') || Kind::named(field).is_some() || starts.is_empty();
            match (field, known.entries.last_mut()) {
                _ if line.is_empty() || line.starts_with('#') => {}
                ("fault", _) => {
                    known.entries.push(Entry { name: value.trim().into(), ..Entry::default() });
                    starts.push(number);
                }
                (_, Some(entry)) if !is_cause => {
                    entry.set(field, value.trim()).map_err(|it| error(number, it))?
                }
                _ => known.causes.push(line.into()),
            }
        }
        for (entry, line) in known.entries.iter().zip(starts) {
            entry.lack().map_or(Ok(()), |what| {
                Err(error(line, format!("the fault `{}` needs {what}", entry.name)))
            })?;
        }
        Ok(known)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// `None` if it lists nothing.
    pub fn digest(&self) -> Option<String> {
        let lines = self.entries.iter().map(Entry::to_string).chain(self.causes.iter().cloned());
        Some(String::from_iter(lines)).filter(|text| !text.is_empty()).map(|text| digest(&text))
    }

    /// The name of the fault that a finding is. Where several entries match, the one that asks most wins.
    pub fn fault(&self, sighting: Sighting) -> Option<&str> {
        let entries = self.entries.iter().rev().filter(|entry| entry.matches(sighting));
        let by_entry = entries.max_by_key(|entry| entry.facts.len()).map(|entry| entry.name.as_str());
        by_entry.or(self.cause(sighting).filter(|_| sighting.finding.has_message_in_key()))
    }

    /// The same, unless entries for other faults match too, as they can before a reduction.
    pub fn only_fault(&self, sighting: Sighting) -> Option<&str> {
        let is_alone =
            |fault: &&str| self.entries.iter().all(|it| it.name == *fault || !it.matches(sighting));
        self.fault(sighting).filter(is_alone)
    }

    /// The line that names a finding's cause. That excuses it only if it holds the compiler's own message.
    pub(crate) fn cause(&self, sighting: Sighting) -> Option<&str> {
        self.causes.iter().map(String::as_str).find(|&cause| cause == sighting.cause)
    }

    /// Whether a case with these facts is likely to meet a fault that is to be avoided.
    pub fn avoids(&self, facts: &Fingerprint) -> bool {
        let is_in_the_case = |pattern: &&String| {
            ["ir:", "flag:", "mcpu:"].iter().any(|start| pattern.trim_start_matches('!').starts_with(start))
        };
        self.entries
            .iter()
            .filter(|entry| entry.is_avoided && entry.is_for(facts))
            .any(|entry| entry.facts.iter().filter(is_in_the_case).all(|pattern| holds(pattern, facts)))
    }
}

impl Entry {
    /// The first line of a file of entries.
    pub fn file_header() -> String {
        format!("# format {FORMAT}\n")
    }

    /// The narrowest entry for a finding, if that has a fingerprint.
    pub fn new(name: &str, reproducer: &str, sighting: Sighting) -> Option<Self> {
        let Sighting { finding, fingerprint, instructions, .. } = sighting;
        let compiler = fingerprint.iter().find_map(|fact| fact.strip_prefix(COMPILER))?;
        let is_essential = |fact: &&String| !INCIDENTAL.iter().any(|start| fact.starts_with(start));
        // Neither a hang nor a finding that carries a message has to be reduced to be told.
        let was_reduced = fingerprint.iter().any(|fact| fact.starts_with("pass:"));
        Some(Self {
            name: name.replace(char::is_control, " "),
            compilers: vec![compiler.into()],
            reproducer: Some(reproducer.replace(char::is_control, " ")),
            keys: vec![finding.key.clone()],
            facts: fingerprint.iter().filter(is_essential).cloned().collect(),
            at_most: was_reduced.then_some(2 * instructions + 8),
            is_avoided: false,
        })
    }

    pub fn is_about_a_hang(&self) -> bool {
        self.keys.iter().any(|key| key == Kind::Hang.name())
    }

    fn set(&mut self, field: &str, value: &str) -> Result<(), String> {
        let words = value.split_whitespace().map(str::to_owned);
        match field {
            "compiler" => self.compilers.extend(words),
            "reproducer" => self.reproducer = Some(value.into()),
            "finding" => self.keys.push(value.into()),
            "has" => self.facts.extend(words),
            "at-most" => self.at_most = Some(value.parse().map_err(|_| "`at-most` takes a number")?),
            "avoid" => self.is_avoided = true,
            _ => {
                return Err(format!("`{field}` is not compiler, reproducer, finding, has, at-most or avoid"));
            }
        }
        Ok(())
    }

    fn lack(&self) -> Option<&'static str> {
        let is_broad = self.facts.is_empty() && self.keys.iter().any(|key| !key.contains(": "));
        let needs = [
            (self.name.is_empty(), "a name"),
            (self.compilers.is_empty(), "a `compiler` line"),
            (self.keys.is_empty(), "a `finding` line"),
            (is_broad, "a `has` line, since a kind alone would hide other faults"),
        ];
        needs.into_iter().find_map(|(is_lacking, what)| is_lacking.then_some(what))
    }

    fn is_for(&self, facts: &Fingerprint) -> bool {
        self.compilers.iter().any(|compiler| facts.contains(&format!("{COMPILER}{compiler}")))
    }

    fn matches(&self, Sighting { finding, fingerprint, instructions, .. }: Sighting) -> bool {
        self.is_for(fingerprint)
            && self.at_most.is_none_or(|most| instructions <= most)
            && self.keys.iter().any(|key| WildMatch::new(key).matches(&finding.key))
            && self.facts.iter().all(|pattern| holds(pattern, fingerprint))
    }
}

/// A pattern is `GROUP:NAME`, with `*` for any text and `|` between other names in that group.
fn holds(pattern: &str, facts: &Fingerprint) -> bool {
    let (group, names) = pattern.trim_start_matches('!').split_once(':').unwrap_or((pattern, ""));
    let in_group = || facts.iter().filter_map(|fact| fact.strip_prefix(group)?.strip_prefix(':'));
    let is_there = names.split('|').map(WildMatch::new).any(|name| in_group().any(|it| name.matches(it)));
    is_there != pattern.starts_with('!')
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "fault {}\n  compiler {}", self.name, self.compilers.join(" "))?;
        self.reproducer.iter().try_for_each(|path| writeln!(f, "  reproducer {path}"))?;
        self.keys.iter().try_for_each(|key| writeln!(f, "  finding {key}"))?;
        self.facts.chunks(8).try_for_each(|facts| writeln!(f, "  has {}", facts.join(" ")))?;
        self.at_most.iter().try_for_each(|most| writeln!(f, "  at-most {most}"))?;
        if self.is_avoided { writeln!(f, "  avoid") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use wavecheck_findings::{Breach, Rule};

    use super::*;

    const FILE: &str = "# format 2\r\nwrong-code: control flow\r\n\r\nfault leak\r\n\tcompiler llvm-21 llvm-22\r\n\
        finding wrong-code\r\nhas ir:ashr.i16 isa:*_sdwa|v_perm* !flag:gisel\r\nat-most 20\r\navoid\r\ncrash: SIGILL\r\n";
    const FACTS: &str = "compiler:llvm-22 ir:ashr.i16 ir:zext.i32 isa:v_add_u32_sdwa";

    fn fault(rule: Rule, cause: &str, facts: &str, instructions: usize) -> Option<String> {
        let finding = Breach::new(rule, cause.rsplit(": ").next().unwrap()).attributed("llc", "gfx942", None);
        let fingerprint = facts.split(' ').map(String::from).collect();
        let sighting = Sighting { finding: &finding, cause, fingerprint: &fingerprint, instructions };
        Known::parse(FILE).unwrap().fault(sighting).map(String::from)
    }

    #[test]
    fn an_entry_needs_its_compiler_each_of_its_facts_and_a_small_program() {
        assert_eq!(fault(Rule::WrongValue, "any", FACTS, 20).as_deref(), Some("leak"));
        assert_eq!(fault(Rule::WrongValue, "any", FACTS, 21), None);
        assert_eq!(fault(Rule::UndefinedValue, "any", FACTS, 20), None);
        for (old, new) in
            [("llvm-22", "llvm-23"), ("ashr.i16", "ashr.i32"), ("_sdwa", ""), ("ir:zext.i32", "flag:gisel")]
        {
            assert_eq!(fault(Rule::WrongValue, "any", &FACTS.replace(old, new), 20), None, "{new}");
        }
    }

    #[test]
    fn a_bare_cause_counts_only_if_it_is_the_compilers_own_message() {
        assert_eq!(fault(Rule::Crash, "crash: SIGILL", "", 9).as_deref(), Some("crash: SIGILL"));
        assert_eq!(fault(Rule::WrongValue, "wrong-code: control flow", "", 9), None);
    }

    #[test]
    fn a_case_is_avoided_by_what_shows_before_it_is_compiled() {
        let avoids =
            |facts: &str| Known::parse(FILE).unwrap().avoids(&facts.split(' ').map(String::from).collect());
        assert!(avoids("compiler:llvm-22 ir:ashr.i16"));
        assert!(
            !avoids("compiler:llvm-22 ir:ashr.i16 flag:gisel") && !avoids("compiler:embedded ir:ashr.i16")
        );
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, line) in [
            ("# format 3", 1),
            ("\nfault a\ncompiler llvm-22\nfinding wrong-code", 2),
            ("fault a\nfinding crash: SIGSEGV", 1),
            ("fault a\ncompiler llvm-22\nhave ir:phi.i32", 3),
        ] {
            assert_eq!(Known::parse(text).unwrap_err().line, line, "{text}");
        }
    }
}
