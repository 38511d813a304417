//! Edits that make vectors shorter.

use std::collections::BTreeSet;

use wavecheck_ir::{Callee, Const, FuncId, InstId, Module, Op, Place, Type, TypeId, Value};

use super::{Edit, asm, sites};

/// Shortens every value of one vector type, or of all those of one length, throughout the module.
pub(super) fn narrow(module: &Module) -> Vec<Edit> {
    let types: BTreeSet<(u32, TypeId)> = sites(module)
        .filter_map(|(_, function, inst)| {
            Some((module.types.vector_len(function[inst].ty)?, function[inst].ty))
        })
        .collect();
    let mut edits: Vec<Edit> = Vec::new();
    for (from, ty) in types.into_iter().rev().filter(|&(len, _)| len > 2) {
        for to in BTreeSet::from([2, from.next_power_of_two() / 2]) {
            for only in [None, Some(ty)] {
                edits.push(Box::new(move |module| Narrowing { from, to, only }.apply(module)));
            }
        }
    }
    edits
}

#[derive(Clone, Copy)]
struct Narrowing {
    from: u32,
    to: u32,
    only: Option<TypeId>,
}

impl Narrowing {
    fn apply(self, module: &mut Module) {
        for id in module.definitions().map(|(id, _)| id).collect::<Vec<_>>() {
            let insts: Vec<InstId> = module[id].insts().collect();
            insts.iter().for_each(|&inst| self.renumber_elements(module, id, inst));
            module[id].ret = self.ty(module, module[id].ret);
            for position in 0..module[id].params.len() {
                module[id].params[position].ty = self.ty(module, module[id].params[position].ty);
            }
            for &inst in &insts {
                let mut op = module[id][inst].op.clone();
                op.for_each_operand_mut(|operand| *operand = self.value(module, *operand));
                (module[id][inst].op, module[id][inst].ty) = (op, self.ty(module, module[id][inst].ty));
            }
            insts.iter().for_each(|&inst| self.retarget_call(module, id, inst));
        }
    }

    fn covers(self, module: &Module, ty: TypeId) -> bool {
        module.types.vector_len(ty) == Some(self.from) && self.only.is_none_or(|only| only == ty)
    }

    fn ty(self, module: &mut Module, ty: TypeId) -> TypeId {
        match module[ty].clone() {
            Type::Vector { element, .. } if self.covers(module, ty) => module.types.vector(self.to, element),
            Type::Struct(body) if body.name.is_none() && !body.packed => {
                let fields: Vec<_> = body.fields.iter().map(|&field| self.ty(module, field)).collect();
                module.types.literal_struct(&fields)
            }
            _ => ty,
        }
    }

    fn value(self, module: &mut Module, value: Value) -> Value {
        let Some(constant) = value.as_const() else { return value };
        let (old, kind) = (module[constant].ty, module[constant].kind.clone());
        let kind = match kind {
            Const::Aggregate(members) if self.covers(module, old) => {
                Const::Aggregate(members[..self.to as usize].into())
            }
            Const::Undef | Const::Poison | Const::Zero => kind,
            _ => return value,
        };
        let ty = self.ty(module, old);
        module.constants.intern(ty, kind).into()
    }

    /// Wraps element numbers into the new length, while the operands still have their old types.
    fn renumber_elements(self, module: &mut Module, id: FuncId, inst: InstId) {
        let mut op = module[id][inst].op.clone();
        let covers =
            |module: &Module, vector: Value| self.covers(module, module.type_of(&module[id], vector));
        match &mut op {
            Op::ExtractElement { vector, index } | Op::InsertElement { vector, index, .. }
                if covers(module, *vector) =>
            {
                if let Some(old) = module.as_uint(*index) {
                    *index = module.const_int(TypeId::I32, (old % u128::from(self.to)) as i128).into();
                }
            }
            Op::ShuffleVector { lhs, mask, .. } => {
                if covers(module, *lhs) {
                    mask.iter_mut()
                        .flatten()
                        .for_each(|n| *n = *n / self.from * self.to + *n % self.from % self.to);
                }
                if self.covers(module, module[id][inst].ty) {
                    *mask = mask[..self.to as usize].into();
                }
            }
            _ => {}
        }
        module[id][inst].op = op;
    }

    /// Mends what spells out a call's types: an intrinsic's name, or an asm's tuples and probe.
    fn retarget_call(self, module: &mut Module, id: FuncId, inst: InstId) {
        let Some(mut call) = module[id][inst].as_call().cloned() else { return };
        let types = module.asm_operand_types(&module[id], inst);
        match &mut call.callee {
            Callee::Asm(body) => {
                for (constraint, &ty) in body.constraints.0.iter_mut().zip(&types) {
                    if let Place::Physical(range) = &mut constraint.place {
                        range.count = module.types.bits(ty).div_ceil(32) as u32;
                    }
                }
            }
            Callee::Direct(callee) if module[*callee].intrinsic().is_some() => {
                let params: Vec<_> =
                    call.args.iter().map(|arg| module.type_of(&module[id], arg.value)).collect();
                let ret = module[id][inst].ty;
                if ret != module[*callee].ret
                    || module[*callee].params.iter().map(|p| p.ty).ne(params.iter().copied())
                {
                    let name =
                        module[*callee].name.replace(&format!(".v{}", self.from), &format!(".v{}", self.to));
                    *callee = module.declare(&name, ret, &params);
                }
            }
            _ => {}
        }
        module[id][inst].op = Op::Call(Box::new(call));
        asm::refresh_probe(module, id, inst);
    }
}
