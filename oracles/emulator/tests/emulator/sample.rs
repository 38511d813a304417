//! A plain instance of any opcode.

use wavecheck_isa::{Accepts, Inst, Machine, Opcode, Operand, OperandSpec, Reg, RegFile, Role, Space, Ty};

/// The distance between the registers of one operand and those of the next.
pub const SPACING: u16 = 16;

/// An instruction without modifiers, whose operands are vector registers wherever they can be.
pub fn instruction(opcode: Opcode, machine: Machine) -> Inst {
    let operands = (0..)
        .zip(&opcode.info().operands)
        .map(|(index, spec)| operand(opcode, spec, index * SPACING, machine));
    Inst::new(opcode, operands)
}

fn operand(opcode: Opcode, spec: &OperandSpec, index: u16, machine: Machine) -> Operand {
    let files =
        [(Accepts::VGPR, RegFile::Vgpr), (Accepts::AGPR, RegFile::Agpr), (Accepts::SGPR, RegFile::Sgpr)];
    let file = files.into_iter().find(|&(accepts, _)| spec.accepts.contains(accepts));
    let mnemonic = opcode.mnemonic(machine.target);
    let varying = match spec.role {
        Role::Dst if mnemonic.ends_with("b128") => 4,
        Role::Dst => 2,
        _ => 1,
    };
    match file {
        _ if mnemonic.starts_with("s_barrier") && spec.role != Role::Dst => Operand::Imm(-1),
        _ if spec.ty == Ty::Label => Operand::Imm(-1),
        _ if spec.role == Role::Addr && opcode.space() == Some(Space::Buffer) => Operand::Off,
        _ if spec.ty == Ty::Mask && spec.accepts.contains(Accepts::OFF) && !machine.target.has_agprs() => {
            Operand::Off
        }
        Some((_, file)) => Reg::new(file, index, spec.ty.dwords(machine.wave).unwrap_or(varying)).into(),
        None => Operand::Imm(1),
    }
}
