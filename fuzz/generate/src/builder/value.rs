//! Operands: their type, their name or constant, and how far they vary between threads.

use wavecheck_ir::{self as ir, Const, InstId, Module};

use super::{I32, Scalar, Ty};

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
    /// What the module has already.
    Ir(ir::Value),
    /// The elements repeat these three. A float is given as the bits of an `f64`.
    Constant([u64; 3]),
    Poison,
}

/// An operand. A constant joins the module only once an instruction takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Ty,
    pub name: Name,
    pub spread: Spread,
}

impl Value {
    pub fn new(ty: Ty, value: impl Into<ir::Value>, spread: Spread) -> Self {
        Self { ty, name: Name::Ir(value.into()), spread }
    }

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

    /// The float constant that is nearest to a number.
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

    /// The instruction that gives it, if one does.
    pub fn inst(self) -> Option<InstId> {
        if let Name::Ir(value) = self.name { value.as_inst() } else { None }
    }

    pub(super) fn intern(self, module: &mut Module) -> ir::Value {
        let elements = match self.name {
            Name::Ir(value) => return value,
            Name::Constant(elements) => Some(elements),
            Name::Poison => None,
        };
        let (ty, element) = (self.ty.intern(module), self.ty.element().intern(module));
        let Some(elements) = elements else { return module.const_poison(ty).into() };
        let scalar = |&bits: &u64| match self.ty.scalar {
            Scalar::Int(_) => module.const_int(element, (bits as i64).into()),
            Scalar::Float(_) => module.const_float(element, f64::from_bits(bits)),
            Scalar::Pointer(_) => module.const_zero(element),
        };
        let scalars = Vec::from_iter(elements.iter().take(self.ty.len as usize).map(scalar));
        let all = || Const::Aggregate(scalars.iter().copied().cycle().take(self.ty.len as usize).collect());
        if self.ty.is_vector() { module.constants.intern(ty, all()).into() } else { scalars[0].into() }
    }
}

/// The spread of a result that depends only on these operands.
pub fn spread_of(operands: &[Value]) -> Spread {
    operands.iter().map(|operand| operand.spread).max().unwrap_or(Spread::Group)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builder::{BFLOAT, Builder, HALF, I8};

    #[test]
    fn constants_take_their_types_form() {
        for (value, text) in [
            (Value::int(I8, 0x1ff), "i8 -1"),
            (Value::float(HALF, -1.5), "half 0xHBE00"),
            (Value::float(HALF, -0.0), "half 0xH8000"),
            (Value::float(BFLOAT, 2.0), "bfloat 0xR4000"),
            (Value::pattern(I8.times(4), [1, 2, 3]), "<4 x i8> <i8 1, i8 2, i8 3, i8 1>"),
        ] {
            let mut ir = Builder::new(Module::default());
            ir.begin_function("f", &[value.ty]);
            ir.ret(&[value]);
            ir.end_function(None);
            assert!(ir.module.to_string().contains(&format!("ret {text}\n")), "{}", ir.module);
        }
    }
}
