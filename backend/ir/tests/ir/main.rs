mod analysis;
mod asm;
mod model;
mod refusals;
mod syntax;

use wavecheck_ir::{BlockId, Function, Module, Value};

fn valid(text: &str) -> Module {
    let module = wavecheck_ir::parse(text).unwrap_or_else(|error| panic!("{error}"));
    wavecheck_ir::validate(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

fn first_definition(module: &Module) -> &Function {
    module.definitions().next().unwrap().1
}

fn value(function: &Function, name: &str) -> Value {
    function.insts().find(|&inst| function[inst].name.as_deref() == Some(name)).unwrap().into()
}

fn block(function: &Function, name: &str) -> BlockId {
    *function.blocks().iter().find(|&&block| function[block].name.as_deref() == Some(name)).unwrap()
}
