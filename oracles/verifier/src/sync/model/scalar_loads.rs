//! Finds scalar loads of memory that an acquire may have changed.
//!
//! No acquire invalidates the scalar cache, so AMDGPUUsage allows scalar loads only of memory that cannot
//! change during the launch. If the IR loads no such memory but the launch's own, then after an acquire
//! every scalar load must be through a pointer that the kernel started with, or relative to its code.

use std::collections::BTreeSet;

use wavecheck_isa::{Control, Opcode, Reg, RegFile, Role, SgprInput, Space};

use super::Checker;
use super::state::States;
use crate::dataflow::{Analysis, solve};
use crate::facts::ordering::Scope;
use crate::program::Flow;

/// The registers that may hold something computed from such a pointer.
#[derive(Clone, Default)]
struct Carriers {
    regs: BTreeSet<(RegFile, u16)>,
    /// Whether the stack may.
    has_spilled: bool,
}

struct Pointers<'a>(&'a Checker<'a>, &'a States);

pub(super) fn check(checker: &Checker, states: &States) -> Vec<usize> {
    // Within a workgroup, a compiler can see every store that an acquire may bring.
    let acquires =
        checker.repertoire.operations.iter().any(|operation| operation.acquire.scope >= Scope::Agent);
    let Some(kernel) = checker.routine.kernel.filter(|_| acquires && !checker.repertoire.has_invariant_loads)
    else {
        return Vec::new();
    };
    let mut entry = Carriers::default();
    for (input, reg) in kernel.descriptor.sgpr_inputs(checker.program.machine.target) {
        if matches!(input, SgprInput::KernargSegmentPtr | SgprInput::DispatchPtr | SgprInput::QueuePtr) {
            entry.regs.extend(dwords(reg));
        }
    }
    solve(&mut Pointers(checker, states), checker.blocks, entry).into_iter().flatten().collect()
}

fn dwords(reg: Reg) -> impl Iterator<Item = (RegFile, u16)> {
    reg.indices().map(move |index| (reg.file, index))
}

impl Analysis for Pointers<'_> {
    type State = Carriers;
    type Output = Vec<usize>;

    fn step(&mut self, carriers: &mut Carriers, inst: usize, found: &mut Vec<usize>) -> bool {
        let (program, step) = (self.0.program, &self.0.program.steps[inst]);
        let is_carried = |reg| dwords(reg).any(|dword| carriers.regs.contains(&dword));
        let reads_one = step.reads().any(|access| access.operand.is_some() && is_carried(access.reg));
        let carries = match (step.opcode(), step.opcode().space()) {
            (Opcode::Load(_), Some(Space::Scalar)) => {
                let is_after_acquire = self.1.around(inst).is_some_and(|[before, _]| before.has_acquired);
                if is_after_acquire
                    && !step.reg_as(Role::Base).is_some_and(is_carried)
                    && !program.is_in_asm(inst)
                {
                    found.push(inst);
                }
                false
            }
            (Opcode::Store(_), Some(Space::Scratch | Space::Buffer)) => {
                carriers.has_spilled |= reads_one;
                false
            }
            (Opcode::Load(_), Some(Space::Scratch | Space::Buffer)) => carriers.has_spilled,
            (_, Some(_)) => false,
            (opcode, None) => reads_one || opcode == Control::Getpc.into() || step.flow == Flow::Call,
        };
        for access in step.writes() {
            // Other lanes of a vector register keep what they have.
            match carries {
                true => carriers.regs.extend(dwords(access.reg)),
                false if access.reg.is_scalar() => {
                    dwords(access.reg).for_each(|it| _ = carriers.regs.remove(&it))
                }
                false => {}
            }
        }
        true
    }

    fn join(&self, carriers: &mut Carriers, other: &Carriers) -> bool {
        let before = (carriers.regs.len(), carriers.has_spilled);
        carriers.regs.extend(&other.regs);
        carriers.has_spilled |= other.has_spilled;
        before != (carriers.regs.len(), carriers.has_spilled)
    }
}
