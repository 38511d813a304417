//! Passes on LLVM IR, and the register budgets that follow from it.

mod agpr_alloc;
mod asm_demand;
mod budgets;
pub(crate) mod flat_atomics;
mod inreg;
mod pin_locals;
mod vector_needs;

use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_isa::budget::CURRENT_LLVM;

use crate::{Error, ErrorKind};
pub(crate) use budgets::Budgets;
pub(crate) use wavecheck_passes::{Calls, pins, request};

/// The passes that [`run`] knows.
pub const NAMES: [&str; 5] = ["agpr-alloc", "inreg", "inreg-trivial", "pin-locals", "pins-to-asm"];

/// Runs one pass on a valid module, and gives its warnings.
pub fn run(name: &str, module: &mut Module, machine: Machine) -> Result<Vec<String>, Error> {
    match name {
        "agpr-alloc" => agpr_alloc::run(module, machine),
        "inreg" => inreg::run(module, machine, inreg::Evidence::Analysis),
        "inreg-trivial" => inreg::run(module, machine, inreg::Evidence::Trivial),
        "pin-locals" => return pin_locals::run(module),
        "pins-to-asm" => return Ok(wavecheck_passes::pins_to_asm(module, machine, CURRENT_LLVM)),
        _ => {
            let message = format!("unknown pass `{name}`; the passes are {}", NAMES.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    }
    Ok(Vec::new())
}
