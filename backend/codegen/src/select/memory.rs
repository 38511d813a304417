//! Loads and stores.

use wavecheck_ir::{self as ir, AddrSpace, Type, TypeId};

use super::Selector;
use super::atomic::sync_scope;
use super::value::{Packing, Part, Value};
use crate::build::{Access, Address, Memory, Sign, SyncScope, is_vector};
use crate::error::{Error, Result};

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
            AddrSpace::BUFFER_FAT_POINTER if !is_vector(&self.int(pointer)?.dwords[1..]) => Memory::Buffer,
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
        self.ordered(atomic, |this| {
            if atomic.is_some() {
                this.b.end_replay_group();
            }
            this.store_value(&access, &parts, ty)
        })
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
}

/// A volatile access goes past the caches, as if the whole system were watching.
fn visibility(atomic: Option<&ir::Atomic>, is_volatile: bool) -> Result<Option<SyncScope>> {
    if is_volatile { Ok(Some(SyncScope::System)) } else { atomic.map(sync_scope).transpose() }
}
