//! Removes what an edit has left unreachable or unused.

use rustc_hash::FxHashSet;
use wavecheck_ir::{
    Callee, Cfg, Const, ConstId, Flags, FuncId, Function, GlobalId, Inst, InstId, Metadata, Module, Op,
    TypeId, Value,
};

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

pub(crate) fn dead_instructions(module: &mut Module) {
    for id in module.functions.keys() {
        let function = &module[id];
        let mut pending: Vec<InstId> =
            function.insts().filter(|&inst| has_effect(module, &function[inst])).collect();
        let mut live: FxHashSet<InstId> = pending.iter().copied().collect();
        while let Some(inst) = pending.pop() {
            let operands = function[inst].op.operands().into_iter().filter_map(Value::as_inst);
            pending.extend(operands.filter(|&operand| live.insert(operand)));
        }
        module[id].retain_insts(|inst, _| live.contains(&inst));
    }
}

fn has_effect(module: &Module, inst: &Inst) -> bool {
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
