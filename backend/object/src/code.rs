//! Decodes a code section, and finds what its instructions refer to.
//!
//! Machine code holds distances where assembly has names. The verifier follows calls and long branches by
//! name, and the emulator lays the sections out in its own way, so each distance becomes a name again.

use std::ops::Range;

use wavecheck_isa::{Features, Machine};

use crate::image::{CodeObject, Relocation};
use crate::{Decoded, Decoder, Error, Result, number_at};

/// Stands in for a literal that a relocation fills in, so that it can be found in the decoded text.
const PLACEHOLDER_BYTE: u8 = 0x5a;
/// How many instructions after reading the program counter a distance may be added to it. Between them are
/// only waits, and a sign extension.
const PC_REACH: usize = 12;

const BRANCH_RELOCATION: u32 = 14;
/// The relocations of a literal: the `R_AMDGPU_*` number, the size in bytes, and the specifier in assembly.
const LITERAL_RELOCATIONS: [(u32, usize, &str); 11] = [
    (1, 4, "@abs32@lo"),
    (2, 4, "@abs32@hi"),
    (3, 8, "@abs64"),
    (4, 4, "@rel32@lo"),
    (5, 8, "@rel64"),
    (6, 4, "@abs32@lo"),
    (7, 4, "@gotpcrel"),
    (8, 4, "@gotpcrel32@lo"),
    (9, 4, "@gotpcrel32@hi"),
    (10, 4, "@rel32@lo"),
    (11, 4, "@rel32@hi"),
];

const BRANCHES: [&str; 3] = ["s_branch", "s_cbranch_", "s_call_"];
const JUMPS: [&str; 3] = ["s_setpc_b64", "s_set_pc_i64", "s_add_pc_i64"];
const READS_PC: [&str; 2] = ["s_getpc_b64", "s_get_pc_i64"];
const ADDS: [(&str, Part); 5] = [
    ("s_add_u32", Part::Low),
    ("s_add_co_u32", Part::Low),
    ("s_addc_u32", Part::High),
    ("s_add_co_ci_u32", Part::High),
    ("s_add_nc_u64", Part::Whole),
];

/// On gfx11, LLVM 23 decodes a mixed dot product of two signed sources under the name that gfx10 has for one.
/// LLVM 22's assembler takes that name for an unsigned product, so a listing does not use it.
const SIGNED_DOT_ALIASES: [(&str, &str); 2] =
    [("v_dot4_i32_i8", "v_dot4_i32_iu8"), ("v_dot8_i32_i4", "v_dot8_i32_iu4")];

pub(crate) struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    /// `None` if it cannot be decoded.
    pub text: Option<String>,
    /// The operand that stands for an address, by its position among those that commas separate.
    pub reference: Option<(usize, Reference<'a>)>,
}

pub(crate) enum Reference<'a> {
    /// A short branch to this address.
    Branch(u64),
    /// Part of the distance to `target` from `base`, the address that a read of the program counter gave.
    Distance { target: u64, base: u64, part: Part },
    /// A literal that the linker fills in. `bias` is its distance from the base, if it is measured from one.
    Relocation { relocation: &'a Relocation, specifier: &'static str, bias: i64 },
}

/// Which bits of a 64-bit number an operand holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Low,
    High,
    Whole,
}

impl Instruction<'_> {
    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    pub fn mnemonic(&self) -> &str {
        self.text.as_deref().and_then(|text| text.split(' ').next()).unwrap_or_default()
    }

    pub fn operands(&self) -> Vec<&str> {
        let operands = self.text.as_deref().and_then(|text| text.split_once(' '));
        operands.map_or_else(Vec::new, |(_, operands)| operands.split(", ").collect())
    }

    /// Whether an assembler or a linker may have put it there only to fill space.
    pub fn is_padding(&self) -> bool {
        matches!(self.text.as_deref(), Some("s_nop 0" | "s_code_end")) || self.bytes.iter().all(|&it| it == 0)
    }

    /// The position and the value of its first operand that is a number.
    fn number(&self) -> Option<(usize, u64)> {
        self.operands().into_iter().enumerate().find_map(|(position, text)| Some((position, number(text)?)))
    }
}

impl Reference<'_> {
    /// The address that it leads to, unless that is in another object.
    pub fn target(&self) -> Option<u64> {
        match *self {
            Self::Branch(target) | Self::Distance { target, .. } => Some(target),
            Self::Relocation { relocation, bias, .. } => {
                Some(relocation.address()?.wrapping_sub(bias as u64))
            }
        }
    }
}

/// The instructions at these addresses, which lie in one section.
pub(crate) fn decode<'a>(
    object: &'a CodeObject,
    addresses: Range<u64>,
    machine: Machine,
    decoder: &dyn Decoder,
) -> Result<Vec<Instruction<'a>>> {
    let mut rest = &object.bytes_from(addresses.start)[..(addresses.end - addresses.start) as usize];
    let mut marked = rest.to_vec();
    for (address, relocation) in object.relocations.range(addresses.clone()) {
        let size = literal_relocation(relocation).map_or(0, |(size, _)| size);
        marked[(address - addresses.start) as usize..]
            .iter_mut()
            .take(size)
            .for_each(|it| *it = PLACEHOLDER_BYTE);
    }
    let (mut instructions, mut address) = (Vec::new(), addresses.start);
    for (size, text) in decode_leniently(&mut marked, machine, decoder)? {
        let bytes;
        (bytes, rest) = rest.split_at(size.min(rest.len()));
        instructions.push(Instruction {
            address,
            bytes,
            text: text.map(|it| exact(it, bytes, machine)),
            reference: None,
        });
        address += bytes.len() as u64;
    }
    let mut base = None;
    for index in 0..instructions.len() {
        let instruction = &mut instructions[index];
        if let Some((&place, relocation)) =
            object.relocations.range(instruction.address..instruction.end()).next()
        {
            instruction.reference = relocated(instruction, relocation, place, base);
            // Without its relocation, the instruction would be judged on a number that it will not have.
            instruction.text.take_if(|_| instruction.reference.is_none());
        } else if READS_PC.contains(&instruction.mnemonic()) {
            base = Some(instruction.end());
            find_distance(&mut instructions[index..]);
        } else if instruction.reference.is_none() {
            instruction.reference = branch(instruction);
        }
    }
    Ok(instructions)
}

/// A tensor copy leaves some fields unused (table 61 of the CDNA5 guide). LLVM decodes it only with its own
/// values in them, and other assemblers write zeros.
fn decode_leniently(code: &mut [u8], machine: Machine, decoder: &dyn Decoder) -> Result<Vec<Decoded>> {
    const TENSOR_COPIES: [u64; 2] = [0xd031_0000, 0xd031_4000];
    const LLVM_S_FIELDS: u64 = 0x7c00_0000_0040_0001;
    // What follows an instruction that was not decoded is misread, and may hide the next copy.
    const ROUNDS: usize = 8;
    let mut decoded = Vec::new();
    for _ in 0..ROUNDS {
        decoded = decoder.decode(machine, code).map_err(Error::Decoder)?;
        let (mut at, mut has_changed) = (0, false);
        for (size, text) in &decoded {
            let is_copy = |bits: &u64| text.is_none() && TENSOR_COPIES.contains(&(bits & 0xffff_ffff));
            if let Some(bits) = number_at(code, at, 8).filter(is_copy) {
                code[at..at + 8].copy_from_slice(&(bits | LLVM_S_FIELDS).to_le_bytes());
                has_changed = true;
            }
            at += size;
        }
        if !has_changed {
            break;
        }
    }
    Ok(decoded)
}

/// Puts back what LLVM's printer is known to lose, since its disassembler prints with that too.
fn exact(text: String, bytes: &[u8], machine: Machine) -> String {
    const LARGEST_INLINE_INTEGER: u64 = 64;
    let mnemonic = text.split(' ').next().unwrap_or_default();
    if !machine.has(Features::SIGNED_DOTS)
        && let Some((_, mixed)) = SIGNED_DOT_ALIASES.iter().find(|(alias, _)| *alias == mnemonic)
    {
        return format!("{mixed}{} neg_lo:[1,1,0]", &text[mnemonic.len()..]);
    }
    if let ("ds_swizzle_b32", Some((start, pattern))) = (mnemonic, text.split_once("offset:swizzle(ROTATE")) {
        let end = pattern.rsplit_once(')').unwrap_or_default().1;
        return format!("{start}offset:{}{end}", number_at(bytes, 0, 2).unwrap_or(0));
    } else if !mnemonic.trim_end_matches("_e32").trim_end_matches("_e64").ends_with("_f64") {
        return text;
    }
    // A literal is printed in hexadecimal. It is the high half of a double, but a small one would be read back
    // as an inline integer. Only a second source of these three is an integer itself.
    let takes_integer = ["v_ldexp", "v_trig_preop", "_class_"].iter().any(|it| mnemonic.contains(it));
    let is_double = |position: usize| !(takes_integer && position == 2);
    let operand = |(position, operand): (usize, &str)| match number(operand) {
        Some(small @ 1..=LARGEST_INLINE_INTEGER) if operand.contains("0x") && is_double(position) => {
            format!("{:#x}", small << 32)
        }
        _ => operand.into(),
    };
    Vec::from_iter(text.split(", ").enumerate().map(operand)).join(", ")
}

fn literal_relocation(relocation: &Relocation) -> Option<(usize, &'static str)> {
    let row = LITERAL_RELOCATIONS.iter().find(|(kind, ..)| *kind == relocation.kind);
    row.map(|&(_, size, specifier)| (size, specifier))
}

/// The operand that a relocation at `place` fills in. `base` is from the latest read of the program counter.
fn relocated<'a>(
    instruction: &Instruction,
    relocation: &'a Relocation,
    place: u64,
    base: Option<u64>,
) -> Option<(usize, Reference<'a>)> {
    let operands = instruction.operands();
    if relocation.kind == BRANCH_RELOCATION {
        return Some((operands.len().checked_sub(1)?, Reference::Branch(relocation.address()?)));
    }
    let (_, specifier) = literal_relocation(relocation)?;
    let is_placeholder = |number: u64| number as u32 == u32::from_le_bytes([PLACEHOLDER_BYTE; 4]);
    let position = operands.iter().position(|operand| number(operand).is_some_and(is_placeholder))?;
    let bias = base.filter(|_| !specifier.starts_with("@abs")).map_or(0, |base| (place - base) as i64);
    Some((position, Reference::Relocation { relocation, specifier, bias }))
}

/// A branch counts from the next instruction: a short one in dwords, and `s_add_pc_i64` in bytes.
fn branch<'a>(instruction: &Instruction) -> Option<(usize, Reference<'a>)> {
    let (mnemonic, base) = (instruction.mnemonic(), instruction.end());
    if mnemonic == "s_add_pc_i64" {
        let (position, bits) = instruction.number()?;
        let distance = if instruction.bytes.len() == 8 { i64::from(bits as i32) } else { bits as i64 };
        let target = base.wrapping_add_signed(distance);
        return Some((position, Reference::Distance { target, base, part: Part::Whole }));
    }
    BRANCHES.iter().find(|start| mnemonic.starts_with(*start))?;
    let dwords = number_at(instruction.bytes, 0, 2)? as i16;
    Some((instruction.number()?.0, Reference::Branch(base.wrapping_add_signed(4 * i64::from(dwords)))))
}

/// Marks the additions that turn the program counter, which `code` starts by reading, into an address:
///
/// ```text
/// s_getpc_b64 s[4:5]
/// s_add_u32 s4, s4, 0x1f0
/// s_addc_u32 s5, s5, 0
/// ```
fn find_distance(code: &mut [Instruction]) -> Option<()> {
    let (base, pair) = (code[0].end(), wavecheck_isa::Reg::parse(code[0].operands().first()?)?);
    let add = |wanted: Part, source: wavecheck_isa::Reg| {
        let mut following = code.iter().enumerate().skip(1).take(PC_REACH);
        let (index, add) = following.find(|(_, it)| {
            ADDS.contains(&(it.mnemonic(), wanted))
                && it.operands()[1..].contains(&source.to_string().as_str())
        })?;
        add.number().map(|(position, value)| (index, position, wanted, value))
    };
    let (adds, distance) = match add(Part::Whole, pair) {
        Some(whole) => (vec![whole], whole.3),
        None => {
            let (low, high) = (add(Part::Low, pair.part(0))?, add(Part::High, pair.part(1))?);
            (vec![low, high], high.3 << 32 | low.3 & 0xffff_ffff)
        }
    };
    for (index, position, part, _) in adds {
        let reference = Reference::Distance { target: base.wrapping_add(distance), base, part };
        code[index].reference = Some((position, reference));
    }
    Some(())
}

/// Whether code that computes an address goes on to jump there, and not to call it.
pub(crate) fn ends_in_a_jump(code: &[&Instruction]) -> bool {
    code.iter()
        .take(PC_REACH)
        .map(|it| it.mnemonic())
        .take_while(|it| !it.starts_with("s_swap"))
        .any(|it| JUMPS.contains(&it))
}

/// An integer as LLVM prints one: `-3`, `0x1f0`, or inside `lit(..)` or `lit64(..)`.
fn number(operand: &str) -> Option<u64> {
    let inside = |call| operand.strip_prefix(call)?.strip_suffix(')');
    let text = inside("lit(").or_else(|| inside("lit64(")).unwrap_or(operand);
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse::<i64>().ok().map(|number| number as u64),
    }
}
