//! Writes instructions.

use std::fmt::{self, Write};

use super::{Name, Printer, Quoted};
use crate::model::FLAG_KEYWORDS;
use crate::{AddrSpace, Atomic, Call, Callee, Flags, Inst, Op, TypeId};

impl Op {
    /// The keyword that starts the instruction.
    pub fn opcode(&self) -> &'static str {
        match self {
            Op::Binary { op, .. } => op.keyword(),
            Op::Cast { op, .. } => op.keyword(),
            Op::FNeg(_) => "fneg",
            Op::Freeze(_) => "freeze",
            Op::ICmp { .. } => "icmp",
            Op::FCmp { .. } => "fcmp",
            Op::Select { .. } => "select",
            Op::Phi(_) => "phi",
            Op::ExtractElement { .. } => "extractelement",
            Op::InsertElement { .. } => "insertelement",
            Op::ShuffleVector { .. } => "shufflevector",
            Op::ExtractValue { .. } => "extractvalue",
            Op::InsertValue { .. } => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::GetElementPtr { .. } => "getelementptr",
            Op::Load { .. } => "load",
            Op::Store { .. } => "store",
            Op::AtomicRmw { .. } => "atomicrmw",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::Fence(_) => "fence",
            Op::Call(_) => "call",
            Op::Ret(_) => "ret",
            Op::Br(_) | Op::CondBr { .. } => "br",
            Op::Switch { .. } => "switch",
            Op::Unreachable => "unreachable",
        }
    }
}

impl<'a> Printer<'a, '_> {
    /// Prints the keywords before the operands.
    pub(super) fn opcode(&mut self, op: &Op, flags: Flags) -> fmt::Result {
        self.flags(flags & Flags::TAIL_KINDS, "", " ")?;
        self.write_str(op.opcode())?;
        if matches!(op, Op::Load { atomic: Some(_), .. } | Op::Store { atomic: Some(_), .. }) {
            self.write_str(" atomic")?;
        }
        self.flags(flags - Flags::TAIL_KINDS, " ", "")?;
        match op {
            Op::ICmp { predicate, .. } => write!(self, " {predicate}"),
            Op::FCmp { predicate, .. } => write!(self, " {predicate}"),
            Op::AtomicRmw { op, .. } => write!(self, " {op}"),
            _ => Ok(()),
        }
    }

    fn flags(&mut self, mut flags: Flags, before: &str, after: &str) -> fmt::Result {
        for (keyword, flag) in FLAG_KEYWORDS {
            if flags.contains(flag) {
                flags -= flag;
                write!(self, "{before}{keyword}{after}")?;
            }
        }
        Ok(())
    }

    pub(super) fn instruction(&mut self, inst: &'a Inst) -> fmt::Result {
        let module = self.module;
        self.opcode(&inst.op, inst.flags)?;
        match &inst.op {
            Op::Call(call) => return self.call(call, inst.ty),
            Op::Fence(atomic) => return self.atomic(atomic),
            Op::Unreachable => return Ok(()),
            _ => self.write_str(" ")?,
        }
        match &inst.op {
            Op::Binary { lhs, rhs, .. } | Op::ICmp { lhs, rhs, .. } | Op::FCmp { lhs, rhs, .. } => {
                self.typed_value(*lhs)?;
                self.write_str(", ")?;
                self.value(*rhs)
            }
            Op::Phi(incoming) => {
                write!(self, "{} ", module.display_type(inst.ty))?;
                self.list(incoming, |printer, &(block, value)| {
                    printer.write_str("[ ")?;
                    printer.value(value)?;
                    printer.block_name(", ", block)?;
                    printer.write_str(" ]")
                })
            }
            Op::Ret(None) => self.write_str("void"),
            Op::Br(target) => self.block_name("label ", *target),
            Op::Alloca { allocated, count, .. } => {
                self.ty(*allocated)?;
                count.map_or(Ok(()), |count| self.further_value(count))
            }
            Op::GetElementPtr { source, .. } => self.type_and_operands(*source, &inst.op),
            Op::Load { .. } => self.type_and_operands(inst.ty, &inst.op),
            op => self.list(op.operands(), Self::typed_value),
        }?;
        self.after_operands(inst)
    }

    fn type_and_operands(&mut self, ty: TypeId, op: &Op) -> fmt::Result {
        self.ty(ty)?;
        op.operands().into_iter().try_for_each(|value| self.further_value(value))
    }

    fn after_operands(&mut self, inst: &Inst) -> fmt::Result {
        match &inst.op {
            Op::Cast { .. } => write!(self, " to {}", self.module.display_type(inst.ty)),
            Op::ShuffleVector { mask, .. } => {
                write!(self, ", <{} x i32> <", mask.len())?;
                self.list(mask, |printer, element| match element {
                    Some(index) => write!(printer, "i32 {index}"),
                    None => printer.write_str("i32 poison"),
                })?;
                self.write_str(">")
            }
            Op::ExtractValue { indices, .. } | Op::InsertValue { indices, .. } => {
                indices.iter().try_for_each(|index| write!(self, ", {index}"))
            }
            Op::Alloca { align, .. } => match self.module.types.addr_space(inst.ty).unwrap_or_default() {
                AddrSpace::FLAT => write!(self, ", align {align}"),
                space => write!(self, ", align {align}, addrspace({})", space.0),
            },
            Op::Load { align, atomic, .. } | Op::Store { align, atomic, .. } => {
                atomic.iter().try_for_each(|atomic| self.atomic(atomic))?;
                write!(self, ", align {align}")
            }
            Op::AtomicRmw { align, atomic, .. } => {
                self.atomic(atomic).and_then(|()| write!(self, ", align {align}"))
            }
            Op::CmpXchg { align, atomic, failure, .. } => {
                self.atomic(atomic)?;
                write!(self, " {failure}, align {align}")
            }
            Op::CondBr { if_true, if_false, .. } => {
                self.block_name(", label ", *if_true)?;
                self.block_name(", label ", *if_false)
            }
            Op::Switch { default, cases, .. } => {
                self.block_name(", label ", *default)?;
                self.write_str(" [")?;
                for &(case, target) in cases {
                    self.write_str("\n    ")?;
                    self.typed_value(case.into())?;
                    self.block_name(", label ", target)?;
                }
                self.write_str("\n  ]")
            }
            _ => Ok(()),
        }
    }

    fn atomic(&mut self, atomic: &Atomic) -> fmt::Result {
        if !atomic.scope.is_empty() {
            write!(self, " syncscope({})", Quoted(atomic.scope.as_bytes()))?;
        }
        write!(self, " {}", atomic.ordering)
    }

    fn call(&mut self, call: &'a Call, ret: TypeId) -> fmt::Result {
        self.calling_conv(call.calling_conv)?;
        self.attributes(&call.ret_attrs)?;
        if let Callee::Indirect(target) = call.callee
            && let Some(space @ AddrSpace(1..)) = self.module.types.addr_space(self.type_of(target)?)
        {
            write!(self, " addrspace({})", space.0)?;
        }
        self.write_str(" ")?;
        match call.fixed_args {
            Some(count) => {
                let fixed = call.args.iter().take(count as usize).map(|arg| self.type_of(arg.value));
                self.signature(ret, &fixed.collect::<Result<Vec<_>, _>>()?, true)?;
            }
            None => self.ty(ret)?,
        }
        self.callee(&call.callee)?;
        self.write_str("(")?;
        self.list(&call.args, |printer, arg| {
            printer.ty(printer.type_of(arg.value)?)?;
            printer.attributes(&arg.attrs)?;
            printer.write_str(" ")?;
            printer.value(arg.value)
        })?;
        self.write_str(")")?;
        self.group_reference(&call.attrs)?;
        if call.bundles.is_empty() {
            return Ok(());
        }
        self.write_str(" [ ")?;
        self.list(&call.bundles, |printer, bundle| {
            write!(printer, "{}(", Quoted(bundle.tag.as_bytes()))?;
            printer.list(bundle.operands.iter().copied(), Self::typed_value)?;
            printer.write_str(")")
        })?;
        self.write_str(" ]")
    }

    fn callee(&mut self, callee: &Callee) -> fmt::Result {
        match callee {
            Callee::Direct(func) => write!(self, " @{}", Name::global(&self.module[*func].name)),
            Callee::Indirect(target) => self.write_str(" ").and_then(|()| self.value(*target)),
            Callee::Asm(asm) => {
                let side_effects = if asm.side_effects { " sideeffect" } else { "" };
                let align_stack = if asm.align_stack { " alignstack" } else { "" };
                let constraints = asm.constraints.to_string();
                let (text, constraints) = (Quoted(asm.text.as_bytes()), Quoted(constraints.as_bytes()));
                write!(self, " asm{side_effects}{align_stack} {text}, {constraints}")
            }
        }
    }
}
