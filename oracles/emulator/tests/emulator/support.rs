//! Keeps `docs/instructions.md` true. Set `WAVECHECK_BLESS=1` to rewrite it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use wavecheck_emulator::Program;
use wavecheck_isa::{Machine, Opcode, Target, Unit};

use crate::sample;

const INTRODUCTION: &str = "\
# Supported instructions

The [emulator](emulator.md) runs every instruction listed under [Supported](#supported), on those processors of the
[architectures](targets.md) named that have it. Any other
instruction makes a run inconclusive. Those not listed here at all are unknown to the opcode table: image, export,
interpolation, GDS and formatted buffer instructions, among others. [Some forms](numerics.md#refused-forms) of matrix
instructions are refused too.

A test generates this page by loading each opcode on each target. To refresh it, run
`WAVECHECK_BLESS=1 cargo test -p wavecheck-emulator support`.
";

const FAMILIES: [&str; 7] =
    ["Scalar ALU", "Control", "Vector ALU", "Matrix", "Scalar memory", "Vector memory", "LDS"];

/// Why the emulator refuses an opcode, if it does.
fn refusal(opcode: Opcode, target: Target) -> Option<String> {
    let mut module = wavecheck_isa::parse_body("s_nop 0", Machine::new(target)).unwrap();
    module.insts[0] = sample::instruction(opcode, module.machine);
    let message = Program::load(&module).unsupported(0..1)?.causes.remove(0).message;
    Some(message.split_once(": ").expect("a refusal has a reason").1.into())
}

fn family(opcode: Opcode) -> Option<usize> {
    let units = [Unit::Salu, Unit::Control, Unit::Valu, Unit::Matrix, Unit::Smem, Unit::Vmem, Unit::Lds];
    units.iter().position(|&unit| unit == opcode.info().unit)
}

/// For each family and reason for refusal, the architectures of each mnemonic.
type Survey = BTreeMap<(Option<String>, usize), BTreeMap<&'static str, Vec<&'static str>>>;

fn survey() -> Survey {
    let mut survey = Survey::new();
    for target in Target::ALL {
        for opcode in Opcode::all().filter(|opcode| opcode.exists_on(target)) {
            let Some(family) = family(opcode) else { continue };
            let mnemonics = survey.entry((refusal(opcode, target), family)).or_default();
            let targets = mnemonics.entry(opcode.mnemonic(target)).or_default();
            targets.extend(Some(target.arch().name()).filter(|arch| !targets.contains(arch)));
        }
    }
    survey
}

/// One row for each set of targets, with `extra` as further columns.
fn rows(mnemonics: &BTreeMap<&str, Vec<&'static str>>, extra: &str) -> String {
    let mut by_targets: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (mnemonic, targets) in mnemonics {
        by_targets
            .entry((std::cmp::Reverse(targets.len()), targets))
            .or_default()
            .push(format!("`{mnemonic}`"));
    }
    let row = |((_, targets), mnemonics): ((_, &Vec<&'static str>), Vec<String>)| {
        let names = if targets.len() == Target::EXEMPLARS.len() { "all".into() } else { targets.join(", ") };
        format!("| {names} | {} |{extra}\n", mnemonics.join(" "))
    };
    by_targets.into_iter().map(row).collect()
}

fn page(survey: &Survey) -> String {
    let header: String = Target::EXEMPLARS.map(|target| format!(" {} |", target.arch().name())).concat();
    let mut page = format!(
        "{INTRODUCTION}\n| Mnemonics supported |{header}\n|---|{}\n",
        "--:|".repeat(Target::EXEMPLARS.len())
    );
    let supported = || FAMILIES.iter().enumerate().map(|(family, name)| (name, &survey[&(None, family)]));
    for (name, mnemonics) in supported() {
        let count = |target: Target| {
            format!(
                " {} |",
                mnemonics.values().filter(|targets| targets.contains(&target.arch().name())).count()
            )
        };
        page += &format!("| {name} |{}\n", Target::EXEMPLARS.map(count).concat());
    }
    page += "\n## Unsupported\n\n| Architectures | Instructions | Reason |\n|---|---|---|\n";
    for ((reason, _), mnemonics) in survey {
        page += &reason.as_ref().map_or(String::new(), |reason| rows(mnemonics, &format!(" {reason} |")));
    }
    page += "\n## Supported\n";
    for (name, mnemonics) in supported() {
        page +=
            &format!("\n### {name}\n\n| Architectures | Instructions |\n|---|---|\n{}", rows(mnemonics, ""));
    }
    page
}

#[test]
fn the_table_of_instructions_is_current_and_every_gap_has_a_reason() {
    let (path, page) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/instructions.md"), page(&survey()));
    if std::env::var_os("WAVECHECK_BLESS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert_eq!(page.lines().find(|line| line.contains("not implemented")), None);
    let current = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(current == page, "docs/instructions.md is out of date; the page says how to refresh it");
}
