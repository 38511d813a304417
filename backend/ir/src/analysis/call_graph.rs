//! Which functions call which.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::depth_first;
use crate::{Callee, Const, ConstId, FuncId, Module, Value};

/// The calls between a module's functions. Intrinsics and inline asm are not callees.
#[derive(Debug, Clone)]
pub struct CallGraph {
    nodes: SecondaryMap<FuncId, Node>,
    components: Vec<Vec<FuncId>>,
}

#[derive(Debug, Clone, Default)]
struct Node {
    callees: Vec<FuncId>,
    callers: Vec<FuncId>,
    calls_indirectly: bool,
    calls_declaration: bool,
    address_taken: bool,
    recursive: bool,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let mut nodes = SecondaryMap::<FuncId, Node>::new();
        for (caller, function) in module.definitions() {
            for (_, call) in function.calls() {
                match call.callee {
                    Callee::Direct(callee) if module[callee].name.starts_with("llvm.") => {}
                    Callee::Direct(callee) if module[callee].is_declaration() => {
                        nodes[caller].calls_declaration = true
                    }
                    Callee::Direct(callee) if nodes[callee].callers.last() != Some(&caller) => {
                        nodes[callee].callers.push(caller);
                        nodes[caller].callees.push(callee);
                    }
                    Callee::Indirect(_) => nodes[caller].calls_indirectly = true,
                    Callee::Direct(_) | Callee::Asm(_) => {}
                }
            }
        }
        functions_used_as_values(module).for_each(|func| nodes[func].address_taken = true);
        let components = components(module, &nodes);
        for component in &components {
            let recursive = component.len() > 1 || nodes[component[0]].callees.contains(&component[0]);
            component.iter().for_each(|&func| nodes[func].recursive = recursive);
        }
        Self { nodes, components }
    }

    /// The definitions that a function calls directly, each once.
    pub fn callees(&self, func: FuncId) -> &[FuncId] {
        &self.nodes[func].callees
    }

    pub fn callers(&self, func: FuncId) -> &[FuncId] {
        &self.nodes[func].callers
    }

    /// Whether it calls through a pointer.
    pub fn calls_indirectly(&self, func: FuncId) -> bool {
        self.nodes[func].calls_indirectly
    }

    /// Whether it calls anything but [`Self::callees`].
    pub fn calls_unknown(&self, func: FuncId) -> bool {
        self.calls_indirectly(func) || self.nodes[func].calls_declaration
    }

    /// Whether an instruction or a global uses it other than as a callee.
    pub fn is_address_taken(&self, func: FuncId) -> bool {
        self.nodes[func].address_taken
    }

    /// Whether direct calls lead from it back to itself.
    pub fn is_recursive(&self, func: FuncId) -> bool {
        self.nodes[func].recursive
    }

    /// The definitions, grouped into strongly connected components, with callees before their callers.
    pub fn sccs(&self) -> &[Vec<FuncId>] {
        &self.components
    }
}

fn functions_used_as_values(module: &Module) -> impl Iterator<Item = FuncId> {
    let mut used = vec![false; module.constants.iter().len()];
    let mut mark =
        |value: Value| value.as_const().into_iter().for_each(|constant| used[constant.index()] = true);
    module
        .globals
        .values()
        .filter_map(|global| global.initializer)
        .for_each(|constant| mark(constant.into()));
    for function in module.functions.values() {
        function.insts().for_each(|inst| function[inst].op.for_each_operand(&mut mark));
    }
    // A constant stands after its parts, so one pass backwards reaches them all.
    (0..used.len()).rev().filter_map(move |index| {
        match &module[ConstId::new(index)].kind {
            _ if !used[index] => {}
            Const::Function(func) => return Some(*func),
            Const::Aggregate(members) => members.iter().for_each(|member| used[member.index()] = true),
            Const::Expr(op, _) => {
                op.operands()
                    .into_iter()
                    .filter_map(Value::as_const)
                    .for_each(|part| used[part.index()] = true);
            }
            _ => {}
        }
        None
    })
}

/// Kosaraju's algorithm, searching callers first so that the components come out callees first.
fn components(module: &Module, nodes: &SecondaryMap<FuncId, Node>) -> Vec<Vec<FuncId>> {
    let (mut seen, mut postorder) = (vec![false; module.functions.len()], Vec::new());
    for (func, _) in module.definitions() {
        depth_first(
            func,
            &mut seen,
            |func| &nodes[func].callers,
            |func, done| postorder.extend(done.then_some(func)),
        );
    }
    seen.fill(false);
    let component = |&func: &FuncId| {
        let mut members = Vec::new();
        depth_first(
            func,
            &mut seen,
            |func| &nodes[func].callees,
            |func, done| members.extend(done.then_some(func)),
        );
        (!members.is_empty()).then_some(members)
    };
    postorder.iter().rev().filter_map(component).collect()
}
