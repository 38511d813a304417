//! Faults and missing interlocks that some processors have, and that code must work around.

bitflags::bitflags! {
    /// Each is named in `docs/verifier.md` with the guide's section or the feature of LLVM's that
    /// documents it. Gaps between two instructions are in the tables of hazards instead.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// A 64-bit shift goes wrong if its amount is in the last VGPR that the wave has.
        const SHIFT64_BY_LAST_VGPR = 1;
        /// A wave32 kernel must start with at least 16 SGPRs set.
        const SIXTEEN_INITIAL_SGPRS = 1 << 1;
        /// The result of a 64-bit multiply-add must not share a register with a source.
        const MAD64_OVERLAP = 1 << 2;
        /// A conversion of one 8-bit float to f32 is unreliable in its short encoding.
        const SHORT_FP8_CONVERSION = 1 << 3;
        /// A scratch instruction with an SGPR base faults if its offset is negative.
        const NEGATIVE_SCRATCH_OFFSET = 1 << 4;
        /// An MFMA cannot take a constant as its accumulator.
        const MFMA_CONSTANT_ACCUMULATOR = 1 << 5;
        /// A packed dot product cannot choose halves with `op_sel`.
        const DOT_OP_SEL = 1 << 6;
        /// A scalar instruction with a 64-bit result cannot read `src_flat_scratch_base_hi`.
        const WIDE_READ_OF_SCRATCH_BASE = 1 << 7;
        /// The message that frees a wave's VGPRs must follow an `s_nop`.
        const NOP_BEFORE_DEALLOCATION = 1 << 8;
        /// `s_getreg_b32` reads the wave's status without waiting for earlier instructions.
        const EARLY_STATUS_READ = 1 << 9;
        /// An asynchronous arrival at an LDS barrier must not overlap other reads of VGPRs by memory.
        const ASYNC_BARRIER_ARRIVAL = 1 << 10;
        /// A memory instruction reads a VALU result too early if just an f64 MFMA stands between.
        const F64_MFMA_HIDES_RESULT = 1 << 11;
        /// The same, if just a move to or from an AGPR stands between.
        const AGPR_MOVE_HIDES_RESULT = 1 << 12;
        /// A flat access may lower a wait counter ahead of older accesses.
        const FLAT_COUNTS_OUT_OF_ORDER = 1 << 13;
        /// After a page fault, a whole run of adjacent memory instructions is issued again.
        const REPLAYS_CLAUSES = 1 << 14;
        /// A new value in an SGPR pair that the VALU has read needs a wait before it is read.
        const SGPR_REWRITE = 1 << 15;
        /// In wave64, the same for an SGPR that the VALU has read as a lane mask.
        const MASK_REWRITE = 1 << 16;
        /// In wave64, two VALU results are forwarded wrongly if EXEC changed between them.
        const PARTIAL_FORWARDING = 1 << 17;
        /// Firmware may not preload arguments, so a kernel starts with 256 bytes of code that can.
        const OPTIONAL_PRELOAD = 1 << 18;
        /// The VALU does not wait for the result of a transcendental.
        const TRANS_USE = 1 << 19;
        /// `v_permlane*` does not wait for the EXEC that `v_cmpx` writes.
        const CMPX_THEN_PERMLANE = 1 << 20;
        /// `s_setreg_imm32_b32` of MODE also loads the VGPR MSBs, and runs together with a following `s_set_vgpr_msb`.
        const SETREG_LOADS_MSB = 1 << 21;
        /// `s_denorm_mode` changes the mode of a float atomic that comes just before it.
        const FLOAT_ATOMIC_THEN_DENORM_MODE = 1 << 22;
        /// One unit can overwrite an SGPR or EXEC that another has not read yet.
        const UNGUARDED_SCALAR_READS = 1 << 23;
        /// Across a branch, a change between LDS and vector memory does not wait for sources to be read.
        const LDS_BRANCH_VMEM = 1 << 24;
        /// A flat access to global memory ignores its offset.
        const IGNORED_FLAT_OFFSET = 1 << 25;
        /// A scratch access with a VGPR goes astray if its offset is negative and no multiple of 4.
        const UNALIGNED_NEGATIVE_SCRATCH_OFFSET = 1 << 26;
        /// `s_inst_prefetch` hangs the wave.
        const PREFETCH_HANGS = 1 << 27;
        /// In WGP mode, an access to several dwords of LDS must be aligned to its size.
        const MISALIGNED_LDS = 1 << 28;
    }
}
