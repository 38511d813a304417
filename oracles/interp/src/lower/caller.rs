//! The caller of a function that is not a kernel. It stands where a kernel would.
//!
//! Each thread has a record in [`Window::CALL_RECORDS`]: its arguments, and then the address for its result.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, AddrSpace, CallingConv, FuncId, TypeId};

use super::memory::Place;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Function, Op, Query, Slot};
use crate::memory::address::Window;
use crate::scalar::{Flags, int};
use crate::value::{Scalar, Space};

impl Lowerer<'_> {
    pub(super) fn lower_caller(&mut self, id: FuncId) -> Lowered<()> {
        let (types, function) = (&self.module.types, &self.module[id]);
        let entry = self.place_label();
        self.code.functions.push(Function { entry, ..Function::default() });
        let address = self.function_address(id);
        if function.variadic {
            return unsupported("variadic calls");
        }
        for param in &function.params {
            let start = self.code.parameters.last().map_or(0, |last| last.end.next_multiple_of(8));
            let size = types.alloc_size(param.attrs.ty("byval").unwrap_or(param.ty));
            self.code.parameters.push(start..start + size as usize);
        }
        let (lane, size) = (self.query(Query::LaneId), self.code.call_record_size());
        let records = self.number(Scalar::Pointer(Space::Global), Window::CALL_RECORDS.base());
        let record = self.advance(records, lane, size as u64, Flags::empty());

        let mut arguments = Slots::new();
        for (param, range) in function.params.iter().zip(self.code.parameters.clone()) {
            let from = self.offset_by(record, range.start as i128);
            arguments.extend(match param.attrs.ty("byval") {
                Some(ty) => self.copy_to_stack(from, ty),
                None => self.load(Place::new(from, 1)?, param.ty)?,
            });
        }
        let (target, signature) =
            (self.number(Scalar::Pointer(Space::Flat), address), self.definition_signature());
        let is_whole_wave = function.calling_conv == CallingConv::AmdgpuGfxWholeWave;
        if is_whole_wave {
            arguments = self.whole_wave_arguments(arguments.get(1..).unwrap_or_default());
            self.emit(Op::AllLanes);
        }
        self.send(&arguments);
        self.emit(Op::Call { target, signature, contract: None });
        if is_whole_wave {
            self.emit(Op::OwnLanes);
        }
        let mut result = self.receive(function.ret, &mut 0)?;
        // A shader returns all but floats of up to 32 bits in SGPRs, which take the first lane's value.
        let is_scalar = |slot: &&mut Slot| slot.ty.format().is_none() || slot.ty.bits() > 32;
        for slot in result.iter_mut().filter(|slot| function.calling_conv.is_shader() && is_scalar(slot)) {
            *slot = self.first_lane(*slot);
        }
        if !result.is_empty() {
            let at = self.offset_by(record, size as i128 - 8);
            let place = Place::new(self.load_scalar(Place::new(at, 1)?, Scalar::Pointer(Space::Global)), 1)?;
            self.store_result(place, &result)?;
        }
        self.emit(Op::Returned);
        self.emit(Op::Return);
        Ok(())
    }

    /// A `byval` argument: a pointer to a copy on the stack.
    pub(super) fn copy_to_stack(&mut self, from: Slot, ty: TypeId) -> Slots {
        let (one, length) =
            (self.number(Scalar::I32, 1), self.number(Scalar::I64, self.module.types.alloc_size(ty)));
        let to = self.alloca(ty, one);
        self.emit(Op::Transfer { to, from, length, may_overlap: false });
        smallvec![to]
    }

    /// A narrow result that the function promises to extend is stored as the dword that it fills.
    fn store_result(&mut self, place: Place, result: &[Slot]) -> Lowered<()> {
        let function = self.scope.function;
        let is_narrow = self.module.types.int_bits(function.ret).is_some_and(|bits| bits < 32);
        let dword = if is_narrow && function.ret_attrs.has("signext") {
            self.compute(int::SIGN_EXTEND, Flags::empty(), Scalar::I32, result)
        } else if is_narrow && function.ret_attrs.has("zeroext") {
            self.resize(result[0], Scalar::I32)
        } else {
            return self.store(place, function.ret, result);
        };
        self.store_scalar(place, dword);
        Ok(())
    }

    /// Where an LDS variable lies is settled for each kernel, so only a kernel can call its users.
    pub(super) fn refuse_lds_variables(&mut self) -> Lowered<()> {
        let globals = self.global_addresses.keys().map(|&id| &self.module[id]);
        match globals.filter(|global| global.addr_space == AddrSpace::LOCAL).min_by_key(|global| global.line)
        {
            Some(global) => {
                self.line = global.line;
                unsupported(format!("the LDS variable `@{}` without a kernel", global.name))
            }
            None => Ok(()),
        }
    }

    /// LLVM lays out a shader's LDS and each callee's by themselves, and leaves it to the driver to fit them together.
    pub(super) fn refuse_lds_variables_in_callees(&mut self) -> Lowered<()> {
        let module = self.module;
        let is_variable = |value: ir::Value| {
            value.as_const().is_some_and(|id| {
                matches!(module[id].kind, ir::Const::Global(_) | ir::Const::Expr(..))
                    && module.types.addr_space(module[id].ty) == Some(AddrSpace::LOCAL)
            })
        };
        let callees = self.function_indices.keys().filter(|&&id| id != self.root).map(|&id| &module[id]);
        let insts = callees.flat_map(|callee| callee.insts().map(|id| &callee[id]));
        let Some(line) =
            insts.filter(|inst| inst.op.operands().into_iter().any(is_variable)).map(|inst| inst.line).min()
        else {
            return Ok(());
        };
        self.line = line;
        unsupported("an LDS variable in a function that a shader calls")
    }
}
