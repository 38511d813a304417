//! DPP: taking an instruction's first source from other lanes.

use std::ops::Range;

use wavecheck_isa::{Dpp, DppControl};

use crate::ops::lanes::{Fetch, Route};
use crate::vreg::{LANES, lanes_of};
use crate::wave::{SHUFFLED, Wave};

pub(super) struct Shuffle {
    /// The lane that each lane reads, if that is in range.
    sources: [Option<u8>; LANES],
    /// The lanes that the row and bank masks let be written.
    enabled: u64,
    fetch: Fetch,
}

impl Shuffle {
    pub fn new(dpp: Dpp) -> Self {
        let is_enabled = |lane: &u8| dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0;
        let bound_ctrl = dpp.bound_ctrl || matches!(dpp.control, DppControl::Dpp8(_));
        Self {
            sources: std::array::from_fn(|lane| source_lane(dpp.control, lane as u8)),
            enabled: (0..LANES as u8).filter(is_enabled).fold(0, |mask, lane| mask | 1 << lane),
            fetch: Fetch { inactive: dpp.fetch_inactive, bound_ctrl },
        }
    }

    /// Shuffles registers into temporaries. Gives their slots, and the lanes that will be written.
    pub fn apply(&self, wave: &mut Wave, slots: Range<usize>, exec: u64) -> (Range<usize>, u64) {
        let mut route = Route::default();
        for lane in lanes_of(exec & self.enabled) {
            route.fetch(lane, self.sources[lane].map(usize::from), self.fetch, exec);
        }
        for (to, from) in (SHUFFLED..).zip(slots.clone()) {
            wave.vectors[to] = route.apply(wave, from);
        }
        (SHUFFLED..SHUFFLED + slots.len(), route.written())
    }
}

fn source_lane(control: DppControl, lane: u8) -> Option<u8> {
    let (row, column) = (lane & !15, lane & 15);
    match control {
        DppControl::QuadPerm(selectors) => Some(lane & !3 | selectors >> (lane % 4 * 2) & 3),
        DppControl::RowShl(count) => Some(column + count).filter(|&column| column < 16).map(|it| row + it),
        DppControl::RowShr(count) => column.checked_sub(count).map(|column| row + column),
        DppControl::RowRor(count) => Some(row + column.wrapping_sub(count) % 16),
        DppControl::WaveShl => (lane < 63).then_some(lane + 1),
        DppControl::WaveRol => Some((lane + 1) % 64),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + 63) % 64),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane >= 32).then_some(31),
        DppControl::RowShare(column) => Some(row + column % 16),
        DppControl::RowXmask(mask) => Some(lane ^ (mask % 16)),
        DppControl::Dpp8(selectors) => Some(lane & !7 | (selectors[usize::from(lane % 8)] % 8)),
    }
}
