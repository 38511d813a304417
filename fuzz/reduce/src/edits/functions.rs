//! Edits to whole functions, their parameters and the calls between them.

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Arg, BlockId, CallGraph, FuncId, Function, Inst, InstId, Linkage, Module, Op, TypeId, Value,
};

use super::blocks::merge_into;
use super::{Edit, replace, sites};
use crate::sweep;

/// Hides a function that can be reached from outside, so that it goes unless something calls it.
pub(super) fn remove_entries(module: &Module) -> Vec<Edit> {
    let visible = module.definitions().filter(|(_, function)| !function.linkage.is_local());
    visible.map(|(id, _)| Box::new(move |module: &mut Module| hide(&mut module[id])) as Edit).collect()
}

/// The module with one function, and what that refers to.
pub(crate) fn with_only_function(module: &Module, name: &str) -> Module {
    let mut smaller = module.clone();
    let others = module.definitions().filter(|(_, it)| it.name != name && !it.linkage.is_local());
    others.for_each(|(id, _)| hide(&mut smaller[id]));
    sweep::unused_symbols(&mut smaller);
    smaller
}

fn hide(function: &mut Function) {
    if function.calling_conv.is_entry() {
        function.set_blocks(Vec::new());
    } else {
        function.linkage = Linkage::Internal;
        function.qualifiers.clear();
    }
}

/// Removes parameters, and makes any use of one a zero.
pub(super) fn remove_parameters(module: &Module) -> Vec<Edit> {
    let is_editable = has_editable_signature(module);
    let functions = module.definitions().filter(|&(id, _)| is_editable(id));
    let parameters = functions.flat_map(|(id, function)| (0..function.params.len()).map(move |n| (id, n)));
    let edit = |(id, position): (FuncId, usize)| {
        Box::new(move |module: &mut Module| {
            let ty = module[id].params.remove(position).ty;
            let zero = module.const_zero(ty).into();
            module[id].map_operands(|value| match value {
                Value::Param(index) if index as usize == position => zero,
                Value::Param(index) if index as usize > position => Value::Param(index - 1),
                _ => value,
            });
            edit_calls_to(module, id, |args| _ = (position < args.len()).then(|| args.remove(position)));
        }) as Edit
    };
    parameters.map(edit).collect()
}

/// Tells whether all calls of a function are direct. An indirect one would keep the old signature,
/// and so be undefined.
pub(super) fn has_editable_signature(module: &Module) -> impl Fn(FuncId) -> bool {
    let calls = CallGraph::new(module);
    move |id| !calls.is_address_taken(id)
}

pub(super) fn edit_calls_to(module: &mut Module, callee: FuncId, edit: impl Fn(&mut Vec<Arg>)) {
    for function in module.functions.values_mut() {
        let calls = function.calls().filter(|(_, call)| call.direct_callee() == Some(callee));
        for inst in calls.map(|(inst, _)| inst).collect::<Vec<_>>() {
            edit(&mut function[inst].as_call_mut().expect("it was listed as a call").args);
        }
    }
}

/// Puts a callee's body in the place of a call. It is smaller only where that was the last call.
pub(super) fn inline(module: &Module) -> Vec<Edit> {
    let calls = sites(module).filter_map(|(id, function, inst)| {
        let call = function[inst].as_call()?;
        let callee =
            call.direct_callee().filter(|&callee| callee != id && !module[callee].is_declaration())?;
        (call.args.len() == module[callee].params.len()).then_some((id, inst, callee))
    });
    let edit = |(id, inst, callee): (FuncId, InstId, FuncId)| {
        Box::new(move |module: &mut Module| {
            let callee = module[callee].clone();
            inline_call(&mut module[id], inst, &callee);
        }) as Edit
    };
    calls.map(edit).collect()
}

fn inline_call(function: &mut Function, call: InstId, callee: &Function) {
    let Some((head, position)) = function.position(call) else { return };
    let args = function[call].op.operands();
    let blocks: FxHashMap<BlockId, BlockId> =
        callee.blocks().iter().map(|&old| (old, function.create_block())).collect();
    let tail = function.create_block();
    let copy = |old: InstId| {
        let copy = function.create_inst(Inst::new(callee[old].op.clone(), callee[old].ty, 0));
        function[copy].flags = callee[old].flags;
        (old, copy)
    };
    let insts: FxHashMap<InstId, InstId> = callee.insts().map(copy).collect();

    let mut returned = Vec::new();
    for &block in callee.blocks() {
        let copies: Vec<InstId> = callee[block].insts().iter().map(|old| insts[old]).collect();
        for &inst in &copies {
            let op = &mut function[inst].op;
            op.for_each_successor_mut(|successor| *successor = blocks[successor]);
            op.for_each_operand_mut(|value| match *value {
                Value::Inst(old) => *value = insts[&old].into(),
                Value::Param(index) => *value = args[index as usize],
                Value::Const(_) => {}
            });
            match op {
                Op::Phi(incoming) => incoming.iter_mut().for_each(|(from, _)| *from = blocks[from]),
                Op::Ret(value) => {
                    returned.extend(value.map(|value| (blocks[&block], value)));
                    *op = Op::Br(tail);
                }
                _ => {}
            }
        }
        function.set_insts(blocks[&block], copies);
    }

    let mut before = function[head].insts().to_vec();
    let after = before.split_off(position);
    before.push(function.create_inst(Inst::new(Op::Br(blocks[&callee.entry()]), TypeId::VOID, 0)));
    function.set_insts(head, before);
    function.set_insts(tail, after);
    let mut order = function.blocks().to_vec();
    let next = order.iter().position(|&block| block == head).expect("the call is in the function") + 1;
    order.splice(next..next, callee.blocks().iter().map(|old| blocks[old]).chain([tail]));
    function.set_blocks(order);
    function.take_over_edges(head, tail);
    match returned[..] {
        [] => function.remove_inst(call),
        [(_, value)] => replace(function, call, value),
        _ => function[call].op = Op::Phi(returned),
    }
    if callee.blocks().len() == 1 && matches!(callee[callee.terminator(callee.entry())].op, Op::Ret(_)) {
        merge_into(function, blocks[&callee.entry()], tail);
        merge_into(function, head, blocks[&callee.entry()]);
    }
}
