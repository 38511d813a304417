//! Files findings for a fuzzer that chooses the cases itself, as libFuzzer does.

use std::path::{Path, PathBuf};

use wavecheck_judge::{Compiler, Judge, Subject};
use wavecheck_reduce::{Control, Reproducer};
use wavecheck_reports::{Record, Store};

use crate::campaign::CampaignError;
use crate::cause::key_is_cause;
use crate::triage::triage;

pub struct Collector(Store);

impl Collector {
    pub fn new(out: &Path) -> Result<Self, CampaignError> {
        Ok(Self(Store::create(out)?))
    }

    /// Judges a case. If it shows a cause that has no folder yet, makes one and gives its path.
    pub fn judge(
        &self,
        subject: &Subject,
        compiler: &dyn Compiler,
    ) -> Result<Option<PathBuf>, CampaignError> {
        let judgement = Judge::new(subject)?.judge(compiler)?;
        let new_path = |name: String| Some(self.0.finding_path(&name)).filter(|path| !path.exists());
        let Some(finding) = judgement.findings.first().cloned() else { return Ok(None) };
        if key_is_cause(&finding) && new_path(Record::name_for(&finding, &finding.key)).is_none() {
            return Ok(None);
        }
        let reproducer = Reproducer { subject: subject.clone(), judgement };
        let folder = triage(reproducer, compiler, &finding.key, Control::default());
        let path = new_path(folder.record.folder_name());
        if path.is_some() {
            self.0.save_finding(&folder)?;
        }
        Ok(path)
    }
}
