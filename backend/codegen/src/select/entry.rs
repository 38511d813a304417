//! The start and the end of a function: its parameters, its implicit inputs and its result.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, CallingConv, Place as AsmPlace};
use wavecheck_isa::{self as isa, Control, Features, Reg, RegFile, Salu};

use super::Selector;
use super::value::{Packing, Value, whole};
use crate::abi::{
    ArgumentSlots, Dispatch, Input, RETURN_ADDRESS, RETURN_VGPRS, STACK_BUFFER, STACK_POINTER, ShaderParam,
    Slot, WORKITEM_IDS, is_callee_saved,
};
use crate::build::{Access, Address, Int, Memory, Sign, WordOp, ZERO, sources};
use crate::error::{Error, ErrorKind, Result};
use crate::finish;
use crate::mir::{Bank, Dword, Inst, Op, Operand, Place, RegSet, Role, Tuple};

const WORKITEM_ID_BITS: u32 = 10;
/// From gfx12 on, the workgroup's x, and its y and z as two halves.
const WORKGROUP_X: Reg = Reg::ttmp(9);
const WORKGROUP_YZ: Reg = Reg::ttmp(7);

/// The values that a function receives without a parameter for them.
#[derive(Default)]
pub struct Inputs {
    implicit: [Tuple; Input::COUNT],
    pub kernarg_segment: Tuple,
    /// All in one dword, or else one for each dimension.
    workitem_ids: Tuple,
    return_address: Tuple,
    /// Where to store a result that is too large for registers.
    result_address: Option<Dword>,
    /// What has arrived in registers so far.
    arriving: Vec<Operand>,
}

impl Selector<'_> {
    pub(super) fn enter_function(&mut self, sgpr_budget: u16) -> Result<()> {
        let attrs = &self.function.attrs;
        let denormals = attrs.get("denormal-fp-math-f32").or(attrs.get("denormal-fp-math"));
        self.b.flushes_single_denormals = denormals.is_some_and(|mode| mode.starts_with("preserve-sign"));
        self.frame.makes_calls = self.context.needs[self.id].makes_calls;
        self.frame.is_dynamic = self.has_dynamic_alloca();
        self.b.push(Inst::new(Op::Entry, Vec::new()));
        match self.function.calling_conv {
            convention if convention.is_kernel() => self.enter_kernel(sgpr_budget),
            convention if convention.is_shader() => self.enter_shader(sgpr_budget),
            convention => {
                check_convention(convention, self.function.variadic).and_then(|()| self.enter_callable())
            }
        }?;
        self.b.set_entry_operands(std::mem::take(&mut self.inputs.arriving));
        Ok(())
    }

    /// The values that registers hold when the function starts.
    fn receive(&mut self, reg: Reg) -> Tuple {
        let dwords = self.b.fresh(Bank::of(reg.file), reg.dwords.into());
        let operand =
            |(part, &dword): (Reg, &Dword)| Operand::new(Role::Def, smallvec![dword], Place::Fixed(part));
        match reg.dwords {
            2 => self.inputs.arriving.push(Operand::new(Role::Def, dwords.clone(), Place::Fixed(reg))),
            _ => self.inputs.arriving.extend(reg.parts().zip(&dwords).map(operand)),
        }
        dwords
    }

    fn enter_kernel(&mut self, sgpr_budget: u16) -> Result<()> {
        let (function, types) = (self.function, &self.module.types);
        let layout = finish::argument_layout(self.module, function);
        let size = |param: &ir::Param| types.alloc_size(param.attrs.ty("byref").unwrap_or(param.ty)) as u32;
        let ends: Vec<u32> = function
            .params
            .iter()
            .zip(&layout.offsets)
            .map(|(param, start)| start.saturating_add(size(param)))
            .collect();
        let mut dispatch = Dispatch::kernel(self.b.machine, function, self.context.needs[self.id], &ends);
        dispatch.entry.lds_bytes = self.context.lds.bytes(self.id);
        for (input, reg) in dispatch.inputs.into_iter().enumerate() {
            self.inputs.implicit[input] = reg.map(|reg| self.receive(reg)).unwrap_or_default();
        }
        self.inputs.workitem_ids = self.receive(Reg::vgprs(0, dispatch.entry.dispatch_vgprs as u8));
        let [segment, preloaded] = [dispatch.kernarg_segment, dispatch.preloaded]
            .map(|reg| reg.map(|reg| self.receive(reg)).unwrap_or_default());
        self.set_dispatch(dispatch, 0, sgpr_budget);

        let at = |offset: u32| Address { offset: offset.into(), ..Address::new(Int::new(&segment, 64)) };
        self.inputs.implicit[Input::ImplicitArgs as usize] = self.b.pointer(&at(layout.hidden_offset)).dwords;
        for (param, &offset) in function.params.iter().zip(&layout.offsets) {
            let value = match param.attrs.has("byref") {
                true => whole(&self.b.pointer(&at(offset)).dwords),
                false => self.kernel_argument(param.ty, at(offset), &preloaded)?,
            };
            self.values.params.push(value);
        }
        self.inputs.kernarg_segment = segment;
        Ok(())
    }

    /// The scalar unit reads whole dwords, so each leaf is cut out of those around it.
    fn kernel_argument(&mut self, ty: ir::TypeId, address: Address, preloaded: &[Dword]) -> Result<Value> {
        let mut value = Value::new();
        for (shape, offset) in self.leaves(ty)? {
            let start = address.offset as u64 + offset;
            let covering = start as usize / 4..(start + shape.bytes()).div_ceil(4) as usize;
            let dwords = preloaded.get(covering.clone()).map(Tuple::from_slice).unwrap_or_else(|| {
                let address = Address { offset: 4 * covering.start as i64, ..address.clone() };
                self.b.load(
                    &Access { memory: Memory::Constant, address, align: 4, scope: None },
                    4 * covering.len() as u64,
                )
            });
            let shift = 8 * (start % 4) as u32;
            let shifted = |index: usize| {
                self.b.funnel(dwords.get(index + 1).copied().unwrap_or(ZERO), dwords[index], shift)
            };
            value.extend(shape.unpack(&(0..dwords.len()).map(shifted).collect::<Tuple>(), Packing::Dense));
        }
        Ok(value)
    }

    fn enter_shader(&mut self, sgpr_budget: u16) -> Result<()> {
        let function = self.function;
        if self.frame.makes_calls {
            return Err(Error::unsupported("a call from a shader"));
        }
        // Mesa puts SGPRs of its own before the arguments.
        if self.module.triple.as_deref().is_some_and(|triple| triple.contains("mesa3d")) {
            return Err(Error::unsupported("a shader for Mesa"));
        }
        let mut params = Vec::new();
        for param in &function.params {
            let dwords = self.dword_count(param.ty, Packing::Arguments)? as u16;
            params.push(ShaderParam { dwords, inreg: param.attrs.has("inreg"), is_used: false });
        }
        for operand in function.insts().flat_map(|inst| function[inst].op.operands()) {
            if let ir::Value::Param(index) = operand {
                params[index as usize].is_used = true;
            }
        }
        let target = self.b.machine.target;
        let is_pal = self.module.triple.as_deref().is_some_and(|triple| triple.contains("pal"));
        let (mut dispatch, registers) = Dispatch::shader(target, function, is_pal, &params);
        if dispatch.entry.dispatch_sgprs > target.facts().sgprs || dispatch.entry.dispatch_vgprs > 256 {
            return Err(Error::new(ErrorKind::DoesNotFit, "the shader has more arguments than registers"));
        }
        for ((param, shader_param), first) in function.params.iter().zip(params).zip(registers) {
            let regs = first.into_iter().flat_map(|first| {
                (0..shader_param.dwords).map(move |n| Reg { index: first.index + n, ..first })
            });
            let dwords: Tuple = regs.flat_map(|reg| self.receive(reg)).collect();
            self.values.params.push(self.unpack(&dwords, param.ty, Packing::Arguments)?);
        }
        dispatch.entry.lds_bytes = self.context.lds.bytes(self.id);
        let results = self.shader_results()?.iter().filter(|reg| reg.is_scalar()).count();
        self.set_dispatch(dispatch, results as u16, sgpr_budget);
        Ok(())
    }

    /// A shader returns integers in SGPRs and floats in VGPRs.
    fn shader_results(&self) -> Result<Vec<Reg>> {
        let mut counts = [0, 0];
        let mut registers = Vec::new();
        for (shape, _) in self.leaves(self.function.ret)? {
            let file = if shape.format.is_some() { RegFile::Vgpr } else { RegFile::Sgpr };
            let count = &mut counts[file as usize];
            let first = std::mem::replace(count, *count + shape.dwords(Packing::Arguments) as u16);
            if *count > self.b.machine.target.addressable(file).min(256) {
                return Err(Error::new(ErrorKind::DoesNotFit, "the shader has more results than registers"));
            }
            registers.extend((first..*count).map(|index| Reg::new(file, index, 1)));
        }
        Ok(registers)
    }

    /// Also finds a place for the stack buffer, clear of arguments, results and inline asm.
    fn set_dispatch(&mut self, dispatch: Dispatch, result_sgprs: u16, sgpr_budget: u16) {
        if dispatch.stack.is_some() {
            let (target, named) = (self.b.machine.target, self.sgprs_named_by_asm());
            let first = dispatch.sgprs_with_stack().max(result_sgprs).next_multiple_of(4);
            let quads = (first..sgpr_budget.saturating_sub(3)).step_by(4).map(|index| Reg::sgprs(index, 4));
            let mut quads = quads.filter(|&quad| {
                !quad.overlaps(STACK_POINTER) && (!self.frame.makes_calls || is_callee_saved(target, quad))
            });
            let arrival = self.function.calling_conv.is_kernel().then_some(STACK_BUFFER);
            let free = arrival.into_iter().chain(quads.clone()).find(|&quad| !named.overlaps(quad));
            self.set_stack_buffer(free.or(quads.next_back()).or(arrival).unwrap_or(Reg::sgprs(first, 4)));
        }
        self.frame.dispatch = Some(dispatch);
    }

    fn set_stack_buffer(&mut self, reg: Reg) {
        (self.frame.stack_buffer, self.b.stack_buffer) = (Some(reg), Some(reg));
    }

    fn sgprs_named_by_asm(&self) -> RegSet {
        let constraints =
            self.function.calls().filter_map(|(_, call)| call.as_asm()).flat_map(|asm| &asm.constraints.0);
        let indices = constraints.flat_map(|constraint| match constraint.place {
            AsmPlace::Physical(range) if range.file == ir::RegFile::Sgpr => range.indices(),
            _ => 0..0,
        });
        indices
            .filter(|&index| index < Reg::FIRST_SPECIAL.into())
            .map(|index| Reg::sgpr(index as u16))
            .collect()
    }

    fn enter_callable(&mut self) -> Result<()> {
        let function = self.function;
        if !self.b.machine.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            self.set_stack_buffer(STACK_BUFFER);
        }
        let needs = self.context.needs[self.id];
        for input in needs.inputs().filter(|&input| input.is_passed_on(self.context.options.machine.target)) {
            self.inputs.implicit[input as usize] = self.receive(input.register());
        }
        if needs.workitem_dimensions > 0 {
            self.inputs.workitem_ids = self.receive(WORKITEM_IDS);
        }
        self.inputs.return_address = self.receive(RETURN_ADDRESS);

        let mut slots = ArgumentSlots::new(self.b.machine.target);
        if self.returns_in_memory(function.ret)? {
            self.inputs.result_address = Some(self.parameter_dword(slots.dword(false)));
        }
        for param in &function.params {
            let value = match self.by_value_size(&param.attrs)? {
                Some((bytes, align)) => {
                    let address = self.frame_address(slots.stack(bytes, align));
                    whole(&self.b.pointer(&address).dwords)
                }
                None => {
                    let (count, inreg) =
                        (self.dword_count(param.ty, Packing::Arguments)?, param.attrs.has("inreg"));
                    let dwords: Tuple =
                        (0..count).map(|_| self.parameter_dword(slots.dword(inreg))).collect();
                    self.unpack(&dwords, param.ty, Packing::Arguments)?
                }
            };
            self.values.params.push(value);
        }
        self.frame.allocate(slots.stack_bytes.into(), 4).map(drop)
    }

    fn parameter_dword(&mut self, slot: Slot) -> Dword {
        match slot {
            Slot::Reg(reg) => self.receive(reg)[0],
            Slot::Stack(offset) => {
                let address = self.frame_address(offset);
                self.b.load(&Access::stack(address), 4)[0]
            }
        }
    }

    pub(super) fn returns_in_memory(&self, ty: ir::TypeId) -> Result<bool> {
        Ok(self.dword_count(ty, Packing::Arguments)? > RETURN_VGPRS)
    }

    /// Returns a value that is packed as an argument.
    pub(super) fn leave_function(&mut self, result: &[Dword]) -> Result<()> {
        let fixed = |dwords: &[Dword], reg| Operand::new(Role::Use, dwords.into(), Place::Fixed(reg));
        let mut leaving = Vec::new();
        if self.frame.dispatch.is_some() {
            for (&dword, reg) in result.iter().zip(self.shader_results()?) {
                leaving.push(fixed(&[if reg.is_scalar() { self.b.first_lane(dword) } else { dword }], reg));
            }
            // A shader with results runs on into the code that the driver appends.
            if result.is_empty() {
                self.b.terminate(isa::Inst::new(Control::Endpgm, []));
            }
        } else {
            if let Some(address) = self.inputs.result_address {
                let value = self.unpack(result, self.function.ret, Packing::Arguments)?;
                self.store_value(
                    &Access::stack(Address::new(Int::word(address))),
                    &value,
                    self.function.ret,
                )?;
            } else {
                leaving
                    .extend(result.iter().zip(0..).map(|(&dword, index)| fixed(&[dword], Reg::vgpr(index))));
            }
            leaving.push(fixed(&self.inputs.return_address, RETURN_ADDRESS));
            self.b.terminate(isa::Inst::new(Control::Setpc, [RETURN_ADDRESS.into()]));
        }
        self.b.push(Inst::new(Op::Exit, leaving));
        Ok(())
    }

    pub(super) fn input(&mut self, input: Input) -> Result<Tuple> {
        if input.is_passed_on(self.b.machine.target) {
            let dwords =
                Some(self.inputs.implicit[input as usize].clone()).filter(|dwords| !dwords.is_empty());
            return dwords.ok_or_else(|| Error::unsupported("a kernel's dispatch state in a shader"));
        }
        let ids = self
            .b
            .alu(Salu::MovB32, sources![if input == Input::WorkgroupX { WORKGROUP_X } else { WORKGROUP_YZ }])
            [0];
        Ok(smallvec![match input {
            Input::WorkgroupY => self.b.extend_word(ids, 16, Sign::Unsigned),
            Input::WorkgroupZ => self.b.word_by(WordOp::LShr, ids, 16),
            _ => ids,
        }])
    }

    pub(super) fn workitem_id(&mut self, dimension: u8) -> Result<Dword> {
        if self.has_separate_ids() {
            return Ok(self.b.with_width(self.inputs.workitem_ids[usize::from(dimension)], WORKITEM_ID_BITS));
        }
        let packed = self.packed_workitem_ids()?;
        let lowered = self.b.word_by(WordOp::LShr, packed, WORKITEM_ID_BITS * u32::from(dimension));
        Ok(self.b.extend_word(lowered, WORKITEM_ID_BITS, Sign::Unsigned))
    }

    pub(super) fn packed_workitem_ids(&mut self) -> Result<Dword> {
        let mut ids = self.inputs.workitem_ids.clone().into_iter().zip(0..);
        let (x, _) = ids.next().ok_or_else(|| Error::unsupported("a work-item id in a shader"))?;
        Ok(ids
            .fold(x, |packed, (id, dimension)| self.b.append_bits(packed, id, WORKITEM_ID_BITS * dimension)))
    }

    fn has_separate_ids(&self) -> bool {
        self.function.calling_conv.is_kernel() && !self.b.machine.has(Features::PACKED_WORKITEM_IDS)
    }
}

pub fn check_convention(convention: CallingConv, is_variadic: bool) -> Result<()> {
    match convention {
        _ if is_variadic => Err(Error::unsupported("variadic functions")),
        CallingConv::C | CallingConv::Fast | CallingConv::Cold => Ok(()),
        other => Err(Error::unsupported(format!("calls in the convention `{other}`"))),
    }
}
