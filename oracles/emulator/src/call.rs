//! Calls a function that is not a kernel, as a compiled caller would, and takes its results.
//!
//! The emulator knows no IR types. A [`Convention`] tells it where each piece of each argument goes.

use wavecheck_isa::{Features, KernelDescriptor, Machine, Module, Reg, SgprInput};
use wavecheck_launch::{Launch, Space, buffer_address};

use crate::history::Location;
use crate::memory::{Data, MAX_STACK_BYTES, Memory, Place, Region, STACKS_ADDRESS, Write, stack_offset};
use crate::stop::Try;
use crate::vreg::lanes_of;
use crate::wave::{VectorOperand, Wave, slot};
use crate::word::{Word, low_bits};

/// Where a function under test returns to. No code lies there.
pub(crate) const RETURN_ADDRESS: u64 = Module::BASE - 0x1000;
/// The caller's regions on the stack, and its stack pointer, lie on multiples of this. None lies at 0.
const STACK_SPACING: usize = 256;

// The registers are those of AMDGPUUsage, "Non-Kernel Functions".
const STACK_BUFFER: Reg = Reg::sgprs(0, 4);
const LINK: Reg = Reg::sgprs(30, 2);
const STACK_POINTER: Reg = Reg::sgpr(32);
pub(crate) const WORK_ITEM_IDS: u16 = 31;
/// The hidden arguments are all that a call's kernel-argument segment holds, so its address serves for both.
const IMPLICIT_INPUTS: [(SgprInput, Reg); 7] = [
    (SgprInput::DispatchPtr, Reg::sgprs(4, 2)),
    (SgprInput::QueuePtr, Reg::sgprs(6, 2)),
    (SgprInput::KernargSegmentPtr, Reg::sgprs(8, 2)),
    (SgprInput::DispatchId, Reg::sgprs(10, 2)),
    (SgprInput::WorkgroupId(0), Reg::sgpr(12)),
    (SgprInput::WorkgroupId(1), Reg::sgpr(13)),
    (SgprInput::WorkgroupId(2), Reg::sgpr(14)),
];

/// How a function takes its arguments and gives its result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convention {
    /// The size of each argument in memory, and its pieces.
    pub arguments: Vec<(usize, Vec<Piece>)>,
    pub result: Returned,
    /// Whether the stack is reached by scratch instructions, and not through a buffer in `s[0:3]`.
    pub has_flat_scratch: bool,
    /// Supplies the float mode that the function expects.
    pub descriptor: KernelDescriptor,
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

/// The caller's side of one call.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub convention: &'a Convention,
    pub launch: &'a Launch,
}

impl Convention {
    /// A descriptor that gives a wave every register, and all the stack that it wants.
    pub(crate) fn unlimited_descriptor(&self) -> KernelDescriptor {
        KernelDescriptor {
            next_free_vgpr: u32::MAX,
            next_free_sgpr: u32::MAX,
            accum_offset: 256,
            enable_private_segment: true,
            uses_dynamic_stack: true,
            system_vgpr_workitem_id: 2,
            system_sgpr_workgroup_id_y: true,
            system_sgpr_workgroup_id_z: true,
            ..self.descriptor.clone()
        }
    }

    pub(crate) fn implicit_inputs(&self) -> Vec<(SgprInput, Reg)> {
        let stack = (!self.has_flat_scratch).then_some((SgprInput::PrivateSegmentBuffer, STACK_BUFFER));
        stack.into_iter().chain(IMPLICIT_INPUTS).collect()
    }
}

impl Piece {
    /// The bytes of its value that it has bits in.
    fn bytes(&self) -> std::ops::Range<usize> {
        self.first_bit / 8..(self.first_bit + self.bits as usize).div_ceil(8)
    }

    fn of(&self, value: &[u8]) -> Word {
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

impl Caller<'_> {
    /// The number, stack offset and size of each region on the stack. A result in memory is among them.
    fn stack_regions(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (launch, mut end) = (self.launch, STACK_SPACING);
        let result = launch.result_slot(0).filter(|_| self.convention.result == Returned::Memory);
        let regions = launch.numbered_regions().filter(move |&(number, region)| {
            region.space == Space::Stack || result.as_ref().is_some_and(|(result, _)| *result == number)
        });
        regions.map(move |(number, region)| {
            let (start, size) = (end, region.bytes.len() / launch.block_size() as usize);
            end = (start + size + 1).next_multiple_of(STACK_SPACING);
            (number, start, size)
        })
    }

    pub fn stack_address(self, number: usize) -> Option<u32> {
        self.stack_regions().find(|&(other, ..)| other == number).map(|(_, start, _)| start as u32)
    }

    fn stack_pointer(self) -> usize {
        let end = self.stack_regions().last().map_or(0, |(_, start, size)| start + size);
        (end + 1).next_multiple_of(STACK_SPACING)
    }

    pub fn check_stack(self) -> Result<(), String> {
        let pieces = self.convention.arguments.iter().map(|(_, pieces)| pieces.len()).sum::<usize>();
        match self.stack_pointer() + 4 * pieces <= MAX_STACK_BYTES as usize / 2 {
            true => Ok(()),
            false => Err(format!("the caller's stack is over the limit of {} bytes", MAX_STACK_BYTES / 2)),
        }
    }

    /// Sets up a wave that has its implicit inputs. `arguments` has each thread's in turn.
    pub fn enter(self, wave: &mut Wave, machine: Machine, arguments: &[Vec<Vec<u8>>]) -> Try {
        let (base, stack_pointer) = (STACKS_ADDRESS + stack_offset(wave), self.stack_pointer() as u32);
        // A kernel's prologue adds the wave's offset to the base of the stack.
        if !self.convention.has_flat_scratch {
            wave.poke(Reg::sgprs(0, 2), wave.peek(Reg::sgprs(0, 2)).with_field(0, 48, Word::known(base)));
        }
        if !machine.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            wave.poke(Reg::FLAT_SCRATCH, Word::known(base));
        }
        let scale = if self.convention.has_flat_scratch { 1 } else { machine.lanes() };
        wave.poke(STACK_POINTER, Word::known((stack_pointer * scale).into()));
        wave.poke(LINK, Word::known(RETURN_ADDRESS));

        // The lowest active lane comes last, so that an SGPR is left with its value.
        for lane in Vec::from_iter(lanes_of(wave.exec_bits)).into_iter().rev() {
            for ((_, pieces), value) in self.convention.arguments.iter().zip(&arguments[lane]) {
                for piece in pieces {
                    match (piece.home, piece.of(value)) {
                        (Home::Sgpr(index), word) => wave.poke(Reg::sgpr(index), word),
                        (Home::Vgpr(index), word) => wave.vectors[slot(Reg::vgpr(index))].set(lane, word),
                        (Home::Stack(at), word) => {
                            wave.store_private(lane, stack_pointer + at, 4, word.into())?
                        }
                    }
                }
            }
            for (number, start, size) in self.stack_regions() {
                let region = self.launch.region(number).expect("it is one of the launch's");
                if region.space != Space::Stack {
                    wave.vectors[slot(Reg::vgpr(0))].set(lane, Word::known(start as u64));
                }
                for (offset, &byte) in (start as u32..).zip(&region.bytes[lane * size..][..size]) {
                    wave.store_private(lane, offset, 1, Word::known(byte.into()).into())?;
                }
            }
        }
        Ok(())
    }

    /// Copies what the function has left in registers and on the stack to the launch's regions. While
    /// one byte is being explained, only what that comes from is read.
    pub fn take_results(self, wave: &mut Wave, memory: &mut Memory, lanes: u64) -> Try {
        let watched = memory.watched;
        let is_wanted = |address: u64| watched.is_none_or(|watched| watched == address);
        for lane in lanes_of(lanes) {
            for (number, start, size) in self.stack_regions() {
                let addresses = (buffer_address(number) + (lane * size) as u64..).zip(start..start + size);
                for (address, offset) in addresses.filter(|&(address, _)| is_wanted(address)) {
                    let byte = wave.load_private(lane, offset as u32, 1)?;
                    memory.store(wave, lane, Place::Global(address), 1, byte, Write::Plain)?;
                }
            }
            let (Returned::Registers(pieces), Some((number, range))) =
                (&self.convention.result, self.launch.result_slot(lane))
            else {
                continue;
            };
            let (first, mut result) =
                (buffer_address(number) + range.start as u64, Region::undefined(range.len() + 8));
            for piece in pieces {
                let (Home::Vgpr(index), start) = (piece.home, piece.first_bit / 8) else { continue };
                if piece.bytes().any(|offset| is_wanted(first + offset as u64)) {
                    let slots = wave.readable(VectorOperand::fixed(Reg::vgpr(index)))?;
                    wave.note_read(Location::Vector(Reg::vgpr(index)));
                    let (old, at) = (result.load(start, 8).word_at(0), piece.first_bit as u32 % 8);
                    result.store(
                        start,
                        8,
                        old.with_field(at, piece.bits, wave.lane_value(&slots, lane)).into(),
                    );
                }
            }
            let filled = pieces.iter().flat_map(Piece::bytes);
            for offset in filled.filter(|&offset| is_wanted(first + offset as u64)) {
                let byte: Data = result.load(offset, 1);
                memory.store(wave, lane, Place::Global(first + offset as u64), 1, byte, Write::Plain)?;
            }
        }
        Ok(())
    }

    /// The lanes that make the call.
    pub fn lanes(self) -> u64 {
        low_bits(self.launch.block_size()) & self.launch.exec.unwrap_or(u64::MAX)
    }
}
