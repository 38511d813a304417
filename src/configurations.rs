//! Judges each compiler under each of a file's configurations.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use wavecheck_case::{Compiler, Flags, Overrides, Subject, SubjectError, function_names};
use wavecheck_findings::{Judgement, ReasonId};
use wavecheck_judge::Judge;

use crate::input::Input;
use crate::verdicts::{Setting, Verdicts};

/// Calls `judge` once for each configuration that differs from the earlier ones for some compiler, with
/// those compilers. A configuration that names no AMDGPU target is inconclusive, unless no other is left.
pub fn judge_each<'a>(
    input: &Input,
    overrides: &Overrides,
    compilers: &'a [Box<dyn Compiler>],
    mut judge: impl FnMut(&Subject, &Judge, &[&'a dyn Compiler]) -> Result<Vec<(Setting, Judgement)>>,
) -> Result<Verdicts> {
    let hasher = RandomState::new();
    let overrides = &input.overrides(overrides);
    let (mut judged, mut seen, mut lacking) = (Vec::new(), Vec::new(), Vec::<SubjectError>::new());
    for configuration in
        Subject::configurations(&input.text, overrides).map_err(|it| input.subject_error(&it))?
    {
        let subject = match configuration {
            Ok(subject) => subject,
            Err((run_line, error)) => {
                if lacking.iter().all(|other| other.to_string() != error.to_string()) {
                    let reason = ReasonId::UnsupportedTarget.because(&error);
                    let chosen = &overrides.functions;
                    let is_chosen = |name: &&str| chosen.is_empty() || chosen.iter().any(|it| it == name);
                    let judgement =
                        Judgement::inconclusive(function_names(&input.text).filter(is_chosen), reason);
                    let setting = |it: &dyn Compiler| Setting {
                        maker: it.name().into(),
                        run_line,
                        ..Setting::default()
                    };
                    judged.extend(compilers.iter().map(|it| (setting(it.as_ref()), judgement.clone())));
                    lacking.push(error);
                }
                continue;
            }
        };
        let mut is_new = |(index, compiler): &(usize, &dyn Compiler)| {
            // Only an LLVM takes the options.
            let Subject { header, expected_failure, left_out, .. } = &subject;
            let options = (header.flags.clone(), *expected_failure, left_out.clone());
            let options =
                if compiler.llvm_major().is_some() { options } else { (Flags::default(), None, Vec::new()) };
            let key =
                (*index, subject.machine, subject.triple.clone(), options, hasher.hash_one(&subject.text));
            (!seen.contains(&key)).then(|| seen.push(key)).is_some()
        };
        let new = compilers.iter().map(AsRef::as_ref).enumerate().filter(&mut is_new);
        let new = Vec::from_iter(new.map(|(_, compiler)| compiler));
        if !new.is_empty() {
            judged.extend(judge(&subject, &Judge::new(&subject).map_err(|it| input.judge_error(it))?, &new)?);
        }
    }
    match lacking.first().filter(|_| seen.is_empty()) {
        Some(error) => Err(input.subject_error(error)),
        None => Ok(Verdicts { file: input.name.clone(), judged, compares: true }),
    }
}
