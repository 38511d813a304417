//! Prints the table of planted faults in `docs/sensitivity.md`.

use std::collections::BTreeSet;

use wavecheck_campaign::planted::hunt;

const SEEDS: u64 = 9;
const MAX_CASES: u64 = 10_000;

fn main() {
    let hunts: Vec<_> = (1..=SEEDS).map(|seed| hunt(seed, MAX_CASES)).collect();
    println!(
        "| Fault | What it does | Caught by | As | Median cases | Most cases |\n|---|---|---|---|--:|--:|"
    );
    for (index, (fault, _)) in hunts[0].iter().enumerate() {
        let catches = || hunts.iter().map(|hunt| hunt[index].1.as_ref());
        let judgements = || catches().flatten().map(|catch| &catch.judgement);
        let list = |names: BTreeSet<&str>| Vec::from_iter(names).join(", ");
        let oracles = list(judgements().flat_map(|it| it.witnesses.iter().map(|it| it.name())).collect());
        let kinds =
            list(judgements().flat_map(|it| &it.findings).map(|finding| finding.kind.name()).collect());
        let mut cases: Vec<u64> =
            catches().map(|catch| catch.map_or(u64::MAX, |catch| catch.cases)).collect();
        cases.sort_unstable();
        let [median, most] = [cases[cases.len() / 2], cases[cases.len() - 1]]
            .map(|count| if count > MAX_CASES { "missed".into() } else { count.to_string() });
        println!("| `{}` | {} | {oracles} | {kinds} | {median} | {most} |", fault.name(), fault.summary());
    }
}
