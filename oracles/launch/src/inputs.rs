//! The numbered input sets that a case's header lists, and that generated cases run on.

use fastrand::Rng;

use crate::Arg;

/// The size of the buffer that each pointer parameter gets.
const DEFAULT_BUFFER_BYTES: usize = 64 << 10;
/// Integer arguments are 1 to this, so that they can serve as counts, strides and divisors.
pub(crate) const LARGEST_INTEGER: u8 = 16;

/// What a kernel's parameter needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A pointer to global memory.
    Buffer,
    /// `count` integers of `size` bytes each, padded to `total` bytes.
    Integers { size: usize, count: usize, total: usize },
    /// `count` IEEE floats of `size` bytes each, padded to `total` bytes.
    Floats { size: usize, fraction_bits: u32, count: usize, total: usize },
    /// Anything else, of this many bytes. It is zero.
    Other(usize),
}

/// One seeded set of inputs. The index chooses the style of the buffers' contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputSet {
    pub seed: u64,
    pub index: u32,
}

#[derive(Clone, Copy)]
enum Style {
    RandomBits,
    EdgeValues,
    /// Random dwords with runs of edge values and repeats, so that equalities sometimes hold.
    Mixed,
    /// Dwords that can serve as indices and trip counts.
    SmallIntegers,
    /// Floats near 1 whose low fraction bits are zero, so that their sums are exact.
    SmallFloats,
}

const STYLES: [Style; 5] =
    [Style::RandomBits, Style::EdgeValues, Style::Mixed, Style::SmallIntegers, Style::SmallFloats];

const EDGE_BYTES: [u8; 8] = [0, 0, 1, 0x7f, 0x80, 0xfe, 0xff, 0xff];
/// Zero, one, infinity, a NaN and the ends of the normal range in f32, f16, bf16 and f64's high half.
const EDGE_FLOATS: [u32; 14] = [
    0x3f80_0000,
    0x7f80_0000,
    0x7fc0_0000,
    0x0080_0000,
    0x7f7f_ffff,
    0x3c00_3c00,
    0x7c00_7c00,
    0x7e00_7e00,
    0x0400_7bff,
    0x3f80_3f80,
    0x3ff0_0000,
    0x7ff0_0000,
    0x7ff8_0000,
    0x0010_0000,
];

impl InputSet {
    /// How many sets it takes to meet every style once.
    pub const STYLES: u32 = STYLES.len() as u32;

    /// An argument for each parameter. Each depends on its position alone, not on the others.
    pub fn arguments(self, parameters: &[Parameter]) -> Vec<Arg> {
        let style = STYLES[self.index as usize % STYLES.len()];
        let mut seeds = Rng::with_seed(self.seed ^ u64::from(self.index).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        parameters.iter().map(|&parameter| argument(parameter, style, &mut seeds.fork())).collect()
    }
}

fn argument(parameter: Parameter, style: Style, rng: &mut Rng) -> Arg {
    let mut values = |size: usize, count: usize, total: usize, encode: &dyn Fn(u8) -> u128| {
        let mut bytes = Vec::with_capacity(total);
        for _ in 0..count {
            let value = encode(rng.u8(1..=LARGEST_INTEGER)).to_le_bytes();
            bytes.extend(value.into_iter().chain(std::iter::repeat(0)).take(size));
        }
        bytes.resize(total, 0);
        Arg::Value(bytes)
    };
    match parameter {
        Parameter::Buffer => Arg::Buffer(buffer(style, rng)),
        Parameter::Integers { size, count, total } => values(size, count, total, &u128::from),
        Parameter::Floats { size, fraction_bits, count, total } => {
            values(size, count, total, &|value| whole_float(value, size as u32 * 8, fraction_bits))
        }
        Parameter::Other(_) => Arg::Null,
    }
}

/// The bits of a positive whole number as an IEEE float.
fn whole_float(value: u8, bits: u32, fraction_bits: u32) -> u128 {
    let bias = (1 << (bits - fraction_bits - 2)) - 1;
    let exponent = value.ilog2();
    let fraction = (u128::from(value) << (fraction_bits - exponent)) & ((1 << fraction_bits) - 1);
    (bias + u128::from(exponent)) << fraction_bits | fraction
}

fn buffer(style: Style, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; DEFAULT_BUFFER_BYTES];
    rng.fill(&mut bytes);
    let draw: fn(&mut Rng) -> u32 = match style {
        Style::RandomBits => return bytes,
        Style::EdgeValues | Style::Mixed => edge_value,
        Style::SmallIntegers => |rng| rng.u32(0..=LARGEST_INTEGER.into()),
        Style::SmallFloats => |rng| (f32::from(rng.i8(-16..=16)) / 4.0).to_bits(),
    };
    // Drawing from a palette is several times as fast as drawing each dword afresh.
    let palette: [u32; 256] = std::array::from_fn(|_| draw(rng));
    let keep_random = if matches!(style, Style::Mixed) { 128 } else { 0 };
    for dword in bytes.as_chunks_mut::<4>().0 {
        let bits = u32::from_le_bytes(*dword);
        let (drawn, random) = (palette[bits as usize & 0xff], bits.wrapping_mul(0x9e37_79b1));
        *dword = std::hint::select_unpredictable(bits >> 8 & 0xff < keep_random, random, drawn).to_le_bytes();
    }
    bytes
}

pub(crate) fn edge_value(rng: &mut Rng) -> u32 {
    let power = 1u32 << rng.u32(0..32);
    match rng.u8(0..12) {
        0 => 0,
        1 => u32::MAX,
        2 => rng.i32(-3..=3) as u32,
        3 => (1u32 << 31).wrapping_add_signed(rng.i32(-1..=1)),
        4 => power,
        5 => power - 1,
        6 => power.wrapping_neg(),
        7 => rng.u32(0..=65),
        8 => EDGE_FLOATS[rng.usize(..EDGE_FLOATS.len())] | u32::from(rng.bool()) << 31,
        _ => u32::from_le_bytes(std::array::from_fn(|_| EDGE_BYTES[rng.usize(..EDGE_BYTES.len())])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dwords(index: u32) -> Vec<u32> {
        let Arg::Buffer(bytes) = &InputSet { seed: 1, index }.arguments(&[Parameter::Buffer])[0] else {
            panic!("a pointer gets a buffer");
        };
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    #[test]
    fn sets_repeat_and_buffers_differ() {
        let set = InputSet { seed: 5, index: 1 };
        let args = set.arguments(&[Parameter::Buffer; 2]);
        assert_eq!(args, set.arguments(&[Parameter::Buffer; 2]));
        assert_ne!(args[0], args[1]);
        assert_ne!(args, InputSet { seed: 6, ..set }.arguments(&[Parameter::Buffer; 2]));
    }

    #[test]
    fn styles_hold_what_they_promise() {
        assert!([0, u32::MAX, 1 << 31].iter().all(|edge| dwords(1).contains(edge)));
        assert!(dwords(3).iter().all(|&value| value <= 16));
        assert!(dwords(4).iter().all(|&bits| f32::from_bits(bits).abs() <= 4.0));
    }

    #[test]
    fn whole_floats_are_encoded_in_every_format() {
        for value in 1..=LARGEST_INTEGER {
            assert_eq!(whole_float(value, 32, 23), f32::from(value).to_bits().into());
            assert_eq!(whole_float(value, 64, 52), f64::from(value).to_bits().into());
        }
        assert_eq!((whole_float(3, 16, 10), whole_float(3, 16, 7)), (0x4200, 0x4040));
    }
}
