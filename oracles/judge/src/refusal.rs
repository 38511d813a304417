//! Decides whether a compiler was within its rights to refuse a program.

use wavecheck_case::constraints::{asm_calls, has_divergent_scalar_operand, place};
use wavecheck_case::{Compiler, Flags, Job, PinLowering, Promise, Subject};
use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_isa::budget::{CURRENT_LLVM, Ceilings, llvm_ceilings};
use wavecheck_passes::request;

use crate::limitations::limitation;

/// Why the program, and not the compiler, may be to blame for this refusal.
pub(crate) fn justification(subject: &Subject, compiler: &dyn Compiler, message: &str) -> Option<String> {
    let Subject { module, machine, header, .. } = subject;
    let major = match (compiler.llvm_major(), header.promise) {
        (Some(major), _) => major,
        // What the generator means to fit any LLVM has to fit every other compiler too.
        (None, Some(Promise::Compiles)) => CURRENT_LLVM,
        (None, _) => return Some("its register budgets are its own".into()),
    };
    match module {
        _ if !machine.target.is_modelled() && message.contains("regist") => {
            Some("wavecheck does not know how many registers the target has".into())
        }
        _ if header.flags.limits_registers() && message.contains("regist") => {
            Some("an option leaves it only a few registers".into())
        }
        // The generators keep clear of every limitation.
        Ok(module)
            if header.promise.is_none()
                && let Some(what) = limitation(module, message) =>
        {
            Some(what.into())
        }
        Ok(module) => excess(module, *machine, major, message).or_else(|| {
            compiles_without_pins(subject, compiler, message)
                .then(|| "its pins, rewritten as asm, leave too few registers".into())
        }),
        Err(_) => message.contains("regist").then(|| "we cannot read the IR to tell whether it fits".into()),
    }
}

/// A pin must never fail a compilation, so a shortage that our own rewriting causes is ours.
fn compiles_without_pins(subject: &Subject, compiler: &dyn Compiler, message: &str) -> bool {
    let job = subject.job();
    let is_shortage = message.contains("registers") || message.contains("enough VGPRs");
    let flags = Flags { pins: PinLowering::Drop, ..job.flags.clone() };
    let unpinned = Job { flags: &flags, assemble: false, ..job };
    let input = |job: &Job| compiler.llc_command(job).map(|command| command.input);
    is_shortage && input(&job) != input(&unpinned) && compiler.compile(&unpinned).is_ok()
}

/// What the program asks for that this LLVM need not give.
fn excess(module: &Module, machine: Machine, llvm_major: u32, message: &str) -> Option<String> {
    if has_divergent_scalar_operand(module) && message.to_lowercase().contains("sgpr") {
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
