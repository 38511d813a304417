//! Compiles several programs as one module, since starting `llc` costs as much as a small one does.

use wavecheck_case::{Compiler, Failure, FirstFailure, Job};
use wavecheck_ir::{AddrSpace, CallGraph, Global};

use super::assembler::{refusal_of, refused_statement};
use super::merge::{self, Member};
use super::{Llvm, Stage, unknown_intrinsics};

/// A group gets this part of the time limit. A member that hangs gets the whole limit when it is compiled alone.
const GROUP_TIME_SHARE: u32 = 4;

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
    /// Those of the jobs that are to share a module, in groups with the same options.
    fn groups(&self, jobs: &[Job], can_share: fn(&Job) -> bool) -> Vec<Vec<Entry>> {
        let mut groups: Vec<(_, Vec<Entry>)> = Vec::new();
        for (position, job) in jobs.iter().enumerate().filter(|(_, job)| can_share(job)) {
            let Some(command) = self.llc_command(job) else { continue };
            let (arguments, entry) = ((command.opt, command.llc), Entry { position, input: command.input });
            match groups.iter_mut().find(|(others, _)| *others == arguments) {
                Some((_, group)) => group.push(entry),
                None => groups.push((arguments, vec![entry])),
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    fn compile_group(&self, job: &Job, group: &[Entry]) -> Result<String, Failure> {
        let input = merge::merged(group.iter().map(|entry| (entry.member(), &*entry.input)));
        self.optimize_and_compile(job, input, Stage::Compile).map(|compiled| compiled.assembly)
    }

    pub(super) fn first_failure_in_group(&self, jobs: &[Job]) -> Option<FirstFailure> {
        let group = self.groups(jobs, can_be_merged).pop().filter(|group| group.len() == jobs.len())?;
        let (job, group) = (&jobs[0], &group[..]);
        let whole = match self.compile_group(job, group) {
            Ok(whole) => whole,
            Err(failure) => return self.blame_member(job, group, failure),
        };
        let refusal = if job.assemble { self.assembler_error(job, &whole).ok()? } else { None };
        let Some((message, log)) = refusal else { return Some(FirstFailure::AllCompile) };
        let has_statement = |entry: &Entry| {
            let part = merge::part_of(&whole, entry.member())?;
            part.contains(refused_statement(&log)).then_some((entry.position, part))
        };
        let (position, part) = group.iter().find_map(has_statement)?;
        Some(FirstFailure::At(position, refusal_of(&part, &message, log)))
    }

    /// LLVM generates code for one function after another, so the members before the one that it names have passed.
    fn blame_member(&self, job: &Job, group: &[Entry], mut failure: Failure) -> Option<FirstFailure> {
        let (message, log) = words_of(&mut failure)?;
        let named_at = |entry: &Entry| Some((log.find(&entry.member().prefix())?, entry.position));
        let position = match (group.iter().filter_map(named_at).min(), group) {
            (Some((_, position)), _) | (None, &[Entry { position, .. }]) => position,
            (None, _) => self.trace_to_member(job, group, message)?,
        };
        let prefix = Member(position).prefix();
        (*message, *log) = (message.replace(&prefix, ""), log.replace(&prefix, ""));
        Some(FirstFailure::At(position, failure))
    }

    /// The member that LLVM was working on when it gave a message that names no function.
    fn trace_to_member(&self, job: &Job, group: &[Entry], message: &str) -> Option<usize> {
        let options = [job.options, &["-debug-pass=Executions".into()]].concat();
        let mut failure = self.compile_group(&Job { options: &options, ..*job }, group).err()?;
        let (before, _) = words_of(&mut failure)?.1.split_once(message)?;
        let named_at = |entry: &Entry| Some((before.rfind(&entry.member().prefix())?, entry.position));
        group.iter().filter_map(named_at).max().map(|(_, position)| position)
    }

    pub(super) fn compile_in_groups(&self, jobs: &[Job]) -> Vec<Option<String>> {
        let mut assemblies = vec![None; jobs.len()];
        for mut group in self.groups(jobs, is_independent) {
            let job = &jobs[group[0].position];
            let Some(whole) = self.compile_survivors(job, &mut group) else { continue };
            let assembles = |text: &str| !job.assemble || matches!(self.assembler_error(job, text), Ok(None));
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
        let job = &Job { max_time: job.max_time.or(Some(self.limits.time / GROUP_TIME_SHARE)), ..*job };
        while group.len() > 1 {
            let mut failure = match self.compile_group(job, group) {
                Ok(whole) => return Some(whole).filter(|whole| unknown_intrinsics(whole).is_empty()),
                Err(failure) => failure,
            };
            let (_, log) = words_of(&mut failure)?;
            let before = group.len();
            group.retain(|entry| !log.contains(&entry.member().prefix()));
            if group.len() == before {
                return None;
            }
        }
        None
    }
}

/// The message and the log of a failure that has them.
fn words_of(failure: &mut Failure) -> Option<(&mut String, &mut String)> {
    match failure {
        Failure::Crashed { message, log }
        | Failure::Refused { message, log }
        | Failure::InvalidCode { message, log, .. } => Some((message, log)),
        _ => None,
    }
}

fn can_be_merged(job: &Job) -> bool {
    job.module.is_some_and(|module| module.named_metadata.0.is_empty())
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
        is_plain && !callees_may_use_lds && !has_open_call && can_be_merged(job)
    })
}
