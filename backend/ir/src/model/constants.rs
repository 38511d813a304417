//! Interned constants.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Flags, FuncId, GlobalId, Metadata, Op, TypeId};

/// A constant in a module's [`Constants`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: Const,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Const {
    /// An integer of up to 128 bits, zero-extended.
    Int(u128),
    /// A wider integer, zero-extended, as just enough words, least significant first.
    WideInt(Box<[u64]>),
    /// A float's bits in its own format.
    Float(u128),
    /// All bits zero: `null`, token `none`, or `zeroinitializer` of an array or struct. Numbers and
    /// vectors never use it.
    Zero,
    Undef,
    Poison,
    /// Each member of a vector, array or struct. A vector's `splat` or `zeroinitializer` is spelled out.
    Aggregate(Box<[ConstId]>),
    /// An array of `i8`, written `c"..."`.
    Bytes(Box<[u8]>),
    /// The address of a global.
    Global(GlobalId),
    /// The address of a function.
    Function(FuncId),
    /// A constant expression: an operation without effects, all of whose operands are constants.
    Expr(Box<Op>, Flags),
    /// An intrinsic's argument of type `metadata`.
    Metadata(Box<Metadata>),
}

/// The constants of one module. [`Module`](super::Module) has the constructors that need types.
#[derive(Debug, Clone, Default)]
pub struct Constants {
    entries: PrimaryMap<ConstId, Constant>,
    ids: FxHashMap<Constant, ConstId>,
}

impl Index<ConstId> for Constants {
    type Output = Constant;

    fn index(&self, id: ConstId) -> &Constant {
        &self.entries[id]
    }
}

impl Constants {
    pub fn intern(&mut self, ty: TypeId, kind: Const) -> ConstId {
        let entries = &mut self.entries;
        *self.ids.entry(Constant { ty, kind }).or_insert_with_key(|constant| entries.push(constant.clone()))
    }

    /// Every constant, each after those it contains. Some may no longer be used.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ConstId, &Constant)> {
        self.entries.iter()
    }

    /// Changes constants in place, keeping their ids.
    pub(super) fn rewrite(&mut self, mut change: impl FnMut(&mut Const)) {
        self.entries.values_mut().for_each(|constant| change(&mut constant.kind));
        self.ids = self.entries.iter().map(|(id, constant)| (constant.clone(), id)).collect();
    }
}
