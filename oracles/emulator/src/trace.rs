//! Prints each instruction that a launch runs, with its results.

use std::fmt::Write;

use wavecheck_isa::Module;
use wavecheck_launch::{Launch, Observed};

use crate::code::text;
use crate::history::{Location, Written, hex};
use crate::program::{Options, Program};
use crate::schedule::Observer;
use crate::stop::{Stop, Thread};
use crate::vreg::lanes_of;
use crate::wave::Wave;

impl Program<'_> {
    /// Like [`Program::run`], giving `emit` a line for each instruction.
    pub fn trace(
        &self,
        launch: &Launch,
        options: &Options,
        emit: &mut dyn FnMut(&str),
    ) -> Result<Observed, Stop> {
        self.observe(launch, options, &mut Tracer { module: self.module, emit })
    }
}

struct Tracer<'a> {
    module: &'a Module,
    emit: &'a mut dyn FnMut(&str),
}

impl Observer for Tracer<'_> {
    fn focus(&self, _: Thread) -> Option<usize> {
        Some(0)
    }

    fn stepped(&mut self, thread: Thread, wave: &Wave, _: bool) {
        let Some(record) = wave.history.as_ref().and_then(|history| history.past.back()) else { return };
        let ([x, y, z], line) = (thread.workgroup, self.module.insts[record.inst].line);
        let mut entry =
            format!("{x},{y},{z}/{} line {line}: {}", thread.wave, text(self.module, record.inst));
        for written in &record.writes {
            write!(entry, " | {} = {}", written.location, values(wave, written))
                .expect("a string takes any text");
        }
        (self.emit)(&entry);
    }
}

/// A result's value in each lane that was written, or just once if they are all the same.
fn values(wave: &Wave, written: &Written) -> String {
    let lanes = written.lanes & wave.all_lanes;
    let values: Vec<_> = lanes_of(lanes).map(|lane| hex(wave.value_at(written.location, lane))).collect();
    let is_uniform =
        matches!(written.location, Location::Scalar(_)) || values.iter().all(|it| *it == values[0]);
    let shown = if is_uniform { hex(written.sample.1) } else { format!("[{}]", values.join(" ")) };
    if lanes == wave.all_lanes { shown } else { format!("{shown} in lanes {lanes:#x}") }
}
