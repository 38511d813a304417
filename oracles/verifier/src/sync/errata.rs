//! Instructions that some processors get wrong, by their operands or by their neighbours.

use wavecheck_findings::Rule;
use wavecheck_isa::{
    Control, Encoding, Errata, Mem, Opcode, Operand, Role, Salu, Source, Space, Traits, Unit, VCvt, VInt,
    Waits,
};

use super::alu_wait::AluWait;
use super::hazards::is_f64_mfma;
use crate::Violation;
use crate::facts::Undefined;
use crate::program::{Block, HardwareField, Program, Routine, Step, Use};

struct Erratum {
    of: Errata,
    is_met: fn(&Site) -> bool,
    rule: Rule,
    /// What is wrong with the instruction, to follow its mnemonic.
    problem: &'static str,
    /// A section of the guide, or else the name of the erratum in LLVM's `GCNSubtarget`.
    source: &'static str,
}

/// An instruction in its function.
struct Site<'a> {
    program: &'a Program<'a>,
    routine: &'a Routine<'a>,
    inst: usize,
    step: &'a Step<'a>,
}

const ERRATA: &[Erratum] = &[
    Erratum {
        of: Errata::MAD64_OVERLAP,
        is_met: |site| {
            // An undefined source may be in any register, and LLVM leaves the addend's high half undefined
            // when only the low half of the result is used.
            let overlaps = |access: &Use| access.reg.is_vector() && site.step.writes_to(access.reg.part(0));
            matches!(site.step.opcode(), Opcode::VInt(VInt::MadU64U32 | VInt::MadI64I32))
                && site.routine.facts.code.undefined != Undefined::Possible
                && site.step.reads().any(overlaps)
        },
        rule: Rule::Mad64Overlap,
        problem: "has a result that overlaps a source",
        source: "LLVM's `hasMADIntraFwdBug`",
    },
    Erratum {
        of: Errata::SHORT_FP8_CONVERSION,
        is_met: |Site { step, .. }| {
            matches!(step.opcode(), Opcode::VCvt(VCvt::CvtF32Fp8 | VCvt::CvtF32Bf8))
                && step.inst.mods.sdwa.is_none()
                && step.inst.mods.dpp.is_none()
                && step.inst.mods.encoding != Encoding::E64
        },
        rule: Rule::ShortFp8Conversion,
        problem: "is unreliable in its short encoding",
        source: "LLVM's `hasCvtFP8VOP1Bug`",
    },
    Erratum {
        of: Errata::NEGATIVE_SCRATCH_OFFSET,
        is_met: |Site { step, .. }| {
            step.opcode().space() == Some(Space::Scratch)
                && step.reg_as(Role::Base).is_some()
                && step.inst.mods.offset < 0
        },
        rule: Rule::NegativeScratchOffset,
        problem: "faults with an SGPR base and a negative offset",
        source: "LLVM's `hasNegativeScratchOffsetBug`",
    },
    Erratum {
        of: Errata::UNALIGNED_NEGATIVE_SCRATCH_OFFSET,
        is_met: |Site { step, .. }| {
            step.opcode().space() == Some(Space::Scratch)
                && step.reg_as(Role::Addr).is_some()
                && step.inst.mods.offset % 4 < 0
        },
        rule: Rule::NegativeScratchOffset,
        problem: "goes astray with a VGPR and a negative offset that is no multiple of 4",
        source: "LLVM's `hasNegativeUnalignedScratchOffsetBug`",
    },
    Erratum {
        of: Errata::IGNORED_FLAT_OFFSET,
        is_met: |Site { step, .. }| step.opcode().space() == Some(Space::Flat) && step.inst.mods.offset != 0,
        rule: Rule::IgnoredFlatOffset,
        problem: "ignores its offset in global memory",
        source: "LLVM's `hasFlatSegmentOffsetBug`",
    },
    Erratum {
        of: Errata::PREFETCH_HANGS,
        is_met: |Site { step, .. }| step.opcode() == Control::SetInstPrefetchDistance.into(),
        rule: Rule::PrefetchHangs,
        problem: "hangs the wave",
        source: "LLVM's `hasInstFwdPrefetchBug`",
    },
    Erratum {
        of: Errata::MFMA_CONSTANT_ACCUMULATOR,
        is_met: |Site { step, .. }| step.unit() == Unit::Matrix && step.reg(3).is_none(),
        rule: Rule::MfmaConstantAccumulator,
        problem: "cannot accumulate onto a constant",
        source: "LLVM's `hasMFMAInlineLiteralBug`",
    },
    Erratum {
        of: Errata::DOT_OP_SEL,
        is_met: |Site { step, .. }| {
            let chooses = |source: u8| {
                step.reg(usize::from(source) + 1).is_some()
                    && (step.inst.mods.op_sel | !step.inst.op_sel_hi()) >> source & 1 != 0
            };
            step.info.traits.contains(Traits::DOT | Traits::PACKED) && (0..2).any(chooses)
        },
        rule: Rule::DotOpSel,
        problem: "cannot choose halves with op_sel",
        source: "LLVM's `hasDOTOpSelHazard`",
    },
    Erratum {
        of: Errata::WIDE_READ_OF_SCRATCH_BASE,
        is_met: |Site { step, .. }| {
            step.unit() == Unit::Salu
                && step.inst.operands.contains(&Operand::Source(Source::FlatScratchBaseHi))
                && (step.reg_as(Role::Dst).is_some_and(|dst| dst.dwords == 2)
                    || matches!(step.opcode(), Opcode::Salu(Salu::Bitcmp0B64 | Salu::Bitcmp1B64)))
        },
        rule: Rule::WideReadOfScratchBase,
        problem: "cannot read src_flat_scratch_base_hi",
        source: "LLVM's `hasFlatScratchHiInB64InstHazard`",
    },
    Erratum {
        of: Errata::NOP_BEFORE_DEALLOCATION,
        is_met: |site| {
            site.step.frees_vgprs(site.program.machine.target)
                && site.before().next().is_some_and(|last| last.opcode() != Control::Nop.into())
        },
        rule: Rule::DeallocationWithoutNop,
        problem: "frees the wave's VGPRs with no s_nop before it",
        source: "LLVM's `requiresNopBeforeDeallocVGPRs`",
    },
    Erratum {
        of: Errata::EARLY_STATUS_READ,
        is_met: |site| {
            use HardwareField as Field;
            let status = [Field::STATUS, Field::STATE_PRIV, Field::EXCP_FLAG_PRIV, Field::EXCP_FLAG_USER];
            Field::read_by(site.step).is_some_and(|field| status.contains(&field.register))
                && site.lacks_wait(site.before(), AluWait::ALL)
        },
        rule: Rule::StatusReadWithoutWait,
        problem: "reads the wave's status with no s_wait_alu 0 before it",
        source: "section 5.7.2 of the CDNA5 guide",
    },
    Erratum {
        of: Errata::ASYNC_BARRIER_ARRIVAL,
        is_met: |site| {
            site.step.opcode() == Mem::DsAsyncBarrierArrive.into()
                && (site.lacks_wait(site.before(), AluWait::MEMORY_SOURCES)
                    || site.lacks_wait(site.after(), AluWait::MEMORY_SOURCES))
        },
        rule: Rule::BarrierArrivalWithoutWait,
        problem: "needs a wait for vm_vsrc on each side",
        source: "LLVM's `hasDsAtomicAsyncBarrierArriveB64PipeBug`",
    },
    Erratum {
        of: Errata::F64_MFMA_HIDES_RESULT,
        is_met: |site| site.reads_result_across(is_f64_mfma),
        rule: Rule::HiddenResult,
        problem: "reads a VALU result with only an f64 MFMA between, and needs 1 more wait state",
        source: "LLVM's `checkMAIVALUHazards`",
    },
    Erratum {
        of: Errata::AGPR_MOVE_HIDES_RESULT,
        is_met: |site| {
            site.reads_result_across(|step| {
                matches!(step.opcode(), Opcode::VInt(VInt::AccvgprRead | VInt::AccvgprWrite))
            })
        },
        rule: Rule::HiddenResult,
        problem: "reads a VALU result with only a move of an AGPR between, and needs 1 more wait state",
        source: "LLVM's `checkMAILdStHazards`",
    },
];

pub(super) fn check(program: &Program, routine: &Routine, blocks: &[Block]) -> Vec<Violation> {
    let mut violations = Vec::new();
    for erratum in ERRATA.iter().filter(|erratum| program.machine.suffers(erratum.of)) {
        for inst in blocks.iter().flat_map(|block| block.insts.clone()) {
            if (erratum.is_met)(&Site { program, routine, inst, step: &program.steps[inst] }) {
                let message = format!(
                    "{} {} on this target; see {}",
                    program.mnemonic(inst),
                    erratum.problem,
                    erratum.source
                );
                violations.push(
                    Violation::at(program.module, inst, erratum.rule, message)
                        .involving(program.module, &[inst]),
                );
            }
        }
    }
    violations
}

impl<'a> Site<'a> {
    /// The instructions that run straight into this one, the nearest first.
    fn before(&self) -> impl Iterator<Item = &'a Step<'a>> {
        let steps = self.program.steps[self.function().start..self.inst].iter().rev();
        steps.take_while(|step| step.flow.falls_through()).filter(|step| step.unit() != Unit::Pseudo)
    }

    fn after(&self) -> impl Iterator<Item = &'a Step<'a>> {
        self.program.steps[self.inst + 1..self.function().end].iter()
    }

    fn function(&self) -> std::ops::Range<usize> {
        let module = self.program.module;
        module
            .function_of(self.inst)
            .map_or(self.inst..self.inst + 1, |it| module.functions[it].insts.clone())
    }

    /// Whether one of these instructions does some work before any has waited for `fields`.
    fn lacks_wait(&self, mut neighbours: impl Iterator<Item = &'a Step<'a>>, fields: u16) -> bool {
        let is_idle = |step: &Step| {
            use Control::{DelayAlu, Nop, SetVgprMsb, WaitAlu};
            matches!(step.opcode(), Opcode::Control(Nop | DelayAlu | WaitAlu | SetVgprMsb))
                || Waits::of(step.inst, self.program.machine.target).is_some()
        };
        let waits = |step: &Step| AluWait::of(step).covers(fields);
        neighbours.find(|step| waits(step) || !is_idle(step)).is_some_and(|step| !waits(step))
    }

    /// Whether this is a memory instruction that reads the VALU's result of two instructions ago, and
    /// `hides` picks the instruction between.
    fn reads_result_across(&self, hides: fn(&Step) -> bool) -> bool {
        if !matches!(self.step.unit(), Unit::Vmem | Unit::Lds)
            || self.program.is_in_asm(self.inst.saturating_sub(2))
        {
            return false;
        }
        let mut before = self.before();
        let (Some(between), Some(writer)) = (before.next(), before.next()) else { return false };
        hides(between)
            && writer.unit() == Unit::Valu
            && writer.opcode() != VInt::AccvgprRead.into()
            && self.step.reads().any(|access| access.reg.is_vector() && writer.writes_to(access.reg))
    }
}
