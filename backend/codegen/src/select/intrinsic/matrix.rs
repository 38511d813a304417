//! MFMA and WMMA intrinsics, as the catalogue describes them.

use wavecheck_isa::matrix::{Family, Intrinsic, Role as Matrix};
use wavecheck_isa::{self as isa, Agprs, Modifiers};

use super::{Selector, Site};
use crate::build::PLACEHOLDER;
use crate::error::{Error, Result};
use crate::mir::{Bank, Operand, Place, Role, Tuple};
use crate::select::constraint::LOW_VGPRS;
use crate::select::value::{Packing, Value};

impl Selector<'_> {
    pub(super) fn matrix(&mut self, site: &Site) -> Result<Value> {
        let machine = self.b.machine;
        let name = site.call.direct_callee().map_or("", |callee| &self.module[callee].name);
        let unsupported = || Error::unsupported(format!("the intrinsic `{name}` on {machine}"));
        let intrinsic = Intrinsic::find(machine.target, name, site.args.len()).ok_or_else(unsupported)?;
        let matrix =
            intrinsic.modifiers(|position| self.module.as_uint(site.args[position]).unwrap_or(0) as u64);
        let argument = |role| intrinsic.position(role).map(|position| site.args[position]);
        let is_zero = |role| argument(role).and_then(|value| self.module.as_uint(value)) == Some(0);
        let (op, matrix) = match intrinsic.unscaled {
            Some(op) if is_zero(Matrix::ScaleA) && is_zero(Matrix::ScaleB) => {
                (op, isa::matrix::Modifiers { op_sel: [false; 3], op_sel_hi: [false; 3], ..matrix })
            }
            _ => (intrinsic.op, matrix),
        };
        let width = |role| op.registers(role, machine, &matrix) as usize;
        if self.dword_count(site.ty, Packing::Dense)? != width(Matrix::D) {
            return Err(unsupported());
        }

        let (inputs, results) = match (op.family, machine.facts().agprs) {
            (Family::Wmma, _) => (Place::VGPR, Place::VGPR),
            (_, Agprs::Separate) => (Place::AnyVector, Place::AGPR),
            _ => (Place::AnyVector, Place::AnyVector),
        };
        let result = self.b.fresh(Bank::Vector, width(Matrix::D));
        let mut operands = vec![Operand::new(Role::EarlyDef, result.clone(), results).in_slot(0)];
        // A sparse instruction accumulates in D, and has no operand for C.
        let roles = op.sources().iter().zip((1..).map(Some)).chain(op.sparse.then_some((&Matrix::C, None)));
        for (&role, slot) in roles {
            let dwords = self.packed(argument(role).ok_or_else(unsupported)?, Packing::Dense)?;
            let dwords = Tuple::from_slice(dwords.get(..width(role)).ok_or_else(unsupported)?);
            let operand = match role {
                Matrix::C if dwords.len() == result.len() => Operand::new(Role::TiedUse(0), dwords, results),
                Matrix::A | Matrix::B => Operand::new(Role::Use, dwords, inputs),
                // `s_set_vgpr_msb` has no field for a scale.
                Matrix::ScaleA | Matrix::ScaleB => {
                    Operand::new(Role::Use, dwords, Place::VGPR).below(LOW_VGPRS)
                }
                _ => Operand::new(Role::Use, dwords, Place::VGPR),
            };
            operands.push(Operand { slot, ..operand });
        }
        let template = isa::Inst::new(op, vec![PLACEHOLDER; 1 + op.sources().len()]);
        self.b.machine_inst(template.with_mods(Modifiers { matrix, ..Modifiers::default() }), operands, true);
        self.unpack(&result, site.ty, Packing::Dense)
    }
}
