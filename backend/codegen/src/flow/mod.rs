//! The plan by which one wave runs a function whose lanes take different paths.
//!
//! Blocks become *stops* on a line: in topological order, with each cycle contiguous and closed by a
//! *latch*. The wave only ever moves forward, or from a latch back to the cycle's header. Lanes that
//! cannot run their next block at once wait at its *gate*, recorded in a mask, and the wave always
//! goes to the first gate at which lanes may be waiting. So lanes meet again as early as they can,
//! in any graph, reducible or not.
//!
//! An edge that all active lanes take, and that passes no gate with waiting lanes, is *direct*: a
//! plain scalar branch. A function without divergent branches has only direct edges.

mod order;
mod reach;
mod routes;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use wavecheck_ir as ir;

use reach::Reach;

/// A position on the line. A smaller id comes earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StopId(u32);
entity_impl!(StopId);

pub struct Plan {
    pub stops: PrimaryMap<StopId, Stop>,
    stop_of: SecondaryMap<ir::BlockId, StopId>,
    reach: Reach,
}

pub struct Stop {
    pub kind: StopKind,
    /// At most two. Of two, the first is taken where the stop's condition holds.
    pub edges: SmallVec<[Edge; 2]>,
    /// Lanes may leave by different edges.
    pub is_divergent: bool,
    pub loop_depth: u32,
    /// The latch of the innermost cycle that holds the stop. A latch has that of the cycle around its own.
    pub cycle: Option<StopId>,
    /// For a cycle's header, the gates at which lanes may wait when the wave comes round again.
    pub waiting_on_return: Option<Gates>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    Block(ir::BlockId),
    /// An empty block on an edge from a branch to PHIs, which gives their copies a place.
    Split {
        from: ir::BlockId,
        to: ir::BlockId,
    },
    /// One step of a `switch`, which is a chain of tests so that few lanes wait at a time.
    Test {
        switch: ir::BlockId,
        target: ir::BlockId,
    },
    /// The gate at which lanes wait for the next iteration. It has no block.
    Latch {
        header: StopId,
    },
    /// Where all lanes end, from a `ret` or an `unreachable`.
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub target: StopId,
    /// Where its lanes wait if they must: at the target or, on a back edge, at the latch.
    pub gate: StopId,
    pub is_direct: bool,
}

/// A set of gates, in order.
pub type Gates = SmallVec<[StopId; 4]>;

/// The analyses of the IR that a plan rests on.
pub struct Analyses {
    pub cfg: ir::Cfg,
    pub cycles: ir::Cycles,
    pub uniformity: ir::Uniformity,
}

impl Analyses {
    pub fn new(module: &ir::Module, function: &ir::Function) -> Self {
        let cfg = ir::Cfg::new(function);
        let cycles = ir::Cycles::new(&cfg);
        let uniformity = ir::Uniformity::new(module, function, &cfg, &cycles);
        Self { cfg, cycles, uniformity }
    }
}

impl Plan {
    pub fn new(function: &ir::Function, analyses: &Analyses) -> Self {
        let mut stops = order::line_up(function, analyses);
        let moves = routes::route(&mut stops);
        let mut stop_of = SecondaryMap::new();
        for (id, stop) in &stops {
            if let StopKind::Block(block) = stop.kind {
                stop_of[block] = id;
            }
        }
        Self { reach: Reach::new(&stops, &moves), stops, stop_of }
    }

    /// The stop of a reachable block.
    pub fn stop_of(&self, block: ir::BlockId) -> StopId {
        self.stop_of[block]
    }

    /// Whether an SGPR written at `definition` still holds the right value for every lane at `user`.
    /// It may not if the wave can get there without that write, or can repeat it while lanes wait.
    pub fn scalars_reach(&self, definition: StopId, user: StopId) -> bool {
        self.reach.reaches(definition, Point::body(user))
    }

    /// Whether all the lanes that run a stop together came by one edge, which the wave's own path
    /// tells. Only then can its PHIs be held in SGPRs.
    pub fn is_wave_join(&self, stop: StopId) -> bool {
        self.reach.is_wave_join(stop)
    }
}

/// A place that the wave can be: at a stop's gate, or in its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point(u32);
entity_impl!(Point);

impl Point {
    fn gate(stop: StopId) -> Self {
        Self(2 * stop.0)
    }

    fn body(stop: StopId) -> Self {
        Self(2 * stop.0 + 1)
    }

    fn stop(self) -> StopId {
        StopId(self.0 / 2)
    }
}
