//! Sequences that compilers fold into one instruction, with the variations that should stop them.

use wavecheck_ir::BinaryOp::{self, *};
use wavecheck_ir::CastOp;
use wavecheck_ir::IntPredicate::*;
use wavecheck_isa::{Features, Opcode, Target, VPacked};

use super::integer::{EXTREMES, shift_amount};
use crate::Feature;
use crate::builder::{I1, I8, I16, I32, I64, Ty, Value};
use crate::families::{Row, always, row};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::ByteShuffle, 8, always, byte_shuffle),
    row(Feature::Subword, 8, always, subword),
    row(Feature::Carry, 6, always, carry_chain),
    row(Feature::Overflow, 2, always, overflow),
    row(Feature::BitField, 4, always, bit_field),
    row(Feature::WideMultiply, 4, always, wide_multiply),
    row(Feature::Dot, 2, always, written_dot),
    row(Feature::Pack, 3, always, clamp_and_pack),
    row(Feature::TargetIntrinsic, 3, always, target_intrinsic),
    row(Feature::GuardedCount, 2, always, guarded_count),
    row(Feature::Median, 2, always, median),
    row(Feature::Difference, 2, always, difference_or_mean),
];

fn right_shift(signed: bool) -> BinaryOp {
    if signed { AShr } else { LShr }
}

/// Joins bytes of a few values, each moved by a shift and cut out by a mask.
fn byte_shuffle(g: &mut Generator) {
    let ty = g.dice.pick(&[I32, I32, I32, I32, I32, I64, I16]);
    let (sources, bytes) = (g.operands::<2>(ty), ty.bytes());
    let mut fields = Vec::new();
    let mut next_byte = 0;
    while next_byte < bytes {
        let width = g.dice.range(1..=(bytes - next_byte).min(bytes / 2));
        // Alternating at first makes sure that both sources are used.
        let source = sources.get(fields.len()).copied().unwrap_or_else(|| g.dice.pick(&sources));
        fields.push((source, next_byte, width));
        next_byte += width;
    }
    g.dice.shuffle(&mut fields);
    let join = g.dice.pick(&[Or, Or, Or, Or, Xor, Add]);
    let mut result = None;
    for (source, first, width) in fields {
        let field = byte_field(g, source, first, width);
        result = Some(result.map_or(field, |earlier| g.ir.binary(join, earlier, field)));
    }
    result.into_iter().for_each(|result| g.offer(result));
}

/// `width` bytes from byte `first` on, taken from anywhere in `source` or its extension.
fn byte_field(g: &mut Generator, source: Value, first: u32, width: u32) -> Value {
    let (bytes, mut field) = (source.ty.bytes(), source);
    if first > 0 && first + width == bytes && g.dice.flip() {
        return g.ir.with_constant(Shl, field, (8 * first).into());
    }
    for _ in 0..g.dice.pick(&[0, 1, 1, 1, 2]) {
        let opcode = g.dice.pick(&[Shl, LShr, AShr]);
        field = g.ir.with_constant(opcode, field, (8 * g.dice.range(1..=bytes - 1)).into());
    }
    g.ir.with_constant(And, field, ((1 << (8 * width)) - 1) << (8 * first))
}

/// A byte or a half of a value, extended to `ty` by one of the routes that programs take.
fn extended_part(g: &mut Generator, source: Value, ty: Ty) -> Value {
    let mut part = source;
    for _ in 0..g.dice.range(1..=3) {
        let bits = part.ty.bits();
        part = match g.dice.below(5) {
            0 | 1 if bits > 8 => {
                let distance = 8 * g.dice.range(1..=bits / 8 - 1);
                g.ir.with_constant(g.dice.pick(&[LShr, AShr, AShr, Shl]), part, distance.into())
            }
            2 if bits > 8 => g.ir.with_constant(And, part, g.dice.pick(&[0xff, 0xffff, 0xff00])),
            _ => g.ir.resize(part, g.dice.pick(&[I8, I16, I16, I32]), g.dice.flip()),
        };
    }
    g.ir.resize(part, ty, g.dice.flip())
}

/// An operation on parts of registers, as SDWA, `op_sel` and true16 provide.
fn subword(g: &mut Generator) {
    let ty = g.dice.pick(&[I32, I32, I32, I16]);
    let [a, b] = [100, 40].map(|percent| {
        if g.dice.percent(percent) {
            let source_type = g.dice.pick(&[I32, I32, I16]);
            let source = g.operand(source_type);
            extended_part(g, source, ty)
        } else {
            g.operand_or_constant(ty)
        }
    });
    let mut result = match g.dice.below(10) {
        0 => return offer_comparison(g, a, b),
        1 | 2 => g.ir.overloaded(g.dice.pick(&["smax", "umin"]), &[a, b]),
        _ => g.ir.binary(g.dice.pick(&[Add, Add, Sub, Mul, And, Or, Xor]), a, b),
    };
    if g.dice.percent(30) {
        result = extended_part(g, result, I32);
    }
    g.offer(result);
}

fn offer_comparison(g: &mut Generator, a: Value, b: Value) {
    let result = g.ir.compare(g.dice.pick(&[Ult, Slt, Sge, Ugt, Eq]), a, b);
    g.offer(result);
}

fn with_overflow(g: &mut Generator, name: &str, a: Value, b: Value) -> (Value, Value) {
    let results = g.ir.intrinsic_all(&format!("{name}.with.overflow"), &[a.ty, I1], &[a, b]);
    (results[0], results[1])
}

/// A sum or difference and its carry, as an intrinsic or as the comparison that C code uses.
fn add_with_carry(g: &mut Generator, subtract: bool, a: Value, b: Value) -> (Value, Value) {
    match (g.dice.percent(65), subtract) {
        (true, _) => with_overflow(g, if subtract { "usub" } else { "uadd" }, a, b),
        (false, true) => (g.ir.binary(Sub, a, b), g.ir.compare(Ult, a, b)),
        (false, false) => {
            let sum = g.ir.binary(Add, a, b);
            (sum, g.ir.compare(Ult, sum, g.dice.pick(&[a, b])))
        }
    }
}

/// Multi-word arithmetic in which either addition of a word may or may not give its carry.
fn carry_chain(g: &mut Generator) {
    let (ty, mut subtract) = (g.dice.pick(&[I32, I32, I32, I64, I16]), g.dice.percent(35));
    let mut carry = g.dice.percent(30).then(|| g.condition());
    for _ in 0..g.dice.range(1..=2) + u32::from(carry.is_none()) {
        subtract ^= g.dice.percent(15);
        let mut terms = vec![g.operand_or_constant(ty)];
        let is_first = carry.is_none();
        terms.extend(carry.take().map(|carry| g.ir.resize(carry, ty, g.dice.percent(15))));
        if g.dice.percent(25) {
            terms.reverse();
        }
        let mut word = g.operand(ty);
        for term in terms {
            if is_first || g.dice.percent(60) {
                let (sum, out) = add_with_carry(g, subtract, word, term);
                (word, carry) = (sum, Some(carry.map_or(out, |earlier| g.ir.binary(Or, earlier, out))));
            } else {
                word = g.ir.binary(if subtract { Sub } else { Add }, word, term);
            }
        }
        g.offer(word);
    }
    carry.into_iter().for_each(|carry| g.offer(carry));
}

fn overflow(g: &mut Generator) {
    let (ty, name) = (g.scalar_int_type(), g.dice.pick(&["sadd", "ssub", "umul", "smul", "uadd", "usub"]));
    let (a, b) = (g.operand(ty), g.operand_or_constant(ty));
    let (result, overflowed) = with_overflow(g, name, a, b);
    g.offer(result);
    g.offer(overflowed);
}

/// Extracts or inserts a run of bits.
fn bit_field(g: &mut Generator) {
    let ty = g.scalar_int_type();
    let (source, position) = (g.operand(ty), shift_amount(g, ty));
    let result = match g.dice.below(4) {
        0 => {
            let raised = g.ir.binary(Shl, source, position);
            let down = if g.dice.flip() { position } else { shift_amount(g, ty) };
            g.ir.binary(right_shift(g.dice.flip()), raised, down)
        }
        1 => {
            let (lowered, mask) =
                (g.ir.binary(right_shift(g.dice.flip()), source, position), low_mask(g, ty));
            g.ir.binary(And, lowered, mask)
        }
        _ => {
            let ones = if g.dice.flip() { low_mask(g, ty) } else { g.operand_or_constant(ty) };
            let (mask, other) = (g.ir.binary(Shl, ones, position), g.operand_or_constant(ty));
            let inverse = g.ir.with_constant(Xor, mask, u64::MAX);
            let (new, kept) = (g.ir.binary(And, source, mask), g.ir.binary(And, other, inverse));
            g.ir.binary(g.dice.pick(&[Or, Or, Xor, Add]), new, kept)
        }
    };
    g.offer(result);
}

fn low_mask(g: &mut Generator, ty: Ty) -> Value {
    if g.dice.percent(60) {
        return Value::int(ty, (1 << g.dice.range(1..=ty.bits() - 1)) - 1);
    }
    let width = g.masked(ty, ty.bits() - 1);
    let bit = g.ir.binary(Shl, Value::int(ty, 1), width);
    g.ir.with_constant(Add, bit, u64::MAX)
}

/// Products of factors that have about 16, 24 or 32 significant bits.
fn wide_multiply(g: &mut Generator) {
    let (ty, signed) = (g.dice.pick(&[I32, I64, I64]), g.dice.flip());
    let spare_bits = g.dice.pick(&[0, 0, 8, 8, 8, 7, 9, 16]);
    let [a, b] = [(); 2].map(|()| {
        let (mut factor, signed) = (g.operand(I32), signed ^ g.dice.percent(15));
        if spare_bits > 0 {
            if g.dice.flip() {
                factor = g.ir.with_constant(Shl, factor, spare_bits);
            }
            factor = g.ir.with_constant(right_shift(signed), factor, spare_bits);
        }
        g.ir.resize(factor, ty, signed)
    });
    let mut result = g.ir.binary(Mul, a, b);
    if g.dice.flip() {
        let addend = g.operand_or_constant(ty);
        result = g.ir.binary(g.dice.pick(&[Add, Add, Sub]), result, addend);
    }
    if ty == I64 && g.dice.flip() {
        let high =
            g.ir.with_constant(right_shift(g.dice.flip()), result, g.dice.pick(&[32, 32, 32, 31, 33, 24]));
        result = g.ir.cast(CastOp::Trunc, high, I32);
    }
    g.offer(result);
}

/// A sum of products of bytes or halves, a few of them extended the other way or out of order.
fn written_dot(g: &mut Generator) {
    let (ty, signed) = (g.dice.pick(&[I8.times(4), I8.times(4), I16.times(2)]), g.dice.flip());
    let (vectors, mut sum) = (g.operands::<2>(ty), g.operand_or_constant(I32));
    for position in 0..g.dice.pick(&[2, ty.len, ty.len]) {
        let [a, b] = vectors.map(|vector| {
            let position = if g.dice.percent(10) { g.dice.below(ty.len) } else { position };
            let element = g.ir.extract(vector, Value::i32(position));
            g.ir.resize(element, I32, signed ^ g.dice.percent(8))
        });
        let product = g.ir.binary(Mul, a, b);
        sum = g.ir.binary(Add, sum, product);
    }
    g.offer(sum);
}

/// Narrows two values, often with saturation, and packs them side by side.
fn clamp_and_pack(g: &mut Generator) {
    let (narrow, signed) = (g.dice.pick(&[I8, I16, I16]), g.dice.flip());
    let source = if narrow == I8 { g.dice.pick(&[I16, I32]) } else { g.dice.pick(&[I32, I32, I64]) };
    let (is_clamped, is_shifted) = (g.dice.percent(70), g.dice.percent(40));
    let top = (1u64 << (narrow.bits() - u32::from(signed))) - 1;
    let mut packed = Value::poison(narrow.times(2));
    for position in 0..2 {
        let mut part = g.operand(source);
        if is_shifted {
            let amount = shift_amount(g, source);
            part = g.ir.binary(right_shift(g.dice.percent(80)), part, amount);
        }
        if is_clamped {
            part = g.ir.overloaded("smax", &[part, Value::int(source, if signed { !top } else { 0 })]);
            part = g.ir.overloaded("smin", &[part, Value::int(source, top)]);
        }
        let part = g.ir.cast(CastOp::Trunc, part, narrow);
        packed = g.ir.insert(packed, part, Value::i32(position));
    }
    g.offer(packed);
}

/// A count of leading or trailing zeros with its own answer for zero, as `ffs` and `clz` are written.
fn guarded_count(g: &mut Generator) {
    let ty = g.int_type();
    let (value, is_equal) = (g.operand(ty), g.dice.flip());
    let count = g.ir.overloaded(g.dice.pick(&["ctlz", "cttz"]), &[value, Value::int(I1, g.dice.bits())]);
    let for_zero = Value::int(ty, g.dice.pick(&[u64::MAX, u64::MAX, ty.element_bits().into(), 32, 0]));
    let test = g.ir.compare(if is_equal { Eq } else { Ne }, value, Value::zero(ty));
    let result =
        if is_equal { g.ir.select(test, for_zero, count) } else { g.ir.select(test, count, for_zero) };
    g.offer(result);
}

fn median(g: &mut Generator) {
    let (ty, first) = (g.int_type(), g.dice.pick(&[0, 2]));
    let terms = [g.operand(ty), g.operand_or_constant(ty), g.operand_or_constant(ty)];
    let result = median_of(g, terms, [EXTREMES[first], EXTREMES[first + 1]], |_, step| step);
    g.offer(result);
}

/// The middle one of three, from extremes in any order of operands. Now and then one step is the wrong one.
pub fn median_of(
    g: &mut Generator,
    [a, b, c]: [Value; 3],
    mut names: [&str; 2],
    mut finish: impl FnMut(&mut Generator, Value) -> Value,
) -> Value {
    g.dice.shuffle(&mut names);
    let mut step = |which: usize, mut operands: [Value; 2]| {
        g.dice.shuffle(&mut operands);
        let result = g.ir.overloaded(names[which ^ usize::from(g.dice.percent(5))], &operands);
        finish(g, result)
    };
    let (low, high) = (step(0, [a, b]), step(1, [a, b]));
    let capped = step(0, [high, c]);
    step(1, [low, capped])
}

/// The distance between two numbers, perhaps added to a third, or their mean.
fn difference_or_mean(g: &mut Generator) {
    let (ty, signed) = (g.int_type(), g.dice.percent(35));
    let [a, b] = g.operands(ty);
    let [first, second] = match g.dice.below(3) {
        0 => [1, 0].map(|which| g.ir.overloaded(EXTREMES[which + if signed { 0 } else { 2 }], &[a, b])),
        1 => {
            let is_greater = g.ir.compare(if signed { Sgt } else { Ugt }, a, b);
            let [forwards, backwards] = [[a, b], [b, a]].map(|[x, y]| g.ir.binary(Sub, x, y));
            [g.ir.select(is_greater, forwards, backwards), g.operand_or_constant(ty)]
        }
        _ => {
            let (common, differing) = (g.ir.binary(g.dice.pick(&[And, Or]), a, b), g.ir.binary(Xor, a, b));
            [common, g.ir.with_constant(right_shift(signed), differing, 1)]
        }
    };
    let mut result = g.ir.binary(g.dice.pick(&[Add, Sub, Sub]), first, second);
    if g.dice.flip() {
        let addend = g.operand_or_constant(ty);
        result = g.ir.binary(Add, result, addend);
    }
    g.offer(result);
}

/// An argument of a target intrinsic.
#[derive(Clone, Copy)]
enum Argument {
    Value(Ty),
    /// A number from 0 to the mask, constant or not.
    Small(u32),
    /// A selector of `v_perm_b32`.
    Selector,
    /// An immediate `i1`.
    Flag,
}

/// An `llvm.amdgcn` intrinsic that returns an `i32`, and the targets that have it.
type TargetIntrinsic = (&'static str, &'static [Argument], fn(Target) -> bool);

const TARGET_INTRINSICS: &[TargetIntrinsic] = {
    use Argument::{Flag, Selector, Small};
    const WORD: Argument = Argument::Value(I32);
    const HALVES: Argument = Argument::Value(I16.times(2));
    const MEDIA: fn(Target) -> bool = |target| !target.has(Features::NO_MEDIA);
    const SIGNED: fn(Target) -> bool = |target| target.has(Features::SIGNED_DOTS);
    const UNSIGNED: fn(Target) -> bool = |target| target.has(Features::UNSIGNED_DOTS);
    &[
        ("ubfe", &[WORD, Small(31), Small(31)], |_| true),
        ("sbfe", &[WORD, Small(31), Small(31)], |_| true),
        ("perm", &[WORD, WORD, Selector], |_| true),
        ("alignbyte", &[WORD, WORD, Small(3)], |_| true),
        ("mul.u24", &[WORD; 2], |_| true),
        ("mul.i24", &[WORD; 2], |_| true),
        ("sad.u8", &[WORD; 3], MEDIA),
        ("sad.u16", &[WORD; 3], MEDIA),
        ("msad.u8", &[WORD; 3], MEDIA),
        ("lerp", &[WORD; 3], MEDIA),
        ("sdot2", &[HALVES, HALVES, WORD, Flag], SIGNED),
        ("udot2", &[HALVES, HALVES, WORD, Flag], SIGNED),
        ("sdot4", &[WORD, WORD, WORD, Flag], SIGNED),
        ("sdot8", &[WORD, WORD, WORD, Flag], SIGNED),
        ("udot4", &[WORD, WORD, WORD, Flag], UNSIGNED),
        ("udot8", &[WORD, WORD, WORD, Flag], UNSIGNED),
        ("sudot4", &[Flag, WORD, Flag, WORD, WORD, Flag], |target| {
            Opcode::from(VPacked::Dot4I32Iu8).exists_on(target)
        }),
    ]
};

fn target_intrinsic(g: &mut Generator) {
    let target = g.target();
    let available = TARGET_INTRINSICS.iter().filter(|(_, _, exists)| exists(target));
    let Some(&(name, parameters, _)) = g.dice.among(available) else { return };
    let argument = |&parameter| match parameter {
        Argument::Value(ty) => g.operand(ty),
        Argument::Small(mask) if g.dice.percent(30) => g.masked(I32, mask),
        Argument::Small(mask) => Value::i32(g.dice.range(0..=mask)),
        Argument::Selector if g.dice.percent(20) => g.masked(I32, 0x0f0f_0f0f),
        Argument::Selector => Value::i32(g.dice.bits() as u32 & g.dice.pick(&[0x0707_0707, 0x0f0f_0f0f])),
        Argument::Flag => Value::int(I1, g.dice.bits()),
    };
    let arguments: Vec<_> = parameters.iter().map(argument).collect();
    let result = g.ir.intrinsic(&format!("amdgcn.{name}"), I32, &arguments);
    g.offer(result);
}
