//! The edits that the search may make. An edit need not keep a program valid or its meaning the
//! same: validation and the test decide.

mod asm;
mod blocks;
mod decorations;
mod functions;
mod values;
mod vectors;

use wavecheck_ir::{FuncId, Function, InstId, Module, Value};

/// A change to the module that it was listed for, or to that module after others of its pass.
pub(crate) type Edit = Box<dyn Fn(&mut Module)>;

pub(crate) struct Pass {
    pub edits: fn(&Module) -> Vec<Edit>,
    pub batching: Batching,
}

pub(crate) enum Batching {
    /// All edits at once, then halves, and so on. It suits edits of which most succeed.
    Halving,
    /// One at a time. It suits edits that are alternatives to each other.
    Single,
    /// One at a time, and from the first again after each success. It suits a search by halves.
    Restarting,
}

const fn halving(edits: fn(&Module) -> Vec<Edit>) -> Pass {
    Pass { edits, batching: Batching::Halving }
}

const fn single(edits: fn(&Module) -> Vec<Edit>) -> Pass {
    Pass { edits, batching: Batching::Single }
}

pub(crate) const REMOVE_UNUSED: Pass = halving(values::remove_unused);

const OBSERVE_EARLIER: Pass = Pass { edits: values::observe_earlier, batching: Batching::Restarting };

/// What takes most programs down to the neighbourhood of their fault, in a few tests each.
pub(crate) const ROUGH_PASSES: [Pass; 9] = [
    single(decorations::drop_promises),
    halving(decorations::strip_metadata),
    REMOVE_UNUSED,
    OBSERVE_EARLIER,
    halving(values::replace_with_input),
    halving(blocks::take_last_edge),
    halving(blocks::take_first_edge),
    REMOVE_UNUSED,
    OBSERVE_EARLIER,
];

/// The boldest first, since each success makes every later test cheaper.
pub(crate) const PASSES: [Pass; 21] = [
    halving(functions::remove_entries),
    REMOVE_UNUSED,
    OBSERVE_EARLIER,
    halving(blocks::take_last_edge),
    halving(blocks::take_first_edge),
    halving(values::replace_with_input),
    halving(values::replace_with_zero),
    single(values::replace_with_operand),
    single(blocks::remove_edge),
    halving(blocks::merge),
    single(blocks::bypass),
    single(blocks::loop_twice),
    single(functions::inline),
    single(asm::remove_operands),
    halving(asm::remove_clobbers),
    single(asm::relax),
    single(vectors::narrow),
    single(values::replace_with_earlier),
    halving(functions::remove_parameters),
    halving(decorations::remove),
    single(values::simplify_operands),
];

/// Every instruction of every function, in the order of the text.
fn sites(module: &Module) -> impl Iterator<Item = (FuncId, &Function, InstId)> {
    module.definitions().flat_map(|(id, function)| function.insts().map(move |inst| (id, function, inst)))
}

/// Replaces an instruction by a value, unless an earlier edit has removed it.
fn replace(function: &mut Function, inst: InstId, value: Value) {
    if function[inst].block().is_some() && value != inst.into() {
        function.replace_uses(inst.into(), value);
        function.remove_inst(inst);
    }
}
