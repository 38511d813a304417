//! Takes one case from its number to its findings' folders.

use std::collections::HashMap;
use std::sync::Mutex;

use wavecheck_generate::{Config, Features, from_seed};
use wavecheck_judge::{Compiler, Effort, Finding, Judge, JudgeError, Subject};
use wavecheck_reduce::{Control, Reproducer, instruction_count};
use wavecheck_reports::{Folder, Record};

use crate::campaign::case_seed;
use crate::cause::key_is_cause;
use crate::triage::triage;

/// What all of a campaign's threads share.
pub(crate) struct Worker<'a> {
    compilers: &'a [Box<dyn Compiler>],
    config: &'a Config,
    seed: u64,
    must_stop: &'a (dyn Fn() -> bool + Sync),
    /// For each cause that needs no reduction to be known, the first case known to show it.
    first_cases: Mutex<HashMap<String, u64>>,
}

#[derive(Default)]
pub(crate) struct CaseResult {
    pub case: u64,
    pub instructions: usize,
    pub features: Features,
    /// For each compiler that emitted code, its distinct mnemonics.
    pub mnemonics: Vec<(String, Vec<&'static str>)>,
    pub doubts: Vec<String>,
    pub hits: Vec<Hit>,
}

pub(crate) struct Hit {
    /// The name of the cause's folder.
    pub name: String,
    /// `None` if an earlier case has the same cause.
    pub folder: Option<Folder>,
}

impl<'a> Worker<'a> {
    pub fn new(
        compilers: &'a [Box<dyn Compiler>],
        config: &'a Config,
        seed: u64,
        must_stop: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Self { compilers, config, seed, must_stop, first_cases: Mutex::default() }
    }

    pub fn judge(&self, number: u64) -> Result<CaseResult, JudgeError> {
        let case = from_seed(case_seed(self.seed, number), self.config);
        let effort = self.compilers.iter().map(|compiler| Effort::suiting(compiler.as_ref())).max();
        let subject = Subject::from_case(&case, effort.unwrap_or(Effort::Quick));
        let mut result = CaseResult { case: number, features: case.features, ..CaseResult::default() };
        match &subject.module {
            Ok(module) => result.instructions = instruction_count(module),
            Err(error) => {
                result.doubts.push(format!(
                    "the generator wrote bad IR, which is a bug in wavecheck: {}",
                    error.message
                ));
                return Ok(result);
            }
        }
        let judge = Judge::new(&subject)?;
        for compiler in self.compilers.iter().filter(|compiler| compiler.has_target(case.machine.target)) {
            let mut judgement = judge.judge(compiler.as_ref())?;
            result.mnemonics.push((compiler.name().into(), std::mem::take(&mut judgement.mnemonics)));
            result.doubts.extend(judgement.doubts.iter().cloned());
            // The most telling finding stands for the case: the others mostly follow from it.
            if let Some(finding) = judgement.findings.first().cloned() {
                let reproducer = Reproducer { subject: subject.clone(), judgement };
                result.hits.push(self.hit(number, compiler.as_ref(), &finding, reproducer));
            }
        }
        Ok(result)
    }

    fn hit(&self, number: u64, compiler: &dyn Compiler, finding: &Finding, reproducer: Reproducer) -> Hit {
        if key_is_cause(finding) {
            let name = Record::name_for(finding, &finding.key);
            let mut first_cases = self.first_cases.lock().expect("no thread panics with the lock held");
            let first = first_cases.entry(name.clone()).or_insert(number);
            if *first < number {
                return Hit { name, folder: None };
            }
            *first = number;
        }
        let folder = triage(
            reproducer,
            compiler,
            &finding.key,
            Control { should_stop: self.must_stop, ..Control::default() },
        );
        Hit { name: folder.record.folder_name(), folder: Some(folder) }
    }
}
