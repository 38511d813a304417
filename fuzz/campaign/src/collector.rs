//! Files findings for a fuzzer that chooses the cases itself, as libFuzzer does.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use wavecheck_case::{Compiler, Subject};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer};
use wavecheck_reports::Store;

use crate::campaign::CampaignError;
use crate::cause::Clue;
use crate::triage::Triage;

pub struct Collector {
    store: Store,
    /// Such a fuzzer mutates the cases that fail, so it is shown each signature only once.
    seen: HashSet<String>,
}

impl Collector {
    pub fn new(out: &Path) -> Result<Self, CampaignError> {
        Ok(Self { store: Store::create(out)?, seen: HashSet::new() })
    }

    /// Judges a case. If it shows something unlike the earlier ones, makes a folder and gives its path.
    pub fn judge(
        &mut self,
        subject: &Subject,
        compiler: &dyn Compiler,
    ) -> Result<Option<PathBuf>, CampaignError> {
        let judgement = Judge::new(subject)?.judge(compiler)?;
        let Some(mut triage) = Triage::of_first(Reproducer { subject: subject.clone(), judgement }, compiler)
        else {
            return Ok(None);
        };
        let signature = match triage.signature() {
            (_, Clue::Value) => triage.sketch(Control::default()),
            (signature, _) => signature,
        };
        if !self.seen.insert(signature) {
            return Ok(None);
        }
        let name = self.store.save_finding(&triage.finish(Control::default()))?;
        Ok(Some(self.store.finding_path(&name)))
    }
}
