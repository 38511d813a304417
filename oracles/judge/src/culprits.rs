//! Finds the functions that a compiler fails on, and judges the others without them.

use std::borrow::Cow;
use std::time::Duration;

use rustc_hash::FxHashSet;
use wavecheck_case::{Compiled, Compiler, Failure, Job};
use wavecheck_findings::{Judgement, Witness};
use wavecheck_ir::{FuncId, Linkage, Module};

use crate::failure::{breach, lay_blame};
use crate::judge::{Judge, JudgeError, Parsed};

/// While a hang is traced to its function, a part of the program gets this long.
const HANG_PATIENCE: Duration = Duration::from_secs(5);
/// Each culprit costs a compilation of all that is left. After this many, the rest are not compiled.
const MAX_CULPRITS: usize = 16;

impl Judge<'_> {
    /// Judges what a compiler made of a job. Where it failed on a function of a user's file, it gets the
    /// file again without that function and its callers, so that one failure hides no other finding.
    pub(crate) fn judge_past_failures(
        &self,
        compiler: &dyn Compiler,
        job: &Job,
        outcome: Result<Compiled, Failure>,
    ) -> Result<Judgement, JudgeError> {
        let mut all = self.judge_outcome(compiler, job, outcome)?;
        let (Some(source), Some(module), None) = (&self.source, job.module, self.subject.header.promise)
        else {
            return Ok(all);
        };
        let (mut left, mut dropped) = (Cow::Borrowed(module), FxHashSet::default());
        let mut culprit = blame(source, &left, compiler, job, &mut all);
        for _ in 0..MAX_CULPRITS {
            let Some(id) = culprit else { break };
            let judged = source.judged();
            let defined = module.definitions().map(|(other, _)| other);
            dropped.extend(defined.filter(|&other| source.reachable(&[other]).contains(&id)));
            if judged.iter().all(|id| dropped.contains(id)) {
                break;
            }
            dropped.iter().for_each(|&id| declare(left.to_mut(), id));
            let job = Job { text: &left.to_string(), module: Some(&left), ..*job };
            let mut rest = self.judge_alone(compiler, &job)?;
            culprit = blame(source, &left, compiler, &job, &mut rest);
            for ((row, id), new) in all.functions.iter_mut().zip(&judged).zip(rest.functions) {
                if !dropped.contains(id) {
                    *row = new;
                }
            }
            all.findings.extend(rest.findings);
            all.witnesses.extend(rest.witnesses);
            (all.reasons, all.mnemonics) = (rest.reasons, rest.mnemonics);
            all.assembly = rest.assembly.or(all.assembly);
            all.reference_steps = rest.reference_steps;
        }
        // The user may have asked about other functions than the one that it failed on.
        let is_judged = |name: &String| all.functions.iter().any(|row| row.name == *name);
        if !source.chosen.is_empty() {
            all.findings.retain(|finding| finding.function.as_ref().is_none_or(is_judged));
        }
        Ok(all)
    }
}

/// Takes away a function's body.
fn declare(module: &mut Module, id: FuncId) {
    let function = &mut module[id];
    function.linkage = Linkage::External;
    function.set_blocks(Vec::new());
    (function.metadata, function.placement_clauses) = Default::default();
}

/// The function that the compiler failed on, if it did. If it named none, ever fewer of them are compiled to
/// find one that fails in the same way. If no one function does, the finding stays the module's.
fn blame(
    source: &Parsed,
    module: &Module,
    compiler: &dyn Compiler,
    job: &Job,
    judgement: &mut Judgement,
) -> Option<FuncId> {
    let finding = judgement.findings.first().filter(|_| judgement.witnesses.contains(&Witness::Compiler))?;
    if let Some(name) = &finding.function {
        return module.function_named(name).filter(|&id| !module[id].is_declaration());
    }
    let all = Vec::from_iter(module.definitions().map(|(id, _)| id));
    let fails = |kept: &[FuncId]| {
        let mut part = module.clone();
        for &id in &all {
            part[id].linkage = Linkage::External;
            if kept.binary_search(&id).is_err() {
                declare(&mut part, id);
            }
        }
        let max_time = finding.evidence.time_limit.map(|limit| limit.min(HANG_PATIENCE));
        let job = Job { text: &part.to_string(), module: Some(&part), max_time, assemble: true, ..*job };
        compiler.compile(&job).err().and_then(breach).is_some_and(|breach| breach.key() == finding.key)
    };
    let mut suspects = &all[..];
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        let Some(half) = [first, second].into_iter().find(|half| fails(half)) else { break };
        suspects = half;
    }
    // A failure that takes a caller and its callee together is the caller's.
    let tops = Vec::from_iter(source.tops().into_iter().filter(|top| suspects.contains(top)));
    let (([culprit], _) | (_, [culprit])) = (suspects, &tops[..]) else { return None };
    lay_blame(judgement, Some(module[*culprit].name.clone()));
    Some(*culprit)
}
