//! The interestingness test of a finding: what every step of its reduction has to keep.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use wavecheck_case::constraints::has_divergent_scalar_operand;
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Finding, Judgement, Kind, WrongOutput};
use wavecheck_ir::{Arg, Cfg, Const, Cycles, Module, Op, Uniformity};
use wavecheck_judge::{Judge, Sought};

use crate::finding::Reproducer;
use crate::instructions::all_unusual;

type Construct = fn(&Module) -> bool;

/// What a program must not come to have, since a compiler could then be right after all, or wrong for another reason.
const FORBIDDEN: [Construct; 2] = [has_divergent_scalar_operand, has_divergent_inreg_argument];
/// The same, for a finding that rests on what the program means.
const FORBIDDEN_BY_MEANING: [Construct; 2] = [has_bare_barrier, uses_null];

#[derive(Clone)]
pub(crate) struct Goal<'a> {
    pub compiler: &'a dyn Compiler,
    pub finding: &'a Finding,
    pub sought: Sought<'a>,
    /// Whether the original was. A static finding can show in a program on which no input suits.
    must_be_well_defined: bool,
    /// Whether lanes may store to one address. If they did not at first, they should not start to.
    pub may_share_stores: bool,
    forbidden: Vec<Construct>,
    /// The dword that has to be the wrong one. Another may be wrong through another fault.
    pub output: Option<WrongOutput>,
    /// The unusual instructions in the code that gave a wrong value. Code that has none of these, but others,
    /// most likely owes its wrong value to one of the others.
    suspects: Option<FxHashSet<String>>,
}

impl<'a> Goal<'a> {
    pub fn new(
        original: &Subject,
        module: &Module,
        compiler: &'a dyn Compiler,
        finding: &'a Finding,
    ) -> Self {
        let needs_no_meaning = finding.kind.needs_only_valid_ir();
        let is_in_a_kernel = module.kernels().any(|(_, it)| Some(&it.name) == finding.function.as_ref());
        let is_about_kernels = is_in_a_kernel || original.header.promise.is_some();
        let mut forbidden = Vec::from(FORBIDDEN);
        if !needs_no_meaning {
            forbidden.extend(FORBIDDEN_BY_MEANING);
            forbidden.extend(is_about_kernels.then_some(has_no_kernel as Construct));
        }
        forbidden.retain(|has| !has(module));
        let judge = Judge::new(original).ok().filter(|_| !needs_no_meaning);
        Self {
            compiler,
            finding,
            sought: Sought::of(finding),
            must_be_well_defined: judge.as_ref().is_some_and(Judge::is_well_defined),
            may_share_stores: judge.as_ref().is_none_or(Judge::lanes_share_a_store),
            forbidden,
            output: None,
            suspects: None,
        }
    }

    /// Holds later steps to the instructions in this one's code.
    pub fn suspect(&mut self, Reproducer { subject, judgement }: &Reproducer) {
        let assembly = judgement.assembly.as_deref().filter(|_| self.is_about_a_value());
        self.suspects = assembly.map(|it| all_unusual(it, subject.machine.target).into_iter().collect());
    }

    fn is_about_a_value(&self) -> bool {
        matches!(self.finding.kind, Kind::WrongCode | Kind::Liveness)
    }

    pub fn reproduce(&self, subject: Subject) -> Option<Reproducer> {
        let judgement = self.admit(&subject)?.reproduce(self.compiler, self.sought)?;
        self.is_same_fault(&subject, &judgement).then_some(Reproducer { subject, judgement })
    }

    /// The position of the first program that seems to show the finding. [`Self::reproduce`] has the last word.
    pub fn first_likely(&self, subjects: &[Subject]) -> Option<usize> {
        let (positions, judges): (Vec<_>, Vec<_>) = subjects
            .iter()
            .enumerate()
            .filter_map(|(position, it)| Some((position, self.admit(it)?)))
            .unzip();
        let accepts = |subject: &Subject, judgement: &Judgement| self.is_same_fault(subject, judgement);
        Judge::first_likely_to_reproduce(&judges, self.compiler, self.sought, accepts).map(|it| positions[it])
    }

    /// A judge for the program, unless it can be ruled out with no compiler.
    pub fn admit<'s>(&self, subject: &'s Subject) -> Option<Judge<'s>> {
        if subject.module.as_ref().is_ok_and(|module| self.forbidden.iter().any(|has| has(module))) {
            return None;
        }
        Judge::new(subject)
            .ok()
            .filter(|judge| !self.must_be_well_defined || judge.is_well_defined())
            .filter(|judge| self.may_share_stores || !judge.lanes_share_a_store())
            .filter(|judge| self.output.as_ref().is_none_or(|output| judge.expects(output)))
    }

    fn is_same_fault(&self, subject: &Subject, judgement: &Judgement) -> bool {
        let Some(found) = judgement.finding(&self.finding.key) else { return false };
        // A wild address or an endless loop is often a wrong value, put to use.
        let has_same_rule = found.symptom() == self.finding.symptom()
            || self.finding.key != self.finding.kind.name()
            || (self.is_about_a_value() && found.symptom().is_none());
        let place = |output: &WrongOutput| (output.arg, output.offset);
        let is_in_place = |output| found.evidence.output.as_ref().map(place) == Some(place(output));
        let has_a_suspect = |(suspects, assembly): (&FxHashSet<String>, &str)| {
            let unusual = all_unusual(assembly, subject.machine.target);
            unusual.is_empty() || unusual.iter().any(|it| suspects.contains(it))
        };
        has_same_rule
            && self.output.as_ref().is_none_or(is_in_place)
            && self.suspects.as_ref().zip(judgement.assembly.as_deref()).is_none_or(has_a_suspect)
    }
}

fn has_no_kernel(module: &Module) -> bool {
    module.kernels().next().is_none()
}

fn has_divergent_inreg_argument(module: &Module) -> bool {
    let is_inreg = |arg: &&Arg| arg.attrs.has("inreg");
    module.definitions().any(|(_, function)| {
        let uniformity = LazyCell::new(|| {
            let cfg = Cfg::new(function);
            Uniformity::new(module, function, &cfg, &Cycles::new(&cfg))
        });
        function.calls().any(|(inst, call)| {
            let is_divergent = |arg: &Arg| {
                function[inst]
                    .block()
                    .is_some_and(|block| uniformity.is_divergent_at(function, arg.value, block))
            };
            call.args.iter().filter(is_inreg).any(is_divergent)
        })
    })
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
