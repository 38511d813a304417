//! How far along the line a value in an SGPR stays right.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::{Point, Stop, StopId};

pub struct Reach {
    /// Each point's subtree of the wave's dominator tree, as its first preorder number and its size.
    subtrees: SecondaryMap<Point, (u32, u32)>,
    /// The latch of the innermost cycle around a stop that lanes may leave in different iterations.
    horizon: SecondaryMap<StopId, Option<StopId>>,
    /// Stops that may run lanes which came by different edges, or from different iterations.
    lane_joins: EntitySet<StopId>,
}

impl Reach {
    pub fn new(stops: &PrimaryMap<StopId, Stop>, moves: &[(Point, Point)]) -> Self {
        let subtrees = subtrees(&dominators(moves));
        let mut reach = Self { subtrees, horizon: horizons(stops), lane_joins: EntitySet::new() };
        let mut used_gates = EntitySet::new();
        for (from, stop) in stops {
            for edge in stop.edges.iter().filter(|edge| !edge.is_direct) {
                if !used_gates.insert(edge.gate) || !reach.reaches(from, Point::gate(edge.gate)) {
                    reach.lane_joins.insert(edge.target);
                }
            }
        }
        reach
    }

    pub fn reaches(&self, definition: StopId, point: Point) -> bool {
        let (first, size) = self.subtrees[Point::body(definition)];
        (first..first + size).contains(&self.subtrees[point].0)
            && self.horizon[definition].is_none_or(|latch| point.stop() <= latch)
    }

    pub fn is_wave_join(&self, stop: StopId) -> bool {
        !self.lane_joins.contains(stop)
    }
}

/// Each point's immediate dominator, which always comes earlier on the line.
fn dominators(moves: &[(Point, Point)]) -> SecondaryMap<Point, Option<Point>> {
    let mut dominators = SecondaryMap::<Point, Option<Point>>::new();
    let entry = Point::body(StopId::default());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        // Neighbouring predecessors meet soon, and the highest such meeting dominates them all.
        let mut previous = SecondaryMap::<Point, Option<Point>>::new();
        for &(from, to) in moves {
            let (mut a, mut b) = (from, previous[to].replace(from).unwrap_or(from));
            while a != b {
                (a, b) = (a.min(b), dominators[a.max(b)].unwrap_or(entry));
            }
            if dominators[to].is_none_or(|known| a < known) {
                (dominators[to], changed) = (Some(a), true);
            }
        }
    }
    dominators
}

fn subtrees(dominators: &SecondaryMap<Point, Option<Point>>) -> SecondaryMap<Point, (u32, u32)> {
    let tree_edges = || dominators.iter().filter_map(|(point, &parent)| Some((parent?, point)));
    let mut subtrees = SecondaryMap::with_default((0, 1));
    for (parent, point) in tree_edges().rev() {
        subtrees[parent].1 += subtrees[point].1;
    }
    let mut numbered_below = SecondaryMap::<Point, u32>::new();
    for (parent, point) in tree_edges() {
        subtrees[point].0 = subtrees[parent].0 + 1 + numbered_below[parent];
        numbered_below[parent] += subtrees[point].1;
    }
    subtrees
}

fn horizons(stops: &PrimaryMap<StopId, Stop>) -> SecondaryMap<StopId, Option<StopId>> {
    let latches_around = |stop: &Stop| std::iter::successors(stop.cycle, |&latch| stops[latch].cycle);
    let mut left_apart = EntitySet::new();
    for stop in stops.values() {
        for edge in stop.edges.iter().filter(|edge| !edge.is_direct) {
            for latch in latches_around(stop).take_while(|&latch| latch < edge.gate) {
                left_apart.insert(latch);
            }
        }
    }
    let mut horizons = SecondaryMap::new();
    for (id, stop) in stops {
        horizons[id] = latches_around(stop).find(|&latch| left_apart.contains(latch));
    }
    horizons
}
