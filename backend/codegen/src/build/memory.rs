//! Loads, stores and atomics, and the address forms that each kind of memory has.

use smallvec::smallvec;
use wavecheck_isa::{self as isa, Agprs, Atomic, AtomicOp, Flags, Modifiers, Opcode, Reg, Space, Ty, Width};

use super::{Builder, Int, SyncScope, ZERO, is_vector};
use crate::mir::{Bank, Dword, Operand, Place, Role, Tuple};

/// The largest offset that every target's flat, scratch and buffer instructions take.
const MAX_SHORT_OFFSET: i64 = 4095;
const MAX_LDS_OFFSET: i64 = 0xffff;
const MAX_SCALAR_OFFSET: i64 = 0xf_ffff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Flat,
    Global,
    /// Global memory that does not change, so that the scalar unit may read it.
    Constant,
    Lds,
    Private,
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
    space: Space,
    per_lane: Tuple,
    scalar: Tuple,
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
            let piece = self.transfer(opcode, &access.advanced(start), &[], width.dwords());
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
            self.transfer(Opcode::store(space, width), &access.advanced(start), &[piece], 0);
        }
    }

    /// An atomic on one or two dwords, outside private memory. Its data is one value or, to compare
    /// and swap, the new and the expected one. The result is the old value, if that is wanted.
    pub fn atomic(&mut self, op: AtomicOp, ty: Ty, access: &Access, data: &[Tuple], wanted: bool) -> Tuple {
        let space = self.vector_space(access.memory);
        let returns = wanted || (space, op) == (Space::Lds, AtomicOp::Swap);
        let results = if returns { data[0].len() as u8 } else { 0 };
        let opcode = Opcode::Atomic(Atomic { space, op, ty, returns });
        match space {
            Space::Lds => self.transfer(opcode, access, data, results),
            _ => self.transfer(opcode, access, &[data.iter().flatten().copied().collect()], results),
        }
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
                Space::Buffer => (&[B32, U16], access.align),
                Space::Lds => (&[B128, B96, B64, B32, U16], access.align.max(4)),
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
        Location { space, per_lane, scalar, offset }
    }

    /// Adds one memory instruction, and returns its result.
    fn transfer(&mut self, opcode: Opcode, access: &Access, data: &[Tuple], results: u8) -> Tuple {
        let Location { space, per_lane, scalar, offset } =
            self.locate(opcode.space().unwrap_or(Space::Global), &access.address);
        let mut mods = Modifiers { offset: offset as i32, ..self.coherence(opcode, access.scope) };
        mods.flags.set(Flags::OFFEN, space == Space::Buffer && !per_lane.is_empty());
        let data_place = match opcode {
            _ if space == Space::Scalar => Place::SGPR,
            Opcode::Load(_) | Opcode::Store(_) if self.machine.facts().agprs == Agprs::Unified => {
                Place::AnyVector
            }
            _ => Place::VGPR,
        };
        let result = self.fresh(data_place.bank(), results.into());
        let mut template = isa::Inst::new(opcode, []).with_mods(mods);
        let mut operands = Vec::new();
        let mut data = data.iter();
        for (slot, spec) in opcode.info().operands.iter().enumerate() {
            let (role, dwords, place) = match spec.role {
                isa::Role::Dst => (Role::Def, Some(&result), data_place),
                isa::Role::Data => (Role::Use, data.next(), data_place),
                isa::Role::Addr => (Role::Use, Some(&per_lane), Place::VGPR),
                isa::Role::Base => (Role::Use, Some(&scalar), Place::SGPR),
                isa::Role::Offset | isa::Role::Src => (Role::Use, None, Place::SGPR),
            };
            template.operands.push(
                match (dwords.filter(|dwords| !dwords.is_empty()), spec.role, self.stack_buffer) {
                    (Some(dwords), ..) => {
                        operands.push(Operand::new(role, dwords.clone(), place).in_slot(slot as u8));
                        if place.bank() == Bank::Scalar { Reg::sgpr(0) } else { Reg::vgpr(0) }.into()
                    }
                    (None, isa::Role::Base, Some(buffer)) if space == Space::Buffer => buffer.into(),
                    (None, isa::Role::Offset, _) if space == Space::Buffer => isa::Operand::Imm(0),
                    _ => isa::Operand::Off,
                },
            );
        }
        self.machine_inst(template, operands, matches!(opcode, Opcode::Load(_)) && access.scope.is_none());
        result
    }
}
