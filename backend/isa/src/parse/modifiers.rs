//! Parses the modifiers that follow an instruction's operands.

use super::Parser;
use super::fields::position;
use super::text::items;
use crate::print::{ATOMIC_HINT_NAMES, FLAG_NAMES, HINT_NAMES, SCOPE_NAMES, SELECT_NAMES, UNUSED_NAMES};
use crate::{
    Atomic, Dpp, DppControl, Flags, Inst, LdsCopy, Modifiers, Omod, Opcode, Scope, Sdwa, Select, Space,
    Transfer, Unused, VLane, matrix,
};

const SELECTS: [Select; 7] =
    [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3, Select::Word0, Select::Word1, Select::Dword];

/// The DPP controls that take a number, each with the code to which it is added.
const COUNTED_DPP: [(&str, u32); 6] = [
    ("row_shl", 0x100),
    ("row_shr", 0x110),
    ("row_ror", 0x120),
    ("row_share", 0x150),
    ("row_newbcast", 0x150),
    ("row_xmask", 0x160),
];

/// Whether a word is a modifier rather than an operand.
pub(super) fn is_modifier(word: &str) -> bool {
    let name_end = word.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    match name_end {
        Some(end) => word[end..].trim_ascii_start().starts_with(':'),
        None => flag(word).is_some() && word != "scc" || matches!(word, "clamp" | "lds" | "gds"),
    }
}

fn flag(word: &str) -> Option<Flags> {
    FLAG_NAMES.iter().find(|(_, usual, renamed)| word == *usual || word == *renamed).map(|&(flag, ..)| flag)
}

fn dpp(mods: &mut Modifiers) -> &mut Dpp {
    mods.dpp.get_or_insert(Dpp::new(DppControl::QuadPerm(0b11_10_01_00)))
}

fn sdwa(mods: &mut Modifiers) -> &mut Sdwa {
    mods.sdwa.get_or_insert_default()
}

impl Parser {
    /// Applies one modifier, which may also choose a different opcode. Gives `None` if it is unknown.
    pub(super) fn modifier(&self, inst: &mut Inst, word: &str) -> Option<()> {
        let (name, value) =
            word.split_once(':').map_or((word, ""), |(name, value)| (name.trim_ascii(), value.trim_ascii()));
        match inst.opcode {
            Opcode::Matrix(_) => self.matrix_modifier(&mut inst.mods.matrix, name, value),
            _ if inst.info().unit.is_memory() => self.memory_modifier(inst, name, value),
            _ => self
                .alu_modifier(inst, name, value)
                .or_else(|| self.dpp_modifier(&mut inst.mods, name, value)),
        }
    }

    fn byte(&self, text: &str) -> Option<u8> {
        self.absolute(text)?.try_into().ok()
    }

    /// Packs a list of up to `limit` entries of `width` bits, the first lowest. Also gives its length.
    fn packed_list(&self, text: &str, width: usize, limit: usize) -> Option<(u32, usize)> {
        items(text.strip_prefix('[')?.strip_suffix(']')?).try_fold((0, 0), |(bits, count), item| {
            let entry = self.byte(item).filter(|entry| entry >> width == 0 && count < limit)?;
            Some((bits | u32::from(entry) << (count * width), count + 1))
        })
    }

    fn bit_list(&self, text: &str) -> Option<u8> {
        self.packed_list(text, 1, 4).map(|(bits, _)| bits as u8)
    }

    fn memory_modifier(&self, inst: &mut Inst, name: &str, value: &str) -> Option<()> {
        let mods = &mut inst.mods;
        match name {
            "offset" | "offset0" => mods.offset = self.field(value)?.try_into().ok()?,
            "offset1" => mods.offset1 = self.byte(value)?,
            "scope" => {
                let scopes = [Scope::Cu, Scope::Se, Scope::Device, Scope::System];
                mods.scope =
                    *scopes.get(usize::from(position(&SCOPE_NAMES, value).or_else(|| self.byte(value))?))?;
            }
            "th" => mods.th = temporal_hint(value)?,
            "lds" => {
                let Opcode::Load(Transfer { space, width, half: None }) = inst.opcode else { return None };
                let copies = [LdsCopy::GlobalLoad, LdsCopy::ScratchLoad, LdsCopy::BufferLoad];
                inst.opcode = Opcode::LdsCopy(copies.into_iter().find(|copy| copy.space() == space)?, width);
            }
            _ => mods.flags |= flag(name)?,
        }
        if let Opcode::Atomic(atomic) = inst.opcode
            && atomic.space != Space::Lds
            && (mods.flags.contains(Flags::GLC) || mods.th & 1 != 0)
        {
            inst.opcode = Opcode::Atomic(Atomic { returns: true, ..atomic });
            mods.flags -= Flags::GLC;
            mods.th &= !1;
        }
        inst.opcode.exists_on(self.module.machine.target).then_some(())
    }

    fn alu_modifier(&self, inst: &mut Inst, name: &str, value: &str) -> Option<()> {
        let is_swap = matches!(inst.opcode, Opcode::VLane(VLane::Permlane16Swap | VLane::Permlane32Swap));
        if name == "op_sel" {
            let ((count, has_dst), bits) = (inst.op_sel_shape(), self.bit_list(value)?);
            let last = if has_dst { bits & 1 << (count - 1).min(3) } else { 0 };
            inst.mods.op_sel = bits & !last | u8::from(last != 0) << 3;
            return Some(());
        }
        let mods = &mut inst.mods;
        let select = || position(&SELECT_NAMES, value).map(|index| SELECTS[usize::from(index)]);
        match (name, value) {
            ("clamp", "") => mods.flags |= Flags::CLAMP,
            ("mul" | "div", "1") => mods.omod = Omod::None,
            ("mul", "2") => mods.omod = Omod::Mul2,
            ("mul", "4") => mods.omod = Omod::Mul4,
            ("div", "2") => mods.omod = Omod::Div2,
            ("op_sel_hi", _) => mods.op_sel_hi = Some(self.bit_list(value)?),
            ("neg_lo", _) => mods.neg = self.bit_list(value)?,
            ("neg_hi", _) => mods.neg_hi = self.bit_list(value)?,
            ("bitop3", _) => mods.bitop3 = self.byte(value)?,
            ("byte_sel", _) => mods.byte_sel = self.byte(value).filter(|&byte| byte < 4)?,
            ("scale_sel", _) => mods.scale_sel = self.byte(value).filter(|&select| select < 16)?,
            ("fi", _) if is_swap => mods.flags.set(Flags::FETCH_INACTIVE, self.byte(value)? != 0),
            ("bound_ctrl", _) if is_swap => mods.flags |= Flags::BOUND_CTRL,
            ("dst_sel", _) => sdwa(mods).dst_sel = select()?,
            ("src0_sel", _) => sdwa(mods).src_sel[0] = select()?,
            ("src1_sel", _) => sdwa(mods).src_sel[1] = select()?,
            ("dst_unused", _) => {
                let index = position(&UNUSED_NAMES, value)?;
                sdwa(mods).dst_unused = [Unused::Pad, Unused::Sext, Unused::Preserve][usize::from(index)];
            }
            _ => return None,
        }
        Some(())
    }

    fn dpp_modifier(&self, mods: &mut Modifiers, name: &str, value: &str) -> Option<()> {
        match name {
            "row_mask" => dpp(mods).row_mask = self.byte(value)? & 15,
            "bank_mask" => dpp(mods).bank_mask = self.byte(value)? & 15,
            // Old assemblers wrote the set bit as `bound_ctrl:0`, and that still means the same.
            "bound_ctrl" => dpp(mods).bound_ctrl = true,
            "fi" => dpp(mods).fetch_inactive = self.byte(value)? != 0,
            _ => dpp(mods).control = self.dpp_control(name, value)?,
        }
        Some(())
    }

    fn dpp_control(&self, name: &str, value: &str) -> Option<DppControl> {
        Some(match name {
            "quad_perm" => DppControl::QuadPerm(self.packed_list(value, 2, 4)?.0 as u8),
            "dpp8" => {
                let (lanes, _) = self.packed_list(value, 3, 8)?;
                DppControl::Dpp8(std::array::from_fn(|lane| (lanes >> (3 * lane) & 7) as u8))
            }
            "wave_shl" => DppControl::WaveShl,
            "wave_rol" => DppControl::WaveRol,
            "wave_shr" => DppControl::WaveShr,
            "wave_ror" => DppControl::WaveRor,
            "row_mirror" => DppControl::RowMirror,
            "row_half_mirror" => DppControl::RowHalfMirror,
            "row_bcast" => match self.byte(value)? {
                15 => DppControl::RowBcast15,
                31 => DppControl::RowBcast31,
                _ => return None,
            },
            _ => {
                let &(_, code) = COUNTED_DPP.iter().find(|(known, _)| *known == name)?;
                DppControl::from_code(code + u32::from(self.byte(value).filter(|&count| count < 16)?))?
            }
        })
    }

    fn matrix_modifier(&self, mods: &mut matrix::Modifiers, name: &str, value: &str) -> Option<()> {
        let flags = || self.bit_list(value).map(|bits| [0, 1, 2].map(|source| bits >> source & 1 != 0));
        let named = |prefix, names: &[&str]| {
            value.strip_prefix(prefix).map_or_else(|| self.byte(value), |name| position(names, name))
        };
        let side = usize::from(name.starts_with("matrix_b"));
        match name {
            "cbsz" => mods.cbsz = self.byte(value).filter(|&size| size < 8)?,
            "abid" => mods.abid = self.byte(value).filter(|&block| block < 16)?,
            "blgp" => mods.blgp = self.byte(value).filter(|&pattern| pattern < 8)?,
            "neg" => mods.blgp = self.bit_list(value)? & 7,
            "neg_lo" => mods.neg_lo = flags()?,
            "neg_hi" => mods.neg_hi = flags()?,
            "op_sel" => mods.op_sel = flags()?,
            "op_sel_hi" => mods.op_sel_hi = flags()?,
            "clamp" => mods.clamp = true,
            "index_key" => mods.index_key = self.byte(value).filter(|&key| key < 4)?,
            "matrix_a_fmt" | "matrix_b_fmt" => {
                mods.format[side] = named("MATRIX_FMT_", &["FP8", "BF8", "FP6", "BF6", "FP4"])?
            }
            "matrix_a_scale" | "matrix_b_scale" => {
                mods.scale_row[side] = named("MATRIX_SCALE_", &["ROW0", "ROW1"])? != 0
            }
            "matrix_a_scale_fmt" | "matrix_b_scale_fmt" => {
                mods.scale_format[side] = named("MATRIX_SCALE_FMT_", &["E8", "E5M3", "E4M3"])?;
            }
            "matrix_a_reuse" | "matrix_b_reuse" => mods.reuse[side] = true,
            _ => return None,
        }
        Some(())
    }
}

fn temporal_hint(name: &str) -> Option<u8> {
    match name.strip_prefix("TH_")?.split_once('_').unwrap_or(("", "RT")) {
        ("ATOMIC", "RT_RETURN") => Some(1),
        ("ATOMIC", hint) => position(&ATOMIC_HINT_NAMES, hint),
        (_, "LU" | "BYPASS" | "RT_WB") => Some(3),
        (_, hint) => position(&HINT_NAMES, hint),
    }
}
