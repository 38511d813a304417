//! What each operation computes in one lane.
//!
//! A [`Function`] is defined on exact operands only. [`Operation::apply`] extends it to operands
//! that are poison or have open bits (`open`), and to floats that lie in an interval (`bounded`).

pub(crate) mod accuracy;
pub(crate) mod amdgcn;
mod bounded;
pub(crate) mod float;
pub(crate) mod int;
mod open;
pub(crate) mod pointer;
pub(crate) mod rounded;
pub(crate) mod small;

use crate::format::Format;
use crate::value::{Scalar, Value, signed};

/// The most operands that a function takes.
pub(crate) const MAX_OPERANDS: usize = 6;

bitflags::bitflags! {
    /// What an instruction's flags, metadata and function attributes say about it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const NNAN = 1 << 6;
        const NINF = 1 << 7;
        /// The sign of a zero is open.
        const NSZ = 1 << 8;
        /// Nothing bounds the result, as when the rounding mode may have been changed.
        const APPROXIMATE = 1 << 9;
        /// `float` denormals may be flushed.
        const FLUSH_SINGLE = 1 << 10;
        /// `half` and `double` denormals may be flushed.
        const FLUSH_OTHERS = 1 << 11;

        // A comparison is the set of outcomes for which it holds.
        const LESS = 1 << 12;
        const EQUAL = 1 << 13;
        const GREATER = 1 << 14;
        const UNORDERED = 1 << 15;
        const SIGNED = 1 << 16;

        /// `FP16_OVFL` may be set, which makes a small float that overflows the largest finite one.
        const SATURATE = 1 << 17;

        /// A signaling NaN may stay one, even in `llvm.canonicalize`.
const KEEPS_SIGNALING = 1 << 18;

        const UNEQUAL = Self::LESS.bits() | Self::GREATER.bits();
        const FAST_MATH = Self::NNAN.bits() | Self::NINF.bits() | Self::NSZ.bits();
        /// The flags under which a float operation needs more than its function.
        const RELAXED = Self::FAST_MATH.bits() | Self::FLUSH.bits() | Self::APPROXIMATE.bits() | Self::SATURATE.bits();
        const FLUSH = Self::FLUSH_SINGLE.bits() | Self::FLUSH_OTHERS.bits();
        /// All that a write to the MODE register can bring about.
        const MODE = Self::APPROXIMATE.bits() | Self::FLUSH.bits() | Self::SATURATE.bits();
        /// The flags that can make a result poison.
        const PROMISES = (Self::NINF.bits() << 1) - 1;
    }
}

/// A function of exact scalars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    eval: fn(&Operands) -> Value,
    spread: Spread,
    shape: Shape,
    /// Whether some operands give poison, whatever the flags.
    partial: bool,
    /// The equivalent that runs on all lanes at once.
    pub kernel: Option<Kernel>,
}

/// How open bits of the operands reach the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    /// To every bit.
    Whole,
    /// To every bit, but this is float arithmetic, which ignores a NaN's sign and payload.
    Float,
    /// To the same bit and those above.
    Upward,
    /// Each result bit depends on at most one bit of each of the first so many operands.
    Bits(u8),
    Compare,
    Select,
    /// The function reads [`Operands::values`], and sees to poison and open bits itself.
    Own,
}

/// What a function does between the ends of its float operands' intervals.
#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Anything.
    Irregular,
    /// It only rises or only falls with each operand, on either side of zero.
    Monotone,
    /// It is monotone as long as this function of its first operand stays the same.
    Piecewise(fn(f64) -> f64),
    /// Its slope is never steeper than this.
    Gentle(f64),
    /// `pow`, which is monotone but for a negative base with an inexact exponent.
    Power,
    Comparison,
    /// It depends only on its operand's class, such as "negative and denormal".
    Class,
}

/// The functions that are common enough to have a vectorised form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kernel {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Lshr,
    Ashr,
    Min,
    Max,
    Compare,
    Select,
    Resize,
    SignExtend,
    Offset,
    Freeze,
    Either,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatFma,
    IntToFloat,
}

impl Function {
    const fn new(spread: Spread, eval: fn(&Operands) -> Value) -> Self {
        Self { eval, spread, shape: Shape::Irregular, partial: false, kernel: None }
    }

    const fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    const fn partial(self) -> Self {
        Self { partial: true, ..self }
    }

    const fn vectorised(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }
}

/// A function at particular types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub function: Function,
    pub flags: Flags,
    pub result: Scalar,
    pub arity: u8,
    pub types: [Scalar; MAX_OPERANDS],
}

/// What a function is given.
pub(crate) struct Operands<'a> {
    operation: &'a Operation,
    values: &'a [Value],
}

impl Operation {
    pub fn new(
        function: Function,
        flags: Flags,
        result: Scalar,
        operands: impl Iterator<Item = Scalar>,
    ) -> Self {
        let (mut types, mut arity) = ([Scalar::BOOL; MAX_OPERANDS], 0);
        for (place, ty) in types.iter_mut().zip(operands) {
            *place = ty;
            arity += 1;
        }
        Self { function, flags, result, arity, types }
    }

    /// The result for operands of any definedness.
    #[inline]
    pub fn apply(&self, values: &[Value]) -> Value {
        let is_plain = !self.flags.intersects(Flags::RELAXED) && values.iter().all(|value| value.is_exact());
        if is_plain { self.eval(values) } else { open::apply(self, values).truncated(self.result) }
    }

    /// The result for the operands' best values.
    #[inline]
    fn eval(&self, values: &[Value]) -> Value {
        (self.function.eval)(&Operands { operation: self, values }).truncated(self.result)
    }

    fn flushes(&self, format: Format) -> bool {
        self.flags.intersects(match format {
            Format::Single => Flags::FLUSH_SINGLE,
            Format::Half | Format::Double => Flags::FLUSH_OTHERS,
            // It is computed as a `float`.
            Format::BFloat => Flags::FLUSH,
        })
    }
}

impl Operands<'_> {
    /// An operand that a malformed call lacks is undef.
    fn value(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::UNDEF)
    }

    fn u(&self, index: usize) -> u128 {
        self.value(index).bits
    }

    fn s(&self, index: usize) -> i128 {
        signed(self.u(index), self.ty(index).bits())
    }

    fn is_set(&self, index: usize) -> bool {
        self.u(index) != 0
    }

    fn ty(&self, index: usize) -> Scalar {
        self.operation.types[index]
    }

    fn result(&self) -> Scalar {
        self.operation.result
    }

    /// The width of the first operand.
    fn width(&self) -> u32 {
        self.ty(0).bits()
    }

    fn has(&self, flag: Flags) -> bool {
        self.operation.flags.contains(flag)
    }
}

fn unsigned(bits: u128) -> Value {
    Value::exact(bits)
}

fn int(number: i128) -> Value {
    Value::exact(number as u128)
}

fn boolean(condition: bool) -> Value {
    Value::exact(condition.into())
}
