//! Shrinks everything that goes into a finding: the inputs, the flags, the launch and the program.

use wavecheck_judge::{Compiler, Finding, Flags, Header, Judge, Judgement, Subject};

use crate::search::{Control, Progress, shrink};

/// A program that shows a finding.
#[derive(Clone, Debug)]
pub struct Reproducer {
    pub subject: Subject,
    pub judgement: Judgement,
}

/// Ways to ask less of the launch and the compiler.
const SIMPLER_HEADERS: [fn(&mut Header); 8] = [
    |header| header.flags = Flags::default(),
    |header| header.flags.llvm_passes = None,
    |header| header.flags.embedded_passes = None,
    |header| header.flags.verify_machineinstrs = false,
    |header| header.flags.global_isel = false,
    |header| header.flags.opt_level = None,
    |header| header.grid = None,
    |header| header.block = None,
];

/// The smallest program found that still gives a finding with this key. Where the key depends on
/// execution, it is free of undefined behaviour. A program that we cannot parse comes back as it is.
pub fn reduce(
    original: Reproducer,
    compiler: &dyn Compiler,
    key: &str,
    control: Control,
) -> (Reproducer, Progress) {
    let (Ok(module), Some(finding)) =
        (original.subject.module.clone(), original.judgement.finding(key).cloned())
    else {
        return (original, Progress::default());
    };
    let may_share_stores = finding.kind.needs_only_valid_ir()
        || Judge::new(&original.subject).is_ok_and(|judge| judge.lanes_share_a_store());
    let goal = Goal { compiler, finding: &finding, may_share_stores, should_stop: control.should_stop };
    let (mut best, text) = (original, module.to_string());
    if let Some(launch) = finding.evidence.launch.filter(|_| best.subject.launch_file.is_none()) {
        goal.try_header(&mut best, &text, |header| header.keep_only_input(launch));
    }
    goal.simplify_header(&mut best, &text);

    // An edit can make a loop endless, which should not take long to notice.
    let mut base = best.subject.clone();
    base.max_steps = base.max_steps.min(4 * best.judgement.reference_steps + 10_000);
    let attempt = |text: &str| goal.reproduce(base.variant(text, base.header.clone()));
    let (text, progress) = shrink(module, &|text| attempt(text).is_some(), control);
    if let Some(smallest) = attempt(&text) {
        best = smallest;
        goal.simplify_header(&mut best, &text);
    }
    (best, progress)
}

/// What every step has to keep.
struct Goal<'a> {
    compiler: &'a dyn Compiler,
    finding: &'a Finding,
    /// Whether lanes may store to one address. If they did not at first, they should not start to.
    may_share_stores: bool,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Goal<'_> {
    fn reproduce(&self, subject: Subject) -> Option<Reproducer> {
        let judge = Judge::new(&subject)
            .ok()
            .filter(|judge| self.may_share_stores || !judge.lanes_share_a_store())?;
        let judgement = judge.reproduce(self.compiler, self.finding.kind, &self.finding.key)?;
        Some(Reproducer { subject, judgement })
    }

    fn simplify_header(&self, best: &mut Reproducer, text: &str) {
        SIMPLER_HEADERS.into_iter().for_each(|simplify| self.try_header(best, text, simplify));
    }

    fn try_header(&self, best: &mut Reproducer, text: &str, change: impl Fn(&mut Header)) {
        let mut header = best.subject.header.clone();
        change(&mut header);
        if header != best.subject.header
            && !(self.should_stop)()
            && let Some(simpler) = self.reproduce(best.subject.variant(text, header))
        {
            *best = simpler;
        }
    }
}
