//! Reading the input buffer and writing the output buffer.
//!
//! Nothing writes the input. Each thread has a part of the output to itself, and the end of the
//! output is shared, for atomics that commute. A thread's part ends in its *sink*, which nothing reads. That
//! takes the results which the IR does not fix to the bit, so that they cannot steer anything.
//!
//! A mutant has no such buffers. Probes give it inputs, and keep its outputs.

use wavecheck_ir::AddrSpace;
use wavecheck_ir::BinaryOp::*;

use crate::builder::{Builder, I1, I8, I32, Spread, Ty, Value};
use crate::families::probes;
use crate::generator::Generator;
use crate::plan::{Entry, Plan};

/// The size of each buffer.
pub const BUFFER_BYTES: u32 = 64 << 10;
/// The size of the shared end of the output.
pub const SHARED_BYTES: u32 = 1 << 10;
/// The size of a thread's sink, and of the widest value that goes there.
const SINK_BYTES: u32 = 48;
const MAX_SUNK_BYTES: u32 = 16;
/// The distance between neighbouring threads' inputs.
const INPUT_STRIDE: u32 = 128;
/// How far past its start a thread usually reads. Further offsets need more than an immediate.
const NEAR_BYTES: u32 = 1 << 10;
const FAR_BYTES: u32 = 16 << 10;

const _: () = assert!(Plan::MAX_THREADS * INPUT_STRIDE + 2 * FAR_BYTES <= BUFFER_BYTES);

/// A function's pointers to the buffers, and the values derived from them on first use.
pub struct Buffers {
    pub input: Value,
    /// In the kernel, the whole output. In other functions, this thread's part.
    pub output: Value,
    derived: [Option<Value>; Derived::COUNT],
}

#[derive(Clone, Copy)]
enum Derived {
    LocalId,
    GlobalId,
    UniformInput,
    OwnInput,
    OwnOutput,
}

impl Derived {
    const COUNT: usize = Self::OwnOutput as usize + 1;
}

impl Default for Buffers {
    fn default() -> Self {
        let none = Value::poison(Ty::pointer(AddrSpace::GLOBAL));
        Self { input: none, output: none, derived: [None; Derived::COUNT] }
    }
}

/// The thread's number within its wave, of either size.
pub fn lane_id(ir: &mut Builder) -> Value {
    let steps = ["amdgcn.mbcnt.lo", "amdgcn.mbcnt.hi"].into_iter();
    steps
        .fold(Value::i32(0), |sum, name| ir.intrinsic(name, I32, &[Value::i32(u32::MAX), sum]))
        .at_least(Spread::Lane)
}

impl Generator<'_, '_> {
    fn derived(&mut self, which: Derived, define: impl FnOnce(&mut Self) -> Value) -> Value {
        let value = self.frame.buffers.derived[which as usize].unwrap_or_else(|| define(self));
        *self.frame.buffers.derived[which as usize].insert(value)
    }

    /// The thread's number within its workgroup.
    pub fn local_id(&mut self) -> Value {
        let ([width, height, _], is_kernel) = (self.plan.block, self.plan.entry == Entry::Kernel);
        self.derived(Derived::LocalId, |g| {
            g.ir.in_prologue(|ir| {
                if !is_kernel {
                    return lane_id(ir);
                }
                let x = ir.intrinsic("amdgcn.workitem.id.x", I32, &[]).at_least(Spread::Lane);
                if height == 1 {
                    return x;
                }
                let y = ir.intrinsic("amdgcn.workitem.id.y", I32, &[]);
                let row = ir.with_constant(Mul, y, width.into());
                ir.binary(Add, row, x)
            })
        })
    }

    fn global_id(&mut self) -> Value {
        let (local, threads) = (self.local_id(), self.plan.threads());
        if self.plan.groups == 1 {
            return local;
        }
        self.derived(Derived::GlobalId, |g| {
            g.ir.in_prologue(|ir| {
                let group = ir.intrinsic("amdgcn.workgroup.id.x", I32, &[]);
                let first = ir.with_constant(Mul, group, threads.into());
                ir.binary(Add, first, local)
            })
        })
    }

    /// The start of the input, as a uniform pointer.
    pub fn uniform_input(&mut self) -> Value {
        match self.frame.buffers.input {
            input if input.spread <= Spread::Wave => input,
            input => {
                self.derived(Derived::UniformInput, |g| g.ir.in_prologue(|ir| ir.read_first_lane(input)))
            }
        }
    }

    /// A pointer within the spread limit, from which `FAR_BYTES` twice over can be read.
    pub fn input_base(&mut self) -> Value {
        if self.spread <= Spread::Wave {
            return self.uniform_input();
        }
        self.derived(Derived::OwnInput, |g| {
            let (input, id) = (g.frame.buffers.input, g.global_id());
            g.ir.in_prologue(|ir| ir.index(input, INPUT_STRIDE, id))
        })
    }

    /// The start of this thread's part of the output.
    pub fn own_output(&mut self) -> Value {
        let (output, stride) = (self.frame.buffers.output, self.output_stride());
        if !self.frame.is_entry {
            return output;
        }
        self.derived(Derived::OwnOutput, |g| {
            let id = g.global_id();
            g.ir.in_prologue(|ir| ir.index(output, stride, id))
        })
    }

    fn output_stride(&self) -> u32 {
        (BUFFER_BYTES - SHARED_BYTES) / (self.plan.threads() * self.plan.groups) / 16 * 16
    }

    /// The bytes of a thread's part before its sink.
    fn output_room(&self) -> u32 {
        self.output_stride() - SINK_BYTES
    }

    /// A pointer at a random distance past `base`, and its alignment.
    pub fn input_address(&mut self, base: Value, ty: Ty) -> (Value, u32) {
        let align = if self.dice.percent(80) { ty.alignment() } else { ty.alignment().min(4) };
        let reach = self.dice.pick(&[64, 64, NEAR_BYTES, NEAR_BYTES, NEAR_BYTES, FAR_BYTES]);
        (self.ir.offset(base, self.dice.below(reach) / align * align), align)
    }

    /// A new value read from the input. `ty` is not `i1`.
    pub fn load_input(&mut self, ty: Ty) -> Value {
        if self.plan.entry == Entry::Mutant {
            return probes::input(self, ty);
        }
        let base = self.input_base();
        let (address, align) = self.input_address(base, ty);
        let stored = if ty.is_pointer() { ty.as_int() } else { ty };
        let bits = self.ir.load(stored, address, align);
        let value = self.ir.reinterpret(bits, ty);
        self.share(value);
        value
    }

    /// The address of the next free bytes in this thread's part of the output.
    pub fn output_slot(&mut self, bytes: u32, align: u32) -> Value {
        let (start, base) = (self.reserve_output(bytes, align), self.own_output());
        self.ir.offset(base, start)
    }

    /// The same as an offset into the whole output, which only the kernel has.
    pub fn output_slot_offset(&mut self, bytes: u32) -> Value {
        let (start, id) = (self.reserve_output(bytes, bytes), self.global_id());
        let own = self.ir.with_constant(Mul, id, self.output_stride().into());
        self.ir.with_constant(Add, own, start.into())
    }

    /// When a thread's part is full, its bytes are handed out again.
    fn reserve_output(&mut self, bytes: u32, align: u32) -> u32 {
        let room = self.output_room();
        let mut start = self.output_bytes.next_multiple_of(align);
        if start % room + bytes > room {
            start = start.next_multiple_of(room);
        }
        self.output_bytes = start + bytes;
        start % room
    }

    pub fn can_sink(&self) -> bool {
        self.plan.entry != Entry::Mutant && self.sink_bytes + MAX_SUNK_BYTES <= SINK_BYTES
    }

    /// Stores a value where nothing reads it. [`Self::can_sink`] says whether there is room.
    pub fn sink(&mut self, value: Value) {
        let value = self.ir.resize(value, if value.ty == I1 { I8 } else { value.ty }, false);
        let (align, base) = (value.ty.alignment(), self.own_output());
        let start = self.sink_bytes.next_multiple_of(align);
        self.sink_bytes = start + value.ty.bytes();
        let slot = self.ir.offset(base, self.output_room() + start);
        self.ir.store(value, slot, align);
    }

    /// Whether the latest slot holds nothing that a store would lose.
    fn is_slot_fresh(&self) -> bool {
        self.frame.is_entry && !self.flow().in_loop && self.output_bytes <= self.output_room()
    }

    /// Makes a value visible in the output.
    pub fn output(&mut self, value: Value) {
        if self.plan.entry == Entry::Mutant {
            return probes::output(self, value);
        }
        let mut value = if value.ty == I1 { self.convert(value, I8) } else { value };
        let align = value.ty.alignment();
        let slot = self.output_slot(value.ty.bytes(), align);
        if !self.is_slot_fresh() {
            let ty = if value.ty.is_vector() && value.ty.dwords() > 1 {
                I32.times(value.ty.dwords())
            } else {
                value.ty.as_int()
            };
            let (new, old) = (self.ir.reinterpret(value, ty), self.ir.load(ty, slot, align));
            value = self.ir.binary(Add, old, new);
        } else if value.ty.is_pointer() {
            value = self.ir.reinterpret(value, value.ty.as_int());
        }
        self.ir.store(value, slot, align);
    }

    /// Makes values visible in the output, folding some of the small ones together.
    pub fn output_all(&mut self, values: &[Value]) {
        let mut folded: Option<Value> = None;
        let fold_percent = if self.is_slot_fresh() { 50 } else { 90 };
        for &value in values {
            match folded {
                _ if value.ty.bits() > 32 || !self.dice.percent(fold_percent) => self.output(value),
                None => folded = Some(value),
                Some(earlier) => {
                    let [a, b] = [earlier, value].map(|part| self.convert(part, I32));
                    folded = Some(self.ir.binary(self.dice.pick(&[Add, Add, Xor, Sub]), a, b));
                }
            }
        }
        if let Some(value) = folded {
            self.output(value);
        }
    }
}
