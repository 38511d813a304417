//! The hazards of gfx10 and later that have nothing to do with WMMA. Each says what fills its gap.

use wavecheck_isa::Arch::{Cdna5, Rdna1, Rdna4};
use wavecheck_isa::{Control, Errata, Machine, Opcode, Operand, Reg, TargetSet, Traits, VInt, VLane};

use super::row::Gap::Fixed;
use super::row::{Filler, Hazard, Lengths, Pair, Source, when};
use crate::program::{HardwareField, Step};

/// The SGPRs whose writes CDNA5 mistakes for writes of the two halves of the scratch base.
const SCRATCH_BASE_ALIAS: Reg = Reg::sgprs(102, 2);

const CMPX_THEN_PERMLANE: Hazard = Hazard {
    targets: TargetSet::with_erratum(Errata::CMPX_THEN_PERMLANE).without(TargetSet::of(&[Rdna1])),
    trigger: |pair| {
        when(matches!(pair.earlier.opcode(), Opcode::VCmpx(_)))?;
        is_permlane(pair.later).then_some(Reg::EXEC)
    },
    gap: Fixed(1),
    source: Source::Permlane,
    llvm: None,
};

pub(super) const HAZARDS: &[(Filler, Hazard)] = &[
    // `v_permlane*` follows `v_cmpx`. That `v_nop` does not part them is LLVM's word, and for RDNA1 all of it is.
    (Filler::WorkingValu, CMPX_THEN_PERMLANE),
    (
        Filler::WorkingValu,
        Hazard {
            targets: TargetSet::of(&[Rdna1]),
            source: Source::Llvm("fixVcmpxPermlaneHazards"),
            ..CMPX_THEN_PERMLANE
        },
    ),
    // The VALU reads the result of a transcendental.
    (
        Filler::ValuOrWait,
        Hazard {
            targets: TargetSet::with_erratum(Errata::TRANS_USE),
            trigger: |pair| {
                when(pair.earlier.info.traits.contains(Traits::TRANS) && pair.later.is_valu())?;
                pair.written(|access| access.reads && access.reg.is_vector())
            },
            gap: Fixed(6),
            source: Source::Llvm("fixVALUTransUseHazard"),
            llvm: None,
        },
    ),
    // MODE is written while the VALU is at work. Only `v_nop` can fill this gap, as any other VALU
    // instruction opens a new one.
    (
        Filler::Valu,
        Hazard {
            targets: TargetSet::of(&[Cdna5]),
            trigger: |pair| {
                when(is_working(pair.earlier) && writes_mode(pair.later))?;
                (!is_compilers_rounding_mode(pair)).then_some(Reg::NULL)
            },
            gap: Fixed(2),
            source: Source::Llvm("fixSetRegMode"),
            llvm: None,
        },
    ),
    // `s_set_vgpr_msb` runs together with a write of MODE just before it.
    (
        Filler::Any,
        Hazard {
            targets: TargetSet::with_erratum(Errata::SETREG_LOADS_MSB),
            trigger: |pair| {
                (writes_mode(pair.earlier) && pair.later.opcode() == Control::SetVgprMsb.into())
                    .then_some(Reg::NULL)
            },
            gap: Fixed(1),
            source: Source::Dependencies,
            llvm: None,
        },
    ),
    // The wave reads back a change of its priority or of its halt bit.
    (
        Filler::Any,
        Hazard {
            targets: TargetSet::of(&[Rdna4, Cdna5]),
            trigger: |pair| {
                let read = HardwareField::read_by(pair.later)?.register;
                let is_changed = match pair.earlier.opcode() {
                    Opcode::Control(Control::Sethalt) => {
                        matches!(read, HardwareField::STATE_PRIV | HardwareField::STATUS)
                    }
                    Opcode::Control(Control::Setprio) => read == HardwareField::STATE_PRIV,
                    _ => false,
                };
                is_changed.then_some(Reg::NULL)
            },
            gap: Fixed(1),
            source: Source::Dependencies,
            llvm: None,
        },
    ),
    // A write of `s102` or `s103` is forwarded to a read of the scratch base. LLVM's comment gives 8
    // writes by the VALU or 10 by the SALU, and its code takes the longer.
    (
        Filler::SgprWriteOrWait,
        Hazard {
            targets: TargetSet::of(&[Cdna5]),
            trigger: |pair| scratch_base_read(pair).filter(|&alias| pair.earlier.writes_to(alias)),
            gap: Fixed(8),
            source: Source::Llvm("fixScratchBaseForwardingHazard"),
            llvm: Some(Fixed(10)),
        },
    ),
];

/// The longest gaps that the rows here ask for after an instruction.
pub(super) fn reach(step: &Step, machine: Machine) -> Lengths {
    let changes_state = matches!(
        step.opcode(),
        Opcode::Control(Control::Setreg | Control::SetregImm32 | Control::Sethalt | Control::Setprio)
    );
    [
        changes_state.into(),
        2 * u8::from(machine.target.arch() == Cdna5 && is_working(step)),
        matches!(step.opcode(), Opcode::VCmpx(_)).into(),
        6 * u8::from(machine.suffers(Errata::TRANS_USE) && step.info.traits.contains(Traits::TRANS)),
        10 * u8::from(machine.target.arch() == Cdna5 && step.writes_to(SCRATCH_BASE_ALIAS)),
    ]
}

fn is_working(step: &Step) -> bool {
    step.is_valu() && step.opcode() != VInt::Nop.into()
}

fn writes_mode(step: &Step) -> bool {
    HardwareField::written_by(step).is_some_and(|field| field.register == HardwareField::MODE)
}

/// LLVM sets a rounding mode in many ordinary kernels, and puts no gap before that, so it is let off.
fn is_compilers_rounding_mode(pair: &Pair) -> bool {
    let is_rounding = |field: HardwareField| field.bits.end <= 4 && field.bits.len() > 1;
    pair.module.has_metadata && HardwareField::written_by(pair.later).is_some_and(is_rounding)
}

fn is_permlane(step: &Step) -> bool {
    use VLane::{
        Permlane16, Permlane16Swap, Permlane16Var, Permlane64, PermlaneBcast, PermlaneDown, PermlaneIdxGen,
        PermlaneUp, PermlaneXor, Permlanex16, Permlanex16Var,
    };
    let Opcode::VLane(op) = step.opcode() else { return false };
    matches!(op, Permlane16 | Permlanex16 | Permlane16Var | Permlanex16Var | Permlane64 | Permlane16Swap)
        || matches!(op, PermlaneBcast | PermlaneUp | PermlaneDown | PermlaneXor | PermlaneIdxGen)
}

/// The part of [`SCRATCH_BASE_ALIAS`] that stands for what the later instruction reads of the scratch base.
fn scratch_base_read(pair: &Pair) -> Option<Reg> {
    use wavecheck_isa::Source::{FlatScratchBaseHi, FlatScratchBaseLo};
    let by_name = pair.later.inst.specs().find_map(|(operand, spec)| match operand {
        Operand::Source(FlatScratchBaseLo) => {
            Some(SCRATCH_BASE_ALIAS.slice(0, spec.ty.dwords(pair.module.machine.wave)?.min(2)))
        }
        Operand::Source(FlatScratchBaseHi) => Some(SCRATCH_BASE_ALIAS.part(1)),
        _ => None,
    });
    by_name.or_else(|| match HardwareField::read_by(pair.later)?.register {
        HardwareField::SCRATCH_BASE_LO => Some(SCRATCH_BASE_ALIAS.part(0)),
        HardwareField::SCRATCH_BASE_HI => Some(SCRATCH_BASE_ALIAS.part(1)),
        _ => None,
    })
}
