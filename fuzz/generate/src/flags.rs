//! How a case is compiled: the level, the instruction selector, target features, options and IR passes.

use wavecheck_case::{Flags, PinLowering};
use wavecheck_isa::{Agprs, Arch, Features, Generation, Target};

use crate::Config;
use crate::dice::Dice;

/// Alternatives, the first LLVM that has them, and the targets on which they do something.
type Setting = (&'static [&'static str], u32, fn(Target) -> bool);

const ANY: fn(Target) -> bool = |_| true;
const UNIFIED: fn(Target) -> bool = |target| target.facts().agprs == Agprs::Unified;
const HAS_AGPRS: fn(Target) -> bool = |target| target.has_agprs();

/// Each workgroup's waves may then lie in different compute units, which share no LDS.
pub const SPLIT_WORKGROUPS: &str = "+tgsplit";
/// Later versions have a function attribute in its place.
const LAST_LLVM_TO_SPLIT: u32 = 22;

const TARGET_FEATURES: &[Setting] = &[
    (&["+xnack", "-xnack"], 19, |target| {
        target.generation() == Generation::Gfx9 || target.arch() == Arch::Rdna1
    }),
    (&["+sramecc", "-sramecc"], 19, |it| it.generation() == Generation::Gfx9 && it.has(Features::SRAMECC)),
    (&["+cumode"], 19, |target| target.has(Features::WGP_MODE)),
    (&[SPLIT_WORKGROUPS], 19, UNIFIED),
    (&["+real-true16", "+real-true16", "-real-true16"], 21, |target| target.has(Features::TRUE16)),
    (&["+enable-flat-scratch"], 19, |target| !target.has(Features::ARCHITECTED_FLAT_SCRATCH)),
    (&["-unaligned-access-mode", "+precise-memory", "-enable-ds128"], 19, ANY),
];

/// Most are those that Composable Kernel, AITER, Triton and hipcc pass. The others choose another way to the same end.
const OPTIONS: &[Setting] = &[
    (&["-amdgpu-sched-strategy=max-ilp", "-amdgpu-sched-strategy=max-memory-clause"], 20, ANY),
    (
        &[
            "-amdgpu-sched-strategy=iterative-ilp",
            "-amdgpu-sched-strategy=iterative-minreg",
            "-amdgpu-sched-strategy=iterative-maxocc",
        ],
        21,
        ANY,
    ),
    (&["-amdgpu-use-amdgpu-trackers"], 20, ANY),
    (&["-enable-post-misched=0", "-enable-misched=0"], 19, ANY),
    (&["-amdgpu-schedule-relaxed-occupancy", "-amdgpu-disable-unclustered-high-rp-reschedule"], 19, ANY),
    (&["-amdgpu-mfma-vgpr-form=0", "-amdgpu-mfma-vgpr-form=1"], 22, UNIFIED),
    (&["-amdgpu-mfma-padding-ratio=50", "-amdgpu-spill-vgpr-to-agpr=0"], 19, HAS_AGPRS),
    (&["-greedy-reverse-local-assignment"], 19, ANY),
    (&["-amdgpu-atomic-optimizer-strategy=DPP", "-amdgpu-atomic-optimizer-strategy=None"], 19, ANY),
    (&["-amdgpu-lower-module-lds-strategy=table", "-amdgpu-lower-module-lds-strategy=module"], 19, ANY),
    (&["-amdgpu-scalarize-global-loads=0", "-amdgpu-ir-lower-kernel-arguments=0"], 19, ANY),
    (&["-amdgpu-early-ifcvt", "-amdgpu-use-divergent-register-indexing"], 19, ANY),
    (&["-amdgpu-spill-sgpr-to-vgpr=0", "-amdgpu-prealloc-sgpr-spill-vgprs"], 19, ANY),
    (&["-amdgpu-codegenprepare-force-break-large-phis", "-amdgpu-codegenprepare-expand-div64"], 19, ANY),
    (&["-amdgpu-set-wave-priority", "-amdgpu-sgpr-hazard-boundary-cull"], 21, ANY),
    (
        &["-amdgpu-codegenprepare-disable-idiv-expansion", "-amdgpu-codegenprepare-disable-fdiv-expansion"],
        19,
        ANY,
    ),
    (&["-amdgpu-enable-merge-m0", "-disable-promote-alloca-to-vector"], 19, ANY),
    // Small cases then get the long branches that otherwise only a kernel of over 128 KiB has.
    (&["-amdgpu-s-branch-bits=8"], 19, ANY),
];

/// Passes that ROCm's pipelines run. Alone, each meets IR that the others would have put in order.
const LONE_PASSES: [&str; 14] = [
    "load-store-vectorizer",
    "load-store-vectorizer",
    "load-store-vectorizer",
    "load-store-vectorizer",
    "slp-vectorizer",
    "separate-const-offset-from-gep",
    "slsr",
    "nary-reassociate",
    "infer-address-spaces",
    "instcombine<no-verify-fixpoint>",
    "vector-combine",
    "scalarizer",
    "sroa",
    "gvn",
];

/// The flags that the cases of a batch share.
pub fn choose(dice: &mut Dice, target: Target, config: &Config) -> Flags {
    let llvm_major = config.llvm_major;
    let [mut features, options]: [Vec<_>; 2] = [TARGET_FEATURES, OPTIONS].map(|table| {
        let mut usable =
            Vec::from_iter(table.iter().filter(|(_, since, suits)| llvm_major >= *since && suits(target)));
        dice.shuffle(&mut usable);
        usable.truncate(dice.pick(&[0, 0, 0, 0, 0, 1, 1, 2]));
        usable.into_iter().map(|(alternatives, ..)| dice.pick(alternatives).to_owned()).collect()
    });
    features.retain(|it| it != SPLIT_WORKGROUPS || config.newest_llvm_major <= LAST_LLVM_TO_SPLIT);
    Flags {
        opt_level: Some(dice.pick(&[0, 1, 2, 2, 2, 2, 3, 3])),
        global_isel: dice.percent(15),
        verify_machineinstrs: dice.percent(15),
        pins: if dice.percent(75) { PinLowering::Asm } else { PinLowering::Drop },
        features,
        options,
        ..Flags::default()
    }
}

/// Adds the IR passes to run first. `has_contracts` says that calls or asm give the attributors work.
pub fn with_passes(flags: Flags, dice: &mut Dice, has_contracts: bool) -> Flags {
    const EMBEDDED: [&str; 4] = ["agpr-alloc", "inreg", "inreg-trivial", "agpr-alloc,inreg"];
    let llvm_passes = match dice.below(20) {
        0..=1 => Some("amdgpu-attributor".into()),
        2 if has_contracts => Some("amdgpu-attributor".into()),
        3..=4 => Some(format!("default<O{}>", dice.range(1..=3))),
        5..=7 => Some(Vec::from_iter((0..dice.range(1..=2)).map(|_| dice.pick(&LONE_PASSES))).join(",")),
        _ => None,
    };
    let embedded_passes = (has_contracts && dice.flip()).then(|| dice.pick(&EMBEDDED).into());
    Flags { llvm_passes, embedded_passes, ..flags }
}
