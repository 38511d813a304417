//! Moves between registers and the frame, which need no free register.

use wavecheck_isa::Operand::{Imm, Off};
use wavecheck_isa::{Inst, Machine, Modifiers, Opcode, Operand, Reg, Salu, Space, Width};

use super::Frame;
use crate::abi::{FRAME_POINTER, STACK_POINTER};
use crate::finish::Item;

/// The largest offset that every target's scratch and buffer instructions take.
const MAX_OFFSET: u32 = 4095;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

#[derive(Clone, Copy)]
pub struct Slots {
    pub machine: Machine,
    pub buffer: Option<Reg>,
    pub base: Option<Reg>,
    pub moves_stack_pointer: bool,
    pub frame_bytes: u32,
}

pub fn push<const N: usize>(out: &mut Vec<Item>, opcode: impl Into<Opcode>, operands: [Operand; N]) {
    out.push(Item::Inst(Inst::new(opcode, operands)));
}

impl Slots {
    pub fn new(frame: &Frame, machine: Machine, frame_bytes: u32) -> Self {
        Self {
            machine,
            buffer: frame.stack_buffer,
            base: frame.base(),
            moves_stack_pointer: frame.moves_stack_pointer(),
            frame_bytes,
        }
    }

    /// So many bytes for each lane, in the units of the stack pointer.
    pub fn scaled(&self, bytes: u32) -> i64 {
        i64::from(bytes) * if self.buffer.is_some() { self.machine.lanes().into() } else { 1 }
    }

    /// The first instruction in wave32, and the second in wave64.
    pub fn by_wave(&self, opcodes: [Salu; 2]) -> Salu {
        opcodes[usize::from(self.machine.lanes() == 64)]
    }

    /// Inactive lanes are reached by inverting EXEC, which changes SCC.
    pub fn spill(
        &self,
        out: &mut Vec<Item>,
        direction: Direction,
        reg: Reg,
        offset: u32,
        all_lanes: bool,
        is_scc_live: impl FnOnce() -> bool,
    ) {
        if !all_lanes {
            return self.transfer_keeping(out, direction, reg, offset, offset > MAX_OFFSET && is_scc_live());
        }
        for _ in 0..2 {
            self.transfer(out, direction, reg, offset);
            push(out, self.by_wave([Salu::NotB32, Salu::NotB64]), [self.machine.exec().into(); 2]);
        }
    }

    /// Moves the active lanes of one register. It may change SCC.
    pub fn transfer(&self, out: &mut Vec<Item>, direction: Direction, reg: Reg, offset: u32) {
        self.transfer_keeping(out, direction, reg, offset, false);
    }

    /// A distant slot is reached by moving the base there and back. An entry point, which has no
    /// base, borrows whichever pointer it has no use for.
    fn transfer_keeping(
        &self,
        out: &mut Vec<Item>,
        direction: Direction,
        reg: Reg,
        offset: u32,
        keeps_scc: bool,
    ) {
        match self.base {
            base if offset <= MAX_OFFSET => out.push(self.access(direction, reg, base, offset)),
            Some(base) => {
                add_to(out, base, self.scaled(offset), keeps_scc);
                out.push(self.access(direction, reg, Some(base), 0));
                add_to(out, base, -self.scaled(offset), keeps_scc);
            }
            None => {
                let idle = if self.moves_stack_pointer { FRAME_POINTER } else { STACK_POINTER };
                push(out, Salu::MovB32, [idle.into(), Imm(self.scaled(offset))]);
                out.push(self.access(direction, reg, Some(idle), 0));
            }
        }
    }

    fn access(&self, direction: Direction, reg: Reg, base: Option<Reg>, offset: u32) -> Item {
        let (data, base) = (Operand::Reg(reg), base.map(Operand::Reg));
        let opcode = |space| match direction {
            Direction::Load => Opcode::load(space, Width::B32),
            Direction::Store => Opcode::store(space, Width::B32),
        };
        let inst = match (self.buffer, direction) {
            (Some(buffer), _) => {
                Inst::new(opcode(Space::Buffer), [data, Off, buffer.into(), base.unwrap_or(Imm(0))])
            }
            (None, Direction::Load) => Inst::new(opcode(Space::Scratch), [data, Off, base.unwrap_or(Off)]),
            (None, Direction::Store) => Inst::new(opcode(Space::Scratch), [Off, data, base.unwrap_or(Off)]),
        };
        Item::Inst(inst.with_mods(Modifiers { offset: offset as i32, ..Modifiers::default() }))
    }
}

/// The register and the amount are even, so SCC can pass through bit 0 of their sum.
fn add_to(out: &mut Vec<Item>, reg: Reg, amount: i64, keeps_scc: bool) {
    push(out, if keeps_scc { Salu::AddcU32 } else { Salu::AddI32 }, [reg.into(), reg.into(), Imm(amount)]);
    if keeps_scc {
        push(out, Salu::Bitcmp1B32, [reg.into(), Imm(0)]);
        push(out, Salu::Bitset0B32, [reg.into(), Imm(0)]);
    }
}

#[cfg(test)]
mod tests {
    use wavecheck_isa::{Exprs, Target};

    use super::*;

    fn distant_reload(is_scc_live: bool) -> Vec<String> {
        let machine = Target::GFX942.into();
        let mut out = Vec::new();
        let slots = Slots::new(&Frame::default(), machine, 0);
        slots.spill(&mut out, Direction::Load, Reg::vgpr(1), 8192, false, || is_scc_live);
        let text = |item: Item| match item {
            Item::Inst(inst) => inst.display(machine, &Exprs::default()).to_string(),
            other => panic!("{other:?}"),
        };
        out.into_iter().map(text).collect()
    }

    #[test]
    fn a_distant_slot_keeps_scc_only_if_it_is_live() {
        let restores =
            |code: Vec<String>| code.iter().filter(|line| line.starts_with("s_bitcmp1_b32 s32")).count();
        assert_eq!([false, true].map(distant_reload).map(restores), [0, 2]);
    }
}
