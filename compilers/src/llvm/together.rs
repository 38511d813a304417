//! Compiles several programs as one module, since starting `llc` costs as much as a small one does.

use wavecheck_case::{Compiler, Failure, Job};
use wavecheck_ir::{AddrSpace, CallGraph, Global};

use super::merge::{self, Member};
use super::{Llvm, Stage, unknown_intrinsics};

/// One of the jobs, with the IR that LLVM is to get for it.
struct Entry {
    position: usize,
    input: String,
}

impl Entry {
    fn member(&self) -> Member {
        Member(self.position)
    }
}

impl Llvm {
    pub(super) fn compile_in_groups(&self, jobs: &[Job]) -> Vec<Option<String>> {
        let mut groups: Vec<(_, Vec<Entry>)> = Vec::new();
        for (position, job) in jobs.iter().enumerate().filter(|(_, job)| is_independent(job)) {
            let Some(command) = self.llc_command(job) else { continue };
            let (arguments, entry) = ((command.opt, command.llc), Entry { position, input: command.input });
            match groups.iter_mut().find(|(others, _)| *others == arguments) {
                Some((_, group)) => group.push(entry),
                None => groups.push((arguments, vec![entry])),
            }
        }
        let mut assemblies = vec![None; jobs.len()];
        for (_, mut group) in groups {
            let job = &jobs[group[0].position];
            let Some(whole) = self.compile_survivors(job, &mut group) else { continue };
            let assembles = |text: &str| matches!(self.assembler_error(job, text), Ok(None));
            let all_assemble = assembles(&whole);
            for entry in group {
                let part = merge::part_of(&whole, entry.member());
                assemblies[entry.position] = part.filter(|part| all_assemble || assembles(part));
            }
        }
        assemblies
    }

    /// Compiles the group, and after a failure again without the members that LLVM blames.
    fn compile_survivors(&self, job: &Job, group: &mut Vec<Entry>) -> Option<String> {
        while group.len() > 1 {
            let input = merge::merged(group.iter().map(|entry| (entry.member(), &*entry.input)));
            let log = match self.optimize_and_compile(job, input, Stage::Compile) {
                Ok(compiled) => {
                    return Some(compiled.assembly).filter(|whole| unknown_intrinsics(whole).is_empty());
                }
                Err(
                    Failure::Crashed { log, .. }
                    | Failure::Refused { log, .. }
                    | Failure::InvalidCode { log, .. },
                ) => log,
                Err(_) => return None,
            };
            let before = group.len();
            group.retain(|entry| !log.contains(&entry.member().prefix()));
            if group.len() == before {
                return None;
            }
        }
        None
    }
}

/// Whether LLVM gives a program the same code whatever else its module holds. It takes the register
/// counts of indirect and recursive calls from the whole module, and lays out callees' LDS and dynamic LDS for all
/// kernels at once.
fn is_independent(job: &Job) -> bool {
    job.module.is_some_and(|module| {
        let graph = CallGraph::new(module);
        let callees_may_use_lds = !module.globals.is_empty() && module.definitions().count() > 1;
        let has_open_call =
            module.definitions().any(|(id, _)| graph.calls_unknown(id) || graph.is_recursive(id));
        // Only the assembly of kernels with no data can be taken apart again.
        let is_fixed_lds =
            |it: &Global| it.addr_space == AddrSpace::LOCAL && module.types.alloc_size(it.ty) > 0;
        let is_plain = module.kernels().next().is_some() && module.globals.values().all(is_fixed_lds);
        is_plain && !callees_may_use_lds && !has_open_call && module.named_metadata.0.is_empty()
    })
}
