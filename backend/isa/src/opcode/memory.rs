//! The regular memory families: loads, stores, atomics, LDS pairs and copies to and from LDS.

use super::table::{
    ALL, CDNA1_4, CDNA2_4, CDNA3_4, CDNA4, CDNA5, G9, G10, G10UP, G11, G11UP, G12UP, PRE12, RDNA1, RDNA2,
    Table, Unit,
};
use super::{Opcode, Ty};
use crate::{Half, TargetSet};

/// How an instruction addresses memory. The comments give a store's operands; a load has `dst`
/// first and no `data`. `?` marks an operand that may be `Off`. `mods.offset` is always added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `addr, data, base?`. With a base, `addr` is a 32-bit offset.
    Global,
    /// As `Global`, but only CDNA5 can have a base.
    Flat,
    /// `addr?, data, base?`.
    Scratch,
    /// `data, addr?, resource, soffset`. `addr` holds the index (`idxen`), then the offset (`offen`).
    Buffer,
    /// `addr, data`.
    Lds,
    /// `data, base, soffset?`.
    Scalar,
    /// `data, resource, soffset?`.
    ScalarBuffer,
}

/// The size of an access and, below a dword, how a load extends it. Stores use `U8` and `U16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    U8,
    I8,
    U16,
    I16,
    B32,
    B64,
    B96,
    B128,
    B256,
    B512,
}

/// The parameters of a load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub space: Space,
    pub width: Width,
    /// The `d16` forms: a load fills this half of its register, and a store (`Hi` only) reads it.
    pub half: Option<Half>,
}

/// The parameters of an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub space: Space,
    pub op: AtomicOp,
    /// `U32` or `U64` for integers, but `I32` or `I64` for a signed minimum or maximum; else `F32`,
    /// `F64`, `PkF16` or `PkBf16`.
    pub ty: Ty,
    /// Whether it gives the old value. The parser and printer handle the modifier that says so.
    pub returns: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// In LDS, only in the form that returns.
    Swap,
    /// The data is the new value, then the expected one: two operands in LDS, and else one tuple.
    /// Before gfx11, `ds_cmpst` writes them the other way round, which the parser and printer undo.
    CmpSwap,
    Add,
    Sub,
    /// `data - old`.
    Rsub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Inc,
    Dec,
    /// `old & !data0 | data1`.
    MaskOr,
    /// Subtracts unless that would wrap.
    CondSub,
    /// Subtracts, stopping at 0.
    SubClamp,
}

/// The parameters of `ds_read2`, `ds_write2` and `ds_wrxchg2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LdsPair {
    pub op: PairOp,
    /// The size of an element: `B32` or `B64`.
    pub width: Width,
    /// Whether the offsets count in units of 64 elements.
    pub stride64: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PairOp {
    Load,
    Store,
    Swap,
}

/// A kind of copy between memory and LDS, with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LdsCopy {
    /// `addr, base?`; M0 holds the LDS address.
    GlobalLoad,
    /// `addr?, base?`; M0 holds the LDS address.
    ScratchLoad,
    /// `addr?, resource, soffset`; M0 holds the LDS address. Written `buffer_load_* ... lds`.
    BufferLoad,
    /// `lds address, addr, base?`.
    AsyncLoad,
    /// As `AsyncLoad`, to each workgroup of the cluster that M0 selects.
    ClusterLoad,
    /// `addr, lds address, base?`.
    AsyncStore,
}

impl Width {
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::B32 => 4,
            Self::B64 => 8,
            Self::B96 => 12,
            Self::B128 => 16,
            Self::B256 => 32,
            Self::B512 => 64,
        }
    }

    /// The width of this size that does not extend a sign.
    pub fn from_bytes(bytes: u32) -> Option<Width> {
        WIDTHS.into_iter().map(|(width, ..)| width).find(|width| width.bytes() == bytes)
    }

    pub const fn dwords(self) -> u8 {
        self.bytes().div_ceil(4) as u8
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16)
    }
}

impl LdsCopy {
    /// The side that is not LDS.
    pub const fn space(self) -> Space {
        match self {
            Self::ScratchLoad => Space::Scratch,
            Self::BufferLoad => Space::Buffer,
            _ => Space::Global,
        }
    }
}

/// Each width, with its name in a gfx9 load and in a later one.
const WIDTHS: [(Width, &str, &str); 10] = [
    (Width::U8, "ubyte", "u8"),
    (Width::I8, "sbyte", "i8"),
    (Width::U16, "ushort", "u16"),
    (Width::I16, "sshort", "i16"),
    (Width::B32, "dword", "b32"),
    (Width::B64, "dwordx2", "b64"),
    (Width::B96, "dwordx3", "b96"),
    (Width::B128, "dwordx4", "b128"),
    (Width::B256, "dwordx8", "b256"),
    (Width::B512, "dwordx16", "b512"),
];

impl Space {
    const ALL: [Space; 7] =
        [Self::Global, Self::Flat, Self::Scratch, Self::Buffer, Self::Lds, Self::Scalar, Self::ScalarBuffer];

    fn prefix(self) -> &'static str {
        ["global", "flat", "scratch", "buffer", "ds", "s", "s_buffer"][self as usize]
    }

    fn unit(self) -> Unit {
        match self {
            Self::Lds => Unit::Lds,
            Self::Scalar | Self::ScalarBuffer => Unit::Smem,
            _ => Unit::Vmem,
        }
    }

    /// The signature of an access with these outputs and data operands.
    fn signature(self, outputs: &str, data: &str) -> String {
        let counter = if outputs.is_empty() { "store" } else { "load" };
        match self {
            Self::Global => format!("{outputs} = addr:any {data} base?:u64; {counter}"),
            Self::Flat => format!("{outputs} = addr:any {data} base?:u64; {counter} lds"),
            Self::Scratch => format!("{outputs} = addr?:u32 {data} base?:u32; {counter}"),
            Self::Buffer => format!("{outputs} = {data} addr?:any base:x4 soff:u32; {counter}"),
            Self::Lds => format!("{outputs} = addr:u32 {data}; lds"),
            Self::Scalar => format!("{outputs} = {data} base:u64 soff?:u32; scalar"),
            Self::ScalarBuffer => format!("{outputs} = {data} base:x4 soff?:u32; scalar"),
        }
    }
}

pub(super) fn add_rows(table: &mut Table) {
    for space in Space::ALL {
        for (width, old, new) in WIDTHS {
            for half in [None, Some(Half::Lo), Some(Half::Hi)] {
                add_load(table, Transfer { space, width, half }, old, new);
                add_store(table, Transfer { space, width, half }, old);
            }
        }
    }
    add_atomics(table);
    add_pairs(table);
    add_copies(table);
}

fn add_load(table: &mut Table, transfer: Transfer, old: &str, new: &str) {
    let Transfer { space, width, half } = transfer;
    let targets = match (space.unit(), width, half) {
        (Unit::Smem, _, Some(_)) => return,
        (Unit::Smem, Width::U8 | Width::I8 | Width::U16 | Width::I16 | Width::B96, _) => G12UP,
        (Unit::Smem, ..) | (_, Width::U8 | Width::I8 | Width::U16, _) => ALL,
        (_, Width::B256 | Width::B512, _) | (_, _, Some(_)) => return,
        _ => ALL,
    };
    let (prefix, d16) = (space.prefix(), d16_suffix(half));
    let spellings = match (space, width, half) {
        (Space::Lds, ..) => format!("ds_read_{new}{d16} 11:ds_load_{new}{d16}"),
        (_, Width::U16, Some(_)) => format!("{prefix}_load_short{d16} 11:{prefix}_load{d16}_b16"),
        _ => format!("{prefix}_load_{old}{d16} 11:{prefix}_load{d16}_{new}"),
    };
    let dst = if half.is_some() { "+x1".into() } else { format!("x{}", width.dwords()) };
    table.add(Opcode::Load(transfer), targets, space.unit(), spellings, &space.signature(&dst, ""));
}

fn add_store(table: &mut Table, transfer: Transfer, load_name: &str) {
    let Transfer { space, width, half } = transfer;
    let targets = match (space.unit(), width, half) {
        (Unit::Smem, Width::B32 | Width::B64 | Width::B128, None) => G9.union(RDNA1),
        (Unit::Smem, ..) => return,
        (_, Width::U8 | Width::U16, None | Some(Half::Hi)) => ALL,
        (_, Width::B32 | Width::B64 | Width::B96 | Width::B128, None) => ALL,
        _ => return,
    };
    let (prefix, d16, bits) = (space.prefix(), d16_suffix(half), 8 * width.bytes());
    let spellings = match space {
        Space::Lds => format!("ds_write_b{bits}{d16} 11:ds_store_b{bits}{d16}"),
        _ => format!(
            "{prefix}_store_{}{d16} 11:{prefix}_store{d16}_b{bits}",
            load_name.trim_start_matches('u')
        ),
    };
    let signature = space.signature("", &format!("data:x{}", width.dwords()));
    table.add(Opcode::Store(transfer), targets, space.unit(), spellings, &signature);
}

fn d16_suffix(half: Option<Half>) -> &'static str {
    match half {
        None => "",
        Some(Half::Lo) => "_d16",
        Some(Half::Hi) => "_d16_hi",
    }
}

/// Integer atomics that exist everywhere at 32 and 64 bits: their gfx9 name, their later name, and
/// the letter of their type.
const INTEGER_ATOMICS: [(AtomicOp, &str, &str, char); 15] = [
    (AtomicOp::Swap, "swap", "swap", 'b'),
    (AtomicOp::CmpSwap, "cmpswap", "cmpswap", 'b'),
    (AtomicOp::Add, "add", "add", 'u'),
    (AtomicOp::Sub, "sub", "sub", 'u'),
    (AtomicOp::Rsub, "rsub", "rsub", 'u'),
    (AtomicOp::Min, "smin", "min", 'i'),
    (AtomicOp::Min, "umin", "min", 'u'),
    (AtomicOp::Max, "smax", "max", 'i'),
    (AtomicOp::Max, "umax", "max", 'u'),
    (AtomicOp::And, "and", "and", 'b'),
    (AtomicOp::Or, "or", "or", 'b'),
    (AtomicOp::Xor, "xor", "xor", 'b'),
    (AtomicOp::Inc, "inc", "inc", 'u'),
    (AtomicOp::Dec, "dec", "dec", 'u'),
    (AtomicOp::MaskOr, "mskor", "mskor", 'b'),
];

/// The other atomics, with the targets that have them in global, flat, buffer and LDS memory. In a
/// spelling, `@` stands for the prefix, and `#` for where LDS says `_rtn`.
const OTHER_ATOMICS: [(AtomicOp, Ty, &str, [TargetSet; 4]); 12] = {
    const F64: TargetSet = CDNA2_4.union(CDNA5);
    const PACKED: TargetSet = CDNA3_4.union(G12UP);
    const ADD_F32: TargetSet = CDNA1_4.union(G11UP);
    const ADD_F16: TargetSet = CDNA1_4.union(G12UP);
    const ORDER_F64: TargetSet = F64.union(G10);
    const SWAP_F32: TargetSet = G10.union(G11);
    const CLAMPED: TargetSet = RDNA2.union(G11UP);
    [
        (AtomicOp::Add, Ty::F32, "@_add#_f32", [ADD_F32, CDNA3_4.union(G11UP), ADD_F32, ALL]),
        (AtomicOp::Add, Ty::F64, "@_add#_f64", [F64; 4]),
        (AtomicOp::Add, Ty::PkF16, "@_pk_add#_f16", [ADD_F16, PACKED, ADD_F16, PACKED]),
        (AtomicOp::Add, Ty::PkBf16, "@_pk_add#_bf16", [PACKED, PACKED, CDNA4.union(G12UP), PACKED]),
        (AtomicOp::Min, Ty::F32, "@_min#_f32 12:@_min_num#_f32", [G10UP, G10UP, G10UP, ALL]),
        (AtomicOp::Max, Ty::F32, "@_max#_f32 12:@_max_num#_f32", [G10UP, G10UP, G10UP, ALL]),
        (AtomicOp::Min, Ty::F64, "@_min#_f64 12:@_min_num#_f64", [ORDER_F64, ORDER_F64, ORDER_F64, ALL]),
        (AtomicOp::Max, Ty::F64, "@_max#_f64 12:@_max_num#_f64", [ORDER_F64, ORDER_F64, ORDER_F64, ALL]),
        (AtomicOp::CmpSwap, Ty::F32, "@_cmpswap#_f32", [SWAP_F32, SWAP_F32, SWAP_F32, PRE12]),
        (AtomicOp::CmpSwap, Ty::F64, "@_cmpswap#_f64", [G10, G10, G10, PRE12]),
        (AtomicOp::CondSub, Ty::U32, "@_cond_sub#_u32", [G12UP; 4]),
        (AtomicOp::SubClamp, Ty::U32, "@_csub#_u32 12:@_sub_clamp#_u32", [CLAMPED, G12UP, CLAMPED, G12UP]),
    ]
};

/// What gfx10 calls those of them that it has outside LDS. A name for 64 bits also ends in `_x2`.
const GFX10_ATOMICS: [(AtomicOp, &str); 4] = [
    (AtomicOp::Min, "fmin"),
    (AtomicOp::Max, "fmax"),
    (AtomicOp::CmpSwap, "fcmpswap"),
    (AtomicOp::SubClamp, "csub"),
];

fn add_atomics(table: &mut Table) {
    use Space::{Buffer, Flat, Global, Lds, Scalar, ScalarBuffer};
    for (column, space) in [Global, Flat, Buffer, Lds, Scalar, ScalarBuffer].into_iter().enumerate() {
        let is_scalar = space.unit() == Unit::Smem;
        for (op, old, new, letter) in INTEGER_ATOMICS {
            let types = if letter == 'i' { [Ty::I32, Ty::I64] } else { [Ty::U32, Ty::U64] };
            for (ty, bits, x2) in [(types[0], 32, ""), (types[1], 64, "_x2")] {
                let pattern = match (space, op) {
                    (Space::Lds, _) => format!("@_{new}#_{letter}{bits}"),
                    (_, AtomicOp::Rsub | AtomicOp::MaskOr) => continue,
                    _ => format!("@_{old}{x2} 11:@_{new}_{letter}{bits}"),
                };
                add_atomic(
                    table,
                    Atomic { space, op, ty, returns: false },
                    &pattern,
                    if is_scalar { G9.union(RDNA1) } else { ALL },
                );
            }
        }
        for (op, ty, pattern, targets) in OTHER_ATOMICS.into_iter().filter(|_| !is_scalar) {
            let (first, x2) =
                (pattern.split(' ').next().unwrap_or(pattern), if ty == Ty::F64 { "_x2" } else { "" });
            let pattern = match GFX10_ATOMICS.iter().find(|(other, _)| *other == op && space != Space::Lds) {
                Some((_, name)) => format!("{first} 10:@_{name}{x2} 11:{pattern}"),
                None => pattern.into(),
            };
            add_atomic(table, Atomic { space, op, ty, returns: false }, &pattern, targets[column]);
        }
    }
}

/// Adds the form of an atomic that returns, and the one that does not.
fn add_atomic(table: &mut Table, atomic: Atomic, pattern: &str, targets: TargetSet) {
    let Atomic { space, op, ty, .. } = atomic;
    let name = ty.name();
    let pattern = match (space, op) {
        (Space::Lds, AtomicOp::Swap) => {
            pattern.replace("swap", "wrxchg") + " 11:" + &pattern.replace("swap", "storexchg")
        }
        (Space::Lds, AtomicOp::CmpSwap) => {
            pattern.replace("swap", "st") + " 11:" + &pattern.replace("swap", "store")
        }
        _ => pattern.into(),
    };
    let data = match (space, op) {
        (Space::Lds, AtomicOp::CmpSwap | AtomicOp::MaskOr) => format!("data:{name} data:{name}"),
        (_, AtomicOp::CmpSwap) => format!("data:x{}", ty.bits().unwrap_or(0) / 16),
        _ => format!("data:{name}"),
    };
    for returns in [false, true] {
        let spellings = match space {
            Space::Lds => pattern.replace('@', "ds").replace('#', if returns { "_rtn" } else { "" }),
            _ => pattern.replace('@', &format!("{}_atomic", space.prefix())).replace('#', ""),
        };
        let signature = match (returns, space) {
            (true, Space::Buffer | Space::Scalar | Space::ScalarBuffer) => {
                space.signature(&format!("+{data}"), "")
            }
            (true, _) => space.signature(name, &data),
            (false, _) => space.signature("", &data),
        };
        let targets = match (returns, space, op) {
            (false, Space::Lds, AtomicOp::Swap) => continue,

            (true, Space::Global | Space::Buffer, AtomicOp::Add) if ty.is_float() => {
                targets.intersection(CDNA2_4.union(G11UP))
            }
            _ => targets,
        };
        table.add(Opcode::Atomic(Atomic { returns, ..atomic }), targets, space.unit(), spellings, &signature);
    }
}

fn add_pairs(table: &mut Table) {
    let kinds = [
        (PairOp::Load, "read", "load", ""),
        (PairOp::Store, "write", "store", ""),
        (PairOp::Swap, "wrxchg", "storexchg", "_rtn"),
    ];
    for (op, old, new, rtn) in kinds {
        for (width, stride64) in
            [(Width::B32, false), (Width::B32, true), (Width::B64, false), (Width::B64, true)]
        {
            let (bits, dwords) = (8 * width.bytes(), width.dwords());
            let (st, stride) = if stride64 { ("st64", "_stride64") } else { ("", "") };
            let spellings = format!("ds_{old}2{st}{rtn}_b{bits} 11:ds_{new}_2addr{stride}{rtn}_b{bits}");
            let dst = if op == PairOp::Store { String::new() } else { format!("x{}", 2 * dwords) };
            let data =
                if op == PairOp::Load { String::new() } else { format!("data:x{dwords} data:x{dwords}") };
            let opcode = Opcode::LdsPair(LdsPair { op, width, stride64 });
            table.add(opcode, ALL, Unit::Lds, spellings, &Space::Lds.signature(&dst, &data));
        }
    }
}

fn add_copies(table: &mut Table) {
    for (width, old, _) in WIDTHS {
        let mut add = |copy, targets, spellings, signature| {
            table.add(Opcode::LdsCopy(copy, width), targets, Unit::Vmem, spellings, signature);
        };
        let is_narrow = width.bytes() <= 4;
        if is_narrow || matches!(width, Width::B96 | Width::B128) {
            let targets = if is_narrow { G9.union(G10) } else { CDNA4 };
            add(
                LdsCopy::GlobalLoad,
                targets,
                format!("global_load_lds_{old}"),
                "= addr:any base?:u64 m0; load",
            );
            add(
                LdsCopy::BufferLoad,
                targets,
                format!("buffer_load_{old}"),
                "= addr?:any base:x4 soff:u32 m0; load",
            );
        }
        if is_narrow {
            add(
                LdsCopy::ScratchLoad,
                G9.union(G10),
                format!("scratch_load_lds_{old}"),
                "= addr?:u32 base?:u32 m0; load",
            );
        }
        if matches!(width, Width::U8 | Width::B32 | Width::B64 | Width::B128) {
            let name = |stem| format!("{stem}_lds_b{}", 8 * width.bytes());
            add(
                LdsCopy::AsyncLoad,
                CDNA5,
                name("global_load_async_to"),
                "= data:u32 addr:any base?:u64; async",
            );
            add(
                LdsCopy::ClusterLoad,
                CDNA5,
                name("cluster_load_async_to"),
                "= data:u32 addr:any base?:u64 m0; async",
            );
            add(
                LdsCopy::AsyncStore,
                CDNA5,
                name("global_store_async_from"),
                "= addr:any data:u32 base?:u64; async",
            );
        }
    }
}
