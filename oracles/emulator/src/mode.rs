//! The MODE register.

/// The MODE register's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const ROUND: u32 = 0;
    pub const DENORM: u32 = 4;
    pub const DX10_CLAMP: u32 = 8;
    pub const IEEE: u32 = 9;
    pub const VGPR_MSB: u32 = 12;
    pub const FP16_OVERFLOW: u32 = 23;
    pub const VGPR_INDEXING: u32 = 27;
    pub const VSKIP: u32 = 28;

    /// Round to nearest even and keep denormals, with DX10 clamping and IEEE mode on.
    pub const DEFAULT: Mode = Mode(0xf << Self::DENORM | 1 << Self::DX10_CLAMP | 1 << Self::IEEE);

    /// The rounding of f32, or else of f16 and f64: 0 to nearest even, 1 up, 2 down, 3 to zero.
    #[inline(always)]
    pub fn rounding(self, single: bool) -> u32 {
        self.field(Self::ROUND + if single { 0 } else { 2 }, 2)
    }

    /// Which denormals of f32, or else of f16 and f64, are kept: bit 0 inputs, bit 1 results.
    #[inline(always)]
    pub fn denormals(self, single: bool) -> u32 {
        self.field(Self::DENORM + if single { 0 } else { 2 }, 2)
    }

    /// Whether clamping turns a NaN into zero. Targets without this bit have it set.
    #[inline(always)]
    pub fn dx10_clamp(self) -> bool {
        self.field(Self::DX10_CLAMP, 1) != 0
    }

    /// Targets without this bit have it set.
    #[inline(always)]
    pub fn ieee(self) -> bool {
        self.field(Self::IEEE, 1) != 0
    }

    /// Whether an f16 result that overflows becomes the largest finite value.
    #[inline(always)]
    pub fn fp16_overflow(self) -> bool {
        self.field(Self::FP16_OVERFLOW, 1) != 0
    }

    #[inline(always)]
    pub fn field(self, offset: u32, width: u32) -> u32 {
        self.0 >> offset & ((1 << width) - 1)
    }
}
