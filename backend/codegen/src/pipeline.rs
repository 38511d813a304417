//! The passes of the back end, in order.

use std::borrow::Cow;

use wavecheck_ir::{self as ir, FuncId};

use crate::error::{Error, ErrorKind, Result};
use crate::options::{Options, Output};
use crate::passes::{Budgets, flat_atomics};
use crate::regalloc::PinReport;
use crate::{finish, regalloc, select};

/// Compiles a valid module to assembly.
pub fn compile(module: &ir::Module, options: &Options) -> Result<Output> {
    let mut module = Cow::Borrowed(module);
    options.fault.inspect(|fault| fault.on_ir(module.to_mut()));
    for (function, atomic) in flat_atomics::find(&module) {
        flat_atomics::guard(module.to_mut(), function, atomic);
    }
    let mut budgets = Budgets::infer(&module, options.machine);
    let context = select::Context::new(&module, options)?;
    let (mut functions, mut pins) = (Vec::new(), Vec::new());
    for (id, function) in module.definitions() {
        if function.attrs.get("amdgpu-cluster-dims").is_some_and(|dims| !["0,0,0", "1,1,1"].contains(&dims)) {
            return Err(Error::unsupported("clusters of workgroups").in_function(&function.name));
        }
        let (code, reports) = loop {
            match compile_function(&context, id, budgets[id], options) {
                Err(error) if error.kind == ErrorKind::DoesNotFit && budgets.relax(id) => {}
                result => {
                    break result.map_err(|error| budgets.explain(id, error).in_function(&function.name))?;
                }
            }
        };
        functions.push(code);
        pins.extend(reports);
    }
    let finish::Emitted { mut assembly, warnings, remarks } =
        finish::emit(&module, options.machine, functions, &budgets)?;
    options.fault.inspect(|fault| fault.on_assembly(&mut assembly));
    Ok(Output { assembly, warnings, remarks, pins })
}

fn compile_function(
    context: &select::Context,
    id: FuncId,
    budget: regalloc::Budget,
    &Options { machine, pins, fault, .. }: &Options,
) -> Result<(finish::Function, Vec<PinReport>)> {
    let (mut function, frame) = context.select(id, budget.sgprs)?;
    fault.inspect(|fault| fault.on_mir(&mut function));
    let (mut code, reports) = regalloc::allocate(&mut function, &regalloc::Options { budget, pins, fault })?;
    fault.inspect(|fault| fault.on_allocated(&mut code));
    Ok((frame.complete(id, machine, code), reports))
}
