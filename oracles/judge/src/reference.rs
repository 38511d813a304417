//! What the IR says that each launch should give.

use wavecheck_interp::{Options, Program, Run, Stop};
use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_launch::{Expectation, Expected};

use crate::launches::Trial;
use crate::subject::Subject;

/// The interpreter's results for a program's launches.
#[derive(Default)]
pub(crate) struct Reference {
    /// The launches that have a result.
    pub answers: Vec<Answer>,
    /// Why the program cannot be called clean.
    pub doubts: Vec<String>,
    pub remarks: Vec<String>,
    /// Whether it showed undefined behaviour, and no launch ran without.
    pub is_undefined: bool,
}

pub(crate) struct Answer {
    /// The launch's index.
    pub trial: usize,
    pub expected: Expected,
    pub steps: u64,
    /// Whether the bits stand. Otherwise only the launch file's expected outputs do.
    pub is_certain: bool,
    /// See [`Run::open_steering`].
    pub open_steering: Option<u32>,
    pub lanes_share_a_store: bool,
}

impl Reference {
    pub fn compute(subject: &Subject, module: &Module, machine: Machine, trials: &[Trial]) -> Self {
        let program = Program::load(module, machine);
        let options = Options { max_steps: subject.max_steps, ..Options::default() };
        let expect = subject.launch_file.as_ref().map_or(&[][..], |file| &file.expect);
        let mut reference = Self::default();
        let mut skipped = Vec::new();
        for (index, trial) in trials.iter().enumerate() {
            let run = program.run(&trial.launch, &options);
            reference.is_undefined |= matches!(run, Err(Stop::Undefined(_)));
            match run.map_err(|stop| stop.to_string()).and_then(|run| Answer::new(index, run, expect)) {
                Ok(answer) => reference.answers.push(answer),
                Err(why) => skipped.push((trial, why)),
            }
        }
        // Seeded inputs need not suit a user's kernel, so one set that does is enough.
        for (trial, why) in skipped {
            let kernel = &trial.launch.kernel;
            let ran_on_others =
                reference.answers.iter().any(|answer| trials[answer.trial].launch.kernel == *kernel);
            if ran_on_others && subject.header.promise.is_none() {
                reference.remarks.push(format!("@{kernel} was not judged on {}: {why}", trial.inputs));
            } else if !reference.doubts.contains(&why) {
                reference.doubts.push(why);
            }
        }
        reference.is_undefined &= !reference.doubts.is_empty();
        if subject.header.promise.is_none() && expect.is_empty() {
            let by_kernel = reference
                .answers
                .chunk_by(|a, b| trials[a.trial].launch.kernel == trials[b.trial].launch.kernel);
            reference.remarks.extend(by_kernel.filter_map(|answers| mostly_open(answers, trials)));
        }
        if trials.is_empty() {
            reference.doubts.push("there is no kernel to run".into());
        }
        reference
    }
}

/// A warning if little of what one kernel stores can be compared, since it is then clean in name only.
fn mostly_open(answers: &[Answer], trials: &[Trial]) -> Option<String> {
    let (mut open, mut fixed) = (0, 0);
    for answer in answers {
        for (buffer, (_, before)) in answer.expected.buffers.iter().zip(trials[answer.trial].launch.buffers())
        {
            let is_open = |offset| buffer.open.get(offset) == Some(&u8::MAX);
            open += buffer.open.iter().filter(|&&bits| bits == u8::MAX).count();
            fixed += (0..before.len()).filter(|&at| buffer.bytes[at] != before[at] && !is_open(at)).count();
        }
    }
    (open > fixed).then(|| {
        let (kernel, percent) = (&trials[answers[0].trial].launch.kernel, 100 * open / (open + fixed));
        format!(
            "the IR leaves {percent}% of what @{kernel} stores open, so that is not compared; \
             a launch file can give expected values with a tolerance"
        )
    })
}

impl Answer {
    fn new(trial: usize, run: Run, expect: &[Expectation]) -> Result<Self, String> {
        for expectation in expect {
            let buffer = run.expected.buffers.iter().find(|buffer| buffer.arg == expectation.arg);
            let deviations = expectation.deviations(buffer.map_or(&[], |buffer| &buffer.bytes), &[]);
            if let Some(first) = deviations.first() {
                let arg = expectation.arg;
                return Err(format!(
                    "the IR itself does not give the launch file's output in argument {arg}: {first}"
                ));
            }
        }
        match run.guess {
            Some(cause) if expect.is_empty() => Err(format!("the IR leaves the outcome open: {cause}")),
            guess => Ok(Self {
                trial,
                expected: run.expected,
                steps: run.steps,
                is_certain: guess.is_none(),
                open_steering: run.open_steering,
                lanes_share_a_store: run.lanes_share_a_store,
            }),
        }
    }
}
