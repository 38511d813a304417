//! What is known of a value beyond which of its bits are open.
//!
//! Open bits cannot say that a float is within three ulps of 1.0: its neighbours there, 0x3f7fffff and
//! 0x3f800000, have hardly a bit in common. So each byte of a value can carry a [`Tag`], and the matching
//! byte of both ends of an [`Interval`]. Notes follow their bytes through vectors, integers, memory and
//! other lanes, so a float keeps its interval when it is packed into a dword and unpacked again.
//!
//! Notes only ever refine the open bits. Code that drops them loses precision, and stays sound.

use crate::format::Format;
use crate::interval::Interval;
use crate::value::{Scalar, Value, ones};

/// The notes on the low eight bytes of a value. Each field has a byte for each of those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Notes {
    pub tags: u64,
    pub low: u64,
    pub high: u64,
}

/// Any tag says that a byte is *defined*: its open bits are a compiler's choice among computed results,
/// and do not stem from `undef`. The emulator tracks undefined bits coarsely, so only defined values can be
/// given tight bounds without raising false alarms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Tag {
    /// No more than that.
    Defined = 1,
    /// It continues the field that an earlier byte starts.
    Rest,
    // Each of these starts a float, or one dword of a `double`, that lies between the ends.
    Half,
    BFloat,
    Single,
    DoubleLow,
    DoubleHigh,
    /// It starts a dword that is the address of an LDS or stack object plus an exact offset.
    Address,
}

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// The tags of a field of two or four bytes.
const fn field_tags(first: Tag, bytes: u32) -> u64 {
    (Tag::Rest as u64 * EACH_BYTE) << 8 & ones(8 * bytes) as u64 | first as u64
}

const fn float_tags(format: Format) -> u64 {
    match format {
        Format::Half => field_tags(Tag::Half, 2),
        Format::BFloat => field_tags(Tag::BFloat, 2),
        Format::Single => field_tags(Tag::Single, 4),
        Format::Double => field_tags(Tag::DoubleLow, 4) | field_tags(Tag::DoubleHigh, 4) << 32,
    }
}

/// 1 in each byte that is not zero.
const fn nonzero_bytes(bytes: u64) -> u64 {
    const LOW_BITS: u64 = 0x7f * EACH_BYTE;
    (((bytes & LOW_BITS) + LOW_BITS) | bytes) >> 7 & EACH_BYTE
}

impl Notes {
    pub const NONE: Self = Self { tags: 0, low: 0, high: 0 };

    /// Says of each byte with an open bit that it is defined.
    pub const fn defining(open: u128) -> Self {
        Self { tags: nonzero_bytes(open as u64) * Tag::Defined as u64, ..Self::NONE }
    }

    pub const fn is_empty(self) -> bool {
        self.tags == 0
    }

    /// The notes on `length` bits from bit `from`, which starts a byte.
    pub const fn cut(self, from: u32, length: u32) -> Self {
        let mask = ones(length.next_multiple_of(8)) as u64;
        let mut tags = self.tags.unbounded_shr(from) & mask;
        // The end of one field must not pass for the end of another, whatever it is joined to later.
        let mut at = 0;
        while at < 64 && tags >> at & 0xff == Tag::Rest as u64 {
            tags ^= (Tag::Rest as u64 ^ Tag::Defined as u64) << at;
            at += 8;
        }
        if !length.is_multiple_of(8) {
            tags = nonzero_bytes(tags) * Tag::Defined as u64;
        }
        Self { tags, low: self.low.unbounded_shr(from) & mask, high: self.high.unbounded_shr(from) & mask }
    }

    /// Replaces the notes on each byte that `field` has a tag for, once it is moved to bit `at`.
    pub const fn with(self, at: u32, field: Self) -> Self {
        let mask = nonzero_bytes(field.tags.unbounded_shl(at)) * 0xff;
        Self {
            tags: self.tags & !mask | field.tags.unbounded_shl(at),
            low: self.low & !mask | field.low.unbounded_shl(at) & mask,
            high: self.high & !mask | field.high.unbounded_shl(at) & mask,
        }
    }

    /// The format of the float that the first byte starts, if it starts one.
    pub fn starting_format(self) -> Option<Format> {
        Format::ALL.into_iter().find(|&format| float_tags(format) as u8 == self.tags as u8)
    }
}

impl Value {
    /// A float in an interval, of which `best` is the likeliest.
    pub fn within(format: Format, best: u128, interval: Interval) -> Self {
        let [low, high] = interval.hull(Interval::point(format, best)).ends(format);
        if low == high {
            return Self::exact(best);
        }
        let open = match (low ^ high) & format.sign() {
            0 => up_to_highest_bit(low ^ high),
            sign => sign | up_to_highest_bit(format.magnitude(low | high)),
        };
        let notes = Notes { tags: float_tags(format), low: low as u64, high: high as u64 };
        Self { bits: best, open, poison: false, notes }
    }

    /// The numbers that a float can be. `None` if it may be a NaN, poison or undefined.
    #[inline]
    pub fn interval(self, format: Format) -> Option<Interval> {
        if self.poison || format.is_nan(self.bits) {
            None
        } else if self.open == 0 {
            Some(Interval::point(format, self.bits))
        } else {
            self.noted_interval(format).or_else(|| self.interval_of_open_bits(format))
        }
    }

    /// The interval that the notes give the value's first bytes, if they are still one whole float.
    pub fn noted_interval(self, format: Format) -> Option<Interval> {
        let Notes { mut tags, mut low, mut high } = self.notes;
        // A dword without open bits has no notes, and a `double` is often moved dword by dword.
        if format == Format::Double && (self.open as u64 | tags) >> 32 == 0 {
            let upper = self.bits as u64 >> 32 << 32;
            (tags, low, high) = (tags | float_tags(format) >> 32 << 32, low | upper, high | upper);
        }
        let mask = ones(format.bits());
        let [low, best, high] =
            [low.into(), self.bits, high.into()].map(|bits| Interval::point(format, bits & mask));
        (tags & mask as u64 == float_tags(format) && low.low <= best.low && best.low <= high.low)
            .then(|| low.hull(high))
    }

    fn interval_of_open_bits(self, format: Format) -> Option<Interval> {
        let [least, most] = [self.bits & !self.open, self.bits | self.open];
        let other_sign = most ^ (self.open & format.sign());
        let point = |bits| Interval::point(format, bits);
        (self.is_defined() && !format.is_nan(most))
            .then(|| point(least).hull(point(most)).hull(point(other_sign)))
    }

    /// Whether it is free of poison and of bits that stem from `undef`.
    pub const fn is_defined(self) -> bool {
        !self.poison && self.undefined_bits() == 0
    }

    /// The open bits that may stem from `undef`.
    pub const fn undefined_bits(self) -> u128 {
        self.open & !((nonzero_bytes(self.notes.tags) * 0xff) as u128)
    }

    /// Declares the open bits defined, unless the value may be poison.
    pub const fn defined_if(self, condition: bool) -> Self {
        if condition && !self.poison {
            Self { notes: Notes::defining(self.open).with(0, self.notes), ..self }
        } else {
            self
        }
    }

    /// An integer whose low dword is the address of an object in LDS or on the stack, as the interpreter
    /// places it. Compiled code has other bits for it, but reaches the same bytes through them.
    pub const fn address(bits: u128) -> Self {
        Self { notes: Notes { tags: field_tags(Tag::Address, 4), ..Notes::NONE }, ..Self::guess(bits) }
            .defined_if(true)
    }

    pub const fn is_address(self) -> bool {
        self.notes.tags as u32 == field_tags(Tag::Address, 4) as u32
    }

    /// A value of this type that may be this one or `other`.
    pub fn either(self, other: Self, ty: Scalar) -> Self {
        if self == other {
            return self;
        }
        let hull = |format| {
            Some(Self::within(format, self.bits, self.interval(format)?.hull(other.interval(format)?)))
        };
        ty.format()
            .and_then(hull)
            .unwrap_or_else(|| self.or_else(other).defined_if(self.is_defined() && other.is_defined()))
    }

    /// A value that stands for both this one and `other`, if they can be two roundings of the same floats: they
    /// differ only in floats whose intervals overlap.
    pub fn reconciled(self, other: Self, ty: Scalar) -> Option<Self> {
        let (mut merged, mut at) = (Self::default(), 0);
        while at < ty.bits() {
            let format = [self, other].iter().find_map(|value| value.field(at, 16).notes.starting_format());
            let width = format.map_or(8, Format::bits).min(ty.bits() - at);
            let [a, b] = [self, other].map(|value| value.field(at, width));
            let field = match format.filter(|format| format.bits() == width) {
                _ if a == b => a,
                Some(format) if a.interval(format)?.meets(b.interval(format)?) => {
                    a.either(b, Scalar::Float(format))
                }
                _ => return None,
            };
            (merged, at) = (merged.with_field(at, field), at + width);
        }
        Some(merged)
    }
}

/// Ones from the lowest bit up to the highest that is set.
pub(crate) const fn up_to_highest_bit(bits: u128) -> u128 {
    ones(128 - bits.leading_zeros())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near_one(format: Format) -> (Value, Interval) {
        let one = Interval::point(format, format.encode(1.0));
        let interval = Interval { low: one.low - 2, high: one.high + 1 };
        (Value::within(format, format.encode(1.0), interval), interval)
    }

    #[test]
    fn an_interval_survives_packing() {
        let (half, interval) = near_one(Format::Half);
        let packed = Value::exact(7).with_field(16, half);
        assert_eq!(packed.field(16, 16).interval(Format::Half), Some(interval));
        assert_eq!(packed.field(0, 16), Value::exact(7));

        let (double, interval) = near_one(Format::Double);
        let rejoined = double.field(0, 32).with_field(32, double.field(32, 32));
        assert_eq!(rejoined.interval(Format::Double), Some(interval));
    }

    #[test]
    fn parts_of_floats_do_not_make_a_float() {
        let (single, _) = near_one(Format::Single);
        assert_eq!(
            single.field(0, 16).with_field(16, single.field(16, 16)).noted_interval(Format::Single),
            None
        );
        assert_eq!(single.with_open(1 << 31).noted_interval(Format::Single), None);
    }

    #[test]
    fn undefined_bits_give_no_interval() {
        let value = Value::exact(0x3f80_0000).with_open(0xff);
        assert_eq!(value.interval(Format::Single), None);
        assert!(value.defined_if(true).interval(Format::Single).is_some());
    }
}
