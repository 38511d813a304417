//! A compiler's options can allow what the IR alone does not, such as fusing a multiply and an add. The
//! reference has to allow the same, so they are written into the module that it runs.

use std::borrow::Cow;

use wavecheck_case::{Subject, option_parts};
use wavecheck_ir::{Attribute, Flags, Module, Op};

/// Each option of `llc`, and the function attribute that means the same.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("enable-unsafe-fp-math", "unsafe-fp-math"),
    ("enable-no-nans-fp-math", "no-nans-fp-math"),
    ("enable-no-infs-fp-math", "no-infs-fp-math"),
    ("enable-no-signed-zeros-fp-math", "no-signed-zeros-fp-math"),
    ("enable-approx-func-fp-math", "approx-func-fp-math"),
    ("denormal-fp-math", "denormal-fp-math"),
    ("denormal-fp-math-f32", "denormal-fp-math-f32"),
];

pub(crate) fn with_float_options<'a>(subject: &Subject, module: &'a Module) -> Cow<'a, Module> {
    let mut module = Cow::Borrowed(module);
    let words = Vec::from_iter(subject.compiler_options.iter().chain(&subject.header.flags.options));
    for (position, word) in words.iter().enumerate() {
        let Some((name, value)) = option_parts(word) else { continue };
        let next = words.get(position + 1).map(|next| next.as_str()).filter(|next| !next.starts_with('-'));
        let value = match value.or(next) {
            None | Some("1") => "true",
            Some(value) => value,
        };
        if let Some((_, attribute)) = ATTRIBUTES.iter().find(|(option, _)| *option == name) {
            // As in `llc`, a function's own attribute wins.
            let functions = module.to_mut().functions.values_mut().filter(|it| !it.attrs.has(attribute));
            functions.for_each(|function| function.attrs.set(Attribute::string(attribute, value)));
        } else if (name, value) == ("fp-contract", "fast") {
            allow_contraction(module.to_mut());
        }
    }
    module
}

fn allow_contraction(module: &mut Module) {
    for function in module.functions.values_mut() {
        for inst in Vec::from_iter(function.insts()) {
            if matches!(function[inst].op, Op::Binary { op, .. } if op.is_float() && op.keyword() != "fdiv") {
                function[inst].flags |= Flags::CONTRACT;
            }
        }
    }
}
