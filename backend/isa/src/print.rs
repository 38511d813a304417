//! Prints instructions as the assembler reads them.

use std::fmt::{self, Formatter};

use crate::encoding::{inline_float, narrow};
use crate::export;
use crate::matrix::{self, Family};
use crate::{
    Atomic, AtomicOp, Control, Dpp, DppControl, Encoding, Exprs, Features, Flags, Generation, Inst, LdsCopy,
    Machine, Mem, Omod, Opcode, Operand, Reg, RegFile, Role, Sdwa, Source, Space, Target, Traits, Ty, Unit,
    VInt, Waits,
};

pub(crate) const SELECT_NAMES: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(crate) const UNUSED_NAMES: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub(crate) const SCOPE_NAMES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
/// What follows `TH_LOAD_` or `TH_STORE_`. The fourth is `LU` for loads, and `BYPASS` at system scope.
pub(crate) const HINT_NAMES: [&str; 8] = ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
/// What follows `TH_ATOMIC_`.
pub(crate) const ATOMIC_HINT_NAMES: [&str; 7] =
    ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT"];

/// Each flag, with its usual name and its name on CDNA3 and CDNA4, in the order of printing.
pub(crate) const FLAG_NAMES: [(Flags, &str, &str); 8] = [
    (Flags::IDXEN, "idxen", "idxen"),
    (Flags::OFFEN, "offen", "offen"),
    (Flags::SCALE_OFFSET, "scale_offset", "scale_offset"),
    (Flags::GLC, "glc", "sc0"),
    (Flags::SLC, "slc", "nt"),
    (Flags::DLC, "dlc", "dlc"),
    (Flags::SC1, "scc", "sc1"),
    (Flags::NV, "nv", "nv"),
];

impl Inst {
    /// The instruction's text, without indentation. A VGPR past 255 is cut to the eight bits that
    /// an encoding holds. The text of a `DualY` starts with `::`, and continues its `DualX`'s line.
    pub fn display<'a>(&'a self, machine: Machine, exprs: &'a Exprs) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            Printer { inst: self, target: machine.target, exprs, names_vcc: false, f }.inst()
        })
    }

    /// The line of the dual pair that this instruction starts. On CDNA5, how each half is written
    /// can depend on the other.
    pub fn display_pair<'a>(
        &'a self,
        second: &'a Inst,
        machine: Machine,
        exprs: &'a Exprs,
    ) -> impl fmt::Display + 'a {
        let (target, names_vcc) = (machine.target, self.is_long_dual(second, machine.target));
        fmt::from_fn(move |f| {
            Printer { inst: self, target, exprs, names_vcc, f }.inst()?;
            f.write_str(" ")?;
            Printer { inst: second, target, exprs, names_vcc, f }.inst()
        })
    }

    /// Whether the two data operands are written in the opposite order to that of `operands`.
    pub(crate) fn swaps_data(&self, target: Target) -> bool {
        matches!(self.opcode, Opcode::Atomic(Atomic { space: Space::Lds, op: AtomicOp::CmpSwap, .. }))
            && matches!(target.generation(), Generation::Gfx9 | Generation::Gfx10)
    }

    /// How many entries `op_sel` is written with, and whether the last is the destination's.
    pub(crate) fn op_sel_shape(&self) -> (usize, bool) {
        let info = self.info();
        let sources = info.operands[info.first_source()..].iter().filter(|spec| spec.ty != Ty::Mask).count();
        let accumulates = info.short_encoding.iter().next().is_some() && info.operands[0].is_read();
        match info.traits {
            traits if traits.contains(Traits::PACKED) => (sources, false),
            traits if traits.contains(Traits::SEL2) => (2, false),
            traits if traits.contains(Traits::SEL4) || accumulates => (4, true),
            _ => (sources + 1, true),
        }
    }
}

struct Printer<'a, 'f> {
    inst: &'a Inst,
    target: Target,
    exprs: &'a Exprs,
    /// Whether a dual select must spell out its mask.
    names_vcc: bool,
    f: &'a mut Formatter<'f>,
}

impl Printer<'_, '_> {
    fn inst(&mut self) -> fmt::Result {
        match (self.inst.opcode, &self.inst.operands[..]) {
            (Opcode::PinMark, [Operand::Imm(pin), Operand::Reg(reg)]) => {
                write!(self.f, "; wavecheck.pin {pin} {reg}")
            }
            (Opcode::Control(Control::Waitcnt), _) => self.waitcnt(),
            (Opcode::Mem(Mem::Export), &[Operand::Imm(target), ..]) => self.export(target),
            _ => {
                self.mnemonic()?;
                self.operands()?;
                match self.inst.opcode {
                    Opcode::Matrix(id) => self.matrix_modifiers(id.op()),
                    _ if self.inst.info().unit.is_memory() => self.memory_modifiers(),
                    _ => self.alu_modifiers(),
                }
            }
        }
    }

    fn waitcnt(&mut self) -> fmt::Result {
        self.f.write_str("s_waitcnt")?;
        let waits = Waits::of(self.inst, self.target).unwrap_or_default();
        for (counter, name) in Waits::COMBINED.into_iter().zip(Waits::COMBINED_NAMES) {
            let unlimited = (waits == Waits::default()).then(|| counter.limit(self.target));
            if let Some(count) = waits.get(counter).or(unlimited) {
                write!(self.f, " {name}({count})")?;
            }
        }
        Ok(())
    }

    fn export(&mut self, target: i64) -> fmt::Result {
        self.mnemonic()?;
        write!(self.f, " {}", export::target_name(target))?;
        for index in 1..self.inst.operands.len() {
            self.f.write_str(if index == 1 { " " } else { ", " })?;
            self.operand(index)?;
        }
        export::FLAG_NAMES
            .iter()
            .try_for_each(|&(flag, name)| self.word(name, self.inst.mods.flags.contains(flag)))
    }

    fn is_dual(&self) -> bool {
        matches!(self.inst.mods.encoding, Encoding::DualX | Encoding::DualY)
    }

    /// The load that a copy to LDS is written as, with the modifier `lds`, if it is written so.
    fn load_with_lds(&self) -> Option<Opcode> {
        let Opcode::LdsCopy(copy, width) = self.inst.opcode else { return None };
        (copy == LdsCopy::BufferLoad
            || matches!(copy, LdsCopy::GlobalLoad | LdsCopy::ScratchLoad)
                && !self.target.has(Features::SCOPE_BITS))
        .then(|| Opcode::load(copy.space(), width))
    }

    fn mnemonic(&mut self) -> fmt::Result {
        let mods = &self.inst.mods;
        let name = self.load_with_lds().unwrap_or(self.inst.opcode).mnemonic(self.target);
        if self.is_dual() {
            let name = if self.inst.opcode == VInt::Bitop3B32.into() { "v_bitop2_b32" } else { name };
            let joiner = if mods.encoding == Encoding::DualY { ":: " } else { "" };
            return write!(self.f, "{joiner}v_dual_{}", name.trim_start_matches("v_"));
        }
        self.f.write_str(name)?;
        self.f.write_str(match (mods.encoding, mods.dpp, mods.sdwa) {
            (_, _, Some(_)) => "_sdwa",
            (_, Some(_), _) if self.inst.is_short(self.target) => "_dpp",
            (_, Some(_), _) => "_e64_dpp",
            (Encoding::E32, ..) => "_e32",
            (Encoding::E64, ..) => "_e64",
            _ => "",
        })
    }

    fn operands(&mut self) -> fmt::Result {
        let count = self.inst.operands.len();
        let mut separator = " ";
        for position in 0..count {
            let is_swapped = self.inst.swaps_data(self.target) && position + 2 >= count;
            let index = if is_swapped { 2 * count - 3 - position } else { position };
            if !self.is_omitted(index) {
                self.f.write_str(std::mem::replace(&mut separator, ", "))?;
                self.operand(index)?;
            }
        }
        Ok(())
    }

    fn is_omitted(&self, index: usize) -> bool {
        match (self.inst.opcode, self.inst.operands[index]) {
            (Opcode::VInt(VInt::Bitop3B32), _) => self.is_dual() && index == 3,
            (Opcode::VInt(VInt::CndmaskB32), Operand::Reg(Reg::VCC_LO)) => {
                self.is_dual() && !self.names_vcc && index == 3
            }
            (Opcode::VCmpx(_), Operand::Off) => true,
            (
                Opcode::Mem(Mem::FlatPrefetch | Mem::TensorLoadToLds | Mem::TensorStoreFromLds),
                Operand::Off,
            ) => true,
            (opcode, Operand::Off) => opcode.space() == Some(Space::Flat),
            _ => false,
        }
    }

    fn is_scalar_access(&self) -> bool {
        matches!(self.inst.opcode.space(), Some(Space::Scalar | Space::ScalarBuffer))
    }

    fn operand(&mut self, index: usize) -> fmt::Result {
        let (info, mods, operand) = (self.inst.info(), &self.inst.mods, self.inst.operands[index]);
        let bit = index.checked_sub(info.first_source()).map_or(0, |source| 1 << source.min(7));
        let neg =
            mods.neg & bit != 0 && !info.traits.contains(Traits::PACKED) | info.traits.contains(Traits::MIX);
        let (open, close) = match (neg, mods.abs & bit != 0) {
            _ if mods.sext & bit != 0 => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if operand.reg().is_some() => ("-", ""),
            (true, false) => ("neg(", ")"),
            (false, false) => ("", ""),
        };
        self.f.write_str(open)?;
        match operand {
            Operand::Reg(reg) if reg.file == RegFile::Vgpr && reg.index > 255 => {
                write!(self.f, "{} /*{reg}*/", Reg { index: reg.index % 256, ..reg })
            }
            Operand::Reg(reg) => fmt::Display::fmt(&reg, self.f),
            Operand::Imm(value) => self.constant(value, self.inst.operand_type(index)),
            Operand::Expr(id) => self.f.write_str(&self.exprs[id].text),
            Operand::Source(source) => self.f.write_str(Source::NAMES[source as usize].0),
            Operand::Off if self.is_scalar_access() => write!(self.f, "{}", mods.offset),
            Operand::Off => self.f.write_str("off"),
        }?;
        self.f.write_str(close)
    }

    fn constant(&mut self, value: i64, ty: Ty) -> fmt::Result {
        let splats = self.inst.splats_inline_floats(self.target) && matches!(ty, Ty::PkF16 | Ty::PkBf16);
        let float = match splats {
            // The assembler reads a float here as the low half alone, although it prints both so.
            true if self.inst.info().unit == Unit::Valu => None,
            true => inline_float(value & 0xffff, ty).filter(|_| value as u16 == (value >> 16) as u16),
            false => inline_float(value, ty),
        };
        match (narrow(value, ty), float, ty.bits()) {
            (small @ -16..=64, ..) => write!(self.f, "{small}"),
            (_, Some(text), Some(64)) if ty != Ty::PkF32 => self.f.write_str(text),
            (_, Some(text), _) => self.f.write_str(&text[..text.len().min("0.15915494".len())]),
            (..0, _, None) if ty != Ty::Varying => write!(self.f, "{value}"),
            _ if ty == Ty::F64 && value as u32 == 0 => write!(self.f, "{:#x}", value as u64 >> 32),
            _ if ty == Ty::F64 && value >> 32 == 0 => write!(self.f, "lit64({value:#x})"),
            (_, _, Some(64)) => write!(self.f, "{value:#x}"),
            (_, _, Some(16)) => write!(self.f, "{:#x}", value as u16),
            _ => write!(self.f, "{:#x}", value as u32),
        }
    }

    /// Prints ` name:value` unless the value is 0.
    fn number(&mut self, name: &str, value: impl Into<i64>) -> fmt::Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.f, " {name}:{value}"),
        }
    }

    fn word(&mut self, name: &str, is_set: bool) -> fmt::Result {
        if is_set { write!(self.f, " {name}") } else { Ok(()) }
    }

    fn list(&mut self, name: &str, values: impl IntoIterator<Item = u8>) -> fmt::Result {
        write!(self.f, " {name}:")?;
        for (index, value) in values.into_iter().enumerate() {
            write!(self.f, "{}{value}", if index == 0 { '[' } else { ',' })?;
        }
        self.f.write_str("]")
    }

    /// Prints the low bits of a set as a list, unless they are all 0.
    fn bits(&mut self, name: &str, set: u8, count: usize) -> fmt::Result {
        if set == 0 { Ok(()) } else { self.list(name, (0..count).map(|bit| set >> bit & 1)) }
    }

    fn memory_modifiers(&mut self) -> fmt::Result {
        let mods = &self.inst.mods;
        let returns = matches!(self.inst.opcode, Opcode::Atomic(atomic) if atomic.returns && atomic.space != Space::Lds);
        let has_hints = self.target.has(Features::SCOPE_FIELD);
        let flags = if returns && !has_hints { mods.flags | Flags::GLC } else { mods.flags };
        self.flags(flags, &FLAG_NAMES[..2])?;
        if let Opcode::LdsPair(_) = self.inst.opcode {
            self.number("offset0", mods.offset)?;
            self.number("offset1", mods.offset1)?;
        } else if !self.is_scalar_access() || self.inst.operand(Role::Offset) != Operand::Off {
            self.number("offset", mods.offset)?;
        }
        self.flags(flags, &FLAG_NAMES[2..7])?;
        if has_hints {
            self.hint(mods.th | u8::from(returns))?;
        }
        if mods.scope as usize != 0 {
            write!(self.f, " scope:{}", SCOPE_NAMES[mods.scope as usize])?;
        }
        self.flags(flags, &FLAG_NAMES[7..])?;
        self.word("lds", self.load_with_lds().is_some())
    }

    fn flags(&mut self, flags: Flags, names: &[(Flags, &str, &str)]) -> fmt::Result {
        let is_renamed = self.target.has(Features::SCOPE_BITS) && !self.is_scalar_access();
        names.iter().try_for_each(|&(flag, usual, renamed)| {
            self.word(if is_renamed { renamed } else { usual }, flags.contains(flag))
        })
    }

    fn hint(&mut self, hint: u8) -> fmt::Result {
        let is_store = self.inst.info().counters.contains(&crate::Counter::Store)
            || matches!(
                self.inst.opcode,
                Opcode::LdsCopy(LdsCopy::AsyncStore, _) | Opcode::Mem(Mem::TensorStoreFromLds)
            );
        let (kind, name) = match (self.inst.opcode, usize::from(hint & 7)) {
            (_, 0) => return Ok(()),
            (Opcode::Atomic(_), hint) => ("ATOMIC", ATOMIC_HINT_NAMES[hint.min(6)]),
            (_, hint) => match (hint, is_store, self.inst.mods.scope) {
                (3, _, crate::Scope::System) => (if is_store { "STORE" } else { "LOAD" }, "BYPASS"),
                (3, false, _) => ("LOAD", "LU"),
                _ => (if is_store { "STORE" } else { "LOAD" }, HINT_NAMES[hint]),
            },
        };
        write!(self.f, " th:TH_{kind}_{name}")
    }

    fn alu_modifiers(&mut self) -> fmt::Result {
        let (mods, traits) = (&self.inst.mods, self.inst.info().traits);
        if mods.bitop3 != 0 {
            write!(self.f, " bitop3:{:#x}", mods.bitop3)?;
        }
        if mods.op_sel != 0 {
            let (count, has_dst) = self.inst.op_sel_shape();
            let bit = |entry| if has_dst && entry + 1 == count { 3 } else { entry };
            self.list("op_sel", (0..count).map(|entry| mods.op_sel >> bit(entry) & 1))?;
        }
        if traits.contains(Traits::PACKED) {
            let count = self.inst.sources().len();
            if let Some(set) = mods.op_sel_hi {
                self.list("op_sel_hi", (0..count).map(|bit| set >> bit & 1))?;
            }
            self.bits("neg_lo", if traits.contains(Traits::MIX) { 0 } else { mods.neg }, count)?;
            self.bits("neg_hi", mods.neg_hi, count)?;
        }
        self.number("byte_sel", mods.byte_sel)?;
        self.number("scale_sel", mods.scale_sel)?;
        self.word("clamp", self.inst.clamps())?;
        self.word(["", "mul:2", "mul:4", "div:2"][mods.omod as usize], mods.omod != Omod::None)?;
        self.word("bound_ctrl:1", mods.flags.contains(Flags::BOUND_CTRL))?;
        self.word("fi:1", mods.flags.contains(Flags::FETCH_INACTIVE))?;
        mods.sdwa.map_or(Ok(()), |sdwa| self.sdwa(sdwa))?;
        mods.dpp.map_or(Ok(()), |dpp| self.dpp(dpp))
    }

    fn sdwa(&mut self, sdwa: Sdwa) -> fmt::Result {
        let info = self.inst.info();
        // The conversions from 8-bit floats select only their source.
        let only_source =
            matches!(self.inst.opcode, Opcode::VCvt(_)) && info.mnemonic(self.target).ends_with('8');
        if info.operands.first().is_some_and(|spec| spec.ty != Ty::Mask) && !only_source {
            let (select, unused) =
                (SELECT_NAMES[sdwa.dst_sel as usize], UNUSED_NAMES[sdwa.dst_unused as usize]);
            write!(self.f, " dst_sel:{select} dst_unused:{unused}")?;
        }
        let mut selects = sdwa.src_sel.iter().take(self.inst.sources().len()).enumerate();
        selects.try_for_each(|(source, &select)| {
            write!(self.f, " src{source}_sel:{}", SELECT_NAMES[select as usize])
        })
    }

    fn dpp(&mut self, dpp: Dpp) -> fmt::Result {
        match dpp.control {
            DppControl::Dpp8(lanes) => {
                return self.list("dpp8", lanes).and_then(|()| self.word("fi:1", dpp.fetch_inactive));
            }
            DppControl::QuadPerm(lanes) => self.list("quad_perm", (0..4).map(|lane| lanes >> (2 * lane) & 3)),
            DppControl::RowShl(count) => write!(self.f, " row_shl:{count}"),
            DppControl::RowShr(count) => write!(self.f, " row_shr:{count}"),
            DppControl::RowRor(count) => write!(self.f, " row_ror:{count}"),
            DppControl::RowShare(lane) if self.target.has(Features::WAVE_DPP) => {
                write!(self.f, " row_newbcast:{lane}")
            }
            DppControl::RowShare(lane) => write!(self.f, " row_share:{lane}"),
            DppControl::RowXmask(mask) => write!(self.f, " row_xmask:{mask}"),
            DppControl::WaveShl => self.f.write_str(" wave_shl:1"),
            DppControl::WaveRol => self.f.write_str(" wave_rol:1"),
            DppControl::WaveShr => self.f.write_str(" wave_shr:1"),
            DppControl::WaveRor => self.f.write_str(" wave_ror:1"),
            DppControl::RowMirror => self.f.write_str(" row_mirror"),
            DppControl::RowHalfMirror => self.f.write_str(" row_half_mirror"),
            DppControl::RowBcast15 => self.f.write_str(" row_bcast:15"),
            DppControl::RowBcast31 => self.f.write_str(" row_bcast:31"),
        }?;
        write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
        self.word("bound_ctrl:1", dpp.bound_ctrl)?;
        self.word("fi:1", dpp.fetch_inactive)
    }

    fn matrix_modifiers(&mut self, op: &matrix::MatrixOp) -> fmt::Result {
        let mods = &self.inst.mods.matrix;
        let set = |flags: [bool; 3]| flags.iter().rev().fold(0, |set, &flag| set << 1 | u8::from(flag));
        self.bits("op_sel", set(mods.op_sel), 3)?;
        if op.family == Family::Mfma {
            if op.scale_block.is_some() {
                self.list("op_sel_hi", mods.op_sel_hi.map(u8::from))?;
            }
            self.number("cbsz", mods.cbsz)?;
            self.number("abid", mods.abid)?;
            return if op.negates_by_blgp() {
                self.bits("neg", mods.blgp, 3)
            } else {
                self.number("blgp", mods.blgp)
            };
        }
        self.number("index_key", mods.index_key)?;
        let pairs =
            [("fmt", mods.format), ("scale", mods.scale_row.map(u8::from)), ("scale_fmt", mods.scale_format)];
        for (name, values) in pairs {
            for (matrix, value) in ["a", "b"].into_iter().zip(values).filter(|(_, value)| *value != 0) {
                write!(self.f, " matrix_{matrix}_{name}:{value}")?;
            }
        }
        self.word("matrix_a_reuse", mods.reuse[0])?;
        self.word("matrix_b_reuse", mods.reuse[1])?;
        self.bits("neg_lo", set(mods.neg_lo), 3)?;
        self.bits("neg_hi", set(mods.neg_hi), 3)?;
        self.word("clamp", mods.clamp)
    }
}
