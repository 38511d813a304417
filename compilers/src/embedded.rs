//! The embedded back end as a compiler under test.

use wavecheck_case::{Compiled, Compiler, Failure, Job, catch_crash};
use wavecheck_codegen::faults::Fault;
use wavecheck_codegen::{Error, ErrorKind, Options, compile, passes};
use wavecheck_findings::Rule;

/// LLVM's passes that one of ours stands in for.
const EQUIVALENT_PASSES: [(&str, &str); 1] = [("amdgpu-attributor", "agpr-alloc")];

#[derive(Clone, Debug)]
pub struct Embedded {
    name: String,
    fault: Option<Fault>,
}

impl Default for Embedded {
    fn default() -> Self {
        Self { name: "embedded".into(), fault: None }
    }
}

impl Embedded {
    /// What `--compiler` puts before the name of a planted fault.
    pub(crate) const FAULT_PREFIX: &str = "embedded:";

    /// The back end with a planted fault, for testing the oracles.
    pub fn with_fault(fault: Fault) -> Self {
        Self { name: format!("{}{}", Self::FAULT_PREFIX, fault.name()), fault: Some(fault) }
    }

    fn run(&self, job: &Job, module: &wavecheck_ir::Module) -> Result<Compiled, Error> {
        let options = Options { fault: self.fault, ..Options::new(job.machine) };
        let pipeline = job.passes.or(job.flags.embedded_passes.as_deref());
        let mut module = std::borrow::Cow::Borrowed(module);
        if module.triple.as_deref() != Some(job.triple) {
            module.to_mut().triple = Some(job.triple.into());
        }
        for name in pipeline.into_iter().flat_map(|pipeline| pipeline.split(',')) {
            let ours = EQUIVALENT_PASSES.iter().find(|(theirs, _)| *theirs == name);
            passes::run(ours.map_or(name, |(_, ours)| ours), module.to_mut(), job.machine)?;
        }
        let output = compile(&module, &options)?;
        let log = output.warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
        Ok(Compiled { assembly: output.assembly, log })
    }
}

impl Compiler for Embedded {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn counts_every_input(&self) -> bool {
        true
    }

    fn compile(&self, job: &Job) -> Result<Compiled, Failure> {
        if !job.machine.target.is_modelled() {
            return Err(Failure::Unsupported(format!("it has no {}", job.machine.target)));
        }
        let module = job
            .module
            .ok_or_else(|| Failure::Unreadable("it reads only the IR that wavecheck does".into()))?;
        catch_crash(|| self.run(job, module))?.map_err(|error| {
            let (message, log) = (error.message.clone(), error.to_string());
            match error.kind {
                ErrorKind::Unsupported => Failure::Unsupported(log),
                ErrorKind::InvalidConstraint | ErrorKind::DoesNotFit => Failure::Refused { message, log },
                ErrorKind::Internal => {
                    Failure::InvalidCode { rule: Rule::MachineVerifier, message, log, assembly: None }
                }
            }
        })
    }
}
