//! Metadata and debug records.

use super::{ConstId, Value};

/// A metadata node, or an operand of one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// `!7`, which [`Module::resolve`](super::Module::resolve) looks up.
    Ref(u32),
    /// `!"text"`.
    String(Box<[u8]>),
    /// `i32 7`.
    Const(ConstId),
    /// A function's own value, which only a debug record can hold.
    Local(Value),
    /// `!{...}`.
    Tuple { distinct: bool, operands: Vec<Metadata> },
    /// `!DILocation(line: 3, ...)`. The operands of `!DIExpression` and the like have no field names.
    Specialized { distinct: bool, name: Box<str>, fields: Vec<(Option<Box<str>>, Metadata)> },
    /// `null`, or a field's number, string or enumerators, as written.
    Literal(Box<str>),
}

impl Metadata {
    /// A tuple's operands. Any other node has none.
    pub fn operands(&self) -> &[Metadata] {
        match self {
            Self::Tuple { operands, .. } => operands,
            _ => &[],
        }
    }

    pub fn as_const(&self) -> Option<ConstId> {
        match self {
            Self::Const(constant) => Some(*constant),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(bytes) => std::str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    pub(crate) fn for_each_local_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        match self {
            Self::Local(value) => visit(value),
            Self::Specialized { fields, .. } => {
                fields.iter_mut().for_each(|(_, field)| field.for_each_local_mut(visit));
            }
            _ => {}
        }
    }
}

/// The metadata attached to an instruction, function or global, by kind: `range`, `dbg` and so on.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Attachments(pub Vec<(Box<str>, Metadata)>);

impl Attachments {
    pub fn has(&self, kind: &str) -> bool {
        self.get(kind).is_some()
    }

    /// The node as written, most often a [`Metadata::Ref`].
    pub fn get(&self, kind: &str) -> Option<&Metadata> {
        self.0.iter().find(|(name, _)| **name == *kind).map(|(_, node)| node)
    }
}

/// `#dbg_value(...)` and its kin. Calls of `llvm.dbg.*` are read as records too, so no pass sees them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DebugRecord {
    /// `value`, `declare`, `assign` or `label`.
    pub kind: Box<str>,
    /// The last is the source location.
    pub operands: Vec<Metadata>,
    /// Whether it is printed as a call, which is all that LLVM 18 and older read.
    pub as_call: bool,
}
