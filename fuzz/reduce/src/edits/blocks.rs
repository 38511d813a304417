//! Edits to control flow.

use rustc_hash::FxHashMap;
use wavecheck_ir::{BlockId, Cfg, FuncId, Function, Inst, Module, Op, TypeId, Value};

use super::{Edit, replace};

fn blocks(module: &Module) -> impl Iterator<Item = (FuncId, &Function, BlockId)> {
    module
        .definitions()
        .flat_map(|(id, function)| function.blocks().iter().map(move |&block| (id, function, block)))
}

fn terminator(function: &Function, block: BlockId) -> &Op {
    &function[function.terminator(block)].op
}

/// Makes each branch go to its successor that comes last in the text, which leaves loops and skips arms.
pub(super) fn take_last_edge(module: &Module) -> Vec<Edit> {
    take_edge(module, |forward| forward.last())
}

/// Makes each branch go to the nearest successor after it, which enters arms and loop bodies.
pub(super) fn take_first_edge(module: &Module) -> Vec<Edit> {
    take_edge(module, |forward| forward.first())
}

fn take_edge(module: &Module, choose: fn(&[BlockId]) -> Option<&BlockId>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in module.definitions() {
        let positions = FxHashMap::from_iter(function.blocks().iter().copied().zip(0..));
        for &block in function.blocks() {
            let mut successors = terminator(function, block).successors();
            let is_branch = successors.len() > 1;
            successors.retain(|successor| positions[&*successor] > positions[&block]);
            successors.sort_by_key(|successor| positions[successor]);
            if let Some(&target) = choose(&successors).filter(|_| is_branch) {
                edits.push(Box::new(move |module: &mut Module| {
                    set_terminator(&mut module[id], block, Op::Br(target))
                }) as Edit);
            }
        }
    }
    edits
}

/// Keeps any one edge of a branch, drops one case of a switch, or returns instead.
pub(super) fn remove_edge(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function, block) in blocks(module) {
        let op = terminator(function, block);
        let mut replacements = Vec::new();
        if op.successors().len() > 1 {
            replacements.extend(op.successors().into_iter().map(Op::Br));
        }
        if let Op::Switch { value, default, cases } = op {
            replacements.extend((0..cases.len()).map(|dropped| {
                let cases = [&cases[..dropped], &cases[dropped + 1..]].concat();
                Op::Switch { value: *value, default: *default, cases }
            }));
        }
        if function.ret == TypeId::VOID && !op.successors().is_empty() {
            replacements.push(Op::Ret(None));
        }
        for op in replacements {
            edits.push(
                Box::new(move |module: &mut Module| set_terminator(&mut module[id], block, op.clone()))
                    as Edit,
            );
        }
    }
    edits
}

/// Makes a block that loops on itself run twice, which takes one PHI in the place of a counter.
pub(super) fn loop_twice(module: &Module) -> Vec<Edit> {
    let loops = blocks(module).filter_map(|(id, function, block)| {
        let op = terminator(function, block);
        let back_edge = op.successors().iter().position(|&successor| successor == block)?;
        matches!(op, Op::CondBr { .. }).then_some((id, block, back_edge == 0))
    });
    let edit = |(id, block, stays_if): (FuncId, BlockId, bool)| {
        Box::new(move |module: &mut Module| {
            let cfg = Cfg::new(&module[id]);
            let entry = |&from: &BlockId| {
                (from, module.const_int(TypeId::I1, (stays_if == (from != block)).into()).into())
            };
            let phi = Op::Phi(cfg.predecessors(block).iter().map(entry).collect());
            let function = &mut module[id];
            let phi = function.insert_inst(block, 0, Inst::new(phi, TypeId::I1, 0));
            let branch = function.terminator(block);
            function[branch].op.for_each_operand_mut(|condition| *condition = phi.into());
        }) as Edit
    };
    loops.map(edit).collect()
}

/// Sets a terminator whose edges are some of the old one's, and drops the others' PHI entries.
fn set_terminator(function: &mut Function, block: BlockId, op: Op) {
    let inst = function.terminator(block);
    let mut lost = function[inst].op.successors();
    for kept in op.successors() {
        if let Some(position) = lost.iter().position(|&successor| successor == kept) {
            lost.remove(position);
        }
    }
    function[inst].op = op;
    for successor in lost {
        edit_phis(function, successor, |incoming| {
            if let Some(position) = incoming.iter().position(|&(from, _)| from == block) {
                incoming.remove(position);
            }
        });
    }
}

fn edit_phis(function: &mut Function, block: BlockId, mut edit: impl FnMut(&mut Vec<(BlockId, Value)>)) {
    for phi in function.phis(block).map(|(phi, _)| phi).collect::<Vec<_>>() {
        if let Op::Phi(incoming) = &mut function[phi].op {
            edit(incoming);
        }
    }
}

/// Appends a block to its only predecessor.
pub(super) fn merge(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in module.definitions() {
        let cfg = Cfg::new(function);
        for &block in cfg.reverse_postorder() {
            if let &[before] = cfg.predecessors(block)
                && matches!(terminator(function, before), Op::Br(_))
            {
                edits
                    .push(Box::new(move |module: &mut Module| merge_into(&mut module[id], before, block))
                        as Edit);
            }
        }
    }
    edits
}

pub(super) fn merge_into(function: &mut Function, before: BlockId, block: BlockId) {
    while let Some((phi, &[(_, value), ..])) = { function.phis(block).next() }
        && value != phi.into()
    {
        replace(function, phi, value);
    }
    let head = function[before].insts();
    let insts = [&head[..head.len() - 1], function[block].insts()].concat();
    function.set_insts(block, Vec::new());
    function.set_insts(before, insts);
    function.remove_block(block);
    function.take_over_edges(block, before);
}

/// Sends the edges into a block that only branches onward straight to where it goes.
pub(super) fn bypass(module: &Module) -> Vec<Edit> {
    let empty = blocks(module).filter_map(|(id, function, block)| match *terminator(function, block) {
        Op::Br(target) if function[block].insts().len() == 1 && target != block => Some((id, block, target)),
        _ => None,
    });
    let edit = |(id, block, target): (FuncId, BlockId, BlockId)| {
        Box::new(move |module: &mut Module| {
            let function = &mut module[id];
            for from in function.blocks().to_vec() {
                let (branch, mut edges) = (function.terminator(from), 0);
                function[branch].op.for_each_successor_mut(|successor| {
                    if *successor == block {
                        (*successor, edges) = (target, edges + 1);
                    }
                });
                edit_phis(function, target, |incoming| {
                    let value = incoming.iter().find(|(other, _)| *other == block).map(|&(_, value)| value);
                    incoming.extend(
                        value.into_iter().flat_map(|value| std::iter::repeat_n((from, value), edges)),
                    );
                });
            }
        }) as Edit
    };
    empty.map(edit).collect()
}
