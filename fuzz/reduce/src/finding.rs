//! Shrinks everything that goes into a finding: the inputs, the flags, the launch and the program.

use wavecheck_ir::{Module, Op};
use wavecheck_judge::{Compiler, Finding, Flags, Header, Judge, Judgement, Kind, Subject};

use crate::search::{Control, shrink};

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
pub fn reduce(original: Reproducer, compiler: &dyn Compiler, key: &str, control: Control) -> Reproducer {
    let (Ok(module), Some(finding)) =
        (original.subject.module.clone(), original.judgement.finding(key).cloned())
    else {
        return original;
    };
    let needs_no_meaning = finding.kind.needs_only_valid_ir();
    let goal = Goal {
        compiler,
        finding: &finding,
        may_share_stores: needs_no_meaning
            || Judge::new(&original.subject).is_ok_and(|judge| judge.lanes_share_a_store()),
        may_lack_fences: needs_no_meaning || has_bare_barrier(&module),
        should_stop: control.should_stop,
    };
    let (mut best, text) = (original, module.to_string());
    if best.subject.launch_file.is_none() {
        goal.try_header(&mut best, &text, |header| {
            header.keep_only_input(finding.evidence.launch.unwrap_or(0))
        });
    }
    goal.simplify_header(&mut best, &text);

    // An edit can make a loop endless, which should not take long to notice.
    let mut base = best.subject.clone();
    base.max_steps = base.max_steps.min(4 * best.judgement.reference_steps + 10_000);
    let attempt = |text: &str| goal.reproduce(base.variant(text, base.header.clone()));
    let text = shrink(module, &|text| attempt(text).is_some(), control);
    if let Some(smallest) = attempt(&text) {
        best = smallest;
        goal.simplify_header(&mut best, &text);
    }
    best
}

/// What every step has to keep.
struct Goal<'a> {
    compiler: &'a dyn Compiler,
    finding: &'a Finding,
    /// Whether lanes may store to one address. If they did not at first, they should not start to.
    may_share_stores: bool,
    /// Whether a barrier may stand without fences, across which a compiler is free to move loads.
    may_lack_fences: bool,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Goal<'_> {
    fn reproduce(&self, subject: Subject) -> Option<Reproducer> {
        if !self.may_lack_fences && subject.module.as_ref().is_ok_and(has_bare_barrier) {
            return None;
        }
        let judge = Judge::new(&subject)
            .ok()
            .filter(|judge| self.may_share_stores || !judge.lanes_share_a_store())?;
        let judgement = judge.reproduce(self.compiler, self.finding.kind, &self.finding.key)?;
        // Wrong and undefined values turn into faults and back. The other kinds are many separate rules.
        let may_drift = matches!(self.finding.kind, Kind::WrongCode | Kind::Liveness)
            || self.finding.key != self.finding.kind.name();
        let is_same = may_drift || judgement.finding(&self.finding.key)?.symptom() == self.finding.symptom();
        is_same.then_some(Reproducer { subject, judgement })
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

/// Whether some barrier lacks a fence just before or just after it.
fn has_bare_barrier(module: &Module) -> bool {
    module.definitions().any(|(_, function)| {
        let ops = Vec::from_iter(function.insts().map(|inst| &function[inst].op));
        let is_barrier = |op: &Op| {
            matches!(op, Op::Call(call) if module.intrinsic(call).is_some_and(|name| name.contains(".s.barrier")))
        };
        let is_guarded = |index: Option<usize>| {
            index.and_then(|index| ops.get(index)).is_some_and(|op| matches!(op, Op::Fence(_)) || is_barrier(op))
        };
        (0..ops.len()).any(|index| is_barrier(ops[index]) && !(is_guarded(index.checked_sub(1)) && is_guarded(Some(index + 1))))
    })
}
