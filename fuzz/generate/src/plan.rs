//! The choices that hold for a whole case. Each group of them has its own bytes.

use std::ops::Range;

use arbitrary::Unstructured;
use wavecheck_isa::{Arch, Machine, Target};

use crate::dice::Dice;
use crate::families::Mix;
use crate::registers::Attributes;
use crate::{Config, Feature, Features, Flags, Passes, Profile};

pub struct Plan {
    pub machine: Machine,
    pub llvm_major: u32,
    pub flags: Flags,
    pub passes: Passes,
    pub block: [u32; 3],
    pub groups: u32,
    pub input_seed: u64,
    pub mix: Mix,
    /// The share of statements that work only on uniform values.
    pub uniform_percent: u32,
    /// Features that the case does without.
    omitted: Features,
    /// The kernel's attributes.
    pub attributes: Attributes,
}

impl Plan {
    /// How many bytes [`Self::take`] consumes.
    pub const BYTES: usize = 6 * Dice::BYTES;
    /// The bytes that choose the machine, and the flags.
    pub const COMPILER_BYTES: [Range<usize>; 2] = [0..Dice::BYTES, 2 * Dice::BYTES..3 * Dice::BYTES];
    /// The most threads in a launch.
    pub const MAX_THREADS: u32 = 256;

    pub fn take(bytes: &mut Unstructured, config: &Config) -> Self {
        let machine = choose_machine(&mut Dice::take(bytes), config);
        let mut dice = Dice::take(bytes);
        let mix = Mix::choose(&mut dice, &config.profiles);
        let uniform_percent = dice.pick(&[5, 20, 20, 35, 70]);
        let mut dice = Dice::take(bytes);
        let (flags, passes) = (choose_flags(&mut dice), choose_passes(&mut dice, &mix));
        let omitted = choose_omissions(&mut dice, flags);
        let (block, groups) = choose_launch(&mut Dice::take(bytes), machine, &mix);
        let attributes = Attributes::for_kernel(
            &mut Dice::take(bytes),
            machine,
            block[0] * block[1],
            &mix,
            config.llvm_major,
        );
        Self {
            machine,
            llvm_major: config.llvm_major,
            flags,
            passes,
            block,
            groups,
            input_seed: Dice::take(bytes).bits() >> 32,
            mix,
            uniform_percent,
            omitted,
            attributes,
        }
    }

    pub fn allows(&self, feature: Feature) -> bool {
        !self.omitted.contains(feature)
    }

    /// The threads in a workgroup.
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }
}

/// Draws an architecture first, so that one with many processors gets no more cases than another.
fn choose_machine(dice: &mut Dice, config: &Config) -> Machine {
    let targets = if config.targets.is_empty() { &Target::ALL } else { &config.targets[..] };
    let of = |arch: Arch| targets.iter().copied().filter(move |target| target.arch() == arch);
    let archs = Target::EXEMPLARS.map(Target::arch).into_iter().filter(|&arch| of(arch).next().is_some());
    let arch = dice.pick(&Vec::from_iter(archs));
    let target = dice.pick(&Vec::from_iter(of(arch)));
    let waves = target.facts().waves;
    Machine { target, wave: if dice.percent(30) { waves[waves.len() - 1] } else { waves[0] } }
}

fn choose_flags(dice: &mut Dice) -> Flags {
    Flags {
        opt_level: dice.pick(&[0, 1, 2, 2, 2, 2, 3, 3]),
        global_isel: dice.percent(15),
        verify_machine_code: dice.percent(15),
        pins_as_asm: dice.percent(75),
    }
}

/// A compiler that stops at one feature shows nothing about the rest of the case. So the features
/// that often stop LLVM are in only some cases, though every combination stays possible.
fn choose_omissions(dice: &mut Dice, flags: Flags) -> Features {
    use Feature::*;
    const STOP_GLOBAL_ISEL: &[Feature] = &[
        BFloat,
        AsmComputedSgpr,
        Inreg,
        BooleanPhi,
        Switch,
        Unstructured,
        MultiExitLoop,
        Irreducible,
        EarlyReturn,
    ];
    let chances: [(&[Feature], u32); 4] = [
        (&[AsmOverBudget, AsmInvalid], 95),
        (&[Inreg], 60),
        (&[AsmComputedSgpr], 80),
        (STOP_GLOBAL_ISEL, if flags.global_isel { 85 } else { 0 }),
    ];
    chances
        .into_iter()
        .filter(|&(_, chance)| dice.percent(chance))
        .flat_map(|(group, _)| group)
        .copied()
        .collect()
}

fn choose_passes(dice: &mut Dice, mix: &Mix) -> Passes {
    const EMBEDDED: [&str; 4] = ["agpr-alloc", "inreg", "inreg-trivial", "agpr-alloc,inreg"];
    let has_contracts = mix.has(Profile::Calls) || mix.has(Profile::Asm);
    let llvm = match dice.below(20) {
        0..=1 => Some("amdgpu-attributor"),
        2..=3 if has_contracts => Some("amdgpu-attributor"),
        4..=5 => Some(dice.pick(&["default<O1>", "default<O2>", "default<O3>"])),
        _ => None,
    };
    Passes { llvm, embedded: (has_contracts && dice.flip()).then(|| dice.pick(&EMBEDDED)) }
}

/// Most launches are one wave, since the oracles' time grows with the number of waves.
fn choose_launch(dice: &mut Dice, machine: Machine, mix: &Mix) -> ([u32; 3], u32) {
    let lanes = machine.lanes();
    match dice.below(20) {
        0..=2 => ([2 * lanes, 1, 1], 1),
        3 => ([16, lanes / 8, 1], 1),
        4 => ([lanes, 1, 1], 2),
        5 if !mix.has(Profile::Matrix) => ([dice.range(lanes / 2..=2 * lanes), 1, 1], 1),
        6 if dice.percent(25) => ([Plan::MAX_THREADS / 2, 1, 1], 2),
        _ => ([lanes, 1, 1], 1),
    }
}
