//! Loads from what nothing writes: the input, constant tables and the dispatch packet.

use wavecheck_ir::BinaryOp::{Add, Mul, Sub, Xor};
use wavecheck_ir::{AddrSpace, CastOp, Flags};

use super::{element, memory_type};
use crate::Feature;
use crate::builder::{Access, I8, I16, I32, I64, Spread, Ty, Value};
use crate::families::arith::Bounded;
use crate::generator::Generator;

pub fn load(g: &mut Generator) {
    let (ty, mut base) = (memory_type(g, 64), g.input_base());
    match g.dice.below(6) {
        0 | 1 => {
            let stride = ty.alignment() << g.dice.below(3);
            base = element(g, base, stride, 64);
        }
        2 => {
            let (condition, uniform) = (g.condition(), g.uniform_input());
            let (other, _) = g.input_address(uniform, I32.times(4));
            base = g.ir.select(condition, base, other);
            let (address, align) = g.input_address(base, ty);
            let value = g.ir.load(ty, address, align.min(4));
            return g.offer(value);
        }
        3 => {
            let is_flat = g.plan.allows(Feature::FlatMemory) && g.dice.flip();
            g.note_if(is_flat, Feature::FlatMemory);
            let space = if is_flat { AddrSpace::FLAT } else { AddrSpace::CONSTANT };
            base = g.ir.cast(CastOp::AddrSpaceCast, base, Ty::pointer(space));
        }
        _ => {}
    }
    let (address, align) = g.input_address(base, ty);
    let mut access = Access::plain(if ty.bytes() <= 8 && g.dice.percent(10) { 1 } else { align });
    match g.dice.below(10) {
        0 => access.flags = Flags::VOLATILE,
        1 => access.hints.push("nontemporal"),
        2 => access.hints.push("invariant.load"),
        _ => {}
    }
    let value = g.ir.load_as(ty, address, &access);
    g.offer(value);
}

/// Elements of one array at constant distances from an index, which compilers try to merge into wide loads. A narrow
/// index may wrap, and some distances are 1 only after they have.
pub fn neighbours(g: &mut Generator) {
    let (ty, index_type) = (g.dice.pick(&[I32, I32, I32, I16, I64, I8]), g.dice.pick(&[I8, I8, I16, I32]));
    let (base, wide, limit) = (g.input_base(), g.dice.pick(&[I32, I64, I64]), g.dice.range(100..=254));
    let mut index = Bounded::operand(g, index_type, limit.into());
    if g.dice.percent(25) {
        index = index.shift_left(g, 2);
    }
    let (first, mut sum) = (g.dice.below(3), None);
    let mut distances = Vec::from_iter(first..first + g.dice.range(2..=4));
    if g.dice.flip() {
        let lap = g.dice.pick(&[32, 64, 128]);
        distances.iter_mut().filter(|_| g.dice.flip()).for_each(|distance| *distance += lap);
    }
    for distance in distances {
        let own =
            if distance == 0 { index } else { index.add(g, Bounded::constant(index_type, distance.into())) };
        let own = own.resize(g, wide).value;
        let address = g.ir.index(base, ty.bytes(), own);
        let value = g.ir.load(ty, address, ty.bytes());
        sum = Some(sum.map_or(value, |earlier| g.ir.binary(g.dice.pick(&[Add, Sub, Xor]), earlier, value)));
    }
    sum.into_iter().for_each(|sum| g.offer(sum));
}

pub fn look_up(g: &mut Generator) {
    let ty = g.dice.pick(&[I8, I16, I32, I32, I64]);
    let contents = Value::pattern(ty.times(16), [(); 3].map(|()| g.dice.bits()));
    let table = g.ir.table(contents);
    let address = element(g, table, ty.bytes(), 16);
    let value = g.ir.load(ty, address, ty.bytes());
    g.offer(value);
}

/// Where the workgroup's three sizes are: in the dispatch packet, and among the hidden arguments
/// (AMDGPUUsage, "Code Object V5 Metadata").
const GROUP_SIZES: [(&str, u32); 2] = [("amdgcn.dispatch.ptr", 4), ("amdgcn.implicitarg.ptr", 12)];

/// The thread's number in the grid along one axis.
pub fn position(g: &mut Generator) {
    let (axis, (source, start)) = (g.dice.below(3), g.dice.pick(&GROUP_SIZES));
    let sizes = g.ir.intrinsic(source, Ty::pointer(AddrSpace::CONSTANT), &[]);
    let address = g.ir.offset(sizes, start + 2 * axis);
    let size = g.ir.load(I16, address, 2);
    let [group, item] = ["workgroup", "workitem"].map(|kind| {
        g.ir.intrinsic(&format!("amdgcn.{kind}.id.{}", ["x", "y", "z"][axis as usize]), I32, &[])
    });
    let size = g.ir.resize(size, I32, false);
    let first = g.ir.binary(Mul, group, size);
    let own = g.ir.binary(Add, first, item);
    g.offer(size.at_least(Spread::Lane));
    g.offer(own.at_least(Spread::Lane));
}
