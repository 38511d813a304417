//! Data that a launch describes by type and size, and that is drawn from a seed.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::inputs::{LARGEST_INTEGER, edge_value};

/// An array of generated elements. More of them leave the first ones as they were.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generated {
    #[serde(rename = "type")]
    pub element: Element,
    pub count: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Values,
    /// The largest small integer, or the step between ascending ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<u64>,
    /// Bit patterns that about half of the elements are drawn from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub among: Vec<u64>,
    /// Once the elements are drawn, each aligned dword that equals a pair's first becomes its second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace: Vec<[u32; 2]>,
    /// The width of an integer that does not fill its element, such as an `i1`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bits: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seed: u64,
    /// How many bytes into the array a pointer to it points.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: u64,
    /// How many bytes further each thread's pointer points, or each of an array of pointers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stride: u64,
    /// What an array of pointers points into.
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: Option<Box<Generated>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    #[serde(alias = "u8")]
    I8,
    #[serde(alias = "u16")]
    I16,
    #[serde(alias = "u32")]
    I32,
    #[serde(alias = "u64")]
    I64,
    /// Any 8-bit float. Values are drawn as E4M3, and the small ones are small in every such format.
    F8,
    F16,
    Bf16,
    F32,
    F64,
    Ptr,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Values {
    /// Integers from 0 to `max`. Floats are quarters from -4 to 4, whose sums and products are exact.
    #[default]
    Small,
    /// The same without zero or a sign, to divide by or take a root of.
    Positive,
    /// Floats between 1/4 and 4 in size, with every bit of the fraction in use. Integers are random.
    Scaled,
    Random,
    /// Zeros, ends of ranges, powers of two, infinities, and NaNs both quiet and signaling.
    Edges,
    /// So few of the edges that a wave meets most pairs of them, such as +0.0 beside -0.0.
    Special,
    /// Half random, half edges.
    Mixed,
    /// 0, `max`, twice `max` and so on: distinct indices, or the starts of rows.
    Ascending,
    Zero,
    /// Only those of `among`.
    Among,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Element {
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::F8 => 1,
            Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Ptr => 8,
        }
    }

    /// The narrowest integer that holds so many bits, up to 64.
    pub const fn integer(bits: u32) -> Self {
        match bits {
            ..=8 => Self::I8,
            9..=16 => Self::I16,
            17..=32 => Self::I32,
            _ => Self::I64,
        }
    }

    pub const fn is_float(self) -> bool {
        self.layout().is_some()
    }

    const fn layout(self) -> Option<FloatLayout> {
        let (exponent, fraction) = match self {
            Self::F8 => (4, 3),
            Self::F16 => (5, 10),
            Self::Bf16 => (8, 7),
            Self::F32 => (8, 23),
            Self::F64 => (11, 52),
            _ => return None,
        };
        Some(FloatLayout { exponent, fraction })
    }
}

/// The widths of a float's fields.
#[derive(Clone, Copy)]
struct FloatLayout {
    exponent: u32,
    fraction: u32,
}

impl FloatLayout {
    fn sign(self, is_negative: bool) -> u64 {
        u64::from(is_negative) << (self.exponent + self.fraction)
    }

    /// `1.fraction` times two to this power.
    fn scaled(self, power: i32, fraction: u64) -> u64 {
        let biased = (1 << (self.exponent - 1)) - 1 + power;
        (biased as u64) << self.fraction | fraction & ones(self.fraction)
    }

    fn quarters(self, count: i32) -> u64 {
        let magnitude = u64::from(count.unsigned_abs());
        let Some(log) = magnitude.checked_ilog2() else { return 0 };
        self.sign(count < 0) | self.scaled(log as i32 - 2, magnitude << self.fraction >> log)
    }

    fn special(self, rng: &mut Rng) -> u64 {
        let infinity = ones(self.exponent) << self.fraction;
        let (quiet_nan, signaling_nan) = (infinity | 1 << (self.fraction - 1), infinity + 1);
        let magnitudes = [0, 0, 0, self.scaled(0, 0), infinity, quiet_nan, signaling_nan];
        self.sign(rng.bool()) | magnitudes[rng.usize(..magnitudes.len())]
    }

    fn edge(self, rng: &mut Rng) -> u64 {
        let (least_normal, infinity) = (1 << self.fraction, ones(self.exponent) << self.fraction);
        let one = self.scaled(0, 0);
        let whole = self.scaled(rng.i32(0..=(1 << (self.exponent - 1)) - 1).min(rng.i32(0..=64)), 0);
        let quiet_nan = infinity | least_normal >> 1;
        let edges =
            [0, 0, 1, least_normal - 1, least_normal, infinity - 1, infinity, quiet_nan, infinity + 1];
        let near = [one, one - 1, one + 1, whole, whole - 1, self.quarters(rng.i32(1..=14))];
        self.sign(rng.bool())
            | edges.into_iter().chain(near).nth(rng.usize(..edges.len() + near.len())).unwrap_or(0)
    }
}

/// Writes elements of `size` bytes, each from its index. Each size has a loop of its own, since a search for
/// launches spends a fifth of its time here.
fn fill(bytes: &mut [u8], size: usize, value: impl FnMut(u64) -> u64) {
    fn sized<const SIZE: usize>(bytes: &mut [u8], mut value: impl FnMut(u64) -> u64) {
        for (element, index) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(0..) {
            element.copy_from_slice(&value(index).to_le_bytes()[..SIZE]);
        }
    }
    match size {
        1 => sized::<1>(bytes, value),
        2 => sized::<2>(bytes, value),
        4 => sized::<4>(bytes, value),
        _ => sized::<8>(bytes, value),
    }
}

fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Generated {
    pub fn new(element: Element, count: usize) -> Self {
        let (values, max, among, replace, bits, to) = Default::default();
        Self { element, count, values, max, among, replace, bits, seed: 0, offset: 0, stride: 0, to }
    }

    /// The size of the array in bytes.
    pub fn size(&self) -> usize {
        self.count.saturating_mul(self.element.size())
    }

    /// `copies` such arrays in a row, each with values of its own. `salt` tells apart arrays of one seed.
    pub fn bytes(&self, salt: u64, copies: usize) -> Vec<u8> {
        let mut rng = Rng::with_seed(self.seed ^ salt.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (size, count) = (self.element.size(), self.count * copies);
        let mask = ones(self.bits.unwrap_or(64).clamp(1, 64));
        // Drawing from a palette is several times as fast as drawing each element afresh.
        let palette: [u64; 256] = std::array::from_fn(|_| self.draw(&mut rng));
        let (from_palette, mut bytes) =
            (|random: u64| palette[(random >> 56) as usize], vec![0; count * size]);
        match self.values {
            Values::Ascending if !self.element.is_float() => {
                fill(&mut bytes, size, |index| index.wrapping_mul(self.max.unwrap_or(1)) & mask);
            }
            Values::Random if self.among.is_empty() => fill(&mut bytes, size, |_| rng.u64(..) & mask),
            Values::Mixed => fill(&mut bytes, size, |_| match rng.u64(..) {
                random if random & 1 == 0 => rng.u64(..) & mask,
                random => from_palette(random) & mask,
            }),
            _ => fill(&mut bytes, size, |_| from_palette(rng.u64(..)) & mask),
        }
        for [from, to] in self.replace.iter().map(|pair| pair.map(u32::to_le_bytes)) {
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|dword| *dword = if *dword == from { to } else { *dword });
        }
        bytes
    }

    fn draw(&self, rng: &mut Rng) -> u64 {
        if let Some(&chosen) = rng.choice(&self.among).filter(|_| self.values == Values::Among || rng.bool())
        {
            return chosen;
        }
        let largest = self.max.unwrap_or(LARGEST_INTEGER.into());
        let bits = || self.bits.unwrap_or(8 * self.element.size() as u32).clamp(1, 64);
        match (self.values, self.element.layout()) {
            (Values::Zero | Values::Among, _) => 0,
            (Values::Random, _) | (Values::Scaled, None) => rng.u64(..),
            (Values::Small | Values::Ascending, None) => rng.u64(0..=largest),
            (Values::Positive, None) => rng.u64(1..=largest.max(1)),
            (Values::Edges | Values::Mixed, None) => integer_edge(bits(), rng),
            (Values::Special, None) => {
                let sign = 1 << (bits() - 1);
                [0, 1, u64::MAX, sign, sign - 1][rng.usize(..5)]
            }
            (Values::Special, Some(layout)) => layout.special(rng),
            (Values::Small | Values::Ascending, Some(layout)) => layout.quarters(rng.i32(-16..=16)),
            (Values::Positive, Some(layout)) => layout.quarters(rng.i32(1..=16)),
            (Values::Scaled, Some(layout)) => {
                layout.sign(rng.bool()) | layout.scaled(rng.i32(-2..=1), rng.u64(..))
            }
            (Values::Edges | Values::Mixed, Some(layout)) => layout.edge(rng),
        }
    }
}

/// An edge of an integer of this width, or of the dwords that it is split into.
fn integer_edge(bits: u32, rng: &mut Rng) -> u64 {
    let (sign, power) = (1u64 << (bits - 1), 1u64 << rng.u32(..bits));
    match rng.u8(..10) {
        0 => 0,
        1 => u64::MAX,
        2 => rng.i64(-3..=3) as u64,
        3 => sign.wrapping_add_signed(rng.i64(-1..=1)),
        4 => power,
        5 => power - 1,
        6 => power.wrapping_neg(),
        7 => rng.u64(0..=u64::from(bits) + 1),
        _ => u64::from(edge_value(rng)) << 32 | u64::from(edge_value(rng)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(element: Element, values: Values, decode: fn(u64) -> f64) -> Vec<f64> {
        let bytes = Generated { values, ..Generated::new(element, 4000) }.bytes(0, 1);
        bytes.chunks(element.size()).map(|it| decode(crate::results::read(it, 0, it.len()))).collect()
    }

    #[test]
    fn floats_of_every_width_are_well_scaled() {
        type Decode = fn(u64) -> f64;
        let decoders: [(_, Decode); 4] = [
            (Element::F16, |bits| half::f16::from_bits(bits as u16).to_f64()),
            (Element::Bf16, |bits| half::bf16::from_bits(bits as u16).to_f64()),
            (Element::F32, |bits| f32::from_bits(bits as u32).into()),
            (Element::F64, f64::from_bits),
        ];
        for (element, decode) in decoders {
            let small = numbers(element, Values::Small, decode);
            assert!(small.iter().all(|x| x.abs() <= 4.0 && (x * 4.0).fract() == 0.0), "{element:?}");
            assert!([-4.0, 0.0, 3.75].iter().all(|x| small.contains(x)), "{element:?}");
            assert!(numbers(element, Values::Scaled, decode).iter().all(|x| (0.25..4.0).contains(&x.abs())));
            let edges = numbers(element, Values::Edges, decode);
            assert!(edges.iter().any(|x| x.is_nan()) && edges.contains(&f64::INFINITY), "{element:?}");
        }
    }

    #[test]
    fn a_longer_array_starts_alike_and_another_salt_does_not() {
        let mixed = |count| Generated { values: Values::Mixed, ..Generated::new(Element::I16, count) };
        assert_eq!(mixed(100).bytes(1, 1), mixed(300).bytes(1, 1)[..200]);
        assert_ne!(mixed(100).bytes(1, 1), mixed(100).bytes(2, 1));
    }

    #[test]
    fn narrow_integers_and_chosen_values_are_kept_to() {
        let flags = Generated { values: Values::Random, bits: Some(1), ..Generated::new(Element::I8, 64) };
        assert_eq!(flags.bytes(0, 1).into_iter().max(), Some(1));
        let chosen = Generated { among: vec![200], ..Generated::new(Element::I8, 64) }.bytes(0, 1);
        assert!(chosen.contains(&200) && chosen.iter().all(|&byte| byte == 200 || byte <= 16));
        let rows = Generated { values: Values::Ascending, max: Some(3), ..Generated::new(Element::I8, 4) };
        assert_eq!(rows.bytes(0, 1), [0, 3, 6, 9]);
        let replaced = Generated { replace: vec![[0x0906_0300, 7], [7, 8]], ..rows };
        assert_eq!(replaced.bytes(0, 1), [8, 0, 0, 0]);
    }
}
