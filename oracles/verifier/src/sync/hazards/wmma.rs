//! The gaps of gfx11 and later around instructions that run beside the vector ALU. Only vector ALU
//! instructions fill them.

use wavecheck_isa::Arch::{Cdna5, Rdna3, Rdna4};
use wavecheck_isa::matrix::{Element, Inputs};
use wavecheck_isa::{Encoding, Opcode, Reg, TargetSet, Traits, Ty, Unit, VInt};

use super::row::Gap::{Fixed, Of};
use super::row::{Hazard, Pair, Source, when};
use crate::program::Step;

pub(super) const HAZARDS: &[Hazard] = &[
    // A WMMA reads another's result as A, B or an index.
    Hazard {
        targets: TargetSet::of(&[Rdna3, Rdna4]),
        trigger: result_as_input,
        gap: Fixed(1),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna5]),
        trigger: result_as_input,
        gap: Of(|pair| overlap(pair.earlier, true) + 1),
        source: Source::LaterLlvm,
        llvm: Some(Of(|pair| overlap(pair.earlier, pair.module.is_after_llvm_22) + 1)),
    },
    Hazard {
        targets: TargetSet::of(&[Cdna5]),
        trigger: register_of_running_wmma,
        gap: Of(|pair| overlap(pair.earlier, true)),
        source: Source::LaterLlvm,
        llvm: Some(Of(|pair| overlap(pair.earlier, pair.module.is_after_llvm_22))),
    },
    // The VALU reads a transcendental's result, or overwrites its source.
    Hazard {
        targets: TargetSet::of(&[Cdna5]),
        trigger: |pair| {
            when(is_trans(pair.earlier) && is_plain_valu(pair.later))?;
            let overwritten = pair.overwritten(pair.earlier.reg(1)).filter(|_| are_writes_held(pair));
            pair.written(|access| access.reads).or(overwritten)
        },
        gap: Fixed(1),
        source: Source::Dependencies,
        llvm: None,
    },
];

/// The longest gap that a row here asks for after an instruction.
pub(super) fn reach(step: &Step) -> u8 {
    match step.opcode() {
        Opcode::Matrix(_) => overlap(step, false) + 1,
        _ => is_trans(step).into(),
    }
}

/// Whether a WMMA adds to the whole result of an earlier one, in place. It cannot finish first, so from then on only
/// its own gaps guard those registers. The earlier one's gaps still guard that one's inputs.
pub(super) fn accumulates_onto(later: &Step, earlier: &Step) -> bool {
    let (Opcode::Matrix(id), Unit::Matrix) = (later.opcode(), earlier.unit()) else { return false };
    let accumulator = later.reg(if id.op().sparse { 0 } else { 3 });
    later.reg(0) == earlier.reg(0) && accumulator == earlier.reg(0)
}

fn is_trans(step: &Step) -> bool {
    step.info.traits.contains(Traits::TRANS) && step.info.operands[0].ty != Ty::F64
}

fn is_plain_valu(step: &Step) -> bool {
    step.unit() == Unit::Valu && !is_trans(step) && step.opcode() != VInt::Nop.into()
}

/// For how many instructions a CDNA5 WMMA runs beside the vector ALU. Versions of LLVM after 22
/// leave shorter gaps after the faster floats.
fn overlap(step: &Step, is_after_llvm_22: bool) -> u8 {
    let Opcode::Matrix(id) = step.opcode() else { return 0 };
    let op = id.op();
    let widths = op.elements(&step.inst.mods.matrix).map(Element::bits);
    let dense = match op.inputs {
        _ if op.arch != Cdna5 => 0,
        Inputs::Fixed(Element::F32 | Element::F64, _) => 0,
        Inputs::Iu8 | Inputs::Iu4 => 8,
        Inputs::F8f6f4 if is_after_llvm_22 && widths == [4, 4] => 1,
        Inputs::F8f6f4 if is_after_llvm_22 => 4,
        _ if is_after_llvm_22 && widths == [8, 8] && op.shape.k == 64 && !op.sparse => 1,
        Inputs::F8f6f4 if widths.contains(&8) => 8,
        _ => 4,
    };
    dense >> u8::from(op.sparse)
}

/// The operands of a WMMA that are A, B and, if it is sparse, the index.
fn inputs(step: &Step) -> Option<std::ops::RangeInclusive<u8>> {
    let Opcode::Matrix(id) = step.opcode() else { return None };
    Some(1..=if id.op().sparse { 3 } else { 2 })
}

fn result_as_input(pair: &Pair) -> Option<Reg> {
    when(pair.earlier.unit() == Unit::Matrix)?;
    let inputs = inputs(pair.later)?;
    pair.written(|access| access.operand.is_some_and(|operand| inputs.contains(&operand)))
}

/// The VALU touches the result of a WMMA, or overwrites one of its inputs.
fn register_of_running_wmma(pair: &Pair) -> Option<Reg> {
    when(is_plain_valu(pair.later) || is_trans(pair.later) && !may_be_from_llvm_22(pair))?;
    let overwritten =
        inputs(pair.earlier)?.find_map(|operand| pair.overwritten(pair.earlier.reg(operand.into())));
    let written = pair.written(|access| access.writes).or(overwritten).filter(|_| are_writes_held(pair));
    pair.written(|access| access.reads).or(written)
}

/// LLVM 22 leaves no gap between a WMMA and a transcendental, nor before what a dual pair writes. Later
/// versions do, but an ordinary matrix product from LLVM 22 has such pairs, so its output is let off.
fn may_be_from_llvm_22(pair: &Pair) -> bool {
    pair.module.has_metadata && !pair.module.is_after_llvm_22
}

fn are_writes_held(pair: &Pair) -> bool {
    !matches!(pair.later.inst.mods.encoding, Encoding::DualX | Encoding::DualY) || !may_be_from_llvm_22(pair)
}
