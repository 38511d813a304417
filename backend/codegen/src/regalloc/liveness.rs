//! Live ranges of the values of one bank, over that bank's control-flow graph.
//!
//! A PHI counts as a parallel copy in a last step of each predecessor, which defines its result.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::ranges::{Range, Ranges, Step};
use crate::mir::{Bank, BlockId, Dword, Function, Inst, Role, Value};
use crate::{Error, ErrorKind};

pub struct Liveness {
    pub blocks: SecondaryMap<BlockId, BlockLiveness>,
    pub ranges: SecondaryMap<Value, Ranges>,
    pub step_count: u32,
}

#[derive(Clone, Default)]
pub struct BlockLiveness {
    first: Step,
    /// The step of `copies`, after the last instruction.
    pub exit: Step,
    /// The values that are live on entry, the block's own PHIs included.
    pub live_in: Vec<Value>,
    /// The values that are live on exit, but for the results of `copies`.
    pub live_out: Vec<Value>,
    /// The result and the input of each PHI that this block feeds.
    pub copies: Vec<(Value, Dword)>,
}

type DefiningBlocks = SecondaryMap<Value, Option<BlockId>>;

impl BlockLiveness {
    /// The step of the instruction with this index.
    pub fn step(&self, index: usize) -> Step {
        Step(self.first.0 + index as u32)
    }
}

impl Liveness {
    pub fn new(function: &Function, bank: Bank) -> Result<Self, Error> {
        let mut ranges = SecondaryMap::new();
        ranges.resize(function.value_count());
        let mut liveness = Self { blocks: SecondaryMap::new(), ranges, step_count: 0 };
        liveness.number_steps(function, bank)?;
        liveness.find_live_sets(function, bank)?;
        liveness.build_ranges(function, bank);
        Ok(liveness)
    }

    pub fn is_live_after(&self, value: Value, step: Step) -> bool {
        self.ranges[value].contains(step.end())
    }

    fn number_steps(&mut self, function: &Function, bank: Bank) -> Result<(), Error> {
        for (id, block) in &function.blocks {
            self.blocks[id].first = Step(self.step_count);
            self.blocks[id].exit = Step(self.step_count + block.insts.len() as u32);
            self.step_count = self.blocks[id].exit.0 + 1;
            for phi in block.phis.iter().filter(|phi| phi.result.bank() == Some(bank)) {
                let Some(result) = phi.result.value() else { continue };
                self.blocks[id].live_in.push(result);
                for &(pred, input) in &phi.inputs {
                    if function.blocks[pred].succs(bank) != [id] {
                        return Err(malformed(format!("{pred} feeds a PHI, but does not lead only to {id}")));
                    }
                    self.blocks[pred].copies.push((result, input));
                }
            }
        }
        Ok(())
    }

    /// Walks up from each use to the definition, one value at a time.
    fn find_live_sets(&mut self, function: &Function, bank: Bank) -> Result<(), Error> {
        let (defined_in, distant_uses) = self.definitions_and_distant_uses(function, bank);
        let mut preds: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> = SecondaryMap::new();
        for (id, block) in &function.blocks {
            block.succs(bank).iter().for_each(|&succ| preds[succ].push(id));
        }
        let mut pending = Vec::new();
        for (value, block) in distant_uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if defined_in[value] == Some(block) || !push_new(&mut self.blocks[block].live_in, value) {
                    continue;
                }
                if block == BlockId::ENTRY {
                    let dword = Dword::new(bank, value);
                    return Err(malformed(format!("{dword} is used where it may not be defined")));
                }
                for &pred in &preds[block] {
                    push_new(&mut self.blocks[pred].live_out, value);
                    pending.push(pred);
                }
            }
        }
        Ok(())
    }

    /// Each value's block, and the uses in other blocks, sorted by value.
    fn definitions_and_distant_uses(
        &self,
        function: &Function,
        bank: Bank,
    ) -> (DefiningBlocks, Vec<(Value, BlockId)>) {
        let mut defined_in = SecondaryMap::with_capacity(function.value_count());
        let mut uses = Vec::new();
        for (id, block) in &function.blocks {
            self.blocks[id].live_in.iter().for_each(|&phi| defined_in[phi] = Some(id));
            for (_, operand) in block.insts.iter().flat_map(|inst| inst.operands_in(bank)) {
                for (_, value) in operand.values() {
                    if operand.role.is_def() {
                        defined_in[value] = Some(id);
                    } else if defined_in[value] != Some(id) {
                        uses.push((value, id));
                    }
                }
            }
            uses.extend(self.blocks[id].copies.iter().filter_map(|(_, input)| Some((input.value()?, id))));
        }
        uses.sort_unstable();
        (defined_in, uses)
    }

    fn build_ranges(&mut self, function: &Function, bank: Bank) {
        // Where the range that each value is now in began.
        let mut starts: SecondaryMap<Value, u32> = SecondaryMap::with_capacity(function.value_count());
        for (id, block) in &function.blocks {
            let live = &self.blocks[id];
            let mut extend = |value, start, end| self.ranges[value].insert(Range { start, end });
            for &value in &live.live_in {
                starts[value] = live.first.read();
            }
            for (index, inst) in block.insts.iter().enumerate() {
                let step = live.step(index);
                for (position, operand) in inst.operands_in(bank) {
                    let Range { start, end } = occupied_by(inst, position, step);
                    for (_, value) in operand.values() {
                        if operand.role.is_def() {
                            starts[value] = start;
                        }
                        extend(value, starts[value], end);
                    }
                }
            }
            for &value in &live.live_out {
                extend(value, starts[value], live.exit.end());
            }
            for &(result, input) in &live.copies {
                input.value().into_iter().for_each(|input| extend(input, starts[input], live.exit.write()));
                extend(result, live.exit.write(), live.exit.end());
            }
        }
    }
}

/// The points of its own step at which an operand needs its registers.
///
/// A tied pair hands its registers over between the two points, so that it can be coalesced. The
/// other uses then last for both, since a copy for the tie is made before they are read.
pub fn occupied_by(inst: &Inst, position: usize, step: Step) -> Range {
    let operand = &inst.operands[position];
    let ties = inst.operands_in(operand.place.bank()).filter_map(|(_, operand)| match operand.role {
        Role::TiedUse(def) => Some(usize::from(def)),
        _ => None,
    });
    let (start, end) = match operand.role {
        Role::Use if ties.clone().next().is_some() => (step.read(), step.end()),
        Role::Use | Role::TiedUse(_) => (step.read(), step.write()),
        Role::EarlyDef if ties.clone().all(|def| def != position) => (step.read(), step.end()),
        Role::Def | Role::EarlyDef => (step.write(), step.end()),
    };
    Range { start, end }
}

/// Appends to a set that is filled one value at a time, and tells whether the value was new.
fn push_new(set: &mut Vec<Value>, value: Value) -> bool {
    let is_new = set.last() != Some(&value);
    if is_new {
        set.push(value);
    }
    is_new
}

fn malformed(message: String) -> Error {
    Error::new(ErrorKind::Internal, format!("malformed machine IR: {message}"))
}
