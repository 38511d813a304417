//! The `pins` profile: requests to keep a value in given registers.

use wavecheck_isa::RegFile;

use super::cfg::region::{self, Variable, can_loop};
use super::{Row, always, can_nest, cfg, row};
use crate::Feature;
use crate::builder::{I32, Spread, Ty, Value};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Pin, 5, always, any_value),
    row(Feature::PinLoad, 3, always, loaded),
    row(Feature::PinAssembled, 2, always, assembled),
    row(Feature::PinSliced, 2, always, sliced),
    row(Feature::PinReassigned, 3, can_nest, reassigned),
    row(Feature::PinTakeover, 2, always, takeover),
    row(Feature::PinCarried, 3, can_loop, carried),
];

/// Where a pin asks for its value to be. The registers need not exist.
#[derive(Clone, Copy)]
pub struct Place {
    file: RegFile,
    first: u32,
}

impl Place {
    /// Usually the registers after the last pin's, and sometimes ones that cannot be granted.
    pub fn choose(g: &mut Generator, dwords: u32) -> Self {
        let attributes = g.frame.attributes;
        let wants_agprs = g.dice.percent(if attributes.ceiling(RegFile::Agpr) >= dwords { 40 } else { 4 });
        let file = if wants_agprs { RegFile::Agpr } else { RegFile::Vgpr };
        let (ceiling, addressable) = (attributes.ceiling(file), u32::from(g.target().addressable(file)));
        let last_end = g.frame.next_pin[usize::from(wants_agprs)];
        let (first, oddity) = match g.dice.below(30) {
            0 | 1 => (last_end.saturating_sub(g.dice.range(1..=4)) & !1, Some(Feature::PinOverlapping)),
            2 if dwords > 1 => (last_end | 1, Some(Feature::PinMisaligned)),
            3 => (addressable.saturating_sub(g.dice.below(dwords)), Some(Feature::PinOutOfRange)),
            4 | 5 => (g.dice.below(addressable.max(1)) & !1, None),
            6 if addressable > 256 => (256 * g.dice.range(1..=3) - dwords / 4 * 2, None),
            7 => (ceiling.saturating_sub(dwords) & !1, None),
            _ => {
                let next = (last_end + g.dice.pick(&[0, 0, 2, 8])).next_multiple_of(2);
                (if next + dwords <= ceiling { next } else { 0 }, None)
            }
        };
        oddity.into_iter().for_each(|feature| g.note(feature));
        g.note_if(wants_agprs, Feature::PinAgpr);
        g.note_if(first + dwords > 256 && first + dwords <= addressable, Feature::HighVgprs);
        g.frame.next_pin[usize::from(wants_agprs)] = first + dwords;
        Self { file, first }
    }

    /// Pins a value of whole dwords. The result is in a vector register, so it counts as divergent.
    pub fn pin(self, g: &mut Generator, value: Value) -> Value {
        g.note(Feature::Pin);
        let name = if self.file == RegFile::Agpr { "amdgcn.pin.agpr" } else { "amdgcn.pin.vgpr" };
        g.ir.overloaded(name, &[value, Value::i32(self.first)]).at_least(Spread::Lane)
    }

    fn plus(self, dwords: u32) -> Self {
        Self { first: self.first + dwords, ..self }
    }
}

fn pinnable_type(g: &mut Generator) -> Ty {
    let dwords = g.tuple_dwords(g.frame.attributes.ceiling(RegFile::Vgpr) / 2);
    g.type_of_dwords(dwords)
}

fn pin_and_offer(g: &mut Generator, value: Value) {
    let pinned = Place::choose(g, value.ty.dwords()).pin(g, value);
    g.offer(pinned);
}

fn any_value(g: &mut Generator) {
    let ty = pinnable_type(g);
    let value = if g.dice.percent(10) { g.constant(ty) } else { g.operand(ty) };
    pin_and_offer(g, value);
}

fn loaded(g: &mut Generator) {
    let ty = pinnable_type(g);
    let value = g.load_input(ty);
    pin_and_offer(g, value);
}

/// A tuple whose halves come from two loads.
fn assembled(g: &mut Generator) {
    let half = I32.times(g.dice.pick(&[2, 2, 4, 4, 8]));
    let (low, high) = (g.load_input(half), g.load_input(half));
    let whole = g.ir.shuffle(low, high, 0..2 * half.len);
    pin_and_offer(g, whole);
}

/// The parts of one wide load, pinned in order, in reverse or apart.
fn sliced(g: &mut Generator) {
    let (len, parts) = (g.dice.pick(&[1, 2, 2, 4, 4]), g.dice.pick(&[2, 2, 4]));
    let (whole, place) = (g.load_input(I32.times(len * parts)), Place::choose(g, len * parts));
    let order = g.dice.below(4);
    for part in 0..parts {
        let place = match order {
            0 => Place::choose(g, len),
            1 => place.plus((parts - 1 - part) * len),
            _ => place.plus(part * len),
        };
        let slice = g.ir.slice(whole, part * len, len);
        let pinned = place.pin(g, slice);
        g.offer(pinned);
    }
}

/// A variable that is pinned at each assignment.
fn reassigned(g: &mut Generator) {
    let ty = pinnable_type(g);
    let (place, first) = (Place::choose(g, ty.dwords()), g.operand(ty));
    let mut value = place.pin(g, first);
    for _ in 0..g.dice.range(1..=3) {
        g.statements(0..=1);
        let next = cfg::combine(g, value);
        value = place.pin(g, next);
    }
    g.offer(value);
}

/// Two values that each take over half of a tuple once they are computed from that half.
fn takeover(g: &mut Generator) {
    let len = g.dice.pick(&[2, 2, 4, 8]);
    let (place, whole) = (Place::choose(g, 2 * len), g.operand(I32.times(2 * len)));
    let (occupant, first) = (place.pin(g, whole), g.dice.pick(&[0, len]));
    for start in [first, len - first] {
        let half = g.ir.slice(occupant, start, len);
        let next = cfg::combine(g, half);
        let pinned = place.plus(start).pin(g, next);
        g.offer(pinned);
    }
}

fn carried(g: &mut Generator) {
    let ty = pinnable_type(g);
    let (place, first) = (Place::choose(g, ty.dwords()), g.operand_or_constant(ty));
    let first = if g.dice.percent(80) { place.pin(g, first) } else { first };
    let last = carry(g, place, first, 2);
    g.offer(last);
}

/// Carries a pinned variable round up to `depth` nested loops.
fn carry(g: &mut Generator, place: Place, value: Value, depth: u32) -> Value {
    let (graph, branching) = (cfg::pick_graph(g, &cfg::LOOPS), cfg::pick_branching(g, g.spread));
    let variable = Variable { value, spread: Spread::Lane, is_owed: true };
    let mut body = |g: &mut Generator, variables: &mut [Variable]| {
        g.statements(0..=1);
        let old = variables[0].value;
        variables[0].value = if depth > 1 && can_loop(g) && g.dice.percent(30) {
            carry(g, place, old, depth - 1)
        } else {
            let next = cfg::combine(g, old);
            place.pin(g, next)
        };
    };
    region::write(g, &graph, branching, &[variable], &mut body)[0]
}
