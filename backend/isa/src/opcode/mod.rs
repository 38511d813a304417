//! Opcodes, and the one table that describes them.
//!
//! An [`Opcode`] is an operation, whatever a target calls it: `v_add_u32` on gfx9 and
//! `v_add_nc_u32` on RDNA are both `VInt::AddU32`. Irregular families are plain enums with one row
//! each. Regular ones (compares, loads, stores, atomics, scaled conversions, matrix products) are
//! built from parameters, and [`Opcode::exists_on`] says which combinations a target has.

mod compare;
mod control;
mod mem;
mod memory;
mod salu;
mod scaled;
mod signature;
mod table;
mod vcvt;
mod vfloat;
mod vint;
mod vlane;
mod vpacked;

pub use compare::{Compare, Cond};
pub use control::Control;
pub use mem::Mem;
pub use memory::{Atomic, AtomicOp, LdsCopy, LdsPair, PairOp, Space, Transfer, Width};
pub use salu::Salu;
pub use scaled::{Format, Scale, ScaledCvt};
pub use signature::{Accepts, Access, Implicit, OperandSpec, Role, Traits, Ty};
pub use table::{OpcodeInfo, Unit};
pub use vcvt::VCvt;
pub use vfloat::VFloat;
pub use vint::VInt;
pub use vlane::VLane;
pub use vpacked::VPacked;

use crate::matrix::MatrixOp;
use crate::{Arch, Target};

/// An operation. The comments give the operands of the regular families, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Salu(Salu),
    Control(Control),
    VInt(VInt),
    VFloat(VFloat),
    VCvt(VCvt),
    VPacked(VPacked),
    VLane(VLane),
    Mem(Mem),
    /// `a, b`; writes SCC.
    SCmp(Compare),
    /// `a, imm16`; writes SCC. The immediate is sign-extended for i32 and zero-extended for u32.
    SCmpk(Compare),
    /// `mask, a, b`.
    VCmp(Compare),
    /// `mask, a, b`; also writes EXEC. The mask is `Off` from gfx10 on.
    VCmpx(Compare),
    /// `dst`, then the address as [`Space`] describes it.
    Load(Transfer),
    /// The address and the data, as [`Space`] describes them.
    Store(Transfer),
    /// Like a store, after `dst` if it returns. A buffer atomic returns into its data instead.
    Atomic(Atomic),
    /// Two LDS accesses, at `offset` and `offset1` elements: `[dst,] addr[, data0, data1]`.
    LdsPair(LdsPair),
    /// A copy between memory and LDS that passes through no register.
    LdsCopy(LdsCopy, Width),
    /// `dst, sources.., [seed,] scale`.
    ScaledCvt(ScaledCvt),
    /// D, then [`MatrixOp::sources`]. All modifiers are in `mods.matrix`.
    Matrix(MatrixId),
    /// A probe comment. Its one operand indexes `Module::probes`.
    Probe,
    /// The comment `; wavecheck.pin N v[4:7]`: `N`, then the true registers that hold pin `N` here.
    PinMark,
    /// A statement that the table lacks. Its one operand indexes `Module::unknown`.
    Unknown,
}

/// Names an entry of the matrix catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixId {
    arch: Arch,
    index: u8,
}

impl MatrixId {
    pub fn op(self) -> &'static MatrixOp {
        &MatrixOp::all(self.arch.exemplar())[usize::from(self.index)]
    }
}

impl Opcode {
    pub const fn load(space: Space, width: Width) -> Self {
        Self::Load(Transfer { space, width, half: None })
    }

    pub const fn store(space: Space, width: Width) -> Self {
        Self::Store(Transfer { space, width, half: None })
    }

    pub const fn s_cmp(cond: Cond, ty: Ty) -> Self {
        Self::SCmp(Compare { cond, ty })
    }

    pub const fn v_cmp(cond: Cond, ty: Ty) -> Self {
        Self::VCmp(Compare { cond, ty })
    }

    /// Every opcode that some target has.
    pub fn all() -> impl Iterator<Item = Opcode> {
        table::rows().iter().filter(|row| row.targets.iter().next().is_some()).map(|row| row.opcode)
    }

    /// The opcode that a mnemonic names on a target, without an encoding suffix such as `_e32`.
    /// Other generations' spellings count too. An atomic is found in its form that does not return,
    /// unless the mnemonic says `rtn`.
    pub fn find(target: Target, mnemonic: &str) -> Option<Opcode> {
        table::find(target, mnemonic).map(|row| row.opcode)
    }

    /// The opcode's row. Parameters that make no instruction give a row with no targets.
    #[inline]
    pub fn info(self) -> &'static OpcodeInfo {
        table::row(self)
    }

    pub fn exists_on(self, target: Target) -> bool {
        self.info().targets.contains(target)
    }

    /// The mnemonic that LLVM 22 prints for the target, without an encoding suffix.
    pub fn mnemonic(self, target: Target) -> &'static str {
        self.info().mnemonic(target)
    }

    /// The address space of a load, store or atomic; for a copy, its side that is not LDS.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Load(transfer) | Self::Store(transfer) => Some(transfer.space),
            Self::Atomic(atomic) => Some(atomic.space),
            Self::LdsPair(_) => Some(Space::Lds),
            Self::LdsCopy(copy, _) => Some(copy.space()),
            _ => None,
        }
    }
}

impl From<&MatrixOp> for Opcode {
    fn from(op: &MatrixOp) -> Self {
        let index = MatrixOp::all(op.arch.exemplar()).iter().position(|other| std::ptr::eq(op, other));
        let index = index.expect("every matrix op comes from the catalogue") as u8;
        Self::Matrix(MatrixId { arch: op.arch, index })
    }
}

pub(crate) use table::{find as find_row, find_dual as find_dual_row};
