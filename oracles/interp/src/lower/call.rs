//! Calls, parameters and results.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, Attributes, Call, Callee, CallingConv, Const, InstId, TypeId};

use super::fat_pointer::RESOURCE;
use super::memory::Place;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, Signature, Slot};
use crate::memory::address::Window;
use crate::scalar::{Flags, float};
use crate::value::{Scalar, Space};

/// The attributes that change how a value is passed.
const PASSING: [&str; 4] = ["inreg", "signext", "zeroext", "byval"];

/// How a call passes values: the result's type, then each argument's, with which of [`PASSING`] it has.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Convention(CallingConv, Vec<(TypeId, [bool; 4])>);

impl<'m> Lowerer<'m> {
    pub(super) fn call(&mut self, id: InstId, call: &'m Call) -> Lowered<Slots> {
        let inst = &self.scope.function[id];
        let callee = call.direct_callee().map(|callee| &self.module[callee]);
        let mut args = Vec::with_capacity(call.args.len());
        for arg in &call.args {
            let slots = self.value(arg.value)?;
            if arg.attrs.has("noundef")
                && arg.value.as_const().is_some_and(|c| self.module[c].kind == Const::Undef)
            {
                self.undefined_behaviour("a `noundef` argument is undef");
            }
            args.push(self.apply_attributes(slots, &arg.attrs));
        }
        if call.attrs.has("convergent") || callee.is_some_and(|callee| callee.attrs.has("convergent")) {
            self.note_convergent();
        }
        let mut result = match (&call.callee, self.module.intrinsic(call)) {
            (_, Some(name)) => self.intrinsic(name, id, &args)?,
            (Callee::Asm(asm), _) => {
                let result = self.inline_asm(id, asm, &args)?;
                self.apply_call_flags(&result, &args, inst.flags)
            }
            _ => {
                let result = self.call_function(call, &args, inst.ty)?;
                self.apply_call_flags(&result, &args, inst.flags)
            }
        };
        if let Some(callee) =
            callee.filter(|callee| callee.is_declaration() && callee.ret_attrs != call.ret_attrs)
        {
            result = self.apply_attributes(result, &callee.ret_attrs);
        }
        Ok(self.apply_attributes(result, &call.ret_attrs))
    }

    pub(super) fn note_convergent(&mut self) {
        self.with_convergent_operations.insert(self.scope.id);
        if self.scope.in_irreducible_cycle {
            self.emit(Op::InIrreducibleCycle);
        }
    }

    fn call_function(&mut self, call: &Call, args: &[Slots], ty: TypeId) -> Lowered<Slots> {
        let callee = call.direct_callee().map(|callee| (callee, &self.module[callee]));
        let target = match (callee, &call.callee) {
            _ if call.fixed_args.is_some() => return unsupported("variadic calls"),
            (Some((_, callee)), _) if callee.is_declaration() => {
                return unsupported(format!("`@{}`, which has no body", callee.name));
            }
            (Some((id, _)), _) => {
                let address = self.function_address(id);
                self.number(Scalar::Pointer(Space::Flat), address)
            }
            (None, &Callee::Indirect(target)) => self.scalar(target)?,
            (None, _) => return unsupported("this kind of call"),
        };
        // A direct call has its callee's attributes too.
        let result = (ty, &call.ret_attrs, callee.map(|(_, callee)| &callee.ret_attrs));
        let passed = call.args.iter().enumerate().map(|(index, arg)| {
            let param = callee.and_then(|(_, callee)| callee.params.get(index));
            (self.type_of(arg.value), &arg.attrs, param.map(|param| &param.attrs))
        });
        let passing = std::iter::once(result).chain(passed).map(|(ty, own, declared)| {
            (ty, PASSING.map(|name| own.has(name) || declared.is_some_and(|declared| declared.has(name))))
        });
        let signature = self.signature(Convention(call.calling_conv, passing.collect()));
        self.send(&args.concat());
        let contract = self.call_contract(call, args);
        self.emit(Op::Call { target, signature, contract });
        let result = self.receive(ty, &mut 0)?;
        self.check_call_result(call, args, &result);
        Ok(result)
    }

    pub(super) fn definition_signature(&mut self) -> Signature {
        let function = self.scope.function;
        let params = function.params.iter().map(|param| (param.ty, &param.attrs));
        let passing = std::iter::once((function.ret, &function.ret_attrs)).chain(params);
        let passing = passing.map(|(ty, attributes)| (ty, PASSING.map(|name| attributes.has(name))));
        let signature = self.signature(Convention(function.calling_conv, passing.collect()));
        if function.calling_conv.is_entry() { Signature(usize::MAX) } else { signature }
    }

    fn signature(&mut self, convention: Convention) -> Signature {
        let next = self.signatures.len();
        Signature(*self.signatures.entry(convention).or_insert(next))
    }

    pub(super) fn receive_parameters(&mut self, is_kernel: bool) {
        let mut position = 0;
        for param in &self.scope.function.params {
            let slots =
                if is_kernel { self.kernel_argument(param) } else { self.argument(param, &mut position) };
            let slots = self.report(slots).map(|slots| self.apply_attributes(slots, &param.attrs));
            self.scope.params.push(slots);
        }
    }

    fn kernel_argument(&mut self, param: &ir::Param) -> Lowered<Slots> {
        let (types, by_reference) = (&self.module.types, param.attrs.ty("byref"));
        let ty = by_reference.unwrap_or(param.ty);
        let align = by_reference.and(param.attrs.int("align")).unwrap_or(types.align(ty)).max(1);
        let previous = self.code.parameters.last().map_or(0, |last| last.end);
        self.leaves(ty)?;
        if by_reference.is_some() && types.bits(param.ty) != 64 {
            return unsupported("a 32-bit pointer to a kernel's arguments");
        }
        let offset = previous.next_multiple_of(align.min(1 << 16) as usize);
        self.code.permissions.push(super::promises::permission(&param.attrs));
        self.code.parameters.push(offset..offset + types.alloc_size(ty) as usize);
        let pointer = self.number(Scalar::Pointer(Space::Global), Window::KERNARG.base() + offset as u64);
        if by_reference.is_some() { Ok(smallvec![pointer]) } else { self.load(Place::new(pointer, 1)?, ty) }
    }

    fn argument(&mut self, param: &ir::Param, position: &mut usize) -> Lowered<Slots> {
        let slots = self.receive(param.ty, position)?;
        if param.attrs.has("inreg") {
            self.require_uniform(&slots, "an `inreg` argument is divergent");
        }
        let (Some(ty), &[from @ Slot { ty: Scalar::Pointer(Space::Private), .. }]) =
            (param.attrs.ty("byval"), &slots[..])
        else {
            return if param.attrs.has("byval") {
                unsupported("`byval` outside the stack")
            } else {
                Ok(slots)
            };
        };
        Ok(self.copy_to_stack(from, ty))
    }

    pub(super) fn send_result(&mut self, value: ir::Value) -> Lowered<()> {
        let (slots, attributes) = (self.value(value)?, &self.scope.function.ret_attrs);
        let slots = self.apply_attributes(slots, attributes);
        if attributes.has("inreg") {
            self.require_uniform(&slots, "an `inreg` result is divergent");
        }
        self.send(&slots);
        Ok(())
    }

    pub(super) fn send(&mut self, slots: &[Slot]) {
        for (position, row) in slots.iter().flat_map(|slot| slot.rows()).enumerate() {
            let mailbox = self.mailbox_row(position);
            self.copy_row(mailbox, row);
        }
    }

    pub(super) fn receive(&mut self, ty: TypeId, position: &mut usize) -> Lowered<Slots> {
        let slots = self.fresh_value(ty)?;
        for row in slots.iter().flat_map(|slot| slot.rows()) {
            let mailbox = self.mailbox_row(*position);
            self.copy_row(row, mailbox);
            *position += 1;
        }
        Ok(slots)
    }

    fn mailbox_row(&mut self, position: usize) -> u32 {
        while self.mailbox.len() <= position {
            let row = self.shared_slot(Scalar::I32).row;
            self.mailbox.push(row);
        }
        self.mailbox[position]
    }

    /// Poisons each float whose class is in a mask like that of `llvm.is.fpclass`.
    pub(super) fn exclude_classes(&mut self, slots: &mut Slots, excluded: u32) {
        let allowed = self.number(Scalar::I32, !excluded);
        for slot in slots {
            let is_allowed = self.compute(float::CLASS, Flags::empty(), Scalar::BOOL, &[*slot, allowed]);
            *slot = self.poison_unless(is_allowed, *slot);
        }
    }

    /// Applies what attributes such as `range`, `align`, `nofpclass` and `noundef` promise of a value.
    fn apply_attributes(&mut self, mut slots: Slots, attributes: &Attributes) -> Slots {
        if attributes.is_empty() {
            return slots;
        }
        if let Some(bounds) = attributes.get("range").and_then(parse_range) {
            slots = self.restrict(&slots, &[bounds]);
        }
        if attributes.has("nonnull") && slots.iter().all(|slot| slot.ty != RESOURCE) {
            slots = self.restrict(&slots, &[[1, 0]]);
        }
        if let Some(excluded) = attributes.get("nofpclass") {
            self.exclude_classes(&mut slots, parse_classes(excluded));
        }
        // Beside `byval` or `byref`, `align` describes a copy that the compiler makes.
        if !attributes.has("byval") && !attributes.has("byref") {
            self.apply_pointer_facts(&mut slots, |name| attributes.int(name));
        }
        if attributes.has("noundef") {
            self.require_noundef(&slots);
        }
        slots
    }
}

/// Reads the argument of `range(i32 0, 1024)`.
fn parse_range(text: &str) -> Option<[i128; 2]> {
    let (low, high) = text.split_once(',')?;
    Some([low.split_whitespace().last()?.parse().ok()?, high.trim().parse().ok()?])
}

/// Reads the argument of `nofpclass(nan inf)` as a mask for `llvm.is.fpclass`.
fn parse_classes(text: &str) -> u32 {
    let class = |word: &str| match word {
        "all" => 0x3ff,
        "nan" => 0x003,
        "snan" => 0x001,
        "qnan" => 0x002,
        "inf" => 0x204,
        "norm" => 0x108,
        "sub" => 0x090,
        "zero" => 0x060,
        _ => {
            let signed = ["ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
            signed.iter().position(|name| *name == word).map_or(word.parse().unwrap_or(0), |index| 4 << index)
        }
    };
    text.split_whitespace().fold(0, |mask, word| mask | class(word))
}
