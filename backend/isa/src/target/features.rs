//! What some processors have and others lack. Code asks for these, and never for a processor by name.

bitflags::bitflags! {
    /// Where LLVM has a subtarget feature for the same thing, its name is in brackets.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        // Registers, and how a wave starts.

        /// VGPR and AGPR tuples start on an even register.
        const ALIGNED_TUPLES = 1;
        /// The three work-item ids arrive in `v0`, ten bits each, rather than in `v0` to `v2`.
        const PACKED_WORKITEM_IDS = 1 << 1;
        /// Hardware sets up `scratch_*` instructions. Otherwise the stack is a swizzled buffer by default.
        const ARCHITECTED_FLAT_SCRATCH = 1 << 2;
        /// Workgroup ids arrive in `ttmp9` and `ttmp7` rather than in system SGPRs.
        const ARCHITECTED_SGPRS = 1 << 3;
        const KERNARG_PRELOAD = 1 << 4;
        /// The waves of a SIMD share a pool of SGPRs, and get those that they ask for. Otherwise each has all.
        const SGPR_POOL = 1 << 5;
        /// Registers can have error correction, under which a 16-bit load writes all 32 bits.
        const SRAMECC = 1 << 6;
        /// A workgroup can span the two compute units of a workgroup processor.
        const WGP_MODE = 1 << 7;
        /// MODE has the bits `IEEE` and `DX10_CLAMP`.
        const IEEE_MODE = 1 << 8;
        /// `s_set_vgpr_msb` reaches VGPRs past 255.
        const VGPR_MSB = 1 << 9;
        /// `s_set_gpr_idx_on` indexes VGPRs. Otherwise `v_movrel*` does.
        const VGPR_INDEX_MODE = 1 << 10;
        /// `flat_scratch` is a hardware register that `s_setreg_b32` writes, and no SGPR.
        const FLAT_SCRATCH_BY_SETREG = 1 << 11;
        /// A message gives up a wave's VGPRs before its stores have finished.
        const EARLY_DEALLOCATION = 1 << 12;
        /// `s_getpc_b64` gives 48 bits, without extending their sign.
        const ZERO_EXTENDED_PC = 1 << 13;

        // Encodings.

        /// Three-operand vector encodings can carry a literal.
        const VOP3_LITERAL = 1 << 14;
        const LITERAL64 = 1 << 15;
        const SDWA = 1 << 16;
        /// `v0.l` and `v0.h` name halves of a VGPR.
        const TRUE16 = 1 << 17;
        /// `v_dual_*` pairs, in wave32.
        const VOPD = 1 << 18;
        /// The longer encoding of those pairs.
        const VOPD3 = 1 << 19;
        /// `v_cmpx` writes only EXEC.
        const NO_SDST_CMPX = 1 << 20;
        /// DPP can shift, rotate and broadcast across rows. Otherwise it has `row_xmask` and DPP8.
        const WAVE_DPP = 1 << 21;
        /// DPP's `row_share`, or `row_newbcast`.
        const ROW_SHARE = 1 << 22;
        /// A memory instruction names its scope by `sc0` and `sc1`.
        const SCOPE_BITS = 1 << 23;
        /// It does so by `scope:`, has `th:`, and is 12 bytes long.
        const SCOPE_FIELD = 1 << 24;

        // Waits.

        /// Hardware does not keep dependent instructions apart, so code must count wait states.
        const WAIT_STATES = 1 << 25;
        /// Stores have a counter of their own.
        const STORE_COUNTER = 1 << 26;
        /// So have scalar loads, and each counter has its own instruction to wait.
        const SPLIT_COUNTERS = 1 << 27;
        /// `xcnt` counts the accesses that may still be replayed.
        const TRANSLATION_COUNTER = 1 << 28;
        /// Memory operations can be outstanding at a barrier [`back-off-barrier`].
        const BACK_OFF_BARRIER = 1 << 29;

        // What instructions do.

        /// 8-bit floats are the FNUZ formats rather than the OCP ones.
        const FP8_FNUZ = 1 << 30;
        /// Conversions of 8-bit floats know E5M3, and a scaled one keeps an infinity.
        const FP8_E5M3 = 1 << 31;
        /// The 16-bit instructions that gfx8 had clear the other half of their register.
        const CLEARS_HIGH_HALF = 1 << 32;
        /// An inline float fills both halves of an accumulating packed instruction's operand.
        const SPLAT_CONSTANTS = 1 << 33;
        /// A packed instruction reads one dword of a scalar for both halves, and a bf16 constant as an f32.
        const DWORD_SCALARS = 1 << 34;
        /// In wave64, `ds_permute` and `ds_bpermute` work on each half alone.
        const HALF_WAVE_PERMUTE = 1 << 35;
        /// Swaps of lanes and transposing loads from LDS read inactive lanes too.
        const READS_INACTIVE_LANES = 1 << 36;
        /// Float dot products flush denormals, and obey `clamp`.
        const FLUSHING_DOTS = 1 << 37;
        /// An atomic sum of f32 in memory flushes denormals.
        const FLUSHING_ATOMICS = 1 << 38;
        /// A buffer resource has a 57-bit base and 45 bits of size.
        const WIDE_BUFFERS = 1 << 39;
        /// A flat address can reach any lane's stack, and a 32-bit offset to a base is signed.
        const GLOBAL_SCRATCH = 1 << 40;
        /// A scalar access aligns each term of its address, and not their sum.
        const ALIGNS_SCALAR_TERMS = 1 << 41;

        // Groups of instructions.

        /// `v_mad_mix*`, which flush and round twice.
        const MAD_MIX = 1 << 42;
        const FMA_MIX = 1 << 43;
        /// `v_mad_f32` and its kin.
        const MAD_F32 = 1 << 44;
        /// `v_fmac_f32` and `v_xnor_b32` [`dl-insts`].
        const DEEP_LEARNING = 1 << 45;
        /// Dot products of signed integers, and of unsigned 16-bit ones [`dot1-insts`, `dot2-insts`].
        const SIGNED_DOTS = 1 << 46;
        /// Those of unsigned bytes and nibbles [`dot7-insts`].
        const UNSIGNED_DOTS = 1 << 47;
        const SALU_FLOAT = 1 << 48;
        /// IEEE 754-2019's `minimum` and `maximum`, with `_num` in the names of the older ones.
        const IEEE_MIN_MAX = 1 << 49;
        const FP8_CONVERSION = 1 << 50;
        /// It lacks some of its architecture's matrix instructions: on CDNA3 those on 8-bit floats and on xf32, and
        /// on CDNA5 the sparse ones.
        const BASIC_MATRIX = 1 << 51;
        /// It stands for several processors, and needs code object version 6.
        const GENERIC = 1 << 52;
        /// LLVM gives it no sums of absolute differences, `v_lerp_u8`, cube maps or normalising conversions.
        const NO_MEDIA = 1 << 53;
    }
}
