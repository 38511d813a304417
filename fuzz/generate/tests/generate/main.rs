//! Holds generated cases to their promises, with checks that share no code with the generator.

mod behaviour;
mod bytes;
mod llvm;
mod mutation;
mod structure;

use wavecheck_generate::{Case, Config, Profile, from_seed};

/// Seeded cases, half with their own mix and half with one profile each. There are `usual` of them
/// unless `WAVECHECK_TEST_CASES` says otherwise.
fn cases(usual: u64, config: &Config) -> impl Iterator<Item = (u64, Case)> {
    (0..wavecheck_testkit::cases(usual)).map(move |seed| {
        let profile = Profile::ALL.get(seed as usize % (2 * Profile::ALL.len()));
        (
            seed,
            from_seed(seed, &Config { profiles: profile.copied().into_iter().collect(), ..config.clone() }),
        )
    })
}

fn instructions(case: &Case) -> impl Iterator<Item = &str> {
    case.ir.lines().filter(|line| line.starts_with("  "))
}

/// Parses and validates a case.
fn parse(seed: u64, case: &Case) -> wavecheck_ir::Module {
    let valid =
        wavecheck_ir::parse(&case.ir).and_then(|module| wavecheck_ir::validate(&module).map(|()| module));
    valid.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", case.ir))
}
