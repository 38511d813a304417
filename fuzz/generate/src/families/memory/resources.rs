//! Raw loads and stores through buffer resources.

use wavecheck_isa::{Features, Generation, Target};

use crate::buffers::BUFFER_BYTES;
use crate::generator::Generator;
use crate::text::{I8, I16, I32, I64, Space, Spread, Ty, Value};

/// The first LLVM in which a resource's size is an `i64`.
const SINCE: u32 = 22;
const TYPES: [Ty; 7] = [I8, I16, I32, I32, I16.times(2), I32.times(2), I32.times(4)];

pub(super) fn are_usable(g: &Generator) -> bool {
    g.plan.llvm_major >= SINCE && g.allows_convergent()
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
    let arguments =
        [base, Value::zero(I16), Value::int(I64, bytes.into()), Value::i32(raw_flags(g.target()))];
    g.ir.intrinsic("amdgcn.make.buffer.rsrc.p8.p1", Ty::pointer(Space::Resource), &arguments)
}

/// `place` is the resource, each lane's offset and the scalar offset.
fn read(g: &mut Generator, ty: Ty, [resource, offset, scalar]: [Value; 3]) -> Value {
    let name = format_args!("amdgcn.raw.ptr.buffer.load.{}", ty.mangled());
    g.ir.intrinsic(name, ty, &[resource, offset, scalar, Value::i32(0)]).at_least(Spread::Lane)
}

/// Reads the input. Either some lanes are past the resource's end and get zero, or there is a scalar
/// offset, which targets count differently in that check.
pub(super) fn load(g: &mut Generator) {
    let (ty, base, is_clipped) = (g.dice.pick(&TYPES), g.uniform_input(), g.dice.flip());
    let aligned = |g: &mut Generator| g.masked(I32, 0x3ff & !(ty.bytes() - 1));
    let (varying, start) = (aligned(g), g.dice.pick(&[0, 16, 64, 4080, 4096, 8208]));
    let offset = g.ir.with_constant("add", varying, start.into());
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
    let sum = g.ir.binary("add", old, value);
    let name = format_args!("amdgcn.raw.ptr.buffer.store.{}", ty.mangled());
    g.ir.intrinsic_all(name, &[], &[sum, resource, offset, zero, zero]);
}
