//! Chooses the launches on which a function is judged, and runs the interpreter on them.
//!
//! A launch file or a case's header may settle them (`sets`). Whatever they leave open is searched for
//! (`search`), guided by what the program does with its arguments (`flow`, `hints`). Further launches are aimed
//! at the compiled code (`steering`).

mod candidate;
pub(crate) mod flow;
mod hints;
mod proposals;
mod resources;
mod search;
pub(crate) mod sets;
pub(crate) mod shape;
pub(crate) mod signature;
mod steering;

use wavecheck_case::{Header, Subject, default_max_steps};
use wavecheck_findings::{Reason, ReasonId};
use wavecheck_interp::{Coverage, Options, Program, Reach, Run, Stop};
use wavecheck_ir::{AddrSpace, Const, FuncId, Function, Module, Op, Type};
use wavecheck_isa::Machine;
use wavecheck_launch::{
    Arg, ArgSpec, Contents, Dimensions, Element, Expectation, Generated, Launch, LaunchSpec, Origin, Region,
    Space, Values,
};

pub(crate) use self::candidate::Candidate;
use self::candidate::Template;
use self::flow::{Flow, Inputs};
use self::hints::Hints;
use self::proposals::{DYNAMIC_LDS_BYTES, Proposals};
use self::search::Search;
pub(crate) use self::search::{Found, KILLS};
use self::shape::Bounds;
pub(crate) use self::steering::steered_launches;
use crate::reference::Answer;

/// What a compiler may add between LDS variables to align them.
const LDS_PADDING: u32 = 256;
/// What a function's result holds until it returns one.
const NO_RESULT: u8 = 0xcd;
/// These switch on the rest of each quad from the start of a function, whether or not they then run.
const WHOLE_QUAD_MODE: [&str; 2] = ["llvm.amdgcn.wqm", "llvm.amdgcn.strict.wqm"];
const NULL_DWORDS: usize = 4096;
const MAX_OUTPUT_BYTES: usize = 256 << 20;

/// A launch, and how a file can ask for it again.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub launch: Launch,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// The header's input set with this number.
    Set(u32),
    Spec(LaunchSpec),
}

/// The interpreter's run of one trial.
pub(crate) struct Attempt {
    pub trial: Trial,
    pub outcome: Result<Run, Unsuitable>,
    pub coverage: Coverage,
}

/// Why a trial gives nothing to hold a compiler to.
#[derive(Clone, Debug)]
pub(crate) struct Unsuitable {
    pub reason: Reason,
    /// The line of the IR, or 0.
    pub line: u32,
}

/// Runs one function in the interpreter.
pub(crate) struct Runner<'a> {
    pub subject: &'a Subject,
    pub module: &'a Module,
    /// The function, and then all that it can call.
    pub functions: &'a [FuncId],
    pub machine: Machine,
    pub program: &'a Program,
    pub options: Options,
    /// The launch file's expected outputs, if it launches this function.
    pub expect: &'a [Expectation],
    /// The variables that are compared after a run, each with its size.
    variables: Vec<(&'a str, usize)>,
    /// Whether the program names the null pointer of global memory as an address, as many of LLVM's tests do.
    uses_null: bool,
}

impl Trial {
    pub fn bytes(&self) -> usize {
        self.launch.buffers().map(|(_, bytes)| bytes.len()).sum()
    }

    /// The launch as a launch file gives it.
    pub fn spec(&self) -> LaunchSpec {
        let Launch { kernel, grid, block, lds, args, .. } = &self.launch;
        let spec = |arg: &Arg| match arg {
            Arg::Buffer(bytes) => ArgSpec::Buffer(Contents::Bytes(bytes[..].into())),
            Arg::Value(bytes) => ArgSpec::Bytes(bytes.clone()),
            Arg::Null | Arg::Fields(_) => ArgSpec::Null(true),
        };
        match &self.source {
            Source::Spec(spec) => spec.clone(),
            Source::Set(_) => LaunchSpec {
                kernel: kernel.clone(),
                grid: Some(Dimensions(*grid)),
                block: Some(Dimensions(*block)),
                lds: Some(*lds),
                exec: None,
                args: args.iter().map(spec).map(Some).collect(),
            },
        }
    }
}

impl Attempt {
    /// Whether some store wrote memory that outlives the launch.
    pub fn has_output(&self) -> bool {
        self.coverage.stores.iter().any(|store| store.reach == Reach::Output)
    }
}

impl From<Stop> for Unsuitable {
    fn from(stop: Stop) -> Self {
        let (id, line) = match &stop {
            Stop::Undefined(cause) => (ReasonId::UndefinedBehaviour, cause.line),
            Stop::Unsupported(_) => (ReasonId::InterpreterLacksFeature, 0),
            Stop::Exhausted(cause) => (ReasonId::LimitReached, cause.line),
            Stop::BadLaunch(_) => (ReasonId::CannotLaunch, 0),
        };
        Self { reason: id.because(stop), line }
    }
}

impl<'a> Runner<'a> {
    /// `is_launched` says whether the subject's launch file is for this function.
    pub fn new(
        subject: &'a Subject,
        module: &'a Module,
        functions: &'a [FuncId],
        (machine, program): (Machine, &'a Program),
        is_launched: bool,
    ) -> Self {
        let file = subject.launch_file.as_ref().filter(|_| is_launched);
        let expect = file.map_or(&[][..], |file| &file.expect);
        let has_own_inputs =
            file.is_some_and(|it| it.spec.has_all_arguments(module[functions[0]].params.len()));
        let grid = file.and_then(|file| file.spec.grid).map(|grid| grid.0).or(subject.header.grid);
        let groups = grid
            .filter(|_| subject.header.promise.is_none())
            .map_or(1, |grid| grid.iter().map(|&it| u128::from(it)).product());
        let default =
            (u128::from(default_max_steps(has_own_inputs)) * groups).min(default_max_steps(true).into());
        let options = Options {
            max_steps: subject.max_steps.unwrap_or(default as u64),
            held: expect.iter().map(|it| (it.arg, it.bytes.len())).collect(),
            ..Options::default()
        };
        // IR passes may split, narrow or remove a local variable.
        let is_kept = |name: &str| {
            !subject.has_ir_passes()
                || module.globals.values().any(|it| it.name == name && !it.linkage.is_local())
        };
        let variables = program.variables().filter(|(name, _)| is_kept(name)).collect();
        let uses_null = functions.iter().any(|&id| accesses_global_null(module, &module[id]));
        Self { subject, module, functions, machine, program, options, expect, variables, uses_null }
    }

    /// The function's trials. The error is a launch file that does not suit it.
    pub fn find(&self, is_launched: bool) -> Result<Found, String> {
        let (header, function) = (&self.subject.header, &self.module[self.functions[0]]);
        if let Some(file) = self.subject.launch_file.as_ref().filter(|_| is_launched) {
            return self.search(&LaunchSpec { kernel: function.name.clone(), ..file.spec.clone() });
        }
        let (mut found, takes_sets) = (Found::default(), takes_input_sets(header, function));
        let listed = Vec::from_iter(header.launches.iter().filter(|spec| spec.kernel == function.name));
        for spec in &listed {
            found.add(self.search(&self.fitted(spec))?);
        }
        let free = self.free_launch();
        if listed.is_empty() && !(takes_sets && header.inputs.is_some()) {
            found.add(self.search(&free)?);
        }
        if listed.is_empty() && takes_sets && self.subject.has_header {
            for (index, launch) in sets::launches(self.module, function, header) {
                let attempt = self.attempt(Trial { launch, source: Source::Set(index) }, u64::MAX);
                let (kept, failure) =
                    if attempt.outcome.is_ok() { (vec![attempt], None) } else { (Vec::new(), Some(attempt)) };
                found.add(Found { kept, failure, best_candidate: None });
            }
        }
        // A reproducer's one input may show only a store that should not have run.
        let is_listed = !listed.is_empty() || (takes_sets && header.inputs.is_some());
        let lacks_store = !found.kept.iter().any(Attempt::has_output) && !self.program.stores().is_empty();
        if is_listed && lacks_store && found.failure.is_none() && !self.subject.keeps_to_header {
            found.kept.extend(self.search(&free)?.kept);
        }
        Ok(found)
    }

    /// A launch of which only the header's shape is settled.
    fn free_launch(&self) -> LaunchSpec {
        let (header, function) = (&self.subject.header, &self.module[self.functions[0]]);
        let is_kernel = function.calling_conv.is_kernel();
        let [grid, block] = [header.grid, header.block].map(|it| it.filter(|_| is_kernel).map(Dimensions));
        let lds = header.lds.filter(|_| is_kernel);
        LaunchSpec { kernel: function.name.clone(), grid, block, lds, ..LaunchSpec::default() }
    }

    /// A header's launch, less the arguments that no longer suit a function which has been edited.
    fn fitted(&self, spec: &LaunchSpec) -> LaunchSpec {
        let sizes = signature::parameter_sizes(self.module, &self.module[self.functions[0]]);
        let suits = |arg: &Option<ArgSpec>, size: usize| {
            let alone = LaunchSpec { args: vec![arg.clone()], block: spec.block, ..LaunchSpec::default() };
            alone.build().is_ok_and(|launch| launch.argument_bytes(&[size], 0, &|_| 0).is_ok())
        };
        let args = spec.args.iter().zip(sizes).map(|(arg, size)| arg.clone().filter(|_| suits(arg, size)));
        // A launch that the search has written leaves out only what has its plain default.
        let (grid, lds) = (spec.grid.or(Some(Dimensions([1; 3]))), spec.lds.or(Some(0)));
        LaunchSpec { args: args.collect(), grid, lds, ..spec.clone() }
    }

    fn search(&self, given: &LaunchSpec) -> Result<Found, String> {
        let function = &self.module[self.functions[0]];
        let shape = LaunchSpec { args: Vec::new(), ..given.clone() }.build()?;
        let block = given.block.filter(|_| function.calling_conv.is_kernel());
        if let Some(why) = block.and_then(|it| Bounds::of(self.module, function).check(it.0).err()) {
            let outcome = Err(Unsuitable { reason: ReasonId::CannotLaunch.because(why), line: 0 });
            let trial = Trial { launch: shape, source: Source::Spec(given.clone()) };
            let failure = Some(Attempt { trial, outcome, coverage: Coverage::default() });
            return Ok(Found { failure, ..Found::default() });
        }
        self.with_proposals(given, |proposals| Search::run(self, proposals))
    }

    /// Calls `work` with what makes candidates for all that `given` leaves open.
    fn with_proposals<T>(&self, given: &LaunchSpec, work: impl FnOnce(&Proposals) -> T) -> T {
        let (module, function) = (self.module, &self.module[self.functions[0]]);
        let (leaves, sizes) = (
            signature::leaves(module, function, self.machine.target),
            signature::parameter_sizes(module, function),
        );
        let hints = Hints::new(&Flow::new(module, self.functions, &leaves), &leaves);
        let (own_lds, has_dynamic_lds) = self.program.lds();
        let padding = if own_lds == 0 { 0 } else { LDS_PADDING };
        let spare_lds = self.machine.facts().lds_bytes.saturating_sub(padding).saturating_sub(own_lds as u32);
        let bounds = Bounds::of(module, function);
        work(&Proposals {
            template: &Template { given, leaves: &leaves, sizes, spare_lds },
            function,
            hints: &hints,
            bounds,
            callers: (!function.calling_conv.is_kernel()).then(|| self.machine.lanes().min(bounds.most)),
            dynamic_lds: if has_dynamic_lds { DYNAMIC_LDS_BYTES.min(spare_lds) } else { 0 },
            seed: self.subject.header.seed,
        })
    }

    /// Whether a line has an address, a condition or a divisor that depends on the function's arguments.
    pub fn depends_on_launch(&self, line: u32) -> bool {
        let leaves = signature::leaves(self.module, &self.module[self.functions[0]], self.machine.target);
        let hints = Hints::new(&Flow::new(self.module, self.functions, &leaves), &leaves);
        hints.deciding_at(line).is_some_and(|inputs| inputs.meets(Inputs::ARGUMENTS))
    }

    /// Adds the memory that the launch does not name but that is compared too, and runs it.
    pub fn attempt(&self, mut trial: Trial, max_steps: u64) -> Attempt {
        let region = |origin, bytes| Region { space: Space::Global, bytes, origin };
        let variables =
            self.variables.iter().map(|&(name, size)| region(Origin::Variable(name.into()), vec![0; size]));
        let result = signature::result_size(self.module, &self.module[self.functions[0]]);
        let results = (result > 0)
            .then(|| region(Origin::Result, vec![NO_RESULT; result * trial.launch.block_size() as usize]));
        let outputs =
            self.program.output_bytes().saturating_mul(trial.launch.threads()).min(MAX_OUTPUT_BYTES);
        let outputs = (outputs > 0).then(|| region(Origin::Outputs, vec![NO_RESULT; outputs]));
        let at_null =
            || Generated { values: Values::Random, ..Generated::new(Element::I32, NULL_DWORDS) }.bytes(0, 1);
        let at_null = self.uses_null.then(|| region(Origin::Null, at_null()));
        trial.launch.regions.extend(variables.chain(results).chain(outputs).chain(at_null));

        self.program.cluster().into_iter().for_each(|cluster| trial.launch.fill_clusters(cluster));
        let options = Options { max_steps: max_steps.min(self.options.max_steps), ..self.options.clone() };
        let (outcome, coverage) = self.program.explore(&trial.launch, &options);
        Attempt {
            outcome: outcome.map_err(Unsuitable::from).and_then(|run| self.accept(run, &trial.launch)),
            trial,
            coverage,
        }
    }

    /// The result of a launch that leaves nothing open, if it has one, and the steps that it took.
    pub fn answer(&self, spec: LaunchSpec, max_steps: u64) -> (Option<Answer>, u64) {
        let Ok(launch) = spec.build() else { return (None, 0) };
        let Attempt { trial, outcome, coverage } =
            self.attempt(Trial { launch, source: Source::Spec(spec) }, max_steps);
        (outcome.ok().map(|run| Answer { trial, run }), coverage.steps)
    }

    /// A run that took a guess is of use only with expected outputs, and one that misses those of none.
    fn accept(&self, run: Run, launch: &Launch) -> Result<Run, Unsuitable> {
        let splits_a_quad = launch
            .exec
            .is_some_and(|exec| (0..64).step_by(4).any(|lane| ![0, 15].contains(&(exec >> lane & 15))));
        if splits_a_quad && self.module.calls_any(&self.module[self.functions[0]], &WHOLE_QUAD_MODE) {
            let reason =
                ReasonId::OpenOutcome.because("whole-quad mode runs lanes that the launch gives no inputs");
            return Err(Unsuitable { reason, line: 0 });
        }
        for expectation in self.expect {
            let buffer = run.expected.buffers.iter().find(|buffer| buffer.arg == expectation.arg);
            if let Some(first) = expectation.deviations(buffer.map_or(&[], |it| &it.bytes), &[]).first() {
                let arg = expectation.arg;
                let message = format!(
                    "the IR itself does not give the launch file's output in argument {arg}: {first}"
                );
                return Err(Unsuitable { reason: ReasonId::ExpectationNotMet.because(message), line: 0 });
            }
        }
        match &run.guess {
            Some(cause) if self.expect.is_empty() => Err(Unsuitable {
                reason: ReasonId::OpenOutcome
                    .because(format_args!("the IR leaves the outcome open: {cause}")),
                line: cause.line,
            }),
            _ => Ok(run),
        }
    }
}

/// Whether a function runs on the numbered input sets: a kernel does, and so does a generated shader.
fn takes_input_sets(header: &Header, function: &Function) -> bool {
    function.calling_conv.is_kernel() || (function.calling_conv.is_shader() && header.promise.is_some())
}

/// Only in address space 0 is an access at null undefined ("Pointer Type" in the Language Reference).
fn accesses_global_null(module: &Module, function: &Function) -> bool {
    function.insts().any(|inst| match function[inst].op {
        Op::Load { ptr, .. }
        | Op::Store { ptr, .. }
        | Op::AtomicRmw { ptr, .. }
        | Op::CmpXchg { ptr, .. }
        | Op::GetElementPtr { base: ptr, .. } => {
            let is_global = |ty| matches!(module[ty], Type::Ptr(AddrSpace::GLOBAL | AddrSpace::CONSTANT));
            ptr.as_const().is_some_and(|id| module[id].kind == Const::Zero && is_global(module[id].ty))
        }
        _ => false,
    })
}

impl Found {
    fn add(&mut self, other: Self) {
        self.kept.extend(other.kept);
        self.failure = self.failure.take().or(other.failure);
        self.best_candidate = self.best_candidate.take().or(other.best_candidate);
    }
}
