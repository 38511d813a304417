//! Known faults, and the ways in which they must not hide new ones.

use crate::Scratch;
use crate::support::{Outcome, wavecheck};

const CAMPAIGN: &str = "fuzz --profile arith --mcpu gfx942 --seed 1 --json";
/// A campaign, with its findings' folders, as the first release wrote it.
const RELEASE_CAMPAIGN: &str = "tests/fixtures/release-campaign";
/// Every case has a scalar load, so every case meets this fault.
const WAIT_FAULT: &str = "fault no-scalar-wait
  compiler embedded:dropped-scalar-wait
  finding sync
  has rule:load-pending
  at-most 20
";

fn fuzz(scratch: &Scratch, options: &str, known: &str) -> Outcome {
    wavecheck(&format!(
        "{CAMPAIGN} {options} --out {} --known {}",
        scratch.path("out"),
        scratch.write("known.txt", known)
    ))
}

#[test]
fn a_campaign_passes_once_each_finding_is_examined_and_known() {
    let json = fuzz(&Scratch::new(), "--compiler embedded:dropped-scalar-wait --cases 6", WAIT_FAULT)
        .expect(0, &[])
        .json();
    assert_eq!(
        (&json["findings"][0]["fault"], &json["findings"][0]["cases"]),
        (&"no-scalar-wait".into(), &6.into())
    );
    assert_eq!(json["unexamined"], 0);
}

#[test]
fn findings_that_were_not_examined_are_counted_under_no_cause_and_keep_a_report_from_passing() {
    let scratch = Scratch::new();
    let json = fuzz(&scratch, "--compiler embedded:dropped-scalar-wait --cases 6", "").expect(1, &[]).json();
    assert_eq!((&json["findings"][0]["cases"], &json["unexamined"]), (&2.into(), &4.into()));
    let line = format!("report {} --known {}", scratch.path("out"), scratch.write("known.txt", WAIT_FAULT));
    wavecheck(&line).expect(125, &["0 new findings; 1 known", "4 findings were not examined"]);
}

#[test]
fn an_entry_is_for_one_compiler_and_llvms_list_excuses_no_other() {
    let shipped = std::fs::read_to_string("reports/llvm/known.txt").unwrap();
    for known in [WAIT_FAULT, &shipped] {
        let outcome = fuzz(&Scratch::new(), "--compiler embedded:dropped-wait --cases 2", known);
        assert_eq!(outcome.expect(1, &[]).json()["findings"][0]["known"], false);
    }
}

#[test]
fn an_entry_made_from_a_folder_excuses_its_finding_and_not_another_of_that_cause() {
    let scratch = Scratch::new();
    let out = scratch.path("out");
    let reduce = |narrow: &str| {
        let file = scratch.kernel(&format!("%b = trunc i32 %x to {narrow}\n%y = sext {narrow} %b to i32"));
        wavecheck(&format!("reduce {file} --compiler embedded:sext-as-zext --out {out}")).expect(0, &[]);
    };
    reduce("i8");
    let folder = wavecheck(&format!("report {out} --json")).expect(1, &[]).findings("path").remove(0);
    let known =
        scratch.write("known.txt", wavecheck(&format!("known '{folder}'")).expect(0, &["sext.i8"]).stdout);
    wavecheck(&format!("report {out} --known {known}")).expect(0, &["0 new findings; 1 known"]);
    reduce("i16");
    let outcome = wavecheck(&format!("report {out} --known {known}")).expect(1, &[]);
    assert!(
        outcome.stdout.starts_with("1 new finding, 1 of them wrong code; 1 known\n"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_line_of_version_1_holds_if_it_has_the_compilers_message() {
    let scratch = Scratch::new();
    let options = format!("--compiler {} --cases 3", scratch.fake_compiler("kill -SEGV $$"));
    let json = fuzz(&scratch, &options, "# format 1\r\ncrash: SIGSEGV\r\n").expect(0, &[]).json();
    assert_eq!(json["findings"][0]["cases"], 3);
}

#[test]
fn what_the_first_release_wrote_opens_whole_and_can_be_upgraded() {
    let scratch = Scratch::new();
    let report = format!("report {RELEASE_CAMPAIGN} --out {} --known", scratch.path("out"));
    let outcome =
        wavecheck(&format!("{report} {RELEASE_CAMPAIGN}/known.txt --json")).expect(1, &["wavecheck known "]);
    assert_eq!(outcome.findings("kind"), ["wrong-code", "sync"]);
    assert_eq!((&outcome.json()["cases"], &outcome.json()["findings"][0]["cases"]), (&8.into(), &5.into()));
    for path in outcome.findings("path") {
        let mut replay = std::process::Command::new("sh");
        replay.arg(format!("{path}/replay.sh")).env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck"));
        Outcome::of(&mut replay).expect(1, &[]);
        wavecheck(&format!("known '{path}'")).expect(0, &["compiler embedded:", "rule:"]);
        wavecheck(&format!("reduce '{path}'")).expect(0, &["Reduced"]);
    }
}

#[test]
fn a_mistake_in_the_file_is_pointed_at() {
    let broad = "# format 2\nfault any\n  compiler llvm-22\n  finding wrong-code\n";
    fuzz(&Scratch::new(), "--compiler embedded --cases 1", broad).expect(2, &["known.txt:2:", "`has`"]);
}

#[test]
fn a_hang_is_reduced_to_see_whether_it_is_known() {
    let scratch = Scratch::new();
    let compiler = scratch.fake_compiler("! grep -q 'store ' || sleep 600; exit 3");
    let known = "fault stores\n compiler llvm-22\n finding hang\n has !ir:loop\n at-most 4\n";
    let json = fuzz(&scratch, &format!("--compiler {compiler} --cases 1 --timeout 300ms"), known)
        .expect(0, &[])
        .json();
    assert_eq!(json["findings"][0]["fault"], "stores");
}
