//! Float literals, in the spellings of every LLVM version.

use std::fmt;

use crate::FloatKind;

const DOUBLE_FRACTION: u32 = 52;

/// The widths of the exponent and the fraction, for the formats that a double can hold.
fn fields(kind: FloatKind) -> Option<(u32, u32)> {
    match kind {
        FloatKind::Half => Some((5, 10)),
        FloatKind::BFloat => Some((8, 7)),
        FloatKind::Float => Some((8, 23)),
        FloatKind::Double => Some((11, DOUBLE_FRACTION)),
        _ => None,
    }
}

/// The letter after `0x` in a literal that spells the format's own bits.
fn bits_letter(kind: FloatKind) -> Option<char> {
    match kind {
        FloatKind::Half => Some('H'),
        FloatKind::BFloat => Some('R'),
        FloatKind::X86Fp80 => Some('K'),
        FloatKind::Fp128 => Some('L'),
        FloatKind::PpcFp128 => Some('M'),
        FloatKind::Float | FloatKind::Double => None,
    }
}

/// `0xL` and `0xM` put the low word first.
fn swap_words(kind: FloatKind, bits: u128) -> u128 {
    if kind.bits() == 128 { bits.rotate_left(64) } else { bits }
}

/// The bits of a literal. A NaN's payload, as in `+snan(0x1)`, is part of the text.
pub fn parse(kind: FloatKind, text: &str) -> Option<u128> {
    let own_bits = |hex| u128::from_str_radix(hex, 16).ok().filter(|bits| bits >> (kind.bits() - 1) <= 1);
    if let Some(hex) = text.strip_prefix("f0x") {
        return own_bits(hex);
    }
    if let Some(hex) = text.strip_prefix("0x").filter(|hex| !hex.contains(['.', 'p', 'P'])) {
        return match bits_letter(kind).and_then(|letter| hex.strip_prefix(letter)) {
            Some(hex) => own_bits(hex).map(|bits| swap_words(kind, bits)),
            None => narrow(kind, f64::from_bits(u64::from_str_radix(hex, 16).ok()?)),
        };
    }
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    Some(parse_magnitude(kind, magnitude)? | u128::from(text.starts_with('-')) << (kind.bits() - 1))
}

/// Whether LLVM 22 and older refuse a literal. They read bits after `0x`, and a decimal that the format
/// holds exactly.
pub fn is_new(kind: FloatKind, text: &str) -> bool {
    match text.parse::<f64>() {
        Ok(value) if text.contains('.') => !holds(kind, value),
        _ => !text.starts_with("0x") || text.contains(['.', 'p', 'P']),
    }
}

/// Whether a format holds a finite number without rounding it.
fn holds(kind: FloatKind, value: f64) -> bool {
    let Some((exponent, fraction)) = fields(kind).filter(|_| kind != FloatKind::Double) else { return true };
    let bias = (1 << (exponent - 1)) - 1;
    let power = ((value.abs().to_bits() >> DOUBLE_FRACTION) as i32 - 1023).max(1 - bias);
    power <= bias && (value * 2f64.powi(fraction as i32 - power)).fract() == 0.0
}

fn parse_magnitude(kind: FloatKind, text: &str) -> Option<u128> {
    let (exponent, fraction) = fields(kind)?;
    let infinity = ((1 << exponent) - 1) << fraction;
    let quiet = 1 << (fraction - 1);
    let payload = |name: &str| {
        let hex = text.strip_prefix(name)?.strip_prefix("(0x")?.strip_suffix(')')?;
        u128::from_str_radix(hex, 16).ok().filter(|&payload| payload < quiet)
    };
    match text {
        "inf" => Some(infinity),
        "qnan" | "nan" => Some(infinity | quiet),
        _ if text.starts_with("nan") => Some(infinity | quiet | payload("nan")?),
        _ if text.starts_with("snan") => Some(infinity | payload("snan")?.max(1)),
        _ if text.starts_with("0x") => narrow(kind, parse_hexadecimal(&text[2..])?),
        _ if !text.contains('.') => None,
        _ if kind == FloatKind::Float => Some(text.parse::<f32>().ok()?.to_bits().into()),
        _ => narrow(kind, text.parse().ok()?),
    }
}

/// Reads what follows `0x` in `0x1.8p+3`.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent =
        i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::from(u16::try_from(fraction.len()).ok()?);
    // Two steps, since the power alone may be out of range where the product is not.
    let half = exponent / 2;
    Some(significand as f64 * 2f64.powi(half) * 2f64.powi(exponent - half)).filter(|value| !value.is_nan())
}

/// Rounds to nearest even. A NaN keeps the top of its payload, and so stays signalling if it was.
pub fn narrow(kind: FloatKind, value: f64) -> Option<u128> {
    let (exponent, fraction) = fields(kind)?;
    let infinity = ((1u64 << exponent) - 1) << fraction;
    let magnitude = if kind == FloatKind::Double {
        value.abs().to_bits()
    } else if value.is_nan() {
        infinity | ((value.to_bits() & ((1 << DOUBLE_FRACTION) - 1)) >> (DOUBLE_FRACTION - fraction)).max(1)
    } else {
        let bias = (1 << (exponent - 1)) - 1;
        let power = ((value.abs().to_bits() >> DOUBLE_FRACTION) as i32 - 1023).clamp(1 - bias, bias + 1);
        // The significand's leading one carries into the exponent field.
        let significand = (value.abs() * 2f64.powi(fraction as i32 - power)).round_ties_even() as u64;
        (((power + bias - 1) as u64) << fraction).saturating_add(significand).min(infinity)
    };
    Some((magnitude | u64::from(value.is_sign_negative()) << (exponent + fraction)).into())
}

/// The number that a format's bits stand for. All NaNs are one.
pub fn widen(kind: FloatKind, bits: u128) -> Option<f64> {
    let (exponent, fraction) = fields(kind)?;
    let (bits, top) = (bits as u64, (1 << exponent) - 1);
    let (biased, significand) = (bits >> fraction & top, bits & ((1 << fraction) - 1));
    let magnitude = match (biased, significand) {
        _ if kind == FloatKind::Double => f64::from_bits(bits).abs(),
        (_, 0) if biased == top => f64::INFINITY,
        _ if biased == top => f64::NAN,
        _ => {
            let power = biased.max(1) as i32 - (top / 2) as i32 - fraction as i32;
            (significand | u64::from(biased > 0) << fraction) as f64 * 2f64.powi(power)
        }
    };
    Some(if bits >> (exponent + fraction) == 1 { -magnitude } else { magnitude })
}

/// Writes a literal that LLVM 14 and later read back exactly.
pub fn write(f: &mut impl fmt::Write, kind: FloatKind, bits: u128) -> fmt::Result {
    if let Some(letter) = bits_letter(kind) {
        return write!(f, "0x{letter}{:01$X}", swap_words(kind, bits), kind.bits() as usize / 4);
    }
    let single = f32::from_bits(bits as u32);
    let double = match kind {
        FloatKind::Double => bits as u64,
        // A conversion would make a signalling NaN quiet.
        _ if single.is_nan() => {
            (bits as u64) >> 31 << 63 | 0x7ff << DOUBLE_FRACTION | (bits as u64 & 0x7f_ffff) << 29
        }
        _ => f64::from(single).to_bits(),
    };
    let value = f64::from_bits(double);
    let is_short = value.abs() < 1e9 && (value * 1024.0).fract() == 0.0;
    match is_short {
        true if value.fract() == 0.0 => write!(f, "{value:.1}"),
        true => write!(f, "{value}"),
        false => write!(f, "0x{double:016X}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use FloatKind::*;

    #[test]
    fn every_small_float_widens_and_narrows_back() {
        for (kind, bits) in [Half, BFloat].into_iter().flat_map(|kind| (0..1 << 16).map(move |it| (kind, it)))
        {
            let value = widen(kind, bits).unwrap();
            assert!(value.is_nan() || narrow(kind, value) == Some(bits), "{kind} {bits:#x}");
        }
        assert_eq!(widen(Half, 0xbe00), Some(-1.5));
    }

    #[test]
    fn reads_every_spelling() {
        let cases = [
            (Float, "1.000000e+00", 0x3f80_0000),
            (Float, "1.000000e-01", 0x3dcc_cccd),
            (Float, "0x3FB99999A0000000", 0x3dcc_cccd),
            (Float, "0x36A0000000000000", 1),
            (Float, "0x7FF0000020000000", 0x7f80_0001),
            (Float, "0xFFF0000000000000", 0xff80_0000),
            (Float, "f0x3FB8AA3B", 0x3fb8_aa3b),
            (Float, "-inf", 0xff80_0000),
            (Float, "+qnan", 0x7fc0_0000),
            (Float, "-nan(0x5)", 0xffc0_0005),
            (Float, "+snan(0x5)", 0x7f80_0005),
            (Float, "-0x1.8p+1", 0xc040_0000),
            (Half, "0xH3C00", 0x3c00),
            (Half, "-0.0", 0x8000),
            (Half, "6.550400e+04", 0x7bff),
            (Half, "6.552000e+04", 0x7c00),
            (Half, "5.960460e-08", 1),
            (BFloat, "0xR3F80", 0x3f80),
            (BFloat, "1.5", 0x3fc0),
            (Double, "0x1", 1),
            (Fp128, "0xL00000000000000003FFF000000000000", 0x3fff << 112),
        ];
        for (kind, text, bits) in cases {
            assert_eq!(parse(kind, text), Some(bits), "{kind} {text}");
            let mut printed = String::new();
            write(&mut printed, kind, bits).unwrap();
            assert_eq!(parse(kind, &printed), Some(bits), "{kind} {printed}");
        }
    }

    #[test]
    fn tells_new_spellings_from_old() {
        for text in ["f0x3FB8AA3B", "-inf", "+nan", "1.000000e-10", "0x1.8p+1", "1.0e+300"] {
            assert!(is_new(Float, text), "{text}");
        }
        for (kind, text) in [
            (Float, "-0.0"),
            (Float, "0x3FB99999A0000000"),
            (Half, "0xH3C00"),
            (Half, "1.5"),
            (Double, "0.1"),
        ] {
            assert!(!is_new(kind, text), "{text}");
        }
    }

    #[test]
    fn refuses_other_text() {
        for (kind, text) in [(Float, "1"), (Float, "0xH3C00"), (Half, "f0x10000"), (Float, "1.0x")] {
            assert_eq!(parse(kind, text), None, "{kind} {text}");
        }
    }
}
