//! Instructions and their operands.

use smallvec::SmallVec;

use crate::{Flags, Modifiers, Opcode, OpcodeInfo, OperandSpec, Reg, Role, Traits, Ty};

/// One instruction. Its operands always match its opcode's [`OpcodeInfo::operands`], whatever the
/// target and the encoding: what assembly leaves out is `Off`, or spelled out (VCC in a dual select).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    pub operands: SmallVec<[Operand; 4]>,
    pub mods: Modifiers,
    /// The line of the assembly text, from 1; 0 if the instruction was built.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The register as written: on CDNA5, `s_set_vgpr_msb` has not been applied.
    Reg(Reg),
    /// A constant, as the bits that the instruction sees: `1.0` is `0x3c00` for an f16 operand and
    /// `0x3ff0_0000_0000_0000` for an f64. Bits beyond the operand's width mean nothing. Symbolic
    /// fields such as `vmcnt(0)`, `hwreg(..)` and `gpr_idx(..)` are in their encoded form.
    Imm(i64),
    /// A label, or any other expression that involves an address.
    Expr(ExprId),
    Source(Source),
    Off,
}

/// A value that hardware provides and no register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    FlatScratchBaseLo,
    FlatScratchBaseHi,
    Vccz,
    Execz,
}

impl Source {
    pub(crate) const NAMES: [(&str, Source); 8] = [
        ("src_shared_base", Self::SharedBase),
        ("src_shared_limit", Self::SharedLimit),
        ("src_private_base", Self::PrivateBase),
        ("src_private_limit", Self::PrivateLimit),
        ("src_flat_scratch_base_lo", Self::FlatScratchBaseLo),
        ("src_flat_scratch_base_hi", Self::FlatScratchBaseHi),
        ("src_vccz", Self::Vccz),
        ("src_execz", Self::Execz),
    ];
}

/// Names an entry of [`Exprs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(u32);

/// A symbolic operand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expr {
    /// As written, such as `.LBB0_1` or `f@rel32@lo+4`.
    pub text: String,
    /// The value once the module is laid out and relocated; `None` if a symbol is undefined.
    pub value: Option<i64>,
    /// The first symbol that it names, if any.
    pub symbol: String,
    /// The index of the instruction that `symbol` labels, if it labels one.
    pub target: Option<usize>,
}

/// The symbolic operands of a set of instructions.
#[derive(Clone, Debug, Default)]
pub struct Exprs(pub(crate) Vec<Expr>);

impl Exprs {
    /// An operand that prints as `text`.
    pub fn add(&mut self, text: impl Into<String>) -> Operand {
        self.0.push(Expr { text: text.into(), ..Expr::default() });
        Operand::Expr(ExprId(self.0.len() as u32 - 1))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter()
    }
}

impl std::ops::Index<ExprId> for Exprs {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.0[id.0 as usize]
    }
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn imm(self) -> Option<i64> {
        if let Self::Imm(imm) = self { Some(imm) } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl Inst {
    pub fn new(opcode: impl Into<Opcode>, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            opcode: opcode.into(),
            operands: operands.into_iter().collect(),
            mods: Modifiers::default(),
            line: 0,
        }
    }

    pub fn with_mods(self, mods: Modifiers) -> Self {
        Self { mods, ..self }
    }

    #[inline]
    pub fn info(&self) -> &'static OpcodeInfo {
        self.opcode.info()
    }

    /// Each operand with its description.
    #[inline]
    pub fn specs(&self) -> impl Iterator<Item = (Operand, &'static OperandSpec)> {
        self.operands.iter().copied().zip(self.info().operands.iter())
    }

    /// The first operand with this role, or `Off`.
    pub fn operand(&self, role: Role) -> Operand {
        self.specs().find(|(_, spec)| spec.role == role).map_or(Operand::Off, |(operand, _)| operand)
    }

    /// The operands that are not destinations.
    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.info().first_source().min(self.operands.len())..]
    }

    pub fn clamps(&self) -> bool {
        self.mods.flags.contains(Flags::CLAMP)
    }

    /// `op_sel_hi`, or its default.
    pub fn op_sel_hi(&self) -> u8 {
        self.mods.op_sel_hi.unwrap_or_else(|| if self.info().traits.contains(Traits::MIX) { 0 } else { 7 })
    }

    /// The type of an operand, which modifiers can change from that in the table.
    pub fn operand_type(&self, index: usize) -> Ty {
        let info = self.info();
        match self.opcode {
            Opcode::Matrix(id) if index == 3 && !id.op().sparse => match id.op().c {
                crate::matrix::Element::F64 => Ty::F64,
                crate::matrix::Element::F16 => Ty::PkF16,
                crate::matrix::Element::Bf16 => Ty::PkBf16,
                _ => Ty::B32,
            },
            _ if info.traits.contains(Traits::MIX)
                && index > 0
                && self.op_sel_hi() >> (index - 1) & 1 == 0 =>
            {
                Ty::F32
            }
            _ => info.operands.get(index).map_or(Ty::Varying, |spec| spec.ty),
        }
    }
}
