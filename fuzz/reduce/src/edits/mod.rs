//! The edits that the search may make. An edit need not keep a program valid or its meaning the
//! same: validation and the test decide.

mod asm;
mod blocks;
mod decorations;
mod functions;
mod values;
mod vectors;

use wavecheck_ir::{FuncId, Function, InstId, Module, Op, Value};

pub(crate) use self::decorations::without_metadata;
pub(crate) use self::functions::with_only_function;

/// A change to the module that it was listed for, or to that module after others of its pass.
pub(crate) type Edit = Box<dyn Fn(&mut Module)>;

pub(crate) struct Pass {
    pub edits: fn(&Module) -> Vec<Edit>,
    pub batching: Batching,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Batching {
    /// All edits at once, then halves, and so on. It suits edits of which most succeed.
    Halving,
    /// One at a time, but more after each success. It suits edits of which several are alternatives to each other.
    Galloping,
    /// One at a time. It suits edits that do not combine.
    Single,
    /// One at a time, and from the first again after each success. It suits a search by halves.
    Restarting,
}

const fn halving(edits: fn(&Module) -> Vec<Edit>) -> Pass {
    Pass { edits, batching: Batching::Halving }
}

const fn galloping(edits: fn(&Module) -> Vec<Edit>) -> Pass {
    Pass { edits, batching: Batching::Galloping }
}

const fn single(edits: fn(&Module) -> Vec<Edit>) -> Pass {
    Pass { edits, batching: Batching::Single }
}

pub(crate) const REMOVE_UNUSED: Pass = halving(values::remove_unused);

const OBSERVE_EARLIER: Pass = Pass { edits: values::observe_earlier, batching: Batching::Restarting };

/// What leaves only the code that one output needs.
pub(crate) const SLICING_PASSES: [Pass; 4] =
    [REMOVE_UNUSED, halving(blocks::take_last_edge), halving(blocks::merge), REMOVE_UNUSED];

/// What takes most programs down to the neighbourhood of their fault, in a few tests each.
pub(crate) const ROUGH_PASSES: [Pass; 11] = [
    halving(functions::remove_entries),
    single(decorations::drop_promises),
    halving(decorations::strip_metadata),
    REMOVE_UNUSED,
    OBSERVE_EARLIER,
    halving(values::replace_with_input),
    halving(blocks::take_last_edge),
    halving(blocks::take_first_edge),
    halving(blocks::merge),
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
    galloping(values::replace_with_operand),
    single(blocks::remove_edge),
    halving(blocks::merge),
    single(blocks::bypass),
    single(blocks::loop_twice),
    single(functions::inline),
    halving(asm::remove_operands),
    halving(asm::remove_clobbers),
    halving(asm::relax),
    single(vectors::narrow),
    galloping(values::replace_with_earlier),
    halving(functions::remove_parameters),
    halving(decorations::remove),
    galloping(values::simplify_operands),
];

/// Every instruction of every function, in the order of the text.
fn sites(module: &Module) -> impl Iterator<Item = (FuncId, &Function, InstId)> {
    module.definitions().flat_map(|(id, function)| function.insts().map(move |inst| (id, function, inst)))
}

/// Replaces an instruction by a value, unless an earlier edit has removed it. It leaves the instruction's uses to
/// [`crate::sweep::replaced_values`], which mends those of a whole batch in one pass.
fn replace(function: &mut Function, inst: InstId, value: Value) {
    if function[inst].block().is_some() && value != inst.into() {
        function.remove_inst(inst);
        function[inst].op = Op::Freeze(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of the module after each edit of a pass, made by itself.
    fn outcomes(text: &str, edits: fn(&Module) -> Vec<Edit>) -> Vec<String> {
        let module = wavecheck_ir::parse(text).unwrap();
        let apply = |edit: Edit| {
            let mut edited = module.clone();
            edit(&mut edited);
            crate::sweep::replaced_values(&mut edited);
            edited.to_string()
        };
        edits(&module).into_iter().map(apply).collect()
    }

    #[test]
    fn only_whole_bytes_are_loaded_in_place_of_a_value() {
        let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, i64 %x) {
            %at = getelementptr i64, ptr addrspace(1) %p, i64 %x
            %odd = trunc i64 %x to i63
            %whole = zext i63 %odd to i64
            store i64 %whole, ptr addrspace(1) %at
            ret void\n}";
        let outcomes = outcomes(text, values::replace_with_input);
        assert!(matches!(&outcomes[..], [only] if only.contains("load i64")), "{outcomes:#?}");
    }

    #[test]
    fn a_function_that_is_called_indirectly_keeps_its_signature() {
        let text = "define inreg i32 @direct(i32 inreg %a) {\n %b = add i32 %a, 2\n ret i32 %b\n}
            define inreg i32 @taken(i32 inreg %a) {\n %b = add i32 %a, 2\n ret i32 %b\n}
            define i32 @caller(i1 %which, ptr %other) {
                %callee = select i1 %which, ptr @taken, ptr %other
                %x = call inreg i32 %callee(i32 inreg 1)
                %y = call inreg i32 @direct(i32 inreg %x)
                ret i32 %y\n}";
        for edits in [functions::remove_parameters, values::replace_with_earlier, decorations::remove] {
            let outcomes = outcomes(text, edits);
            let all_have = |part: &str| outcomes.iter().all(|text| text.contains(part));
            assert!(all_have("@taken(i32 inreg %a)") && !all_have("@direct(i32 inreg %a)"), "{outcomes:#?}");
            assert!(outcomes.iter().all(|text| !text.contains("call i32")), "{outcomes:#?}");
        }
    }
}
