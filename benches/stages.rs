//! Times each stage of a case, for profiling and tuning.

mod support;

use divan::Bencher;
use support::{SIZES, STAGES, Workload};
use wavecheck_campaign::{Effort, subject_of};
use wavecheck_compilers::Embedded;
use wavecheck_generate::{Config, from_seed};
use wavecheck_judge::Judge;

fn main() {
    divan::main();
}

#[divan::bench(consts = SIZES, args = STAGES.map(|(name, _)| name), sample_count = 20)]
fn stage<const INSTRUCTIONS: usize>(bencher: Bencher, name: &str) {
    let (_, stage) = STAGES.into_iter().find(|(other, _)| *other == name).unwrap();
    let workload = Workload::of_size(INSTRUCTIONS);
    bencher.bench_local(|| stage(&workload));
}

#[divan::bench(sample_count = 500)]
fn generate(bencher: Bencher) {
    let (mut seeds, config) = (0.., Config::default());
    bencher.bench_local(|| from_seed(seeds.next().unwrap(), &config));
}

#[divan::bench(sample_count = 500)]
fn whole_embedded_case(bencher: Bencher) {
    let (mut seeds, config, compiler) = (0.., Config::default(), Embedded::default());
    bencher.bench_local(|| {
        let subject = subject_of(&from_seed(seeds.next().unwrap(), &config), Effort::Quick);
        Judge::new(&subject).unwrap().judge(&compiler).unwrap()
    });
}
