//! Works out at which gates lanes may be waiting, and so which edges are direct.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Gates, Point, Stop, StopId, StopKind};

/// Sets each edge's `is_direct` and each header's `waiting_on_return`. Returns every move that the
/// wave can make, in the order of their origins.
pub fn route(stops: &mut PrimaryMap<StopId, Stop>) -> Vec<(Point, Point)> {
    loop {
        let mut sweep = Sweep { stops, waiting: SecondaryMap::new(), moves: Vec::new(), is_stable: true };
        for stop in sweep.stops.keys() {
            sweep.leave_gate(stop);
            sweep.leave_body(stop);
        }
        if sweep.is_stable {
            return sweep.moves;
        }
    }
}

/// One pass along the line.
struct Sweep<'a> {
    stops: &'a mut PrimaryMap<StopId, Stop>,
    /// The gates at which lanes may be waiting when the wave comes to a point.
    waiting: SecondaryMap<Point, Gates>,
    moves: Vec<(Point, Point)>,
    /// No back edge has told a header anything new.
    is_stable: bool,
}

impl Sweep<'_> {
    fn leave_gate(&mut self, stop: StopId) {
        let gate = Point::gate(stop);
        let waiting = std::mem::take(&mut self.waiting[gate]);
        let Some((_, later)) = waiting.split_first() else { return };
        let admitted_to = match self.stops[stop].kind {
            StopKind::Latch { header } => header,
            _ => stop,
        };
        self.go(gate, Point::body(admitted_to), later);
        if let Some(&next) = later.first() {
            self.go(gate, Point::gate(next), later);
        }
    }

    fn leave_body(&mut self, id: StopId) {
        let body = Point::body(id);
        let mut waiting = std::mem::take(&mut self.waiting[body]);
        add(&mut waiting, self.stops[id].waiting_on_return.iter().flatten());
        let mut edges = std::mem::take(&mut self.stops[id].edges);
        if self.stops[id].is_divergent {
            edges.iter_mut().for_each(|edge| edge.is_direct = false);
            add(&mut waiting, edges.iter().map(|edge| &edge.gate));
            self.go(body, Point::gate(waiting[0]), &waiting);
        } else {
            for edge in &mut edges {
                edge.is_direct = waiting.first().is_none_or(|&first| edge.gate < first);
                if edge.is_direct {
                    self.go(body, Point::body(edge.target), &waiting);
                } else {
                    let mut waiting = waiting.clone();
                    add(&mut waiting, [&edge.gate]);
                    self.go(body, Point::gate(waiting[0]), &waiting);
                }
            }
        }
        self.stops[id].edges = edges;
    }

    fn go(&mut self, from: Point, to: Point, waiting: &[StopId]) {
        self.moves.push((from, to));
        if to > from {
            add(&mut self.waiting[to], waiting);
        } else {
            let known = self.stops[to.stop()].waiting_on_return.get_or_insert_default();
            let before = known.len();
            add(known, waiting);
            self.is_stable &= known.len() == before;
        }
    }
}

fn add<'a>(gates: &mut Gates, more: impl IntoIterator<Item = &'a StopId>) {
    for gate in more {
        if let Err(position) = gates.binary_search(gate) {
            gates.insert(position, *gate);
        }
    }
}
