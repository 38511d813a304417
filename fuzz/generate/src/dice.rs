//! The source of a statement's choices.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// Random choices, seeded by a few of the fuzzer's bytes. However many choices a statement makes,
/// it takes the same number of bytes, so changing one statement leaves the others as they were.
pub struct Dice(fastrand::Rng);

impl Dice {
    /// How many bytes [`Self::take`] consumes.
    pub const BYTES: usize = size_of::<u32>();

    pub fn take(bytes: &mut Unstructured) -> Self {
        Self::with_seed(bytes.arbitrary::<u32>().unwrap_or(0).into())
    }

    pub fn with_seed(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.0.u32(..bound)
    }

    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    pub fn range(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.u32(range)
    }

    pub fn flip(&mut self) -> bool {
        self.0.bool()
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    /// One of a list that is not empty. Repeat an item to make it likelier.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())]
    }

    /// One of the items, if there are any.
    pub fn among<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count();
        items.nth(self.index(count.max(1)))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        // `fastrand` shuffles with `usize`s, which would tie cases to the host's word size.
        for last in 1..items.len() {
            items.swap(last, self.index(last + 1));
        }
    }
}
