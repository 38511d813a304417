//! The IR passes, and the register budgets that they serve.

mod agpr_demand;
mod call_graphs;
mod inreg;
mod pin_lowering;
mod split;

use wavecheck_codegen::{Error, passes};
use wavecheck_ir::Module;
use wavecheck_isa::{self as isa, KernelMetadata, Machine};

/// A module after one pass, and the pass's warnings.
fn try_pass(name: &str, ir: &str, machine: impl Into<Machine>) -> Result<(Module, Vec<String>), Error> {
    let mut module = wavecheck_ir::parse(ir).unwrap_or_else(|error| panic!("{error}\n{ir}"));
    let warnings = passes::run(name, &mut module, machine.into())?;
    wavecheck_ir::validate(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    Ok((module, warnings))
}

fn pass(name: &str, ir: &str, machine: impl Into<Machine>) -> Module {
    try_pass(name, ir, machine).unwrap().0
}

fn agpr_alloc(module: &Module, function: &str) -> Option<(u32, Option<u32>)> {
    module[module.function_named(function).unwrap()].attrs.int_pair("amdgpu-agpr-alloc")
}

fn kernels(assembly: &str) -> Vec<KernelMetadata> {
    isa::parse(assembly, None).unwrap().kernels.into_iter().map(|kernel| kernel.metadata.unwrap()).collect()
}

fn dwords_type(dwords: u32) -> String {
    if dwords == 1 { "i32".into() } else { format!("<{dwords} x i32>") }
}
