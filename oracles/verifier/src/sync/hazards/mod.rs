//! Checks the gaps that must separate certain pairs of instructions.
//!
//! The state is the recent instructions, each with its least distance over all paths. The hazards are
//! rows of tables: in [`pipeline`] and [`mfma`] for gfx9, and in [`wmma`] and [`interlocks`] for the
//! rest. Every row that a pair triggers applies, so their order does not matter.
//!
//! A row has the guide's figure and LLVM's. LLVM's output runs on these GPUs, so a gap as long as
//! LLVM's is never reported, even where the guide asks for more. A shorter gap that still meets the
//! guide is marked [`Violation::only_llvm_asks`].

mod interlocks;
pub(super) mod lasting;
mod mfma;
mod pipeline;
mod row;
mod wmma;

use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Encoding, Features, Opcode, Reg, Target, Traits, Unit, VInt};

pub(super) use self::mfma::is_f64_mfma;
use self::row::{Filler, Hazard, Lengths, Pair, Source, when};
use super::alu_wait::AluWait;
use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Step};

/// The rows that apply to one target.
pub(super) struct Hazards(Vec<(Filler, &'static Hazard)>);

struct Gaps<'a> {
    program: &'a Program<'a>,
    hazards: &'a Hazards,
    blocks: &'a [Block],
    counts_states: bool,
}

/// An instruction that may have run shortly before.
#[derive(Clone, Copy)]
struct Recent {
    inst: u32,
    /// How many transcendentals have followed it, if that matters. Paths that differ in this are kept apart.
    transcendentals: u8,
    /// Whether a later WMMA has [added to its result](wmma::accumulates_onto). These paths are kept apart too.
    is_accumulated_onto: bool,
    distance: Lengths,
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
    filler: Filler,
}

impl Hazards {
    pub fn of(target: Target) -> Self {
        let by_wait_states = pipeline::HAZARDS.iter().chain(mfma::HAZARDS).map(|row| (Filler::Any, row));
        let by_valu = wmma::HAZARDS.iter().map(|row| (Filler::Valu, row));
        let others = interlocks::HAZARDS.iter().map(|(filler, row)| (*filler, row));
        let all = by_wait_states.chain(by_valu).chain(others);
        Self(all.filter(|(_, hazard)| hazard.targets.contains(target)).collect())
    }

    pub fn check(&self, program: &Program, blocks: &[Block]) -> Vec<Violation> {
        let counts_states = program.machine.has(Features::WAIT_STATES);
        let mut gaps = Gaps { program, hazards: self, blocks, counts_states };
        solve(&mut gaps, blocks, SmallVec::new()).into_iter().flatten().collect()
    }
}

impl Analysis for Gaps<'_> {
    type State = SmallVec<[Recent; 8]>;
    type Output = Vec<Violation>;

    fn step(&mut self, recent: &mut Self::State, inst: usize, found: &mut Vec<Violation>) -> bool {
        let steps = &self.program.steps;
        let later = &steps[inst];
        if later.unit() == Unit::Pseudo {
            return true;
        }
        // The halves of a dual pair issue together, so neither is before the other.
        let is_partner = |earlier: &Recent| {
            later.inst.mods.encoding == Encoding::DualY && earlier.inst as usize + 1 == inst
        };
        let shortfalls =
            recent.iter().filter(|earlier| !is_partner(earlier)).filter_map(|it| self.shortfall(it, later));
        found.extend(shortfalls.max().map(|shortfall| self.violation(shortfall, inst)));
        let filled = self.filled_by(inst);
        recent.retain(|earlier| {
            if is_partner(earlier) {
                return true;
            }
            let step = &steps[earlier.inst as usize];
            let reach = self.reach(step);
            earlier.pass(later, filled, reach);
            earlier.is_accumulated_onto |= !self.counts_states && wmma::accumulates_onto(later, step);
            later.flow != Flow::Call
                && earlier.distance.iter().zip(reach).any(|(&distance, reach)| distance < reach)
                && !(self.counts_states && mfma::shadows(later, step))
        });
        if self.reach(later) != Lengths::default() {
            recent.push(Recent {
                inst: inst as u32,
                transcendentals: 0,
                is_accumulated_onto: false,
                distance: Lengths::default(),
            });
        }
        true
    }

    fn join(&self, recent: &mut Self::State, other: &Self::State) -> bool {
        let mut changed = false;
        for theirs in other {
            let key = |it: &Recent| (it.inst, it.transcendentals, it.is_accumulated_onto);
            let Some(ours) = recent.iter_mut().find(|ours| key(ours) == key(theirs)) else {
                recent.push(*theirs);
                changed = true;
                continue;
            };
            let least = std::array::from_fn(|filler| ours.distance[filler].min(theirs.distance[filler]));
            changed |= std::mem::replace(&mut ours.distance, least) != least;
        }
        changed
    }
}

impl Recent {
    /// Moves past an instruction that fills so much.
    fn pass(&mut self, step: &Step, filled: Lengths, reach: Lengths) {
        self.distance = std::array::from_fn(|filler| self.distance[filler].saturating_add(filled[filler]));
        if reach[Filler::ValuOrWait as usize] > 0 && step.info.traits.contains(Traits::TRANS) {
            self.transcendentals += 1;
            if self.transcendentals == 2 {
                self.distance[Filler::ValuOrWait as usize] = u8::MAX;
            }
        }
    }
}

impl Gaps<'_> {
    /// How much of each kind of gap an instruction fills.
    fn filled_by(&self, inst: usize) -> Lengths {
        let steps = &self.program.steps;
        let step = &steps[inst];
        let mut filled = Lengths::default();
        if self.counts_states {
            // LLVM counts the jump after a conditional branch even on the path that does not reach it.
            let skips_jump = matches!(step.flow, Flow::Branch(_))
                && steps.get(inst + 1).is_some_and(|next| matches!(next.flow, Flow::Jump(_)));
            filled[Filler::Any as usize] = match step.opcode() {
                Opcode::Control(Control::Nop) => 1 + (step.inst.operands[0].imm().unwrap_or(0) & 15) as u8,
                _ => 1 + u8::from(skips_jump),
            };
        } else if step.inst.mods.encoding != Encoding::DualX {
            let all_or =
                |fills_all: bool, fills_one: bool| if fills_all { u8::MAX } else { fills_one.into() };
            let waits = AluWait::of(step);
            filled = [
                1,
                step.is_valu().into(),
                (step.is_valu() && step.opcode() != VInt::Nop.into()).into(),
                all_or(AluWait::settles_vector_results(step), step.is_valu()),
                all_or(
                    waits.covers(AluWait::SALU_SGPR) && waits.covers(AluWait::VALU_SGPR),
                    step.writes().any(|access| access.reg.is_scalar()),
                ),
            ];
        }
        filled
    }

    /// The longest gaps that any rule asks for after an instruction.
    fn reach(&self, step: &Step) -> Lengths {
        let mut reach = Lengths::default();
        match (self.counts_states, step.unit()) {
            (true, Unit::Matrix) => reach[Filler::Any as usize] = mfma::LONGEST_GAP,
            (true, _) => reach[Filler::Any as usize] = pipeline::reach(step),
            (false, _) => {
                reach = interlocks::reach(step, self.program.machine);
                reach[Filler::Valu as usize] = reach[Filler::Valu as usize].max(wmma::reach(step));
            }
        }
        reach
    }

    fn shortfall(&self, recent: &Recent, later: &Step) -> Option<Shortfall> {
        let earlier = recent.inst as usize;
        let pair = Pair { module: self.program.module, earlier: &self.program.steps[earlier], later };
        let shortfalls = self.hazards.0.iter().filter_map(|&(filler, hazard)| {
            let reg = (hazard.trigger)(&pair)?;
            when(!(recent.is_accumulated_onto && pair.earlier.writes_to(reg)))?;
            let (distance, (by_source, by_llvm)) = (recent.distance[filler as usize], hazard.gaps(&pair));
            let (breaks_source, source) = (distance < by_source, hazard.source);
            (distance < by_llvm).then_some(Shortfall {
                breaks_source,
                by_llvm,
                reg,
                earlier,
                distance,
                by_source,
                source,
                filler,
            })
        });
        shortfalls.max()
    }

    fn violation(&self, shortfall: Shortfall, later: usize) -> Violation {
        let Shortfall { breaks_source, by_llvm, reg, earlier, distance, by_source, source, filler } =
            shortfall;
        let program = self.program;
        let is_matrix = program.steps[earlier].unit() == Unit::Matrix;
        let (unit, rules) = match (filler, is_matrix) {
            (Filler::Any, _) if !self.counts_states => ("other instruction", [Rule::InstructionGap; 2]),
            (Filler::Any, false) => ("wait states", [Rule::WaitStates, Rule::WaitStatesAcrossBranch]),
            (Filler::Any, true) => {
                ("wait states", [Rule::MatrixWaitStates, Rule::MatrixWaitStatesAcrossBranch])
            }
            (Filler::Valu, false) => ("VALU instructions", [Rule::ValuGap, Rule::ValuGapAcrossBranch]),
            (Filler::Valu, true) => {
                ("VALU instructions", [Rule::MatrixValuGap, Rule::MatrixValuGapAcrossBranch])
            }
            (Filler::WorkingValu, _) => {
                ("VALU instructions other than v_nop", [Rule::ValuGap, Rule::ValuGapAcrossBranch])
            }
            (Filler::ValuOrWait, _) => {
                ("VALU instructions or a wait for va_vdst", [Rule::ResultWithoutWaitAlu; 2])
            }
            (Filler::SgprWriteOrWait, _) => {
                ("writes of SGPRs or a wait for them", [Rule::ResultWithoutWaitAlu; 2])
            }
        };
        let holds_both = |block: &Block| block.insts.contains(&earlier) && block.insts.contains(&later);
        let is_straight = earlier < later && self.blocks.iter().any(holds_both);
        let path = if is_straight { "" } else { " across a branch" };
        let cause = if reg == Reg::NULL { String::new() } else { format!(", because of {reg}") };
        let mut message = format!(
            "{} needs {by_llvm} {unit} after {} at line {}{path}{cause}, but has {distance}",
            program.mnemonic(later),
            program.mnemonic(earlier),
            program.line(earlier),
        );
        let citation = source.citation(program.machine.target.arch());
        if by_source != by_llvm {
            message += &format!("; that is LLVM's figure, and {citation} asks for {by_source}");
        } else if matches!(source, Source::Llvm(_)) {
            message += &format!("; see {citation}");
        }
        let violation = Violation::at(program.module, later, rules[usize::from(!is_straight)], message);
        let source = match source {
            Source::Llvm(_) | Source::LaterLlvm => crate::Source::Llvm(citation.to_string()),
            _ => crate::Source::Guide(citation.to_string()),
        };
        Violation { only_llvm_asks: !breaks_source, source, ..violation }
            .involving(program.module, &[earlier, later])
    }
}
