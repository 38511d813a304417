//! The verifier on LLVM's output for generated cases.

use wavecheck_case::Promise;
use wavecheck_findings::Kind;
use wavecheck_generate::{Case, Config, Feature, from_seed};
use wavecheck_isa::{Control, Inst, Operand};
use wavecheck_testkit::{cases, has_tools, pipe};
use wavecheck_verifier::{Facts, verify};

use crate::llvm_faults::{FAULTS, Report};

/// The assembly of each case that `llc-22` compiles, at the case's own flags.
fn compiled(count: u64) -> impl Iterator<Item = (u64, Case, String)> {
    let all = (0..).map(|seed| (seed, from_seed(seed, &Config::default())));
    let is_left_out =
        |case: &Case| [Feature::Pin, Feature::Shader].iter().any(|&it| case.features.contains(it));
    let plain = all.filter(move |(_, case)| case.promise() == Promise::Compiles && !is_left_out(case));
    let compile = |(seed, case): (u64, Case)| llc(&case, false).ok().map(|assembly| (seed, case, assembly));
    plain.filter_map(compile).take(count as usize)
}

pub fn llc(case: &Case, verifies: bool) -> Result<String, String> {
    let flags = [
        format!("-mcpu={}", case.machine.target),
        format!("-mattr=+wavefrontsize{}", case.machine.lanes()),
        format!("-O{}", case.header.flags.opt_level.unwrap_or(2)),
        format!("-global-isel={}", case.header.flags.global_isel),
        "-global-isel-abort=2".into(),
        format!("-verify-machineinstrs={verifies}"),
    ];
    pipe("llc-22", &flags.each_ref().map(String::as_str), &case.ir)
}

#[test]
fn llvms_output_shows_only_its_known_faults() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let mut unexplained = Vec::new();
    for (seed, case, assembly) in compiled(cases(40)) {
        let module = wavecheck_isa::parse(&assembly, None).unwrap();
        assert_eq!(module.unknown, [], "seed {seed}");
        for facts in [Facts::default(), Facts::from_ir(&wavecheck_ir::parse(&case.ir).unwrap())] {
            let is_known = |violation: &_| {
                let report = Report { violation, case: &case, module: &module };
                FAULTS
                    .iter()
                    .find(|(_, shows)| shows(&report))
                    .inspect(|(name, _)| println!("seed {seed}: {name}"))
                    .is_some()
            };
            let found = verify(&module, &facts).into_iter().find(|found| !is_known(found));
            unexplained
                .extend(found.map(|found| format!("seed {seed}, line {}: {}", found.line, found.message)));
        }
    }
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
}

#[test]
fn most_deleted_definitions_are_caught_and_no_mutant_panics() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let (mut caught, mut tried) = (0, 0);
    for (_, _, assembly) in compiled(24) {
        let module = wavecheck_isa::parse(&assembly, None).unwrap();
        let mut written = Vec::new();
        for (index, inst) in module.insts.iter().enumerate().take(60) {
            let Some((Operand::Reg(dst), _)) = inst.specs().find(|(_, spec)| spec.is_written()) else {
                continue;
            };
            let is_first =
                dst.is_vector() && dst.index > 2 && !written.iter().any(|&other| dst.overlaps(other));
            written.push(dst);
            let mut mutant = module.clone();
            mutant.insts[index] = Inst::new(Control::Nop, [Operand::Imm(0)]);
            let is_caught =
                verify(&mutant, &Facts::default()).iter().any(|found| found.rule.kind() == Kind::Liveness);
            caught += u32::from(is_first && is_caught);
            tried += u32::from(is_first);
        }
    }
    assert!(2 * caught > tried, "{caught} of {tried}");
}

#[test]
fn deleting_every_wait_is_always_caught() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    for (seed, _, assembly) in compiled(10) {
        let kept: Vec<&str> = assembly.lines().filter(|line| !line.starts_with("\ts_wait")).collect();
        let found = verify(&wavecheck_isa::parse(&kept.join("\n"), None).unwrap(), &Facts::default());
        assert!(found.iter().any(|violation| violation.rule.kind() == Kind::Sync), "seed {seed}");
    }
}
