//! One dword in every lane of a wave, and masks of lanes.

use crate::word::Word;

/// Lanes in the widest wave. A narrower one leaves the upper lanes inactive.
pub(crate) const LANES: usize = 64;

pub(crate) type Row = [u32; LANES];

/// A vector register or a stack slot.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Vreg {
    pub bits: Row,
    /// The undefined bits of each tainted lane, if `detailed`.
    detail: Row,
    /// The lanes that have an undefined bit.
    tainted: u64,
    /// Otherwise tainted lanes are undefined throughout, which makes forgetting a register cheap.
    detailed: bool,
    /// The halves that a load in flight has yet to fill: bit 0 the low one, bit 1 the high one.
    pub pending: u8,
}

impl Vreg {
    pub const UNDEFINED: Self =
        Self { bits: [0; LANES], detail: [0; LANES], tainted: u64::MAX, detailed: false, pending: 0 };

    /// The lanes that have an undefined bit.
    #[inline(always)]
    pub fn tainted(&self) -> u64 {
        self.tainted
    }

    /// Makes these lanes undefined throughout, and all others defined.
    #[inline(always)]
    pub fn set_tainted(&mut self, lanes: u64) {
        (self.tainted, self.detailed) = (lanes, false);
    }

    #[inline(always)]
    pub fn mark_defined(&mut self, lanes: u64) {
        self.tainted &= !lanes;
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Word {
        let undefined = match (has_lane(self.tainted, lane), self.detailed) {
            (false, _) => 0,
            (true, false) => u32::MAX,
            (true, true) => self.detail[lane],
        };
        Word { bits: self.bits[lane].into(), undefined: undefined.into() }
    }

    /// Sets a lane to the low 32 bits of `value`.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Word) {
        self.bits[lane] = value.bits as u32;
        match value.undefined as u32 {
            0 => self.mark_defined(1 << lane),
            undefined => {
                self.make_detailed();
                self.detail[lane] = undefined;
                self.tainted |= 1 << lane;
            }
        }
    }

    /// Sets every lane to the low 32 bits of `value`.
    #[inline(always)]
    pub fn fill(&mut self, value: Word) {
        self.bits = [value.bits as u32; LANES];
        self.set_tainted(0);
        if value.undefined as u32 != 0 {
            (self.detail, self.tainted, self.detailed) = ([value.undefined as u32; LANES], u64::MAX, true);
        }
    }

    /// The undefined bits of every lane.
    #[inline(always)]
    pub fn undefined(&self) -> Row {
        let mut undefined = spread(self.tainted);
        if self.detailed {
            for (undefined, detail) in undefined.iter_mut().zip(&self.detail) {
                *undefined &= detail;
            }
        }
        undefined
    }

    /// Overwrites the bits under `mask` in some lanes. Without `undefined`, they become defined.
    #[inline(always)]
    pub fn merge(&mut self, lanes: u64, mask: u32, bits: &Row, undefined: Option<&Row>) {
        let masks = spread(lanes);
        let merge = |old: &mut Row, new: &Row| {
            for lane in 0..LANES {
                old[lane] ^= (old[lane] ^ new[lane]) & masks[lane] & mask;
            }
        };
        merge(&mut self.bits, bits);
        if undefined.is_none() && (mask == u32::MAX || self.tainted & lanes == 0) {
            return self.mark_defined(lanes);
        }
        let mut detail = self.undefined();
        merge(&mut detail, undefined.unwrap_or(&[0; LANES]));
        (self.tainted, self.detail, self.detailed) = (nonzero_lanes(&detail), detail, true);
    }

    /// Copies some lanes of another register.
    #[inline(always)]
    pub fn copy_lanes(&mut self, lanes: u64, from: &Vreg) {
        match from.tainted & lanes {
            0 => self.merge(lanes, u32::MAX, &from.bits, None),
            _ => self.merge(lanes, u32::MAX, &from.bits, Some(&from.undefined())),
        }
    }

    #[inline(always)]
    fn make_detailed(&mut self) {
        if !self.detailed {
            (self.detail, self.detailed) = ([u32::MAX; LANES], true);
        }
    }
}

#[inline(always)]
pub(crate) fn has_lane(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The lanes of a mask, from the lowest up.
#[inline(always)]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

static SINGLE_BITS: [u32; 32] = {
    let (mut bits, mut index) = ([0; 32], 0);
    while index < 32 {
        bits[index] = 1 << index;
        index += 1;
    }
    bits
};

/// All ones in each lane of a mask, and zero in the others.
#[inline(always)]
pub(crate) fn spread(mask: u64) -> Row {
    // Were the optimiser to see these constants, it would test each bit with scalar code.
    let bits = std::hint::black_box(&SINGLE_BITS);
    let mut row = [0; LANES];
    for index in 0..32 {
        row[index] = if mask as u32 & bits[index] != 0 { u32::MAX } else { 0 };
        row[32 + index] = if (mask >> 32) as u32 & bits[index] != 0 { u32::MAX } else { 0 };
    }
    row
}

#[inline(always)]
pub(crate) fn nonzero_lanes<T: Copy + Default + PartialEq>(row: &[T; LANES]) -> u64 {
    let mut mask = 0;
    for (lane, &value) in row.iter().enumerate() {
        mask |= u64::from(value != T::default()) << lane;
    }
    mask
}
