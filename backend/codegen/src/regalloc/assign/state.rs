//! Where each live value is at the current point of a block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavecheck_isa::{Reg, RegFile};

use crate::mir::{Dword, Location, Source, Value};
use crate::regalloc::pool::RegMap;

pub struct State {
    holders: RegMap<Option<Value>>,
    /// Every location that holds a value. One that was copied or reloaded has several.
    places: SecondaryMap<Value, SmallVec<[Location; 2]>>,
    /// Slots from this one on are not homes. They are lent to values within a block.
    first_temporary: u32,
    returned: Vec<u32>,
    /// The slots from this one on have never been lent.
    pub fresh_slot: u32,
}

impl State {
    pub fn new(value_count: usize, first_temporary: u32) -> Self {
        Self {
            holders: RegMap::default(),
            places: SecondaryMap::with_capacity(value_count),
            first_temporary,
            returned: Vec::new(),
            fresh_slot: first_temporary,
        }
    }

    pub fn holder(&self, reg: Reg) -> Option<Value> {
        self.holders[reg]
    }

    pub fn places(&self, value: Value) -> &[Location] {
        &self.places[value]
    }

    /// Whether a register already serves for a dword.
    pub fn holds(&self, reg: Reg, dword: Dword) -> bool {
        dword == Dword::Undef || dword.value().is_some_and(|value| self.holders[reg] == Some(value))
    }

    /// The cheapest way to get a dword into `to`, unless it is there already.
    pub fn source_for(&self, dword: Dword, to: Location) -> Option<Source> {
        let places = match dword {
            Dword::Undef => return None,
            Dword::Const(bits) => return Some(Source::Const(bits)),
            Dword::Scalar(value) | Dword::Vector(value) => self.places(value),
        };
        let best = places.iter().min_by_key(|&&place| match place.file() {
            _ if place == to => 0,
            Some(RegFile::Sgpr | RegFile::Vgpr) => 1,
            Some(RegFile::Agpr) => 2,
            None => 3,
        });
        best.filter(|&&place| place != to).map(|&place| Source::At(place))
    }

    /// Records that a vacant location now holds a value.
    pub fn put(&mut self, value: Value, location: Location) {
        if let Location::Reg(reg) = location {
            self.holders[reg] = Some(value);
        }
        self.places[value].push(location);
    }

    /// Empties a register, and returns the value that it held.
    pub fn vacate(&mut self, reg: Reg) -> Option<Value> {
        let value = self.holders[reg]?;
        self.holders[reg] = None;
        self.places[value].retain(|place| *place != Location::Reg(reg));
        Some(value)
    }

    /// Empties every location that holds a value.
    pub fn forget(&mut self, value: Value) {
        while let Some(place) = self.places[value].pop() {
            match place {
                Location::Reg(reg) => self.holders[reg] = None,
                _ => self.returned.extend(place.slot_number().filter(|&slot| slot >= self.first_temporary)),
            }
        }
    }

    /// A vacant slot, which is returned when the value put in it is forgotten.
    pub fn lend_slot(&mut self) -> u32 {
        self.returned.pop().unwrap_or_else(|| {
            self.fresh_slot += 1;
            self.fresh_slot - 1
        })
    }
}
