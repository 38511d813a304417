//! The objects that a launch can reach.

pub(crate) mod address;
mod history;
mod object;

use std::ops::{Index, IndexMut, Range};

use wavecheck_launch::{Arg, ExpectedBuffer};

use self::address::Window;
pub(crate) use self::history::{Clock, History, Race, Stamp};
pub(crate) use self::object::Contents;
use crate::stop::Fault;
use crate::value::lanes;

/// The most that the allocas of one workgroup may take together.
const MAX_STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ObjectId(u32);

#[derive(Debug, Default)]
pub(crate) struct Object {
    pub contents: Contents,
    /// The most that one lane sees.
    pub size: usize,
    /// What each lane sees of an alloca whose size is divergent. Otherwise empty.
    pub lane_sizes: Vec<usize>,
    pub sharing: Sharing,
    pub history: History,
    /// The lanes in which its lifetime has ended.
    pub dead: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Sharing {
    #[default]
    Shared,
    ReadOnly,
    /// Each lane has a copy, one after the other in the contents.
    PerLane,
}

impl Object {
    pub fn new(contents: Contents, sharing: Sharing) -> Self {
        Self { size: contents.bytes.len(), contents, sharing, ..Self::default() }
    }

    /// Where a lane's copy starts in the contents.
    #[inline]
    pub fn start(&self, lane: usize) -> usize {
        if self.sharing == Sharing::PerLane { lane * self.size } else { 0 }
    }

    pub fn size_in(&self, lane: usize) -> usize {
        self.lane_sizes.get(lane).copied().unwrap_or(self.size)
    }

    /// Whether every lane may access the same offsets.
    pub fn has_uniform_bounds(&self) -> bool {
        self.dead == 0 && self.lane_sizes.is_empty()
    }

    /// Starts or ends the lifetime of an alloca. Either way its contents are lost.
    pub fn set_alive(&mut self, mask: u64, alive: bool) {
        self.dead = if alive { self.dead & !mask } else { self.dead | mask };
        for lane in lanes(mask) {
            self.contents.forget(self.start(lane)..self.start(lane) + self.size);
        }
    }

    fn reset(&mut self, size: usize, copies: usize) {
        self.contents.reset(size * copies);
        self.history.clear();
        self.lane_sizes.clear();
        (self.size, self.dead) = (size, 0);
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LdsVariable {
    pub size: usize,
    /// Whether its initializer is `poison` rather than `undef`.
    pub is_poison: bool,
}

#[derive(Debug)]
pub(crate) struct Memory {
    /// One for each argument, empty unless it is a buffer; then statics, LDS and allocas.
    objects: Vec<Object>,
    statics: Range<usize>,
    locals: Range<usize>,
    /// One for each of `locals`.
    lds: Vec<LdsVariable>,
    /// Allocas that have been popped, kept for their allocations.
    spare: Vec<ObjectId>,
    stack_bytes: usize,
}

impl Memory {
    pub fn new(
        args: &[Arg],
        read_only: &[usize],
        statics: impl Iterator<Item = Object>,
        lds: Vec<LdsVariable>,
    ) -> Self {
        let buffer = |arg: &Arg| match arg {
            Arg::Buffer(bytes) => Object::new(Contents::exact(bytes.clone()), Sharing::Shared),
            Arg::Value(_) | Arg::Null => Object::default(),
        };
        let mut objects: Vec<_> = args.iter().map(buffer).chain(statics).collect();
        read_only.iter().for_each(|&arg| objects[arg].sharing = Sharing::ReadOnly);
        let statics = args.len()..objects.len();
        objects.extend(lds.iter().map(|_| Object::default()));
        Self { locals: statics.end..objects.len(), objects, statics, lds, spare: Vec::new(), stack_bytes: 0 }
    }

    /// Gives the next workgroup uninitialised LDS.
    pub fn reset_lds(&mut self) {
        for (object, variable) in self.objects[self.locals.clone()].iter_mut().zip(&self.lds) {
            object.reset(variable.size, 1);
            if variable.is_poison {
                object.contents.poison(0..variable.size);
            }
        }
    }

    /// The object whose window holds a flat address, and the offset into it. `stack` lists the
    /// wave's allocas.
    pub fn find(&self, flat: u64, stack: &[ObjectId]) -> Option<(ObjectId, u64)> {
        let (window, offset) = address::window(flat)?;
        let index = match window {
            Window::Buffer(arg) => (0..self.statics.start).nth(arg)?,
            Window::Static(index) => self.statics.clone().nth(index)?,
            Window::Local(index) => self.locals.clone().nth(index)?,
            Window::Private(index) => return Some((*stack.get(index)?, offset)),
            Window::Function(_) => return None,
        };
        Some((ObjectId(index as u32), offset))
    }

    /// Pushes an alloca of `size` bytes for each of `lanes` lanes, and returns its address.
    pub fn push(&mut self, stack: &mut Vec<ObjectId>, size: u128, lanes: usize) -> Result<u64, Fault> {
        if size >= address::PRIVATE_WINDOW.into()
            || stack.len() == address::MAX_PRIVATE_OBJECTS
            || self.stack_bytes > MAX_STACK_BYTES
        {
            return Err(Fault::Exhausted("the stack is too large".into()));
        }
        let id = self.spare.pop().unwrap_or_else(|| {
            self.objects.push(Object { sharing: Sharing::PerLane, ..Object::default() });
            ObjectId(self.objects.len() as u32 - 1)
        });
        self[id].reset(size as usize, lanes);
        self.stack_bytes += self[id].contents.bytes.len();
        stack.push(id);
        Ok(Window::Private(stack.len() - 1).base())
    }

    /// Pops all but `depth` allocas.
    pub fn pop_to(&mut self, stack: &mut Vec<ObjectId>, depth: usize) {
        for id in stack.drain(depth.min(stack.len())..).rev() {
            self.stack_bytes -= self[id].contents.bytes.len();
            self.spare.push(id);
        }
    }

    pub fn into_buffers(self, args: &[Arg]) -> Vec<ExpectedBuffer> {
        let buffers = self.objects.into_iter().zip(args).enumerate();
        let buffers =
            buffers.filter(|(_, (_, arg))| matches!(arg, Arg::Buffer(_))).map(|(arg, (object, _))| {
                let (bytes, open) = object.contents.into_bytes_and_open_bits();
                ExpectedBuffer { arg, bytes, open }
            });
        buffers.collect()
    }
}

impl Index<ObjectId> for Memory {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }
}

impl IndexMut<ObjectId> for Memory {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }
}
