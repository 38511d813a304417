//! Atomics and fences, in every ordering and scope.

use wavecheck_ir::BinaryOp::Or;
use wavecheck_ir::Ordering::{self, AcqRel, Acquire, Monotonic, Release, SeqCst, Unordered};
use wavecheck_ir::{AddrSpace, Atomic, CastOp, Flags, RmwOp};

use crate::Feature;
use crate::buffers::{BUFFER_BYTES, SHARED_BYTES};
use crate::builder::{Access, BFLOAT, DOUBLE, FLOAT, HALF, I8, I16, I32, I64, Ty, Value};
use crate::generator::Generator;

pub const OF_LOADS: [Ordering; 4] = [Unordered, Monotonic, Acquire, SeqCst];
pub const OF_STORES: [Ordering; 4] = [Unordered, Monotonic, Release, SeqCst];
pub const OF_UPDATES: [Ordering; 6] = [Monotonic, Monotonic, Acquire, Release, AcqRel, SeqCst];
pub const OF_FENCES: [Ordering; 4] = [Acquire, Release, AcqRel, SeqCst];

/// The scopes of AMDGPUUsage's "Memory Scopes", each with the first LLVM that has it. The empty one is the system.
const SCOPES: [(&str, u32); 8] = [
    ("", 19),
    ("agent", 19),
    ("agent", 19),
    ("workgroup", 19),
    ("workgroup", 19),
    ("wavefront", 19),
    ("singlethread", 19),
    ("cluster", 22),
];

/// Operations whose order does not matter.
const COMMUTING: [RmwOp; 8] =
    [RmwOp::Add, RmwOp::Sub, RmwOp::And, RmwOp::Or, RmwOp::Xor, RmwOp::Max, RmwOp::Min, RmwOp::UMax];
/// What buffers have no instruction for, and LLVM no expansion.
const NOT_IN_BUFFERS: [RmwOp; 8] = {
    use RmwOp::*;
    [Nand, UIncWrap, UDecWrap, USubCond, USubSat, FSub, FMaximum, FMinimum]
};
/// Promises about the memory, on which it depends whether an atomic is one instruction or a loop.
const HINTS: [&str; 3] =
    ["amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory", "amdgpu.ignore.denormal.mode"];

/// The first LLVM that has an operation.
fn since(op: RmwOp) -> u32 {
    match op {
        RmwOp::USubCond | RmwOp::USubSat => 20,
        RmwOp::FMaximum | RmwOp::FMinimum => 21,
        _ => 19,
    }
}

/// One of these orderings, in any scope.
pub fn any_atomic(g: &mut Generator, orderings: &[Ordering]) -> Atomic {
    let (scope, since) = g.dice.pick(&SCOPES);
    let scope = match if g.plan.llvm_major >= since { scope } else { "agent" } {
        scope if g.dice.percent(80) => scope.into(),
        "" => "one-as".into(),
        scope => format!("{scope}-one-as").into(),
    };
    Atomic { ordering: g.dice.pick(orderings), scope }
}

/// Any update of integers or of floats that this memory takes.
pub fn any_update(g: &mut Generator, is_float: bool, is_buffer: bool) -> RmwOp {
    let suits = |op: &RmwOp| {
        op.is_float() == is_float
            && since(*op) <= g.plan.llvm_major
            && !(is_buffer && NOT_IN_BUFFERS.contains(op))
    };
    g.dice.pick(&Vec::from_iter(RmwOp::ALL.iter().copied().filter(suits)))
}

/// A type for an atomic access through a pointer.
pub fn any_type(g: &mut Generator, pointer: Value) -> Ty {
    let (wide, narrow) =
        ([I32, I32, I32, I64, I64, FLOAT, FLOAT, DOUBLE], [I16, I8, HALF, HALF.times(2), BFLOAT.times(2)]);
    match g.dice.pick(&narrow) {
        _ if is_fat(pointer) || g.dice.percent(65) => g.dice.pick(&wide),
        ty if ty.element() == BFLOAT && !g.plan.allows(Feature::BFloat) => HALF.times(2),
        ty => ty,
    }
}

pub fn is_fat(pointer: Value) -> bool {
    pointer.ty == Ty::pointer(AddrSpace::BUFFER_FAT_POINTER)
}

fn access(g: &mut Generator, ty: Ty, orderings: &[Ordering]) -> Access {
    Access { atomic: Some(any_atomic(g, orderings)), ..Access::plain(ty.bytes()) }
}

fn update(g: &mut Generator, op: RmwOp, address: Value, operand: Value) -> Value {
    let hints =
        HINTS[..if op == RmwOp::FAdd { 3 } else { 2 }].iter().copied().filter(|_| g.dice.flip()).collect();
    let access = Access { hints, ..access(g, operand.ty, &OF_UPDATES) };
    g.ir.update(op, address, operand, &access)
}

/// An atomic that no other thread contends for, so that its result is known.
pub fn own(g: &mut Generator, ty: Ty, address: Value) {
    g.note(Feature::Atomic);
    g.note_if(address.ty == Ty::pointer(AddrSpace::PRIVATE), Feature::StackAtomic);
    match g.dice.below(8) {
        0 if !ty.is_vector() => {
            let access = access(g, ty, &OF_LOADS);
            let value = g.ir.load_as(ty, address, &access);
            g.offer(value);
        }
        1 | 2 if !ty.is_vector() => {
            let (value, access) = (g.operand_or_constant(ty), access(g, ty, &OF_STORES));
            g.ir.store_as(value, address, &access);
        }
        _ if ty.is_float() => float_update(g, ty, address),
        3 | 4 => compare_exchange(g, ty, address),
        _ => {
            let (op, value) = (any_update(g, false, is_fat(address)), g.operand_or_constant(ty));
            let old = update(g, op, address, value);
            if g.dice.percent(75) {
                g.offer(old);
            }
        }
    }
}

/// No AMDGPU target fails a weak one by chance.
fn compare_exchange(g: &mut Generator, ty: Ty, address: Value) {
    let expected = if g.dice.flip() { g.ir.load(ty, address, ty.bytes()) } else { g.steering(ty) };
    let (new, flags) = (g.operand_or_constant(ty), g.dice.pick(&[Flags::empty(), Flags::WEAK]));
    let (access, failure) = (Access { flags, ..access(g, ty, &OF_UPDATES) }, g.dice.pick(&OF_LOADS[1..]));
    let results = g.ir.compare_exchange(address, [expected, new], &access, failure);
    results.into_iter().for_each(|result| g.offer(result));
}

/// Both numbers are small and odd, so that nothing is rounded or flushed, and no zero has two signs.
fn float_update(g: &mut Generator, ty: Ty, address: Value) {
    g.note(Feature::FloatAtomic);
    let [first, operand] = [(); 2].map(|()| {
        let bits = g.masked(I16.times(ty.len), 63);
        let odd = g.ir.with_constant(Or, bits, 1);
        g.ir.cast(CastOp::SIToFP, odd, ty)
    });
    g.ir.store(first, address, ty.bytes());
    let op = if g.dice.flip() { RmwOp::FAdd } else { any_update(g, true, is_fat(address)) };
    let old = update(g, op, address, operand);
    if g.dice.flip() {
        g.offer(old);
    }
}

/// An atomic on an address that threads share. Each address has one operation and type.
pub fn shared(g: &mut Generator) {
    const BYTES_EACH: u32 = SHARED_BYTES / COMMUTING.len() as u32 / 2;
    let (operation, is_wide) = (g.dice.index(COMMUTING.len()), g.dice.percent(25));
    let ty = if is_wide { I64 } else { I32 };
    let start = BUFFER_BYTES - SHARED_BYTES + (2 * operation as u32 + u32::from(is_wide)) * BYTES_EACH;
    let mut address = g.ir.offset(g.frame.buffers.output, start);
    if g.dice.percent(30) {
        let index = g.masked(I32, BYTES_EACH / 8 - 1);
        address = g.ir.index(address, ty.bytes(), index);
    }
    let atomic =
        Atomic { ordering: g.dice.pick(&OF_UPDATES), scope: g.dice.pick(&["agent", "agent", ""]).into() };
    let (value, hints) = (g.operand(ty), HINTS[..g.dice.index(3)].into());
    let access = Access { atomic: Some(atomic), hints, ..Access::plain(ty.bytes()) };
    g.ir.update(COMMUTING[operation], address, value, &access);
}

pub fn fence(g: &mut Generator) {
    let atomic = any_atomic(g, &OF_FENCES);
    g.ir.fence(atomic);
}
