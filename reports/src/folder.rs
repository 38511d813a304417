//! The files that make up one finding.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wavecheck_findings::{Counterexample, Finding, LlcCommand};

use crate::draft;

pub(crate) const RECORD_FILE: &str = "finding.json";

/// Facts about a finding, one word each, by which a known fault is told from others that look like it.
pub type Fingerprint = BTreeSet<String>;

/// The contents of `finding.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// The finding as the reduced program shows it.
    #[serde(flatten)]
    pub finding: Finding,
    /// What groups findings that are not known.
    pub cause: String,
    /// It is empty if the reduction was cut short, and in folders that the first release wrote.
    #[serde(default)]
    pub fingerprint: Fingerprint,
    pub compiler_version: String,
    #[serde(default)]
    pub compiler_build: Option<String>,
    /// The compiler that is right about the reproducer, if it was held to one.
    #[serde(default)]
    pub baseline: Option<String>,
    /// The one difference from the baseline's code that makes it fail, if there is one.
    #[serde(default)]
    pub change: Option<String>,
    /// The size in instructions of the original program, and of the reduced one.
    pub original_instructions: usize,
    pub reduced_instructions: usize,
    /// The lanes that stored wrong values.
    pub failing_lanes: Vec<u32>,
}

/// What a finding's folder is made from.
#[derive(Default)]
pub struct Source<'a> {
    pub original: &'a str,
    pub reduced: &'a str,
    /// The compiler and the baseline, named so that they run from any folder. Without a compiler, it is the
    /// assembly that replays.
    pub compiler: Option<String>,
    pub baseline: Option<String>,
    /// The IR passes that the user asked to run first.
    pub passes: Option<&'a str>,
    /// The reduced program's assembly, if it got that far.
    pub assembly: Option<&'a str>,
    /// `launch.json` and its buffers, if a launch showed the finding.
    pub launch_files: Vec<(String, Vec<u8>)>,
    /// Whether it takes those to replay it, since the program's header does not say how.
    pub needs_launch_file: bool,
    /// How LLVM's own tools compile the reduced program, if the compiler is an LLVM.
    pub llc: Option<LlcCommand>,
    /// The options on the compiler's own command line.
    pub llc_options: &'a [String],
    /// Whether the reduced program is clean on a compiler that is right, and not inconclusive.
    pub is_comparable: bool,
    pub counterexample: Option<Counterexample>,
}

/// A finding's files, by name.
#[derive(Clone, Debug)]
pub struct Folder {
    pub record: Record,
    pub(crate) files: Vec<(String, Vec<u8>)>,
}

impl Record {
    /// Ends the cause of a finding that time did not allow to be reduced.
    pub const NOT_REDUCED: &str = "not reduced";

    pub fn is_unreduced(&self) -> bool {
        self.cause.ends_with(Self::NOT_REDUCED)
    }

    /// The compiler's build or, from the first release, its name.
    pub(crate) fn maker(&self) -> &str {
        self.compiler_build.as_ref().unwrap_or(&self.finding.compiler)
    }
}

impl Folder {
    pub const REDUCED: &str = "reduced.ll";
    pub(crate) const ASSEMBLY: &str = "reduced.s";
    pub(crate) const REPLAY: &str = "replay.sh";
    pub const ORIGINAL: &str = "original.ll";

    pub fn new(record: Record, source: &Source) -> Self {
        let json = serde_json::to_string_pretty(&record).expect("a record is plain data") + "\n";
        let mut texts = vec![
            (RECORD_FILE, json),
            (Self::ORIGINAL, source.original.into()),
            (Self::REDUCED, source.reduced.into()),
            (Self::REPLAY, replay_script(&record.finding, source)),
        ];
        texts.extend(source.assembly.map(|assembly| (Self::ASSEMBLY, assembly.to_owned())));
        if let Some(llc) = &source.llc {
            texts.push(("test.ll", draft::lit_test(&record, source, llc)));
            texts.push(("issue.md", draft::issue(&record, source, llc)));
        }
        let texts = texts.into_iter().map(|(name, text)| (name.to_owned(), text.into_bytes()));
        let files = texts.chain(source.launch_files.iter().cloned()).collect();
        Self { record, files }
    }

    /// The same reproducer of the same cause on the same build always has the same name.
    pub fn name(&self) -> String {
        let record = &self.record;
        let identity = [record.maker(), &record.cause, self.text(Self::REDUCED)].join("\n");
        format!("{}-{}", record.finding.kind, &digest(&identity)[..10])
    }

    /// A text file's contents, which are empty if the folder has no such file.
    pub fn text(&self, name: &str) -> &str {
        let file = self.files.iter().find(|(other, _)| other == name);
        file.and_then(|(_, bytes)| str::from_utf8(bytes).ok()).unwrap_or_default()
    }
}

fn replay_script(finding: &Finding, source: &Source) -> String {
    let passes = source.passes.iter().map(|passes| format!("--passes={passes}"));
    let timeout = finding.evidence.time_limit.map(|limit| format!("--timeout={}ms", limit.as_millis()));
    let baseline = source.baseline.iter().map(|baseline| format!("--baseline={baseline}"));
    let compiler = source.compiler.iter().map(|compiler| format!("--compiler={compiler}"));
    let options = draft::shell_words(passes.chain(timeout).chain(compiler).chain(baseline));
    let launch = if source.needs_launch_file { " --launch \"$folder/launch.json\"" } else { "" };
    let options =
        if source.compiler.is_some() { options } else { format!("--asm \"$folder/{}\"", Folder::ASSEMBLY) };
    format!(
        "#!/bin/sh\n# Exits 1 while the finding reproduces.\nfolder=$(dirname \"$0\")\n\
         exec \"${{WAVECHECK:-wavecheck}}\" check \"$folder/{}\"{launch} {options} \"$@\"\n",
        Folder::REDUCED
    )
}

/// FNV-1a in hexadecimal. Unlike the standard library's hashes, it is the same in every release.
pub fn digest(text: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
