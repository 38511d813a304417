//! Memory instructions.

mod address;
mod atomic;
mod bulk;
mod irregular;
mod resource;
mod scalar;
mod tensor;
mod to_lds;

use std::ops::Range;

use wavecheck_isa::{Half, LdsPair, PairOp, Reg, Role, Space, Transfer, Width};

pub(crate) use resource::stack_resource;

use super::{Decoded, Decoder, operation};
use crate::memory::{Data, Memory, Place, Write};
use crate::stop::Try;
use crate::vreg::lanes_of;
use crate::wave::{Counter, Counters, VectorOperand, Wave};
use crate::word::Word;
use address::{Addresses, Addressing, counts_stores};

/// One execution of a vector memory instruction.
struct Access<'a, 'm> {
    wave: &'a mut Wave,
    memory: &'a mut Memory<'m>,
    space: Space,
    addresses: Addresses,
    /// The counters of the memories that some lane has read.
    read_from: Counters,
}

impl<'a, 'm> Access<'a, 'm> {
    #[inline(always)]
    fn new(addressing: &Addressing, wave: &'a mut Wave, memory: &'a mut Memory<'m>) -> Try<Self> {
        let lanes = wave.exec()?;
        Self::in_lanes(addressing, lanes, wave, memory)
    }

    #[inline(always)]
    fn in_lanes(
        addressing: &Addressing,
        lanes: u64,
        wave: &'a mut Wave,
        memory: &'a mut Memory<'m>,
    ) -> Try<Self> {
        let addresses = addressing.resolve(wave, memory, lanes)?;
        Ok(Self { wave, memory, space: addressing.space, addresses, read_from: Counters::NONE })
    }

    /// Does something in each lane, and notes the lane in any fault.
    #[inline(always)]
    fn each_lane(&mut self, mut action: impl FnMut(&mut Self, usize) -> Try) -> Try {
        for lane in lanes_of(self.addresses.lanes) {
            action(self, lane).map_err(|fault| fault.in_lane(lane))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn place(&mut self, lane: usize, skip: u32, size: u32) -> Try<Place> {
        let place = self.addresses.place(self.wave, lane, skip, size)?;
        let counter = if matches!(place, Place::Lds(_)) { Counter::Lds } else { Counter::Vector };
        self.read_from = self.read_from.with(counter);
        Ok(place)
    }

    /// Loads `size` bytes that start `skip` bytes into a lane's access.
    #[inline(always)]
    fn load(&mut self, lane: usize, skip: u32, size: u32) -> Try<Data> {
        let (mut data, piece) = (Data::default(), self.addresses.piece_size().min(size));
        for start in (0..size).step_by(piece as usize) {
            let place = self.place(lane, skip + start, piece)?;
            let part = self.memory.load(self.wave, lane, place, piece)?;
            data = if piece == size { part } else { data.with(8 * start, part.word_at(0)) };
        }
        Ok(data)
    }

    #[inline(always)]
    fn store(&mut self, lane: usize, skip: u32, size: u32, data: Data) -> Try {
        let piece = self.addresses.piece_size().min(size);
        for start in (0..size).step_by(piece as usize) {
            let place = self.place(lane, skip + start, piece)?;
            let part = if piece == size { data } else { data.word_at(8 * start).into() };
            self.memory.store(self.wave, lane, place, piece, part, Write::Plain)?;
        }
        Ok(())
    }

    /// Counts the instruction, which returns nothing.
    fn finish_store(self) {
        let mut counters =
            if matches!(self.space, Space::Lds | Space::Flat) { Counter::Lds.into() } else { Counters::NONE };
        if self.space != Space::Lds && counts_stores(self.wave) {
            counters = counters.with(Counter::Vector);
        }
        self.wave.issue(counters);
    }

    /// Counts the instruction, and puts its result out of bounds until a wait covers it. A flat load
    /// raises two counters, but only those of the memories that it read need cover it.
    fn finish_load(self, reg: Reg) -> Try {
        self.wave.issue(match self.space {
            Space::Lds => Counter::Lds.into(),
            Space::Flat => Counters::from(Counter::Lds).with(Counter::Vector),
            _ => Counter::Vector.into(),
        });
        self.wave.start_load(reg, self.addresses.lanes, self.read_from, self.memory.line)
    }

    /// Up to four registers in one lane.
    #[inline(always)]
    fn get(&self, slots: &Range<usize>, lane: usize) -> Data {
        let mut data = Data::default();
        for (dword, register) in (0..4).zip(&self.wave.vectors[slots.clone()]) {
            data = data.with(32 * dword, register.get(lane));
        }
        data
    }

    #[inline(always)]
    fn set(&mut self, slots: &Range<usize>, lane: usize, data: Data) {
        for (dword, register) in (0..4).zip(&mut self.wave.vectors[slots.clone()]) {
            register.set(lane, data.word_at(32 * dword));
        }
    }

    /// The stack offset, if the access is of whole dwords at the same one in every lane.
    fn spill_offset(&mut self, addressing: &Addressing, width: Width) -> Try<Option<u32>> {
        let is_candidate = addressing.is_uniform() && width.bytes() >= 4 && !self.memory.is_hosted();
        Ok(match lanes_of(self.addresses.lanes).next().filter(|_| is_candidate) {
            Some(lane) => match self.place(lane, 0, 4)? {
                Place::Private(offset) if offset % 4 == 0 => Some(offset),
                _ => None,
            },
            None => None,
        })
    }
}

impl Decoder<'_> {
    pub(super) fn load(&self, transfer: Transfer) -> Decoded {
        match transfer.space {
            Space::Scalar | Space::ScalarBuffer => self.scalar_load(transfer),
            space => self.vector_load(transfer, self.addressing(space, transfer.width.bytes())?),
        }
    }

    pub(super) fn store(&self, transfer: Transfer) -> Decoded {
        match transfer.space {
            Space::Scalar | Space::ScalarBuffer => self.scalar_store(transfer),
            space => self.vector_store(transfer, self.addressing(space, transfer.width.bytes())?),
        }
    }

    fn vector_load(&self, Transfer { width, half, .. }: Transfer, addressing: Addressing) -> Decoded {
        let destination = with_half(self.vector(0, width.dwords())?, half);
        // With error correction, a 16-bit load clears the other half (CDNA3 guide, 9.1.6), so code that may
        // run either way can count on nothing there. The reference runs inline asm without it.
        let keeps_other_half =
            !self.module.may_have_sramecc || self.module.asm_region_of(self.index).is_some();
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let reg = access.wave.resolve(destination);
            let slots = access.wave.slots(reg)?;
            if let Some(offset) = access.spill_offset(&addressing, width)? {
                access.wave.reload(access.addresses.lanes, offset, slots)?;
            } else if width.bytes() < 4 {
                access.each_lane(|access, lane| {
                    let value = extend(access.load(lane, 0, width.bytes())?, width);
                    let register = &mut access.wave.vectors[slots.start];
                    let old = if keeps_other_half {
                        register.get(lane)
                    } else {
                        register.get(lane) & Word::UNDEFINED
                    };
                    register.set(lane, half.map_or(value, |half| old.with_field(shift(half), 16, value)));
                    Ok(())
                })?;
            } else if !access.try_load_all(&slots) {
                access.each_lane(|access, lane| {
                    access.load(lane, 0, width.bytes()).map(|data| access.set(&slots, lane, data))
                })?;
            }
            access.finish_load(reg)
        })
    }

    fn vector_store(&self, Transfer { width, half, .. }: Transfer, addressing: Addressing) -> Decoded {
        let source = self.vector(self.position(Role::Data), width.dwords())?;
        let half = (width.bytes() < 4).then(|| half.or(source.reg.half).unwrap_or(Half::Lo));
        let source = with_half(source, half);
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let slots = access.wave.readable(source)?;
            if let Some(offset) = access.spill_offset(&addressing, width)? {
                access.wave.spill(access.addresses.lanes, offset, slots)?;
            } else if width.bytes() < 4 || !access.try_store_all(&slots) {
                access.each_lane(|access, lane| {
                    let data = access.get(&slots, lane);
                    access.store(
                        lane,
                        0,
                        width.bytes(),
                        half.map_or(data, |half| data.word_at(shift(half)).into()),
                    )
                })?;
            }
            access.finish_store();
            Ok(())
        })
    }

    pub(super) fn lds_pair(&self, LdsPair { op, width, stride64 }: LdsPair) -> Decoded {
        let (size, dwords) = (width.bytes(), width.dwords());
        let mut addressing = self.addressing(Space::Lds, size)?;
        let unit = size * if stride64 { 64 } else { 1 };
        let skips = [u32::from(addressing.offset as u8) * unit, u32::from(self.inst.mods.offset1) * unit];
        addressing.offset = 0;
        let destination = (op != PairOp::Store).then(|| self.vector(0, 2 * dwords)).transpose()?;
        let sources = self.positions(Role::Data).map(|position| self.vector(position, dwords));
        let sources = sources.collect::<Decoded<Vec<_>>>()?;
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let reg = destination.map(|operand| access.wave.resolve(operand));
            let results = reg.map_or(Ok(0..0), |reg| access.wave.slots(reg))?;
            let mut data = [0..0, 0..0];
            for (slots, &source) in data.iter_mut().zip(&sources) {
                *slots = access.wave.readable(source)?;
            }
            access.each_lane(|access, lane| {
                let mut old = Data::default();
                for (skip, bit) in skips.into_iter().zip([0, 8 * size]).filter(|_| op != PairOp::Store) {
                    old = old.with(bit, access.load(lane, skip, size)?.word_at(0));
                }
                for (skip, slots) in skips.into_iter().zip(&data).filter(|_| op != PairOp::Load) {
                    access.store(lane, skip, size, access.get(slots, lane))?;
                }
                access.set(&results, lane, old);
                Ok(())
            })?;
            access.finish(reg)
        })
    }
}

impl Access<'_, '_> {
    /// Finishes an instruction that may or may not return something.
    fn finish(self, result: Option<Reg>) -> Try {
        match result {
            Some(reg) => return self.finish_load(reg),
            None => self.finish_store(),
        }
        Ok(())
    }
}

fn with_half(operand: VectorOperand, half: Option<Half>) -> VectorOperand {
    VectorOperand { reg: Reg { half, ..operand.reg }, ..operand }
}

fn shift(half: Half) -> u32 {
    if half == Half::Hi { 16 } else { 0 }
}

/// The dword that a load of less than a dword gives.
fn extend(data: Data, width: Width) -> Word {
    let value = data.word_at(0);
    if width.is_signed() { value.signed(8 * width.bytes()) } else { value }
}
