//! What holds for every float operation of a function or a kernel: attributes, and writes to MODE.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use wavecheck_ir::{self as ir, Attributes, Const, FuncId, Module};

use crate::scalar::Flags;

/// The fields of the MODE register that only affect float results: their bits, and what a change does.
const MODE_FIELDS: [(RangeInclusive<u128>, Flags); 4] = [
    (0..=3, Flags::APPROXIMATE),
    (4..=5, Flags::FLUSH_SINGLE),
    (6..=7, Flags::FLUSH_OTHERS),
    (23..=23, Flags::SATURATE),
];

/// The instructions by which inline asm can write those fields.
const MODE_WRITERS: [(&str, Flags); 3] =
    [("s_round_mode", Flags::APPROXIMATE), ("s_denorm_mode", Flags::FLUSH), ("s_setreg", Flags::MODE)];

/// The fast-math flags that a function's attributes imply.
pub(in crate::lower) fn fast_math_attributes(attributes: &Attributes) -> ir::Flags {
    let implied = [
        ("unsafe-fp-math", ir::Flags::FAST - ir::Flags::NNAN - ir::Flags::NINF),
        ("no-nans-fp-math", ir::Flags::NNAN),
        ("no-infs-fp-math", ir::Flags::NINF),
        ("no-signed-zeros-fp-math", ir::Flags::NSZ),
        ("approx-func-fp-math", ir::Flags::AFN),
    ];
    implied
        .into_iter()
        .filter(|(key, _)| attributes.get(key) == Some("true"))
        .map(|(_, flags)| flags)
        .collect()
}

/// The denormals that a function's attributes allow to be flushed.
pub(in crate::lower) fn denormal_attributes(attributes: &Attributes) -> Flags {
    let flushes = |mode: &str| ["preserve", "positive", "dynamic"].iter().any(|word| mode.contains(word));
    // LLVM 23 writes `denormal_fpenv(ieee, float: preservesign)`.
    let (others, single) = match attributes.get("denormal_fpenv") {
        Some(modes) => modes.split_once("float").map_or((Some(modes), None), |(a, b)| (Some(a), Some(b))),
        None => (attributes.get("denormal-fp-math"), attributes.get("denormal-fp-math-f32")),
    };
    let mut flags = Flags::empty();
    flags.set(Flags::FLUSH_OTHERS, others.is_some_and(flushes));
    flags.set(Flags::FLUSH_SINGLE, single.or(others).is_some_and(flushes));
    flags
}

/// What an `s.setreg` can do to float results, if that is all it does. `field` is its first argument.
pub(in crate::lower) fn mode_field(field: u128) -> Option<Flags> {
    const MODE: u128 = 1;
    let (register, first_bit, more_bits) = (field & 63, field >> 6 & 31, field >> 11 & 31);
    let effect = |bit| MODE_FIELDS.iter().find(|(bits, _)| bits.contains(&bit)).map(|&(_, flags)| flags);
    (first_bit..=first_bit + more_bits).map(effect).collect::<Option<_>>().filter(|_| register == MODE)
}

/// What the writes to MODE in some functions can do to float results.
///
/// A compiler may move arithmetic across such a write, so each is taken to apply everywhere.
pub(in crate::lower) fn mode_changes(module: &Module, functions: &[FuncId]) -> Flags {
    let change = |call: &ir::Call| match (module.intrinsic(call), call.as_asm()) {
        (Some("llvm.set.rounding"), _) => Some(Flags::APPROXIMATE),
        (Some("llvm.amdgcn.s.setreg"), _) => mode_field(module.as_uint(call.args.first()?.value)?),
        (_, Some(asm)) => {
            let writers = MODE_WRITERS.iter().filter(|(mnemonic, _)| asm.text.contains(mnemonic));
            Some(writers.map(|&(_, flags)| flags).collect())
        }
        _ => None,
    };
    functions.iter().flat_map(|&id| module[id].calls()).filter_map(|(_, call)| change(call)).collect()
}

/// The functions that can run when `root` does: itself, those that it calls, those whose address it
/// can obtain from a constant or a variable's initializer, and so on from each of them.
pub(in crate::lower) fn reachable(module: &Module, root: FuncId) -> Vec<FuncId> {
    let (mut functions, mut constants, mut found) = (vec![root], Vec::new(), Vec::new());
    let (mut seen_functions, mut seen_constants) = (FxHashSet::default(), FxHashSet::default());
    while let Some(id) = functions.pop() {
        let function = &module[id];
        if function.is_declaration() || !seen_functions.insert(id) {
            continue;
        }
        found.push(id);
        functions.extend(function.calls().filter_map(|(_, call)| call.direct_callee()));
        for inst in function.insts() {
            function[inst].op.for_each_operand(|operand| constants.extend(operand.as_const()));
        }
        while let Some(constant) = constants.pop() {
            match &module[constant].kind {
                Const::Int(_) | Const::Float(_) => {}
                _ if !seen_constants.insert(constant) => {}
                Const::Function(other) => functions.push(*other),
                Const::Global(global) => constants.extend(module[*global].initializer),
                Const::Aggregate(members) => constants.extend(members),
                Const::Expr(op, _) => op.for_each_operand(|operand| constants.extend(operand.as_const())),
                _ => {}
            }
        }
    }
    found
}
