//! What the last stage is given: physical code with its frames, and what each entry point asks of the hardware.

use wavecheck_ir::FuncId;
use wavecheck_isa::{Inst, Reg};

use crate::mir::{AllocatedAsm, Drain, RegSet, Symbol};

/// One defined function. Its name, linkage, attributes and kernel arguments are read from the IR.
#[derive(Clone, Debug)]
pub struct Function {
    pub id: FuncId,
    /// In layout order, the entry first. A branch's label operand is an index into this list. A block
    /// falls into the next unless it ends in `s_branch`, `s_endpgm` or a return.
    pub blocks: Vec<Block>,
    /// Registers that count as used although no instruction may name them, such as clobbers.
    pub used: RegSet,
    /// Its own stack frame, in bytes for each lane.
    pub frame_bytes: u32,
    /// Whether it has an `alloca` of a size that is not constant.
    pub dynamic_stack: bool,
    /// Present for a kernel or a shader.
    pub entry: Option<Entry>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// Vector registers have their true numbers, up to 1023. Branches come last in a block.
    Inst(Inst),
    Asm(AllocatedAsm),
    /// Waits until every earlier memory operation of these kinds is complete.
    Drain(Drain),
    /// Puts a symbol's address in an aligned SGPR pair. It changes SCC.
    Address {
        dst: Reg,
        symbol: Symbol,
    },
    /// Here the pin with this id has its value in these registers.
    PinMarker {
        id: u32,
        reg: Reg,
    },
}

/// The state in which the hardware starts a wave, worked out once while arguments are lowered.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub inputs: Inputs,
    /// How many dimensions of work-item id are delivered, from 1 to 3.
    pub workitem_dimensions: u8,
    /// Dwords at the start of the kernel's arguments that are preloaded into user SGPRs.
    pub preloaded_dwords: u8,
    /// User SGPRs, preloaded arguments and a shader's `inreg` arguments included.
    pub user_sgprs: u16,
    /// All SGPRs and architectural VGPRs that are initialised, whether or not they are read.
    pub dispatch_sgprs: u16,
    pub dispatch_vgprs: u16,
    /// A pixel shader's `SPI_PS_INPUT_ENA` and `SPI_PS_INPUT_ADDR`.
    pub ps_input_enable: u32,
    pub ps_input_addr: u32,
    /// Whether hidden arguments follow the explicit ones.
    pub hidden_arguments: bool,
    /// The LDS that it and its callees allocate statically.
    pub lds_bytes: u32,
}

/// The user and system SGPRs that a descriptor enables, in the order the hardware fills them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs {
    pub private_segment_buffer: bool,
    pub dispatch_ptr: bool,
    pub queue_ptr: bool,
    pub kernarg_segment_ptr: bool,
    pub dispatch_id: bool,
    pub flat_scratch_init: bool,
    pub workgroup_id: [bool; 3],
    /// The wave's offset into the private segment or, with architected flat scratch, the segment itself.
    pub private_segment: bool,
}
