//! What the caller may choose about the cases.

use std::fmt;
use std::str::FromStr;

use wavecheck_isa::Target;
use wavecheck_isa::budget::CURRENT_LLVM;

/// Limits on the cases to generate. The default allows all that the embedded back end compiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The targets to draw from. Empty means all.
    pub targets: Vec<Target>,
    /// The profiles that every case dwells on. With none, each case draws its own mix.
    pub profiles: Vec<Profile>,
    /// The major version of the oldest LLVM under test. Cases use nothing that it lacks, but the
    /// caller leaves its unknown targets out of `targets`.
    pub llvm_major: u32,
    /// The major version of the newest. Cases use nothing that it has dropped.
    pub newest_llvm_major: u32,
    /// Whether cases may use what [only LLVM compiles](crate::Feature::ONLY_FOR_LLVM).
    pub is_for_llvm: bool,
    /// Whether a case may be a shader for PAL, in place of a kernel for HSA.
    pub allows_shaders: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            targets: Target::ALL.to_vec(),
            profiles: Vec::new(),
            llvm_major: CURRENT_LLVM,
            newest_llvm_major: CURRENT_LLVM,
            is_for_llvm: false,
            allows_shaders: true,
        }
    }
}

/// A family of generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Profile {
    /// Inline asm: constraints, probes and real instructions.
    Asm,
    /// Register pins.
    Pins,
    /// Branches, loops and PHIs.
    Cfg,
    /// MFMA and WMMA.
    Matrix,
    /// Live values around the register budgets.
    Pressure,
    /// Call graphs and the calling convention.
    Calls,
    /// Integer, float and lane arithmetic.
    Arith,
}

impl Profile {
    pub const ALL: [Self; 7] =
        [Self::Asm, Self::Pins, Self::Cfg, Self::Matrix, Self::Pressure, Self::Calls, Self::Arith];

    /// The name that `--profile` takes.
    pub fn name(self) -> &'static str {
        ["asm", "pins", "cfg", "matrix", "pressure", "calls", "arith"][self as usize]
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that is not a profile's.
#[derive(Debug, thiserror::Error)]
#[error("unknown profile `{0}`; the profiles are {all}", all = Profile::ALL.map(Profile::name).join(", "))]
pub struct UnknownProfile(String);

impl FromStr for Profile {
    type Err = UnknownProfile;

    fn from_str(name: &str) -> Result<Self, UnknownProfile> {
        Self::ALL
            .into_iter()
            .find(|profile| profile.name() == name)
            .ok_or_else(|| UnknownProfile(name.into()))
    }
}
