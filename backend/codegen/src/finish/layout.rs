//! Writes a function's instructions, and keeps its branches in range.
//!
//! A branch reaches 128 KiB. Longer code is cut into stretches, and between each two stands an island of
//! `s_branch` instructions, along which a far jump hops. That takes no register and keeps SCC.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use wavecheck_isa::{Encoding, Inst};

use super::code::{Code, Step};

/// No instruction is longer than this.
const INST_BYTES: usize = 20;
/// Two stretches and an island lie within a branch's reach.
const STRETCH_BYTES: usize = 48 << 10;

/// `label` starts the name of each of the function's labels.
pub fn write(out: &mut String, code: &Code, label: &str) -> fmt::Result {
    let plan = Plan::new(code);
    let mut stretches = plan.stretches.iter().copied();
    let mut current = 0;
    for (block, steps) in code.blocks.iter().enumerate() {
        if plan.is_target[block] {
            writeln!(out, "{label}{block}:")?;
        }
        for (step, stretch) in steps.iter().zip(&mut stretches) {
            if stretch != current {
                plan.island(out, label, current)?;
                current = stretch;
            }
            match (step, step.branch_target()) {
                (Step::Inst(inst), Some(target)) => {
                    let mnemonic = inst.opcode.mnemonic(code.target());
                    writeln!(out, "\t{mnemonic} {label}{}", plan.next_hop(stretch, target))?;
                }
                (Step::Asm(asm, _), _) => writeln!(out, "\t;;#ASMSTART\n\t{}\n\t;;#ASMEND", asm.text)?,
                _ => step.insts().iter().try_for_each(|inst| instruction(out, code, inst))?,
            }
        }
    }
    Ok(())
}

fn instruction(out: &mut String, code: &Code, inst: &Inst) -> fmt::Result {
    let end = if inst.mods.encoding == Encoding::DualX { "" } else { "\n" };
    write!(out, "\t{}{end}", inst.display(code.machine, &code.exprs))
}

/// Island `n` stands after stretch `n`.
struct Plan {
    /// The stretch of each step, and of each block's label.
    stretches: Vec<usize>,
    block_stretches: Vec<usize>,
    is_target: Vec<bool>,
    /// Pairs of an island and a block that it forwards jumps to.
    hops: BTreeSet<(usize, usize)>,
}

impl Plan {
    fn new(code: &Code) -> Self {
        let (mut stretches, mut block_stretches) = (Vec::new(), Vec::new());
        let (mut stretch, mut bytes) = (0usize, 0);
        for steps in &code.blocks {
            block_stretches.push(stretch);
            for step in steps {
                let lines = if let Step::Asm(asm, _) = step { asm.text.lines().count() } else { 0 };
                let size = INST_BYTES * step.insts().len().max(lines);
                (stretch, bytes) =
                    if bytes + size > STRETCH_BYTES { (stretch + 1, size) } else { (stretch, bytes + size) };
                stretches.push(stretch);
            }
        }
        let (mut is_target, mut hops) = (vec![false; code.blocks.len()], BTreeSet::new());
        for (step, &from) in code.blocks.iter().flatten().zip(&stretches) {
            let Some(target) = step.branch_target() else { continue };
            is_target[target] = true;
            let to = block_stretches[target];
            if from.abs_diff(to) > 1 {
                hops.extend((from.min(to)..from.max(to)).map(|island| (island, target)));
            }
        }
        Self { stretches, block_stretches, is_target, hops }
    }

    /// The end of the name of the label at which a jump from a stretch to a block first lands.
    fn next_hop(&self, from: usize, target: usize) -> impl fmt::Display {
        let to = self.block_stretches[target];
        let island = (from.abs_diff(to) > 1).then(|| if to > from { from } else { from - 1 });
        fmt::from_fn(move |f| match island {
            Some(island) => write!(f, "{target}_via{island}"),
            None => write!(f, "{target}"),
        })
    }

    fn island(&self, out: &mut String, label: &str, island: usize) -> fmt::Result {
        let mut targets = self.hops.range((island, 0)..(island + 1, 0)).map(|&(_, target)| target).peekable();
        if targets.peek().is_none() {
            return Ok(());
        }
        writeln!(out, "\ts_branch {label}past{island}")?;
        for target in targets {
            let onward = if self.block_stretches[target] > island { island + 1 } else { island };
            writeln!(
                out,
                "{label}{target}_via{island}:\n\ts_branch {label}{}",
                self.next_hop(onward, target)
            )?;
        }
        writeln!(out, "{label}past{island}:")
    }
}
