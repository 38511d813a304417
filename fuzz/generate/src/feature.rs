//! The features that a case can exercise, for a campaign to count.

use std::fmt;

macro_rules! features {
    ($($variant:ident $name:literal,)*) => {
        /// Something that a case exercises.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Feature {
            $($variant,)*
        }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// A name such as `asm/tied`: the family, then the feature.
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }
        }
    };
}

features! {
    Binary "arith/binary",
    Shift "arith/shift",
    SharedSubterms "arith/shared-subterms",
    Select "arith/select",
    Predicate "arith/predicate",
    MinMax "arith/min-max",
    Saturate "arith/saturate",
    BitCount "arith/bit-count",
    Funnel "arith/funnel-shift",
    Divide "arith/divide",
    ByteShuffle "arith/byte-shuffle",
    Subword "arith/subword",
    Carry "arith/carry",
    Overflow "arith/overflow",
    BitField "arith/bit-field",
    WideMultiply "arith/wide-multiply",
    Dot "arith/dot",
    Pack "arith/pack",
    TargetIntrinsic "arith/target-intrinsic",
    OddWidth "arith/odd-width",
    Past64Bits "arith/past-64-bits",
    ThreeWayCompare "arith/three-way-compare",
    NoWrap "arith/no-wrap-flags",
    GuardedCount "arith/guarded-bit-count",
    Median "arith/median",
    Difference "arith/difference-or-mean",
    Float "arith/float",
    BFloat "arith/bfloat",
    FloatCompare "arith/float-compare",
    FloatToInt "arith/float-to-int",
    FloatRemainder "arith/frem",
    FastMath "arith/fast-math",
    Transcendental "arith/transcendental",
    FloatInstruction "arith/float-instruction",
    FlushedDenormals "arith/flushed-denormals",

    Element "vector/element",
    DynamicIndex "vector/dynamic-index",
    Shuffle "vector/shuffle",
    WideArithmetic "vector/arithmetic",
    VectorCast "vector/cast",
    Reduce "vector/reduce",
    ConditionVector "vector/conditions",

    ReadFirstLane "lanes/readfirstlane",
    Ballot "lanes/ballot",
    ReadLane "lanes/readlane",
    WriteLane "lanes/writelane",
    Dpp "lanes/dpp",
    LanePermute "lanes/permute",
    WaveReduction "lanes/reduction",
    WholeWave "lanes/whole-wave",

    Load "memory/load",
    Store "memory/store",
    PrivateMemory "memory/private",
    DynamicAlloca "memory/dynamic-alloca",
    BlockTransfer "memory/block-transfer",
    BufferResource "memory/buffer-resource",
    Lds "memory/lds",
    FlatMemory "memory/flat",
    Barrier "memory/barrier",
    BarrierLoop "memory/barrier-loop",
    Atomic "memory/atomic",
    SharedAtomic "memory/shared-atomic",
    FloatAtomic "memory/float-atomic",
    StackAtomic "memory/stack-atomic",
    Fence "memory/fence",
    Neighbours "memory/neighbours",
    Table "memory/constant-table",
    FatPointer "memory/fat-pointer",
    StructuredBuffer "memory/structured-buffer",
    DynamicLds "memory/dynamic-lds",
    CalleeLds "memory/lds-in-callee",
    LoadToLds "memory/load-to-lds",

    SchedulingBarrier "hints/scheduling-barrier",
    Iglp "hints/iglp-opt",
    Priority "hints/priority",

    If "cfg/if",
    Switch "cfg/switch",
    Unstructured "cfg/unstructured",
    Loop "cfg/loop",
    MultiExitLoop "cfg/multi-exit-loop",
    NestedLoop "cfg/nested-loop",
    Irreducible "cfg/irreducible",
    EarlyReturn "cfg/early-return",
    UniformBranch "cfg/uniform-branch",
    DivergentBranch "cfg/divergent-branch",
    UniformInDivergent "cfg/uniform-in-divergent",
    UniformLoop "cfg/uniform-loop",
    DivergentLoop "cfg/divergent-loop",
    EmptyBlock "cfg/empty-block",
    Kill "cfg/kill",
    PhiSwap "cfg/phi-swap",
    BooleanPhi "cfg/i1-phi",
    WidePhi "cfg/wide-phi",

    Probe "asm/probe",
    AsmEmpty "asm/empty",
    AsmInstruction "asm/instruction",
    AsmSgpr "asm/sgpr",
    AsmComputedSgpr "asm/computed-sgpr",
    AsmVgpr "asm/vgpr",
    AsmAgpr "asm/agpr",
    AsmEitherFile "asm/vgpr-or-agpr",
    AsmImmediate "asm/immediate",
    AsmPhysical "asm/physical",
    AsmTied "asm/tied",
    AsmEarlyClobber "asm/early-clobber",
    AsmClobber "asm/clobber",
    AsmStructResult "asm/struct-result",
    AsmWide "asm/wide",
    AsmPointer "asm/pointer",
    AsmOverBudget "asm/over-budget",
    AsmInvalid "asm/invalid",

    Pin "pins/pin",
    PinAgpr "pins/agpr",
    PinLoad "pins/load",
    PinAssembled "pins/assembled",
    PinSliced "pins/sliced",
    PinReassigned "pins/reassigned",
    PinTakeover "pins/takeover",
    PinCarried "pins/loop-carried",
    PinMatrix "pins/matrix",
    PinOverlapping "pins/overlapping",
    PinMisaligned "pins/misaligned",
    PinOutOfRange "pins/out-of-range",

    Matrix "matrix/chain",
    MatrixLoop "matrix/loop",
    MatrixModifiers "matrix/modifiers",
    MatrixScaled "matrix/scaled",
    MatrixSparse "matrix/sparse",
    MatrixMixedShapes "matrix/mixed-shapes",
    MatrixSharedAccumulator "matrix/shared-accumulator",
    MatrixFromLds "matrix/from-lds",

    Pressure "pressure/live-values",
    Churn "pressure/reads-in-branches",
    SgprPressure "pressure/sgprs",
    VgprPressure "pressure/vgprs",
    AgprPressure "pressure/agprs",
    HighVgprs "pressure/above-v255",
    ClobberMany "pressure/clobbers",
    WavesPerEu "pressure/waves-per-eu",
    AgprAlloc "pressure/agpr-alloc",

    Call "calls/direct",
    SharedCallee "calls/shared-callee",
    IndirectCall "calls/indirect",
    TailCall "calls/tail",
    Recursion "calls/recursion",
    Inreg "calls/inreg",
    StackArguments "calls/stack-arguments",

    SeveralWaves "launch/several-waves",
    PartialWave "launch/partial-wave",
    SeveralGroups "launch/several-groups",
    PreloadedArguments "launch/preloaded-arguments",
    StructArguments "launch/struct-arguments",
    Dimensions "launch/dimensions",
    Shader "launch/shader",
    OtherWaveSize "launch/wave64-on-rdna",

    Unoptimised "flags/O0",
    GlobalIsel "flags/global-isel",
    MachineVerifier "flags/machine-verifier",
    IrPasses "flags/ir-passes",
    TargetFeatures "flags/target-features",
    Options "flags/options",

    MutatedOperation "mutation/operation",
    MutatedConstant "mutation/constant",
    MutatedOperand "mutation/operand",
    MutatedFlags "mutation/flags",
    MutatedAccess "mutation/access",
    MutatedType "mutation/type",
    MutatedUniformity "mutation/uniformity",
    Spliced "mutation/splice",
    InBranch "mutation/in-branch",
    InLoop "mutation/in-loop",
    UnderPressure "mutation/under-pressure",
    Routed "mutation/pin-or-tie",
    NewStatements "mutation/new-statements",
}

impl Feature {
    /// What the embedded back end does not compile.
    pub const ONLY_FOR_LLVM: [Self; 2] = [Self::WholeWave, Self::Kill];

    /// Whether only a mutant can have it.
    pub fn is_mutation(self) -> bool {
        self >= Self::MutatedOperation
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of features.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Features([u32; Feature::ALL.len().div_ceil(32)]);

impl Features {
    pub fn contains(self, feature: Feature) -> bool {
        self.0[feature as usize / 32] >> (feature as usize % 32) & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }

    pub fn insert(&mut self, feature: Feature) {
        self.0[feature as usize / 32] |= 1 << (feature as usize % 32);
    }
}

impl Extend<Feature> for Features {
    fn extend<I: IntoIterator<Item = Feature>>(&mut self, features: I) {
        features.into_iter().for_each(|feature| self.insert(feature));
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        set.extend(features);
        set
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
