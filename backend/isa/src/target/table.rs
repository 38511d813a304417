//! The one table of processors. Each is a row, which says how it differs from the others of its architecture.
//!
//! The figures follow AMD's ISA guides, and `AMDGPU.td` and `GCNProcessors.td` in LLVM.

use super::{Agprs, Arch, Errata as E, Features as F, Generation, Processor, Target, TargetFacts, Wave};

macro_rules! targets {
    ($($constant:ident $name:literal $facts:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant,)* }

        impl Target {
            $(pub const $constant: Self =
                Self(&Processor { index: Position::$constant as u8, name: $name, facts: $facts });)*

            /// Every processor that the oracles model.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$constant),*];
        }
    };
}

targets! {
    GFX900 "gfx900" VEGA.with(F::MAD_MIX);
    GFX902 "gfx902" VEGA.with(F::MAD_MIX);
    GFX904 "gfx904" VEGA.with(F::FMA_MIX);
    GFX906 "gfx906" VEGA_20;
    GFX909 "gfx909" VEGA.with(F::MAD_MIX);
    GFX90C "gfx90c" VEGA.with(F::MAD_MIX);
    GFX9_GENERIC "gfx9-generic" VEGA.with(F::GENERIC);

    GFX908 "gfx908" CDNA1;
    GFX90A "gfx90a" CDNA2;
    GFX942 "gfx942" CDNA3.with(F::FP8_CONVERSION).with(F::FP8_FNUZ).with_errata(E::SHORT_FP8_CONVERSION);
    GFX9_4_GENERIC "gfx9-4-generic" CDNA3.with(F::GENERIC).with(F::BASIC_MATRIX);
    GFX950 "gfx950" CDNA4;

    GFX1010 "gfx1010" RDNA1;
    GFX1011 "gfx1011" RDNA1.with(DOTS);
    GFX1012 "gfx1012" RDNA1.with(DOTS);
    GFX1013 "gfx1013" RDNA1;
    GFX10_1_GENERIC "gfx10-1-generic" RDNA1.with(F::GENERIC);

    GFX1030 "gfx1030" RDNA2;
    GFX1031 "gfx1031" RDNA2;
    GFX1032 "gfx1032" RDNA2;
    GFX1033 "gfx1033" RDNA2;
    GFX1034 "gfx1034" RDNA2;
    GFX1035 "gfx1035" RDNA2;
    GFX1036 "gfx1036" RDNA2;
    GFX10_3_GENERIC "gfx10-3-generic" RDNA2.with(F::GENERIC);

    GFX1100 "gfx1100" RDNA3.with_more_vgprs().with_errata(E::SIXTEEN_INITIAL_SGPRS);
    GFX1101 "gfx1101" RDNA3.with_more_vgprs();
    GFX1102 "gfx1102" RDNA3.with_errata(E::SIXTEEN_INITIAL_SGPRS);
    GFX1103 "gfx1103" RDNA3;
    GFX11_GENERIC "gfx11-generic" RDNA3.with(F::GENERIC).with_errata(E::SIXTEEN_INITIAL_SGPRS);
    GFX1150 "gfx1150" RDNA3_5;
    GFX1151 "gfx1151" RDNA3_5.with_more_vgprs();
    GFX1152 "gfx1152" RDNA3_5;
    GFX1153 "gfx1153" RDNA3_5;
    GFX1154 "gfx1154" RDNA3_5;
    GFX1170 "gfx1170" GFX11_7;
    GFX1171 "gfx1171" GFX11_7;
    GFX1172 "gfx1172" GFX11_7;
    GFX11_7_GENERIC "gfx11-7-generic" GFX11_7.with(F::GENERIC);

    GFX1200 "gfx1200" RDNA4;
    GFX1201 "gfx1201" RDNA4;
    GFX12_GENERIC "gfx12-generic" RDNA4.with(F::GENERIC);

    GFX1250 "gfx1250" CDNA5.with_errata(E::SETREG_LOADS_MSB);
    GFX1251 "gfx1251" CDNA5;
    GFX12_5_GENERIC "gfx12-5-generic"
        CDNA5.with(F::GENERIC).with(F::BASIC_MATRIX).with(F::NO_MEDIA).with_errata(E::SETREG_LOADS_MSB);
}

impl Target {
    /// One processor of each architecture, in the order of [`Arch`].
    pub const EXEMPLARS: [Self; 10] = [
        Self::GFX900,
        Self::GFX908,
        Self::GFX90A,
        Self::GFX942,
        Self::GFX950,
        Self::GFX1010,
        Self::GFX1030,
        Self::GFX1100,
        Self::GFX1201,
        Self::GFX1250,
    ];
}

/// The processors of LLVM's `amdgcn` and `r600` back ends whose names are not `gfx` and a number.
pub(super) const OLD_NAMES: &str = "generic generic-hsa tahiti pitcairn verde oland hainan kaveri hawaii kabini mullins bonaire \
    carrizo iceland tonga tongapro fiji polaris10 polaris11 stoney r600 r630 rs880 rv610 rv620 rv630 rv635 rv670 rs780 rv710 \
    rv730 rv740 rv770 cedar palm cypress hemlock juniper redwood sumo sumo2 barts caicos turks cayman aruba";

const DOTS: F = F::SIGNED_DOTS.union(F::UNSIGNED_DOTS);

/// Also what a processor that we do not model is taken to be, where something has to be assumed.
pub(super) const VEGA: TargetFacts = TargetFacts {
    arch: Arch::Vega,
    generation: Generation::Gfx9,
    matrix: None,
    waves: &[Wave::W64],
    sgprs: 102,
    vgprs: 256,
    agprs: Agprs::None,
    vgpr_pool: 256,
    vgpr_granule: 4,
    max_waves_per_simd: 10,
    lds_bytes: 64 << 10,
    max_user_sgprs: 16,
    constant_bus: 1,
    global_offset_bits: 13,
    features: F::SGPR_POOL
        .union(F::IEEE_MODE)
        .union(F::VGPR_INDEX_MODE)
        .union(F::SDWA)
        .union(F::WAVE_DPP)
        .union(F::WAIT_STATES)
        .union(F::CLEARS_HIGH_HALF)
        .union(F::FLUSHING_DOTS)
        .union(F::FLUSHING_ATOMICS)
        .union(F::MAD_F32),
    errata: E::NEGATIVE_SCRATCH_OFFSET.union(E::FLAT_COUNTS_OUT_OF_ORDER).union(E::REPLAYS_CLAUSES),
};

const VEGA_20: TargetFacts = VEGA.with(F::FMA_MIX).with(F::DEEP_LEARNING).with(DOTS).with(F::SRAMECC);

const CDNA1: TargetFacts = TargetFacts {
    agprs: Agprs::Separate,
    ..VEGA_20.of(Arch::Cdna1).with_errata(E::MFMA_CONSTANT_ACCUMULATOR).with_errata(E::AGPR_MOVE_HIDES_RESULT)
};

/// What CDNA2 and its successors share.
const UNIFIED: TargetFacts = TargetFacts {
    agprs: Agprs::Unified,
    vgpr_pool: 512,
    vgpr_granule: 8,
    max_waves_per_simd: 8,
    ..VEGA_20
        .with(F::ALIGNED_TUPLES)
        .with(F::PACKED_WORKITEM_IDS)
        .with(F::KERNARG_PRELOAD)
        .with(F::ROW_SHARE)
        .with(F::BACK_OFF_BARRIER)
        .with_errata(E::OPTIONAL_PRELOAD)
};

const CDNA2: TargetFacts =
    UNIFIED.of(Arch::Cdna2).with_errata(E::SHIFT64_BY_LAST_VGPR).with_errata(E::F64_MFMA_HIDES_RESULT);

const CDNA3: TargetFacts = UNIFIED
    .of(Arch::Cdna3)
    .with(F::ARCHITECTED_FLAT_SCRATCH)
    .with(F::SCOPE_BITS)
    .without(F::MAD_F32)
    .with_errata(E::DOT_OP_SEL);

const CDNA4: TargetFacts =
    TargetFacts { lds_bytes: 160 << 10, ..CDNA3.of(Arch::Cdna4).with(F::FP8_CONVERSION) };

const RDNA2: TargetFacts = TargetFacts {
    arch: Arch::Rdna2,
    generation: Generation::Gfx10,
    waves: &[Wave::W32, Wave::W64],
    sgprs: 106,
    vgpr_pool: 1024,
    vgpr_granule: 16,
    max_waves_per_simd: 16,
    constant_bus: 2,
    global_offset_bits: 12,
    features: F::WGP_MODE
        .union(F::IEEE_MODE)
        .union(F::FLAT_SCRATCH_BY_SETREG)
        .union(F::VOP3_LITERAL)
        .union(F::SDWA)
        .union(F::NO_SDST_CMPX)
        .union(F::ROW_SHARE)
        .union(F::STORE_COUNTER)
        .union(F::BACK_OFF_BARRIER)
        .union(F::HALF_WAVE_PERMUTE)
        .union(F::FLUSHING_DOTS)
        .union(F::FMA_MIX)
        .union(F::DEEP_LEARNING)
        .union(DOTS),
    errata: E::FLOAT_ATOMIC_THEN_DENORM_MODE,
    ..VEGA
};

const RDNA1: TargetFacts = TargetFacts {
    arch: Arch::Rdna1,
    vgpr_granule: 8,
    max_waves_per_simd: 20,
    ..RDNA2
        .with(F::MAD_F32)
        .without(DOTS)
        .with_errata(E::CMPX_THEN_PERMLANE)
        .with_errata(E::UNGUARDED_SCALAR_READS)
        .with_errata(E::LDS_BRANCH_VMEM)
        .with_errata(E::IGNORED_FLAT_OFFSET)
        .with_errata(E::UNALIGNED_NEGATIVE_SCRATCH_OFFSET)
        .with_errata(E::PREFETCH_HANGS)
        .with_errata(E::MISALIGNED_LDS)
};

/// What RDNA3 and its successors share.
const GFX11: TargetFacts = TargetFacts {
    generation: Generation::Gfx11,
    global_offset_bits: 13,
    errata: E::DOT_OP_SEL.union(E::CMPX_THEN_PERMLANE),
    ..RDNA2
        .of(Arch::Rdna3)
        .with(F::PACKED_WORKITEM_IDS)
        .with(F::ARCHITECTED_FLAT_SCRATCH)
        .with(F::EARLY_DEALLOCATION)
        .with(F::TRUE16)
        .with(F::VOPD)
        .with(F::SPLAT_CONSTANTS)
        .without(F::FLAT_SCRATCH_BY_SETREG)
        .without(F::SDWA)
        .without(F::SIGNED_DOTS)
        .without(F::FLUSHING_DOTS)
};

const GFX11_ERRATA: E = E::NOP_BEFORE_DEALLOCATION.union(E::MASK_REWRITE).union(E::PARTIAL_FORWARDING);

const RDNA3: TargetFacts =
    GFX11.with_errata(GFX11_ERRATA).with_errata(E::MAD64_OVERLAP).with_errata(E::TRANS_USE);

const RDNA3_5: TargetFacts = GFX11.with(F::SALU_FLOAT).with_errata(GFX11_ERRATA);

/// These have no guide. They are RDNA3.5 with some of RDNA4's instructions, as LLVM 23 has them.
const GFX11_7: TargetFacts = TargetFacts {
    matrix: Some(Arch::Rdna4),
    ..RDNA3_5.with(F::IEEE_MIN_MAX).with(F::FP8_CONVERSION).without(F::IEEE_MODE)
};

const GFX12: TargetFacts = TargetFacts {
    generation: Generation::Gfx12,
    global_offset_bits: 24,
    ..GFX11
        .with(F::ARCHITECTED_SGPRS)
        .with(F::SCOPE_FIELD)
        .with(F::SPLIT_COUNTERS)
        .with(F::ALIGNS_SCALAR_TERMS)
        .with(F::SALU_FLOAT)
        .with(F::IEEE_MIN_MAX)
        .with(F::FP8_CONVERSION)
        .without(F::IEEE_MODE)
        .without(F::HALF_WAVE_PERMUTE)
};

const RDNA4: TargetFacts = GFX12
    .of(Arch::Rdna4)
    .with_more_vgprs()
    .with(F::ZERO_EXTENDED_PC)
    .with_errata(E::NOP_BEFORE_DEALLOCATION)
    .with_errata(E::SGPR_REWRITE);

const CDNA5: TargetFacts = TargetFacts {
    waves: &[Wave::W32],
    vgprs: 1024,
    lds_bytes: 320 << 10,
    max_user_sgprs: 32,
    ..GFX12
        .of(Arch::Cdna5)
        .with(F::ALIGNED_TUPLES)
        .with(F::KERNARG_PRELOAD)
        .with(F::SRAMECC)
        .with(F::VGPR_MSB)
        .with(F::LITERAL64)
        .with(F::VOPD3)
        .with(F::TRANSLATION_COUNTER)
        .with(F::FP8_E5M3)
        .with(F::DWORD_SCALARS)
        .with(F::READS_INACTIVE_LANES)
        .with(F::WIDE_BUFFERS)
        .with(F::GLOBAL_SCRATCH)
        .without(F::WGP_MODE)
        .with_errata(E::WIDE_READ_OF_SCRATCH_BASE)
        .with_errata(E::EARLY_STATUS_READ)
        .with_errata(E::ASYNC_BARRIER_ARRIVAL)
};

impl TargetFacts {
    /// In an architecture that has matrix instructions of its own.
    const fn of(self, arch: Arch) -> Self {
        Self { arch, matrix: Some(arch), ..self }
    }

    const fn with(self, features: F) -> Self {
        Self { features: self.features.union(features), ..self }
    }

    const fn without(self, features: F) -> Self {
        Self { features: self.features.difference(features), ..self }
    }

    const fn with_errata(self, errata: E) -> Self {
        Self { errata: self.errata.union(errata), ..self }
    }

    /// With a register file that is larger by half.
    const fn with_more_vgprs(self) -> Self {
        Self { vgpr_pool: 1536, vgpr_granule: 24, ..self }
    }
}
