//! Groups: values whose registers are to be at fixed distances from one another.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};
use wavecheck_isa::{Reg, RegFile};

use crate::mir::{Operand, Value};
use crate::regalloc::liveness::Liveness;
use crate::regalloc::ranges::Ranges;

/// A partition of a bank's values. Each group goes by the name of one member, its leader.
pub struct Groups {
    /// Each value's leader, and how far the value's register is above the leader's.
    positions: Vec<(Value, i32)>,
    /// By leader. Other values have an empty group.
    groups: SecondaryMap<Value, Group>,
}

#[derive(Clone, Default)]
pub struct Group {
    pub members: SmallVec<[Value; 2]>,
    /// When each of its consecutive registers is in use.
    pub columns: SmallVec<[Ranges; 1]>,
    /// The offset of the first column from the leader's.
    pub first: i32,
    /// The leader's register number leaves the remainder `phase` when divided by `alignment`.
    alignment: i32,
    phase: i32,
    /// The widest operand that a member is in.
    widest: usize,
    /// How often its members are read and written, with loops taken into account.
    pub weight: u64,
    /// How much of the weight is from operands that cannot be in each file.
    misfit: [u64; 3],
    /// The registers' numbers should be below this.
    pub limit: u16,
}

impl Groups {
    /// Every value on its own.
    pub fn new(liveness: &Liveness) -> Self {
        let positions: Vec<_> = liveness.ranges.keys().map(|value| (value, 0)).collect();
        let mut groups = SecondaryMap::with_capacity(positions.len());
        for (value, ranges) in liveness.ranges.iter().filter(|(_, ranges)| !ranges.is_empty()) {
            let (members, columns) = (smallvec![value], smallvec![ranges.clone()]);
            groups[value] = Group { members, columns, alignment: 1, limit: u16::MAX, ..Group::default() };
        }
        Self { positions, groups }
    }

    /// The value's leader, and its offset from it.
    pub fn position(&self, value: Value) -> (Value, i32) {
        self.positions[value.as_u32() as usize]
    }

    pub fn led_by(&self, leader: Value) -> &Group {
        &self.groups[leader]
    }

    pub fn leaders(&self) -> impl Iterator<Item = Value> {
        self.groups.iter().filter(|(_, group)| !group.members.is_empty()).map(|(leader, _)| leader)
    }

    /// Counts an operand against its values. Call it before any are joined.
    pub fn weigh(&mut self, operand: &Operand, weight: u64) {
        for (_, value) in operand.values() {
            let group = &mut self.groups[value];
            group.weight += weight;
            group.widest = group.widest.max(operand.dwords.len());
            group.limit = group.limit.min(operand.limit);
            for file in RegFile::ALL.into_iter().filter(|&file| !operand.place.admits(file)) {
                group.misfit[file as usize] += weight;
            }
        }
    }

    /// Asks that the register `offset` below `value`'s be a multiple of `alignment`, unless the group
    /// is bound otherwise.
    pub fn align(&mut self, value: Value, offset: i32, alignment: u16) -> bool {
        let (leader, position) = self.position(value);
        let group = &mut self.groups[leader];
        let Some(combined) = group.combined_alignment(alignment.into(), offset - position) else {
            return false;
        };
        (group.alignment, group.phase) = combined;
        true
    }

    /// Puts `high` at `distance` registers above `low`, if that is possible and saves more than it
    /// costs. `weight` is that of the copy that it saves.
    pub fn join(&mut self, low: Value, high: Value, distance: i32, weight: u64) {
        let ((low, low_offset), (high, high_offset)) = (self.position(low), self.position(high));
        let shift = low_offset + distance - high_offset;
        let (kept, absorbed, shift) = match self.groups[low].members.len() >= self.groups[high].members.len()
        {
            true => (low, high, shift),
            false => (high, low, -shift),
        };
        if kept == absorbed || !self.groups[kept].can_absorb(&self.groups[absorbed], shift, weight) {
            return;
        }
        let absorbed = std::mem::take(&mut self.groups[absorbed]);
        for member in &absorbed.members {
            let position = &mut self.positions[member.as_u32() as usize];
            *position = (kept, position.1 + shift);
        }
        self.groups[kept].absorb(absorbed, shift);
    }
}

impl Group {
    /// Whether the first column can be in this register, as far as alignment goes.
    pub fn is_aligned_at(&self, first: Reg) -> bool {
        (i32::from(first.index) - self.first - self.phase) & (self.alignment - 1) == 0
    }

    /// The copies that living in `file` costs, beyond those of the best file.
    pub fn penalty_in(&self, file: RegFile) -> u64 {
        self.misfit[file as usize] - least(self.misfit)
    }

    fn end(&self) -> i32 {
        self.first + self.columns.len() as i32
    }

    fn combined_alignment(&self, alignment: i32, phase: i32) -> Option<(i32, i32)> {
        let agree = (self.phase - phase) & (self.alignment.min(alignment) - 1) == 0;
        agree.then_some(if self.alignment >= alignment {
            (self.alignment, self.phase)
        } else {
            (alignment, phase)
        })
    }

    /// `shift` is the offset that the other's leader would have.
    fn can_absorb(&self, other: &Group, shift: i32, weight: u64) -> bool {
        // Chains of overlapping tuples would otherwise sprawl over many idle registers.
        let span = (self.end().max(other.end() + shift) - self.first.min(other.first + shift)) as usize;
        let widest = self.widest.max(other.widest).max(1);
        let misfit = least(std::array::from_fn(|file| self.misfit[file] + other.misfit[file]));
        let penalty = misfit - least(self.misfit) - least(other.misfit);
        let clashes = |(column, offset): (&Ranges, i32)| {
            let own = usize::try_from(offset - self.first).ok().and_then(|index| self.columns.get(index));
            own.is_some_and(|own| own.overlaps(column))
        };
        span <= widest + widest / 2
            && penalty <= weight * self.columns.len().min(other.columns.len()) as u64
            && self.combined_alignment(other.alignment, other.phase - shift).is_some()
            && !other.columns.iter().zip(other.first + shift..).any(clashes)
    }

    fn absorb(&mut self, other: Group, shift: i32) {
        if let Some(combined) = self.combined_alignment(other.alignment, other.phase - shift) {
            (self.alignment, self.phase) = combined;
        }
        while self.first > other.first + shift {
            self.columns.insert(0, Ranges::default());
            self.first -= 1;
        }
        while self.end() < other.end() + shift {
            self.columns.push(Ranges::default());
        }
        let columns = &mut self.columns[(other.first + shift - self.first) as usize..];
        columns.iter_mut().zip(&other.columns).for_each(|(own, column)| own.insert_all(column));
        self.members.extend(other.members);
        self.widest = self.widest.max(other.widest);
        self.weight += other.weight;
        self.misfit = std::array::from_fn(|file| self.misfit[file] + other.misfit[file]);
        self.limit = self.limit.min(other.limit);
    }
}

fn least(misfit: [u64; 3]) -> u64 {
    misfit.into_iter().min().unwrap_or(0)
}
