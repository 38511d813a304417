//! Which functions name which.

use rustc_hash::FxHashSet;
use wavecheck_isa::{Expr, Function, Module, Operand};

use crate::graph::Graph;

/// Links each function to those whose addresses it computes, to call them or for any other use.
pub(super) fn mentions(module: &Module) -> Graph {
    let mentioned = |function| {
        let targets = expressions(module, function).filter(|expr| !expr.symbol.starts_with(".LBB"));
        let mut mentioned: Vec<usize> =
            targets.filter_map(|expr| function_starting_at(module, expr.target?)).collect();
        mentioned.sort_unstable();
        mentioned.dedup();
        mentioned
    };
    Graph::new(module.functions.iter().map(mentioned).collect())
}

/// For each function, whether it names one that has no instructions, as one that is only `unreachable`.
pub(super) fn names_empty_function(module: &Module) -> Vec<bool> {
    let empty = module.functions.iter().filter(|function| function.insts.is_empty());
    let empty: FxHashSet<&str> = empty.map(|function| function.name.as_str()).collect();
    let names_one = |function| expressions(module, function).any(|expr| empty.contains(expr.symbol.as_str()));
    module.functions.iter().map(names_one).collect()
}

pub(crate) fn function_starting_at(module: &Module, inst: usize) -> Option<usize> {
    module.function_of(inst).filter(|&function| module.functions[function].insts.start == inst)
}

fn expressions<'a>(module: &'a Module, function: &Function) -> impl Iterator<Item = &'a Expr> {
    let operands = module.insts[function.insts.clone()].iter().flat_map(|inst| &inst.operands);
    operands
        .filter_map(|operand| if let Operand::Expr(id) = operand { Some(&module.exprs[*id]) } else { None })
}
