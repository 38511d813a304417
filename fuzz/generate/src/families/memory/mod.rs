//! Loads, stores and atomics in every address space, none of which race.

pub mod atomics;
mod blocks;
mod lds;
mod reads;
mod resources;

use wavecheck_ir::BinaryOp::Add;
use wavecheck_ir::{AddrSpace, CastOp, Flags};

pub use self::lds::{can_exchange, exchange};
use super::cfg::region;
use super::{Row, always, can_nest, row};
use crate::Feature;
use crate::builder::{Access, I1, I8, I16, I32, I64, Ty, Value};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Load, 6, always, reads::load),
    row(Feature::Neighbours, 5, always, reads::neighbours),
    row(Feature::Table, 1, always, reads::look_up),
    row(Feature::Dimensions, 1, always, reads::position),
    row(Feature::Store, 2, always, store),
    row(Feature::PrivateMemory, 4, can_nest, private_cell),
    row(Feature::DynamicAlloca, 1, can_grow_stack, dynamic_cell),
    row(Feature::Lds, 3, |g| g.can_nest() && lds::has_room(g, MAX_CELL_BYTES), lds_cell),
    row(Feature::Store, 3, can_nest, global_cell),
    row(Feature::FatPointer, 2, |g| g.can_nest() && resources::can_write(g), fat_cell),
    row(Feature::Store, 12, |g| !g.frame.cells.is_empty(), access_any_cell),
    row(Feature::Barrier, 3, |g| can_exchange(g, 16), lds::exchange_any),
    row(Feature::BarrierLoop, 2, |g| can_exchange(g, 16) && region::can_loop(g), lds::pass_round),
    row(Feature::LoadToLds, 2, lds::can_load_directly, lds::load_directly),
    row(Feature::SharedAtomic, 2, |g| g.frame.is_entry, atomics::shared),
    row(Feature::Fence, 1, always, atomics::fence),
    row(Feature::BufferResource, 2, resources::are_usable, resources::load),
    row(Feature::StructuredBuffer, 1, resources::are_usable, resources::load_field),
    row(Feature::BufferResource, 1, resources::can_write, resources::accumulate),
];

const MAX_CELL_BYTES: u32 = 64;
/// The first LLVM that compiles an alloca of a computed size.
const DYNAMIC_ALLOCA_SINCE: u32 = 20;

/// Initialised memory that only one thread uses, aligned to 16 bytes.
#[derive(Clone, Copy)]
pub struct Cell {
    pub pointer: Value,
    /// A power of two, at least 16.
    pub bytes: u32,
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
    let shifted = g.ir.with_constant(Add, index, detour);
    let beyond = g.ir.stray(array, stride, shifted);
    g.ir.stray(beyond, stride, Value::int(ty, detour.wrapping_neg()))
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
    Cell { pointer, bytes }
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
    let (count, align) = (g.ir.with_constant(Add, spare, (bytes / 16).into()), g.dice.pick(&[16, 16, 128]));
    let array = g.ir.allocate(16, Some(count), align);
    let cell = Cell { pointer: g.ir.index(array, 16, spare), bytes };
    initialise(g, cell.pointer, bytes);
    use_cell(g, cell);
    read_back(g, cell);
}

fn lds_cell(g: &mut Generator) {
    let bytes = g.dice.pick(&[16, 16, 32, MAX_CELL_BYTES]);
    let array = lds::array(g, bytes);
    let pointer = lds::own_element(g, array, bytes);
    initialise(g, pointer, bytes);
    let cell = Cell { pointer, bytes };
    use_cell(g, cell);
    read_back(g, cell);
}

fn global_cell(g: &mut Generator) {
    let cell = Cell { pointer: g.output_slot(16, 16), bytes: 16 };
    use_cell(g, cell);
}

fn fat_cell(g: &mut Generator) {
    let cell = Cell { pointer: resources::fat_output_slot(g, 16), bytes: 16 };
    use_cell(g, cell);
}

/// Accesses a cell among other statements, which may access it too.
fn use_cell(g: &mut Generator, mut cell: Cell) {
    if g.plan.allows(Feature::FlatMemory) && !atomics::is_fat(cell.pointer) && g.dice.percent(25) {
        g.note(Feature::FlatMemory);
        cell.pointer = g.ir.cast(CastOp::AddrSpaceCast, cell.pointer, Ty::pointer(AddrSpace::FLAT));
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
    if !atomics::is_fat(cell.pointer) && g.dice.percent(12) {
        return blocks::overwrite(g, cell);
    }
    let is_atomic = g.dice.percent(if cell.pointer.ty == Ty::pointer(AddrSpace::PRIVATE) { 10 } else { 45 });
    let ty = if is_atomic { atomics::any_type(g, cell.pointer) } else { memory_type(g, cell.bytes) };
    let (stride, align) = (ty.bytes().next_power_of_two(), ty.alignment());
    let address = if stride < cell.bytes && g.dice.percent(60) {
        element(g, cell.pointer, stride, cell.bytes / stride)
    } else {
        g.ir.offset(cell.pointer, g.dice.below(cell.bytes / stride) * stride)
    };
    let mut access = Access::plain(align);
    access.flags.set(Flags::VOLATILE, g.dice.percent(15));
    access.hints.extend(g.dice.percent(8).then_some("nontemporal"));
    if is_atomic {
        atomics::own(g, ty, address);
    } else if g.dice.percent(60) {
        let value = g.operand_or_constant(ty);
        g.ir.store_as(value, address, &access);
    } else {
        let value = g.ir.load_as(ty, address, &access);
        g.offer(value);
    }
}
