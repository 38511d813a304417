//! Masks that turn arbitrary bits into matrix operands with one right product.

use wavecheck_isa::Arch;
use wavecheck_isa::matrix::{MatrixOp, Modifiers, Role};

use crate::Format;

/// The operation `(bits & and) | or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    pub and: u32,
    pub or: u32,
}

/// Masks for the operands of one instruction, under which no target's adder ever rounds.
///
/// They do not move bits between lanes: on RDNA3, A and B must also be repeated every 16 lanes.
#[derive(Clone, Copy, Debug)]
pub struct ExactInputs<'a> {
    op: &'a MatrixOp,
    modifiers: Modifiers,
}

/// Bits of an f32 result that are left unused, because some adders' widths are unverified.
const MARGIN: u32 = 4;

/// The bits of an element that are free, and those that are set.
struct Pattern {
    bits: u32,
    free: u64,
    set: u64,
}

impl<'a> ExactInputs<'a> {
    pub fn new(op: &'a MatrixOp, modifiers: &Modifiers) -> Self {
        Self { op, modifiers: *modifiers }
    }

    /// The mask for one of an operand's registers.
    pub fn mask(&self, role: Role, register: u32) -> Mask {
        let pattern = self.pattern(role);
        let repeat = |element: u64| {
            let bit = |i: u32| (element >> ((32 * register + i) % pattern.bits) & 1) as u32;
            (0..32).fold(0, |word, i| word | bit(i) << i)
        };
        Mask { and: repeat(pattern.free), or: repeat(pattern.set) }
    }

    /// How many products can be accumulated in a row, starting from a masked C or from zero.
    pub fn longest_chain(&self) -> u32 {
        // Magnitudes in units of the grid on which all terms lie.
        let (room, c, product) = match Format::of(self.op.d) {
            None if !self.modifiers.clamp => return u32::MAX,
            None => (1 << 30, 1 << 24, 1 << 16),
            Some(format) if format.bits() == 16 => (2 << format.fraction_bits(), 4, 1),
            Some(_) if self.op.scale_block.is_some() => (1 << (24 - MARGIN), 32 << 6, 49 << 2),
            Some(_) => (1 << (24 - MARGIN), 32 << 4, 49),
        };
        (room - c) / (product * self.op.stored_k())
    }

    fn pattern(&self, role: Role) -> Pattern {
        let [a, b] = self.op.elements(&self.modifiers);
        let element = match role {
            Role::A => a,
            Role::B => b,
            Role::C | Role::D => self.op.c,
            // The first index of a pair is 0 or 1, and the second 2 or 3.
            Role::Index => return Pattern { bits: 4, free: 0b0101, set: 0b1000 },
            Role::ScaleA | Role::ScaleB => {
                // 0.5 or 1.
                let code = self.modifiers.scale_format[usize::from(role == Role::ScaleB)];
                let (free, set) = [(0x01, 0x7e), (0x08, 0x70), (0x08, 0x30)][usize::from(code)];
                return Pattern { bits: 8, free, set };
            }
        };
        let is_input = matches!(role, Role::A | Role::B);
        let Some(format) = Format::of(element) else {
            let free = if self.modifiers.clamp && !is_input { 0xff_ffff } else { u64::MAX };
            return Pattern { bits: element.bits(), free, set: 0 };
        };
        let top_of_fraction = |count: u32| {
            let count = count.min(format.fraction_bits());
            ((1 << count) - 1) << (format.fraction_bits() - count)
        };
        let (free, set) = match (is_input, self.op.d.bits() == 16) {
            // 1, 1.25, 1.5 or 1.75, added to a multiple of 1/16 from 16 to 32.
            (true, false) => (top_of_fraction(2), format.one()),
            (false, false) => (top_of_fraction(8), format.encode(16.0)),
            // 0 or 2, added to 8 or 12.
            (true, true) => (format.encode(2.0), 0),
            (false, true) => (top_of_fraction(1), format.encode(8.0)),
        };
        let sign = if self.op.arch == Arch::Rdna3 { 0 } else { format.sign_bit() };
        Pattern { bits: element.bits(), free: free | sign, set }
    }
}
