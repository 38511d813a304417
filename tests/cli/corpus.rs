//! Replays `corpus/regressions`, where each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::fs;

use wavecheck_testkit::has_tools;

use crate::support::{wavecheck, word};

#[test]
fn every_regression_case_gives_the_verdicts_that_it_states() {
    for entry in fs::read_dir("corpus/regressions").unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let expectations: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("; EXPECT: ")?.split_once(": ")).collect();
        assert!(!expectations.is_empty(), "{} states no verdict", path.display());
        for (compiler, expected) in expectations {
            let program = compiler.split(' ').next().unwrap();
            if program != "embedded" && !has_tools(&[program]) {
                continue;
            }
            let outcome = wavecheck(&format!("check {} --json --compiler '{compiler}'", word(&path)));
            let verdict = outcome.json()["verdict"].as_str().unwrap().to_owned();
            let actual = outcome.findings("kind").into_iter().next().unwrap_or(verdict);
            assert_eq!(actual, expected, "{} on {compiler}: {}", path.display(), outcome.stdout);
        }
    }
}
