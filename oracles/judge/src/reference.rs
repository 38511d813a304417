//! What the IR says that one function's launches should give.

use wavecheck_case::Subject;
use wavecheck_findings::{Reason, ReasonId};
use wavecheck_interp::{Program, Run};
use wavecheck_ir::{FuncId, Module};
use wavecheck_isa::Machine;

use crate::inputs::{Candidate, Found, Runner, Trial, Unsuitable};
use crate::share::Shares;

#[derive(Default)]
pub(crate) struct Reference {
    /// The launches that have a result.
    pub answers: Vec<Answer>,
    /// Why there are none or, for a generated case, why one is missing.
    pub failure: Option<Reason>,
    /// Whether that is undefined behaviour which no choice of inputs brought about.
    pub is_undefined_by_itself: bool,
    pub shares: Shares,
    /// The functions that ran.
    pub entered: Vec<FuncId>,
    /// What the search made its best launch from, if it ran.
    pub best_candidate: Option<Candidate>,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub trial: Trial,
    pub run: Run,
}

impl Reference {
    /// `functions` has the function, and then all that it can call. `is_launched` says whether the launch
    /// file is for it. The error is a launch that does not suit it.
    pub fn compute(
        subject: &Subject,
        module: &Module,
        functions: &[FuncId],
        machine: Machine,
        is_launched: bool,
    ) -> Result<Self, String> {
        let program = match Program::load(module, functions[0], machine) {
            Ok(program) => program,
            Err(stop) => {
                let Unsuitable { reason, .. } = stop.into();
                let is_undefined_by_itself = reason.id == ReasonId::UndefinedBehaviour;
                return Ok(Self { failure: Some(reason), is_undefined_by_itself, ..Self::default() });
            }
        };
        let runner = Runner::new(subject, module, functions, (machine, &program), is_launched);
        let header = &subject.header;
        let has_given_shape =
            header.grid.or(header.block).is_some() || header.lds.is_some() || !header.launches.is_empty();
        let Found { kept, failure, best_candidate } = match runner.find(is_launched) {
            // The function itself asks for a shape that no launch can have.
            Err(why) if !is_launched && !has_given_shape => {
                return Ok(Self { failure: Some(ReasonId::CannotLaunch.because(why)), ..Self::default() });
            }
            found => found?,
        };
        // Chosen inputs need not suit a user's kernel, but a generated one promises to take any.
        let is_promised = subject.header.promise.is_some() && module[functions[0]].calling_conv.is_entry();
        let failure = failure.and_then(|it| it.outcome.err()).filter(|_| kept.is_empty() || is_promised);
        if let Some(Unsuitable { reason, .. }) =
            failure.as_ref().filter(|it| is_launched && it.reason.id == ReasonId::CannotLaunch)
        {
            return Err(reason.to_string());
        }
        let is_undefined = |it: &&Unsuitable| it.reason.id == ReasonId::UndefinedBehaviour;
        let undefined = failure.as_ref().filter(is_undefined);
        let mut entered = Vec::from_iter(kept.iter().flat_map(|it| it.coverage.entered.iter().copied()));
        entered.sort_unstable();
        entered.dedup();
        Ok(Self {
            is_undefined_by_itself: undefined
                .is_some_and(|it| it.line != 0 && !runner.depends_on_launch(it.line)),
            failure: failure.map(|failure| failure.reason),
            shares: Shares::new(&runner, &kept),
            entered,
            best_candidate,
            answers: kept
                .into_iter()
                .filter_map(|it| Some(Answer { run: it.outcome.ok()?, trial: it.trial }))
                .collect(),
        })
    }

    /// Why the function cannot be called clean, whatever the compiled code does.
    pub fn reasons(&self) -> Vec<Reason> {
        self.failure.clone().map_or_else(|| self.shares.reasons(), |failure| vec![failure])
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.answers.iter().map(|answer| 2 * answer.trial.bytes()).sum::<usize>() + 1024
    }
}
