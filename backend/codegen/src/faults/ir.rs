//! Faults of the passes on LLVM IR.

use wavecheck_ir::{Attribute, CastOp, FuncId, Module, Op, TypeId};

use super::Rewrite::Ir;
use super::{Fault, fault};

pub const FAULTS: &[Fault] = &[
    fault(
        "inreg-on-divergent",
        "parameters are marked `inreg` whether or not they are uniform",
        Ir(mark_inreg),
    ),
    fault("sext-as-zext", "a sign extension fills with zeros", Ir(extend_with_zeros)),
    fault("dropped-switch-case", "the last case of a `switch` goes unmatched", Ir(drop_switch_case)),
];

/// Marks the first `i32` parameter of each function that is only called directly.
fn mark_inreg(module: &mut Module) {
    let calls = wavecheck_ir::CallGraph::new(module);
    let marked: Vec<(FuncId, usize)> = (module.definitions())
        .filter(|&(id, function)| !function.calling_conv.is_entry() && !calls.is_address_taken(id))
        .filter_map(|(id, function)| {
            Some((id, function.params.iter().position(|param| param.ty == TypeId::I32)?))
        })
        .collect();
    for &(callee, position) in &marked {
        module[callee].params[position].attrs.set(Attribute::keyword("inreg"));
    }
    for_each_op(module, |op| {
        if let Op::Call(call) = op
            && let Some(&(_, position)) = marked.iter().find(|&&(id, _)| call.direct_callee() == Some(id))
        {
            call.args[position].attrs.set(Attribute::keyword("inreg"));
        }
    });
}

fn extend_with_zeros(module: &mut Module) {
    for_each_op(module, |op| {
        if let Op::Cast { op: cast @ CastOp::SExt, .. } = op {
            *cast = CastOp::ZExt;
        }
    });
}

/// The edge stays, for the sake of its PHIs, but under a value that an earlier case has taken.
fn drop_switch_case(module: &mut Module) {
    for_each_op(module, |op| {
        if let Op::Switch { cases, .. } = op
            && let [.., (earlier, _), (last, _)] = &mut cases[..]
        {
            *last = *earlier;
        }
    });
}

fn for_each_op(module: &mut Module, mut rewrite: impl FnMut(&mut Op)) {
    for function in module.functions.values_mut() {
        for inst in function.insts().collect::<Vec<_>>() {
            rewrite(&mut function[inst].op);
        }
    }
}
