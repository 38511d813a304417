//! Finds the difference from a baseline's assembly that a finding comes from, by undoing one kind at a time.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use wavecheck_findings::{Finding, Kind};
use wavecheck_judge::Judge;
use wavecheck_reduce::Reproducer;

use wavecheck_reduce::instructions::without_size;

/// With more kinds of difference than this, the change has moved everything, and undoing one proves nothing.
const MAX_KINDS: usize = 8;

/// Some lines of the baseline's text, and those that the compiler has in their place.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
    /// `None` if they are the same.
    kind: Option<String>,
}

pub(super) fn blamed(Reproducer { subject, judgement }: &Reproducer, finding: &Finding) -> Option<String> {
    let texts =
        [judgement.comparison.as_ref()?.baseline_assembly.as_deref()?, judgement.assembly.as_deref()?];
    let [old, new] = texts.map(|text| Vec::from_iter(text.lines()));
    let hunks = hunks(&old, &new);
    let kinds = BTreeSet::from_iter(hunks.iter().filter_map(|hunk| hunk.kind.as_ref()));
    let judge = Judge::new(subject).ok().filter(|_| kinds.len() <= MAX_KINDS)?;
    // A missing wait may be another change's doing, and need not go away too.
    let others =
        Vec::from_iter(judgement.findings.iter().map(|it| it.kind).filter(|&kind| kind == Kind::Sync));
    let is_cured_without = |kind: &&String| {
        let lines = hunks.iter().flat_map(|hunk| match hunk.kind.as_ref() == Some(kind) {
            true => &old[hunk.old.clone()],
            false => &new[hunk.new.clone()],
        });
        let judgement = judge.judge_assembly("", &Vec::from_iter(lines.copied()).join("\n"));
        let is_it = |other: &Finding| {
            other.function == finding.function
                && (other.kind == finding.kind || !others.contains(&other.kind))
        };
        judgement.is_ok_and(|it| !it.findings.iter().any(is_it))
    };
    kinds.into_iter().find(is_cured_without).cloned()
}

fn hunks(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for (tag, from, to) in capture_diff_slices(Algorithm::Myers, old, new).iter().map(|op| op.as_tag_tuple())
    {
        if tag == DiffTag::Equal {
            hunks.push(Hunk { old: from, new: to, kind: None });
            continue;
        }
        // Lines pair up in order, and what is left over was added or dropped.
        let line = |range: &Range<usize>, at: usize| {
            (range.start + at).min(range.end)..(range.start + at + 1).min(range.end)
        };
        for at in 0..from.len().max(to.len()) {
            let (from, to): (Range<usize>, Range<usize>) = (line(&from, at), line(&to, at));
            let kind = match [&old[from.clone()], &new[to.clone()]].map(|lines| operation(lines.first()?)) {
                [None, None] => None,
                [Some(old), None] => Some(format!("no {old}")),
                [None, Some(new)] => Some(format!("an extra {new}")),
                [Some(old), Some(new)] if old == new => Some(format!("other operands of {new}")),
                [Some(old), Some(new)] => Some(format!("{new} in place of {old}")),
            };
            hunks.push(Hunk { old: from, new: to, kind });
        }
    }
    hunks
}

/// The mnemonic or directive that a line starts with.
fn operation(line: &str) -> Option<&str> {
    let word = line.split_whitespace().next().filter(|word| !word.starts_with(';'))?;
    Some(without_size(word.trim_end_matches("_dpp").trim_end_matches("_sdwa")))
}
