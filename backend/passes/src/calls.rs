//! Spreads facts along the call graph.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{CallGraph, FuncId, Module};

/// Every call that may happen between a module's definitions. A call through a pointer may reach any
/// function whose address is taken.
pub struct Calls {
    pub graph: CallGraph,
    /// Pairs of caller and callee, with the callers nearest the leaves first.
    edges: Vec<(FuncId, FuncId)>,
    called: SecondaryMap<FuncId, bool>,
}

impl Calls {
    pub fn new(module: &Module) -> Self {
        let graph = CallGraph::new(module);
        let is_target =
            |&func: &FuncId| graph.is_address_taken(func) && !module[func].calling_conv.is_entry();
        let targets: Vec<_> = module.definitions().map(|(func, _)| func).filter(is_target).collect();
        let (mut edges, mut called) = (Vec::new(), SecondaryMap::new());
        for &caller in graph.sccs().iter().flatten() {
            let indirect = if graph.calls_indirectly(caller) { &targets[..] } else { &[] };
            for &callee in graph.callees(caller).iter().chain(indirect) {
                edges.push((caller, callee));
                called[callee] = true;
            }
        }
        Self { graph, edges, called }
    }

    pub fn is_called(&self, func: FuncId) -> bool {
        self.called[func]
    }

    /// Whether it neither makes nor receives a call.
    pub fn is_isolated(&self, func: FuncId) -> bool {
        !self.called[func] && self.graph.callees(func).is_empty() && !self.graph.calls_unknown(func)
    }

    /// Merges into each function's fact those of all that it may call, directly or not.
    pub fn spread_up<T: Copy + PartialEq>(&self, facts: &mut SecondaryMap<FuncId, T>, merge: fn(T, T) -> T) {
        spread(self.edges.iter().copied(), facts, merge);
    }

    /// Merges into each function's fact those of all that may call it, directly or not.
    pub fn spread_down<T: Copy + PartialEq>(
        &self,
        facts: &mut SecondaryMap<FuncId, T>,
        merge: fn(T, T) -> T,
    ) {
        spread(self.edges.iter().rev().map(|&(caller, callee)| (callee, caller)), facts, merge);
    }
}

fn spread<T: Copy + PartialEq>(
    flows: impl Iterator<Item = (FuncId, FuncId)> + Clone,
    facts: &mut SecondaryMap<FuncId, T>,
    merge: fn(T, T) -> T,
) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (to, from) in flows.clone() {
            let merged = merge(facts[to], facts[from]);
            changed |= std::mem::replace(&mut facts[to], merged) != merged;
        }
    }
}
