//! Runs compiled code, and holds it to the reference.

use wavecheck_emulator::{Convention, Decisions, Explanation, Options, Program, Stop};
use wavecheck_findings::{Breach, Evidence, Kind, Reason, ReasonId, Rule, WrongOutput};
use wavecheck_launch::{Expectation, Launch, Mismatch, Observed, Origin, Space};

use crate::reference::Answer;

/// Compiled code may run this many instructions for each of the reference's, and the allowance
/// besides. One IR instruction can become a division loop, or a loop over all lanes.
const STEPS_PER_REFERENCE_STEP: u64 = 500;
const STEP_ALLOWANCE: u64 = 2_000_000;

/// One launch of compiled code.
pub(crate) struct Execution<'a> {
    program: &'a Program<'a>,
    answer: &'a Answer,
    /// The launch file's expected outputs, which the reference is known to meet.
    expect: &'a [Expectation],
    options: Options,
}

impl<'a> Execution<'a> {
    pub fn new(
        program: &'a Program<'a>,
        answer: &'a Answer,
        convention: Option<&Convention>,
        expect: &'a [Expectation],
    ) -> Self {
        let options = Options {
            max_steps: answer
                .run
                .steps
                .saturating_mul(STEPS_PER_REFERENCE_STEP)
                .saturating_add(STEP_ALLOWANCE),
            convention: convention.cloned(),
            sought: answer.run.expected.overwritten.clone(),
            needs_no_waits: false,
            cluster: answer.run.cluster,
            barriers_are_for_all: true,
            allows_lds_races: answer.run.has_contended_lds_store,
        };
        Self { program, answer, expect, options }
    }

    fn launch(&self) -> &Launch {
        &self.answer.trial.launch
    }

    pub fn run(&self) -> Result<Observed, Stop> {
        self.program.run(self.launch(), &self.options)
    }

    /// The rules that the launch shows to be broken. The error is why the emulator cannot tell.
    pub fn breaches(&self, decisions: Option<&mut Decisions>) -> Result<Vec<Breach>, Reason> {
        let outcome = match decisions {
            Some(decisions) => self.program.run_noting(self.launch(), &self.options, decisions),
            None => self.run(),
        };
        let mut breaches = match outcome {
            Ok(observed) => self.compare(&observed)?,
            Err(Stop::Exhausted { line, steps }) => {
                let reference = self.answer.run.steps;
                let message = format!(
                    "line {line}: still running after {steps} instructions; the IR ends after {reference}"
                );
                vec![Breach::at_line(Rule::NeverEnds, message, line)]
            }
            Err(stop) => vec![breach_of(stop, self.program, self.launch(), &self.options)?],
        };
        // A compiler that drops every wait would otherwise hide whatever else it gets wrong.
        if breaches.iter().any(|it| matches!(it.rule, Rule::ReadBeforeWait | Rule::OverwriteBeforeWait)) {
            let patient = Self { options: Options { needs_no_waits: true, ..self.options.clone() }, ..*self };
            let others = patient.run().ok().and_then(|observed| patient.compare(&observed).ok());
            breaches.extend(others.into_iter().flatten());
        }
        if let Some(line) = self.answer.run.open_steering
            && !breaches.is_empty()
        {
            breaches.retain(|breach| breach.rule.kind() != Kind::Liveness);
            if breaches.is_empty() {
                return Err(ReasonId::OpenOutcome.because(format_args!(
                    "the code uses an undefined value, and may: IR line {line} has an operand that the IR leaves open"
                )));
            }
        }
        Ok(breaches)
    }

    pub fn explain(&self, arg: usize, byte: usize) -> Option<Explanation> {
        self.program.explain(self.launch(), &self.options, arg, byte)
    }

    fn compare(&self, observed: &Observed) -> Result<Vec<Breach>, Reason> {
        let (expected, is_certain) = (&self.answer.run.expected, self.answer.run.guess.is_none());
        if expected.returned && !observed.returned {
            return Ok(vec![Breach::new(Rule::NoReturn, "the function ends the wave, and does not return")]);
        }
        let mut mismatches = expected.mismatches(observed);
        let is_tolerant = |mismatch: &Mismatch| {
            let covers = |it: &Expectation| it.arg == mismatch.arg && mismatch.offset < it.bytes.len();
            self.expect.iter().any(|it| covers(it) && it.has_tolerance())
        };
        mismatches.retain(|mismatch| is_certain && !is_tolerant(mismatch));
        let (wrong, undefined): (Vec<_>, Vec<_>) = mismatches.into_iter().partition(|it| it.wrong != 0);
        let mut breaches: Vec<_> = [wrong, undefined].iter().filter_map(|all| self.mismatch(all)).collect();
        let explain = |arg, byte| self.explain(arg, byte);
        breaches
            .extend(self.expect.iter().filter_map(|expectation| deviation(expectation, observed, explain)));
        if !breaches.is_empty() || !is_certain {
            return Ok(breaches);
        }
        // A wrong value explains each of these, but not the other way round.
        if let Some(byte) = observed.never_stored.first() {
            let (memory, offset, value) = (self.launch().describe(byte.arg), byte.offset, byte.value);
            let message = format!("{memory}, byte {offset}: a volatile store of {value:#04x} is never made");
            breaches.push(Breach::new(Rule::VolatileStoreMissing, message));
        } else if let Some(lane) = expected.pins.misplacement(&observed.pins) {
            let (pin, wave, lane) = (lane.pin, lane.wave, lane.lane);
            let message = format!(
                "pin {pin} is reported as honoured, but in wave {wave}, lane {lane} its registers hold another value"
            );
            breaches.push(Breach::new(Rule::MisplacedPin, message));
        } else if let Some(lost) =
            observed.buffers.iter().find(|it| it.bytes.is_empty() && self.is_variable(it.arg))
        {
            let variable = self.launch().describe(lost.arg);
            return Err(
                ReasonId::StoreNotCompared.because(format_args!("the assembly does not have {variable}"))
            );
        }
        Ok(breaches)
    }

    fn is_variable(&self, number: usize) -> bool {
        matches!(self.launch().origin(number), Origin::Variable(_))
    }

    fn mismatch(&self, all: &[Mismatch]) -> Option<Breach> {
        let first @ &Mismatch { arg, offset, expected, actual, wrong, undefined, outside } = all.first()?;
        let (rule, got) = match wrong {
            0 => (Rule::UndefinedValue, format!("bits {undefined:#010x} are undefined")),
            _ => (Rule::WrongValue, format!("actual {actual:#010x}")),
        };
        let (launch, byte) = (self.launch(), outside.map_or(offset, |(bound, _)| bound.offset));
        let (place, verb) = match launch.result_slot(0).filter(|(number, _)| *number == arg) {
            Some((_, slot)) => (format!("the result, byte {}", byte % slot.len()), "returned"),
            None => (format!("{}, byte {byte}", launch.describe(arg)), "stored"),
        };
        let what = match outside {
            Some((bound, bits)) => format!("{place}: expected {bound}, actual {}", bound.show(bits)),
            None => format!("{place}: expected {expected:#010x}, {got}"),
        };
        let explanation = self.explain(arg, first.first_byte());
        let lane = explanation.as_ref().and_then(|explanation| explanation.thread.lane);
        let mut breach = match launch.region(arg).map(|region| region.space) {
            Some(Space::Lds) => Breach::new(rule, format!("{what}{}", others(all.len()))),
            Some(Space::Stack) => explained(rule, &what, "as it is left", all.len(), explanation),
            _ => explained(rule, &what, verb, all.len(), explanation),
        };
        breach.evidence.output = Some(WrongOutput { arg, offset, expected, actual, lane });
        Some(breach)
    }
}

/// The first departure from a launch file's expected output. `explain` finds a byte's store.
pub(crate) fn deviation(
    expectation: &Expectation,
    observed: &Observed,
    explain: impl Fn(usize, usize) -> Option<Explanation>,
) -> Option<Breach> {
    let buffer = observed.buffers.iter().find(|buffer| buffer.arg == expectation.arg)?;
    let deviations = expectation.deviations(&buffer.bytes, &buffer.undefined);
    let first = deviations.first()?;
    let rule = if first.undefined == 0 { Rule::UnexpectedOutput } else { Rule::UndefinedValue };
    let what = format!("buffer {}, {first}", buffer.arg);
    Some(explained(rule, &what, "stored", deviations.len(), explain(buffer.arg, first.offset)))
}

fn others(count: usize) -> String {
    if count > 1 { format!("; {} more differ", count - 1) } else { String::new() }
}

/// Says what is wrong with `count` values, and where the first came from.
pub(crate) fn explained(
    rule: Rule,
    what: &str,
    verb: &str,
    count: usize,
    explanation: Option<Explanation>,
) -> Breach {
    let Some(explanation @ Explanation { store, thread, .. }) = &explanation else {
        return Breach::new(rule, format!("{what}, and nothing stored it{}", others(count)));
    };
    let message = format!("{what}, {verb} by line {} ({thread}){}", store.line, others(count));
    Breach { rule, message, evidence: evidence(explanation) }
}

fn evidence(explanation: &Explanation) -> Evidence {
    let steps = || std::iter::once(&explanation.store).chain(&explanation.origins);
    let unwritten = (!explanation.unwritten.is_empty())
        .then(|| format!("never written: {}", explanation.unwritten.join(", ")));
    Evidence {
        lines: steps().map(|step| step.line).collect(),
        details: steps().map(ToString::to_string).chain(unwritten).collect(),
        ..Evidence::default()
    }
}

/// The breach that ended a run. The error is why there is no telling.
pub(crate) fn breach_of(
    stop: Stop,
    program: &Program,
    launch: &Launch,
    options: &Options,
) -> Result<Breach, Reason> {
    let finding = match stop {
        Stop::Finding(finding) => finding,
        Stop::Unsupported(what) => return Err(cannot_emulate(ReasonId::EmulatorCannotDecide, &what)),
        Stop::Exhausted { .. } => return Err(ReasonId::LimitReached.because(stop)),
        Stop::BadLaunch(why) => return Err(ReasonId::CannotLaunch.because(why)),
    };
    let breach = Breach::at_line(finding.rule, finding.to_string(), finding.line);
    let evidence = program.explain_finding(launch, options, &finding).as_ref().map(evidence);
    Ok(Breach { evidence: evidence.unwrap_or(breach.evidence), ..breach })
}

pub(crate) fn cannot_emulate(id: ReasonId, unsupported: &wavecheck_emulator::Unsupported) -> Reason {
    id.because(format_args!("the emulator cannot run the assembly: {unsupported}"))
}
