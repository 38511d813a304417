//! Mutations that put control flow, register pressure and asm round a function's own code.

use wavecheck_ir::BinaryOp::{Add, And};
use wavecheck_ir::IntPredicate::{Eq, Ult};
use wavecheck_ir::{self as ir, Function, InstId, Module, Op};

use super::intrinsics::family_of;
use super::site::{Site, close, free_operands, is_regular, number_type, replace_in};
use crate::buffers::lane_id;
use crate::builder::{FLOAT, I32, I64, Spread, Value};
use crate::families::{Place, hold_across, probes};
use crate::generator::Generator;

/// The most instructions that go into one branch or loop.
const MAX_RUN: usize = 8;

/// Whether an instruction means the same whichever lanes run it together.
fn is_movable(module: &Module, function: &Function, id: InstId) -> bool {
    let inst = &function[id];
    !inst.op.is_terminator() && (!matches!(inst.op, Op::Call(_)) || family_of(module, inst).is_some())
}

/// Opens the function before some instructions in a row that can move. It gives them, and all the others.
fn open_run(g: &mut Generator, site: &Site) -> Option<[Vec<InstId>; 2]> {
    let mut others = Vec::from_iter(g.ir.module[site.function].insts());
    let (rest, most) = (site.open_before(g, is_movable)?, 1 + g.dice.index(MAX_RUN));
    let module = &g.ir.module;
    let run = rest.into_iter().take(most).take_while(|&id| is_movable(module, &module[site.function], id));
    let run = Vec::from_iter(run);
    others.retain(|id| !run.contains(id));
    Some([run, others])
}

/// A number from 0 to `mask`: mostly from the lane's own, and else from any value in scope.
fn lane_bits(g: &mut Generator, mask: u32) -> Value {
    if g.dice.percent(30) {
        return g.masked(I32, mask);
    }
    let lane = lane_id(&mut g.ir);
    g.ir.with_constant(And, lane, mask.into())
}

/// Only some lanes run the instructions. The others get constants for their results.
pub fn in_branch(g: &mut Generator, site: &Site) -> Option<()> {
    let [run, others] = open_run(g, site)?;
    let (module, function) = (&g.ir.module, &g.ir.module[site.function]);
    let is_used =
        |id: &&InstId| others.iter().any(|&other| function[other].op.operands().contains(&(**id).into()));
    let result = |&id: &InstId| {
        let ty = number_type(module, function, id.into()).filter(|ty| ty.element_bits() <= 64)?;
        Some(Value::new(ty, id, Spread::Lane))
    };
    let Some(results) = run.iter().filter(is_used).map(result).collect::<Option<Vec<_>>>() else {
        close(g);
        return None;
    };
    let bits = lane_bits(g, 3);
    let (skips, before) = (g.ir.compare(Eq, bits, Value::i32(1)), g.ir.block());
    let [inside, after] = [(); 2].map(|()| g.ir.new_block());
    g.ir.branch(skips, after, inside);
    g.ir.start_block(inside);
    g.ir.resume(run.len());
    g.ir.jump(after);
    g.ir.start_block(after);
    for result in results {
        let (phi, otherwise) = (g.ir.phi(result.ty, Spread::Lane), g.constant(result.ty));
        g.ir.add_incoming(phi, otherwise, before);
        g.ir.add_incoming(phi, result, inside);
        let [old, new] = [result, phi].map(|value| g.ir.operand(value));
        replace_in(g.ir.function(), &others, old, new);
    }
    close(g);
    Some(())
}

/// Each lane runs the instructions up to four times. One of their results takes an operand's place in the next trip.
pub fn in_loop(g: &mut Generator, site: &Site) -> Option<()> {
    let [run, _] = open_run(g, site)?;
    let (module, function) = (&g.ir.module, &g.ir.module[site.function]);
    let is_outer =
        |value: ir::Value| value.as_const().is_none() && value.as_inst().is_none_or(|id| !run.contains(&id));
    let operands = Vec::from_iter(run.iter().flat_map(|&id| free_operands(module, function, id)));
    let pairs = operands.iter().filter(|(_, value, _)| is_outer(*value)).filter_map(|&(_, first, ty)| {
        let next = *run.iter().rfind(|&&id| number_type(module, function, id.into()) == Some(ty))?;
        Some([first, next.into()].map(|value| Value::new(ty, value, Spread::Lane)))
    });
    let carried = g.dice.among(pairs);

    let (more_trips, before) = (lane_bits(g, 3), g.ir.block());
    let [body, after] = [(); 2].map(|()| g.ir.new_block());
    g.ir.jump(body);
    g.ir.start_block(body);
    let trip = g.ir.phi(I32, Spread::Lane);
    if let Some([first, next]) = carried {
        let phi = g.ir.phi(first.ty, Spread::Lane);
        g.ir.add_incoming(phi, first, before);
        g.ir.add_incoming(phi, next, body);
        let [old, new] = [first, phi].map(|value| g.ir.operand(value));
        replace_in(g.ir.function(), &run, old, new);
    }
    g.ir.resume(run.len());
    let (next_trip, goes_on) = (g.ir.with_constant(Add, trip, 1), g.ir.compare(Ult, trip, more_trips));
    g.ir.add_incoming(trip, Value::i32(0), before);
    g.ir.add_incoming(trip, next_trip, body);
    g.ir.branch(goes_on, body, after);
    g.ir.start_block(after);
    close(g);
    Some(())
}

/// Keeps about as many values live as there are registers, across some of a block.
pub fn under_pressure(g: &mut Generator, site: &Site) -> Option<()> {
    let rest = site.open_before(g, |_, function, id| !function[id].op.is_terminator())?;
    let count = g.dice.range(1..=rest.len() as u32 - 1) as usize;
    hold_across(g, |g| g.ir.resume(count));
    close(g);
    Some(())
}

/// Sends a value through a pin, or through asm that ties it.
pub fn route(g: &mut Generator, site: &Site) -> Option<()> {
    let opened = site.open_after(g, |_, _, ty| is_regular(ty) && ty.bits() >= 32)?;
    let value = opened.value;
    let new = match g.dice.flip() {
        true => Some(Place::choose(g, value.ty.dwords()).pin(g, value)),
        false => probes::tied(g, value),
    };
    opened.close(g, new)
}

/// Makes a uniform value divergent or, where all lanes have come the same way, a divergent one uniform.
pub fn uniformity(g: &mut Generator, site: &Site) -> Option<()> {
    let opened = site.open_after(g, |_, _, ty| is_regular(ty))?;
    let value = opened.value;
    let new = if value.spread < Spread::Lane {
        let (lane, other) = (lane_id(&mut g.ir), g.constant(value.ty));
        let is_low = g.ir.compare(Ult, lane, Value::i32(g.dice.range(1..=24)));
        Some(g.ir.select(is_low, value, other))
    } else {
        let is_first_block = g.ir.block() == g.ir.function().entry();
        (is_first_block && [I32, I64, FLOAT].contains(&value.ty)).then(|| g.ir.read_first_lane(value))
    };
    opened.close(g, new)
}

/// Generated statements, which start from one of the function's values.
pub fn statements(g: &mut Generator, site: &Site) -> Option<()> {
    let opened = site.open_after(g, |_, _, ty| is_regular(ty))?;
    g.offer(opened.value);
    g.statements(1..=3);
    let new = if g.dice.flip() { g.operand(opened.value.ty) } else { opened.value };
    opened.close(g, Some(new))
}
