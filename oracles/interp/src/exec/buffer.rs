//! Buffer addressing and range checks.

use wavecheck_isa::{Features, Generation, Target};

use super::registers::Row;
use super::{Dispatch, Wave};
use crate::code::{BufferAddress, BufferKind};
use crate::stop::Fault;
use crate::value::{lanes, ones};

struct Descriptor {
    base: u64,
    stride: u64,
    records: u64,
    /// Which range check applies, after gfx9.
    check: u64,
    swizzle: Option<Swizzle>,
}

/// "Swizzled Buffer Addressing" in each ISA guide: the elements of several records take turns.
#[derive(Clone, Copy)]
struct Swizzle {
    element_bytes: u64,
    records: u64,
}

/// One lane's access.
struct Request {
    index: Option<u64>,
    offset: u64,
    scalar_offset: u64,
    size: u64,
    is_scalar: bool,
}

impl Descriptor {
    fn decode(bits: u128, target: Target) -> Result<Self, Fault> {
        let field = |from: u32, length: u32| (bits >> from & ones(length)) as u64;
        let (descriptor, is_modelled) = if target.has(Features::WIDE_BUFFERS) {
            let stride = field(108, 14) * [1, 4, 8, 32][field(122, 2) as usize];
            let descriptor = Self {
                base: field(0, 57),
                stride,
                records: field(57, 45),
                check: field(125, 1),
                swizzle: None,
            };
            (descriptor, field(124, 1) | field(126, 2) == 0)
        } else {
            let element_bytes = match (target.generation(), field(62, 2)) {
                (Generation::Gfx9 | Generation::Gfx10, 2 | 3)
                | (Generation::Gfx11 | Generation::Gfx12, 1) => Some(4),
                (Generation::Gfx11 | Generation::Gfx12, 3) => Some(16),
                _ => None,
            };
            let swizzle =
                element_bytes.map(|element_bytes| Swizzle { element_bytes, records: 8 << field(117, 2) });
            let (stride, check) = (field(48, 14), field(124, 2));
            // The check for raw buffers looks at the index and the stride if they are swizzled.
            let check = if check == 3 && swizzle.is_some() && stride != 0 { 0 } else { check };
            let is_reserved = field(62, 2) == 2 && swizzle.is_none();
            let descriptor = Self { base: field(0, 48), stride, records: field(64, 32), check, swizzle };
            (descriptor, !is_reserved && field(119, 1) | field(126, 2) == 0 && field(108, 7) != 0)
        };
        let unsupported = || {
            Fault::Unsupported("a buffer that is per thread, without a format, or swizzled on CDNA5".into())
        };
        is_modelled.then_some(descriptor).ok_or_else(unsupported)
    }

    /// How far from the base an access starts, before the scalar offset is added.
    fn position(&self, index: u64, offset: u64) -> u64 {
        let Some(Swizzle { element_bytes, records }) = self.swizzle else {
            return index * self.stride + offset;
        };
        let (group, element) = (index / records, offset / element_bytes);
        let start_of_elements = (group * self.stride + element * element_bytes) * records;
        start_of_elements + index % records * element_bytes + offset % element_bytes
    }

    /// Whether an access is in range by the strictest reading of the guide, and by the most lenient.
    fn holds(&self, request: &Request, target: Target) -> [bool; 2] {
        let &Request { index, offset, scalar_offset, size, is_scalar } = request;
        let end = offset + scalar_offset + size;
        let has_record = index.unwrap_or(0) < self.records;
        match (target.generation(), self.check) {
            _ if is_scalar => [end <= self.records, offset < self.records * self.stride.max(1)],
            _ if target.has(Features::WIDE_BUFFERS) => {
                let fits = index.unwrap_or(0) * self.stride + end <= self.records;
                [fits && (self.check == 0 || end <= self.stride); 2]
            }
            (Generation::Gfx9, _) if index.is_none() => [end <= self.records, offset < self.records],
            (Generation::Gfx9, _) if self.stride == 0 => [has_record && end <= self.records, true],
            (Generation::Gfx9, _) => [has_record && offset + size <= self.stride, has_record],
            (_, 0) => [has_record && offset + size <= self.stride; 2],
            (_, 1) => [has_record; 2],
            (_, 2) => [self.records != 0; 2],
            _ => [end <= self.records; 2],
        }
    }
}

impl Dispatch<'_> {
    pub(super) fn buffer_address(&mut self, wave: &mut Wave, op: &BufferAddress) -> Result<(), Fault> {
        for slot in [op.descriptor, op.offset, op.scalar_offset].into_iter().chain(op.index) {
            self.decide_all(wave, slot, "a buffer's descriptor or offset")?;
        }
        let (registers, target) = (&mut wave.registers, self.code.machine.target);
        let decode = |lane| Descriptor::decode(registers.get(op.descriptor, lane).bits, target);
        let (mut descriptor, is_uniform) =
            (decode(registers.first_lane())?, registers.is_uniform(op.descriptor));
        let (mut low, mut high, mut in_range) = (Row::ZERO, Row::ZERO, Row::ZERO);
        for lane in lanes(registers.exec()) {
            if !is_uniform {
                descriptor = decode(lane)?;
            }
            let request = Request {
                index: op.index.map(|index| registers.bits(index, lane)),
                offset: registers.bits(op.offset, lane) + u64::from(op.constant_offset),
                scalar_offset: registers.bits(op.scalar_offset, lane),
                size: op.size.into(),
                is_scalar: op.kind == BufferKind::Scalar,
            };
            let [surely, perhaps] = descriptor.holds(&request, target);
            if surely != perhaps || (request.offset + request.size > 1 << 32 && op.constant_offset != 0) {
                self.guess(|| "the ISA guide does not settle whether a buffer access is in range".into());
            }
            if let Some(Swizzle { element_bytes, .. }) = descriptor.swizzle {
                // Unless it is told of the swizzling, a compiler may join accesses and move their offsets about.
                let start = (request.offset - u64::from(op.constant_offset)) % element_bytes;
                if !matches!(op.kind, BufferKind::Swizzled(bytes) if start + u64::from(bytes) <= element_bytes)
                {
                    self.guess(|| "a swizzled access lacks its `swz` bit, or leaves its element".into());
                }
            }
            let position = descriptor.position(request.index.unwrap_or(0), request.offset);
            let address = descriptor.base + position + request.scalar_offset;
            (low.0[lane], high.0[lane], in_range.0[lane]) =
                (address as u32, (address >> 32) as u32, perhaps.into());
        }
        registers.put(op.pointer.row, &low);
        registers.put(op.pointer.row + 1, &high);
        registers.put(op.in_range.row, &in_range);
        Ok(())
    }
}
