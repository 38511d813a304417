//! Checks that a module is well formed. What passes may still fail LLVM's verifier, which also knows
//! each intrinsic and attribute, but what fails here fails there too.

mod calls;
mod structure;
mod types;

use crate::{Const, ConstId, Error, ErrorKind, Function, GlobalKind, Module, Value};

/// Checks types, blocks, dominance, PHIs, calls and asm constraints, and gives the first fault.
pub fn validate(module: &Module) -> Result<(), Error> {
    for global in module.globals.values() {
        let mistyped = global.initializer.is_some_and(|initializer| module[initializer].ty != global.ty);
        if mistyped && global.kind != GlobalKind::Alias {
            return Err(fault(
                global.line,
                format!("the initializer of `@{}` has another type", global.name),
            ));
        }
    }
    for (_, function) in module.definitions() {
        structure::check(function)?;
        let checker = Checker { module, function };
        for inst in function.insts().map(|inst| &function[inst]) {
            let mut outcome = checker.op(&inst.op, inst.ty);
            inst.op.for_each_operand(|operand| {
                if let (Ok(()), Some(constant)) = (&outcome, operand.as_const()) {
                    outcome = checker.constant(constant);
                }
            });
            outcome.map_err(|message| fault(inst.line, message))?;
        }
    }
    Ok(())
}

fn fault(line: u32, message: impl Into<String>) -> Error {
    Error { kind: ErrorKind::Malformed, line, column: 1, message: message.into() }
}

/// Nothing, or what is wrong.
type Outcome = Result<(), String>;

fn require(holds: bool, message: &str) -> Outcome {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Checker<'_> {
    fn constant(&self, constant: ConstId) -> Outcome {
        let ty = self.module[constant].ty;
        match &self.module[constant].kind {
            Const::Global(global) => {
                let global = &self.module[*global];
                if self.module.types.addr_space(ty) == Some(global.addr_space) {
                    return Ok(());
                }
                Err(format!("`@{}` is in address space {}", global.name, global.addr_space.0))
            }
            Const::Expr(op, _) => {
                self.op(op, ty)?;
                op.operands().into_iter().filter_map(Value::as_const).try_for_each(|part| self.constant(part))
            }
            _ => Ok(()),
        }
    }
}
