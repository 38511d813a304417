//! The matrix instructions (MFMA, SMFMAC, WMMA, SWMMAC) and the LLVM intrinsics that select them.
//!
//! Each computes `D = A * B + C` over a whole wave. A [`MatrixOp`] gives an instruction's shape,
//! element types and operand widths, and an [`Intrinsic`] says what each argument of a call means.
//! Both are specialised by [`Modifiers`].

mod catalogue;
mod element;
mod intrinsic;
mod modifiers;

pub use element::Element;
pub use intrinsic::{Intrinsic, IrScalar, IrType, Param};
pub use modifiers::Modifiers;

use crate::{Arch, Features, Machine, Target};

/// One matrix instruction of one architecture.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct MatrixOp {
    pub arch: Arch,
    pub mnemonic: String,
    /// Older spellings that the assembler still accepts.
    pub aliases: Vec<String>,
    pub family: Family,
    pub shape: Shape,
    /// Whether A stores two of every four values along K. D is then also C, and the third source
    /// holds the positions of the stored values.
    pub sparse: bool,
    /// How many values along K share a scale factor, if the instruction takes scales.
    pub scale_block: Option<u32>,
    pub inputs: Inputs,
    pub c: Element,
    pub d: Element,
    passes: u32,
    /// The intrinsic's name after `llvm.amdgcn.`, without overloaded types.
    intrinsic: String,
}

/// The two lines of matrix hardware. Each has dense and sparse instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// `v_mfma` and `v_smfmac`.
    Mfma,
    /// `v_wmma` and `v_swmmac`.
    Wmma,
}

/// `blocks` independent products of an `m` by `k` matrix and a `k` by `n` matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub blocks: u32,
}

/// The element types of A and B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inputs {
    Fixed(Element, Element),
    /// 8-bit integers, each matrix signed or not by modifier.
    Iu8,
    /// 4-bit integers, each matrix signed or not by modifier.
    Iu4,
    /// 8-, 6- or 4-bit floats, chosen for each matrix by modifier.
    F8f6f4,
}

/// A register operand of a matrix instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    A,
    B,
    C,
    D,
    /// The positions of a sparse A's values.
    Index,
    ScaleA,
    ScaleB,
}

impl MatrixOp {
    /// Every matrix instruction of a target.
    pub fn all(target: Target) -> &'static [MatrixOp] {
        let ops = target.facts().matrix.map_or(&[][..], catalogue::of);
        if target.has(Features::BASIC_MATRIX) { &ops[..ops.partition_point(Self::is_basic)] } else { ops }
    }

    /// Whether a target with [`Features::BASIC_MATRIX`] has it.
    fn is_basic(&self) -> bool {
        match self.arch {
            Arch::Cdna5 => !self.sparse,
            _ => {
                !matches!(self.inputs, Inputs::Fixed(Element::Fp8Fnuz | Element::Bf8Fnuz | Element::Xf32, _))
            }
        }
    }

    /// The instruction with this mnemonic or alias.
    pub fn find(target: Target, mnemonic: &str) -> Option<&'static MatrixOp> {
        Self::all(target)
            .iter()
            .find(|op| op.mnemonic == mnemonic || op.aliases.iter().any(|a| a == mnemonic))
    }

    /// The operands that follow D in assembly.
    pub fn sources(&self) -> &'static [Role] {
        match (self.sparse, self.scale_block) {
            (true, _) => &[Role::A, Role::B, Role::Index],
            (false, None) => &[Role::A, Role::B, Role::C],
            (false, Some(_)) => &[Role::A, Role::B, Role::C, Role::ScaleA, Role::ScaleB],
        }
    }

    /// The element types of A and B. An unknown format code counts as an 8-bit format.
    pub fn elements(&self, modifiers: &Modifiers) -> [Element; 2] {
        let by_sign = |signed, unsigned| [0, 1].map(|i| if modifiers.neg_lo[i] { signed } else { unsigned });
        match self.inputs {
            Inputs::Fixed(a, b) => [a, b],
            Inputs::Iu8 => by_sign(Element::I8, Element::U8),
            Inputs::Iu4 => by_sign(Element::I4, Element::U4),
            Inputs::F8f6f4 => self
                .format_codes(modifiers)
                .map(|code| Element::BY_FORMAT_CODE.get(usize::from(code)).copied().unwrap_or(Element::Fp8)),
        }
    }

    /// The format codes of A and B in an f8f6f4 instruction.
    pub fn format_codes(&self, modifiers: &Modifiers) -> [u8; 2] {
        match self.family {
            Family::Mfma => [modifiers.cbsz, modifiers.blgp],
            Family::Wmma => modifiers.format,
        }
    }

    /// The width of an operand in 32-bit registers.
    pub fn registers(&self, role: Role, machine: Machine, modifiers: &Modifiers) -> u32 {
        let Shape { m, n, k, blocks } = self.shape;
        let [a, b] = self.elements(modifiers);
        let is_rdna3 = self.arch == Arch::Rdna3;
        // RDNA3 repeats A and B in every 16 lanes, and gives each result a register to itself.
        let input_lanes = if is_rdna3 { 16 } else { machine.lanes() };
        let results = |element: Element| {
            let bits = if is_rdna3 { 32 } else { element.bits() };
            m * n * blocks * bits / machine.lanes()
        };
        let bits = match role {
            Role::A => m * self.stored_k() * blocks * a.bits() / input_lanes,
            Role::B => n * k * blocks * b.bits() / input_lanes,
            Role::C => results(self.c),
            Role::D => results(if self.sparse { self.c } else { self.d }),
            Role::Index => self.index_bits(machine),
            Role::ScaleA | Role::ScaleB => 32 * 32 / self.scale_block.unwrap_or(32),
        };
        bits.div_ceil(32)
    }

    /// How many columns of A the registers hold.
    pub fn stored_k(&self) -> u32 {
        self.shape.k >> u32::from(self.sparse)
    }

    /// The size of one lane's set of sparse indices: two bits for each value of A that it holds.
    pub fn index_bits(&self, machine: Machine) -> u32 {
        let per_register = 32 / self.elements(&Modifiers::default())[0].bits();
        2 * (self.shape.m * self.stored_k() / machine.lanes()).max(per_register)
    }

    /// How many passes of four cycles an MFMA takes; 0 for a WMMA.
    pub fn passes(&self, modifiers: &Modifiers) -> u32 {
        let is_narrow =
            self.inputs == Inputs::F8f6f4 && self.elements(modifiers).iter().all(|e| e.bits() < 8);
        self.passes >> u32::from(is_narrow)
    }

    /// Whether the instruction writes one half of each result register and keeps the other.
    pub fn writes_half_registers(&self) -> bool {
        self.arch == Arch::Rdna3 && self.d.bits() == 16
    }
}
