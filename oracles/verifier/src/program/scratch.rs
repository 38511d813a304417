//! How each function reaches its stack.
//!
//! Without architected flat scratch there are two ways, and assembly does not declare which one it was compiled for.
//! Functions that call each other must agree, so one that shows neither takes that of its relatives.

use wavecheck_isa::{Features, Kernel, Module, Operand, Reg, Role, Space};

use super::Step;

/// Where a function passes the scratch descriptor to its callees.
pub(crate) const SCRATCH_RESOURCE: Reg = Reg::sgprs(0, 4);

/// Code that shows signs of several counts as the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scratch {
    Unknown,
    /// By buffer instructions, through a descriptor.
    Buffer,
    /// By `scratch_*` instructions.
    Flat,
}

impl Scratch {
    /// What a function itself shows.
    pub(super) fn shown(module: &Module, steps: &[Step], kernel: Option<&Kernel>) -> Self {
        let uses_descriptor = |step: &Step| {
            step.opcode().space() == Some(Space::Buffer) && step.reg_as(Role::Base) == Some(SCRATCH_RESOURCE)
        };
        if module.machine.has(Features::ARCHITECTED_FLAT_SCRATCH)
            || steps.iter().any(|step| step.opcode().space() == Some(Space::Scratch))
        {
            Self::Flat
        } else if kernel.is_some_and(|kernel| kernel.descriptor.user_sgpr_private_segment_buffer)
            || kernel.is_none() && steps.iter().any(uses_descriptor)
            || builds_descriptor(module, steps)
        {
            Self::Buffer
        } else {
            Self::Unknown
        }
    }
}

/// With no OS, nothing hands a kernel its scratch descriptor. It builds one, around a base address that
/// the loader puts in two symbols. This gives the dword that an operand stands for.
pub(crate) fn descriptor_dword(module: &Module, operand: Operand) -> Option<u8> {
    let Operand::Expr(id) = operand else { return None };
    match &*module.exprs[id].text {
        "SCRATCH_RSRC_DWORD0" => Some(0),
        "SCRATCH_RSRC_DWORD1" => Some(1),
        _ => None,
    }
}

pub(super) fn builds_descriptor(module: &Module, steps: &[Step]) -> bool {
    steps
        .iter()
        .flat_map(|step| &step.inst.operands)
        .any(|&operand| descriptor_dword(module, operand).is_some())
}
