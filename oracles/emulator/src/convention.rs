//! How code that has no HSA descriptor is started, and where it leaves its result.
//!
//! The emulator knows no IR types. A [`Convention`] tells it where each piece of each argument goes.

use wavecheck_isa::{KernelDescriptor, Reg, SgprInput};

use crate::word::Word;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convention {
    pub role: Role,
    /// The size of each argument in memory, and its pieces. A kernel's have none.
    pub arguments: Vec<(usize, Vec<Piece>)>,
    pub result: Returned,
    /// What it gets in SGPRs besides its arguments.
    pub inputs: Vec<(SgprInput, Reg)>,
    pub stack_source: Option<StackSource>,
    /// Supplies its float mode, stack and LDS. It gets every register, whatever this says.
    pub descriptor: KernelDescriptor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is called, and returns to the address in `s[30:31]`.
    Function {
        /// Whether the stack is reached by scratch instructions, and not through a buffer in `s[0:3]`.
        has_flat_scratch: bool,
        /// Whether `v31` holds the work-item ids.
        takes_ids: bool,
    },
    /// It gets its arguments in registers, and ends the wave. If it has a result, it runs on past its last
    /// instruction instead, into an epilogue that the driver would append.
    Shader,
    /// A kernel for another OS than HSA, with the offset of each argument and then of the hidden ones.
    Kernel {
        offsets: Vec<usize>,
        hidden_offset: usize,
        /// Whether the counts of workgroups, of all threads and of a workgroup's threads come first, in three
        /// dimensions each, as in LLVM's `SI::KernelInputOffsets`.
        starts_with_grid: bool,
    },
}

/// Where an entry point finds the base of the stacks, if neither a user SGPR nor a relocation gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackSource {
    /// These SGPRs hold the first two dwords of the resource.
    Sgprs(Reg),
    /// These SGPRs point to the resource.
    Pointer(Reg),
    /// PAL's global information table has it. An SGPR holds the low half of the table's address, and the high
    /// half is the program counter's unless it is given (`GlobalTable` in AMDGPUUsage, "AMDPAL").
    GlobalTable { low: Reg, high: Option<u32> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returned {
    Registers(Vec<Piece>),
    /// In the caller's stack, at an address that the caller passes in `v0`.
    Memory,
}

/// Up to 32 bits of a value, which take a register or a stack slot to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Where it lies in the value, as that is laid out in memory.
    pub first_bit: usize,
    pub bits: u32,
    pub extension: Extension,
    pub home: Home,
}

/// What fills the rest of a piece's dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Undefined,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Sgpr(u16),
    Vgpr(u16),
    /// So many bytes past the stack pointer.
    Stack(u32),
}

impl Piece {
    /// The bytes of its value that it has bits in.
    pub(crate) fn bytes(&self) -> std::ops::Range<usize> {
        self.first_bit / 8..(self.first_bit + self.bits as usize).div_ceil(8)
    }

    pub(crate) fn of(&self, value: &[u8]) -> Word {
        let bytes = value.iter().skip(self.first_bit / 8).take(5).rev();
        let bits =
            Word::known(bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> (self.first_bit % 8));
        match self.extension {
            Extension::Undefined => Word::UNDEFINED.with_field(0, self.bits, bits),
            Extension::Zero => bits.low(self.bits),
            Extension::Sign => bits.signed(self.bits),
        }
        .low(32)
    }
}
