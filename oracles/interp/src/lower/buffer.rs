//! The `llvm.amdgcn` memory intrinsics: buffers, transfers to LDS and transposed loads.

use smallvec::smallvec;
use wavecheck_ir::RmwOp;
use wavecheck_isa::Features;

use super::emit::total_bits;
use super::intrinsic::{Found, Site};
use super::memory::{Place, Update};
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{BufferAddress, BufferKind, Op, Origin, Query, Slot, Transpose};
use crate::scalar::Flags;
use crate::value::{Scalar, Space};

/// The operands that say where a buffer access starts.
#[derive(Clone, Copy)]
pub(super) struct BufferOperands {
    pub descriptor: Slot,
    pub index: Option<Slot>,
    pub offset: Slot,
    pub scalar_offset: Slot,
    pub kind: BufferKind,
}

impl Lowerer<'_> {
    pub(super) fn buffer_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        if let Some((kind @ ("raw" | "struct"), rest)) = name.split_once('.') {
            return self.buffer_access(site, rest.trim_start_matches("ptr."), kind == "struct");
        }
        let result = match name {
            "make.buffer.rsrc" if self.is_fat_pointer(site.inst.ty) => {
                smallvec![self.number(Scalar::I32, 0), self.make_descriptor(site)?]
            }
            "make.buffer.rsrc" => smallvec![self.make_descriptor(site)?],
            "s.buffer.load" => {
                let (descriptor, zero) = (self.packed(site.arg(0)?)?, self.number(Scalar::I32, 0));
                let operands = BufferOperands {
                    descriptor,
                    index: None,
                    offset: site.scalar(1)?,
                    scalar_offset: zero,
                    kind: BufferKind::Scalar,
                };
                self.buffer_load(site, operands)?
            }
            "global.load.lds" | "global.load.async.lds" | "load.to.lds" | "load.async.to.lds" => {
                let (size, offset) = (self.immediate(site, 2)? as u32, self.signed_immediate(site, 3)?);
                let (source, base) = (site.scalar(0)?, site.scalar(1)?);
                self.copy_to_lds(base, size, offset, |this, at, _| {
                    Place::new(this.offset_by(source, offset + at), 1)
                })?
            }
            // Each lane moves its own part of what they move together.
            _ if name.starts_with("cooperative.atomic.load.") => {
                self.emit(Op::Fence);
                self.load(
                    Place::new(site.scalar(0)?, self.module.types.store_size(site.inst.ty))?,
                    site.inst.ty,
                )?
            }
            _ if name.starts_with("cooperative.atomic.store.") => {
                let value = site.arg(1)?;
                let ty = self.type_of(site.inst.op.operands()[1]);
                self.emit(Op::Fence);
                self.store(Place::new(site.scalar(0)?, self.module.types.store_size(ty))?, ty, value)?;
                Slots::new()
            }
            // Each workgroup that a multicast reaches has asked for the same bytes itself.
            "cluster.load.b32" | "cluster.load.b64" | "cluster.load.b128" => {
                self.load(Place::new(site.scalar(0)?, 1)?, site.inst.ty)?
            }
            "global.atomic.fmin.num" | "flat.atomic.fmin.num" => self.pointer_atomic(site, RmwOp::FMin)?,
            "global.atomic.fmax.num" | "flat.atomic.fmax.num" => self.pointer_atomic(site, RmwOp::FMax)?,
            "atomic.inc" => self.pointer_atomic(site, RmwOp::UIncWrap)?,
            "atomic.dec" => self.pointer_atomic(site, RmwOp::UDecWrap)?,
            "atomic.cond.sub.u32" => self.pointer_atomic(site, RmwOp::USubCond)?,
            "global.atomic.fadd" | "flat.atomic.fadd" | "ds.fadd" => {
                self.pointer_atomic(site, RmwOp::FAdd)?
            }
            _ => {
                return self
                    .asynchronous_copy(site, name)?
                    .map_or_else(|| self.transposed_load(site, name), |r| Ok(Some(r)));
            }
        };
        Ok(Some(result))
    }

    fn signed_immediate(&self, site: &Site, index: usize) -> Lowered<i128> {
        Ok((self.immediate(site, index)? as i32).into())
    }

    fn pointer_atomic(&mut self, site: &Site, op: RmwOp) -> Lowered<Slots> {
        // An old form passes `bfloat`s as integers.
        if op.is_float() != self.element_type(site.inst.ty)?.format().is_some() {
            return site.malformed();
        }
        let place = Place::new(site.scalar(0)?, self.module.types.store_size(site.inst.ty))?;
        self.atomic(site.id, place, Some(&Update::of(op)), &[site.arg(1)?.clone()])
    }

    fn make_descriptor(&mut self, site: &Site) -> Lowered<Slot> {
        let (stride, flags) = (site.scalar(1)?, site.scalar(3)?);
        if site.scalar(0)?.ty.bits() != 64 {
            return site.malformed();
        }
        // LLVM 21 and older pass the number of records as an `i32`.
        let [base, records] = [site.scalar(0)?, site.scalar(2)?].map(|slot| self.resize(slot, Scalar::I64));
        let (zero, ty) = (self.number(Scalar::I32, 0), Scalar::Pointer(Space::Resource));
        Ok(match self.code.machine.has(Features::WIDE_BUFFERS) {
            true => {
                // AMDGPUUsage does not say what becomes of a size that its field cannot hold.
                let fits = self.compare(Flags::LESS, records, 1i64 << 45);
                let parts = [(base, 0, 57), (records, 0, 45), (zero, 0, 6), (stride, 0, 16), (flags, 0, 4)];
                let descriptor = self.join(ty, &parts);
                self.poison_unless(fits, descriptor)
            }
            false => self.join(ty, &[(base, 0, 48), (stride, 0, 16), (records, 0, 32), (flags, 0, 32)]),
        })
    }

    fn buffer_access(&mut self, site: &Site, name: &str, is_indexed: bool) -> Found {
        // The descriptor is at `descriptor`, and the index and offsets start at `first`.
        let operands = |this: &mut Self, descriptor: usize, first: usize| {
            let swizzle = if this.code.machine.has(Features::SCOPE_FIELD) { 1 << 6 } else { 1 << 3 };
            let is_swizzled = this.immediate(site, site.args.len().saturating_sub(1))? & swizzle != 0;
            let bytes = match name {
                "buffer.store" => total_bits(site.arg(0)?) / 8,
                _ if name.ends_with(".lds") => this.immediate(site, 2)? as u32,
                _ => this.module.types.store_size(site.inst.ty) as u32,
            };
            let (index, first) =
                (is_indexed.then(|| site.scalar(first)).transpose()?, first + usize::from(is_indexed));
            let descriptor = this.packed(site.arg(descriptor)?)?;
            Ok(BufferOperands {
                descriptor,
                index,
                offset: site.scalar(first)?,
                scalar_offset: site.scalar(first + 1)?,
                kind: if is_swizzled { BufferKind::Swizzled(bytes) } else { BufferKind::Plain },
            })
        };
        let result = match name {
            "buffer.load" | "atomic.buffer.load" => {
                let operands = operands(self, 0, 1)?;
                self.buffer_load(site, operands)?
            }
            "buffer.store" => {
                let (operands, value) = (operands(self, 1, 2)?, site.arg(0)?);
                // A poison element must not spread to its neighbours, so each is stored alone.
                let pieces: Slots = match value[0].ty.bits() {
                    8 | 16 | 32 => value.clone(),
                    _ => self.repack(value, piece_types(total_bits(value))),
                };
                pieces.iter().fold(0, |offset, &piece| {
                    let place = self.buffer_place(operands, offset, piece.ty);
                    self.store_scalar(place, piece);
                    offset + piece.ty.bytes() as u32
                });
                Slots::new()
            }
            "buffer.load.lds" | "buffer.load.async.lds" => {
                let (operands, size) = (operands(self, 0, 3)?, self.immediate(site, 2)? as u32);
                let offset = self.signed_immediate(site, 5 + usize::from(is_indexed))?;
                let source =
                    |this: &mut Self, at, ty| Ok(this.buffer_place(operands, (offset + at) as u32, ty));
                self.copy_to_lds(site.scalar(1)?, size, offset, source)?
            }
            _ => {
                let Some(update) = name.strip_prefix("buffer.atomic.").and_then(buffer_update) else {
                    return Ok(None);
                };
                let count = if name.ends_with("cmpswap") { 2 } else { 1 };
                let (operands, bits) = (operands(self, count, count + 1)?, total_bits(site.arg(0)?).min(128));
                let place = self.buffer_place(operands, 0, Scalar::Int(bits as u8));
                let place = Place { align: (bits / 8).into(), ..place };
                self.atomic(site.id, place, Some(&update), &site.args[..count])?
            }
        };
        Ok(Some(result))
    }

    /// The range check applies to each dword on its own.
    fn buffer_load(&mut self, site: &Site, operands: BufferOperands) -> Lowered<Slots> {
        let bits = self.leaves(site.inst.ty)?.iter().map(|(ty, _)| ty.bits()).sum();
        let mut pieces = Slots::new();
        for (offset, ty) in (0..).step_by(4).zip(piece_types(bits)) {
            let place = self.buffer_place(operands, offset, ty);
            // A scalar load drops the low bits of its address.
            let align =
                if site.name == "amdgcn.s.buffer.load" { ty.bytes().next_power_of_two() as u64 } else { 1 };
            pieces.push(self.load_scalar(Place { align, ..place }, ty));
        }
        self.reinterpret(&pieces, site.inst.ty)
    }

    pub(super) fn buffer_place(
        &mut self,
        operands: BufferOperands,
        constant_offset: u32,
        ty: Scalar,
    ) -> Place {
        let (pointer, in_range) = (self.fresh(Scalar::Pointer(Space::Global)), self.fresh(Scalar::BOOL));
        let BufferOperands { descriptor, index, offset, scalar_offset, kind } = operands;
        let size = ty.bytes() as u32;
        let address = BufferAddress {
            pointer,
            in_range,
            descriptor,
            index,
            offset,
            scalar_offset,
            constant_offset,
            size,
            kind,
        };
        self.emit(Op::BufferAddress(Box::new(address)));
        Place { pointer, align: 1, guard: Some(in_range) }
    }

    /// Copies `size` bytes for each lane to consecutive places in LDS. `source` gives the place of a
    /// piece, from its offset and type.
    fn copy_to_lds(
        &mut self,
        base: Slot,
        size: u32,
        offset: i128,
        source: impl Fn(&mut Self, i128, Scalar) -> Lowered<Place>,
    ) -> Lowered<Slots> {
        if ![1, 2, 4, 12, 16].contains(&size) {
            return unsupported(format!("a load of {size} bytes to LDS"));
        }
        self.require_uniform(&[base], "the LDS address of a load to LDS is divergent");
        let lane = self.query(Query::LaneId);
        let target = self.advance(base, lane, if size <= 4 { 4 } else { 16 }, Flags::empty());
        for (at, ty) in (0..).step_by(4).zip(piece_types(8 * size)) {
            let from = source(self, at, ty)?;
            let piece = self.load_scalar(from, ty);
            // A byte or a short is extended to fill its dword.
            let (dword, to) = (self.resize(piece, Scalar::I32), self.offset_by(target, offset + at));
            self.store_scalar(Place::new(to, 1)?, dword);
        }
        Ok(Slots::new())
    }

    /// The copies of CDNA5, in which each lane has an LDS address of its own.
    fn asynchronous_copy(&mut self, site: &Site, name: &str) -> Found {
        let Some((operation, size @ ("b8" | "b32" | "b64" | "b128"))) = name.rsplit_once('.') else {
            return Ok(None);
        };
        let (from, to) = match operation {
            // Each workgroup that a multicast reaches has asked for the same bytes itself.
            "global.load.async.to.lds" | "cluster.load.async.to.lds" => (0, 1),
            "global.store.async.from.lds" => (1, 0),
            _ => return Ok(None),
        };
        let offset = self.signed_immediate(site, 2)?;
        let [from, to] =
            [site.scalar(from)?, site.scalar(to)?].map(|pointer| self.offset_by(pointer, offset));
        let length = self.number(Scalar::I32, size[1..].parse::<u8>().map_or(0, |bits| bits / 8));
        self.emit(Op::Transfer { to, from, length, may_overlap: false });
        Ok(Some(Slots::new()))
    }

    fn transposed_load(&mut self, site: &Site, name: &str) -> Found {
        let is_wave32 = self.code.machine.lanes() == 32;
        let (width, count, origin): (u8, usize, Origin) = match name {
            // Each 16 lanes load a matrix of 16 columns, and each lane receives a column.
            "ds.read.tr16.b64" => (16, 4, |lane, row| (lane & !15 | (4 * row + lane % 16 / 4), lane % 4)),
            "ds.read.tr8.b64" => (8, 8, |lane, row| (lane & !15 | (2 * row + lane % 16 / 8), lane % 8)),
            "ds.read.tr4.b64" | "ds.load.tr4.b64" | "global.load.tr4.b64" => {
                (4, 16, |lane, row| (lane & !15 | row, lane % 16))
            }
            // Likewise, with 8 lanes and 8 columns. For bytes, two such groups take turns in fours.
            "ds.load.tr8.b64" | "global.load.tr.b64" if is_wave32 => {
                (8, 8, |lane, row| (lane & 16 | (row / 4 * 8 + lane % 16 / 8 * 4 + row % 4), lane % 8))
            }
            "ds.load.tr16.b128" | "global.load.tr.b128" if is_wave32 => {
                (16, 8, |lane, row| (lane & !7 | row, lane % 8))
            }
            _ => return Ok(None),
        };
        self.emit(Op::RequireAllLanes("a transposed load runs in only some lanes"));
        let (element, place) = (Scalar::Int(width), Place::new(site.scalar(0)?, 1)?);
        let loaded = self.load(place, site.inst.ty)?;
        let sources = self.repack(&loaded, std::iter::repeat_n(element, count)).into_vec();
        let results: Vec<_> = (0..count).map(|_| self.fresh(element)).collect();
        self.emit(Op::Transpose(Box::new(Transpose { results: results.clone(), sources, origin })));
        self.reinterpret(&results, site.inst.ty).map(Some)
    }
}

/// Cuts a value into dwords and what is left.
pub(super) fn piece_types(bits: u32) -> impl Iterator<Item = Scalar> {
    (0..bits).step_by(32).map(move |start| Scalar::Int((bits - start).min(32) as u8))
}

fn buffer_update(name: &str) -> Option<Update> {
    Some(Update::of(match name {
        "cmpswap" => return Some(Update::COMPARE_EXCHANGE),
        "swap" => RmwOp::Xchg,
        "smin" => RmwOp::Min,
        "smax" => RmwOp::Max,
        "inc" => RmwOp::UIncWrap,
        "dec" => RmwOp::UDecWrap,
        "cond.sub.u32" => RmwOp::USubCond,
        "sub.clamp.u32" => RmwOp::USubSat,
        _ => RmwOp::from_keyword(name)?,
    }))
}
