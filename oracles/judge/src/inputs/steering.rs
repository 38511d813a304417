//! Further launches, aimed at the comparisons and carries of one compiler's code.
//!
//! The search sees only the IR, and a value that all lanes share gets just one try in each launch. So once the
//! code has passed the search's launches, the emulator says which of its instructions have not been near their
//! tipping point, and with what operands they ran. Where such an operand stands in the inputs as it is, it is
//! replaced by the value that would tip the instruction. Where none does, the inputs are drawn again, partly
//! from those values and from the IR's constants.

use rustc_hash::FxHashSet;
use wavecheck_case::Subject;
use wavecheck_emulator::{Decisions, Wish};
use wavecheck_launch::{Arg, FieldValue, Launch, Values};

use super::Runner;
use super::candidate::{Candidate, Choice};
use super::flow::Inputs;
use super::hints::range_of;
use super::proposals::{Divergence, Proposals, SIZES};
use crate::reference::Answer;

/// The most launches for a function in a file that has no header.
const DEFAULT_LAUNCHES: u32 = 24;
/// What the interpreter may run in all of them, in steps for each launch allowed.
const STEPS_PER_LAUNCH: u64 = 20_000;
/// Steering ends after so many fresh draws in a row that reach nothing new, as a part of the launches allowed.
const PATIENCE_SHARE: u32 = 6;
/// More replacements in one launch would mostly undo each other's conditions.
const REPLACEMENTS_AT_ONCE: usize = 6;
const MAX_WISHED_VALUES: usize = 64;
const DRAWS: [Values; 4] = [Values::Mixed, Values::Edges, Values::Random, Values::Edges];

/// Runs the code on a launch, noting its decisions. It says whether to go on.
pub(crate) type Examiner<'a> = dyn FnMut(&Answer, &mut Decisions) -> bool + 'a;

/// How many launches may be steered. A user's own launches, and a reproducer's, are run as they are.
pub(crate) fn steered_launches(subject: &Subject) -> u32 {
    match subject.has_header {
        _ if subject.launch_file.is_some() || !subject.header.launches.is_empty() => 0,
        true => subject.header.steered.into(),
        false => DEFAULT_LAUNCHES,
    }
}

impl Runner<'_> {
    /// Gives `examine` launches on which the IR is well defined. They are variations of `base`,
    /// the best that the search found, if it ran.
    pub fn steer(&self, base: Option<&Candidate>, decisions: &mut Decisions, examine: &mut Examiner) {
        self.with_proposals(&self.free_launch(), |proposals| {
            let first_guess =
                || proposals.first_guess(SIZES[0], Divergence { numbers: false, pointers: false });
            let base = base.cloned().unwrap_or_else(first_guess);
            let launches = steered_launches(self.subject);
            let steps_left = STEPS_PER_LAUNCH * u64::from(launches);
            Steering { runner: self, proposals, decisions, examine, launches_left: launches, steps_left }
                .run(&base);
        });
    }
}

struct Steering<'a, 'e> {
    runner: &'a Runner<'a>,
    proposals: &'a Proposals<'a>,
    decisions: &'a mut Decisions,
    examine: &'a mut Examiner<'e>,
    launches_left: u32,
    steps_left: u64,
}

impl Steering<'_, '_> {
    fn run(mut self, base: &Candidate) {
        let (hints, patience) = (self.proposals.hints, self.launches_left.div_ceil(PATIENCE_SHARE));
        // A generated case takes any input. Another program may need its indices, and then its sizes, as they are.
        let mut kept = [Inputs::NONE, hints.addressing, hints.steering].into_iter().peekable();
        kept.next_if(|_| self.runner.subject.header.promise.is_none());
        let (mut tried, mut fruitless) = (FxHashSet::default(), 0);
        for (seed, values) in (100..).zip(DRAWS.into_iter().cycle()) {
            let Some(&inputs) = kept.peek().filter(|_| fruitless < patience && self.may_go_on()) else {
                return;
            };
            let wished = Vec::from_iter(self.decisions.wishes().map(|wish| wish.to).take(MAX_WISHED_VALUES));
            let reached = self.decisions.reached();
            let mut candidate = self.proposals.varied(base, values, inputs, seed, &wished);
            let mut launch = self.attempt(&candidate);
            kept.next_if(|_| launch.is_none());
            while let Some(parent) = launch.filter(|_| self.may_go_on()) {
                let is_possible = |wish: &Wish| {
                    holds(&parent, wish.from as u32) && tried.insert((wish.goal, wish.from == 0))
                };
                launch = self.grant(&mut candidate, is_possible).then(|| self.attempt(&candidate)).flatten();
            }
            fruitless = if self.decisions.reached() > reached { 0 } else { fruitless + 1 };
        }
    }

    fn may_go_on(&self) -> bool {
        self.launches_left > 0 && self.steps_left > 0 && self.decisions.has_goals()
    }

    /// Makes the replacements that some wishes ask for, and says whether there were any.
    fn grant(&self, candidate: &mut Candidate, mut is_possible: impl FnMut(&Wish) -> bool) -> bool {
        let mut granted = Vec::<Wish>::new();
        for wish in self.decisions.wishes() {
            let is_taken = granted.iter().any(|other| other.from == wish.from || other.goal.0 == wish.goal.0);
            if granted.len() < REPLACEMENTS_AT_ONCE && !is_taken && is_possible(&wish) {
                granted.push(wish);
            }
        }
        let halves = |wish: &Wish| [0, 32].map(|shift| [wish.from, wish.to].map(|it| (it >> shift) as u32));
        let replacements = Vec::from_iter(granted.iter().flat_map(halves).filter(|[from, to]| from != to));
        for (index, leaf) in self.proposals.free_leaves(self.proposals.hints.used) {
            let choice = &mut candidate.choices[index];
            if let Choice::Literal(value) = *choice
                && let Some(wish) = granted.iter().find(|wish| wish.from == value)
            {
                *choice = self.proposals.literal(leaf, wish.to);
            }
            let is_unbounded = range_of(&self.proposals.param(leaf).attrs).is_none();
            if let Some(array) = choice.data_mut().filter(|array| is_unbounded && array.bits.is_none()) {
                array.replace.extend(&replacements);
            }
        }
        !granted.is_empty()
    }

    /// The launch, if the IR is well defined on it and the code passes it.
    fn attempt(&mut self, candidate: &Candidate) -> Option<Launch> {
        self.launches_left -= 1;
        let (answer, steps) = self.runner.answer(self.proposals.template.fill(candidate), self.steps_left);
        self.steps_left = self.steps_left.saturating_sub(steps);
        let answer = answer?;
        if !(self.examine)(&answer, self.decisions) {
            self.launches_left = 0;
        }
        Some(answer.trial.launch)
    }
}

/// Whether a dword stands somewhere in the arguments or the memory of a launch.
fn holds(launch: &Launch, dword: u32) -> bool {
    let wanted = dword.to_le_bytes();
    let has = |bytes: &[u8]| {
        let (dwords, rest) = bytes.as_chunks::<4>();
        // With no early exit within a block, the comparisons become SIMD.
        let is_in = |block: &[[u8; 4]]| {
            block.iter().fold(false, |is_in, it| is_in | (u32::from_le_bytes(*it) == dword))
        };
        dwords.chunks(256).any(is_in) || (!rest.is_empty() && wanted.starts_with(rest))
    };
    let is_in_argument = |arg: &Arg| match arg {
        Arg::Value(bytes) => has(bytes),
        Arg::Fields(fields) => fields.iter().any(|field| match &field.value {
            FieldValue::Bytes(bytes) | FieldValue::PerThread { bytes, .. } => has(bytes),
            FieldValue::Pointer { .. } => false,
        }),
        Arg::Buffer(_) | Arg::Null => false,
    };
    launch.args.iter().any(is_in_argument) || launch.buffers().any(|(_, bytes)| has(bytes))
}
