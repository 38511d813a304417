//! Sweeps each IR operation over its types, through `llc`, and compares the emulator with the
//! interpreter.
//!
//! By default this judges a seeded sample of the kernels. `WAVECHECK_TEST_CASES` sets how many, and
//! a number past their total judges them all. `WAVECHECK_SWEEP` is a pattern that keeps only some,
//! such as `fdiv.*gfx942*`; it is matched against labels like those in `tables/known.txt`. With
//! `WAVECHECK_SWEEP_IR` set, the IR of each failing kernel is printed.

mod batch;
mod kernel;
mod known;
mod table;
mod ty;

use std::collections::BTreeMap;

use wavecheck_isa::Machine;
use wavecheck_testkit::{cases, has_tools};

use crate::batch::{LLC, OPT, Outcome, Pipeline};
use crate::kernel::{Kernel, Variant};
use crate::known::Known;
use crate::table::Case;

const SAMPLE: u64 = 2000;
const SEED: u64 = 1;
/// Kernels for each run of `llc`.
const BATCH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Configuration {
    machine: Machine,
    pipeline: Pipeline,
}

impl Configuration {
    fn all() -> impl Iterator<Item = Self> {
        Machine::exemplars().flat_map(|machine| Pipeline::ALL.map(|pipeline| Self { machine, pipeline }))
    }

    fn kernels(self, cases: &[Case]) -> impl Iterator<Item = Kernel<'_>> {
        let machine = self.machine;
        let applies = move |case: &&Case| {
            case.runs_on(machine) && (case.is_relaxed || self.pipeline != Pipeline::Optimized)
        };
        cases.iter().filter(applies).flat_map(move |case| {
            Variant::all_for(case).into_iter().map(move |variant| Kernel {
                case,
                variant,
                machine,
                seed: SEED,
            })
        })
    }

    fn label(self, kernel: &Kernel) -> String {
        let Self { machine, pipeline } = self;
        format!(
            "{} {:?} {}w{} {pipeline:?}",
            kernel.case.name,
            kernel.variant,
            machine.target,
            machine.lanes()
        )
    }

    fn judge(self, kernels: &[Kernel]) -> Vec<Outcome> {
        kernels.chunks(BATCH).flat_map(|batch| batch::judge(batch, self.machine, self.pipeline)).collect()
    }
}

#[test]
fn the_emulator_agrees_with_the_interpreter_wherever_llvm_is_right() {
    if !has_tools(&[LLC, OPT]) {
        return;
    }
    let (all_cases, known) = (table::cases(), Known::all());
    let pattern = std::env::var("WAVECHECK_SWEEP").unwrap_or("*".into());
    let wanted = |configuration: Configuration| {
        let pattern = &pattern;
        configuration.kernels(&all_cases).filter(move |kernel| {
            pattern == "*"
                || pattern.split('|').any(|choice| known::matches(choice, &configuration.label(kernel)))
        })
    };
    let total = Configuration::all().flat_map(wanted).count() as u64;
    let (sample, mut rng) = (cases(SAMPLE), fastrand::Rng::with_seed(SEED));
    let (mut judged, mut not_compiled, mut failures, mut explained) = (0, 0, 0, BTreeMap::<_, usize>::new());
    for configuration in Configuration::all() {
        let kernels: Vec<_> = wanted(configuration).filter(|_| rng.u64(..total) < sample).collect();
        judged += kernels.len();
        for (kernel, outcome) in kernels.iter().zip(configuration.judge(&kernels)) {
            let message = match outcome {
                Outcome::Agrees => continue,
                Outcome::Disagrees(message) => message,
                Outcome::NotCompiled(message) => {
                    println!("{}: not compiled: {message}", configuration.label(kernel));
                    not_compiled += 1;
                    continue;
                }
            };
            if let Some(cause) = known.iter().find(|cause| cause.explains(kernel, configuration, &message)) {
                *explained.entry(&cause.reason).or_default() += 1;
                continue;
            }
            failures += 1;
            println!("{}: {message}", configuration.label(kernel));
            std::env::var_os("WAVECHECK_SWEEP_IR").inspect(|_| println!("{}", kernel.text()));
        }
    }
    explained.iter().for_each(|(reason, count)| println!("{count} are LLVM's: {reason}"));
    println!(
        "judged {judged} of {total} kernels, from {} cases; llc failed on {not_compiled}",
        all_cases.len()
    );
    assert!(
        pattern != "*" || not_compiled * 50 < judged,
        "llc fails on too many kernels for the sweep to mean much"
    );
    assert!(judged > 0 && failures == 0, "{failures} kernels are unexplained");
}

#[test]
fn each_known_bug_still_shows_on_its_example() {
    if !has_tools(&[LLC, OPT]) {
        return;
    }
    let cases = table::cases();
    for cause in Known::all() {
        let name = cause.example.split(' ').next();
        let case = cases.iter().position(|case| Some(case.name.as_str()) == name).expect(cause.example);
        let mut kernels =
            Configuration::all().flat_map(|c| c.kernels(&cases[case..=case]).map(move |kernel| (c, kernel)));
        let (configuration, kernel) =
            kernels.find(|(c, kernel)| c.label(kernel) == cause.example).expect(cause.example);
        // A fault in rounding shows only on some values.
        let shows = |seed| match &configuration.judge(&[Kernel { seed, ..kernel }])[0] {
            Outcome::Disagrees(report) => cause.explains(&kernel, configuration, report),
            _ => false,
        };
        assert!((SEED..SEED + 400).any(shows), "{} no longer shows its fault", cause.example);
    }
}

#[test]
fn every_case_is_valid_and_has_a_name_of_its_own() {
    let (cases, mut names) = (table::cases(), std::collections::HashSet::new());
    for case in &cases {
        let machine = Machine::exemplars().find(|&machine| case.runs_on(machine)).expect(&case.name);
        let kernel = Kernel { case, variant: Variant::Divergent, machine, seed: SEED };
        assert!(names.insert(kernel.name()), "two cases are named {}", case.name);
        let module = wavecheck_ir::parse(&kernel.text()).and_then(|module| wavecheck_ir::validate(&module));
        module.unwrap_or_else(|error| panic!("{error} in\n{}", kernel.text()));
    }
}
