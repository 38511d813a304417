//! Operands that the IR only computes with, but that correct code may branch on or address by.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, BinaryOp, CastOp};

use super::{Lowered, Lowerer};
use crate::code::Op;

impl Lowerer<'_> {
    pub(super) fn watch_steering_operands(&mut self, inst: &ir::Inst) -> Lowered<()> {
        for operand in self.steering_operands(inst) {
            for slot in self.value(operand)? {
                if self.known_bits(slot).is_none() {
                    self.emit(Op::MaySteer(slot));
                }
            }
        }
        Ok(())
    }

    /// Atomics, which can become loops too, are watched as they run.
    fn steering_operands(&self, inst: &ir::Inst) -> SmallVec<[ir::Value; 2]> {
        use {BinaryOp::*, CastOp::*};
        let is_wider = |ty, bits| self.element_type(ty).is_ok_and(|element| element.bits() > bits);
        match inst.op {
            ir::Op::Binary { op: UDiv | SDiv | URem | SRem, lhs, rhs } if is_wider(inst.ty, 32) => {
                smallvec![lhs, rhs]
            }
            ir::Op::Binary { op: FRem, lhs, rhs } => smallvec![lhs, rhs],
            ir::Op::Cast { op: FPToUI | FPToSI | UIToFP | SIToFP, value }
                if is_wider(inst.ty, 64) || is_wider(self.type_of(value), 64) =>
            {
                smallvec![value]
            }
            ir::Op::ExtractElement { index, .. } | ir::Op::InsertElement { index, .. } => smallvec![index],
            _ => smallvec![],
        }
    }
}
