//! The modifiers of matrix instructions.

use super::{Element, Family, Inputs, MatrixOp};
use crate::{Arch, Machine};

/// A matrix instruction's modifier fields, as assembly writes them. Arrays are indexed by source:
/// A, B, then C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// MFMA: log2 of how many blocks share one A. For f8f6f4, A's format code.
    pub cbsz: u8,
    /// MFMA: which block's A is shared. SMFMAC: which set of indices is used.
    pub abid: u8,
    /// MFMA: a permutation of B's lanes. For f8f6f4, B's format code. For f64 from CDNA3 on, the
    /// three bits that assembly writes as `neg:[a,b,c]`.
    pub blgp: u8,
    /// WMMA: negates the low halves of A and B, and C. For integers, marks A and B as signed.
    pub neg_lo: [bool; 3],
    /// WMMA: negates the high halves of A and B, and takes C's absolute value.
    pub neg_hi: [bool; 3],
    /// Scaled MFMA: the low bit of each scale's byte number. gfx1100: the last entry puts 16-bit C
    /// and D in the high halves.
    pub op_sel: [bool; 3],
    /// Scaled MFMA: the high bit of each scale's byte number.
    pub op_sel_hi: [bool; 3],
    /// Integer WMMA: saturate.
    pub clamp: bool,
    /// SWMMAC: which set of indices is used.
    pub index_key: u8,
    /// `matrix_a_fmt` and `matrix_b_fmt`: see [`Element::BY_FORMAT_CODE`].
    pub format: [u8; 2],
    /// `matrix_a_scale` and `matrix_b_scale`: take scales from lanes 16 to 31.
    pub scale_row: [bool; 2],
    /// `matrix_a_scale_fmt` and `matrix_b_scale_fmt`: 0 is e8m0, 1 is e5m3, 2 is e4m3.
    pub scale_format: [u8; 2],
    /// `matrix_a_reuse` and `matrix_b_reuse`, which are hints.
    pub reuse: [bool; 2],
}

impl MatrixOp {
    /// Whether the ISA guide and LLVM give its result different types.
    pub fn has_disputed_result(&self) -> bool {
        self.sparse && self.c != self.d
    }

    /// Whether `blgp` permutes the lanes of B.
    pub fn permutes_b(&self) -> bool {
        let Inputs::Fixed(a, _) = self.inputs else { return false };
        let is_early = matches!(self.arch, Arch::Cdna1 | Arch::Cdna2);
        let has_field = is_early || self.shape.blocks > 1 || a == Element::F32;
        self.family == Family::Mfma && a != Element::F64 && has_field
    }

    /// Whether `cbsz` and `abid` share one block's A among several blocks.
    pub fn broadcasts_a(&self) -> bool {
        self.shape.blocks > 1 && self.d != Element::F64
    }

    /// Whether the bits of `blgp` negate A, B and C.
    pub fn negates_by_blgp(&self) -> bool {
        self.d == Element::F64 && self.arch != Arch::Cdna2
    }

    /// Whether the guide allows these formats of scales with these formats of A and B.
    pub fn allows_scale_formats(&self, modifiers: &Modifiers) -> bool {
        let is_fp4 = self.elements(modifiers).map(|element| element == Element::Fp4);
        let [a, b] = modifiers.scale_format;
        let allowed = |code, is_fp4| code == 0 || (code <= 2 && is_fp4);
        allowed(a, is_fp4[0]) && allowed(b, is_fp4[1]) && (is_fp4 != [true; 2] || a == b)
    }

    /// Picks modifiers that have one agreed meaning, and that the intrinsic can express.
    /// `below(n)` gives a number under `n`; if that is always 0, the result is the default.
    pub fn choose_modifiers(&self, machine: Machine, below: &mut dyn FnMut(u8) -> u8) -> Modifiers {
        let mut chosen = Modifiers::default();
        match self.family {
            Family::Mfma => self.choose_mfma(machine, &mut chosen, below),
            Family::Wmma => self.choose_wmma(&mut chosen, below),
        }
        chosen
    }

    fn choose_mfma(&self, machine: Machine, chosen: &mut Modifiers, below: &mut dyn FnMut(u8) -> u8) {
        if self.broadcasts_a() && below(2) == 1 {
            // Sources disagree on a broadcast to only some of the blocks.
            chosen.cbsz = self.shape.blocks.ilog2() as u8;
            chosen.abid = below(self.shape.blocks as u8);
        }
        if self.permutes_b() || self.negates_by_blgp() {
            chosen.blgp = below(8);
        }
        if self.sparse {
            chosen.abid = below((32 / self.index_bits(machine)) as u8);
            chosen.cbsz = u8::from(chosen.abid > 0 && below(4) == 3);
        }
        if self.inputs == Inputs::F8f6f4 {
            [chosen.cbsz, chosen.blgp] = [below(5), below(5)];
        }
        if self.scale_block.is_some() {
            chosen.op_sel = [below(2) == 1, below(2) == 1, false];
            chosen.op_sel_hi = [below(2) == 1, below(2) == 1, false];
        }
    }

    fn choose_wmma(&self, chosen: &mut Modifiers, below: &mut dyn FnMut(u8) -> u8) {
        if self.d.is_integer() {
            chosen.neg_lo = [below(2) == 1, below(2) == 1, false];
            chosen.clamp = below(2) == 1;
        } else if self.arch == Arch::Cdna5 && !self.sparse {
            [chosen.neg_lo[2], chosen.neg_hi[2]] = [below(2) == 1, below(2) == 1];
        }
        chosen.op_sel[2] = self.writes_half_registers() && below(2) == 1;
        if self.inputs == Inputs::F8f6f4 {
            chosen.format = [below(5), below(5)];
        }
        if self.scale_block.is_some() {
            chosen.scale_row = [self.shape.m == 16 && below(2) == 1, below(2) == 1];
            let code = below(3);
            chosen.scale_format = self.elements(chosen).map(|e| if e == Element::Fp4 { code } else { 0 });
        }
    }
}
