//! What the IR's fences, atomics and barriers ask of the memory model.
//!
//! Assembly does not say which instruction came from which operation, and optimisation may copy, merge
//! or remove operations. So a function is described in two ways, each of which survives that:
//!
//! - [`Repertoire`] is the set of operations that it may hold. Every atomic in the assembly is one of them.
//! - [`Outline`] has its operations in order. Those that cannot have been removed are in the assembly.

mod outline;
mod read;

use std::collections::BTreeSet;

pub(crate) use outline::{Event, Item, Outline};

/// The threads that an operation synchronises with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// One wave or less, for which hardware keeps order by itself.
    #[default]
    Wave,
    Workgroup,
    Cluster,
    Agent,
    System,
}

/// One side of an ordering: a release or an acquire. The default orders nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Order {
    pub scope: Scope,
    /// Whether it orders global memory.
    pub global: bool,
    /// Whether it orders LDS against other memory. LDS alone is always in order.
    pub lds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Load,
    Store,
    /// A read-modify-write or a compare-and-swap.
    Update,
    /// A whole barrier, which from gfx12 on is a `Signal` and a `Wait`.
    Barrier,
    Signal,
    Wait,
    Fence,
}

/// The memory that an operation reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Global,
    Lds,
    /// Either, as through a flat pointer.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Operation {
    pub kind: Kind,
    pub place: Place,
    /// The scope at which it is atomic, if it is.
    pub atomic: Option<Scope>,
    /// On a load, this stands for `seq_cst`, which waits like a release but writes nothing back.
    pub release: Order,
    pub acquire: Order,
    /// The release of a fence that comes before it with no store between.
    pub fence_before: Order,
    /// The acquire of a fence that comes after it with no access between.
    pub fence_after: Order,
}

/// All that a function and its callees may hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repertoire {
    /// Whatever may become an atomic, a barrier, or an access with the cache bits of an atomic.
    pub operations: BTreeSet<Operation>,
    /// Whether a load may be from memory that never changes. Such a load may move across any fence.
    pub has_invariant_loads: bool,
    /// Whether a copy to LDS may be one that the program waits for by itself, and fences do not.
    pub has_async_copies: bool,
}

/// How much of each kind of access some code has: bytes of loads, bytes of stores, updates and barriers.
/// Merging or splitting accesses leaves it the same, and removing or copying one does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Census(pub [u32; 4]);

impl Census {
    /// The entry that counts a kind.
    pub fn column(kind: Kind) -> Option<usize> {
        match kind {
            Kind::Load => Some(0),
            Kind::Store => Some(1),
            Kind::Update => Some(2),
            Kind::Barrier | Kind::Signal => Some(3),
            Kind::Wait | Kind::Fence => None,
        }
    }

    pub fn add(&mut self, kind: Kind, bytes: u32) {
        if let Some(column) = Self::column(kind) {
            let amount = if matches!(kind, Kind::Load | Kind::Store) { bytes } else { 1 };
            self.0[column] = self.0[column].saturating_add(amount);
        }
    }

    pub fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|column| combine(self.0[column], other.0[column])))
    }
}

impl Order {
    pub fn is_some(self) -> bool {
        self.scope > Scope::Wave && (self.global || self.lds)
    }
}

impl Operation {
    /// One that asks for nothing.
    pub fn relaxed(kind: Kind, place: Place) -> Self {
        let none = Order::default();
        Self {
            kind,
            place,
            atomic: None,
            release: none,
            acquire: none,
            fence_before: none,
            fence_after: none,
        }
    }

    pub fn asks_for_anything(&self) -> bool {
        self.atomic.is_some() || [self.release, self.acquire].into_iter().any(Order::is_some)
    }
}

impl Repertoire {
    pub(super) fn join(&self, other: &Self) -> Self {
        Self {
            operations: &self.operations | &other.operations,
            has_invariant_loads: self.has_invariant_loads || other.has_invariant_loads,
            has_async_copies: self.has_async_copies || other.has_async_copies,
        }
    }
}
