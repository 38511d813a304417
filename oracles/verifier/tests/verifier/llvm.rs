//! The verifier on LLVM's output for generated cases.

use wavecheck_findings::Kind;
use wavecheck_generate::{Case, Config, Expectation, from_seed};
use wavecheck_isa::{Control, Inst, Module, Operand};
use wavecheck_testkit::{cases, has_tools, pipe};
use wavecheck_verifier::{Facts, Violation, verify};

/// The assembly of each case that `llc-22` compiles, at the case's own flags.
fn compiled(count: u64) -> impl Iterator<Item = (u64, Case, String)> {
    let all = (0..).map(|seed| (seed, from_seed(seed, &Config::default())));
    let plain =
        all.filter(|(_, case)| case.expectation == Expectation::Compiles && !case.ir.contains("amdgcn.pin."));
    let compile = |(seed, case): (u64, Case)| llc(&case, false).ok().map(|assembly| (seed, case, assembly));
    plain.filter_map(compile).take(count as usize)
}

fn llc(case: &Case, verifies: bool) -> Result<String, String> {
    let flags = [
        format!("-mcpu={}", case.machine.target),
        format!("-mattr=+wavefrontsize{}", case.machine.lanes()),
        format!("-O{}", case.flags.opt_level),
        format!("-global-isel={}", case.flags.global_isel),
        "-global-isel-abort=2".into(),
        format!("-verify-machineinstrs={verifies}"),
    ];
    pipe("llc-22", &flags.each_ref().map(String::as_str), &case.ir)
}

/// Whether a violation is one of LLVM 22's own faults, which `docs/verifier.md` lists.
fn is_llvms(violation: &Violation, case: &Case, module: &Module) -> bool {
    let says = |text| violation.message.contains(text);
    let inst = module.insts.iter().position(|inst| inst.line == violation.line);
    let follows_label = |inst: usize| {
        module.labels.iter().any(|label| (inst.saturating_sub(20)..=inst).contains(&label.inst))
    };
    match violation.rule.kind() {
        Kind::InvalidCode => says("asks for SGPRs") || says("wrong kind"),
        Kind::Liveness => {
            case.ir.contains(" inreg ") && !module.machine.facts().architected_flat_scratch
                || llc(case, true).is_err_and(|log| log.contains("No live segment at use"))
        }
        Kind::Resource => says("cannot launch") || says("but together"),
        Kind::Sync => {
            says("a fence must publish")
                || (says("wait states") || says("may still be replayed")) && inst.is_some_and(follows_label)
                || says("VALU instructions after v_wmma")
                || says("the probe runs while") && case.ir.contains("~{memory}")
        }
        _ => false,
    }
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
            let found = verify(&module, &facts).into_iter().find(|found| !is_llvms(found, &case, &module));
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
