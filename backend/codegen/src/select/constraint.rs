//! What each inline-asm constraint means on a target, or why it cannot be met.

use std::fmt::Display;

use wavecheck_ir::{self as ir, Constraint, RegRange};
use wavecheck_isa::{self as isa, Reg, RegFile, Ty};

use crate::error::{Error, ErrorKind, Result};
use crate::mir::Place;
use crate::options::Options;

/// Inline asm is assembled as if `s_set_vgpr_msb` were zero, and so reaches only these VGPRs.
pub const LOW_VGPRS: u16 = 256;

pub fn invalid(constraint: &Constraint, reason: impl Display) -> Error {
    Error::new(ErrorKind::InvalidConstraint, format!("`{constraint}` {reason}"))
}

/// The code that applies, where a constraint offers several: an immediate for a constant, else a register.
pub fn chosen(constraint: &Constraint, is_constant: bool) -> &ir::Place {
    let ir::Place::Choice(codes) = &constraint.place else { return &constraint.place };
    let is_immediate = |code: &ir::Place| matches!(code, ir::Place::Immediate(_));
    codes.iter().find(|code| is_immediate(code) == is_constant).or(codes.first()).unwrap_or(&constraint.place)
}

/// The registers that a code allows for an operand of so many dwords.
pub fn place(constraint: &Constraint, code: &ir::Place, dwords: usize, options: &Options) -> Result<Place> {
    let target = options.machine.target;
    if !matches!(dwords, 1..=12 | 16 | 32) {
        return Err(invalid(constraint, format!("is unsatisfiable: no register tuple has {dwords} dwords")));
    }
    let reg = match code {
        ir::Place::File(ir::RegFile::Agpr) | ir::Place::VgprOrAgpr if !target.has_agprs() => {
            return Err(invalid(constraint, format!("is unsatisfiable: {target} has no AGPRs")));
        }
        ir::Place::File(file) => return Ok(Place::In(file_of(*file))),
        ir::Place::VgprOrAgpr => return Ok(Place::AnyVector),
        ir::Place::Other(code) if **code == *"r" => return Ok(Place::SGPR),
        ir::Place::Physical(range) => physical(constraint, *range, options)?,
        ir::Place::Named(name) => Reg::parse(name)
            .filter(|&reg| Reg::VCC.contains(reg) || reg == Reg::M0)
            .ok_or_else(|| invalid(constraint, "names no register that can hold an operand"))?,
        _ => return Err(invalid(constraint, "is not a register constraint of AMDGPU")),
    };
    let alignment = target.tuple_alignment(reg.file, reg.dwords);
    if usize::from(reg.dwords) != dwords {
        Err(invalid(constraint, format!("is unsatisfiable: its operand has {dwords} dwords")))
    } else if !reg.index.is_multiple_of(alignment) {
        Err(invalid(
            constraint,
            format!("is misaligned: on {target} it must start at a multiple of {alignment}"),
        ))
    } else {
        Ok(Place::Fixed(reg))
    }
}

/// The register that a clobber names. As in LLVM, a name of no register, such as `memory`, is ignored.
pub fn clobber(constraint: &Constraint, options: &Options) -> Result<Option<Reg>> {
    match &constraint.place {
        ir::Place::Physical(range) => physical(constraint, *range, options).map(Some),
        ir::Place::Named(name) => Ok(Reg::parse(name).filter(|reg| reg.is_special())),
        _ => Ok(None),
    }
}

fn physical(constraint: &Constraint, range: RegRange, options: &Options) -> Result<Reg> {
    let (target, file, end) = (options.machine.target, file_of(range.file), range.indices().end);
    let available = target.addressable(file);
    if end > available.into() {
        Err(invalid(constraint, format!("is out of range: {target} has {available} such registers")))
    } else if file == RegFile::Vgpr && end > LOW_VGPRS.into() && !options.high_vgprs {
        Err(invalid(constraint, "is out of range: naming v256 and above must be asked for"))
    } else if range.count > Reg::MAX_DWORDS.into() {
        Err(invalid(constraint, format!("is unsatisfiable: no register tuple has {} dwords", range.count)))
    } else {
        Ok(Reg::new(file, range.first as u16, range.count as u8))
    }
}

fn file_of(file: ir::RegFile) -> RegFile {
    match file {
        ir::RegFile::Sgpr => RegFile::Sgpr,
        ir::RegFile::Vgpr => RegFile::Vgpr,
        ir::RegFile::Agpr => RegFile::Agpr,
    }
}

/// Whether an immediate code accepts a constant of so many bits, which is sign-extended.
pub fn accepts(code: &str, value: i64, bits: u32) -> bool {
    let is_inline = |value, ty| isa::Operand::Imm(value).is_inline(ty);
    let is_small = (-16..=64).contains(&value);
    match code {
        "I" => is_small,
        "J" => i16::try_from(value).is_ok(),
        "A" => is_inline(value, [Ty::F16, Ty::F32, Ty::F64][(bits / 32).min(2) as usize]),
        "B" => i32::try_from(value).is_ok(),
        "C" => is_small || bits <= 32 || u32::try_from(value).is_ok(),
        "DA" => [value as i32, (value >> 32) as i32].into_iter().all(|half| is_inline(half.into(), Ty::F32)),
        _ => true,
    }
}
