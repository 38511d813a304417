//! Memory instructions. Stack dwords at known addresses are followed like registers.

use wavecheck_isa::{Flags, Mem, Module, Opcode, Reg, RegFile, Role, Space, Transfer, Unit, Width};

use super::calls::STACK_POINTER;
use super::sink::Sink;
use super::state::{Slot, State};
use super::value::{Origin, Symbol, Taint, Value};
use super::{Findings, Interpreter, all_of};
use crate::facts::Undefined;
use crate::program::{SCRATCH_RESOURCE, Scratch};

/// A byte of one lane's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackAddress {
    /// Whether it counts from the realigned stack pointer, rather than from the function's first.
    pub is_realigned: bool,
    pub offset: i64,
}

impl Interpreter<'_> {
    pub(super) fn memory(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let step = &self.program.steps[inst];
        // These only move data between lanes.
        if let Opcode::Mem(Mem::DsSwizzle | Mem::DsPermute | Mem::DsBpermute | Mem::DsBpermuteFi) =
            step.opcode()
        {
            let value = step.reads().fold(Value::DEFINED, |all, access| all.and(state.whole(access.reg)));
            return self.write_all(inst, &value);
        }
        for access in step.reads().filter(|access| !matches!(access.role, Role::Dst | Role::Data)) {
            self.require(&all_of(state, access.reg), inst, Sink::Address, findings);
        }
        let address = self.stack_address(state, inst);
        match (step.opcode(), address) {
            (Opcode::Load(transfer), Some(address)) => self.load(state, inst, transfer, address),
            (Opcode::Store(transfer), Some(address)) => self.store(state, inst, transfer, address),
            (_, Some(address)) if step.moves_block() => self.move_block(state, inst, address),
            _ => self.other_memory(state, inst, findings),
        }
        let (Opcode::Load(transfer) | Opcode::Store(transfer)) = step.opcode() else { return };
        let end = |offset: i64| {
            ((offset + i64::from(transfer.width.bytes())).clamp(0, u32::MAX.into()) as u32, inst)
        };
        if let Some(address) = address {
            let data = step.reg_as(Role::Data).map(|data| state.get(data).symbol);
            if !address.is_realigned
                && matches!(data, Some(Symbol::Entry(RegFile::Vgpr | RegFile::Agpr, 32.., 0)))
            {
                findings.summary.stack_stores.push(address.offset);
            }
            findings.summary.stack_reach = findings.summary.stack_reach.max(end(address.offset));
        } else if transfer.space == Space::Lds
            && let Some(Symbol::Constant(base)) = step.reg_as(Role::Addr).map(|reg| state.get(reg).symbol)
        {
            let offset = i64::from(base as i32) + i64::from(step.inst.mods.offset);
            findings.summary.lds_reach = findings.summary.lds_reach.max(end(offset));
        }
    }

    fn other_memory(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let step = &self.program.steps[inst];
        // A shader's own buffers cannot be told from the one that holds its stack.
        let may_be_stack = self.routine.is_bare_entry
            && self.routine.scratch != Scratch::Flat
            && !self.routine.builds_descriptor;
        let is_private = match step.opcode().space() {
            Some(Space::Buffer) => may_be_stack || self.uses_scratch_resource(state, inst),
            space => space == Some(Space::Scratch),
        };
        for access in step.reads().filter(|access| access.role == Role::Data) {
            state.stack_escaped |= is_private || step.opcode().space() == Some(Space::Flat);
            // A vector of three elements is stored as one of four.
            let may_be_padded = self.undefined() == Undefined::Unknown && access.reg.dwords == 4;
            let is_save =
                matches!(state.get(access.reg).symbol, Symbol::Entry(RegFile::Vgpr | RegFile::Agpr, 32.., 0));
            state.has_untracked_save |= is_private && (is_save || step.reg_as(Role::Addr).is_none());
            if !is_private {
                let data = access.reg.slice(0, access.reg.dwords - u8::from(may_be_padded));
                self.require(&all_of(state, data), inst, Sink::Data, findings);
            }
        }
        // A load through a per-lane address is the program's own, unless LLVM says otherwise.
        let may_restore = step.reg_as(Role::Addr).is_none() || self.is_reload(inst);
        let is_untracked = step.moves_block() || may_restore && (is_private || self.is_reload(inst));
        self.write_all(inst, &Value::known(if is_untracked { Symbol::Untracked } else { Symbol::Unknown }));
        if let (Some(dst), Some(loaded)) = (step.reg(0), self.constant_load(state, inst)) {
            self.results.push((dst.part(0), Value::known(loaded)));
        }
    }

    /// The function address that a scalar load reads from the module's own constants.
    fn constant_load(&self, state: &State, inst: usize) -> Option<Symbol> {
        let step = &self.program.steps[inst];
        let is_plain =
            step.opcode() == Opcode::load(Space::Scalar, Width::B64) && step.reg_as(Role::Offset).is_none();
        let Symbol::Address(low) = state.get(step.reg_as(Role::Base).filter(|_| is_plain)?).symbol else {
            return None;
        };
        let address = (Module::BASE | u64::from(low)).wrapping_add_signed(step.inst.mods.offset.into());
        let segment = self.program.module.segments.iter().rfind(|segment| segment.address <= address)?;
        let bytes = segment.bytes.get((address - segment.address) as usize..)?.first_chunk::<8>()?;
        let value = u64::from_le_bytes(*bytes);
        (!segment.writable && value >> 32 == Module::BASE >> 32).then_some(Symbol::Address(value as u32))
    }

    /// Whether this is a dword of the base of the scratch resource that a kernel builds or is given.
    pub(super) fn is_scratch_base(&self, symbol: Symbol) -> bool {
        matches!(symbol, Symbol::ScratchBase(_))
            || self.kernel.is_some_and(|kernel| kernel.descriptor.user_sgpr_private_segment_buffer)
                && matches!(symbol, Symbol::Entry(RegFile::Sgpr, 0 | 1, 0))
    }

    /// What the stack pointer counts for each byte of one lane: 1, or the wave size if the stack is a buffer.
    pub(super) fn stack_scale(&self) -> i64 {
        if self.routine.scratch == Scratch::Flat { 1 } else { self.program.machine.lanes().into() }
    }

    /// Whether calls pass the scratch resource in `s[0:3]`.
    pub(super) fn has_scratch_resource(&self) -> bool {
        self.kernel.map_or(self.routine.scratch == Scratch::Buffer, |kernel| {
            kernel.descriptor.user_sgpr_private_segment_buffer
        })
    }

    fn uses_scratch_resource(&self, state: &State, inst: usize) -> bool {
        let step = &self.program.steps[inst];
        let base =
            if self.routine.is_bare_entry { Symbol::ScratchBase(0) } else { Symbol::entry(SCRATCH_RESOURCE) };
        let is_scratch = |resource: Reg| state.get(resource).symbol == base;
        step.opcode().space() == Some(Space::Buffer)
            && self.has_scratch_resource()
            && step.reg_as(Role::Base).is_some_and(is_scratch)
    }

    /// The stack address that a value of the stack pointer stands for.
    pub(super) fn stack_position(&self, pointer: Symbol, scale: i64) -> Option<StackAddress> {
        let (is_realigned, offset) = match (pointer, self.kernel) {
            (Symbol::Constant(offset), Some(_)) => (false, offset as i32),
            (Symbol::Entry(RegFile::Sgpr, index, offset), None) if index == STACK_POINTER.index => {
                (false, offset)
            }
            (Symbol::Realigned(offset), None) => (true, offset),
            _ => return None,
        };
        Some(StackAddress { is_realigned, offset: i64::from(offset) / scale })
    }

    fn stack_address(&self, state: &State, inst: usize) -> Option<StackAddress> {
        let step = &self.program.steps[inst];
        let part = |role| {
            step.info
                .position(role)
                .map_or(Symbol::Unknown, |index| self.operand(state, inst, index, 0).symbol)
        };
        let is_scratch = step.opcode().space() == Some(Space::Scratch)
            || matches!(step.opcode(), Opcode::Mem(Mem::ScratchLoadBlock | Mem::ScratchStoreBlock));
        let (position, lane_offset) =
            if step.unit() != Unit::Vmem || step.has_flag(Flags::SCALE_OFFSET) || step.has_flag(Flags::IDXEN)
            {
                return None;
            } else if is_scratch {
                (self.stack_position(part(Role::Base).plus(part(Role::Addr)), 1)?, 0)
            } else if let (true, Symbol::Constant(offset)) =
                (self.uses_scratch_resource(state, inst), part(Role::Addr))
            {
                (self.stack_position(part(Role::Offset), self.program.machine.lanes().into())?, offset as i32)
            } else {
                return None;
            };
        Some(StackAddress {
            offset: position.offset + i64::from(lane_offset) + i64::from(step.inst.mods.offset),
            ..position
        })
    }

    /// The slot of the dword that holds the byte `distance` past an address.
    fn stack_slot(&mut self, state: &State, address: StackAddress, distance: u32) -> Slot {
        let (key, next) = (
            StackAddress { offset: (address.offset + i64::from(distance)) & !3, ..address },
            self.stack_slots.len(),
        );
        state.layout.stack_slot(*self.stack_slots.entry(key).or_insert(next))
    }

    fn load(&mut self, state: &State, inst: usize, transfer: Transfer, address: StackAddress) {
        let Some(dst) = self.program.steps[inst].reg(0) else { return };
        for (dword, part) in (0..).zip(dst.parts()) {
            let value = self.load_dword(state, inst, address, 4 * dword);
            let value = match transfer.half {
                _ if address.offset % 4 != 0 => Value::DEFINED,
                Some(_) => value.or(state.get(part)),
                None if transfer.width.bytes() < 4 => value.with_symbol(Symbol::Unknown),
                None => value,
            };
            self.results.push((part, value));
        }
    }

    fn is_reload(&self, inst: usize) -> bool {
        self.program.module.reloads.binary_search(&inst).is_ok()
    }

    /// A slot that is not known to be a spill slot may belong to a variable or an argument. Those
    /// can be written elsewhere, and may rightly be read before they are written.
    fn load_dword(&mut self, state: &State, inst: usize, address: StackAddress, distance: u32) -> Value {
        let mut value = state.active(self.stack_slot(state, address, distance)).clone();
        let is_reload = self.is_reload(inst);
        let must_be_written = self.kernel.is_some() && self.undefined() == Undefined::Never;
        let is_unwritten = value.origin == Origin::UnwrittenSlot(0);
        if state.has_untracked_save {
            return Value::known(Symbol::Untracked);
        }
        let is_in_callee_frame = matches!(value.origin, Origin::OverwrittenSlot(_));
        if !is_reload && !is_in_callee_frame && (state.stack_escaped || is_unwritten && !must_be_written) {
            value.taint = Taint::DEFINED;
        }
        if !is_reload && state.stack_escaped && !matches!(value.symbol, Symbol::Entry(_, _, 0)) {
            value.symbol = Symbol::Unknown;
        }
        if is_unwritten {
            value.origin = Origin::UnwrittenSlot(inst as u32);
        }
        value
    }

    fn store(&mut self, state: &mut State, inst: usize, transfer: Transfer, address: StackAddress) {
        let Some(data) = self.program.steps[inst].reg_as(Role::Data) else { return };
        let bytes = transfer.width.bytes();
        if bytes < 4 || address.offset % 4 != 0 {
            for distance in (0..bytes).step_by(4).chain([bytes - 1]) {
                let slot = self.stack_slot(state, address, distance);
                state.write_lanes(slot, Value::DEFINED, Symbol::FewerLanes);
            }
            return;
        }
        for (dword, part) in (0..).zip(data.parts()) {
            self.store_dword(state, address, 4 * dword, part);
        }
    }

    fn store_dword(&mut self, state: &mut State, address: StackAddress, distance: u32, data: Reg) {
        let (slot, value) = (self.stack_slot(state, address, distance), state.get(data).clone());
        state.write_lanes(slot, value, Symbol::entry(data));
    }

    /// Saves or restores the registers of a block that M0 selects.
    fn move_block(&mut self, state: &mut State, inst: usize, address: StackAddress) {
        let step = &self.program.steps[inst];
        let Symbol::Constant(selected) = state.get(Reg::M0).symbol else {
            state.has_untracked_save = true;
            return;
        };
        let Some(first) = step.reg_as(Role::Data).or(step.reg_as(Role::Dst)) else { return };
        let layout = state.layout;
        for dword in
            (0..Reg::MAX_DWORDS).filter(|&dword| selected >> dword & 1 != 0 && layout.has(first.part(dword)))
        {
            if step.writes_to(first) {
                let value = self.load_dword(state, inst, address, 4 * u32::from(dword));
                self.results.push((first.part(dword), value));
            } else {
                self.store_dword(state, address, 4 * u32::from(dword), first.part(dword));
            }
        }
    }
}
