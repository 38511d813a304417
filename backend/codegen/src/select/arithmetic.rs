//! Binary operators, negation and `select`.

use wavecheck_ir::{self as ir, BinaryOp, TypeId};
use wavecheck_isa::VPacked;

use super::Selector;
use super::value::{Elements, Packing, Part, Value};
use crate::build::{Builder, Float, FloatOp, Format, Int, Logic, Shift, Sign, is_vector};
use crate::error::Result;
use crate::mir::Tuple;

impl Selector<'_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        ty: TypeId,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> Result<Value> {
        use BinaryOp::*;
        if let Some(value) = self.packed_binary(op, ty, lhs, rhs)? {
            return Ok(value);
        }
        let on_ints: fn(&mut Builder, &Int, &Int) -> Result<Int> = match op {
            And => return self.bitwise(Logic::And, lhs, rhs),
            Or => return self.bitwise(Logic::Or, lhs, rhs),
            Xor => return self.bitwise(Logic::Xor, lhs, rhs),
            FAdd | FSub | FMul | FDiv | FRem => return self.float_binary(op, ty, lhs, rhs),
            Add => |b, x, y| Ok(b.add(x, y)),
            Sub => |b, x, y| Ok(b.sub(x, y)),
            Mul => |b, x, y| Ok(b.mul(x, y)),
            UDiv => |b, x, y| Ok(b.divide(Sign::Unsigned, x, y)?.0),
            SDiv => |b, x, y| Ok(b.divide(Sign::Signed, x, y)?.0),
            URem => |b, x, y| Ok(b.divide(Sign::Unsigned, x, y)?.1),
            SRem => |b, x, y| Ok(b.divide(Sign::Signed, x, y)?.1),
            Shl => |b, x, y| Ok(b.shift(Shift::Left, x, y)),
            LShr => |b, x, y| Ok(b.shift(Shift::Right(Sign::Unsigned), x, y)),
            AShr => |b, x, y| Ok(b.shift(Shift::Right(Sign::Signed), x, y)),
        };
        self.map(ty, &[lhs, rhs], |b, x| on_ints(b, &x[0], &x[1]))
    }

    fn float_binary(&mut self, op: BinaryOp, ty: TypeId, lhs: ir::Value, rhs: ir::Value) -> Result<Value> {
        let on_floats: fn(&mut Builder, &[&Float]) -> Float = match op {
            BinaryOp::FAdd => |b, x| b.float(FloatOp::Add, x),
            BinaryOp::FMul => |b, x| b.float(FloatOp::Mul, x),
            BinaryOp::FSub => |b, x| b.float_sub(x[0], x[1]),
            BinaryOp::FDiv => |b, x| b.float_div(x[0], x[1]),
            _ => |b, x| b.remainder(x[0], x[1]),
        };
        self.map_floats(ty, &[lhs, rhs], on_floats)
    }

    /// Works on two 16-bit elements at a time, if an instruction can.
    fn packed_binary(
        &mut self,
        op: BinaryOp,
        ty: TypeId,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> Result<Option<Value>> {
        let shape = self.shape(ty)?;
        let opcode = match (op, shape.format) {
            _ if shape.bits != 16 || shape.len == 1 => return Ok(None),
            (BinaryOp::Add, _) => VPacked::PkAddU16,
            (BinaryOp::Sub, _) => VPacked::PkSubU16,
            (BinaryOp::Mul, _) => VPacked::PkMulLoU16,
            (BinaryOp::FAdd, Some(Format::Half)) => VPacked::PkAddF16,
            (BinaryOp::FMul, Some(Format::Half)) => VPacked::PkMulF16,
            _ => return Ok(None),
        };
        let (lhs, rhs) = (self.packed(lhs, Packing::Dense)?, self.packed(rhs, Packing::Dense)?);
        if shape.format.is_none() && !is_vector(&lhs) && !is_vector(&rhs) {
            return Ok(None);
        }
        let dwords: Tuple = lhs.into_iter().zip(rhs).map(|(a, b)| self.b.op(opcode, &[a, b])).collect();
        Ok(Some(shape.unpack(&dwords, Packing::Dense)))
    }

    fn bitwise(&mut self, op: Logic, lhs: ir::Value, rhs: ir::Value) -> Result<Value> {
        let (lhs, rhs, b) = (self.elements(lhs)?, self.elements(rhs)?, &mut self.b);
        if lhs.shape.bits == 1 {
            let combine = |(x, y): (Part, Part)| {
                let (x, y) = (x.truth(b), y.truth(b));
                Part::Bool(b.logic(op, x, y))
            };
            return Ok(lhs.parts.into_iter().zip(rhs.parts).map(combine).collect());
        }
        let pairs = lhs.pack(b, Packing::Dense).into_iter().zip(rhs.pack(b, Packing::Dense));
        let dwords: Tuple = pairs.map(|(x, y)| b.word(op.on_words(), x, y)).collect();
        Ok(lhs.shape.unpack(&dwords, Packing::Dense))
    }

    pub(super) fn negate(&mut self, ty: TypeId, value: ir::Value) -> Result<Value> {
        self.map(ty, &[value], |b, x| Ok(b.bitwise(Logic::Xor, &x[0], &x[0].sign_bit())))
    }

    pub(super) fn choose(
        &mut self,
        ty: TypeId,
        condition: ir::Value,
        if_true: ir::Value,
        if_false: ir::Value,
    ) -> Result<Value> {
        let condition = self.elements(condition)?;
        if condition.shape.len == 1 && self.module.types.int_bits(ty) != Some(1) {
            let condition = condition.parts[0].truth(&mut self.b);
            let (x, y) =
                (self.packed(if_true, Packing::Registers)?, self.packed(if_false, Packing::Registers)?);
            let dwords = self.b.select(condition, &x, &y);
            return self.unpack(&dwords, ty, Packing::Registers);
        }
        let (x, y, b) = (self.elements(if_true)?, self.elements(if_false)?, &mut self.b);
        let mut result = Elements::new(x.shape);
        for index in 0..x.shape.len {
            let condition = condition.at(index)[0].truth(b);
            let element = if x.shape.bits == 1 {
                let (x, y) = (x.parts[index].truth(b), y.parts[index].truth(b));
                b.select_bool(condition, x, y).into()
            } else {
                let (x, y) = (x.int(b, index), y.int(b, index));
                b.select_int(condition, &x, &y).into()
            };
            result.push(b, element);
        }
        Ok(result.parts)
    }
}
