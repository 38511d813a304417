//! Integer instructions and intrinsics, and the operations that work on any type.

use std::cmp::Ordering;

use super::Spread::{Bits, Compare, Own, Select, Upward, Whole};
use super::{Flags, Function, Kernel, Operands, boolean, int, unsigned};
use crate::value::{Value, ones, signed};

pub(crate) const ADD: Function = Function::new(Upward, |o| o.wrapping(&SUM)).vectorised(Kernel::Add);
pub(crate) const SUB: Function = Function::new(Upward, |o| o.wrapping(&DIFFERENCE)).vectorised(Kernel::Sub);
pub(crate) const MUL: Function = Function::new(Upward, |o| o.wrapping(&PRODUCT)).vectorised(Kernel::Mul);

// Lowering checks the divisor first, so the result of dividing by zero does not matter.
pub(crate) const UREM: Function = Function::new(Whole, |o| unsigned(o.u(0).checked_rem(o.u(1)).unwrap_or(0)));
pub(crate) const SREM: Function = Function::new(Whole, |o| int(o.s(0).checked_rem(o.s(1)).unwrap_or(0)));
pub(crate) const UDIV: Function = Function::new(Whole, |o| {
    let quotient = o.u(0).checked_div(o.u(1)).unwrap_or(0);
    unsigned(quotient).poison_if(o.has(Flags::EXACT) && quotient * o.u(1) != o.u(0))
});
pub(crate) const SDIV: Function = Function::new(Whole, |o| {
    let quotient = o.s(0).checked_div(o.s(1)).unwrap_or(0);
    int(quotient).poison_if(o.has(Flags::EXACT) && quotient * o.s(1) != o.s(0))
});

pub(crate) const AND: Function =
    Function::new(Bits(2), |o| unsigned(o.u(0) & o.u(1))).vectorised(Kernel::And);
pub(crate) const XOR: Function =
    Function::new(Bits(2), |o| unsigned(o.u(0) ^ o.u(1))).vectorised(Kernel::Xor);
pub(crate) const OR: Function = Function::new(Bits(2), |o| {
    unsigned(o.u(0) | o.u(1)).poison_if(o.has(Flags::DISJOINT) && o.u(0) & o.u(1) != 0)
})
.vectorised(Kernel::Or);

pub(crate) const SHL: Function = shift(Kernel::Shl, |o| {
    o.shifted(|by| {
        let result = o.u(0) << by & o.result().mask();
        let loses_ones = o.has(Flags::NUW) && result >> by != o.u(0);
        unsigned(result)
            .poison_if(loses_ones || (o.has(Flags::NSW) && signed(result, o.width()) >> by != o.s(0)))
    })
});
pub(crate) const LSHR: Function =
    shift(Kernel::Lshr, |o| o.shifted(|by| unsigned(o.u(0) >> by).poison_if(o.is_inexact_shift(by))));
pub(crate) const ASHR: Function =
    shift(Kernel::Ashr, |o| o.shifted(|by| int(o.s(0) >> by).poison_if(o.is_inexact_shift(by))));

// These three take `Flags::SIGNED`.
pub(crate) const COMPARE: Function = Function::new(Compare, compare).vectorised(Kernel::Compare);
pub(crate) const MIN: Function =
    Function::new(Whole, |o| unsigned(o.u(o.ordering().is_gt().into()))).vectorised(Kernel::Min);
pub(crate) const MAX: Function =
    Function::new(Whole, |o| unsigned(o.u(o.ordering().is_lt().into()))).vectorised(Kernel::Max);

/// `trunc` and `zext`, and a copy that applies fast-math flags.
pub(crate) const RESIZE: Function = Function::new(Bits(1), |o| {
    let result = o.u(0) & o.result().mask();
    unsigned(result).poison_if(
        (o.has(Flags::NUW) && result != o.u(0))
            || (o.has(Flags::NSW) && signed(result, o.result().bits()) != o.s(0))
            || (o.has(Flags::NNEG) && o.s(0) < 0),
    )
})
.vectorised(Kernel::Resize);
pub(crate) const SIGN_EXTEND: Function =
    Function::new(Bits(1), |o| int(o.s(0))).vectorised(Kernel::SignExtend);

pub(crate) const COUNT_ONES: Function = Function::new(Whole, |o| unsigned(o.u(0).count_ones().into()));

pub(crate) const SELECT: Function =
    Function::new(Select, |o| o.value(if o.is_set(0) { 1 } else { 2 })).vectorised(Kernel::Select);
pub(crate) const FREEZE: Function =
    Function::new(Own, |o| if o.value(0).poison { Value::guess(o.u(0)) } else { o.value(0) })
        .vectorised(Kernel::Freeze);
/// Whether a value is a copy of another, open bits and poison included.
pub(crate) const IS_SAME: Function = Function::new(Own, |o| boolean(o.value(0) == o.value(1)));
/// One of two results, at the compiler's choice.
pub(crate) const EITHER: Function =
    Function::new(Own, |o| o.value(0).either(o.value(1), o.result())).vectorised(Kernel::Either);

/// The function of an integer intrinsic, named without `llvm.` and overloaded types.
pub(crate) fn intrinsic(name: &str) -> Option<(Function, Flags)> {
    let whole = |eval| Function::new(Whole, eval);
    let function = match name {
        "umin" | "smin" => MIN,
        "umax" | "smax" => MAX,
        "ucmp" | "scmp" => whole(|o| int(o.ordering() as i128)),
        "abs" => whole(|o| {
            unsigned(o.s(0).unsigned_abs()).poison_if(o.is_set(1) && o.u(0) == o.result().sign_bit())
        })
        .partial(),
        "ctpop" => COUNT_ONES,
        "ctlz" => whole(|o| o.zero_count(o.u(0).leading_zeros() + o.width() - 128)).partial(),
        "cttz" => whole(|o| o.zero_count(o.u(0).trailing_zeros().min(o.width()))).partial(),
        "bswap" => Function::new(Bits(1), |o| unsigned(o.u(0).swap_bytes() >> (128 - o.width()))),
        "bitreverse" => Function::new(Bits(1), |o| unsigned(o.u(0).reverse_bits() >> (128 - o.width()))),
        "fshl" => Function::new(Bits(2), |o| o.funnel(o.rotation())),
        "fshr" => Function::new(Bits(2), |o| o.funnel(o.width() - o.rotation())),
        "uadd.sat" => whole(|o| unsigned(o.u(0).saturating_add(o.u(1)).min(o.result().mask()))),
        "usub.sat" => whole(|o| unsigned(o.u(0).saturating_sub(o.u(1)))),
        "sadd.sat" => whole(|o| o.saturated(o.s(0).saturating_add(o.s(1)))),
        "ssub.sat" => whole(|o| o.saturated(o.s(0).saturating_sub(o.s(1)))),
        "ushl.sat" => {
            whole(|o| o.shifted(|by| unsigned(o.u(0).saturating_mul(1 << by).min(o.result().mask()))))
                .partial()
        }
        "sshl.sat" => {
            whole(|o| o.shifted(|by| o.saturated((0..by).fold(o.s(0), |x, _| x.saturating_mul(2))))).partial()
        }
        _ => return None,
    };
    Some((function, if matches!(name, "smin" | "smax" | "scmp") { Flags::SIGNED } else { Flags::empty() }))
}

/// The function of a reduction, named as in `llvm.vector.reduce.umin`.
pub(crate) fn associative(name: &str) -> Option<(Function, Flags)> {
    let function = match name {
        "add" => ADD,
        "mul" => MUL,
        "and" => AND,
        "or" => OR,
        "xor" => XOR,
        "umin" | "smin" | "umax" | "smax" => return intrinsic(name),
        _ => return None,
    };
    Some((function, Flags::empty()))
}

/// The functions of the result and of the flag of an intrinsic that reports overflow.
pub(crate) fn with_overflow(name: &str) -> Option<[Function; 2]> {
    let (result, overflows): (_, fn(&Operands) -> Value) = match name.strip_suffix(".with.overflow")? {
        "uadd" => (ADD, |o| boolean(o.wraps_unsigned(&SUM))),
        "sadd" => (ADD, |o| boolean(o.wraps_signed(&SUM))),
        "usub" => (SUB, |o| boolean(o.wraps_unsigned(&DIFFERENCE))),
        "ssub" => (SUB, |o| boolean(o.wraps_signed(&DIFFERENCE))),
        "umul" => (MUL, |o| boolean(o.wraps_unsigned(&PRODUCT))),
        "smul" => (MUL, |o| boolean(o.wraps_signed(&PRODUCT))),
        _ => return None,
    };
    Some([result, Function::new(Whole, overflows)])
}

// Atomic updates that no instruction has. The first operand is the old value.
pub(crate) const EXCHANGE: Function = Function::new(Own, |o| o.value(1));
pub(crate) const NAND: Function = Function::new(Bits(2), |o| unsigned(!(o.u(0) & o.u(1))));
pub(crate) const INCREMENT: Function =
    Function::new(Whole, |o| unsigned(if o.u(0) >= o.u(1) { 0 } else { o.u(0) + 1 }));
pub(crate) const DECREMENT: Function =
    Function::new(Whole, |o| unsigned(if o.u(0) == 0 || o.u(0) > o.u(1) { o.u(1) } else { o.u(0) - 1 }));
pub(crate) const SUB_IF_POSSIBLE: Function =
    Function::new(Whole, |o| unsigned(o.u(0).checked_sub(o.u(1)).unwrap_or(o.u(0))));
pub(crate) const SUB_SATURATING: Function = Function::new(Whole, |o| unsigned(o.u(0).saturating_sub(o.u(1))));
/// Takes the old value, the new one, and the one to compare with.
pub(crate) const COMPARE_EXCHANGE: Function = Function::new(Own, |o| {
    let (old, new, wanted) = (o.value(0), o.value(1), o.value(2));
    let (chosen, other) = if old.bits == wanted.bits { (new, old) } else { (old, new) };
    if old.is_exact() && wanted.is_exact() { chosen } else { chosen.or_else(other) }
});

/// An operation that can overflow, on unsigned and on signed operands.
struct Arithmetic {
    unsigned: fn(u128, u128) -> (u128, bool),
    signed: fn(i128, i128) -> Option<i128>,
}

const SUM: Arithmetic = Arithmetic { unsigned: u128::overflowing_add, signed: i128::checked_add };
const DIFFERENCE: Arithmetic = Arithmetic { unsigned: u128::overflowing_sub, signed: i128::checked_sub };
const PRODUCT: Arithmetic = Arithmetic { unsigned: u128::overflowing_mul, signed: i128::checked_mul };

const fn shift(kernel: Kernel, eval: fn(&Operands) -> Value) -> Function {
    Function::new(Bits(1), eval).partial().vectorised(kernel)
}

pub(super) fn compare(o: &Operands) -> Value {
    boolean(o.holds(Some(o.ordering()))).poison_if(o.has(Flags::SAMESIGN) && (o.s(0) < 0) != (o.s(1) < 0))
}

impl Operands<'_> {
    /// Whether this comparison holds for an outcome.
    pub(super) fn holds(&self, outcome: Option<Ordering>) -> bool {
        self.has(match outcome {
            Some(Ordering::Less) => Flags::LESS,
            Some(Ordering::Equal) => Flags::EQUAL,
            Some(Ordering::Greater) => Flags::GREATER,
            None => Flags::UNORDERED,
        })
    }

    fn ordering(&self) -> Ordering {
        if self.has(Flags::SIGNED) { self.s(0).cmp(&self.s(1)) } else { self.u(0).cmp(&self.u(1)) }
    }

    #[inline]
    fn wrapping(&self, op: &Arithmetic) -> Value {
        unsigned((op.unsigned)(self.u(0), self.u(1)).0).poison_if(
            (self.has(Flags::NUW) && self.wraps_unsigned(op))
                || (self.has(Flags::NSW) && self.wraps_signed(op)),
        )
    }

    #[inline]
    fn wraps_unsigned(&self, op: &Arithmetic) -> bool {
        let (result, wrapped) = (op.unsigned)(self.u(0), self.u(1));
        wrapped || result > self.ty(0).mask()
    }

    #[inline]
    fn wraps_signed(&self, op: &Arithmetic) -> bool {
        (op.signed)(self.s(0), self.s(1)).is_none_or(|result| signed(result as u128, self.width()) != result)
    }

    /// Clamps to the signed range of the result.
    pub(super) fn saturated(&self, number: i128) -> Value {
        let most = ones(self.result().bits() - 1) as i128;
        int(number.clamp(-most - 1, most))
    }

    fn shifted(&self, shift: impl Fn(u32) -> Value) -> Value {
        let width = u128::from(self.width());
        if self.u(1) < width {
            shift(self.u(1) as u32)
        } else {
            shift((self.u(1) % width) as u32).poison_if(true)
        }
    }

    fn is_inexact_shift(&self, by: u32) -> bool {
        self.has(Flags::EXACT) && self.u(0) & ones(by) != 0
    }

    fn zero_count(&self, count: u32) -> Value {
        unsigned(count.into()).poison_if(self.is_set(1) && self.u(0) == 0)
    }

    fn rotation(&self) -> u32 {
        (self.u(2) % u128::from(self.width())) as u32
    }

    fn funnel(&self, left: u32) -> Value {
        unsigned(self.u(0).unbounded_shl(left) | self.u(1).unbounded_shr(self.width() - left))
    }
}
