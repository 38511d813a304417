//! Buffer resources, and loads and stores through them.

use wavecheck_ir as ir;
use wavecheck_isa::{Features, Target, Width};

use super::{Selector, Site};
use crate::build::{Int, Logic, Shift, Sign, SyncScope, ZERO};
use crate::error::{Error, Result};
use crate::flow::StopKind;
use crate::mir::Tuple;
use crate::select::value::{Packing, Value, whole};

/// The position and width in a resource of its base, stride, size and flags.
fn fields(target: Target) -> [(u32, u32); 4] {
    match target.has(Features::WIDE_BUFFERS) {
        true => [(0, 57), (108, 16), (57, 45), (124, 4)],
        false => [(0, 48), (48, 16), (64, 32), (96, 32)],
    }
}

impl Selector<'_> {
    pub(super) fn make_buffer(&mut self, site: &Site) -> Result<Value> {
        let mut resource = Int::constant(0, 128);
        for (&value, (position, bits)) in site.first(4)?.iter().zip(fields(self.b.machine.target)) {
            let value = self.int(value)?;
            let field = self.b.resize(&value, Sign::Unsigned, bits);
            let field = self.b.resize(&field, Sign::Unsigned, resource.bits);
            let field = self.b.shift_by(Shift::Left, &field, position);
            resource = self.b.bitwise(Logic::Or, &resource, &field);
        }
        // A fat pointer has an offset below its resource.
        let is_fat = self.module.types.addr_space(site.ty) == Some(ir::AddrSpace::BUFFER_FAT_POINTER);
        Ok(whole(&[&[ZERO][..is_fat.into()], &resource.dwords].concat()))
    }

    /// After any data come the resource, for a structured buffer an index, an offset for each lane, a scalar
    /// offset and the cache policy.
    pub(super) fn buffer_access(&mut self, site: &Site, data: Option<ir::Value>) -> Result<Value> {
        let first = usize::from(data.is_some());
        let policy = first + 3 + usize::from(site.name.starts_with("struct."));
        let &[resource, ref per_lane @ .., scalar_offset] = &site.first(policy)?[first..] else {
            return Err(site.wrong_signature());
        };
        let bytes = self.shape(data.map_or(site.ty, |data| self.type_of(data)))?.bytes();
        let width =
            Width::from_bytes(bytes as u32).filter(|_| bytes <= 16).ok_or_else(|| site.wrong_signature())?;
        let scope = (self.constant_argument(site, policy)? != 0).then_some(SyncScope::System);
        let per_lane = per_lane.iter().map(|&it| Ok(self.int(it)?.low())).collect::<Result<_>>()?;
        let (resource, scalar_offset) = (self.uniform(resource)?, self.uniform(scalar_offset)?[0]);
        let data = data.map(|data| self.packed(data, Packing::Dense)).transpose()?;
        let loaded = self.b.buffer_transfer(resource, (per_lane, scalar_offset), width, data, scope);
        self.unpack(&loaded, site.ty, Packing::Dense)
    }

    pub(super) fn uniform(&mut self, value: ir::Value) -> Result<Tuple> {
        match self.plan.stops[self.stop].kind {
            StopKind::Block(block)
                if !self.analyses.uniformity.is_divergent_at(self.function, value, block) =>
            {
                Ok(self
                    .packed(value, Packing::Dense)?
                    .into_iter()
                    .map(|dword| self.b.first_lane(dword))
                    .collect())
            }
            _ => Err(Error::unsupported("a buffer resource or scalar offset that differs between lanes")),
        }
    }
}
