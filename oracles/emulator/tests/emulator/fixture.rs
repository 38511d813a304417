//! The format of the files in `fixtures/`.
//!
//! A line such as `[gfx942 gfx1100/64]` names the machines for the cases that follow it. A case is
//! `given | code | expected`, with `;` between instructions, and continues on lines that are indented.
//! Values are hexadecimal, and `?` is a digit that is undefined. What is expected is `name=value` for
//! some names, or `!` and part of the message that the case stops with. `#` starts a comment.

use wavecheck_emulator::Stop;
use wavecheck_emulator::inline::Dword;
use wavecheck_isa::{Machine, Wave};

pub struct Case<'a> {
    pub machine: Machine,
    pub given: Vec<(&'a str, &'a str)>,
    pub code: String,
}

/// Runs every case of a file. `run` gives the value of each of the names that are expected.
pub fn check(file: &str, run: impl Fn(&Case, &[&str]) -> Result<Vec<Dword>, Stop>) {
    let lines: Vec<_> = file.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let text = lines.join("\n").replace("\n ", " ");
    let (mut machines, mut failures) = (Vec::new(), Vec::new());
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(names) = line.strip_prefix('[') {
            machines = names.trim_end_matches(']').split(' ').map(machine).collect();
            continue;
        }
        let (given, rest) = line.split_once('|').expect("a case has three columns");
        let (code, expected) = rest.rsplit_once('|').expect("a case has three columns");
        let (names, values): (Vec<_>, Vec<_>) = pairs(expected).into_iter().unzip();
        for &machine in &machines {
            let code = code.replace(';', "\n").replace("PROBE", "; wavecheck.probe.1");
            let outcome = run(&Case { machine, given: pairs(given), code }, &names);
            let passes = match (expected.trim().strip_prefix('!'), &outcome) {
                (Some(message), Err(stop)) => describe(stop).contains(message),
                (None, Ok(actual)) => {
                    !names.is_empty() && values.iter().map(|it| dword(it)).eq(actual.iter().copied())
                }
                _ => false,
            };
            if !passes {
                failures.push(format!(
                    "{machine}: {line}\n    got {:x?}",
                    outcome.map_err(|stop| describe(&stop))
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn describe(stop: &Stop) -> String {
    match stop {
        Stop::Finding(finding) => {
            format!("{}: {} ({})", finding.rule.kind(), finding.message, finding.thread)
        }
        _ => stop.to_string(),
    }
}

fn machine(name: &str) -> Machine {
    match name.strip_suffix("/64") {
        Some(target) => Machine::with_wave(target.parse().unwrap(), Wave::W64).unwrap(),
        None => Machine::new(name.parse().unwrap()),
    }
}

fn pairs(text: &str) -> Vec<(&str, &str)> {
    text.split_whitespace().filter_map(|pair| pair.split_once('=')).collect()
}

pub fn dword(text: &str) -> Dword {
    let number = |digit: fn(char) -> u32| text.chars().fold(0, |number, c| number << 4 | digit(c));
    Dword {
        bits: number(|c| if c == '?' { 0 } else { c.to_digit(16).expect("a hexadecimal digit") }),
        undefined: number(|c| if c == '?' { 0xf } else { 0 }),
    }
}
