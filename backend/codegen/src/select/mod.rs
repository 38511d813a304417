//! Instruction selection: from a function of LLVM IR to machine IR, in one pass over the stops of
//! its [`Plan`]. Types are legalised on the way, since every value becomes a list of dwords.

mod arithmetic;
mod asm;
mod atomic;
mod call;
mod cast;
mod constraint;
mod control;
mod entry;
mod intrinsic;
mod members;
mod memory;
mod operands;
mod phi;
mod pointer;
mod stack;
mod value;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, Callee, FuncId, InstId, Op, TypeId};

use crate::abi::{LdsLayout, Needs};
use crate::build::Builder;
use crate::error::{Error, Result};
use crate::flow::{Analyses, Plan, StopId};
use crate::frame::Frame;
use crate::mir;
use crate::options::Options;
use value::Value;

/// What selection knows of the whole module.
pub struct Context<'a> {
    module: &'a ir::Module,
    options: &'a Options,
    needs: SecondaryMap<FuncId, Needs>,
    lds: LdsLayout,
    /// The rank of each pin in the text.
    pin_ids: FxHashMap<(FuncId, InstId), u32>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a ir::Module, options: &'a Options) -> Result<Self> {
        let needs = Needs::infer(module, &ir::CallGraph::new(module));
        let lds = LdsLayout::new(module, &needs, options.machine.facts().lds_bytes)?;
        Ok(Self { module, options, needs, lds, pin_ids: intrinsic::number_pins(module) })
    }

    pub fn select(&self, id: FuncId, sgpr_budget: u16) -> Result<(mir::Function, Frame)> {
        let function = &self.module[id];
        let analyses = Analyses::new(self.module, function);
        let plan = Plan::new(function, &analyses);
        let mut selector = Selector {
            context: self,
            module: self.module,
            id,
            function,
            analyses: &analyses,
            plan: &plan,
            b: Builder::new(self.options.machine),
            stop: StopId::default(),
            values: operands::Values::default(),
            inputs: entry::Inputs::default(),
            traffic: control::Traffic::default(),
            frame: Frame::default(),
        };
        selector.find_uses();
        selector.enter_function(sgpr_budget).map_err(|error| error.at_line(function.line))?;
        plan.stops.keys().try_for_each(|stop| selector.run_stop(stop))?;
        let mut function = selector.b.finish();
        function.reserved = selector.frame.reserved();
        Ok((function, selector.frame))
    }

    /// A number that no other instruction of the module has, for `${:uid}` in inline asm.
    fn asm_uid(&self, function: FuncId, inst: InstId) -> u32 {
        inst.as_u32().wrapping_mul(self.module.functions.len() as u32).wrapping_add(function.as_u32())
    }
}

struct Selector<'a> {
    context: &'a Context<'a>,
    module: &'a ir::Module,
    id: FuncId,
    function: &'a ir::Function,
    analyses: &'a Analyses,
    plan: &'a Plan,
    b: Builder,
    /// The stop being selected.
    stop: StopId,
    values: operands::Values,
    inputs: entry::Inputs,
    traffic: control::Traffic,
    frame: Frame,
}

impl Selector<'_> {
    /// Selects an instruction that is neither a PHI nor a terminator.
    fn instruction(&mut self, id: InstId) -> Result<()> {
        let ir::Inst { op, ty, flags, .. } = &self.function[id];
        let (ty, is_volatile) = (*ty, flags.contains(ir::Flags::VOLATILE));
        let value = match op {
            Op::Alloca { allocated, count, align } => return self.alloca(id, *allocated, *count, *align),
            Op::GetElementPtr { source, base, indices } if self.module.types.vector_len(ty).is_none() => {
                let address = self.element_address(*source, *base, indices, 0)?;
                self.define_pointer(id, address);
                return Ok(());
            }
            Op::Load { ptr, align, atomic } => self.load(ty, *ptr, *align, atomic.as_ref(), is_volatile)?,
            Op::Store { value, ptr, align, atomic } => {
                return self.store(*value, *ptr, *align, atomic.as_ref(), is_volatile);
            }
            Op::AtomicRmw { op, ptr, value, align, atomic } => {
                self.modify(id, *op, *ptr, *value, *align, atomic)?
            }
            Op::CmpXchg { ptr, expected, new, align, atomic, failure } => {
                self.compare_exchange(*ptr, [*new, *expected], *align, atomic, *failure)?
            }
            Op::Fence(atomic) => return self.fence(atomic),
            Op::Call(call) => match (&call.callee, self.module.intrinsic(call)) {
                (Callee::Asm(asm), _) => self.asm(id, asm, call)?,
                (_, Some(name)) => self.intrinsic(id, name, call)?,
                _ => self.call(call, ty)?,
            },
            _ => self.expression(op, ty)?,
        };
        self.define(id, value);
        Ok(())
    }

    /// Selects an operation without effects, which may also be part of a constant.
    fn expression(&mut self, op: &Op, ty: TypeId) -> Result<Value> {
        match *op {
            Op::Binary { op, lhs, rhs } => self.binary(op, ty, lhs, rhs),
            Op::FNeg(value) => self.negate(ty, value),
            // Undefined and poison constants are selected as zeros, so every value is frozen already.
            Op::Freeze(value) => self.value(value),
            Op::Cast { op, value } => self.cast(op, value, ty),
            Op::ICmp { predicate, lhs, rhs } => {
                self.map(ty, &[lhs, rhs], |b, x| Ok(b.compare(predicate, &x[0], &x[1])))
            }
            Op::FCmp { predicate, lhs, rhs } => {
                self.map_floats(ty, &[lhs, rhs], |b, x| b.compare_floats(predicate, x[0], x[1]))
            }
            Op::Select { condition, if_true, if_false } => self.choose(ty, condition, if_true, if_false),
            Op::ExtractElement { vector, index } => self.extract_element(vector, index),
            Op::InsertElement { vector, element, index } => self.insert_element(vector, element, index),
            Op::ShuffleVector { lhs, rhs, ref mask } => self.shuffle(lhs, rhs, mask),
            Op::ExtractValue { aggregate, ref indices } => self.extract_value(aggregate, indices),
            Op::InsertValue { aggregate, element, ref indices } => {
                self.insert_value(aggregate, element, indices)
            }
            Op::GetElementPtr { source, base, ref indices } => {
                self.element_pointers(ty, source, base, indices)
            }
            _ => Err(Error::unsupported(format!("`{}` in this place", op.opcode()))),
        }
    }

    fn type_of(&self, value: ir::Value) -> TypeId {
        self.module.type_of(self.function, value)
    }
}
