//! RDNA3's hazard on results from both sides of a write to EXEC.
//!
//! A wave64 instruction is issued in two halves, and a half with no active lanes is skipped. Results
//! are then forwarded wrongly in this sequence, which LLVM's `fixVALUPartialForwardingHazard` describes:
//!
//! ```text
//! v_mov_b32 v0, ..        ; the older result
//! s_mov_b64 exec, ..      ; at most 2 other VALU instructions between the two results
//! v_mov_b32 v1, ..        ; the newer result
//! v_add_f32 v2, v0, v1    ; at most 4 VALU instructions after that
//! ```
//!
//! Three instructions take part, so this is a search back from each reader, and no row of a table.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Reg, Unit};

use super::alu_wait::AluWait;
use crate::Violation;
use crate::program::{Block, Flow, Program, Step};

const MOST_BETWEEN_RESULTS: u8 = 2;
const MOST_BEFORE_READER: u8 = 4;

/// What a search has met on its way back from the reader.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Trail {
    /// A bit for each source whose writer it has met.
    written: u8,
    /// The VALU instructions since the reader, or since the newer result once that is met.
    valus: u8,
    has_passed_exec: bool,
}

enum Outcome {
    Hazard,
    Safe,
    Open(Trail),
}

pub(super) fn check(program: &Program, blocks: &[Block]) -> Vec<Violation> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors.iter().for_each(|&successor| predecessors[successor].push(index));
    }
    let readers =
        blocks.iter().enumerate().flat_map(|(index, block)| block.insts.clone().map(move |it| (index, it)));
    let violations = readers.filter_map(|(block, reader)| {
        let older = older_result(program, blocks, &predecessors, block, reader)?;
        let message = format!(
            "{} reads results from both sides of a write to EXEC, the older from line {}, with no wait for va_vdst",
            program.mnemonic(reader),
            program.line(older)
        );
        let violation = Violation::at(program.module, reader, Rule::PartialForwarding, message);
        Some(violation.involving(program.module, &[older, reader]))
    });
    violations.collect()
}

/// The instruction that starts the sequence, if any path ends it at `reader`.
fn older_result(
    program: &Program,
    blocks: &[Block],
    predecessors: &[Vec<usize>],
    block: usize,
    reader: usize,
) -> Option<usize> {
    let step = &program.steps[reader];
    let mut sources: SmallVec<[Reg; 4]> = SmallVec::new();
    for access in step.reads().filter(|access| step.is_valu() && access.reg.is_vector()) {
        sources.extend((!sources.contains(&access.reg)).then_some(access.reg));
    }
    if sources.len() < 2 {
        return None;
    }
    let (mut work, mut seen) = (vec![(block, reader, Trail::default())], FxHashSet::default());
    'paths: while let Some((block, end, mut trail)) = work.pop() {
        for inst in (blocks[block].insts.start..end).rev() {
            match trail.past(&program.steps[inst], &sources) {
                Outcome::Hazard => return Some(inst),
                // A compiler cannot count what is in inline asm.
                Outcome::Open(next) if !program.is_in_asm(inst) => trail = next,
                _ => continue 'paths,
            }
        }
        let unseen = predecessors[block].iter().filter(|&&from| seen.insert((from, trail)));
        work.extend(unseen.map(|&from| (from, blocks[from].insts.end, trail)));
    }
    None
}

impl Trail {
    fn past(mut self, step: &Step, sources: &[Reg]) -> Outcome {
        if step.flow == Flow::Call || AluWait::settles_vector_results(step) {
            return Outcome::Safe;
        }
        if !step.is_valu() {
            self.has_passed_exec |=
                self.written != 0 && step.unit() == Unit::Salu && step.writes_to(Reg::EXEC);
            return Outcome::Open(self);
        }
        let hits = (0..).zip(sources).filter(|&(_, &source)| step.writes_to(source));
        let newly_written = hits.fold(0, |set, (index, _)| set | 1 << index) & !self.written;
        if newly_written != 0 && self.has_passed_exec {
            return Outcome::Hazard;
        }
        self.valus = if self.written == 0 && newly_written != 0 { 0 } else { self.valus + 1 };
        self.written |= newly_written;
        let most = if self.written == 0 { MOST_BEFORE_READER } else { MOST_BETWEEN_RESULTS };
        if self.valus > most { Outcome::Safe } else { Outcome::Open(self) }
    }
}
