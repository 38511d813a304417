//! Flat addresses of dynamic LDS, where they are known.
//!
//! The runtime puts dynamic LDS after a kernel's own, so in a kernel that has none of its own it starts at 0.
//! Allocators written in C++ then round and truncate its flat address as an integer. Pointers stay in the
//! interpreter's window, so each cast between the two moves by that window's base.

use wavecheck_ir::{self as ir, AddrSpace, CastOp};

use super::Lowerer;
use crate::code::Slot;
use crate::scalar::{Flags, pointer};
use crate::value::{Scalar, Space};

/// Whether a function is a kernel whose only LDS is dynamic.
pub(super) fn starts_at_zero(module: &ir::Module, kernel: &ir::Function) -> bool {
    let mut variables = module.globals.values().filter(|it| it.addr_space == AddrSpace::LOCAL).peekable();
    let takes_lds = |param: &ir::Param| module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL);
    kernel.is_kernel()
        && !kernel.params.iter().any(takes_lds)
        && variables.peek().is_some()
        && variables.all(|it| module.types.alloc_size(it.ty) == 0)
}

/// Whether a function that is launched or called by itself can come by a valid pointer to LDS.
pub(super) fn has_any_lds(module: &ir::Module, root: &ir::Function) -> bool {
    let may_hold_one = |param: &ir::Param| {
        module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL)
            || module.types.is_aggregate(param.ty)
            || ["byref", "byval"].iter().any(|name| param.attrs.has(name))
    };
    module.globals.values().any(|it| it.addr_space == AddrSpace::LOCAL)
        || root.params.iter().any(may_hold_one)
}

impl Lowerer<'_> {
    /// `None` unless it is such a cast.
    pub(super) fn cast_dynamic_lds(&mut self, op: CastOp, value: Slot, to: Scalar) -> Option<Slot> {
        let (function, value) = match (op, value.ty, to) {
            _ if !self.code.has_lds_at_zero => return None,
            (CastOp::PtrToInt, Scalar::Pointer(Space::Flat), _) => (pointer::FLAT_TO_INT, value),
            (CastOp::IntToPtr, _, Scalar::Pointer(Space::Flat | Space::Local)) => {
                (pointer::FROM_INT, self.resize(value, to))
            }
            _ => return None,
        };
        Some(self.compute(function, Flags::empty(), to, &[value]))
    }
}
