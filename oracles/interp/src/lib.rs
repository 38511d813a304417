//! The reference interpreter of LLVM IR.
//!
//! It runs each wave in lockstep, and tells apart what the IR fixes, what it leaves open, and what
//! it makes undefined behaviour. `docs/interpreter.md` lists the three.
//!
//! [`Program::load`] lowers each kernel once (`lower`) to operations on scalars (`code`), which
//! [`Program::run`] executes (`exec`) on any number of launches. `scalar` has the arithmetic, and
//! `memory` the objects and the race detector.
//!
//! Internal to wavecheck: this API may change in any release.

mod code;
mod exec;
mod format;
mod lower;
mod memory;
mod scalar;
mod stop;
mod value;

use wavecheck_ir::Module;
use wavecheck_isa::Machine;
use wavecheck_launch::{Expected, Launch};

use crate::code::Code;
pub use crate::stop::{Cause, Stop};

/// The kernels of a module, ready to run.
pub struct Program {
    kernels: Vec<(String, Result<Code, Stop>)>,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The most steps, summed over all waves. A step is about one instruction on one vector element.
    pub max_steps: u64,
    /// Whether to use the fast paths. The result is the same without them.
    pub fast_paths: bool,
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
}

impl Default for Options {
    fn default() -> Self {
        Self { max_steps: 100_000_000, fast_paths: true }
    }
}

impl Program {
    /// Prepares the kernels of a valid module.
    pub fn load(module: &Module, machine: Machine) -> Self {
        let lower = |(id, kernel): (_, &wavecheck_ir::Function)| {
            (kernel.name.clone(), lower::kernel(module, id, machine))
        };
        Self { kernels: module.kernels().map(lower).collect() }
    }

    pub fn run(&self, launch: &Launch, options: &Options) -> Result<Run, Stop> {
        exec::run(self.kernel(launch)?, launch, options, None)
    }

    /// Like [`Self::run`], and describes each instruction that a wave executes to `print`.
    pub fn trace(
        &self,
        launch: &Launch,
        options: &Options,
        print: &mut dyn FnMut(&str),
    ) -> Result<Run, Stop> {
        exec::run(self.kernel(launch)?, launch, options, Some(print))
    }

    fn kernel(&self, launch: &Launch) -> Result<&Code, Stop> {
        match self.kernels.iter().find(|(name, _)| *name == launch.kernel) {
            Some((_, code)) => code.as_ref().map_err(Stop::clone),
            None => Err(Stop::BadLaunch(format!("the module has no kernel named `{}`", launch.kernel))),
        }
    }
}
