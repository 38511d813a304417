//! The findings and counts of one or more runs, together.

use std::cmp::Reverse;
use std::fmt;
use std::path::PathBuf;

use serde_json::{Value, json};
use wavecheck_findings::Verdict;

use crate::{Folder, Inconclusive, Known, Run, Store, StoreError, Tally};

/// How many of the reasons for inconclusive cases the text shows.
const SHOWN_REASONS: usize = 8;

pub struct Report {
    pub(crate) runs: Vec<Run>,
    pub(crate) tally: Tally,
    /// By kind, then by cause.
    pub(crate) groups: Vec<Group>,
}

/// One cause on one compiler.
pub(crate) struct Group {
    pub folder: Folder,
    pub cases: u64,
    /// When it was first met, in seconds from the start of its run.
    pub first_seen: f64,
    pub path: PathBuf,
    pub is_known: bool,
}

impl Report {
    /// The report on runs whose findings are in `store`.
    pub fn new(runs: Vec<Run>, store: &Store, known: &Known) -> Result<Self, StoreError> {
        let mut tally = Tally::default();
        runs.iter().for_each(|run| tally.add(&run.tally));
        let mut groups = Vec::new();
        for (name, hits) in &tally.hits {
            let (folder, path) = (store.finding(name)?, store.finding_path(name));
            let is_known = known.contains(&folder.record.cause);
            groups.push(Group { folder, cases: hits.count, first_seen: hits.first_seen, path, is_known });
        }
        groups.sort_by_cached_key(|group| {
            (group.folder.record.finding.kind, group.folder.record.cause.clone())
        });
        Ok(Self { runs, tally, groups })
    }

    /// A finding if any cause is not known, and inconclusive if no case was judged.
    pub fn verdict(&self) -> Verdict {
        match self.tally.cases.saturating_sub(self.tally.inconclusive) {
            _ if self.groups.iter().any(|group| !group.is_known) => Verdict::Finding,
            0 => Verdict::Inconclusive,
            _ => Verdict::Clean,
        }
    }

    pub fn json(&self) -> Value {
        let findings = self.groups.iter().map(|group| {
            let mut finding = json!(group.folder.record);
            finding["path"] = json!(group.path.to_string_lossy());
            finding["cases"] = json!(group.cases);
            finding["known"] = json!(group.is_known);
            finding
        });
        json!({
            "format": crate::FORMAT,
            "verdict": self.verdict(),
            "findings": Vec::from_iter(findings),
            "cases": self.tally.cases,
            "inconclusive": self.tally.inconclusive,
            "seed": self.runs.first().map(|run| run.seed),
            "seconds": self.seconds(),
            "instructions": self.tally.instructions,
            "reasons": Vec::from_iter(self.reasons().map(|(reason, cases)| format!("{cases} cases: {reason}"))),
            "features": self.tally.features,
            "mnemonics": self.tally.mnemonics,
        })
    }

    /// The time of the longest run.
    pub(crate) fn seconds(&self) -> f64 {
        self.runs.iter().map(|run| run.seconds).fold(0.0, f64::max)
    }

    /// Why cases were inconclusive, the commonest reason first.
    pub(crate) fn reasons(&self) -> impl Iterator<Item = (String, u64)> {
        let mut reasons = Vec::from_iter(&self.tally.reasons);
        reasons.sort_by_key(|(_, it)| Reverse(it.cases));
        reasons.into_iter().map(|(id, Inconclusive { cases, seed, example })| {
            let example = example.as_ref().map_or(String::new(), |message| format!(": {message}"));
            (format!("{id}, as with seed {seed}{example}"), *cases)
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Group { folder: Folder { record, .. }, cases, path, is_known, .. } in &self.groups {
            let finding = &record.finding;
            writeln!(f, "{}{}", record.cause, if *is_known { " (known)" } else { "" })?;
            writeln!(
                f,
                "  {cases} on {}, such as on {}: {}",
                finding.compiler, finding.mcpu, finding.message
            )?;
            writeln!(f, "  {}", path.display())?;
        }
        for (reason, cases) in self.reasons().take(SHOWN_REASONS) {
            writeln!(f, "{cases} inconclusive: {reason}")?;
        }
        write!(f, "Exercised {} features", self.tally.features.len())?;
        for (compiler, counts) in &self.tally.mnemonics {
            write!(f, ", ran {} mnemonics from {compiler}", counts.len())?;
        }
        writeln!(f)?;
        self.runs.iter().try_for_each(|run| {
            writeln!(f, "{run}; seed {}{}", run.seed, if run.finished { "" } else { "; interrupted" })
        })
    }
}
