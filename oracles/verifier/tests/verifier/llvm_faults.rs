//! The faults of LLVM 22 that generated cases often meet, each with a test that only it passes.

use wavecheck_findings::Rule;
use wavecheck_generate::Case;
use wavecheck_isa::{Control, Counter, Features, Inst, Mem, Module, Opcode, Role, Target, Unit, Waits};
use wavecheck_verifier::Violation;

use crate::llvm::llc;

/// A violation in LLVM's output for a case.
pub struct Report<'a> {
    pub violation: &'a Violation,
    pub case: &'a Case,
    pub module: &'a Module,
}

type Fault = (&'static str, fn(&Report) -> bool);

/// `docs/verifier.md` describes them.
pub const FAULTS: &[Fault] = &[
    ("a uniform value in a VGPR is given to an `s` constraint", |it| {
        it.is(Rule::AsmRegisterNotSgpr) || it.is(Rule::Unencodable) && it.says("wrong kind") && it.is_in_asm()
    }),
    ("`inreg` arguments displace the scratch descriptor", |it| {
        it.violation.rule.kind() == wavecheck_findings::Kind::Liveness
            && !it.module.machine.has(Features::ARCHITECTED_FLAT_SCRATCH)
            && it.passes_inreg()
    }),
    ("the scheduler breaks a live range, as LLVM's own verifier agrees", |it| {
        it.violation.rule.kind() == wavecheck_findings::Kind::Liveness
            && llc(it.case, true).is_err_and(|log| log.contains("No live segment at use"))
    }),
    ("the VGPRs of one function and the AGPRs of another add up past the budget", |it| {
        (it.is(Rule::CannotLaunch) || it.is(Rule::CallGraphOccupancy))
            && it.module.machine.target.has_agprs()
            && it.module.functions.len() > 1
    }),
    ("the wait before a barrier in a loop is dropped", |it| {
        (it.is(Rule::StorePendingAtBarrier) || it.is(Rule::ReleaseWithoutWait)) && it.has_barrier_in_loop()
    }),
    ("a write-back is not waited for if nothing else is outstanding", |it| {
        skips_wait_for_write_back(it.violation, it.module)
    }),
    ("the search for hazards misses the shortest of several paths", |it| {
        [Rule::WaitStatesAcrossBranch, Rule::MatrixWaitStatesAcrossBranch, Rule::MatrixValuGapAcrossBranch]
            .into_iter()
            .any(|rule| it.is(rule))
            && it.branches_between() >= 2
    }),
    ("of two WMMAs that conflict with an instruction, only the nearer gets its gap", |it| {
        let is_wmma = |inst: &&Inst| inst.info().unit == Unit::Matrix;
        (it.is(Rule::MatrixValuGap) || it.is(Rule::MatrixValuGapAcrossBranch))
            && it.before().rev().filter(|inst| inst.info().unit.is_vector()).take(9).filter(is_wmma).count()
                >= 2
    }),
    ("a wait for scalar loads is taken to drain vector accesses that came by another path", |it| {
        let target = it.module.machine.target;
        let waits_for_scalars =
            |inst: &Inst| Waits::of(inst, target).is_some_and(|it| it.get(Counter::Scalar) == Some(0));
        (it.is(Rule::ReplaySourceOverwritten) || it.is(Rule::ReplaySourceOverwrittenByProbe))
            && it.since_label().iter().any(waits_for_scalars)
    }),
    ("a load that overwrites an address on one path is taken to wait for the stores of another", |it| {
        let overwrites_own_address = |inst: &Inst| {
            let dst = inst.operand(Role::Dst).reg().filter(|_| inst.info().unit == Unit::Vmem);
            dst.is_some_and(|dst| inst.sources().iter().filter_map(|it| it.reg()).any(|it| it.overlaps(dst)))
        };
        it.is(Rule::ReplaySourceOverwritten) && it.since_label().first().is_some_and(overwrites_own_address)
    }),
    ("an atomic at the top of a loop does not wait for a store before the loop", |it| {
        let top = it.inst() - it.since_label().len();
        it.is(Rule::AtomicBeforeTranslation)
            && it.since_label().iter().all(|inst| inst.info().unit != Unit::Vmem)
            && it.branches().any(|(from, to)| to == top && from > top)
    }),
    ("a scheduling barrier passes for the SALU instruction after a scalar load", |it| {
        let emits_nothing = ["wave.barrier", "sched.barrier", "sched.group.barrier", "iglp.opt"];
        it.is(Rule::UnclosedHazard)
            && it.says("fixSMEMtoVectorWriteHazards")
            && emits_nothing.iter().any(|name| it.case.ir.contains(&format!("@llvm.amdgcn.{name}")))
    }),
    ("on gfx908, the VGPR reserved for copies between AGPRs is not saved", |it| {
        let is_temporary = |inst: &Inst| {
            inst.opcode.mnemonic(it.module.machine.target).starts_with("v_accvgpr_read")
                && inst.operand(Role::Dst).reg().is_some_and(|reg| it.says(&format!(" {reg} ")))
        };
        it.is(Rule::CalleeSavedNotRestored)
            && it.module.machine.target == Target::GFX908
            && it.before().any(is_temporary)
    }),
    ("an asm with a `memory` clobber gets no wait for the physical registers that it writes", |it| {
        let is_such_asm = |line: &str| {
            line.contains("~{memory}") && ["{v", "{s", "{a"].iter().any(|reg| line.contains(reg))
        };
        (it.is(Rule::LoadPendingAtProbe) || it.is(Rule::ReplaySourceOverwrittenByProbe))
            && it.case.ir.lines().any(is_such_asm)
    }),
];

/// LLVM does not count `buffer_wbl2` as outstanding, so it drops the wait after one as redundant.
pub fn skips_wait_for_write_back(violation: &Violation, module: &Module) -> bool {
    let Some(function) = violation.function.filter(|_| violation.rule == Rule::WriteBackWithoutWait) else {
        return false;
    };
    module.insts[module.functions[function].insts.clone()].windows(2).any(|pair| {
        let waits = Waits::of(&pair[1], module.machine.target).unwrap_or_default();
        pair[0].opcode == Mem::BufferWbl2.into() && waits.get(Counter::Load) != Some(0)
    })
}

impl Report<'_> {
    fn is(&self, rule: Rule) -> bool {
        self.violation.rule == rule
    }

    fn says(&self, text: &str) -> bool {
        self.violation.message.contains(text)
    }

    /// The index of the instruction at fault, or of the first after the line.
    fn inst(&self) -> usize {
        self.module.insts.partition_point(|inst| inst.line < self.violation.line)
    }

    fn before(&self) -> std::slice::Iter<'_, Inst> {
        self.module.insts[..self.inst()].iter()
    }

    fn since_label(&self) -> &[Inst] {
        let label = self.module.labels.iter().rfind(|label| label.inst <= self.inst());
        &self.module.insts[label.map_or(0, |label| label.inst)..self.inst()]
    }

    fn is_in_asm(&self) -> bool {
        self.module.asm_region_of(self.inst()).is_some()
    }

    fn passes_inreg(&self) -> bool {
        self.case.ir.lines().any(|line| line.contains("call ") && line.contains(" inreg "))
    }

    /// The branches of the function at fault, each with its target.
    fn branches(&self) -> impl Iterator<Item = (usize, usize)> {
        let insts =
            self.violation.function.map_or(0..0, |function| self.module.functions[function].insts.clone());
        let is_branch = |&inst: &usize| {
            self.module.insts[inst].opcode.mnemonic(self.module.machine.target).contains("branch")
        };
        insts.filter(is_branch).filter_map(|inst| Some((inst, self.module.branch_target(inst)?)))
    }

    /// How many branches start or land within the longest gap before the instruction at fault.
    fn branches_between(&self) -> usize {
        let window = self.inst().saturating_sub(20)..=self.inst();
        self.branches().filter(|(from, to)| window.contains(from) || window.contains(to)).count()
    }

    fn has_barrier_in_loop(&self) -> bool {
        let is_barrier =
            |inst: &Inst| matches!(inst.opcode, Opcode::Control(Control::Barrier | Control::BarrierSignal));
        self.branches().any(|(from, to)| to <= from && self.module.insts[to..from].iter().any(is_barrier))
    }
}
