//! Reruns a launch to find out where a bad value came from.

use std::fmt;

use wavecheck_findings::Kind;
use wavecheck_isa::Module;
use wavecheck_launch::Launch;

use crate::code::text;
use crate::history::{History, Location, Record, hex};
use crate::memory::address_of;
use crate::program::{Options, Program};
use crate::schedule::Observer;
use crate::stop::{Finding, Thread};
use crate::vreg::has_lane;
use crate::wave::Wave;

/// The most instructions in a backward trace.
const MAX_ORIGINS: usize = 12;
/// How many instructions are traced to find the loads behind a value.
const MAX_TRACED: usize = 100;

/// The instruction that stored or used a bad value, and those that produced it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub store: Step,
    pub thread: Thread,
    /// The nearest first. If the value is undefined, only those that passed undefined bits on.
    pub origins: Vec<Step>,
    /// The loads among those and further back, in the order in which they ran.
    pub loads: Vec<Step>,
    /// The registers and stack slots, behind an undefined value, that nothing had written.
    pub unwritten: Vec<String>,
}

/// One execution of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub line: u32,
    pub text: String,
    /// The values that matter, such as `v1 = 0x0000ff9a`. A `?` is a digit with an undefined bit.
    pub values: Vec<String>,
    /// The position in the source program, from `.loc`.
    pub source: Option<String>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)?;
        if !self.values.is_empty() {
            write!(f, "  ; {}", self.values.join(", "))?;
        }
        self.source.as_ref().map_or(Ok(()), |source| write!(f, "  ({source})"))
    }
}

impl Program<'_> {
    /// Explains the last store to a byte of a buffer or region, if there was one outside LDS.
    pub fn explain(
        &self,
        launch: &Launch,
        options: &Options,
        arg: usize,
        offset: usize,
    ) -> Option<Explanation> {
        let address = Some(address_of(self.module, launch, arg)? + offset as u64);
        let mut investigator =
            Investigator { module: self.module, address, thread: None, is_focused: false, found: None };
        // Whatever stops a rerun, the stores before it stand.
        self.observe(launch, options, &mut investigator).ok();
        investigator.is_focused = investigator.thread.is_some();
        self.observe(launch, options, &mut investigator).ok();
        investigator.found
    }

    /// Explains the operands of the instruction at which a run stopped.
    pub fn explain_finding(
        &self,
        launch: &Launch,
        options: &Options,
        finding: &Finding,
    ) -> Option<Explanation> {
        let is_about_a_value =
            matches!(finding.rule.kind(), Kind::Liveness | Kind::WrongCode | Kind::Resource);
        let mut coroner = Coroner { module: self.module, finding, found: None };
        self.observe(launch, options, &mut coroner).err().and(coroner.found).filter(|_| is_about_a_value)
    }
}

fn is_same_wave(a: Thread, b: Thread) -> bool {
    (a.workgroup, a.wave) == (b.workgroup, b.wave)
}

fn lane_of(thread: Thread) -> usize {
    thread.lane.unwrap_or(0) as usize
}

/// Finds the last lane to store to an address and, on a second run, follows that lane.
struct Investigator<'a> {
    module: &'a Module,
    address: Option<u64>,
    thread: Option<Thread>,
    is_focused: bool,
    found: Option<Explanation>,
}

impl Observer for Investigator<'_> {
    fn watched_address(&self) -> Option<u64> {
        self.address
    }

    fn focus(&self, wave: Thread) -> Option<usize> {
        self.thread.filter(|&thread| self.is_focused && is_same_wave(thread, wave)).map(lane_of)
    }

    fn stepped(&mut self, _: Thread, wave: &Wave, stored_watched: bool) {
        if let Some(thread) = self.thread.filter(|_| stored_watched) {
            self.found = explain(self.module, wave, thread, false);
        }
    }

    fn stored(&mut self, thread: Thread) {
        if !self.is_focused {
            self.thread = Some(thread);
        }
    }
}

/// Follows a wave up to a finding.
struct Coroner<'a> {
    module: &'a Module,
    finding: &'a Finding,
    found: Option<Explanation>,
}

impl Observer for Coroner<'_> {
    fn focus(&self, wave: Thread) -> Option<usize> {
        is_same_wave(self.finding.thread, wave).then(|| lane_of(self.finding.thread))
    }

    fn stepped(&mut self, _: Thread, wave: &Wave, _: bool) {
        // Only an instruction that faults leaves the program counter where it was.
        let last = wave.history.as_ref().and_then(|history| history.past.back());
        if last.is_some_and(|last| {
            last.inst == wave.pc && self.module.insts[last.inst].line == self.finding.line
        }) {
            self.found = explain(self.module, wave, self.finding.thread, true);
        }
    }
}

/// Traces back the operands of a wave's last instruction: its address if it has one and
/// `follows_address` is set, and otherwise the rest.
fn explain(module: &Module, wave: &Wave, thread: Thread, follows_address: bool) -> Option<Explanation> {
    let (history, lane) = (wave.history.as_deref()?, lane_of(thread));
    let last = history.past.back()?;
    let operands =
        if follows_address && !last.address_reads.is_empty() { &last.address_reads } else { &last.reads };
    let is_undefined = |location: &Location| wave.value_at(*location, lane).undefined != 0;
    let only_undefined = operands.iter().any(is_undefined);
    let operands: Vec<_> =
        operands.iter().copied().filter(|it| !only_undefined || is_undefined(it)).collect();
    let values =
        operands.iter().map(|&location| format!("{location} = {}", hex(wave.value_at(location, lane))));
    let store = step(module, last, values.collect());
    let mut search = Search { wanted: operands.into_iter().map(|it| (it, lane)).collect(), only_undefined };
    let traced = search.run(history);
    let steps = |(record, values): &(&Record, Vec<String>)| step(module, record, values.clone());
    let is_load = |it: &&(&Record, _)| module.insts[it.0.inst].info().unit.is_memory();
    let origins = traced.iter().take(MAX_ORIGINS).map(steps).collect();
    let loads = traced.iter().rev().filter(is_load).map(steps).collect();
    let is_complete = only_undefined && !history.is_truncated;
    let unwritten = search.wanted.iter().filter(|&&(location, _)| is_complete && !history.is_input(location));
    let unwritten = unwritten.map(|(location, _)| location.to_string()).collect();
    Some(Explanation { store, thread, origins, loads, unwritten })
}

/// A walk back through a history.
struct Search {
    /// The values whose writers are still to be found, each with its lane.
    wanted: Vec<(Location, usize)>,
    only_undefined: bool,
}

impl Search {
    fn run<'a>(&mut self, history: &'a History) -> Vec<(&'a Record, Vec<String>)> {
        let mut origins = Vec::new();
        for record in history.past.iter().rev().skip(1) {
            let values = self.visit(record);
            if !values.is_empty() && origins.len() < MAX_TRACED {
                origins.push((record, values));
            }
            if self.wanted.is_empty() || (origins.len() == MAX_TRACED && !self.only_undefined) {
                break;
            }
        }
        origins
    }

    /// Replaces the wanted values that an instruction wrote by its sources, and shows those values.
    fn visit(&mut self, record: &Record) -> Vec<String> {
        let (mut values, mut sources) = (Vec::new(), Vec::new());
        self.wanted.retain(|&(location, lane)| {
            let written = record.writes.iter().find(|it| it.location == location && has_lane(it.lanes, lane));
            let Some(written) = written else { return true };
            let (sampled, value) = written.sample;
            let is_known = sampled == lane || matches!(location, Location::Scalar(_));
            if self.only_undefined && is_known && value.undefined == 0 {
                return false;
            }
            values.push(if is_known {
                format!("{location} = {}", hex(value))
            } else {
                format!("{location} in lane {lane}")
            });
            let mut crossing =
                record.crossings.iter().find(|(lanes, _)| has_lane(*lanes, lane)).map(|it| it.1);
            for &read in &record.reads {
                let is_vector = matches!(read, Location::Vector(_));
                sources.push((read, crossing.take_if(|_| is_vector).unwrap_or(lane)));
            }
            written.is_partial
        });
        for source in sources {
            if !self.wanted.contains(&source) {
                self.wanted.push(source);
            }
        }
        values.dedup();
        values
    }
}

fn step(module: &Module, record: &Record, values: Vec<String>) -> Step {
    let source = module.loc_of(record.inst).map(ToString::to_string);
    Step { line: module.insts[record.inst].line, text: text(module, record.inst), values, source }
}
