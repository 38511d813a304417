//! How much of what a function stored or returned can be held to the reference.
//!
//! Each store counts on the launch that fixes most of what it wrote. `undef` and `poison` do not count,
//! since any bits are right for them. Nor does a NaN, as long as the store wrote numbers too.

use wavecheck_findings::{Reason, ReasonId};
use wavecheck_interp::{Coverage, Program, Reach, Reading, Store, Tally};
use wavecheck_launch::Space;

use crate::inputs::{Attempt, Runner};

/// A store of which less than this is compared makes its function inconclusive.
const LEAST_SHARE: f64 = 0.5;
/// The most lines that one message lists.
const MAX_LISTED: usize = 12;

/// What became of a function's stores and result, and of those of its callees, over all its launches.
#[derive(Default)]
pub(crate) struct Shares {
    pub stores: Vec<(Store, Outcome)>,
    result: Outcome,
    /// Whether the launches give memory that outlives the function to pointers of each kind.
    has_lds_outputs: bool,
    has_stack_outputs: bool,
    has_lds_variables: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub reach: Reach,
    /// On its best launch, and without what is `undef` or a `poison` constant there.
    bytes: Tally,
}

impl Shares {
    pub fn new(runner: &Runner, kept: &[Attempt]) -> Self {
        let (module, stores) = (runner.module, runner.program.stores());
        // A second run, in which `undef` is zero, tells which open bits are the program's own choice.
        let zeroed = std::cell::LazyCell::new(|| {
            Program::load_with(module, runner.functions[0], runner.machine, Reading::UndefIsZero)
        });
        let mut reruns: Vec<Option<Coverage>> = vec![None; kept.len()];
        let enough = if runner.subject.header.promise.is_some() { LEAST_SHARE } else { 1.0 };
        let mut best = |bytes_of: &dyn Fn(&Coverage) -> Tally| {
            let Some(index) = best_launch(kept.iter().map(|it| bytes_of(&it.coverage))) else {
                return Tally::default();
            };
            let mut bytes = bytes_of(&kept[index].coverage);
            if let (true, Ok(program)) =
                (share(bytes) < enough || bytes.fixed == 0 && bytes.poison > 0, &*zeroed)
            {
                let rerun = || program.explore(&kept[index].trial.launch, &runner.options);
                let rerun = reruns[index].get_or_insert_with(|| match rerun() {
                    (Ok(_), coverage) => coverage,
                    (Err(_), _) => kept[index].coverage.clone(),
                });
                (bytes.open, bytes.poison) = (bytes.open.min(bytes_of(rerun).open), bytes_of(rerun).poison);
            }
            bytes
        };
        let outcome = |(index, &store): (usize, &Store)| {
            let reach = kept.iter().map(|it| it.coverage.stores[index].reach).max().unwrap_or_default();
            (
                store,
                Outcome {
                    reach,
                    bytes: best(&|it| it.stores.get(index).map_or(Tally::default(), |it| it.bytes)),
                },
            )
        };
        let mut stores = Vec::from_iter(stores.iter().enumerate().map(outcome));
        let result = best(&|coverage| coverage.result);
        // A comment's operands are a bonus: an address of the stack there takes nothing from other outputs.
        if result.fixed > 0 || stores.iter().any(|(_, outcome)| outcome.bytes.fixed > 0) {
            let comments = stores.iter_mut().filter(|(store, _)| store.is_comment);
            comments.for_each(|(_, outcome)| outcome.bytes = Tally { open: 0, nan: 0, ..outcome.bytes });
        }
        let has =
            |space| kept.iter().flat_map(|it| &it.trial.launch.regions).any(|region| region.space == space);
        Self {
            stores,
            result: Outcome { reach: Reach::Output, bytes: result },
            has_lds_outputs: has(Space::Lds),
            has_stack_outputs: has(Space::Stack),
            has_lds_variables: runner.program.lds() != (0, false),
        }
    }

    fn total(&self) -> Tally {
        let mut total = self.result.bytes;
        self.stores.iter().for_each(|(_, outcome)| total += outcome.bytes);
        total
    }

    pub fn has_fixed_bytes(&self) -> bool {
        self.total().fixed > 0
    }

    /// From 0 to 1. It is 1 if there is nothing to compare.
    pub fn compared(&self) -> f64 {
        let Tally { fixed, open, nan, .. } = self.total();
        let only_nans =
            self.stores.iter().map(|(_, it)| it.bytes).chain([self.result.bytes]).filter(|it| it.fixed == 0);
        match fixed + open + only_nans.map(|bytes| bytes.nan).sum::<u64>().min(nan) {
            0 if self.reasons().is_empty() => 1.0,
            all => fixed as f64 / all.max(1) as f64,
        }
    }

    /// Whether a store could write something that outlives the function.
    fn may_be_output(&self, store: &Store) -> bool {
        match store.space {
            Space::Global | Space::Constant32 => true,
            Space::Lds => self.has_lds_outputs,
            Space::Stack => self.has_stack_outputs,
        }
    }

    /// The stores that no launch reached. Those that only keep a function's variables are left out.
    pub fn unreached(&self) -> impl Iterator<Item = &Store> {
        let stores = self
            .stores
            .iter()
            .filter(|(_, outcome)| outcome.reach == Reach::NeverRan)
            .map(|(store, _)| store);
        stores.filter(|store| store.space != Space::Stack || self.has_stack_outputs)
    }

    /// Why the function cannot be called clean, even if compiled code agrees on all that is compared.
    pub fn reasons(&self) -> Vec<Reason> {
        let (mut reasons, total) = (Vec::new(), self.total());
        let has_reached = |reach| self.stores.iter().any(|(_, outcome)| outcome.reach == reach);
        let lines = |is_meant: &dyn Fn(&Store, &Outcome) -> bool| {
            listed(
                self.stores
                    .iter()
                    .filter(|(store, outcome)| is_meant(store, outcome))
                    .map(|(store, _)| store.line),
            )
        };
        let has_unreached =
            self.unreached().any(|it| self.may_be_output(it) || !has_reached(Reach::Internal));
        if has_unreached && !has_reached(Reach::Output) {
            reasons
                .push(ReasonId::NoStoreRan.because("it has stores, and no input that was tried reached one"));
        }
        let mut not_compared = |lines: Option<String>, why: &str| {
            let message = lines.map(|lines| format!("what is stored on IR {lines} is not compared: {why}"));
            reasons.extend(message.map(|message| ReasonId::StoreNotCompared.because(message)));
        };
        let open = "the IR leaves it open, or bounds it only loosely; a launch file can give expected values with a tolerance";
        not_compared(lines(&|_, it| it.bytes.open > 0 && share(it.bytes) < LEAST_SHARE), open);
        not_compared(lines(&|_, it| it.bytes.is_only_nans()), "it is a NaN on every input that was tried");
        let is_lost =
            |it: &Outcome| it.reach == Reach::Output && it.bytes.fixed + it.bytes.open + it.bytes.nan == 0;
        not_compared(
            lines(&|store, it| store.is_volatile && store.space != Space::Global && is_lost(it)),
            "it is overwritten",
        );
        if total.fixed + total.open + total.nan == 0 {
            not_compared(
                lines(&|_, it| it.reach == Reach::Internal && !has_reached(Reach::Output)),
                "it does not outlive the launch",
            );
            // This is more likely the inputs' doing than what the program means.
            let is_by_accident =
                |it: &Outcome| it.bytes.poison > 0 || (self.has_lds_variables && is_lost(it));
            not_compared(
                lines(&|_, it| is_by_accident(it)),
                "it is undefined or poison on every input that was tried",
            );
        }
        let result = self.result.bytes;
        let why = match () {
            () if result.open > 0 && share(result) < LEAST_SHARE => Some("the IR leaves it open"),
            () if result.is_only_nans() => Some("it is a NaN on every input that was tried"),
            () if total.fixed == 0 && result.poison > 0 => Some("it is poison on every input that was tried"),
            () => None,
        };
        reasons.extend(why.map(|why| {
            ReasonId::ResultNotCompared.because(format_args!("its result is not compared: {why}"))
        }));
        reasons
    }
}

/// The share of some bytes that is fixed, NaNs and poison aside.
fn share(bytes: Tally) -> f64 {
    if bytes.open == 0 { 1.0 } else { bytes.fixed as f64 / (bytes.fixed + bytes.open) as f64 }
}

/// The launch that fixes the greatest share of a store's bytes, of those on which it wrote many.
fn best_launch(launches: impl Iterator<Item = Tally> + Clone) -> Option<usize> {
    let size = |bytes: &Tally| bytes.fixed + bytes.open;
    let most = launches.clone().map(|bytes| size(&bytes)).max()?;
    let ranked = launches.enumerate().filter(|(_, bytes)| 4 * size(bytes) >= most);
    let rank = |bytes: &Tally| (share(*bytes), size(bytes), bytes.nan + bytes.poison);
    ranked
        .max_by(|(_, a), (_, b)| rank(a).partial_cmp(&rank(b)).expect("no share is a NaN"))
        .map(|(index, _)| index)
}

/// `line 4`, or `lines 4, 9`. `None` if there are none.
fn listed(lines: impl Iterator<Item = u32>) -> Option<String> {
    let lines = Vec::from_iter(std::collections::BTreeSet::from_iter(lines));
    let shown = Vec::from_iter(lines.iter().take(MAX_LISTED).map(u32::to_string)).join(", ");
    match lines.len() {
        0 => None,
        1 => Some(format!("line {shown}")),
        count if count <= MAX_LISTED => Some(format!("lines {shown}")),
        count => Some(format!("lines {shown} and {} more", count - MAX_LISTED)),
    }
}
