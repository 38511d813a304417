//! Processors, and what differs between them.
//!
//! The facts are data, in [`table`]. Targets have no order: code asks one for its [`Features`] and [`Errata`].

mod errata;
mod features;
mod table;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

pub use self::errata::Errata;
pub use self::features::Features;
use crate::reg::{Reg, RegFile};

/// A processor, as `-mcpu` names it.
#[derive(Clone, Copy)]
pub struct Target(&'static Processor);

struct Processor {
    /// Its place in [`Target::ALL`], or [`UNMODELLED`].
    index: u8,
    name: &'static str,
    facts: TargetFacts,
}

/// No [`TargetSet`] has this index.
const UNMODELLED: u8 = Target::ALL.len() as u8;

/// The processors that one of AMD's ISA guides describes. RDNA3.5 counts as RDNA3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    Vega,
    Cdna1,
    Cdna2,
    Cdna3,
    Cdna4,
    Rdna1,
    Rdna2,
    Rdna3,
    Rdna4,
    Cdna5,
}

/// The architectures that share the layout of their encodings and descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generation {
    Gfx9,
    Gfx10,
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

/// What differs between targets.
#[derive(Clone, Copy, Debug)]
pub struct TargetFacts {
    pub arch: Arch,
    pub generation: Generation,
    /// The architecture whose matrix instructions it has.
    pub matrix: Option<Arch>,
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
    pub max_user_sgprs: u8,
    /// How many distinct SGPRs and literals one vector instruction may read.
    pub constant_bus: u8,
    /// Bits in the signed offset of a `global_*` or `scratch_*` instruction.
    pub global_offset_bits: u8,
    pub features: Features,
    pub errata: Errata,
}

impl Arch {
    pub const fn exemplar(self) -> Target {
        Target::EXEMPLARS[self as usize]
    }

    /// As its guide has it.
    pub const fn name(self) -> &'static str {
        ["Vega", "CDNA1", "CDNA2", "CDNA3", "CDNA4", "RDNA1", "RDNA2", "RDNA3", "RDNA4", "CDNA5"]
            [self as usize]
    }
}

impl Target {
    /// Like `parse`, but takes any other AMDGPU processor too, and an empty name for none. A compiler can be
    /// given such a target, but nothing may rest on its facts.
    pub fn any(text: &str) -> Result<Self, UnknownTarget> {
        static OTHERS: Mutex<Vec<Target>> = Mutex::new(Vec::new());
        let name = text.split(':').next().unwrap_or(text);
        let number = name.strip_prefix("gfx").unwrap_or_default();
        let is_numbered = (3..=4).contains(&number.len()) && number.bytes().all(|it| it.is_ascii_hexdigit());
        let is_generic = number
            .strip_suffix("-generic")
            .is_some_and(|it| it.split('-').all(|it| it.parse::<u8>().is_ok()));
        let is_other =
            name.is_empty() || is_numbered || is_generic || table::OLD_NAMES.split(' ').any(|it| it == name);
        text.parse().or_else(|unknown| {
            let mut others = OTHERS.lock().unwrap_or_else(PoisonError::into_inner);
            if is_other && others.iter().all(|other| other.name() != name) {
                let processor =
                    Processor { index: UNMODELLED, name: name.to_owned().leak(), facts: table::VEGA };
                others.push(Self(Box::leak(Box::new(processor))));
            }
            others.iter().copied().find(|other| other.name() == name).ok_or(unknown)
        })
    }

    pub const fn is_modelled(self) -> bool {
        self.0.index != UNMODELLED
    }

    /// A number up to the length of [`Self::ALL`], for tables that have an entry for each target.
    pub(crate) const fn index(self) -> usize {
        self.0.index as usize
    }

    pub const fn facts(self) -> &'static TargetFacts {
        &self.0.facts
    }

    pub const fn name(self) -> &'static str {
        self.0.name
    }

    pub const fn arch(self) -> Arch {
        self.facts().arch
    }

    pub const fn generation(self) -> Generation {
        self.facts().generation
    }

    pub const fn has(self, features: Features) -> bool {
        self.facts().features.contains(features)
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
            _ if self.has(Features::ALIGNED_TUPLES) => 2,
            _ => 1,
        }
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.0.index == other.0.index && (self.is_modelled() || self.name() == other.name())
    }
}

impl Eq for Target {}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.index.hash(state);
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.name().is_empty() { "no processor" } else { self.name() })
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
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
pub struct TargetSet(u64);

/// The set of the targets whose facts pass a test. A constant cannot call a closure.
macro_rules! targets_where {
    ($facts:ident => $test:expr) => {{
        let (mut set, mut index) = (0, 0);
        while index < Target::ALL.len() {
            let $facts = Target::ALL[index].facts();
            set |= ($test as u64) << index;
            index += 1;
        }
        TargetSet(set)
    }};
}

impl TargetSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << UNMODELLED) - 1);

    pub const fn of(archs: &[Arch]) -> Self {
        match archs {
            [] => Self::NONE,
            [first, rest @ ..] => {
                targets_where!(facts => facts.arch as u8 == *first as u8).union(Self::of(rest))
            }
        }
    }

    pub const fn with(features: Features) -> Self {
        targets_where!(facts => facts.features.contains(features))
    }

    pub const fn with_erratum(erratum: Errata) -> Self {
        targets_where!(facts => facts.errata.contains(erratum))
    }

    /// The targets that have this architecture's matrix instructions.
    pub const fn with_matrix(arch: Arch) -> Self {
        targets_where!(facts => matches!(facts.matrix, Some(own) if own as u8 == arch as u8))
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
        self.0 >> target.0.index & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Target> {
        Target::ALL.into_iter().filter(move |&target| self.contains(target))
    }
}

impl FromIterator<Target> for TargetSet {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self(targets.into_iter().fold(0, |set, target| set | 1 << target.0.index) & Self::ALL.0)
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// One target of each architecture, at each of its wave sizes.
    pub fn exemplars() -> impl Iterator<Item = Self> {
        Self::all().filter(|machine| machine.target.arch().exemplar() == machine.target)
    }

    pub const fn facts(self) -> &'static TargetFacts {
        self.target.facts()
    }

    pub const fn lanes(self) -> u32 {
        self.wave.lanes()
    }

    pub const fn has(self, features: Features) -> bool {
        self.target.has(features)
    }

    /// Whether the target has an erratum, and at this wave size.
    pub fn suffers(self, erratum: Errata) -> bool {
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
