//! No run takes away what an earlier one, or a user, has written, and no report passes over a gap.

use std::fs;
use std::path::Path;

use crate::Scratch;
use crate::support::{Outcome, command, wavecheck};

const FAULTY: &str =
    "fuzz --compiler embedded:dropped-scalar-wait --profile arith --mcpu gfx942 --seed 1 --json";

#[test]
fn a_second_campaign_keeps_notes_and_edits_in_a_findings_folder() {
    let scratch = Scratch::new();
    let line = format!("{FAULTY} --cases 1 --out {}", scratch.path("out"));
    let first = wavecheck(&line).findings("path").remove(0);
    let files = ["notes.txt", "reduced.ll"].map(|name| Path::new(&first).join(name));
    files.iter().for_each(|file| fs::write(file, "mine").unwrap());
    let second = wavecheck(&line).findings("path").remove(0);
    assert!(files.iter().all(|file| fs::read_to_string(file).unwrap() == "mine"));
    assert!(fs::read_to_string(Path::new(&second).join("reduced.ll")).unwrap().contains("define"));
}

#[test]
fn a_short_run_leaves_a_long_ones_record_and_a_report_counts_their_cases_once() {
    let scratch = Scratch::new();
    let out = scratch.path("out");
    for cases in [9, 2] {
        wavecheck(&format!("fuzz --compiler embedded --seed 1 --cases {cases} --out {out}")).expect(0, &[]);
    }
    assert_eq!(wavecheck(&format!("report {out} --json")).expect(0, &[]).json()["cases"], 9);
}

#[test]
fn two_builds_at_one_path_are_two_compilers() {
    let scratch = Scratch::new();
    for (out, signal) in [("first", "SEGV"), ("second", "ILL")] {
        let compiler = scratch.fake_compiler(&format!("kill -{signal} $$"));
        wavecheck(&format!("fuzz --compiler {compiler} --seed 1 --cases 1 --out {}", scratch.path(out)));
    }
    let [first, second, both] = ["first", "second", "both"].map(|name| scratch.path(name));
    let outcome = wavecheck(&format!("report {first} {second} --out {both} --json"));
    assert_eq!(outcome.findings("cause"), ["crash: SIGILL", "crash: SIGSEGV"]);
    assert_eq!(outcome.json()["cases"], 2);
}

#[test]
fn a_report_passes_over_stray_files_and_names_a_deleted_folder() {
    let scratch = Scratch::new();
    let out = scratch.path("out");
    let folder = wavecheck(&format!("{FAULTY} --cases 1 --out {out}")).findings("path").remove(0);
    for name in ["out/runs/.DS_Store", "out/runs/notes.json", "out/findings/todo"] {
        scratch.write(name, "mine");
    }
    wavecheck(&format!("report {out}")).expect(1, &["1 new finding"]);
    fs::remove_dir_all(&folder).unwrap();
    wavecheck(&format!("report {out}")).expect(125, &[&format!("{folder} is missing")]);
}

#[test]
fn a_report_names_missing_shards() {
    let scratch = Scratch::new();
    let (out, report) = (scratch.path("out"), format!("report {}", scratch.path("out")));
    for (shard, status, text) in [(0, 125, "missing shards: 1/2"), (1, 0, "0 new findings")] {
        wavecheck(&format!("fuzz --compiler embedded --cases 4 --shard {shard}/2 --out {out}"))
            .expect(0, &[]);
        wavecheck(&report).expect(status, &[text]);
    }
}

#[test]
fn a_users_own_report_is_not_replaced() {
    let scratch = Scratch::new();
    scratch.write("report.json", "{\"mine\": true}");
    wavecheck(&format!("{FAULTY} --cases 1 --out {}", scratch.path(""))).expect(2, &["did not write it"]);
    assert_eq!(scratch.read("report.json"), "{\"mine\": true}");
}

#[test]
fn a_full_standard_error_loses_no_report() {
    let scratch = Scratch::new();
    let mut fuzz = command(&format!("{FAULTY} --cases 1 --out {}", scratch.path("out")));
    Outcome::of(fuzz.stderr(fs::File::options().write(true).open("/dev/full").unwrap())).expect(1, &["sync"]);
    assert!(scratch.read("out/junit.xml").contains("<failure"));
}

#[test]
fn reduce_checks_where_it_is_to_write_before_it_runs_a_compiler() {
    let scratch = Scratch::new();
    let compiler = scratch.fake_compiler(&format!("touch {}; kill -SEGV $$", scratch.path("ran")));
    let line = format!("reduce {} --compiler {compiler}", scratch.kernel("%y = add i32 %x, 1"));
    for output in [format!("-o {}", scratch.path("no/such.ll")), "--out /dev/null/out".into()] {
        wavecheck(&format!("{line} {output}")).expect(2, &["cannot "]);
    }
    assert!(!scratch.0.path().join("ran").exists());
}
