//! Formats and rounding, against LLVM's APFloat.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, IeeeFloat, Semantics, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use wavecheck_numerics::{Format, Overflow, Real, Rounding};

const ROUNDINGS: [(Rounding, Round); 4] = [
    (Rounding::NearestEven, Round::NearestTiesToEven),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Down, Round::TowardNegative),
    (Rounding::TowardZero, Round::TowardZero),
];

/// An encoding with few or many bits set, so that ties, carries and the ends of the range are common.
fn edgy_bits(rng: &mut fastrand::Rng, format: Format) -> u64 {
    let mut field = |bits: u32| {
        let pattern =
            [0, u64::MAX, rng.u64(..), rng.u64(..) << rng.u32(..bits), 1 << (bits - 1)][rng.usize(..5)];
        pattern.wrapping_add(rng.i64(-2..=2) as u64) & (u64::MAX >> (64 - bits))
    };
    let fraction = format.fraction_bits();
    let magnitude = field(format.bits() - 1 - fraction) << fraction | field(fraction);
    magnitude | if rng.bool() { format.sign_bit() } else { 0 }
}

fn check_conversions<S: Semantics>(format: Format)
where
    Double: FloatConvert<IeeeFloat<S>>,
    IeeeFloat<S>: FloatConvert<Double>,
{
    let mut rng = fastrand::Rng::with_seed(format.bits().into());
    for _ in 0..20_000 {
        let bits = edgy_bits(&mut rng, format);
        let wide: Double = IeeeFloat::<S>::from_bits(bits.into()).convert(&mut false).value;
        let value = format.decode(bits);
        assert_eq!(format.is_nan(bits), wide.is_nan());
        assert!(if wide.is_nan() { value.is_nan() } else { u128::from(value.to_bits()) == wide.to_bits() });

        // Around the value, and around the tie above it.
        let middle = if rng.bool() { value } else { value / 2.0 + format.decode(bits.wrapping_add(1)) / 2.0 };
        for near in [middle.next_down(), middle, middle.next_up(), middle * 3.1, middle / 5.3] {
            // Hardware rounds to 8 bits only to nearest.
            for &(rounding, reference) in &ROUNDINGS[..if format.bits() == 8 { 1 } else { 4 }] {
                let expected =
                    Double::from_bits(near.to_bits().into()).convert_r(reference, &mut false).value;
                let actual = format.round(near, rounding, Overflow::Infinite);
                let agrees = if expected.is_nan() {
                    format.is_nan(actual)
                } else {
                    expected.to_bits() == actual.into()
                };
                assert!(agrees, "{format:?}: {near:e} {rounding:?} gave {actual:#x}");
            }
        }
    }
}

#[test]
fn conversions_agree_with_apfloat() {
    fn check<S: Semantics>(format: Format, _: IeeeFloat<S>) {
        check_conversions::<S>(format);
    }
    check(Format::F64, Double::ZERO);
    check(Format::F32, Single::ZERO);
    check(Format::F16, Half::ZERO);
    check(Format::BF16, BFloat::ZERO);
    check(Format::FP8, Float8E4M3FN::ZERO);
    check(Format::BF8, Float8E5M2::ZERO);
}

fn check_fused<F: Float>(format: Format) {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let [a, b, mut c] = [(); 3].map(|()| edgy_bits(&mut rng, format));
        if rng.bool() {
            // Nearly cancels the product.
            c = format.encode(-format.decode(a) * format.decode(b)) ^ rng.u64(..2);
        }
        if [a, b, c].iter().any(|&bits| !format.decode(bits).is_finite()) {
            continue;
        }
        let real = |bits| Real::new(format.decode(bits));
        let sum = real(a) * real(b) + real(c);
        for (rounding, reference) in ROUNDINGS.into_iter().filter(|_| sum.significand != 0) {
            let [x, y, z] = [a, b, c].map(|bits| F::from_bits(bits.into()));
            let actual = format.round_real(sum, rounding, Overflow::Infinite);
            assert_eq!(
                u128::from(actual),
                x.mul_add_r(y, z, reference).value.to_bits(),
                "{a:#x} {b:#x} {c:#x}"
            );
        }
    }
}

#[test]
fn fused_multiply_adds_agree_with_apfloat() {
    check_fused::<Half>(Format::F16);
    check_fused::<Single>(Format::F32);
    check_fused::<Double>(Format::F64);
}

/// The formats that APFloat's Rust port lacks, with their smallest and largest magnitudes.
const OTHERS: [(Format, f64, f64); 7] = [
    (Format::FP8_FNUZ, 1.0 / 1024.0, 240.0),
    (Format::BF8_FNUZ, 1.0 / 131_072.0, 57344.0),
    (Format::FP6, 0.125, 7.5),
    (Format::BF6, 0.0625, 28.0),
    (Format::FP4, 0.5, 6.0),
    (Format::E5M3, 1.0 / 131_072.0, 114_688.0),
    (Format::E4M3, 1.0 / 512.0, 448.0),
];

#[test]
fn other_formats_round_to_the_nearest_even_encoding() {
    for (format, smallest, largest) in OTHERS {
        assert_eq!(
            [1, format.one(), format.largest()].map(|bits| format.decode(bits)),
            [smallest, 1.0, largest]
        );
        for bits in 0..format.largest() {
            let tie = (format.decode(bits) + format.decode(bits + 1)) / 2.0;
            let rounded = [tie.next_down(), tie, tie.next_up()].map(|value| format.encode(value));
            assert_eq!(rounded, [bits, bits + bits % 2, bits + 1], "{format:?}");
        }
    }
}

#[test]
fn special_encodings() {
    assert!(Format::FP8_FNUZ.decode(0x80).is_nan());
    assert_eq!(
        [-0.0, -1e-9, 300.0, f64::INFINITY].map(|value| Format::FP8_FNUZ.encode(value)),
        [0, 0, 0x80, 0x80]
    );
    assert_eq!(Format::FP8.round(-1000.0, Rounding::NearestEven, Overflow::Saturate), 0xfe);
    assert_eq!([100.0, f64::NEG_INFINITY].map(|value| Format::FP4.encode(value)), [0x7, 0xf]);
    assert_eq!([0, 127, 254].map(|bits| Format::E8M0.decode(bits).log2()), [-127.0, 0.0, 127.0]);
    assert!(Format::E8M0.decode(0xff).is_nan() && Format::E4M3.decode(0x7f).is_nan());
}
