//! The results of all the programs that `check` was given, as text and as JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::{Map, Value, json};
use wavecheck_findings::{FunctionJudgement, Judgement, ReasonId, Standing, Verdict};

use super::file::Checked;
use crate::verdicts::{comparison_line, write_finding};

/// The longest that a reason's example gets in the table, in characters.
const MAX_EXAMPLE: usize = 160;

/// How a function did over all its configurations, in the order of the table.
#[derive(Clone, Copy)]
enum Outcome {
    Clean,
    PartlyClean,
    NotNew,
    Finding,
    Inconclusive,
}

const OUTCOMES: [&str; 5] = [
    "clean",
    "clean in some configurations, and inconclusive in the others",
    "not new: the baseline's code or failure, or a known fault",
    "with findings",
    "inconclusive",
];

pub struct Summary {
    pub files: Vec<Checked>,
    /// Whether each function gets a line, as for a single file, and not just a place in the table.
    is_detailed: bool,
}

impl Summary {
    pub fn of_one(checked: Checked) -> Self {
        Self { files: vec![checked], is_detailed: true }
    }

    pub fn of_many(files: Vec<Checked>) -> Self {
        Self { files, is_detailed: false }
    }

    pub fn verdict(&self) -> Verdict {
        self.files.iter().map(|it| it.verdicts.verdict()).max().unwrap_or(Verdict::Inconclusive)
    }

    pub fn has_finding(&self, key: &str) -> bool {
        self.judgements().any(|judgement| judgement.finding(key).is_some())
    }

    fn judgements(&self) -> impl Iterator<Item = &Judgement> + Clone {
        self.files.iter().flat_map(|it| it.verdicts.judgements())
    }

    /// Each function under each configuration, with its file. A file that gives a reason and has no function
    /// to show for it gets a row too.
    pub fn rows(&self) -> impl Iterator<Item = (&str, &Judgement, Option<&FunctionJudgement>)> {
        self.files.iter().flat_map(|Checked { verdicts, .. }| {
            verdicts.judgements().flat_map(move |judgement| {
                let is_bare = judgement.functions.is_empty() && !judgement.reasons.is_empty();
                let rows = judgement.functions.iter().map(Some).chain(is_bare.then_some(None));
                rows.map(move |row| (verdicts.file.as_str(), judgement, row))
            })
        })
    }

    /// Each reason, how many verdicts it kept from being clean, and one of them. The commonest come first.
    pub fn reasons(&self) -> Vec<(ReasonId, u64, String)> {
        let mut all = BTreeMap::new();
        for (file, judgement, row) in self.rows().filter(|(.., row)| row.is_none_or(|row| !row.has_finding)) {
            let mut seen = BTreeSet::new();
            let reasons = judgement.reasons.iter().chain(row.iter().flat_map(|row| &row.reasons));
            for reason in reasons.filter(|reason| seen.insert(reason.id)) {
                let example = || match row {
                    _ if reason.message.starts_with(file) => reason.message.clone(),
                    Some(row) => format!("{file}: @{}: {reason}", row.name),
                    None => format!("{file}: {reason}"),
                };
                all.entry(reason.id).or_insert_with(|| (reason.id, 0, example())).1 += 1;
            }
        }
        let mut all = Vec::from_iter(all.into_values());
        all.sort_by_key(|&(_, count, _)| Reverse(count));
        all
    }

    /// How many functions had each [`Outcome`].
    fn outcomes(&self) -> [usize; 5] {
        // Whether some configuration was clean, inconclusive, had a finding, or was set aside.
        let mut functions = BTreeMap::<_, [bool; 4]>::new();
        for (file, judgement, row) in self.rows().filter_map(|(file, it, row)| Some((file, it, row?))) {
            let is_set_aside = row.standing.is_some_and(|it| it != Standing::Fixed);
            let index = match judgement.verdict_on(row) {
                Verdict::Clean if is_set_aside => 3,
                verdict => verdict as usize,
            };
            functions.entry((file, &row.name)).or_default()[index] = true;
        }
        let mut counts = [0; 5];
        for seen in functions.into_values() {
            counts[match seen {
                [_, _, true, _] => Outcome::Finding,
                [true, true, ..] => Outcome::PartlyClean,
                [true, ..] => Outcome::Clean,
                [.., true] => Outcome::NotNew,
                _ => Outcome::Inconclusive,
            } as usize] += 1;
        }
        counts
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.write_text(&mut text).expect("a string takes any text");
        text
    }

    fn write_text(&self, out: &mut String) -> std::fmt::Result {
        for Checked { verdicts, filed } in &self.files {
            for (fault, finding) in filed.iter().filter_map(|it| Some((it.fault.as_ref()?, &it.finding))) {
                let function = finding.function.as_ref().map_or(String::new(), |name| format!(": @{name}"));
                writeln!(out, "known: {}{function} on {}: {fault}", verdicts.file, finding.mcpu)?;
            }
            if self.is_detailed {
                return write!(out, "{}", verdicts.text());
            }
            for (setting, judgement) in &verdicts.judged {
                let place = format!("{}: {setting}", verdicts.file);
                judgement.findings.iter().try_for_each(|finding| write_finding(out, &place, finding))?;
            }
        }
        let (counts, reasons) = (self.outcomes(), self.reasons());
        let configurations = self.judgements().count();
        let (functions, files) = (counts.iter().sum::<usize>(), self.files.len());
        writeln!(out, "{functions} functions in {files} files, under {configurations} configurations")?;
        for (index, (count, outcome)) in counts.into_iter().zip(OUTCOMES).enumerate() {
            if count > 0 || ![Outcome::PartlyClean as usize, Outcome::NotNew as usize].contains(&index) {
                writeln!(out, "{count:>8}  {outcome}")?;
            }
        }
        if !reasons.is_empty() {
            writeln!(out, "Why verdicts were inconclusive, each function once for each configuration")?;
        }
        for (id, count, example) in reasons {
            let example = String::from_iter(example.chars().take(MAX_EXAMPLE));
            writeln!(out, "{count:>8}  {}: {}\n          as in {example}", id.id(), id.summary())?;
        }
        comparison_line(self.judgements()).iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    /// The objects of the single files, with their lists joined and their counts added.
    pub fn json(&self) -> Value {
        let mut all = Map::new();
        for checked in &self.files {
            let Value::Object(fields) = file_json(checked) else { continue };
            for (name, value) in fields {
                match (all.get_mut(&name), value) {
                    (Some(Value::Array(list)), Value::Array(more)) => list.extend(more),
                    (Some(Value::Object(counts)), more) => {
                        for (verdict, count) in counts {
                            *count = json!(count.as_u64().unwrap_or(0) + more[verdict].as_u64().unwrap_or(0));
                        }
                    }
                    (_, value) => _ = all.insert(name, value),
                }
            }
        }
        all.into()
    }
}

/// Known findings are listed too, after the new ones.
fn file_json(Checked { verdicts, filed }: &Checked) -> Value {
    let describe = |mut value: Value, fault: Option<&String>| {
        (value["file"], value["known"], value["fault"]) =
            (json!(verdicts.file), json!(fault.is_some()), json!(fault));
        value
    };
    let mut value = verdicts.json();
    let new = value["findings"].as_array().into_iter().flatten().map(|it| describe(it.clone(), None));
    let known =
        filed.iter().filter(|it| it.fault.is_some()).map(|it| describe(json!(it.finding), it.fault.as_ref()));
    value["findings"] = new.chain(known).collect();
    value
}
