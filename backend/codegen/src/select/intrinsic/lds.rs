//! Copies to and from LDS that pass through no register, and loads from it that transpose.

use smallvec::smallvec;
use wavecheck_isa::{self as isa, Flags, LdsCopy, Mem, Modifiers, Opcode, Reg, Salu, Width};

use super::{Selector, Site, look_up};
use crate::build::{Int, PLACEHOLDER, SyncScope, WordOp, sources};
use crate::error::Result;
use crate::mir::{Operand, Place, Role, Tuple};
use crate::select::value::{Packing, Value};

/// The largest offset of a buffer instruction on every target that copies to LDS.
const MAX_OFFSET: u32 = 4095;

const TRANSPOSES: &[(&str, Mem)] = &[
    ("ds.read.tr4.b64", Mem::DsReadB64TrB4),
    ("ds.read.tr8.b64", Mem::DsReadB64TrB8),
    ("ds.read.tr16.b64", Mem::DsReadB64TrB16),
    ("ds.load.tr4.b64", Mem::DsLoadTr4B64),
    ("ds.load.tr8.b64", Mem::DsLoadTr8B64),
    ("ds.load.tr16.b128", Mem::DsLoadTr16B128),
];

/// Each with the number of groups in its descriptor.
const TENSOR_COPIES: &[(&str, (Mem, usize))] = &[
    ("tensor.load.to.lds", (Mem::TensorLoadToLds, 4)),
    ("tensor.load.to.lds.d2", (Mem::TensorLoadToLds, 2)),
    ("tensor.store.from.lds", (Mem::TensorStoreFromLds, 4)),
    ("tensor.store.from.lds.d2", (Mem::TensorStoreFromLds, 2)),
];

impl Selector<'_> {
    /// None if there is no such intrinsic.
    pub(super) fn lds_operation(&mut self, site: &Site) -> Result<Option<Value>> {
        if let Some(load) = look_up(TRANSPOSES, site.name) {
            let (opcode, address) = (self.require(site, load)?, self.int(site.first(1)?[0])?.low());
            let loaded = self.b.alu(opcode, sources![address]);
            if self.dword_count(site.ty, Packing::Dense)? != loaded.len() {
                return Err(site.wrong_signature());
            }
            return self.unpack(&loaded, site.ty, Packing::Dense).map(Some);
        }
        match (site.name, look_up(TENSOR_COPIES, site.name)) {
            (_, Some((copy, groups))) => self.copy_tensor(site, copy, groups)?,
            ("raw.buffer.load.lds" | "raw.ptr.buffer.load.lds", _) => self.copy_from_buffer(site)?,
            ("raw.buffer.load.async.lds" | "raw.ptr.buffer.load.async.lds", _) => {
                self.copy_from_buffer(site)?
            }
            ("global.load.lds", _) => self.copy_from_global(site)?,
            // A wait covers every copy, and so needs no marks.
            ("asyncmark", _) => {}
            ("wait.asyncmark", _) => self.b.drain(SyncScope::Workgroup),
            _ => return self.lane_operation(site),
        }
        Ok(Some(Value::new()))
    }

    fn copy_tensor(&mut self, site: &Site, copy: Mem, groups: usize) -> Result<()> {
        let opcode = self.require(site, copy)?;
        let (mut template, mut operands) = (isa::Inst::new(opcode, [isa::Operand::Off; 4]), Vec::new());
        for (slot, &group) in site.first(groups)?.iter().enumerate() {
            let dwords = self.packed(group, Packing::Dense)?;
            if opcode.info().operands[slot].ty.dwords(self.b.machine.wave) != Some(dwords.len() as u8) {
                return Err(site.wrong_signature());
            }
            let dwords: Tuple = dwords.into_iter().map(|dword| self.b.first_lane(dword)).collect();
            template.operands[slot] = PLACEHOLDER;
            operands.push(Operand::new(Role::Use, dwords, Place::SGPR).in_slot(slot as u8));
        }
        self.b.machine_inst(template, operands, false);
        Ok(())
    }

    /// Each lane's dwords go to the next place in LDS, by way of registers.
    fn copy_from_global(&mut self, site: &Site) -> Result<()> {
        let [source, start] = site.args()?;
        let (bytes, offset) = (self.constant_argument(site, 2)?, self.constant_argument(site, 3)? as i32);
        if ![4, 16].contains(&bytes) {
            return Err(site.wrong_signature());
        }
        let (from, mut to, lane) =
            (self.access(source, 4, None)?, self.access(start, 4, None)?, self.b.lane_id());
        let own = self.b.word_by(WordOp::Mul, lane, bytes);
        to.address = self.b.displace(to.address, &Int::word(own));
        let [to, from] = [to, from].map(|access| access.advanced(i64::from(offset) as u64));
        self.b.copy(&to, &from, bytes.into(), false);
        Ok(())
    }

    /// Each lane's bytes go to the next place in LDS, from the address in M0 on.
    fn copy_from_buffer(&mut self, site: &Site) -> Result<()> {
        let [resource, start, _, lane_offset, scalar_offset] = site.args()?;
        let [bytes, offset, policy] = [2, 5, 6].map(|position| self.constant_argument(site, position));
        let width = Width::from_bytes(bytes?).ok_or_else(|| site.wrong_signature())?;
        let (opcode, offset) = (self.require(site, Opcode::LdsCopy(LdsCopy::BufferLoad, width))?, offset?);
        if offset > MAX_OFFSET || policy? != 0 {
            return Err(site.wrong_signature());
        }
        let (start, lane_offset) = (self.int(start)?.low(), self.int(lane_offset)?.low());
        let operands = vec![
            Operand::new(Role::Use, smallvec![lane_offset], Place::VGPR).in_slot(0),
            Operand::new(Role::Use, self.uniform(resource)?, Place::SGPR).in_slot(1),
            Operand::new(Role::Use, self.uniform(scalar_offset)?, Place::SGPR).in_slot(2),
        ];
        let start = Operand::new(Role::Use, smallvec![self.b.first_lane(start)], Place::SGPR).in_slot(1);
        self.b.machine_inst(isa::Inst::new(Salu::MovB32, [Reg::M0.into(), PLACEHOLDER]), vec![start], false);
        self.b.glue();
        let mods = Modifiers { offset: offset as i32, flags: Flags::OFFEN, ..Modifiers::default() };
        self.b.machine_inst(isa::Inst::new(opcode, [PLACEHOLDER; 3]).with_mods(mods), operands, false);
        Ok(())
    }
}
