//! The choices that hold for a whole case. Each group of them has its own bytes.

use std::ops::Range;

use arbitrary::Unstructured;
use wavecheck_case::Flags;
use wavecheck_ir::CallingConv;
use wavecheck_isa::{Arch, Machine, Mem, Opcode, Target};

use crate::dice::Dice;
use crate::families::Mix;
use crate::registers::Attributes;
use crate::{Config, Feature, Features, Host, Profile, flags};

/// The function in which statements start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Kernel,
    Shader(CallingConv),
    /// A copy of a user's function, of whose launch nothing is known.
    Mutant,
}

pub struct Plan {
    pub machine: Machine,
    pub llvm_major: u32,
    pub flags: Flags,
    pub entry: Entry,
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
    /// Those that choose how often each kind of statement occurs.
    pub const MIX_BYTES: Range<usize> = Dice::BYTES..2 * Dice::BYTES;
    /// The most threads in a launch.
    pub const MAX_THREADS: u32 = 256;

    pub fn take(bytes: &mut Unstructured, config: &Config) -> Self {
        let machine = choose_machine(&mut Dice::take(bytes), config);
        let mut dice = Dice::take(bytes);
        let mix = Mix::choose(&mut dice, &config.profiles);
        let uniform_percent = dice.pick(&[5, 20, 20, 35, 70]);
        let mut dice = Dice::take(bytes);
        let flags = flags::choose(&mut dice, machine.target, config);
        let entry = choose_entry(&mut dice, machine.target, config);
        let omitted = choose_omissions(&mut dice, &flags, entry, config);
        let flags = flags::with_passes(flags, &mut dice, mix.has(Profile::Calls) || mix.has(Profile::Asm));
        let launch = choose_launch(&mut Dice::take(bytes), machine, &mix);
        let (block, groups) = if entry == Entry::Kernel { launch } else { ([machine.lanes(), 1, 1], 1) };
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
            entry,
            block,
            groups,
            input_seed: Dice::take(bytes).bits() >> 32,
            mix,
            uniform_percent,
            omitted,
            attributes,
        }
    }

    /// A plan for the statements that are added to a user's function.
    pub fn for_mutant(dice: &mut Dice, &Host { machine, flags, .. }: &Host, config: &Config) -> Self {
        Self {
            machine,
            llvm_major: config.llvm_major,
            flags: flags.clone(),
            entry: Entry::Mutant,
            block: [1; 3],
            groups: 1,
            input_seed: 0,
            mix: Mix::choose(dice, &config.profiles).without_buffers(),
            uniform_percent: 20,
            omitted: choose_omissions(dice, flags, Entry::Mutant, config),
            attributes: Attributes::default(),
        }
    }

    pub fn allows(&self, feature: Feature) -> bool {
        !self.omitted.contains(feature)
    }

    /// The threads in a workgroup.
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn has_full_waves(&self) -> bool {
        self.threads().is_multiple_of(self.machine.lanes())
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

/// A shader makes no calls, so no case of that profile is one. A target that cannot export has no graphics stages.
fn choose_entry(dice: &mut Dice, target: Target, config: &Config) -> Entry {
    let stage = dice.pick(&[
        CallingConv::AmdgpuCs,
        CallingConv::AmdgpuPs,
        CallingConv::AmdgpuPs,
        CallingConv::AmdgpuVs,
    ]);
    let stage = if Opcode::from(Mem::Export).exists_on(target) { stage } else { CallingConv::AmdgpuCs };
    let is_shader = dice.percent(8) && config.allows_shaders && !config.profiles.contains(&Profile::Calls);
    if is_shader { Entry::Shader(stage) } else { Entry::Kernel }
}

/// A compiler that stops at one feature shows nothing about the rest of the case. So the features
/// that often stop LLVM are in only some cases, though every combination stays possible.
fn choose_omissions(dice: &mut Dice, flags: &Flags, entry: Entry, config: &Config) -> Features {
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
    let always_if = |condition: bool| if condition { 100 } else { 0 };
    let splits_workgroups = flags.features.iter().any(|feature| feature == flags::SPLIT_WORKGROUPS);
    let chances: [(&[Feature], u32); 9] = [
        (&[AsmOverBudget, AsmInvalid], if entry == Entry::Mutant { 100 } else { 95 }),
        (&[Inreg], 60),
        (&[AsmComputedSgpr], 80),
        (STOP_GLOBAL_ISEL, if flags.global_isel { 85 } else { 0 }),
        // AMDGPUUsage does not let these two meet.
        (if dice.flip() { &[Iglp] } else { &[SchedulingBarrier] }, 100),
        (
            &[Call, IndirectCall, FlatMemory, DynamicAlloca, Dimensions, Table],
            always_if(entry != Entry::Kernel),
        ),
        (&[Lds], always_if(entry != Entry::Kernel || splits_workgroups)),
        (&[Kill], always_if(entry != Entry::Shader(CallingConv::AmdgpuPs))),
        (&Feature::ONLY_FOR_LLVM, always_if(!config.is_for_llvm)),
    ];
    chances
        .into_iter()
        .filter(|&(_, chance)| dice.percent(chance))
        .flat_map(|(group, _)| group)
        .copied()
        .collect()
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
