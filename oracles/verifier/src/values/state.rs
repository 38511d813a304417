//! What is known of every register and stack slot at one point.

use std::rc::Rc;

use wavecheck_isa::{Reg, RegFile};

use super::value::{Origin, Symbol, Value};
use crate::program::Program;

/// States share their cells in chunks of this many, so that copying and joining cost little.
const CHUNK: usize = 16;

/// The index of a cell: registers come first, then stack slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(pub usize);

/// Numbers the registers that a module uses.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    vgprs: u16,
    agprs: u16,
}

#[derive(Clone)]
pub(super) struct State {
    pub layout: Layout,
    chunks: Vec<Rc<Chunk>>,
    /// Whether the stack may have been written through an address that is not known.
    pub stack_escaped: bool,
    /// Whether a register may have been saved or spilled through such an address.
    pub has_untracked_save: bool,
    /// Whether `s_set_gpr_idx_on` may be in force.
    pub is_indexing: bool,
}

#[derive(Clone)]
struct Chunk {
    cells: [Cell; CHUNK],
    /// Whether some cell's two views differ.
    is_split: bool,
}

/// A write under a partial EXEC settles the lanes that are active, but only adds to what the whole
/// register may hold. So a cell has two views, which fall together when EXEC widens.
#[derive(Clone)]
struct Cell {
    active: Value,
    whole: Value,
}

const UNWRITTEN: Value = Value {
    taint: super::value::Taint::UNDEFINED,
    origin: Origin::UnwrittenSlot(0),
    symbol: Symbol::Unknown,
    idle: Symbol::Unknown,
    lanes: None,
};

impl Layout {
    pub fn new(program: &Program) -> Self {
        let registers = || program.steps.iter().flat_map(|step| &step.uses).map(|access| access.reg);
        let count = |file| registers().filter(|reg| reg.file == file).map(Reg::end).max().unwrap_or(0);
        Self { vgprs: count(RegFile::Vgpr).max(32), agprs: count(RegFile::Agpr) }
    }

    /// Every register, in order of slot.
    pub fn registers(self) -> impl Iterator<Item = Reg> {
        let scalars = (0..Reg::SCALAR_SLOTS as u16).map(Reg::sgpr);
        scalars.chain((0..self.vgprs).map(Reg::vgpr)).chain((0..self.agprs).map(Reg::agpr))
    }

    pub fn has(self, reg: Reg) -> bool {
        reg.end() <= [Reg::SCALAR_SLOTS as u16, self.vgprs, self.agprs][reg.file as usize]
    }

    pub fn slot(self, reg: Reg) -> Slot {
        let first = [0, Reg::SCALAR_SLOTS, Reg::SCALAR_SLOTS + usize::from(self.vgprs)][reg.file as usize];
        Slot(first + usize::from(reg.index))
    }

    /// The slot of the stack dword with this number.
    pub fn stack_slot(self, number: usize) -> Slot {
        Slot(self.slot(Reg::agpr(self.agprs)).0 + number)
    }
}

impl Chunk {
    fn unwritten() -> Rc<Chunk> {
        Rc::new(Chunk {
            cells: [const { Cell { active: UNWRITTEN, whole: UNWRITTEN } }; CHUNK],
            is_split: false,
        })
    }
}

impl State {
    pub fn new(layout: Layout, initial: impl Fn(Reg) -> Value) -> Self {
        let mut state = Self {
            layout,
            chunks: Vec::new(),
            stack_escaped: false,
            has_untracked_save: false,
            is_indexing: false,
        };
        layout.registers().for_each(|reg| state.set(layout.slot(reg), initial(reg)));
        state
    }

    fn cell(&self, slot: Slot) -> Option<&Cell> {
        self.chunks.get(slot.0 / CHUNK).map(|chunk| &chunk.cells[slot.0 % CHUNK])
    }

    fn chunk_mut(&mut self, slot: Slot) -> &mut Chunk {
        let index = slot.0 / CHUNK;
        if self.chunks.len() <= index {
            self.chunks.resize(index + 1, Chunk::unwritten());
        }
        Rc::make_mut(&mut self.chunks[index])
    }

    /// What the active lanes of a slot hold.
    pub fn active(&self, slot: Slot) -> &Value {
        self.cell(slot).map_or(const { &UNWRITTEN }, |cell| &cell.active)
    }

    /// What the first dword of a register holds in the active lanes.
    pub fn get(&self, reg: Reg) -> &Value {
        self.active(self.layout.slot(reg))
    }

    /// What the first dword of a register holds over all lanes.
    pub fn whole(&self, reg: Reg) -> &Value {
        self.cell(self.layout.slot(reg)).map_or(const { &UNWRITTEN }, |cell| &cell.whole)
    }

    /// Replaces a slot in all lanes.
    pub fn set(&mut self, slot: Slot, value: Value) {
        self.chunk_mut(slot).cells[slot.0 % CHUNK] = Cell { active: value.clone(), whole: value };
    }

    /// Changes both views of a register alike.
    pub fn update(&mut self, reg: Reg, change: impl Fn(&mut Value)) {
        let slot = self.layout.slot(reg);
        let cell = &mut self.chunk_mut(slot).cells[slot.0 % CHUNK];
        change(&mut cell.active);
        change(&mut cell.whole);
    }

    /// Writes one register as an instruction does.
    pub fn write(&mut self, reg: Reg, value: Value) {
        let slot = self.layout.slot(reg);
        if reg.is_vector() {
            return self.write_lanes(slot, value, Symbol::entry(reg));
        }
        self.set(slot, value);
        if Reg::EXEC.overlaps(reg) && self.get(reg).symbol != Symbol::FewerLanes {
            self.forget_active_views();
        }
    }

    /// Writes the lanes that EXEC selects. Whatever EXEC is, getting `own` back counts as a restore.
    pub fn write_lanes(&mut self, slot: Slot, mut value: Value, own: Symbol) {
        let exec = self.get(Reg::EXEC_LO).symbol;
        let chunk = self.chunk_mut(slot);
        let Cell { active, whole } = &mut chunk.cells[slot.0 % CHUNK];
        match exec {
            Symbol::Constant(1..) => *whole = value.clone(),
            _ if exec.is_entry_exec() => *whole = Value { idle: whole.idle, ..value.clone() },
            Symbol::IdleLanes => {
                *whole = Value {
                    symbol: whole.symbol,
                    idle: value.idle,
                    lanes: value.lanes.clone(),
                    ..whole.or(&value)
                };
                chunk.is_split = true;
            }
            _ => {
                let symbol = if value.symbol == own { own } else { whole.symbol.merge(value.symbol) };
                let may_restore = value.idle == own || value.idle == Symbol::Untracked;
                let idle = if may_restore { value.idle } else { whole.idle };
                *whole = Value { symbol, idle, lanes: value.lanes.clone(), ..whole.or(&value) };
                chunk.is_split = true;
            }
        }
        value.idle = whole.idle;
        *active = value;
    }

    /// Notes that lanes may have become active.
    pub fn forget_active_views(&mut self) {
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.is_split) {
            let chunk = Rc::make_mut(chunk);
            chunk.cells.iter_mut().for_each(|cell| cell.active = cell.whole.clone());
            chunk.is_split = false;
        }
    }

    /// Merges in the state of another path, and says whether that changed anything.
    pub fn join(&mut self, other: &State) -> bool {
        let raise = |ours: &mut bool, theirs: bool| theirs && !std::mem::replace(ours, true);
        let mut changed = raise(&mut self.stack_escaped, other.stack_escaped)
            | raise(&mut self.has_untracked_save, other.has_untracked_save)
            | raise(&mut self.is_indexing, other.is_indexing);
        // Slots that one path never reached take the other's values: nothing relies on them there.
        for (ours, theirs) in self.chunks.iter_mut().zip(&other.chunks).filter(|(a, b)| !Rc::ptr_eq(a, b)) {
            for (index, theirs_cell) in theirs.cells.iter().enumerate() {
                let cell = &ours.cells[index];
                if !cell.active.covers(&theirs_cell.active) || !cell.whole.covers(&theirs_cell.whole) {
                    let merged = Cell {
                        active: cell.active.merge(&theirs_cell.active),
                        whole: cell.whole.merge(&theirs_cell.whole),
                    };
                    let chunk = Rc::make_mut(ours);
                    chunk.cells[index] = merged;
                    chunk.is_split |= theirs.is_split;
                    changed = true;
                }
            }
        }
        changed |= other.chunks.len() > self.chunks.len();
        self.chunks.extend(other.chunks.iter().skip(self.chunks.len()).cloned());
        changed
    }
}
