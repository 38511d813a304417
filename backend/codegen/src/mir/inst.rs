//! Instructions, and what their operands demand of the allocator.

use wavecheck_ir::{FuncId, GlobalId};
use wavecheck_isa::{self as isa, Reg, RegFile};

use super::{Bank, Dword, RegSet, Tuple, Value};

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub operands: Vec<Operand>,
    /// Registers whose contents are lost. No operand gets one unless it is fixed there, except that
    /// a machine instruction, unlike inline asm, reads its inputs first.
    pub clobbers: Option<Box<RegSet>>,
    /// The instruction may be deleted if nothing uses the values that it defines.
    pub removable: bool,
    /// The next instruction reads the SCC, VCC or M0 that this one writes, and so keeps it alive.
    pub glued: bool,
    /// The line of the IR that it came from, or 0.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// A real instruction, complete but for the registers in its operands' slots.
    Machine(isa::Inst),
    /// Defines the values that arrive in fixed registers. It comes first in the function.
    Entry,
    /// Uses the values that leave in fixed registers. It comes last in its block.
    Exit,
    /// Inline asm.
    Asm(Vec<AsmPiece>),
    /// Copies its second operand to its first, which asks for particular registers.
    Pin(Pin),
    /// Copies a scalar dword, its second operand, to each lane of its first.
    Broadcast,
    /// Waits until every earlier memory operation of these kinds is complete.
    Drain(Drain),
    /// Defines an SGPR pair as a symbol's address. It changes SCC.
    Address(Symbol),
}

/// Kinds of memory operation that a fence, or an atomic's ordering, waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drain {
    /// Vector loads, atomics that return a value, and cache invalidations.
    pub loads: bool,
    /// Vector stores, other atomics, and cache write-backs.
    pub stores: bool,
    /// LDS operations and scalar loads.
    pub lds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Function(FuncId),
    /// A variable in the global or the constant address space.
    Global(GlobalId),
}

/// A stretch of an inline-asm body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AsmPiece {
    Text(String),
    /// The registers of the operand with this index.
    Operand(usize),
}

/// A request that a value live in particular registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The pin's rank among those of its module, in the order of the IR text.
    pub id: u32,
    pub file: RegFile,
    /// The first register, as the IR gives it, however far out of range.
    pub first: i64,
}

/// Dwords that must lie in consecutive registers, aligned as the target requires.
///
/// A use may hold constants, undefined or repeated dwords and, in a vector place, scalar values. A
/// definition holds fresh values of its place's bank.
#[derive(Clone, Debug)]
pub struct Operand {
    pub dwords: Tuple,
    pub role: Role,
    pub place: Place,
    /// Which operand of an [`Op::Machine`] receives the registers. Its modifiers and half are kept.
    pub slot: Option<u8>,
    /// Every register's number is below this, where an encoding or inline asm reaches only some.
    pub limit: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// A use that starts at the same register as the definition with this index.
    TiedUse(u8),
    /// Written after every use is read, so it may share registers with them.
    Def,
    /// Shares registers with no use but one that is tied to it.
    EarlyDef,
}

/// Where an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    In(RegFile),
    /// VGPRs or, where the target has them, AGPRs.
    AnyVector,
    Fixed(Reg),
}

impl Inst {
    pub fn new(op: Op, operands: Vec<Operand>) -> Self {
        Self { op, operands, clobbers: None, removable: false, glued: false, line: 0 }
    }

    /// Pins `source`, giving `result`, a fresh vector tuple of the same length. Both are empty if the
    /// value fills no tuple, so that the pin is only reported.
    pub fn pin(pin: Pin, result: Tuple, source: Tuple) -> Self {
        let operands = vec![
            Operand::new(Role::Def, result, Place::AnyVector),
            Operand::new(Role::Use, source, Place::AnyVector),
        ];
        Self::new(Op::Pin(pin), operands)
    }

    pub fn is_pin(&self) -> bool {
        matches!(self.op, Op::Pin(_))
    }

    pub fn is_asm(&self) -> bool {
        matches!(self.op, Op::Asm(_))
    }

    /// The operands in registers of one bank, each with its index.
    pub fn operands_in(&self, bank: Bank) -> impl Iterator<Item = (usize, &Operand)> + Clone {
        self.operands.iter().enumerate().filter(move |(_, operand)| operand.place.bank() == bank)
    }

    /// Every dword that the instruction reads.
    pub fn uses(&self) -> impl Iterator<Item = Dword> {
        self.operands.iter().filter(|operand| !operand.role.is_def()).flat_map(Operand::parts)
    }

    /// Every dword that the instruction defines.
    pub fn defs(&self) -> impl Iterator<Item = Dword> {
        self.operands.iter().filter(|operand| operand.role.is_def()).flat_map(Operand::parts)
    }
}

impl Operand {
    pub fn new(role: Role, dwords: Tuple, place: Place) -> Self {
        Self { dwords, role, place, slot: None, limit: u16::MAX }
    }

    pub fn in_slot(self, slot: u8) -> Self {
        Self { slot: Some(slot), ..self }
    }

    pub fn below(self, limit: u16) -> Self {
        Self { limit, ..self }
    }

    pub fn parts(&self) -> impl Iterator<Item = Dword> {
        self.dwords.iter().copied()
    }

    /// The dwords that are values, each with its offset in the tuple.
    pub fn values(&self) -> impl Iterator<Item = (u8, Value)> {
        self.parts().zip(0..=u8::MAX).filter_map(|(dword, offset)| Some((offset, dword.value()?)))
    }
}

impl Role {
    pub fn is_def(self) -> bool {
        matches!(self, Self::Def | Self::EarlyDef)
    }
}

impl Place {
    pub const SGPR: Place = Place::In(RegFile::Sgpr);
    pub const VGPR: Place = Place::In(RegFile::Vgpr);
    pub const AGPR: Place = Place::In(RegFile::Agpr);

    /// Whether the operand may be in a file.
    pub fn admits(self, candidate: RegFile) -> bool {
        match self {
            Self::In(file) | Self::Fixed(Reg { file, .. }) => file == candidate,
            Self::AnyVector => candidate != RegFile::Sgpr,
        }
    }

    pub fn fixed(self) -> Option<Reg> {
        match self {
            Self::Fixed(reg) => Some(reg),
            Self::In(_) | Self::AnyVector => None,
        }
    }

    pub fn bank(self) -> Bank {
        match self {
            Self::In(file) | Self::Fixed(Reg { file, .. }) => Bank::of(file),
            Self::AnyVector => Bank::Vector,
        }
    }
}
