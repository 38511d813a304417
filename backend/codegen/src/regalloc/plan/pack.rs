//! Finds registers for the groups that coalescing has left without, and slots for what remains.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavecheck_isa::{Reg, RegFile};

use super::Planner;
use crate::mir::{Location, Value};
use crate::regalloc::liveness::Liveness;
use crate::regalloc::ranges::Ranges;

/// Registers that a crowded plan keeps free, for values on their way to or from a slot.
const HEADROOM: u16 = 4;

impl Planner<'_> {
    /// Packs as tightly as it can. If not everything fits, the busiest groups choose first instead.
    pub(super) fn pack(&mut self, liveness: &Liveness) {
        let mut leaders: Vec<Value> =
            self.groups.leaders().filter(|&leader| self.homes[leader].is_none()).collect();
        leaders.sort_by_cached_key(|&leader| {
            let columns = &self.groups.led_by(leader).columns;
            (Reverse(columns.len()), columns.iter().filter_map(Ranges::hull).map(|hull| hull.start).min())
        });
        let crowded = peak_pressure(liveness) > self.pool.limit(self.pool.files()[0]).into();
        let before = (self.occupancy.clone(), self.homes.clone());
        let is_housed = |leader: &Value| {
            let files = self.files_by_preference(*leader, crowded);
            let group = self.groups.led_by(*leader);
            let free: SmallVec<[RegFile; 2]> =
                files.into_iter().filter(|&file| group.penalty_in(file) == 0).collect();
            free.into_iter().any(|file| self.house_in(*leader, file, 0))
        };
        if leaders.iter().all(is_housed) {
            return;
        }
        (self.occupancy, self.homes) = before;
        leaders.sort_by_cached_key(|&leader| {
            let group = self.groups.led_by(leader);
            let size: u64 = group.columns.iter().map(|column| u64::from(column.size())).sum();
            Reverse((group.weight << 16) / size)
        });
        for leader in leaders {
            self.house_crowded(leader);
        }
    }

    /// The cheaper file first. Where both will do, AGPRs are taken only to leave VGPRs for others.
    fn files_by_preference(&self, leader: Value, crowded: bool) -> SmallVec<[RegFile; 2]> {
        let mut files = SmallVec::from_slice(self.pool.files());
        let group = self.groups.led_by(leader);
        files.sort_by_key(|&file| (group.penalty_in(file), (file == RegFile::Agpr) != crowded));
        files
    }

    fn house_in(&mut self, leader: Value, file: RegFile, headroom: u16) -> bool {
        let span = self.groups.led_by(leader).columns.len() as u16;
        let ends = 0..(self.pool.limit(file) + 1).saturating_sub(span + headroom);
        let first = ends.map(|index| Reg::new(file, index, 1)).find(|&first| self.fits(leader, first));
        first.map(|first| self.house(leader, first)).is_some()
    }

    /// Houses a group whole if it can, and otherwise each column that there is room for.
    fn house_crowded(&mut self, leader: Value) {
        let files = self.files_by_preference(leader, true);
        let headroom = |file| if file == RegFile::Agpr { 0 } else { HEADROOM };
        if files.iter().any(|&file| self.house_in(leader, file, headroom(file))) {
            return;
        }
        let span = self.groups.led_by(leader).columns.len();
        for column in (0..span).filter(|_| span > 1) {
            let regs = files.iter().flat_map(|&file| {
                (0..self.pool.limit(file).saturating_sub(headroom(file)))
                    .map(move |index| Reg::new(file, index, 1))
            });
            if let Some(reg) = { regs }.find(|&reg| self.column_fits(leader, column, reg)) {
                self.house_column(leader, column, reg);
            }
        }
    }

    /// Every value's home, and the number of slots. Columns that have no register share slots from
    /// `first_slot` on.
    pub(super) fn locations(&self, first_slot: u32) -> (SecondaryMap<Value, Option<Location>>, u32) {
        let mut locations = SecondaryMap::new();
        let mut homeless = Vec::new();
        for leader in self.groups.leaders() {
            let group = self.groups.led_by(leader);
            for &member in &group.members {
                locations[member] = self.homes[member].map(Location::Reg);
                let column = (self.groups.position(member).1 - group.first) as usize;
                if let (None, Some(hull)) = (self.homes[member], group.columns[column].hull()) {
                    homeless.push((hull.start, hull.end, leader, column, member));
                }
            }
        }
        homeless.sort_unstable();
        let (mut slots, mut in_use) = (first_slot, BinaryHeap::new());
        for column in homeless.chunk_by(|a, b| (a.2, a.3) == (b.2, b.3)) {
            let (start, end, ..) = column[0];
            let slot = match in_use.peek() {
                Some(&Reverse((free_from, slot))) if free_from <= start => {
                    in_use.pop().map_or(slot, |_| slot)
                }
                _ => {
                    slots += 1;
                    slots - 1
                }
            };
            in_use.push(Reverse((end, slot)));
            column
                .iter()
                .for_each(|&(.., member)| locations[member] = Some(Location::slot(self.pool.bank, slot)));
        }
        (locations, slots)
    }
}

/// The most values that are live at once.
fn peak_pressure(liveness: &Liveness) -> i32 {
    let mut changes = vec![0; 2 * liveness.step_count as usize + 1];
    for range in liveness.ranges.values().flat_map(Ranges::as_slice) {
        changes[range.start as usize] += 1;
        changes[range.end as usize] -= 1;
    }
    let running = changes.into_iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    running.max().unwrap_or(0)
}
