//! Checks the gaps that must separate certain pairs of instructions.
//!
//! The state is the recent instructions, each with its least distance over all paths. The hazards are
//! rows of tables: in [`pipeline`] and [`mfma`] for gfx9, and in [`wmma`] for the rest. Every row that
//! a pair triggers applies, so their order does not matter.
//!
//! A row has the guide's figure and LLVM's. LLVM's output runs on these GPUs, so a gap as long as
//! LLVM's is never reported, even where the guide asks for more. A shorter gap that still meets the
//! guide is marked [`Violation::only_llvm_asks`].

mod mfma;
mod pipeline;
mod row;
mod wmma;

use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Encoding, Generation, Opcode, Reg, Target, Unit};

use self::row::{Hazard, Pair, Source};
use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Step};

/// The rows that apply to one target.
pub(super) struct Hazards(Vec<&'static Hazard>);

struct Gaps<'a> {
    program: &'a Program<'a>,
    hazards: &'a Hazards,
    blocks: &'a [Block],
    is_gfx9: bool,
}

/// A gap that is too short. The greatest of an instruction's is the one to report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shortfall {
    breaks_source: bool,
    by_llvm: u8,
    reg: Reg,
    earlier: usize,
    distance: u8,
    by_source: u8,
    source: Source,
}

impl Hazards {
    pub fn of(target: Target) -> Self {
        let all = [pipeline::HAZARDS, mfma::HAZARDS, wmma::HAZARDS].into_iter().flatten();
        Self(all.filter(|hazard| hazard.targets.contains(&target)).collect())
    }

    pub fn check(&self, program: &Program, blocks: &[Block]) -> Vec<Violation> {
        let is_gfx9 = program.machine.target.generation() == Generation::Gfx9;
        let mut gaps = Gaps { program, hazards: self, blocks, is_gfx9 };
        solve(&mut gaps, blocks, SmallVec::new()).into_iter().flatten().collect()
    }
}

impl Analysis for Gaps<'_> {
    /// Instructions, each with the distance since it.
    type State = SmallVec<[(u32, u8); 16]>;
    type Output = Vec<Violation>;

    fn step(&mut self, recent: &mut Self::State, inst: usize, found: &mut Vec<Violation>) -> bool {
        let steps = &self.program.steps;
        let later = &steps[inst];
        if later.unit() == Unit::Pseudo {
            return true;
        }
        // LLVM 22 does not guard either half of a dual pair.
        if !matches!(later.inst.mods.encoding, Encoding::DualX | Encoding::DualY) {
            let shortfalls = recent
                .iter()
                .filter_map(|&(earlier, distance)| self.shortfall(earlier as usize, later, distance));
            found.extend(shortfalls.max().map(|shortfall| self.violation(shortfall, inst)));
        }
        // LLVM counts the jump after a conditional branch even on the path that does not reach it.
        let skips_jump = matches!(later.flow, Flow::Branch(_))
            && steps.get(inst + 1).is_some_and(|next| matches!(next.flow, Flow::Jump(_)));
        let states = self.states(later) + u8::from(skips_jump && self.is_gfx9);
        recent.retain(|(earlier, distance)| {
            *distance += states;
            let earlier = &steps[*earlier as usize];
            later.flow != Flow::Call
                && *distance < self.reach(earlier)
                && !(self.is_gfx9 && mfma::shadows(later, earlier))
        });
        if self.reach(later) > 0 {
            recent.push((inst as u32, 0));
        }
        true
    }

    fn join(&self, recent: &mut Self::State, other: &Self::State) -> bool {
        let mut changed = false;
        for &(inst, distance) in other {
            match recent.iter_mut().find(|(ours, _)| *ours == inst) {
                Some((_, ours)) if *ours <= distance => continue,
                Some((_, ours)) => *ours = distance,
                None => recent.push((inst, distance)),
            }
            changed = true;
        }
        changed
    }
}

impl Gaps<'_> {
    /// How much of a gap an instruction fills. After gfx9, only vector ALU instructions fill any.
    fn states(&self, step: &Step) -> u8 {
        match step.opcode() {
            _ if !self.is_gfx9 => (step.is_valu() && step.inst.mods.encoding != Encoding::DualY).into(),
            Opcode::Control(Control::Nop) => 1 + (step.inst.operands[0].imm().unwrap_or(0) & 15) as u8,
            _ => 1,
        }
    }

    /// The longest gap that any rule asks for after an instruction.
    fn reach(&self, step: &Step) -> u8 {
        match (self.is_gfx9, step.unit()) {
            (true, Unit::Matrix) => mfma::LONGEST_GAP,
            (true, _) => pipeline::reach(step),
            (false, _) => wmma::reach(step),
        }
    }

    fn shortfall(&self, earlier: usize, later: &Step, distance: u8) -> Option<Shortfall> {
        let pair = Pair { module: self.program.module, earlier: &self.program.steps[earlier], later };
        let shortfalls = self.hazards.0.iter().filter_map(|hazard| {
            let reg = (hazard.trigger)(&pair)?;
            let (by_source, by_llvm) = hazard.gaps(&pair);
            let (breaks_source, source) = (distance < by_source, hazard.source);
            (distance < by_llvm).then_some(Shortfall {
                breaks_source,
                by_llvm,
                reg,
                earlier,
                distance,
                by_source,
                source,
            })
        });
        shortfalls.max()
    }

    fn violation(&self, shortfall: Shortfall, later: usize) -> Violation {
        let Shortfall { breaks_source, by_llvm, reg, earlier, distance, by_source, source } = shortfall;
        let program = self.program;
        let unit = if self.is_gfx9 { "wait states" } else { "VALU instructions" };
        let holds_both = |block: &Block| block.insts.contains(&earlier) && block.insts.contains(&later);
        let is_straight = earlier < later && self.blocks.iter().any(holds_both);
        let path = if is_straight { "" } else { " across a branch" };
        let mut message = format!(
            "{} needs {by_llvm} {unit} after {} at line {}{path}, because of {reg}, but has {distance}",
            program.mnemonic(later),
            program.mnemonic(earlier),
            program.line(earlier),
        );
        if by_source != by_llvm {
            let source = source.citation(program.machine.target);
            message += &format!("; that is LLVM's figure, and {source} asks for {by_source}");
        }
        let rules = match (self.is_gfx9, program.steps[earlier].unit() == Unit::Matrix) {
            (true, false) => [Rule::WaitStates, Rule::WaitStatesAcrossBranch],
            (true, true) => [Rule::MatrixWaitStates, Rule::MatrixWaitStatesAcrossBranch],
            (false, false) => [Rule::ValuGap, Rule::ValuGapAcrossBranch],
            (false, true) => [Rule::MatrixValuGap, Rule::MatrixValuGapAcrossBranch],
        };
        let violation = Violation::at(program.module, later, rules[usize::from(!is_straight)], message);
        Violation { only_llvm_asks: !breaks_source, ..violation }.involving(program.module, &[earlier, later])
    }
}
