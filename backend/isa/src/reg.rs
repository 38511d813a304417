//! Physical registers and their names.

use std::fmt;
use std::ops::Range;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegFile {
    /// The numbered SGPRs and, from [`Reg::FIRST_SPECIAL`] on, the special scalar registers.
    Sgpr,
    Vgpr,
    Agpr,
}

/// Sixteen bits of a VGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    Lo,
    Hi,
}

/// A register, a tuple of consecutive registers, or half of one.
///
/// Special registers have fixed indices in the scalar file, so that one array of
/// [`Reg::SCALAR_SLOTS`] dwords holds all scalar state and overlap needs no special cases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg {
    pub file: RegFile,
    pub index: u16,
    /// From 1 to [`Reg::MAX_DWORDS`].
    pub dwords: u8,
    pub half: Option<Half>,
}

const SPECIAL_NAMES: [(&str, Reg); 15] = [
    ("vcc", Reg::VCC),
    ("vcc_lo", Reg::VCC_LO),
    ("vcc_hi", Reg::VCC_HI),
    ("exec", Reg::EXEC),
    ("exec_lo", Reg::EXEC_LO),
    ("exec_hi", Reg::EXEC_HI),
    ("m0", Reg::M0),
    ("null", Reg::NULL),
    ("scc", Reg::SCC),
    ("flat_scratch", Reg::FLAT_SCRATCH),
    ("flat_scratch_lo", Reg::FLAT_SCRATCH.part(0)),
    ("flat_scratch_hi", Reg::FLAT_SCRATCH.part(1)),
    ("xnack_mask", Reg::XNACK_MASK),
    ("xnack_mask_lo", Reg::XNACK_MASK.part(0)),
    ("xnack_mask_hi", Reg::XNACK_MASK.part(1)),
];

impl RegFile {
    pub const ALL: [RegFile; 3] = [Self::Sgpr, Self::Vgpr, Self::Agpr];

    /// The letter that starts the file's register names, and is its asm constraint.
    pub const fn letter(self) -> char {
        match self {
            Self::Sgpr => 's',
            Self::Vgpr => 'v',
            Self::Agpr => 'a',
        }
    }
}

impl Reg {
    pub const MAX_DWORDS: u8 = 32;
    /// The scalar index of the first register that is not a numbered SGPR.
    pub const FIRST_SPECIAL: u16 = 106;
    /// One more than the highest scalar index.
    pub const SCALAR_SLOTS: usize = 133;

    pub const VCC: Reg = Reg::sgprs(106, 2);
    pub const VCC_LO: Reg = Reg::VCC.part(0);
    pub const VCC_HI: Reg = Reg::VCC.part(1);
    /// `ttmp[0:15]`.
    pub const TTMPS: Reg = Reg::sgprs(108, 16);
    pub const M0: Reg = Reg::sgpr(124);
    /// Reads as zero and discards writes, at whatever width the operand has.
    pub const NULL: Reg = Reg::sgpr(125);
    pub const EXEC: Reg = Reg::sgprs(126, 2);
    pub const EXEC_LO: Reg = Reg::EXEC.part(0);
    pub const EXEC_HI: Reg = Reg::EXEC.part(1);
    pub const FLAT_SCRATCH: Reg = Reg::sgprs(128, 2);
    pub const XNACK_MASK: Reg = Reg::sgprs(130, 2);
    /// The scalar condition code, which reads as 0 or 1.
    pub const SCC: Reg = Reg::sgpr(132);

    pub const fn new(file: RegFile, index: u16, dwords: u8) -> Self {
        Self { file, index, dwords, half: None }
    }

    pub const fn sgpr(index: u16) -> Self {
        Self::sgprs(index, 1)
    }

    pub const fn sgprs(index: u16, dwords: u8) -> Self {
        Self::new(RegFile::Sgpr, index, dwords)
    }

    pub const fn vgpr(index: u16) -> Self {
        Self::vgprs(index, 1)
    }

    pub const fn vgprs(index: u16, dwords: u8) -> Self {
        Self::new(RegFile::Vgpr, index, dwords)
    }

    pub const fn agpr(index: u16) -> Self {
        Self::agprs(index, 1)
    }

    pub const fn agprs(index: u16, dwords: u8) -> Self {
        Self::new(RegFile::Agpr, index, dwords)
    }

    pub const fn ttmp(index: u8) -> Self {
        Self::TTMPS.part(index)
    }

    pub const fn with_half(self, half: Half) -> Self {
        Self { half: Some(half), ..self }
    }

    /// One dword of a tuple.
    pub const fn part(self, offset: u8) -> Self {
        self.slice(offset, 1)
    }

    /// Consecutive dwords of a tuple.
    pub const fn slice(self, offset: u8, dwords: u8) -> Self {
        Self::new(self.file, self.index + offset as u16, dwords)
    }

    /// Each dword in turn.
    pub fn parts(self) -> impl DoubleEndedIterator<Item = Reg> + ExactSizeIterator {
        (0..self.dwords).map(move |offset| self.part(offset))
    }

    /// One more than the index of the last dword.
    pub const fn end(self) -> u16 {
        self.index + self.dwords as u16
    }

    pub const fn indices(self) -> Range<u16> {
        self.index..self.end()
    }

    pub const fn is_scalar(self) -> bool {
        matches!(self.file, RegFile::Sgpr)
    }

    /// Whether this is a VGPR or an AGPR.
    pub const fn is_vector(self) -> bool {
        !self.is_scalar()
    }

    /// Whether this is a scalar register other than a numbered SGPR.
    pub const fn is_special(self) -> bool {
        self.is_scalar() && self.index >= Self::FIRST_SPECIAL
    }

    /// Whether the two share a dword. Halves count as their whole register.
    pub fn overlaps(self, other: Reg) -> bool {
        self.file == other.file && self.index < other.end() && other.index < self.end()
    }

    /// Whether every dword of `other` is in this tuple.
    pub fn contains(self, other: Reg) -> bool {
        self.file == other.file && self.index <= other.index && other.end() <= self.end()
    }

    /// Reads a name such as `v7`, `v7.h`, `s[4:7]`, `a[3]`, `ttmp9` or `vcc_lo`. The register need
    /// not be aligned, nor exist on every target.
    pub fn parse(name: &str) -> Option<Reg> {
        Self::parse_numbered(name)
            .or_else(|| SPECIAL_NAMES.iter().find(|(special, _)| *special == name).map(|&(_, reg)| reg))
    }

    fn parse_numbered(name: &str) -> Option<Reg> {
        let (prefix, numbers) = name.split_at(name.bytes().position(|byte| !byte.is_ascii_lowercase())?);
        let (numbers, half) = match numbers.as_bytes() {
            [.., b'.', b'l'] => (&numbers[..numbers.len() - 2], Some(Half::Lo)),
            [.., b'.', b'h'] => (&numbers[..numbers.len() - 2], Some(Half::Hi)),
            _ => (numbers, None),
        };
        let (first, last) = match numbers.strip_prefix('[') {
            Some(range) => {
                let range = range.strip_suffix(']')?;
                let (first, last) = range.split_once(':').unwrap_or((range, range));
                (first.trim().parse().ok()?, last.trim().parse().ok()?)
            }
            None if numbers.starts_with('+') => return None,
            None => numbers.parse().map(|index| (index, index)).ok()?,
        };
        let reg = Self::from_range(prefix, first, last)?;
        (half.is_none() || (reg.is_vector() && reg.dwords == 1)).then_some(Reg { half, ..reg })
    }

    /// The tuple that assembly writes as `prefix[first:last]`.
    pub(crate) fn from_range(prefix: &str, first: u16, last: u16) -> Option<Reg> {
        let (file, base, count) = match prefix {
            "v" => (RegFile::Vgpr, 0, 1024),
            "s" => (RegFile::Sgpr, 0, Self::FIRST_SPECIAL),
            "a" | "acc" => (RegFile::Agpr, 0, 256),
            "ttmp" => (RegFile::Sgpr, Self::TTMPS.index, Self::TTMPS.dwords.into()),
            _ => return None,
        };
        (first <= last && last < count && last - first < Self::MAX_DWORDS.into())
            .then(|| Reg::new(file, base + first, (last - first + 1) as u8))
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_special()
            && let Some((name, _)) = SPECIAL_NAMES.iter().find(|(_, reg)| reg == self)
        {
            return f.write_str(name);
        }
        let (prefix, first) = match self.file {
            RegFile::Sgpr if Self::TTMPS.contains(*self) => ("ttmp", self.index - Self::TTMPS.index),
            RegFile::Sgpr => ("s", self.index),
            RegFile::Vgpr => ("v", self.index),
            RegFile::Agpr => ("a", self.index),
        };
        f.write_str(prefix)?;
        match (self.dwords, self.half) {
            (1, None) => write!(f, "{first}"),
            (1, Some(Half::Lo)) => write!(f, "{first}.l"),
            (1, Some(Half::Hi)) => write!(f, "{first}.h"),
            (dwords, _) => write!(f, "[{first}:{}]", first + u16::from(dwords) - 1),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
