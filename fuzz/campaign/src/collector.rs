//! Files findings for a fuzzer that chooses the cases itself, as libFuzzer does.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use wavecheck_case::{Compiler, Subject};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer};
use wavecheck_reports::{Basis, Store};

use crate::campaign::CampaignError;
use crate::triage::{REDUCTION_WORK, Triage};

pub struct Collector {
    store: Store,
    /// How often each was met. Such a fuzzer mutates the cases that fail, so most come many times.
    signatures: HashMap<String, u64>,
    causes: HashSet<String>,
}

impl Collector {
    pub fn new(out: &Path) -> Result<Self, CampaignError> {
        Ok(Self { store: Store::create(out)?, signatures: HashMap::new(), causes: HashSet::new() })
    }

    /// Judges a case. If it shows something unlike the earlier ones, makes a folder and gives its path.
    pub fn judge(
        &mut self,
        subject: &Subject,
        compiler: &dyn Compiler,
    ) -> Result<Option<PathBuf>, CampaignError> {
        let judgement = Judge::new(subject)?.judge(compiler)?;
        let Some(triage) = Triage::of_first(Reproducer { subject: subject.clone(), judgement }, compiler)
        else {
            return Ok(None);
        };
        // Wrong values all look alike, so the first few are reduced, and then ever fewer.
        let (signature, basis) = triage.signature();
        let met = self.signatures.entry(signature).or_default();
        *met += 1;
        if *met > 1 && (basis != Basis::Value || (*met > 8 && met.isqrt().pow(2) != *met)) {
            return Ok(None);
        }
        let folder = triage.finish(Control { max_work: REDUCTION_WORK, ..Control::default() });
        if !self.causes.insert(folder.record.cause.clone()) {
            return Ok(None);
        }
        let name = self.store.save_finding(&folder)?;
        Ok(Some(self.store.finding_path(&name)))
    }
}
