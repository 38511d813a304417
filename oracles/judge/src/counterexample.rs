//! Spells out a failing launch, for a reader who has no emulator.

use std::collections::BTreeSet;

use wavecheck_emulator::Explanation;
use wavecheck_findings::{Counterexample, Finding, WrongBytes};
use wavecheck_launch::{Arg, Field, FieldValue, Launch, Mismatch, Observed};

use crate::execution::Execution;
use crate::reference::Answer;

/// How many wrong values are traced to their lanes, and how many bytes on each side of one to their thread. Each
/// takes runs of its own.
const MAPPED_MISMATCHES: usize = 128;
const NEIGHBOURING_BYTES: usize = 64;

pub(crate) fn of(execution: &Execution, answer: &Answer, finding: &Finding) -> Counterexample {
    let launch = &answer.trial.launch;
    let mut example = Counterexample { launch: describe(launch, 0), ..Counterexample::default() };
    let Ok(observed) = execution.run() else { return example };
    let mismatches = answer.run.expected.mismatches(&observed);
    let explain = |it: &Mismatch| execution.explain(it.arg, it.first_byte());
    let sample = mismatches.iter().step_by(mismatches.len().div_ceil(MAPPED_MISMATCHES).max(1));
    example.lanes =
        BTreeSet::from_iter(sample.filter_map(|it| explain(it)?.thread.lane)).into_iter().collect();

    let shown = finding.evidence.output.as_ref().map(|output| (output.arg, output.offset));
    let is_shown = |it: &&Mismatch| shown == Some((it.arg, it.offset));
    if let Some((mismatch, explanation)) =
        mismatches.iter().find(is_shown).and_then(|it| Some((it, explain(it)?)))
    {
        example.launch = describe(launch, explanation.thread.lane.unwrap_or(0) as usize);
        example.loads = explanation.loads.iter().map(ToString::to_string).collect();
        // The message for a float that is held to a bound has all of it, and the bound.
        let is_exact = mismatch.outside.is_none();
        example.stored =
            wrong_bytes(execution, answer, &observed, mismatch, &explanation).filter(|_| is_exact);
    }
    example
}

fn wrong_bytes(
    execution: &Execution,
    answer: &Answer,
    observed: &Observed,
    mismatch: &Mismatch,
    Explanation { thread, .. }: &Explanation,
) -> Option<WrongBytes> {
    let (arg, wrong) = (mismatch.arg, mismatch.first_byte());
    let expected = answer.run.expected.buffers.iter().find(|it| it.arg == arg)?;
    let actual = observed.buffers.iter().find(|it| it.arg == arg)?;
    let is_its = |&byte: &usize| execution.explain(arg, byte).is_some_and(|it| it.thread == *thread);
    let start = (0..wrong).rev().take(NEIGHBOURING_BYTES).take_while(is_its).last().unwrap_or(wrong);
    let last =
        (wrong + 1..actual.bytes.len()).take(NEIGHBOURING_BYTES).take_while(is_its).last().unwrap_or(wrong);
    let known = |bytes: &[u8], unknown: &[u8]| {
        let byte =
            |at: usize| bytes.get(at).copied().filter(|_| unknown.get(at).is_none_or(|&bits| bits == 0));
        (start..=last).map(byte).collect()
    };
    Some(WrongBytes {
        place: format!("{}, bytes {start} to {last}, from {thread}", answer.trial.launch.describe(arg)),
        expected: known(&expected.bytes, &expected.open),
        actual: known(&actual.bytes, &actual.undefined),
    })
}

/// The launch's shape, and its arguments. Only a function's can differ between lanes, and those are given for one.
fn describe(launch: &Launch, lane: usize) -> Vec<String> {
    let shape = |[x, y, z]: [u32; 3]| format!("{x} x {y} x {z}");
    let number =
        |bytes: &[u8]| format!("0x{}", String::from_iter(bytes.iter().rev().map(|it| format!("{it:02x}"))));
    let field = |field: &Field| {
        let value = match field.value {
            FieldValue::Bytes(ref bytes) => number(bytes),
            FieldValue::PerThread { size, ref bytes } => {
                format!("{} in lane {lane}", number(&bytes[lane * size..][..size]))
            }
            FieldValue::Pointer { region, offset, stride } => {
                let offset = offset.wrapping_add(stride.wrapping_mul(lane as u64));
                let whose = if stride == 0 { String::new() } else { format!(" in lane {lane}") };
                format!("a pointer to byte {offset} of {}{whose}", launch.describe(region))
            }
        };
        if field.offset == 0 { value } else { format!("at byte {}, {value}", field.offset) }
    };
    let argument = |(position, arg): (usize, &Arg)| {
        let value = match arg {
            Arg::Buffer(bytes) => format!("a buffer of {} bytes", bytes.len()),
            Arg::Value(bytes) => number(bytes),
            Arg::Null => "0".into(),
            Arg::Fields(fields) => Vec::from_iter(fields.iter().map(field)).join("; "),
        };
        format!("argument {position}: {value}")
    };
    let shape = format!("{} workgroups of {} threads", shape(launch.grid), shape(launch.block));
    [shape].into_iter().chain(launch.args.iter().enumerate().map(argument)).collect()
}
