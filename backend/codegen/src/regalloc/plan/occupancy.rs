//! When each register is taken, by a value whose home it is or by an instruction that demands it.

use wavecheck_isa::{Reg, RegFile};

use crate::mir::{Function, RegSet, Value};
use crate::regalloc::liveness::{Liveness, occupied_by};
use crate::regalloc::pool::{Pool, RegMap};
use crate::regalloc::ranges::{Range, Ranges};

#[derive(Clone, Default)]
pub struct Occupancy {
    taken: RegMap<Ranges>,
    /// One more than the highest home, by file.
    ends: [u16; 3],
}

impl Occupancy {
    pub fn is_free(&self, reg: Reg, ranges: &Ranges) -> bool {
        !self.taken[reg].overlaps(ranges)
    }

    pub fn is_free_in(&self, reg: Reg, range: Range) -> bool {
        !self.taken[reg].meets(range)
    }

    pub fn take(&mut self, reg: Reg, ranges: &Ranges) {
        self.taken[reg].insert_all(ranges);
        self.ends[reg.file as usize] = self.ends[reg.file as usize].max(reg.end());
    }

    pub fn end(&self, file: RegFile) -> u16 {
        self.ends[file as usize]
    }
}

/// The points at which fixed operands and clobbers need each register, in ascending order.
pub struct Demands(RegMap<Vec<Demand>>);

#[derive(Clone, Copy)]
struct Demand {
    range: Range,
    /// The value that is wanted there, and so is not in the way.
    wanted: Option<Value>,
}

impl Demands {
    pub fn new(function: &Function, liveness: &Liveness, pool: &Pool) -> Self {
        let mut demands: RegMap<Vec<Demand>> = RegMap::default();
        for (id, block) in &function.blocks {
            for (index, inst) in block.insts.iter().enumerate() {
                let step = liveness.blocks[id].step(index);
                for (position, operand) in inst.operands_in(pool.bank) {
                    let Some(tuple) = operand.place.fixed() else { continue };
                    let Range { start, end } = occupied_by(inst, position, step);
                    let range = Range { start, end: if operand.role.is_def() { end } else { step.write() } };
                    for (reg, dword) in tuple.parts().zip(operand.parts()) {
                        demands[reg].push(Demand { range, wanted: dword.value() });
                    }
                }
                let Some(clobbers) = &inst.clobbers else { continue };
                let results = inst.operands.iter().filter(|operand| operand.role.is_def());
                let fixed: RegSet = results.filter_map(|operand| operand.place.fixed()).collect();
                let range =
                    Range { start: if inst.is_asm() { step.read() } else { step.write() }, end: step.end() };
                let clobbered = pool.files().iter().flat_map(|&file| clobbers.in_file(file));
                for reg in clobbered.filter(|&reg| pool.allows(reg) && !fixed.overlaps(reg)) {
                    demands[reg].push(Demand { range, wanted: None });
                }
            }
        }
        Self(demands)
    }

    /// Whether, within `ranges`, `reg` is demanded only for values that `is_resident` accepts.
    pub fn permit(&self, reg: Reg, ranges: &Ranges, is_resident: impl Fn(Value) -> bool) -> bool {
        let demands = &self.0[reg];
        // Demands of one step are in no order, so the search goes by steps.
        let permits = |range: &Range| {
            let first = demands.partition_point(|demand| demand.range.start / 2 < range.start / 2);
            (demands[first..].iter())
                .take_while(|demand| demand.range.start / 2 <= range.end / 2)
                .filter(|demand| demand.range.start < range.end && range.start < demand.range.end)
                .all(|demand| demand.wanted.is_some_and(&is_resident))
        };
        demands.is_empty() || ranges.as_slice().iter().all(permits)
    }
}
