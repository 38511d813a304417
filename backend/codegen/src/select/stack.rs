//! Objects on the stack.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, AddrSpace, InstId, IntPredicate, Op, TypeId};
use wavecheck_isa::{self as isa, Reg, Salu};

use super::Selector;
use crate::abi::{STACK_ALIGN, STACK_POINTER};
use crate::build::{Address, Builder, Int, PLACEHOLDER, Sign, WordOp, ZERO, is_vector, sources};
use crate::error::{Error, Result};
use crate::frame::STACK_ADDRESS_BITS;
use crate::mir::{Dword, Operand, Place, Role};

impl Selector<'_> {
    /// Whether some `alloca` has no fixed place in the frame.
    pub(super) fn has_dynamic_alloca(&self) -> bool {
        let is_dynamic = |id: InstId| matches!(self.function[id].op, Op::Alloca { count, .. } if self.fixed_count(id, count).is_none());
        self.function.insts().any(is_dynamic)
    }

    /// The number of objects, if that is constant and they are allocated at most once.
    fn fixed_count(&self, id: InstId, count: Option<ir::Value>) -> Option<u64> {
        let is_in_cycle = self.analyses.cycles.innermost(self.function[id].block()?).is_some();
        let count = count.map_or(Some(1), |count| self.module.as_uint(count)).filter(|_| !is_in_cycle)?;
        Some(count.try_into().unwrap_or(u64::MAX))
    }

    pub(super) fn alloca(
        &mut self,
        id: InstId,
        ty: TypeId,
        count: Option<ir::Value>,
        align: u64,
    ) -> Result<()> {
        if self.module.types.addr_space(self.function[id].ty) != Some(AddrSpace::PRIVATE) {
            return Err(Error::unsupported("an `alloca` outside private memory"));
        }
        let size = self.module.types.alloc_size(ty);
        let address = match self.fixed_count(id, count) {
            Some(count) => self.stack_slot(size.saturating_mul(count), align)?,
            None => {
                let count = count.map_or(Ok(Int::constant(1, 32)), |count| self.int(count))?;
                let count = self.b.resize(&count, Sign::Unsigned, 32).low();
                let bytes = self.b.word_by(WordOp::Mul, count, size as u32);
                Address::new(Int::word(self.grow_stack(bytes, align.min(1 << 31) as u32)?))
            }
        };
        self.define_pointer(id, address);
        Ok(())
    }

    /// The wave has one stack pointer, which moves by the most that any lane asks for.
    fn grow_stack(&mut self, bytes: Dword, align: u32) -> Result<Dword> {
        let end = stack_pointer(&mut self.b, STACK_POINTER);
        let start = round_up(&mut self.b, end, align);
        let cover = |b: &mut Builder| {
            let first = b.first_lane(bytes);
            let (end, needed) = (stack_pointer(b, STACK_POINTER), b.word(WordOp::Add, start, first));
            let needed = round_up(b, needed, STACK_ALIGN);
            let end = b.word(WordOp::UMax, end, needed);
            set_stack_pointer(b, end);
            Ok((b.compare_words(IntPredicate::Ule, bytes, first), ()))
        };
        if is_vector(&[bytes]) {
            self.b.until_each_lane_succeeds(cover, |_, ()| Ok(()))?;
        } else {
            cover(&mut self.b)?;
        }
        Ok(start)
    }

    pub(super) fn save_stack(&mut self) -> Dword {
        if self.frame.is_dynamic { stack_pointer(&mut self.b, STACK_POINTER) } else { ZERO }
    }

    /// Nothing is freed while lanes that may still need it are waiting elsewhere.
    pub(super) fn restore_stack(&mut self, saved: Dword) {
        if self.frame.is_dynamic && self.traffic.is_converged() && !is_vector(&[saved]) {
            set_stack_pointer(&mut self.b, saved);
        }
    }

    /// Fresh memory in the frame.
    pub(super) fn stack_slot(&mut self, bytes: u64, align: u64) -> Result<Address> {
        if self.frame.base().is_none() || align <= STACK_ALIGN.into() {
            let offset = self.frame.allocate(bytes, align)?;
            return Ok(self.frame_address(offset));
        }
        let offset = self.frame.allocate(bytes.saturating_add(align), 1)?;
        let start = self.frame_address(offset);
        let start = self.b.pointer(&start).low();
        Ok(Address::new(Int::word(round_up(&mut self.b, start, align as u32))))
    }

    pub(super) fn frame_address(&mut self, offset: u32) -> Address {
        let base = self.frame.base().map_or(ZERO, |base| stack_pointer(&mut self.b, base));
        Address { offset: offset.into(), ..Address::new(Int::word(base)) }
    }
}

/// The private address that the stack or frame pointer stands for.
pub fn stack_pointer(b: &mut Builder, reg: Reg) -> Dword {
    let address = match scale(b) {
        0 => b.alu(Salu::MovB32, sources![reg]),
        scale => b.alu(Salu::LshrB32, sources![reg, Dword::Const(scale)]),
    };
    b.with_width(address[0], STACK_ADDRESS_BITS)
}

fn set_stack_pointer(b: &mut Builder, address: Dword) {
    let scaled = b.word_by(WordOp::Shl, address, scale(b));
    let source = Operand::new(Role::Use, smallvec![scaled], Place::SGPR).in_slot(1);
    b.machine_inst(isa::Inst::new(Salu::MovB32, [STACK_POINTER.into(), PLACEHOLDER]), vec![source], false);
}

/// By how many bits an address is shifted in the stack pointer.
fn scale(b: &Builder) -> u32 {
    b.stack_buffer.map_or(0, |_| b.machine.lanes().ilog2())
}

fn round_up(b: &mut Builder, address: Dword, align: u32) -> Dword {
    let beyond = b.word_by(WordOp::Add, address, align - 1);
    b.word_by(WordOp::And, beyond, !(align - 1))
}
