//! The findings and counts of one or more runs, together.

use std::cmp::Reverse;
use std::fmt;

use serde_json::{Value, json};
use wavecheck_findings::Verdict;

use crate::groups::{Group, Member, grouped};
use crate::{Compared, Contents, Inconclusive, Known, Mutants, Record, Run, Store, Tally};

/// How many of the reasons for inconclusive cases the text shows, and of each group's folders.
const SHOWN_REASONS: usize = 8;
const SHOWN_FOLDERS: usize = 3;
/// A campaign does not pass if more than this many cases in a hundred are inconclusive.
const MOST_INCONCLUSIVE: u64 = 5;

pub struct Report {
    pub(crate) runs: Vec<Run>,
    pub(crate) tally: Tally,
    pub(crate) groups: Vec<Group>,
    /// Why it is no pass, even if no finding is new.
    pub(crate) gaps: Vec<String>,
}

impl Report {
    /// The report on runs whose findings are in `store`.
    pub fn new(Contents { runs, loose, mut gaps }: Contents, store: &Store, known: &Known) -> Self {
        let mut tally = Tally::default();
        runs.iter().for_each(|run| tally.add(&run.tally));
        let counted = tally.hits.iter().map(|(name, hits)| (name, Some(hits.clone())));
        let mut members = Vec::new();
        for (name, hits) in counted.chain(loose.iter().map(|name| (name, None))) {
            let path = store.finding_path(name);
            match Record::read(&path) {
                Ok(record) => members.push(Member { record, path, hits }),
                Err(_) if !path.exists() => gaps.push(format!("the finding {} is missing", path.display())),
                Err(error) => gaps.push(error.to_string()),
            }
        }
        let groups = grouped(members, known);
        // A message alone does not make a finding the fault that an entry describes.
        for member in groups.iter().filter(|group| group.is_known).flat_map(|group| &group.members) {
            let alike = member.hits.as_ref().map_or(0, |hits| hits.by_message);
            if alike > 0 && known.cause(member.record.sighting()).is_none() {
                *tally.unexamined.entry(member.record.finding.key.clone()).or_default() += alike;
            }
        }
        let mut report = Self { runs, tally, groups, gaps };
        report.gaps.extend(report.shortfalls());
        report
    }

    fn shortfalls(&self) -> Vec<String> {
        let (cases, inconclusive, unexamined) =
            (self.tally.all_cases(), self.tally.inconclusive, self.unexamined());
        let on_both = self.tally.compared.failed_on_both;
        let has_users_files = self.runs.iter().any(|run| !run.plan.paths.is_empty());
        let shortfalls = [
            (
                has_users_files && inconclusive > 0,
                format!("{inconclusive} of {cases} verdicts are inconclusive"),
            ),
            (cases == 0 && self.groups.is_empty(), "no case was judged".to_owned()),
            (
                !has_users_files && 100 * inconclusive > MOST_INCONCLUSIVE * cases,
                format!(
                    "{inconclusive} of {cases} cases are inconclusive, which is over {MOST_INCONCLUSIVE}%"
                ),
            ),
            (cases > 0 && on_both == cases, "every case fails on the baseline too".to_owned()),
            (
                unexamined > 0 && self.new_groups().next().is_none(),
                format!(
                    "{unexamined} findings were not examined, and may be new; give `fuzz` this --known file and more time"
                ),
            ),
        ];
        shortfalls.into_iter().filter_map(|(holds, message)| holds.then_some(message)).collect()
    }

    pub fn verdict(&self) -> Verdict {
        match (self.new_groups().next(), self.gaps.is_empty()) {
            (Some(_), _) => Verdict::Finding,
            (None, false) => Verdict::Inconclusive,
            (None, true) => Verdict::Clean,
        }
    }

    pub(crate) fn new_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| !group.is_known)
    }

    pub(crate) fn known_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.is_known)
    }

    pub(crate) fn unexamined(&self) -> u64 {
        self.tally.unexamined.values().sum()
    }

    /// What every format starts with.
    pub(crate) fn headline(&self) -> String {
        let (new, known) = (self.new_groups().count(), self.known_groups().count());
        let wrong_code = self.new_groups().filter(|group| group.is_wrong_code()).count();
        let mut line = format!("{new} new finding{}", if new == 1 { "" } else { "s" });
        line.extend((wrong_code > 0).then(|| format!(", {wrong_code} of them wrong code")));
        line.extend((known > 0).then(|| format!("; {known} known")));
        line
    }

    /// What is worth knowing of the cases besides their verdicts, a sentence each.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let Mutants { made, kept, judged } = self.tally.mutants;
        let mutants = (made > 0).then(|| {
            format!("Of {made} mutants, the interpreter could run {kept}, and {judged} got a verdict.")
        });
        mutants.into_iter().chain(self.comparison())
    }

    /// How the cases stood to the baseline, if there was one.
    fn comparison(&self) -> Option<String> {
        self.runs.iter().find(|run| run.plan.baseline.is_some())?;
        let (Compared { reached, failed_on_both, fixed, .. }, cases) =
            (self.tally.compared, self.tally.all_cases());
        Some(match reached {
            0 => format!("The output never differed from the baseline's in {cases} cases."),
            _ => format!(
                "{reached} of {cases} cases reached the change. It fixed {fixed}, and {failed_on_both} fail with and without it."
            ),
        })
    }

    pub fn json(&self) -> Value {
        let findings = self.groups.iter().map(|group| {
            let paths = Vec::from_iter(group.members.iter().map(|member| member.path.to_string_lossy()));
            let mut finding = json!(group.first().record);
            finding["path"] = json!(paths[0]);
            finding["other_paths"] = json!(paths[1..]);
            finding["cases"] = json!(group.cases());
            finding["known"] = json!(group.is_known);
            finding["fault"] = json!(group.is_known.then_some(&group.title));
            finding["advice"] = json!(group.advice);
            finding
        });
        let reasons = self.reasons().map(|(reason, cases)| format!("{cases} cases: {reason}"));
        json!({
            "format": crate::FORMAT,
            "verdict": self.verdict(),
            "new": self.new_groups().count(),
            "findings": Vec::from_iter(findings),
            "unexamined": self.unexamined(),
            "mutants": (self.tally.mutants.made > 0).then_some(self.tally.mutants),
            "baseline": self.comparison().map(|_| self.tally.compared),
            "cases": self.tally.cases,
            "inconclusive": self.tally.inconclusive,
            "seed": self.runs.first().map(|run| run.seed),
            "seconds": self.seconds(),
            "instructions": self.tally.instructions,
            "reasons": Vec::from_iter(self.gaps.iter().cloned().chain(reasons)),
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
            let seed = seed.map_or(String::new(), |seed| format!(", as with seed {seed}"));
            (format!("{id}{seed}{example}"), *cases)
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        for group in self.new_groups() {
            let (finding, cases) = (&group.first().record.finding, group.cases());
            writeln!(f, "{}", group.title)?;
            writeln!(
                f,
                "  {cases} on {}, such as on {}: {}",
                finding.compiler, finding.mcpu, finding.message
            )?;
            group
                .members
                .iter()
                .take(SHOWN_FOLDERS)
                .try_for_each(|it| writeln!(f, "  {}", it.path.display()))?;
            if group.members.len() > SHOWN_FOLDERS {
                writeln!(f, "  and {} more reproducers", group.members.len() - SHOWN_FOLDERS)?;
            }
            group.advice.iter().try_for_each(|advice| writeln!(f, "  {advice}"))?;
        }
        let known_cases: u64 = self.known_groups().map(Group::cases).sum();
        if known_cases > 0 {
            writeln!(f, "{known_cases} cases met known faults, which the page lists")?;
        }
        if self.unexamined() > 0 {
            writeln!(
                f,
                "{} further findings were not examined, and are counted under no cause",
                self.unexamined()
            )?;
        }
        for (reason, cases) in self.reasons().take(SHOWN_REASONS) {
            writeln!(f, "{cases} inconclusive: {reason}")?;
        }
        write!(f, "Exercised {} features", self.tally.features.len())?;
        for (compiler, counts) in &self.tally.mnemonics {
            write!(f, ", ran {} mnemonics from {compiler}", counts.len())?;
        }
        writeln!(f)?;
        for run in &self.runs {
            writeln!(f, "{run}; seed {}{}", run.seed, if run.finished { "" } else { "; interrupted" })?;
        }
        self.gaps.iter().try_for_each(|gap| writeln!(f, "Inconclusive: {gap}"))
    }
}
