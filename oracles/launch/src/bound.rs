//! A float that the IR does not fix, but keeps within an interval.

use std::fmt;

use crate::ElementType;

/// The least and the greatest value that one float of a buffer may have. Neither is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// In bytes.
    pub offset: usize,
    pub element: ElementType,
    pub low: u64,
    pub high: u64,
}

impl Bound {
    pub fn allows(&self, bits: u64) -> bool {
        let [low, x, high] = [self.low, bits, self.high].map(|bits| self.element.value(bits));
        !x.is_nan() && low.total_cmp(&x).is_le() && x.total_cmp(&high).is_le()
    }

    /// A float of this type, as a number and as bits.
    pub fn show(&self, bits: u64) -> String {
        let (x, width) = (self.element.value(bits), 2 + 2 * self.element.size());
        match self.element {
            ElementType::F64 => format!("{x:?} ({bits:#0width$x})"),
            _ => format!("{:?} ({bits:#0width$x})", x as f32),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {} to {}", self.show(self.low), self.show(self.high))
    }
}
