//! Scalar bitwise instructions, which build lane masks and set EXEC.

use wavecheck_isa::{Opcode, Reg};

use super::Interpreter;
use super::calls::STACK_POINTER;
use super::state::State;
use super::value::{Symbol, Value};
use crate::program::bitwise::{Bitwise, Form, classify};

impl Interpreter<'_> {
    /// Handles a scalar bitwise instruction, if this is one.
    pub(super) fn mask_operation(&mut self, state: &mut State, inst: usize) -> bool {
        let step = &self.program.steps[inst];
        let Opcode::Salu(op) = step.opcode() else { return false };
        let Some((bitwise, form)) = classify(op) else { return false };
        let dst = step.reg(0);
        let sets_exec = form != Form::Plain || dst.is_some_and(|dst| dst.overlaps(Reg::EXEC));
        let mut any_bit = None::<Value>;
        for dword in 0..step.info.operands[0].ty.dwords(self.program.machine.wave).unwrap_or(1) {
            let exec = Reg::EXEC.part(dword);
            let a = self.operand(state, inst, 1, dword);
            let b = match (form, bitwise) {
                (Form::Plain, Bitwise::Not) => Value::known(Symbol::ALL_LANES),
                (Form::Plain, _) => self.operand(state, inst, 2, dword),
                _ => state.get(exec).clone(),
            };
            let cancels =
                bitwise == Bitwise::Xor && step.inst.operands.get(2) == Some(&step.inst.operands[1]);
            let value = if cancels { Value::DEFINED } else { definedness(bitwise, &a, &b, sets_exec) };
            let value = value.with_symbol(symbol(bitwise, a.symbol, b.symbol, sets_exec.then_some(exec)));
            any_bit = Some(any_bit.map_or_else(|| value.clone(), |any| any.or(&value)));
            self.results.extend(
                dst.map(|dst| (dst.part(dword), if form == Form::SaveExec { b } else { value.clone() })),
            );
            if form != Form::Plain {
                self.results.push((exec, value));
            }
        }
        self.results.extend(any_bit.map(|any| (Reg::SCC, any.with_symbol(Symbol::Unknown))));
        // The second half of an if-else narrows EXEC to lanes that were not active.
        if sets_exec
            && bitwise == Bitwise::AndNot
            && step.reg(1).is_none_or(|first| !first.overlaps(Reg::EXEC))
        {
            state.forget_active_views();
        }
        true
    }
}

/// LLVM builds a loop's mask in an unwritten register, clearing and setting the active lanes' bits.
/// So a result is undefined only if no bit of it can be of use.
fn definedness(bitwise: Bitwise, a: &Value, b: &Value, sets_exec: bool) -> Value {
    let is_zero = |value: &Value| value.symbol == Symbol::Constant(0);
    match bitwise {
        Bitwise::And if is_zero(a) || is_zero(b) => Value::DEFINED,
        _ if sets_exec => a.and(b),
        Bitwise::And | Bitwise::Xor | Bitwise::Not => a.and(b),
        Bitwise::AndNot | Bitwise::Or | Bitwise::Other => a.or(b),
    }
}

/// The exact result. `exec` is the half of EXEC that gets it, if one does.
fn symbol(bitwise: Bitwise, a: Symbol, b: Symbol, exec: Option<Reg>) -> Symbol {
    let is_lanes = |symbol: Symbol| symbol.is_entry_exec() || symbol == Symbol::FewerLanes;
    let (mask, other) = if matches!(a, Symbol::Constant(_)) { (a, b) } else { (b, a) };
    match (bitwise, mask, other) {
        (Bitwise::And, ..) if a == b && a != Symbol::Unknown => a,
        (Bitwise::And, Symbol::ALL_LANES, _) => other,
        (Bitwise::AndNot, Symbol::Constant(low_bits), _) if b == mask && exec.is_none() => {
            symbol(Bitwise::And, a, Symbol::Constant(!low_bits), None)
        }
        (Bitwise::And, Symbol::Constant(mask), Symbol::Entry(file, index, _))
            if Reg::new(file, index, 1) == STACK_POINTER && mask.wrapping_neg().is_power_of_two() =>
        {
            Symbol::Realigned(0)
        }
        (Bitwise::And, ..) if is_lanes(a) || is_lanes(b) || exec.is_some() => Symbol::FewerLanes,
        (Bitwise::AndNot, ..) if is_lanes(a) || exec.is_some() => Symbol::FewerLanes,
        (Bitwise::Or, Symbol::ALL_LANES, _) => Symbol::ALL_LANES,
        (Bitwise::Or, ..) if exec.is_some() => {
            [a, b].into_iter().find(|symbol| symbol.is_entry_exec()).unwrap_or(Symbol::Unknown)
        }
        (Bitwise::Xor | Bitwise::Not, Symbol::ALL_LANES, _) => match (other, exec) {
            (Symbol::Constant(value), _) => Symbol::Constant(!value),
            (Symbol::IdleLanes, Some(exec)) => Symbol::entry(exec),
            _ if other.is_entry_exec() => Symbol::IdleLanes,
            _ => Symbol::Unknown,
        },
        _ => Symbol::Unknown,
    }
}
