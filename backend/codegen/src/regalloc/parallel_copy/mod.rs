//! Turns copies that happen all at once into instructions that the target has.

mod model;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_isa::{Agprs, Reg, RegFile, Target};

pub use model::check_parallel_copy;

use crate::mir::{Edit, Location, Source};

/// One of a set of copies within a bank. No two have the same destination.
#[derive(Clone, Copy, Debug)]
pub struct Copy {
    pub to: Location,
    pub from: Source,
}

/// What the resolver may use besides the copies' own locations. The registers are SGPRs for scalar
/// copies and VGPRs for vector ones.
pub struct Scratch {
    /// Up to two registers that hold nothing of value, and that no copy mentions.
    pub free: SmallVec<[Reg; 2]>,
    /// Any register, to be borrowed and given back if none is free.
    pub borrowed: Reg,
    /// Two spill slots that hold nothing of value, and that no copy mentions.
    pub slots: [Location; 2],
}

/// Appends edits that have the effect of `copies`, and change nothing else but the scratch space.
pub fn resolve(copies: &[Copy], target: Target, scratch: &Scratch, edits: &mut Vec<Edit>) {
    let mut emitter = Emitter { target, scratch, edits, is_borrowing: false };
    let mut waiting: FxHashMap<Location, Source> = FxHashMap::default();
    let mut readers: FxHashMap<Location, u32> = FxHashMap::default();
    for copy in copies.iter().filter(|copy| copy.from != Source::At(copy.to)) {
        waiting.insert(copy.to, copy.from);
        copy.from.location().into_iter().for_each(|from| *readers.entry(from).or_default() += 1);
    }
    // A destination that nothing is left to read can be written, which may free its source in turn.
    for copy in copies {
        let mut next = Some(copy.to);
        while let Some(to) = next.filter(|to| readers.get(to).is_none_or(|&count| count == 0))
            && let Some(from) = waiting.remove(&to)
        {
            emitter.copy(to, from);
            next = from.location();
            next.and_then(|from| readers.get_mut(&from)).into_iter().for_each(|count| *count -= 1);
        }
    }
    // Only cycles remain.
    for copy in copies {
        let mut cycle: SmallVec<[Location; 4]> = SmallVec::new();
        let mut to = copy.to;
        while let Some(Source::At(from)) = waiting.remove(&to) {
            cycle.push(std::mem::replace(&mut to, from));
        }
        emitter.rotate(&cycle);
    }
    emitter.give_back();
}

/// Whether one instruction can make this copy.
pub fn is_direct(target: Target, to: Location, from: Source) -> bool {
    let is_unified = target.facts().agprs == Agprs::Unified;
    let is_general = |location: Location| matches!(location.file(), Some(RegFile::Sgpr | RegFile::Vgpr));
    match from {
        _ if is_general(to) => true,
        Source::Const(bits) => to.reg().is_some() && (-16..=64).contains(&(bits as i32)),
        Source::At(from) => is_general(from) || (is_unified && to.reg().or(from.reg()).is_some()),
    }
}

struct Emitter<'a> {
    target: Target,
    scratch: &'a Scratch,
    edits: &'a mut Vec<Edit>,
    /// The borrowed register's contents are in the first scratch slot.
    is_borrowing: bool,
}

impl Emitter<'_> {
    /// Gives each location the contents of the next, and the last those of the first.
    fn rotate(&mut self, cycle: &[Location]) {
        let (Some(&first), Some(&last)) = (cycle.first(), cycle.last()) else { return };
        let vgprs = cycle.iter().map(|location| location.reg().filter(|reg| reg.file == RegFile::Vgpr));
        if let Some(vgprs) = vgprs.collect::<Option<SmallVec<[Reg; 4]>>>() {
            self.give_back();
            return self.edits.extend(vgprs.windows(2).map(|pair| Edit::Swap(pair[0], pair[1])));
        }
        let needs_relay = cycle.windows(2).any(|pair| !is_direct(self.target, pair[0], Source::At(pair[1])));
        let parked = match self.scratch.free.get(usize::from(needs_relay)) {
            Some(&reg) => Location::Reg(reg),
            None => self.scratch.slots[1],
        };
        self.copy(parked, Source::At(first));
        cycle.windows(2).for_each(|pair| self.copy(pair[0], Source::At(pair[1])));
        self.copy(last, Source::At(parked));
    }

    fn copy(&mut self, to: Location, from: Source) {
        if is_direct(self.target, to, from) {
            self.give_back();
            return self.edits.push(Edit::Move { to, from });
        }
        // Neither end is in the relay's file, so any register of that file will do.
        let relay = Location::Reg(self.scratch.free.first().copied().unwrap_or(self.scratch.borrowed));
        if self.scratch.free.is_empty() && !std::mem::replace(&mut self.is_borrowing, true) {
            self.edits.push(Edit::Move { to: self.scratch.slots[0], from: Source::At(relay) });
        }
        self.edits.extend([Edit::Move { to: relay, from }, Edit::Move { to, from: Source::At(relay) }]);
    }

    fn give_back(&mut self) {
        if std::mem::take(&mut self.is_borrowing) {
            let (to, from) = (Location::Reg(self.scratch.borrowed), Source::At(self.scratch.slots[0]));
            self.edits.push(Edit::Move { to, from });
        }
    }
}
