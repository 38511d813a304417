//! Gives every value of a bank a home: a register or, failing that, a spill slot.
//!
//! Values that are live together never share a home. Pins get theirs first. Coalescing then joins
//! the other values into groups, and a group that is related to a value with a home moves in next
//! to it if there is room. The remaining groups are packed from the lowest register up.

mod coalesce;
mod groups;
mod occupancy;
mod pack;

use cranelift_entity::{EntitySet, SecondaryMap};
use wavecheck_isa::Reg;

use super::liveness::Liveness;
use super::pins::PinPlan;
use super::pool::Pool;
use super::ranges::Ranges;
use crate::mir::{Function, Location, Value};
use groups::Groups;
use occupancy::{Demands, Occupancy};

pub struct Plan {
    homes: SecondaryMap<Value, Option<Location>>,
    /// The number of spill slots that are homes, or are kept for stashing.
    pub slots: u32,
    pub occupancy: Occupancy,
    pub pinned: EntitySet<Value>,
}

struct Planner<'a> {
    pool: &'a Pool,
    groups: Groups,
    demands: Demands,
    occupancy: Occupancy,
    homes: SecondaryMap<Value, Option<Reg>>,
}

impl Plan {
    pub fn new(function: &Function, liveness: &Liveness, pool: &Pool, pins: &PinPlan) -> Self {
        let mut planner = Planner {
            pool,
            groups: Groups::new(liveness),
            demands: Demands::new(function, liveness, pool),
            occupancy: Occupancy::default(),
            homes: SecondaryMap::with_capacity(function.value_count()),
        };
        planner.coalesce(function, liveness, pins);
        planner.pack(liveness);
        let (homes, slots) = planner.locations(pool.lane_vgprs.len() as u32);
        let mut pinned = EntitySet::new();
        pinned.extend(pins.homes.iter().map(|&(value, _)| value));
        Self { homes, slots, occupancy: planner.occupancy, pinned }
    }

    /// The home of a value of the planned bank.
    pub fn home(&self, value: Value) -> Location {
        self.homes[value].expect("every value that is defined has a range, and so a home")
    }
}

impl Planner<'_> {
    /// Houses a value that is still on its own, whatever instructions demand of the register.
    fn pin(&mut self, value: Value, reg: Reg, ranges: &Ranges) {
        if self.pool.allows(reg) && self.occupancy.is_free(reg, ranges) {
            self.house(value, reg);
        }
    }

    /// Whether a group can have the registers from `first` on.
    fn fits(&self, leader: Value, first: Reg) -> bool {
        let group = self.groups.led_by(leader);
        group.is_aligned_at(first)
            && (0..group.columns.len())
                .all(|column| self.column_fits(leader, column, first.part(column as u8)))
    }

    fn column_fits(&self, leader: Value, column: usize, reg: Reg) -> bool {
        let group = self.groups.led_by(leader);
        let (ranges, position) = (&group.columns[column], (leader, group.first + column as i32));
        self.occupancy.is_free(reg, ranges)
            && reg.index < group.limit
            && self.pool.allows(reg)
            && self.demands.permit(reg, ranges, |value| self.groups.position(value) == position)
    }

    fn house(&mut self, leader: Value, first: Reg) {
        let group = self.groups.led_by(leader);
        for (ranges, column) in group.columns.iter().zip(0..) {
            self.occupancy.take(first.part(column), ranges);
        }
        for &member in &group.members {
            self.homes[member] = Some(first.part((self.groups.position(member).1 - group.first) as u8));
        }
    }

    fn house_column(&mut self, leader: Value, column: usize, reg: Reg) {
        let group = self.groups.led_by(leader);
        self.occupancy.take(reg, &group.columns[column]);
        let position = (leader, group.first + column as i32);
        for &member in group.members.iter().filter(|&&member| self.groups.position(member) == position) {
            self.homes[member] = Some(reg);
        }
    }
}
