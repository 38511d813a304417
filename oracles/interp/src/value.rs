//! One lane's scalar value, and its type.

use std::fmt;

use crate::format::Format;
use crate::notes::Notes;

/// The type of a scalar. Vectors and aggregates are lists of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    /// Up to 128 bits.
    Int(u8),
    Float(Format),
    Pointer(Space),
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Flat,
    /// Global or constant memory.
    Global,
    /// Constant memory below 4 GiB.
    Constant32,
    Local,
    Private,
    /// A buffer descriptor.
    Resource,
}

impl Scalar {
    pub const BOOL: Self = Self::Int(1);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);

    pub const fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits as u32,
            Self::Float(format) => format.bits(),
            Self::Pointer(Space::Flat | Space::Global) => 64,
            Self::Pointer(Space::Constant32 | Space::Local | Space::Private) => 32,
            Self::Pointer(Space::Resource) => 128,
        }
    }

    /// The size in memory.
    pub const fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub const fn is_whole_bytes(self) -> bool {
        self.bits().is_multiple_of(8)
    }

    /// How many 32-bit rows of the register file hold it.
    pub const fn rows(self) -> u32 {
        self.bits().div_ceil(32)
    }

    pub const fn mask(self) -> u128 {
        ones(self.bits())
    }

    pub const fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub const fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The integer type of the same size.
    pub const fn as_int(self) -> Self {
        Self::Int(self.bits() as u8)
    }
}

/// A scalar, with what the IR leaves open about it.
///
/// | `poison` | `open` | meaning |
/// |---|---|---|
/// | no | none | exactly `bits` |
/// | no | some | those bits may be anything: undef, or the implementation's choice |
/// | yes | none | poison |
/// | yes | all | poison or not, depending on something open |
///
/// `bits` always holds a best value, which is what plain hardware would give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub bits: u128,
    pub open: u128,
    pub poison: bool,
    /// Empty unless it has open bits, and is not poison.
    pub notes: Notes,
}

impl Value {
    pub const POISON: Self = Self::exact(0).poison_if(true);
    pub const UNDEF: Self = Self::guess(0);

    pub const fn exact(bits: u128) -> Self {
        Self { bits, open: 0, poison: false, notes: Notes::NONE }
    }

    /// Anything, of which `bits` is the likeliest.
    pub const fn guess(bits: u128) -> Self {
        Self { open: u128::MAX, ..Self::exact(bits) }
    }

    pub const fn is_exact(self) -> bool {
        self.open == 0 && !self.poison
    }

    pub const fn is_surely_poison(self) -> bool {
        self.poison && self.open == 0
    }

    pub const fn poison_if(self, condition: bool) -> Self {
        if condition { Self { poison: true, ..Self::exact(self.bits) } } else { self }
    }

    pub const fn perhaps_poison(self) -> Self {
        Self { poison: true, ..Self::guess(self.bits) }
    }

    pub const fn with_open(self, open: u128) -> Self {
        if self.poison || open == 0 {
            self
        } else {
            Self { open: self.open | open, ..Self::exact(self.bits) }
        }
    }

    /// Takes on the poison of a value that this one was computed from.
    pub const fn infected_by(self, source: Self) -> Self {
        if !source.poison || self.is_surely_poison() {
            self
        } else if source.open == 0 {
            self.poison_if(true)
        } else {
            self.perhaps_poison()
        }
    }

    /// A value that may be this one or `other`, as far as open bits can say that. See also [`Self::either`].
    pub fn or_else(self, other: Self) -> Self {
        if self.poison || other.poison {
            return if self.is_surely_poison() && other.is_surely_poison() {
                self
            } else {
                self.perhaps_poison()
            };
        }
        let merged = Self::exact(self.bits).with_open(self.open | other.open | (self.bits ^ other.bits));
        // A choice between a NaN and an infinity must not pass for a NaN.
        let misleads = |format: &Format| format.is_surely_nan(merged) && !format.is_surely_nan(other);
        if merged.open != 0 && Format::ALL.iter().any(misleads) { Self::guess(self.bits) } else { merged }
    }

    /// Drops the bits that `ty` does not have.
    #[inline]
    pub const fn truncated(self, ty: Scalar) -> Self {
        self.field(0, ty.bits())
    }

    /// `length` bits from bit `from`.
    #[inline]
    pub const fn field(self, from: u32, length: u32) -> Self {
        let mask = ones(length);
        let open = self.open >> from & mask;
        let notes = if open == 0 || self.notes.is_empty() {
            Notes::NONE
        } else if from.is_multiple_of(8) {
            self.notes.cut(from, length)
        } else if self.is_defined() {
            Notes::defining(open)
        } else {
            Notes::NONE
        };
        Self { bits: self.bits >> from & mask, open, poison: self.poison, notes }
    }

    /// Places `field` at bit `at`, where this value has zeros.
    #[inline]
    pub const fn with_field(self, at: u32, field: Self) -> Self {
        let joined = Self { bits: self.bits | field.bits << at, ..self }
            .with_open(field.open << at)
            .infected_by(field);
        if joined.poison || (self.notes.is_empty() && field.notes.is_empty()) {
            joined
        } else if at.is_multiple_of(8) {
            Self { notes: self.notes.with(at, field.notes), ..joined }
        } else {
            joined.defined_if(self.is_defined() && field.is_defined())
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noted =
            self.notes.starting_format().and_then(|format| Some(self.noted_interval(format)?.ends(format)));
        if let Some([low, high]) = noted {
            return write!(f, "{:#x}, between {low:#x} and {high:#x}", self.bits);
        }
        match (self.poison, self.open) {
            (false, 0) => write!(f, "{:#x}", self.bits),
            (false, open) => write!(f, "{:#x} with bits {open:#x} open", self.bits),
            (true, 0) => f.write_str("poison"),
            (true, _) => write!(f, "{:#x} or poison", self.bits),
        }
    }
}

/// A mask of the lowest `count` bits.
pub(crate) const fn ones(count: u32) -> u128 {
    if count >= 128 { u128::MAX } else { (1 << count) - 1 }
}

/// Reads the lowest `width` bits as a signed number.
pub(crate) const fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// The lanes of a mask, lowest first.
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
