//! Reduces findings for `--known` and `--out`, and writes the reports that a campaign would.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use wavecheck_campaign::{Triage, plan_for, unreduced_folder};
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Finding, Judgement, Standing, Verdict};
use wavecheck_reduce::{Control, Reproducer};
use wavecheck_reports::{Contents, Hits, Inconclusive, Length, Plan, Report, Run, Store};

use super::file::Checker;
use super::summary::Summary;

/// What became of one finding.
pub struct Filed {
    pub finding: Finding,
    /// The known fault that it is.
    pub fault: Option<String>,
    /// Its folder's name, unless it has none because it looks like an earlier finding of its file.
    pub folder: Option<String>,
}

/// Files the findings of one program.
pub struct Filer<'a> {
    checker: &'a Checker<'a>,
    pub filed: Vec<Filed>,
}

impl<'a> Filer<'a> {
    pub fn new(checker: &'a Checker<'a>) -> Self {
        Self { checker, filed: Vec::new() }
    }

    /// Takes the known faults out of a judgement. Without a compiler, nothing can be reduced.
    pub fn file(
        &mut self,
        subject: &Subject,
        compiler: Option<&dyn Compiler>,
        judgement: &mut Judgement,
    ) -> Result<()> {
        let Checker { known, store, args, .. } = self.checker;
        if store.is_none() && args.known.is_none() {
            return Ok(());
        }
        let (mut examined, mut excused) = (BTreeSet::new(), BTreeSet::new());
        // As in a campaign, a function's first finding stands for it. The others mostly follow from that.
        for finding in judgement.findings.iter().filter(|it| examined.insert(it.function.clone())) {
            let is_alike = |other: &Filed| {
                other.fault.is_none()
                    && (&other.finding.key, other.finding.rule) == (&finding.key, finding.rule)
            };
            if self.filed.iter().any(is_alike) {
                self.filed.push(Filed { finding: finding.clone(), fault: None, folder: None });
                continue;
            }
            let judgement = Judgement { findings: vec![finding.clone()], ..judgement.clone() };
            let reproducer = Reproducer { subject: subject.clone(), judgement };
            let folder = match compiler {
                Some(compiler) => {
                    Triage::new(reproducer, compiler, finding.key.clone()).finish(Control::default())
                }
                None => unreduced_folder(&reproducer, finding),
            };
            let fault = known.fault(folder.record.sighting()).map(str::to_owned);
            excused.extend(fault.as_ref().map(|_| finding.function.clone()));
            let folder = store.map(|store| store.save_finding(&folder)).transpose()?;
            self.filed.push(Filed { finding: finding.clone(), fault, folder });
        }
        judgement.findings.retain(|finding| !excused.contains(&finding.function));
        for row in judgement.functions.iter_mut().filter(|row| excused.contains(&Some(row.name.clone()))) {
            (row.has_finding, row.standing) = (false, Some(Standing::KnownFault));
            row.reasons.clear();
        }
        Ok(())
    }
}

/// Records the check as a run, writes its reports, and gives the path of the page.
pub fn publish(summary: &Summary, checker: &Checker, store: &Store, time: Duration) -> Result<PathBuf> {
    let plan = Plan {
        paths: checker.args.paths.iter().map(|path| path.display().to_string()).collect(),
        ..plan_for(&checker.compilers, checker.overrides.baseline.as_deref(), checker.known)
    };
    let mut run = Run::new(plan, 0, Length { cases: None, time: None });
    (run.seconds, run.finished) = (time.as_secs_f64(), true);
    let tally = &mut run.tally;
    for (_, judgement, row) in summary.rows() {
        let standing = row.and_then(|row| row.standing);
        tally.cases += 1;
        tally.inconclusive +=
            u64::from(row.is_none_or(|row| judgement.verdict_on(row) == Verdict::Inconclusive));
        tally.compared.reached += u64::from(
            judgement.comparison.as_ref().is_some_and(|it| it.differs)
                && standing != Some(Standing::SameCode),
        );
        tally.compared.fixed += u64::from(standing == Some(Standing::Fixed));
        tally.compared.failed_on_both += u64::from(standing == Some(Standing::FailsOnBoth));
    }
    for (id, cases, example) in summary.reasons() {
        tally.reasons.insert(id.id().into(), Inconclusive { cases, seed: None, example: Some(example) });
    }
    for Filed { finding, folder, .. } in summary.files.iter().flat_map(|checked| &checked.filed) {
        let fresh = Hits { count: 0, first_seen: 0.0, by_message: 0 };
        *match folder {
            Some(name) => &mut tally.hits.entry(name.clone()).or_insert(fresh).count,
            None => tally.unexamined.entry(finding.key.clone()).or_default(),
        } += 1;
    }
    store.save_run(&mut run)?;
    let report = Report::new(Contents { runs: vec![run], ..Contents::default() }, store, checker.known);
    Ok(store.save_report(&report)?)
}
