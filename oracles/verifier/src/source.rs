//! Who asks for each rule: the hardware's guide, or LLVM.

use std::fmt;

use wavecheck_findings::{Kind, Rule};

/// Where a rule is written down.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A section or a subject of AMD's ISA guide for the target.
    Guide(String),
    /// LLVM's documentation or source. That covers its ABI, and faults of the hardware that no guide lists.
    Llvm(String),
}

const WAITS: &str = "data dependency resolution";
const ERRATA: &str = "its workarounds for faults of the hardware";

impl Source {
    /// The source of a rule. A hazard's is in its row instead, since one rule serves many rows.
    pub(crate) fn of(rule: Rule) -> Self {
        use Rule::*;
        let (guide, llvm) = (|place: &str| Self::Guide(place.into()), |place: &str| Self::Llvm(place.into()));
        match rule {
            LoadPending | LoadPendingAtMatrix | LoadPendingAtProbe => guide(WAITS),
            SgprReadWithoutWaitAlu | SgprWritePendingAtCall | StatusReadWithoutWait => guide(WAITS),
            ClauseOverwritesSource => guide("scalar memory clauses, and XNACK"),
            StackStorePendingAtDeallocation => guide("the table of messages"),
            VgprMsbDependsOnPath => guide("`s_set_vgpr_msb`"),
            Unencodable | UnencodableMatrix => guide("microcode formats"),
            MisalignedTuple | MisalignedMatrixTuple | AsmMisaligned => guide("alignment of registers"),
            PastNextFreeSgpr
            | PastNextFreeVgpr
            | VccNotReserved
            | InputsPastNextFreeSgpr
            | TooManyVectorRegisters
            | CannotLaunch
            | ShaderSgprCount
            | ShaderVgprCount => guide("allocation of registers"),
            TooMuchLds | PastFixedLds => guide("allocation of LDS"),
            UndefinedAddress
            | UndefinedData
            | UndefinedCondition
            | UndefinedControlOperand
            | UndefinedExec
            | UndefinedIndex
            | UndefinedCallTarget => guide("the state in which a wave starts"),
            ReplaySourceOverwritten
            | ReplaySourceOverwrittenByMatrix
            | ReplaySourceOverwrittenByProbe
            | AtomicBeforeTranslation => llvm("AMDGPUUsage, on `xcnt`"),
            StorePendingAtBarrier
            | ReleaseWithoutWait
            | ReleaseWithoutCopyWait
            | ReleaseWithoutWriteBack
            | WriteBackWithoutWait
            | AcquireWithoutWait
            | AcquireWithoutInvalidation
            | AtomicScopeTooNarrow
            | ScalarLoadAfterAcquire => llvm("AMDGPUUsage, on the memory model"),
            PreloadEntry | PreloadPrologue => llvm("AMDGPUUsage, on preloaded arguments"),
            TooFewInitialSgprs => llvm(ERRATA),
            _ => match rule.kind() {
                Kind::Resource => llvm("AMDGPUUsage, on kernel descriptors"),
                Kind::Liveness | Kind::InvalidCode if rule.id().starts_with("asm-") => {
                    llvm("inline asm constraints")
                }
                Kind::Liveness => llvm("AMDGPUUsage, on calling conventions"),
                _ => llvm(ERRATA),
            },
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guide(place) => write!(f, "the ISA guide ({place})"),
            Self::Llvm(place) => write!(f, "LLVM ({place})"),
        }
    }
}
