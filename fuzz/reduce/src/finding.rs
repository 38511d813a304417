//! Shrinks everything that goes into a finding: the inputs, the flags, the launch and the program.

use std::time::Duration;

use wavecheck_case::{Compiler, Flags, Header, Subject};
use wavecheck_findings::{Judgement, Kind};
use wavecheck_ir::Module;
use wavecheck_judge::Judge;
use wavecheck_launch::Dimensions;

use crate::control::{Control, Meter};
use crate::edits;
use crate::goal::Goal;
use crate::optimized::{self, FOLDING_PASSES};
use crate::search::{Search, Test, instruction_count};

/// A program that shows a finding.
#[derive(Clone, Debug)]
pub struct Reproducer {
    pub subject: Subject,
    pub judgement: Judgement,
}

/// Ways to ask less of the launch and the compiler. The first ones make several changes in one test.
const SIMPLER_HEADERS: [fn(&mut Header); 15] = [
    |header| {
        header.flags = Flags::default();
        simplify_launch(header);
    },
    simplify_launch,
    |header| header.flags = Flags { global_isel: header.flags.global_isel, ..Flags::default() },
    |header| header.flags.options.clear(),
    |header| header.flags.options.truncate(1),
    |header| header.flags.options = header.flags.options.split_off(header.flags.options.len().min(1)),
    |header| header.flags.features.clear(),
    |header| header.flags.llvm_passes = None,
    |header| header.flags.embedded_passes = None,
    |header| header.flags.verify_machineinstrs = false,
    |header| header.flags.global_isel = false,
    |header| header.flags.opt_level = None,
    drop_grid,
    |header| header.block = None,
    |header| header.any_arguments = false,
];

/// A single thread gets as many input sets as a wave has lanes, of which often just a few show a fault.
const SETS_FOR_ONE_THREAD: u32 = 64;
/// A step may take this many times as long to compile as the original, and a second besides.
const SLOWDOWN: u32 = 10;

/// The smallest program found that still gives a finding with this key. Where the key depends on
/// execution, it is free of undefined behaviour. A program that we cannot parse comes back as it is.
pub fn reduce(mut original: Reproducer, compiler: &dyn Compiler, key: &str, control: Control) -> Reproducer {
    let (Ok(module), Some(finding)) =
        (original.subject.module.clone(), original.judgement.finding(key).cloned())
    else {
        return original;
    };
    // Whatever shows in the launch of one function needs none of the others, but for its callees.
    if finding.evidence.launch.is_some() {
        original.subject.functions = finding.function.iter().cloned().collect();
    }
    let (goal, meter) = (Goal::new(&original.subject, &module, compiler, &finding), &Meter::new(control));
    let mut reduction =
        Reduction { goal, meter, best: original, module, takes_short_cuts: compiler.llvm_major().is_some() };
    reduction.keep_one_launch();
    reduction.spare_the_assembler();
    reduction.try_the_warm_compiler();
    reduction.keep_one_function();
    reduction.keep_one_output();
    // A message says which fault it is, so the flags may stay while they help. A wrong value says nothing, and the
    // fault that needs no flag is the one that matters most.
    if finding.is_compilers_failure() {
        reduction.try_header(|header| header.flags.llvm_passes = None);
    } else {
        reduction.simplify_header();
    }
    reduction.goal.suspect(&reduction.best);
    reduction.search(|search, test| search.cut_roughly(test));
    reduction.run_the_passes_beforehand();
    reduction.finish();
    if reduction.fold() {
        reduction.finish();
    }
    reduction.simplify_header();
    reduction.best
}

#[derive(Clone)]
struct Reduction<'a> {
    goal: Goal<'a>,
    meter: &'a Meter<'a>,
    best: Reproducer,
    /// The program of `best`.
    module: Module,
    /// Whether searches use [`Goal::first_likely`].
    takes_short_cuts: bool,
}

impl Reduction<'_> {
    /// Writes the launch that shows the finding into the header, so that no step searches for one again.
    /// A numbered input set is the shorter to read, and suits a kernel that loses parameters.
    fn keep_one_launch(&mut self) {
        let Header { inputs, launches, .. } = &self.best.subject.header;
        if self.best.subject.launch_file.is_none() && inputs.is_none() && launches.is_empty() {
            self.try_header(|header| header.inputs = Some(header.input_sets()));
        }
        let finding = self.best.judgement.finding(&self.goal.finding.key);
        let judge = Judge::new(&self.best.subject).ok();
        if let Some(narrowed) = judge.zip(finding).map(|(judge, finding)| judge.replay_header(finding)) {
            self.try_header(|header| header.clone_from(&narrowed));
        }
    }

    /// Assembling doubles the calls of the compiler, and most failures come before it.
    fn spare_the_assembler(&mut self) {
        if self.goal.sought.assembles && !self.meter.is_spent() {
            self.goal.sought.assembles = false;
            self.goal.sought.assembles = self.goal.reproduce(self.best.subject.clone()).is_none();
        }
    }

    /// If only `llc` itself shows the finding, its library would take every candidate for a failure.
    fn try_the_warm_compiler(&mut self) {
        if !self.meter.is_spent() && self.goal.compiler.warm().is_some() {
            self.takes_short_cuts =
                self.goal.first_likely(std::slice::from_ref(&self.best.subject)).is_some();
        }
    }

    /// Drops all the functions that the one at fault can do without, in one step.
    fn keep_one_function(&mut self) {
        if let Some(name) = &self.goal.finding.function {
            self.try_module(edits::with_only_function(&self.module, name));
        }
    }

    /// Cuts the program down to the backward slice of the wrong value. The interpreter finds that by itself, so it
    /// takes one compilation, unless the fault needs some of the rest.
    fn keep_one_output(&mut self) {
        let finding = self.best.judgement.finding(&self.goal.finding.key);
        self.goal.output = finding.and_then(|finding| finding.evidence.output.clone());
        if self.goal.output.is_some() {
            let (base, goal) = (self.hasty(), &self.goal);
            let is_admitted = |text: &&str| goal.admit(&base.variant(text, base.header.clone())).is_some();
            let test =
                Test { first_passing: &|texts| texts.iter().position(is_admitted), takes_groups: false };
            let mut search = Search::new(self.module.clone(), self.meter);
            search.run_once(&edits::SLICING_PASSES, test);
            if !self.try_module(search.into_module()) {
                self.search(|search, test| search.run_once(&edits::SLICING_PASSES, test));
            }
        }
        self.goal.output = None;
    }

    /// Goes on from what the header's IR passes make of the program, if that shows the finding by itself.
    fn run_the_passes_beforehand(&mut self) {
        let mut header = self.best.subject.header.clone();
        let passes = header.flags.llvm_passes.take().filter(|_| self.best.subject.passes.is_none());
        if let Some(module) = passes.and_then(|passes| self.after_passes(&passes)) {
            self.force(module, header);
        }
    }

    /// Has the compiler simplify the program, and says whether that saved instructions.
    fn fold(&mut self) -> bool {
        let is_smaller = |module: &Module| instruction_count(module) < instruction_count(&self.module);
        self.after_passes(FOLDING_PASSES).filter(is_smaller).is_some_and(|module| self.try_module(module))
    }

    fn after_passes(&self, passes: &str) -> Option<Module> {
        let compiler = self.goal.compiler.warm().unwrap_or(self.goal.compiler);
        (!self.meter.is_spent()).then(|| optimized::after_passes(&self.hasty(), compiler, passes)).flatten()
    }

    /// Runs every pass until none helps.
    fn finish(&mut self) {
        if !self.finish_with_one_thread() {
            self.search(|search, test| search.finish(test));
            self.finish_with_one_thread();
        }
    }

    /// A single thread needs no address of its own. So if one shows the finding, lanes may come to store to one
    /// address, and the result is then for a single thread.
    fn finish_with_one_thread(&mut self) -> bool {
        let subject = &self.best.subject;
        if self.goal.may_share_stores || subject.launch_file.is_some() || subject.text.contains("group-size")
        {
            return false;
        }
        let mut alone = self.clone();
        let mut shared = if alone.try_header(launch_one_thread) {
            self.clone()
        } else if subject.header.launches.is_empty() && alone.try_header(launch_one_thread_often) {
            alone.keep_one_launch();
            alone
        } else {
            return false;
        };
        shared.goal.may_share_stores = true;
        shared.search(|search, test| search.finish(test));
        shared.goal.may_share_stores = false;
        let is_sound =
            shared.goal.admit(&shared.best.subject).is_some() || shared.force_header(launch_one_thread);
        if is_sound {
            *self = shared;
        }
        is_sound
    }

    /// Runs a search from the best program. If short cuts mislead it, it starts again without them.
    fn search(&mut self, run: impl Fn(&mut Search, Test)) {
        loop {
            let (base, goal, takes_short_cuts) = (self.hasty(), &self.goal, self.takes_short_cuts);
            // A warm compiler has no start to share.
            let takes_groups = takes_short_cuts && goal.compiler.warm().is_none();
            let first_passing = |texts: &[&str]| {
                let mut subjects = texts.iter().map(|text| base.variant(text, base.header.clone()));
                match takes_short_cuts {
                    true => goal.first_likely(&Vec::from_iter(subjects)),
                    false => subjects.position(|subject| goal.reproduce(subject).is_some()),
                }
            };
            let mut search = Search::new(self.module.clone(), self.meter);
            run(&mut search, Test { first_passing: &first_passing, takes_groups });
            if self.force_module(search.into_module()) || !std::mem::take(&mut self.takes_short_cuts) {
                return;
            }
        }
    }

    /// The best subject, under limits that soon stop a candidate in which a loop or the compiler runs for ever.
    fn hasty(&self) -> Subject {
        let Reproducer { subject, judgement } = &self.best;
        let time = judgement.compile_time * SLOWDOWN + Duration::from_secs(1);
        Subject {
            max_steps: Some(
                subject.max_steps.unwrap_or(u64::MAX).min(4 * judgement.reference_steps + 10_000),
            ),
            max_compile_time: (self.goal.finding.kind != Kind::Hang)
                .then_some(time)
                .or(subject.max_compile_time),
            keeps_to_header: true,
            ..subject.clone()
        }
    }

    fn try_module(&mut self, module: Module) -> bool {
        !self.meter.is_spent() && self.force_module(module)
    }

    /// Adopts a program if it shows the finding, even once the reduction has to stop.
    fn force_module(&mut self, module: Module) -> bool {
        self.force(module, self.best.subject.header.clone())
    }

    fn force(&mut self, module: Module, header: Header) -> bool {
        let text = module.to_string();
        if header == self.best.subject.header && text == self.module.to_string() {
            return true;
        }
        let Some(Reproducer { subject, judgement }) = self.test(self.hasty().variant(&text, header)) else {
            return false;
        };
        let Subject { max_steps, max_compile_time, keeps_to_header, .. } = self.best.subject;
        let subject = Subject { max_steps, max_compile_time, keeps_to_header, ..subject };
        (self.best, self.module) = (Reproducer { subject, judgement }, module);
        true
    }

    fn simplify_header(&mut self) {
        SIMPLER_HEADERS.into_iter().for_each(|simplify| _ = self.try_header(simplify));
    }

    fn try_header(&mut self, change: impl Fn(&mut Header)) -> bool {
        !self.meter.is_spent() && self.force_header(change)
    }

    fn force_header(&mut self, change: impl Fn(&mut Header)) -> bool {
        let mut header = self.best.subject.header.clone();
        change(&mut header);
        if header == self.best.subject.header {
            return false;
        }
        // Other flags and inputs may take longer than the hasty limits allow.
        let simpler = self.best.subject.variant(&self.module.to_string(), header);
        let keeps_to_header = simpler.keeps_to_header;
        let Some(Reproducer { subject, judgement }) = self.test(Subject { keeps_to_header: true, ..simpler })
        else {
            return false;
        };
        self.best = Reproducer { subject: Subject { keeps_to_header, ..subject }, judgement };
        true
    }

    fn test(&self, subject: Subject) -> Option<Reproducer> {
        self.meter.count(
            1,
            subject.module.as_ref().map_or(0, instruction_count),
            instruction_count(&self.module),
        );
        self.goal.reproduce(subject)
    }
}

fn launch_one_thread(header: &mut Header) {
    (header.block, header.grid) = (Some([1; 3]), None);
    for launch in &mut header.launches {
        (launch.block, launch.grid, launch.exec) = (Some(Dimensions([1; 3])), None, None);
    }
}

fn launch_one_thread_often(header: &mut Header) {
    launch_one_thread(header);
    header.inputs = Some((0..SETS_FOR_ONE_THREAD).collect());
}

fn simplify_launch(header: &mut Header) {
    drop_grid(header);
    (header.block, header.any_arguments) = (None, false);
}

fn drop_grid(header: &mut Header) {
    header.grid = None;
    header.launches.iter_mut().for_each(|launch| launch.grid = None);
}
