//! What a kernel should leave in its buffers, what it did leave there, and how the two differ.

use crate::{Bound, PinTrace};

/// The buffers after the reference has run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expected {
    /// One for each of [`Launch::buffers`](crate::Launch::buffers).
    pub buffers: Vec<ExpectedBuffer>,
    /// The operand of each pin.
    pub pins: PinTrace,
    /// What volatile stores wrote and later stores replaced. Compiled code has to write it all the same.
    pub overwritten: Vec<StoredByte>,
    /// Whether a function that was called came back, and did not end the wave.
    pub returned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExpectedBuffer {
    /// The number of the argument or region.
    pub arg: usize,
    /// The contents. Bits left open hold the reference's best value.
    pub bytes: Vec<u8>,
    /// For each byte, the bits that the IR leaves open. Bytes past its end have none.
    pub open: Vec<u8>,
    /// The floats that have open bits but must lie within a bound, by offset.
    pub bounds: Vec<Bound>,
}

/// The buffers after compiled code has run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// One for each of [`Launch::buffers`](crate::Launch::buffers).
    pub buffers: Vec<ObservedBuffer>,
    /// What the registers held at each pin marker.
    pub pins: PinTrace,
    /// Those of the bytes that the run was to look out for which nothing stored.
    pub never_stored: Vec<StoredByte>,
    pub returned: bool,
}

/// A value that one byte of a buffer holds at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StoredByte {
    pub arg: usize,
    pub offset: usize,
    pub value: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObservedBuffer {
    /// The number of the argument or region.
    pub arg: usize,
    /// Empty for a variable that the assembly does not have.
    pub bytes: Vec<u8>,
    /// For each byte, the bits that are undefined. Bytes past its end have none.
    pub undefined: Vec<u8>,
}

/// An aligned dword in which compiled code departs from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub arg: usize,
    /// The dword's offset in bytes.
    pub offset: usize,
    pub expected: u32,
    pub actual: u32,
    /// The checked bits that are defined and wrong.
    pub wrong: u32,
    /// The checked bits that are undefined.
    pub undefined: u32,
    /// A float there that is outside its bound, with its bits.
    pub outside: Option<(Bound, u64)>,
}

impl Mismatch {
    /// The offset of the first byte at fault, preferring a wrong one to an undefined one.
    pub fn first_byte(&self) -> usize {
        let bits = if self.wrong != 0 { self.wrong } else { self.undefined };
        self.offset + bits.trailing_zeros() as usize / 8
    }
}

impl Expected {
    /// Every dword in which `observed` departs from this, by buffer and offset.
    pub fn mismatches(&self, observed: &Observed) -> Vec<Mismatch> {
        let mut found = Vec::new();
        for (expected, observed) in
            self.buffers.iter().zip(&observed.buffers).filter(|(_, it)| !it.bytes.is_empty())
        {
            let start = found.len();
            // A float outside its bound often has wrong bits too. The bound says more, so it comes first and stays.
            expected.compare_bounds(observed, &mut found);
            expected.compare_bits(observed, &mut found);
            found[start..].sort_by_key(|mismatch| mismatch.offset);
        }
        found.dedup_by_key(|mismatch| (mismatch.arg, mismatch.offset));
        found
    }
}

impl ExpectedBuffer {
    fn compare_bits(&self, observed: &ObservedBuffer, found: &mut Vec<Mismatch>) {
        const CHUNK: usize = 512;
        for start in (0..self.bytes.len()).step_by(CHUNK) {
            let end = self.bytes.len().min(start + CHUNK);
            let undefined = observed.undefined.iter().skip(start).take(CHUNK).fold(0, |all, bits| all | bits);
            if undefined == 0 && Some(&self.bytes[start..end]) == observed.bytes.get(start..end) {
                continue;
            }
            let dwords = (start..end).step_by(4).map(|offset| self.compare_dword(observed, offset));
            found.extend(dwords.filter(|dword| dword.wrong | dword.undefined != 0));
        }
    }

    fn compare_bounds(&self, observed: &ObservedBuffer, found: &mut Vec<Mismatch>) {
        for &bound in &self.bounds {
            let [best, actual, undefined] = [&self.bytes, &observed.bytes, &observed.undefined]
                .map(|bytes| read(bytes, bound.offset, bound.element.size()));
            let faulty = if undefined != 0 {
                undefined
            } else if bound.allows(actual) {
                continue;
            } else {
                best ^ actual
            };
            // The dword of the highest byte at fault stands for the float.
            let byte = bound.offset + faulty.max(1).ilog2() as usize / 8;
            let (dword, bits) = (self.compare_dword(observed, byte & !3), 0xff << (8 * (byte % 4)));
            found.push(match undefined {
                0 => Mismatch {
                    wrong: (dword.expected ^ dword.actual) & bits,
                    outside: Some((bound, actual)),
                    ..dword
                },
                _ => {
                    Mismatch { undefined: read(&observed.undefined, dword.offset, 4) as u32 & bits, ..dword }
                }
            });
        }
    }

    fn compare_dword(&self, observed: &ObservedBuffer, offset: usize) -> Mismatch {
        let dword = |bytes: &[u8]| read(bytes, offset, 4) as u32;
        let (expected, actual) = (dword(&self.bytes), dword(&observed.bytes));
        let checked = !dword(&self.open);
        let undefined = dword(&observed.undefined) & checked;
        let wrong = (expected ^ actual) & checked & !undefined;
        Mismatch { arg: self.arg, offset, expected, actual, wrong, undefined, outside: None }
    }
}

/// A little-endian number of `size` bytes. Bytes past the end count as zero.
pub(crate) fn read(bytes: &[u8], offset: usize, size: usize) -> u64 {
    bytes.iter().skip(offset).take(size).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(expected: [u32; 2], observed: [u32; 2]) -> Vec<(u32, u32)> {
        let [bytes, open] = expected.map(|word| word.to_le_bytes().to_vec());
        let expected = Expected {
            buffers: vec![ExpectedBuffer { arg: 0, bytes, open, bounds: Vec::new() }],
            ..Default::default()
        };
        let [bytes, undefined] = observed.map(|word| word.to_le_bytes().to_vec());
        let observed =
            Observed { buffers: vec![ObservedBuffer { arg: 0, bytes, undefined }], ..Default::default() };
        expected.mismatches(&observed).iter().map(|found| (found.wrong, found.undefined)).collect()
    }

    #[test]
    fn only_checked_bits_count() {
        assert_eq!(compare([0x1234, 0], [0x1234, 0]), []);
        assert_eq!(compare([0x1234, 0x00ff], [0x12ff, 0x000f]), []);
        assert_eq!(compare([0x1234, 0x00ff], [0x1334, 0]), [(0x100, 0)]);
    }

    #[test]
    fn a_bounded_float_must_be_defined_and_inside() {
        let [low, high] = [0.5f32, 1.5].map(|end| end.to_bits().into());
        let bounds = vec![Bound { offset: 0, element: crate::ElementType::F32, low, high }];
        let buffer = ExpectedBuffer { arg: 0, bytes: 1f32.to_le_bytes().into(), open: vec![0xff; 4], bounds };
        let expected = Expected { buffers: vec![buffer], ..Default::default() };
        let faults = |actual: f32, undefined: u8| {
            let buffer =
                ObservedBuffer { arg: 0, bytes: actual.to_le_bytes().into(), undefined: vec![undefined] };
            let found = expected.mismatches(&Observed { buffers: vec![buffer], ..Default::default() });
            Vec::from_iter(found.iter().map(|it| (it.wrong != 0 && it.outside.is_some(), it.undefined)))
        };
        assert_eq!([faults(0.5, 0), faults(1.5, 0)], [[], []]);
        for outside in [1.5f32.next_up(), -1.0, f32::NAN] {
            assert_eq!(faults(outside, 0), [(true, 0)]);
        }
        assert_eq!(faults(1.0, 1), [(false, 1)]);
    }

    #[test]
    fn an_undefined_bit_counts_even_if_it_looks_right() {
        assert_eq!(compare([0x1234, 0], [0x1234, 0x10]), [(0, 0x10)]);
    }
}
