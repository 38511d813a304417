//! Probes: inline asm that is only a comment, which the interpreter and the emulator both execute.
//!
//! Constraints do not reach the assembly, so the comment spells them out:
//!
//! ```text
//! ; wavecheck.probe.1 7, out v64 $0, early s32 $1, tied0 v64 $2, in a16 $3, clobber v[4:7]
//! ```
//!
//! After the version comes a salt, then each operand as role, file and width in bits, and place.
//! The compiler replaces each `$N` by a register or an immediate. A probe runs in four steps:
//!
//! 1. It reads the inputs for which [`Probe::is_read_first`] holds.
//! 2. It overwrites the clobbers and the early outputs with undefined values.
//! 3. It reads the other inputs.
//! 4. It writes each dword of each output with [`Probe::output`].
//!
//! A probe that ends in `keep N` also copies its inputs, as they are when it starts, to the thread's outputs
//! from byte `N` on. Each input starts a dword.

use std::fmt;

use crate::{Operand, Reg, RegFile};

const MARKER: &str = "wavecheck.probe.";
const VERSION: &str = "1";

/// One probe. `Display` gives the whole comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Probe {
    /// Makes this probe's results differ from another's.
    pub salt: u32,
    /// In the order of the constraints: outputs, then inputs.
    pub operands: Vec<ProbeOperand>,
    /// Registers, `vcc` and `scc` included.
    pub clobbers: Vec<Reg>,
    /// Where among a thread's outputs its inputs go, if they are compared.
    pub keep: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProbeOperand {
    pub role: ProbeRole,
    pub file: ProbeFile,
    /// The size of the operand's type. Only so many bits of its registers count.
    pub bits: u32,
    /// A register or an immediate; `None` in a template, where `$N` stands.
    pub place: Option<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeRole {
    /// `out`.
    Output,
    /// `early`: an early-clobber output.
    EarlyOutput,
    /// `in`.
    Input,
    /// `tiedN`: an input in the same registers as output `N`.
    Tied(u8),
    /// `first`: an input in physical registers that a clobber overlaps.
    ClobberedInput,
}

/// Where the constraint allows an operand to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeFile {
    /// `s`.
    Sgpr,
    /// `v`.
    Vgpr,
    /// `a`.
    Agpr,
    /// `va`, for the constraint `^VA`.
    Vector,
    /// `i`: an immediate.
    Immediate,
}

/// A comment that starts like a probe and is not one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed probe: cannot read `{0}`")]
pub struct ProbeError(String);

const FILES: [(&str, ProbeFile); 5] = [
    ("s", ProbeFile::Sgpr),
    ("v", ProbeFile::Vgpr),
    ("a", ProbeFile::Agpr),
    ("va", ProbeFile::Vector),
    ("i", ProbeFile::Immediate),
];

impl ProbeRole {
    pub fn is_output(self) -> bool {
        matches!(self, Self::Output | Self::EarlyOutput)
    }
}

impl ProbeFile {
    /// Whether an operand here has one value for the whole wave.
    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Sgpr | Self::Immediate)
    }
}

impl ProbeOperand {
    pub fn new(role: ProbeRole, file: ProbeFile, bits: u32) -> Self {
        Self { role, file, bits, place: None }
    }

    pub fn dwords(&self) -> u32 {
        self.bits.div_ceil(32)
    }

    /// The bits of one of its dwords that count.
    pub fn mask(&self, dword: u32) -> u32 {
        u32::MAX.checked_shr(32 - self.bits.saturating_sub(32 * dword).min(32)).unwrap_or(0)
    }

    pub fn reg(&self) -> Option<Reg> {
        self.place?.reg()
    }

    /// Whether the compiler chose a place of the right kind and width.
    pub fn is_well_placed(&self) -> bool {
        let Some(reg) = self.reg() else { return self.place.is_some() && self.file == ProbeFile::Immediate };
        let in_file = match self.file {
            ProbeFile::Sgpr => reg.file == RegFile::Sgpr,
            ProbeFile::Vgpr => reg.file == RegFile::Vgpr,
            ProbeFile::Agpr => reg.file == RegFile::Agpr,
            ProbeFile::Vector => reg.is_vector(),
            ProbeFile::Immediate => false,
        };
        in_file && u32::from(reg.dwords) >= self.dwords() && (reg.half.is_none() || self.bits <= 16)
    }
}

impl Probe {
    /// Whether an input is read before anything is overwritten. LLVM may pass an equal value in the
    /// registers of a clobbered input, and the Language Reference does not forbid that.
    pub fn is_read_first(&self, input: &ProbeOperand) -> bool {
        let clobbered = self.operands.iter().filter(|other| other.role == ProbeRole::ClobberedInput);
        let shares = |reg: Reg| clobbered.filter_map(ProbeOperand::reg).any(|other| other.overlaps(reg));
        matches!(input.role, ProbeRole::Tied(_) | ProbeRole::ClobberedInput)
            || input.reg().is_some_and(shares)
    }

    /// Reads a template or a filled-in probe, from the `;` on. Any other text gives `Ok(None)`.
    pub fn parse(text: &str) -> Result<Option<Probe>, ProbeError> {
        let comment = text.trim().strip_prefix(';').map(str::trim_start);
        let Some(rest) = comment.and_then(|comment| comment.strip_prefix(MARKER)) else { return Ok(None) };
        let mut items = rest.split(',').map(str::trim);
        let header = items.next().unwrap_or_default();
        let salt = header
            .split_once(' ')
            .filter(|(version, _)| *version == VERSION)
            .and_then(|(_, salt)| salt.parse().ok());
        let mut probe =
            Probe { salt: salt.ok_or_else(|| ProbeError(format!("{MARKER}{header}")))?, ..Probe::default() };
        for item in items {
            probe.parse_item(item).ok_or_else(|| ProbeError(item.into()))?;
        }
        Ok(Some(probe))
    }

    fn parse_item(&mut self, item: &str) -> Option<()> {
        let mut words = item.split_ascii_whitespace();
        let role = match words.next()? {
            "clobber" => return Reg::parse(words.next()?).map(|reg| self.clobbers.push(reg)),
            "keep" => return words.next()?.parse().ok().map(|offset| self.keep = Some(offset)),
            "out" => ProbeRole::Output,
            "early" => ProbeRole::EarlyOutput,
            "in" => ProbeRole::Input,
            "first" => ProbeRole::ClobberedInput,
            word => {
                let output: u8 = word.strip_prefix("tied")?.parse().ok()?;
                self.operands.get(usize::from(output))?.role.is_output().then_some(ProbeRole::Tied(output))?
            }
        };
        let shape = words.next()?;
        let (file, bits) = shape.split_at(shape.find(|c: char| c.is_ascii_digit())?);
        let file = FILES.iter().find(|(name, _)| *name == file)?.1;
        let bits = bits.parse().ok().filter(|bits| (1..=32 * u32::from(Reg::MAX_DWORDS)).contains(bits))?;
        let place = match words.next()? {
            word if word.starts_with('$') => None,
            word => Some(Reg::parse(word).map(Operand::Reg).or_else(|| parse_immediate(word))?),
        };
        self.operands.push(ProbeOperand { role, file, bits, place });
        Some(())
    }

    /// The inputs that an output of this file depends on, each with its index among the operands.
    /// A compiler takes an SGPR output to be uniform, so it depends only on uniform inputs.
    pub fn inputs_of(&self, output: ProbeFile) -> impl Iterator<Item = (usize, &ProbeOperand)> {
        let counts = move |input: &ProbeOperand| {
            !input.role.is_output() && (input.file.is_uniform() || !output.is_uniform())
        };
        self.operands.iter().enumerate().filter(move |(_, input)| counts(input))
    }

    /// The inputs that are kept, each with its index among the operands and its offset among the outputs.
    pub fn kept(&self) -> impl Iterator<Item = (usize, &ProbeOperand, usize)> {
        let inputs = self.inputs_of(ProbeFile::Vector).filter(|_| self.keep.is_some());
        inputs.scan(self.keep.unwrap_or(0).into(), |next: &mut usize, (index, input)| {
            Some((index, input, std::mem::replace(next, *next + 4 * input.dwords() as usize)))
        })
    }

    /// Hashes, in each of `N` lanes, the inputs that an output of this file depends on. `read` gives
    /// a dword of an operand, from their two indices.
    #[inline(always)]
    pub fn digest<const N: usize>(
        &self,
        output: ProbeFile,
        read: impl Fn(usize, u32) -> [u32; N],
    ) -> [u32; N] {
        let mut states = [mix(0x9e37_79b9, self.salt); N];
        for (index, input) in self.inputs_of(output) {
            for dword in 0..input.dwords() {
                let mask = input.mask(dword);
                for (state, word) in states.iter_mut().zip(read(index, dword)) {
                    *state = mix(*state, word & mask);
                }
            }
        }
        states
    }

    /// A dword of the output with this index among the operands, given the digest for its file.
    #[inline(always)]
    pub fn output(digest: u32, operand: usize, dword: u32) -> u32 {
        mix(digest, (operand as u32) << 8 | dword)
    }
}

/// One step of the hash. It is a bijection of either argument, so one changed dword always shows.
#[inline(always)]
fn mix(state: u32, word: u32) -> u32 {
    let spread = (state.rotate_left(5) ^ word).wrapping_add(0x6d2b_79f5).wrapping_mul(0x85eb_ca6b);
    let spread = (spread ^ spread >> 15).wrapping_mul(0xc2b2_ae35);
    spread ^ spread >> 13
}

fn parse_immediate(word: &str) -> Option<Operand> {
    let value = match word.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()? as i64,
        None => word.parse().ok()?,
    };
    Some(Operand::Imm(value))
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; {MARKER}{VERSION} {}", self.salt)?;
        for (index, operand) in self.operands.iter().enumerate() {
            match operand.role {
                ProbeRole::Output => f.write_str(", out"),
                ProbeRole::EarlyOutput => f.write_str(", early"),
                ProbeRole::Input => f.write_str(", in"),
                ProbeRole::Tied(output) => write!(f, ", tied{output}"),
                ProbeRole::ClobberedInput => f.write_str(", first"),
            }?;
            write!(f, " {}{} ", FILES[operand.file as usize].0, operand.bits)?;
            match operand.place {
                Some(Operand::Reg(reg)) => write!(f, "{reg}"),
                Some(Operand::Imm(value)) => write!(f, "{value}"),
                _ => write!(f, "${index}"),
            }?;
        }
        self.clobbers.iter().try_for_each(|reg| write!(f, ", clobber {reg}"))?;
        self.keep.map_or(Ok(()), |offset| write!(f, ", keep {offset}"))
    }
}
