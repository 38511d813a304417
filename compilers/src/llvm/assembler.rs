//! Has LLVM assemble its own output. Printing text checks neither inline asm nor operands.

use std::fmt::Write;

use wavecheck_case::constraints::bodies_with_legal_operands;
use wavecheck_case::{DEFAULT_TRIPLE, Failure, Job};
use wavecheck_findings::Rule;

use super::{Invocation, Llvm, Stage};

/// What a program can ask for that a processor lacks, and that LLVM prints all the same. Each row has the start of
/// the mnemonic, the assembler's words, and the words in the IR that ask for it.
const ASKED_FOR: [[&str; 3]; 6] = [
    ["exp", "invalid exp target", "@llvm.amdgcn.exp."],
    ["exp", "not supported on this GPU", "@llvm.amdgcn.exp."],
    ["s_sendmsg", "invalid immediate", "@llvm.amdgcn.s.sendmsg"],
    ["v_accvgpr", "instruction not supported on this GPU", "{a"],
    ["v_interp", "out of bounds interpolation attribute", "@llvm.amdgcn.interp."],
    ["", "register not available on this GPU", "~{s10"],
];

impl Llvm {
    pub(super) fn assemble(&self, job: &Job, assembly: &str) -> Result<(), Failure> {
        let Some((message, log)) = self.assembler_error(job, assembly)? else { return Ok(()) };
        // A body that fails with registers which meet its constraints is the program's own mistake.
        let bodies = job.module.map(|module| bodies_with_legal_operands(module, job.machine));
        let own_mistake = match bodies {
            Some(bodies) if bodies.trim().is_empty() => None,
            // For PAL, LLVM crashes on a module that has neither a function nor metadata.
            Some(bodies) => self
                .assembler_error(&Job { triple: DEFAULT_TRIPLE, ..*job }, &bodies)?
                .map(|(message, _)| message),
            None => assembly.contains("#ASMSTART").then(|| message.clone()),
        };
        if let Some(message) = own_mistake {
            return Err(Failure::Unsupported(format!(
                "the program's inline asm does not assemble: {message}"
            )));
        }
        let statement = refused_statement(&log);
        let is_asked_for = |[mnemonic, words, in_ir]: &[&str; 3]| {
            statement.starts_with(mnemonic) && message.contains(words) && job.text.contains(in_ir)
        };
        if ASKED_FOR.iter().any(is_asked_for) {
            return Err(Failure::Unsupported(format!("the program asks for `{statement}`: {message}")));
        }
        Err(refusal_of(assembly, &message, log))
    }

    /// Module-level asm reaches the assembler through `llc` or the C API alike.
    pub(super) fn assembler_error(
        &self,
        job: &Job,
        assembly: &str,
    ) -> Result<Option<(String, String)>, Failure> {
        let mut module = String::from("module asm \"");
        for character in assembly.chars() {
            match character {
                '"' | '\\' => write!(module, "\\{:02X}", character as u8).expect("a string takes any text"),
                _ => module.push(character),
            }
        }
        module.push_str("\"\n");
        let invocation = Invocation::of_job(Stage::Assemble, module, job);
        if self.linked().is_some_and(|library| library.run(&invocation).is_ok()) {
            return Ok(None);
        }
        match self.run(&invocation) {
            Ok(_) => Ok(None),
            // The program's own attributes can enable what the bare target lacks.
            Err(Failure::Refused { message, .. }) if depends_on_attributes(job, &message) => Ok(None),
            Err(Failure::Refused { message, log }) => Ok(Some((message, log))),
            // After an error in module-level asm, writing the object can crash.
            Err(Failure::Crashed { ref log, .. }) if let Some(message) = first_error(log) => {
                Ok(Some((message.into(), log.clone())))
            }
            Err(failure) => Err(failure),
        }
    }
}

/// The compiler's failure, if the assembler has this to say of its output.
pub(super) fn refusal_of(assembly: &str, message: &str, log: String) -> Failure {
    let statement = refused_statement(&log);
    let mut bodies = assembly.split("#ASMSTART").skip(1).filter_map(|it| it.split("#ASMEND").next());
    let culprit = match statement.split_whitespace().next() {
        Some(_) if bodies.any(|body| body.contains(statement)) => "inline asm's operands",
        mnemonic => mnemonic.unwrap_or("the code"),
    };
    let message = format!("the assembler refuses {culprit}: {message}");
    Failure::InvalidCode { rule: Rule::AssemblerRefusal, message, log, assembly: Some(assembly.into()) }
}

/// The assembler quotes it on the line after its first error.
pub(super) fn refused_statement(log: &str) -> &str {
    log.lines().skip_while(|line| !line.contains("error: ")).nth(1).unwrap_or_default().trim()
}

fn first_error(log: &str) -> Option<&str> {
    log.lines()
        .filter(|line| line.starts_with("<inline asm>"))
        .find_map(|line| Some(line.split_once("error: ")?.1))
}

fn depends_on_attributes(job: &Job, message: &str) -> bool {
    // The assembler takes the whole module to be for one processor and one wave size.
    let mut cpus = job.text.split("\"target-cpu\"=\"").skip(1).map(|rest| rest.split('"').next());
    let has_both_waves =
        ["+wavefrontsize32", "+wavefrontsize64"].iter().all(|it| job.text.contains(&format!("{it}\"")));
    if has_both_waves || cpus.any(|cpu| cpu != Some(job.machine.target.name())) {
        return true;
    }
    let about_the_target = ["target id", "not supported on this GPU", "wavesize", "code object version"];
    // Nothing here knows which features make sense on a processor that the oracles do not model.
    let may_be_nonsense = !job.machine.target.is_modelled() && !job.flags.features.is_empty();
    (job.text.contains("\"target-features\"") || may_be_nonsense)
        && about_the_target.iter().any(|words| message.contains(words))
}
