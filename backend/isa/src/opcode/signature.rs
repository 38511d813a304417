//! What an opcode reads and writes, and the notation in which the table says so.
//!
//! A signature is `outputs = inputs; traits`. An operand is `[+][place[?]:]type`:
//!
//! - `+` marks an output that is also read, and `?` an operand that may be `off`.
//! - The place is `s` (scalar), `v` (VGPR), `a` (AGPR), `av` (either), `k` (a constant), or one of
//!   the memory roles `addr`, `base`, `soff` and `data`. Without it, the unit decides.
//! - `scc`, `vcc`, `exec` and `m0` are implicit operands.
//!
//! The traits are those of [`Traits`], the counters that the instruction raises, and `e32` with,
//! optionally, the generations that have that encoding.

use super::table::{ALL, CDNA1, G9, G10UP, G12UP, OpcodeInfo, Unit, VEGA};
use crate::Wave;
use crate::wait::Counter;

/// One explicit operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandSpec {
    pub role: Role,
    pub access: Access,
    pub ty: Ty,
    pub accepts: Accepts,
    /// Which two-bit field of `s_set_vgpr_msb` extends a VGPR here: 0 to 2 for the sources and 3
    /// for the destination.
    pub msb_field: Option<u8>,
}

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Dst,
    Src,
    /// The per-lane part of an address.
    Addr,
    /// A scalar base address, or a buffer resource.
    Base,
    /// A scalar offset.
    Offset,
    /// What a store or an atomic sends to memory.
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    /// An accumulator, or a destination of which some part is kept.
    ReadWrite,
}

/// The type of an operand's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    B16,
    I16,
    U16,
    F16,
    Bf16,
    B32,
    I32,
    U32,
    F32,
    B64,
    I64,
    U64,
    F64,
    PkI16,
    PkU16,
    PkF16,
    PkBf16,
    PkF32,
    /// So many dwords.
    Tuple(u8),
    /// A tuple whose width depends on the wave size, the modifiers or another operand.
    Varying,
    /// One bit per lane, in one SGPR or two.
    Mask,
    /// A field of the encoding, such as a wait count.
    Imm,
    Label,
}

bitflags::bitflags! {
    /// What may stand in an operand's place, in the most general encoding.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u8 {
        const SGPR = 1;
        const VGPR = 1 << 1;
        /// In memory instructions, only where AGPRs are unified.
        const AGPR = 1 << 2;
        const CONSTANT = 1 << 3;
        const OFF = 1 << 4;
    }

    /// Registers that an instruction uses without naming them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Implicit: u8 {
        const SCC = 1;
        const VCC = 1 << 1;
        const EXEC = 1 << 2;
        const M0 = 1 << 3;
    }

    /// Properties that hazards and modifiers depend on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Runs on the transcendental unit.
        const TRANS = 1;
        /// Takes `op_sel_hi`, `neg_lo` and `neg_hi`.
        const PACKED = 1 << 1;
        /// `op_sel_hi` says which sources have 16 bits, and is 0 by default.
        const MIX = 1 << 2;
        const DOT = 1 << 3;
        /// Can be half of a `v_dual_*` pair, on some target.
        const DUAL = 1 << 4;
        /// `op_sel` is written with two entries, whatever the number of sources.
        const SEL2 = 1 << 5;
        /// `op_sel` is written with four entries, of which the last two choose a byte.
        const SEL4 = 1 << 6;
        /// A vector instruction that ignores EXEC.
        const ANY_EXEC = 1 << 7;
        /// A minimum or maximum whose result is a NaN if any source is.
        const NANS_WIN = 1 << 8;
    }
}

const TYPE_NAMES: [(&str, Ty); 22] = [
    ("b32", Ty::B32),
    ("u32", Ty::U32),
    ("f32", Ty::F32),
    ("i32", Ty::I32),
    ("b64", Ty::B64),
    ("i64", Ty::I64),
    ("u64", Ty::U64),
    ("f64", Ty::F64),
    ("b16", Ty::B16),
    ("i16", Ty::I16),
    ("u16", Ty::U16),
    ("f16", Ty::F16),
    ("bf16", Ty::Bf16),
    ("2i16", Ty::PkI16),
    ("2u16", Ty::PkU16),
    ("2f16", Ty::PkF16),
    ("2bf16", Ty::PkBf16),
    ("2f32", Ty::PkF32),
    ("any", Ty::Varying),
    ("mask", Ty::Mask),
    ("imm", Ty::Imm),
    ("label", Ty::Label),
];

impl Ty {
    /// The size of the value, if the type alone fixes it.
    pub const fn bits(self) -> Option<u32> {
        Some(match self {
            Self::B16 | Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 16,
            Self::B32 | Self::I32 | Self::U32 | Self::F32 => 32,
            Self::PkI16 | Self::PkU16 | Self::PkF16 | Self::PkBf16 => 32,
            Self::B64 | Self::I64 | Self::U64 | Self::F64 | Self::PkF32 => 64,
            Self::Tuple(dwords) => 32 * dwords as u32,
            Self::Varying | Self::Mask | Self::Imm | Self::Label => return None,
        })
    }

    /// How many registers hold the value, if that is fixed.
    pub fn dwords(self, wave: Wave) -> Option<u8> {
        match self {
            Self::Mask => Some(wave.mask_dwords()),
            _ => self.bits().map(|bits| bits.div_ceil(32) as u8),
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(
            self,
            Self::F16 | Self::Bf16 | Self::F32 | Self::F64 | Self::PkF16 | Self::PkBf16 | Self::PkF32
        )
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64 | Self::PkI16)
    }

    /// The type's name in a signature. Those of scalars are also what mnemonics end in.
    pub(super) fn name(self) -> &'static str {
        TYPE_NAMES.iter().find(|(_, ty)| *ty == self).map_or("any", |(name, _)| name)
    }

    fn from_name(name: &str) -> Ty {
        let named = TYPE_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, ty)| ty);
        named
            .or_else(|| name.strip_prefix('x')?.parse().ok().map(Ty::Tuple))
            .unwrap_or_else(|| panic!("the opcode table has an unknown type `{name}`"))
    }
}

impl OperandSpec {
    pub fn is_read(&self) -> bool {
        self.access != Access::Write
    }

    pub fn is_written(&self) -> bool {
        self.access != Access::Read
    }
}

/// Fills in the parts of a row that its signature gives.
pub(super) fn apply(row: &mut OpcodeInfo, signature: &str) {
    let (operands, traits) = signature.split_once(';').unwrap_or((signature, ""));
    let mut is_output = true;
    for word in operands.split_ascii_whitespace() {
        let implicit = if is_output { &mut row.implicit_writes } else { &mut row.implicit_reads };
        match word {
            "=" => is_output = false,
            "scc" => *implicit |= Implicit::SCC,
            "vcc" => *implicit |= Implicit::VCC,
            "exec" => *implicit |= Implicit::EXEC,
            "m0" => *implicit |= Implicit::M0,
            _ => row.operands.push(operand(word, is_output, row.unit)),
        }
    }
    traits.split_ascii_whitespace().for_each(|word| apply_trait(row, word));
    if row.unit.is_vector() && !row.traits.contains(Traits::ANY_EXEC) {
        row.implicit_reads |= Implicit::EXEC;
    }
    assign_msb_fields(row);
}

fn operand(word: &str, is_output: bool, unit: Unit) -> OperandSpec {
    let (access, word) = match word.strip_prefix('+') {
        Some(rest) => (Access::ReadWrite, rest),
        None if is_output => (Access::Write, word),
        None => (Access::Read, word),
    };
    let (place, ty) = word.split_once(':').unwrap_or(("", word));
    let ty = Ty::from_name(ty);
    let either = Accepts::VGPR | Accepts::AGPR;
    let scalar = if is_output { Accepts::SGPR } else { Accepts::SGPR | Accepts::CONSTANT };
    let plain = if is_output { Role::Dst } else { Role::Src };
    let (role, mut accepts) = match (place.trim_end_matches('?'), ty) {
        ("addr", _) => (Role::Addr, Accepts::VGPR),
        ("base", _) => (Role::Base, Accepts::SGPR),
        ("soff", _) => (Role::Offset, scalar),
        ("data", _) => (Role::Data, if unit.is_vector() { either } else { Accepts::SGPR }),
        ("k", _) | (_, Ty::Imm | Ty::Label) => (plain, Accepts::CONSTANT),
        ("v", _) => (plain, Accepts::VGPR),
        ("a", _) => (plain, Accepts::AGPR),
        ("av", _) => (plain, either),
        ("s", _) | (_, Ty::Mask) => (plain, scalar),
        ("", _) if !unit.is_vector() => (plain, scalar),
        ("", _) if unit == Unit::Valu => {
            (plain, if is_output { Accepts::VGPR } else { Accepts::VGPR | scalar })
        }
        ("", _) => (plain, if is_output { either } else { either | scalar }),
        _ => panic!("the opcode table has an unknown place `{place}`"),
    };
    accepts.set(Accepts::OFF, place.ends_with('?'));
    OperandSpec { role, access, ty, accepts, msb_field: None }
}

fn apply_trait(row: &mut OpcodeInfo, word: &str) {
    match word {
        "e32" => row.short_encoding = ALL,
        "e32:early" => row.short_encoding = VEGA.union(CDNA1),
        "e32:9" => row.short_encoding = G9,
        "e32:10" => row.short_encoding = row.short_encoding.union(G10UP),
        "e32:12" => row.short_encoding = G12UP,
        "load" => row.counters.push(Counter::Load),
        "store" => row.counters.push(Counter::Store),
        "lds" => row.counters.push(Counter::Lds),
        "scalar" => row.counters.push(Counter::Scalar),
        "export" => row.counters.push(Counter::Export),
        "async" => row.counters.push(Counter::Async),
        "tensor" => row.counters.push(Counter::Tensor),
        _ => {
            row.traits |= Traits::from_name(&word.to_ascii_uppercase().replace('-', "_"))
                .unwrap_or_else(|| panic!("the opcode table has an unknown trait `{word}`"));
        }
    }
}

fn assign_msb_fields(row: &mut OpcodeInfo) {
    let is_buffer = row.operands.iter().any(|spec| spec.role == Role::Offset);
    let (mut sources, mut data, mut has_dst) = (0.., 1.., false);
    for spec in &mut row.operands {
        let is_vector = spec.accepts.contains(Accepts::VGPR);
        let field = match spec.role {
            // The second register of a swap is encoded as a source.
            Role::Dst if is_vector && std::mem::replace(&mut has_dst, true) => sources.next(),
            Role::Dst => Some(3),
            Role::Data if is_buffer => Some(3),
            Role::Data => data.next().filter(|&field| field < 3),
            Role::Addr => Some(0),
            Role::Src => sources.next().filter(|&field| field < 3),
            Role::Base | Role::Offset => None,
        };
        spec.msb_field = field.filter(|_| is_vector);
    }
}
