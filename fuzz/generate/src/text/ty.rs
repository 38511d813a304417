//! The types of generated values.

use std::fmt;

/// An address space, numbered as in IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat = 0,
    Global = 1,
    Lds = 3,
    Constant = 4,
    Private = 5,
    Resource = 8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u8),
    Half,
    BFloat,
    Float,
    Double,
    Pointer(Space),
}

/// A scalar, or a vector if `len` is above 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub scalar: Scalar,
    pub len: u32,
}

pub const I1: Ty = Ty::int(1);
pub const I8: Ty = Ty::int(8);
pub const I16: Ty = Ty::int(16);
pub const I32: Ty = Ty::int(32);
pub const I64: Ty = Ty::int(64);
pub const HALF: Ty = Ty::of(Scalar::Half);
pub const BFLOAT: Ty = Ty::of(Scalar::BFloat);
pub const FLOAT: Ty = Ty::of(Scalar::Float);
pub const DOUBLE: Ty = Ty::of(Scalar::Double);

impl Ty {
    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, len: 1 }
    }

    pub const fn int(bits: u32) -> Self {
        Self::of(Scalar::Int(bits as u8))
    }

    pub const fn pointer(space: Space) -> Self {
        Self::of(Scalar::Pointer(space))
    }

    /// A vector of `len` of this type's elements.
    pub const fn times(self, len: u32) -> Self {
        Self { len, ..self }
    }

    pub const fn element(self) -> Self {
        self.times(1)
    }

    pub fn element_bits(self) -> u32 {
        match self.scalar {
            Scalar::Int(bits) => bits.into(),
            Scalar::Half | Scalar::BFloat => 16,
            Scalar::Float | Scalar::Pointer(Space::Lds | Space::Private) => 32,
            Scalar::Pointer(Space::Resource) => 128,
            Scalar::Double | Scalar::Pointer(_) => 64,
        }
    }

    pub fn bits(self) -> u32 {
        self.element_bits() * self.len
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn dwords(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The most alignment that an access to this type can use.
    pub fn alignment(self) -> u32 {
        self.bytes().next_power_of_two().min(16)
    }

    /// The type with integer elements of the same size.
    pub fn as_int(self) -> Self {
        Self::int(self.element_bits()).times(self.len)
    }

    pub fn is_vector(self) -> bool {
        self.len > 1
    }

    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.scalar, Scalar::Pointer(_))
    }

    pub fn is_float(self) -> bool {
        !self.is_int() && !self.is_pointer()
    }

    /// The type as an overloaded intrinsic's name spells it.
    pub fn mangled(self) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if self.is_vector() {
                write!(f, "v{}", self.len)?;
            }
            match self.scalar {
                Scalar::Int(bits) => write!(f, "i{bits}"),
                Scalar::BFloat => f.write_str("bf16"),
                Scalar::Pointer(space) => write!(f, "p{}", space as u8),
                _ => write!(f, "f{}", self.element_bits()),
            }
        })
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.scalar {
            _ if self.is_vector() => write!(f, "<{} x {}>", self.len, self.element()),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Half => f.write_str("half"),
            Scalar::BFloat => f.write_str("bfloat"),
            Scalar::Float => f.write_str("float"),
            Scalar::Double => f.write_str("double"),
            Scalar::Pointer(Space::Flat) => f.write_str("ptr"),
            Scalar::Pointer(space) => write!(f, "ptr addrspace({})", space as u8),
        }
    }
}
