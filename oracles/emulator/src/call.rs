//! Starts a function or a shader, as a compiled caller or the hardware would, and takes its results.

use wavecheck_isa::{Features, Machine, Module, Reg};
use wavecheck_launch::{Launch, Space, buffer_address};

use crate::convention::{Convention, Home, Piece, Returned, Role};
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
const LINK: Reg = Reg::sgprs(30, 2);
const STACK_POINTER: Reg = Reg::sgpr(32);
pub(crate) const WORK_ITEM_IDS: u16 = 31;

/// The caller's side of one call.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub convention: &'a Convention,
    pub launch: &'a Launch,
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
        let stack_pointer = self.stack_pointer() as u32;
        if let Role::Function { has_flat_scratch, .. } = self.convention.role {
            // A kernel's prologue adds the wave's offset to the base of the stack.
            let base = Word::known(STACKS_ADDRESS + stack_offset(wave));
            if !has_flat_scratch {
                wave.poke(Reg::sgprs(0, 2), wave.peek(Reg::sgprs(0, 2)).with_field(0, 48, base));
            }
            if !machine.has(Features::ARCHITECTED_FLAT_SCRATCH) {
                wave.poke(Reg::FLAT_SCRATCH, base);
            }
            let scale = if has_flat_scratch { 1 } else { machine.lanes() };
            wave.poke(STACK_POINTER, Word::known((stack_pointer * scale).into()));
            wave.poke(LINK, Word::known(RETURN_ADDRESS));
            wave.has_caller = true;
        }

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
    pub fn take_results(self, wave: &mut Wave, memory: &mut Memory) -> Try {
        // A lane that a shader has killed has no result.
        let lanes = self.lanes() & if self.is_shader() { wave.exec()? } else { u64::MAX };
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
                if piece.bytes().any(|offset| is_wanted(first + offset as u64)) {
                    let value = match piece.home {
                        Home::Vgpr(index) => {
                            let slots = wave.readable(VectorOperand::fixed(Reg::vgpr(index)))?;
                            wave.note_read(Location::Vector(Reg::vgpr(index)));
                            wave.lane_value(&slots, lane)
                        }
                        Home::Sgpr(index) => wave.scalar(Reg::sgpr(index))?,
                        Home::Stack(_) => continue,
                    };
                    let (start, at) = (piece.first_bit / 8, piece.first_bit as u32 % 8);
                    let old = result.load(start, 8).word_at(0);
                    result.store(start, 8, old.with_field(at, piece.bits, value).into());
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

    pub fn is_shader(self) -> bool {
        self.convention.role == Role::Shader
    }

    /// Whether it is done once the wave ends.
    pub fn ends_the_wave(self) -> bool {
        self.is_shader() && self.convention.result == Returned::Registers(Vec::new())
    }

    /// The lanes that make the call.
    pub fn lanes(self) -> u64 {
        low_bits(self.launch.block_size()) & self.launch.exec.unwrap_or(u64::MAX)
    }
}
