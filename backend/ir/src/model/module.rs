//! A whole module, and its globals.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{
    AddrSpace, Attachments, Attributes, Call, Callee, Const, ConstId, Constant, Constants, Constraint,
    Function, InstId, Metadata, Role, Type, TypeId, Types, Value,
};
use crate::float_text;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "func");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Debug, Clone, Default)]
pub struct Module {
    pub source_filename: Option<String>,
    pub triple: Option<String>,
    /// Kept for printing. Sizes always follow the AMDGPU layout.
    pub data_layout: Option<String>,
    pub types: Types,
    pub constants: Constants,
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Definitions and declarations. An intrinsic that is called without a declaration gets one.
    pub functions: PrimaryMap<FuncId, Function>,
    /// `!7 = ...`
    pub metadata: BTreeMap<u32, Metadata>,
    /// `!llvm.module.flags = !{...}`
    pub named_metadata: Attachments,
    /// Comdats and `module asm` lines, as written.
    pub directives: Vec<Box<str>>,
    /// Whether the text had a float literal that only LLVM 23 and later read, such as `-inf`.
    pub has_new_literals: bool,
}

/// A global variable or an alias.
#[derive(Debug, Clone)]
pub struct Global {
    /// Without the `@`.
    pub name: String,
    pub line: u32,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub addr_space: AddrSpace,
    /// The type of the contents.
    pub ty: TypeId,
    /// For an alias, the address that it stands for.
    pub initializer: Option<ConstId>,
    /// As written. Without one, the type's alignment applies.
    pub align: Option<u64>,
    pub section: Option<String>,
    pub externally_initialized: bool,
    pub attrs: Attributes,
    pub metadata: Attachments,
    /// Keywords that follow the linkage, such as `hidden` and `unnamed_addr`.
    pub qualifiers: Vec<Box<str>>,
    /// Other clauses after the initializer, as written: `comdat`, `no_sanitize_address`.
    pub placement_clauses: Vec<Box<str>>,
}

keywords! {
    GlobalKind {
        Variable = "global", Constant = "constant", Alias = "alias",
    }
}

keywords! {
    Linkage {
        External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
        Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        self.functions.iter().filter(|(_, function)| !function.is_declaration())
    }

    pub fn kernels(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        self.functions.iter().filter(|(_, function)| function.is_kernel())
    }

    /// The function of this name, which is declared if there is none yet.
    pub fn declare(&mut self, name: &str, ret: TypeId, params: &[TypeId]) -> FuncId {
        self.function_named(name)
            .unwrap_or_else(|| self.functions.push(Function::declaration(name, ret, params)))
    }

    /// The intrinsic that a call invokes, named as by [`Function::intrinsic`].
    pub fn intrinsic(&self, call: &Call) -> Option<&str> {
        self[call.direct_callee()?].intrinsic()
    }

    /// Whether a function calls one of these intrinsics.
    pub fn calls_any(&self, function: &Function, intrinsics: &[&str]) -> bool {
        function.calls().any(|(_, call)| self.intrinsic(call).is_some_and(|name| intrinsics.contains(&name)))
    }

    /// The type of an operand in `function`.
    pub fn type_of(&self, function: &Function, value: Value) -> TypeId {
        match value {
            Value::Inst(inst) => function[inst].ty,
            Value::Param(index) => function.params[index as usize].ty,
            Value::Const(constant) => self[constant].ty,
        }
    }

    /// The type of each operand of a valid asm call, in the order of its constraints. For any other
    /// call, the types of the result's fields and then of the arguments.
    pub fn asm_operand_types(&self, function: &Function, inst: InstId) -> Vec<TypeId> {
        let inst = &function[inst];
        let Some(call) = inst.as_call() else { return Vec::new() };
        let mut results = match &self[inst.ty] {
            Type::Void => &[],
            Type::Struct(body) => &body.fields[..],
            _ => std::slice::from_ref(&inst.ty),
        }
        .iter()
        .copied();
        let mut args = call.args.iter().map(|arg| self.type_of(function, arg.value));
        let Some(asm) = call.as_asm() else { return results.chain(args).collect() };
        let next = |constraint: &Constraint| match constraint.role {
            Role::Output { .. } if !constraint.indirect => results.next(),
            _ => args.next(),
        };
        asm.constraints.0.iter().map_while(next).collect()
    }

    /// The value of a scalar integer constant, zero-extended.
    pub fn as_uint(&self, value: impl Into<Value>) -> Option<u128> {
        match self[value.into().as_const()?].kind {
            Const::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a scalar integer constant, sign-extended.
    pub fn as_int(&self, value: impl Into<Value>) -> Option<i128> {
        let constant = value.into().as_const()?;
        let bits = self.as_uint(constant)?;
        let unused = 128 - self.types.int_bits(self[constant].ty)?;
        Some((bits << unused) as i128 >> unused)
    }

    /// An integer constant, truncated or sign-extended to the type, or a vector of them.
    ///
    /// # Panics
    /// If the type holds no integers.
    pub fn const_int(&mut self, ty: TypeId, value: i128) -> ConstId {
        let bits = self.types.int_bits(ty).expect("the type of an integer constant holds integers");
        let kind = if bits <= 128 {
            Const::Int(value as u128 & (u128::MAX >> (128 - bits)))
        } else {
            let word = |index: u32| {
                let mask = u64::MAX >> (64 * (index + 1)).saturating_sub(bits);
                (value >> (64 * index).min(127)) as u64 & mask
            };
            Const::WideInt((0..bits.div_ceil(64)).map(word).collect())
        };
        let scalar = self.constants.intern(self.types.scalar(ty), kind);
        self.const_splat(ty, scalar)
    }

    /// The value of a scalar float constant of up to 64 bits.
    pub fn as_float(&self, constant: ConstId) -> Option<f64> {
        let Const::Float(bits) = self[constant].kind else { return None };
        float_text::widen(self.types.float_kind(self[constant].ty)?, bits)
    }

    /// The float constant that is nearest to a number, or a vector of them.
    ///
    /// # Panics
    /// If the type holds no floats of up to 64 bits.
    pub fn const_float(&mut self, ty: TypeId, value: f64) -> ConstId {
        let bits = self.types.float_kind(ty).and_then(|kind| float_text::narrow(kind, value));
        let kind = Const::Float(bits.expect("the type of a float constant holds floats"));
        let scalar = self.constants.intern(self.types.scalar(ty), kind);
        self.const_splat(ty, scalar)
    }

    /// A vector with `scalar` in every element; for a scalar type, `scalar` itself.
    pub(crate) fn const_splat(&mut self, ty: TypeId, scalar: ConstId) -> ConstId {
        match self.types.vector_len(ty) {
            Some(len) => self.constants.intern(ty, Const::Aggregate(vec![scalar; len as usize].into())),
            None => scalar,
        }
    }

    /// `zeroinitializer` of any type.
    pub fn const_zero(&mut self, ty: TypeId) -> ConstId {
        let scalar = self.types.scalar(ty);
        let kind = match self[scalar] {
            Type::Int(_) => return self.const_int(ty, 0),
            Type::Float(_) => Const::Float(0),
            _ => Const::Zero,
        };
        let zero = self.constants.intern(scalar, kind);
        self.const_splat(ty, zero)
    }

    pub fn const_poison(&mut self, ty: TypeId) -> ConstId {
        self.constants.intern(ty, Const::Poison)
    }

    /// The node that a [`Metadata::Ref`] names; any other node itself.
    pub fn resolve<'a>(&'a self, node: &'a Metadata) -> &'a Metadata {
        match node {
            Metadata::Ref(number) => self.metadata.get(number).unwrap_or(node),
            _ => node,
        }
    }

    /// The operands of an attached tuple: `module.attached(&inst.metadata, "range")`.
    pub fn attached<'a>(&'a self, attachments: &'a Attachments, kind: &str) -> Option<&'a [Metadata]> {
        Some(self.resolve(attachments.get(kind)?).operands())
    }

    /// The value of an integer module flag, such as `amdhsa_code_object_version`.
    pub fn int_flag(&self, name: &str) -> Option<u128> {
        let flags = self.attached(&self.named_metadata, "llvm.module.flags")?;
        flags.iter().find_map(|flag| match self.resolve(flag).operands() {
            [_, key, value] if key.as_str() == Some(name) => self.as_uint(value.as_const()?),
            _ => None,
        })
    }

    /// Removes functions, and renumbers the rest. The address of a removed one becomes poison.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(FuncId, &Function) -> bool) {
        let mut renumbered = PrimaryMap::<FuncId, _>::new();
        for (id, function) in std::mem::take(&mut self.functions) {
            renumbered.push(keep(id, &function).then(|| self.functions.push(function)));
        }
        self.constants.rewrite(|kind| {
            if let Const::Function(old) = *kind {
                *kind = renumbered[old].map_or(Const::Poison, Const::Function);
            }
        });
        let missing = Callee::Indirect(self.const_poison(TypeId::PTR).into());
        for call in self.functions.values_mut().flat_map(Function::calls_mut) {
            if let Callee::Direct(old) = call.callee {
                call.callee = renumbered[old].map_or_else(|| missing.clone(), Callee::Direct);
            }
        }
    }

    /// Removes globals, and renumbers the rest. The address of a removed one becomes poison.
    pub fn retain_globals(&mut self, mut keep: impl FnMut(GlobalId, &Global) -> bool) {
        let mut renumbered = PrimaryMap::<GlobalId, _>::new();
        for (id, global) in std::mem::take(&mut self.globals) {
            renumbered.push(keep(id, &global).then(|| self.globals.push(global)));
        }
        self.constants.rewrite(|kind| {
            if let Const::Global(old) = *kind {
                *kind = renumbered[old].map_or(Const::Poison, Const::Global);
            }
        });
    }
}

impl Index<TypeId> for Module {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty]
    }
}

impl Index<ConstId> for Module {
    type Output = Constant;

    fn index(&self, constant: ConstId) -> &Constant {
        &self.constants[constant]
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;

    fn index(&self, global: GlobalId) -> &Global {
        &self.globals[global]
    }
}

impl Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, func: FuncId) -> &Function {
        &self.functions[func]
    }
}

impl IndexMut<FuncId> for Module {
    fn index_mut(&mut self, func: FuncId) -> &mut Function {
        &mut self.functions[func]
    }
}
