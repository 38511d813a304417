//! gfx1201's hazard on SGPR pairs that the vector ALU has read.
//!
//! Once a vector instruction has read either register of a pair, a new value written to it reaches
//! a later reader only after an `s_wait_alu` on the writer's counter.

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Mem, Opcode, Reg, Unit};

use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Step};

/// The fields of `s_wait_alu` that cover scalar writes, vector writes, and vector writes of VCC.
const SA_SDST: i64 = 1;
const VA_SDST: i64 = 7 << 9;
const VA_VCC: i64 = 1 << 1;

/// Sets of SGPRs and VCC, one bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers {
    read_by_valu: u128,
    written_by_salu: u128,
    written_by_valu: u128,
}

struct Reads<'a>(&'a Program<'a>);

/// Whether the module's compiler knows the hazard. LLVM 19 does not, and never waits for it.
pub(super) fn is_guarded(program: &Program) -> bool {
    let compiled =
        program.steps.iter().enumerate().filter(|&(inst, _)| program.module.asm_region_of(inst).is_none());
    compiled
        .map(|(_, step)| step)
        .any(|step| waits_for(step, SA_SDST) || waits_for(step, VA_SDST) || waits_for(step, VA_VCC))
}

fn waits_for(step: &Step, field: i64) -> bool {
    step.opcode() == Control::WaitAlu.into()
        && step.inst.operands[0].imm().is_some_and(|counts| counts & field == 0)
}

pub(super) fn check(program: &Program, blocks: &[Block]) -> Vec<Violation> {
    solve(&mut Reads(program), blocks, Registers::default()).into_iter().flatten().collect()
}

fn bits(reg: Reg) -> u128 {
    if reg.is_scalar() && reg.end() <= Reg::VCC.end() { ((1 << reg.dwords) - 1) << reg.index } else { 0 }
}

impl Analysis for Reads<'_> {
    type State = Registers;
    type Output = Vec<Violation>;

    fn step(&mut self, state: &mut Registers, inst: usize, found: &mut Vec<Violation>) -> bool {
        let step = &self.0.steps[inst];
        let read = step.reads().fold(0, |set, access| set | bits(access.reg));
        let written = step.writes().fold(0, |set, access| set | bits(access.reg));
        // The rule is LLVM's, which follows only the latest write to either half of VCC.
        let vcc = bits(Reg::VCC);
        let superseded = if written & vcc != 0 { written | vcc } else { written };
        match (step.opcode(), step.unit()) {
            (Opcode::Control(Control::WaitAlu), _) => {
                let waits = |field: i64| waits_for(step, field);
                state.written_by_salu &= if waits(SA_SDST) { 0 } else { !0 };
                state.written_by_valu &=
                    if waits(VA_SDST) { vcc } else { !0 } & if waits(VA_VCC) { !vcc } else { !0 };
            }
            (Opcode::Mem(Mem::DsNop), _) => *state = Registers::default(),
            // A compiler cannot see into inline asm, so the registers of its operands are not followed.
            _ if step.flow == Flow::Call || self.0.module.asm_region_of(inst).is_some() => {
                *state = Registers::default()
            }
            // Memory instructions wait for all outstanding writes of SGPRs.
            (_, Unit::Smem | Unit::Vmem) if read | written != 0 => {
                (state.written_by_salu, state.written_by_valu) = (0, 0)
            }
            (_, Unit::Valu | Unit::Matrix) => {
                let stale = read & (state.written_by_salu | state.written_by_valu);
                if stale != 0 {
                    let reg = Reg::sgpr(stale.trailing_zeros() as u16);
                    let message = format!(
                        "{} reads {reg}, rewritten since a vector instruction read it, with no s_wait_alu",
                        self.0.mnemonic(inst)
                    );
                    found.push(Violation::at(self.0.module, inst, Rule::SgprReadWithoutWaitAlu, message));
                    (state.written_by_salu, state.written_by_valu) = (0, 0);
                }
                let pairs = (read | read >> 1) & (u128::MAX / 3);
                state.read_by_valu |= pairs | pairs << 1;
                state.written_by_valu |= written & state.read_by_valu;
                state.written_by_salu &= !superseded;
            }
            (_, Unit::Salu | Unit::Control) => {
                // A scalar read of any SGPR waits for the vector ALU's writes.
                if read != 0 {
                    state.written_by_valu = 0;
                }
                state.written_by_salu |= written & state.read_by_valu;
                state.written_by_valu &= !superseded;
            }
            _ => {}
        }
        true
    }

    fn join(&self, state: &mut Registers, other: &Registers) -> bool {
        let joined = Registers {
            read_by_valu: state.read_by_valu | other.read_by_valu,
            written_by_salu: state.written_by_salu | other.written_by_salu,
            written_by_valu: state.written_by_valu | other.written_by_valu,
        };
        std::mem::replace(state, joined) != joined
    }
}
