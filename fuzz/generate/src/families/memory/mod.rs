//! Loads, stores and atomics in every address space, none of which race.

mod blocks;
mod resources;

use super::cfg::region;
use super::{Row, always, can_nest, cfg, row};
use crate::Feature;
use crate::buffers::{BUFFER_BYTES, SHARED_BYTES};
use crate::generator::Generator;
use crate::text::{I1, I8, I16, I32, I64, Space, Spread, Ty, Value};

pub const ROWS: &[Row] = &[
    row(Feature::Load, 6, always, load),
    row(Feature::Store, 2, always, store),
    row(Feature::PrivateMemory, 4, can_nest, private_cell),
    row(Feature::DynamicAlloca, 1, can_grow_stack, dynamic_cell),
    row(Feature::Lds, 2, |g| g.can_nest() && has_lds(g, MAX_CELL_BYTES), lds_cell),
    row(Feature::Store, 1, can_nest, global_cell),
    row(Feature::Store, 10, |g| !g.frame.cells.is_empty(), access_any_cell),
    row(Feature::Barrier, 3, |g| can_exchange(g, 16), exchange_any),
    row(Feature::BarrierLoop, 2, |g| can_exchange(g, 16) && region::can_loop(g), pass_round),
    row(Feature::SharedAtomic, 2, |g| g.frame.is_kernel, shared_atomic),
    row(Feature::BufferResource, 2, resources::are_usable, resources::load),
    row(Feature::BufferResource, 1, |g| resources::are_usable(g) && g.frame.is_kernel, resources::accumulate),
];

/// The most LDS that a case uses, which leaves compilers room to move allocas there.
const MAX_LDS_BYTES: u32 = 16 << 10;
const MAX_CELL_BYTES: u32 = 64;
/// Operations whose order does not matter.
const COMMUTING: [&str; 8] = ["add", "sub", "and", "or", "xor", "max", "min", "umax"];
/// The others, each with the first LLVM that has it.
const ORDERED: [(&str, u32); 7] = [
    ("xchg", 19),
    ("umin", 19),
    ("nand", 19),
    ("uinc_wrap", 19),
    ("udec_wrap", 19),
    ("usub_cond", 20),
    ("usub_sat", 20),
];
/// The first LLVM that compiles an alloca of a computed size.
const DYNAMIC_ALLOCA_SINCE: u32 = 20;
const SCOPES: [&str; 4] = ["", " syncscope(\"agent\")", " syncscope(\"agent\")", " syncscope(\"workgroup\")"];

/// Initialised memory that only one thread uses, aligned to 16 bytes.
#[derive(Clone, Copy)]
pub struct Cell {
    pub pointer: Value,
    /// A power of two, at least 16.
    pub bytes: u32,
    pub allows_atomics: bool,
}

fn memory_type(g: &mut Generator, bytes: u32) -> Ty {
    let ty = if g.dice.flip() { g.dice.pick(&[I8, I16, I32, I32, I64]) } else { g.any_type(bytes / 4) };
    if ty == I1 || ty.is_pointer() { I32 } else { ty }
}

/// The address of any of `count` elements, which is a power of two. It may be reached from above or
/// from outside the array, where folding an offset into the instruction takes care.
fn element(g: &mut Generator, array: Value, stride: u32, count: u32) -> Value {
    let ty = g.dice.pick(&[I32, I32, I32, I64]);
    let index = g.masked(ty, count - 1);
    if g.dice.percent(70) {
        return g.ir.index(array, stride, index);
    }
    let detour = g.dice.pick(&[1, -1, 16, -16, 1000, -1000_i64]) as u64;
    let shifted = g.ir.with_constant("add", index, detour);
    let beyond = g.ir.stray(array, stride, shifted);
    g.ir.stray(beyond, stride, Value::int(ty, detour.wrapping_neg()))
}

fn load(g: &mut Generator) {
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
            let space = g.dice.pick(&[Space::Flat, Space::Constant]);
            g.note_if(space == Space::Flat, Feature::FlatMemory);
            base = g.ir.cast("addrspacecast", base, Ty::pointer(space));
        }
        _ => {}
    }
    let (address, align) = g.input_address(base, ty);
    let align = if ty.bytes() <= 8 && g.dice.percent(10) { 1 } else { align };
    let value = g.ir.load_as(if g.dice.percent(10) { "load volatile" } else { "load" }, ty, address, align);
    g.offer(value);
}

fn store(g: &mut Generator) {
    if let Some(value) = g.take_existing(|_| true) {
        g.output(value);
    }
}

/// Fills new memory with an operand.
fn initialise(g: &mut Generator, pointer: Value, bytes: u32) {
    let contents = g.operand_or_constant(I32.times(bytes / 4));
    g.ir.store(contents, pointer, 16);
}

pub fn new_private_cell(g: &mut Generator, bytes: u32) -> Cell {
    let pointer = g.ir.alloca(bytes);
    initialise(g, pointer, bytes);
    Cell { pointer, bytes, allows_atomics: false }
}

/// Offers all that a cell holds.
pub fn read_back(g: &mut Generator, cell: Cell) {
    let contents = g.ir.load(I32.times(cell.bytes / 4), cell.pointer, 16);
    g.offer(contents);
}

fn private_cell(g: &mut Generator) {
    let bytes = g.dice.pick(&[16, 16, 32, MAX_CELL_BYTES]);
    let cell = new_private_cell(g, bytes);
    use_cell(g, cell);
    read_back(g, cell);
}

/// The stack shrinks only when a function returns, so a loop may not grow it.
fn can_grow_stack(g: &Generator) -> bool {
    g.can_nest() && !g.flow().in_loop && g.plan.llvm_major >= DYNAMIC_ALLOCA_SINCE
}

/// A cell at the very end of an alloca of a computed size, where too little room shows.
fn dynamic_cell(g: &mut Generator) {
    let (bytes, spare) = (g.dice.pick(&[16, 32]), g.masked(I32, 7));
    let (count, align) = (g.ir.with_constant("add", spare, (bytes / 16).into()), g.dice.pick(&[16, 16, 128]));
    let instruction = format_args!("alloca [4 x i32], {count}, align {align}, addrspace(5)");
    let array = g.ir.assign(Ty::pointer(Space::Private), Spread::Lane, instruction);
    let cell = Cell { pointer: g.ir.index(array, 16, spare), bytes, allows_atomics: false };
    initialise(g, cell.pointer, bytes);
    use_cell(g, cell);
    read_back(g, cell);
}

fn has_lds(g: &Generator, bytes_per_thread: u32) -> bool {
    g.frame.is_kernel && g.lds_bytes + bytes_per_thread * g.plan.threads() <= MAX_LDS_BYTES
}

/// A new LDS array with an element for each thread, and this thread's element.
fn lds_array(g: &mut Generator, stride: u32) -> (Value, Value) {
    let bytes = stride * g.plan.threads();
    g.lds_bytes += bytes;
    let (array, id) = (g.ir.lds(bytes), g.local_id());
    (array, g.ir.index(array, stride, id))
}

fn lds_cell(g: &mut Generator) {
    let bytes = g.dice.pick(&[16, 16, 32, MAX_CELL_BYTES]);
    let (_, pointer) = lds_array(g, bytes);
    initialise(g, pointer, bytes);
    let cell = Cell { pointer, bytes, allows_atomics: true };
    use_cell(g, cell);
    read_back(g, cell);
}

fn global_cell(g: &mut Generator) {
    let cell = Cell { pointer: g.output_slot(16, 16), bytes: 16, allows_atomics: true };
    use_cell(g, cell);
}

/// Accesses a cell among other statements, which may access it too.
fn use_cell(g: &mut Generator, mut cell: Cell) {
    if g.dice.percent(25) {
        g.note(Feature::FlatMemory);
        cell.pointer = g.ir.cast("addrspacecast", cell.pointer, Ty::pointer(Space::Flat));
    }
    g.frame.cells.push(cell);
    for _ in 0..g.dice.range(1..=3) {
        access(g, cell);
        g.statements(0..=1);
    }
    g.frame.cells.pop();
}

fn access_any_cell(g: &mut Generator) {
    let cell = g.dice.pick(&g.frame.cells);
    access(g, cell);
}

pub fn access(g: &mut Generator, cell: Cell) {
    if g.dice.percent(12) {
        return blocks::overwrite(g, cell);
    }
    let is_atomic = cell.allows_atomics && g.dice.percent(40);
    let ty =
        if is_atomic { g.dice.pick(&[I32, I32, I32, I64, I64, I16, I8]) } else { memory_type(g, cell.bytes) };
    let (stride, align) = (ty.bytes().next_power_of_two(), ty.alignment());
    let address = if stride < cell.bytes && g.dice.percent(60) {
        element(g, cell.pointer, stride, cell.bytes / stride)
    } else {
        g.ir.offset(cell.pointer, g.dice.below(cell.bytes / stride) * stride)
    };
    let volatile = if g.dice.percent(15) { " volatile" } else { "" };
    if is_atomic {
        own_atomic(g, ty, address);
    } else if g.dice.percent(60) {
        let value = g.operand_or_constant(ty);
        g.ir.effect(format_args!("store{volatile} {value}, {address}, align {align}"));
    } else {
        let value = g.ir.load_as(&format!("load{volatile}"), ty, address, align);
        g.offer(value);
    }
}

/// An atomic that no other thread contends for, so that its result is known.
fn own_atomic(g: &mut Generator, ty: Ty, address: Value) {
    g.note(Feature::Atomic);
    let (value, scope) = (g.operand_or_constant(ty), g.dice.pick(&SCOPES));
    let ordering = g.dice.pick(&["monotonic", "monotonic", "acquire", "seq_cst"]);
    let results = if g.dice.percent(25) {
        let expected = if g.dice.flip() { g.ir.load(ty, address, ty.bytes()) } else { g.steering(ty) };
        let instruction = format_args!("cmpxchg {address}, {expected}, {value}{scope} {ordering} monotonic");
        g.ir.assign_all(&[ty, I1], Spread::Lane, instruction)
    } else {
        let operation = match g.dice.pick(&ORDERED) {
            (name, since) if g.dice.percent(40) && g.plan.llvm_major >= since => name,
            _ => g.dice.pick(&COMMUTING),
        };
        g.ir.assign_all(
            &[ty],
            Spread::Lane,
            format_args!("atomicrmw {operation} {address}, {value}{scope} {ordering}"),
        )
    };
    results.into_iter().for_each(|result| g.offer(result));
}

/// An atomic on an address that threads share. Each address has one operation and type.
fn shared_atomic(g: &mut Generator) {
    const BYTES_EACH: u32 = SHARED_BYTES / COMMUTING.len() as u32 / 2;
    let (operation, is_wide) = (g.dice.index(COMMUTING.len()), g.dice.percent(25));
    let ty = if is_wide { I64 } else { I32 };
    let start = BUFFER_BYTES - SHARED_BYTES + (2 * operation as u32 + u32::from(is_wide)) * BYTES_EACH;
    let mut address = g.ir.offset(g.frame.buffers.output, start);
    if g.dice.percent(30) {
        let index = g.masked(I32, BYTES_EACH / 8 - 1);
        address = g.ir.index(address, ty.bytes(), index);
    }
    let (value, operation) = (g.operand(ty), COMMUTING[operation]);
    let instruction = format_args!("atomicrmw {operation} {address}, {value} syncscope(\"agent\") monotonic");
    g.ir.assign(ty, Spread::Lane, instruction);
}

/// Whether all of the workgroup is here, and there is LDS for each thread to publish these bytes.
pub fn can_exchange(g: &Generator, bytes: u32) -> bool {
    g.flow().control == Spread::Group && g.allows_convergent() && has_lds(g, bytes.next_multiple_of(16))
}

/// An LDS array in which each thread writes its own element and reads another thread's.
struct Mailboxes {
    ty: Ty,
    own: Value,
    peer: Value,
}

impl Mailboxes {
    fn new(g: &mut Generator, ty: Ty) -> Self {
        g.note(Feature::Barrier);
        let (stride, threads) = (ty.bytes().next_multiple_of(ty.alignment()), g.plan.threads());
        let ((array, own), id) = (lds_array(g, stride), g.local_id());
        let shifted = g.ir.with_constant("add", id, g.dice.below(threads).into());
        let peer = g.ir.with_constant("urem", shifted, threads.into());
        Self { ty, own, peer: g.ir.index(array, stride, peer) }
    }

    fn send(&self, g: &mut Generator, value: Value) {
        g.ir.store(value, self.own, self.ty.alignment());
    }

    /// Waits for all to have sent. If they will send again, it also waits for all to have read.
    fn receive(&self, g: &mut Generator, sends_again: bool) -> Value {
        g.ir.barrier();
        let received = g.ir.load(self.ty, self.peer, self.ty.alignment());
        if sends_again {
            g.ir.barrier();
        }
        received
    }
}

/// Publishes a value in LDS, and gives the one that another thread published.
pub fn exchange(g: &mut Generator, value: Value) -> Value {
    let mailboxes = Mailboxes::new(g, value.ty);
    mailboxes.send(g, value);
    mailboxes.receive(g, g.flow().in_loop)
}

fn exchange_any(g: &mut Generator) {
    let ty = memory_type(g, 16);
    let value = g.operand(ty);
    let received = exchange(g, value);
    g.offer(received);
}

/// A pipelined loop: each trip reads what the one before it wrote.
fn pass_round(g: &mut Generator) {
    let ty = memory_type(g, 16);
    let (mailboxes, first) = (Mailboxes::new(g, ty), g.operand(ty));
    mailboxes.send(g, first);
    let graph = cfg::pick_graph(g, &cfg::LOOPS);
    region::write(g, &graph, Spread::Group, &[], &mut |g, _| {
        let received = mailboxes.receive(g, true);
        g.share(received);
        g.statements(0..=1);
        let next = cfg::combine(g, received);
        mailboxes.send(g, next);
    });
    let last = mailboxes.receive(g, g.flow().in_loop);
    g.offer(last);
}
