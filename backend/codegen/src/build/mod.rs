//! Builds machine IR from operations on dwords, integers and floats. It knows nothing of LLVM IR.
//!
//! No analysis decides what is scalar: an operation runs on the scalar unit if it can and none of
//! its operands is in a vector register. Constants are folded on the way, and each dword carries a
//! bound on its width, which removes most extensions. Whatever turns out unused is deleted later,
//! so an operation may compute more than its caller wants.

mod alu;
mod bits;
mod blocks;
mod boolean;
mod convert;
mod divide;
mod elementary;
mod float;
mod integer;
mod memory;
mod opcodes;
mod overflow;
mod sync;
mod word;

use cranelift_entity::SecondaryMap;
use wavecheck_isa::{self as isa, Machine, Reg};

pub use alu::Source;
pub(crate) use alu::sources;
pub use blocks::Departure;
pub use boolean::{Bool, Logic, Mask};
pub use elementary::Base;
pub use float::{Float, FloatOp, Format};
pub use integer::{Int, Shift, Sign};
pub use memory::{Access, Address, Memory};
pub use overflow::Checked;
pub use sync::SyncScope;
pub use word::WordOp;

use crate::mir::{self, Bank, BlockId, Dword, Inst, Op, Operand, Tuple};

pub const ZERO: Dword = Dword::Const(0);
/// Stands in a template where the allocator will write registers.
pub const PLACEHOLDER: isa::Operand = isa::Operand::Reg(Reg::vgpr(0));

pub struct Builder {
    pub machine: Machine,
    /// The line of the IR that new instructions come from.
    pub line: u32,
    /// The loop depth of new blocks.
    pub loop_depth: u32,
    pub flushes_single_denormals: bool,
    /// The buffer that holds the stack, on a target that needs one.
    pub stack_buffer: Option<Reg>,
    function: mir::Function,
    current: BlockId,
    jumps: SecondaryMap<BlockId, blocks::Jumps>,
    widths: SecondaryMap<mir::Value, u8>,
}

impl Builder {
    /// Starts a function with an empty entry block.
    pub fn new(machine: Machine) -> Self {
        let mut function = mir::Function::new(machine);
        let current = function.blocks.push(mir::Block::default());
        Self {
            machine,
            line: 0,
            loop_depth: 0,
            flushes_single_denormals: false,
            stack_buffer: None,
            function,
            current,
            jumps: SecondaryMap::new(),
            widths: SecondaryMap::with_default(32),
        }
    }

    pub fn finish(mut self) -> mir::Function {
        self.write_jumps();
        mir::remove_dead_code(&mut self.function);
        self.function
    }

    /// Dwords that have yet to be defined.
    pub fn fresh(&mut self, bank: Bank, dwords: usize) -> Tuple {
        self.function.new_tuple(bank, dwords)
    }

    pub fn push(&mut self, inst: Inst) {
        self.leave_closed_block();
        self.function.blocks[self.current].insts.push(Inst { line: self.line, ..inst });
    }

    /// Completes the [`Op::Entry`] that starts the function.
    pub fn set_entry_operands(&mut self, operands: Vec<Operand>) {
        self.function.blocks[BlockId::from_u32(0)].insts[0].operands = operands;
    }

    /// Adds an instruction that has an effect, and mentions no value.
    pub fn effect(&mut self, inst: isa::Inst) {
        self.machine_inst(inst, Vec::new(), false);
    }

    pub fn machine_inst(&mut self, template: isa::Inst, operands: Vec<Operand>, removable: bool) {
        self.push(Inst { removable, ..Inst::new(Op::Machine(template), operands) });
    }

    /// Says that the next instruction reads a special register which the last one wrote.
    pub fn glue(&mut self) {
        let last = self.last_inst();
        (last.glued, last.removable) = (true, true);
    }

    /// Keeps the last instruction, whether or not its results are used.
    pub fn keep(&mut self) {
        let last = self.last_inst();
        (last.glued, last.removable) = (false, false);
    }

    fn last_inst(&mut self) -> &mut Inst {
        self.function.blocks[self.current].insts.last_mut().expect("an instruction was just added")
    }

    /// A bound on how many of a dword's low bits can be set.
    pub fn width(&self, dword: Dword) -> u32 {
        match dword {
            Dword::Const(bits) => 32 - bits.leading_zeros(),
            _ => dword.value().map_or(32, |value| self.widths[value].into()),
        }
    }

    /// Records such a bound.
    pub fn with_width(&mut self, dword: Dword, width: u32) -> Dword {
        if let Some(value) = dword.value().filter(|_| width < self.width(dword)) {
            self.widths[value] = width as u8;
        }
        dword
    }
}

/// Whether any of the dwords is in a vector register.
pub fn is_vector(dwords: &[Dword]) -> bool {
    dwords.iter().any(|dword| matches!(dword, Dword::Vector(_)))
}
