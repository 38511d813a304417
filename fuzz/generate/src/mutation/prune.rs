//! Cuts a module down to some functions and what they need.

use std::collections::BTreeSet;

use wavecheck_ir::{Attachments, Const, ConstId, FuncId, GlobalId, Metadata, Module};

/// All that some functions name, directly or not, and those functions themselves.
#[derive(Default)]
pub struct Needs {
    pub functions: BTreeSet<FuncId>,
    globals: BTreeSet<GlobalId>,
    constants: BTreeSet<ConstId>,
}

impl Needs {
    pub fn of(module: &Module, roots: &[FuncId]) -> Self {
        let (mut needs, mut functions, mut constants) = (Self::default(), roots.to_vec(), Vec::new());
        loop {
            if let Some(id) = functions.pop() {
                let function = &module[id];
                for inst in needs.functions.insert(id).then(|| function.insts()).into_iter().flatten() {
                    functions.extend(function[inst].as_call().and_then(|call| call.direct_callee()));
                    function[inst].op.for_each_operand(|operand| constants.extend(operand.as_const()));
                }
            } else if let Some(id) = constants.pop() {
                match &module[id].kind {
                    _ if !needs.constants.insert(id) => {}
                    &Const::Function(function) => functions.push(function),
                    &Const::Global(global) => {
                        needs.globals.insert(global);
                        constants.extend(module[global].initializer);
                    }
                    Const::Aggregate(members) => constants.extend(members),
                    Const::Expr(op, _) => op.for_each_operand(|operand| constants.extend(operand.as_const())),
                    _ => {}
                }
            } else {
                return needs;
            }
        }
    }
}

/// Debug information goes too, since two functions may not share theirs.
pub fn keep_only(module: &mut Module, roots: &[FuncId]) {
    let needs = Needs::of(module, roots);
    module.retain_functions(|id, _| needs.functions.contains(&id));
    module.retain_globals(|id, _| needs.globals.contains(&id));

    let mut named = Vec::new();
    let mut strip = |attachments: &mut Attachments| {
        attachments.0.retain(|(kind, _)| !["dbg", "DIAssignID", "llvm.dbg.cu"].contains(&&**kind));
        named.extend(attachments.0.iter().map(|(_, node)| node.clone()));
    };
    strip(&mut module.named_metadata);
    module.globals.values_mut().for_each(|global| strip(&mut global.metadata));
    for function in module.functions.values_mut() {
        strip(&mut function.metadata);
        for inst in Vec::from_iter(function.insts()) {
            function[inst].debug_records.clear();
            strip(&mut function[inst].metadata);
        }
    }
    named.extend(needs.constants.iter().filter_map(|&id| match &module[id].kind {
        Const::Metadata(node) => Some((**node).clone()),
        _ => None,
    }));
    keep_metadata(module, named);
}

fn keep_metadata(module: &mut Module, mut pending: Vec<Metadata>) {
    let mut unused = std::mem::take(&mut module.metadata);
    while let Some(node) = pending.pop() {
        match node {
            Metadata::Ref(number) => {
                let definition = unused.remove_entry(&number);
                pending.extend(definition.as_ref().map(|(_, node)| node.clone()));
                module.metadata.extend(definition);
            }
            Metadata::Tuple { operands, .. } => pending.extend(operands),
            Metadata::Specialized { fields, .. } => {
                pending.extend(fields.into_iter().map(|(_, field)| field))
            }
            _ => {}
        }
    }
}
