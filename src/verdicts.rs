//! Prints judgements: a verdict for each function under each configuration, and then the counts.

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Value, json};
use wavecheck_case::{BISECT_LINE, Compiler, DEFAULT_TRIPLE, Subject, llc_arguments};
use wavecheck_findings::{Finding, FunctionJudgement, Judgement, Standing, Verdict};
use wavecheck_isa::Machine;

use crate::output::{Status, print, print_json};

/// The most lines of unreached stores that the text lists for one function. JSON has them all.
const MAX_LISTED_LINES: usize = 40;

/// The judgements of one file.
pub struct Verdicts {
    pub file: String,
    pub judged: Vec<(Setting, Judgement)>,
    /// Whether results were held to a reference, so that the share compared is worth printing.
    pub compares: bool,
}

/// What was judged, and in which configuration.
#[derive(Default)]
pub struct Setting {
    /// A compiler, or a file of assembly.
    pub maker: String,
    pub machine: Option<Machine>,
    /// The options of `llc` besides the processor.
    pub flags: Vec<String>,
    pub run_line: Option<u32>,
}

impl Setting {
    pub fn of_file(name: &str, machine: Machine) -> Self {
        Self { maker: name.into(), machine: Some(machine), ..Self::default() }
    }

    pub fn of(compiler: &dyn Compiler, subject: &Subject) -> Self {
        let is_worth_naming = |flag: &String| match flag.split_once('=') {
            Some(("-mcpu", _)) => false,
            Some(("-mtriple", triple)) => triple != DEFAULT_TRIPLE,
            Some(("-mattr", _)) if subject.header.flags.features.is_empty() => false,
            _ => compiler.llvm_major().is_some(),
        };
        let flags = llc_arguments(subject.machine, &subject.triple, &subject.header.flags);
        let passes = subject.header.flags.llvm_passes.iter().map(|passes| format!("-passes={passes}"));
        let flags =
            flags.into_iter().chain(passes.filter(|_| subject.passes.is_none())).filter(is_worth_naming);
        Self {
            flags: flags.collect(),
            run_line: subject.run_line,
            ..Self::of_file(compiler.name(), subject.machine)
        }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.machine, self.run_line) {
            (Some(machine), _) => write!(f, "{} on {machine}", self.maker)?,
            (None, Some(line)) => write!(f, "{} on the RUN line at {line}", self.maker)?,
            (None, None) => write!(f, "{}", self.maker)?,
        }
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

impl Verdicts {
    pub fn verdict(&self) -> Verdict {
        self.judgements().map(Judgement::verdict).max().unwrap_or(Verdict::Inconclusive)
    }

    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> + Clone {
        self.judged.iter().map(|(_, judgement)| judgement)
    }

    /// How many functions are clean, inconclusive and have findings, each once for each configuration.
    fn counts(&self) -> [usize; 3] {
        let mut counts = [0; 3];
        for judgement in self.judgements() {
            judgement
                .functions
                .iter()
                .for_each(|function| counts[judgement.verdict_on(function) as usize] += 1);
        }
        counts
    }

    /// How many of the clean ones pass only because of the baseline or a known fault.
    fn not_new(&self) -> usize {
        let decided = self.judgements().filter(|it| it.reasons.is_empty());
        decided.flat_map(|it| &it.functions).filter(|it| is_not_new(it)).count()
    }

    /// The fields that every `--json` object has.
    pub fn json(&self) -> Value {
        let rows = self.judged.iter().flat_map(|(setting, judgement)| {
            judgement.functions.iter().map(move |function| {
                json!({
                    "file": self.file,
                    "name": function.name,
                    "compiler": setting.maker,
                    "mcpu": setting.machine.map(|machine| machine.target.name()),
                    "wave_size": setting.machine.map(Machine::lanes),
                    "flags": setting.flags,
                    "run_line": setting.run_line,
                    "verdict": judgement.verdict_on(function),
                    "compared": function.compared,
                    "reasons": Vec::from_iter(judgement.reasons.iter().chain(&function.reasons)),
                    "unreached_stores": function.unreached_stores,
                    "through": function.through,
                    "baseline": function.standing,
                })
            })
        });
        let remarks =
            self.judgements().flat_map(|it| it.remarks.iter().map(String::as_str).chain(log_lines(it)));
        let [clean, inconclusive, finding] = self.counts();
        let findings = self.judged.iter().flat_map(|(setting, judgement)| {
            judgement.findings.iter().map(|finding| {
                let mut finding = json!(finding);
                (finding["flags"], finding["run_line"]) = (json!(setting.flags), json!(setting.run_line));
                finding
            })
        });
        json!({
            "findings": Vec::from_iter(findings),
            "functions": Vec::from_iter(rows),
            "counts": { "clean": clean - self.not_new(), "inconclusive": inconclusive, "finding": finding, "not_new": self.not_new() },
            "reasons": Vec::from_iter(self.judgements().flat_map(Judgement::all_reasons).map(|it| &it.message)),
            "remarks": Vec::from_iter(remarks),
        })
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.write_text(&mut text).expect("a string takes any text");
        text
    }

    fn write_text(&self, out: &mut String) -> std::fmt::Result {
        for (setting, judgement) in &self.judged {
            judgement.findings.iter().try_for_each(|finding| write_finding(out, setting, finding))?;
            if !judgement.reasons.is_empty() {
                let functions =
                    judgement.functions.iter().filter(|it| !it.has_finding && it.reasons.is_empty());
                let names = Vec::from_iter(functions.map(|it| format!("@{}", it.name))).join(", ");
                writeln!(out, "inconclusive: {setting}{}{names}", if names.is_empty() { "" } else { ": " })?;
                judgement.reasons.iter().try_for_each(|reason| writeln!(out, "  {reason}"))?;
            }
            for function in &judgement.functions {
                if !function.reasons.is_empty() || judgement.verdict_on(function) == Verdict::Clean {
                    self.write_function(out, setting, function)?;
                }
            }
            let mut notes = judgement.remarks.iter().map(String::as_str).chain(log_lines(judgement));
            notes.try_for_each(|note| writeln!(out, "  note: {note}"))?;
        }
        let [passed, inconclusive, with_findings] = self.counts();
        let not_new = self.not_new();
        let counts = [passed - not_new, not_new, inconclusive, with_findings];
        let counts = counts.into_iter().zip(["clean", "not new", "inconclusive", "with findings"]);
        let counts = Vec::from_iter(
            counts.filter(|&(count, _)| count > 0).map(|(count, what)| format!("{count} {what}")),
        );
        let functions = self.judgements().map(|it| it.functions.len()).max().unwrap_or(0);
        write!(out, "{functions} function{}", if functions == 1 { "" } else { "s" })?;
        if self.judged.len() > 1 {
            write!(out, " in {} configurations", self.judged.len())?;
        }
        writeln!(out, "{}{}", if counts.is_empty() { "" } else { ": " }, counts.join(", "))?;
        comparison_line(self.judgements()).iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    fn write_function(
        &self,
        out: &mut String,
        setting: &Setting,
        function: &FunctionJudgement,
    ) -> std::fmt::Result {
        let verdict = match (function.has_finding, function.reasons.is_empty()) {
            (true, _) => "not fully judged",
            (false, false) => "inconclusive",
            (false, true) if is_not_new(function) => "not new",
            (false, true) => "clean",
        };
        write!(out, "{verdict}: {setting}: @{}", function.name)?;
        if let Some(standing) = function.standing {
            out.push_str(match standing {
                Standing::SameCode => ", with the baseline's code",
                Standing::FailsOnBoth => ", which fails on the baseline too",
                Standing::Fixed => ", which fails only on the baseline",
                Standing::KnownFault => ", which meets a known fault",
            });
        } else if self.compares {
            write!(out, ", {}% compared", (100.0 * function.compared).floor())?;
        }
        writeln!(
            out,
            "{}",
            function.through.as_ref().map_or(String::new(), |caller| format!(" as part of @{caller}"))
        )?;
        function.reasons.iter().try_for_each(|reason| writeln!(out, "  {reason}"))?;
        let lines =
            Vec::from_iter(function.unreached_stores.iter().take(MAX_LISTED_LINES).map(u32::to_string));
        match function.unreached_stores.len() {
            0 => Ok(()),
            1 => writeln!(out, "  no input reached the store on IR line {}", lines[0]),
            2..=MAX_LISTED_LINES => {
                writeln!(out, "  no input reached the stores on IR lines {}", lines.join(", "))
            }
            all => writeln!(
                out,
                "  no input reached the stores on IR lines {} and {} more",
                lines.join(", "),
                all - lines.len()
            ),
        }
    }

    pub fn print(&self, as_json: bool) -> Result<Status> {
        if as_json { print_json(self.verdict(), self.json()) } else { print(&self.text()) }?;
        Ok(self.verdict().into())
    }
}

/// Whether a function passes only because of the baseline or a known fault, and so is not shown to be right.
fn is_not_new(function: &FunctionJudgement) -> bool {
    let is_excused = function.standing.is_some_and(|it| it != Standing::Fixed);
    is_excused && !function.has_finding && function.reasons.is_empty()
}

/// How the judgements stood to the baseline, if there was one.
pub fn comparison_line<'a>(judgements: impl Iterator<Item = &'a Judgement> + Clone) -> Option<String> {
    let differs = judgements.clone().filter_map(|it| Some(it.comparison.as_ref()?.differs)).max()?;
    let rows = judgements.flat_map(|it| &it.functions);
    let [fixed, on_both] = [Standing::Fixed, Standing::FailsOnBoth]
        .map(|it| rows.clone().filter(|row| row.standing == Some(it)).count());
    Some(match differs {
        true => format!("The change fixed {fixed}, and {on_both} fail with and without it."),
        false => "The output never differed from the baseline's.".into(),
    })
}

pub fn write_finding(
    out: &mut String,
    setting: &dyn std::fmt::Display,
    finding: &Finding,
) -> std::fmt::Result {
    let function = finding.function.as_ref().filter(|name| !name.is_empty()).map(|name| format!(": @{name}"));
    writeln!(out, "{}: {setting}{}\n  {}", finding.kind, function.unwrap_or_default(), finding.message)?;
    finding.evidence.details.iter().try_for_each(|detail| writeln!(out, "    {detail}"))?;
    finding.evidence.pass.iter().try_for_each(|pass| writeln!(out, "  first bad pass: {pass}"))?;
    if finding.key == finding.kind.name() { Ok(()) } else { writeln!(out, "  key: {}", finding.key) }
}

fn log_lines(judgement: &Judgement) -> impl Iterator<Item = &str> {
    judgement.log.lines().filter(|line| !line.is_empty() && !line.starts_with(BISECT_LINE))
}
