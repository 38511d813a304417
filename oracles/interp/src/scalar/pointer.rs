//! Operations on pointers.

use super::Spread::{Bits, Compare, Own, Upward, Whole};
use super::{Flags, Function, Kernel, Operands, boolean, int, unsigned};
use crate::memory::address::{self, Window};
use crate::value::{Scalar, Space, Value, signed};

/// A pointer plus a signed index times a stride. `Flags::NSW` stands for `nusw`.
pub(crate) const OFFSET: Function = Function::new(Upward, |o| {
    let (width, mask) = (o.width(), o.result().mask());
    let scaled = o.s(1).wrapping_mul(o.s(2));
    let wraps_signed = signed(scaled as u128, width) != scaled
        || o.u(0).checked_add_signed(scaled).is_none_or(|sum| sum > mask);
    let wraps_unsigned = (o.s(1) as u128 & mask).saturating_mul(o.u(2)).saturating_add(o.u(0)) > mask;
    unsigned(o.u(0).wrapping_add_signed(scaled))
        .poison_if((o.has(Flags::NSW) && wraps_signed) || (o.has(Flags::NUW) && wraps_unsigned))
})
.vectorised(Kernel::Offset);

/// A pointer, which is poison unless it is a multiple of the second operand.
pub(crate) const ALIGNED: Function =
    Function::new(Own, |o| o.value(0).poison_if(o.value(0).open == 0 && !o.u(0).is_multiple_of(o.u(1))));

pub(crate) const TO_INT: Function = Function::new(Whole, to_int);

/// The same for a flat pointer, where dynamic LDS starts at 0.
pub(crate) const FLAT_TO_INT: Function = Function::new(Whole, |o| match address::window(o.flat(0)) {
    Some((Window::DYNAMIC_LDS, _)) => unsigned((o.flat(0) - Window::DYNAMIC_LDS.base()).into()),
    _ => to_int(o),
});

/// Its inverse, on an integer that already has the pointer's type.
pub(crate) const FROM_INT: Function = Function::new(Own, |o| match o.value(0).is_exact() {
    true => unsigned(o.u(0) + u128::from(address::shift_into_dynamic_lds(o.flat(0)))),
    false => o.value(0),
});

fn to_int(o: &Operands) -> Value {
    match o.is_placed(0) {
        true if address::segment(o.flat(0)) != Space::Global && o.result().bits() >= 32 => {
            Value::address(o.u(0))
        }
        true => Value::guess(o.u(0)),
        false => unsigned(o.u(0)),
    }
}

/// The distance between two pointers, which is known within one object.
pub(crate) const DIFFERENCE: Function = Function::new(Whole, |o| {
    unsigned(o.u(0).wrapping_sub(o.u(1))).with_open(if o.are_unrelated() { !0 } else { 0 })
});

pub(crate) const COMPARE: Function = Function::new(Compare, |o| {
    let is_ordering = o.has(Flags::LESS) != o.has(Flags::GREATER);
    // The first LDS variable or stack object may lie at address 0, which `null` also is.
    let may_be_zero = o.width() == 32 && (o.u(0) == 0 || o.u(1) == 0);
    int::compare(o).with_open((o.are_unrelated() && (is_ordering || may_be_zero)).into())
});

/// `addrspacecast`. A pointer to one segment has no meaning in another.
pub(crate) const CAST: Function = Function::new(Whole, |o| {
    let Scalar::Pointer(to) = o.result() else { return Value::POISON };
    let flat = o.flat(0);
    match (to, address::segment(flat)) {
        (Space::Local | Space::Private, _) if flat == 0 => unsigned(address::SEGMENT_NULL.into()),
        (Space::Flat, _) => unsigned(flat.into()),
        (Space::Constant32, _) => unsigned(flat.into()).poison_if(flat >> 32 != 0),
        (_, segment) => unsigned(flat.into()).poison_if(segment != to),
    }
})
.partial();

pub(crate) const IS_SHARED: Function =
    Function::new(Whole, |o| boolean(address::segment(o.flat(0)) == Space::Local));
pub(crate) const IS_PRIVATE: Function =
    Function::new(Whole, |o| boolean(address::segment(o.flat(0)) == Space::Private));

/// `llvm.ptrmask`. Which bits it clears in a placed address depends on the placement. It keeps those past the
/// mask's width, such as the fields of a buffer resource.
pub(crate) const MASK: Function = Function::new(Bits(2), |o| {
    unsigned(o.u(0) & (o.u(1) | !o.ty(1).mask())).with_open(if o.is_placed(0) && o.s(1) != -1 {
        !0
    } else {
        0
    })
});

impl Operands<'_> {
    fn flat(&self, index: usize) -> u64 {
        address::flat(self.ty(index), self.u(index) as u64)
    }

    fn is_placed(&self, index: usize) -> bool {
        address::is_placed(self.ty(index), self.u(index))
    }

    /// Whether the distance between two pointers is the compiler's or the loader's choice.
    fn are_unrelated(&self) -> bool {
        let window = |index| address::window(self.flat(index)).map(|(window, _)| window);
        (self.is_placed(0) || self.is_placed(1)) && window(0) != window(1)
    }
}
