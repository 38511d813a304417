//! Atomics. Lanes take their turns from the lowest up.

use std::ops::Range;

use wavecheck_findings::Rule;
use wavecheck_isa::{self as isa, Atomic, AtomicOp, Features, Role, Space};

use super::Access;
use crate::alu::Ty;
use crate::float;
use crate::memory::{Place, Write};
use crate::ops::{Decoded, Decoder, operation};
use crate::stop::{Fault, Try};
use crate::wave::Wave;
use crate::word::{Word, low_bits};

#[derive(Clone, Copy)]
pub(super) struct Update {
    pub op: AtomicOp,
    pub ty: Ty,
}

impl Decoder<'_> {
    pub(in crate::ops) fn atomic(&self, Atomic { space, op, ty, returns }: Atomic) -> Decoded {
        let ty = match ty {
            isa::Ty::I32 => Ty::I32,
            isa::Ty::I64 => Ty::I64,
            isa::Ty::U64 => Ty::U64,
            isa::Ty::F32 => Ty::F32,
            isa::Ty::F64 => Ty::F64,
            isa::Ty::PkF16 => Ty::PairF16,
            isa::Ty::PkBf16 => Ty::PairBf16,
            _ => Ty::U32,
        };
        let (update, dwords) = (Update { op, ty }, ty.dwords());
        if matches!(space, Space::Scalar | Space::ScalarBuffer) {
            return self.scalar_atomic(space, update, returns);
        }
        let addressing = self.addressing(space, ty.bits() / 8)?;
        let data_dwords = if op == AtomicOp::CmpSwap && space != Space::Lds { 2 * dwords } else { dwords };
        let sources = self.positions(Role::Data).map(|position| self.vector(position, data_dwords));
        let sources = sources.collect::<Decoded<Vec<_>>>()?;
        // A buffer atomic returns into the start of its data.
        let destination = match (returns, space) {
            (false, _) => None,
            (true, Space::Buffer) => Some(self.vector(0, data_dwords)?),
            (true, _) => Some(self.vector(0, dwords)?),
        };
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let reg = destination.map(|operand| access.wave.resolve(operand).slice(0, dwords));
            let results = reg.map_or(Ok(0..0), |reg| access.wave.slots(reg))?;
            let first = access.wave.readable(sources[0])?;
            let split = first.start + usize::from(dwords);
            let second =
                sources.get(1).map_or(Ok(split..first.end), |&source| access.wave.readable(source))?;
            access.each_lane(|access, lane| {
                let old = access.update(lane, update, [&(first.start..split), &second])?;
                access.set(&results, lane, old.into());
                Ok(())
            })?;
            if returns {
                access.memory.lds.synchronise(access.wave);
            }
            access.finish(reg)
        })
    }

    /// `ds_append` and `ds_consume`: one addition of the number of active lanes, whose old value all get.
    pub(super) fn lds_counter(&self, op: AtomicOp) -> Decoded {
        let (destination, addressing) = (self.vector(0, 1)?, self.m0_addressing()?);
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let (lanes, reg) = (access.addresses.lanes, access.wave.resolve(destination));
            let slots = access.wave.slots(reg)?;
            if lanes != 0 {
                let count = Word::known(lanes.count_ones().into());
                let old =
                    access.apply(lanes.trailing_zeros() as usize, Update { op, ty: Ty::U32 }, [count; 2])?;
                access.each_lane(|access, lane| {
                    access.set(&slots, lane, old.into());
                    Ok(())
                })?;
            }
            access.memory.lds.synchronise(access.wave);
            access.finish_load(reg)
        })
    }
}

impl Access<'_, '_> {
    fn update(&mut self, lane: usize, update: Update, data: [&Range<usize>; 2]) -> Try<Word> {
        let old = self.apply(lane, update, data.map(|slots| self.get(slots, lane).word_at(0)))?;
        let ignored = update.ignored_bits(old);
        if ignored != 0 {
            let expected = self.get(data[1], lane).word_at(0);
            self.set(data[1], lane, (expected & !ignored).into());
            self.wave.has_ignored_bits = true;
        }
        Ok(old & !ignored)
    }

    /// Updates one lane's place, and gives its old value.
    fn apply(&mut self, lane: usize, update: Update, data: [Word; 2]) -> Try<Word> {
        let size = update.ty.bits() / 8;
        let place = self.place(lane, 0, size)?;
        let (address, old) = match place {
            // CDNA5, 10.1.1 "FLAT". LLVM says so of every target, and tests such an address before it uses the atomic.
            Place::Private(_) if size == 8 => {
                let message = format_args!("a flat atomic of 64 bits is dropped on the stack");
                return Err(Fault::breaking(Rule::FlatAtomic64OnStack, message));
            }
            Place::Lds(address) if !self.memory.is_hosted() => {
                (address.into(), self.memory.lds.peek(address, size)?)
            }
            Place::Global(address) => (address, self.memory.load(self.wave, lane, place, size)?),
            _ => (0, self.memory.load(self.wave, lane, place, size)?),
        };
        if address % u64::from(size) != 0 {
            return Err(Fault::breaking(
                Rule::MisalignedAtomic,
                format_args!("the atomic's address {address:#x} is misaligned"),
            ));
        }
        let old = old.word_at(0);
        let new = update.result(old, data, self.wave, matches!(place, Place::Lds(_)));
        self.memory.store(self.wave, lane, place, size, new.into(), Write::Atomic)?;
        Ok(old)
    }
}

impl Update {
    /// A narrow atomic is a loop round a compare-and-swap of a whole dword, whose other bytes may never
    /// have been written. The loop compares those with themselves. So they are left out of the
    /// comparison, stay undefined in memory, and become zeros in the result and the expected value.
    fn ignored_bits(self, old: Word) -> u64 {
        let is_partial = self.op == AtomicOp::CmpSwap && self.ty == Ty::U32 && old.undefined != low_bits(32);
        if is_partial { old.undefined } else { 0 }
    }

    /// `second` is the expected value of a compare-and-swap, or the bits that a masked OR sets.
    pub fn result(self, old: Word, [data, second]: [Word; 2], wave: &Wave, in_lds: bool) -> Word {
        let (old, data) = (self.ty.extend(old), self.ty.extend(data));
        let is_float = matches!(self.ty, Ty::F32 | Ty::F64 | Ty::PairF16 | Ty::PairBf16);
        let is_less = if self.ty.is_signed() { old.less(data) } else { old.below(data) };
        match self.op {
            AtomicOp::CmpSwap if is_float => self.floats_equal(old, second).select(data, old),
            op if is_float => {
                let (target, flush) = (wave.machine.target, self.flushes(wave, in_lds));
                Word::strict([old, data], float::atomic(op, self.ty, target, flush, old.bits, data.bits))
            }
            AtomicOp::Swap => data,
            AtomicOp::CmpSwap => {
                let ignored = Word::known(self.ignored_bits(old));
                ignored.blend(old, (old & !ignored).equals(second & !ignored).select(data, old))
            }
            AtomicOp::Add => old + data,
            AtomicOp::Sub => old - data,
            AtomicOp::Rsub => data - old,
            AtomicOp::Min => is_less.select(old, data),
            AtomicOp::Max => is_less.select(data, old),
            AtomicOp::And => old & data,
            AtomicOp::Or => old | data,
            AtomicOp::Xor => old ^ data,
            AtomicOp::Inc => is_less.select(old + 1, Word::ZERO),
            AtomicOp::Dec => (old.equals(Word::ZERO) | data.below(old)).select(data, old - 1),
            AtomicOp::MaskOr => old & !data | second,
            AtomicOp::CondSub => is_less.select(old, old - data),
            AtomicOp::SubClamp => is_less.select(Word::ZERO, old - data),
        }
    }

    /// LDS follows MODE, except in adding doubles. Before gfx11, other memory flushes when adding floats.
    fn flushes(self, wave: &Wave, in_lds: bool) -> bool {
        let is_add = self.op == AtomicOp::Add;
        match in_lds {
            true => !(is_add && self.ty == Ty::F64) && wave.mode().denormals(self.ty == Ty::F32) & 1 == 0,
            false => is_add && self.ty == Ty::F32 && wave.machine.has(Features::FLUSHING_ATOMICS),
        }
    }

    fn floats_equal(self, a: Word, b: Word) -> Word {
        let value = |bits: u64| match self.ty {
            Ty::F32 => f32::from_bits((bits & low_bits(32)) as u32).into(),
            _ => f64::from_bits(bits),
        };
        Word::strict([a, b], (value(a.bits) == value(b.bits)).into())
    }
}
