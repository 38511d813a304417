//! The rules that a compiler, or the code that it emits, can break.
//!
//! Users store two columns of the table, so neither may change. The id names a rule in JSON. The
//! summary is what a file of known findings lists, as `KIND: SUMMARY`. A summary is the rule's message
//! with its particulars replaced: a number by `N`, a register by `a register` and a mnemonic by
//! `an instruction`. That is why some read oddly, and why a check whose message has several forms
//! has a rule for each.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Kind;

struct Row {
    id: &'static str,
    kind: Kind,
    excuse: Excuse,
    summary: &'static str,
}

/// What can make a correct compiler break a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Excuse {
    Never,
    /// Undefined behaviour in the IR.
    Ub,
}

/// Declares [`Rule`] and its rows together, so that they cannot get out of step.
macro_rules! rules {
    ($($name:ident $id:literal $kind:ident $excuse:ident $summary:literal;)*) => {
        /// One thing that correct compilers and correct code never do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $summary] $name,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$name),*];
        }

        const ROWS: &[Row] =
            &[$(Row { id: $id, kind: Kind::$kind, excuse: Excuse::$excuse, summary: $summary }),*];
    };
}

rules! {
    // The judge: the compiler fails, or the code's results differ from the reference's.
    Crash "crash" Crash Never "the compiler crashes";
    Hang "hang" Hang Never "the compiler does not finish";
    Refusal "refusal" Rejected Never "the compiler refuses valid IR";
    MachineVerifier "machine-verifier" InvalidCode Never "LLVM's machine verifier refuses the code";
    NoOutput "no-output" InvalidCode Never "the compiler prints nothing";
    BrokenIr "broken-ir" InvalidCode Never "a pass leaves the IR broken";
    AssemblerRefusal "assembler-refusal" InvalidCode Never "the assembler refuses the code";
    ObjectDiffers "object-differs" InvalidCode Ub "the object is wrong where the printed assembly is right";
    WrongValue "wrong-value" WrongCode Ub "a stored value is wrong";
    UndefinedValue "undefined-value" Liveness Ub "a stored value has undefined bits";
    NeverEnds "never-ends" WrongCode Ub "still running after N instructions";
    UnexpectedOutput "unexpected-output" WrongCode Ub "an output is not what the launch file expects";
    VolatileStoreMissing "volatile-store-missing" WrongCode Ub "a volatile store is not made";
    NoReturn "no-return" WrongCode Ub "the function does not return to its caller";
    MisplacedPin "misplaced-pin" Pin Ub
        "pin N is reported as honoured, but in wave N, lane N its registers hold another value";

    // The verifier: an undefined value reaches a place where it matters.
    UndefinedAddress "undefined-address" Liveness Ub "the address of an instruction is undefined";
    UndefinedData "undefined-data" Liveness Ub "the data of an instruction is undefined";
    UndefinedCondition "undefined-condition" Liveness Ub "the condition of an instruction is undefined";
    UndefinedControlOperand "undefined-control-operand" Liveness Ub
        "an operand of an instruction is undefined";
    UndefinedExec "undefined-exec" Liveness Ub "the new EXEC of an instruction is undefined";
    UndefinedIndex "undefined-index" Liveness Ub "the index of an instruction is undefined";
    UndefinedCallTarget "undefined-call-target" Liveness Ub "the target of an instruction is undefined";
    UndefinedArgument "undefined-argument" Liveness Ub
        "the argument a register of an instruction is undefined";
    UndefinedStackPointer "undefined-stack-pointer" Liveness Ub
        "the stack pointer of an instruction is undefined";

    // The verifier: calls and returns. An asm that clobbers a reserved register, or a store past the end
    // of a variable, can destroy what a function has saved.
    ReturnAddressNotRestored "return-address-not-restored" Liveness Ub
        "the return address in a register is not restored";
    StackPointerNotRestored "stack-pointer-not-restored" Liveness Ub
        "the stack pointer a register is not restored";
    FramePointerNotRestored "frame-pointer-not-restored" Liveness Ub
        "the frame pointer a register is not restored";
    ExecNotRestored "exec-not-restored" Liveness Ub "EXEC is not restored";
    InactiveLanesNotRestored "inactive-lanes-not-restored" Liveness Ub
        "the inactive lanes of a register are not restored";
    CalleeSavedNotRestored "callee-saved-not-restored" Liveness Ub
        "the callee-saved register is not restored";
    ScratchDescriptorOverwritten "scratch-descriptor-overwritten" Liveness Ub
        "a register has been overwritten, but a callee expects the scratch descriptor in a register";
    CallMissesFunction "call-misses-function" Liveness Ub
        "this call does not land on the start of a function";
    LongBranchMissesLabel "long-branch-misses-label" Liveness Never "this long branch misses its label";
    VgprMsbNotReset "vgpr-msb-not-reset" Liveness Never
        "an instruction is not back at N for this call or return";
    VgprMsbDependsOnPath "vgpr-msb-depends-on-path" Liveness Never
        "which register a register means depends on the path, as an instruction differs";

    // The verifier: encodings.
    Unencodable "unencodable" InvalidCode Never "an instruction";
    UnencodableMatrix "unencodable-matrix" InvalidCode Never "a matrix instruction";
    MisalignedTuple "misaligned-tuple" Resource Never "an instruction";
    MisalignedMatrixTuple "misaligned-matrix-tuple" Resource Never "a matrix instruction";

    // The verifier: the operands of inline asm. A divergent value cannot be put in SGPRs, and an
    // undefined input may be put anywhere.
    AsmRegisterNotSgpr "asm-register-not-sgpr" InvalidCode Ub
        "asm operand N is a register, but its constraint asks for SGPRs";
    AsmRegisterNotVgpr "asm-register-not-vgpr" InvalidCode Never
        "asm operand N is a register, but its constraint asks for VGPRs";
    AsmRegisterNotAgpr "asm-register-not-agpr" InvalidCode Never
        "asm operand N is a register, but its constraint asks for AGPRs";
    AsmRegisterNotVector "asm-register-not-vector" InvalidCode Never
        "asm operand N is a register, but its constraint asks for VGPRs or AGPRs";
    AsmRegisterNotImmediate "asm-register-not-immediate" InvalidCode Never
        "asm operand N is a register, but its constraint asks for an immediate";
    AsmConstantNotSgpr "asm-constant-not-sgpr" InvalidCode Never
        "asm operand N is a constant, but its constraint asks for SGPRs";
    AsmConstantNotVgpr "asm-constant-not-vgpr" InvalidCode Never
        "asm operand N is a constant, but its constraint asks for VGPRs";
    AsmConstantNotAgpr "asm-constant-not-agpr" InvalidCode Never
        "asm operand N is a constant, but its constraint asks for AGPRs";
    AsmConstantNotVector "asm-constant-not-vector" InvalidCode Never
        "asm operand N is a constant, but its constraint asks for VGPRs or AGPRs";
    AsmMisaligned "asm-misaligned" Resource Never
        "asm operand N is a register, which must start on a multiple of N";
    AsmTieBroken "asm-tie-broken" Liveness Never "asm operand N is a register, but is tied to a register";
    AsmOverlapsOutput "asm-overlaps-output" Liveness Never
        "asm operand N is a register, which overlaps output N";
    AsmOverlapsEarlyClobber "asm-overlaps-early-clobber" Liveness Ub
        "asm operand N is a register, which overlaps early-clobber output N";
    AsmOverlapsClobber "asm-overlaps-clobber" Liveness Ub
        "asm operand N is a register, which overlaps the clobber a register";

    // The verifier: a kernel against its descriptor. An asm that clobbers a reserved register takes a
    // kernel past its budget, and a constant offset may lie outside its variable.
    PastNextFreeSgpr "past-next-free-sgpr" Resource Ub
        "the kernel uses a register, but its next_free_sgpr is N";
    PastNextFreeVgpr "past-next-free-vgpr" Resource Ub
        "the kernel uses a register, but its next_free_vgpr is N";
    PastAccumOffset "past-accum-offset" Resource Ub "the kernel uses a register, but its accum_offset is N";
    PastUnifiedAgprs "past-unified-agprs" Resource Ub
        "the kernel uses a register, but its next_free_vgpr, less accum_offset, is N";
    VccNotReserved "vcc-not-reserved" Resource Never "the kernel uses VCC, but does not reserve it";
    UserSgprCount "user-sgpr-count" Resource Never
        "the kernel enables N user SGPRs, but its user_sgpr_count is N";
    InputsPastNextFreeSgpr "inputs-past-next-free-sgpr" Resource Never
        "the kernel starts with N SGPRs set, but its next_free_sgpr is N";
    StackNotEnabled "stack-not-enabled" Resource Ub
        "the kernel uses the stack, but does not enable its private segment";
    PastFixedStack "past-fixed-stack" Resource Ub
        "the kernel reaches N bytes of stack, but its private_segment_fixed_size is N";
    RecursionOnFixedStack "recursion-on-fixed-stack" Resource Ub
        "the kernel can recurse, but does not declare a dynamic stack";
    TooMuchLds "too-much-lds" Resource Never "the kernel needs N bytes of LDS, but a workgroup can have N";
    PastFixedLds "past-fixed-lds" Resource Ub
        "the kernel reaches N bytes of LDS, but its group_segment_fixed_size is N";
    TooManyVectorRegisters "too-many-vector-registers" Resource Ub
        "the kernel asks for N vector registers, but a wave can have N";
    CannotLaunch "cannot-launch" Resource Ub "the kernel cannot launch at its workgroup size of N";
    CallGraphOccupancy "call-graph-occupancy" Resource Ub
        "the kernel and its callees each allow N waves per SIMD, but together their N VGPRs and N AGPRs allow N";
    ShaderSgprCount "shader-sgpr-count" Resource Ub
        "shader _ uses or is given a register, but its sgpr_count is N";
    ShaderVgprCount "shader-vgpr-count" Resource Ub
        "shader _ uses or is given a register, but its vgpr_count is N";

    // The verifier: waits.
    LoadPending "load-pending" Sync Never
        "an instruction runs while an instruction may still be loading a register";
    LoadPendingAtMatrix "load-pending-at-matrix" Sync Never
        "a matrix instruction runs while an instruction may still be loading a register";
    LoadPendingAtProbe "load-pending-at-probe" Sync Never
        "the probe runs while an instruction may still be loading a register";
    ReplaySourceOverwritten "replay-source-overwritten" Sync Never
        "an instruction overwrites a register while an instruction may still be replayed";
    ReplaySourceOverwrittenByMatrix "replay-source-overwritten-by-matrix" Sync Never
        "a matrix instruction overwrites a register while an instruction may still be replayed";
    ReplaySourceOverwrittenByProbe "replay-source-overwritten-by-probe" Sync Never
        "the probe overwrites a register while an instruction may still be replayed";
    StorePendingAtBarrier "store-pending-at-barrier" Sync Never
        "a fence must publish an instruction before an instruction";
    AtomicBeforeTranslation "atomic-before-translation" Sync Never
        "an atomic runs while an instruction may still be replayed";
    ExportSourceOverwritten "export-source-overwritten" Sync Never
        "an instruction overwrites a register while an export may still be reading it";
    StackStorePendingAtDeallocation "stack-store-pending-at-deallocation" Sync Never
        "the wave frees its registers and stack while an instruction may still be storing";
    ClauseOverwritesSource "clause-overwrites-source" Sync Never
        "a run of memory instructions overwrites a register, which a replay would need";

    // The verifier: the memory model.
    ReleaseWithoutWait "release-without-wait" Sync Never "a release does not wait for earlier accesses";
    ReleaseWithoutCopyWait "release-without-copy-wait" Sync Never "a release does not wait for a copy to LDS";
    ReleaseWithoutWriteBack "release-without-write-back" Sync Never "a release does not write back the caches";
    WriteBackWithoutWait "write-back-without-wait" Sync Never "a release does not wait for its write-back";
    AcquireWithoutWait "acquire-without-wait" Sync Never "an acquire does not wait for its atomic";
    AcquireWithoutInvalidation "acquire-without-invalidation" Sync Never
        "an acquire does not invalidate the caches";
    AtomicScopeTooNarrow "atomic-scope-too-narrow" Sync Never "an atomic is marked with too narrow a scope";
    ScalarLoadAfterAcquire "scalar-load-after-acquire" Sync Never
        "a load after an acquire goes through the scalar cache";

    // The verifier: hazards. Wait states fill gfx9's gaps, and only VALU instructions fill later ones.
    WaitStates "wait-states" Sync Never "an instruction needs N wait states after an instruction";
    WaitStatesAcrossBranch "wait-states-across-branch" Sync Never
        "an instruction needs N wait states after an instruction across a branch";
    MatrixWaitStates "matrix-wait-states" Sync Never
        "an instruction needs N wait states after a matrix instruction";
    MatrixWaitStatesAcrossBranch "matrix-wait-states-across-branch" Sync Never
        "an instruction needs N wait states after a matrix instruction across a branch";
    ValuGap "valu-gap" Sync Never "an instruction needs N VALU instructions after an instruction";
    ValuGapAcrossBranch "valu-gap-across-branch" Sync Never
        "an instruction needs N VALU instructions after an instruction across a branch";
    MatrixValuGap "matrix-valu-gap" Sync Never
        "an instruction needs N VALU instructions after a matrix instruction";
    MatrixValuGapAcrossBranch "matrix-valu-gap-across-branch" Sync Never
        "an instruction needs N VALU instructions after a matrix instruction across a branch";
    SgprReadWithoutWaitAlu "sgpr-read-without-wait-alu" Sync Never
        "an instruction reads a register, rewritten since a vector instruction read it, with no an instruction";
    SgprWritePendingAtCall "sgpr-write-pending-at-call" Sync Never
        "an instruction leaves the function before a wait for the write of a register";
    MaskReadWithoutWait "mask-read-without-wait" Sync Never
        "an instruction reads a register, rewritten since it was read as a lane mask, with no wait";
    ResultWithoutWaitAlu "result-without-wait-alu" Sync Never
        "an instruction needs a wait for the ALU after an instruction";
    InstructionGap "instruction-gap" Sync Never "an instruction must not come straight after an instruction";
    UnclosedHazard "unclosed-hazard" Sync Never "an instruction follows another with nothing between that closes their hazard";
    PartialForwarding "partial-forwarding" Sync Never
        "an instruction reads results from both sides of a write to EXEC, with no wait";

    // The verifier: errata, and the prologue for preloaded arguments.
    Shift64ByLastVgpr "wide-shift-by-last-vgpr" WrongCode Never "the kernel shifts N bits by its last VGPR";
    TooFewInitialSgprs "too-few-initial-sgprs" Resource Never
        "the kernel starts with N SGPRs set, but the target needs N";
    Mad64Overlap "wide-mad-overlap" WrongCode Never "the result of a multiply-add overlaps a source";
    ShortFp8Conversion "short-byte-float-conversion" WrongCode Never "a conversion is unreliable in its short encoding";
    IgnoredFlatOffset "ignored-flat-offset" WrongCode Never "a flat instruction has an offset that hardware ignores";
    PrefetchHangs "prefetch-hangs" WrongCode Never "s_inst_prefetch hangs the wave";
    NegativeScratchOffset "negative-scratch-offset" WrongCode Never
        "a scratch instruction has an SGPR base and a negative offset";
    MfmaConstantAccumulator "mfma-constant-accumulator" WrongCode Never "an MFMA accumulates onto a constant";
    DotOpSel "dot-op-sel" WrongCode Never "a dot product chooses halves of its sources";
    WideReadOfScratchBase "wide-read-of-scratch-base" WrongCode Never
        "a wide scalar instruction reads the high half of the scratch base";
    DeallocationWithoutNop "deallocation-without-nop" Sync Never "the wave frees its VGPRs with no idle instruction first";
    StatusReadWithoutWait "status-read-without-wait" Sync Never "the wave reads its status before it is idle";
    BarrierArrivalWithoutWait "barrier-arrival-without-wait" Sync Never
        "an asynchronous arrival at a barrier lacks a wait on one side";
    HiddenResult "hidden-result" Sync Never
        "a memory instruction reads a result with only the matrix unit's work between";
    PreloadEntry "preload-entry" WrongCode Never "the prologue for preloaded arguments does not lead to the entry";
    PreloadPrologue "preload-prologue" WrongCode Never "the prologue does not load a preloaded argument";

    // The emulator: undefined bits reach an address, a branch or EXEC.
    UndefinedRegisterBits "undefined-register-bits" Liveness Ub "bits N of a register are undefined";
    UndefinedFlatScratchBits "undefined-flat-scratch-bits" Liveness Ub
        "bits N of an instruction are undefined";
    UndefinedOperandBits "undefined-operand-bits" Liveness Ub "an operand is undefined";
    UndefinedBranchBits "undefined-branch-bits" Liveness Ub
        "the branch depends on undefined bits of a register";
    UndefinedExecBit "undefined-exec-bit" Liveness Ub "the lane's bit of EXEC is undefined";

    // The emulator: an access lies outside what the wave was given.
    SgprOutOfRange "sgpr-out-of-range" Resource Ub "a register is past the N SGPRs that the kernel allocates";
    VgprOutOfRange "vgpr-out-of-range" Resource Ub "a register is past the N VGPRs that the kernel allocates";
    AgprOutOfRange "agpr-out-of-range" Resource Ub "a register is past the N AGPRs that the kernel allocates";
    StackOutOfRange "stack-out-of-range" Resource Ub
        "stack offset N is outside the N bytes that the kernel allocates";
    NegativeStackOffset "negative-stack-offset" Resource Ub
        "stack offset -N is outside the N bytes that the kernel allocates";
    LdsOutOfRange "lds-out-of-range" Resource Ub
        "LDS address N is outside the N bytes that the launch allocates";
    NegativeLdsAddress "negative-lds-address" Resource Ub
        "LDS address -N is outside the N bytes that the launch allocates";

    // The emulator: waits and races.
    ReadBeforeWait "read-before-wait" Sync Never "a register is read before a wait covers the load";
    OverwriteBeforeWait "overwrite-before-wait" Sync Never
        "a register is overwritten before a wait covers the load";
    LdsReadBeforeWait "lds-read-before-wait" Sync Ub "LDS byte N is read before a wait covers the load";
    LdsRace "lds-race" Sync Ub "race on LDS byte N";

    // The emulator: the wave faults or cannot go on.
    BufferOutOfRange "buffer-out-of-range" WrongCode Ub "offset N is outside the buffer of argument N";
    NegativeBufferOffset "negative-buffer-offset" WrongCode Ub
        "offset -N is outside the buffer of argument N";
    WildAddress "wild-address" WrongCode Ub "address N is outside every buffer";
    MisalignedAccess "misaligned-access" WrongCode Ub "the access at N is misaligned";
    MisalignedAtomic "misaligned-atomic" WrongCode Ub "the atomic's address N is misaligned";
    FlatAtomic64OnStack "wide-flat-atomic-on-stack" WrongCode Ub "a flat atomic of N bits is dropped on the stack";
    FlatScratchNotSet "flat-scratch-not-set" WrongCode Ub "an instruction does not point at the wave's stack";
    OtherLanesStack "other-lanes-stack" WrongCode Ub "flat address N is not in this lane's stack";
    AsmAccessRefused "asm-access-refused" WrongCode Ub
        "inline asm accesses memory that the IR does not allow";
    WildJump "wild-jump" WrongCode Ub "no instruction starts at the jump's target N";
    RunsPastEnd "runs-past-end" WrongCode Ub "execution runs past the end of the code";
    Trap "trap" WrongCode Ub "the kernel traps";
    Halt "halt" WrongCode Ub "the kernel halts";
    BarrierDeadlock "barrier-deadlock" WrongCode Ub
        "every wave waits at a barrier that not all have signalled";

    // The emulator: an instruction that no assembler would take is run.
    ProbeOperandMisplaced "probe-operand-misplaced" InvalidCode Ub
        "operand $N is not where its constraint allows";
    WrongRegisterFile "wrong-register-file" InvalidCode Never "a register is in the wrong register file";
    OperandNotConstant "operand-not-constant" InvalidCode Never "operand N should be a constant";
    OperandNotScalarTuple "operand-not-scalar-tuple" InvalidCode Never
        "operand N should be N scalar registers";
    OperandNotVector "operand-not-vector" InvalidCode Never "operand N should be a vector register";
    OperandNotVectorTuple "operand-not-vector-tuple" InvalidCode Never
        "operand N should be N vector registers";
    LoneDualHalf "lone-dual-half" InvalidCode Never "half of a dual pair stands alone";
    NoSuchInstruction "no-such-instruction" InvalidCode Never "the target has no such instruction";
    NoSuchRegister "no-such-register" InvalidCode Never "the target has no a register";
    OperandCount "operand-count" InvalidCode Never "it needs N operands";
    OperandKind "operand-kind" InvalidCode Never "operand N is of the wrong kind";
    OperandWidth "operand-width" InvalidCode Never "a register must be N registers wide";
    OperandAlignment "operand-alignment" InvalidCode Never "a register must start on a multiple of N";
}

impl Rule {
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// A kebab-case name that stays the same from release to release.
    pub fn id(self) -> &'static str {
        self.row().id
    }

    pub fn kind(self) -> Kind {
        self.row().kind
    }

    /// A fixed phrase, by which files of known findings list the rule.
    pub fn summary(self) -> &'static str {
        self.row().summary
    }

    /// Whether a correct compiler may break the rule because the IR itself has undefined behaviour.
    /// A constant index past the end of an array, for example, gives a stack offset out of range, but
    /// nothing that a program does can excuse a missing wait.
    pub fn may_follow_from_undefined_behaviour(self) -> bool {
        self.row().excuse == Excuse::Ub
    }

    /// Whether a function returns with a register changed that its caller expects to be kept.
    pub fn is_unrestored_register(self) -> bool {
        matches!(
            self,
            Self::ReturnAddressNotRestored
                | Self::StackPointerNotRestored
                | Self::FramePointerNotRestored
                | Self::ExecNotRestored
                | Self::InactiveLanesNotRestored
                | Self::CalleeSavedNotRestored
        )
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        Self::from_id(&id).ok_or_else(|| de::Error::custom(format_args!("no rule has the id `{id}`")))
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, StrDeserializer};

    use super::*;

    fn listed_as(line: &str) -> Vec<Rule> {
        let is_listed = |rule: &Rule| format!("{}: {}", rule.kind(), rule.summary()) == line;
        Rule::ALL.iter().copied().filter(is_listed).collect()
    }

    #[test]
    fn an_id_or_a_listed_line_names_one_rule() {
        let read = |id| Rule::deserialize(StrDeserializer::<Error>::new(id)).ok();
        for &rule in Rule::ALL {
            assert!(rule.id().split('-').all(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())));
            assert_eq!(read(rule.id()), Some(rule));
            assert_eq!(listed_as(&format!("{}: {}", rule.kind(), rule.summary())), [rule]);
            assert_eq!(rule.is_unrestored_register(), rule.summary().ends_with(" not restored"));
        }
        assert_eq!(read("no-such-rule"), None);
    }

    #[test]
    fn stored_lines_of_known_findings_still_match() {
        for line in [
            "invalid-code: asm operand N is a register, but its constraint asks for SGPRs",
            "invalid-code: operand $N is not where its constraint allows",
            "liveness: the callee-saved register is not restored",
            "resource: LDS address N is outside the N bytes that the launch allocates",
            "resource: the kernel cannot launch at its workgroup size of N",
            "resource: the kernel uses a register, but its accum_offset is N",
            "sync: a fence must publish an instruction before an instruction",
            "sync: an instruction needs N VALU instructions after a matrix instruction across a branch",
            "sync: an instruction needs N wait states after an instruction",
            "sync: race on LDS byte N",
            "sync: the probe overwrites a register while an instruction may still be replayed",
            "sync: the probe runs while an instruction may still be loading a register",
        ] {
            assert_eq!(listed_as(line).len(), 1, "{line}");
        }
    }
}
