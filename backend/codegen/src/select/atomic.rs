//! Fences and atomic updates.

use wavecheck_ir::{self as ir, InstId, IntPredicate, Ordering, RmwOp};
use wavecheck_isa::{AtomicOp, Ty};

use super::Selector;
use super::value::{Elements, Packing, Part, Shape, Value};
use crate::build::{
    Access, Address, Builder, Checked, Float, FloatOp, Int, Logic, Memory, Shift, Sign, SyncScope, WordOp,
};
use crate::error::{Error, Result};
use crate::mir::{Dword, Tuple};

pub fn sync_scope(atomic: &ir::Atomic) -> Result<SyncScope> {
    Ok(match atomic.scope.trim_end_matches("one-as").trim_end_matches('-') {
        "singlethread" | "wavefront" => SyncScope::Wave,
        "workgroup" => SyncScope::Workgroup,
        "cluster" | "agent" => SyncScope::Agent,
        "" => SyncScope::System,
        _ => return Err(Error::unsupported(format!("the synchronisation scope \"{}\"", atomic.scope))),
    })
}

impl Selector<'_> {
    pub(super) fn fence(&mut self, atomic: &ir::Atomic) -> Result<()> {
        self.ordered(Some(atomic), |_| Ok(()))
    }

    /// Surrounds an access with what its ordering asks for.
    pub(super) fn ordered<T>(
        &mut self,
        atomic: Option<&ir::Atomic>,
        access: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(atomic) = atomic else { return access(self) };
        let scope = sync_scope(atomic)?;
        if atomic.ordering.releases() {
            self.b.release(scope);
        }
        let result = access(self)?;
        if atomic.ordering.acquires() {
            self.b.acquire(scope);
        }
        Ok(result)
    }

    pub(super) fn modify(
        &mut self,
        id: InstId,
        op: RmwOp,
        pointer: ir::Value,
        operand: ir::Value,
        align: u64,
        atomic: &ir::Atomic,
    ) -> Result<Value> {
        let (operand, is_used) = (self.elements(operand)?, self.is_used(id));
        let access = self.atomic_access(pointer, operand.shape, align, atomic)?;
        let is_whole = operand.shape.bytes() >= 4 && access.memory != Memory::Private;
        let old = self.ordered(Some(atomic), |this| match instruction_for(op).filter(|_| is_whole) {
            Some((instruction, sign)) => {
                let data = operand.pack(&mut this.b, Packing::Dense);
                Ok(this.b.atomic(instruction, integer_type(&data, sign), &access, &[data], is_used))
            }
            None => update(&mut this.b, &access, operand.shape, |b, old| combine_all(b, op, old, &operand)),
        })?;
        Ok(operand.shape.unpack(&old, Packing::Dense))
    }

    /// `data` is the new value, then the expected one.
    pub(super) fn compare_exchange(
        &mut self,
        pointer: ir::Value,
        data: [ir::Value; 2],
        align: u64,
        atomic: &ir::Atomic,
        failure: Ordering,
    ) -> Result<Value> {
        let shape = self.shape(self.type_of(data[0]))?;
        let (new, expected) = (self.int(data[0])?, self.int(data[1])?);
        let access = self.atomic_access(pointer, shape, align, atomic)?;
        let ordering = match atomic.ordering {
            ordering if ordering.acquires() || !failure.acquires() => ordering,
            _ => Ordering::AcqRel,
        };
        let old = self.ordered(Some(&ir::Atomic { ordering, ..atomic.clone() }), |this| {
            if shape.bytes() >= 4 && access.memory != Memory::Private {
                return Ok(exchange_if(&mut this.b, &access, &expected.dwords, &new.dwords));
            }
            update(&mut this.b, &access, shape, |b, old| {
                let old = Int::new(old, shape.bits);
                let matches = b.compare(IntPredicate::Eq, &old, &expected);
                b.select(matches, &new.dwords, &old.dwords)
            })
        })?;
        let succeeded = self.b.compare(IntPredicate::Eq, &Int::new(&old, shape.bits), &expected);
        let mut value = shape.unpack(&old, Packing::Dense);
        value.push(Part::Bool(succeeded));
        Ok(value)
    }

    fn atomic_access(
        &mut self,
        pointer: ir::Value,
        shape: Shape,
        align: u64,
        atomic: &ir::Atomic,
    ) -> Result<Access> {
        if !matches!(shape.bytes(), 1 | 2 | 4 | 8) || align < shape.bytes() {
            return Err(Error::unsupported("an atomic that is misaligned, or wider than 64 bits"));
        }
        self.access(pointer, align, Some(sync_scope(atomic)?))
    }
}

/// The instruction that does an update, in any memory that lanes share.
fn instruction_for(op: RmwOp) -> Option<(AtomicOp, Sign)> {
    Some(match op {
        RmwOp::Xchg => (AtomicOp::Swap, Sign::Unsigned),
        RmwOp::Add => (AtomicOp::Add, Sign::Unsigned),
        RmwOp::Sub => (AtomicOp::Sub, Sign::Unsigned),
        RmwOp::And => (AtomicOp::And, Sign::Unsigned),
        RmwOp::Or => (AtomicOp::Or, Sign::Unsigned),
        RmwOp::Xor => (AtomicOp::Xor, Sign::Unsigned),
        RmwOp::Max => (AtomicOp::Max, Sign::Signed),
        RmwOp::Min => (AtomicOp::Min, Sign::Signed),
        RmwOp::UMax => (AtomicOp::Max, Sign::Unsigned),
        RmwOp::UMin => (AtomicOp::Min, Sign::Unsigned),
        RmwOp::UIncWrap => (AtomicOp::Inc, Sign::Unsigned),
        RmwOp::UDecWrap => (AtomicOp::Dec, Sign::Unsigned),
        _ => return None,
    })
}

fn integer_type(data: &[Dword], sign: Sign) -> Ty {
    [[Ty::U32, Ty::U64], [Ty::I32, Ty::I64]][sign as usize][data.len() - 1]
}

fn exchange_if(b: &mut Builder, access: &Access, expected: &[Dword], new: &[Dword]) -> Tuple {
    b.atomic(
        AtomicOp::CmpSwap,
        integer_type(new, Sign::Unsigned),
        access,
        &[new.into(), expected.into()],
        true,
    )
}

/// Replaces a value by a function of it, and returns the old one. In memory that lanes share, this
/// compares and swaps the dwords around the value until nothing has come between.
fn update(
    b: &mut Builder,
    access: &Access,
    shape: Shape,
    change: impl FnOnce(&mut Builder, &[Dword]) -> Tuple,
) -> Result<Tuple> {
    let bytes = shape.bytes();
    if access.memory == Memory::Private {
        let old = b.load(access, bytes);
        let new = change(b, &old);
        b.store(access, &new, bytes);
        return Ok(old);
    }
    let (access, shift) = enclosing_dword(b, access);
    let attempt = |b: &mut Builder| {
        let seen = Int::new(&b.load(&access, bytes.max(4)), 8 * bytes.max(4) as u32);
        let old = Int::new(&b.shift(Shift::Right(Sign::Unsigned), &seen, &shift).dwords, 8 * bytes as u32);
        let new = Int::new(&change(b, &old.dwords), old.bits);
        let flips = b.bitwise(Logic::Xor, &old, &new);
        let flips = b.resize(&flips, Sign::Unsigned, seen.bits);
        let flips = b.shift(Shift::Left, &flips, &shift);
        let wanted = b.bitwise(Logic::Xor, &seen, &flips);
        let found = Int::new(&exchange_if(b, &access, &seen.dwords, &wanted.dwords), seen.bits);
        Ok((b.compare(IntPredicate::Eq, &found, &seen), old.dwords))
    };
    b.until_each_lane_succeeds(attempt, |_, old| Ok(old))
}

/// The access from the start of its dword, and the position of its first bit there.
fn enclosing_dword(b: &mut Builder, access: &Access) -> (Access, Int) {
    if access.align >= 4 {
        return (access.clone(), Int::constant(0, 32));
    }
    let pointer = b.pointer(&access.address);
    let byte = b.word_by(WordOp::And, pointer.low(), 3);
    let address = Address::new(b.bitwise(Logic::And, &pointer, &pointer.like(!3)));
    (Access { address, align: 4, ..*access }, Int::word(b.word_by(WordOp::Mul, byte, 8)))
}

fn combine_all(b: &mut Builder, op: RmwOp, old: &[Dword], operand: &Elements) -> Tuple {
    let shape = operand.shape;
    let (old, mut new) = (Elements { parts: shape.unpack(old, Packing::Dense), shape }, Elements::new(shape));
    for index in 0..shape.len {
        let (x, y) = (old.int(b, index), operand.int(b, index));
        let element = match shape.format.filter(|_| op.is_float()) {
            Some(format) => {
                combine_floats(b, op, &Float::new(format, &x.dwords), &Float::new(format, &y.dwords)).into()
            }
            None => combine_ints(b, op, &x, &y).into(),
        };
        new.push(b, element);
    }
    new.pack(b, Packing::Dense)
}

fn combine_floats(b: &mut Builder, op: RmwOp, old: &Float, operand: &Float) -> Float {
    match op {
        RmwOp::FSub => b.float_sub(old, operand),
        RmwOp::FMax => b.extreme_number(FloatOp::Max, old, operand),
        RmwOp::FMin => b.extreme_number(FloatOp::Min, old, operand),
        RmwOp::FMaximum => b.extreme_or_nan(FloatOp::Max, old, operand),
        RmwOp::FMinimum => b.extreme_or_nan(FloatOp::Min, old, operand),
        _ => b.float(FloatOp::Add, &[old, operand]),
    }
}

fn combine_ints(b: &mut Builder, op: RmwOp, old: &Int, operand: &Int) -> Int {
    match op {
        RmwOp::Add => b.add(old, operand),
        RmwOp::Sub => b.sub(old, operand),
        RmwOp::And => b.bitwise(Logic::And, old, operand),
        RmwOp::Or => b.bitwise(Logic::Or, old, operand),
        RmwOp::Xor => b.bitwise(Logic::Xor, old, operand),
        RmwOp::Max => b.extremum(IntPredicate::Sgt, old, operand),
        RmwOp::Min => b.extremum(IntPredicate::Slt, old, operand),
        RmwOp::UMax => b.extremum(IntPredicate::Ugt, old, operand),
        RmwOp::UMin => b.extremum(IntPredicate::Ult, old, operand),
        RmwOp::USubSat => b.saturating(Checked::Sub(Sign::Unsigned), old, operand),
        RmwOp::Nand => {
            let both = b.bitwise(Logic::And, old, operand);
            b.bitwise(Logic::Xor, &both, &old.like(-1))
        }
        RmwOp::USubCond => {
            let (difference, borrows) = b.overflowing(Checked::Sub(Sign::Unsigned), old, operand);
            b.select_int(borrows, old, &difference)
        }
        RmwOp::UIncWrap => {
            let (wraps, next) = (b.compare(IntPredicate::Uge, old, operand), b.add(old, &old.like(1)));
            b.select_int(wraps, &old.like(0), &next)
        }
        RmwOp::UDecWrap => {
            let previous = b.sub(old, &old.like(1));
            b.extremum(IntPredicate::Ult, &previous, operand)
        }
        _ => operand.clone(),
    }
}
