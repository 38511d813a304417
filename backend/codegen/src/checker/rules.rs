//! What must hold of each instruction and block on its own.

use cranelift_entity::EntitySet;
use wavecheck_isa::{Implicit, Reg};

use super::{Flaw, Violation};
use crate::mir::{
    Allocation, Bank, BlockId, Edit, Function, Inst, InstAllocation, Location, Op, Operand, Role,
};

pub fn check(function: &Function, allocation: &Allocation) -> Result<(), Violation> {
    let reached_by_lanes = reached_by_lanes(function);
    for ((id, block), allocated) in function.blocks.iter().zip(allocation.blocks.values()) {
        let has_own_lanes = reached_by_lanes.contains(id);
        let mut rules =
            Rules { function, lane_vgprs: &allocation.lane_vgprs, has_own_lanes, stashed: Vec::new() };
        for (index, (inst, allocated)) in block.insts.iter().zip(&allocated.insts).enumerate() {
            rules.inst(inst, allocated).map_err(|flaw| flaw.at(function, id, Some(index)))?;
        }
        rules.end(&allocated.exit).map_err(|flaw| flaw.at(function, id, None))?;
    }
    Ok(())
}

fn reached_by_lanes(function: &Function) -> EntitySet<BlockId> {
    let mut reached = EntitySet::new();
    let mut pending = vec![BlockId::ENTRY];
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(&function.blocks[block].logical_succs);
        }
    }
    reached
}

struct Rules<'a> {
    function: &'a Function,
    lane_vgprs: &'a [Reg],
    /// EXEC is known to hold the lanes that are logically in this block.
    has_own_lanes: bool,
    /// The lane VGPRs whose contents are on the stack.
    stashed: Vec<Reg>,
}

impl Rules<'_> {
    fn inst(&mut self, inst: &Inst, allocated: &InstAllocation) -> Result<(), Flaw> {
        allocated.before.iter().try_for_each(|&edit| self.edit(edit))?;
        for (index, (operand, &reg)) in inst.operands.iter().zip(&allocated.regs).enumerate() {
            if !self.is_well_placed(operand, reg) {
                return Err(Flaw::Misplaced { operand: index, reg });
            }
            check_sharing(inst, &allocated.regs, index)?;
            if matches!(inst.op, Op::Exit) && self.lane_vgprs.iter().any(|lanes| lanes.overlaps(reg)) {
                return Err(Flaw::Reserved(Location::Reg(reg)));
            }
            if operand.role.is_def() && !inst.is_pin() {
                self.spares_lanes(|lanes| lanes.overlaps(reg))?;
            }
        }
        inst.clobbers.iter().try_for_each(|clobbers| self.spares_lanes(|lanes| clobbers.overlaps(lanes)))?;
        self.has_own_lanes &= !writes_exec(inst);
        allocated.after.iter().try_for_each(|&edit| self.edit(edit))
    }

    fn end(&mut self, exit: &[Edit]) -> Result<(), Flaw> {
        exit.iter().try_for_each(|&edit| self.edit(edit))?;
        if self.stashed.is_empty() { Ok(()) } else { Err(Flaw::LanesAway) }
    }

    fn is_well_placed(&self, operand: &Operand, reg: Reg) -> bool {
        let target = self.function.machine.target;
        usize::from(reg.dwords) == operand.dwords.len()
            && operand.place.admits(reg.file)
            && match (operand.place.fixed(), operand.role) {
                (Some(fixed), _) => reg.index == fixed.index,
                // The result that it is tied to may be fixed anywhere.
                (None, Role::TiedUse(_)) => true,
                (None, _) => {
                    reg.index.is_multiple_of(target.tuple_alignment(reg.file, reg.dwords))
                        && reg.end() <= operand.limit.min(target.addressable(reg.file))
                        && !self.function.reserved.overlaps(reg)
                }
            }
    }

    fn edit(&mut self, edit: Edit) -> Result<(), Flaw> {
        match edit {
            Edit::Move { to, from } => {
                if from.location().is_some_and(|from| from.bank() != to.bank()) {
                    return Err(Flaw::WrongBank);
                }
                from.location().into_iter().try_for_each(|from| self.is_reachable(from))?;
                self.write(to)
            }
            Edit::Swap(first, second) => {
                [first, second].into_iter().try_for_each(|reg| self.write(Location::Reg(reg)))
            }
            Edit::Stash(index) => {
                let reg = self.lane_vgprs.get(index as usize).filter(|reg| !self.stashed.contains(reg));
                self.stashed.push(*reg.ok_or(Flaw::LanesAway)?);
                Ok(())
            }
            Edit::Unstash(index) => {
                let position =
                    self.stashed.iter().position(|reg| self.lane_vgprs.get(index as usize) == Some(reg));
                self.stashed.swap_remove(position.ok_or(Flaw::LanesAway)?);
                Ok(())
            }
        }
    }

    fn write(&self, to: Location) -> Result<(), Flaw> {
        if to.bank() == Bank::Vector && !self.has_own_lanes {
            return Err(Flaw::WrongExec);
        }
        match to {
            Location::Reg(reg) => self.spares_lanes(|lanes| lanes == reg),
            // A stash overwrites these slots in lanes that may be elsewhere.
            Location::Stack(slot) if (slot as usize) < self.lane_vgprs.len() => Err(Flaw::Reserved(to)),
            _ => self.is_reachable(to),
        }
    }

    /// A lane slot needs its VGPR to exist, and not to be stashed.
    fn is_reachable(&self, location: Location) -> Result<(), Flaw> {
        let Location::Lane(slot) = location else { return Ok(()) };
        let vgpr = self.lane_vgprs.get((slot / self.function.machine.lanes()) as usize);
        if vgpr.is_some_and(|vgpr| !self.stashed.contains(vgpr)) { Ok(()) } else { Err(Flaw::LanesAway) }
    }

    fn spares_lanes(&self, is_written: impl Fn(Reg) -> bool) -> Result<(), Flaw> {
        match self.lane_vgprs.iter().find(|&&reg| is_written(reg) && !self.stashed.contains(&reg)) {
            Some(&reg) => Err(Flaw::Reserved(Location::Reg(reg))),
            None => Ok(()),
        }
    }
}

/// Checks what one operand's registers may have in common with the others', and with the clobbers.
fn check_sharing(inst: &Inst, regs: &[Reg], index: usize) -> Result<(), Flaw> {
    let (operand, reg) = (&inst.operands[index], regs[index]);
    let is_exposed = match operand.role {
        Role::TiedUse(def) if regs[usize::from(def)].part(0) != reg.part(0) => {
            return Err(Flaw::BrokenTie { operand: index });
        }
        Role::TiedUse(_) => false,
        Role::Use => inst.is_asm(),
        Role::Def | Role::EarlyDef => true,
    };
    let is_clobbered = inst.clobbers.as_ref().is_some_and(|clobbers| clobbers.overlaps(reg));
    if is_exposed && is_clobbered && operand.place.fixed().is_none() {
        return Err(Flaw::Clobbered { operand: index });
    }
    let must_be_apart = |other: &Operand| match (operand.role, other.role) {
        (Role::Def | Role::EarlyDef, Role::Def | Role::EarlyDef) => true,
        (Role::EarlyDef, Role::TiedUse(def)) => usize::from(def) != index,
        (role, _) => role == Role::EarlyDef,
    };
    let mut others = inst.operands.iter().zip(regs).enumerate().filter(|&(other, _)| other != index);
    match others.find(|(_, (other, other_reg))| must_be_apart(other) && other_reg.overlaps(reg)) {
        Some((other, _)) => Err(Flaw::Overlap(index, other)),
        None => Ok(()),
    }
}

fn writes_exec(inst: &Inst) -> bool {
    let Op::Machine(inst) = &inst.op else { return false };
    inst.info().implicit_writes.contains(Implicit::EXEC)
        || inst.specs().any(|(operand, spec)| {
            spec.is_written() && operand.reg().is_some_and(|reg| reg.overlaps(Reg::EXEC))
        })
}
