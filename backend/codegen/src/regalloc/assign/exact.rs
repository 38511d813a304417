//! Finds registers for an instruction's operands whenever there are any, regardless of copies.
//!
//! Registers are needed in two layers: before the instruction, by uses, and after it, by results.
//! Ties and early clobbers need theirs in both. Any placement can be slid downwards until each tuple
//! is at the lowest position that its predecessors leave, so it is enough to search for an order.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use wavecheck_isa::Reg;

use super::choose::Choice;
use super::claims::{Claims, Request};
use crate::mir::Inst;
use crate::regalloc::pool::Pool;

/// The problem is NP-hard, so a search gives up after this many dead ends.
const MAX_DEAD_ENDS: usize = 100_000;

/// Which kinds each search tries first, before it goes by width: those that need both layers, and
/// even widths; then none in particular.
const ORDERS: [fn(&Kind) -> usize; 2] =
    [|kind| 2 * usize::from(kind.layers != [true; 2]) + kind.width % 2, |_| 0];

/// Places the requests that are not fixed around those that are, which `claims` holds.
pub fn pack(requests: &[Request], inst: &Inst, claims: &Claims, pool: &Pool) -> Option<Choice> {
    let files = pool.files().iter();
    let row: Vec<Reg> =
        files.flat_map(|&file| (0..pool.limit(file)).map(move |index| Reg::new(file, index, 1))).collect();
    let is_open = |reg: Reg, layer: usize| {
        let (claim, is_clobbered) =
            (claims.on(reg), inst.clobbers.as_ref().is_some_and(|set| set.overlaps(reg)));
        pool.allows(reg)
            && match layer {
                0 => claim.read.is_none() && !claim.is_early && !(is_clobbered && inst.is_asm()),
                _ => !claim.is_written && !is_clobbered,
            }
    };
    let open = [0, 1].map(|layer| row.iter().map(|&reg| is_open(reg, layer)).collect::<Vec<_>>());

    let mut kinds: Vec<Kind> = Vec::new();
    for (index, request) in requests.iter().enumerate().filter(|(_, request)| request.fixed().is_none()) {
        let kind = Kind::new(request, &row, &open, pool);
        match kinds.iter_mut().find(|other| other.is_like(&kind)) {
            Some(other) => other.requests.push(index),
            None => kinds.push(Kind { requests: vec![index], ..kind }),
        }
    }
    let room = open.map(|open| {
        let mut room = vec![0];
        open.iter().for_each(|&is_open| room.push(room[room.len() - 1] + usize::from(is_open)));
        room
    });
    let starts = ORDERS.into_iter().find_map(|order| {
        kinds.sort_by_key(|kind| (kind.reach, order(kind), Reverse(kind.width)));
        let left = kinds.iter().map(|kind| kind.requests.len() as u16).collect();
        let starts = vec![0; requests.len()];
        let mut search = Search { kinds: &kinds, room: &room, left, starts, dead_ends: FxHashSet::default() };
        search.place_all([0, 0], [true; 2]).then_some(search.starts)
    })?;
    let tuple = |(request, start): (&Request, usize)| {
        request.fixed().unwrap_or_else(|| Reg { dwords: request.width(), ..row[start] })
    };
    Some(requests.iter().zip(starts).map(tuple).collect())
}

/// Requests that are interchangeable. Positions are in the row of all the bank's registers.
struct Kind {
    width: usize,
    layers: [bool; 2],
    /// Where it can start, in ascending order.
    starts: Vec<usize>,
    /// The position after the last that it can cover.
    reach: usize,
    requests: Vec<usize>,
}

impl Kind {
    fn new(request: &Request, row: &[Reg], open: &[Vec<bool>; 2], pool: &Pool) -> Self {
        let width = usize::from(request.width());
        let layers = [!request.read.is_empty() || request.is_early, !request.written.is_empty()];
        let can_start = |&start: &usize| {
            let tuple = Reg { dwords: request.width(), ..row[start] };
            request.place.admits(tuple.file)
                && tuple.index.is_multiple_of(pool.target.tuple_alignment(tuple.file, tuple.dwords))
                && tuple.end() <= request.limit.min(pool.limit(tuple.file))
                && (0..2).all(|layer| !layers[layer] || !open[layer][start..start + width].contains(&false))
        };
        let starts: Vec<usize> = (0..row.len()).filter(can_start).collect();
        let reach = starts.last().map_or(0, |start| start + width);
        Self { width, layers, starts, reach, requests: Vec::new() }
    }

    fn is_like(&self, other: &Kind) -> bool {
        (self.width, self.layers, &self.starts) == (other.width, other.layers, &other.starts)
    }
}

struct Search<'a> {
    kinds: &'a [Kind],
    /// By layer, how many open registers lie below each position.
    room: &'a [Vec<usize>; 2],
    /// By kind, how many requests are still to be placed.
    left: Vec<u16>,
    /// By request, its position.
    starts: Vec<usize>,
    dead_ends: FxHashSet<(Vec<u16>, [usize; 2])>,
}

impl Search<'_> {
    /// Places what is left in the `active` layers, each from its frontier on.
    fn place_all(&mut self, frontiers: [usize; 2], active: [bool; 2]) -> bool {
        let kinds = self.kinds;
        let is_pending =
            |kind: &Kind, left: u16| left > 0 && (0..2).any(|layer| kind.layers[layer] && active[layer]);
        let left: Vec<u16> = kinds
            .iter()
            .zip(&self.left)
            .map(|(kind, &left)| if is_pending(kind, left) { left } else { 0 })
            .collect();
        let pending = || (0..kinds.len()).filter(|&kind| left[kind] > 0);
        if pending().next().is_none() {
            return true;
        }
        if active == [true; 2] && pending().all(|kind| kinds[kind].layers != [true; 2]) {
            return self.place_all([frontiers[0], 0], [true, false])
                && self.place_all([0, frontiers[1]], [false, true]);
        }
        let state = (left.clone(), frontiers);
        if !self.has_room(&left, frontiers)
            || self.dead_ends.len() >= MAX_DEAD_ENDS
            || self.dead_ends.contains(&state)
        {
            return false;
        }
        // A layer that lags behind goes on alone, or waits for the other.
        let is_placed = if active == [true; 2] && frontiers[0] != frontiers[1] {
            let lagging = [frontiers[0] < frontiers[1], frontiers[1] < frontiers[0]];
            pending().any(|kind| kinds[kind].layers == lagging && self.place_next(kind, frontiers, active))
                || self.place_all([frontiers[0].max(frontiers[1]); 2], active)
        } else {
            pending().any(|kind| self.place_next(kind, frontiers, active))
        };
        if !is_placed {
            self.dead_ends.insert(state);
        }
        is_placed
    }

    fn place_next(&mut self, index: usize, frontiers: [usize; 2], active: [bool; 2]) -> bool {
        let kind = &self.kinds[index];
        let Some(start) = earliest(kind, frontiers) else { return false };
        self.left[index] -= 1;
        self.starts[kind.requests[usize::from(self.left[index])]] = start;
        let frontiers =
            [0, 1].map(|layer| if kind.layers[layer] { start + kind.width } else { frontiers[layer] });
        let is_placed = self.place_all(frontiers, active);
        self.left[index] += 1;
        is_placed
    }

    /// Whether, below each kind's reach, there is room for it and for the kinds that reach no further.
    fn has_room(&self, left: &[u16], frontiers: [usize; 2]) -> bool {
        let mut needed = [0, 0];
        self.kinds.iter().zip(left).filter(|&(_, &left)| left > 0).all(|(kind, &left)| {
            earliest(kind, frontiers).is_some()
                && (0..2).filter(|&layer| kind.layers[layer]).all(|layer| {
                    needed[layer] += kind.width * usize::from(left);
                    needed[layer] + self.room[layer][frontiers[layer]] <= self.room[layer][kind.reach]
                })
        })
    }
}

fn earliest(kind: &Kind, frontiers: [usize; 2]) -> Option<usize> {
    let frontier = (0..2).filter(|&layer| kind.layers[layer]).map(|layer| frontiers[layer]).max()?;
    kind.starts.get(kind.starts.partition_point(|&start| start < frontier)).copied()
}
