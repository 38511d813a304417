//! The passes on physical instructions, and emission.
//!
//! Each function becomes a [`Code`], into which the passes insert what the hardware leaves to software:
//! workarounds for errata, waits, then hazard gaps, then on CDNA5 the high bits of register numbers. Register and stack counts
//! are then gathered over the call graph, and each entry point is held to its launch contract.

mod arguments;
mod code;
mod contract;
mod data;
mod descriptor;
mod errata;
mod hazards;
mod input;
mod layout;
mod pal;
mod text;
mod usage;
mod vgpr_msb;
mod waits;

use wavecheck_ir::Module;
use wavecheck_isa::Machine;

use crate::Error;
use crate::passes::Budgets;
pub use arguments::argument_layout;
use code::Code;
pub use input::{Block, Entry, Function, Inputs, Item};

/// A module's assembly, and what its author should know.
#[derive(Debug, Default)]
pub struct Emitted {
    pub assembly: String,
    pub warnings: Vec<String>,
    pub remarks: Vec<String>,
}

pub fn emit(
    module: &Module,
    machine: Machine,
    functions: Vec<Function>,
    budgets: &Budgets,
) -> Result<Emitted, Error> {
    let mut codes = Vec::with_capacity(functions.len());
    for function in functions {
        let name = &module[function.id].name;
        let mut code = Code::new(module, machine, function);
        errata::work_around(&mut code);
        waits::insert(&mut code);
        hazards::insert(&mut code);
        vgpr_msb::insert(&mut code).map_err(|error| error.in_function(name))?;
        codes.push(code);
    }
    let mut emitted = Emitted { warnings: budgets.warnings(module), ..Emitted::default() };
    let usages = usage::over_call_graph(&codes, &budgets.calls);
    let mut launches = Vec::new();
    for code in &codes {
        let launch = contract::launch(module, code, &usages, budgets, &mut emitted);
        launches.push(launch.map_err(|error| error.in_function(&module[code.id].name))?);
    }
    emitted.assembly = text::module(module, machine, &codes, &launches)?;
    Ok(emitted)
}
