//! What is known of one dword.

use std::rc::Rc;

use wavecheck_isa::{Reg, RegFile};

/// Whether a dword is defined: the set of argument registers that it was computed from on every
/// path. It is undefined if one of those is. All bits set means undefined whatever the arguments,
/// so computing is a union, and merging paths or lanes is an intersection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Taint(u64);

/// Why a dword is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Unwritten(Reg),
    /// A stack slot that the instruction with this index loads.
    UnwrittenSlot(u32),
    /// By the instruction with this index: a call, a long branch or a probe.
    Overwritten(Reg, u32),
    /// A stack slot inside the frame of the function that this instruction calls.
    OverwrittenSlot(u32),
}

/// A dword's exact value, as far as the calling convention and the stack need it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    /// Computed, and so not what any register held before.
    Unknown,
    /// Loaded from a stack address that could not be followed. It may be anything, so it is never reported.
    Untracked,
    Constant(u32),
    /// What a register held when the function began, plus an offset.
    Entry(RegFile, u16, i32),
    /// The realigned stack pointer, plus an offset.
    Realigned(i32),
    /// The low half of an address in the module.
    Address(u32),
    /// This dword of a scratch descriptor that the function builds itself.
    ScratchBase(u8),
    /// The lanes that were active when the function began, less some on at least one path.
    FewerLanes,
    /// The lanes that were not active then.
    IdleLanes,
}

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub taint: Taint,
    pub origin: Origin,
    /// In the lanes that were active when the function began.
    pub symbol: Symbol,
    /// In the other lanes.
    pub idle: Symbol,
    /// Each lane, once `v_writelane_b32` has set some.
    pub lanes: Option<Rc<Vec<Value>>>,
}

impl Taint {
    pub const DEFINED: Taint = Taint(0);
    pub const UNDEFINED: Taint = Taint(u64::MAX);
    const SGPR_ARGUMENTS: u16 = 30;
    const VGPR_ARGUMENTS: u16 = 32;

    /// The taint of a register at the start of a function, if it can hold an argument.
    pub fn of_argument(reg: Reg) -> Option<Taint> {
        match reg.file {
            RegFile::Sgpr if reg.index < Self::SGPR_ARGUMENTS => Some(Taint(1 << reg.index)),
            RegFile::Vgpr if reg.index < Self::VGPR_ARGUMENTS => Some(Taint(1 << 32 << reg.index)),
            _ => None,
        }
    }

    pub fn arguments(self) -> impl Iterator<Item = Reg> {
        (0..64)
            .filter(move |bit| self.0 >> bit & 1 != 0)
            .map(|bit| if bit < 32 { Reg::sgpr(bit) } else { Reg::vgpr(bit - 32) })
    }

    pub fn union(self, other: Taint) -> Taint {
        Taint(self.0 | other.0)
    }
}

impl Symbol {
    pub const ALL_LANES: Symbol = Symbol::Constant(u32::MAX);

    pub fn entry(reg: Reg) -> Symbol {
        Symbol::Entry(reg.file, reg.index, 0)
    }

    /// Whether this is certainly not, on every path, what the register held when the function began.
    pub fn differs_from_entry(self, reg: Reg) -> bool {
        self != Symbol::entry(reg) && self != Symbol::Untracked
    }

    /// Whether this is either half of EXEC as the function found it.
    pub fn is_entry_exec(self) -> bool {
        Reg::EXEC.parts().any(|part| self == Symbol::entry(part))
    }

    pub fn plus(self, other: Symbol) -> Symbol {
        if self == Symbol::Untracked {
            return self;
        }
        let ((symbol, Symbol::Constant(addend)) | (Symbol::Constant(addend), symbol)) = (self, other) else {
            return Symbol::Unknown;
        };
        match symbol {
            Symbol::Constant(value) => Symbol::Constant(value.wrapping_add(addend)),
            Symbol::Address(value) => Symbol::Address(value.wrapping_add(addend)),
            Symbol::Entry(file, index, offset) => {
                Symbol::Entry(file, index, offset.wrapping_add(addend as i32))
            }
            Symbol::Realigned(offset) => Symbol::Realigned(offset.wrapping_add(addend as i32)),
            _ => Symbol::Unknown,
        }
    }

    pub fn merge(self, other: Symbol) -> Symbol {
        match (self, other) {
            _ if self == other => self,
            (Symbol::Untracked, _) | (_, Symbol::Untracked) => Symbol::Untracked,
            (Symbol::FewerLanes, whole) | (whole, Symbol::FewerLanes) if whole.is_entry_exec() => {
                Symbol::FewerLanes
            }
            _ => Symbol::Unknown,
        }
    }
}

impl Value {
    pub const DEFINED: Value = Value::known(Symbol::Unknown);

    pub const fn known(symbol: Symbol) -> Value {
        Value { taint: Taint::DEFINED, origin: Origin::UnwrittenSlot(0), symbol, idle: symbol, lanes: None }
    }

    pub fn undefined(origin: Origin) -> Value {
        Value { taint: Taint::UNDEFINED, origin, ..Value::DEFINED }
    }

    pub fn is_undefined(&self) -> bool {
        self.taint == Taint::UNDEFINED
    }

    /// As defined as this, with another exact value.
    pub fn with_symbol(&self, symbol: Symbol) -> Value {
        Value { taint: self.taint, origin: self.origin, ..Value::known(symbol) }
    }

    /// A result that needs both values.
    pub fn and(&self, other: &Value) -> Value {
        let origin = if self.is_undefined() { self.origin } else { other.origin };
        Value { taint: self.taint.union(other.taint), origin, ..Value::DEFINED }
    }

    /// A result of which some part is good if either value is.
    pub fn or(&self, other: &Value) -> Value {
        Value { taint: Taint(self.taint.0 & other.taint.0), origin: self.origin, ..Value::DEFINED }
    }

    fn any_lane(&self) -> Value {
        self.with_symbol(if self.symbol == Symbol::Untracked { self.symbol } else { Symbol::Unknown })
    }

    pub fn lane(&self, lane: usize) -> Value {
        self.lanes.as_ref().and_then(|lanes| lanes.get(lane).cloned()).unwrap_or_else(|| self.any_lane())
    }

    pub fn set_lane(&mut self, lane: usize, value: Value) {
        let (merged, blank) = (self.or(&value), self.any_lane());
        Rc::make_mut(self.lanes.get_or_insert_with(|| Rc::new(vec![blank; 64])))[lane % 64] = value;
        (self.taint, self.symbol) = (merged.taint, Symbol::Unknown);
    }

    /// Whether merging `other` into this would change nothing.
    pub fn covers(&self, other: &Value) -> bool {
        let same_lanes = match (&self.lanes, &other.lanes) {
            (None, None) => true,
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => true,
            _ => (0..64).all(|lane| self.lane(lane).covers(&other.lane(lane))),
        };
        same_lanes
            && self.or(other).taint == self.taint
            && self.symbol.merge(other.symbol) == self.symbol
            && self.idle.merge(other.idle) == self.idle
    }

    /// What is known where two paths meet.
    pub fn merge(&self, other: &Value) -> Value {
        let lanes = match (&self.lanes, &other.lanes) {
            (None, None) => None,
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => Some(ours.clone()),
            _ => Some(Rc::new((0..64).map(|lane| self.lane(lane).merge(&other.lane(lane))).collect())),
        };
        Value {
            symbol: self.symbol.merge(other.symbol),
            idle: self.idle.merge(other.idle),
            lanes,
            ..self.or(other)
        }
    }
}
