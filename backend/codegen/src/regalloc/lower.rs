//! Writes an allocation into its function, giving physical code.

use std::fmt::Write;

use wavecheck_isa::{self as isa, Reg, RegFile, Salu, VInt, VLane};

use crate::mir::{
    Allocated, AllocatedAsm, AllocatedBlock, Allocation, AsmPiece, Edit, Function, Inst, Item, Location, Op,
    Source, SpillAccess,
};

pub fn lower(function: &Function, allocation: &Allocation) -> Allocated {
    let code = Allocated { lane_vgprs: allocation.lane_vgprs.clone(), ..Allocated::default() };
    let mut lowering = Lowering { code, items: Vec::new(), lanes: function.machine.lanes() };
    for (block, allocated) in function.blocks.values().zip(allocation.blocks.values()) {
        lowering.items.reserve(block.insts.len());
        for (inst, allocated) in block.insts.iter().zip(&allocated.insts) {
            lowering.edits(&allocated.before);
            lowering.inst(inst, &allocated.regs);
            lowering.edits(&allocated.after);
        }
        lowering.edits(&allocated.exit);
        let items = std::mem::take(&mut lowering.items);
        lowering.code.blocks.push(AllocatedBlock { items, terminators: block.terminators.clone() });
    }
    let mut code = lowering.code;
    code.used.insert_all(&code.written);
    code
}

struct Lowering {
    code: Allocated,
    items: Vec<Item>,
    lanes: u32,
}

impl Lowering {
    fn inst(&mut self, inst: &Inst, regs: &[Reg]) {
        for (operand, &reg) in inst.operands.iter().zip(regs) {
            let is_written = operand.role.is_def() && !matches!(inst.op, Op::Entry | Op::Pin(_));
            if is_written { &mut self.code.written } else { &mut self.code.used }.insert(reg);
        }
        match &inst.op {
            Op::Machine(template) => self.items.push(Item::Inst(fill(template, inst, regs))),
            Op::Asm(pieces) => {
                inst.clobbers.iter().for_each(|clobbers| self.code.written.insert_all(clobbers));
                self.items.push(Item::Asm(fill_asm(pieces, inst, regs)));
            }
            Op::Pin(pin) => self.items.extend(regs.first().map(|&reg| Item::PinMarker { id: pin.id, reg })),
            Op::Broadcast => self.copy(regs[0], regs[1].into()),
            Op::Drain(drain) => self.items.push(Item::Drain(*drain)),
            Op::Address(symbol) => self.items.push(Item::Address { dst: regs[0], symbol: *symbol }),
            Op::Entry | Op::Exit => {}
        }
    }

    fn edits(&mut self, edits: &[Edit]) {
        for &edit in edits {
            match edit {
                Edit::Move { to, from } => self.transfer(to, from),
                Edit::Swap(first, second) => {
                    self.code.written.insert(second);
                    self.emit(VInt::SwapB32, first, &[second.into()]);
                }
                Edit::Stash(index) => {
                    self.access(Item::Spill, self.code.lane_vgprs[index as usize], index, true)
                }
                Edit::Unstash(index) => {
                    self.access(Item::Reload, self.code.lane_vgprs[index as usize], index, true)
                }
            }
        }
    }

    fn transfer(&mut self, to: Location, from: Source) {
        match (to, from) {
            (Location::Reg(to), Source::Const(bits)) => {
                self.copy(to, isa::Operand::Imm((bits as i32).into()))
            }
            (Location::Reg(to), Source::At(Location::Reg(from))) => self.copy(to, from.into()),
            (Location::Reg(to), Source::At(Location::Lane(slot))) => {
                let (vgpr, lane) = self.lane(slot);
                self.emit(VLane::Readlane, to, &[vgpr.into(), lane]);
            }
            (Location::Lane(slot), Source::At(Location::Reg(from))) => {
                let (vgpr, lane) = self.lane(slot);
                self.emit(VLane::Writelane, vgpr, &[from.into(), lane]);
            }
            (Location::Reg(to), Source::At(Location::Stack(slot))) => {
                self.code.written.insert(to);
                self.access(Item::Reload, to, slot, false);
            }
            (Location::Stack(slot), Source::At(Location::Reg(from))) => {
                self.access(Item::Spill, from, slot, false)
            }
            _ => unreachable!("the resolver passes every copy into a slot through a register"),
        }
    }

    fn copy(&mut self, to: Reg, from: isa::Operand) {
        let opcode: isa::Opcode = match (to.file, from.reg().map(|reg| reg.file)) {
            (RegFile::Sgpr, _) => Salu::MovB32.into(),
            (RegFile::Vgpr, Some(RegFile::Agpr)) => VInt::AccvgprRead.into(),
            (RegFile::Vgpr, _) => VInt::MovB32.into(),
            (RegFile::Agpr, Some(RegFile::Agpr)) => VInt::AccvgprMov.into(),
            (RegFile::Agpr, _) => VInt::AccvgprWrite.into(),
        };
        self.emit(opcode, to, &[from]);
    }

    fn emit(&mut self, opcode: impl Into<isa::Opcode>, to: Reg, sources: &[isa::Operand]) {
        self.code.written.insert(to);
        let operands = std::iter::once(to.into()).chain(sources.iter().copied());
        self.items.push(Item::Inst(isa::Inst::new(opcode, operands)));
    }

    fn access(&mut self, item: fn(SpillAccess) -> Item, reg: Reg, slot: u32, all_lanes: bool) {
        self.code.spill_bytes = self.code.spill_bytes.max(4 * (slot + 1));
        self.items.push(item(SpillAccess { reg, offset: 4 * slot, all_lanes }));
    }

    /// The VGPR and the lane of a scalar slot.
    fn lane(&self, slot: u32) -> (Reg, isa::Operand) {
        (self.code.lane_vgprs[(slot / self.lanes) as usize], isa::Operand::Imm((slot % self.lanes).into()))
    }
}

fn fill(template: &isa::Inst, inst: &Inst, regs: &[Reg]) -> isa::Inst {
    let mut filled = template.clone();
    for (operand, &reg) in inst.operands.iter().zip(regs) {
        if let Some(slot) = operand.slot.map(|slot| &mut filled.operands[usize::from(slot)]) {
            *slot = Reg { half: slot.reg().and_then(|placeholder| placeholder.half), ..reg }.into();
        }
    }
    filled
}

fn fill_asm(pieces: &[AsmPiece], inst: &Inst, regs: &[Reg]) -> AllocatedAsm {
    let mut text = String::new();
    for piece in pieces {
        match piece {
            AsmPiece::Text(piece) => text.push_str(piece),
            AsmPiece::Operand(index) => _ = write!(text, "{}", regs[*index]),
        }
    }
    let having = |is_def: bool| {
        let operands = inst.operands.iter().zip(regs);
        operands.filter(|(operand, _)| operand.role.is_def() == is_def).map(|(_, &reg)| reg).collect()
    };
    let clobbers = inst.clobbers.iter().flat_map(|clobbers| clobbers.iter()).collect();
    AllocatedAsm { text, inputs: having(false), outputs: having(true), clobbers }
}
