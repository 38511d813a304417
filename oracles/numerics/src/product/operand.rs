//! Reads and writes the elements of one operand.

use wavecheck_isa::Machine;
use wavecheck_isa::matrix::{Element, Family, MatrixOp, Modifiers, Role};

use super::{Position, Register};
use crate::{Format, Layout};

#[derive(Debug)]
pub(super) struct Operand {
    pub role: Role,
    pub layout: Layout,
    pub registers: usize,
    /// `None` for integers and indices.
    pub format: Option<Format>,
    pub is_signed_integer: bool,
    /// The bits of an element that count.
    pub keep: u64,
    /// The bits to invert then, in even and in odd slots.
    pub flip: [u64; 2],
    lanes_log2: u32,
}

impl Operand {
    pub fn new(op: &MatrixOp, machine: Machine, modifiers: &Modifiers, role: Role) -> Self {
        let layout = Layout::of(op, machine, modifiers, role);
        let [a, b] = op.elements(modifiers);
        let (element, format) = match role {
            Role::A => (Some(a), Format::of(a)),
            Role::B => (Some(b), Format::of(b)),
            Role::C => (Some(op.c), Format::of(op.c)),
            Role::D => (Some(op.d), Format::of(op.d)),
            Role::Index => (None, None),
            Role::ScaleA => (None, Some(Format::SCALES[usize::from(modifiers.scale_format[0])])),
            Role::ScaleB => (None, Some(Format::SCALES[usize::from(modifiers.scale_format[1])])),
        };
        let sign = format.map_or(0, Format::sign_bit);
        let (negate, absolute) = sign_changes(op, modifiers, role);
        let ignored = if element == Some(Element::Xf32) { 0x1fff } else { u64::from(absolute) * sign };
        Self {
            role,
            registers: op.registers(role, machine, modifiers) as usize,
            format,
            is_signed_integer: matches!(element, Some(Element::I32 | Element::I8 | Element::I4)),
            keep: (u64::MAX >> (64 - layout.bits)) & !ignored,
            flip: negate.map(|negate| u64::from(negate) * sign),
            lanes_log2: machine.lanes().ilog2(),
            layout,
        }
    }

    pub fn position(&self, block: u32, row: u32, column: u32) -> Position {
        let (lane, slot) = self.layout.lane_and_slot(block, row, column);
        (slot << self.lanes_log2 | lane) as Position
    }

    /// How many positions the operand has.
    pub fn len(&self) -> usize {
        (self.layout.slots as usize) << self.lanes_log2
    }

    /// This operand's registers among those of all roles.
    #[inline(always)]
    pub fn of<'a>(&self, all: &'a [[Register; 32]]) -> &'a [Register] {
        &all[self.role as usize][..self.registers]
    }

    /// The register and the bit at which a slot starts.
    #[inline(always)]
    pub fn start_of(&self, slot: usize) -> (usize, u32) {
        let bit = self.layout.first_bit + slot as u32 * self.layout.stride;
        (bit as usize / 32, bit % 32)
    }

    /// The bits that count of the element at a position.
    #[inline]
    pub fn field(&self, all: &[[Register; 32]], position: usize) -> u64 {
        let (slot, lane) = self.split(position);
        let (register, shift) = self.start_of(slot);
        let word = |i| self.of(all).get(i).map_or(0, |register: &Register| u64::from(register[lane]));
        (word(register) | word(register + 1) << 32) >> shift & self.keep
    }

    /// The element at a position, negated as the modifiers say.
    #[inline]
    pub fn element(&self, all: &[[Register; 32]], position: usize) -> u64 {
        self.field(all, position) ^ self.flip[self.split(position).0 % 2]
    }

    /// Writes an element whose bits are still 0.
    #[inline]
    pub fn put(&self, all: &mut [[Register; 32]], position: usize, bits: u64) {
        let (slot, lane) = self.split(position);
        let (register, shift) = self.start_of(slot);
        let registers = &mut all[self.role as usize];
        registers[register][lane] |= ((bits & self.keep) as u32) << shift;
        if self.layout.bits == 64 {
            registers[register + 1][lane] = (bits >> 32) as u32;
        }
    }

    #[inline(always)]
    pub fn split(&self, position: usize) -> (usize, usize) {
        (position >> self.lanes_log2, position & ((1 << self.lanes_log2) - 1))
    }
}

/// Whether a float operand's even and odd slots are negated, and whether its sign is cleared first.
fn sign_changes(op: &MatrixOp, modifiers: &Modifiers, role: Role) -> ([bool; 2], bool) {
    let Some(source) = [Role::A, Role::B, Role::C].iter().position(|&other| other == role) else {
        return ([false; 2], false);
    };
    let (low, high) = (modifiers.neg_lo[source], modifiers.neg_hi[source]);
    match op.family {
        Family::Mfma => ([op.negates_by_blgp() && modifiers.blgp >> source & 1 != 0; 2], false),
        Family::Wmma if role == Role::C => ([low; 2], high),
        Family::Wmma => ([low, high], false),
    }
}
