//! What attributes and metadata promise about memory, in the form in which a run checks it.
//!
//! A compiler may rely on each of these, so a program that breaks one has undefined behaviour.
//! `lower::promises` reads them from the IR, and `exec::promises` holds each access to them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Slot, Slots};

bitflags::bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Permission: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

/// What a function, or one call of it, promises until it returns.
#[derive(Debug)]
pub(crate) struct Contract {
    /// For the objects that its pointer arguments point into, and for all others.
    pub argument_memory: Permission,
    pub other_memory: Permission,
    pub is_nosync: bool,
    /// Whether some of its own accesses are in [`Provenance::disjoint_scopes`].
    pub has_scopes: bool,
    /// One for each parameter.
    pub parameters: Vec<Parameter>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    /// Empty unless it is a pointer, or a vector of them.
    pub pointers: Slots,
    pub permission: Permission,
    pub is_noalias: bool,
    /// The offsets that must be written before they are read, and before the function returns.
    pub initializes: Vec<Range<i64>>,
}

impl Contract {
    pub fn is_empty(&self) -> bool {
        (self.argument_memory & self.other_memory).is_all()
            && !self.is_nosync
            && !self.has_scopes
            && self.parameters.iter().all(Parameter::is_unrestricted)
    }
}

impl Parameter {
    pub fn is_unrestricted(&self) -> bool {
        self.permission.is_all() && !self.is_noalias && self.initializes.is_empty()
    }
}

/// What a pointer is derived from, within its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Root {
    Parameter(usize),
    Alloca,
    Constant,
    /// It was loaded, returned, made from an integer, or chosen from several roots.
    #[default]
    Unknown,
}

/// What the IR says of the pointers that one instruction uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Site {
    pub read: Root,
    pub written: Root,
    /// For a call, the root of each argument.
    pub arguments: Vec<Root>,
    /// Equal for the accesses of a function that have the same `!alias.scope` and `!noalias`.
    pub scopes: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Provenance {
    /// By the position of each op that accesses memory or calls.
    pub sites: FxHashMap<usize, Site>,
    /// The pairs of [`Site::scopes`] that promise not to alias, in both orders.
    pub disjoint_scopes: FxHashSet<(u32, u32)>,
}

/// A promise about the bytes that one pointer points to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub pointer: Slot,
    pub size: usize,
    pub fact: Fact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    Dereferenceable,
    DereferenceableOrNull,
    /// The launch has not written them so far.
    Unclobbered,
    /// The launch never writes them.
    Invariant,
    /// A flat pointer does not point into this segment.
    Outside(crate::value::Space),
}
