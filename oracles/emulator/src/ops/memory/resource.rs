//! Buffer resources: their fields, range checks and swizzling.

use wavecheck_isa::{Features, Flags, Generation, Machine, Reg, Target};

use crate::memory::{Place, STACKS_ADDRESS, stack_offset};
use crate::ops::operands::ScalarSource;
use crate::stop::Try;
use crate::wave::Wave;
use crate::word::low_bits;

/// A resource, with the scalar offset of the instruction that uses it.
pub(super) struct Resource {
    base: u64,
    scalar_offset: u64,
    stride: u64,
    records: u64,
    /// The size of an element and the number of indices that are interleaved.
    swizzle: Option<(u64, u64)>,
    adds_lane: bool,
    bounds: Bounds,
    /// Offsets wrap round to this many bits.
    offset_bits: u32,
    /// It describes the wave's own stack, and the scalar offset amounts to this much in each lane.
    stack_offset: Option<u32>,
}

/// When an access is out of range.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounds {
    Never,
    /// It starts past the records, counted in bytes. The scalar offset does not count.
    Start,
    /// It ends past the records, counted in bytes.
    End,
    Index,
    IndexOrStride,
    /// gfx1250: as `End`, with the index scaled and added; and, if set, past the stride too.
    Total(bool),
    Empty,
}

/// The resource that the runtime builds for the stacks: swizzled, of unlimited size,
/// indexed by lane, and with as many indices interleaved as a wave has lanes.
pub(crate) fn stack_resource(machine: Machine) -> u128 {
    const ADDS_LANE: u32 = 1 << 23;
    let interleaving = (machine.lanes() / 8).ilog2() << 21;
    let checks_nothing = if machine.target.generation() == Generation::Gfx9 { 0 } else { 2 << 28 };
    let (swizzles, records) = (1 << 63, u128::from(u32::MAX) << 64);
    u128::from(STACKS_ADDRESS)
        | swizzles
        | records
        | u128::from(ADDS_LANE | interleaving | checks_nothing) << 96
}

impl Resource {
    pub fn read(wave: &mut Wave, reg: Reg, scalar_offset: u32, flags: Flags) -> Try<Self> {
        let mut bits = 0;
        for (dword, part) in reg.parts().enumerate() {
            bits |= u128::from(ScalarSource::Register(part).read_defined(wave)?) << (32 * dword);
        }
        let mut resource = Self::decode(bits, wave.machine.target, flags.contains(Flags::IDXEN));
        resource.scalar_offset = scalar_offset.into();
        let lanes = wave.machine.lanes();
        let is_stack = resource.base == STACKS_ADDRESS + stack_offset(wave)
            && (resource.swizzle, resource.adds_lane) == (Some((4, lanes.into())), true)
            && (resource.bounds == Bounds::Never || resource.records == u64::from(u32::MAX));
        if is_stack && scalar_offset.is_multiple_of(4 * lanes) {
            resource.stack_offset = Some((scalar_offset as i32 / lanes as i32) as u32);
        }
        Ok(resource)
    }

    fn decode(bits: u128, target: Target, has_index: bool) -> Self {
        let field = |offset: u32, width: u32| (bits >> offset) as u64 & low_bits(width);
        let scaled = |stride: u64, scale: u64| stride * [1, 4, 8, 32][scale as usize];
        let common = Self {
            base: field(0, 48),
            scalar_offset: 0,
            stride: field(48, 14),
            records: field(64, 32),
            swizzle: None,
            adds_lane: field(119, 1) != 0,
            bounds: Bounds::Never,
            offset_bits: 32,
            stack_offset: None,
        };
        let interleaved = 8 << field(117, 2);
        match target.generation() {
            Generation::Gfx9 => Self {
                swizzle: (field(63, 1) != 0).then_some((4, interleaved)),
                bounds: match (common.adds_lane, has_index && common.stride != 0) {
                    (true, _) if !has_index => Bounds::Never,
                    (_, true) => Bounds::Index,
                    _ => Bounds::Start,
                },
                ..common
            },
            _ if target.has(Features::WIDE_BUFFERS) => Self {
                base: field(0, 57),
                records: field(57, 45),
                stride: scaled(field(108, 14), field(122, 2)),
                swizzle: (field(124, 1) != 0).then_some((16, 32)),
                adds_lane: false,
                bounds: if field(124, 1) != 0 { Bounds::Never } else { Bounds::Total(field(125, 1) != 0) },
                offset_bits: 45,
                ..common
            },
            generation => {
                let element = if generation == Generation::Gfx10 { field(63, 1) } else { field(62, 2) };
                let swizzle = (element != 0).then_some((2 << element, interleaved));
                let stride =
                    scaled(common.stride, if generation == Generation::Gfx12 { field(114, 2) } else { 0 });
                let raw = if swizzle.is_some() && stride != 0 { Bounds::IndexOrStride } else { Bounds::End };
                let bounds =
                    [Bounds::IndexOrStride, Bounds::Index, Bounds::Empty, raw][field(124, 2) as usize];
                Self { stride, swizzle, bounds, ..common }
            }
        }
    }

    #[inline]
    pub fn place(&self, lane: usize, index: u32, vector_offset: u32, immediate: i64, size: u32) -> Place {
        let mut offset = u64::from(vector_offset).wrapping_add_signed(immediate) & low_bits(self.offset_bits);
        if let Some(start) = self.stack_offset {
            return Place::Private(start.wrapping_add(offset as u32));
        }
        let index = u64::from(index) + if self.adds_lane { lane as u64 } else { 0 };
        let (end, mut start) = (offset + u64::from(size), self.base + self.scalar_offset);
        let is_outside = match self.bounds {
            Bounds::Never => false,
            Bounds::Start => offset >= self.records,
            Bounds::End => end + self.scalar_offset > self.records,
            Bounds::Index => index >= self.records,
            Bounds::IndexOrStride => index >= self.records || end > self.stride,
            Bounds::Total(checks_stride) => {
                let end = end + self.scalar_offset;
                index * self.stride + end > self.records || (checks_stride && end > self.stride)
            }
            Bounds::Empty => self.records == 0,
        };
        if self.offset_bits > 32 {
            // CDNA5 swizzles the scalar offset too.
            (offset, start) = (offset + self.scalar_offset, self.base);
        }
        let position = match self.swizzle {
            None => index * self.stride + offset,
            Some((element, group)) => {
                let record = index / group * self.stride + offset / element * element;
                record * group + index % group * element + offset % element
            }
        };
        if is_outside { Place::Nowhere } else { Place::Global(start.wrapping_add(position)) }
    }

    /// The place of a scalar access, which knows neither indices nor swizzling.
    pub fn scalar_place(&self, offset: u64, size: u32) -> Place {
        let alignment = !(u64::from(size.min(4)) - 1);
        match offset & alignment < self.records * self.stride.max(1) {
            true => Place::Global(self.base.wrapping_add(offset) & alignment),
            false => Place::Nowhere,
        }
    }
}
