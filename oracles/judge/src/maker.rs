//! What made some assembly, and so how its functions expect to be started.

use wavecheck_case::{Compiler, Os, Subject, feature_in};
use wavecheck_emulator::{Convention, Program};
use wavecheck_ir::{FuncId, Function};
use wavecheck_isa::Features;
use wavecheck_isa::budget::CURRENT_LLVM;

use crate::convention::{Abi, conventions};
use crate::execution::Execution;
use crate::hardware::other_hardware;
use crate::judge::Judge;

const FLAT_SCRATCH: &str = "enable-flat-scratch";

/// What made the assembly.
#[derive(Clone, Copy)]
pub(crate) enum Maker<'a> {
    Compiler(&'a dyn Compiler),
    /// It was compiled elsewhere, and has this name.
    Unknown(&'a str),
}

impl<'a> Maker<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Compiler(compiler) => compiler.name(),
            Self::Unknown(name) => name,
        }
    }

    pub fn compiler(self) -> Option<&'a dyn Compiler> {
        if let Self::Compiler(compiler) = self { Some(compiler) } else { None }
    }

    pub fn is_llvm(self) -> bool {
        self.compiler().is_some_and(|compiler| compiler.llvm_major().is_some())
    }

    /// How to start a function, unless it has a descriptor. The error says why it cannot be started.
    pub fn convention(
        self,
        judge: &Judge,
        id: FuncId,
        program: &Program,
    ) -> Result<Option<Convention>, String> {
        let (subject, source) = (judge.subject, judge.parsed().map_err(|error| error.to_string())?);
        let (assembly, function) = (program.module(), &source.module[id]);
        let machine = assembly.machine;
        let code = assembly.function_named(&function.name).ok_or("the assembly has no code for it")?;
        let feature = |name| {
            let in_attribute = function.attrs.get("target-features").and_then(|list| feature_in(list, name));
            subject.feature(name).or(in_attribute) == Some(true)
        };
        // LLVM knows of clusters from version 22 on.
        let is_too_old = self.compiler().and_then(|it| it.llvm_major()).is_some_and(|major| major < 22);
        let dims =
            function.attrs.get("amdgpu-cluster-dims").filter(|dims| !["0,0,0", "1,1,1"].contains(dims));
        if dims.is_some() && (is_too_old || !function.is_kernel()) {
            return Err("it has to run in a cluster of workgroups, which takes a kernel and LLVM 22".into());
        } else if is_shader_under_hsa(subject, function) {
            return Err("HSA starts no shaders".into());
        } else if let Some(why) = other_hardware(subject, source, id, machine) {
            return Err(why);
        } else if assembly.kernels.iter().any(|kernel| kernel.function == code) {
            return Ok(None);
        } else if function.linkage.is_local() && !function.calling_conv.is_entry() && subject.has_ir_passes()
        {
            return Err("IR passes may have specialised it for its callers".into());
        }
        let llvm_major = self.compiler().map_or(Some(CURRENT_LLVM), |compiler| compiler.llvm_major());
        let abi = Abi {
            machine,
            os: Os::of(&subject.triple),
            has_flat_scratch: machine.has(Features::ARCHITECTED_FLAT_SCRATCH)
                || (llvm_major.is_some() && feature(FLAT_SCRATCH)),
            llvm_major,
            has_ir_passes: subject.has_ir_passes(),
            setup: assembly.functions[code].setup.as_ref(),
        };
        let mut all = conventions(&source.module, function, abi)?;
        let reference =
            (all.len() > 1).then(|| judge.reference(id, machine).ok()).flatten().unwrap_or_default();
        let suits = |convention: &Convention| {
            let run = |answer| Execution::new(program, answer, Some(convention), &[]).breaches(None);
            reference.answers.iter().all(|answer| run(answer).map_or(true, |breaches| breaches.is_empty()))
        };
        Ok(Some(all.swap_remove(all.iter().position(suits).unwrap_or(0))))
    }
}

/// SelectionDAG refuses such a function. GlobalISel gives it a descriptor that does not suit its code.
pub(crate) fn is_shader_under_hsa(subject: &Subject, function: &Function) -> bool {
    function.calling_conv.is_shader() && Os::of(&subject.triple) == Os::Hsa
}
