//! Parses instructions and their operands.

use smallvec::SmallVec;

use super::expr::{self, Failure};
use super::modifiers::is_modifier;
use super::text::{call_arguments, items, split_word, words};
use super::{Parser, Result};
use crate::encoding::{INLINE_FLOATS, float_column};
use crate::opcode::{find_dual_row, find_row};
use crate::{
    Accepts, Control, Encoding, Features, Inst, Mem, Opcode, OpcodeInfo, Operand, Reg, Role, Source, Ty,
    Unit, VInt, export,
};

const SUFFIXES: [(&str, Encoding); 6] = [
    ("_e32", Encoding::E32),
    ("_e64", Encoding::E64),
    ("_e64_dpp", Encoding::E64),
    ("_e32_dpp", Encoding::E32),
    ("_dpp", Encoding::Auto),
    ("_sdwa", Encoding::Auto),
];

/// Why a statement gave no instruction.
enum Rejection {
    /// The table lacks what this names.
    Unknown(String),
    Malformed(String),
}

/// An operand's text, or the operand that assembly leaves out in its place.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Written(&'a str),
    Implied(Operand),
}

impl Parser {
    pub(super) fn instruction(&mut self, text: &str) -> Result<()> {
        let target = self.module.machine.target;
        let pair = if text.starts_with("v_dual_") { text.split_once("::") } else { None };
        let parsed = match pair {
            None => self.parse_inst(text, None).map(|inst| {
                let size = inst.size(target);
                self.push(inst, size);
            }),
            Some((x, y)) => self.parse_pair(x, y).map(|(x, y)| {
                let size = x.dual_size(&y, target);
                self.push(x, 0);
                self.push(y, size);
            }),
        };
        match parsed {
            Ok(()) => {}
            Err(Rejection::Unknown(name)) => self.push_unknown(name, 4),
            Err(Rejection::Malformed(message)) => return Err(self.error(message)),
        }
        Ok(())
    }

    fn parse_pair(&mut self, x: &str, y: &str) -> Result<(Inst, Inst), Rejection> {
        let x = self.parse_inst(x.trim_ascii(), Some(Encoding::DualX))?;
        Ok((x, self.parse_inst(y.trim_ascii(), Some(Encoding::DualY))?))
    }

    fn parse_inst(&mut self, text: &str, dual: Option<Encoding>) -> Result<Inst, Rejection> {
        let (mnemonic, rest) = split_word(text);
        let found = self.find(mnemonic, dual).or_else(|| self.find(&mnemonic.to_ascii_lowercase(), dual));
        let (info, encoding) = found.ok_or_else(|| Rejection::Unknown(mnemonic.into()))?;
        let unknown = |word: &str| Rejection::Unknown(format!("{mnemonic} {word}"));
        let mut inst = Inst::new(info.opcode, []);
        inst.mods.encoding = encoding;
        inst.mods.sdwa = mnemonic.ends_with("_sdwa").then(Default::default);
        match info.opcode {
            Opcode::Control(op @ (Control::Waitcnt | Control::WaitAlu | Control::DelayAlu)) => {
                inst.operands.push(Operand::Imm(self.field_list(op, rest).ok_or_else(|| unknown(rest))?));
                return Ok(inst);
            }
            Opcode::Mem(Mem::Export) => return export_operands(inst, rest).ok_or_else(|| unknown(rest)),
            Opcode::Control(Control::Version) => {
                inst.operands.push(Operand::Imm(self.version(rest).ok_or_else(|| unknown(rest))?));
                return Ok(inst);
            }
            Opcode::Control(Control::Endpgm | Control::BarrierLeave) => return Ok(inst),
            _ => {}
        }
        let mut slots = SmallVec::<[Slot; 6]>::new();
        for word in words(rest) {
            let is_operand =
                slots.len() < info.operands.len() && !is_modifier(word) || looks_like_operand(word);
            if is_operand || info.unit == Unit::Control {
                slots.push(Slot::Written(word));
            } else {
                self.modifier(&mut inst, word).ok_or_else(|| unknown(word))?;
            }
        }
        let written = slots.len();
        if !self.fill_implied(&inst, &mut slots) {
            return Err(Rejection::Malformed(format!("`{mnemonic}` cannot have {written} operands here")));
        }
        for slot in slots {
            let operand = match slot {
                Slot::Written(word) => self.operand(&mut inst, word, mnemonic)?,
                Slot::Implied(operand) => operand,
            };
            inst.operands.push(operand);
        }
        self.normalise(&mut inst);
        Ok(inst)
    }

    fn find(&self, mnemonic: &str, dual: Option<Encoding>) -> Option<(&'static OpcodeInfo, Encoding)> {
        let target = self.module.machine.target;
        if let Some(encoding) = dual {
            return Some((
                find_dual_row(mnemonic.strip_prefix("v_dual_")?).filter(|_| target.has(Features::VOPD))?,
                encoding,
            ));
        }
        let split = |&(suffix, encoding): &(&str, Encoding)| Some((mnemonic.strip_suffix(suffix)?, encoding));
        let (stem, encoding) = SUFFIXES.iter().find_map(split).unwrap_or((mnemonic, Encoding::Auto));
        Some((find_row(target, stem)?, encoding))
    }

    /// Adds the operands that assembly may leave out, and says whether that completes them.
    fn fill_implied(&self, inst: &Inst, slots: &mut SmallVec<[Slot; 6]>) -> bool {
        let (machine, specs) = (self.module.machine, &inst.info().operands);
        for (index, spec) in specs.iter().enumerate() {
            if slots.len() >= specs.len() || index > slots.len() {
                break;
            }
            let is_last = index == slots.len();
            let implied = match inst.opcode {
                Opcode::VCmpx(_) if index == 0 && machine.has(Features::NO_SDST_CMPX) => Operand::Off,
                Opcode::VInt(VInt::Bitop3B32) if index == 3 => Operand::Imm(0),
                _ if spec.ty == Ty::Mask => machine.vcc().into(),
                _ if is_last && spec.accepts.contains(Accepts::OFF) => Operand::Off,
                _ => continue,
            };
            slots.insert(index, Slot::Implied(implied));
        }
        slots.len() == specs.len()
    }

    /// Gives one form to what targets write differently.
    fn normalise(&self, inst: &mut Inst) {
        let (count, info) = (inst.operands.len(), inst.info());
        if inst.swaps_data(self.module.machine.target) {
            inst.operands.swap(count - 2, count - 1);
        }
        if info.unit == Unit::Smem
            && let Some(index) = info.position(Role::Offset)
            && let operand @ (Operand::Imm(_) | Operand::Reg(Reg::NULL)) = inst.operands[index]
        {
            inst.mods.offset = inst.mods.offset.wrapping_add(operand.imm().unwrap_or(0) as i32);
            inst.operands[index] = Operand::Off;
        }
    }

    /// Parses the next operand of `inst`, and notes its source modifiers there.
    fn operand(&mut self, inst: &mut Inst, word: &str, mnemonic: &str) -> Result<Operand, Rejection> {
        if let Some(reg) = Reg::parse(word) {
            return Ok(reg.into());
        }
        let index = inst.operands.len();
        let word = strip_source_modifiers(inst, word);
        let ty = inst.operand_type(index);
        if let Some(operand) = self.named_operand(word) {
            return Ok(operand);
        } else if word.starts_with("src_") && ty != Ty::Label || ty == Ty::Imm && word.ends_with(')') {
            return self
                .field(word)
                .map(Operand::Imm)
                .ok_or_else(|| Rejection::Unknown(format!("{mnemonic} {word}")));
        }
        let literal64 = call_arguments(word, "lit64");
        let word = literal64.or_else(|| call_arguments(word, "lit")).unwrap_or(word);
        if let Some(bits) = float_bits(word, ty) {
            let splats =
                inst.splats_inline_floats(self.module.machine.target) && matches!(ty, Ty::PkF16 | Ty::PkBf16);
            return Ok(Operand::Imm(if splats { bits << 16 | bits } else { bits }));
        }
        match self.evaluate_absolute(word) {
            // A 32-bit literal is the high half of an f64.
            Ok(value @ 65..=0xffff_ffff) if ty == Ty::F64 && literal64.is_none() => {
                Ok(Operand::Imm(value << 32))
            }
            Ok(value) => Ok(Operand::Imm(value)),
            Err(Failure::Unresolved) if !looks_like_operand(word) => Ok(self.symbolic_operand(word)),
            Err(_) if word.ends_with(['b', 'f']) && expr::integer(&word[..word.len() - 1]).is_some() => {
                Ok(self.symbolic_operand(word))
            }
            Err(_) => Err(Rejection::Malformed(format!("cannot read the operand `{word}`"))),
        }
    }

    fn named_operand(&self, word: &str) -> Option<Operand> {
        let source = |name: &str| name == word || name.strip_prefix("src_") == Some(word);
        match word {
            "off" => Some(Operand::Off),
            "src_scc" => Some(Reg::SCC.into()),
            _ => {
                (Reg::parse(word).or_else(|| self.computed_register(word)).map(Operand::Reg)).or_else(|| {
                    Source::NAMES
                        .iter()
                        .find(|(name, _)| source(name))
                        .map(|&(_, source)| Operand::Source(source))
                })
            }
        }
    }

    /// A register whose numbers are expressions, as in `v[base:base+1]`, or a list such as `[s0,s1]`.
    fn computed_register(&self, word: &str) -> Option<Reg> {
        let (prefix, inner) = word.strip_suffix(']')?.split_once('[')?;
        if prefix.is_empty() {
            let mut parts = items(inner).map(Reg::parse);
            return parts.next()?.and_then(|first| {
                parts.try_fold(first, |tuple, part| {
                    let fits = tuple.dwords < Reg::MAX_DWORDS && part? == tuple.part(tuple.dwords);
                    fits.then(|| tuple.slice(0, tuple.dwords + 1))
                })
            });
        }
        let (first, last) = inner.split_once(':').unwrap_or((inner, inner));
        Reg::from_range(prefix, self.absolute(first)?.try_into().ok()?, self.absolute(last)?.try_into().ok()?)
    }
}

fn export_operands(mut inst: Inst, text: &str) -> Option<Inst> {
    let mut words = words(text);
    inst.operands.push(Operand::Imm(export::target_number(words.next()?)?));
    for word in words.by_ref().take(4) {
        inst.operands.push(if word == "off" { Operand::Off } else { Reg::parse(word)?.into() });
    }
    for word in words {
        inst.mods.flags |= export::FLAG_NAMES.iter().find(|(_, name)| *name == word)?.0;
    }
    (inst.operands.len() == inst.info().operands.len()).then_some(inst)
}

/// Whether a word has the shape of a number or a numbered register.
fn looks_like_operand(word: &str) -> bool {
    match word.as_bytes() {
        [b's' | b'v' | b'a', b'[', ..] | [b'0'..=b'9' | b'-' | b'|', ..] | b"off" => true,
        [b's' | b'v' | b'a', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

fn strip_source_modifiers<'a>(inst: &mut Inst, mut word: &'a str) -> &'a str {
    let source = inst.operands.len().checked_sub(inst.info().first_source());
    let Some(bit) = source.map(|source| 1 << source.min(7)) else { return word };
    let negated = word.strip_prefix('-').map(str::trim_ascii).filter(|rest| {
        rest.starts_with('|')
            || rest.starts_with("abs(")
            || rest.starts_with("src_")
            || Reg::parse(rest).is_some()
    });
    if let Some(rest) = negated.or_else(|| call_arguments(word, "neg")) {
        (word, inst.mods.neg) = (rest, inst.mods.neg | bit);
    }
    let in_bars = word.strip_prefix('|').and_then(|rest| rest.strip_suffix('|'));
    if let Some(rest) = in_bars.or_else(|| call_arguments(word, "abs")) {
        (word, inst.mods.abs) = (rest.trim_ascii(), inst.mods.abs | bit);
    }
    if let Some(rest) = call_arguments(word, "sext") {
        (word, inst.mods.sext) = (rest, inst.mods.sext | bit);
    }
    word
}

/// The bits that an operand of this type gets from a number written as a float.
fn float_bits(word: &str, ty: Ty) -> Option<i64> {
    let is_float = word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && word.contains(['.', 'e', 'E']);
    let value: f64 = word.parse().ok().filter(|_| is_float)?;
    let column = float_column(ty);
    let inline = INLINE_FLOATS.iter().find(|(_, bits)| match column {
        3 => bits[3] == value.to_bits(),
        _ => bits[2] == u64::from((value as f32).to_bits()),
    });
    Some(match (inline, column) {
        (Some((_, bits)), _) => bits[column] as i64,
        (None, 0) => round_to_16_bits(value, 10),
        (None, 1) => round_to_16_bits(value, 7),
        (None, 2) => (value as f32).to_bits().into(),
        (None, _) => value.to_bits() as i64,
    })
}

/// Rounds to the nearest 16-bit float with so many fraction bits.
fn round_to_16_bits(value: f64, fraction_bits: i32) -> i64 {
    let bias = (1 << (14 - fraction_bits)) - 1;
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(1 - bias, bias + 1);
    let significand = (value.abs() * 2_f64.powi(fraction_bits - exponent)).round_ties_even() as i64;
    let infinity = i64::from(2 * bias + 1) << fraction_bits;
    let magnitude =
        (i64::from(exponent + bias - 1) << fraction_bits).saturating_add(significand).min(infinity);
    i64::from(value.is_sign_negative()) << 15 | magnitude
}
