//! One campaign's options and counts.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wavecheck_findings::Kind;

/// A campaign, as far as it has got. Every batch of cases before `next_batch` is counted, and none after.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    pub plan: Plan,
    pub seed: u64,
    pub length: Length,
    /// How many of its shard's batches are done.
    pub next_batch: u64,
    pub seconds: f64,
    /// The time that reducing and diagnosing findings took, summed over the jobs.
    #[serde(default)]
    pub seconds_examining: f64,
    /// Whether it reached its own end, so that there is nothing to resume.
    pub finished: bool,
    pub tally: Tally,
    /// What triage has met so far, by the signatures that it tells findings apart with.
    pub signatures: BTreeMap<String, Signature>,
    /// How many examinations each [suspect](Deferred::suspect) has had.
    #[serde(default)]
    pub suspects: BTreeMap<String, u64>,
    /// The folder under which to count each known fault, message or fingerprint that is met again.
    #[serde(default)]
    pub folders: BTreeMap<String, String>,
    /// Whether some finding is not known. From then on the others cannot change the verdict.
    #[serde(default)]
    pub has_new: bool,
    /// How many findings it has met, of which a case has at most one for each compiler.
    #[serde(default)]
    pub findings: u64,
    /// The findings that are being examined, in the order in which that began, and then those that wait.
    #[serde(default)]
    pub backlog: VecDeque<Deferred>,
    /// How much work may still go into examining findings.
    #[serde(default)]
    pub budget: i64,
    /// The name of its file, once it has one.
    #[serde(skip)]
    pub file: Option<String>,
}

/// A finding that has not been examined, and how to come by it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deferred {
    /// How many findings the run had met before.
    #[serde(default)]
    pub number: u64,
    pub signature: String,
    /// For a wrong value, the likeliest cause at a glance. It only decides whose turn comes first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect: Option<String>,
    #[serde(default)]
    pub basis: Basis,
    pub kind: Option<Kind>,
    /// If it is being examined, the batch before which the result is filed.
    pub due: Option<u64>,
    /// The position in the plan's list.
    pub compiler: usize,
    #[serde(flatten)]
    pub origin: Origin,
}

/// What a finding's signature is made from, and so how much it says of the cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The compiler's own message, which says it all.
    Message,
    /// The compiler ran out of registers, which it says in the same words whatever the reason.
    Shortage,
    /// The code breaks a rule that mostly one cause breaks.
    Rule,
    /// A value is wrong or undefined, which almost any miscompile comes to.
    #[default]
    Value,
}

/// How to generate a case again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The number of the case, or of the one that it is a variation of.
    pub case: u64,
    pub seed: u64,
    /// The seeds of the variations that lead from that seed's case to this one.
    pub variations: Vec<u64>,
    /// Whether the seed chooses mutants of the campaign's files, and not a generated case.
    #[serde(default)]
    pub is_mutated: bool,
}

/// The findings that looked alike before they were reduced.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    /// How many were looked into.
    pub examined: u64,
    /// How many of those are counted under a folder.
    #[serde(default)]
    pub filed: u64,
}

/// The options that decide which cases a campaign judges, and on what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The version of wavecheck.
    pub version: String,
    /// Each compiler's name and version.
    pub compilers: Vec<(String, String)>,
    #[serde(default)]
    pub baseline: Option<(String, String)>,
    /// The build of each compiler, and then of the baseline. The first release did not record them.
    #[serde(default)]
    pub builds: Vec<String>,
    /// A digest of the known faults, from which cases are steered away.
    #[serde(default)]
    pub known: Option<String>,
    /// The files and folders that `check` was given. Its cases are their functions, once for each configuration.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// A digest of the files that are mutated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus: Option<String>,
    pub targets: Vec<String>,
    pub profiles: Vec<String>,
    /// The seed, if the user chose it.
    pub seed: Option<u64>,
    pub shard: Shard,
}

/// When a campaign ends. With neither limit, it goes on until it is interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Length {
    /// How many cases all shards judge together.
    pub cases: Option<u64>,
    pub time: Option<Duration>,
}

/// One of `count` interleaved shares of a campaign's batches, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: u64,
    count: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub cases: u64,
    /// Cases with no finding, on which some compiler could not be judged.
    pub inconclusive: u64,
    /// IR instructions in all cases together.
    pub instructions: u64,
    /// Why cases were inconclusive, by the reason's id. The first release used its message.
    #[serde(rename = "doubts")]
    pub reasons: BTreeMap<String, Inconclusive>,
    /// How many cases used each feature of the generators.
    pub features: BTreeMap<String, u64>,
    /// For each compiler, in how many cases the emulator ran each mnemonic.
    pub mnemonics: BTreeMap<String, BTreeMap<String, u64>>,
    /// By the name of the finding's folder.
    pub hits: BTreeMap<String, Hits>,
    /// The findings that were not looked into, by what they looked like.
    #[serde(default)]
    pub unexamined: BTreeMap<String, u64>,
    #[serde(default)]
    pub compared: Compared,
    #[serde(default)]
    pub mutants: Mutants,
}

/// What became of the mutated functions. A case holds several.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mutants {
    pub made: u64,
    /// Those that the interpreter ran to a result, and that were therefore compiled.
    pub kept: u64,
    /// Those that were clean or had a finding, on every compiler.
    pub judged: u64,
}

impl AddAssign for Mutants {
    fn add_assign(&mut self, other: Self) {
        self.made += other.made;
        self.kept += other.kept;
        self.judged += other.judged;
    }
}

/// How the cases stood to the baseline.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Compared {
    /// The further cases that were made from those which reached the change. The other counts include them.
    pub variations: u64,
    /// The cases on which the output differed.
    pub reached: u64,
    pub failed_on_both: u64,
    pub fixed: u64,
}

/// The cases that one reason left inconclusive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inconclusive {
    pub cases: u64,
    /// The seed with which `generate` gives one of them, if they were generated.
    pub seed: Option<u64>,
    /// The message of that one.
    #[serde(default)]
    pub example: Option<String>,
}

/// How often a campaign met what one folder shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hits {
    pub count: u64,
    /// When it first did, in seconds from the start.
    pub first_seen: f64,
    /// How many of them were not reduced, and have only the compiler's message in common with it.
    #[serde(default)]
    pub by_message: u64,
}

impl Tally {
    /// Adds the counts of another run.
    pub(crate) fn add(&mut self, other: &Self) {
        let add_counts = |ours: &mut BTreeMap<String, u64>, theirs: &BTreeMap<String, u64>| {
            theirs.iter().for_each(|(key, count)| *ours.entry(key.clone()).or_default() += count);
        };
        self.cases += other.cases;
        self.inconclusive += other.inconclusive;
        self.instructions += other.instructions;
        for (reason, theirs) in &other.reasons {
            self.reasons
                .entry(reason.clone())
                .or_insert(Inconclusive { cases: 0, ..theirs.clone() })
                .cases += theirs.cases;
        }
        add_counts(&mut self.features, &other.features);
        for (compiler, counts) in &other.mnemonics {
            add_counts(self.mnemonics.entry(compiler.clone()).or_default(), counts);
        }
        for (name, theirs) in &other.hits {
            let ours = self.hits.entry(name.clone()).or_insert(Hits { count: 0, by_message: 0, ..*theirs });
            ours.count += theirs.count;
            ours.first_seen = ours.first_seen.min(theirs.first_seen);
            ours.by_message += theirs.by_message;
        }
        add_counts(&mut self.unexamined, &other.unexamined);
        self.compared.variations += other.compared.variations;
        self.compared.reached += other.compared.reached;
        self.compared.failed_on_both += other.compared.failed_on_both;
        self.compared.fixed += other.compared.fixed;
        self.mutants += other.mutants;
    }

    /// The numbered cases and their variations.
    pub(crate) fn all_cases(&self) -> u64 {
        self.cases + self.compared.variations
    }
}

impl Plan {
    /// Whether two plans are the same, but for their shards and where their compilers lie.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let essence = |plan: &Self| match plan.builds.is_empty() {
            true => Self { shard: Shard::WHOLE, ..plan.clone() },
            false => Self { shard: Shard::WHOLE, compilers: Vec::new(), baseline: None, ..plan.clone() },
        };
        essence(self) == essence(other)
    }
}

impl Run {
    /// A run that has judged nothing yet.
    pub fn new(plan: Plan, seed: u64, length: Length) -> Self {
        let (tally, signatures, suspects, folders, backlog) = Default::default();
        Self {
            format: crate::FORMAT,
            plan,
            seed,
            length,
            next_batch: 0,
            seconds: 0.0,
            seconds_examining: 0.0,
            finished: false,
            tally,
            signatures,
            suspects,
            folders,
            has_new: false,
            findings: 0,
            backlog,
            budget: 0,
            file: None,
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Tally { cases, inconclusive, hits, .. }, seconds) = (&self.tally, self.seconds);
        let rate = *cases as f64 / seconds.max(0.001);
        write!(
            f,
            "{cases} cases in {seconds:.0} s ({rate:.0}/s), {inconclusive} inconclusive, {} findings, {} reproducers",
            self.findings,
            hits.len()
        )
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compilers = self.compilers.iter().map(|(name, version)| format!("{name} ({version})"));
        write!(f, "{}", Vec::from_iter(compilers).join(" and "))?;
        self.baseline.iter().try_for_each(|(name, version)| write!(f, " against {name} ({version})"))?;
        write!(f, " on {}", if self.paths.is_empty() { &self.targets } else { &self.paths }.join(", "))?;
        if self.shard == Shard::WHOLE { Ok(()) } else { write!(f, ", shard {}", self.shard) }
    }
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// The number in the whole campaign of this shard's `nth` batch.
    pub fn batch(self, nth: u64) -> u64 {
        nth.saturating_mul(self.count).saturating_add(self.index)
    }

    /// This shard and the others of its campaign.
    pub(crate) fn all(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }

    /// About how many of a campaign's first `cases` are this shard's.
    pub fn share(self, cases: u64) -> u64 {
        cases.saturating_sub(self.index).div_ceil(self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// `N/N` is the same shard as `0/N`, so that a scheduler may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse::<u64>().ok().zip(count.parse::<u64>().ok()));
        match numbers {
            Some((index, count)) if count > 0 && index <= count => Ok(Self { index: index % count, count }),
            _ => Err("expected I/N, with I from 0 to N-1 or from 1 to N"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_split_the_batches_without_overlap() {
        for spellings in [["0/3", "1/3", "2/3"], ["1/3", "2/3", "3/3"]] {
            let shards = spellings.map(|text| text.parse::<Shard>().unwrap());
            let mut batches: Vec<u64> =
                shards.iter().flat_map(|shard| (0..shard.share(10)).map(|n| shard.batch(n))).collect();
            batches.sort_unstable();
            assert_eq!(batches, Vec::from_iter(0..10));
        }
        assert!(["4/3", "0/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
