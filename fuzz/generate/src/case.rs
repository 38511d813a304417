//! A generated case: the program, and how to compile and launch it.

use wavecheck_isa::Machine;

use crate::Features;

/// One test program with all that is needed to compile and run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// A module of LLVM IR with one kernel. It may hold pins, which stock LLVM needs lowered.
    pub ir: String,
    pub machine: Machine,
    pub flags: Flags,
    pub passes: Passes,
    /// Workgroups in the launch.
    pub grid: [u32; 3],
    /// Threads in a workgroup.
    pub block: [u32; 3],
    /// Seeds the contents of the buffers.
    pub input_seed: u64,
    pub expectation: Expectation,
    pub features: Features,
}

/// How LLVM is to compile a case. The wave size is part of [`Case::machine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags {
    /// 0 to 3.
    pub opt_level: u8,
    pub global_isel: bool,
    /// Run LLVM's machine verifier after each pass.
    pub verify_machine_code: bool,
    /// On a compiler without pins, rewrite them as tied asm instead of dropping them.
    pub pins_as_asm: bool,
}

impl Default for Flags {
    fn default() -> Self {
        Self { opt_level: 2, global_isel: false, verify_machine_code: false, pins_as_asm: true }
    }
}

/// The IR passes to run before code generation, each list as `--passes` spells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passes {
    /// For LLVM, such as `amdgpu-attributor` or `default<O2>`.
    pub llvm: Option<&'static str>,
    /// For the embedded back end, such as `agpr-alloc,inreg`.
    pub embedded: Option<&'static str>,
}

/// Whether a compiler may refuse a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// The case fits its target, so a refusal is a finding.
    Compiles,
    /// Its inline asm may need more registers than a compiler allows it. A diagnostic is clean,
    /// and so is correct code.
    OverBudget,
    /// A constraint is invalid on purpose. A diagnostic is clean, and a crash is a finding. The
    /// program has no meaning, so any code that a compiler emits for it is not judged.
    Invalid,
}
