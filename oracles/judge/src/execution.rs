//! Runs compiled code, and holds it to the reference.

use std::collections::BTreeSet;

use wavecheck_emulator::{Category, Explanation, Options, Program, Stop};
use wavecheck_launch::{Expectation, Launch, Mismatch, Observed};

use crate::finding::{Evidence, Fault, Kind, WrongOutput};
use crate::reference::Answer;

/// Compiled code may run this many instructions for each of the reference's, and the allowance
/// besides. One IR instruction can become a division loop, or a loop over all lanes.
const STEPS_PER_REFERENCE_STEP: u64 = 500;
const STEP_ALLOWANCE: u64 = 2_000_000;
/// How many wrong values are traced to their lanes. Each takes runs of its own.
const MAPPED_MISMATCHES: usize = 128;

/// One launch of compiled code.
pub(crate) struct Execution<'a> {
    pub program: &'a Program<'a>,
    pub launch: &'a Launch,
    pub answer: &'a Answer,
    /// The launch file's expected outputs, which the reference is known to meet.
    pub expect: &'a [Expectation],
}

impl Execution<'_> {
    /// The faults that the launch shows. The error is why the emulator cannot tell.
    pub fn faults(&self) -> Result<Vec<Fault>, String> {
        let mut faults = match self.program.run(self.launch, &emulator_options(self.answer)) {
            Ok(observed) => self.compare(&observed),
            Err(Stop::Exhausted { line, steps }) => {
                let reference = self.answer.steps;
                let message = format!(
                    "line {line}: still running after {steps} instructions; the IR ends after {reference}"
                );
                vec![at_line(Kind::WrongCode, message, line)]
            }
            Err(stop) => vec![fault_of(stop, self.program, self.launch, &emulator_options(self.answer))?],
        };
        if let Some(line) = self.answer.open_steering
            && !faults.is_empty()
        {
            faults.retain(|fault| fault.kind != Kind::Liveness);
            if faults.is_empty() {
                return Err(format!(
                    "the code uses an undefined value, and may: IR line {line} has an operand that the IR leaves open"
                ));
            }
        }
        faults.iter_mut().for_each(|fault| fault.evidence.launch = Some(self.answer.trial));
        Ok(faults)
    }

    /// The lanes that stored wrong values, if the launch runs to its end.
    pub fn failing_lanes(&self) -> Option<Vec<u32>> {
        let options = emulator_options(self.answer);
        let mismatches = self.answer.expected.mismatches(&self.program.run(self.launch, &options).ok()?);
        let lane =
            |it: &Mismatch| self.program.explain(self.launch, &options, it.arg, it.first_byte())?.thread.lane;
        let sample = mismatches.iter().step_by(mismatches.len().div_ceil(MAPPED_MISMATCHES).max(1));
        Some(Vec::from_iter(BTreeSet::from_iter(sample.filter_map(lane))))
    }

    fn compare(&self, observed: &Observed) -> Vec<Fault> {
        let mut mismatches = self.answer.expected.mismatches(observed);
        let is_tolerant = |mismatch: &Mismatch| {
            let covers = |it: &Expectation| it.arg == mismatch.arg && mismatch.offset < it.bytes.len();
            self.expect.iter().any(|it| covers(it) && it.has_tolerance())
        };
        mismatches.retain(|mismatch| self.answer.is_certain && !is_tolerant(mismatch));
        let (wrong, undefined): (Vec<_>, Vec<_>) = mismatches.into_iter().partition(|it| it.wrong != 0);
        let mut faults: Vec<_> = [wrong, undefined].iter().filter_map(|all| self.mismatch(all)).collect();
        let explain =
            |arg, byte| self.program.explain(self.launch, &emulator_options(self.answer), arg, byte);
        faults.extend(self.expect.iter().filter_map(|expectation| deviation(expectation, observed, explain)));
        // A wrong value explains a pin that seems misplaced, but not the other way round.
        if faults.is_empty()
            && self.answer.is_certain
            && let Some(lane) = self.answer.expected.pins.misplacement(&observed.pins)
        {
            let (pin, wave, lane) = (lane.pin, lane.wave, lane.lane);
            let message = format!(
                "pin {pin} is reported as honoured, but in wave {wave}, lane {lane} its registers hold another value"
            );
            faults.push(Fault::new(Kind::Pin, message));
        }
        faults
    }

    fn mismatch(&self, all: &[Mismatch]) -> Option<Fault> {
        let first @ &Mismatch { arg, offset, expected, actual, wrong, undefined } = all.first()?;
        let (kind, got) = match wrong {
            0 => (Kind::Liveness, format!("bits {undefined:#010x} are undefined")),
            _ => (Kind::WrongCode, format!("actual {actual:#010x}")),
        };
        let what = format!("buffer {arg}, byte {offset}: expected {expected:#010x}, {got}");
        let explanation =
            self.program.explain(self.launch, &emulator_options(self.answer), arg, first.first_byte());
        let lane = explanation.as_ref().and_then(|explanation| explanation.thread.lane);
        let mut fault = explained(kind, &what, all.len(), explanation);
        fault.evidence.output = Some(WrongOutput { arg, offset, expected, actual, lane });
        Some(fault)
    }
}

pub(crate) fn emulator_options(answer: &Answer) -> Options {
    let max_steps = answer.steps.saturating_mul(STEPS_PER_REFERENCE_STEP).saturating_add(STEP_ALLOWANCE);
    Options { max_steps }
}

/// The first departure from a launch file's expected output. `explain` finds a byte's store.
pub(crate) fn deviation(
    expectation: &Expectation,
    observed: &Observed,
    explain: impl Fn(usize, usize) -> Option<Explanation>,
) -> Option<Fault> {
    let buffer = observed.buffers.iter().find(|buffer| buffer.arg == expectation.arg)?;
    let deviations = expectation.deviations(&buffer.bytes, &buffer.undefined);
    let first = deviations.first()?;
    let kind = if first.undefined == 0 { Kind::WrongCode } else { Kind::Liveness };
    Some(explained(
        kind,
        &format!("buffer {}, {first}", buffer.arg),
        deviations.len(),
        explain(buffer.arg, first.offset),
    ))
}

/// Says what is wrong with `count` stored values, and where the first came from.
pub(crate) fn explained(kind: Kind, what: &str, count: usize, explanation: Option<Explanation>) -> Fault {
    let others = if count > 1 { format!("; {} more differ", count - 1) } else { String::new() };
    let Some(explanation @ Explanation { store, thread, .. }) = &explanation else {
        return Fault::new(kind, format!("{what}, and nothing stored it{others}"));
    };
    Fault {
        kind,
        message: format!("{what}, stored by line {} ({thread}){others}", store.line),
        evidence: evidence(explanation),
    }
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

/// The fault that ended a run. The error is why there is no telling.
pub(crate) fn fault_of(
    stop: Stop,
    program: &Program,
    launch: &Launch,
    options: &Options,
) -> Result<Fault, String> {
    let finding = match stop {
        Stop::Finding(finding) => finding,
        Stop::Unsupported(unsupported) => return Err(unsupported_by_emulator(&unsupported)),
        other => return Err(other.to_string()),
    };
    let kind = match finding.category {
        Category::Undefined => Kind::Liveness,
        Category::Resource => Kind::Resource,
        Category::Sync => Kind::Sync,
        Category::Fault => Kind::WrongCode,
        Category::InvalidCode => Kind::InvalidCode,
    };
    let fault = at_line(kind, finding.to_string(), finding.line);
    let evidence = program.explain_finding(launch, options, &finding).as_ref().map(evidence);
    Ok(Fault { evidence: evidence.unwrap_or(fault.evidence), ..fault })
}

pub(crate) fn unsupported_by_emulator(unsupported: &wavecheck_emulator::Unsupported) -> String {
    format!("the emulator cannot run the assembly: {unsupported}")
}

pub(crate) fn at_line(kind: Kind, message: String, line: u32) -> Fault {
    Fault { kind, message, evidence: Evidence { lines: vec![line], ..Evidence::default() } }
}
