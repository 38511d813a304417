//! LDS: arrays with an element for each thread, and exchanges between threads across barriers.

use wavecheck_ir::BinaryOp::{Add, URem};
use wavecheck_isa::{LdsCopy, Opcode, Width};

use super::{memory_type, resources};
use crate::Feature;
use crate::builder::{I32, Spread, Ty, Value};
use crate::families::cfg::{self, region};
use crate::generator::Generator;

/// The most LDS that a case uses, which leaves compilers room to move allocas there. An input set gives as much
/// dynamic LDS.
const MAX_BYTES: u32 = 16 << 10;
/// The first LLVM that compiles loads to LDS for every target that has them.
const DIRECT_LOADS_SINCE: u32 = 20;

pub fn has_room(g: &Generator, bytes_per_thread: u32) -> bool {
    g.plan.allows(Feature::Lds) && g.lds_bytes + bytes_per_thread * g.plan.threads() <= MAX_BYTES
}

/// A new array with an element for each thread.
pub fn array(g: &mut Generator, stride: u32) -> Value {
    g.note_if(!g.frame.is_entry, Feature::CalleeLds);
    let (start, bytes) = (g.lds_bytes, stride * g.plan.threads());
    g.lds_bytes = (start + bytes).next_multiple_of(16);
    if g.dice.percent(75) {
        return g.ir.lds(bytes);
    }
    g.note(Feature::DynamicLds);
    let dynamic = *g.dynamic_lds.get_or_insert_with(|| g.ir.lds(0));
    g.ir.offset(dynamic, start)
}

/// This thread's element of an array.
pub fn own_element(g: &mut Generator, array: Value, stride: u32) -> Value {
    let id = g.local_id();
    g.ir.index(array, stride, id)
}

/// Whether all of the workgroup is here, and there is LDS for each thread to publish these bytes.
pub fn can_exchange(g: &Generator, bytes: u32) -> bool {
    g.flow().control == Spread::Group && g.allows_convergent() && has_room(g, bytes.next_multiple_of(16))
}

/// An array in which each thread writes its own element and reads another thread's.
struct Mailboxes {
    ty: Ty,
    array: Value,
    peer: Value,
}

impl Mailboxes {
    fn new(g: &mut Generator, ty: Ty) -> Self {
        g.note(Feature::Barrier);
        let (array, id, threads) = (array(g, Self::stride(ty)), g.local_id(), g.plan.threads());
        let shifted = g.ir.with_constant(Add, id, g.dice.below(threads).into());
        let peer = g.ir.with_constant(URem, shifted, threads.into());
        Self { ty, array, peer: g.ir.index(array, Self::stride(ty), peer) }
    }

    fn stride(ty: Ty) -> u32 {
        ty.bytes().next_multiple_of(ty.alignment())
    }

    fn send(&self, g: &mut Generator, value: Value) {
        let own = own_element(g, self.array, Self::stride(self.ty));
        g.ir.store(value, own, self.ty.alignment());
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

pub fn exchange_any(g: &mut Generator) {
    let ty = memory_type(g, 16);
    let value = g.operand(ty);
    let received = exchange(g, value);
    g.offer(received);
}

/// A pipelined loop: each trip reads what the one before it wrote.
pub fn pass_round(g: &mut Generator) {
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

fn has_direct_load(g: &Generator, width: Width) -> bool {
    Opcode::LdsCopy(LdsCopy::GlobalLoad, width).exists_on(g.target())
}

pub fn can_load_directly(g: &Generator) -> bool {
    can_exchange(g, 16) && has_direct_load(g, Width::B32) && g.plan.llvm_major >= DIRECT_LOADS_SINCE
}

/// Fills an array straight from the input, as a tiled kernel does, and reads it after a barrier. A wave names
/// only its first lane's element.
pub fn load_directly(g: &mut Generator) {
    let ty = if has_direct_load(g, Width::B128) && g.dice.flip() { I32.times(4) } else { I32 };
    let (mailboxes, id) = (Mailboxes::new(g, ty), g.local_id());
    let first = g.ir.read_first_lane(id);
    let (row, size, zero) =
        (g.ir.index(mailboxes.array, ty.bytes(), first), Value::i32(ty.bytes()), Value::i32(0));
    if resources::are_usable(g) && g.dice.flip() {
        let (input, offset) = (resources::of_input(g), g.with_spread(Spread::Lane, |g| g.masked(I32, 0x3f0)));
        g.ir.intrinsic_all(
            "amdgcn.raw.ptr.buffer.load.lds",
            &[],
            &[input, row, size, offset, zero, zero, zero],
        );
    } else {
        let base = g.with_spread(Spread::Lane, Generator::input_base);
        let (source, _) = g.input_address(base, ty);
        g.ir.intrinsic_all("amdgcn.global.load.lds", &[], &[source, row, size, zero, zero]);
    }
    let received = mailboxes.receive(g, g.flow().in_loop);
    g.offer(received);
}
