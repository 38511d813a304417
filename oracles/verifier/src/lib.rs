//! Static checks of AMDGPU assembly: what execution sees on one path, these see on all.
//!
//! [`program`] decodes a module into control-flow graphs. On those, [`values`] checks liveness and
//! the calling convention, and [`sync`] checks waits, hazards and the memory model. [`resources`] holds each kernel to
//! its descriptor, and [`inline_asm`] holds operands to their constraints. Every check reports only
//! what it can prove, and shares no logic with the code generator.
//!
//! Internal to wavecheck: this API may change in any release.

mod dataflow;
mod facts;
mod graph;
mod inline_asm;
mod program;
mod resources;
mod source;
mod sync;
mod values;

use wavecheck_findings::Rule;
use wavecheck_isa::Module;

pub use facts::Facts;
pub use source::Source;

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
    /// Whether the code meets what the ISA guide asks for, and falls short only of what LLVM does: a
    /// longer gap, or an exact count where hardware rounds up. It is a fault only in LLVM's own output.
    pub only_llvm_asks: bool,
    pub source: Source,
}

/// What the verifier makes of a module.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In order of line.
    pub violations: Vec<Violation>,
    /// The functions whose control flow could not be followed, and those that can call one, as indices
    /// into [`Module::functions`]. The usual reason is an unknown instruction.
    pub unchecked: Vec<usize>,
}

/// Runs every check.
pub fn examine(module: &Module, facts: &Facts) -> Report {
    let mut violations = Vec::new();
    let program = Program::decode(module, facts, &mut violations);
    let summaries = values::check(&program, &mut violations);
    let calls = values::call_graph(&summaries);
    resources::check(&program, &summaries, &calls, facts, &mut violations);
    inline_asm::check(module, facts, &mut violations);
    sync::check(&program, &summaries, &calls, facts, &mut violations);
    for violation in
        violations.iter_mut().filter(|it| it.only_llvm_asks && matches!(it.source, Source::Guide(_)))
    {
        violation.source = Source::Llvm("it asks for more than the guide does".into());
    }
    violations.sort();
    violations.dedup();
    let routines = module.functions.iter().zip(&program.routines);
    let is_skipped =
        routines.map(|(function, routine)| routine.blocks.is_empty() && !function.insts.is_empty());
    let reaches_one = calls.over_reach(is_skipped.chain([false]).collect(), |a, b| *a || *b);
    Report { violations, unchecked: (0..summaries.len()).filter(|&function| reaches_one[function]).collect() }
}

/// The violations of [`examine`].
pub fn verify(module: &Module, facts: &Facts) -> Vec<Violation> {
    examine(module, facts).violations
}

impl Violation {
    fn new(rule: Rule, function: Option<usize>, line: u32, message: String) -> Self {
        Self {
            line,
            rule,
            function,
            message,
            is_users: false,
            only_llvm_asks: false,
            source: Source::of(rule),
        }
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
