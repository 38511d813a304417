//! The supported processors, and the one table of what differs between them.

use std::fmt;
use std::str::FromStr;

use crate::errata::Errata;
use crate::reg::{Reg, RegFile};

/// A processor, as `-mcpu` names it. Later variants are newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1100,
    Gfx1201,
    Gfx1250,
}

/// A family of targets that share encodings, spellings and wait counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx9,
    Gfx11,
    Gfx12,
}

/// The number of lanes in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wave {
    W32,
    W64,
}

/// How a target provides accumulation registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agprs {
    None,
    /// A file of their own, reached only by MFMA and `v_accvgpr_*`.
    Separate,
    /// The part of the vector file from `accum_offset` on. Memory instructions reach them too.
    Unified,
}

/// What differs between targets, apart from which opcodes they have.
#[derive(Debug)]
pub struct TargetFacts {
    pub name: &'static str,
    pub generation: Generation,
    /// The wave sizes, the default first.
    pub waves: &'static [Wave],
    /// Addressable SGPRs, special registers aside.
    pub sgprs: u16,
    /// Addressable architectural VGPRs. Those past 255 need `s_set_vgpr_msb`.
    pub vgprs: u16,
    pub agprs: Agprs,
    /// Vector registers that the waves of one SIMD share, at the default wave size.
    pub vgpr_pool: u16,
    /// The unit in which they are allocated, at the default wave size.
    pub vgpr_granule: u16,
    pub max_waves_per_simd: u8,
    /// The most LDS that one workgroup can have.
    pub lds_bytes: u32,
    /// VGPR and AGPR tuples start on an even register.
    pub aligned_tuples: bool,
    /// The three work-item ids arrive in `v0`, ten bits each, rather than in `v0` to `v2`.
    pub packed_workitem_ids: bool,
    /// Hardware sets up `scratch_*` instructions. Otherwise the stack is a swizzled buffer.
    pub architected_flat_scratch: bool,
    /// Workgroup ids arrive in `ttmp9` and `ttmp7` rather than in system SGPRs.
    pub architected_sgprs: bool,
    pub kernarg_preload: bool,
    pub max_user_sgprs: u8,
    /// How many distinct SGPRs and literals one vector instruction may read.
    pub constant_bus: u8,
    /// Three-operand vector encodings can carry a literal.
    pub vop3_literal: bool,
    /// A literal can have 64 bits.
    pub literal64: bool,
    pub sdwa: bool,
    /// `v0.l` and `v0.h` name halves of a VGPR.
    pub true16: bool,
    /// `v_dual_*` pairs, in wave32.
    pub vopd: bool,
    /// Bits in the signed offset of a `global_*` or `scratch_*` instruction.
    pub global_offset_bits: u8,
    /// 8-bit floats are the FNUZ formats rather than the OCP ones.
    pub fp8_fnuz: bool,
    /// Registers can have error correction, under which a 16-bit load writes all 32 bits.
    pub sramecc: bool,
    pub errata: Errata,
}

const GFX9_ERRATA: Errata =
    Errata::NEGATIVE_SCRATCH_OFFSET.union(Errata::FLAT_COUNTS_OUT_OF_ORDER).union(Errata::REPLAYS_CLAUSES);

const GFX908: TargetFacts = TargetFacts {
    name: "gfx908",
    generation: Generation::Gfx9,
    waves: &[Wave::W64],
    sgprs: 102,
    vgprs: 256,
    agprs: Agprs::Separate,
    vgpr_pool: 256,
    vgpr_granule: 4,
    max_waves_per_simd: 10,
    lds_bytes: 64 << 10,
    aligned_tuples: false,
    packed_workitem_ids: false,
    architected_flat_scratch: false,
    architected_sgprs: false,
    kernarg_preload: false,
    max_user_sgprs: 16,
    constant_bus: 1,
    vop3_literal: false,
    literal64: false,
    sdwa: true,
    true16: false,
    vopd: false,
    global_offset_bits: 13,
    fp8_fnuz: false,
    sramecc: true,
    errata: GFX9_ERRATA.union(Errata::MFMA_CONSTANT_ACCUMULATOR).union(Errata::AGPR_MOVE_HIDES_RESULT),
};
const GFX90A: TargetFacts = TargetFacts {
    name: "gfx90a",
    agprs: Agprs::Unified,
    vgpr_pool: 512,
    vgpr_granule: 8,
    max_waves_per_simd: 8,
    aligned_tuples: true,
    packed_workitem_ids: true,
    kernarg_preload: true,
    errata: GFX9_ERRATA
        .union(Errata::OPTIONAL_PRELOAD)
        .union(Errata::SHIFT64_BY_LAST_VGPR)
        .union(Errata::F64_MFMA_HIDES_RESULT),
    ..GFX908
};
const GFX942: TargetFacts = TargetFacts {
    name: "gfx942",
    architected_flat_scratch: true,
    fp8_fnuz: true,
    errata: GFX9_ERRATA
        .union(Errata::OPTIONAL_PRELOAD)
        .union(Errata::DOT_OP_SEL)
        .union(Errata::SHORT_FP8_CONVERSION),
    ..GFX90A
};
const GFX950: TargetFacts = TargetFacts {
    name: "gfx950",
    lds_bytes: 160 << 10,
    fp8_fnuz: false,
    errata: GFX942.errata.difference(Errata::SHORT_FP8_CONVERSION),
    ..GFX942
};
const GFX1100: TargetFacts = TargetFacts {
    name: "gfx1100",
    generation: Generation::Gfx11,
    waves: &[Wave::W32, Wave::W64],
    sgprs: 106,
    agprs: Agprs::None,
    vgpr_pool: 1536,
    vgpr_granule: 24,
    max_waves_per_simd: 16,
    packed_workitem_ids: true,
    architected_flat_scratch: true,
    constant_bus: 2,
    vop3_literal: true,
    sdwa: false,
    true16: true,
    vopd: true,
    sramecc: false,
    errata: Errata::SIXTEEN_INITIAL_SGPRS
        .union(Errata::MAD64_OVERLAP)
        .union(Errata::DOT_OP_SEL)
        .union(Errata::NOP_BEFORE_DEALLOCATION)
        .union(Errata::MASK_REWRITE)
        .union(Errata::PARTIAL_FORWARDING),
    ..GFX908
};
const GFX1201: TargetFacts = TargetFacts {
    name: "gfx1201",
    generation: Generation::Gfx12,
    architected_sgprs: true,
    global_offset_bits: 24,
    errata: Errata::DOT_OP_SEL.union(Errata::NOP_BEFORE_DEALLOCATION).union(Errata::SGPR_REWRITE),
    ..GFX1100
};
const GFX1250: TargetFacts = TargetFacts {
    name: "gfx1250",
    waves: &[Wave::W32],
    vgprs: 1024,
    vgpr_pool: 1024,
    vgpr_granule: 16,
    lds_bytes: 320 << 10,
    aligned_tuples: true,
    kernarg_preload: true,
    max_user_sgprs: 32,
    literal64: true,
    sramecc: true,
    errata: Errata::DOT_OP_SEL
        .union(Errata::WIDE_READ_OF_SCRATCH_BASE)
        .union(Errata::EARLY_STATUS_READ)
        .union(Errata::ASYNC_BARRIER_ARRIVAL),
    ..GFX1201
};
static FACTS: [TargetFacts; 7] = [GFX908, GFX90A, GFX942, GFX950, GFX1100, GFX1201, GFX1250];

impl Target {
    pub const ALL: [Target; 7] =
        [Self::Gfx908, Self::Gfx90a, Self::Gfx942, Self::Gfx950, Self::Gfx1100, Self::Gfx1201, Self::Gfx1250];

    pub const fn facts(self) -> &'static TargetFacts {
        &FACTS[self as usize]
    }

    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    pub const fn generation(self) -> Generation {
        self.facts().generation
    }

    pub fn has_agprs(self) -> bool {
        self.facts().agprs != Agprs::None
    }

    /// How many numbered registers of a file an instruction can reach.
    pub fn addressable(self, file: RegFile) -> u16 {
        match file {
            RegFile::Sgpr => self.facts().sgprs,
            RegFile::Vgpr => self.facts().vgprs,
            RegFile::Agpr if self.has_agprs() => 256,
            RegFile::Agpr => 0,
        }
    }

    /// The number that the first register of a tuple must be a multiple of.
    pub fn tuple_alignment(self, file: RegFile, dwords: u8) -> u16 {
        match (file, dwords) {
            (_, 0 | 1) => 1,
            (RegFile::Sgpr, 2) => 2,
            (RegFile::Sgpr, _) => 4,
            _ if self.facts().aligned_tuples => 2,
            _ => 1,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A processor name that is not in [`Target::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target `{0}`; the supported targets are {all}", all = Target::ALL.map(Target::name).join(", "))]
pub struct UnknownTarget(pub String);

impl FromStr for Target {
    type Err = UnknownTarget;

    /// Reads a processor name, ignoring feature suffixes as in `gfx90a:xnack-`.
    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        let name = text.split(':').next().unwrap_or(text);
        Self::ALL.into_iter().find(|target| target.name() == name).ok_or_else(|| UnknownTarget(text.into()))
    }
}

/// A set of targets, usable in constant tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetSet(u8);

impl TargetSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(&Target::ALL);

    pub const fn of(targets: &[Target]) -> Self {
        match targets {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u8).union(Self::of(rest)),
        }
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn contains(self, target: Target) -> bool {
        self.0 >> target as u8 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Target> {
        Target::ALL.into_iter().filter(move |&target| self.contains(target))
    }
}

impl Wave {
    pub const fn lanes(self) -> u32 {
        match self {
            Self::W32 => 32,
            Self::W64 => 64,
        }
    }

    /// How many SGPRs hold a lane mask.
    pub const fn mask_dwords(self) -> u8 {
        (self.lanes() / 32) as u8
    }
}

/// A target running at one of its wave sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Machine {
    pub target: Target,
    pub wave: Wave,
}

impl Machine {
    /// The target at its default wave size.
    pub const fn new(target: Target) -> Self {
        Self { target, wave: target.facts().waves[0] }
    }

    /// The target at the given wave size, if it has it.
    pub fn with_wave(target: Target, wave: Wave) -> Option<Self> {
        target.facts().waves.contains(&wave).then_some(Self { target, wave })
    }

    /// Every target at each of its wave sizes.
    pub fn all() -> impl Iterator<Item = Self> {
        Target::ALL
            .into_iter()
            .flat_map(|target| target.facts().waves.iter().map(move |&wave| Self { target, wave }))
    }

    pub const fn facts(self) -> &'static TargetFacts {
        self.target.facts()
    }

    pub const fn lanes(self) -> u32 {
        self.wave.lanes()
    }

    /// Whether the target has an erratum, and at this wave size.
    pub fn has(self, erratum: Errata) -> bool {
        let of_other_size = match self.wave {
            Wave::W32 => Errata::MASK_REWRITE | Errata::PARTIAL_FORWARDING,
            Wave::W64 => Errata::SIXTEEN_INITIAL_SGPRS,
        };
        (self.facts().errata - of_other_size).contains(erratum)
    }

    /// `exec`, or `exec_lo` in wave32.
    pub const fn exec(self) -> Reg {
        Reg::EXEC.slice(0, self.wave.mask_dwords())
    }

    /// `vcc`, or `vcc_lo` in wave32.
    pub const fn vcc(self) -> Reg {
        Reg::VCC.slice(0, self.wave.mask_dwords())
    }

    /// Vector registers that the waves of one SIMD share.
    pub const fn vgpr_pool(self) -> u32 {
        self.facts().vgpr_pool as u32 * self.facts().waves[0].lanes() / self.lanes()
    }

    /// The unit in which a wave's vector registers are allocated.
    pub const fn vgpr_granule(self) -> u32 {
        self.facts().vgpr_granule as u32 * self.facts().waves[0].lanes() / self.lanes()
    }
}

impl From<Target> for Machine {
    fn from(target: Target) -> Self {
        Self::new(target)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self == Self::new(self.target) {
            true => write!(f, "{}", self.target),
            false => write!(f, "{} (wave{})", self.target, self.lanes()),
        }
    }
}
