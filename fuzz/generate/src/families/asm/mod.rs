//! The `asm` profile: inline asm with every kind of constraint.

mod real;
mod refused;
pub mod room;
pub mod statement;

use room::{Room, Span};
use statement::{Constraint, Statement};
use wavecheck_case::Promise;
use wavecheck_isa::{Agprs, Reg, RegFile};

use super::{Row, always, row};
use crate::Feature;
use crate::builder::{HALF, I16, I32, Spread, Ty, Value};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Probe, 12, always, probe),
    row(Feature::AsmEmpty, 4, always, opaque),
    row(Feature::AsmInstruction, 5, always, real::instruction),
    row(Feature::AsmOverBudget, 2, may_be_refused, refused::over_budget),
    row(Feature::AsmInvalid, 2, may_be_refused, refused::invalid),
];

/// The first LLVM that knows `^VA`.
const EITHER_FILE_SINCE: u32 = 22;

fn may_be_refused(g: &Generator) -> bool {
    g.promise == Promise::Compiles
}

/// Chooses the operands of one statement so that they fit.
struct Chooser {
    room: Room,
    /// The share of operands that name their registers.
    physical_percent: u32,
    /// A file that most operands use.
    favourite: RegFile,
}

impl Chooser {
    fn new(g: &mut Generator) -> Self {
        let percent = g.dice.pick(&[30, 50, 50, 50, 80]);
        let room = Room::new(g, percent);
        let favourite = any_file(g, &room);
        Self { room, physical_percent: g.dice.pick(&[0, 0, 0, 25, 80]), favourite }
    }

    /// A constraint and a type for an operand that holds its registers for this span.
    fn operand(&mut self, g: &mut Generator, span: Span) -> Option<(Constraint, Ty)> {
        let file = if g.dice.flip() { self.favourite } else { any_file(g, &self.room) };
        let ty = operand_type(g, file, self.room.allowance(file));
        if g.dice.percent(self.physical_percent) {
            return Some((
                Constraint::Physical(self.room.take_any(&mut g.dice, file, ty.dwords(), span)?),
                ty,
            ));
        }
        self.room.take_lowest(file, ty.dwords(), Span::Throughout)?;
        let has_either = g.target().facts().agprs == Agprs::Unified && g.plan.llvm_major >= EITHER_FILE_SINCE;
        let is_either = file == RegFile::Vgpr && has_either && ty.bits() >= 32 && g.dice.percent(15);
        Some((if is_either { Constraint::Vector } else { Constraint::File(file) }, ty))
    }

    fn clobber(&mut self, g: &mut Generator) -> Option<Reg> {
        if g.dice.percent(30) {
            return Some(if g.dice.flip() { Reg::SCC } else { g.plan.machine.vcc() });
        }
        let (file, dwords) = (any_file(g, &self.room), g.dice.pick(&[1, 1, 1, 2, 4, 8]));
        self.room.take_any(&mut g.dice, file, dwords, Span::Throughout)
    }
}

fn any_file(g: &mut Generator, room: &Room) -> RegFile {
    let file = g.dice.pick(&[RegFile::Vgpr, RegFile::Vgpr, RegFile::Sgpr, RegFile::Agpr]);
    if room.allowance(file) == 0 { RegFile::Vgpr } else { file }
}

/// A type of at most `limit` dwords that compilers accept in this file.
fn operand_type(g: &mut Generator, file: RegFile, limit: u32) -> Ty {
    match g.existing(|ty| is_operand_type(ty) && ty.dwords() <= limit) {
        Some(value) if g.dice.percent(40) => value.ty,
        _ if file != RegFile::Agpr && g.dice.percent(6) => g.dice.pick(&[I16, HALF]),
        _ => {
            let dwords = g.tuple_dwords(limit);
            Some(g.type_of_dwords(dwords)).filter(|&ty| is_operand_type(ty)).unwrap_or(I32.times(dwords))
        }
    }
}

/// Whether a type fills a tuple of a width that exists, with elements that compilers keep there.
pub fn is_operand_type(ty: Ty) -> bool {
    let has_tuple = matches!(ty.dwords(), 1..=12 | 16 | 32) && ty.bits().is_multiple_of(32);
    let is_regular = ty.len.is_power_of_two() && (16..=64).contains(&ty.element_bits()) && ty.len <= 32;
    has_tuple && (is_regular || ty.element_bits() == 32)
}

/// A value that a constraint accepts. `is_hashed` says whether it affects an output.
pub fn value_for(g: &mut Generator, constraint: Constraint, ty: Ty, is_hashed: bool) -> Value {
    if constraint.spread() == Spread::Wave {
        if !g.plan.allows(Feature::AsmComputedSgpr) {
            return scalar_output_or_constant(g, ty);
        }
        g.note(Feature::AsmComputedSgpr);
    }
    g.with_spread(g.spread.min(constraint.spread()), |g| match () {
        _ if g.dice.percent(12) => g.constant(ty),
        _ if is_hashed => g.operand(ty),
        _ => g.steering(ty),
    })
}

/// A uniform value that a compiler has no cause to compute in a vector register.
fn scalar_output_or_constant(g: &mut Generator, ty: Ty) -> Value {
    let in_scope = g.frame.pool.iter().map(|entry| entry.value);
    let outputs =
        in_scope.filter(|value| value.ty.bits() == ty.bits() && g.frame.scalar_outputs.contains(value));
    match g.dice.among(outputs) {
        Some(output) => g.ir.reinterpret(output, ty),
        None => g.constant(ty),
    }
}

pub fn probe(g: &mut Generator) {
    let (mut chooser, mut statement) = (Chooser::new(g), Statement::default());
    for _ in 0..g.dice.pick(&[0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]) {
        let (is_early, is_tied) = (g.dice.percent(25), g.dice.percent(35));
        let span = if is_early || is_tied { Span::Throughout } else { Span::After };
        let Some((constraint, ty)) = chooser.operand(g, span) else { continue };
        statement.output(constraint, ty, is_early);
        if is_tied {
            statement.tie(value_for(g, constraint, ty, true));
        }
    }
    // Only a vector output shows whether the vector inputs were right.
    if !statement.has_vector_output()
        && g.dice.percent(75)
        && chooser.room.take_lowest(RegFile::Vgpr, 1, Span::Throughout).is_some()
    {
        statement.output(Constraint::File(RegFile::Vgpr), I32, false);
    }
    for _ in 0..g.dice.pick(&[0, 1, 1, 1, 2, 2, 3, 5]) {
        if g.dice.percent(8) {
            statement.input(Constraint::Immediate, g.constant(I32));
            continue;
        }
        let is_clobbered = g.dice.percent(15);
        let span = if is_clobbered { Span::Throughout } else { Span::Before };
        let Some((constraint, ty)) = chooser.operand(g, span) else { continue };
        let value = value_for(g, constraint, ty, statement.has_vector_output());
        match constraint {
            Constraint::Physical(reg) if is_clobbered => statement.clobbered_input(reg, value),
            _ => statement.input(constraint, value),
        }
    }
    for _ in 0..g.dice.pick(&[0, 0, 0, 1, 2, 4]) {
        statement.clobber(chooser.clobber(g));
    }
    let is_volatile = g.dice.flip();
    statement.write_probe(g, is_volatile).into_iter().for_each(|result| g.offer(result));
}

/// An empty body with tied operands, which programs use to hide a value or to choose its registers.
fn opaque(g: &mut Generator) {
    let (mut chooser, mut statement) = (Chooser::new(g), Statement::default());
    for _ in 0..g.dice.pick(&[1, 1, 1, 2]) {
        if let Some((constraint, ty)) = chooser.operand(g, Span::Throughout) {
            statement.output(constraint, ty, false);
            statement.tie(value_for(g, constraint, ty, true));
        }
    }
    let is_volatile = g.dice.flip();
    statement.write(g, &"", is_volatile).into_iter().for_each(|result| g.offer(result));
}
