//! Whether the size of a kernel's LDS is known before its launch.

use wavecheck_ir::{self as ir, AddrSpace, Const, ConstId, Value};

/// The LDS that some code uses. Code that uses several kinds counts as the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lds {
    #[default]
    None,
    /// Variables of a fixed size.
    Static,
    /// Some that is sized at launch.
    Dynamic,
}

/// The LDS that each constant of a module names.
pub(super) struct LdsUses<'a> {
    module: &'a ir::Module,
    constants: rustc_hash::FxHashMap<ConstId, Lds>,
    /// The LDS whose address is in a global, from which any function may load it.
    in_globals: Lds,
}

impl<'a> LdsUses<'a> {
    pub fn new(module: &'a ir::Module) -> Self {
        let mut uses = Self { module, constants: Default::default(), in_globals: Lds::None };
        // A constant stands after its parts.
        for (id, constant) in module.constants.iter() {
            let lds = match &constant.kind {
                &Const::Global(global) => of_global(&module[global]),
                Const::Aggregate(members) => uses.of_values(members.iter().map(|&member| member.into())),
                Const::Expr(op, _) => uses.of_values(op.operands()),
                _ => Lds::None,
            };
            uses.constants.extend((lds != Lds::None).then_some((id, lds)));
        }
        let data = module.globals.values().filter(|global| !global.name.starts_with("llvm."));
        uses.in_globals = uses.of_values(data.filter_map(|global| global.initializer).map(Value::from));
        uses
    }

    /// What a function itself uses, callees aside.
    pub fn of_function(&self, function: &ir::Function) -> Lds {
        let is_lds = |param: &ir::Param| self.module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL);
        if function.calling_conv.is_kernel() && function.params.iter().any(is_lds) {
            return Lds::Dynamic;
        }
        self.of_values(function.insts().flat_map(|inst| function[inst].op.operands())).max(self.in_globals)
    }

    fn of_values(&self, values: impl IntoIterator<Item = Value>) -> Lds {
        let named = values.into_iter().filter_map(|value| self.constants.get(&value.as_const()?));
        named.copied().max().unwrap_or_default()
    }
}

pub(super) fn of_global(global: &ir::Global) -> Lds {
    match global.initializer {
        _ if global.addr_space != AddrSpace::LOCAL => Lds::None,
        Some(_) => Lds::Static,
        None => Lds::Dynamic,
    }
}
