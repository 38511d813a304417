//! What a run reached, and how much of what it stored can be compared.

use std::ops::AddAssign;

use wavecheck_ir::FuncId;
use wavecheck_launch::Space;

use crate::code::{Code, Op, Slot};
use crate::value::{self, Scalar};

/// What one run reached, whether or not it came to its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Whether any lane took each of [`Program::sides`](crate::Program::sides).
    pub taken: Vec<bool>,
    /// What became of each of [`Program::stores`](crate::Program::stores).
    pub stores: Vec<Stored>,
    /// What a function that was called returned.
    pub result: Tally,
    /// The functions that ran.
    pub entered: Vec<FuncId>,
    /// Memory that was too small for the addresses that the program formed.
    pub overruns: Vec<Overrun>,
    pub had_race: bool,
    pub steps: u64,
}

/// One way that a lane can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub line: u32,
    /// Whether it is an edge of a branch. Otherwise it is a masked access being made, or being skipped.
    pub is_edge: bool,
}

/// The stores, atomic updates and copies of one line of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    pub function: FuncId,
    pub line: u32,
    /// The memory that its pointer names. A flat one counts as global.
    pub space: Space,
    pub is_volatile: bool,
    /// Whether it only hands values to an asm comment.
    pub is_comment: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stored {
    pub reach: Reach,
    /// The bytes that it left in the outputs. For a volatile store, all that it wrote to a buffer.
    pub bytes: Tally,
}

/// The most lasting memory that a store wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    NeverRan,
    Stack,
    /// Memory that the launch does not compare, such as an LDS variable.
    Internal,
    Output,
}

/// Bytes, by what the IR says of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Exact, or in a float whose bound is narrow enough to mean something.
    pub fixed: u64,
    /// Those of the fixed ones that differ from what was there before.
    pub changed: u64,
    /// Parts of a NaN whose sign and payload are open.
    pub nan: u64,
    pub open: u64,
    pub poison: u64,
}

/// The offsets from the start of some memory that the program reached for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overrun {
    /// The number of a buffer or region, or `None` for dynamic LDS.
    pub memory: Option<usize>,
    pub start: i64,
    pub end: i64,
}

impl Tally {
    pub fn is_only_nans(self) -> bool {
        self.nan > 0 && self.fixed + self.open == 0
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.fixed += other.fixed;
        self.changed += other.changed;
        self.nan += other.nan;
        self.open += other.open;
        self.poison += other.poison;
    }
}

/// The sides and stores of some code, and which of them each op has.
#[derive(Debug, Default)]
pub(crate) struct Sites {
    pub sides: Vec<Side>,
    pub stores: Vec<Store>,
    /// For each op, its first side.
    pub first_side: Vec<u32>,
    /// For each op, its store, if it is one of them.
    pub store_of: Vec<Option<u32>>,
}

impl Sites {
    pub fn of(code: &Code) -> Self {
        let mut sites = Self::default();
        let starts = code.functions.iter().map(|it| (code.labels[it.entry.0 as usize] as usize, it.id));
        let mut starts = Vec::from_iter(starts);
        starts.sort_unstable();
        for (pc, (op, &line)) in code.ops.iter().zip(&code.lines).enumerate() {
            let (count, is_edge) = match op {
                Op::Branch { .. } | Op::Kill(_) => (2, true),
                Op::Switch { edges, .. } => (edges.len(), true),
                Op::Load(access) | Op::Store(access) if access.location.guard.is_some() => (2, false),
                Op::Atomic(atomic) if atomic.location.guard.is_some() => (2, false),
                Op::Tensor { .. } => (2, false),
                _ => (0, false),
            };
            sites.first_side.push(sites.sides.len() as u32);
            sites.sides.extend(std::iter::repeat_n(Side { line, is_edge }, count));

            let function = starts[starts.partition_point(|&(start, _)| start <= pc) - 1].1;
            let store = function.zip(written_space(op)).map(|(function, space)| Store {
                function,
                line,
                space,
                is_volatile: code.volatile_lines.contains(&line),
                is_comment: code.keeping_lines.contains(&line),
            });
            // One instruction can become an op for each element.
            sites.stores.extend(store.filter(|store| sites.stores.last() != Some(store)));
            sites.store_of.push(store.map(|_| sites.stores.len() as u32 - 1));
        }
        sites
    }
}

/// The address space that an op writes.
fn written_space(op: &Op) -> Option<Space> {
    let pointer: Slot = match op {
        Op::Store(access) => access.location.pointer,
        Op::Atomic(atomic) if atomic.update.is_some() => atomic.location.pointer,
        Op::Transfer { to, .. } => *to,
        Op::Tensor { is_load, .. } => return Some(if *is_load { Space::Lds } else { Space::Global }),
        Op::Asm(call) => return call.body.writes_memory().then_some(Space::Global),
        _ => return None,
    };
    Some(match pointer.ty {
        Scalar::Pointer(value::Space::Private) => Space::Stack,
        Scalar::Pointer(value::Space::Local) => Space::Lds,
        _ => Space::Global,
    })
}
