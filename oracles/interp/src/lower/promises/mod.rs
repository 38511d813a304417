//! Attributes and metadata by which a program promises something about itself.
//!
//! A promise about one value makes that value poison, or is checked where it is made. One that lasts
//! for a whole call becomes a [`Contract`].

mod inputs;
mod provenance;
mod strict;

use std::ops::Range;

use wavecheck_ir::{self as ir, AddrSpace, Attributes, FuncId, Module};

pub(super) use self::inputs::{absent_hidden_arguments, denied_input};
pub(super) use self::provenance::Scopes;
use self::provenance::root;
use super::{Lowered, Lowerer, Slots};
use crate::code::{Op, Rule, Slot};
use crate::promise::{Claim, Contract, Fact, Parameter, Permission, Root};
use crate::scalar::{Flags, int, pointer};
use crate::value::{Scalar, Space};

/// The attributes that limit accesses, on a parameter or (before LLVM 16) on a function.
const PERMISSIONS: [(&str, Permission); 3] =
    [("readnone", Permission::empty()), ("readonly", Permission::READ), ("writeonly", Permission::WRITE)];

/// The address spaces that `!noalias.addrspace` can rule out for a flat pointer.
const SEGMENTS: [(i128, Space); 3] = [(1, Space::Global), (3, Space::Local), (5, Space::Private)];

pub(super) fn permission(attributes: &Attributes) -> Permission {
    let limits = PERMISSIONS.iter().filter(|(name, _)| attributes.has(name));
    limits.fold(Permission::all(), |all, &(_, limit)| all & limit)
}

/// Whether any of some functions could have a contract that depends on how its pointers were derived.
pub(super) fn has_contracts(module: &Module, functions: &[FuncId]) -> bool {
    functions.iter().map(|&id| &module[id]).any(|function| {
        let restricts = |attributes: &Attributes| !parameter(&[], attributes).is_unrestricted();
        let is_restricted_call = |(_, call): (_, &ir::Call)| {
            module.intrinsic(call).is_none() && call.args.iter().any(|arg| restricts(&arg.attrs))
        };
        let singles_out_arguments = function.attrs.get("memory").is_some_and(|it| it.contains("argmem"));
        (!function.is_kernel()
            && (singles_out_arguments || function.params.iter().any(|param| restricts(&param.attrs))))
            || function.calls().any(is_restricted_call)
            || function.insts().any(|inst| function[inst].metadata.has("noalias"))
    })
}

fn parameter(slots: &[Slot], attributes: &Attributes) -> Parameter {
    Parameter {
        pointers: slots.iter().copied().filter(|slot| matches!(slot.ty, Scalar::Pointer(_))).collect(),
        permission: permission(attributes),
        is_noalias: attributes.has("noalias"),
        initializes: attributes.get("initializes").map(parse_ranges).unwrap_or_default(),
    }
}

fn contract(attributes: &Attributes, parameters: Vec<Parameter>) -> Contract {
    let [argument_memory, other_memory] = match attributes.get("memory") {
        Some(effects) => parse_effects(effects),
        None if attributes.has("inaccessiblememonly") => [Permission::empty(); 2],
        None if attributes.has("argmemonly") => [permission(attributes), Permission::empty()],
        None => [permission(attributes); 2],
    };
    Contract {
        argument_memory,
        other_memory,
        is_nosync: attributes.has("nosync"),
        has_scopes: false,
        parameters,
    }
}

/// Reads the argument of `memory(read, argmem: readwrite)`, for argument memory and for the rest.
fn parse_effects(text: &str) -> [Permission; 2] {
    let (mut argument, mut other) = (None, Permission::empty());
    for effect in text.split(',') {
        let (location, kind) = effect.split_once(':').unwrap_or(("", effect));
        let mut permission = Permission::empty();
        permission.set(Permission::READ, kind.contains("read"));
        permission.set(Permission::WRITE, kind.contains("write"));
        match location.trim() {
            "" => other = permission,
            "argmem" => argument = Some(permission),
            _ => {}
        }
    }
    [argument.unwrap_or(other), other]
}

/// Reads the argument of `initializes((0, 4), (8, 12))`.
fn parse_ranges(text: &str) -> Vec<Range<i64>> {
    let numbers = Vec::from_iter(text.split(['(', ')', ',']).filter_map(|word| word.trim().parse().ok()));
    numbers.as_chunks().0.iter().map(|&[start, end]| start..end).collect()
}

/// Whether a parameter's attributes let the function keep a usable copy of it, in its result or elsewhere.
fn may_capture(attributes: &Attributes, in_result: bool) -> bool {
    let Some(captures) = attributes.get("captures") else { return !attributes.has("nocapture") };
    let (elsewhere, result) = captures.split_once("ret").unwrap_or((captures, captures));
    if in_result { result } else { elsewhere }.contains("provenance")
}

impl Lowerer<'_> {
    /// Starts the contract of the function in scope, once it has its parameters.
    pub(super) fn enter_contract(&mut self) {
        let function = self.scope.function;
        let params = function.params.iter().zip(&self.scope.params);
        let mut parameters = Vec::from_iter(
            params.map(|(param, slots)| parameter(slots.as_deref().unwrap_or_default(), &param.attrs)),
        );
        // A launch gives each pointer a buffer of its own, which carries the permission itself.
        for parameter in parameters.iter_mut().filter(|_| function.is_kernel()) {
            (parameter.permission, parameter.is_noalias) = (Permission::all(), false);
        }
        let has_scopes = self.has_contracts && self.read_scopes();
        let contract = Contract { has_scopes, ..contract(&function.attrs, parameters) };
        if !contract.is_empty() {
            self.code.contracts.push(contract);
            self.emit(Op::Enter(self.code.contracts.len() - 1));
        }
    }

    /// The number of the contract that a call's own attributes make.
    pub(super) fn call_contract(&mut self, call: &ir::Call, args: &[Slots]) -> Option<usize> {
        let parameters = call.args.iter().zip(args).map(|(arg, slots)| parameter(slots, &arg.attrs));
        let contract = Some(contract(&call.attrs, parameters.collect())).filter(|it| !it.is_empty())?;
        self.code.contracts.push(contract);
        Some(self.code.contracts.len() - 1)
    }

    /// Checks what a call's own attributes say of its return.
    pub(super) fn check_call_result(&mut self, call: &ir::Call, args: &[Slots], result: &[Slot]) {
        if call.attrs.has("noreturn") {
            self.undefined_behaviour("a `noreturn` call returns");
        }
        if let Some(index) = call.args.iter().position(|arg| arg.attrs.has("returned")) {
            self.require_returned(&args[index], result);
        }
    }

    /// Checks what the function in scope says of its return.
    pub(super) fn check_return(&mut self, value: Option<ir::Value>) -> Lowered<()> {
        let function = self.scope.function;
        if function.attrs.has("noreturn") {
            self.undefined_behaviour("a `noreturn` function returns");
        }
        let Some(value) = value else { return Ok(()) };
        if let Some(index) = function.params.iter().position(|param| param.attrs.has("returned")) {
            let (argument, result) = (self.value(ir::Value::Param(index as u32))?, self.value(value)?);
            self.require_returned(&argument, &result);
        }
        self.check_capture(value, true);
        Ok(())
    }

    fn require_returned(&mut self, argument: &[Slot], result: &[Slot]) {
        let result = self.repack(result, argument.iter().map(|slot| slot.ty));
        for (&argument, result) in argument.iter().zip(result) {
            let is_same = self.compute(int::IS_SAME, Flags::empty(), Scalar::BOOL, &[argument, result]);
            self.require(is_same, Rule::True, "a function does not return its `returned` argument");
        }
    }

    fn check_capture(&mut self, value: ir::Value, in_result: bool) {
        let function = self.scope.function;
        if self.module.types.addr_space(self.type_of(value)).is_some()
            && let Root::Parameter(index) = root(function, value)
            && !may_capture(&function.params[index].attrs, in_result)
        {
            self.undefined_behaviour("a pointer outlives a function that promises not to capture it");
        }
    }

    /// Checks what an access promises about its address, before it is made.
    pub(super) fn check_access(&mut self, inst: &ir::Inst) -> Lowered<()> {
        let (ir::Op::Load { ptr, .. }
        | ir::Op::Store { ptr, .. }
        | ir::Op::AtomicRmw { ptr, .. }
        | ir::Op::CmpXchg { ptr, .. }) = inst.op
        else {
            return Ok(());
        };
        let (module, &[pointer]) = (self.module, &self.value(ptr)?[..]) else { return Ok(()) };
        let is_constant = matches!(
            module.types.addr_space(self.type_of(ptr)),
            Some(AddrSpace::CONSTANT | AddrSpace::CONSTANT_32BIT)
        );
        match inst.op {
            ir::Op::Load { .. } => {
                let size = module.types.store_size(inst.ty) as usize;
                if is_constant || inst.metadata.has("invariant.load") {
                    self.emit(Op::Claim(Claim { pointer, size, fact: Fact::Invariant }));
                } else if inst.metadata.has("amdgpu.noclobber") {
                    self.emit(Op::Claim(Claim { pointer, size, fact: Fact::Unclobbered }));
                }
            }
            _ if is_constant => self.undefined_behaviour("the constant address space is written"),
            ir::Op::Store { value, .. }
                if module.types.addr_space(self.type_of(value)).is_some()
                    && root(self.scope.function, ptr) != Root::Alloca =>
            {
                self.check_capture(value, false)
            }
            _ => {}
        }
        let excluded = module.attached(&inst.metadata, "noalias.addrspace").unwrap_or_default();
        let excluded = Vec::from_iter(excluded.iter().filter_map(|bound| module.as_int(bound.as_const()?)));
        for (number, space) in SEGMENTS {
            if excluded.as_chunks().0.iter().any(|&[start, end]| (start..end).contains(&number)) {
                self.emit(Op::Claim(Claim { pointer, size: 0, fact: Fact::Outside(space) }));
            }
        }
        Ok(())
    }

    /// Applies `align`, `dereferenceable` and `dereferenceable_or_null`. `number` gives the argument of
    /// each, from an attribute or from metadata.
    pub(super) fn apply_pointer_facts(&mut self, slots: &mut Slots, number: impl Fn(&str) -> Option<u64>) {
        let is_address =
            |slot: &&mut Slot| matches!(slot.ty, Scalar::Pointer(space) if space != Space::Resource);
        for slot in slots.iter_mut().filter(is_address) {
            if let Some(align) = number("align").filter(|&align| align > 1) {
                let align = self.number(Scalar::I64, align);
                *slot = self.compute(pointer::ALIGNED, Flags::empty(), slot.ty, &[*slot, align]);
            }
            let facts = [
                ("dereferenceable", Fact::Dereferenceable),
                ("dereferenceable_or_null", Fact::DereferenceableOrNull),
            ];
            for (name, fact) in facts {
                if let Some(size) = number(name).filter(|&size| size > 0) {
                    self.emit(Op::Claim(Claim { pointer: *slot, size: size as usize, fact }));
                }
            }
        }
    }
}
