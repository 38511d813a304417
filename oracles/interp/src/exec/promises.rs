//! Holds each access to what the running functions have [promised](crate::promise) about memory.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Dispatch, Wave};
use crate::code::Slot;
use crate::memory::address::{self, Window};
use crate::memory::{ObjectId, Sharing};
use crate::promise::{Claim, Contract, Fact, Permission, Root};
use crate::stop::{Fault, undefined};
use crate::value::{Scalar, Space, lanes, ones};

/// An access is checked once for each call under way. Past this many calls, each check counts as a step, so that
/// endless recursion ends in good time.
const FREE_CALLS: usize = 8;

/// A contract that is in force for one call.
pub(super) struct Watch {
    contract: usize,
    /// How many calls were under way, with this one, and how many allocas are older than it.
    call_depth: usize,
    stack_depth: usize,
    pointers: Vec<Pointee>,
    /// The bytes that each lane has written, if the contract depends on that.
    written: FxHashSet<Byte>,
    /// How each lane has accessed each byte, where that matters to aliasing, and whether it wrote.
    ways: FxHashMap<Byte, SmallVec<[(Way, bool); 2]>>,
}

/// A lane, an object and an offset into its contents.
type Byte = (usize, ObjectId, usize);

/// Where an argument points in one lane.
struct Pointee {
    lane: usize,
    parameter: usize,
    object: ObjectId,
    offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// Through this `noalias` parameter, or else surely through none of them.
    Through(Option<usize>),
    InScopes(u32),
}

/// One lane's access.
struct Touch {
    lane: usize,
    object: ObjectId,
    range: Range<usize>,
    writes: bool,
}

impl Touch {
    fn bytes(&self) -> impl Iterator<Item = Byte> {
        self.range.clone().map(|offset| (self.lane, self.object, offset))
    }
}

impl Watch {
    fn pointees(&self, lane: usize) -> &[Pointee] {
        let start = self.pointers.partition_point(|it| it.lane < lane);
        &self.pointers[start..self.pointers.partition_point(|it| it.lane <= lane)]
    }

    /// The bytes that a lane must write before it reads them.
    fn to_initialize(
        &self,
        contract: &Contract,
        lane: usize,
    ) -> impl Iterator<Item = (ObjectId, Range<i64>)> {
        self.pointees(lane).iter().flat_map(|it| {
            let ranges = contract.parameters[it.parameter].initializes.iter();
            ranges.map(|range| {
                (it.object, it.offset.saturating_add(range.start)..it.offset.saturating_add(range.end))
            })
        })
    }

    /// Records an access, and says whether it conflicts with an earlier one that went a `disjoint` way.
    fn aliases(&mut self, touch: &Touch, way: Way, disjoint: impl Fn(Way) -> bool) -> bool {
        touch.bytes().any(|byte| {
            let ways = self.ways.entry(byte).or_default();
            if !ways.contains(&(way, touch.writes)) {
                ways.push((way, touch.writes));
            }
            ways.iter().any(|&(other, wrote)| (wrote || touch.writes) && disjoint(other))
        })
    }
}

impl Dispatch<'_> {
    /// Puts a contract in force until the running call returns.
    pub(super) fn enter_contract(&mut self, wave: &Wave, contract: usize) {
        let mut pointers = Vec::new();
        for lane in lanes(wave.registers.exec()) {
            for (parameter, promised) in self.code.contracts[contract].parameters.iter().enumerate() {
                let found = promised
                    .pointers
                    .iter()
                    .filter_map(|&slot| self.memory.find(flat(wave, slot, lane), &wave.stack));
                pointers.extend(found.map(|(object, offset)| {
                    let offset = self.memory[object].start(lane) as i64 + offset as i64;
                    Pointee { lane, parameter, object, offset }
                }));
            }
        }
        let (call_depth, stack_depth) = wave.control.depths();
        let (written, ways) = Default::default();
        self.watches.push(Watch { contract, call_depth, stack_depth, pointers, written, ways });
    }

    /// Ends the contracts of calls that have returned.
    pub(super) fn leave_contracts(&mut self, call_depth: usize) {
        self.watches.truncate(self.watches.partition_point(|watch| watch.call_depth <= call_depth));
    }

    /// Starts new instances of the running function's alias scopes.
    pub(super) fn renew_scopes(&mut self, wave: &Wave) {
        for watch in self.watches.iter_mut().filter(|it| it.call_depth == wave.control.depths().0) {
            watch.ways.values_mut().for_each(|ways| ways.retain(|(way, _)| matches!(way, Way::Through(_))));
            watch.ways.retain(|_, ways| !ways.is_empty());
        }
    }

    /// Checks the active lanes as they return.
    pub(super) fn check_initialized(&self, wave: &Wave) -> Result<(), Fault> {
        for watch in self.watches.iter().rev().take_while(|it| it.call_depth == wave.control.depths().0) {
            for lane in lanes(wave.registers.exec()) {
                for (object, mut range) in watch.to_initialize(&self.code.contracts[watch.contract], lane) {
                    if !range.all(|offset| watch.written.contains(&(lane, object, offset as usize))) {
                        return undefined("a function does not write what its `initializes` promises");
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_may_synchronize(&self) -> Result<(), Fault> {
        match self.watches.iter().any(|watch| self.code.contracts[watch.contract].is_nosync) {
            true => undefined("a `nosync` function reaches a barrier"),
            false => Ok(()),
        }
    }

    /// Checks an access by one lane, or else by the active lanes together.
    #[inline(always)]
    pub(super) fn check_promises(
        &mut self,
        wave: &Wave,
        object: ObjectId,
        range: Range<usize>,
        lane: Option<usize>,
        writes: bool,
    ) -> Result<(), Fault> {
        let it = &self.memory[object];
        if self.watches.is_empty() && if writes { it.invariant.is_empty() } else { !it.is_write_only } {
            return Ok(());
        }
        lanes(lane.map_or(wave.registers.exec(), |lane| 1 << lane)).try_for_each(|lane| {
            self.check_touch(wave, &Touch { lane, object, range: range.clone(), writes })
        })
    }

    #[inline(never)]
    fn check_touch(&mut self, wave: &Wave, touch: &Touch) -> Result<(), Fault> {
        let object = &mut self.memory[touch.object];
        let is_invariant = touch.range.clone().any(|offset| object.invariant.get(offset) == Some(&true));
        if touch.writes && is_invariant {
            return undefined("memory is written that a load takes to be constant");
        } else if !touch.writes && object.is_write_only && !object.history.was_written(touch.range.clone()) {
            return undefined("a kernel reads through a `writeonly` or `readnone` parameter");
        } else if is_invariant || object.sharing == Sharing::ReadOnly {
            // Reading what never changes is no effect, and LLVM leaves it out of the attributes that it infers.
            return Ok(());
        }
        // From the innermost call outwards, `root` is what the pointer is derived from in the function at `depth`.
        let sites = &self.code.provenance.sites;
        let site = sites.get(&(wave.control.pc - 1));
        let mut root = site.map(|it| if touch.writes { it.written } else { it.read }).unwrap_or_default();
        let mut depth = wave.control.depths().0;
        self.steps += depth.saturating_sub(FREE_CALLS) as u64;
        for index in (0..self.watches.len()).rev() {
            let outer = self.watches[index].call_depth;
            for call in wave.control.calls_between(outer..depth) {
                if let Root::Parameter(position) = root {
                    let argument = sites.get(&call).and_then(|site| site.arguments.get(position));
                    root = argument.copied().unwrap_or_default();
                }
            }
            depth = outer;
            self.check_contract(wave, index, root, touch)?;
        }
        Ok(())
    }

    fn check_contract(&mut self, wave: &Wave, index: usize, root: Root, touch: &Touch) -> Result<(), Fault> {
        let (provenance, watch) = (&self.code.provenance, &mut self.watches[index]);
        let contract = &self.code.contracts[watch.contract];
        let site = provenance
            .sites
            .get(&(wave.control.pc - 1))
            .filter(|_| watch.call_depth == wave.control.depths().0);
        if let Some(own) = site.and_then(|site| site.scopes).filter(|_| contract.has_scopes) {
            let disjoint = |way| matches!(way, Way::InScopes(other) if provenance.disjoint_scopes.contains(&(own, other)));
            if watch.aliases(touch, Way::InScopes(own), disjoint) {
                return undefined(
                    "accesses alias although their `!noalias` scopes or `!tbaa` types say that they do not",
                );
            }
        }
        // The call's own allocas are its own business.
        if wave.stack.get(watch.stack_depth..).is_some_and(|own| own.contains(&touch.object)) {
            return Ok(());
        }

        let pointees = watch.pointees(touch.lane).iter().filter(|it| it.object == touch.object);
        let candidates = SmallVec::<[usize; 4]>::from_iter(pointees.map(|it| it.parameter));
        let through = match (root, &candidates[..]) {
            (Root::Parameter(parameter), _) | (Root::Unknown, &[parameter]) => Some(parameter),
            _ => None,
        };
        let parameter = through.and_then(|index| contract.parameters.get(index));
        let of_function = match root {
            Root::Parameter(_) => contract.argument_memory,
            Root::Unknown if !candidates.is_empty() => contract.argument_memory | contract.other_memory,
            _ => contract.other_memory,
        };
        let allowed = of_function & parameter.map_or(Permission::all(), |it| it.permission);
        let is_uninitialized = |(object, range): (ObjectId, Range<i64>)| {
            object == touch.object
                && range.start < touch.range.end as i64
                && (touch.range.start as i64) < range.end
        };
        let must_write_first = !allowed.contains(Permission::READ)
            || watch.to_initialize(contract, touch.lane).any(is_uninitialized);
        if touch.writes && !allowed.contains(Permission::WRITE) {
            return undefined("a function writes memory that its attributes say it does not write");
        } else if must_write_first && touch.writes {
            watch.written.extend(touch.bytes());
        } else if must_write_first && !touch.bytes().all(|byte| watch.written.contains(&byte)) {
            return undefined("a function reads memory that its attributes say it does not read");
        }

        let is_noalias = |&index: &usize| contract.parameters.get(index).is_some_and(|it| it.is_noalias);
        if candidates.iter().any(is_noalias) && (through.is_some() || root != Root::Unknown) {
            let own = through.filter(is_noalias);
            if watch.aliases(
                touch,
                Way::Through(own),
                |way| matches!(way, Way::Through(other) if other != own),
            ) {
                return undefined(
                    "memory is written that both a `noalias` argument and another pointer access",
                );
            }
        }
        Ok(())
    }

    pub(super) fn check_claim(
        &mut self,
        wave: &Wave,
        Claim { pointer, size, fact }: Claim,
    ) -> Result<(), Fault> {
        let is_uniform = wave.registers.is_uniform(pointer);
        for lane in lanes(wave.registers.exec()).take(if is_uniform { 1 } else { usize::MAX }) {
            let flat = flat(wave, pointer, lane);
            let found = self.memory.find(flat, &wave.stack).filter(|&(id, offset)| {
                (offset as usize).saturating_add(size) <= self.memory[id].size_in(lane)
            });
            match (fact, found) {
                (Fact::Outside(space), _) if address::segment(flat) == space => {
                    return undefined(
                        "an access is in an address space that its `!noalias.addrspace` rules out",
                    );
                }
                (Fact::DereferenceableOrNull, _) if flat == 0 || wave.registers.bits(pointer, lane) == 0 => {}
                // The segment of the kernel's arguments may be padded to any size.
                (_, None) if matches!(address::window(flat), Some((Window::KERNARG, _))) => {}
                (Fact::Dereferenceable | Fact::DereferenceableOrNull, None) => {
                    self.note_overrun(wave, flat, size);
                    return undefined("a `dereferenceable` pointer does not point to so many bytes");
                }
                (Fact::Invariant | Fact::Unclobbered, Some((id, offset)))
                    if self.memory[id].sharing == Sharing::Shared =>
                {
                    let (object, range) = (&mut self.memory[id], offset as usize..offset as usize + size);
                    if range.clone().any(|offset| object.history.was_written(offset..offset + 1)) {
                        return undefined("memory is written that a load takes to be constant");
                    } else if fact == Fact::Invariant {
                        object.invariant.resize(object.invariant.len().max(range.end), false);
                        object.invariant[range].fill(true);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The flat address of a pointer, or of the start of a buffer.
fn flat(wave: &Wave, pointer: Slot, lane: usize) -> u64 {
    let bits = wave.registers.bits(pointer, lane);
    if pointer.ty == Scalar::Pointer(Space::Resource) {
        bits & ones(48) as u64
    } else {
        address::flat(pointer.ty, bits)
    }
}
