//! Turns clang's annotations on local variables into pins on every store to them.
//!
//! It runs on IR from before optimisation, where each variable is an `alloca` and each assignment a
//! store. A pin is the identity, so a wrong guess about a pointer can cost registers but never results.

mod annotations;
mod points_to;
mod rewrite;

use wavecheck_ir::{Arg, Call, FuncId, InstId, Module, Op, Value};

use crate::Error;
use annotations::Variables;
use points_to::{PointsTo, Target};
use rewrite::Rewriter;

/// Gives a warning for each annotation that is ignored.
pub fn run(module: &mut Module) -> Result<Vec<String>, Error> {
    let points_to = PointsTo::new(module);
    let (variables, warnings) = annotations::take(module, &points_to)?;
    if variables.is_empty() {
        return Ok(warnings);
    }
    for func in module.functions.keys() {
        for block in module[func].blocks().to_vec() {
            let mut rewriter = Rewriter::new(module, func, &points_to, &variables);
            for inst in rewriter.module[func][block].insts().to_vec() {
                let regions = regions_written(rewriter.module, func, inst, &points_to, &variables);
                rewriter.keep(inst);
                regions.into_iter().for_each(|(pointer, bytes)| rewriter.store_again(inst, pointer, bytes));
            }
            let insts = rewriter.finish();
            module[func].set_insts(block, insts);
        }
    }
    Ok(warnings)
}

/// The parts of pinned variables that an instruction may write without a store that can be pinned: each as
/// a pointer and a size.
fn regions_written(
    module: &Module,
    func: FuncId,
    inst: InstId,
    points_to: &PointsTo,
    variables: &Variables,
) -> Vec<(Value, u64)> {
    let function = &module[func];
    let mut regions = match &function[inst].op {
        Op::Store { value, ptr, .. } if module.types.is_aggregate(module.type_of(function, *value)) => {
            vec![(*ptr, module.types.store_size(module.type_of(function, *value)))]
        }
        Op::Call(call) => regions_written_by_call(module, call, points_to),
        _ => return Vec::new(),
    };
    regions.retain(|&(pointer, _)| {
        points_to.target(func, pointer).object().is_some_and(|object| variables.contains_key(&object))
    });
    regions
}

fn regions_written_by_call(module: &Module, call: &Call, points_to: &PointsTo) -> Vec<(Value, u64)> {
    match (module.intrinsic(call), &call.args[..]) {
        (Some(name), [to, _, length, ..]) if name.starts_with("llvm.mem") => {
            module.as_uint(length.value).map(|bytes| (to.value, bytes as u64)).into_iter().collect()
        }
        (Some(_), _) => Vec::new(),
        // A callee that several variables are passed to cannot pin its own stores.
        (None, args) => {
            let is_exact = |position: u32| {
                let target =
                    call.direct_callee().map(|callee| points_to.target(callee, Value::Param(position)));
                matches!(target, Some(Target::Object { offset: Some(_), .. }))
            };
            let size = |arg: &Arg| {
                arg.attrs
                    .int("dereferenceable")
                    .or_else(|| arg.attrs.ty("sret").map(|ty| module.types.store_size(ty)))
            };
            let inexact = args.iter().zip(0..).filter(|&(_, position)| !is_exact(position));
            inexact.filter_map(|(arg, _)| Some((arg.value, size(arg)?))).collect()
        }
    }
}
