//! Campaigns.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use wavecheck_testkit::has_tools;

use crate::support::{Outcome, command, wavecheck, word};
use crate::{Scratch, has_libllvm};

/// The embedded back end with a fault that a few dozen cases find.
const FAULTY: &str = "--compiler embedded:phi-source-overwritten --profile cfg --seed 1";

fn fuzz(scratch: &Scratch, out: &str, options: &str) -> Outcome {
    wavecheck(&format!("fuzz --json --out {} {options}", scratch.path(out)))
}

/// What must not depend on how a campaign was run.
pub fn essence(outcome: &Outcome) -> serde_json::Value {
    let mut json = outcome.json();
    json["seconds"].take();
    for finding in json["findings"].as_array_mut().unwrap() {
        finding["path"].take();
        finding["other_paths"] = finding["other_paths"].as_array().unwrap().len().into();
    }
    json
}

#[test]
fn the_embedded_back_end_is_clean() {
    let cases = wavecheck_testkit::cases(1000);
    let json = fuzz(&Scratch::new(), "out", &format!("--compiler embedded --seed 1 --cases {cases}"))
        .expect(0, &[])
        .json();
    assert_eq!(json["cases"], cases);
    assert!(json["inconclusive"].as_u64().unwrap() <= cases / 200, "{}", json["reasons"]);
}

#[test]
fn by_default_it_tests_llvm_too_and_says_so_if_there_is_none() {
    let scratch = Scratch::new();
    let line = format!("fuzz --cases 2 --seed 1 --out {}", scratch.path("out"));
    let outcome = Outcome::of(command(&line).env("WAVECHECK_LIBLLVM", "no-such-library.so"));
    outcome.expect(0, &["no libLLVM", "only the embedded back end", "2 cases"]);
    if has_libllvm() {
        assert!(wavecheck(&line).stderr.contains(" and llvm ("));
    }
}

#[test]
fn a_compiler_that_crashes_or_hangs_does_not_end_the_campaign() {
    for (commands, cause) in [("kill -SEGV $$", "crash: SIGSEGV"), ("sleep 600", "hang")] {
        let scratch = Scratch::new();
        let options =
            format!("--compiler {} --cases 4 --seed 1 --timeout 2s", scratch.fake_compiler(commands));
        let outcome = fuzz(&scratch, "out", &options).expect(1, &[]);
        assert_eq!(outcome.findings("cause"), [cause]);
        let replay = std::fs::read_to_string(Path::new(&outcome.findings("path")[0]).join("replay.sh"));
        assert_eq!(replay.unwrap().contains("--timeout=2000ms"), cause == "hang");
        assert_eq!(
            (&outcome.json()["cases"], &outcome.json()["findings"][0]["cases"]),
            (&4.into(), &4.into())
        );
    }
}

#[test]
fn a_campaign_with_over_one_case_in_twenty_inconclusive_does_not_pass() {
    let scratch = Scratch::new();
    let own = word(env!("CARGO_BIN_EXE_wavecheck").as_ref());
    let compiler = scratch.fake_compiler(&format!(
        "case \"$*\" in *filetype=obj*) exit;; esac; ir=$(cat)
         case $ir in *' ashr '*) echo 'error: x is not a recognized feature' >&2; exit 1;; esac
         echo \"$ir\" | {own} compile - --mcpu gfx942"
    ));
    let options = format!("--compiler {compiler} --mcpu gfx942 --profile arith --cases 12 --seed 1");
    let inconclusive =
        fuzz(&scratch, "out", &options).expect(125, &[]).json()["inconclusive"].as_u64().unwrap();
    assert!((1..12).contains(&inconclusive));
    assert!(scratch.read("out/junit.xml").contains("<error type=\"inconclusive\""));
}

#[test]
fn findings_replay_and_do_not_depend_on_jobs_or_shards() {
    let scratch = Scratch::new();
    let whole = fuzz(&scratch, "one", &format!("{FAULTY} --cases 60 --jobs 1")).expect(1, &[]);
    assert_eq!(essence(&whole), essence(&fuzz(&scratch, "three", &format!("{FAULTY} --cases 60 --jobs 3"))));

    for shard in ["0", "1"] {
        fuzz(&scratch, shard, &format!("{FAULTY} --cases 60 --shard {shard}/2"));
    }
    let [first, second, merged] = ["0", "1", "merged"].map(|name| scratch.path(name));
    let merged = wavecheck(&format!("report {first} {second} --out {merged} --json"));
    assert!(whole.findings("cause").iter().all(|cause| merged.findings("cause").contains(cause)));
    for counts in ["cases", "features", "mnemonics"] {
        assert_eq!(merged.json()[counts], whole.json()[counts]);
    }

    for (path, kind) in whole.findings("path").iter().zip(whole.findings("kind")) {
        let mut replay = Command::new(Path::new(path).join("replay.sh"));
        replay.env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck"));
        Outcome::of(&mut replay).expect(1, &[&kind]);
        let original = word(&Path::new(path).join("original.ll"));
        wavecheck(&format!("check {original} --compiler embedded")).expect(0, &["clean"]);
    }
}

#[test]
fn a_finding_is_shown_before_it_is_reduced() {
    let stderr = fuzz(&Scratch::new(), "out", &format!("{FAULTY} --cases 30")).expect(1, &[]).stderr;
    let firsts = ["Met in embedded", "Reduced in embedded"].map(|words| stderr.find(words).expect(&stderr));
    assert!(firsts.is_sorted(), "{stderr}");
}

#[test]
fn a_killed_campaign_resumes_and_loses_nothing() {
    let scratch = Scratch::new();
    let options = format!("{FAULTY} --cases 150");
    let undisturbed = fuzz(&scratch, "calm", &options);
    let line = format!("fuzz --out {} {options}", scratch.path("killed"));
    for milliseconds in [20, 70, 130, 210] {
        let mut child = command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(essence(&fuzz(&scratch, "killed", &options)), essence(&undisturbed));
}

#[test]
fn an_interrupted_campaign_is_not_resumed_with_another_length() {
    let scratch = Scratch::new();
    let line = |length| format!("fuzz --compiler embedded --seed 1 --out {} {length}", scratch.path("out"));
    let mut endless = command(&line("")).stderr(Stdio::piped()).spawn().unwrap();
    // It saves its run before it says anything.
    endless.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    endless.kill().unwrap();
    endless.wait().unwrap();
    assert!(wavecheck(&line("--cases 3")).expect(0, &["3 cases"]).stderr.starts_with("Testing"));
}

#[test]
fn a_compiler_that_is_named_twice_is_tested_once() {
    let scratch = Scratch::new();
    let once = fuzz(&scratch, "once", &format!("{FAULTY} --cases 40")).expect(1, &[]);
    let twice = fuzz(&scratch, "twice", &format!("{FAULTY} {FAULTY} --cases 40"));
    assert_eq!(essence(&twice), essence(&once));
}

#[test]
fn generate_keeps_to_the_targets_of_a_compiler() {
    if has_tools(&["llc-19"]) {
        for seed in 0..12 {
            let case = wavecheck(&format!("generate --seed {seed} --compiler llc-19")).expect(0, &[]).stdout;
            assert!(!case.contains("gfx950") && !case.contains("gfx1250"), "{case}");
        }
    }
}

#[test]
fn a_compilers_message_stays_text_in_every_report() {
    let scratch = Scratch::new();
    let compiler =
        scratch.fake_compiler("echo 'LLVM ERROR: <script>&\"```$(x)\u{1b}\u{ffff}' >&2; kill -ABRT $$");
    let outcome = fuzz(&scratch, "out", &format!("--compiler {compiler} --cases 1 --seed 1")).expect(1, &[]);
    for report in ["out/report.html", "out/junit.xml"].map(|name| scratch.read(name)) {
        assert!(report.contains("&lt;script&gt;&amp;&quot;") && !report.contains("<script>"), "{report}");
    }
    assert!(!scratch.read("out/junit.xml").contains(['\u{1b}', '\u{ffff}']));
    let draft = std::fs::read_to_string(Path::new(&outcome.findings("path")[0]).join("issue.md")).unwrap();
    assert!(draft.contains("````\n<script>&\"```$(x)\u{1b}\u{ffff}\n````"), "{draft}");
}

#[test]
fn a_common_cause_is_not_reduced_again_and_hides_no_other() {
    // This compiler drops every wait, and crashes on one case in about thirty.
    let scratch = Scratch::new();
    let (own, calls) = (word(env!("CARGO_BIN_EXE_wavecheck").as_ref()), scratch.path("calls"));
    let compiler = scratch.fake_compiler(&format!(
        "case \"$*\" in *filetype=obj*) exit;; esac; echo >> {calls}; ir=$(cat)
         case $ir in *' urem '* | *strict.wwm*) kill -SEGV $$;; esac
         echo \"$ir\" | {own} compile - --mcpu gfx942 | grep -v 's_waitcnt.*lgkm'"
    ));
    let compilations = |cases: u64| {
        scratch.write("calls", "");
        let options = format!("--compiler {compiler} --mcpu gfx942 --profile arith --seed 1 --cases {cases}");
        let causes = fuzz(&scratch, "out", &options).expect(1, &[]).findings("cause");
        (scratch.read("calls").len(), causes)
    };
    let ((few, _), (many, causes)) = (compilations(2), compilations(100));
    assert!(causes.len() <= 3 && causes.contains(&"crash: SIGSEGV".into()), "{causes:?}");
    // Reducing each of the hundred would take some 4,000.
    assert!(many < few + 600, "{few} and {many}");
}

#[test]
fn no_compiler_outlives_a_killed_campaign() {
    let scratch = Scratch::new();
    let fifo = scratch.0.path().join("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let compiler = scratch.fake_compiler(&format!("sleep 3600 > {}", word(&fifo)));
    let line = format!("fuzz --compiler {compiler} --timeout 1h --out {}", scratch.path("out"));
    let mut campaign = command(&line).stderr(Stdio::null()).spawn().unwrap();
    // Opening waits for the compiler to start, and reading for it to end.
    let mut held_by_compiler = std::fs::File::open(&fifo).unwrap();
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    assert_eq!(held_by_compiler.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    wavecheck("fuzz --compiler embedded --cases 1 --out /dev/null/out")
        .expect(2, &["cannot create /dev/null/out"]);
}

#[test]
fn there_are_shell_completions() {
    wavecheck("completions bash").expect(0, &["--compiler", "reduce"]);
}
