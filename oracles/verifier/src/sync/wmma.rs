//! The gaps of gfx11 and later, which only vector ALU instructions fill. The figures are LLVM's.

use wavecheck_isa::matrix::{Element, Inputs};
use wavecheck_isa::{Module, Opcode, Reg, Role, Target, Traits, Ty, Unit, VInt, VLane};

use super::hazards::{Gap, Pair};
use crate::program::Step;

/// The longest gap that a rule here asks for after an instruction.
pub(super) fn reach(step: &Step, module: &Module) -> u8 {
    match step.opcode() {
        Opcode::Matrix(_) => overlap(step, module) + 1,
        Opcode::VCmpx(_) => 1,
        _ => is_trans(step).into(),
    }
}

fn is_trans(step: &Step) -> bool {
    step.info.traits.contains(Traits::TRANS) && step.info.operands[0].ty != Ty::F64
}

/// For how many instructions a gfx1250 WMMA runs beside the vector ALU.
fn overlap(step: &Step, module: &Module) -> u8 {
    let Opcode::Matrix(id) = step.opcode() else { return 0 };
    let op = id.op();
    let widths = op.elements(&step.inst.mods.matrix).map(Element::bits);
    let dense = match op.inputs {
        _ if op.target != Target::Gfx1250 => 0,
        Inputs::Fixed(Element::F32 | Element::F64, _) => 0,
        Inputs::Iu8 | Inputs::Iu4 => 8,
        // Later versions of LLVM leave shorter gaps after the faster floats.
        Inputs::F8f6f4 if module.is_after_llvm_22 && widths == [4, 4] => 1,
        Inputs::F8f6f4 if module.is_after_llvm_22 => 4,
        _ if module.is_after_llvm_22 && widths == [8, 8] && op.shape.k == 64 && !op.sparse => 1,
        Inputs::F8f6f4 if widths.contains(&8) => 8,
        _ => 4,
    };
    dense >> u8::from(op.sparse)
}

pub(super) fn gap(pair: &Pair) -> Option<Gap> {
    let Pair { earlier, later, .. } = pair;
    let is_plain_valu = later.unit() == Unit::Valu && !is_trans(later) && later.opcode() != VInt::Nop.into();
    match (earlier.opcode(), later.opcode()) {
        (Opcode::Matrix(_), Opcode::Matrix(id)) => {
            let last_input = if id.op().sparse { 3 } else { 2 };
            pair.after_write(overlap(earlier, pair.module) + 1, |access| {
                access.operand.is_some_and(|operand| (1..=last_input).contains(&operand))
            })
        }
        (Opcode::Matrix(id), _) if is_plain_valu => {
            let inputs = (1..=if id.op().sparse { 3 } else { 2 }).map(|operand| earlier.reg(operand));
            let overwrites =
                inputs.filter_map(|input| pair.before_overwrite(overlap(earlier, pair.module), input)).next();
            pair.after_write(overlap(earlier, pair.module), |_| true).or(overwrites)
        }
        (Opcode::VCmpx(_), Opcode::VLane(op)) if is_permlane(op) => Some((1, Reg::EXEC)),
        _ if is_trans(earlier) && is_plain_valu && pair.target() == Target::Gfx1250 => {
            let overwrites = pair.before_overwrite(1, earlier.reg(1));
            pair.after_write(1, |access| access.role == Role::Src).or(overwrites)
        }
        _ => None,
    }
}

fn is_permlane(op: VLane) -> bool {
    use VLane::{Permlane16, Permlane16Var, Permlane64, Permlanex16, Permlanex16Var};
    matches!(op, Permlane16 | Permlanex16 | Permlane16Var | Permlanex16Var | Permlane64)
}
