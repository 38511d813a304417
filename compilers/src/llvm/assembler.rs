//! Has LLVM assemble its own output. Printing text checks neither inline asm nor operands.

use std::fmt::Write;

use wavecheck_case::constraints::bodies_with_legal_operands;
use wavecheck_case::{Failure, Job};
use wavecheck_findings::Rule;

use super::{Invocation, Llvm, Stage};

impl Llvm {
    pub(super) fn assemble(&self, job: &Job, assembly: &str) -> Result<(), Failure> {
        let Some((message, log)) = self.assembler_error(job, assembly)? else { return Ok(()) };
        // A body that fails with registers which meet its constraints is the program's own mistake.
        let bodies = job.module.map(|module| bodies_with_legal_operands(module, job.machine));
        let own_mistake = match bodies {
            Some(bodies) => self.assembler_error(job, &bodies)?.map(|(message, _)| message),
            None => assembly.contains("#ASMSTART").then(|| message.clone()),
        };
        Err(match own_mistake {
            Some(message) => {
                Failure::Unsupported(format!("the program's inline asm does not assemble: {message}"))
            }
            None => {
                let statement =
                    log.lines().skip_while(|line| !line.contains("error: ")).nth(1).unwrap_or_default();
                let mut bodies =
                    assembly.split("#ASMSTART").skip(1).filter_map(|it| it.split("#ASMEND").next());
                let culprit = match statement.split_whitespace().next() {
                    Some(_) if bodies.any(|body| body.contains(statement.trim())) => "inline asm's operands",
                    mnemonic => mnemonic.unwrap_or("the code"),
                };
                let message = format!("the assembler refuses {culprit}: {message}");
                Failure::InvalidCode {
                    rule: Rule::AssemblerRefusal,
                    message,
                    log,
                    assembly: Some(assembly.into()),
                }
            }
        })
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
        match self.run(&Invocation::of_job(Stage::Assemble, module, job)) {
            Ok(_) => Ok(None),
            // The program's own attributes can enable what the bare target lacks.
            Err(Failure::Refused { message, .. }) if depends_on_attributes(job, &message) => Ok(None),
            Err(Failure::Refused { message, log }) => Ok(Some((message, log))),
            Err(failure) => Err(failure),
        }
    }
}

fn depends_on_attributes(job: &Job, message: &str) -> bool {
    let about_the_target = ["target id", "not supported on this GPU", "wavesize", "code object version"];
    job.text.contains("\"target-features\"") && about_the_target.iter().any(|words| message.contains(words))
}
