//! A function after register allocation.

use cranelift_entity::PrimaryMap;
use wavecheck_isa::{self as isa, Reg};

use super::{BlockId, Drain, RegSet, Symbol};

/// Physical code, which still lacks its frame, waits and hazard gaps.
#[derive(Clone, Debug, Default)]
pub struct Allocated {
    /// The blocks of the machine IR, under the same ids.
    pub blocks: PrimaryMap<BlockId, AllocatedBlock>,
    /// Every register that an operand, an inline-asm clobber or an inserted move mentions.
    pub used: RegSet,
    /// Those of them that the function itself may write.
    pub written: RegSet,
    /// VGPRs whose lanes hold spilled SGPRs, and so are written whatever EXEC is.
    pub lane_vgprs: Vec<Reg>,
    /// The size of the spill area for each lane.
    pub spill_bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct AllocatedBlock {
    pub items: Vec<Item>,
    pub terminators: Vec<isa::Inst>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Inst(isa::Inst),
    Asm(AllocatedAsm),
    /// Here the pin with this id has its value in these registers.
    PinMarker {
        id: u32,
        reg: Reg,
    },
    Drain(Drain),
    Address {
        dst: Reg,
        symbol: Symbol,
    },
    Spill(SpillAccess),
    Reload(SpillAccess),
}

/// Inline asm with its registers filled in.
#[derive(Clone, Debug)]
pub struct AllocatedAsm {
    pub text: String,
    pub inputs: Vec<Reg>,
    pub outputs: Vec<Reg>,
    pub clobbers: Vec<Reg>,
}

/// A move between one register and the spill area.
#[derive(Clone, Copy, Debug)]
pub struct SpillAccess {
    /// A VGPR or, where memory instructions reach them, an AGPR.
    pub reg: Reg,
    /// Bytes from the start of the spill area.
    pub offset: u32,
    /// The move covers inactive lanes too. Only such a move may change SCC.
    pub all_lanes: bool,
}
