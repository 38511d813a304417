//! A module, ready to run.

use wavecheck_isa::{Inst, Module};
use wavecheck_launch::{Launch, Observed};

use crate::abi::Dispatch;
use crate::code::Code;
use crate::schedule::{Observer, Scheduler};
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
}

impl Default for Options {
    fn default() -> Self {
        Self { max_steps: 100_000_000 }
    }
}

impl<'m> Program<'m> {
    pub fn load(module: &'m Module) -> Result<Self, Unsupported> {
        Ok(Self { module, code: Code::decode(module)? })
    }

    /// Runs a kernel to its end, and gives what it left in its buffers.
    pub fn run(&self, launch: &Launch, options: &Options) -> Result<Observed, Stop> {
        Scheduler::run(self.module, &self.code, Dispatch::new(self.module, launch)?, options.max_steps, None)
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
        Scheduler::run(
            self.module,
            &self.code,
            Dispatch::new(self.module, launch)?,
            options.max_steps,
            Some(observer),
        )
    }
}
