//! Removes what an edit has left unreachable or unused.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Callee, Cfg, Const, ConstId, Flags, FuncId, Function, GlobalId, Inst, InstId, Metadata, Module, Op,
    TypeId, Value,
};

/// Points each use of a replaced instruction at its replacement. An edit leaves such an instruction outside any
/// block, as a `freeze` of that.
pub(crate) fn replaced_values(module: &mut Module) {
    for function in module.functions.values_mut() {
        let replacement = |value: Value| {
            let inst = &function[value.as_inst()?];
            if let (None, &Op::Freeze(by)) = (inst.block(), &inst.op) { Some(by) } else { None }
        };
        let mut ends = FxHashMap::<Value, Value>::default();
        for used in function.insts().flat_map(|inst| function[inst].op.operands()) {
            // A replacement may have been replaced in turn, and the chain may run in a circle.
            let (mut chain, mut value) = (Vec::new(), used);
            while let Some(by) = replacement(value).filter(|_| !ends.contains_key(&value)) {
                ends.insert(value, value);
                chain.push(std::mem::replace(&mut value, by));
            }
            let end = ends.get(&value).copied().unwrap_or(value);
            ends.extend(chain.into_iter().map(|link| (link, end)));
        }
        if !ends.is_empty() {
            function.map_operands(|value| ends.get(&value).copied().unwrap_or(value));
        }
    }
}

pub(crate) fn unreachable_blocks(module: &mut Module) {
    for function in module.functions.values_mut().filter(|function| !function.is_declaration()) {
        let cfg = Cfg::new(function);
        let (kept, lost): (Vec<_>, Vec<_>) =
            function.blocks().iter().partition(|&&block| cfg.is_reachable(block));
        for &block in &lost {
            for successor in function[function.terminator(block)].op.successors() {
                function.remove_phi_entries(successor, block);
            }
        }
        function.set_blocks(kept);
    }
}

/// An instruction on this line goes unless its value is needed, whatever effects it has.
pub(crate) const EXPENDABLE: u32 = u32::MAX;

/// Removes the expendable instructions that are dead and, if `takes_all`, also the dead ones that have no effect.
pub(crate) fn dead_instructions(module: &mut Module, takes_all: bool) {
    for id in module.functions.keys() {
        let function = &module[id];
        let stays = |inst: &Inst| inst.line != EXPENDABLE && (!takes_all || has_effect(module, inst));
        let mut pending: Vec<InstId> = function.insts().filter(|&inst| stays(&function[inst])).collect();
        let mut live: FxHashSet<InstId> = pending.iter().copied().collect();
        while let Some(inst) = pending.pop() {
            let operands = function[inst].op.operands().into_iter().filter_map(Value::as_inst);
            pending.extend(operands.filter(|&operand| live.insert(operand)));
        }
        module[id].retain_insts(|inst, _| live.contains(&inst));
        live.into_iter().for_each(|inst| module[id][inst].line = 0);
    }
}

pub(crate) fn has_effect(module: &Module, inst: &Inst) -> bool {
    match &inst.op {
        _ if inst.ty == TypeId::VOID || inst.flags.contains(Flags::VOLATILE) => true,
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => true,
        Op::Call(call) => match &call.callee {
            Callee::Asm(asm) => asm.side_effects,
            _ => module.intrinsic(call).is_none_or(|name| name.contains("atomic")),
        },
        _ => false,
    }
}

/// Removes declarations, local functions and globals that nothing visible from outside refers to.
pub(crate) fn unused_symbols(module: &mut Module) {
    let mut used = FxHashSet::default();
    let is_root = |function: &Function| function.calling_conv.is_entry() || !function.linkage.is_local();
    let mut pending: Vec<Symbol> =
        module.definitions().filter(|(_, f)| is_root(f)).map(|(id, _)| Symbol::Function(id)).collect();
    let in_metadata = module.metadata.values().flat_map(Metadata::operands).filter_map(Metadata::as_const);
    pending.extend(in_metadata.map(Symbol::Constant));
    while let Some(symbol) = pending.pop() {
        if used.insert(symbol) {
            symbol.references(module, &mut pending);
        }
    }
    if module.functions.keys().any(|id| !used.contains(&Symbol::Function(id))) {
        module.retain_functions(|id, _| used.contains(&Symbol::Function(id)));
    }
    if module.globals.keys().any(|id| !used.contains(&Symbol::Global(id))) {
        module.retain_globals(|id, _| used.contains(&Symbol::Global(id)));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Symbol {
    Function(FuncId),
    Global(GlobalId),
    Constant(ConstId),
}

impl Symbol {
    fn references(self, module: &Module, found: &mut Vec<Symbol>) {
        let constants = |op: &Op| op.operands().into_iter().filter_map(Value::as_const).map(Self::Constant);
        match self {
            Self::Function(id) => {
                let function = &module[id];
                found.extend(function.insts().flat_map(|inst| constants(&function[inst].op)));
                found.extend(
                    function.calls().filter_map(|(_, call)| call.direct_callee()).map(Self::Function),
                );
            }
            Self::Global(id) => found.extend(module[id].initializer.map(Self::Constant)),
            Self::Constant(id) => match &module[id].kind {
                Const::Function(function) => found.push(Self::Function(*function)),
                Const::Global(global) => found.push(Self::Global(*global)),
                Const::Aggregate(members) => found.extend(members.iter().copied().map(Self::Constant)),
                Const::Expr(op, _) => found.extend(constants(op)),
                _ => {}
            },
        }
    }
}
