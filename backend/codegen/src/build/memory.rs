//! Loads, stores and atomics, and the address forms that each kind of memory has.

use smallvec::smallvec;
use wavecheck_isa::{
    self as isa, Agprs, Atomic, AtomicOp, Errata, Flags, Modifiers, Opcode, Space, Ty, Width,
};

use super::{Builder, Int, PLACEHOLDER, SyncScope, WordOp, ZERO, is_vector};
use crate::mir::{Dword, Operand, Place, Role, Tuple};

/// The largest offset of a buffer instruction on every target. Flat and scratch ones may take less.
const MAX_SHORT_OFFSET: i64 = 4095;
const MAX_LDS_OFFSET: i64 = 0xffff;
const MAX_SCALAR_OFFSET: i64 = 0xf_ffff;
/// How much of a copy is in registers at a time.
const COPY_STEP: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Flat,
    Global,
    /// Global memory that does not change, so that the scalar unit may read it.
    Constant,
    Lds,
    Private,
    /// Through a fat pointer: an offset, and above it a resource in SGPRs.
    Buffer,
}

/// A pointer as a sum, whose terms an instruction may add by itself.
#[derive(Clone, Debug)]
pub struct Address {
    pub base: Int,
    /// Bytes for each lane, fewer than 2^31. Only a scalar base of 64 bits has any.
    pub index: Dword,
    pub offset: i64,
}

/// Where an access goes, and what is known of it.
#[derive(Clone, Debug)]
pub struct Access {
    pub memory: Memory,
    pub address: Address,
    pub align: u64,
    /// Who else must see it, if it is atomic or volatile. Such an access is never removed.
    pub scope: Option<SyncScope>,
}

/// An address as the operands of an instruction.
struct Location {
    per_lane: Tuple,
    /// A base address or a buffer. Without one, a buffer instruction goes to the stack.
    scalar: Tuple,
    scalar_offset: Tuple,
    offset: i64,
}

impl Address {
    pub fn new(pointer: Int) -> Self {
        Self { base: pointer, index: ZERO, offset: 0 }
    }
}

impl Access {
    /// An ordinary access to whole dwords of private memory.
    pub fn stack(address: Address) -> Self {
        Self { memory: Memory::Private, address, align: 4, scope: None }
    }

    /// The access that starts `bytes` further on.
    pub fn advanced(&self, bytes: u64) -> Self {
        let address =
            Address { offset: self.address.offset.wrapping_add(bytes as i64), ..self.address.clone() };
        Self { address, align: 1 << (self.align | bytes).trailing_zeros(), ..*self }
    }
}

impl Builder {
    /// Adds a number of bytes that has the pointer's width.
    pub fn displace(&mut self, address: Address, bytes: &Int) -> Address {
        if let Some(known) = bytes.as_constant() {
            let unused = 64 - bytes.bits;
            return Address {
                offset: address.offset.wrapping_add((known as i64) << unused >> unused),
                ..address
            };
        }
        if !is_vector(&address.base.dwords) && is_vector(&bytes.dwords) && bytes.dwords[1..] == [ZERO] {
            let index = self.add(&Int::word(address.index), &Int::word(bytes.low())).low();
            if self.width(index) < 32 {
                return Address { index, ..address };
            }
        }
        let base = self.add(&address.base, bytes);
        if !is_vector(&base.dwords) {
            return Address { base, ..address };
        }
        Address {
            offset: address.offset,
            ..Address::new(self.add(&base, &Int::new(&[address.index], base.bits)))
        }
    }

    /// The address as a single number.
    pub fn pointer(&mut self, address: &Address) -> Int {
        let displaced = self.add(&address.base, &address.base.like(address.offset.into()));
        self.add(&displaced, &Int::new(&[address.index], displaced.bits))
    }

    /// Whether an instruction may add the offset itself. A flat address is given its memory, and a
    /// private one is checked, before that.
    pub fn can_add_late(&self, memory: Memory, address: &Address) -> bool {
        match memory {
            Memory::Flat => false,
            Memory::Private => self.width(address.base.low()) < 31,
            _ => true,
        }
    }

    /// Loads bytes into as many dwords as they need.
    pub fn load(&mut self, access: &Access, bytes: u64) -> Tuple {
        let mut dwords = Tuple::new();
        for (start, width, space) in self.pieces(access, bytes, true) {
            let opcode = Opcode::load(space, width);
            let piece = self.transfer(opcode, &access.advanced(start), &[]);
            self.with_width(piece[0], 8 * width.bytes());
            match (dwords.last_mut(), start % 4) {
                (Some(last), within @ 1..) => *last = self.append_bits(*last, piece[0], 8 * within as u32),
                _ => dwords.extend(piece),
            }
        }
        dwords
    }

    pub fn store(&mut self, access: &Access, dwords: &[Dword], bytes: u64) {
        for (start, width, space) in self.pieces(access, bytes, false) {
            let mut piece = Tuple::from_slice(&dwords[start as usize / 4..][..width.dwords().into()]);
            piece[0] = self.funnel(ZERO, piece[0], 8 * (start % 4) as u32);
            self.transfer(Opcode::store(space, width), &access.advanced(start), &[piece]);
        }
    }

    /// Blocks that may overlap are read whole before anything is written.
    pub fn copy(&mut self, to: &Access, from: &Access, bytes: u64, may_overlap: bool) {
        let step = if may_overlap { bytes.max(1) } else { COPY_STEP };
        for start in (0..bytes).step_by(step as usize) {
            let count = step.min(bytes - start);
            let dwords = self.load(&from.advanced(start), count);
            self.store(&to.advanced(start), &dwords, count);
        }
    }

    /// Loads so many bytes from a buffer or, given data, stores them. Each lane has an offset, after an
    /// index if the buffer is structured.
    pub fn buffer_transfer(
        &mut self,
        resource: Tuple,
        (per_lane, scalar_offset): (Tuple, Dword),
        width: Width,
        data: Option<Tuple>,
        scope: Option<SyncScope>,
    ) -> Tuple {
        let location =
            Location { per_lane, scalar: resource, scalar_offset: smallvec![scalar_offset], offset: 0 };
        match data {
            Some(data) => self.transfer_at(Opcode::store(Space::Buffer, width), location, scope, &[data]),
            None => self.transfer_at(Opcode::load(Space::Buffer, width), location, scope, &[]),
        }
    }

    /// An atomic on one or two dwords, outside private memory. Its data is one value or, to compare
    /// and swap, the new and the expected one. The result is the old value, if that is wanted.
    pub fn atomic(&mut self, op: AtomicOp, ty: Ty, access: &Access, data: &[Tuple], wanted: bool) -> Tuple {
        let space = self.vector_space(access.memory);
        let returns = wanted || (space, op) == (Space::Lds, AtomicOp::Swap);
        let opcode = Opcode::Atomic(Atomic { space, op, ty, returns });
        let mut old = match space {
            Space::Lds => self.transfer(opcode, access, data),
            _ => self.transfer(opcode, access, &[data.iter().flatten().copied().collect()]),
        };
        old.truncate(data[0].len());
        old
    }

    /// Cuts an access into instructions: the start, width and space of each.
    fn pieces(&self, access: &Access, bytes: u64, is_load: bool) -> Vec<(u64, Width, Space)> {
        use Width::*;
        let Address { base, index, .. } = &access.address;
        let may_be_scalar = is_load
            && access.memory == Memory::Constant
            && access.scope.is_none()
            && access.align >= 4
            && *index == ZERO
            && !is_vector(&base.dwords);
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < bytes {
            let left = bytes - start;
            let space =
                if may_be_scalar && left >= 4 { Space::Scalar } else { self.vector_space(access.memory) };
            let (widths, limit): (&[Width], _) = match space {
                Space::Scalar => (&[B512, B256, B128, B64, B32], left),
                Space::Buffer if access.memory == Memory::Private => (&[B32, U16], access.align),
                Space::Lds => (&[B128, B96, B64, B32, U16], access.align.max(4)),
                Space::Flat if self.machine.suffers(Errata::MISALIGNED_LDS) => {
                    (&[B128, B96, B64, B32, U16], access.align.max(4))
                }
                _ => (&[B128, B96, B64, B32, U16], left),
            };
            let width =
                widths.iter().find(|width| u64::from(width.bytes()) <= limit.min(left)).unwrap_or(&U8);
            pieces.push((start, *width, space));
            start += u64::from(width.bytes());
        }
        pieces
    }

    fn vector_space(&self, memory: Memory) -> Space {
        match memory {
            Memory::Flat => Space::Flat,
            Memory::Global | Memory::Constant => Space::Global,
            Memory::Lds => Space::Lds,
            Memory::Buffer => Space::Buffer,
            Memory::Private if self.stack_buffer.is_some() => Space::Buffer,
            Memory::Private => Space::Scratch,
        }
    }

    fn locate(&mut self, space: Space, address: &Address) -> Location {
        let Address { mut base, mut index, mut offset } = address.clone();
        if let [Dword::Const(known)] = base.dwords[..] {
            (base, offset) = (base.like(0), offset.wrapping_add(known.into()));
        }
        let global_limit = 1 << (self.machine.facts().global_offset_bits - 1);
        let fits = match space {
            Space::Global => (-global_limit..global_limit).contains(&offset),
            Space::Lds => (0..=MAX_LDS_OFFSET).contains(&offset),
            Space::Scalar => (0..=MAX_SCALAR_OFFSET).contains(&offset) && offset % 4 == 0,
            Space::Flat if self.machine.suffers(Errata::IGNORED_FLAT_OFFSET) => offset == 0,
            Space::Flat | Space::Scratch => (0..=MAX_SHORT_OFFSET.min(global_limit - 1)).contains(&offset),
            _ => (0..=MAX_SHORT_OFFSET).contains(&offset),
        };
        if !fits {
            base = self.add(&base, &base.like(std::mem::take(&mut offset).into()));
        }
        if space != Space::Global {
            base = self.add(&base, &Int::new(&[std::mem::replace(&mut index, ZERO)], base.bits));
        }
        let (per_lane, scalar) = match space {
            Space::Scratch | Space::Buffer if base.low() == ZERO => Default::default(),
            Space::Global if !is_vector(&base.dwords) => (smallvec![index], base.dwords),
            Space::Scalar | Space::Scratch if !is_vector(&base.dwords) => (Tuple::new(), base.dwords),
            _ => (base.dwords, Tuple::new()),
        };
        Location { per_lane, scalar, scalar_offset: Tuple::new(), offset }
    }

    fn transfer(&mut self, opcode: Opcode, access: &Access, data: &[Tuple]) -> Tuple {
        let Address { base, offset, .. } = &access.address;
        let location = match access.memory {
            Memory::Buffer => Location {
                per_lane: smallvec![self.word_by(WordOp::Add, base.low(), *offset as u32)],
                scalar: base.dwords[1..].into(),
                scalar_offset: Tuple::new(),
                offset: 0,
            },
            _ => self.locate(opcode.space().unwrap_or(Space::Global), &access.address),
        };
        self.transfer_at(opcode, location, access.scope, data)
    }

    /// Adds one memory instruction, and returns its result.
    fn transfer_at(
        &mut self,
        opcode: Opcode,
        location: Location,
        scope: Option<SyncScope>,
        data: &[Tuple],
    ) -> Tuple {
        let is_buffer = opcode.space() == Some(Space::Buffer);
        let mut mods = Modifiers { offset: location.offset as i32, ..self.coherence(opcode, scope) };
        mods.flags.set(Flags::OFFEN, is_buffer && !location.per_lane.is_empty());
        mods.flags.set(Flags::IDXEN, is_buffer && location.per_lane.len() == 2);
        let data_place = match (opcode, self.machine.facts().agprs) {
            _ if opcode.space() == Some(Space::Scalar) => Place::SGPR,
            (Opcode::Load(_) | Opcode::Store(_), Agprs::Unified) => Place::AnyVector,
            _ => Place::VGPR,
        };
        let mut template = isa::Inst::new(opcode, []).with_mods(mods);
        let (mut operands, mut result, mut data) = (Vec::new(), Tuple::new(), data.iter());
        let mut tied = None;
        for (slot, spec) in opcode.info().operands.iter().enumerate() {
            let (role, dwords, place) = match spec.role {
                isa::Role::Dst => {
                    result =
                        self.fresh(data_place.bank(), spec.ty.dwords(self.machine.wave).unwrap_or(1).into());
                    (Role::Def, result.clone(), data_place)
                }
                // A buffer atomic returns the old value in place of its data.
                isa::Role::Data if spec.is_written() => {
                    let data = data.next().cloned().unwrap_or_default();
                    result = self.fresh(data_place.bank(), data.len());
                    tied = Some(Operand::new(Role::TiedUse(0), data, data_place));
                    (Role::Def, result.clone(), data_place)
                }
                isa::Role::Data | isa::Role::Src => {
                    (Role::Use, data.next().cloned().unwrap_or_default(), data_place)
                }
                isa::Role::Addr => (Role::Use, location.per_lane.clone(), Place::VGPR),
                isa::Role::Base => (Role::Use, location.scalar.clone(), Place::SGPR),
                isa::Role::Offset => (Role::Use, location.scalar_offset.clone(), Place::SGPR),
            };
            template.operands.push(match (spec.role, self.stack_buffer) {
                _ if !dwords.is_empty() => {
                    operands.push(Operand::new(role, dwords, place).in_slot(slot as u8));
                    PLACEHOLDER
                }
                (isa::Role::Base, Some(buffer)) if is_buffer => buffer.into(),
                (isa::Role::Offset, _) if is_buffer => isa::Operand::Imm(0),
                _ => isa::Operand::Off,
            });
        }
        operands.extend(tied);
        self.machine_inst(template, operands, matches!(opcode, Opcode::Load(_)) && scope.is_none());
        result
    }
}
