//! The values in scope, and how statements get their operands from them.
//!
//! A statement *offers* its results, which are then *owed* to an output. Taking a value as an
//! operand passes that debt on to the new result, and whatever is still owed when its scope ends
//! is stored. So nothing that a case computes is dead.

use std::f64::consts::TAU;

use wavecheck_ir::AddrSpace;
use wavecheck_ir::BinaryOp::*;
use wavecheck_ir::IntPredicate::*;

use crate::Feature;
use crate::builder::{BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Spread, Ty, Value};
use crate::generator::Generator;

/// How many of the newest suitable values an operand usually comes from.
const RECENT: usize = 5;

/// The values that dominate the current point, oldest first.
pub type Pool = Vec<Entry>;

#[derive(Clone, Copy)]
pub struct Entry {
    pub value: Value,
    pub is_owed: bool,
}

/// Whether an operand's bits go into the result, or it only steers the operation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Consume,
    Steer,
}

impl Generator<'_, '_> {
    /// Adds a result that must reach an output.
    pub fn offer(&mut self, value: Value) {
        self.frame.pool.push(Entry { value, is_owed: true });
    }

    /// Adds a value that reaches an output some other way, or need not.
    pub fn share(&mut self, value: Value) {
        self.frame.pool.push(Entry { value, is_owed: false });
    }

    /// Stores all that is owed from this position of the pool on.
    pub fn settle(&mut self, from: usize) {
        let entries = self.frame.pool[from..].iter_mut();
        let owed = entries.filter_map(|entry| std::mem::take(&mut entry.is_owed).then_some(entry.value));
        let owed: Vec<_> = owed.collect();
        self.output_all(&owed);
    }

    /// An operand whose bits the caller passes on to a result.
    pub fn operand(&mut self, ty: Ty) -> Value {
        self.obtain(ty, Use::Consume)
    }

    pub fn operands<const N: usize>(&mut self, ty: Ty) -> [Value; N] {
        std::array::from_fn(|_| self.operand(ty))
    }

    pub fn operand_or_constant(&mut self, ty: Ty) -> Value {
        if self.dice.percent(35) { self.constant(ty) } else { self.operand(ty) }
    }

    /// An operand of which a result shows little, such as an index. It stays owed.
    pub fn steering(&mut self, ty: Ty) -> Value {
        self.obtain(ty, Use::Steer)
    }

    /// A number from 0 to `mask`, which is one less than a power of two.
    pub fn masked(&mut self, ty: Ty, mask: u32) -> Value {
        let bits = self.steering(ty);
        self.ir.with_constant(And, bits, mask.into())
    }

    /// A value in scope, which costs no instruction and stays owed.
    pub fn existing(&mut self, suits: impl Fn(Ty) -> bool) -> Option<Value> {
        self.find(suits).map(|position| self.frame.pool[position].value)
    }

    /// Like [`Self::existing`], but the caller takes over the debt.
    pub fn take_existing(&mut self, suits: impl Fn(Ty) -> bool) -> Option<Value> {
        let position = self.find(suits)?;
        self.frame.pool[position].is_owed = false;
        Some(self.frame.pool[position].value)
    }

    fn obtain(&mut self, ty: Ty, usage: Use) -> Value {
        // A condition seldom stands in for a number, of which it would fix all bits but one.
        let takes_conditions = ty == I1 || self.dice.percent(10);
        let is_data = |other| other != I1 || takes_conditions;
        let suitable = match self.dice.below(10) {
            0 => None,
            1..=3 => self.find(|other| is_data(other) && other.dwords() * 4 >= ty.dwords()),
            _ => self.find(|other| other == ty).or_else(|| self.find(|other| other.bits() == ty.bits())),
        };
        // Most operations on two copies of a value fold away.
        let suitable = suitable.filter(|&i| Some(self.frame.pool[i].value) != self.last_operand);
        let Some(position) = suitable else {
            let value = if ty == I1 { self.comparison() } else { self.load_input(ty) };
            return *self.last_operand.insert(value);
        };
        let entry = &mut self.frame.pool[position];
        entry.is_owed &= usage == Use::Steer || entry.value.ty.bits() > ty.bits();
        let value = *self.last_operand.insert(entry.value);
        self.convert(value, ty)
    }

    /// Finds a value of a suitable type and spread, favouring those that are owed or new.
    fn find(&mut self, suits: impl Fn(Ty) -> bool) -> Option<usize> {
        let (pool, spread) = (&self.frame.pool, self.spread);
        let fits =
            |&position: &usize| pool[position].value.spread <= spread && suits(pool[position].value.ty);
        let newest_first = (0..pool.len()).rev().filter(fits);
        let (style, reach) = (self.dice.below(10), self.dice.index(RECENT) + 1);
        match style {
            0 => self.dice.among(newest_first),
            1..=3 => newest_first.take(reach).last(),
            _ => newest_first.clone().find(|&i| pool[i].is_owed).or_else(|| newest_first.take(reach).last()),
        }
    }

    /// A value of type `ty` made from as much of `value` as fits.
    pub fn convert(&mut self, value: Value, ty: Ty) -> Value {
        let from = value.ty;
        if from.bits() == ty.bits() {
            self.ir.reinterpret(value, ty)
        } else if from.bits() <= 64 && ty.bits() <= 64 {
            let (bits, signed) = (self.ir.reinterpret(value, Ty::int(from.bits())), self.dice.flip());
            let resized = self.ir.resize(bits, Ty::int(ty.bits()), signed);
            self.ir.reinterpret(resized, ty)
        } else if from.bits() <= 32 {
            let (dword, rest) = (self.convert(value, I32), self.load_input(I32.times(ty.dwords())));
            let joined = self.ir.insert(rest, dword, Value::i32(self.dice.below(ty.dwords())));
            self.ir.reinterpret(joined, ty)
        } else {
            let dwords = self.ir.reinterpret(value, I32.times(from.dwords()));
            let part = self.ir.slice(dwords, self.dice.below(from.dwords()), ty.dwords());
            self.convert(part, ty)
        }
    }

    /// A condition that goes both ways on most inputs.
    pub fn condition(&mut self) -> Value {
        let existing = self.dice.percent(30).then(|| self.take_existing(|ty| ty == I1));
        existing.flatten().unwrap_or_else(|| self.comparison())
    }

    pub fn comparison(&mut self) -> Value {
        let ty = self.dice.pick(&[I32, I32, I32, I32, I32, I64, I16, I8]);
        let a = self.steering(ty);
        let order = self.dice.pick(&[Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]);
        let equality = self.dice.pick(&[Eq, Ne]);
        match self.dice.below(8) {
            0..=2 => {
                let b = Some(self.steering(ty)).filter(|&b| b != a).unwrap_or_else(|| self.load_input(ty));
                self.ir.compare(if self.dice.percent(85) { order } else { equality }, a, b)
            }
            3 => self.ir.compare(self.dice.pick(&[Slt, Sgt]), a, Value::int(ty, self.dice.pick(&[0, !0]))),
            4 => {
                let bound = self.constant(ty);
                self.ir.compare(order, a, bound)
            }
            _ => {
                let mask = self.dice.pick(&[1, 1, 3]) << self.dice.below(ty.bits());
                let bits = self.ir.with_constant(And, a, mask);
                self.ir.compare(equality, bits, Value::zero(ty))
            }
        }
    }

    /// A constant that is often an edge value, a mask, or at the limit of an inline operand.
    pub fn constant(&mut self, ty: Ty) -> Value {
        const FLOATS: [f64; 15] =
            [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.0, 4.0, 0.25, 3.0, 1.5, -160.0, 10.0, 0.1, 1.0 / TAU];
        let elements: [u64; 3] = std::array::from_fn(|_| match () {
            _ if ty.is_pointer() => 0,
            _ if ty.is_float() => self.dice.pick(&FLOATS).to_bits(),
            _ => self.integer_bits(ty.element_bits()),
        });
        Value::pattern(ty, if ty.is_vector() && self.dice.flip() { elements } else { [elements[0]; 3] })
    }

    fn integer_bits(&mut self, width: u32) -> u64 {
        let (random, bit) = (self.dice.bits(), 1u64 << self.dice.below(width));
        match self.dice.below(10) {
            0 | 1 => random % 16 + 1,
            2 => self.dice.pick(&[0, -1, -16, -17, 64, 65, 0x7fff, -0x8000, 0x3f80_0000, 0x3c00_i64]) as u64,
            3 => bit,
            4 => (bit << 1).wrapping_sub(1),
            5 => bit.wrapping_neg(),
            6 => (1u64 << (width - 1)) - random % 2,
            7 => (random & 0x0101_0101_0101_0101) * 0xff,
            _ => random,
        }
    }

    /// An integer type for arithmetic, sometimes a short vector.
    pub fn int_type(&mut self) -> Ty {
        const VECTORS: [Ty; 7] =
            [I16.times(2), I16.times(2), I8.times(4), I8.times(2), I16.times(4), I32.times(2), I32.times(3)];
        if self.dice.percent(20) { self.dice.pick(&VECTORS) } else { self.scalar_int_type() }
    }

    pub fn scalar_int_type(&mut self) -> Ty {
        self.dice.pick(&[I32, I32, I32, I32, I32, I64, I64, I16, I16, I8])
    }

    /// A type of exactly this many dwords.
    pub fn type_of_dwords(&mut self, dwords: u32) -> Ty {
        const POINTERS: [Ty; 2] = [Ty::pointer(AddrSpace::GLOBAL), Ty::pointer(AddrSpace::FLAT)];
        let element = match self.dice.below(10) {
            0..=6 => self.dice.pick(&[I32, I32, I32, FLOAT]),
            _ if !dwords.is_power_of_two() => I32,
            7 if dwords <= 16 => self.half_type(),
            8 if (2..=4).contains(&dwords) => self.dice.pick(&POINTERS),
            _ if dwords >= 2 => self.dice.pick(&[I64, I64, DOUBLE]),
            _ => I32,
        };
        element.times(dwords * 32 / element.bits())
    }

    /// A type of 16 bits.
    fn half_type(&mut self) -> Ty {
        let is_bfloat = self.plan.allows(Feature::BFloat) && self.dice.percent(20);
        self.note_if(is_bfloat, Feature::BFloat);
        if is_bfloat { BFLOAT } else { self.dice.pick(&[I16, HALF]) }
    }

    /// A tuple width, most often a small one, of at most `limit` dwords.
    pub fn tuple_dwords(&mut self, limit: u32) -> u32 {
        let dwords = match self.dice.below(10) {
            0..=3 => 1,
            4..=7 => self.dice.pick(&[2, 2, 2, 3, 4, 4]),
            8 => self.dice.range(5..=12),
            _ => self.dice.pick(&[8, 8, 16, 16, 32]),
        };
        if dwords <= limit { dwords } else { 1 << limit.max(1).ilog2() }
    }

    /// Any type of at most `limit` dwords.
    pub fn any_type(&mut self, limit: u32) -> Ty {
        if self.dice.percent(20) {
            let half = self.half_type();
            return self.dice.pick(&[I1, I1, I8, half, half, half, I8.times(4), I8.times(2)]);
        }
        let dwords = self.tuple_dwords(limit);
        self.type_of_dwords(dwords)
    }

    /// An operand that is the same in all of a wave's lanes.
    pub fn uniform_operand(&mut self, ty: Ty) -> Value {
        self.with_spread(Spread::Wave, |g| g.operand(ty))
    }
}
