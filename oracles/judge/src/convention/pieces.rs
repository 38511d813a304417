//! Cuts a value into the pieces that take a register or a stack slot each, as
//! `SITargetLowering::getVectorTypeBreakdownForCallingConv` does.

use wavecheck_emulator::{Extension, Home, Piece};
use wavecheck_ir::{AddrSpace, Attributes, Module, Type, TypeId};

use crate::inputs::signature::member_offset;

const MAX_PIECES: u64 = 1 << 14;

/// A value's pieces in order, which have no homes yet, each with the type of the scalar or vector that it is of.
pub(super) fn pieces(
    module: &Module,
    ty: TypeId,
    attributes: &Attributes,
) -> Result<Vec<(Piece, TypeId)>, String> {
    let extension = match (attributes.has("signext"), attributes.has("zeroext")) {
        (true, _) => Extension::Sign,
        (_, true) => Extension::Zero,
        _ => Extension::Undefined,
    };
    let (mut all, by_value) = (Vec::new(), attributes.ty("byval"));
    let size = module.types.alloc_size(by_value.unwrap_or(ty));
    let fits = match by_value {
        Some(_) if size <= 4 * MAX_PIECES => {
            all.extend(dwords(0, 8 * size, Extension::Undefined).map(|piece| (piece, ty)));
            true
        }
        _ => size <= MAX_PIECES && add_pieces(module, ty, 0, extension, &mut all).is_some(),
    };
    if fits { Ok(all) } else { Err(format!("wavecheck cannot pass a `{}`", module.display_type(ty))) }
}

fn add_pieces(
    module: &Module,
    ty: TypeId,
    start: u64,
    extension: Extension,
    all: &mut Vec<(Piece, TypeId)>,
) -> Option<()> {
    let types = &module.types;
    let mut add = |start, bits| all.extend(dwords(start, bits, extension).map(|piece| (piece, ty)));
    match (&module[ty], types.bits(types.scalar(ty))) {
        (Type::Void, _) => {}
        (Type::Struct(_) | Type::Array { .. }, _) => {
            for index in (0..types.member_count(ty)?).take_while(|_| types.bits(ty) != 0) {
                let start = start + 8 * member_offset(module, ty, index);
                add_pieces(module, types.member(ty, index)?, start, extension, all)?;
            }
        }
        // The resource goes before the offset, which is the other way round from memory.
        (Type::Ptr(AddrSpace::BUFFER_FAT_POINTER), _) => {
            add(start + 32, 128);
            add(start, 32);
        }
        (Type::Vector { .. }, bits) if bits == u64::from(AddrSpace::BUFFER_FAT_POINTER.pointer_bits()) => {
            return None;
        }
        // Elements of 16 bits go two to a register, and other narrow ones have one each.
        (&Type::Vector { len, .. }, bits @ ..32) if bits != 16 => {
            (0..len.into()).for_each(|index: u64| add(start + index * bits, bits));
        }
        (Type::Vector { .. }, bits) if bits != 16 && !bits.is_multiple_of(32) => return None,
        (Type::Int(_) | Type::Float(_) | Type::Ptr(_) | Type::Vector { .. }, _) => add(start, types.bits(ty)),
        _ => return None,
    }
    Some(())
}

fn dwords(start: u64, bits: u64, extension: Extension) -> impl Iterator<Item = Piece> {
    (0..bits).step_by(32).map(move |at| Piece {
        first_bit: (start + at) as usize,
        bits: (bits - at).min(32) as u32,
        extension,
        home: Home::Stack(0),
    })
}
