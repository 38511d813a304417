//! Operations across the lanes of a wave.

use crate::Feature;
use crate::families::{Row, row};
use crate::generator::{Convergence, Generator};
use crate::text::{I32, I64, Spread, Ty, Value};

pub const ROWS: &[Row] = &[
    row(Feature::ReadFirstLane, 4, |g| g.allows_convergent(), read_first_lane),
    row(Feature::Ballot, 4, knows_lanes, ballot),
    row(Feature::ReadLane, 3, has_all_lanes, read_lane),
    row(Feature::WriteLane, 2, has_all_lanes, write_lane),
];

fn knows_lanes(g: &Generator) -> bool {
    g.flow().convergence == Convergence::Exact
}

fn has_all_lanes(g: &Generator) -> bool {
    g.has_all_lanes()
}

fn divergent_operand(g: &mut Generator, ty: Ty) -> Value {
    g.with_spread(Spread::Lane, |g| g.steering(ty))
}

fn read_first_lane(g: &mut Generator) {
    let ty = g.dice.pick(&[I32, I32, I64]);
    let value = if knows_lanes(g) { divergent_operand(g, ty) } else { g.uniform_operand(ty) };
    let result = g.ir.read_first_lane(value);
    g.offer(result);
}

/// A mask of lanes, or each lane's rank among them.
fn ballot(g: &mut Generator) {
    let (ty, condition) =
        (Ty::int(g.plan.machine.lanes()), g.with_spread(Spread::Lane, Generator::condition));
    let mask = g.ir.intrinsic(format_args!("amdgcn.ballot.{ty}"), ty, &[condition]);
    let mut result = Value { spread: Spread::Wave, ..mask };
    if g.dice.percent(40) {
        let (mask, start) = (result, g.operand_or_constant(I32));
        let low = g.ir.cast("trunc", mask, I32);
        result = g.ir.intrinsic("amdgcn.mbcnt.lo", I32, &[low, start]).at_least(Spread::Lane);
        if ty == I64 {
            let high = g.ir.with_constant("lshr", mask, 32);
            let high = g.ir.cast("trunc", high, I32);
            result = g.ir.intrinsic("amdgcn.mbcnt.hi", I32, &[high, result]);
        }
    }
    g.offer(result);
}

fn lane_index(g: &mut Generator) -> Value {
    let lanes = g.plan.machine.lanes();
    if g.dice.flip() {
        Value::i32(g.dice.below(lanes))
    } else {
        g.with_spread(Spread::Wave, |g| g.masked(I32, lanes - 1))
    }
}

fn read_lane(g: &mut Generator) {
    let arguments = [divergent_operand(g, I32), lane_index(g)];
    let result = g.ir.overloaded("amdgcn.readlane", &arguments);
    g.offer(Value { spread: Spread::Wave, ..result });
}

fn write_lane(g: &mut Generator) {
    let arguments = [g.uniform_operand(I32), lane_index(g), g.operand(I32)];
    let result = g.ir.overloaded("amdgcn.writelane", &arguments);
    g.offer(result.at_least(Spread::Lane));
}
