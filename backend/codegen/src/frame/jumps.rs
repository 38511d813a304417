//! Removes the blocks that allocation left empty, and jumps to the next block.

use wavecheck_isa::{Control, Inst, Opcode, Operand};

use crate::finish::{Block, Item};

const BRANCH: Opcode = Opcode::Control(Control::Branch);
const OPPOSITES: [[Control; 2]; 2] =
    [[Control::CbranchScc0, Control::CbranchScc1], [Control::CbranchExecz, Control::CbranchExecnz]];

/// Takes each block's items and its terminators, which name every successor.
pub fn tidy(blocks: Vec<(Vec<Item>, Vec<Inst>)>) -> Vec<Block> {
    let destinations = destinations(&blocks);
    let is_kept = |index: usize| index == 0 || destinations[index] == index;
    let numbers: Vec<usize> = (0..blocks.len())
        .scan(0, |next, index| Some(std::mem::replace(next, *next + usize::from(is_kept(index)))))
        .collect();
    let kept = blocks.into_iter().enumerate().filter(|&(index, _)| is_kept(index));
    let close = |(index, (mut items, mut terminators)): (usize, (Vec<Item>, Vec<Inst>))| {
        for inst in &mut terminators {
            if let Some(old) = target(inst) {
                inst.operands[0] = Operand::Imm(numbers[destinations[old]] as i64);
            }
        }
        fall_through(&mut terminators, numbers[index] + 1);
        items.extend(terminators.into_iter().map(Item::Inst));
        Block { items }
    };
    kept.map(close).collect()
}

/// For each block, the first that does anything once the wave goes there.
fn destinations(blocks: &[(Vec<Item>, Vec<Inst>)]) -> Vec<usize> {
    let only_jumps_to = |index: usize| match &blocks[index] {
        (items, terminators) if items.is_empty() && terminators.len() == 1 => target(&terminators[0]),
        _ => None,
    };
    let mut destinations: Vec<usize> = (0..blocks.len()).collect();
    for index in (0..blocks.len()).rev() {
        match only_jumps_to(index) {
            Some(next) if next > index => destinations[index] = destinations[next],
            Some(next) if only_jumps_to(next).is_none() => destinations[index] = next,
            _ => {}
        }
    }
    destinations
}

fn fall_through(terminators: &mut Vec<Inst>, next: usize) {
    if let [conditional, jump] = &mut terminators[..] {
        if target(conditional) == target(jump) {
            terminators.remove(0);
        } else if target(conditional) == Some(next) {
            std::mem::swap(&mut conditional.operands, &mut jump.operands);
            conditional.opcode = opposite(conditional.opcode);
        }
    }
    terminators.pop_if(|last| last.opcode == BRANCH && target(last) == Some(next));
}

fn opposite(opcode: Opcode) -> Opcode {
    let mut pairs = OPPOSITES.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    pairs.find(|&(one, _)| opcode == one.into()).map_or(opcode, |(_, other)| other.into())
}

fn target(terminator: &Inst) -> Option<usize> {
    Some(terminator.operands.first()?.imm()? as usize)
}
