//! Makes subjects of generated cases.

use wavecheck_case::{Compiler, Header, Subject};
use wavecheck_generate::Case;

/// The launches that a thorough case may aim at the compiled code, after its input sets.
const STEERED_LAUNCHES: u16 = 24;

/// How many input sets a generated case runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Random bits, edge values and a mix. More would cost more than the embedded back end does.
    Quick = 3,
    /// For a compiler that takes much longer than the oracles.
    Thorough = 10,
}

impl Effort {
    pub fn suiting(compiler: &dyn Compiler) -> Self {
        if compiler.llvm_major().is_some() { Self::Thorough } else { Self::Quick }
    }
}

/// A generated case, as a file that replays it.
pub fn subject_of(case: &Case, effort: Effort) -> Subject {
    let header = Header {
        inputs: Some((0..effort as u32).collect()),
        steered: if effort == Effort::Thorough { STEERED_LAUNCHES } else { 0 },
        ..case.header.clone()
    };
    Subject::with_header(&case.ir, header, case.machine, case.triple)
}
