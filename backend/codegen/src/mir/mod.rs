//! Machine IR: selected instructions in SSA form, before register allocation.
//!
//! # Values
//!
//! Every [`Value`] is one dword. An operand lists the dwords that it needs in consecutive registers,
//! so building or slicing a tuple takes no instruction, and each part has a live range of its own.
//!
//! # Control flow
//!
//! Blocks belong to two graphs. The wave follows the *linear* graph, over which scalar values are
//! live. Each lane follows the *logical* graph, over which vector values are live. In either graph a
//! definition dominates its uses, and a block that feeds a PHI has one successor.
//!
//! Throughout a block that mentions vector values, EXEC holds exactly the lanes that are logically
//! in it, and no instruction writes another lane. So a vector copy or spill is right anywhere in
//! such a block. EXEC changes in blocks that are in the linear graph alone, and which therefore
//! never receive one.
//!
//! SCC, VCC, M0 and EXEC are never allocated. Instructions name them directly, and the code that the
//! allocator inserts preserves them.

mod allocated;
mod allocation;
mod dead_code;
mod display;
mod inst;
mod reg_set;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use wavecheck_isa::{self as isa, Machine};

pub use allocated::{Allocated, AllocatedAsm, AllocatedBlock, Item, SpillAccess};
pub use allocation::{Allocation, BlockAllocation, Edit, InstAllocation, Location, Source};
pub use dead_code::remove_dead_code;
pub use inst::{AsmPiece, Drain, Inst, Op, Operand, Pin, Place, Role, Symbol};
pub use reg_set::RegSet;

/// A function. Its blocks are in layout order, with the entry first.
#[derive(Clone, Debug)]
pub struct Function {
    pub machine: Machine,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Registers that the allocator leaves alone, such as the stack pointer. A value is in one only
    /// for an instruction that fixes it there.
    pub reserved: RegSet,
    value_count: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "bb");

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub insts: Vec<Inst>,
    /// The closing branches or return. They mention no values.
    pub terminators: Vec<isa::Inst>,
    /// Where the wave can go next.
    pub linear_succs: SmallVec<[BlockId; 2]>,
    /// Where a lane can go next.
    pub logical_succs: SmallVec<[BlockId; 2]>,
    pub loop_depth: u32,
}

/// One dword that depends on the predecessor, in the graph of `result`'s bank.
#[derive(Clone, Debug)]
pub struct Phi {
    pub result: Dword,
    pub inputs: SmallVec<[(BlockId, Dword); 2]>,
}

/// The identity of one dword in SSA form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// Whether a value is held once for the wave, or once for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bank {
    /// In an SGPR.
    Scalar,
    /// In a VGPR or an AGPR.
    Vector,
}

/// One dword of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dword {
    Scalar(Value),
    Vector(Value),
    /// Bits that are put in a register wherever one is needed.
    Const(u32),
    /// Any register will do, whatever it holds.
    Undef,
}

/// The dwords of an operand or of an IR value, lowest first.
pub type Tuple = SmallVec<[Dword; 4]>;

impl Function {
    pub fn new(machine: Machine) -> Self {
        Self { machine, blocks: PrimaryMap::new(), reserved: RegSet::default(), value_count: 0 }
    }

    /// A value that has yet to be defined.
    pub fn new_dword(&mut self, bank: Bank) -> Dword {
        self.value_count += 1;
        Dword::new(bank, Value(self.value_count - 1))
    }

    pub fn new_tuple(&mut self, bank: Bank, dwords: usize) -> Tuple {
        (0..dwords).map(|_| self.new_dword(bank)).collect()
    }

    /// One more than the highest value number.
    pub fn value_count(&self) -> usize {
        self.value_count as usize
    }
}

impl Block {
    /// The successors in the graph over which values of `bank` are live.
    pub fn succs(&self, bank: Bank) -> &[BlockId] {
        match bank {
            Bank::Scalar => &self.linear_succs,
            Bank::Vector => &self.logical_succs,
        }
    }
}

impl Bank {
    pub const ALL: [Bank; 2] = [Self::Scalar, Self::Vector];

    pub fn of(file: isa::RegFile) -> Self {
        match file {
            isa::RegFile::Sgpr => Self::Scalar,
            isa::RegFile::Vgpr | isa::RegFile::Agpr => Self::Vector,
        }
    }
}

impl Dword {
    pub fn new(bank: Bank, value: Value) -> Self {
        match bank {
            Bank::Scalar => Self::Scalar(value),
            Bank::Vector => Self::Vector(value),
        }
    }

    pub fn value(self) -> Option<Value> {
        match self {
            Self::Scalar(value) | Self::Vector(value) => Some(value),
            Self::Const(_) | Self::Undef => None,
        }
    }

    pub fn bank(self) -> Option<Bank> {
        match self {
            Self::Scalar(_) => Some(Bank::Scalar),
            Self::Vector(_) => Some(Bank::Vector),
            Self::Const(_) | Self::Undef => None,
        }
    }
}
