//! Reading the input buffer and writing the output buffer.
//!
//! Nothing writes the input. Each thread has a part of the output to itself, and the end of the
//! output is shared, for atomics that commute.

use crate::generator::Generator;
use crate::plan::Plan;
use crate::text::{I1, I8, I32, Name, Space, Spread, Ty, Value};

/// The size of each buffer.
pub const BUFFER_BYTES: u32 = 64 << 10;
/// The size of the shared end of the output.
pub const SHARED_BYTES: u32 = 1 << 10;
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

impl Buffers {
    /// The parameters `%in` and `%out`.
    pub fn new(input: Spread, output: Spread) -> Self {
        let pointer =
            |name, spread| Value { ty: Ty::pointer(Space::Global), name: Name::Parameter(name), spread };
        Self { input: pointer("in", input), output: pointer("out", output), derived: [None; Derived::COUNT] }
    }
}

impl Generator<'_, '_> {
    fn derived(&mut self, which: Derived, define: impl FnOnce(&mut Self) -> Value) -> Value {
        let value = self.frame.buffers.derived[which as usize].unwrap_or_else(|| define(self));
        *self.frame.buffers.derived[which as usize].insert(value)
    }

    /// The thread's number within its workgroup.
    pub fn local_id(&mut self) -> Value {
        let [width, height, _] = self.plan.block;
        self.derived(Derived::LocalId, |g| {
            g.ir.in_prologue(|ir| {
                let x = ir.intrinsic("amdgcn.workitem.id.x", I32, &[]).at_least(Spread::Lane);
                if height == 1 {
                    return x;
                }
                let y = ir.intrinsic("amdgcn.workitem.id.y", I32, &[]);
                let row = ir.with_constant("mul", y, width.into());
                ir.binary("add", row, x)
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
                let first = ir.with_constant("mul", group, threads.into());
                ir.binary("add", first, local)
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
        if !self.frame.is_kernel {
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

    /// A pointer at a random distance past `base`, and its alignment.
    pub fn input_address(&mut self, base: Value, ty: Ty) -> (Value, u32) {
        let align = if self.dice.percent(80) { ty.alignment() } else { ty.alignment().min(4) };
        let reach = self.dice.pick(&[64, 64, NEAR_BYTES, NEAR_BYTES, NEAR_BYTES, FAR_BYTES]);
        (self.ir.offset(base, self.dice.below(reach) / align * align), align)
    }

    /// A new value read from the input. `ty` is not `i1`.
    pub fn load_input(&mut self, ty: Ty) -> Value {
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
        let own = self.ir.with_constant("mul", id, self.output_stride().into());
        self.ir.with_constant("add", own, start.into())
    }

    /// When a thread's part is full, its bytes are handed out again.
    fn reserve_output(&mut self, bytes: u32, align: u32) -> u32 {
        let stride = self.output_stride();
        let mut start = self.output_bytes.next_multiple_of(align);
        if start % stride + bytes > stride {
            start = start.next_multiple_of(stride);
        }
        self.output_bytes = start + bytes;
        start % stride
    }

    /// Whether the latest slot holds nothing that a store would lose.
    fn is_slot_fresh(&self) -> bool {
        self.frame.is_kernel && !self.flow().in_loop && self.output_bytes <= self.output_stride()
    }

    /// Makes a value visible in the output.
    pub fn output(&mut self, value: Value) {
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
            value = self.ir.binary("add", old, new);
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
                    folded = Some(self.ir.binary(self.dice.pick(&["add", "add", "xor", "sub"]), a, b));
                }
            }
        }
        if let Some(value) = folded {
            self.output(value);
        }
    }
}
