//! A module decoded for checking: the registers that each instruction touches, and control flow.

pub(crate) mod bitwise;
mod cfg;
mod hardware;
mod links;
mod msb;
mod scratch;
mod step;

use std::collections::BTreeSet;

use wavecheck_findings::Rule;
use wavecheck_isa::{Features, InvalidInst, Kernel, LdsCopy, Machine, Module, Opcode};

pub(crate) use cfg::{Block, Flow, in_reverse_post_order};
pub(crate) use hardware::HardwareField;
pub(crate) use links::function_starting_at;
pub(crate) use scratch::{SCRATCH_RESOURCE, Scratch, descriptor_dword};
pub(crate) use step::{Step, Use};

use crate::Violation;
use crate::facts::{Facts, FunctionFacts, Undefined};
use crate::graph::Graph;

pub(crate) struct Program<'a> {
    pub module: &'a Module,
    pub machine: Machine,
    /// One for each of the module's instructions.
    pub steps: Vec<Step<'a>>,
    /// One for each of the module's functions.
    pub routines: Vec<Routine<'a>>,
    /// From each function to those whose addresses it computes.
    pub mentions: Graph,
}

pub(crate) struct Routine<'a> {
    pub kernel: Option<&'a Kernel>,
    /// The reachable blocks in reverse post-order. Empty if the function cannot be followed.
    pub blocks: Vec<Block>,
    pub facts: FunctionFacts,
    /// Whether hardware launches it though it has no descriptor, so that its inputs are not known.
    /// Shaders are like this, and so are kernels for any OS but HSA.
    pub is_bare_entry: bool,
    pub scratch: Scratch,
    /// Whether it builds its own scratch descriptor; see [`descriptor_dword`].
    pub builds_descriptor: bool,
    /// Whether it names a function that has no instructions.
    pub names_empty_function: bool,
    /// The VGPRs of which it, or a function that it can reach, writes just a half. A caller may keep the other.
    pub half_written: BTreeSet<u16>,
}

impl<'a> Program<'a> {
    pub fn decode(module: &'a Module, facts: &Facts, violations: &mut Vec<Violation>) -> Self {
        let mut steps: Vec<Step> = module.insts.iter().map(|inst| Step::new(module, inst)).collect();
        let mut kernels = vec![None; module.functions.len()];
        module.kernels.iter().for_each(|kernel| kernels[kernel.function] = Some(kernel));
        let has_other_wave =
            |kernel: &Kernel| kernel.descriptor.wavefront_size32 != (module.machine.lanes() == 32);
        let mixes_waves = module.kernels.iter().any(has_other_wave);
        let mut routines = Vec::new();
        for ((function, kernel), names_empty_function) in
            module.functions.iter().zip(kernels).zip(links::names_empty_function(module))
        {
            let insts = function.insts.clone();
            let may_have_other_wave = kernel.map_or(mixes_waves, has_other_wave);
            let invalid = insts
                .clone()
                .filter(|&inst| !check_encoding(module, inst, may_have_other_wave, violations))
                .count();
            let entry = kernel.map_or(insts.start, |kernel| kernel.entry);
            let mut blocks =
                if invalid == 0 { cfg::build(module, &mut steps, insts.clone(), entry) } else { Vec::new() };
            if module.machine.has(Features::VGPR_MSB)
                && !msb::resolve(module, &mut steps, &blocks, violations)
            {
                blocks.clear();
            }
            let (steps, mut facts) = (&steps[insts], facts.of(&function.name));
            // Only the IR names conventions, and PAL's shaders have several.
            facts.code.has_unusual_calls |=
                facts.code.undefined == Undefined::Unknown && module.has_pal_metadata;
            let never_returns = steps.iter().all(|step| step.flow != Flow::Leave);
            let halves = steps.iter().flat_map(Step::writes).filter(|access| access.reg.half.is_some());
            routines.push(Routine {
                kernel,
                blocks,
                facts,
                is_bare_entry: kernel.is_none() && facts.is_entry.unwrap_or(never_returns),
                scratch: Scratch::shown(module, steps, kernel),
                builds_descriptor: scratch::builds_descriptor(module, steps),
                names_empty_function,
                half_written: halves.filter(|_| kernel.is_none()).map(|access| access.reg.index).collect(),
            });
        }
        let mut program =
            Self { module, machine: module.machine, steps, routines, mentions: links::mentions(module) };
        program.share_between_relatives();
        program
    }

    /// Completes what each function shows of itself with what the functions linked to it show.
    fn share_between_relatives(&mut self) {
        let shown = self.routines.iter().map(|routine| routine.scratch).collect();
        let scratch = self.mentions.undirected().over_reach(shown, |a, b| *a.max(b));
        let own = self.routines.iter_mut().map(|routine| std::mem::take(&mut routine.half_written)).collect();
        let half_written = self.mentions.over_reach(own, |a: &BTreeSet<u16>, b| a | b);
        for ((routine, scratch), half_written) in self.routines.iter_mut().zip(scratch).zip(half_written) {
            routine.scratch = scratch;
            routine.half_written = if routine.kernel.is_none() { half_written } else { BTreeSet::new() };
        }
    }

    pub fn line(&self, inst: usize) -> u32 {
        self.module.insts[inst].line
    }

    /// Whether an instruction comes from inline asm.
    pub fn is_in_asm(&self, inst: usize) -> bool {
        self.module.asm_region_of(inst).is_some()
    }

    /// With the suffix of DPP or SDWA, and the `lds` of a buffer's copy, since rules depend on those.
    pub fn mnemonic(&self, inst: usize) -> String {
        let Step { inst, info, .. } = &self.steps[inst];
        let suffix = match inst.opcode {
            Opcode::Probe => return "the probe".into(),
            Opcode::LdsCopy(LdsCopy::BufferLoad, _) => " .. lds",
            _ if inst.mods.dpp.is_some() => "_dpp",
            _ if inst.mods.sdwa.is_some() => "_sdwa",
            _ => "",
        };
        format!("{}{suffix}", info.mnemonic(self.machine.target))
    }
}

/// Reports an operand that cannot be encoded, and says whether the instruction can be analysed.
fn check_encoding(
    module: &Module,
    index: usize,
    may_have_other_wave: bool,
    violations: &mut Vec<Violation>,
) -> bool {
    let inst = &module.insts[index];
    if inst.opcode == Opcode::Unknown {
        // Reproducers of branch bugs fill the distance with zeros, which are not meant to do anything.
        let unknown = inst.operands[0].imm().and_then(|index| module.unknown.get(index as usize));
        return unknown.is_some_and(|unknown| unknown.name == ".space");
    }
    let Err(error) = inst.check(module.machine) else { return true };
    // A module has one wave size here, so the masks of a function at the other size look wrong.
    if matches!(error, InvalidInst::Width(..)) && may_have_other_wave {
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
