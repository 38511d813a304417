//! Shrinks everything that goes into a finding: the inputs, the flags, the launch and the program.

use std::time::Duration;

use wavecheck_case::constraints::has_divergent_scalar_operand;
use wavecheck_case::{Compiler, Flags, Header, Subject};
use wavecheck_findings::{Finding, Judgement, Kind};
use wavecheck_ir::{Const, Module, Op};
use wavecheck_judge::Judge;
use wavecheck_launch::Dimensions;

use crate::search::{Control, Depth, instruction_count, shrink};

/// A program that shows a finding.
#[derive(Clone, Debug)]
pub struct Reproducer {
    pub subject: Subject,
    pub judgement: Judgement,
}

/// Ways to ask less of the launch and the compiler.
const SIMPLER_HEADERS: [fn(&mut Header); 11] = [
    |header| header.flags = Flags::default(),
    |header| header.flags.options.clear(),
    |header| header.flags.features.clear(),
    |header| header.flags.llvm_passes = None,
    |header| header.flags.embedded_passes = None,
    |header| header.flags.verify_machineinstrs = false,
    |header| header.flags.global_isel = false,
    |header| header.flags.opt_level = None,
    |header| {
        header.grid = None;
        header.launches.iter_mut().for_each(|launch| launch.grid = None);
    },
    |header| header.block = None,
    |header| header.any_arguments = false,
];

type Taboo = fn(&Module) -> bool;

/// What a program must not come to have, since a compiler could then be right after all. All but
/// the first matter only to a finding that rests on what the program means, and the last only to a
/// finding about a kernel.
const TABOOS: [Taboo; 4] =
    [has_divergent_scalar_operand, has_bare_barrier, uses_null, |module| module.kernels().next().is_none()];
/// A step may take this many times as long to compile as the original, and a second besides.
const SLOWDOWN: u32 = 10;

/// The smallest program found that still gives a finding with this key. Where the key depends on
/// execution, it is free of undefined behaviour. A program that we cannot parse comes back as it is.
pub fn reduce(mut original: Reproducer, compiler: &dyn Compiler, key: &str, control: Control) -> Reproducer {
    let (Ok(module), Some(finding)) =
        (original.subject.module.clone(), original.judgement.finding(key).cloned())
    else {
        return original;
    };
    let needs_no_meaning = finding.kind.needs_only_valid_ir();
    let is_in_a_kernel = module.kernels().any(|(_, kernel)| Some(&kernel.name) == finding.function.as_ref());
    let is_about_kernels = is_in_a_kernel || original.subject.header.promise.is_some();
    let taboos = &TABOOS[..if needs_no_meaning { 1 } else { 3 + usize::from(is_about_kernels) }];
    // Whatever shows in the launch of one function needs none of the others, but for its callees.
    if finding.evidence.launch.is_some() {
        original.subject.functions = finding.function.iter().cloned().collect();
    }
    let judge = Judge::new(&original.subject).ok().filter(|_| !needs_no_meaning);
    let goal = Goal {
        compiler,
        finding: &finding,
        must_be_well_defined: judge.as_ref().is_some_and(Judge::is_well_defined),
        may_share_stores: judge.as_ref().is_none_or(Judge::lanes_share_a_store),
        taboos: taboos.iter().copied().filter(|has| !has(&module)).collect(),
        should_stop: control.should_stop,
    };
    drop(judge);
    let (mut best, text) = (original, module.to_string());
    goal.keep_one_launch(&mut best, &text);
    goal.simplify_header(&mut best, &text);

    goal.shrink_program(&mut best, module, control);
    if control.depth == Depth::Full {
        let text = best.subject.module.as_ref().map_or(text, ToString::to_string);
        goal.simplify_header(&mut best, &text);
        best = goal.on_one_thread(&best, &text, control).unwrap_or(best);
    }
    best
}

/// What every step has to keep.
#[derive(Clone)]
struct Goal<'a> {
    compiler: &'a dyn Compiler,
    finding: &'a Finding,
    /// Whether the original was. A static finding can show in a program on which no input suits.
    must_be_well_defined: bool,
    /// Whether lanes may store to one address. If they did not at first, they should not start to.
    may_share_stores: bool,
    taboos: Vec<Taboo>,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Goal<'_> {
    fn reproduce(&self, subject: Subject) -> Option<Reproducer> {
        if subject.module.as_ref().is_ok_and(|module| self.taboos.iter().any(|has| has(module))) {
            return None;
        }
        let judge = Judge::new(&subject)
            .ok()
            .filter(|judge| !self.must_be_well_defined || judge.is_well_defined())
            .filter(|judge| self.may_share_stores || !judge.lanes_share_a_store())?;
        let judgement = judge.reproduce(self.compiler, self.finding.kind, &self.finding.key)?;
        // Wrong and undefined values turn into faults and back. The other kinds are many separate rules.
        let may_drift = matches!(self.finding.kind, Kind::WrongCode | Kind::Liveness)
            || self.finding.key != self.finding.kind.name();
        let is_same = may_drift || judgement.finding(&self.finding.key)?.symptom() == self.finding.symptom();
        is_same.then_some(Reproducer { subject, judgement })
    }

    /// Writes the launch that shows the finding into the header, so that no step searches for one again.
    /// A numbered input set is the shorter to read, and suits a kernel that loses parameters.
    fn keep_one_launch(&self, best: &mut Reproducer, text: &str) {
        let Header { inputs, launches, .. } = &best.subject.header;
        if best.subject.launch_file.is_none() && inputs.is_none() && launches.is_empty() {
            self.try_header(best, text, |header| header.inputs = Some(header.input_sets()));
        }
        let finding = best.judgement.finding(&self.finding.key);
        let narrowed =
            Judge::new(&best.subject).ok().zip(finding).map(|(judge, finding)| judge.replay_header(finding));
        self.try_header(best, text, |header| header.clone_from(narrowed.as_ref().unwrap_or(&header.clone())));
    }

    fn shrink_program(&self, best: &mut Reproducer, module: Module, control: Control) {
        // An edit can make a loop or the compiler run for ever, which should not take long to notice.
        let (mut base, max_steps) = (best.subject.clone(), best.subject.max_steps);
        base.max_steps =
            Some(base.max_steps.unwrap_or(u64::MAX).min(4 * best.judgement.reference_steps + 10_000));
        let time = best.judgement.compile_time * SLOWDOWN + Duration::from_secs(1);
        base.keeps_to_header = true;
        base.max_compile_time = (self.finding.kind != Kind::Hang).then_some(time).or(base.max_compile_time);
        let attempt = |text: &str| self.reproduce(base.variant(text, base.header.clone()));
        if let Some(smallest) = attempt(&shrink(module, &|text| attempt(text).is_some(), control)) {
            *best = smallest;
            (best.subject.max_compile_time, best.subject.max_steps) = (None, max_steps);
            best.subject.keeps_to_header = false;
        }
    }

    /// A smaller program for a single thread, which needs no address of its own. The finding still
    /// shows on the original launch too, where every lane then stores the same value.
    fn on_one_thread(&self, best: &Reproducer, text: &str, control: Control) -> Option<Reproducer> {
        let is_launch_free = best.subject.launch_file.is_none() && !text.contains("group-size");
        if self.may_share_stores || !is_launch_free || (self.should_stop)() {
            return None;
        }
        let mut header = Header { block: Some([1; 3]), grid: None, ..best.subject.header.clone() };
        for launch in &mut header.launches {
            (launch.block, launch.grid, launch.exec) = (Some(Dimensions([1; 3])), None, None);
        }
        let alone = |text: &str| self.reproduce(best.subject.variant(text, header.clone()));
        let (module, mut shared) = (alone(text)?.subject.module.ok()?, best.clone());
        let size = instruction_count(&module);
        Goal { may_share_stores: true, ..self.clone() }.shrink_program(&mut shared, module, control);
        let smaller = shared.subject.module.ok().filter(|module| instruction_count(module) < size)?;
        alone(&smaller.to_string())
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

fn uses_null(module: &Module) -> bool {
    let mut ops =
        module.definitions().flat_map(|(_, function)| function.insts().map(|inst| &function[inst].op));
    ops.any(|op| match *op {
        Op::Load { ptr, .. }
        | Op::Store { ptr, .. }
        | Op::AtomicRmw { ptr, .. }
        | Op::GetElementPtr { base: ptr, .. } => {
            ptr.as_const().is_some_and(|ptr| module[ptr].kind == Const::Zero)
        }
        _ => false,
    })
}

/// Whether some barrier lacks a fence just before or just after it, so that loads may move across it.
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
