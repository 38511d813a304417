//! Checks the gaps that must separate certain pairs of instructions.
//!
//! The state is the recent instructions, each with its least distance over all paths. The rules
//! are in [`super::pipeline`] and [`super::mfma`] for gfx9, and in [`super::wmma`] for the rest.

use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Encoding, Generation, Module, Opcode, Reg, Target, Unit};

use super::{mfma, pipeline, wmma};
use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Step, Use};

/// How far apart two instructions must be, and the register that is the reason.
pub(super) type Gap = (u8, Reg);

/// Two instructions, of which `earlier` may run shortly before `later`.
pub(super) struct Pair<'a> {
    pub module: &'a Module,
    pub earlier: &'a Step<'a>,
    pub later: &'a Step<'a>,
}

impl Pair<'_> {
    pub fn target(&self) -> Target {
        self.module.machine.target
    }

    /// A gap of `states`, if the earlier instruction writes a register of an access that `wanted` picks.
    pub fn after_write(&self, states: u8, wanted: impl Fn(&Use) -> bool) -> Option<Gap> {
        let written = |access: &&Use| wanted(access) && self.earlier.writes_to(access.reg);
        self.later.uses.iter().find(written).map(|access| (states, access.reg))
    }

    /// A gap of `states`, if the later instruction writes this register.
    pub fn before_overwrite(&self, states: u8, reg: Option<Reg>) -> Option<Gap> {
        reg.filter(|&reg| reg.is_vector() && self.later.writes_to(reg)).map(|reg| (states, reg))
    }
}

struct Gaps<'a> {
    program: &'a Program<'a>,
    blocks: &'a [Block],
    is_gfx9: bool,
}

pub(super) fn check(program: &Program, blocks: &[Block]) -> Vec<Violation> {
    let is_gfx9 = program.machine.target.generation() == Generation::Gfx9;
    solve(&mut Gaps { program, blocks, is_gfx9 }, blocks, SmallVec::new()).into_iter().flatten().collect()
}

impl Analysis for Gaps<'_> {
    /// Instructions, each with the distance since it.
    type State = SmallVec<[(u32, u8); 16]>;
    type Output = Vec<Violation>;

    fn step(&mut self, recent: &mut Self::State, inst: usize, found: &mut Vec<Violation>) -> bool {
        let (steps, module) = (&self.program.steps, self.program.module);
        let later = &steps[inst];
        if later.unit() == Unit::Pseudo {
            return true;
        }
        // LLVM 22 does not guard either half of a dual pair.
        if !matches!(later.inst.mods.encoding, Encoding::DualX | Encoding::DualY) {
            let shortfalls = recent.iter().filter_map(|&(earlier, distance)| {
                let pair = Pair { module, earlier: &steps[earlier as usize], later };
                let gap =
                    if self.is_gfx9 { pipeline::gap(&pair).max(mfma::gap(&pair)) } else { wmma::gap(&pair) };
                gap.filter(|&(needed, _)| needed > distance).map(|gap| (gap, earlier as usize, distance))
            });
            found.extend(
                shortfalls.max().map(|(gap, earlier, distance)| self.violation(gap, earlier, inst, distance)),
            );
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
            (false, _) => wmma::reach(step, self.program.module),
        }
    }

    fn violation(&self, (needed, reg): Gap, earlier: usize, later: usize, distance: u8) -> Violation {
        let program = self.program;
        let unit = if self.is_gfx9 { "wait states" } else { "VALU instructions" };
        let holds_both = |block: &Block| block.insts.contains(&earlier) && block.insts.contains(&later);
        let is_straight = earlier < later && self.blocks.iter().any(holds_both);
        let path = if is_straight { "" } else { " across a branch" };
        let message = format!(
            "{} needs {needed} {unit} after {} at line {}{path}, because of {reg}, but has {distance}",
            program.mnemonic(later),
            program.mnemonic(earlier),
            program.line(earlier),
        );
        let rules = match (self.is_gfx9, program.steps[earlier].unit() == Unit::Matrix) {
            (true, false) => [Rule::WaitStates, Rule::WaitStatesAcrossBranch],
            (true, true) => [Rule::MatrixWaitStates, Rule::MatrixWaitStatesAcrossBranch],
            (false, false) => [Rule::ValuGap, Rule::ValuGapAcrossBranch],
            (false, true) => [Rule::MatrixValuGap, Rule::MatrixValuGapAcrossBranch],
        };
        Violation::at(program.module, later, rules[usize::from(!is_straight)], message)
            .involving(program.module, &[earlier, later])
    }
}
