//! Stack frames: what allocated code needs before it is a function.
//!
//! The stack grows upwards. A frame holds the arguments that came on the stack, the function's own
//! objects, the allocator's spills, and last the registers that it saves for its caller. An entry
//! point's frame starts at address 0. Any other starts at the caller's stack pointer, which a
//! function that moves it keeps in the frame pointer.

mod jumps;
mod prologue;
mod slots;

use wavecheck_ir::FuncId;
use wavecheck_isa::{self as isa, Control, Implicit, Machine, Opcode, Reg};

use crate::abi::{Dispatch, FRAME_POINTER, STACK_ALIGN, STACK_POINTER};
use crate::error::{Error, ErrorKind, Result};
use crate::finish;
use crate::mir::{Allocated, AllocatedBlock, Item, RegSet, SpillAccess};
use prologue::Saves;
use slots::{Direction, Slots};

/// No private address has more bits.
pub const STACK_ADDRESS_BITS: u32 = 24;
/// The most that a lane can have on the targets with least, a little under 128 KiB.
const MAX_OBJECT_BYTES: u64 = 131_056;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Present for an entry point.
    pub dispatch: Option<Dispatch>,
    /// The buffer that holds the stack, on a target that needs one.
    pub stack_buffer: Option<Reg>,
    pub makes_calls: bool,
    /// It allocates stack as it runs.
    pub is_dynamic: bool,
    object_bytes: u32,
}

impl Frame {
    /// The register that says where the frame starts, unless that is at 0.
    pub fn base(&self) -> Option<Reg> {
        self.dispatch.is_none().then_some(if self.moves_stack_pointer() {
            FRAME_POINTER
        } else {
            STACK_POINTER
        })
    }

    /// Whether the stack goes on past the frame, so that the stack pointer must be at its end.
    fn moves_stack_pointer(&self) -> bool {
        self.makes_calls || self.is_dynamic
    }

    /// The offset of a new object.
    pub fn allocate(&mut self, bytes: u64, align: u64) -> Result<u32> {
        let offset = u64::from(self.object_bytes).next_multiple_of(align);
        if offset.saturating_add(bytes) > MAX_OBJECT_BYTES {
            return Err(Error::new(
                ErrorKind::DoesNotFit,
                format!("a stack frame of over {MAX_OBJECT_BYTES} bytes"),
            ));
        }
        self.object_bytes = (offset + bytes) as u32;
        Ok(offset as u32)
    }

    /// The registers that the allocator must leave alone.
    pub fn reserved(&self) -> RegSet {
        [Some(STACK_POINTER), self.moves_stack_pointer().then_some(FRAME_POINTER), self.stack_buffer]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Whether part of a register must keep its value throughout the function.
    pub fn depends_on(&self, reg: Reg) -> bool {
        let mut needed =
            [self.moves_stack_pointer().then_some(STACK_POINTER), self.base(), self.stack_buffer]
                .into_iter()
                .flatten();
        needed.any(|needed| needed.overlaps(reg))
    }

    /// Adds the prologue and the epilogue, and turns spills into instructions.
    pub fn complete(mut self, id: FuncId, machine: Machine, code: Allocated) -> finish::Function {
        let spill_start = self.object_bytes.next_multiple_of(4);
        let saves = self
            .dispatch
            .is_none()
            .then(|| Saves::new(&self, machine, &code, spill_start + code.spill_bytes));
        let end = saves.as_ref().map_or(spill_start + code.spill_bytes, Saves::end);
        let frame_bytes = if self.moves_stack_pointer() { end.next_multiple_of(STACK_ALIGN) } else { end };
        let slots = Slots::new(&self, machine, frame_bytes);

        let mut prologue = Vec::new();
        match &saves {
            Some(saves) => saves.write_prologue(&slots, &mut prologue),
            None => prologue::set_up_stack(&mut self, &slots, &mut prologue),
        }
        let mut blocks = Vec::with_capacity(code.blocks.len());
        for (_, block) in code.blocks {
            let mut items = std::mem::take(&mut prologue);
            let returns = block.terminators.iter().any(|inst| inst.opcode == Opcode::Control(Control::Setpc));
            let terminators = lower_items(block, &slots, spill_start, &mut items);
            if let Some(saves) = saves.as_ref().filter(|_| returns) {
                saves.write_epilogue(&slots, &mut items);
            }
            blocks.push((items, terminators));
        }
        let entry = self.dispatch.map(|dispatch| dispatch.entry);
        finish::Function {
            id,
            blocks: jumps::tidy(blocks),
            used: code.used,
            frame_bytes,
            dynamic_stack: self.is_dynamic,
            entry,
        }
    }
}

/// Appends a block's items, and gives back its terminators.
fn lower_items(
    block: AllocatedBlock,
    slots: &Slots,
    spill_start: u32,
    out: &mut Vec<finish::Item>,
) -> Vec<isa::Inst> {
    let AllocatedBlock { items, terminators } = block;
    out.reserve(items.len() + terminators.len());
    let mut items = items.into_iter();
    while let Some(item) = items.next() {
        let mut spill = |direction, access: SpillAccess| {
            let is_scc_live = || is_scc_read(items.as_slice(), &terminators);
            slots.spill(
                out,
                direction,
                access.reg,
                spill_start + access.offset,
                access.all_lanes,
                is_scc_live,
            );
        };
        match item {
            Item::Spill(access) => spill(Direction::Store, access),
            Item::Reload(access) => spill(Direction::Load, access),
            Item::Inst(inst) => out.push(finish::Item::Inst(inst)),
            Item::Asm(asm) => out.push(finish::Item::Asm(asm)),
            Item::Drain(drain) => out.push(finish::Item::Drain(drain)),
            Item::Address { dst, symbol } => out.push(finish::Item::Address { dst, symbol }),
            Item::PinMarker { id, reg } => out.push(finish::Item::PinMarker { id, reg }),
        }
    }
    terminators
}

/// Whether the rest of a block reads SCC before writing it. It is never live between blocks.
fn is_scc_read(items: &[Item], terminators: &[isa::Inst]) -> bool {
    let insts = items.iter().filter_map(|item| if let Item::Inst(inst) = item { Some(inst) } else { None });
    let mut infos = insts.chain(terminators).map(isa::Inst::info);
    let first = infos.find(|info| (info.implicit_reads | info.implicit_writes).contains(Implicit::SCC));
    first.is_some_and(|info| info.implicit_reads.contains(Implicit::SCC))
}
