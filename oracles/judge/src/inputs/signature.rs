//! A function's parameters, taken apart into the numbers and pointers that a launch has to supply.

use wavecheck_ir::{AddrSpace, FloatKind, Function, Module, Param, Type, TypeId};
use wavecheck_isa::Target;
use wavecheck_launch::{Element, Parameter, Space};

use super::resources::Resources;

/// A longer vector or array of numbers is one leaf, whose elements are drawn together.
const MAX_SEPARATE_ELEMENTS: u64 = 16;
/// The most leaves of one parameter. What lies after them is zero.
const MAX_LEAVES: usize = 512;

/// One number, run of numbers or pointer among a function's arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub arg: usize,
    /// In bytes from the start of the argument.
    pub offset: usize,
    pub kind: LeafKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeafKind {
    /// `bits` is the width of an integer that does not fill its element.
    Number {
        element: Element,
        bits: Option<u32>,
        count: usize,
    },
    Pointer(Space),
    /// A field of a buffer resource, beside its pointer.
    Fixed {
        value: u32,
        size: usize,
    },
}

impl LeafKind {
    pub fn size(self) -> usize {
        match self {
            Self::Number { element, count, .. } => element.size() * count,
            Self::Pointer(Space::Global) => 8,
            Self::Pointer(_) => 4,
            Self::Fixed { size, .. } => size,
        }
    }
}

/// The type of what a launch supplies for a parameter. A kernel's `byref` one, and another function's
/// `byval` one, is a pointer to that.
pub(crate) fn supplied_type(function: &Function, param: &Param) -> TypeId {
    param.attrs.ty(if function.calling_conv.is_kernel() { "byref" } else { "byval" }).unwrap_or(param.ty)
}

pub(crate) fn parameter_sizes(module: &Module, function: &Function) -> Vec<usize> {
    let size = |param| module.types.alloc_size(supplied_type(function, param)) as usize;
    function.params.iter().map(size).collect()
}

/// The bytes that one thread's result takes. A narrow one may be extended to a dword.
pub(crate) fn result_size(module: &Module, function: &Function) -> usize {
    (module.types.alloc_size(function.ret) as usize).next_multiple_of(4)
}

pub(crate) fn leaves(module: &Module, function: &Function, target: Target) -> Vec<Leaf> {
    let (is_entry, resources) = (function.calling_conv.is_entry(), Resources::of(module, function, target));
    let of_param = |(arg, param): (usize, &Param)| {
        let mut found = resources.leaves_of(arg);
        if found.is_empty() {
            add_leaves(module, supplied_type(function, param), 0, &mut found);
        }
        // An entry point has no caller whose stack it could point into.
        found.retain(|&(_, kind)| !is_entry || kind != LeafKind::Pointer(Space::Stack));
        found.into_iter().map(move |(offset, kind)| Leaf { arg, offset, kind })
    };
    function.params.iter().enumerate().flat_map(of_param).collect()
}

/// Where a member of a struct, an array or a vector of whole bytes starts.
pub(crate) fn member_offset(module: &Module, ty: TypeId, index: u64) -> u64 {
    match module[ty] {
        Type::Vector { element, .. } => module.types.bits(element).saturating_mul(index) / 8,
        Type::Array { element, .. } => module.types.alloc_size(element).saturating_mul(index),
        _ => module.types.field_offsets(ty).get(index as usize).copied().unwrap_or(0),
    }
}

/// The element that a scalar type is, if it is a float or an integer that fills one.
pub(crate) fn element_of(module: &Module, ty: TypeId) -> Option<Element> {
    Some(match module[ty] {
        Type::Int(bits @ (8 | 16 | 32 | 64)) => Element::integer(bits),
        Type::Float(FloatKind::Half) => Element::F16,
        Type::Float(FloatKind::BFloat) => Element::Bf16,
        Type::Float(FloatKind::Float) => Element::F32,
        Type::Float(FloatKind::Double) => Element::F64,
        _ => return None,
    })
}

fn add_leaves(module: &Module, ty: TypeId, offset: usize, found: &mut Vec<(usize, LeafKind)>) {
    let types = &module.types;
    let (members, first) = (types.member_count(ty).unwrap_or(0), types.member(ty, 0));
    let is_packed_bits = types.vector_len(ty).is_some() && !types.bits(types.scalar(ty)).is_multiple_of(8);
    let run =
        first.and_then(|first| element_of(module, first)).filter(|_| !matches!(module[ty], Type::Struct(_)));
    match (&module[ty], element_of(module, ty), run) {
        (_, Some(element), _) => found.push((offset, LeafKind::Number { element, bits: None, count: 1 })),
        (_, _, Some(element)) if members > MAX_SEPARATE_ELEMENTS => {
            found.push((offset, LeafKind::Number { element, bits: None, count: members as usize }));
        }
        (Type::Ptr(AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT), ..) => {
            found.push((offset, LeafKind::Pointer(Space::Global)));
        }
        (Type::Ptr(AddrSpace::CONSTANT_32BIT), ..) => {
            found.push((offset, LeafKind::Pointer(Space::Constant32)))
        }
        (Type::Ptr(AddrSpace::LOCAL), ..) => found.push((offset, LeafKind::Pointer(Space::Lds))),
        (Type::Ptr(AddrSpace::PRIVATE), ..) => found.push((offset, LeafKind::Pointer(Space::Stack))),
        _ if is_packed_bits || types.int_bits(ty).is_some() => {
            for start in (0..types.bits(ty)).step_by(64).take(MAX_LEAVES) {
                let bits = (types.bits(ty) - start).min(64) as u32;
                let kind = LeafKind::Number { element: Element::integer(bits), bits: Some(bits), count: 1 };
                found.push((offset + start as usize / 8, kind));
            }
        }
        _ => {
            for index in (0..members).take(MAX_LEAVES.saturating_sub(found.len())) {
                let Some(member) = types.member(ty, index) else { break };
                add_leaves(module, member, offset + member_offset(module, ty, index) as usize, found);
            }
        }
    }
}

/// What the numbered input sets make of a kernel's parameter.
pub(crate) fn set_parameter(module: &Module, kernel: &Function, param: &Param) -> Parameter {
    let total = module.types.alloc_size(supplied_type(kernel, param)) as usize;
    let element = module.types.scalar(param.ty);
    let (size, count) = (module.types.store_size(element) as usize, module.types.vector_len(param.ty));
    let floats =
        |fraction_bits| Parameter::Floats { size, fraction_bits, count: count.unwrap_or(1) as usize, total };
    match module[element] {
        _ if param.attrs.has("byref") => Parameter::Other(total),
        Type::Ptr(AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT) if count.is_none() => {
            Parameter::Buffer
        }
        Type::Int(8..) => Parameter::Integers { size, count: count.unwrap_or(1) as usize, total },
        Type::Float(FloatKind::Half) => floats(10),
        Type::Float(FloatKind::BFloat) => floats(7),
        Type::Float(FloatKind::Float) => floats(23),
        Type::Float(FloatKind::Double) => floats(52),
        _ => Parameter::Other(total),
    }
}
