//! The meaning of each float instruction: arithmetic, comparisons and conversions.
//!
//! One definition serves an operation's every type, which the opcode table gives, and its scalar, vector
//! and packed forms. `docs/numerics.md` lists what is assumed
//! where the ISA guides are silent.

mod arithmetic;
mod convert;
mod divide;
mod elementary;
mod env;
mod mixed;
mod order;
mod output;
mod small;

use wavecheck_isa::{self as isa, AtomicOp, Inst, Machine, Opcode, Target};

use crate::alu::{Alu, Ty, WholeWave};
use crate::mode::Mode;
use env::Env;
use order::Order;
use output::Output;

/// The meaning of a float instruction whose operands have up to 64 bits.
pub(crate) fn alu(inst: &Inst, machine: Machine) -> Option<Alu> {
    let target = machine.target;
    match inst.opcode {
        Opcode::SCmp(compare) | Opcode::VCmp(compare) | Opcode::VCmpx(compare) => {
            Some(order::compare(compare.cond, float_type(compare.ty)?))
        }
        Opcode::ScaledCvt(conversion) => small::scaled(conversion, inst, target),
        _ => mixed::alu(inst, target)
            .or_else(|| small::unscaled(inst, target))
            .or_else(|| convert::alu(inst, target))
            .or_else(|| of_one_type(inst, target)),
    }
}

/// The meaning of a conversion of eight or more values.
pub(crate) fn whole(inst: &Inst, machine: Machine) -> Option<WholeWave> {
    let Opcode::ScaledCvt(conversion) = inst.opcode else { return None };
    small::scaled_vector(conversion, inst, machine.target)
}

/// The value that a float atomic leaves in memory. `op` is `Add`, `Min` or `Max`.
pub(crate) fn atomic(op: AtomicOp, ty: Ty, target: Target, flush: bool, old: u64, data: u64) -> u64 {
    if let Some(half) = ty.half() {
        let part = |shift: u32| {
            atomic(op, half, target, flush, old >> shift & 0xffff, data >> shift & 0xffff) << shift
        };
        return part(0) | part(16);
    }
    let env = Env::new(ty, Mode::DEFAULT);
    let env = if flush { env.flushing() } else { env };
    match op {
        AtomicOp::Min => Order::numbers(env, target).min(old, data),
        AtomicOp::Max => Order::numbers(env, target).max(old, data),
        _ => env.add(env.read(old), env.read(data)),
    }
}

fn of_one_type(inst: &Inst, target: Target) -> Option<Alu> {
    let info = inst.info();
    let source = info.operands.get(info.first_source())?.ty;
    let output = Output::new(float_type(source)?, inst, target);
    let families = [arithmetic::alu, order::alu, divide::alu, elementary::alu];
    let alu = families.into_iter().find_map(|family| family(inst.opcode, output))?;
    Some(if matches!(inst.opcode, Opcode::VPacked(_)) { alu.packed() } else { alu })
}

/// The type of a float operand, or of each half of a packed one.
fn float_type(ty: isa::Ty) -> Option<Ty> {
    Some(match ty {
        isa::Ty::F16 | isa::Ty::PkF16 => Ty::F16,
        isa::Ty::Bf16 | isa::Ty::PkBf16 => Ty::Bf16,
        isa::Ty::F32 | isa::Ty::PkF32 => Ty::F32,
        isa::Ty::F64 => Ty::F64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
