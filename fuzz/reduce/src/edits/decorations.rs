//! Edits that remove metadata, attributes and flags.

use wavecheck_ir::{Attributes, Flags, Module};

use super::functions::{edit_calls_to, has_editable_signature};
use super::{Edit, sites};

/// Attributes that the interpreter does not hold every function to.
const UNCHECKED_PROMISES: [&str; 8] =
    ["noalias", "readonly", "readnone", "writeonly", "dereferenceable", "align", "captures", "memory"];

/// Removes all of those, since a later edit could break one unnoticed and make the compiler right.
pub(super) fn drop_promises(_: &Module) -> Vec<Edit> {
    let drop = |module: &mut Module| {
        for function in module.functions.values_mut().filter(|function| !function.blocks().is_empty()) {
            let params = function.params.iter_mut().map(|param| &mut param.attrs);
            for attrs in params.chain([&mut function.attrs]) {
                UNCHECKED_PROMISES.iter().for_each(|name| attrs.remove(name));
            }
        }
    };
    vec![Box::new(drop)]
}

pub(super) fn strip_metadata(_: &Module) -> Vec<Edit> {
    vec![Box::new(strip_attachments), Box::new(strip_preamble)]
}

pub(crate) fn without_metadata(module: &mut Module) {
    strip_attachments(module);
    strip_preamble(module);
}

fn strip_attachments(module: &mut Module) {
    module.metadata.clear();
    module.named_metadata = Default::default();
    module.globals.values_mut().for_each(|global| global.metadata = Default::default());
    for function in module.functions.values_mut() {
        function.metadata = Default::default();
        for inst in function.insts().collect::<Vec<_>>() {
            (function[inst].metadata, function[inst].debug_records) = Default::default();
        }
    }
}

fn strip_preamble(module: &mut Module) {
    (module.source_filename, module.data_layout) = (None, None);
}

/// Removes each attribute of a function, and the attributes and flags of each parameter and instruction.
pub(super) fn remove(module: &Module) -> Vec<Edit> {
    let is_editable = has_editable_signature(module);
    let mut edits: Vec<Edit> = Vec::new();
    for (id, function) in module.functions.iter() {
        for name in function.attrs.iter().map(|attribute| attribute.name().to_owned()) {
            edits.push(Box::new(move |module| module[id].attrs.remove(&name)));
        }
        let is_decorated = |&position: &usize| !function.params[position].attrs.is_empty();
        for position in (0..function.params.len()).filter(|n| is_editable(id) && is_decorated(n)) {
            edits.push(Box::new(move |module| {
                module[id].params[position].attrs = Attributes::default();
                edit_calls_to(module, id, |args| {
                    args.get_mut(position).into_iter().for_each(|arg| arg.attrs = Attributes::default());
                });
            }));
        }
    }
    for (id, function, inst) in sites(module) {
        if !function[inst].flags.is_empty() {
            edits.push(Box::new(move |module| module[id][inst].flags = Flags::empty()));
        }
        if function[inst].as_call().is_some_and(|call| !call.attrs.is_empty() || !call.ret_attrs.is_empty()) {
            edits.push(Box::new(move |module| {
                if let Some(call) = module[id][inst].as_call_mut() {
                    call.attrs = Attributes::default();
                    // Caller and callee have to agree on where the result is.
                    if !call.ret_attrs.has("inreg") {
                        call.ret_attrs = Attributes::default();
                    }
                }
            }));
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_definitions_lose_their_promises() {
        let text = "declare void @f(ptr readonly)
            define void @g(ptr noalias readonly inreg %p) nounwind memory(read) {\n ret void\n}";
        let mut module = wavecheck_ir::parse(text).unwrap();
        drop_promises(&module).iter().for_each(|edit| edit(&mut module));
        let text = module.to_string();
        let counts =
            ["readonly", "noalias", "memory", "inreg", "nounwind"].map(|name| text.matches(name).count());
        assert_eq!(counts, [1, 0, 0, 1, 1], "{text}");
    }
}
