//! Applies CDNA5's `s_set_vgpr_msb` to every VGPR operand.

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Module, Opcode, RegFile};

use super::{Block, Flow, Step};
use crate::Violation;
use crate::dataflow::{Analysis, solve};

const HW_REG_MODE: i64 = 1;

/// The four two-bit fields, and which bits of them differ between paths.
#[derive(Clone, Copy, Default, PartialEq)]
struct Mode {
    fields: u8,
    mixed: u8,
}

struct Modes<'a, 'b> {
    steps: &'a [Step<'b>],
    is_disputed: bool,
}

impl Analysis for Modes<'_, '_> {
    type State = Mode;
    /// The instructions that run with a mode other than 0.
    type Output = Vec<(usize, Mode)>;

    fn step(&mut self, mode: &mut Mode, inst: usize, output: &mut Self::Output) -> bool {
        let step = &self.steps[inst];
        if *mode != Mode::default() {
            output.push((inst, *mode));
        }
        let imm = |index: usize| step.inst.operands[index].imm().unwrap_or(0);
        match step.opcode() {
            Opcode::Control(Control::SetVgprMsb) => *mode = Mode { fields: imm(0) as u8, mixed: 0 },
            Opcode::Control(Control::SetregImm32) if imm(0) & 63 == HW_REG_MODE => {
                // Sources disagree on whether a write to other bits of MODE also sets the fields.
                // LLVM plants them in the immediate, so only a 0 there leaves the outcome open.
                let fields = ((imm(1) >> 12) as u8).rotate_right(2);
                self.is_disputed |= fields == 0 && mode.fields != 0;
                *mode = Mode { fields, mixed: 0 };
            }
            _ => {}
        }
        true
    }

    fn join(&self, mode: &mut Mode, other: &Mode) -> bool {
        let mixed = mode.mixed | other.mixed | (mode.fields ^ other.fields);
        std::mem::replace(&mut mode.mixed, mixed) != mixed
    }
}

/// Gives each VGPR its true number, and says whether the function's modes could be worked out.
pub(super) fn resolve(
    module: &Module,
    steps: &mut [Step],
    blocks: &[Block],
    violations: &mut Vec<Violation>,
) -> bool {
    let mut analysis = Modes { steps, is_disputed: false };
    let modes = solve(&mut analysis, blocks, Mode::default());
    if analysis.is_disputed {
        return false;
    }
    let known = violations.len();
    for (inst, mode) in modes.into_iter().flatten() {
        let step = &mut steps[inst];
        let mut report = |rule, message| violations.push(Violation::at(module, inst, rule, message));
        if matches!(step.flow, Flow::Call | Flow::Leave) {
            report(Rule::VgprMsbNotReset, "s_set_vgpr_msb is not back at 0 for this call or return".into());
        }
        for access in step.uses.iter_mut().filter(|access| access.reg.file == RegFile::Vgpr) {
            let spec = access.operand.and_then(|operand| step.info.operands.get(usize::from(operand)));
            let Some(shift) = spec.and_then(|spec| spec.msb_field).map(|field| 2 * field) else { continue };
            if mode.mixed >> shift & 3 != 0 {
                report(
                    Rule::VgprMsbDependsOnPath,
                    format!(
                        "which register {} means depends on the path, as s_set_vgpr_msb differs",
                        access.reg
                    ),
                );
            }
            access.reg.index = access.reg.index % 256 + 256 * u16::from(mode.fields >> shift & 3);
        }
    }
    violations.len() == known
}
