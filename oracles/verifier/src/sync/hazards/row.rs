//! The form of one row in the tables of hazards.

use wavecheck_isa::{Arch, Module, Reg, TargetSet};

use crate::program::{Step, Use};

/// A pair of instructions that software must keep apart.
pub(super) struct Hazard {
    pub targets: TargetSet,
    /// The register by which the later instruction depends on the earlier, if this row applies. It
    /// is `null` if the row is about no register.
    pub trigger: fn(&Pair) -> Option<Reg>,
    /// What `source` asks for. It is 0 for a pair that a guide's table does not list.
    pub gap: Gap,
    pub source: Source,
    /// What LLVM 22 leaves, where that differs.
    pub llvm: Option<Gap>,
}

/// What counts towards a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Filler {
    /// Any instruction. On gfx9 these are wait states, of which `s_nop N` gives N + 1.
    Any,
    /// Vector ALU instructions. A dual pair is one.
    Valu,
    /// The same, less `v_nop`, which is dropped before it reaches the ALU.
    WorkingValu,
    /// Vector ALU instructions. Two transcendentals fill the whole gap, and so does anything that
    /// waits for all vector results.
    ValuOrWait,
    /// Instructions that write an SGPR. A wait for all such writes fills the whole gap.
    SgprWriteOrWait,
}

/// A length by each [`Filler`].
pub(super) type Lengths = [u8; Filler::SgprWriteOrWait as usize + 1];

/// A number of fillers.
#[derive(Clone, Copy)]
pub(super) enum Gap {
    Fixed(u8),
    /// One that depends on the instructions, as on the number of passes of an MFMA.
    Of(fn(&Pair) -> u8),
}

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// The target's guide, on manually inserted wait states.
    WaitStates,
    /// The same, on dependencies of matrix instructions.
    Matrix,
    /// The same, on the rules for `v_permlane*`.
    Permlane,
    /// The same, on specific dependency cases.
    Dependencies,
    /// LLVM after version 22, which stands in for a table that our copy of the guide has lost.
    LaterLlvm,
    /// A fault of the hardware that the guide leaves out, by the function of LLVM's
    /// `GCNHazardRecognizer` that describes it.
    Llvm(&'static str),
}

/// Two instructions, of which `earlier` may run shortly before `later`.
pub(super) struct Pair<'a> {
    pub module: &'a Module,
    pub earlier: &'a Step<'a>,
    pub later: &'a Step<'a>,
}

impl Hazard {
    /// The gap by the source, and the gap by LLVM.
    pub fn gaps(&self, pair: &Pair) -> (u8, u8) {
        let size = |gap| match gap {
            Gap::Fixed(size) => size,
            Gap::Of(size) => size(pair),
        };
        (size(self.gap), size(self.llvm.unwrap_or(self.gap)))
    }
}

impl Source {
    pub fn citation(self, arch: Arch) -> String {
        // The sections on matrix instructions and on `v_permlane*` move from guide to guide.
        let (matrix, permlane) = match arch {
            Arch::Vega | Arch::Cdna1 | Arch::Cdna2 => ("7.2", "4.5"),
            Arch::Cdna3 => ("7.5", "4.5"),
            Arch::Cdna4 => ("7.6", "4.5"),
            Arch::Rdna1 | Arch::Rdna2 | Arch::Rdna3 => ("7.9", "7.2.8"),
            Arch::Rdna4 => ("7.12.1", "7.2.8"),
            Arch::Cdna5 => ("7.12.1", "7.2.7"),
        };
        let section = match self {
            Self::WaitStates => "4.5",
            Self::Matrix => matrix,
            Self::Permlane => permlane,
            Self::Dependencies => "5.7.2",
            Self::LaterLlvm => return "a later LLVM".into(),
            Self::Llvm(function) => return format!("LLVM's `{function}`"),
        };
        format!("section {section} of the {} guide", arch.name())
    }
}

impl Pair<'_> {
    pub fn arch(&self) -> Arch {
        self.module.machine.target.arch()
    }

    /// The register of a later access that `wanted` picks, if the earlier instruction writes it.
    pub fn written(&self, wanted: impl Fn(&Use) -> bool) -> Option<Reg> {
        let is_written = |access: &&Use| wanted(access) && self.earlier.writes_to(access.reg);
        self.later.uses.iter().find(is_written).map(|access| access.reg)
    }

    /// This vector register, if the later instruction writes it.
    pub fn overwritten(&self, reg: Option<Reg>) -> Option<Reg> {
        reg.filter(|&reg| reg.is_vector() && self.later.writes_to(reg))
    }
}

/// Lets a trigger start with its conditions: `when(a && b)?; ...`.
pub(super) fn when(condition: bool) -> Option<()> {
    condition.then_some(())
}
