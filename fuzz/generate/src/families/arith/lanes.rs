//! Operations across the lanes of a wave.

use wavecheck_ir::BinaryOp::*;
use wavecheck_ir::CastOp;
use wavecheck_isa::{Features, Opcode, Target, VLane, Wave};

use super::integer::EXTREMES;
use crate::Feature;
use crate::builder::{I1, I32, I64, Operation, Spread, Ty, Value};
use crate::dice::Dice;
use crate::families::{Row, row};
use crate::generator::{Convergence, Generator};

pub const ROWS: &[Row] = &[
    row(Feature::ReadFirstLane, 4, |g| g.allows_convergent(), read_first_lane),
    row(Feature::Ballot, 4, knows_lanes, ballot),
    row(Feature::ReadLane, 3, has_all_lanes, read_lane),
    row(Feature::WriteLane, 2, has_all_lanes, write_lane),
    row(Feature::Dpp, 8, has_all_lanes, dpp),
    row(Feature::LanePermute, 3, has_all_lanes, lds_permute),
    row(Feature::LanePermute, 2, has_all_lanes, swizzle),
    row(Feature::LanePermute, 3, |g| g.has_all_lanes() && has(g, VLane::Permlane16), permute_rows),
    row(Feature::WaveReduction, 4, knows_lanes, reduce),
    row(Feature::WholeWave, 3, |g| knows_lanes(g) && g.plan.has_full_waves(), whole_wave),
];

/// The first LLVM that has more reductions than the unsigned extremes of an `i32`.
const ALL_REDUCTIONS_SINCE: u32 = 22;

fn knows_lanes(g: &Generator) -> bool {
    g.flow().convergence == Convergence::Exact
}

fn has_all_lanes(g: &Generator) -> bool {
    g.has_all_lanes()
}

fn has(g: &Generator, opcode: VLane) -> bool {
    Opcode::from(opcode).exists_on(g.target())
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
    let mask = g.ir.intrinsic("amdgcn.ballot", ty, &[condition]);
    let mut result = Value { spread: Spread::Wave, ..mask };
    if g.dice.percent(40) {
        let (mask, start) = (result, g.operand_or_constant(I32));
        let low = g.ir.cast(CastOp::Trunc, mask, I32);
        result = g.ir.intrinsic("amdgcn.mbcnt.lo", I32, &[low, start]).at_least(Spread::Lane);
        if ty == I64 {
            let high = g.ir.with_constant(LShr, mask, 32);
            let high = g.ir.cast(CastOp::Trunc, high, I32);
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

/// A run of DPP controls, and the targets that have them.
type Controls = (u32, u32, fn(Target) -> bool);

const DPP_CONTROLS: &[Controls] = &[
    (0x000, 0x0ff, |_| true),                                 // quad_perm
    (0x101, 0x10f, |_| true),                                 // row_shl
    (0x111, 0x11f, |_| true),                                 // row_shr
    (0x121, 0x12f, |_| true),                                 // row_ror
    (0x130, 0x130, |target| target.has(Features::WAVE_DPP)),  // wave_shl
    (0x134, 0x134, |target| target.has(Features::WAVE_DPP)),  // wave_rol
    (0x138, 0x138, |target| target.has(Features::WAVE_DPP)),  // wave_shr
    (0x13c, 0x13c, |target| target.has(Features::WAVE_DPP)),  // wave_ror
    (0x140, 0x141, |_| true),                                 // row_mirror, row_half_mirror
    (0x150, 0x15f, |target| target.has(Features::ROW_SHARE)), // row_newbcast, row_share
    (0x160, 0x16f, |target| !target.has(Features::WAVE_DPP)), // row_xmask
];

/// A DPP move, usually with a user that it can fold into. Whether it may depends on the old value,
/// the masks and the bound control.
fn dpp(g: &mut Generator) {
    let source = divergent_operand(g, I32);
    let old = match g.dice.below(4) {
        0 => g.operand(I32),
        _ => Value::i32(g.dice.pick(&[0, 0, 0, 1, u32::MAX, 1 << 31, u32::MAX >> 1])),
    };
    let moved = move_by_dpp(g, old, source);
    offer_with_user(g, moved);
}

fn move_by_dpp(g: &mut Generator, old: Value, source: Value) -> Value {
    let controls = Vec::from_iter(DPP_CONTROLS.iter().filter(|(_, _, exists)| exists(g.target())));
    let &(first, last, _) = g.dice.pick(&controls);
    let [rows, banks] = [(); 2].map(|()| Value::i32(if g.dice.percent(70) { 0xf } else { g.dice.below(16) }));
    let (control, bound) = (Value::i32(g.dice.range(first..=last)), Value::int(I1, g.dice.bits()));
    g.ir.overloaded("amdgcn.update.dpp", &[old, source, control, rows, banks, bound]).at_least(Spread::Lane)
}

/// A reduction over the active lanes. Its last argument chooses how the compiler is to do it.
fn reduce(g: &mut Generator) {
    const STEPS: [&str; 9] = ["umin", "umax", "min", "max", "add", "sub", "and", "or", "xor"];
    let (step, ty) = match g.plan.llvm_major >= ALL_REDUCTIONS_SINCE {
        true => (g.dice.pick(&STEPS), g.dice.pick(&[I32, I32, I64])),
        false => (g.dice.pick(&STEPS[..2]), I32),
    };
    let source = if g.dice.percent(70) { divergent_operand(g, ty) } else { g.operand_or_constant(ty) };
    let total =
        g.ir.overloaded(&format!("amdgcn.wave.reduce.{step}"), &[source, Value::i32(g.dice.below(3))]);
    g.offer(Value { spread: Spread::Wave, ..total });
}

/// A scan or a reduction in whole-wave mode, where inactive lanes take part with a constant.
fn whole_wave(g: &mut Generator) {
    let (own, inactive) = (divergent_operand(g, I32), g.constant(I32));
    let mut value = g.ir.overloaded("amdgcn.set.inactive", &[own, inactive]).at_least(Spread::Lane);
    for _ in 0..g.dice.range(1..=4) {
        let moved = move_by_dpp(g, inactive, value);
        value = g.ir.apply(any_operation(&mut g.dice), value, moved);
    }
    if g.dice.percent(40) {
        value =
            g.ir.overloaded("amdgcn.readlane", &[value, Value::i32(g.dice.below(g.plan.machine.lanes()))]);
    }
    let result = g.ir.overloaded("amdgcn.strict.wwm", &[value]);
    g.offer(result);
}

fn any_operation(dice: &mut Dice) -> Operation {
    match dice.percent(60) {
        true => Operation::Binary(dice.pick(&[Add, Sub, And, Or, Xor, Mul])),
        false => Operation::Intrinsic(dice.pick(&EXTREMES)),
    }
}

fn offer_with_user(g: &mut Generator, moved: Value) {
    let mut result = moved.at_least(Spread::Lane);
    if g.dice.percent(75) {
        let mut operands = [result, g.operand_or_constant(I32)];
        g.dice.shuffle(&mut operands);
        result = g.ir.apply(any_operation(&mut g.dice), operands[0], operands[1]);
    }
    g.offer(result);
}

/// Lanes stay in their own 32, which is as far as some targets reach, and no two write to one.
fn lds_permute(g: &mut Generator) {
    let (name, spread) =
        g.dice.pick(&[("amdgcn.ds.bpermute", Spread::Lane), ("amdgcn.ds.permute", Spread::Wave)]);
    let (id, distance) = (g.local_id(), g.with_spread(spread, |g| g.masked(I32, 31)));
    let lane = g.ir.with_constant(And, id, (g.plan.machine.lanes() - 1).into());
    let other = g.ir.binary(Xor, lane, distance);
    let arguments = [g.ir.with_constant(Shl, other, 2), divergent_operand(g, I32)];
    let result = g.ir.intrinsic(name, I32, &arguments);
    g.offer(result);
}

fn swizzle(g: &mut Generator) {
    const QUAD_MODE: u32 = 0x8000;
    let pattern = if g.dice.flip() { QUAD_MODE | g.dice.below(0x100) } else { g.dice.below(QUAD_MODE) };
    let arguments = [divergent_operand(g, I32), Value::i32(pattern)];
    let result = g.ir.intrinsic("amdgcn.ds.swizzle", I32, &arguments);
    g.offer(result.at_least(Spread::Lane));
}

/// Permutations within 8 lanes, within or across rows of 16, or between halves of a wave.
fn permute_rows(g: &mut Generator) {
    let source = divergent_operand(g, I32);
    let moved = match g.dice.below(4) {
        0 => g.ir.overloaded("amdgcn.mov.dpp8", &[source, Value::i32(g.dice.below(1 << 24))]),
        1 if g.plan.machine.wave == Wave::W64 && has(g, VLane::Permlane64) => {
            g.ir.overloaded("amdgcn.permlane64", &[source])
        }
        _ => {
            let [low, high] = [(); 2].map(|()| g.with_spread(Spread::Wave, |g| g.operand_or_constant(I32)));
            let (name, off) = (g.dice.pick(&["amdgcn.permlane16", "amdgcn.permlanex16"]), Value::zero(I1));
            g.ir.overloaded(name, &[source, source, low, high, off, off])
        }
    };
    offer_with_user(g, moved);
}
