//! What follows an instruction's operands, or decorates them.

use crate::matrix;

/// An instruction's modifiers. The default is none. In the bit sets, bit `n` belongs to source `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    pub encoding: Encoding,
    pub flags: Flags,
    /// `-v0`, or `neg_lo` in a packed instruction.
    pub neg: u8,
    /// `|v0|`, applied before `neg`.
    pub abs: u8,
    pub neg_hi: u8,
    /// SDWA's `sext(v0)`.
    pub sext: u8,
    /// Takes a source's high half. Bit 3 is the destination's, however many sources there are. A
    /// register written `v0.h` means the high half with or without this bit.
    pub op_sel: u8,
    /// As written; see `Inst::op_sel_hi` for the value in force.
    pub op_sel_hi: Option<u8>,
    pub omod: Omod,
    /// In bytes, but in elements for an LDS pair, where it is `offset0`.
    pub offset: i32,
    pub offset1: u8,
    pub scope: Scope,
    /// gfx12's temporal hint, less an atomic's return bit.
    pub th: u8,
    /// The truth table of `v_bitop3`.
    pub bitop3: u8,
    pub byte_sel: u8,
    pub scale_sel: u8,
    pub dpp: Option<Dpp>,
    pub sdwa: Option<Sdwa>,
    /// Every modifier of a matrix instruction.
    pub matrix: matrix::Modifiers,
}

/// The encoding that a mnemonic asks for. SDWA and DPP are asked for by their modifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// No suffix: the assembler takes the shortest that fits.
    #[default]
    Auto,
    E32,
    E64,
    /// The first half of a `v_dual_*` pair. The next instruction is the second half, and both read
    /// their sources before either writes.
    DualX,
    DualY,
}

bitflags::bitflags! {
    /// Modifiers that take no value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const CLAMP = 1;
        /// `glc`, or `sc0` on CDNA3 and CDNA4. Not set for an atomic's return.
        const GLC = 1 << 1;
        /// `slc`, or `nt`.
        const SLC = 1 << 2;
        const DLC = 1 << 3;
        /// `scc`, or `sc1`.
        const SC1 = 1 << 4;
        const NV = 1 << 5;
        const OFFEN = 1 << 6;
        const IDXEN = 1 << 7;
        /// Multiplies the register offset by the size of the access.
        const SCALE_OFFSET = 1 << 8;
        /// `fi:1` on `v_permlane*_swap`. DPP has its own.
        const FETCH_INACTIVE = 1 << 9;
        /// `bound_ctrl:1` on `v_permlane*_swap`. DPP has its own.
        const BOUND_CTRL = 1 << 10;
        /// The last export of its kind.
        const DONE = 1 << 11;
        /// An export of 16-bit channels, each the half of its register that its position gives.
        const COMPR = 1 << 12;
        /// `vm`: EXEC says which pixels are alive.
        const VALID_MASK = 1 << 13;
        const ROW_EN = 1 << 14;
    }
}

/// A factor applied to a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

/// gfx12's coherence scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    #[default]
    Cu,
    Se,
    Device,
    System,
}

/// Takes the first source from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no source reads 0, rather than being left unwritten.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad, the first lane's lowest.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// `row_share`, or `row_newbcast` on gfx9.
    RowShare(u8),
    RowXmask(u8),
    /// The source of each of eight lanes.
    Dpp8([u8; 8]),
}

impl Dpp {
    /// With every row and bank enabled.
    pub const fn new(control: DppControl) -> Self {
        Self { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false }
    }
}

impl DppControl {
    /// Decodes the `dpp_ctrl` field, which is also what the DPP intrinsics take.
    pub fn from_code(code: u32) -> Option<Self> {
        let low = (code & 15) as u8;
        Some(match code {
            0..=0xff => Self::QuadPerm(code as u8),
            0x101..=0x10f => Self::RowShl(low),
            0x111..=0x11f => Self::RowShr(low),
            0x121..=0x12f => Self::RowRor(low),
            0x130 => Self::WaveShl,
            0x134 => Self::WaveRol,
            0x138 => Self::WaveShr,
            0x13c => Self::WaveRor,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBcast15,
            0x143 => Self::RowBcast31,
            0x150..=0x15f => Self::RowShare(low),
            0x160..=0x16f => Self::RowXmask(low),
            _ => return None,
        })
    }
}

/// Sub-dword addressing: which part of each register an instruction uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

/// What happens to the bits of the destination that `dst_sel` leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    Pad,
    Sext,
    #[default]
    Preserve,
}

impl Select {
    /// The position of the lowest bit, and the number of bits.
    pub const fn field(self) -> (u32, u32) {
        [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][self as usize]
    }
}
