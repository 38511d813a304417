//! The bytes of one object, with what is open about each.

use std::ops::Range;

use wavecheck_launch::{Bound, ElementType};

use super::address;
use crate::Undef;
use crate::coverage::Tally;
use crate::format::Format;
use crate::interval::Interval;
use crate::notes::Notes;
use crate::value::{Scalar, Value};

/// What keeps a byte from being exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Taint {
    open: u8,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Data,
    Poison,
    /// Part of a placed pointer: exact when read as a pointer, and otherwise open.
    Address,
    /// The last byte of an integer that does not fill it, such as an `i1`. Its other bits are open.
    Padded,
    /// Data that has an entry in [`Contents::notes`].
    Noted,
}

impl Taint {
    const NONE: Self = Self { open: 0, kind: Kind::Data };
    const UNDEF: Self = Self { open: u8::MAX, kind: Kind::Data };
    const POISON: Self = Self { open: 0, kind: Kind::Poison };

    /// The bits that may be anything to a reader outside the program.
    fn unknown(self) -> u8 {
        if matches!(self.kind, Kind::Data | Kind::Padded | Kind::Noted) { self.open } else { u8::MAX }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub bytes: Vec<u8>,
    /// Bytes past its end are exact.
    taint: Vec<Taint>,
    /// Each byte of the three parts of [`Notes`]. Only those of [`Kind::Noted`] count.
    notes: Vec<[u8; 3]>,
}

impl Contents {
    pub fn exact(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Makes this `size` uninitialised bytes, keeping the allocation.
    pub fn reset(&mut self, size: usize, undef: Undef) {
        self.bytes.clear();
        self.bytes.resize(size, 0);
        self.notes.clear();
        self.taint.clear();
        self.taint.resize(if undef == Undef::Open { size } else { 0 }, Taint::UNDEF);
    }

    /// Leaves a range's bits open.
    pub fn forget(&mut self, range: Range<usize>) {
        self.taint_mut(range).fill(Taint::UNDEF);
    }

    /// Makes a range padding, or uninitialised.
    pub fn unset(&mut self, range: Range<usize>, undef: Undef) {
        match undef {
            Undef::Open => self.forget(range),
            Undef::Zero => _ = self.make_exact(range),
        }
    }

    pub fn poison(&mut self, range: Range<usize>) {
        self.taint_mut(range).fill(Taint::POISON);
    }

    #[inline]
    pub fn is_exact(&self, range: Range<usize>) -> bool {
        range.start >= self.taint.len() || {
            let taint = &self.taint[range.start..range.end.min(self.taint.len())];
            taint.iter().fold(0, |any, taint| any | taint.open | taint.kind as u8) == 0
        }
    }

    /// Declares a range exact, for a caller that writes [`Self::bytes`] itself. Returns whether that
    /// changes anything.
    #[inline]
    pub fn make_exact(&mut self, range: Range<usize>) -> bool {
        let changes = !self.is_exact(range.clone());
        if changes {
            self.taint_mut(range).fill(Taint::NONE);
        }
        changes
    }

    pub fn read(&self, offset: usize, ty: Scalar) -> Value {
        let is_pointer = matches!(ty, Scalar::Pointer(_));
        let value = (0..ty.bytes()).fold(Value::default(), |value, index| {
            let taint = self.taint.get(offset + index).copied().unwrap_or_default();
            let open = if taint.kind == Kind::Address && !is_pointer { u8::MAX } else { taint.open };
            let byte = self.bytes[offset + index];
            let byte =
                Value { open: open.into(), poison: taint.kind == Kind::Poison, ..Value::exact(byte.into()) };
            value.with_field(8 * index as u32, byte)
        });
        let value = if value.open == 0 || value.poison || self.notes.is_empty() {
            value
        } else {
            Value { notes: self.read_notes(offset, ty.bytes()), ..value }
        };
        // An `i1`, say, can only be read from a byte that was written as one. LLVM takes the padding
        // to be zero, so any other spoils even the new bits of an extension, as poison would.
        let is_padded = self.taint.get(offset + ty.bytes() - 1).is_some_and(|last| last.kind == Kind::Padded);
        let maybe_set = if is_padded { value.bits & !value.open } else { value.bits | value.open };
        if maybe_set & !ty.mask() != 0 { value.perhaps_poison() } else { value }.truncated(ty)
    }

    /// Returns whether anything changed.
    pub fn write(&mut self, offset: usize, ty: Scalar, value: Value) -> bool {
        let kind = match value.poison {
            true => Kind::Poison,
            false if address::is_placed(ty, value.bits) => Kind::Address,
            false => Kind::Data,
        };
        // The bits that pad a type to whole bytes are unspecified.
        let open = value.with_open(!ty.mask()).open.to_le_bytes();
        let mut taint = open.map(|open| Taint { open, kind });
        if kind == Kind::Data && !ty.is_whole_bytes() {
            taint[ty.bytes() - 1].kind = Kind::Padded;
        }
        if kind == Kind::Data && ty.is_whole_bytes() && !value.notes.is_empty() {
            let [tags, low, high] =
                [value.notes.tags, value.notes.low, value.notes.high].map(u64::to_le_bytes);
            self.notes.resize(self.bytes.len(), [0; 3]);
            for index in (0..ty.bytes().min(8)).filter(|&index| tags[index] != 0) {
                taint[index].kind = Kind::Noted;
                self.notes[offset + index] = [tags[index], low[index], high[index]];
            }
        }
        self.replace(offset, &value.bits.to_le_bytes()[..ty.bytes()], &taint[..ty.bytes()])
    }

    /// Whether any byte has had [`Notes`].
    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    fn is_noted(&self, offset: usize) -> bool {
        self.taint.get(offset).is_some_and(|taint| taint.kind == Kind::Noted)
    }

    fn read_notes(&self, offset: usize, size: usize) -> Notes {
        (0..size.min(8)).filter(|index| self.is_noted(offset + index)).fold(Notes::NONE, |notes, index| {
            let [tags, low, high] = self.notes[offset + index].map(u64::from);
            notes.with(8 * index as u32, Notes { tags, low, high })
        })
    }

    /// The floats with an interval that start in a range, each with its offset.
    fn intervals(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Format, Interval)> {
        let end = range.end.min(self.notes.len()).min(self.taint.len());
        (range.start..end).filter(|&offset| self.is_noted(offset)).filter_map(|offset| {
            let format = self.read_notes(offset, 1).starting_format()?;
            let ty = Some(Scalar::Float(format)).filter(|ty| offset + ty.bytes() <= self.bytes.len())?;
            Some((offset, format, self.read(offset, ty).noted_interval(format)?))
        })
    }

    /// The bound on each float that has one.
    pub fn bounds(&self) -> Vec<Bound> {
        let bound = |(offset, format, interval): (usize, Format, Interval)| {
            let element = match format {
                Format::Half => ElementType::F16,
                Format::BFloat => ElementType::Bf16,
                Format::Single => ElementType::F32,
                Format::Double => ElementType::F64,
            };
            let [low, high] = interval.ends(format).map(|bits| bits as u64);
            Bound { offset, element, low, high }
        };
        self.intervals(0..self.bytes.len()).map(bound).collect()
    }

    /// Copies a range into `copy`.
    pub fn extract(&self, range: Range<usize>, copy: &mut Contents) {
        copy.bytes.clear();
        copy.bytes.extend(&self.bytes[range.clone()]);
        copy.notes.clear();
        copy.notes.extend(self.notes.iter().skip(range.start).take(range.len()));
        copy.taint.clear();
        copy.taint.extend(range.map(|index| self.taint.get(index).copied().unwrap_or_default()));
    }

    /// Writes what [`Self::extract`] copied, and returns whether anything changed.
    pub fn insert(&mut self, offset: usize, copy: &Contents) -> bool {
        if !copy.notes.is_empty() {
            self.notes.resize(self.bytes.len(), [0; 3]);
            self.notes[offset..][..copy.notes.len()].copy_from_slice(&copy.notes);
        }
        self.replace(offset, &copy.bytes, &copy.taint)
    }

    /// Counts a range's bytes by what is known of them. `before` is what the object held at first.
    pub fn tally(&self, range: Range<usize>, before: &[u8]) -> Tally {
        let is_changed = |offset: usize| u64::from(before.get(offset) != Some(&self.bytes[offset]));
        if self.is_exact(range.clone()) {
            return Tally {
                fixed: range.len() as u64,
                changed: range.map(is_changed).sum(),
                ..Tally::default()
            };
        }
        let mut tally = Tally::default();
        // Whether each byte is in a float whose bound is narrow, if it is in one with a bound at all.
        let mut is_narrow = vec![None; range.len()];
        for (start, format, interval) in self.intervals(range.start.saturating_sub(7)..range.end) {
            let end = (start + format.bits() as usize / 8).clamp(range.start, range.end);
            is_narrow[start.saturating_sub(range.start)..end - range.start]
                .fill(Some(interval.is_narrow(format)));
        }
        for (offset, is_narrow) in range.zip(is_narrow) {
            match self.taint.get(offset).copied().unwrap_or_default() {
                _ if is_narrow == Some(false) => tally.open += 1,
                taint
                    if is_narrow.is_some()
                        || taint.unknown() == 0
                        || (taint.kind == Kind::Padded && taint.open != u8::MAX) =>
                {
                    (tally.fixed, tally.changed) = (tally.fixed + 1, tally.changed + is_changed(offset));
                }
                Taint::POISON => tally.poison += 1,
                _ if self.is_in_nan(offset) => tally.nan += 1,
                _ => tally.open += 1,
            }
        }
        tally
    }

    /// Whether a byte belongs to an aligned float, of any format, that is surely a NaN.
    fn is_in_nan(&self, offset: usize) -> bool {
        Format::ALL.into_iter().any(|format| {
            let ty = Scalar::Float(format);
            let start = offset - offset % ty.bytes();
            let value = (start + ty.bytes() <= self.bytes.len()).then(|| self.read(start, ty));
            value.is_some_and(|value| !value.poison && format.is_surely_nan(value))
        })
    }

    /// The bytes, and the bits of each that are not to be checked.
    pub fn into_bytes_and_open_bits(self) -> (Vec<u8>, Vec<u8>) {
        (self.bytes, self.taint.into_iter().map(Taint::unknown).collect())
    }

    fn replace(&mut self, offset: usize, bytes: &[u8], taint: &[Taint]) -> bool {
        let range = offset..offset + bytes.len();
        let mut changed = self.bytes[range.clone()] != *bytes;
        self.bytes[range.clone()].copy_from_slice(bytes);
        if offset < self.taint.len() || taint.iter().any(|&taint| taint != Taint::NONE) {
            let old = self.taint_mut(range);
            // The source's taints end where the rest of it is exact.
            for (old, &new) in old.iter_mut().zip(taint.iter().chain(std::iter::repeat(&Taint::NONE))) {
                changed |= std::mem::replace(old, new) != new;
            }
        }
        changed
    }

    fn taint_mut(&mut self, range: Range<usize>) -> &mut [Taint] {
        if self.taint.len() < range.end {
            self.taint.resize(range.end, Taint::NONE);
        }
        &mut self.taint[range]
    }
}
