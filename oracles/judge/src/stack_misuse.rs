//! Accesses to the stack that are undefined whenever they run. The compiler need not keep its frame safe from them,
//! and the verifier would blame it, though no launch reaches them or the function cannot be run at all.

use wavecheck_ir::{AddrSpace, Function, Module, Op, Value};

use crate::inputs::flow::base_and_offset;

/// Whether a function loads or stores at a constant address on the stack, or at a constant offset outside an alloca, or
/// restores the stack to a place that it cannot have saved.
pub(crate) fn misuses_stack(module: &Module, function: &Function) -> bool {
    let is_astray = |ptr: Value, size: u64| {
        let Some((base, offset)) = base_and_offset(module, function, ptr) else { return false };
        match base.as_inst().map(|inst| &function[inst].op) {
            Some(&Op::Alloca { allocated, count: None, .. }) => {
                offset.saturating_add(size) > module.types.alloc_size(allocated)
            }
            _ => base.as_const().is_some(),
        }
    };
    function.insts().any(|inst| {
        let (ptr, ty) = match function[inst].op {
            Op::Load { ptr, .. } => (ptr, function[inst].ty),
            Op::Store { ptr, value, .. } => (ptr, module.type_of(function, value)),
            Op::Call(ref call) if module.intrinsic(call) == Some("llvm.stackrestore") => {
                let source = call.args[0].value.as_inst().map(|inst| &function[inst].op);
                return matches!(source, None | Some(Op::GetElementPtr { .. }));
            }
            _ => return false,
        };
        module.types.addr_space(module.type_of(function, ptr)) == Some(AddrSpace::PRIVATE)
            && is_astray(ptr, module.types.store_size(ty))
    })
}
