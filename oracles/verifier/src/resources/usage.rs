//! What a function and its callees need.

use wavecheck_isa::{Machine, Opcode, Reg, RegFile, Resources, VInt, occupancy};

use crate::graph::Graph;
use crate::program::{Flow, Program, Step};
use crate::values::Summary;

/// What a function needs, together with all that it can call.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub registers: Usage,
    /// The fewest waves per SIMD that any one of the functions allows by itself.
    pub least_occupancy: u32,
    /// Whether one of them can call itself while it has a frame.
    pub stacks_frames: bool,
    /// The highest VGPR that holds the amount of a 64-bit shift, and that shift.
    pub highest_shift_amount: Option<(u16, usize)>,
}

/// For each file and then VCC, how many registers some code needs, and an instruction that does.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage(pub [(u32, usize); 4]);

pub(super) const VCC: usize = 3;

impl Usage {
    pub fn of(program: &Program, function: usize) -> Self {
        let mut usage = Self::default();
        for inst in program.module.functions[function].insts.clone() {
            for access in &program.steps[inst].uses {
                let (kind, count) = match access.reg {
                    reg if Reg::VCC.overlaps(reg) => (VCC, 1),
                    reg if reg.is_special() => continue,
                    reg => (reg.file as usize, reg.end().into()),
                };
                if count > usage.0[kind].0 {
                    usage.0[kind] = (count, inst);
                }
            }
        }
        usage
    }

    pub fn with(self, other: Usage) -> Usage {
        Usage(std::array::from_fn(|kind| self.0[kind].max(other.0[kind])))
    }

    pub fn count(self, file: RegFile) -> u32 {
        self.0[file as usize].0
    }

    pub fn occupancy(self, machine: Machine) -> u32 {
        let (vgprs, agprs) = (self.count(RegFile::Vgpr), self.count(RegFile::Agpr));
        occupancy(machine, &Resources { vgprs, agprs, ..Resources::default() })
    }
}

impl Needs {
    /// One for each node of the call graph.
    pub fn of_all(program: &Program, summaries: &[Summary], calls: &Graph) -> Vec<Self> {
        let own = summaries.iter().enumerate().map(|(function, summary)| {
            let registers = Usage::of(program, function);
            let nested = summary.calls.iter().filter(|&&(inst, _)| program.steps[inst].flow == Flow::Call);
            let comes_back =
                nested.filter_map(|&(_, callee)| callee).any(|callee| calls.are_connected(callee, function));
            let may_recurse =
                summary.is_recursive && program.routines[function].facts.may_recurse != Some(false);
            let stacks_frames = may_recurse && summary.stack_reach.0 > 0 && comes_back;
            let shifts = program.module.functions[function].insts.clone();
            Self {
                registers,
                least_occupancy: registers.occupancy(program.machine),
                stacks_frames,
                highest_shift_amount: shifts
                    .filter_map(|inst| Some((shift_amount(&program.steps[inst])?, inst)))
                    .max(),
            }
        });
        let indirect = Self {
            registers: Usage::default(),
            least_occupancy: u32::MAX,
            stacks_frames: false,
            highest_shift_amount: None,
        };
        calls.over_reach(own.chain([indirect]).collect(), |a, b| Self {
            registers: a.registers.with(b.registers),
            least_occupancy: a.least_occupancy.min(b.least_occupancy),
            stacks_frames: a.stacks_frames || b.stacks_frames,
            highest_shift_amount: a.highest_shift_amount.max(b.highest_shift_amount),
        })
    }
}

fn shift_amount(step: &Step) -> Option<u16> {
    let Opcode::VInt(VInt::LshlrevB64 | VInt::LshrrevB64 | VInt::AshrrevI64) = step.opcode() else {
        return None;
    };
    step.reg(1).filter(|amount| amount.file == RegFile::Vgpr).map(|amount| amount.index)
}
