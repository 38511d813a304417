//! The operations that a wave runs, and their operands.

use std::ops::Range;
use std::sync::Arc;

use wavecheck_emulator::inline::Body;
use wavecheck_isa::Reg;
use wavecheck_isa::matrix::Role;
use wavecheck_isa::probe::Probe;
use wavecheck_numerics::{Product, ProductMode};

use super::{Label, Signature, Slot, Slots};
use crate::exec::NamedBarrier;
use crate::promise::Claim;
use crate::scalar::{Flags, Kernel, MAX_OPERANDS, Operation};

/// One step of all active lanes. Only the branches at the end of the list leave a block.
// A tag of its own is quicker to dispatch on than one hidden in a field.
#[repr(u8)]
pub(crate) enum Op {
    Compute(Compute),
    Copy(Move),
    /// Assembles a scalar from bits of others.
    Gather {
        result: Slot,
        pieces: Box<[Piece]>,
    },
    Query {
        result: Slot,
        query: Query,
    },
    /// Undefined behaviour, so described, unless the rule holds.
    Require {
        value: Slot,
        rule: Rule,
        violation: &'static str,
    },
    /// Poisons `result` unless it points into the same object as `base`.
    InBounds {
        result: Slot,
        base: Slot,
    },
    Claim(Claim),
    /// Puts one of the code's contracts in force until the running function returns.
    Enter(usize),
    /// What follows is in new instances of the function's alias scopes.
    RenewScopes,
    /// Records the dwords of a pinned value.
    Pin {
        number: u32,
        dwords: Box<[Slot]>,
    },

    Load(Box<Access>),
    Store(Box<Access>),
    Atomic(Box<Atomic>),
    /// Copies from a pointer, or else repeats a byte.
    Transfer {
        to: Slot,
        from: Slot,
        length: Slot,
        may_overlap: bool,
    },
    /// Copies a tile between global memory and LDS.
    Tensor {
        descriptor: Box<[Slot; 20]>,
        is_load: bool,
    },
    BufferAddress(Box<BufferAddress>),
    Alloca {
        result: Slot,
        count: Slot,
        size: u64,
    },
    Lifetime {
        pointer: Slot,
        starts: bool,
    },
    StackRestore(Slot),
    Fence,
    BarrierSignal,
    BarrierWait,
    NamedBarrier(NamedBarrier),

    /// Nothing that follows can be relied on, for the reason given.
    Guess(&'static str),
    /// Compiled code may branch on this value, or address by it, though the IR does neither.
    MaySteer(Slot),
    /// What follows depends on which lanes run together, and the IR does not settle that here.
    InIrreducibleCycle,
    /// Undefined behaviour, so described, unless every lane of the wave is active.
    RequireAllLanes(&'static str),
    /// The IR settles what follows only if these lanes are active.
    GuessUnless(Company),
    /// Activates every lane of the wave, until the next `OwnLanes`.
    AllLanes,
    OwnLanes,
    Shuffle(Box<Shuffle>),
    /// Each lane sends `source` to the lane that `address` names within its `window` lanes.
    Scatter {
        result: Slot,
        source: Slot,
        address: Slot,
        window: u32,
    },
    Transpose(Box<Transpose>),
    FirstLane {
        result: Slot,
        source: Slot,
    },
    Ballot {
        result: Slot,
        condition: Slot,
    },
    /// Folds the active lanes, lowest first, onto `start` if there is one.
    Reduce {
        result: Slot,
        source: Slot,
        start: Option<Slot>,
        operation: Operation,
    },
    Matrix(Box<Matrix>),
    Probe(Box<ProbeCall>),
    Asm(Box<AsmCall>),

    /// Arguments and results are passed in rows that belong to no function.
    Call {
        target: Slot,
        signature: Signature,
        /// What the call itself promises.
        contract: Option<usize>,
    },
    /// The function under test has come back to its caller.
    Returned,
    /// Ends the active lanes' part in the kernel, from any depth of calls.
    EndProgram,
    /// Ends the part of the lanes in which this is false.
    Kill(Slot),
    Jump(Edge),
    Branch {
        condition: Slot,
        edges: [Edge; 2],
    },
    /// The cases are sorted, and index the edges. The first edge is the default.
    Switch {
        value: Slot,
        cases: Box<[(u128, u32)]>,
        edges: Box<[Edge]>,
    },
    Return,
}

#[derive(Debug)]
pub(crate) struct Compute {
    pub operation: Operation,
    pub result: u32,
    /// The first row of each operand, and past them that of the first again.
    pub operands: [u32; MAX_OPERANDS],
    /// The vectorised form, if there is one for these types and flags.
    pub kernel: Option<Kernel>,
    /// The bits in the first operand and in the result.
    pub widths: [u32; 2],
}

impl Compute {
    pub fn new(operation: Operation, result: u32, operands: [u32; MAX_OPERANDS]) -> Self {
        let widths = [operation.types[0].bits(), operation.result.bits()];
        let is_plain = !operation.flags.intersects(Flags::RELAXED) && widths.iter().all(|&bits| bits <= 64);
        Self { operation, result, operands, kernel: operation.function.kernel.filter(|_| is_plain), widths }
    }
}

/// A copy of one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub to: u32,
    pub from: u32,
}

#[derive(Debug)]
pub(crate) struct Edge {
    /// The PHIs' copies, in an order that is safe.
    pub moves: Box<[Move]>,
    pub target: Label,
}

/// `length` bits from bit `from` of a row, which go to bit `at` of the result, within one row of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub row: u32,
    pub from: u32,
    pub length: u32,
    pub at: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Query {
    WorkitemId(usize),
    WorkgroupId(usize),
    /// Each with the workgroups that a cluster has along that axis.
    ClusterId(usize, u32),
    IdInCluster(usize, u32),
    WaveId,
    LaneId,
    /// The address that the next alloca would get.
    NextAlloca,
    /// This dword of the address of the thread's outputs.
    Outputs(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Company {
    WholeWave,
    /// All four of each quad that has an active lane.
    WholeQuads,
    /// All four of each quad that has a live lane are alive, though perhaps on another path.
    LiveQuads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    True,
    NotPoison,
    /// No bit of it stems from `undef`.
    Defined,
    Uniform,
}

/// The bytes that a load, store or atomic touches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub pointer: Slot,
    pub size: usize,
    pub align: u64,
    /// Lanes in which this is false touch nothing, and load zero.
    pub guard: Option<Slot>,
}

#[derive(Debug)]
pub(crate) struct Access {
    pub location: Location,
    /// Each scalar, with its offset in bytes.
    pub fields: Vec<(Slot, usize)>,
    /// The bytes that no field covers.
    pub padding: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Atomic {
    pub location: Location,
    pub old: Slot,
    /// Takes the old value and the operands. An atomic load has none.
    pub update: Option<Operation>,
    pub operands: [Slot; 2],
    pub family: Family,
    /// Whether anything reads `old`.
    pub is_used: bool,
}

/// Atomic updates of one family give the same final value in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Commuting(&'static str),
    /// Only if their operands are equal.
    Repeated(&'static str),
    /// Only if no order can round.
    FloatSum,
}

/// Works out where `size` bytes of a buffer lie, and whether they are in its range.
#[derive(Debug)]
pub(crate) struct BufferAddress {
    pub pointer: Slot,
    pub in_range: Slot,
    pub descriptor: Slot,
    pub index: Option<Slot>,
    pub offset: Slot,
    pub scalar_offset: Slot,
    pub constant_offset: u32,
    pub size: u32,
    pub kind: BufferKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    Plain,
    /// The compiler is told that the buffer may be swizzled. The whole access has so many bytes.
    Swizzled(u32),
    /// `s.buffer.load`, which reads only the base, the stride and the size from its descriptor.
    Scalar,
}

/// Each lane takes a value from where `pick` says.
#[derive(Debug)]
pub(crate) struct Shuffle {
    pub result: Slot,
    pub source: Slot,
    pub old: Slot,
    pub pick: Picker,
    pub controls: [Slot; 4],
    /// What to take in place of an inactive lane.
    pub if_inactive: Pick,
}

/// Takes a lane and its values of the controls.
pub(crate) type Picker = fn(u32, [u32; 4]) -> Pick;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Lane(u32),
    Old,
    Zero,
    Open,
}

#[derive(Debug)]
pub(crate) struct Transpose {
    pub results: Vec<Slot>,
    pub sources: Vec<Slot>,
    pub origin: Origin,
}

/// The lane and element that a lane's element comes from.
pub(crate) type Origin = fn(usize, usize) -> (usize, usize);

#[derive(Debug)]
pub(crate) struct Matrix {
    pub product: Arc<Product>,
    pub mode: ProductMode,
    /// The dwords of each operand.
    pub operands: Vec<(Role, Vec<Slot>)>,
    pub results: Vec<Slot>,
    /// Whether the bits of a result that the instruction does not write are C's.
    pub keeps_c: bool,
}

#[derive(Debug)]
pub(crate) struct ProbeCall {
    pub probe: Probe,
    /// The dwords of each of its operands.
    pub operands: Vec<Slots>,
}

/// Inline asm of real instructions, with each dword of its operands in a register.
pub(crate) struct AsmCall {
    pub body: Body,
    /// With the bits of the dword that the operand has.
    pub inputs: Vec<(Reg, Slot, u32)>,
    pub outputs: Vec<(Reg, Slot)>,
    /// The input registers that reach memory only as LDS addresses, each with the registers that the body
    /// computes from it.
    pub addresses: Vec<(Reg, Vec<Reg>)>,
}
