//! Gives an address to the loads and stores of a test that have none.
//!
//! To keep a value alive, tests write `store volatile i32 %x, ptr addrspace(1) poison`, which cannot be run. A
//! compiler may put any value in the place of poison, and so may we: null is an ordinary address in global memory.

use rustc_hash::FxHashSet;
use wavecheck_ir::{AddrSpace, Const, Module, Op, Type};

/// The text with null for each such address, on the same lines. `None` if it has none.
pub(crate) fn with_null_addresses(text: &str, module: &Module) -> Option<String> {
    let insts = module.definitions().flat_map(|(_, function)| function.insts().map(|inst| &function[inst]));
    let lines = FxHashSet::from_iter(insts.filter_map(|inst| {
        let (Op::Load { ptr, .. } | Op::Store { ptr, .. }) = inst.op else { return None };
        let address = &module[ptr.as_const()?];
        let is_global = matches!(module[address.ty], Type::Ptr(AddrSpace::GLOBAL | AddrSpace::CONSTANT));
        (is_global && matches!(address.kind, Const::Poison | Const::Undef)).then_some(inst.line)
    }));
    let rewrite = |(line, number): (&str, u32)| {
        // The address is the last operand.
        let code = line.split(';').next().filter(|_| lines.contains(&number)).unwrap_or_default();
        match [") poison", ") undef"]
            .into_iter()
            .filter_map(|word| Some((code.rfind(word)?, word.len())))
            .max()
        {
            Some((start, length)) => format!("{}) null{}", &line[..start], &line[start + length..]),
            None => line.into(),
        }
    };
    (!lines.is_empty()).then(|| text.split_inclusive('\n').zip(1..).map(rewrite).collect())
}
