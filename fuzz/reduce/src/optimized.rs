//! Lets the compiler's own IR passes simplify a program.

use wavecheck_case::{Compiler, Job, Subject};
use wavecheck_ir::{Attribute, Attributes, CastOp, Flags, Module, Op, Param, Value};

use crate::edits::without_metadata;
use crate::sweep;

/// Passes that fold what is left of a program, where no edit of ours knows the algebra.
pub(crate) const FOLDING_PASSES: &str = "sroa,instcombine<no-verify-fixpoint>,simplifycfg";
/// The other attributes of an argument or a result say how it is passed.
const INFERRED_AT_CALLS: [&str; 6] = ["noundef", "nonnull", "range", "nofpclass", "align", "dereferenceable"];

/// The program's instructions after some passes, under its own attributes.
///
/// What the passes infer is left out. They may infer it wrongly, and a later edit may make it untrue. Either way the
/// compiler would be right to rely on it.
pub(crate) fn after_passes(subject: &Subject, compiler: &dyn Compiler, passes: &str) -> Option<Module> {
    let original = subject.module.as_ref().ok()?;
    let text = compiler.optimized(&Job { passes: Some(passes), ..subject.job() })?;
    let mut module = wavecheck_case::read_ir(&text).ok()?;
    without_metadata(&mut module);
    with_narrow_indices(&mut module);
    for function in module.functions.values_mut() {
        if function.intrinsic().is_some() {
            (function.attrs, function.ret_attrs) = Default::default();
            function.params.iter_mut().for_each(|param| param.attrs = Attributes::default());
            continue;
        }
        let old = &original[original.function_named(&function.name)?];
        // A type has a meaning only in its own module.
        let names_a_type = |it: &Param| it.attrs.iter().any(|it| matches!(it, Attribute::Typed { .. }));
        if old.params.len() != function.params.len() || old.params.iter().any(names_a_type) {
            return None;
        }
        (function.attrs, function.ret_attrs) = (old.attrs.clone(), old.ret_attrs.clone());
        function.address_clauses.clone_from(&old.address_clauses);
        function.params.iter_mut().zip(&old.params).for_each(|(new, old)| new.attrs.clone_from(&old.attrs));
        for inst in function.insts().collect::<Vec<_>>() {
            function[inst].flags.remove(Flags::TAIL);
            if let Op::Call(call) = &mut function[inst].op {
                call.attrs = Attributes::default();
                let lists = call.args.iter_mut().map(|arg| &mut arg.attrs).chain([&mut call.ret_attrs]);
                lists.for_each(|attrs| INFERRED_AT_CALLS.iter().for_each(|name| attrs.remove(name)));
            }
        }
    }
    Some(module)
}

/// InstCombine widens each index to the size of a pointer, which takes an instruction. This undoes that, where the
/// address stays the same.
fn with_narrow_indices(module: &mut Module) {
    for function in module.functions.values_mut() {
        for inst in function.insts().collect::<Vec<_>>() {
            let Op::GetElementPtr { source, base, indices } = &function[inst].op else { continue };
            let narrow = |&index: &Value| match index
                .as_inst()
                .map(|it| (&function[it].op, function[it].flags))
            {
                Some((&Op::Cast { op: CastOp::SExt, value }, _)) => value,
                Some((&Op::Cast { op: CastOp::ZExt, value }, flags)) if flags.contains(Flags::NNEG) => value,
                _ => index,
            };
            let indices = indices.iter().map(narrow).collect();
            function[inst].op = Op::GetElementPtr { source: *source, base: *base, indices };
        }
    }
    sweep::dead_instructions(module, true);
}
