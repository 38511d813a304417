//! Promises that real kernels often break without harm: the types of `!tbaa`, alignments beyond an object's own,
//! `noundef` on a value with some undefined bits, and the lack of `convergent`.
//!
//! They are checked only to tell whether a wrong result may be the program's own fault.

use wavecheck_ir::{self as ir, CallGraph, CastOp, Const, FuncId, InstId, Metadata, Module};

use crate::Reading;
use crate::code::{Rule, Slot};
use crate::lower::Lowerer;
use crate::stop::Cause;

/// Type descriptors form a tree, so a longer path is a cycle.
const MAX_DEPTH: usize = 256;

/// An access tag ("'tbaa' Metadata" in the Language Reference): a scalar at an offset in some type.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tag<'m> {
    base: &'m Metadata,
    offset: u128,
}

impl<'m> Tag<'m> {
    pub fn of(module: &'m Module, inst: &'m ir::Inst) -> Option<Self> {
        let [base, _, offset, ..] = module.attached(&inst.metadata, "tbaa")? else { return None };
        Some(Self { base: module.resolve(base), offset: module.as_uint(offset.as_const()?)? })
    }

    /// Two tags may alias if either is reachable from the other, or if they have no root in common.
    pub fn is_disjoint_from(self, other: Self, module: &'m Module) -> bool {
        let root = |tag: Self| tag.ancestors(module).last().map(|it| it.base);
        let reaches = |from: Self, to: Self| from.ancestors(module).any(|it| it == to);
        root(self) == root(other) && !reaches(self, other) && !reaches(other, self)
    }

    /// Itself, then the member that holds its offset, and so on to the scalar type, its parents and the root.
    fn ancestors(self, module: &'m Module) -> impl Iterator<Item = Self> {
        let parent = |tag: &Self| {
            let member = |pair: &'m [Metadata]| {
                let start = pair.get(1).map_or(Some(0), |start| module.as_uint(start.as_const()?))?;
                Some(Self { base: module.resolve(&pair[0]), offset: tag.offset.checked_sub(start)? })
            };
            tag.base.operands().get(1..)?.chunks(2).filter_map(member).next_back()
        };
        std::iter::successors(Some(self), parent).take(MAX_DEPTH)
    }
}

impl Lowerer<'_> {
    /// The compiler places an alloca or a variable, so an access cannot count on more alignment than that asks for.
    pub(in crate::lower) fn check_claimed_alignment(&mut self, id: InstId) {
        let (ir::Op::Load { ptr, align, .. } | ir::Op::Store { ptr, align, .. }) = self.scope.function[id].op
        else {
            return;
        };
        if self.reading == Reading::Strict
            && own_alignment(self.module, self.scope.function, ptr).is_some_and(|own| own < align)
        {
            self.undefined_behaviour("an access claims more alignment than its alloca or variable has");
        }
    }

    pub(in crate::lower) fn require_noundef(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.require(slot, Rule::NotPoison, "a `noundef` value is poison");
            if matches!(self.reading, Reading::Noundef { .. }) {
                self.require(slot, Rule::Defined, "a `noundef` value has undefined bits");
            }
        }
    }

    /// A call that is not `convergent` may be moved into or out of a branch, which changes the lanes that take
    /// part in its callee's convergent operations. Every function must have been lowered.
    pub(in crate::lower) fn call_that_lacks_convergent(&self) -> Option<Cause> {
        if self.reading != Reading::Strict {
            return None;
        }
        let functions = || self.function_indices.keys().map(|&id| &self.module[id]);
        let branching =
            Vec::from_iter(self.function_indices.keys().filter(|&&id| self.module[id].blocks().len() > 1));
        // A call cannot move into a branch of its own callee.
        let may_be_moved = |callee: &FuncId| {
            self.with_convergent_operations.contains(callee) && branching.iter().any(|&id| id != callee)
        };
        let graph = CallGraph::new(self.module);
        let is_pointed_to =
            self.function_indices.keys().any(|id| graph.is_address_taken(*id) && may_be_moved(id));
        let needs_it = |call: &ir::Call| match call.callee {
            ir::Callee::Direct(callee) => {
                may_be_moved(&callee) && !self.module[callee].attrs.has("convergent")
            }
            ir::Callee::Indirect(_) => is_pointed_to,
            ir::Callee::Asm(_) => false,
        };
        let lines = functions().flat_map(|function| {
            let calls = function.calls().filter(|(_, call)| !call.attrs.has("convergent") && needs_it(call));
            calls.map(|(id, _)| function[id].line)
        });
        let message = "a call lacks `convergent`, although its callee has a convergent operation".into();
        Some(Cause { line: lines.min()?, message })
    }
}

/// The alignment of the alloca or variable that a pointer is an offset from, if it is.
fn own_alignment(module: &Module, function: &ir::Function, mut pointer: ir::Value) -> Option<u64> {
    for _ in 0..MAX_DEPTH {
        let op = match pointer {
            ir::Value::Inst(inst) => &function[inst].op,
            ir::Value::Const(constant) => match &module[constant].kind {
                Const::Expr(op, _) => op,
                &Const::Global(global) => return module[global].align,
                _ => return None,
            },
            ir::Value::Param(_) => return None,
        };
        pointer = match *op {
            ir::Op::GetElementPtr { base, .. } | ir::Op::Cast { op: CastOp::AddrSpaceCast, value: base } => {
                base
            }
            ir::Op::Alloca { align, .. } => return Some(align),
            _ => return None,
        };
    }
    None
}
