//! The objects that a launch can reach.

pub(crate) mod address;
mod history;
mod object;

use std::ops::{Index, IndexMut, Range};

use wavecheck_launch::{Launch, Origin, Space};

use self::address::Window;
pub(crate) use self::history::{Clock, History, Race, Stamp};
pub(crate) use self::object::Contents;
use crate::Undef;
use crate::code::Code;
use crate::promise::Permission;
use crate::stop::Fault;
use crate::value::lanes;

/// The most that the allocas of one workgroup may take together.
const MAX_STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    /// Whether the kernel promises to read only those bytes of it that it has written.
    pub is_write_only: bool,
    /// The bytes that a load has taken to be constant. Those past its end are not.
    pub invariant: Vec<bool>,
    /// The lanes in which its lifetime has ended.
    pub dead: u64,
    /// The number of the launch's buffer or region that it is.
    pub output: Option<usize>,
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
    pub fn set_alive(&mut self, mask: u64, alive: bool, undef: Undef) {
        self.dead = if alive { self.dead & !mask } else { self.dead | mask };
        for lane in lanes(mask) {
            self.contents.unset(self.start(lane)..self.start(lane) + self.size, undef);
        }
    }

    fn reset(&mut self, size: usize, copies: usize, undef: Undef) {
        self.contents.reset(size * copies, undef);
        self.history.clear();
        self.invariant.clear();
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
    /// One for each argument and region, empty unless it is memory; then statics, LDS and allocas.
    objects: Vec<Object>,
    /// The object of each argument and region. A variable's is among the statics.
    outputs: Vec<ObjectId>,
    statics: Range<usize>,
    /// The regions below 4 GiB, each after its address.
    low: Vec<(u64, ObjectId)>,
    /// The object in each window of LDS.
    locals: Vec<ObjectId>,
    /// One for each of `locals` that is not a region.
    lds: Vec<LdsVariable>,
    undef: Undef,
    /// Allocas that have been popped, kept for their allocations.
    spare: Vec<ObjectId>,
    stack_bytes: usize,
}

impl Memory {
    /// `runtime` holds the first [`Window::RUNTIME_STATICS`] statics.
    pub fn new(code: &Code, launch: &Launch, runtime: [Contents; Window::RUNTIME_STATICS]) -> Self {
        let count = launch.args.len() + launch.regions.len();
        let mut objects = Vec::from_iter(std::iter::repeat_with(Object::default).take(count));
        for (number, bytes) in launch.buffers() {
            objects[number] = Object::new(Contents::exact(bytes.into()), Sharing::Shared);
        }
        for (object, permission) in objects.iter_mut().zip(&code.permissions) {
            object.is_write_only = !permission.contains(Permission::READ);
            if !permission.contains(Permission::WRITE) {
                object.sharing = Sharing::ReadOnly;
            }
        }
        objects.extend(runtime.map(|contents| Object::new(contents, Sharing::ReadOnly)));
        objects.extend(code.statics.iter().map(|it| Object::new(it.contents.clone(), it.sharing)));
        let statics = count..objects.len();

        let dynamic_lds = LdsVariable { size: launch.lds as usize, is_poison: false };
        let lds = Vec::from_iter(std::iter::once(dynamic_lds).chain(code.lds.iter().copied()));
        objects.extend(lds.iter().map(|_| Object::default()));
        let ids = |range: Range<usize>| Vec::from_iter(range.map(|index| ObjectId(index as u32)));
        let (mut outputs, mut locals) = (ids(0..count), ids(statics.end..objects.len()));
        for (number, region) in launch.numbered_regions() {
            match (region.space, &region.origin) {
                (Space::Lds, _) => locals.push(outputs[number]),
                (Space::Stack, _) => {
                    let object = &mut objects[number];
                    (object.sharing, object.size) =
                        (Sharing::PerLane, object.size / launch.block_size() as usize);
                }
                (Space::Global, Origin::Variable(name)) => {
                    let index = code.statics.iter().position(|it| it.name == *name);
                    let index = index.map_or(number, |index| count + Window::RUNTIME_STATICS + index);
                    outputs[number] = ObjectId(index as u32);
                }
                (Space::Global | Space::Constant32, _) => {}
            }
        }
        launch.buffers().for_each(|(number, _)| objects[outputs[number].0 as usize].output = Some(number));
        let low =
            (0..count).filter_map(|number| Some((launch.low_address(number)?, outputs[number]))).collect();
        Self {
            objects,
            outputs,
            statics,
            low,
            locals,
            lds,
            undef: code.undef,
            spare: Vec::new(),
            stack_bytes: 0,
        }
    }

    /// The address that the interpreter gives a region in LDS or on the stack.
    pub fn place(code: &Code, launch: &Launch, number: usize) -> u32 {
        let space = launch.region(number).map(|region| region.space);
        let earlier =
            launch.numbered_regions().filter(|(other, it)| *other < number && Some(it.space) == space);
        match space {
            Some(Space::Lds) => Window::Local(1 + code.lds.len() + earlier.count()).base() as u32,
            _ => Window::Private(earlier.count()).base() as u32,
        }
    }

    /// The allocas that a wave starts with: the regions on its caller's stack.
    pub fn callers_stack(&self) -> Vec<ObjectId> {
        self.outputs.iter().copied().filter(|&id| self[id].sharing == Sharing::PerLane).collect()
    }

    /// Gives the next workgroup uninitialised LDS.
    pub fn reset_lds(&mut self) {
        for (id, variable) in self.locals.iter().zip(&self.lds) {
            let object = &mut self.objects[id.0 as usize];
            object.reset(variable.size, 1, self.undef);
            if variable.is_poison && self.undef == Undef::Open {
                object.contents.poison(0..variable.size);
            }
        }
    }

    /// The object whose window holds a flat address, and the offset into it. `stack` lists the
    /// wave's allocas.
    pub fn find(&self, flat: u64, stack: &[ObjectId]) -> Option<(ObjectId, u64)> {
        let Some((window, offset)) = address::window(flat) else {
            let is_inside =
                |&&(start, id): &&(u64, ObjectId)| flat.wrapping_sub(start) <= self[id].size as u64;
            return self.low.iter().find(is_inside).map(|&(start, id)| (id, flat - start));
        };
        let index = match window {
            Window::Buffer(arg) => (0..self.statics.start).nth(arg)?,
            Window::Static(index) => self.statics.clone().nth(index)?,
            Window::Local(index) => return Some((*self.locals.get(index)?, offset)),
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
        self.objects[id.0 as usize].reset(size as usize, lanes, self.undef);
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

    /// The launch's buffer or region with this number.
    pub fn output(&self, number: usize) -> &Object {
        &self[self.outputs[number]]
    }

    pub fn take_output(&mut self, number: usize) -> Contents {
        std::mem::take(&mut self.objects[self.outputs[number].0 as usize].contents)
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
