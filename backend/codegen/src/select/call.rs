//! Calls to functions.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, Attributes, Callee, IntPredicate, TypeId};
use wavecheck_isa::{self as isa, Control, Reg, Salu};

use super::Selector;
use super::entry::check_convention;
use super::stack::stack_pointer;
use super::value::{Packing, Value};
use crate::abi::{
    ArgumentSlots, Needs, RETURN_ADDRESS, STACK_BUFFER, STACK_POINTER, Slot, WORKITEM_IDS, caller_saved,
};
use crate::build::{Access, Address, Builder, Int, Sign, is_vector, sources};
use crate::error::{Error, Result};
use crate::mir::{Bank, Dword, Inst, Op, Operand, Place, Role, Symbol, Tuple};

/// The copy of a `byval` argument is unrolled, so its size is bounded.
const MAX_BY_VALUE_BYTES: u64 = 16 << 10;

/// A call's arguments so far.
struct Arguments {
    slots: ArgumentSlots,
    in_registers: Vec<Operand>,
}

impl Arguments {
    fn fix(&mut self, dwords: Tuple, reg: Reg) {
        self.in_registers.push(Operand::new(Role::Use, dwords, Place::Fixed(reg)));
    }
}

impl Selector<'_> {
    pub(super) fn call(&mut self, call: &ir::Call, ty: TypeId) -> Result<Value> {
        check_convention(call.calling_conv, call.fixed_args.is_some())?;
        let mut arguments =
            Arguments { slots: ArgumentSlots::new(self.b.machine.target), in_registers: Vec::new() };
        let mut result_memory = None;
        if self.returns_in_memory(ty)? {
            let address = self.stack_slot(self.module.types.alloc_size(ty), 4)?;
            let pointer = self.b.pointer(&address).low();
            self.pass(&mut arguments, pointer, false);
            result_memory = Some(Access::stack(address));
        }
        let params = call.direct_callee().map_or(&[][..], |callee| &self.module[callee].params);
        for (index, arg) in call.args.iter().enumerate() {
            let declared = params.get(index).into_iter().flat_map(|param| param.attrs.iter());
            self.pass_argument(
                &mut arguments,
                arg.value,
                &declared.chain(arg.attrs.iter()).cloned().collect(),
            )?;
        }
        self.pass_implicit(
            &mut arguments,
            call.direct_callee().map_or(Needs::UNKNOWN, |callee| self.context.needs[callee]),
        )?;

        let results = if result_memory.is_some() { 0 } else { self.dword_count(ty, Packing::Arguments)? };
        let target = match call.callee {
            Callee::Indirect(pointer) => Int::new(&self.int(pointer)?.dwords, 64),
            Callee::Direct(callee) => Int::new(&self.symbol(Symbol::Function(callee)), 64),
            Callee::Asm(_) => unreachable!("inline asm is selected apart"),
        };
        let dwords = call_each_target(&mut self.b, target, arguments.in_registers, results)?;
        match result_memory {
            Some(access) => self.load_value(&access, ty),
            None => self.unpack(&dwords, ty, Packing::Arguments),
        }
    }

    /// The dwords of an argument or a result, extended if its attributes say so.
    pub(super) fn argument(&mut self, value: ir::Value, attrs: &Attributes) -> Result<Tuple> {
        let sign = [("signext", Sign::Signed), ("zeroext", Sign::Unsigned)]
            .into_iter()
            .find(|(name, _)| attrs.has(name));
        match (sign, &self.module[self.type_of(value)]) {
            (Some((_, sign)), ir::Type::Int(_)) => {
                let int = self.int(value)?;
                Ok(self.b.whole_dwords(&int, sign))
            }
            _ => self.packed(value, Packing::Arguments),
        }
    }

    /// The size and alignment of a `byval` argument.
    pub(super) fn by_value_size(&self, attrs: &Attributes) -> Result<Option<(u32, u32)>> {
        let Some(ty) = attrs.ty("byval") else { return Ok(None) };
        let (bytes, align) =
            (self.module.types.alloc_size(ty), attrs.int("align").unwrap_or(self.module.types.align(ty)));
        if bytes.max(align) > MAX_BY_VALUE_BYTES {
            return Err(Error::unsupported(format!("a `byval` argument of over {MAX_BY_VALUE_BYTES} bytes")));
        }
        Ok(Some((bytes as u32, align as u32)))
    }

    fn pass_argument(
        &mut self,
        arguments: &mut Arguments,
        value: ir::Value,
        attrs: &Attributes,
    ) -> Result<()> {
        if let Some((bytes, align)) = self.by_value_size(attrs)? {
            let (from, to) =
                (self.access(value, align.into(), None)?, self.outgoing(arguments.slots.stack(bytes, align)));
            self.b.copy(&to, &from, bytes.into(), false);
        } else {
            self.argument(value, attrs)?
                .into_iter()
                .for_each(|dword| self.pass(arguments, dword, attrs.has("inreg")));
        }
        Ok(())
    }

    fn pass(&mut self, arguments: &mut Arguments, dword: Dword, inreg: bool) {
        match arguments.slots.dword(inreg) {
            Slot::Reg(reg) if reg.is_scalar() => arguments.fix(smallvec![self.b.first_lane(dword)], reg),
            Slot::Reg(reg) => arguments.fix(smallvec![dword], reg),
            Slot::Stack(offset) => {
                let access = self.outgoing(offset);
                self.b.store(&access, &[dword], 4);
            }
        }
    }

    fn outgoing(&mut self, offset: u32) -> Access {
        let base = Int::word(stack_pointer(&mut self.b, STACK_POINTER));
        Access::stack(Address { offset: offset.into(), ..Address::new(base) })
    }

    fn pass_implicit(&mut self, arguments: &mut Arguments, needs: Needs) -> Result<()> {
        let target = self.b.machine.target;
        for input in needs.inputs().filter(|input| input.is_passed_on(target)) {
            arguments.fix(self.input(input)?, input.register());
        }
        if needs.workitem_dimensions > 0 {
            arguments.fix(smallvec![self.packed_workitem_ids()?], WORKITEM_IDS);
        }
        if let Some(buffer) = self.frame.stack_buffer.filter(|&buffer| buffer != STACK_BUFFER) {
            for half in [0, 2] {
                arguments.fix(
                    self.b.alu(Salu::MovB64, sources![buffer.slice(half, 2)]),
                    STACK_BUFFER.slice(half, 2),
                );
            }
        }
        Ok(())
    }
}

/// Calls a pointer that may differ between lanes, once for each of its values.
fn call_each_target(b: &mut Builder, target: Int, arguments: Vec<Operand>, results: usize) -> Result<Tuple> {
    if !is_vector(&target.dwords) {
        return Ok(call_target(b, target.dwords, arguments, results));
    }
    let choose = |b: &mut Builder| {
        let first: Tuple = target.dwords.iter().map(|&dword| b.first_lane(dword)).collect();
        Ok((b.compare(IntPredicate::Eq, &target, &Int::new(&first, 64)), first))
    };
    b.until_each_lane_succeeds(choose, |b, first| Ok(call_target(b, first, arguments, results)))
}

fn call_target(b: &mut Builder, target: Tuple, mut operands: Vec<Operand>, results: usize) -> Tuple {
    let dwords = b.fresh(Bank::Vector, results);
    let result = |(&dword, index): (&Dword, u16)| {
        Operand::new(Role::Def, smallvec![dword], Place::Fixed(Reg::vgpr(index)))
    };
    operands.extend(dwords.iter().zip(0..).map(result));
    operands.push(Operand::new(Role::Use, target, Place::SGPR).in_slot(1));
    let template = isa::Inst::new(Control::Swappc, [RETURN_ADDRESS.into(); 2]);
    let clobbers = Some(Box::new(caller_saved(b.machine.target)));
    b.push(Inst { clobbers, ..Inst::new(Op::Machine(template), operands) });
    dwords
}
