//! CDNA5's mode register: the high bits of VGPR numbers, and replay mode.
//!
//! An instruction holds eight bits of each VGPR's number, and `s_set_vgpr_msb` supplies two more for
//! each of four operand positions. All four are 0 between blocks, at calls and in inline asm.

use wavecheck_isa::{Control, Features, Inst, Operand, RegFile, VInt};

use super::code::{Code, Step};
use crate::{Error, ErrorKind};

/// `hwreg(HW_REG_WAVE_MODE, 25, 1)`, the bit that lets several memory instructions await translation.
const REPLAY_MODE: i64 = 1 | 25 << 6;

pub fn insert(code: &mut Code) -> Result<(), Error> {
    if !code.machine.has(Features::VGPR_MSB) {
        return Ok(());
    }
    let uses_high_vgprs = code.used.end(RegFile::Vgpr) > 256;
    let (mut mode, mut unreachable) = (0, None);
    code.rewrite(|_, step, steps| {
        let sets_mode =
            step.as_ref().is_some_and(|step| step.is(Control::Setreg) || step.is(Control::SetregImm32));
        let wanted = match &step {
            Some(step) if sets_mode || step.leaves_function() || step.branch_target().is_some() => 0,
            Some(step) if step.is(Control::Endpgm) => {
                mode = 0;
                0
            }
            Some(Step::Inst(inst)) if uses_high_vgprs => mode_for(inst, mode).unwrap_or_else(|| {
                unreachable = Some(inst.opcode);
                mode
            }),
            _ => 0,
        };
        if wanted != mode {
            steps.push(set_mode(mode, wanted));
            mode = wanted;
        }
        if !sets_mode {
            return steps.extend(step);
        }
        // A write of MODE must not overtake VALU work, may spill into the fields, and may swallow the
        // instruction after it.
        let idle = || Step::Inst(Inst::new(VInt::Nop, []));
        steps.extend(
            [idle(), idle()].into_iter().chain(step).chain([Step::control(Control::Nop, 0), set_mode(0, 0)]),
        );
    });
    if code.entry.is_some() {
        let replay = Inst::new(Control::SetregImm32, [Operand::Imm(REPLAY_MODE), Operand::Imm(1)]);
        let settle = uses_high_vgprs.then(|| Step::control(Control::Nop, 0));
        code.blocks[0].splice(..0, [Step::Inst(replay)].into_iter().chain(settle));
    }
    unreachable.map_or(Ok(()), |opcode| {
        let message = format!("no mode lets `{}` reach its registers", opcode.mnemonic(code.target()));
        Err(Error::new(ErrorKind::Internal, message))
    })
}

/// A trap handler finds the previous mode in the high byte.
fn set_mode(old: u8, new: u8) -> Step {
    Step::control(Control::SetVgprMsb, u16::from_be_bytes([old, new]))
}

/// The mode that an instruction needs, with the fields that it ignores left as they are.
fn mode_for(inst: &Inst, mut mode: u8) -> Option<u8> {
    let mut claimed = 0;
    for (operand, spec) in inst.specs().filter(|_| inst.info().unit.is_vector()) {
        let Some(reg) = operand.reg().filter(|reg| reg.is_vector()) else { continue };
        let high = (reg.index >> 8) as u8;
        let Some(field) = spec.msb_field else { if high == 0 { continue } else { return None } };
        let (mask, bits) = (3 << (2 * field), high << (2 * field));
        if claimed & mask != 0 && mode & mask != bits {
            return None;
        }
        (claimed, mode) = (claimed | mask, mode & !mask | bits);
    }
    Some(mode)
}
