//! The common operations, on all lanes at once.
//!
//! A kernel handles only the plain case. It names the lanes where the result may be poison or a NaN,
//! and the scalar function then runs on those.

use super::registers::{LANES, Registers, Row};
use crate::code::Compute;
use crate::format::Format;
use crate::scalar::{Flags, Kernel};
use crate::value::Scalar;

/// Runs the operation's kernel, and returns the lanes that it leaves to the scalar function.
#[inline(always)]
pub(super) fn run(registers: &mut Registers, compute: &Compute) -> u64 {
    let Compute { ref operation, kernel: Some(kernel), widths: [first, result], .. } = *compute else {
        return registers.exec();
    };
    match (kernel, first > 32, result > 32) {
        (Kernel::Resize | Kernel::SignExtend, false, false) => resize::<u32, u32>(registers, compute, kernel),
        (Kernel::Resize | Kernel::SignExtend, false, true) => resize::<u32, u64>(registers, compute, kernel),
        (Kernel::Resize | Kernel::SignExtend, true, false) => resize::<u64, u32>(registers, compute, kernel),
        (Kernel::Resize | Kernel::SignExtend, true, true) => resize::<u64, u64>(registers, compute, kernel),
        (Kernel::Select, _, false) => select::<u32>(registers, compute),
        (Kernel::Select, _, true) => select::<u64>(registers, compute),
        (
            Kernel::FloatAdd | Kernel::FloatSub | Kernel::FloatMul | Kernel::FloatFma | Kernel::IntToFloat,
            ..,
        ) => {
            let is_single = operation.result == Scalar::Float(Format::Single) && first <= 32;
            if is_single { single(registers, compute, kernel) } else { registers.exec() }
        }
        // The commonest case gets a copy of its own, in which the masks fold away.
        _ if first == 32 && operation.flags.is_empty() => {
            narrow(registers, compute, kernel, Flags::empty(), 32)
        }
        (_, false, _) => narrow(registers, compute, kernel, operation.flags, first),
        (_, true, _) => wide(registers, compute, kernel, operation.flags, first),
    }
}

/// Runs the commonest operations, those on 32 bits with no flags, if all lanes are active and exact. It says whether
/// it did. With no lanes to keep, it takes a third of the time of [`run`].
#[inline(always)]
pub(super) fn run_on_full_wave(registers: &mut Registers, compute: &Compute) -> bool {
    let Compute { ref operation, kernel: Some(kernel), widths: [32, 32], operands: [a, b, ..], result } =
        *compute
    else {
        return false;
    };
    let inexact = registers.inexact(a) | registers.inexact(b) | registers.inexact(result);
    if registers.exec() != u64::MAX || inexact != 0 || !operation.flags.is_empty() {
        return false;
    }
    macro_rules! binary {
        (|$a:ident, $b:ident| $body:expr) => {{
            let (a, b) = (registers.row(a), registers.row(b));
            *registers.row_mut(result) = Row::from_fn(|lane| {
                let ($a, $b) = (a.0[lane], b.0[lane]);
                $body
            });
        }};
    }
    let is_in_range = |counts: &Row| counts.0.iter().fold(0, |all, count| all | count) < 32;
    match kernel {
        Kernel::Add => binary!(|a, b| a.wrapping_add(b)),
        Kernel::Sub => binary!(|a, b| a.wrapping_sub(b)),
        Kernel::Mul => binary!(|a, b| a.wrapping_mul(b)),
        Kernel::And => binary!(|a, b| a & b),
        Kernel::Or => binary!(|a, b| a | b),
        Kernel::Xor => binary!(|a, b| a ^ b),
        Kernel::Shl if is_in_range(registers.row(b)) => binary!(|a, b| a.wrapping_shl(b)),
        Kernel::Lshr if is_in_range(registers.row(b)) => binary!(|a, b| a.wrapping_shr(b)),
        _ => return false,
    }
    true
}

/// The lanes of one row or of two.
trait Word: Copy {
    const ROWS: usize;
    fn load(rows: [&Row; 2], lane: usize) -> Self;
    fn widen(self) -> u64;
    fn narrow(bits: u64) -> Self;
}

impl Word for u32 {
    const ROWS: usize = 1;

    #[inline(always)]
    fn load(rows: [&Row; 2], lane: usize) -> Self {
        rows[0].0[lane]
    }

    #[inline(always)]
    fn widen(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn narrow(bits: u64) -> Self {
        bits as u32
    }
}

impl Word for u64 {
    const ROWS: usize = 2;

    #[inline(always)]
    fn load(rows: [&Row; 2], lane: usize) -> Self {
        u64::from(rows[0].0[lane]) | u64::from(rows[1].0[lane]) << 32
    }

    #[inline(always)]
    fn widen(self) -> u64 {
        self
    }

    #[inline(always)]
    fn narrow(bits: u64) -> Self {
        bits
    }
}

/// Maps up to three operands, of which the first is an `A` and the others are `B`s, to a result and
/// whether the lane is left undone.
#[inline(always)]
fn map<A: Word, B: Word, R: Word>(
    registers: &mut Registers,
    compute: &Compute,
    each: impl Fn(A, B, B) -> (R, bool),
) -> u64 {
    let [a, b, c, ..] = compute.operands;
    let inexact = registers.inexact(a) | registers.inexact(b) | registers.inexact(c);
    let (sources, results, select) = registers.overwrite(compute.result, R::ROWS);
    let rows = |first: u32, count: usize| [sources.row(first), sources.row(first + count as u32 - 1)];
    let (a, b, c) = (rows(a, A::ROWS), rows(b, B::ROWS), rows(c, B::ROWS));
    let mut any_undone = 0;
    for (half, result) in results.iter_mut().enumerate() {
        any_undone |= write_lanes(
            result,
            select,
            #[inline(always)]
            |lane| {
                let (value, is_undone) = each(A::load(a, lane), B::load(b, lane), B::load(c, lane));
                ((value.widen() >> (32 * half)) as u32, is_undone)
            },
        );
    }
    if any_undone == 0 {
        return inexact;
    }
    let mut undone = Row::ZERO;
    for lane in 0..LANES {
        undone.0[lane] = each(A::load(a, lane), B::load(b, lane), B::load(c, lane)).1.into();
    }
    inexact | undone.mask() & registers.exec()
}

/// Writes the selected lanes, and gives 0 unless one of them is left undone.
#[inline(always)]
fn write_lanes(result: &mut Row, select: &Row, lane_value: impl Fn(usize) -> (u32, bool)) -> u32 {
    let mut any_undone = 0;
    for lane in 0..LANES {
        let ((bits, is_undone), select) = (lane_value(lane), select.0[lane]);
        result.0[lane] = result.0[lane] & !select | bits & select;
        any_undone |= u32::from(is_undone) & select;
    }
    any_undone
}

/// Defines the kernels of two integer operands for one size of word.
macro_rules! integer_kernels {
    ($name:ident, $u:ty, $s:ty) => {
        #[inline(always)]
        fn $name(
            registers: &mut Registers,
            compute: &Compute,
            kernel: Kernel,
            flags: Flags,
            width: u32,
        ) -> u64 {
            let (sign, pad) = ((1 as $u) << (width - 1), <$u>::BITS - width);
            let mask = <$u>::MAX >> pad;
            let when = |flag: Flags, bits: $u| if flags.contains(flag) { bits } else { 0 };
            let (nuw, nsw) = (when(Flags::NUW, sign), when(Flags::NSW, sign));
            let (exact, disjoint) = (when(Flags::EXACT, mask), when(Flags::DISJOINT, mask));
            // Flipping the sign bits makes an unsigned comparison a signed one.
            let bias = when(Flags::SIGNED, sign);
            let extend = |x: $u| ((x << pad) as $s) >> pad;
            let too_far = |by: $u| by >= width as $u;
            let low_bits = |by: $u| !<$u>::MAX.wrapping_shl(by as u32);
            macro_rules! binary {
                (|$a:ident, $b:ident| $body:expr) => {
                    map::<$u, $u, _>(
                        registers,
                        compute,
                        #[inline(always)]
                        |$a, $b, _| $body,
                    )
                };
            }
            match kernel {
                Kernel::Add if flags.is_empty() => binary!(|a, b| (a.wrapping_add(b) & mask, false)),
                Kernel::Add => binary!(|a, b| {
                    let r = a.wrapping_add(b);
                    (r & mask, (a & b | (a | b) & !r) & nuw | (a ^ r) & (b ^ r) & nsw != 0)
                }),
                Kernel::Sub => binary!(|a, b| {
                    let r = a.wrapping_sub(b);
                    (r & mask, (!a & b | (!a | b) & r) & nuw | (a ^ b) & (a ^ r) & nsw != 0)
                }),
                Kernel::Mul if flags.is_empty() => binary!(|a, b| (a.wrapping_mul(b) & mask, false)),
                Kernel::Mul => binary!(|a, b| (a.wrapping_mul(b) & mask, (a | b) >> ((width - 1) / 2) != 0)),
                Kernel::And => binary!(|a, b| (a & b, false)),
                Kernel::Or => binary!(|a, b| (a | b, a & b & disjoint != 0)),
                Kernel::Xor => binary!(|a, b| (a ^ b, false)),
                Kernel::Shl => binary!(|a, b| {
                    // Either promise holds if the bits shifted into the sign and beyond are zeros.
                    let lost =
                        if nuw | nsw == 0 { 0 } else { a.wrapping_shr((width - 1).wrapping_sub(b as u32)) };
                    (a.wrapping_shl(b as u32) & mask, too_far(b) | (lost != 0))
                }),
                Kernel::Lshr if flags.is_empty() => binary!(|a, b| (a.wrapping_shr(b as u32), too_far(b))),
                Kernel::Lshr => {
                    binary!(|a, b| (a.wrapping_shr(b as u32), too_far(b) | (a & low_bits(b) != 0)))
                }
                Kernel::Ashr => binary!(|a, b| {
                    (
                        extend(a).wrapping_shr(b as u32) as $u & mask,
                        too_far(b) | (a & low_bits(b) & exact != 0),
                    )
                }),
                Kernel::Min => binary!(|a, b| ((a ^ bias).min(b ^ bias) ^ bias, false)),
                Kernel::Max => binary!(|a, b| ((a ^ bias).max(b ^ bias) ^ bias, false)),
                Kernel::Compare => {
                    let [less, equal, greater] =
                        [Flags::LESS, Flags::EQUAL, Flags::GREATER].map(|outcome| when(outcome, 1) as u32);
                    let samesign = when(Flags::SAMESIGN, sign);
                    binary!(|a, b| {
                        let unequal = if a ^ bias < b ^ bias { less } else { greater };
                        (if a == b { equal } else { unequal }, (a ^ b) & samesign != 0)
                    })
                }
                Kernel::Offset => map::<$u, $u, $u>(
                    registers,
                    compute,
                    #[inline(always)]
                    |base, index, stride| {
                        // A small step forward that does not wrap keeps either promise.
                        let (sum, small) = (base.wrapping_add(index.wrapping_mul(stride)), <$u>::BITS / 2);
                        let is_small = (index >> small | stride >> (small - 1) == 0) & (sum >= base);
                        (sum, !flags.is_empty() & !is_small)
                    },
                ),
                Kernel::Freeze => map::<$u, u32, $u>(
                    registers,
                    compute,
                    #[inline(always)]
                    |a, _, _| (a, false),
                ),
                Kernel::Either => binary!(|a, b| (a, a != b)),
                _ => registers.exec(),
            }
        }
    };
}

integer_kernels!(narrow, u32, i32);
integer_kernels!(wide, u64, i64);

#[inline(always)]
fn resize<A: Word, R: Word>(registers: &mut Registers, compute: &Compute, kernel: Kernel) -> u64 {
    let (operation, [from, to]) = (&compute.operation, compute.widths);
    let sign = if kernel == Kernel::SignExtend { 1 << (from - 1) } else { 0 };
    // Any promise holds for a number that is positive in both types.
    let risky = if operation.flags.is_empty() { 0 } else { u64::MAX << (from.min(to) - 1) };
    let mask = u64::MAX >> (64 - to);
    map::<A, u32, R>(
        registers,
        compute,
        #[inline(always)]
        |a, _, _| (R::narrow((a.widen() ^ sign).wrapping_sub(sign) & mask), a.widen() & risky != 0),
    )
}

#[inline(always)]
fn select<W: Word>(registers: &mut Registers, compute: &Compute) -> u64 {
    map::<u32, W, W>(
        registers,
        compute,
        #[inline(always)]
        |condition, a, b| (if condition != 0 { a } else { b }, false),
    )
}

#[inline(always)]
fn single(registers: &mut Registers, compute: &Compute, kernel: Kernel) -> u64 {
    let operation = &compute.operation;
    let number = |x: f32| (x.to_bits(), x.is_nan());
    let f = f32::from_bits;
    macro_rules! ternary {
        (|$a:ident, $b:pat_param, $c:pat_param| $body:expr) => {
            map::<u32, u32, u32>(
                registers,
                compute,
                #[inline(always)]
                |$a, $b, $c| $body,
            )
        };
    }
    match kernel {
        Kernel::FloatAdd => ternary!(|a, b, _| number(f(a) + f(b))),
        Kernel::FloatSub => ternary!(|a, b, _| number(f(a) - f(b))),
        Kernel::FloatMul => ternary!(|a, b, _| number(f(a) * f(b))),
        Kernel::FloatFma => ternary!(|a, b, c| number(f(a).mul_add(f(b), f(c)))),
        _ => {
            let (sign, is_signed) =
                (operation.types[0].sign_bit() as u32, operation.flags.contains(Flags::SIGNED));
            let undone = if is_signed { 0 } else { sign };
            ternary!(|a, _, _| (((a ^ sign).wrapping_sub(sign) as i32 as f32).to_bits(), a & undone != 0))
        }
    }
}
