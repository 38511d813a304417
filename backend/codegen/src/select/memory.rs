//! Loads, stores and block copies.

use wavecheck_ir::{self as ir, AddrSpace, Type, TypeId};

use super::Selector;
use super::atomic::sync_scope;
use super::value::{Packing, Part, Value};
use crate::build::{Access, Address, Memory, Sign, SyncScope, is_vector};
use crate::error::{Error, Result};

/// Block copies are unrolled, so their size is bounded.
const MAX_COPY_BYTES: u64 = 16 << 10;
/// How much of a copy is in registers at a time.
const COPY_STEP: u64 = 16;

impl Selector<'_> {
    pub(super) fn access(
        &mut self,
        pointer: ir::Value,
        align: u64,
        scope: Option<SyncScope>,
    ) -> Result<Access> {
        let memory = match self.module.types.addr_space(self.type_of(pointer)).unwrap_or_default() {
            AddrSpace::FLAT => Memory::Flat,
            AddrSpace::GLOBAL => Memory::Global,
            AddrSpace::CONSTANT => Memory::Constant,
            AddrSpace::LOCAL => Memory::Lds,
            AddrSpace::PRIVATE => Memory::Private,
            AddrSpace(space) => {
                return Err(Error::unsupported(format!("an access to address space {space}")));
            }
        };
        let mut address = self.address(pointer, 0)?;
        if !self.b.can_add_late(memory, &address) {
            address = Address::new(self.int(pointer)?);
        }
        Ok(Access { memory, address, align, scope })
    }

    pub(super) fn load(
        &mut self,
        ty: TypeId,
        pointer: ir::Value,
        align: u64,
        atomic: Option<&ir::Atomic>,
        is_volatile: bool,
    ) -> Result<Value> {
        let access = self.access(pointer, align, visibility(atomic, is_volatile)?)?;
        let mut value = self.ordered(atomic, |this| this.load_value(&access, ty))?;
        // An integer that all lanes load from one place is better off in an SGPR.
        let Address { base, index, .. } = &access.address;
        let is_uniform = !matches!(access.memory, Memory::Flat | Memory::Private)
            && !is_vector(&base.dwords)
            && !is_vector(&[*index]);
        if is_uniform && matches!(self.module[ty], Type::Int(_) | Type::Ptr(_)) {
            value.iter_mut().for_each(|part| {
                let dword = part.lowered(&mut self.b);
                *part = self.b.first_lane(dword).into();
            });
        }
        Ok(value)
    }

    pub(super) fn store(
        &mut self,
        value: ir::Value,
        pointer: ir::Value,
        align: u64,
        atomic: Option<&ir::Atomic>,
        is_volatile: bool,
    ) -> Result<()> {
        let (parts, ty) = (self.value(value)?, self.type_of(value));
        let access = self.access(pointer, align, visibility(atomic, is_volatile)?)?;
        self.ordered(atomic, |this| this.store_value(&access, &parts, ty))
    }

    pub(super) fn load_value(&mut self, access: &Access, ty: TypeId) -> Result<Value> {
        let mut value = Value::new();
        for (shape, offset) in self.leaves(ty)? {
            value.extend(shape.unpack(&self.b.load(&access.advanced(offset), shape.bytes()), Packing::Dense));
        }
        Ok(value)
    }

    pub(super) fn store_value(&mut self, access: &Access, mut parts: &[Part], ty: TypeId) -> Result<()> {
        for (shape, offset) in self.leaves(ty)? {
            let own = parts.split_off(..shape.parts()).unwrap_or_default();
            let mut dwords = shape.pack(&mut self.b, own, Packing::Dense);
            // The rest of a partly filled byte is stored as zeros.
            let bits = shape.bits * shape.len as u32;
            if let Some(last) = dwords.last_mut().filter(|_| !bits.is_multiple_of(8)) {
                *last = self.b.extend_word(*last, bits % 32, Sign::Unsigned);
            }
            self.b.store(&access.advanced(offset), &dwords, shape.bytes());
        }
        Ok(())
    }

    /// Blocks that may overlap are read whole before anything is written.
    pub(super) fn copy(&mut self, to: &Access, from: &Access, bytes: u64, may_overlap: bool) {
        let step = if may_overlap { bytes.max(1) } else { COPY_STEP };
        for start in (0..bytes).step_by(step as usize) {
            let count = step.min(bytes - start);
            let dwords = self.b.load(&from.advanced(start), count);
            self.b.store(&to.advanced(start), &dwords, count);
        }
    }
}

pub fn check_block_size(bytes: u128) -> Result<u64> {
    let error = || {
        Error::unsupported(format!(
            "a block copy or fill of a variable size, or of over {MAX_COPY_BYTES} bytes"
        ))
    };
    u64::try_from(bytes).ok().filter(|&bytes| bytes <= MAX_COPY_BYTES).ok_or_else(error)
}

/// A volatile access goes past the caches, as if the whole system were watching.
fn visibility(atomic: Option<&ir::Atomic>, is_volatile: bool) -> Result<Option<SyncScope>> {
    if is_volatile { Ok(Some(SyncScope::System)) } else { atomic.map(sync_scope).transpose() }
}
