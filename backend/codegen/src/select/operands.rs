//! The selected value of each instruction, parameter and constant.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, AddrSpace, Const, ConstId, GlobalId, GlobalKind, InstId, TypeId};

use super::Selector;
use super::value::{Element, Elements, Packing, Part, Value, whole};
use crate::build::{Address, Bool, Builder, Float, Int, ZERO};
use crate::error::{Error, Result};
use crate::flow::{StopId, StopKind};
use crate::mir::{self, Bank, Dword, Operand, Place, Role, Symbol, Tuple};

#[derive(Default)]
pub struct Values {
    pub params: Vec<Value>,
    insts: SecondaryMap<InstId, Definition>,
}

#[derive(Clone, Default)]
struct Definition {
    is_used: bool,
    /// Some user lies beyond the reach of SGPRs written here.
    is_used_afar: bool,
    value: Value,
    /// The value without SGPRs, for such users.
    in_lanes: Value,
    /// For a pointer, the terms that it is the sum of.
    address: Option<Box<Address>>,
}

impl Selector<'_> {
    /// Notes where each instruction is used, which its definition must know.
    pub(super) fn find_uses(&mut self) {
        let function = self.function;
        for (id, stop) in &self.plan.stops {
            for (_, input) in self.phi_inputs(id) {
                self.note_use(input, id);
            }
            if let StopKind::Test { switch, .. } = stop.kind {
                self.note_use(self.selector(switch), id);
            }
            let StopKind::Block(block) = stop.kind else { continue };
            for &inst in function[block].insts() {
                match &function[inst].op {
                    ir::Op::Phi(incoming) => {
                        self.only_input(block, incoming)
                            .into_iter()
                            .for_each(|input| self.note_use(input, id));
                    }
                    op => op.for_each_operand(|operand| self.note_use(operand, id)),
                }
            }
        }
    }

    fn note_use(&mut self, value: ir::Value, user: StopId) {
        if let Some(inst) = value.as_inst() {
            self.values.insts[inst].is_used = true;
            self.values.insts[inst].is_used_afar |= !self.is_near(inst, user);
        }
    }

    fn is_near(&self, inst: InstId, user: StopId) -> bool {
        self.function[inst]
            .block()
            .is_some_and(|block| self.plan.scalars_reach(self.plan.stop_of(block), user))
    }

    pub(super) fn is_used(&self, inst: InstId) -> bool {
        self.values.insts[inst].is_used
    }

    pub(super) fn define(&mut self, inst: InstId, value: Value) {
        if self.values.insts[inst].is_used_afar {
            self.values.insts[inst].in_lanes = in_lanes(&mut self.b, &value);
        }
        self.values.insts[inst].value = value;
    }

    pub(super) fn define_pointer(&mut self, inst: InstId, address: Address) {
        let pointer = self.b.pointer(&address);
        self.values.insts[inst].address = Some(Box::new(address));
        self.define(inst, whole(&pointer.dwords));
    }

    /// An operand, as the current stop can use it.
    pub(super) fn value(&mut self, value: ir::Value) -> Result<Value> {
        match value {
            ir::Value::Param(index) => Ok(self.values.params[index as usize].clone()),
            ir::Value::Const(constant) => self.constant(constant),
            ir::Value::Inst(inst) => {
                let definition = &self.values.insts[inst];
                let is_afar = definition.is_used_afar && !self.is_near(inst, self.stop);
                Ok(if is_afar { &definition.in_lanes } else { &definition.value }.clone())
            }
        }
    }

    pub(super) fn elements(&mut self, value: ir::Value) -> Result<Elements> {
        Ok(Elements { shape: self.shape(self.type_of(value))?, parts: self.value(value)? })
    }

    /// The bits of a scalar.
    pub(super) fn int(&mut self, value: ir::Value) -> Result<Int> {
        Ok(self.elements(value)?.int(&mut self.b, 0))
    }

    pub(super) fn truth(&mut self, value: ir::Value) -> Result<Bool> {
        Ok(self.elements(value)?.parts[0].truth(&mut self.b))
    }

    pub(super) fn packed(&mut self, value: ir::Value, packing: Packing) -> Result<Tuple> {
        let parts = self.value(value)?;
        self.pack(&parts, self.type_of(value), packing)
    }

    /// One pointer of a scalar or a vector, with its terms if they are known.
    pub(super) fn address(&mut self, pointers: ir::Value, index: usize) -> Result<Address> {
        let near = pointers.as_inst().filter(|&inst| self.is_near(inst, self.stop));
        match near.and_then(|inst| self.values.insts[inst].address.as_deref()) {
            Some(address) => Ok(address.clone()),
            None => Ok(Address::new(self.elements(pointers)?.int(&mut self.b, index))),
        }
    }

    /// Applies an operation to corresponding elements of the operands.
    pub(super) fn map<T: Into<Element>>(
        &mut self,
        ty: TypeId,
        operands: &[ir::Value],
        mut operation: impl FnMut(&mut Builder, &[Int]) -> Result<T>,
    ) -> Result<Value> {
        self.map_elements(ty, operands, &mut |b, ints| operation(b, ints).map(Into::into))
    }

    /// As [`Self::map`], for operands that are all floats of one format.
    pub(super) fn map_floats<T: Into<Element>>(
        &mut self,
        ty: TypeId,
        operands: &[ir::Value],
        mut operation: impl FnMut(&mut Builder, &[&Float]) -> T,
    ) -> Result<Value> {
        let format = self.format(self.type_of(operands[0]))?;
        self.map(ty, operands, |b, ints| {
            let floats: SmallVec<[Float; 3]> =
                ints.iter().map(|int| Float::new(format, &int.dwords)).collect();
            Ok(operation(b, &floats.iter().collect::<SmallVec<[_; 3]>>()))
        })
    }

    fn map_elements(
        &mut self,
        ty: TypeId,
        operands: &[ir::Value],
        operation: &mut dyn FnMut(&mut Builder, &[Int]) -> Result<Element>,
    ) -> Result<Value> {
        let operands: SmallVec<[_; 3]> =
            operands.iter().map(|&value| self.elements(value)).collect::<Result<_>>()?;
        let mut result = Elements::new(self.shape(ty)?);
        for index in 0..result.shape.len {
            let ints: SmallVec<[Int; 3]> =
                operands.iter().map(|operand| operand.int(&mut self.b, index)).collect();
            let element = operation(&mut self.b, &ints)?;
            result.push(&mut self.b, element);
        }
        Ok(result.parts)
    }

    pub(super) fn zeros(&self, ty: TypeId) -> Result<Value> {
        Ok(smallvec![ZERO.into(); self.part_count(ty)?])
    }

    fn constant(&mut self, id: ConstId) -> Result<Value> {
        let ir::Constant { ty, kind } = &self.module[id];
        Ok(match kind {
            &(Const::Int(bits) | Const::Float(bits)) => {
                whole(&Int::constant(bits as i128, self.shape(*ty)?.bits).dwords)
            }
            Const::WideInt(words) => {
                let dwords = words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
                dwords.take(self.shape(*ty)?.parts()).map(|bits| Dword::Const(bits).into()).collect()
            }
            Const::Zero | Const::Undef | Const::Poison | Const::Metadata(_) => self.zeros(*ty)?,
            Const::Aggregate(members) => {
                let mut value = Value::with_capacity(self.part_count(*ty)?);
                for &member in members {
                    value.extend(self.constant(member)?);
                }
                value
            }
            Const::Bytes(bytes) => bytes.iter().map(|&byte| Dword::Const(byte.into()).into()).collect(),
            &Const::Global(global) => self.global(global)?,
            &Const::Function(function) => whole(&self.symbol(Symbol::Function(function))),
            Const::Expr(op, _) => self.expression(op, *ty)?,
        })
    }

    fn global(&mut self, id: GlobalId) -> Result<Value> {
        let global = &self.module[id];
        match global.addr_space {
            _ if global.kind == GlobalKind::Alias => Err(Error::unsupported("an alias")),
            AddrSpace::LOCAL => Ok(whole(&[Dword::Const(self.context.lds.address(self.id, id))])),
            AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT => {
                Ok(whole(&self.symbol(Symbol::Global(id))))
            }
            AddrSpace(space) => Err(Error::unsupported(format!("a variable in address space {space}"))),
        }
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) -> Tuple {
        let address = self.b.fresh(Bank::Scalar, 2);
        let result = Operand::new(Role::Def, address.clone(), Place::SGPR);
        self.b.push(mir::Inst { removable: true, ..mir::Inst::new(mir::Op::Address(symbol), vec![result]) });
        address
    }
}

/// The value in vector registers and constants alone.
fn in_lanes(b: &mut Builder, value: &[Part]) -> Value {
    let mut last = (ZERO, ZERO);
    let copy = |&part: &Part| match part {
        Part::Bool(_) => {
            let bit = part.lowered(b);
            b.each_lane(bit).into()
        }
        Part::Bits { dword, shift } => {
            if last.0 != dword {
                last = (dword, b.each_lane(dword));
            }
            Part::Bits { dword: last.1, shift }
        }
    };
    value.iter().map(copy).collect()
}
