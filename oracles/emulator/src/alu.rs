//! How the meaning of an arithmetic instruction is written.
//!
//! An [`Alu`] is a function of one lane's operands, with their types. It serves scalar and vector
//! instructions alike, and knows nothing of registers, modifiers or EXEC. A [`WholeWave`] is for
//! operations that mix lanes or have operands wider than 64 bits.

use crate::mode::Mode;
use crate::vreg::{LANES, Vreg};
use crate::word::{Word, low_bits};

pub(crate) const MAX_SOURCES: usize = 4;

/// An operand's type. It decides the operand's width, what a constant means and how the value is
/// extended to 64 bits: `I` types by their sign, all others with zeros. Results are truncated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    /// One bit: the lane's bit of a lane mask or, in a scalar instruction, SCC.
    Flag,
    /// The lane's number, which no operand spells.
    LaneId,
    U8,
    U16,
    I16,
    U24,
    I24,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    /// Two 16-bit values in a dword, after `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi`.
    PairU16,
    PairF16,
    PairBf16,
}

impl Ty {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Flag => 1,
            Self::U8 | Self::LaneId => 8,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 16,
            Self::U24 | Self::I24 => 24,
            Self::U32 | Self::I32 | Self::F32 | Self::PairU16 | Self::PairF16 | Self::PairBf16 => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub const fn dwords(self) -> u8 {
        self.bits().div_ceil(32) as u8
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I24 | Self::I32 | Self::I64)
    }

    /// The type of each half of a pair.
    pub const fn half(self) -> Option<Ty> {
        match self {
            Self::PairU16 => Some(Self::U16),
            Self::PairF16 => Some(Self::F16),
            Self::PairBf16 => Some(Self::Bf16),
            _ => None,
        }
    }

    /// Extends the low bits of a word, which are a value of this type, to 64.
    #[inline(always)]
    pub fn extend(self, value: Word) -> Word {
        if self.is_signed() { value.signed(self.bits()) } else { value.low(self.bits()) }
    }

    /// Limits a signed 64-bit value to the range of this integer type, of up to 32 bits.
    #[inline(always)]
    pub fn saturate(self, value: Word) -> Word {
        let greatest = low_bits(self.bits() - u32::from(self.is_signed())) as i64;
        value.clamp(if self.is_signed() { !greatest } else { 0 }, greatest)
    }
}

/// An operation on one lane.
///
/// Sources are listed in the order that assembly writes them. One with no operand left to read is
/// the destination's old value or, if it is a [`Ty::Flag`], VCC or SCC.
pub(crate) struct Alu {
    pub result: Ty,
    types: [Ty; MAX_SOURCES],
    source_count: usize,
    /// There is a second result, which goes to a lane mask or to SCC.
    pub has_flag: bool,
    pub is_packed: bool,
    /// The function's result is exact, and is limited to the range of its type.
    pub saturates: bool,
    pub function: Box<dyn LaneFunction>,
}

impl Alu {
    /// An operation that works out for itself which bits of its result are defined.
    pub fn exact<const N: usize>(
        result: Ty,
        sources: [Ty; N],
        function: impl Fn([Word; N]) -> Word + Send + Sync + 'static,
    ) -> Self {
        Self::new(result, &sources, false, Box::new(Lanewise(move |_, words| (function(words), Word::ZERO))))
    }

    /// Like [`Alu::exact`], for an operation that depends on MODE.
    pub fn exact_in_mode<const N: usize>(
        result: Ty,
        sources: [Ty; N],
        function: impl Fn(Mode, [Word; N]) -> Word + Send + Sync + 'static,
    ) -> Self {
        let function = move |mode, words| (function(mode, words), Word::ZERO);
        Self::new(result, &sources, false, Box::new(Lanewise(function)))
    }

    /// Like [`Alu::exact`], with a truth value as a second result.
    pub fn exact_with_flag<const N: usize>(
        result: Ty,
        sources: [Ty; N],
        function: impl Fn([Word; N]) -> (Word, Word) + Send + Sync + 'static,
    ) -> Self {
        Self::new(result, &sources, true, Box::new(Lanewise(move |_, words| function(words))))
    }

    /// An operation whose result is undefined throughout if any bit of a source is. It must not
    /// panic on any input, since it also sees inactive lanes.
    pub fn strict<const N: usize>(
        result: Ty,
        sources: [Ty; N],
        function: impl Fn(Mode, [u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Self {
        let function = move |mode, bits| (function(mode, bits), false);
        Self { has_flag: false, ..Self::strict_with_flag(result, sources, function) }
    }

    /// Like [`Alu::strict`], with a truth value as a second result.
    pub fn strict_with_flag<const N: usize>(
        result: Ty,
        sources: [Ty; N],
        function: impl Fn(Mode, [u64; N]) -> (u64, bool) + Send + Sync + 'static,
    ) -> Self {
        let function = move |mode, words: [Word; N]| {
            let (value, flag) = function(mode, array(|index| words[index].bits));
            (Word::strict(words, value), Word::strict(words, flag.into()))
        };
        Self::new(result, &sources, true, Box::new(Lanewise(function)))
    }

    /// Applies an operation on 16- or 32-bit elements to both halves of operands twice as wide.
    pub fn packed(self) -> Self {
        Self { is_packed: true, ..self }
    }

    pub fn saturating(self, saturates: bool) -> Self {
        Self { saturates, ..self }
    }

    pub fn sources(&self) -> &[Ty] {
        &self.types[..self.source_count]
    }

    /// The result and the flag for one lane.
    #[inline]
    pub fn apply(&self, mode: Mode, sources: &[Word; MAX_SOURCES]) -> (Word, Word) {
        let (value, flag) = self.function.lane(mode, sources);
        (if self.saturates { self.result.saturate(value) } else { value }, flag)
    }

    fn new(result: Ty, sources: &[Ty], has_flag: bool, function: Box<dyn LaneFunction>) -> Self {
        let mut types = [Ty::U32; MAX_SOURCES];
        types[..sources.len()].copy_from_slice(sources);
        let source_count = sources.len();

        Self { result, types, source_count, has_flag, is_packed: false, saturates: false, function }
    }
}

/// An operation on whole registers. Its first operand is the result and the others are sources.
pub(crate) struct WholeWave {
    pub function: Box<WaveFunction>,
    /// The destination's old value is a further, last source.
    pub reads_result: bool,
    /// It works on every lane, unless none is active.
    pub ignores_exec: bool,
}

/// Takes each source's registers, and fills in the result's, which start out defined but arbitrary.
pub(crate) type WaveFunction = dyn Fn(Mode, &[&[Vreg]], &mut [Vreg]) + Send + Sync;

impl WholeWave {
    pub fn new(function: impl Fn(Mode, &[&[Vreg]], &mut [Vreg]) + Send + Sync + 'static) -> Self {
        Self { function: Box::new(function), reads_result: false, ignores_exec: false }
    }
}

/// One value of up to 64 bits for each lane.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Column(pub [u64; LANES]);

/// An [`Alu`]'s function, compiled once to track definedness and once to ignore it.
pub(crate) trait LaneFunction: Send + Sync {
    fn lane(&self, mode: Mode, sources: &[Word; MAX_SOURCES]) -> (Word, Word);

    /// Fills in the first lanes of a result from defined sources, and gives their flags as a mask.
    fn defined_lanes(&self, mode: Mode, sources: &[Column; MAX_SOURCES], result: &mut [u64]) -> u64;
}

struct Lanewise<F: Fn(Mode, [Word; N]) -> (Word, Word), const N: usize>(F);

impl<F, const N: usize> LaneFunction for Lanewise<F, N>
where
    F: Fn(Mode, [Word; N]) -> (Word, Word) + Send + Sync,
{
    fn lane(&self, mode: Mode, sources: &[Word; MAX_SOURCES]) -> (Word, Word) {
        self.0(mode, array(|index| sources[index]))
    }

    fn defined_lanes(&self, mode: Mode, sources: &[Column; MAX_SOURCES], result: &mut [u64]) -> u64 {
        let mut flags = 0;
        for lane in 0..result.len().min(LANES) {
            let (value, flag) = self.0(mode, array(|index| Word::known(sources[index].0[lane])));
            result[lane] = value.bits;
            flags |= (flag.bits & 1) << lane;
        }
        flags
    }
}

/// `std::array::from_fn`, but always inlined and much cheaper to compile.
#[inline(always)]
fn array<T: Copy + Default, const N: usize>(element: impl Fn(usize) -> T) -> [T; N] {
    let mut elements = [T::default(); N];
    let mut index = 0;
    while index < N {
        elements[index] = element(index);
        index += 1;
    }
    elements
}
