//! The registers and stack that each function needs, with all that it calls.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::FuncId;
use wavecheck_isa::{Features, Machine, Reg, RegFile, total_vgprs};

use super::code::Code;
use crate::passes::Calls;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Numbered SGPRs.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    /// For each lane. A recursive function counts once.
    pub stack_bytes: u32,
    /// Whether the stack may grow beyond that.
    pub dynamic_stack: bool,
    /// The most vector registers that any one of the functions needs by itself.
    pub most_in_one_function: u32,
}

impl Usage {
    fn of(code: &Code, calls: &Calls) -> Self {
        let (dispatch_sgprs, dispatch_vgprs) =
            code.entry.as_ref().map_or((0, 0), |entry| (entry.dispatch_sgprs, entry.dispatch_vgprs));
        let vgprs = code.used.end(RegFile::Vgpr).max(dispatch_vgprs).into();
        let agprs = code.used.end(RegFile::Agpr).into();
        Self {
            sgprs: code.used.end(RegFile::Sgpr).max(dispatch_sgprs).into(),
            vgprs,
            agprs,
            uses_vcc: code.used.overlaps(Reg::VCC),
            uses_flat_scratch: code.used.overlaps(Reg::FLAT_SCRATCH),
            stack_bytes: code.frame_bytes,
            dynamic_stack: code.dynamic_stack
                || calls.graph.is_recursive(code.id)
                || calls.graph.calls_unknown(code.id),
            most_in_one_function: total_vgprs(code.machine, vgprs, agprs),
        }
    }

    /// Covers a callee's needs, its stack's size aside.
    fn merge(self, callee: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(callee.sgprs),
            vgprs: self.vgprs.max(callee.vgprs),
            agprs: self.agprs.max(callee.agprs),
            uses_vcc: self.uses_vcc || callee.uses_vcc,
            uses_flat_scratch: self.uses_flat_scratch || callee.uses_flat_scratch,
            stack_bytes: self.stack_bytes,
            dynamic_stack: self.dynamic_stack || callee.dynamic_stack,
            most_in_one_function: self.most_in_one_function.max(callee.most_in_one_function),
        }
    }

    /// The SGPRs to allocate. On gfx9, VCC, the XNACK mask and flat scratch follow the numbered ones in
    /// that order, and code must allow for XNACK.
    pub fn total_sgprs(&self, machine: Machine) -> u32 {
        let has_flat_scratch = self.uses_flat_scratch || machine.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let extra = match machine.has(Features::SGPR_POOL) {
            true if has_flat_scratch => 6,
            true => 4,
            false => 2 * u32::from(self.uses_vcc),
        };
        self.sgprs + extra
    }

    pub fn total_vgprs(&self, machine: Machine) -> u32 {
        total_vgprs(machine, self.vgprs, self.agprs)
    }

    pub fn has_stack(&self) -> bool {
        self.stack_bytes > 0 || self.dynamic_stack
    }
}

pub fn over_call_graph(codes: &[Code], calls: &Calls) -> SecondaryMap<FuncId, Usage> {
    let mut usages = SecondaryMap::new();
    codes.iter().for_each(|code| usages[code.id] = Usage::of(code, calls));
    for component in calls.graph.sccs() {
        let callees = component.iter().flat_map(|&func| calls.graph.callees(func));
        let below = callees
            .filter(|callee| !component.contains(callee))
            .map(|&callee| usages[callee].stack_bytes)
            .max();
        let bytes = component
            .iter()
            .map(|&func| usages[func].stack_bytes)
            .fold(below.unwrap_or(0), u32::saturating_add);
        component.iter().for_each(|&func| usages[func].stack_bytes = bytes);
    }
    calls.spread_up(&mut usages, Usage::merge);
    usages
}
