//! The types of operands, and their edge values.

use std::fmt;

/// A scalar, or a vector of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    element: String,
    length: Option<usize>,
}

impl Type {
    pub fn parse(text: &str) -> Self {
        match text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')?.split_once(" x ")) {
            Some((length, element)) => {
                Self { element: element.into(), length: Some(length.parse().expect(text)) }
            }
            None => Self { element: text.into(), length: None },
        }
    }

    /// The type of this shape with another element.
    pub fn of(&self, element: &str) -> Self {
        Self { element: element.into(), length: self.length }
    }

    pub fn element(&self) -> &str {
        &self.element
    }

    pub fn element_bits(&self) -> u32 {
        match self.element() {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            integer => integer[1..].parse().expect(integer),
        }
    }

    fn fraction_bits(&self) -> Option<u32> {
        [("half", 10), ("bfloat", 7), ("float", 23), ("double", 52)]
            .into_iter()
            .find_map(|(name, bits)| (name == self.element).then_some(bits))
    }

    /// The type that stands for this one in a buffer. Its elements are a power of two of bytes.
    pub fn stored(&self) -> Self {
        let bits = self.element_bits().next_power_of_two().max(8);
        if bits == self.element_bits() { self.clone() } else { self.of(&format!("i{bits}")) }
    }

    /// The distance between values in a buffer.
    pub fn stride(&self) -> usize {
        (self.stored().element_bits() as usize / 8 * self.length.unwrap_or(1)).next_power_of_two()
    }

    pub fn constant(&self, scalar: &str) -> String {
        self.length.map_or(scalar.into(), |_| format!("splat ({} {scalar})", self.element))
    }

    /// An instruction that gives a constant of edge values.
    pub fn edge_constant(&self, rng: &mut fastrand::Rng) -> String {
        let integers = self.of(&format!("i{}", self.element_bits()));
        let constant = match self.length {
            Some(length) if rng.bool() => {
                let element = |_| format!("{} {}", integers.element, self.edge_value(rng));
                format!("<{}>", (0..length).map(element).collect::<Vec<_>>().join(", "))
            }
            _ => integers.constant(&self.edge_value(rng).to_string()),
        };
        format!("bitcast {integers} {constant} to {self}")
    }

    /// A buffer of values. With `is_tame`, half of the floats are positive and near 1.
    pub fn buffer(&self, count: usize, is_tame: bool, rng: &mut fastrand::Rng) -> Vec<u8> {
        let size = self.stored().element_bits() as usize / 8;
        let mut bytes = Vec::new();
        while bytes.len() < count * self.stride() {
            let value = match self.fraction_bits() {
                Some(fraction) if is_tame && rng.bool() => {
                    self.float(rng.u128(..) & ((1 << fraction) - 1), rng.i32(-3..3))
                }

                _ => self.edge_value(rng),
            };
            bytes.extend(&value.to_le_bytes()[..size]);
        }
        bytes
    }

    fn edge_value(&self, rng: &mut fastrand::Rng) -> u128 {
        let width = self.element_bits();
        let value = match self.fraction_bits() {
            _ if rng.u8(..6) == 0 => rng.u128(..),
            Some(fraction) => self.edge_float(fraction, rng) | u128::from(rng.bool()) << (width - 1),
            None => edge_integer(width, rng),
        };
        value & (u128::MAX >> (128 - width))
    }

    fn edge_float(&self, fraction_bits: u32, rng: &mut fastrand::Rng) -> u128 {
        // The ends of each format's range, and of each integer type's.
        const EXPONENTS: [i32; 20] =
            [-150, -149, -127, -126, -25, -24, -15, -14, 7, 8, 10, 15, 16, 23, 24, 31, 32, 63, 64, 127];
        let all = (1 << fraction_bits) - 1;
        let fraction = match rng.u8(..8) {
            0..3 => 0,
            3 => [1, all][rng.usize(..2)],
            4 => 1 << rng.u32(..fraction_bits),
            5 => (all << rng.u32(..fraction_bits)) & all,
            _ => rng.u128(..) & all,
        };
        let exponent = match rng.u8(..10) {
            0 | 1 => -2000,
            2 => 2000,
            3 => [1 - self.bias(), self.bias()][rng.usize(..2)],
            4 | 5 => EXPONENTS[rng.usize(..EXPONENTS.len())],
            _ => rng.i32(-2..5),
        };
        self.float(fraction, exponent)
    }

    fn bias(&self) -> i32 {
        (1 << (self.element_bits() - self.fraction_bits().unwrap_or(0) - 2)) - 1
    }

    /// An exponent that is out of range gives a denormal or a zero, or else a NaN or an infinity.
    fn float(&self, fraction: u128, exponent: i32) -> u128 {
        let field = (exponent + self.bias()).clamp(0, 2 * self.bias() + 1);
        (field as u128) << self.fraction_bits().unwrap_or(0) | fraction
    }
}

fn edge_integer(width: u32, rng: &mut fastrand::Rng) -> u128 {
    let near = |centre: u128, rng: &mut fastrand::Rng| centre.wrapping_add_signed(rng.i128(-1..=1));
    match rng.u8(..9) {
        0 | 1 => near(0, rng),
        2 | 3 => rng.u32(..=width).into(),
        4 => near(1 << (width - 1), rng),
        5 => near(1 << [7, 8, 15, 16, 23, 24, 31, 32][rng.usize(..8)], rng),
        6 => near(u128::MAX << rng.u32(..width), rng),
        7 => u128::from_le_bytes([(); 16].map(|()| [0, 1, 0x0c, 0x7f, 0x80, 0xff][rng.usize(..6)])),
        _ => rng.u128(..) >> (128 - width) >> rng.u32(..width),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "<{length} x {}>", self.element),
            None => f.write_str(&self.element),
        }
    }
}
