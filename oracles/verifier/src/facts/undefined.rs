//! Whether the IR itself lets an undefined value matter, so that correct code may use one.

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, BinaryOp, Const, Function, InstId, Module, Op, Value};

use super::asm::is_probe;

/// Which members of a vector or an aggregate are undefined; all bits for anything else that is.
type Members = u128;

/// Follows `undef` and `poison` through the instructions that assemble values. Any other use of one
/// counts, and so does stack memory that may be read unwritten, or an asm output that nothing writes.
pub(super) fn may_matter(module: &Module, function: &Function) -> bool {
    let mut scan = Scan { module, function, partial: FxHashMap::default() };
    // A value that a later block defines is seen only by the second pass.
    function.insts().for_each(|inst| _ = scan.visit(inst));
    function.insts().any(|inst| scan.visit(inst))
}

struct Scan<'a> {
    module: &'a Module,
    function: &'a Function,
    partial: FxHashMap<InstId, Members>,
}

impl Scan<'_> {
    fn undefined(&self, value: Value) -> Members {
        match value {
            Value::Inst(inst) => self.partial.get(&inst).copied().unwrap_or(0),
            Value::Param(_) => 0,
            Value::Const(id) => match &self.module[id].kind {
                Const::Undef | Const::Poison => match self.module.types.member_count(self.module[id].ty) {
                    Some(count @ 1..128) => (1 << count) - 1,
                    _ => Members::MAX,
                },
                Const::Aggregate(members) => {
                    let undefined = members
                        .iter()
                        .enumerate()
                        .filter(|(_, member)| self.undefined((**member).into()) != 0);
                    undefined.fold(0, |set, (index, _)| set | 1 << index.min(127))
                }
                _ => 0,
            },
        }
    }

    /// Notes what an instruction leaves undefined, and says whether it uses such a value.
    fn visit(&mut self, inst: InstId) -> bool {
        let index = |value: Value| self.module.as_uint(value).filter(|&index| index < 127);
        let insert = |into: Value, element: Value, index: u128| {
            self.undefined(into) & !(1 << index) | Members::from(self.undefined(element) != 0) << index
        };
        let members = match &self.function[inst].op {
            op if self.is_out_of_range(op) => Members::MAX,
            &Op::InsertElement { vector, element, index: at } if index(at).is_some() => {
                insert(vector, element, index(at).unwrap_or(0))
            }
            Op::InsertValue { aggregate, element, indices } if indices.len() == 1 && indices[0] < 127 => {
                insert(*aggregate, *element, indices[0].into())
            }
            Op::ShuffleVector { lhs, rhs, mask } => {
                let len = self.module.types.vector_len(self.module.type_of(self.function, *lhs)).unwrap_or(0);
                let sources = [self.undefined(*lhs), self.undefined(*rhs)];
                let is_undefined =
                    |from: u32| sources[usize::from(from >= len)] >> (from % len.max(1)).min(127) & 1 != 0;
                let undefined = mask.iter().enumerate().filter(|(_, from)| from.is_none_or(is_undefined));
                undefined.fold(0, |set, (index, _)| set | 1 << index.min(127))
            }
            &Op::Alloca { allocated, count, .. } => {
                return count.is_some() || !self.is_filled_at_once(inst, allocated);
            }
            op => {
                return self.leaves_output_unwritten(inst)
                    || op.operands().into_iter().any(|value| self.undefined(value) != 0);
            }
        };
        if members != 0 {
            self.partial.insert(inst, members);
        }
        false
    }

    /// Whether a constant index or shift amount makes the result poison.
    fn is_out_of_range(&self, op: &Op) -> bool {
        let (types, type_of) = (&self.module.types, |value| self.module.type_of(self.function, value));
        let (number, limit) = match *op {
            Op::InsertElement { vector, index, .. } | Op::ExtractElement { vector, index } => {
                (index, types.vector_len(type_of(vector)).unwrap_or(0).into())
            }
            Op::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, rhs, .. } => {
                (rhs, types.bits(type_of(rhs)))
            }
            _ => return false,
        };
        self.module.as_uint(number).is_some_and(|number| number >= limit.into())
    }

    fn leaves_output_unwritten(&self, inst: InstId) -> bool {
        let Some(asm) = self.function[inst].as_call().and_then(ir::Call::as_asm) else { return false };
        let code: String = asm.text.lines().filter_map(|line| line.split([';', '/']).next()).collect();
        let is_written =
            |output: u32| code.contains(&format!("${output}")) || code.contains(&format!("${{{output}"));
        let mut outputs = 0..asm.constraints.outputs().count() as u32;
        !is_probe(asm)
            && outputs.any(|output| asm.constraints.input_tied_to(output).is_none() && !is_written(output))
    }

    /// Whether a variable's first use in its own block is a store or a `memset` that fills it.
    fn is_filled_at_once(&self, alloca: InstId, ty: ir::TypeId) -> bool {
        let (module, function, pointer) = (self.module, self.function, Value::Inst(alloca));
        let insts = function[alloca].block().map_or(&[][..], |block| function[block].insts());
        let first_use =
            insts.iter().map(|&inst| &function[inst].op).find(|op| op.operands().contains(&pointer));
        let filled = match first_use {
            Some(&Op::Store { value, ptr, .. }) if ptr == pointer => {
                module.types.store_size(module.type_of(function, value)).into()
            }
            Some(Op::Call(call)) if module.intrinsic(call).is_some_and(|name| name.contains("memset")) => {
                call.args.get(2).and_then(|length| module.as_uint(length.value)).unwrap_or(0)
            }
            _ => 0,
        };
        filled >= module.types.alloc_size(ty).into()
    }
}
