//! A launch file's expected outputs, which are compared by element and may have a tolerance.

use std::fmt;

use serde::Deserialize;

use crate::results::read;

/// What one buffer should hold after the run.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub arg: usize,
    /// The expected contents, or a prefix of them.
    pub bytes: Vec<u8>,
    pub element: ElementType,
    pub rtol: f64,
    pub atol: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

/// An element that is outside its tolerance, or undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deviation {
    pub element: ElementType,
    /// The element's offset in bytes.
    pub offset: usize,
    pub expected: u64,
    pub actual: u64,
    /// The bits of `actual` that are undefined.
    pub undefined: u64,
}

impl Expectation {
    /// The elements of `bytes` that deviate. `undefined` marks bits as in
    /// [`ObservedBuffer`](crate::ObservedBuffer).
    pub fn deviations(&self, bytes: &[u8], undefined: &[u8]) -> Vec<Deviation> {
        let (element, size) = (self.element, self.element.size());
        let elements = (0..self.bytes.len()).step_by(size).map(|offset| {
            let [expected, actual, undefined] =
                [&self.bytes, bytes, undefined].map(|b| read(b, offset, size));
            Deviation { element, offset, expected, actual, undefined }
        });
        elements.filter(|it| it.undefined != 0 || !self.accepts(it.expected, it.actual)).collect()
    }

    /// Whether the launch file allows any departure from the expected bits.
    pub fn has_tolerance(&self) -> bool {
        self.rtol > 0.0 || self.atol > 0.0
    }

    fn accepts(&self, expected_bits: u64, actual_bits: u64) -> bool {
        let (expected, actual) = (self.element.value(expected_bits), self.element.value(actual_bits));
        let near = || (actual - expected).abs() <= self.atol + self.rtol * expected.abs();
        // Matrix hardware and NumPy disagree on the sign of a zero sum.
        expected_bits == actual_bits
            || (expected == 0.0 && actual == 0.0)
            || (expected.is_nan() && actual.is_nan())
            || (self.has_tolerance() && expected.is_finite() && near())
    }
}

impl ElementType {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub(crate) fn value(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.size();
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => bits as f64,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => ((bits << unused) as i64 >> unused) as f64,
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => half::bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.element.size();
        let show =
            |bits: u64| format!("{} ({bits:#0width$x})", self.element.value(bits), width = 2 + 2 * size);
        write!(f, "element {}: expected {}, ", self.offset / size, show(self.expected))?;
        match self.undefined {
            0 => write!(f, "got {}", show(self.actual)),
            bits => write!(f, "but bits {bits:#x} are undefined"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deviates(expected: f32, actual: f32, rtol: f64) -> bool {
        let bytes = expected.to_le_bytes().to_vec();
        let expectation = Expectation { arg: 0, bytes, element: ElementType::F32, rtol, atol: 0.0 };
        !expectation.deviations(&actual.to_le_bytes(), &[]).is_empty()
    }

    #[test]
    fn floats_keep_to_their_tolerance() {
        assert!(!deviates(100.0, 100.5, 0.01));
        assert!(deviates(100.0, 102.0, 0.01));
        assert!(deviates(1.0, 1.0f32.next_up(), 0.0));
        assert!(!deviates(f32::NAN, -f32::NAN, 0.0));
        assert!(deviates(1.0, f32::NAN, 0.5));
        assert!(deviates(f32::INFINITY, 1.0, 0.5));
    }

    #[test]
    fn wide_integers_and_undefined_bits_are_compared_exactly() {
        let bytes = u64::MAX.to_le_bytes().to_vec();
        let expectation = Expectation { arg: 0, bytes, element: ElementType::U64, rtol: 0.0, atol: 0.0 };
        assert_eq!(expectation.deviations(&[0xff; 8], &[]), []);
        assert_eq!(expectation.deviations(&(u64::MAX - 1).to_le_bytes(), &[]).len(), 1);
        assert_eq!(expectation.deviations(&[0xff; 8], &[0, 1])[0].undefined, 0x100);
    }
}
