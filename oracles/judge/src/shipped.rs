//! Judges what ships: the code object, beside the assembly that its compiler printed.
//!
//! A compiler prints and encodes the same instructions in two separate ways. Nearly always the object is just
//! what was printed, and one verdict serves for both. Where it is not, the object is judged too:
//!
//! | The printed assembly | The object | The fault is in |
//! |---|---|---|
//! | wrong | wrong | code generation |
//! | wrong | right | the printer |
//! | right | wrong | the encoder, or whatever else writes the object |

use wavecheck_case::{Compiler, Failure, Job};
use wavecheck_findings::{Breach, Finding, Judgement, Reason, ReasonId, Rule, Verdict, Witness};
use wavecheck_ir::{AddrSpace, GlobalKind, Module};
use wavecheck_isa as isa;
use wavecheck_object::{Difference, Places, differences};

use crate::failure::judge_failure;
use crate::judge::{Judge, JudgeError};
use crate::maker::Maker;

/// Of the generated cases, one in so many has its object judged. Each costs a compilation of its own.
const SAMPLED_CASES: u64 = 32;
/// The reasons whose lines are those of the assembly.
const ABOUT_THE_CODE: [ReasonId; 4] = [
    ReasonId::UnknownInstruction,
    ReasonId::EmulatorCannotDecide,
    ReasonId::UnsuitableInputs,
    ReasonId::LimitReached,
];

impl Judge<'_> {
    /// Judges assembly that something of this name made from the subject, and the listing of its object.
    pub fn judge_assembly_and_object(
        &self,
        name: &str,
        assembly: &str,
        listing: Result<String, String>,
    ) -> Result<Judgement, JudgeError> {
        let mut judgement = self.judge_assembly(name, assembly)?;
        match listing {
            Ok(listing) => self.weigh_object(Maker::Unknown(name), &mut judgement, assembly, &listing),
            Err(why) => judgement.reasons.push(ReasonId::ObjectNotJudged.because(why)),
        }
        Ok(judgement)
    }

    /// Whether a compiler's object is judged on this subject, as it is on every file of a user's. Only the
    /// objects of `amdhsa` say how to launch their kernels.
    pub(crate) fn wants_object(&self) -> bool {
        let header = &self.subject.header;
        self.subject.triple.contains("amdhsa")
            && (header.promise.is_none() || header.seed.is_multiple_of(SAMPLED_CASES))
    }

    /// Adds what a compiler's object shows to the judgement on its assembly.
    pub(crate) fn add_object(
        &self,
        compiler: &dyn Compiler,
        job: &Job,
        judgement: &mut Judgement,
    ) -> Result<(), JudgeError> {
        let has_failed = judgement.witnesses.contains(&Witness::Compiler);
        let is_judged =
            job.assemble && self.wants_object() && job.flags.not_modelled().is_none() && !has_failed;
        let Some(assembly) = judgement.assembly.clone().filter(|_| is_judged) else { return Ok(()) };
        match compiler.object(job) {
            Ok(Some(listing)) => self.weigh_object(Maker::Compiler(compiler), judgement, &assembly, &listing),
            Ok(None) => {}
            Err(Failure::Unavailable(why)) => {
                judgement.remarks.push(format!("only the assembly was judged: {why}"))
            }
            Err(failure) => {
                let failed = judge_failure(self, compiler, failure)?;
                failed.findings.into_iter().for_each(|finding| add_finding(judgement, finding));
                judgement.reasons.extend(failed.reasons);
            }
        }
        Ok(())
    }

    /// The same, less what is wrong with the baseline's object too.
    pub(crate) fn add_object_against_baseline(
        &self,
        compiler: &dyn Compiler,
        job: &Job,
        judgement: &mut Judgement,
    ) -> Result<(), JudgeError> {
        let Some(baseline) = self.subject.baseline.as_deref() else {
            return self.add_object(compiler, job, judgement);
        };
        let mut new = judgement.clone();
        self.add_object(compiler, job, &mut new)?;
        let added = new.findings.split_off(judgement.findings.len());
        if !added.is_empty() {
            let mut old = self.judge_alone(baseline, job)?;
            self.add_object(baseline, job, &mut old)?;
            let is_new = |finding: &Finding| old.findings.iter().all(|it| it.function != finding.function);
            added.into_iter().filter(is_new).for_each(|finding| add_finding(judgement, finding));
        }
        Ok(())
    }

    fn weigh_object(&self, maker: Maker, judgement: &mut Judgement, assembly: &str, listing: &str) {
        let parse = |text| isa::parse_for(text, self.subject.machine);
        let (Ok(printed), Some(source)) = (parse(assembly), &self.source) else { return };
        let not_judged = |why: &dyn std::fmt::Display| {
            ReasonId::ObjectNotJudged.because(format_args!("the code object cannot be judged: {why}"))
        };
        let differences = match parse(listing) {
            Ok(object) => differences(&printed, &object),
            Err(error) => return judgement.reasons.push(not_judged(&error.message)),
        };
        if differences.is_empty() {
            return;
        }
        let object = match self.judge_code(maker, listing) {
            Ok(object) => object,
            Err(error) => return judgement.reasons.push(not_judged(&error)),
        };
        for row in &object.functions {
            let reached = source.module.function_named(&row.name).map(|id| source.reachable(&[id]));
            let code = reached
                .into_iter()
                .flatten()
                .filter_map(|id| printed.function_named(&source.module[id].name));
            let mut differing =
                code.filter_map(|it| differences.iter().find(|d| d.function == printed.functions[it].name));
            let Some(place) = differing.next().map(|difference| describe(difference, assembly, listing))
            else {
                continue;
            };
            let is_about_it = |finding: &&mut Finding| finding.function.as_ref() == Some(&row.name);
            let Some(own) = judgement.functions.iter().position(|own| own.name == row.name) else { continue };
            match (judgement.verdict_on(&judgement.functions[own]), object.verdict_on(row)) {
                (Verdict::Finding, Verdict::Clean) => {
                    for finding in judgement.findings.iter_mut().filter(is_about_it) {
                        finding
                            .evidence
                            .details
                            .push(format!("the object is right, so the printer is at fault: {place}"));
                    }
                }
                (Verdict::Clean | Verdict::Inconclusive, Verdict::Finding) => {
                    let first = object.findings.iter().find(|it| it.function.as_ref() == Some(&row.name));
                    first
                        .into_iter()
                        .for_each(|finding| add_finding(judgement, only_in_object(finding, &place)));
                }
                (Verdict::Clean, Verdict::Inconclusive) => {
                    let why = object.reasons.iter().chain(&row.reasons).next().map_or("", |it| &it.message);
                    judgement.functions[own].add_reason(not_judged(&format_args!("{place}, and {why}")));
                }
                _ => {}
            }
        }
    }
}

fn add_finding(judgement: &mut Judgement, finding: Finding) {
    for row in judgement.functions.iter_mut().filter(|row| finding.function.as_ref() == Some(&row.name)) {
        (row.has_finding, row.standing) = (true, None);
    }
    judgement.comparison.iter_mut().for_each(|comparison| comparison.differs = true);
    judgement.findings.push(finding);
}

/// A finding in an object whose printed assembly has none.
fn only_in_object(finding: &Finding, place: &str) -> Finding {
    let mut evidence = finding.evidence.clone();
    // Lines and outputs would be taken for those of the printed assembly.
    (evidence.lines, evidence.output) = Default::default();
    evidence.details.insert(0, format!("{} in the object: {}", finding.kind, finding.message));
    let message = format!("{}: {place}", Rule::ObjectDiffers.summary());
    let breach = Breach { rule: Rule::ObjectDiffers, message, evidence };
    breach.attributed(&finding.compiler, &finding.mcpu, finding.function.as_deref())
}

fn describe(difference: &Difference, assembly: &str, listing: &str) -> String {
    let statement = |text: &str, line: u32| {
        let code = text.lines().nth((line as usize).saturating_sub(1)).and_then(|it| it.split(';').next());
        Vec::from_iter(code.unwrap_or_default().split_whitespace()).join(" ")
    };
    let (line, printed) = (difference.printed_line, statement(assembly, difference.printed_line));
    let Some(other) = difference.object_line else { return format!("it lacks `{}`", difference.function) };
    let place = Places::of(listing).and_then(|places| places.of_line(other)).unwrap_or_default();
    match statement(listing, other) {
        same if same == printed => {
            format!("`{printed}` on line {line} has other fields or targets at {place}")
        }
        other => format!("line {line} has `{printed}`, but {place} has `{other}`"),
    }
}

/// Why the oracles cannot hold this listing to the IR, if it is a listing and they cannot.
pub(crate) fn lost_in_object(ir: (&str, &Module), (text, code): (&str, &isa::Module)) -> Option<Reason> {
    Places::of(text)?;
    let is_output = |it: &&wavecheck_ir::Global| {
        it.kind == GlobalKind::Variable && it.addr_space != AddrSpace::LOCAL && it.linkage.is_local()
    };
    let why = match ir.1.globals.values().filter(is_output).find(|it| code.variable(&it.name).is_none()) {
        _ if ir.0.contains("wavecheck.probe.") => {
            "the IR has probes, which are comments and so in no object".into()
        }
        Some(variable) => format!("the object has no symbol for the variable @{}", variable.name),
        None => return None,
    };
    Some(ReasonId::ObjectNotJudged.because(why))
}

/// Names places by symbol and offset, if the judgement is on the listing of a code object.
pub(crate) fn locate(judgement: &mut Judgement, assembly: &str) {
    let Some(places) = Places::of(assembly) else { return };
    for Finding { message, evidence, .. } in &mut judgement.findings {
        evidence.places =
            evidence.lines.iter().filter_map(|&line| places.of_line(line)).map(Into::into).collect();
        std::iter::once(message).chain(&mut evidence.details).for_each(|text| *text = places.put_in(text));
    }
    let reasons =
        judgement.functions.iter_mut().flat_map(|row| &mut row.reasons).chain(&mut judgement.reasons);
    let about_code =
        reasons.filter(|reason| ABOUT_THE_CODE.contains(&reason.id)).map(|reason| &mut reason.message);
    about_code.chain(&mut judgement.remarks).for_each(|text| *text = places.put_in(text));
}
