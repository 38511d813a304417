//! The `pressure` profile: more live values than a budget holds, or very nearly.

use wavecheck_isa::RegFile;

use super::asm::room::{Room, Span};
use super::asm::statement::{Constraint, Statement};
use super::cfg::graph::{self, Shape};
use super::cfg::region::{self, Variable, can_loop};
use super::{Row, always, asm, cfg, row};
use crate::Feature;
use crate::builder::{I32, Spread, Value};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Pressure, 5, |g| g.can_nest() && !is_holding(g), hold),
    row(Feature::ClobberMany, 3, always, clobber_many),
    row(Feature::Pressure, 8, is_holding, touch),
    row(Feature::Probe, 2, always, asm::probe),
];

/// The most operands of one statement here, and about the most values held in one file.
const MAX_OPERANDS: usize = 8;
const MAX_PIECES: u32 = 48;

const BRANCHES: [Shape; 4] = [graph::IF, graph::IF_ELSE, graph::IF_ELSE, graph::IF_ELSE];

/// A value that stays live, and the file that it was made in.
pub type Held = (RegFile, Value);

fn is_holding(g: &Generator) -> bool {
    !g.frame.held.is_empty()
}

/// Keeps values live across other statements.
fn hold(g: &mut Generator) {
    hold_across(g, |g| {
        if is_holding(g) && g.dice.percent(40) {
            return churn(g);
        }
        for _ in 0..g.dice.range(1..=3) {
            if g.dice.percent(65) { cfg::any_region(g) } else { g.statements(1..=2) }
        }
    });
}

/// Fills some files to about their ceilings, and reads those values after what `between` writes.
pub fn hold_across(g: &mut Generator, between: impl FnOnce(&mut Generator)) {
    let files = if g.dice.percent(40) { 0b011 } else { g.dice.range(1..=7) };
    let grain = g.dice.pick(&[0, 0, 1, 2, 3]);
    for file in RegFile::ALL {
        if files >> file as u32 & 1 == 1 || (file == RegFile::Vgpr && g.dice.flip()) {
            fill(g, file, grain);
        }
    }
    between(g);
    let mut held = std::mem::take(&mut g.frame.held);
    g.dice.shuffle(&mut held);
    while !held.is_empty() {
        let before = held.len();
        let result = read(g, &mut held);
        g.offer(result);
        if held.len() == before {
            held.pop().into_iter().for_each(|(_, value)| g.offer(value));
        }
    }
}

/// Each step of `grain` makes the values half as many and twice as wide.
fn fill(g: &mut Generator, file: RegFile, grain: u32) {
    let (ceiling, widest) = (g.frame.attributes.ceiling(file), Room::new(g, 50).allowance(file));
    if widest == 0 {
        return;
    }
    let mut left = match g.dice.below(5) {
        0 | 4 => ceiling.div_ceil(g.dice.range(2..=4)),
        1 => ceiling + g.dice.below(16),
        _ => ceiling - g.dice.below(ceiling.min(24)),
    };
    g.note([Feature::SgprPressure, Feature::VgprPressure, Feature::AgprPressure][file as usize]);
    g.note_if(file == RegFile::Vgpr && left > 256, Feature::HighVgprs);
    let typical = (left.div_ceil(MAX_PIECES).max(g.dice.range(1..=2)) << grain).next_power_of_two();
    let seed_file = Constraint::File(if file == RegFile::Sgpr { file } else { RegFile::Vgpr });
    let seed = asm::value_for(g, seed_file, I32, false);
    while left > 0 {
        let (mut room, mut statement) = (Room::new(g, 50), Statement::default());
        for _ in 0..g.dice.index(MAX_OPERANDS) + 1 {
            let dwords = (typical >> g.dice.below(4).saturating_sub(2)).clamp(1, 32).min(widest).min(left);
            let Some(dwords) = dwords.checked_ilog2().map(|log| 1 << log) else { break };
            if room.take_lowest(file, dwords, Span::Throughout).is_some() {
                statement.output(Constraint::File(file), I32.times(dwords), false);
                left -= dwords;
            }
        }
        statement.input(seed_file, seed);
        for value in statement.write_probe(g, true) {
            g.share(value);
            g.frame.held.push((file, value));
        }
    }
}

/// Hashes as many values from the end of the list as fit one statement, and removes them.
fn read(g: &mut Generator, values: &mut Vec<Held>) -> Value {
    let (mut room, mut statement) = (Room::new(g, 50), Statement::default());
    statement.output(Constraint::File(RegFile::Vgpr), I32, false);
    for _ in 0..MAX_OPERANDS {
        let Some(&(file, value)) = values.last() else { break };
        // A scalar may be read as a vector, and must be where lanes cannot be relied on to agree.
        let is_moved = g.dice.percent(10) || room.allowance(file) == 0;
        let file = if is_moved { RegFile::Vgpr } else { file };
        if room.take_lowest(file, value.ty.dwords(), Span::Throughout).is_none() {
            break;
        }
        statement.input(Constraint::File(file), value);
        values.pop();
    }
    statement.write_probe(g, true)[0]
}

/// Reads a few of the held values, which makes the allocator bring them back here.
fn touch(g: &mut Generator) {
    let mut chosen: Vec<_> = (0..g.dice.range(1..=3)).map(|_| g.dice.pick(&g.frame.held)).collect();
    chosen.push((RegFile::Vgpr, g.with_spread(Spread::Lane, |g| g.steering(I32))));
    let result = read(g, &mut chosen);
    g.offer(result);
}

/// Threads one value through a few regions, reading held values and clobbering registers in their
/// arms and between them. The allocator then has to split ranges at the very places where EXEC changes.
fn churn(g: &mut Generator) {
    g.note(Feature::Churn);
    let mut value = g.with_spread(Spread::Lane, |g| g.operand(I32));
    for _ in 0..g.dice.range(2..=4) {
        let is_loop = can_loop(g) && g.dice.percent(15);
        let graph = cfg::pick_graph(g, if is_loop { &cfg::LOOPS } else { &BRANCHES });
        let branching = if g.dice.percent(70) { Spread::Lane } else { cfg::pick_branching(g, Spread::Lane) };
        let variable = Variable { value, spread: Spread::Lane, is_owed: true };
        let mut arm = |g: &mut Generator, variables: &mut [Variable]| {
            variables[0].value = disturb(g, variables[0].value)
        };
        value = region::write(g, &graph, branching, &[variable], &mut arm)[0];
        value = disturb(g, value);
    }
    g.offer(value);
}

/// Hashes a value with some held ones, and perhaps clobbers registers on the way.
fn disturb(g: &mut Generator, mut value: Value) -> Value {
    for _ in 0..g.dice.range(1..=6) {
        if g.dice.percent(12) {
            g.note(Feature::ClobberMany);
            clobber_many(g);
        }
        let mut chosen: Vec<_> = (0..g.dice.range(2..=4)).map(|_| g.dice.pick(&g.frame.held)).collect();
        chosen.push((RegFile::Vgpr, value));
        value = read(g, &mut chosen);
    }
    value
}

/// Clobbers a run of registers in one or more files, so that whatever lives across it must move or spill.
fn clobber_many(g: &mut Generator) {
    let (mut room, mut statement) = (Room::new(g, 100), Statement::default());
    let files = g.dice.pick(&[0b001, 0b010, 0b011, 0b011, 0b011, 0b100, 0b111]);
    for file in RegFile::ALL.into_iter().filter(|&file| files >> file as u32 & 1 == 1) {
        let size = room.allowance(file);
        let first = g.dice.pick(&[0, 0, 0, 0, 4, size / 2]).min(size / 2);
        let spared = if g.dice.percent(20) { 0 } else { g.dice.range(0..=size / 2) };
        statement.clobber(room.take_each(file, first..size - spared));
    }
    statement.write_probe(g, true);
}
