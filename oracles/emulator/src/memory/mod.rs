//! Everything outside a wave that its instructions can reach.

mod lds;
mod region;

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_findings::Rule;
use wavecheck_isa::Module;
use wavecheck_launch::{
    DISPATCH_ADDRESS, KERNARG_ADDRESS, Launch, Observed, ObservedBuffer, Origin, PinTrace, QUEUE_ADDRESS,
    QUEUE_BYTES, StoredByte, buffer_address, locate,
};

pub(crate) use lds::{Lds, MASKING_ADDRESSES, Write};
pub(crate) use region::{Data, Region};

use crate::inline::{self, Space};
use crate::stop::{Fault, Try};
use crate::wave::Wave;
use crate::word::Word;

/// Where the memory behind the stacks lies. Adding a wave's offset to it carries into the high dword.
pub(crate) const STACKS_ADDRESS: u64 = 0x4000_0000_0000 - 256;
/// The distance between the memory behind the stacks of a workgroup's waves.
const STACK_STRIDE: u64 = 1 << 26;
/// The most stack that a lane can have.
pub(crate) const MAX_STACK_BYTES: u32 = (STACK_STRIDE / 64) as u32;

/// Where one lane's access goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Global(u64),
    Lds(u32),
    Private(u32),
    /// A flat address in an inline-asm body, which only the host can resolve.
    Hosted(u64),
    /// Out of a buffer's range: loads give zero, and stores are dropped.
    Nowhere,
}

#[derive(Default)]
pub(crate) struct Memory<'a> {
    /// By the number of the argument or region. Those that are not memory, and variables, are empty.
    buffers: Vec<Region>,
    /// The address of each of those. A variable that the assembly lacks has none.
    addresses: Vec<Option<u64>>,
    kernarg: Region,
    dispatch: Region,
    /// The program's data sections and the launch's memory below 4 GiB, each with its address.
    segments: Vec<(u64, Region)>,
    pub lds: Lds,
    pub barriers: Barriers,
    /// Stands in for all of the above while an inline-asm body runs.
    host: Option<&'a mut dyn inline::Memory>,
    /// The line of the instruction being run.
    pub line: u32,
    /// A global address, and the lane whose store has just covered it.
    pub watched: Option<u64>,
    pub watch_hit: Option<usize>,
    /// Addresses, each with a value that has yet to be stored there.
    sought: FxHashSet<(u64, u8)>,
    pub has_returned: bool,
    pub pins: PinTrace,
}

/// The state of a workgroup's barriers.
#[derive(Default)]
pub(crate) struct Barriers {
    pub waves: u32,
    /// The most that any wave has signalled.
    pub signalled: u32,
    /// How many signals complete each named barrier.
    pub members: [u32; 32],
    /// See [`crate::Options::barriers_are_for_all`].
    pub are_for_all: bool,
}

/// What a wave adds to the launch's scratch address to reach the memory behind its own stack.
pub(crate) fn stack_offset(wave: &Wave) -> u64 {
    u64::from(wave.number + 1) * STACK_STRIDE
}

/// The address of one of a launch's buffers or regions.
pub(crate) fn address_of(module: &Module, launch: &Launch, number: usize) -> Option<u64> {
    match launch.region(number).map(|region| &region.origin) {
        Some(Origin::Variable(name)) => module.variable(name),
        _ => launch.low_address(number).or(Some(buffer_address(number))),
    }
}

impl<'a> Memory<'a> {
    pub fn new(launch: &Launch, kernarg: Region, dispatch: Region, module: &Module) -> Self {
        let count = launch.args.len() + launch.regions.len();
        let addresses = Vec::from_iter((0..count).map(|number| address_of(module, launch, number)));
        let mut buffers = vec![Region::default(); count];
        for (number, bytes) in launch.buffers().filter(|&(it, _)| addresses[it] == Some(buffer_address(it))) {
            buffers[number] = Region::defined(bytes);
        }
        let low = launch.buffers().filter_map(|(number, bytes)| Some((launch.low_address(number)?, bytes)));
        let segments = module.segments.iter().map(|it| (it.address, &it.bytes[..])).chain(low);
        let segments = segments.map(|(address, bytes)| (address, Region::defined(bytes)));
        // The queue can be read, but only the runtime knows what it holds.
        let segments = segments.chain([(QUEUE_ADDRESS, Region::undefined(QUEUE_BYTES))]).collect();
        Self { buffers, addresses, kernarg, dispatch, segments, ..Self::default() }
    }

    /// Adds memory that the runtime provides, unless an earlier wave has.
    pub fn map(&mut self, address: u64, region: Region) {
        if self.segments.iter().all(|(other, _)| *other != address) {
            self.segments.push((address, region));
        }
    }

    /// Writes up to a dword of a lane's outputs. What the IR never writes has no place there.
    pub fn output(&mut self, wave: &mut Wave, lane: usize, bytes: Range<usize>, value: Word) -> Try {
        let Some((first, size)) = wave.outputs.filter(|&(_, size)| bytes.end <= size) else { return Ok(()) };
        let place = Place::Global(first + (lane * size + bytes.start) as u64);
        self.store(wave, lane, place, bytes.len() as u32, value.into(), Write::Plain)
    }

    /// Looks out for stores of these bytes.
    pub fn seek(&mut self, bytes: &[StoredByte]) {
        self.sought = bytes.iter().filter_map(|byte| self.key(byte)).collect();
    }

    fn key(&self, byte: &StoredByte) -> Option<(u64, u8)> {
        Some((self.addresses[byte.arg]? + byte.offset as u64, byte.value))
    }

    pub fn copy_to_lds(&mut self, number: usize, start: u32) {
        self.lds.contents().copy_from(start as usize, &self.buffers[number], 0, self.buffers[number].len());
    }

    pub fn copy_from_lds(&mut self, number: usize, start: u32) {
        let size = self.buffers[number].len();
        self.buffers[number].copy_from(0, self.lds.contents(), start as usize, size);
    }

    pub fn hosted(host: &'a mut dyn inline::Memory) -> Self {
        Self { host: Some(host), ..Self::default() }
    }

    pub fn is_hosted(&self) -> bool {
        self.host.is_some()
    }

    pub fn kernarg(&self) -> &Region {
        &self.kernarg
    }

    pub fn into_observed(mut self, launch: &Launch, sought: &[StoredByte]) -> Observed {
        let is_missing = |byte: &&StoredByte| self.key(byte).is_some_and(|key| self.sought.contains(&key));
        let never_stored = sought.iter().filter(is_missing).copied().collect();
        let buffers = launch.buffers().map(|(arg, initial)| {
            let mut contents = std::mem::take(&mut self.buffers[arg]);
            if let Some(variable) = self.addresses[arg].filter(|&address| address != buffer_address(arg))
                && let Ok((segment, offset)) = self.global(variable, initial.len() as u32)
            {
                contents = Region::defined(initial);
                contents.copy_from(0, segment, offset, initial.len());
            }
            ObservedBuffer { arg, bytes: contents.bytes, undefined: contents.undefined }
        });
        Observed { buffers: buffers.collect(), never_stored, returned: self.has_returned, pins: self.pins }
    }

    /// A load need only start in bounds, since compilers widen loads. The rest is then undefined.
    #[inline]
    pub fn load(&mut self, wave: &mut Wave, lane: usize, place: Place, size: u32) -> Try<Data> {
        match place {
            Place::Nowhere => Ok(Data::default()),
            _ if self.host.is_some() => self.ask_host(lane, place, size, None),
            Place::Global(address) | Place::Hosted(address) => {
                self.global(address, 1).map(|(region, offset)| region.load(offset, size))
            }
            Place::Lds(address) => self.lds.load(wave, self.line, address, size),
            Place::Private(offset) => wave.load_private(lane, offset, size),
        }
    }

    /// Loads a later part of an access that starts at `start`.
    pub fn load_part(&mut self, start: u64, offset: u32, size: u32) -> Try<Data> {
        match self.host {
            Some(_) => self.ask_host(0, Place::Global(start.wrapping_add(offset.into())), size, None),
            None => self.global(start, 1).map(|(region, start)| region.load(start + offset as usize, size)),
        }
    }

    #[inline]
    pub fn store(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Place,
        size: u32,
        data: Data,
        how: Write,
    ) -> Try {
        match place {
            Place::Nowhere => Ok(()),
            _ if self.host.is_some() => self.ask_host(lane, place, size, Some(data)).map(drop),
            Place::Global(address) | Place::Hosted(address) => {
                if self.watched.is_some_and(|watched| watched.wrapping_sub(address) < size.into()) {
                    self.watch_hit = Some(lane);
                }
                if !self.sought.is_empty() {
                    self.cross_off(address, size, data);
                }
                self.global(address, size).map(|(region, offset)| region.store(offset, size, data))
            }
            Place::Lds(address) => self.lds.store(wave, self.line, address, size, data, how),
            Place::Private(offset) => wave.store_private(lane, offset, size, data),
        }
    }

    #[cold]
    fn cross_off(&mut self, address: u64, size: u32, data: Data) {
        for (offset, value) in (0..size.into()).zip(data.bits.to_le_bytes()) {
            self.sought.remove(&(address.wrapping_add(offset), value));
        }
    }

    /// The address and contents of the buffer that an address is in, if all its bits are defined and
    /// no store is being watched for.
    pub fn plain_buffer(&mut self, address: u64) -> Option<(u64, &mut [u8])> {
        let (arg, _) = locate(address).filter(|_| self.watched.is_none() && self.sought.is_empty())?;
        let region = self.buffers.get_mut(arg).filter(|region| region.undefined.is_empty())?;
        Some((buffer_address(arg), &mut region.bytes))
    }

    /// The region that holds `size` bytes at `address`, and their offset in it.
    #[inline(always)]
    fn global(&mut self, address: u64, size: u32) -> Try<(&mut Region, usize)> {
        let buffer_count = self.buffers.len();
        let (region, base) = match locate(address) {
            Some((arg, _)) if arg < buffer_count => (&mut self.buffers[arg], buffer_address(arg)),
            _ if (DISPATCH_ADDRESS..QUEUE_ADDRESS).contains(&address) => {
                (&mut self.dispatch, DISPATCH_ADDRESS)
            }
            _ if (KERNARG_ADDRESS..DISPATCH_ADDRESS).contains(&address) => {
                (&mut self.kernarg, KERNARG_ADDRESS)
            }
            _ => match self
                .segments
                .iter_mut()
                .find(|(base, it)| address.wrapping_sub(*base) < it.len() as u64)
            {
                Some((base, region)) => (region, *base),
                None => return Err(outside_every_buffer(address, buffer_count)),
            },
        };
        let offset = address.wrapping_sub(base);
        match offset.saturating_add(size.into()) <= region.len() as u64 {
            true => Ok((region, offset as usize)),
            false => Err(outside_every_buffer(address, buffer_count)),
        }
    }

    #[cold]
    fn ask_host(&mut self, lane: usize, place: Place, size: u32, store: Option<Data>) -> Try<Data> {
        let (space, address) = match place {
            Place::Global(address) => (Space::Global, address),
            Place::Hosted(address) => (Space::Flat, address),
            Place::Lds(address) => (Space::Lds, address.into()),
            Place::Private(offset) => (Space::Private, offset.into()),
            Place::Nowhere => return Ok(Data::default()),
        };
        let (data, size) = (store.unwrap_or_default(), size as usize);
        let (mut bits, mut undefined) = (data.bits.to_le_bytes(), data.undefined.to_le_bytes());
        if let Some(host) = &mut self.host {
            match store {
                Some(_) => host.store(space, lane, address, &bits[..size], &undefined[..size]),
                None => host.load(space, lane, address, &mut bits[..size], &mut undefined[..size]),
            }
            .map_err(|message| Fault::breaking(Rule::AsmAccessRefused, message))?;
        }
        Ok(Data { bits: u128::from_le_bytes(bits), undefined: u128::from_le_bytes(undefined) })
    }
}

#[cold]
fn outside_every_buffer(address: u64, buffer_count: usize) -> Box<Fault> {
    let distances = (0..buffer_count).map(|arg| (address.wrapping_sub(buffer_address(arg)) as i64, arg));
    let nearest = distances.min_by_key(|(distance, _)| distance.unsigned_abs());
    let Some((offset, arg)) = nearest.filter(|(distance, _)| distance.unsigned_abs() <= 1 << 33) else {
        return Fault::breaking(
            Rule::WildAddress,
            format_args!("address {address:#x} is outside every buffer"),
        );
    };
    let rule = if offset < 0 { Rule::NegativeBufferOffset } else { Rule::BufferOutOfRange };
    Fault::breaking(rule, format_args!("offset {offset} is outside the buffer of argument {arg}"))
}
