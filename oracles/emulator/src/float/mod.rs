//! The meaning of each float instruction: arithmetic, comparisons and conversions.
//!
//! Most mnemonics are an operation followed by a type, and one definition serves an operation's
//! every type and its scalar, vector and packed forms. `docs/numerics.md` lists what is assumed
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
            let types = [(isa::Ty::F16, Ty::F16), (isa::Ty::F32, Ty::F32), (isa::Ty::F64, Ty::F64)];
            let (_, ty) = types.into_iter().find(|&(written, _)| written == compare.ty)?;
            Some(order::compare(compare.cond, ty))
        }
        Opcode::ScaledCvt(conversion) => small::scaled(conversion, inst, target),
        _ => {
            // The oldest spelling names an opcode on every target.
            let name = inst.info().mnemonic(Target::Gfx908);
            let name = ["v_s_", "v_", "s_"].into_iter().find_map(|unit| name.strip_prefix(unit))?;
            match name.strip_prefix("cvt_") {
                Some(name) => {
                    convert::alu(name, inst, target).or_else(|| small::unscaled(name, inst, target))
                }
                None => mixed::alu(inst, target).or_else(|| of_one_type(name, inst, target)),
            }
        }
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

fn of_one_type(name: &str, inst: &Inst, target: Target) -> Option<Alu> {
    let (stem, suffix) = name.rsplit_once('_')?;
    let output = Output::new(float_type(suffix)?, inst, target);
    let operation = stem.trim_start_matches("pk_").trim_end_matches("_num");
    let families = [arithmetic::alu, order::alu, divide::alu, elementary::alu];
    let alu = families.into_iter().find_map(|family| family(operation, output))?;
    Some(if stem.starts_with("pk_") { alu.packed() } else { alu })
}

fn float_type(name: &str) -> Option<Ty> {
    let types = [("f16", Ty::F16), ("bf16", Ty::Bf16), ("f32", Ty::F32), ("f64", Ty::F64)];
    types.into_iter().find_map(|(spelling, ty)| (spelling == name).then_some(ty))
}

#[cfg(test)]
mod tests;
