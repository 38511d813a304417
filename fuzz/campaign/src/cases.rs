//! Makes subjects of generated cases.

use wavecheck_case::{Compiler, DEFAULT_TRIPLE, Flags, Header, PinLowering, Promise, Subject};
use wavecheck_generate::{Case, Expectation};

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
    let flags = Flags {
        opt_level: Some(case.flags.opt_level),
        global_isel: case.flags.global_isel,
        verify_machineinstrs: case.flags.verify_machine_code,
        pins: if case.flags.pins_as_asm { PinLowering::Asm } else { PinLowering::Drop },
        llvm_passes: case.passes.llvm.map(str::to_owned),
        embedded_passes: case.passes.embedded.map(str::to_owned),
        ..Flags::default()
    };
    let promise = match case.expectation {
        Expectation::Compiles => Promise::Compiles,
        Expectation::OverBudget => Promise::MayNotFit,
        Expectation::Invalid => Promise::Invalid,
    };
    let header = Header {
        flags,
        grid: Some(case.grid),
        block: Some(case.block),
        seed: case.input_seed,
        inputs: Some((0..effort as u32).collect()),
        steered: if effort == Effort::Thorough { STEERED_LAUNCHES } else { 0 },
        any_arguments: true,
        promise: Some(promise),
        ..Header::default()
    };
    Subject::with_header(&case.ir, header, case.machine, DEFAULT_TRIPLE)
}
