//! What an instruction's encoding allows: inline constants, operand kinds, and size in bytes.

use crate::{
    Accepts, Agprs, Control, Encoding, Features, Flags, Inst, Machine, Omod, Opcode, Operand, OperandSpec,
    Reg, RegFile, Role, Target, Ty, Unit, VInt, VPacked,
};

/// The floats that need no literal: their text, and their bits as f16, bf16, f32 and f64.
pub(crate) const INLINE_FLOATS: [(&str, [u64; 4]); 9] = [
    ("0.5", [0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48]),
    ("-0.5", [0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48]),
    ("1.0", [0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48]),
    ("-1.0", [0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48]),
    ("2.0", [0x4000, 0x4000, 0x4000_0000, 0x4000 << 48]),
    ("-2.0", [0xc000, 0xc000, 0xc000_0000, 0xc000 << 48]),
    ("4.0", [0x4400, 0x4080, 0x4080_0000, 0x4010 << 48]),
    ("-4.0", [0xc400, 0xc080, 0xc080_0000, 0xc010 << 48]),
    ("0.15915494309189532", [0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882]),
];

/// The column of [`INLINE_FLOATS`] that an operand of this type receives.
pub(crate) fn float_column(ty: Ty) -> usize {
    match ty {
        Ty::F16 | Ty::PkF16 => 0,
        Ty::Bf16 | Ty::PkBf16 => 1,
        Ty::B64 | Ty::I64 | Ty::U64 | Ty::F64 => 3,
        _ => 2,
    }
}

/// A constant cut to its operand's width and sign-extended again.
pub(crate) fn narrow(value: i64, ty: Ty) -> i64 {
    match (ty, ty.bits()) {
        (Ty::Mask | Ty::Imm | Ty::Label, _) | (_, Some(64)) => value,
        (_, Some(16)) => (value as i16).into(),
        _ => (value as i32).into(),
    }
}

/// The text of a constant that is an inline float for this type.
pub(crate) fn inline_float(value: i64, ty: Ty) -> Option<&'static str> {
    let matches = |bits: u64| narrow(bits as i64, ty) == narrow(value, ty);
    let has_floats = !matches!(ty, Ty::B16 | Ty::I16 | Ty::U16 | Ty::Mask | Ty::Imm | Ty::Label);
    INLINE_FLOATS
        .iter()
        .find(|(_, bits)| has_floats && matches(bits[float_column(ty)]))
        .map(|(text, _)| *text)
}

impl Operand {
    /// Whether this is a constant that an operand of this type encodes without a literal.
    pub fn is_inline(self, ty: Ty) -> bool {
        self.imm()
            .is_some_and(|value| (-16..=64).contains(&narrow(value, ty)) || inline_float(value, ty).is_some())
    }
}

/// Why an instruction cannot be encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidInst {
    #[error("the target has no such instruction")]
    Opcode,
    #[error("it needs {0} operands")]
    OperandCount(usize),
    #[error("operand {} is of the wrong kind", .0 + 1)]
    Kind(usize),
    #[error("{0} must be {1} registers wide")]
    Width(Reg, u8),
    #[error("{0} must start on a multiple of {1}")]
    Misaligned(Reg, u16),
    #[error("the target has no {0}")]
    OutOfRange(Reg),
}

impl Inst {
    /// Checks the opcode, and each operand's kind, width, alignment and range. The constant bus, and
    /// which modifiers go together, are left to the assembler.
    pub fn check(&self, machine: Machine) -> Result<(), InvalidInst> {
        let info = self.info();
        let is_dual = matches!(self.mods.encoding, Encoding::DualX | Encoding::DualY);
        if matches!(self.opcode, Opcode::Probe | Opcode::PinMark) {
            return Ok(());
        } else if !info.targets.contains(machine.target) && !is_dual {
            return Err(InvalidInst::Opcode);
        } else if self.operands.len() != info.operands.len() {
            return Err(InvalidInst::OperandCount(info.operands.len()));
        }
        for (index, (&operand, spec)) in self.operands.iter().zip(&info.operands).enumerate() {
            if !accepted(spec, info.unit, machine).intersects(kind(operand)) {
                return Err(InvalidInst::Kind(index));
            }
            let Some(reg) = operand.reg().filter(|&reg| reg != Reg::NULL && reg != Reg::SCC) else {
                continue;
            };
            if let Some(dwords) =
                self.operand_dwords(index, spec, machine).filter(|&dwords| dwords != reg.dwords)
            {
                return Err(InvalidInst::Width(reg, dwords));
            }
            // Transposing loads of 6-bit values are the one exception to alignment.
            let is_exempt = matches!(self.opcode, Opcode::Mem(_)) && reg.dwords == 3;
            check_reg(if is_exempt { reg.part(2) } else { reg }, machine.target)?;
        }
        Ok(())
    }

    fn operand_dwords(&self, index: usize, spec: &OperandSpec, machine: Machine) -> Option<u8> {
        match (self.opcode, spec.ty, spec.role) {
            (Opcode::Matrix(id), ..) => {
                let role =
                    index.checked_sub(1).map_or(crate::matrix::Role::D, |source| id.op().sources()[source]);
                Some(id.op().registers(role, machine, &self.mods.matrix) as u8)
            }
            (_, Ty::Varying, Role::Addr) if self.info().position(Role::Offset).is_some() => {
                Some((self.mods.flags & (Flags::OFFEN | Flags::IDXEN)).bits().count_ones() as u8)
            }
            (_, Ty::Varying, Role::Addr) => {
                Some(if self.operand(Role::Base) == Operand::Off { 2 } else { 1 })
            }
            _ => spec.ty.dwords(machine.wave),
        }
    }

    /// The size in bytes. The halves of a dual pair are sized by [`Inst::dual_size`].
    pub(crate) fn size(&self, target: Target) -> u64 {
        let base = match (self.info().unit, self.opcode) {
            (Unit::Pseudo, _) => return if self.opcode == Opcode::Unknown { 4 } else { 0 },
            (Unit::Salu | Unit::Control, _) => 4,
            (Unit::Vmem, _) if target.has(Features::SCOPE_FIELD) => return 12,
            (Unit::Vmem | Unit::Lds | Unit::Smem | Unit::Export, _) => return 8,
            (_, Opcode::Matrix(id)) if id.op().scale_block.is_some() => 16,
            _ if self.is_short(target) => 4,
            _ => 8,
        };
        base + self.literal_size(target) + 4 * u64::from(self.mods.dpp.is_some() || self.mods.sdwa.is_some())
    }

    /// The size of the dual pair that this instruction starts.
    pub(crate) fn dual_size(&self, second: &Inst, target: Target) -> u64 {
        let base = if self.is_long_dual(second, target) { 12 } else { 8 };
        base + self.literal_size(target).max(second.literal_size(target))
    }

    /// Whether the pair that this instruction starts needs CDNA5's longer encoding.
    pub(crate) fn is_long_dual(&self, second: &Inst, target: Target) -> bool {
        let is_plain = |inst: &Inst| inst.is_short(target) && inst.operand_type(0) != Ty::F64;
        let same_parity =
            |a: Operand, b: Operand| a.reg().zip(b.reg()).is_some_and(|(a, b)| (a.index ^ b.index) & 1 == 0);
        let is_integer =
            matches!(self.opcode, Opcode::VInt(op) if op != VInt::MovB32 && op != VInt::CndmaskB32);
        target.has(Features::VOPD3)
            && (is_integer
                || !is_plain(self)
                || !is_plain(second)
                || same_parity(self.operands[0], second.operands[0]))
    }

    /// Whether a vector instruction gets its 32-bit encoding.
    pub(crate) fn is_short(&self, target: Target) -> bool {
        let (info, mods) = (self.info(), &self.mods);
        if mods.encoding == Encoding::E32 || mods.sdwa.is_some() {
            return true;
        }
        // DPP has bits of its own for `neg` and `abs`.
        let has_source_mods = mods.neg | mods.abs != 0 && mods.dpp.is_none();
        let has_mods =
            has_source_mods || mods.op_sel | mods.byte_sel != 0 || mods.omod != Omod::None || self.clamps();
        let second = info.first_source() + 1;
        let fits = |(index, (operand, spec)): (usize, (Operand, &OperandSpec))| match operand {
            Operand::Off => true,
            _ if spec.accepts == Accepts::CONSTANT => true,
            _ if spec.ty == Ty::Mask => operand.reg().is_some_and(|reg| Reg::VCC.contains(reg)),
            _ => index != second || operand.reg().is_some_and(Reg::is_vector),
        };
        mods.encoding != Encoding::E64
            && info.short_encoding.contains(target)
            && !has_mods
            && self.specs().enumerate().all(fits)
    }

    fn literal_size(&self, target: Target) -> u64 {
        let size = |(index, (operand, spec)): (usize, (Operand, &OperandSpec))| {
            let ty = self.operand_type(index);
            let is_wide = ty.bits() == Some(64) && ty != Ty::PkF32 && target.has(Features::LITERAL64);
            match operand {
                _ if matches!(ty, Ty::Imm | Ty::Label) => 0,
                Operand::Imm(_) | Operand::Expr(_) if spec.accepts == Accepts::CONSTANT => {
                    4 << u8::from(is_wide)
                }
                Operand::Imm(_) if operand.is_inline(ty) || self.is_splat_inline(operand, target) => 0,
                Operand::Imm(value) if ty == Ty::F64 => 4 << u8::from(is_wide && value as u32 != 0),
                Operand::Imm(value) => 4 << u8::from(is_wide && !(0..1 << 31).contains(&value)),
                Operand::Expr(_) => 4 << u8::from(is_wide && self.opcode != Control::AddPc.into()),
                _ => 0,
            }
        };
        self.specs().enumerate().map(size).max().unwrap_or(0)
    }

    /// Whether inline floats fill both halves of a packed operand, rather than only the low one.
    pub(crate) fn splats_inline_floats(&self, target: Target) -> bool {
        let is_fmac = self.opcode == VPacked::PkFmacF16.into() && target.has(Features::SPLAT_CONSTANTS);
        is_fmac || matches!(self.opcode, Opcode::Matrix(_))
    }

    fn is_splat_inline(&self, operand: Operand, target: Target) -> bool {
        let is_splat = |value: i64| value as u16 == (value >> 16) as u16;
        self.splats_inline_floats(target) && operand.imm().is_some_and(is_splat) && operand.is_inline(Ty::F16)
    }
}

fn kind(operand: Operand) -> Accepts {
    match operand {
        Operand::Reg(Reg { file: RegFile::Sgpr, .. }) => Accepts::SGPR,
        Operand::Reg(Reg { file: RegFile::Vgpr, .. }) => Accepts::VGPR,
        Operand::Reg(Reg { file: RegFile::Agpr, .. }) => Accepts::AGPR,
        Operand::Imm(_) | Operand::Expr(_) | Operand::Source(_) => Accepts::CONSTANT,
        Operand::Off => Accepts::OFF,
    }
}

fn accepted(spec: &OperandSpec, unit: Unit, machine: Machine) -> Accepts {
    match unit.is_memory() && machine.facts().agprs != Agprs::Unified {
        true => spec.accepts - Accepts::AGPR,
        false => spec.accepts,
    }
}

fn check_reg(reg: Reg, target: Target) -> Result<(), InvalidInst> {
    let alignment = target.tuple_alignment(reg.file, reg.dwords);
    if !reg.is_special() && reg.end() > target.addressable(reg.file) {
        Err(InvalidInst::OutOfRange(reg))
    } else if !reg.index.is_multiple_of(alignment) {
        Err(InvalidInst::Misaligned(reg, alignment))
    } else {
        Ok(())
    }
}
