//! A module decoded for checking: the registers that each instruction touches, and control flow.

pub(crate) mod bitwise;
mod cfg;
mod msb;
mod step;

use std::collections::BTreeSet;

use wavecheck_findings::Rule;
use wavecheck_isa::{InvalidInst, Kernel, Machine, Module, Opcode, Space, Target};

pub(crate) use cfg::{Block, Flow, in_reverse_post_order};
pub(crate) use step::{Step, Use};

use crate::Violation;

pub(crate) struct Program<'a> {
    pub module: &'a Module,
    pub machine: Machine,
    /// What the stack pointer counts for each byte of one lane: 1, or the wave size if the stack is a buffer.
    pub stack_scale: i64,
    /// One for each of the module's instructions.
    pub steps: Vec<Step<'a>>,
    /// One for each of the module's functions.
    pub routines: Vec<Routine<'a>>,
    /// The VGPRs of which some callable function writes just a half. A caller may keep the other.
    pub half_written: BTreeSet<u16>,
}

pub(crate) struct Routine<'a> {
    pub kernel: Option<&'a Kernel>,
    /// The reachable blocks in reverse post-order. Empty if the function cannot be followed.
    pub blocks: Vec<Block>,
}

impl<'a> Program<'a> {
    pub fn decode(module: &'a Module, violations: &mut Vec<Violation>) -> Self {
        let mut steps: Vec<Step> = module.insts.iter().map(|inst| Step::new(module, inst)).collect();
        let mut kernels = vec![None; module.functions.len()];
        module.kernels.iter().for_each(|kernel| kernels[kernel.function] = Some(kernel));
        let mut routines = Vec::new();
        for (function, kernel) in module.functions.iter().zip(kernels) {
            let insts = function.insts.clone();
            let invalid = insts.clone().filter(|&inst| !check_encoding(module, inst, violations)).count();
            let entry = kernel.map_or(insts.start, |kernel| kernel.entry);
            let mut blocks =
                if invalid == 0 { cfg::build(module, &mut steps, insts, entry) } else { Vec::new() };
            if module.machine.target == Target::Gfx1250
                && !msb::resolve(module, &mut steps, &blocks, violations)
            {
                blocks.clear();
            }
            routines.push(Routine { kernel, blocks });
        }
        let is_flat = module.machine.facts().architected_flat_scratch
            || steps.iter().any(|step| step.opcode().space() == Some(Space::Scratch));
        let stack_scale = if is_flat { 1 } else { module.machine.lanes().into() };
        let callees = module.functions.iter().zip(&routines).filter(|(_, routine)| routine.kernel.is_none());
        let writes = callees.flat_map(|(function, _)| &steps[function.insts.clone()]).flat_map(Step::writes);
        let half_written =
            writes.filter(|access| access.reg.half.is_some()).map(|access| access.reg.index).collect();
        Self { module, machine: module.machine, stack_scale, steps, routines, half_written }
    }

    pub fn line(&self, inst: usize) -> u32 {
        self.module.insts[inst].line
    }

    pub fn mnemonic(&self, inst: usize) -> &'static str {
        let step = &self.steps[inst];
        if step.opcode() == Opcode::Probe { "the probe" } else { step.info.mnemonic(self.machine.target) }
    }
}

/// Reports an operand that cannot be encoded, and says whether the instruction can be analysed.
fn check_encoding(module: &Module, index: usize, violations: &mut Vec<Violation>) -> bool {
    let inst = &module.insts[index];
    if inst.opcode == Opcode::Unknown {
        // Reproducers of branch bugs fill the distance with zeros, which are not meant to do anything.
        let unknown = inst.operands[0].imm().and_then(|index| module.unknown.get(index as usize));
        return unknown.is_some_and(|unknown| unknown.name == ".space");
    }
    let Err(error) = inst.check(module.machine) else { return true };
    // A module has one wave size here, so the masks of a function at the other size look wrong.
    let mut waves = module.kernels.iter().map(|kernel| kernel.descriptor.wavefront_size32);
    if matches!(error, InvalidInst::Width(..)) && waves.any(|is_32| is_32 != (module.machine.lanes() == 32)) {
        return false;
    }
    let is_misaligned = matches!(error, InvalidInst::Misaligned(..));
    let rule = match (is_misaligned, matches!(inst.opcode, Opcode::Matrix(_))) {
        (true, true) => Rule::MisalignedMatrixTuple,
        (true, false) => Rule::MisalignedTuple,
        (false, true) => Rule::UnencodableMatrix,
        (false, false) => Rule::Unencodable,
    };
    let message = format!("{}: {error}", inst.opcode.mnemonic(module.machine.target));
    violations.push(Violation::at(module, index, rule, message));
    is_misaligned
}
