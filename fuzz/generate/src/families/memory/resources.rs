//! Loads and stores through buffer resources and fat pointers.

use wavecheck_ir::BinaryOp::*;
use wavecheck_ir::{AddrSpace, CastOp};
use wavecheck_isa::{Features, Generation, Target};

use crate::buffers::BUFFER_BYTES;
use crate::builder::{I8, I16, I32, I64, Spread, Ty, Value};
use crate::generator::Generator;

/// The first LLVM in which a resource's size is an `i64`.
const SINCE: u32 = 22;
const TYPES: [Ty; 7] = [I8, I16, I32, I32, I16.times(2), I32.times(2), I32.times(4)];

pub(super) fn are_usable(g: &Generator) -> bool {
    g.plan.llvm_major >= SINCE && g.allows_convergent()
}

/// Only the entry point has the whole output.
pub(super) fn can_write(g: &Generator) -> bool {
    are_usable(g) && g.frame.is_entry
}

/// The last dword of a resource that checks byte offsets against its size.
fn raw_flags(target: Target) -> u32 {
    match target.generation() {
        _ if target.has(Features::WIDE_BUFFERS) => 0,
        Generation::Gfx9 => 0x0002_7000,
        Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 0x3102_7000,
    }
}

fn resource(g: &mut Generator, base: Value, bytes: u32) -> Value {
    describe(g, AddrSpace::BUFFER_RESOURCE, base, 0, bytes)
}

/// A resource, or a fat pointer to its start.
fn describe(g: &mut Generator, space: AddrSpace, base: Value, stride: u32, size: u32) -> Value {
    let sizes = [Value::int(I16, stride.into()), Value::int(I64, size.into())];
    let arguments = [base, sizes[0], sizes[1], Value::i32(raw_flags(g.target()))];
    g.ir.intrinsic("amdgcn.make.buffer.rsrc", Ty::pointer(space), &arguments)
}

pub(super) fn of_input(g: &mut Generator) -> Value {
    let base = g.uniform_input();
    resource(g, base, BUFFER_BYTES)
}

/// A fat pointer to the next free bytes of this thread's part of the output.
pub(super) fn fat_output_slot(g: &mut Generator, bytes: u32) -> Value {
    let space = g.dice.pick(&[AddrSpace::BUFFER_RESOURCE, AddrSpace::BUFFER_FAT_POINTER]);
    let start = describe(g, space, g.frame.buffers.output, 0, BUFFER_BYTES);
    let start = g.ir.cast(CastOp::AddrSpaceCast, start, Ty::pointer(AddrSpace::BUFFER_FAT_POINTER));
    let offset = g.output_slot_offset(bytes);
    g.ir.index(start, 1, offset)
}

/// Reads a field of a record. It is in range however the target counts the size.
pub(super) fn load_field(g: &mut Generator) {
    let (ty, base, stride) = (g.dice.pick(&TYPES), g.uniform_input(), g.dice.pick(&[16, 32, 48, 64]));
    let index = if g.dice.percent(15) { Value::i32(g.dice.below(3)) } else { g.masked(I32, 255) };
    let offset = match g.dice.flip() {
        true => Value::i32(g.dice.below(stride / ty.bytes()) * ty.bytes()),
        false => g.masked(I32, 16 - ty.bytes()),
    };
    let (resource, zero) =
        (describe(g, AddrSpace::BUFFER_RESOURCE, base, stride, BUFFER_BYTES), Value::i32(0));
    let value = g.ir.intrinsic("amdgcn.struct.ptr.buffer.load", ty, &[resource, index, offset, zero, zero]);
    g.offer(value.at_least(Spread::Lane));
}

/// `place` is the resource, each lane's offset and the scalar offset.
fn read(g: &mut Generator, ty: Ty, [resource, offset, scalar]: [Value; 3]) -> Value {
    g.ir.intrinsic("amdgcn.raw.ptr.buffer.load", ty, &[resource, offset, scalar, Value::i32(0)])
        .at_least(Spread::Lane)
}

/// Reads the input. Either some lanes are past the resource's end and get zero, or there is a scalar
/// offset, which targets count differently in that check.
pub(super) fn load(g: &mut Generator) {
    let (ty, base, is_clipped) = (g.dice.pick(&TYPES), g.uniform_input(), g.dice.flip());
    let aligned = |g: &mut Generator| g.masked(I32, 0x3ff & !(ty.bytes() - 1));
    let (varying, start) = (aligned(g), g.dice.pick(&[0, 16, 64, 4080, 4096, 8208]));
    let offset = g.ir.with_constant(Add, varying, start.into());
    let scalar = match g.dice.below(3) {
        _ if is_clipped => Value::i32(0),
        0 => Value::i32(g.dice.pick(&[0, 16, 64, 4096])),
        _ => g.with_spread(Spread::Wave, aligned),
    };
    let resource = resource(g, base, if is_clipped { start + 0x200 } else { BUFFER_BYTES });
    let value = read(g, ty, [resource, offset, scalar]);
    g.offer(value);
}

/// Adds a value to a slot of the kernel's output.
pub(super) fn accumulate(g: &mut Generator) {
    let ty = g.dice.pick(&TYPES);
    let (value, offset) = (g.operand(ty), g.output_slot_offset(ty.bytes()));
    let place @ [resource, _, zero] =
        [resource(g, g.frame.buffers.output, BUFFER_BYTES), offset, Value::i32(0)];
    let old = read(g, ty, place);
    let sum = g.ir.binary(Add, old, value);
    g.ir.intrinsic_all("amdgcn.raw.ptr.buffer.store", &[], &[sum, resource, offset, zero, zero]);
}
