//! What the allocator tells the user of each pin.

use std::fmt;

use wavecheck_isa::Reg;

/// What became of one pin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PinReport {
    /// The pin's rank among those of its module, in the order of the IR text.
    pub id: u32,
    /// Its line in the IR.
    pub line: u32,
    /// The registers that it asked for, as assembly would write them if they existed.
    pub requested: String,
    pub fate: PinFate,
}

/// Whether a pin was honoured and, if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinFate {
    /// The value is in these registers at the pin.
    Honoured(Reg),
    /// Pins are switched off.
    Off,
    /// It asks for AGPRs on a target that has none.
    NoAgprs,
    /// Its value is not 1 to 32 whole dwords.
    NotATuple,
    /// The target has no such tuple.
    OutOfRange,
    /// The tuple does not start where the target requires.
    Misaligned,
    /// The tuple lies beyond the registers that the function may use.
    OverBudget,
    /// The value of the earlier pin with this id is live in the tuple.
    Held(u32),
    /// It was a hint, and the allocator chose other registers.
    NotPreferred,
}

impl PinFate {
    /// The registers of an honoured pin.
    pub fn reg(self) -> Option<Reg> {
        if let Self::Honoured(reg) = self { Some(reg) } else { None }
    }

    /// `honoured`, `declined` or, for a pin that can have no meaning, `ignored`.
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Honoured(_) => "honoured",
            Self::Off | Self::NoAgprs => "ignored",
            _ => "declined",
        }
    }
}

impl fmt::Display for PinFate {
    /// Gives the reason.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Honoured(reg) => write!(f, "the value is in {reg}"),
            Self::Off => f.write_str("pins are off"),
            Self::NoAgprs => f.write_str("the target has no AGPRs"),
            Self::NotATuple => f.write_str("the value is not 1 to 32 whole dwords"),
            Self::OutOfRange => f.write_str("the tuple is out of range"),
            Self::Misaligned => f.write_str("the tuple is misaligned"),
            Self::OverBudget => f.write_str("the tuple is beyond the function's register budget"),
            Self::Held(id) => write!(f, "the tuple is held by the live value of pin {id}"),
            Self::NotPreferred => f.write_str("the allocator preferred other registers"),
        }
    }
}

impl fmt::Display for PinReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, line, requested, fate } = self;
        write!(f, "line {line}: pin {id} to {requested} {}: {fate}", fate.outcome())
    }
}
