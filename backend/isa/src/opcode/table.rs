//! Builds the opcode table from its families, and looks things up in it.
//!
//! A row's spellings are separated by spaces. A mark from [`DIALECTS`], such as `11:`, gives the name
//! from that dialect on, and `alias:` one that is accepted but never printed. Signatures are
//! described in [`super::signature`].

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::signature::{self, Implicit, OperandSpec, Role, Traits};
use super::{Control, LdsCopy, MatrixId, Mem, Opcode, Salu, Space, VCvt, VFloat, VInt, VLane, VPacked};
use super::{compare, memory, scaled};
use crate::Arch::{self, Cdna1, Cdna2, Cdna3, Cdna4, Cdna5, Rdna1, Rdna2, Rdna3, Rdna4, Vega};
use crate::matrix::{self, MatrixOp};
use crate::wait::Counter;
use crate::{Features, Target, TargetSet};

pub(super) const ALL: TargetSet = TargetSet::ALL;
pub(super) const VEGA: TargetSet = TargetSet::of(&[Vega]);
pub(super) const CDNA1: TargetSet = TargetSet::of(&[Cdna1]);
pub(super) const CDNA2: TargetSet = TargetSet::of(&[Cdna2]);
pub(super) const CDNA4: TargetSet = TargetSet::of(&[Cdna4]);
pub(super) const CDNA5: TargetSet = TargetSet::of(&[Cdna5]);
pub(super) const CDNA1_4: TargetSet = TargetSet::of(&[Cdna1, Cdna2, Cdna3, Cdna4]);
pub(super) const CDNA2_4: TargetSet = TargetSet::of(&[Cdna2, Cdna3, Cdna4]);
pub(super) const CDNA3_4: TargetSet = TargetSet::of(&[Cdna3, Cdna4]);
pub(super) const RDNA1: TargetSet = TargetSet::of(&[Rdna1]);
pub(super) const RDNA2: TargetSet = TargetSet::of(&[Rdna2]);
pub(super) const RDNA4: TargetSet = TargetSet::of(&[Rdna4]);

// By generation.
pub(super) const G9: TargetSet = VEGA.union(CDNA1_4);
pub(super) const G10: TargetSet = RDNA1.union(RDNA2);
pub(super) const G11: TargetSet = TargetSet::of(&[Rdna3]);
pub(super) const G12UP: TargetSet = RDNA4.union(CDNA5);
pub(super) const G11UP: TargetSet = G11.union(G12UP);
pub(super) const G10UP: TargetSet = G10.union(G11UP);
pub(super) const PRE12: TargetSet = ALL.without(G12UP);
/// Those that have a graphics pipeline. CDNA1 keeps its instructions.
pub(super) const GRAPHICS: TargetSet = PRE125.without(CDNA2_4);
pub(super) const PRE125: TargetSet = ALL.without(CDNA5);

// By feature.
pub(super) const MAD_MIX: TargetSet = TargetSet::with(Features::MAD_MIX);
pub(super) const FMA_MIX: TargetSet = TargetSet::with(Features::FMA_MIX);
pub(super) const MAD_F32: TargetSet = TargetSet::with(Features::MAD_F32);
pub(super) const DEEP_LEARNING: TargetSet = TargetSet::with(Features::DEEP_LEARNING);
pub(super) const SIGNED_DOTS: TargetSet = TargetSet::with(Features::SIGNED_DOTS);
pub(super) const UNSIGNED_DOTS: TargetSet = TargetSet::with(Features::UNSIGNED_DOTS);
pub(super) const SALU_FLOAT: TargetSet = TargetSet::with(Features::SALU_FLOAT);
pub(super) const IEEE_MIN_MAX: TargetSet = TargetSet::with(Features::IEEE_MIN_MAX);
pub(super) const FP8: TargetSet = TargetSet::with(Features::FP8_CONVERSION);

/// Each way of spelling mnemonics: its mark, and the targets that use it or one further down.
const DIALECTS: [(&str, TargetSet); 6] =
    [("", ALL), ("10", G10UP), ("11", G11UP), ("num", IEEE_MIN_MAX), ("12", G12UP), ("125", CDNA5)];

/// The part of the processor that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Salu,
    /// Branches, waits, barriers and the like.
    Control,
    Smem,
    Valu,
    Matrix,
    Lds,
    /// Global, flat, scratch and buffer memory.
    Vmem,
    /// Sends a shader's outputs down the graphics pipeline.
    Export,
    /// Not a machine instruction.
    Pseudo,
}

impl Unit {
    /// Whether the unit works on lanes.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Valu | Self::Matrix | Self::Lds | Self::Vmem | Self::Export)
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Self::Smem | Self::Lds | Self::Vmem)
    }
}

/// One row of the opcode table.
#[derive(Debug)]
pub struct OpcodeInfo {
    pub opcode: Opcode,
    pub targets: TargetSet,
    pub unit: Unit,
    /// The explicit operands, in the order of `Inst::operands`.
    pub operands: SmallVec<[OperandSpec; 6]>,
    /// Includes EXEC for every vector instruction that obeys it.
    pub implicit_reads: Implicit,
    pub implicit_writes: Implicit,
    /// The classes of counter that the instruction raises; see [`Counter::on`].
    pub counters: SmallVec<[Counter; 2]>,
    pub traits: Traits,
    /// Where a vector instruction has a 32-bit encoding (VOP1, VOP2 or VOPC). That encoding takes a
    /// literal as its first source, but only a VGPR as its second, and only VCC as a mask.
    pub short_encoding: TargetSet,
    spellings: &'static str,
    mnemonics: [&'static str; DIALECTS.len()],
}

impl OpcodeInfo {
    /// The mnemonic that LLVM 22 prints for the target, without an encoding suffix.
    pub fn mnemonic(&self, target: Target) -> &'static str {
        self.mnemonics[DIALECTS.iter().rposition(|(_, targets)| targets.contains(target)).unwrap_or(0)]
    }

    /// The index of the first operand with this role.
    pub fn position(&self, role: Role) -> Option<usize> {
        self.operands.iter().position(|spec| spec.role == role)
    }

    /// The index of the first source: bit `n` of a per-source modifier belongs to the operand `n`
    /// places later.
    pub fn first_source(&self) -> usize {
        self.operands.iter().take_while(|spec| spec.role == Role::Dst).count()
    }
}

/// Each of a row's names, with the first dialect that prints it.
fn names(spellings: &str) -> impl DoubleEndedIterator<Item = (Option<usize>, &str)> {
    spellings.split(' ').map(|word| {
        let (mark, name) = word.split_once(':').unwrap_or(("", word));
        (DIALECTS.iter().position(|(other, _)| *other == mark), name)
    })
}

/// Declares an irregular family: its enum, and a function that adds its rows to the table.
macro_rules! family {
    (
        $(#[$doc:meta])* $family:ident, Unit::$unit:ident;
        $($(#[$row_doc:meta])* $name:ident $($targets:ident)|+ $spellings:literal $signature:literal;)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $family {
            $(#[doc = concat!("`", $spellings, "`: `", $signature, "`.")] $(#[$row_doc])* $name,)*
        }

        impl $family {
            pub(super) fn add_rows(table: &mut super::table::Table) {
                const ROWS: &[($family, crate::TargetSet, &str, &str)] =
                    &[$(($family::$name, crate::TargetSet::NONE$(.union($targets))+, $spellings, $signature),)*];
                for &(op, targets, spellings, signature) in ROWS {
                    table.add(op.into(), targets, super::Unit::$unit, spellings.into(), signature);
                }
            }
        }

        impl From<$family> for super::Opcode {
            fn from(op: $family) -> Self {
                Self::$family(op)
            }
        }
    };
}
pub(super) use family;

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<OpcodeInfo>,
    by_opcode: FxHashMap<Opcode, usize>,
    /// The first row of each irregular family. The others follow in the order of its enum.
    family_starts: [usize; 8],
}

/// The number of an irregular opcode's family, and its position in that.
fn position_in_family(opcode: Opcode) -> Option<(usize, usize)> {
    Some(match opcode {
        Opcode::Salu(op) => (0, op as usize),
        Opcode::Control(op) => (1, op as usize),
        Opcode::VInt(op) => (2, op as usize),
        Opcode::VFloat(op) => (3, op as usize),
        Opcode::VCvt(op) => (4, op as usize),
        Opcode::VPacked(op) => (5, op as usize),
        Opcode::VLane(op) => (6, op as usize),
        Opcode::Mem(op) => (7, op as usize),
        _ => return None,
    })
}

impl Table {
    pub(super) fn add(
        &mut self,
        opcode: Opcode,
        targets: TargetSet,
        unit: Unit,
        spellings: String,
        signature: &str,
    ) {
        let unit = match (opcode, spellings.split('_').next()) {
            (Opcode::Mem(Mem::Export), _) => Unit::Export,
            (Opcode::Mem(_), Some("ds")) => Unit::Lds,
            (Opcode::Mem(_), Some("s")) => Unit::Smem,
            _ => unit,
        };
        let spellings: &'static str = spellings.leak();
        let printed_in = |dialect| {
            let mut current =
                names(spellings).filter(|(since, _)| since.is_some_and(|since| since <= dialect));
            current.next_back().map_or("", |(_, name)| name)
        };
        let mut row = OpcodeInfo {
            opcode,
            targets,
            unit,
            operands: SmallVec::new(),
            implicit_reads: Implicit::empty(),
            implicit_writes: Implicit::empty(),
            counters: SmallVec::new(),
            traits: Traits::empty(),
            short_encoding: TargetSet::NONE,
            spellings,
            mnemonics: std::array::from_fn(printed_in),
        };
        signature::apply(&mut row, signature);
        row.short_encoding = row.short_encoding.intersection(targets);
        if let Opcode::LdsCopy(LdsCopy::AsyncLoad | LdsCopy::ClusterLoad, _) = opcode {
            // The LDS address sits in the destination's field.
            row.operands[0].msb_field = Some(3);
        }
        match position_in_family(opcode) {
            Some((family, position)) => self.family_starts[family] = self.rows.len() - position,
            None => _ = self.by_opcode.insert(opcode, self.rows.len()),
        }
        self.rows.push(row);
    }

    fn hashed_index(&self, opcode: Opcode) -> usize {
        self.by_opcode.get(&opcode).copied().unwrap_or(0)
    }

    fn add_matrix_rows(&mut self, arch: Arch) {
        for (index, op) in (0..).zip(MatrixOp::all(arch.exemplar())) {
            let mut signature = String::from(if op.sparse { "+any =" } else { "any =" });
            for role in op.sources() {
                signature += match role {
                    matrix::Role::A | matrix::Role::B => " av:any",
                    matrix::Role::Index => " v:any",
                    _ => " any",
                };
            }
            let spellings = op.aliases.iter().fold(op.mnemonic.clone(), |all, alias| all + " alias:" + alias);
            let opcode = Opcode::Matrix(MatrixId { arch, index });
            let targets =
                TargetSet::with_matrix(arch).iter().filter(|&it| MatrixOp::all(it).len() > index.into());
            self.add(opcode, targets.collect(), Unit::Matrix, spellings, &signature);
        }
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    // The first row also stands for parameters that make no instruction.
    table.add(Opcode::Unknown, TargetSet::NONE, Unit::Pseudo, "<unknown>".into(), "= imm");
    table.add(Opcode::Probe, TargetSet::NONE, Unit::Pseudo, "<probe>".into(), "= imm");
    table.add(Opcode::PinMark, TargetSet::NONE, Unit::Pseudo, "<pin>".into(), "= imm av:any");
    let families = [
        Salu::add_rows,
        Control::add_rows,
        VInt::add_rows,
        VFloat::add_rows,
        VCvt::add_rows,
        VPacked::add_rows,
        VLane::add_rows,
        Mem::add_rows,
        compare::add_rows,
        memory::add_rows,
        scaled::add_rows,
    ];
    families.into_iter().for_each(|add_rows| add_rows(&mut table));
    Target::EXEMPLARS.into_iter().for_each(|target| table.add_matrix_rows(target.arch()));
    table
});

pub(super) fn rows() -> &'static [OpcodeInfo] {
    &TABLE.rows
}

#[inline]
pub(super) fn row(opcode: Opcode) -> &'static OpcodeInfo {
    let table = &*TABLE;
    &table.rows[match position_in_family(opcode) {
        Some((family, position)) => table.family_starts[family] + position,
        None => table.hashed_index(opcode),
    }]
}

pub(crate) fn find(target: Target, mnemonic: &str) -> Option<&'static OpcodeInfo> {
    type Names = FxHashMap<&'static str, &'static OpcodeInfo>;
    static NAMES: [OnceLock<Names>; Target::ALL.len() + 1] = [const { OnceLock::new() }; _];
    let by_name = NAMES[target.index()].get_or_init(|| {
        let named = || rows().iter().filter(|row| row.targets.contains(target) && has_own_name(row.opcode));
        let other_names = named().flat_map(|row| names(row.spellings).map(move |(_, name)| (name, row)));
        // The target's own names come last, and so win.
        other_names.chain(named().map(|row| (row.mnemonic(target), row))).collect()
    });
    by_name.get(mnemonic).copied()
}

/// The opcode behind `v_dual_NAME`. Some exist on a target only as half of a pair.
pub(crate) fn find_dual(name: &str) -> Option<&'static OpcodeInfo> {
    static NAMES: LazyLock<FxHashMap<&str, &OpcodeInfo>> = LazyLock::new(|| {
        let duals = rows().iter().filter(|row| row.traits.contains(Traits::DUAL));
        let named =
            duals.flat_map(|row| names(row.spellings).map(move |(_, name)| (&name["v_".len()..], row)));
        named.chain([("bitop2_b32", row(VInt::Bitop3B32.into()))]).collect()
    });
    NAMES.get(name).copied()
}

/// Whether the mnemonic is enough to tell the opcode. Otherwise a modifier selects it.
fn has_own_name(opcode: Opcode) -> bool {
    match opcode {
        Opcode::Atomic(atomic) => !atomic.returns || atomic.space == Space::Lds,
        Opcode::LdsCopy(copy, _) => copy != LdsCopy::BufferLoad,
        _ => true,
    }
}
