//! Why a verdict is inconclusive.

use std::fmt;

use serde::Serialize;

/// Something that kept an oracle from deciding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    pub id: ReasonId,
    /// One line, in words that may change.
    pub message: String,
}

/// Declares [`ReasonId`] with each one's id and summary.
macro_rules! reasons {
    ($($name:ident $id:literal $summary:literal;)*) => {
        /// The kinds of [`Reason`]. Users store the ids, so those may not change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum ReasonId {
            $(#[doc = $summary] #[serde(rename = $id)] $name,)*
        }

        impl ReasonId {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn id(self) -> &'static str {
                [$($id),*][self as usize]
            }

            pub fn summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }
        }
    };
}

reasons! {
    UnsupportedTarget "unsupported-target" "The configuration names no target that wavecheck has";
    NotForLlc "not-for-llc" "The file is a test of another tool than llc";
    NoMutant "no-mutant" "The files to mutate gave no mutant that the interpreter could run";
    OptionLeftOut "option-left-out" "An option that can change the code was not passed on";
    OptionNotModelled "option-not-modelled" "An option or feature changes what the oracles take for granted";
    UnreadableIr "unreadable-ir" "wavecheck cannot read the IR";
    UnreadableAssembly "unreadable-assembly" "wavecheck cannot read the compiler's assembly";
    ObjectNotJudged "object-not-judged" "The code object cannot be read, or lacks something that the oracles need";
    CompilerLacksFeature "compiler-lacks-feature" "The compiler does not know something in the program";
    JustifiedRefusal "justified-refusal" "The compiler refuses a program that may not fit the target";
    NotCompiled "not-compiled" "The compiler failed on another function";
    CallerNotClean "caller-not-clean" "The function ran only as part of a caller that is not clean";
    BaselineUndecided "baseline-undecided" "The function has a finding, and there is no telling whether the baseline is right about it";
    CannotStart "cannot-start" "The compiler or the baseline cannot be started";
    NothingToRun "nothing-to-run" "The file has no function";
    CannotLaunch "cannot-launch" "There is no way to launch or call the code";
    UndefinedBehaviour "undefined-behaviour" "The IR has undefined behaviour on every input that was tried";
    OpenOutcome "open-outcome" "A value that the IR leaves open decides what the program does";
    InterpreterLacksFeature "interpreter-lacks-feature" "The interpreter lacks something that the function can reach";
    UnknownInstruction "unknown-instruction" "The function can reach an instruction that an oracle lacks";
    EmulatorCannotDecide "emulator-cannot-decide" "The run reached a state that the emulator does not model";
    LimitReached "limit-reached" "A run passed its limit on steps or memory";
    UnsuitableInputs "unsuitable-inputs" "The kernel faults on seeded inputs, and there is no IR to say whether it should";
    ExpectationNotMet "expectation-not-met" "The IR itself does not give the launch file's expected output";
    NoStoreRan "no-store-ran" "The function has stores, and no input reached one";
    StoreNotCompared "store-not-compared" "A store ran, and what it wrote could not be compared";
    ResultNotCompared "result-not-compared" "What the function returns could not be compared";
    InternalError "internal-error" "A generator or an oracle failed, which is a bug in wavecheck";
}

impl ReasonId {
    pub fn because(self, message: impl fmt::Display) -> Reason {
        Reason { id: self, message: message.to_string() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
