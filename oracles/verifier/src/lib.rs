//! Static checks of AMDGPU assembly: what execution sees on one path, these see on all.
//!
//! [`program`] decodes a module into control-flow graphs. On those, [`values`] checks liveness and
//! the calling convention, and [`sync`] checks waits and hazards. [`resources`] holds each kernel to
//! its descriptor, and [`inline_asm`] holds operands to their constraints. Every check reports only
//! what it can prove, and shares no logic with the code generator.
//!
//! Internal to wavecheck: this API may change in any release.

mod dataflow;
mod facts;
mod inline_asm;
mod program;
mod resources;
mod sync;
mod values;

use wavecheck_findings::Rule;
use wavecheck_isa::Module;

pub use facts::Facts;

use program::Program;

/// A rule that the assembly breaks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    /// The line of the assembly.
    pub line: u32,
    pub rule: Rule,
    /// The function at fault, as an index into [`Module::functions`]. For a descriptor, it is the kernel,
    /// even if the line is in a callee.
    pub function: Option<usize>,
    pub message: String,
    /// Whether the fault is in inline asm, where a compiler adds neither waits nor gaps.
    pub is_users: bool,
    /// Whether the code meets the ISA guide's figure for a hazard, and falls short only of LLVM's.
    pub only_llvm_asks: bool,
}

/// Runs every check, and gives the violations in order of line. A function that holds an unknown
/// instruction is left out of the checks that follow control flow.
pub fn verify(module: &Module, facts: &Facts) -> Vec<Violation> {
    let mut violations = Vec::new();
    let program = Program::decode(module, &mut violations);
    let summaries = values::check(&program, facts, &mut violations);
    resources::check(&program, &summaries, facts, &mut violations);
    inline_asm::check(module, facts, &mut violations);
    sync::check(&program, &summaries, facts, &mut violations);
    violations.sort();
    violations.dedup();
    violations
}

impl Violation {
    fn new(rule: Rule, function: Option<usize>, line: u32, message: String) -> Self {
        Self { line, rule, function, message, is_users: false, only_llvm_asks: false }
    }

    /// A violation by one instruction.
    fn at(module: &Module, inst: usize, rule: Rule, message: String) -> Self {
        Self::new(rule, module.function_of(inst), module.insts[inst].line, message)
    }

    /// Lays the fault on inline asm if one of these instructions comes from it.
    fn involving(mut self, module: &Module, insts: &[usize]) -> Self {
        if insts
            .iter()
            .any(|&inst| module.asm_region_of(inst).is_some() && module.probe(&module.insts[inst]).is_none())
        {
            self.message += "; this involves inline asm, so it is the user's to fix and not the compiler's";
            self.is_users = true;
        }
        self
    }
}
