//! Program points, and sets of them.

use smallvec::SmallVec;

/// An instruction, or the copies that end a block, numbered in layout order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(pub u32);

impl Step {
    /// The point at which it reads its operands.
    pub fn read(self) -> u32 {
        2 * self.0
    }

    /// The point at which it writes its results.
    pub fn write(self) -> u32 {
        2 * self.0 + 1
    }

    /// The first point after it.
    pub fn end(self) -> u32 {
        2 * self.0 + 2
    }
}

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: u32,
    pub end: u32,
}

/// Disjoint ranges in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Ranges(SmallVec<[Range; 2]>);

impl Ranges {
    pub fn as_slice(&self) -> &[Range] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many points there are.
    pub fn size(&self) -> u32 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    /// The smallest range that covers them all.
    pub fn hull(&self) -> Option<Range> {
        Some(Range { start: self.0.first()?.start, end: self.0.last()?.end })
    }

    pub fn contains(&self, point: u32) -> bool {
        self.meets(Range { start: point, end: point + 1 })
    }

    pub fn meets(&self, range: Range) -> bool {
        let next = self.0.partition_point(|own| own.end <= range.start);
        self.0.get(next).is_some_and(|own| own.start < range.end)
    }

    pub fn overlaps(&self, other: &Ranges) -> bool {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|&range| many.meets(range))
    }

    /// Adds a range, joining it with those that it touches.
    pub fn insert(&mut self, range: Range) {
        if self.0.last().is_none_or(|last| last.end < range.start) {
            return self.0.push(range);
        }
        let first = self.0.partition_point(|own| own.end < range.start);
        let touched = self.0[first..].iter().take_while(|own| own.start <= range.end).count();
        if touched == 0 {
            return self.0.insert(first, range);
        }
        let end = range.end.max(self.0[first + touched - 1].end);
        self.0[first] = Range { start: range.start.min(self.0[first].start), end };
        if touched > 1 {
            self.0.drain(first + 1..first + touched);
        }
    }

    pub fn insert_all(&mut self, other: &Ranges) {
        other.0.iter().for_each(|&range| self.insert(range));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_behave_as_sets_of_points() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut sets = [(Ranges::default(), 0u64), (Ranges::default(), 0u64)];
            for (ranges, bits) in &mut sets {
                for _ in 0..rng.u32(..8) {
                    let (start, length) = (rng.u32(..58), rng.u32(1..6));
                    ranges.insert(Range { start, end: start + length });
                    *bits |= ((1 << length) - 1) << start;
                }
                assert_eq!(ranges.size(), bits.count_ones());
                assert!((0..64).all(|point| ranges.contains(point) == (*bits >> point & 1 != 0)));
            }
            assert_eq!(sets[0].0.overlaps(&sets[1].0), sets[0].1 & sets[1].1 != 0);
        }
    }
}
