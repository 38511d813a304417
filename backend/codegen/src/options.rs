//! What a compilation is given, and what it gives back.

use wavecheck_isa::Machine;

use crate::faults::Fault;
use crate::regalloc::{PinMode, PinReport};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub machine: Machine,
    pub pins: PinMode,
    /// Inline asm may name `v256` to `v1023`, on a target that has them.
    pub high_vgprs: bool,
    /// A bug to plant, for testing the oracles.
    pub fault: Option<Fault>,
}

impl Options {
    pub fn new(machine: Machine) -> Self {
        Self { machine, pins: PinMode::Hard, high_vgprs: false, fault: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub assembly: String,
    /// Requests of the program that were not met, such as an occupancy.
    pub warnings: Vec<String>,
    /// Decisions that a user may want to know of, apart from those on pins.
    pub remarks: Vec<String>,
    /// The fate of each pin, in the order of the text.
    pub pins: Vec<PinReport>,
}
