//! The types of matrix elements.

/// The type of a matrix element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    F64,
    F32,
    /// An f32 whose low 13 bits are ignored.
    Xf32,
    F16,
    Bf16,
    /// OCP e4m3.
    Fp8,
    /// OCP e5m2.
    Bf8,
    /// CDNA3's e4m3, which has no infinity or negative zero.
    Fp8Fnuz,
    /// CDNA3's e5m2, which has no infinity or negative zero.
    Bf8Fnuz,
    /// e2m3.
    Fp6,
    /// e3m2.
    Bf6,
    /// e2m1.
    Fp4,
    I32,
    I8,
    U8,
    I4,
    U4,
}

impl Element {
    /// The formats of an f8f6f4 instruction, by their codes.
    pub const BY_FORMAT_CODE: [Element; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    pub fn bits(self) -> u32 {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 | Self::I32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Fp8 | Self::Bf8 | Self::Fp8Fnuz | Self::Bf8Fnuz | Self::I8 | Self::U8 => 8,
            Self::Fp6 | Self::Bf6 => 6,
            Self::Fp4 | Self::I4 | Self::U4 => 4,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I8 | Self::U8 | Self::I4 | Self::U4)
    }

    /// The type's spelling in mnemonics, which does not tell FNUZ from OCP.
    pub fn name(self) -> &'static str {
        match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::Xf32 => "xf32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Fp8 | Self::Fp8Fnuz => "fp8",
            Self::Bf8 | Self::Bf8Fnuz => "bf8",
            Self::Fp6 => "fp6",
            Self::Bf6 => "bf6",
            Self::Fp4 => "f4",
            Self::I32 => "i32",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I4 => "i4",
            Self::U4 => "u4",
        }
    }
}
