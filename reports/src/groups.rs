//! Sorts findings' folders into the groups that a report shows, the most pressing first.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use wavecheck_findings::Kind;

use crate::{Hits, Known, Record};

/// How GlobalISel says that it lacks a rule for an operation. It lacks hundreds.
const GLOBAL_ISEL_REFUSALS: [&str; 5] = [
    "rejected: AMDGPU RegBankLegalize",
    "rejected: unable to legalize instruction",
    "rejected: unable to translate",
    "rejected: unable to map instruction",
    "rejected: cannot select",
];
const GLOBAL_ISEL_GROUP: &str = "rejected: operations that GlobalISel does not handle";

/// A finding's folder.
pub(crate) struct Member {
    pub record: Record,
    pub path: PathBuf,
    /// `None` if no run counts it.
    pub hits: Option<Hits>,
}

/// One known fault, or one cause of new findings, on one build of a compiler.
pub(crate) struct Group {
    pub title: String,
    /// The smallest first.
    pub members: Vec<Member>,
    pub is_known: bool,
    /// How to make a line of the known-findings file hold, if one names the cause without evidence.
    pub advice: Option<String>,
}

impl Member {
    /// One of its files, which is empty if it is not there.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path.join(name)).unwrap_or_default()).into_owned()
    }
}

impl Group {
    pub fn first(&self) -> &Member {
        &self.members[0]
    }

    pub fn cases(&self) -> u64 {
        self.members.iter().map(|member| member.hits.as_ref().map_or(1, |hits| hits.count)).sum()
    }

    /// When it was first met, in seconds from the start of its run.
    pub fn first_seen(&self) -> Option<f64> {
        self.members.iter().filter_map(|it| Some(it.hits.as_ref()?.first_seen)).min_by(f64::total_cmp)
    }

    pub fn is_wrong_code(&self) -> bool {
        self.members.iter().any(|member| member.record.finding.kind == Kind::WrongCode)
    }

    fn rank(&self) -> impl Ord + use<> {
        let kind = self.first().record.finding.kind;
        // Wrong code comes first, and then the other faults of code that compiles without a word.
        let tier = (self.title == GLOBAL_ISEL_GROUP, !self.is_wrong_code(), kind.needs_only_valid_ir());
        (self.is_known, tier, kind, self.title.clone())
    }
}

pub(crate) fn grouped(members: Vec<Member>, known: &Known) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for member in members {
        let record = &member.record;
        let fault = known.fault(record.sighting());
        let is_refusal = GLOBAL_ISEL_REFUSALS.iter().any(|start| record.finding.key.starts_with(start));
        let title = fault.or(is_refusal.then_some(GLOBAL_ISEL_GROUP)).unwrap_or(&record.cause).to_owned();
        // One change can show as several kinds. What `reduce` wrote stands by itself.
        let identity = match (fault, &member.hits) {
            (None, None) => member.path.to_string_lossy().into_owned(),
            (None, _) => record.change.clone().unwrap_or(title.clone()),
            (Some(_), _) => title.clone(),
        };
        let advice = known.cause(record.sighting()).filter(|_| fault.is_none()).map(|line| {
            let path = member.path.display();
            format!("The line `{line}` is too broad to excuse it. To upgrade that line, put the output of `wavecheck known {path}` in its place.")
        });
        let key = (fault.is_some(), record.maker().to_owned(), identity);
        let group = Group { title, members: Vec::new(), is_known: fault.is_some(), advice };
        groups.entry(key).or_insert(group).members.push(member);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        group.members.sort_by_key(|it| (it.record.reduced_instructions, it.path.clone()));
        if !group.is_known && group.first().record.change.is_some() {
            group.title = group.first().record.cause.clone();
        }
    }
    groups.sort_by_cached_key(Group::rank);
    groups
}
