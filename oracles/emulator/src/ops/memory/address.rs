//! Where each lane's access goes.

use wavecheck_findings::Rule;
use wavecheck_isa::{Errata, Features, Flags, Opcode, Reg, Role, Space};
use wavecheck_launch::{PRIVATE_APERTURE, SHARED_APERTURE};
use wavecheck_numerics::simd::vectorised;

use super::resource::Resource;
use crate::memory::{Memory, Place, STACKS_ADDRESS, stack_offset};
use crate::ops::operands::{ScalarSource, flat_scratch_base, undefined_use};
use crate::ops::{Decoded, Decoder};
use crate::stop::{Fault, Try};
use crate::vreg::{LANES, lanes_of};
use crate::wave::{VectorOperand, Wave};
use crate::word::low_bits;

/// The operands and modifiers that make up an address.
#[derive(Clone, Copy)]
pub(super) struct Addressing {
    pub space: Space,
    vector: Option<VectorOperand>,
    /// What the vector operand is multiplied by.
    scale: u32,
    /// What the lane's number is multiplied by.
    lane_stride: u32,
    /// The base or, for a buffer, the scalar offset.
    scalar: ScalarSource,
    resource: Option<Reg>,
    pub offset: i32,
    flags: Flags,
    /// What each address must be a multiple of.
    alignment: u64,
}

/// The addresses of one execution of an instruction.
pub(super) struct Addresses {
    pub lanes: u64,
    /// For a buffer, the index in the high dword and the offset in the low one.
    values: [u64; LANES],
    offset: i64,
    mapping: Mapping,
}

enum Mapping {
    Global,
    Lds,
    Private,
    Flat,
    Hosted,
    Buffer(Resource),
}

impl Decoder<'_> {
    /// `size` is that of one lane's access.
    pub(super) fn addressing(&self, space: Space, size: u32) -> Decoded<Addressing> {
        let (address, base, flags) =
            (self.position(Role::Addr), self.position(Role::Base), self.inst.mods.flags);
        let (scalar, resource) = match space {
            Space::Buffer => {
                (self.scalar(self.position(Role::Offset), 1)?, Some(self.scalar_register(base, 4)?))
            }
            Space::Scratch => (self.scalar(base, 1)?, None),
            _ => (self.scalar(base, 2)?, None),
        };
        let dwords = match (space, scalar) {
            (Space::Global | Space::Flat, ScalarSource::Constant(_)) => 2,
            (Space::Buffer, _) if flags.contains(Flags::IDXEN | Flags::OFFEN) => 2,
            _ => 1,
        };
        let vector = self.is_vector(address).then(|| self.vector(address, dwords)).transpose()?;
        let scale = if flags.contains(Flags::SCALE_OFFSET) { size } else { 1 };
        Ok(Addressing {
            space,
            vector,
            scale,
            lane_stride: 0,
            scalar,
            resource,
            offset: self.inst.mods.offset,
            flags,
            alignment: self.alignment(space, size).into(),
        })
    }

    /// Outside unaligned mode, hardware ignores the low bits of an address (RDNA3 guide, 3.3.3).
    fn alignment(&self, space: Space, size: u32) -> u32 {
        let is_plain = matches!(self.inst.opcode, Opcode::Load(_) | Opcode::Store(_) | Opcode::LdsPair(_));
        let has_erratum = self.machine.suffers(Errata::MISALIGNED_LDS)
            && size > 4
            && self.module.kernels.first().is_some_and(|kernel| kernel.descriptor.workgroup_processor_mode);
        match space {
            _ if !is_plain || self.module.asm_region_of(self.index).is_some() => 1,
            Space::Lds if self.module.needs_alignment || has_erratum => size.next_power_of_two(),
            Space::Global | Space::Flat if self.module.needs_alignment => size.min(4),
            _ => 1,
        }
    }

    /// An LDS address that is M0 plus the offset.
    pub(super) fn m0_addressing(&self) -> Decoded<Addressing> {
        Ok(Addressing { scalar: ScalarSource::Register(Reg::M0), ..self.addressing(Space::Lds, 4)? })
    }
}

impl Addressing {
    /// Adds four times the lane's number, as the `addtid` forms do.
    pub fn by_lane(self) -> Self {
        Self { lane_stride: 4, ..self }
    }

    /// Reads the address operands of some lanes, all of which must be defined.
    pub fn resolve(&self, wave: &mut Wave, memory: &Memory, lanes: u64) -> Try<Addresses> {
        let mut addresses =
            Addresses { lanes, values: [0; LANES], offset: self.offset.into(), mapping: Mapping::Global };
        if lanes == 0 {
            return Ok(addresses);
        }
        wave.note_addressing(true);
        let scalar = self.scalar.read(wave)?;
        let scalar = self.scalar.require(if matches!(self.space, Space::Buffer | Space::Scratch) {
            scalar.low(32)
        } else {
            scalar
        })?;
        if let Some(operand) = self.vector {
            read_lanes(wave, operand, lanes, &mut addresses.values)?;
        }
        addresses.mapping = match (self.resource, self.space) {
            (Some(reg), _) => Mapping::Buffer(Resource::read(wave, reg, scalar as u32, self.flags)?),
            (_, Space::Lds) => Mapping::Lds,
            (_, Space::Scratch) if memory.is_hosted() => Mapping::Private,
            (_, Space::Scratch) => check_flat_scratch(wave).map(|()| Mapping::Private)?,
            (_, Space::Flat) if memory.is_hosted() => Mapping::Hosted,
            (_, Space::Flat) => Mapping::Flat,
            _ => Mapping::Global,
        };
        wave.note_addressing(false);
        let is_wide = self.vector.is_some_and(|operand| operand.reg.dwords == 2);
        if self.resource.is_some() {
            let flags = self.flags;
            addresses
                .map(|_, value| if flags.contains(Flags::IDXEN) { value.rotate_left(32) } else { value });
        } else if !is_wide {
            let is_signed = wave.machine.has(Features::GLOBAL_SCRATCH);
            addresses.map(|lane, value| {
                let value = if is_signed { value as i32 as u64 } else { value };
                scalar
                    .wrapping_add(value.wrapping_mul(self.scale.into()))
                    .wrapping_add(lane * u64::from(self.lane_stride))
            });
        }
        if self.alignment > 1 && !memory.is_hosted() {
            let address = |lane: usize| addresses.values[lane].wrapping_add_signed(addresses.offset);
            if let Some(lane) = lanes_of(lanes).find(|&lane| !address(lane).is_multiple_of(self.alignment)) {
                let message =
                    format!("the access at {:#x} is not aligned to {} bytes", address(lane), self.alignment);
                return Err(Fault::breaking(Rule::MisalignedAccess, message).in_lane(lane));
            }
        }
        Ok(addresses)
    }

    /// Whether every lane has the same address.
    pub fn is_uniform(&self) -> bool {
        self.vector.is_none() && self.lane_stride == 0
    }
}

/// Reads a register or a pair that must be defined in some lanes.
pub(super) fn read_lanes(
    wave: &mut Wave,
    operand: VectorOperand,
    lanes: u64,
    values: &mut [u64; LANES],
) -> Try {
    let slots = wave.readable(operand)?;
    let registers = &wave.vectors[slots.clone()];
    if let Some(lane) =
        lanes_of(registers.iter().fold(0, |all, register| all | register.tainted()) & lanes).next()
    {
        return Err(undefined_use(wave.resolve(operand), wave.lane_value(&slots, lane)).in_lane(lane));
    }
    for (register, shift) in registers.iter().zip([0, 32]) {
        for (value, &bits) in values.iter_mut().zip(&register.bits) {
            *value |= u64::from(bits) << shift;
        }
    }
    Ok(())
}

/// Where hardware does not set FLAT_SCRATCH, the kernel must have pointed it at the wave's stack.
fn check_flat_scratch(wave: &mut Wave) -> Try {
    if wave.machine.has(Features::ARCHITECTED_FLAT_SCRATCH) {
        return Ok(());
    }
    let source = ScalarSource::Register(Reg::FLAT_SCRATCH);
    match source.require(source.read(wave)?)? == STACKS_ADDRESS + stack_offset(wave) {
        true => Ok(()),
        false => {
            Err(Fault::breaking(Rule::FlatScratchNotSet, "flat_scratch does not point at the wave's stack"))
        }
    }
}

impl Addresses {
    fn map(&mut self, function: impl Fn(u64, u64) -> u64) {
        for (lane, value) in (0..).zip(&mut self.values) {
            *value = function(lane, *value);
        }
    }

    /// If every lane's `size` bytes are in one buffer that needs no closer look, its contents and each
    /// lane's offset.
    pub fn in_one_buffer<'m>(
        &self,
        memory: &'m mut Memory,
        size: usize,
    ) -> Option<(&'m mut [u8], [u32; LANES])> {
        let first = lanes_of(self.lanes)
            .next()
            .filter(|_| matches!(self.mapping, Mapping::Global | Mapping::Flat))?;
        let (base, bytes) = memory.plain_buffer(self.values[first].wrapping_add_signed(self.offset))?;
        let last = u32::try_from(bytes.len().checked_sub(size)?).ok()?;
        vectorised(
            #[inline(always)]
            move || {
                let (mut offsets, mut outside) = ([0; LANES], 0);
                for (lane, (narrow, value)) in offsets.iter_mut().zip(&self.values).enumerate() {
                    let offset = value.wrapping_add_signed(self.offset).wrapping_sub(base);
                    *narrow = offset as u32;
                    outside |= u64::from(offset > last.into()) << lane;
                }
                (outside & self.lanes == 0).then_some((bytes, offsets))
            },
        )
    }

    /// The largest piece of an access that has one place. Buffers check each dword's range apart.
    pub fn piece_size(&self) -> u32 {
        if matches!(self.mapping, Mapping::Buffer(_)) { 4 } else { 16 }
    }

    /// The place of `size` bytes that start `skip` bytes into a lane's access.
    #[inline(always)]
    pub fn place(&self, wave: &mut Wave, lane: usize, skip: u32, size: u32) -> Try<Place> {
        let (base, offset) = (self.values[lane], self.offset + i64::from(skip));
        let address = base.wrapping_add_signed(offset);
        Ok(match &self.mapping {
            Mapping::Global => Place::Global(address),
            Mapping::Lds => Place::Lds(address as u32),
            Mapping::Private => Place::Private(address as u32),
            Mapping::Hosted => Place::Hosted(address),
            Mapping::Buffer(resource) => resource.place(lane, (base >> 32) as u32, base as u32, offset, size),
            Mapping::Flat if wave.machine.has(Features::GLOBAL_SCRATCH) => {
                shared_scratch_place(wave, lane, address)?
            }
            // Older targets pick the aperture before they add the offset.
            Mapping::Flat => match base & !low_bits(32) {
                SHARED_APERTURE => Place::Lds(address as u32),
                PRIVATE_APERTURE => check_flat_scratch(wave).map(|()| Place::Private(address as u32))?,
                _ => Place::Global(address),
            },
        })
    }
}

/// On CDNA5 a flat address in the private aperture also says whose stack it is in.
fn shared_scratch_place(wave: &Wave, lane: usize, address: u64) -> Try<Place> {
    if address & !low_bits(32) == SHARED_APERTURE {
        return Ok(Place::Lds(address as u32));
    } else if address >> 58 != PRIVATE_APERTURE >> 58 {
        return Ok(Place::Global(address));
    }
    let offset = address.wrapping_sub(flat_scratch_base(wave) + ((lane as u64) << 52));
    i32::try_from(offset as i64).map(|offset| Place::Private(offset as u32)).map_err(|_| {
        Fault::breaking(
            Rule::OtherLanesStack,
            format_args!("flat address {address:#x} is not in this lane's stack"),
        )
    })
}

/// Whether a target's stores count towards the same wait counter as its loads.
pub(super) fn counts_stores(wave: &Wave) -> bool {
    !wave.machine.has(Features::STORE_COUNTER)
}
