//! Decides whether a compiler was within its rights to refuse a program.

use wavecheck_codegen::passes::request;
use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_isa::budget::{Ceilings, llvm_ceilings};

use crate::constraints::{asm_calls, has_divergent_scalar_operand, place};

/// Words with which LLVM blames the program for something other than its asm operands' registers.
const PROGRAM_AT_FAULT: [&str; 12] = [
    "exceeds limit",
    "unsupported",
    "not supported",
    "not yet implemented",
    "invalid operand for inline asm constraint",
    "invalid operand in inline asm",
    "invalid operand number",
    "constraint 'n' expects",
    "can't parse",
    "requires an immediate",
    "non-hsa intrinsic",
    "without hsa target",
];

/// Why the program is to blame for this refusal by an LLVM, if it may be.
pub(crate) fn justification(
    module: &Module,
    machine: Machine,
    llvm_major: u32,
    message: &str,
) -> Option<String> {
    let message = message.to_lowercase();
    if PROGRAM_AT_FAULT.iter().any(|words| message.contains(words)) {
        return Some("it is past a limit of the compiler or the target".into());
    }
    if has_divergent_scalar_operand(module) && message.contains("sgpr") {
        return Some("an asm operand that must be in SGPRs may differ between lanes".into());
    }
    module.definitions().find_map(|(_, function)| {
        let room = llvm_ceilings(machine, llvm_major, &request(function));
        asm_calls(function).find_map(|(inst, ..)| {
            let why = place(module, function, inst, machine.target, room).err()?;
            let Ceilings { sgprs, vgprs, agprs } = room;
            let line = function[inst].line;
            Some(format!(
                "in the asm on line {line}, {why} among {vgprs} VGPRs, {agprs} AGPRs and {sgprs} SGPRs"
            ))
        })
    })
}
