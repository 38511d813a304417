//! Files findings for a fuzzer that chooses the cases itself, as libFuzzer does.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use wavecheck_case::{Compiler, Subject};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer};
use wavecheck_reports::{Folder, Store};

use crate::campaign::CampaignError;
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

    /// Judges a case. If it shows a cause that has no folder yet, makes one and gives its path.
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
        let signature = triage.sketch(Control::default()).unwrap_or_else(|| triage.signature());
        let folder: Folder = match self.seen.insert(signature) {
            true => triage.finish(Control::default()),
            false => return Ok(None),
        };
        let path = Some(self.store.finding_path(&folder.record.folder_name())).filter(|path| !path.exists());
        if path.is_some() {
            self.store.save_finding(&folder)?;
        }
        Ok(path)
    }
}
