//! The reference interpreter of LLVM IR.
//!
//! It runs each wave in lockstep, and tells apart what the IR fixes, what it leaves open, and what
//! it makes undefined behaviour. `docs/interpreter.md` lists the three.
//!
//! [`Program::load`] lowers one function and its callees (`lower`) to operations on scalars (`code`), which
//! [`Program::run`] executes (`exec`) on any number of launches. `scalar` has the arithmetic, and
//! `memory` the objects and the race detector.
//!
//! Internal to wavecheck: this API may change in any release.

mod code;
mod coverage;
mod exec;
mod format;
mod interval;
mod lower;
mod memory;
mod notes;
mod promise;
mod scalar;
mod stop;
mod value;

use wavecheck_ir::{FuncId, Module};
use wavecheck_isa::Machine;
use wavecheck_launch::{Expected, Launch};

use crate::code::Code;
pub use crate::coverage::{Coverage, Overrun, Reach, Side, Store, Stored, Tally};
pub use crate::stop::{Cause, Stop};

/// A kernel or another function, ready to run.
pub struct Program {
    code: Code,
}

/// What `undef`, `poison` constants, padding and uninitialised memory hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Undef {
    Open,
    Zero,
}

/// How a program is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Plain,
    /// `undef`, `poison` constants, padding and uninitialised memory hold zeros. A bit that is open only without this
    /// is so by the program's own choice.
    UndefIsZero,
    /// Breaking a promise of `lower::promises::strict`, such as `!tbaa`, is undefined behaviour too. Real
    /// kernels often do so and are compiled as meant, so this is only for telling whose fault a wrong result is.
    Strict,
    /// An open bit in a `noundef` value is undefined behaviour, unless it is known not to stem from `undef`. That is
    /// not always known, so the promise is broken only if a run stops without `undef_is_zero` and not with it.
    Noundef {
        undef_is_zero: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The most steps, summed over all waves. A step is about one instruction on one vector element.
    pub max_steps: u64,
    /// Whether to use the fast paths. The result is the same without them.
    pub fast_paths: bool,
    /// Buffers whose first so many bytes a launch file holds to values of its own. Those count as fixed.
    pub held: Vec<(usize, usize)>,
}

/// A run that reached its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub expected: Expected,
    pub steps: u64,
    /// The first place where something open decided what the program does next. If there is one,
    /// `expected` is only a likely outcome, and no compiler can be held to it.
    pub guess: Option<Cause>,
    /// The first line with an open operand that correct code may branch on or address by, as when a
    /// division becomes a loop.
    pub open_steering: Option<u32>,
    /// Whether several lanes stored one value to one address. That is harmless, but reads like a race.
    pub lanes_share_a_store: bool,
    /// Whether waves met on LDS through an atomic store, which in assembly looks like a race.
    pub has_contended_lds_store: bool,
    /// The clusters that it ran in; see [`Program::cluster`].
    pub cluster: Option<[u32; 3]>,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_steps: 100_000_000, fast_paths: true, held: Vec::new() }
    }
}

impl Program {
    /// Prepares a definition in a valid module. One that is not a kernel is called by one wave.
    pub fn load(module: &Module, function: FuncId, machine: Machine) -> Result<Self, Stop> {
        Self::load_with(module, function, machine, Reading::Plain)
    }

    pub fn load_with(
        module: &Module,
        function: FuncId,
        machine: Machine,
        reading: Reading,
    ) -> Result<Self, Stop> {
        Ok(Self { code: lower::program(module, function, machine, reading)? })
    }

    pub fn run(&self, launch: &Launch, options: &Options) -> Result<Run, Stop> {
        self.explore(launch, options).0
    }

    /// Like [`Self::run`], and says what the run reached.
    pub fn explore(&self, launch: &Launch, options: &Options) -> (Result<Run, Stop>, Coverage) {
        exec::run(&self.code, launch, options, None)
    }

    /// Like [`Self::run`], and describes each instruction that a wave executes to `print`.
    pub fn trace(
        &self,
        launch: &Launch,
        options: &Options,
        print: &mut dyn FnMut(&str),
    ) -> Result<Run, Stop> {
        exec::run(&self.code, launch, options, Some(print)).0
    }

    /// Each way that a lane can go, in the function and all that it can call.
    pub fn sides(&self) -> &[Side] {
        &self.code.sites.sides
    }

    /// The stores of the function and all that it can call.
    pub fn stores(&self) -> &[Store] {
        &self.code.sites.stores
    }

    /// The name and size of each variable in global memory that the program could write.
    pub fn variables(&self) -> impl Iterator<Item = (&str, usize)> {
        let writable = self.code.statics.iter().filter(|it| it.sharing == memory::Sharing::Shared);
        writable.map(|it| (it.name.as_str(), it.contents.bytes.len())).filter(|&(_, size)| size > 0)
    }

    /// The bytes that each thread needs for what it exports, or passes to probes that keep it.
    pub fn output_bytes(&self) -> usize {
        self.code.output_bytes
    }

    /// The workgroups along each axis of a cluster, if it has to be launched in clusters.
    pub fn cluster(&self) -> Option<[u32; 3]> {
        self.code.cluster
    }

    /// The bytes of LDS that its variables take, and whether it has an array of no fixed size there.
    pub fn lds(&self) -> (usize, bool) {
        (self.code.lds.iter().map(|variable| variable.size).sum(), self.code.has_dynamic_lds)
    }
}
