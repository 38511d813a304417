//! Operands: their type, their name or constant, and how far they vary between threads.

use std::fmt;

use super::{I32, Scalar, Ty, list};

/// The largest set of threads that agree on a value or take a branch together. It is an upper
/// bound that a compiler's uniformity analysis can also prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// The same throughout a workgroup.
    Group,
    /// The same in a wave's active lanes, which is what compilers call uniform.
    Wave,
    /// Divergent.
    Lane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Local(u32),
    Parameter(&'static str),
    /// The elements repeat these three. A float is given as the bits of an `f64`.
    Constant([u64; 3]),
    Poison,
    Function(usize),
    Lds(usize),
}

/// An operand, which prints with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Ty,
    pub name: Name,
    pub spread: Spread,
}

impl Value {
    /// A constant whose elements repeat these three.
    pub fn pattern(ty: Ty, elements: [u64; 3]) -> Self {
        Self { ty, name: Name::Constant(elements), spread: Spread::Group }
    }

    /// An integer constant, or a vector that repeats it. Excess bits are dropped, and past 64 the sign repeats.
    pub fn int(ty: Ty, bits: u64) -> Self {
        Self::pattern(ty, [bits; 3])
    }

    pub fn i32(bits: u32) -> Self {
        Self::int(I32, bits.into())
    }

    /// A float constant, which must be zero, or normal and exact in `ty`.
    pub fn float(ty: Ty, number: f64) -> Self {
        Self::int(ty, number.to_bits())
    }

    pub fn zero(ty: Ty) -> Self {
        Self::int(ty, 0)
    }

    pub fn poison(ty: Ty) -> Self {
        Self { ty, name: Name::Poison, spread: Spread::Group }
    }

    pub fn is_constant(self) -> bool {
        matches!(self.name, Name::Constant(_))
    }

    /// The same value, known only to vary no less than `spread` allows.
    pub fn at_least(self, spread: Spread) -> Self {
        Self { spread: self.spread.max(spread), ..self }
    }

    /// The operand without its type.
    pub fn bare(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.name {
            Name::Local(number) => write!(f, "%v{number}"),
            Name::Parameter(name) => write!(f, "%{name}"),
            Name::Constant(elements) => write_constant(f, self.ty, elements),
            Name::Poison => f.write_str("poison"),
            Name::Function(number) => write!(f, "@f{number}"),
            Name::Lds(number) => write!(f, "@lds{number}"),
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.bare())
    }
}

/// The spread of a result that depends only on these operands.
pub fn spread_of(operands: &[Value]) -> Spread {
    operands.iter().map(|operand| operand.spread).max().unwrap_or(Spread::Group)
}

fn write_constant(f: &mut fmt::Formatter, ty: Ty, elements: [u64; 3]) -> fmt::Result {
    let bits = elements[0];
    let element = |index: u32| Value::int(ty.element(), elements[index as usize % 3]);
    match ty.scalar {
        _ if ty.is_vector() && elements == [0; 3] => f.write_str("zeroinitializer"),
        _ if ty.is_vector() && elements == [bits; 3] => write!(f, "splat ({})", element(0)),
        _ if ty.is_vector() => write!(f, "<{}>", list((0..ty.len).map(element))),
        Scalar::Int(1) => write!(f, "{}", bits & 1 == 1),
        Scalar::Int(width @ ..64) => write!(f, "{}", (bits as i64) << (64 - width) >> (64 - width)),
        Scalar::Int(_) => write!(f, "{}", bits as i64),
        Scalar::Half => write!(f, "0xH{:04X}", half_bits(bits)),
        Scalar::BFloat => write!(f, "0xR{:04X}", (f64::from_bits(bits) as f32).to_bits() >> 16),
        Scalar::Float | Scalar::Double => write!(f, "0x{bits:016X}"),
        Scalar::Pointer(_) => f.write_str("null"),
    }
}

/// Narrows an `f64` that is zero, or normal and exact as a half.
fn half_bits(double: u64) -> u64 {
    let magnitude = (double << 1 >> 43).saturating_sub((1023 - 15) << 10);
    double >> 63 << 15 | magnitude
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{BFLOAT, HALF, I8};

    #[test]
    fn constants_print_as_ir() {
        let printed = [
            (Value::int(I8, 0x1ff), "i8 -1"),
            (Value::float(HALF, -1.5), "half 0xHBE00"),
            (Value::float(HALF, -0.0), "half 0xH8000"),
            (Value::float(BFLOAT, 2.0), "bfloat 0xR4000"),
            (Value::int(I32.times(2), 7), "<2 x i32> splat (i32 7)"),
            (Value::pattern(I8.times(4), [1, 2, 3]), "<4 x i8> <i8 1, i8 2, i8 3, i8 1>"),
        ];
        for (value, text) in printed {
            assert_eq!(value.to_string(), text);
        }
    }
}
