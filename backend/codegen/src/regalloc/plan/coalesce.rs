//! Joins values that would otherwise need a copy, the most frequent copies first.

use std::cmp::Reverse;

use wavecheck_isa::Reg;

use super::Planner;
use crate::mir::{Function, Operand, Role, Value};
use crate::regalloc::liveness::Liveness;
use crate::regalloc::pins::PinPlan;

/// Wishes about where values are, each with the weight of a copy if it is not met.
#[derive(Default)]
struct Affinities<'a> {
    /// Tuples that are defined together. These wishes can always be met.
    defined: Vec<&'a Operand>,
    relative: Vec<(u64, Relation<'a>)>,
    absolute: Vec<(u64, Value, Reg)>,
}

enum Relation<'a> {
    Same(Value, Value),
    Consecutive(&'a Operand),
}

impl Planner<'_> {
    pub(super) fn coalesce(&mut self, function: &Function, liveness: &Liveness, pins: &PinPlan) {
        let mut affinities = self.gather(function, liveness);
        for &(value, reg) in &pins.homes {
            self.pin(value, reg, &liveness.ranges[value]);
        }
        for operand in affinities.defined {
            self.line_up(operand, u64::MAX >> 8);
        }
        affinities.relative.sort_by_key(|(weight, relation)| {
            (Reverse(*weight), matches!(relation, Relation::Consecutive(_)))
        });
        for (weight, relation) in affinities.relative {
            match relation {
                Relation::Same(first, second) => self.relate(first, second, 0, weight),
                Relation::Consecutive(operand) => self.line_up(operand, weight),
            }
        }
        for &(value, reg) in &pins.hints {
            self.attract(value, reg, u64::MAX >> 8);
        }
        affinities.absolute.sort_by_key(|&(weight, ..)| Reverse(weight));
        for (weight, value, reg) in affinities.absolute {
            self.attract(value, reg, weight);
        }
    }

    fn gather<'f>(&mut self, function: &'f Function, liveness: &Liveness) -> Affinities<'f> {
        let mut affinities = Affinities::default();
        let mut phis = Vec::new();
        for (id, block) in &function.blocks {
            let weight = 8u64.pow(block.loop_depth.min(8));
            for inst in &block.insts {
                for (_, operand) in inst.operands_in(self.pool.bank) {
                    self.groups.weigh(operand, weight);
                    affinities.add(operand, &inst.operands, weight, inst.is_pin());
                }
            }
            for &(result, input) in &liveness.blocks[id].copies {
                phis.extend(input.value().map(|input| (weight, Relation::Same(result, input))));
            }
        }
        // At equal weight, ties and pins go before PHIs.
        affinities.relative.append(&mut phis);
        affinities
    }

    fn line_up(&mut self, operand: &Operand, weight: u64) {
        let mut values = operand.values();
        let Some((anchor_offset, anchor)) = values.next() else { return };
        let alignment = self.pool.target.tuple_alignment(self.pool.files()[0], operand.dwords.len() as u8);
        let is_aligned = match self.homes[anchor] {
            Some(home) => home.index % alignment == u16::from(anchor_offset) % alignment,
            None => self.groups.align(anchor, anchor_offset.into(), alignment),
        };
        if is_aligned {
            values.for_each(|(offset, value)| {
                self.relate(anchor, value, (offset - anchor_offset).into(), weight)
            });
        }
    }

    /// Tries to put `high` at `distance` registers above `low`.
    fn relate(&mut self, low: Value, high: Value, distance: i32, weight: u64) {
        let (value, home, distance) = match (self.homes[low], self.homes[high]) {
            (None, None) => return self.groups.join(low, high, distance, weight),
            (Some(home), None) => (high, home, distance),
            (None, Some(home)) => (low, home, -distance),
            (Some(_), Some(_)) => return,
        };
        if let Some(reg) = shifted(home, distance) {
            self.attract(value, reg, weight);
        }
    }

    /// Tries to make `reg` the home of `value`, and so to house its whole group.
    fn attract(&mut self, value: Value, reg: Reg, weight: u64) {
        let (leader, offset) = self.groups.position(value);
        let group = self.groups.led_by(leader);
        if self.homes[value].is_none()
            && group.penalty_in(reg.file) <= weight * group.columns.len() as u64
            && let Some(first) = shifted(reg, group.first - offset)
            && self.fits(leader, first)
        {
            self.house(leader, first);
        }
    }
}

impl<'a> Affinities<'a> {
    fn add(&mut self, operand: &'a Operand, operands: &[Operand], weight: u64, is_pin: bool) {
        let fixed = operand.place.fixed();
        if let Role::TiedUse(def) = operand.role {
            let pairs = operand.parts().zip(operands[usize::from(def)].parts());
            let pairs =
                pairs.filter_map(|(input, result)| Some(Relation::Same(result.value()?, input.value()?)));
            self.relative.extend(pairs.map(|relation| (weight, relation)));
        } else if operand.dwords.len() > 1 && !(is_pin && fixed.is_some()) {
            match operand.role {
                Role::Def | Role::EarlyDef if fixed.is_none() => self.defined.push(operand),
                _ => self.relative.push((weight, Relation::Consecutive(operand))),
            }
        }
        if let Some(tuple) = fixed {
            self.absolute.extend(operand.values().map(|(offset, value)| (weight, value, tuple.part(offset))));
        }
    }
}

fn shifted(reg: Reg, distance: i32) -> Option<Reg> {
    Some(Reg { index: u16::try_from(i32::from(reg.index) + distance).ok()?, ..reg })
}
