//! Works around instructions that some processors get wrong. This runs before waits and gaps are
//! inserted, so that what it adds gets those too.

use wavecheck_isa::{Control, Errata, Generation, Inst, Opcode, Operand, Reg, RegFile, Source, VInt};

use super::code::{Code, Step};
use super::hazards::{is_permlane, wait_for_all_scalar_writes};

/// The SGPRs whose writes CDNA5 may forward to a read of the scratch base.
const SCRATCH_BASE_ALIAS: Reg = Reg::sgprs(102, 2);
/// VGPRs are allocated in multiples of this where a shift by the last one goes wrong.
const VGPR_BLOCK: u16 = 8;

pub fn work_around(code: &mut Code) {
    let (machine, vgprs) = (code.machine, code.used.end(RegFile::Vgpr));
    // Only inline asm has `v_cmpx`.
    let has_cmpx = machine.suffers(Errata::CMPX_THEN_PERMLANE)
        && code.insts().any(|inst| matches!(inst.opcode, Opcode::VCmpx(_)));
    let may_write_alias =
        code.used.overlaps(SCRATCH_BASE_ALIAS) || code.blocks.iter().flatten().any(Step::leaves_function);
    code.rewrite(|_, step, steps| {
        let Some(Step::Inst(inst)) = step else { return steps.extend(step) };
        match inst.opcode {
            Opcode::VInt(VInt::LshlrevB64 | VInt::LshrrevB64 | VInt::AshrrevI64)
                if machine.suffers(Errata::SHIFT64_BY_LAST_VGPR) =>
            {
                return steps.extend(shift_by_other_register(inst, vgprs).into_iter().map(Step::Inst));
            }
            // A read of the wave's status does not wait for the instructions that change it.
            Opcode::Control(Control::Getreg) if machine.target.generation() == Generation::Gfx12 => {
                steps.push(Step::control(Control::WaitAlu, 0));
            }
            // `v_nop` does not part `v_cmpx` from `v_permlane*`, but a move does.
            opcode if has_cmpx && is_permlane(opcode) => {
                steps.push(Step::Inst(Inst::new(VInt::MovB32, [inst.operands[1], inst.operands[1]])));
            }
            _ if may_write_alias && inst.operands.contains(&Operand::Source(Source::FlatScratchBaseLo)) => {
                steps.push(Step::Inst(wait_for_all_scalar_writes()));
            }
            _ => {}
        }
        steps.push(Step::Inst(inst));
    });
}

/// The same shift, with its amount out of the last of the `vgprs` that the function uses if that may be
/// the last that the wave has.
fn shift_by_other_register(mut shift: Inst, vgprs: u16) -> Vec<Inst> {
    let is_last =
        |reg: &Reg| reg.file == RegFile::Vgpr && reg.end() == vgprs && vgprs.is_multiple_of(VGPR_BLOCK);
    let (Some(result), Some(amount)) = (shift.operands[0].reg(), shift.operands[1].reg().filter(is_last))
    else {
        return vec![shift];
    };
    // Pairs are aligned, so the result is the whole of the source or no part of it.
    if shift.operands[2] != result.into() {
        shift.operands[1] = result.part(0).into();
        return vec![Inst::new(VInt::MovB32, [result.part(0).into(), amount.into()]), shift];
    }
    // With no register to spare, the last pair changes places with the first for the length of the shift.
    let (first, last) = (Reg::vgprs(0, 2), Reg::vgprs(vgprs - 2, 2));
    let moved = if result == first {
        last
    } else if result == last {
        first
    } else {
        result
    };
    shift.operands = [moved, first.part(1), moved].into_iter().map(Operand::from).collect();
    let swaps =
        [0, 1].map(|part| Inst::new(VInt::SwapB32, [first.part(part).into(), last.part(part).into()]));
    swaps.clone().into_iter().chain([shift]).chain(swaps).collect()
}

#[cfg(test)]
mod tests {
    use wavecheck_isa::{Exprs, Machine, Target};

    use super::*;

    /// The operands of what becomes of a shift in a function that uses eight VGPRs.
    fn rewritten(result: u16, amount: u16, source: u16) -> Vec<String> {
        let operands = [Reg::vgprs(result, 2), Reg::vgpr(amount), Reg::vgprs(source, 2)].map(Operand::from);
        let insts = shift_by_other_register(Inst::new(VInt::LshlrevB64, operands), 8);
        let text = |inst: &Inst| inst.display(Machine::new(Target::GFX90A), &Exprs::default()).to_string();
        insts.iter().map(|inst| text(inst).split_once(' ').unwrap().1.to_owned()).collect()
    }

    #[test]
    fn the_amount_leaves_the_last_vgpr() {
        assert_eq!(rewritten(2, 6, 4), ["v[2:3], v6, v[4:5]"]);
        assert_eq!(rewritten(2, 7, 4), ["v2, v7", "v[2:3], v2, v[4:5]"]);
        for (pair, moved) in [(0, "v[6:7]"), (2, "v[2:3]"), (6, "v[0:1]")] {
            let shift = format!("{moved}, v1, {moved}");
            assert_eq!(rewritten(pair, 7, pair), ["v0, v6", "v1, v7", &shift, "v0, v6", "v1, v7"]);
        }
    }
}
