//! The user's files, and the cases that are made of their mutants.

use fastrand::Rng;
use wavecheck_case::{Flags, Header, Overrides, Subject, without_idle_comments};
use wavecheck_findings::{Reason, ReasonId};
use wavecheck_generate::{Config, Features, Host, Mutants, machine_of};
use wavecheck_ir::Module;
use wavecheck_isa::{Machine, Target};
use wavecheck_judge::Judge;
use wavecheck_launch::LaunchSpec;
use wavecheck_reports::{self as reports, Origin, digest};

/// How many files are tried for one case, before it is given up.
const TRIES: u32 = 24;
/// The launches that may be aimed at each mutant's compiled code.
const STEERED_LAUNCHES: u16 = 12;
/// Many a mutant loops for ever. So a launch gets only so many steps for each instruction of the largest function.
const STEPS_PER_INSTRUCTION: u64 = 100;
const LEAST_INSTRUCTIONS: u64 = 30;
/// A file of more bytes than this is too slow to read for one expression.
const MAX_DONOR_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Corpus {
    files: Vec<File>,
}

struct File {
    name: String,
    text: String,
    overrides: Overrides,
}

/// One case, unless none of its mutants would run.
pub(crate) struct Mutated {
    pub subject: Result<Subject, Reason>,
    pub features: Features,
    /// All that are kept count as judged, until a compiler leaves them inconclusive.
    pub counts: reports::Mutants,
}

impl Corpus {
    /// Adds a file. Its name goes into the cases, and `overrides` has what its front end said of it.
    pub fn add(&mut self, name: String, text: &str, overrides: Overrides) {
        let overrides = Overrides { makes_tests_runnable: true, ..overrides };
        self.files.push(File { name, text: without_idle_comments(text), overrides });
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// It is the same wherever the files lie.
    pub(crate) fn digest(&self) -> String {
        let of_file = |File { text, overrides: it, .. }: &File| {
            digest(text) + &format!("{:?}", (it.target.map(Target::name), it.block, it.lds))
        };
        digest(&String::from_iter(self.files.iter().map(of_file)))
    }

    /// Mutants of one file's functions. A variation has other changes to the same functions.
    pub(crate) fn mutate(&self, origin: &Origin, config: &Config) -> Mutated {
        let (mut rng, mut made) = (Rng::with_seed(origin.seed), 0);
        let variation = origin.variations.iter().fold(0, |all, &seed| Rng::with_seed(all ^ seed).u64(..));
        for _ in 0..TRIES {
            let (file, donor, seed) = (self.any_file(&mut rng), self.any_file(&mut rng), rng.u64(..));
            let Some((parent, is_retargeted)) = file.configured(&mut rng, config) else { continue };
            let Ok(module) = &parent.module else { continue };
            let donor = Some(donor).filter(|it| it.text.len() <= MAX_DONOR_BYTES && rng.bool());
            let donor = donor.and_then(|donor| wavecheck_case::read_ir(&donor.text).ok());
            let (machine, flags) = (parent.machine, &varied(&parent.header.flags, &mut rng));
            let host =
                Host { module, machine, flags, is_retargeted, donor: donor.as_ref().unwrap_or(module) };
            let mut mutants = Mutants::of(&host, config, [seed, !seed ^ variation]);
            mutants.module.source_filename = Some(file.name.clone());
            made += mutants.members.len() as u64;

            let all = subject_of(&mutants, &parent, flags);
            let runnable = comparable_names(&all);
            mutants.retain(|member| runnable.contains(&member.name));
            if let kept @ 1.. = mutants.members.len() as u64 {
                return Mutated {
                    subject: Ok(subject_of(&mutants, &parent, flags)),
                    features: mutants.members.iter().flat_map(|member| member.features.iter()).collect(),
                    counts: reports::Mutants { made, kept, judged: kept },
                };
            }
        }
        let why =
            format_args!("the interpreter could run no mutant from {TRIES} tries at the files to mutate");
        Mutated {
            subject: Err(ReasonId::NoMutant.because(why)),
            features: Features::default(),
            counts: reports::Mutants { made, ..Default::default() },
        }
    }

    fn any_file(&self, rng: &mut Rng) -> &File {
        &self.files[rng.u32(..self.files.len() as u32) as usize]
    }
}

impl File {
    /// One of its configurations whose code can be run, and whether that now has another target. It has if the
    /// campaign lacks its own, and now and then anyway.
    fn configured(&self, rng: &mut Rng, config: &Config) -> Option<(Subject, bool)> {
        let (nth, other, wants_other) = (rng.u32(..), machine_of(rng.u64(..), config), rng.u8(..6) == 0);
        let own = (!wants_other)
            .then(|| Subject::nth_configuration(&self.text, &self.overrides, nth).ok())
            .flatten();
        let (subject, is_retargeted) = match own.filter(|it| config.targets.contains(&it.machine.target)) {
            Some(own) => (own, false),
            None => (Subject::nth_configuration(&self.text, &self.overrides_for(other), nth).ok()?, true),
        };
        let is_whole =
            subject.early_stop().is_none() && subject.left_out.iter().all(|it| !it.may_change_code);
        let can_run = subject.expected_failure.is_none() && subject.header.flags.not_modelled().is_none();
        // Mutation takes the arithmetic intrinsics to exist on every target.
        let has_all_intrinsics = !subject.machine.has(wavecheck_isa::Features::NO_MEDIA);
        (is_whole && can_run && has_all_intrinsics).then_some((subject, is_retargeted))
    }

    fn overrides_for(&self, machine: Machine) -> Overrides {
        let features = vec![format!("+wavefrontsize{}", machine.lanes())];
        Overrides { target: Some(machine.target), features, ..self.overrides.clone() }
    }
}

/// Mostly a file's own flags, since those lead to the code that it was written for.
fn varied(flags: &Flags, rng: &mut Rng) -> Flags {
    let mut flags = flags.clone();
    match rng.u8(..20) {
        0 => flags.opt_level = Some(0),
        1 => flags.opt_level = Some(3),
        2 => flags.global_isel ^= true,
        3 => flags.verify_machineinstrs = true,
        _ => {}
    }
    flags
}

/// A file that replays the mutants. It keeps the launches of their parents, but none of their promises.
fn subject_of(mutants: &Mutants, parent: &Subject, flags: &Flags) -> Subject {
    let launches = mutants.members.iter().flat_map(|member| {
        let of_parent = parent.header.launches.iter().filter(|launch| launch.kernel == member.parent);
        of_parent.take(8).map(|launch| LaunchSpec { kernel: member.name.clone(), ..launch.clone() })
    });
    let header = Header {
        flags: flags.clone(),
        launches: launches.collect(),
        steered: STEERED_LAUNCHES,
        promise: None,
        ..parent.header.clone()
    };
    let largest = mutants.module.definitions().map(|(_, function)| function.inst_id_bound() as u64).max();
    Subject {
        max_steps: largest.map(|instructions| STEPS_PER_INSTRUCTION * instructions.max(LEAST_INSTRUCTIONS)),
        is_mutant: true,
        ..Subject::with_header(&mutants.module.to_string(), header, parent.machine, &parent.triple)
    }
}

fn comparable_names(subject: &Subject) -> Vec<String> {
    let names = |(module, judge): (&Module, Judge)| {
        judge.comparable_functions().into_iter().map(|id| module[id].name.clone()).collect()
    };
    subject.module.as_ref().ok().zip(Judge::new(subject).ok()).map(names).unwrap_or_default()
}
