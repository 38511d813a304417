//! The places that an undefined value must not reach.

use wavecheck_findings::Rule;
use wavecheck_isa::Reg;

/// What an instruction uses a value as.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    Address,
    /// What is stored to memory other than the stack.
    Data,
    Condition,
    /// An operand of a control instruction that is not a conditional branch.
    ControlOperand,
    Exec,
    /// M0, where it selects a register.
    Index,
    CallTarget,
    Argument(Reg),
    StackPointer,
}

impl Sink {
    /// The rule that an undefined value breaks here, and what a message calls the value.
    pub fn describe(self) -> (Rule, String) {
        let (rule, name) = match self {
            Self::Address => (Rule::UndefinedAddress, "the address"),
            Self::Data => (Rule::UndefinedData, "the data"),
            Self::Condition => (Rule::UndefinedCondition, "the condition"),
            Self::ControlOperand => (Rule::UndefinedControlOperand, "an operand"),
            Self::Exec => (Rule::UndefinedExec, "the new EXEC"),
            Self::Index => (Rule::UndefinedIndex, "the index"),
            Self::CallTarget => (Rule::UndefinedCallTarget, "the target"),
            Self::Argument(reg) => return (Rule::UndefinedArgument, format!("the argument {reg}")),
            Self::StackPointer => (Rule::UndefinedStackPointer, "the stack pointer"),
        };
        (rule, name.into())
    }
}
