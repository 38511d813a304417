//! A module, ready to run.

use std::ops::Range;

use wavecheck_isa::{Inst, Module};
use wavecheck_launch::{Launch, Observed, StoredByte};

use crate::abi::Dispatch;
use crate::code::Code;
use crate::convention::Convention;
use crate::decisions::Decisions;
use crate::schedule::{Observer, Scheduler, Watch};
use crate::stop::{Stop, Unsupported};

/// A module whose instructions are decoded. It can run any number of launches, on any threads.
pub struct Program<'m> {
    pub(crate) module: &'m Module,
    code: Code,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The most instructions that all the waves of a launch may run between them.
    pub max_steps: u64,
    /// How to start the launch's function, if it has no descriptor.
    pub convention: Option<Convention>,
    /// Bytes that should be stored at some time, though other values replace them.
    pub sought: Vec<StoredByte>,
    /// Whether loads into registers arrive at once, so that a run gets past a missing wait.
    pub needs_no_waits: bool,
    /// The workgroups along each axis of a cluster, if the launch has clusters. Each is from 1 to 16.
    pub cluster: Option<[u32; 3]>,
    /// Whether the source is known to make every wave a member of each named barrier, so that code which does not is wrong.
    pub barriers_are_for_all: bool,
    /// Whether the source is known to let waves meet through atomic stores to LDS, so that a race there is no finding.
    pub allows_lds_races: bool,
}

impl Options {
    pub const fn new(max_steps: u64) -> Self {
        Self {
            max_steps,
            convention: None,
            sought: Vec::new(),
            needs_no_waits: false,
            cluster: None,
            barriers_are_for_all: false,
            allows_lds_races: false,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(100_000_000)
    }
}

impl<'m> Program<'m> {
    /// An instruction that the emulator lacks stops only a run that reaches it.
    pub fn load(module: &'m Module) -> Self {
        Self { module, code: Code::decode(module) }
    }

    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// What the emulator lacks among these instructions, if anything.
    pub fn unsupported(&self, insts: Range<usize>) -> Option<Unsupported> {
        self.code.unsupported(insts)
    }

    /// Runs a kernel or function to its end, and gives what it left in its buffers.
    pub fn run(&self, launch: &Launch, options: &Options) -> Result<Observed, Stop> {
        self.run_watching(launch, options, Watch::Nothing)
    }

    /// Like [`Program::run`], and adds to what is known of the module's decisions.
    pub fn run_noting(
        &self,
        launch: &Launch,
        options: &Options,
        decisions: &mut Decisions,
    ) -> Result<Observed, Stop> {
        decisions.start_run();
        self.run_watching(launch, options, Watch::Decisions(decisions))
    }

    /// The instructions that the runs so far have executed, in order.
    pub fn executed(&self) -> impl Iterator<Item = &'m Inst> {
        self.code.executed().map(|index| &self.module.insts[index])
    }

    pub(crate) fn observe(
        &self,
        launch: &Launch,
        options: &Options,
        observer: &mut dyn Observer,
    ) -> Result<Observed, Stop> {
        self.run_watching(launch, options, Watch::Steps(observer))
    }

    fn run_watching<'a>(
        &'a self,
        launch: &'a Launch,
        options: &'a Options,
        watch: Watch<'a>,
    ) -> Result<Observed, Stop> {
        Scheduler::run(self.module, &self.code, Dispatch::new(self.module, launch, options)?, options, watch)
    }
}
