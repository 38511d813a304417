//! Scalar loads, stores and atomics.

use wavecheck_isa::{AtomicOp, Features, Flags, Reg, Role, Space, Transfer, Width};

use super::atomic::Update;
use super::extend;
use super::resource::Resource;
use crate::memory::{Place, Write};
use crate::ops::operands::ScalarSource;
use crate::ops::{Decoded, Decoder, operation};
use crate::stop::Try;
use crate::wave::{Counter, Wave};

#[derive(Clone, Copy)]
struct ScalarAddressing {
    /// An address, or a buffer resource.
    base: Reg,
    offset: ScalarSource,
    scale: u64,
    immediate: i64,
    /// The bytes that go to each register, to which the address is aligned.
    unit: u32,
    /// Each term of the address is aligned, rather than their sum.
    aligns_terms: bool,
}

enum Start {
    Address(u64),
    InBuffer(Resource, u64),
}

impl ScalarAddressing {
    fn resolve(&self, wave: &mut Wave) -> Try<Start> {
        wave.note_addressing(true);
        let alignment = !(u64::from(self.unit) - 1);
        let term = |term: u64| if self.aligns_terms { term & alignment } else { term };
        let offset = term(u64::from(self.offset.read_defined(wave)?) * self.scale);
        let offset = offset.wrapping_add(term(self.immediate as u64));
        let start = if self.base.dwords == 4 {
            Start::InBuffer(Resource::read(wave, self.base, 0, Flags::empty())?, offset)
        } else {
            let base = ScalarSource::Register(self.base);
            Start::Address(term(base.require(base.read(wave)?)?).wrapping_add(offset) & alignment)
        };
        wave.note_addressing(false);
        Ok(start)
    }
}

impl Start {
    fn place(&self, skip: u32, size: u32) -> Place {
        match self {
            Self::Address(address) => Place::Global(address.wrapping_add(skip.into())),
            Self::InBuffer(resource, offset) => resource.scalar_place(offset.wrapping_add(skip.into()), size),
        }
    }
}

impl Decoder<'_> {
    fn scalar_addressing(&self, Transfer { space, width, .. }: Transfer) -> Decoded<ScalarAddressing> {
        let scales = self.inst.mods.flags.contains(Flags::SCALE_OFFSET);
        Ok(ScalarAddressing {
            base: self
                .scalar_register(self.position(Role::Base), if space == Space::Scalar { 2 } else { 4 })?,
            offset: self.scalar(self.position(Role::Offset), 1)?,
            scale: if scales { width.bytes().into() } else { 1 },
            immediate: self.inst.mods.offset.into(),
            unit: width.bytes().min(4),
            aligns_terms: self.machine.has(Features::ALIGNS_SCALAR_TERMS),
        })
    }

    pub(super) fn scalar_load(&self, transfer: Transfer) -> Decoded {
        let (addressing, width) = (self.scalar_addressing(transfer)?, transfer.width);
        let destination = self.scalar_register(0, width.dwords())?;
        operation(move |wave, memory| {
            let (start, unit) = (addressing.resolve(wave)?, addressing.unit);
            wave.issue(Counter::Scalar.into());
            wave.start_load(destination, u64::MAX, Counter::Scalar.into(), memory.line)?;
            for (skip, part) in (0..).step_by(4).zip(destination.parts()) {
                let data = match start {
                    Start::Address(address) => memory.load_part(address, skip, unit)?,
                    Start::InBuffer(..) => memory.load(wave, 0, start.place(skip, unit), unit)?,
                };
                wave.poke(part, extend(data, width));
            }
            Ok(())
        })
    }

    /// It returns into the start of its data. See section 8.2.2 of the CDNA3 guide.
    pub(super) fn scalar_atomic(&self, space: Space, update: Update, returns: bool) -> Decoded {
        let (dwords, size) = (update.ty.dwords(), update.ty.bits() / 8);
        let addressing = self.scalar_addressing(Transfer { space, width: Width::B32, half: None })?;
        let count = if update.op == AtomicOp::CmpSwap { 2 } else { 1 };
        let data = self.scalar_register(0, count * dwords)?;
        let (first, last) = (data.slice(0, dwords), data.slice((count - 1) * dwords, dwords));
        operation(move |wave, memory| {
            let place = addressing.resolve(wave)?.place(0, size);
            let old = memory.load(wave, 0, place, size)?.word_at(0);
            let operands = [wave.scalar(first)?, wave.scalar(last)?];
            let new = update.result(old, operands, wave, false);
            memory.store(wave, 0, place, size, new.into(), Write::Atomic)?;
            wave.issue(Counter::Scalar.into());
            if returns {
                wave.start_load(first, u64::MAX, Counter::Scalar.into(), memory.line)?;
                wave.poke(first, old);
            }
            Ok(())
        })
    }

    pub(super) fn scalar_store(&self, transfer: Transfer) -> Decoded {
        let (addressing, source) =
            (self.scalar_addressing(transfer)?, self.scalar_register(0, transfer.width.dwords())?);
        operation(move |wave, memory| {
            let start = addressing.resolve(wave)?;
            for (skip, part) in (0..).step_by(4).zip(source.parts()) {
                let data = wave.scalar(part)?.into();
                memory.store(wave, 0, start.place(skip, 4), 4, data, Write::Plain)?;
            }
            Ok(())
        })
    }
}
