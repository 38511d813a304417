//! Interned types, and their sizes under the AMDGPU data layout.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// A type in a module's [`Types`]. Two types are equal exactly when their ids are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

impl TypeId {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I16: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
    pub const HALF: Self = Self(6);
    pub const BFLOAT: Self = Self(7);
    pub const FLOAT: Self = Self(8);
    pub const DOUBLE: Self = Self(9);
    /// A flat pointer.
    pub const PTR: Self = Self(10);
    pub const METADATA: Self = Self(11);
}

/// The types behind the constants of [`TypeId`], in the same order.
const PREDEFINED: [Type; 12] = [
    Type::Void,
    Type::Int(1),
    Type::Int(8),
    Type::Int(16),
    Type::Int(32),
    Type::Int(64),
    Type::Float(FloatKind::Half),
    Type::Float(FloatKind::BFloat),
    Type::Float(FloatKind::Float),
    Type::Float(FloatKind::Double),
    Type::Ptr(AddrSpace::FLAT),
    Type::Metadata,
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// An integer of this many bits.
    Int(u32),
    Float(FloatKind),
    /// Typed pointers in old IR are read as opaque ones.
    Ptr(AddrSpace),
    Vector {
        len: u32,
        element: TypeId,
    },
    Array {
        len: u64,
        element: TypeId,
    },
    Struct(StructType),
    Function {
        ret: TypeId,
        params: Box<[TypeId]>,
        variadic: bool,
    },
    Metadata,
    Token,
    /// A type with no known contents, as it is spelled: `%handle` or `target("amdgcn.named.barrier", 0)`.
    Opaque(Box<str>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StructType {
    /// Without the `%`. A literal struct has none.
    pub name: Option<Box<str>>,
    pub fields: Box<[TypeId]>,
    pub packed: bool,
}

keywords! {
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        Fp128 = "fp128",
        X86Fp80 = "x86_fp80",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// An address space. The constants can be used as patterns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AddrSpace(pub u32);

impl AddrSpace {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const REGION: Self = Self(2);
    /// LDS.
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    /// Scratch.
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32BIT: Self = Self(6);
    pub const BUFFER_FAT_POINTER: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED_POINTER: Self = Self(9);

    pub fn pointer_bits(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT_32BIT => 32,
            Self::BUFFER_FAT_POINTER => 160,
            Self::BUFFER_RESOURCE => 128,
            Self::BUFFER_STRIDED_POINTER => 192,
            _ => 64,
        }
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(self) -> u32 {
        match self {
            Self::BUFFER_FAT_POINTER | Self::BUFFER_STRIDED_POINTER => 32,
            Self::BUFFER_RESOURCE => 48,
            _ => self.pointer_bits(),
        }
    }
}

/// The types of one module. Sizes saturate, and are 0 for a type that has none.
#[derive(Debug, Clone)]
pub struct Types {
    entries: PrimaryMap<TypeId, (Type, Layout)>,
    ids: FxHashMap<Type, TypeId>,
}

#[derive(Debug, Clone)]
struct Layout {
    bits: u64,
    align: u64,
    field_offsets: Box<[u64]>,
    depth: u32,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { entries: PrimaryMap::with_capacity(32), ids: FxHashMap::default() };
        types.ids.reserve(32);
        for ty in PREDEFINED {
            types.intern(ty);
        }
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.entries[ty].0
    }
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let id = self.entries.push((ty.clone(), self.lay_out(&ty)));
        self.ids.insert(ty, id);
        id
    }

    pub fn int(&mut self, bits: u32) -> TypeId {
        self.intern(Type::Int(bits))
    }

    pub fn ptr(&mut self, space: AddrSpace) -> TypeId {
        self.intern(Type::Ptr(space))
    }

    pub fn vector(&mut self, len: u32, element: TypeId) -> TypeId {
        self.intern(Type::Vector { len, element })
    }

    /// An unnamed struct that is not packed.
    pub fn literal_struct(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern(Type::Struct(StructType { name: None, fields: fields.into(), packed: false }))
    }

    /// Every type, each after those it contains.
    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &Type)> {
        self.entries.iter().map(|(id, (ty, _))| (id, ty))
    }

    /// A vector's element type; any other type itself.
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    pub fn vector_len(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Vector { len, .. } => Some(len),
            _ => None,
        }
    }

    /// The width of an integer, or of the integers in a vector.
    pub fn int_bits(&self, ty: TypeId) -> Option<u32> {
        match self[self.scalar(ty)] {
            Type::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The kind of a float, or of the floats in a vector.
    pub(crate) fn float_kind(&self, ty: TypeId) -> Option<FloatKind> {
        match self[self.scalar(ty)] {
            Type::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The address space of a pointer, or of the pointers in a vector.
    pub fn addr_space(&self, ty: TypeId) -> Option<AddrSpace> {
        match self[self.scalar(ty)] {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// Whether it is a struct or an array.
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Struct(_) | Type::Array { .. })
    }

    /// How many members a struct, array or vector has.
    pub fn member_count(&self, ty: TypeId) -> Option<u64> {
        match &self[ty] {
            Type::Vector { len, .. } => Some(u64::from(*len)),
            Type::Array { len, .. } => Some(*len),
            Type::Struct(body) => Some(body.fields.len() as u64),
            _ => None,
        }
    }

    /// The type of a member of a struct, array or vector. Only a struct's index is checked.
    pub fn member(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match &self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(*element),
            Type::Struct(body) => body.fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The exact size: 1 for `i1`, 96 for `<3 x float>`. An aggregate's includes its padding.
    pub fn bits(&self, ty: TypeId) -> u64 {
        self.entries[ty].1.bits
    }

    /// The bytes that a store writes.
    pub fn store_size(&self, ty: TypeId) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The bytes from one array element to the next.
    pub fn alloc_size(&self, ty: TypeId) -> u64 {
        round_up(self.store_size(ty), self.align(ty))
    }

    /// The ABI alignment in bytes.
    pub fn align(&self, ty: TypeId) -> u64 {
        self.entries[ty].1.align
    }

    /// The byte offset of each field of a struct. It is empty for other types.
    pub fn field_offsets(&self, ty: TypeId) -> &[u64] {
        &self.entries[ty].1.field_offsets
    }

    /// How deeply members are nested in it.
    pub(crate) fn depth(&self, ty: TypeId) -> u32 {
        self.entries[ty].1.depth
    }

    fn lay_out(&self, ty: &Type) -> Layout {
        let natural = |bits: u64| (bits, bits.div_ceil(8).checked_next_power_of_two().unwrap_or(1));
        let (bits, align) = match *ty {
            Type::Int(bits) => (bits.into(), natural(bits.into()).1.min(8)),
            Type::Float(kind) => natural(kind.bits().into()),
            Type::Ptr(space) => natural(space.pointer_bits().into()),
            Type::Vector { len, element } => natural(self.bits(element).saturating_mul(len.into())),
            Type::Array { len, element } => {
                (self.alloc_size(element).saturating_mul(len).saturating_mul(8), self.align(element))
            }
            Type::Struct(ref body) => return self.lay_out_struct(body),
            // LLVM lays a named barrier out as four dwords.
            Type::Opaque(ref spelling) if spelling.contains("\"amdgcn.named.barrier\"") => (128, 16),
            Type::Void | Type::Function { .. } | Type::Metadata | Type::Token | Type::Opaque(_) => (0, 1),
        };
        let depth = match *ty {
            Type::Vector { element, .. } | Type::Array { element, .. } => self.depth(element) + 1,
            _ => 0,
        };
        Layout { bits, align, field_offsets: Box::default(), depth }
    }

    fn lay_out_struct(&self, body: &StructType) -> Layout {
        let (mut size, mut align) = (0, 1);
        let place = |&field: &TypeId| {
            let field_align = if body.packed { 1 } else { self.align(field) };
            let offset = round_up(size, field_align);
            size = offset.saturating_add(self.alloc_size(field));
            align = align.max(field_align);
            offset
        };
        let field_offsets = body.fields.iter().map(place).collect();
        let depth = body.fields.iter().map(|&field| self.depth(field) + 1).max().unwrap_or(0);
        Layout { bits: round_up(size, align).saturating_mul(8), align, field_offsets, depth }
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
