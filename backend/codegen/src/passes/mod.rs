//! Passes on LLVM IR, and the register budgets that follow from it.

mod agpr_alloc;
mod asm_demand;
mod budgets;
mod calls;
mod inreg;
mod pin_locals;
mod pins;
mod pins_to_asm;
mod vector_needs;

use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_isa::budget::CURRENT_LLVM;

use crate::{Error, ErrorKind};
pub(crate) use budgets::Budgets;
pub use budgets::request;
pub(crate) use calls::Calls;
pub use pins::drop_pins;

/// The passes that [`run`] knows.
pub const NAMES: [&str; 5] = ["agpr-alloc", "inreg", "inreg-trivial", "pin-locals", "pins-to-asm"];

/// Runs one pass on a valid module, and gives its warnings.
pub fn run(name: &str, module: &mut Module, machine: Machine) -> Result<Vec<String>, Error> {
    match name {
        "agpr-alloc" => agpr_alloc::run(module, machine),
        "inreg" => inreg::run(module, machine, inreg::Evidence::Analysis),
        "inreg-trivial" => inreg::run(module, machine, inreg::Evidence::Trivial),
        "pin-locals" => return pin_locals::run(module),
        "pins-to-asm" => return Ok(pins_to_asm::run(module, machine, CURRENT_LLVM)),
        _ => {
            let message = format!("unknown pass `{name}`; the passes are {}", NAMES.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    }
    Ok(Vec::new())
}

/// Rewrites each pin that this version of LLVM can honour as inline asm, and drops the others.
pub fn pins_to_asm(module: &mut Module, machine: Machine, llvm_major: u32) {
    pins_to_asm::run(module, machine, llvm_major);
}
