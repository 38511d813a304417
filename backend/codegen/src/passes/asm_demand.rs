//! The fewest AGPRs in which an inline asm's operands fit.
//!
//! Inputs must lie apart, and so must outputs. A tied or early-clobber output, and a clobber, count as
//! both. Any placement can be moved towards register 0 without changing the order of its tuples, so
//! the search tries orders, and puts each tuple at the first place that is left for it.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use wavecheck_ir::{Function, InstId, Module, Place, RegFile, Role};
use wavecheck_isa::{self as isa, Target};

/// The size of the AGPR file, at which a demand is capped.
pub const AGPRS: u32 = 256;

/// After this many steps the search settles for the best placement that it has found.
const MAX_STEPS: usize = 50_000;

/// What one asm call needs of the AGPR file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// One more than the highest register that the operands need, placed around the clobbers.
    pub operands: u32,
    /// The same, counting the clobbers too.
    pub with_clobbers: u32,
}

/// The demand of an instruction, which is none unless it is inline asm.
pub fn agpr_demand(module: &Module, function: &Function, inst: InstId, target: Target) -> Demand {
    let Some(asm) = function[inst].as_call().and_then(|call| call.as_asm()) else { return Demand::default() };
    let constraints = &asm.constraints.0;
    if !constraints.iter().any(|constraint| names_agprs(&constraint.place)) {
        return Demand::default();
    }
    let types = module.asm_operand_types(function, inst);
    let dwords = |index: usize| {
        types.get(index).map_or(0, |&ty| module.types.bits(ty).div_ceil(32).min(AGPRS.into()) as u32)
    };
    let (mut search, mut demand) = (Search::default(), Demand::default());
    for (index, constraint) in constraints.iter().enumerate().filter(|(_, each)| names_agprs(&each.place)) {
        let tied = constraints.iter().position(|other| other.place == Place::Tied(index as u32));
        let sides = match constraint.role {
            Role::Input => [true, false],
            Role::Output { early_clobber } => [early_clobber || tied.is_some(), true],
            Role::Clobber => [true, true],
        };
        let dwords = dwords(index).max(tied.map_or(0, dwords));
        if let Place::Physical(range) = constraint.place {
            // One register names the first of as many as the type needs.
            let end = range.first + range.count.max(dwords);
            search.fixed.push((range.first..end, sides));
            demand.with_clobbers = demand.with_clobbers.max(end);
            demand.operands = demand.operands.max(if constraint.role == Role::Clobber { 0 } else { end });
        } else {
            let align = target.tuple_alignment(isa::RegFile::Agpr, dwords.min(32) as u8).into();
            search.add(Tuple { dwords, align, sides });
        }
    }
    let operands = search.solve(demand.operands).min(AGPRS);
    Demand { operands, with_clobbers: demand.with_clobbers.clamp(operands, AGPRS) }
}

/// Whether an operand in this place can only be in AGPRs.
fn names_agprs(place: &Place) -> bool {
    match place {
        Place::File(file) => *file == RegFile::Agpr,
        Place::Physical(range) => range.file == RegFile::Agpr,
        Place::Choice(codes) => {
            codes.iter().any(names_agprs)
                && codes.iter().all(|code| names_agprs(code) || matches!(code, Place::Immediate(_)))
        }
        _ => false,
    }
}

/// Whether something takes up room among the inputs, and among the outputs.
type Sides = [bool; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
struct Tuple {
    dwords: u32,
    align: u32,
    sides: Sides,
}

/// How many of each kind of tuple are still to be placed.
type Counts = SmallVec<[u16; 16]>;

#[derive(Default)]
struct Search {
    fixed: Vec<(Range<u32>, Sides)>,
    /// The kinds of tuple, each with how many there are.
    tuples: Vec<(Tuple, u16)>,
    seen: FxHashSet<(Counts, [u32; 2])>,
    best: u32,
    /// A count that nothing can beat.
    floor: u32,
}

impl Search {
    fn add(&mut self, tuple: Tuple) {
        match self.tuples.iter_mut().find(|(other, _)| *other == tuple) {
            Some((_, count)) => *count = count.saturating_add(1),
            None if tuple.dwords > 0 => self.tuples.push((tuple, 1)),
            None => {}
        }
    }

    /// The least count that holds the tuples, or `at_least` if that is more.
    fn solve(mut self, at_least: u32) -> u32 {
        self.fixed.sort_by_key(|(range, _)| range.start);
        self.tuples.sort_by_key(|(tuple, _)| (tuple.sides != [true, true], std::cmp::Reverse(tuple.dwords)));
        let mut left: Counts = self.tuples.iter().map(|&(_, count)| count).collect();
        (self.best, self.floor) = (AGPRS, self.bound(&left, [0, 0]).max(at_least));
        self.extend(&mut left, [0, 0]);
        self.best.max(at_least)
    }

    /// Tries each kind of tuple next. `ends` is how far the inputs and the outputs reach so far.
    fn extend(&mut self, left: &mut Counts, ends: [u32; 2]) {
        let bound = self.bound(left, ends);
        if bound >= self.best || self.best <= self.floor || self.seen.len() > MAX_STEPS {
            return;
        }
        if left.iter().all(|&count| count == 0) {
            self.best = bound;
        } else if self.seen.insert((left.clone(), ends)) {
            let mut choices: SmallVec<[_; 16]> = (0..left.len())
                .filter(|&kind| left[kind] > 0)
                .map(|kind| (self.first_place(kind, ends), kind))
                .collect();
            choices.sort_unstable();
            for (start, kind) in choices {
                let Tuple { dwords, sides, .. } = self.tuples[kind].0;
                left[kind] -= 1;
                self.extend(left, [0, 1].map(|side| if sides[side] { start + dwords } else { ends[side] }));
                left[kind] += 1;
            }
        }
    }

    fn first_place(&self, kind: usize, ends: [u32; 2]) -> u32 {
        let Tuple { dwords, align, sides } = self.tuples[kind].0;
        let start = (0..2).filter(|&side| sides[side]).map(|side| ends[side]).max().unwrap_or(0);
        let in_the_way = self.fixed.iter().filter(|(_, other)| (0..2).any(|side| sides[side] && other[side]));
        in_the_way.fold(start.next_multiple_of(align), |start, (range, _)| {
            let overlaps = start < range.end && range.start < start + dwords;
            if overlaps { range.end.next_multiple_of(align) } else { start }
        })
    }

    /// How far the tuples would reach if those that are left could be cut up at will.
    fn bound(&self, left: &Counts, ends: [u32; 2]) -> u32 {
        let reach = |side: usize| {
            let tuples = self.tuples.iter().zip(left).filter(|((tuple, _), _)| tuple.sides[side]);
            let mut dwords: u32 = tuples.map(|((tuple, _), &count)| tuple.dwords * u32::from(count)).sum();
            let mut at = ends[side];
            for (range, _) in self.fixed.iter().filter(|(_, sides)| sides[side]) {
                let gap = range.start.saturating_sub(at);
                if dwords <= gap {
                    break;
                }
                (dwords, at) = (dwords - gap, at.max(range.end));
            }
            at + dwords
        };
        reach(0).max(reach(1))
    }
}
