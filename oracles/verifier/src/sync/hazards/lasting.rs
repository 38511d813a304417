//! The hazards of gfx10 that no number of instructions closes: only one of a certain kind does.
//!
//! The guides do not describe them, so each row follows the function of LLVM's `GCNHazardRecognizer` that
//! it names. The state is the instructions that have opened one on some path.

use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Counter, Errata, Machine, Opcode, Reg, Space, Unit, Waits};

use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Step, Use};
use crate::sync::alu_wait::AluWait;

struct Row {
    of: Errata,
    opens: fn(&Step) -> bool,
    /// Whether a later instruction goes wrong while it is open.
    meets: fn(&Step, &Step) -> bool,
    closes: fn(&Step, Machine) -> bool,
    span: Span,
    /// What belongs between the two.
    remedy: &'static str,
    source: &'static str,
}

/// When a hazard that nothing has closed is in force.
#[derive(Clone, Copy, PartialEq)]
enum Span {
    Always,
    AfterBranch,
    /// For so many wait states.
    Within(u8),
}

const ROWS: &[Row] = &[
    // The scalar unit overwrites an SGPR, M0 or EXEC that a vector memory instruction has yet to read.
    Row {
        of: Errata::UNGUARDED_SCALAR_READS,
        opens: |step| matches!(step.unit(), Unit::Vmem | Unit::Lds),
        meets: |earlier, later| {
            !later.unit().is_vector()
                && later.writes().any(|it| it.operand.is_some() && is_read_by(it, earlier))
        },
        closes: |step, machine| {
            let waits_for_all = step.opcode() == Control::Waitcnt.into()
                && [Counter::Load, Counter::Lds].iter().all(|&it| waits_for(step, it, machine));
            step.is_valu() || waits_for_all || AluWait::of(step).covers(AluWait::MEMORY_SOURCES)
        },
        span: Span::Always,
        remedy: "a VALU instruction or a wait for vm_vsrc",
        source: "fixVMEMtoScalarWriteHazards",
    },
    // The VALU overwrites an SGPR that a scalar load has yet to read.
    Row {
        of: Errata::UNGUARDED_SCALAR_READS,
        opens: |step| step.unit() == Unit::Smem,
        meets: |earlier, later| later.is_valu() && later.writes().any(|it| is_read_by(it, earlier)),
        closes: |step, machine| {
            let is_scalar_work = step.unit() == Unit::Salu
                || step.unit() == Unit::Control && step.uses.iter().any(|it| it.operand.is_some());
            is_scalar_work
                || step.opcode() == Control::SetregImm32.into()
                || waits_for(step, Counter::Lds, machine)
        },
        span: Span::Always,
        remedy: "an SALU instruction or a wait for lgkmcnt(0)",
        source: "fixSMEMtoVectorWriteHazards",
    },
    // `v_cmpx` overwrites EXEC before another unit has read it.
    Row {
        of: Errata::UNGUARDED_SCALAR_READS,
        opens: |step| !step.is_valu() && step.reads().any(|it| it.reg.overlaps(Reg::EXEC)),
        meets: |_, later| matches!(later.opcode(), Opcode::VCmpx(_)),
        closes: |step, _| {
            step.is_valu() && step.writes().any(|it| it.reg.is_scalar())
                || AluWait::of(step).covers(AluWait::SALU_SGPR)
        },
        span: Span::Always,
        remedy: "a wait for sa_sdst",
        source: "fixVcmpxExecWARHazard",
    },
    // Across a branch, LDS follows vector memory or the other way round.
    Row {
        of: Errata::LDS_BRANCH_VMEM,
        opens: is_lds_or_memory,
        meets: |earlier, later| is_lds_or_memory(later) && later.unit() != earlier.unit(),
        closes: |step, machine| {
            matches!(step.unit(), Unit::Vmem | Unit::Lds) || waits_for(step, Counter::Store, machine)
        },
        span: Span::AfterBranch,
        remedy: "a wait for vscnt(0)",
        source: "fixLdsBranchVmemWARHazard",
    },
    // The mode changes under a float atomic.
    Row {
        of: Errata::FLOAT_ATOMIC_THEN_DENORM_MODE,
        opens: |step| {
            step.unit() == Unit::Vmem && matches!(step.opcode(), Opcode::Atomic(it) if it.ty.is_float())
        },
        meets: |_, later| later.opcode() == Control::DenormMode.into(),
        closes: |step, machine| step.is_valu() || Waits::of(step.inst, machine.target).is_some(),
        span: Span::Within(3),
        remedy: "3 wait states, a VALU instruction or a wait",
        source: "checkFPAtomicToDenormModeHazard",
    },
];

fn is_read_by(access: &Use, step: &Step) -> bool {
    access.reg.is_scalar() && step.reads().any(|read| read.reg.overlaps(access.reg))
}

fn waits_for(step: &Step, counter: Counter, machine: Machine) -> bool {
    Waits::of(step.inst, machine.target).is_some_and(|waits| waits.get(counter) == Some(0))
}

/// Whether it goes to just one of the two. Versions of LLVM differ on those that may go to both.
fn is_lds_or_memory(step: &Step) -> bool {
    let is_single = step.opcode().space().is_some_and(|it| it != Space::Flat)
        && !matches!(step.opcode(), Opcode::LdsCopy(..));
    step.unit() == Unit::Lds || step.unit() == Unit::Vmem && is_single
}

/// A hazard that an instruction has opened.
#[derive(Clone, Copy, PartialEq)]
struct Open {
    row: usize,
    inst: usize,
    /// The branches or the wait states since, as far as the row's span counts them.
    progress: u8,
}

struct Lasting<'a>(&'a Program<'a>);

/// A row keeps this many of the instructions that opened it, which keeps the work linear.
const MAX_OPEN: usize = 16;

pub(in crate::sync) fn check(program: &Program, blocks: &[Block]) -> Vec<Violation> {
    match ROWS.iter().any(|row| program.machine.suffers(row.of)) {
        true => solve(&mut Lasting(program), blocks, SmallVec::new()).into_iter().flatten().collect(),
        false => Vec::new(),
    }
}

impl Analysis for Lasting<'_> {
    type State = SmallVec<[Open; 8]>;
    type Output = Vec<Violation>;

    fn step(&mut self, open: &mut Self::State, inst: usize, found: &mut Vec<Violation>) -> bool {
        let (program, step) = (self.0, &self.0.steps[inst]);
        if step.unit() == Unit::Pseudo {
            return true;
        }
        let is_met = |it: &Open| {
            let row = &ROWS[it.row];
            (row.span != Span::AfterBranch || it.progress > 0) && (row.meets)(&program.steps[it.inst], step)
        };
        let met = open.iter().copied().rfind(is_met);
        found.extend(met.map(|it| self.violation(it, inst)));
        open.retain(|it| {
            let row = &ROWS[it.row];
            match (row.span, step.opcode()) {
                (Span::AfterBranch, _) => {
                    it.progress |= u8::from(matches!(step.flow, Flow::Branch(_) | Flow::Jump(_)))
                }
                (Span::Within(_), Opcode::Control(Control::Nop)) => {
                    it.progress += 1 + (step.inst.operands[0].imm().unwrap_or(0) & 15) as u8;
                }
                (Span::Within(_), _) => it.progress += 1,
                (Span::Always, _) => {}
            }
            let is_over = matches!(row.span, Span::Within(states) if it.progress >= states);
            let is_reported = met.is_some_and(|met| met.row == it.row);
            !(is_over || is_reported || step.flow == Flow::Call || (row.closes)(step, program.machine))
        });
        for (row, _) in
            ROWS.iter().enumerate().filter(|(_, row)| program.machine.suffers(row.of) && (row.opens)(step))
        {
            add(open, Open { row, inst, progress: 0 });
        }
        true
    }

    fn join(&self, open: &mut Self::State, other: &Self::State) -> bool {
        let before = open.len();
        other.iter().for_each(|&theirs| add(open, theirs));
        open.len() > before
    }
}

fn add(open: &mut SmallVec<[Open; 8]>, new: Open) {
    if !open.contains(&new) && open.iter().filter(|it| it.row == new.row).count() < MAX_OPEN {
        open.push(new);
    }
}

impl Lasting<'_> {
    fn violation(&self, Open { row, inst: earlier, .. }: Open, later: usize) -> Violation {
        let (program, Row { remedy, source, .. }) = (self.0, &ROWS[row]);
        let message = format!(
            "{} needs {remedy} after {} at line {}; see LLVM's `{source}`",
            program.mnemonic(later),
            program.mnemonic(earlier),
            program.line(earlier),
        );
        Violation::at(program.module, later, Rule::UnclosedHazard, message)
            .involving(program.module, &[earlier, later])
    }
}
