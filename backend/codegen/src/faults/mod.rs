//! Faults that can be planted in the back end, to measure what the oracles catch.

use crate::mir::{Allocated, Allocation, Function};

/// One way of compiling wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault;

impl Fault {
    pub(crate) fn on_ir(self, _: &mut wavecheck_ir::Module) {}
    pub(crate) fn on_mir(self, _: &mut Function) {}
    pub(crate) fn on_allocation(self, _: &mut Function, _: &mut Allocation) {}
    pub(crate) fn on_allocated(self, _: &mut Allocated) {}
    pub(crate) fn on_assembly(self, _: &mut String) {}
}
