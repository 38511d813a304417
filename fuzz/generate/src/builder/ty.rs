//! The scalars and vectors among the IR's types, in a form that needs no module at hand.

use wavecheck_ir::{AddrSpace, FloatKind, Module, Type, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u8),
    Float(FloatKind),
    Pointer(AddrSpace),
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
pub const HALF: Ty = Ty::of(Scalar::Float(FloatKind::Half));
pub const BFLOAT: Ty = Ty::of(Scalar::Float(FloatKind::BFloat));
pub const FLOAT: Ty = Ty::of(Scalar::Float(FloatKind::Float));
pub const DOUBLE: Ty = Ty::of(Scalar::Float(FloatKind::Double));

impl Ty {
    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, len: 1 }
    }

    pub const fn int(bits: u32) -> Self {
        Self::of(Scalar::Int(bits as u8))
    }

    pub const fn pointer(space: AddrSpace) -> Self {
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
            Scalar::Float(kind) => kind.bits(),
            Scalar::Pointer(space) => space.pointer_bits(),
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

    pub fn intern(self, module: &mut Module) -> TypeId {
        let element = module.types.intern(match self.scalar {
            Scalar::Int(bits) => Type::Int(bits.into()),
            Scalar::Float(kind) => Type::Float(kind),
            Scalar::Pointer(space) => Type::Ptr(space),
        });
        if self.is_vector() { module.types.vector(self.len, element) } else { element }
    }

    /// `None` unless the type holds integers of up to 128 bits or floats of up to 64.
    pub fn of_numbers(module: &Module, ty: TypeId) -> Option<Self> {
        let scalar = match module[module.types.scalar(ty)] {
            Type::Int(bits @ ..=128) => Scalar::Int(bits as u8),
            Type::Float(kind) if kind.bits() <= 64 => Scalar::Float(kind),
            _ => return None,
        };
        let len = module.types.vector_len(ty);
        (len != Some(1)).then_some(Self { scalar, len: len.unwrap_or(1) })
    }
}
