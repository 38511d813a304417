//! Symbolic spellings of encoding fields: `vmcnt(0)`, `hwreg(..)`, `swizzle(..)` and the like.

use super::Parser;
use super::text::{call_arguments, items};
use crate::{Control, Generation, Waits};

/// Hardware registers by their names after `HW_REG_` and, on gfx12, `WAVE_`.
const HARDWARE_REGISTERS: [(&str, i64); 34] = [
    ("MODE", 1),
    ("STATUS", 2),
    ("TRAPSTS", 3),
    ("HW_ID", 4),
    ("STATE_PRIV", 4),
    ("GPR_ALLOC", 5),
    ("LDS_ALLOC", 6),
    ("IB_STS", 7),
    ("SH_MEM_BASES", 15),
    ("TBA_LO", 16),
    ("TBA_HI", 17),
    ("EXCP_FLAG_PRIV", 17),
    ("TMA_LO", 18),
    ("EXCP_FLAG_USER", 18),
    ("TMA_HI", 19),
    ("TRAP_CTRL", 19),
    ("XCC_ID", 20),
    ("FLAT_SCR_LO", 20),
    ("SCRATCH_BASE_LO", 20),
    ("FLAT_SCR_HI", 21),
    ("SCRATCH_BASE_HI", 21),
    ("HW_ID1", 23),
    ("HW_ID2", 24),
    ("SCHED_MODE", 26),
    ("IB_STS2", 28),
    ("SHADER_CYCLES", 29),
    ("SHADER_CYCLES_LO", 29),
    ("SHADER_CYCLES_HI", 30),
    ("DVGPR_ALLOC_LO", 31),
    ("DVGPR_ALLOC_HI", 32),
    ("XNACK_STATE_PRIV", 33),
    ("XNACK_MASK", 34),
    ("SQ_PERF_SNAPSHOT_DATA", 21),
    ("SQ_PERF_SNAPSHOT_DATA1", 22),
];

/// Messages by their names after `MSG_`, and their operations.
const MESSAGES: [(&str, i64); 23] = [
    ("INTERRUPT", 1),
    ("GS", 2),
    ("HS_TESSFACTOR", 2),
    ("GS_DONE", 3),
    ("DEALLOC_VGPRS", 3),
    ("SAVEWAVE", 4),
    ("STALL_WAVE_GEN", 5),
    ("HALT_WAVES", 6),
    ("GS_ALLOC_REQ", 9),
    ("GET_DOORBELL", 10),
    ("RTN_GET_DOORBELL", 128),
    ("RTN_GET_DDID", 129),
    ("RTN_GET_TMA", 130),
    ("RTN_GET_REALTIME", 131),
    ("RTN_SAVE_WAVE", 132),
    ("RTN_GET_TBA", 133),
    ("RTN_GET_TBA_TO_PC", 134),
    ("RTN_GET_SE_AID_ID", 135),
    ("RTN_GET_CLUSTER_BARRIER_STATE", 136),
    ("GS_OP_NOP", 0),
    ("GS_OP_CUT", 1),
    ("GS_OP_EMIT", 2),
    ("GS_OP_EMIT_CUT", 3),
];

/// The fields of `s_wait_alu` after `depctr_`: position and width.
const DEPENDENCY_COUNTERS: [(&str, (u32, u32)); 7] = [
    ("sa_sdst", (0, 1)),
    ("va_vcc", (1, 1)),
    ("vm_vsrc", (2, 3)),
    ("hold_cnt", (7, 1)),
    ("va_ssrc", (8, 1)),
    ("va_sdst", (9, 3)),
    ("va_vdst", (12, 4)),
];
const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

fn lookup<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

pub(super) fn position(names: &[&str], name: &str) -> Option<u8> {
    names.iter().position(|known| *known == name).map(|index| index as u8)
}

/// The symbols that LLVM's assembler defines for `s_version`, after `UC_VERSION_`.
const VERSIONS: [(&str, i64); 7] = [
    ("GFX7", 0),
    ("GFX10", 4),
    ("GFX11", 6),
    ("GFX12", 9),
    ("W64_BIT", 1 << 13),
    ("W32_BIT", 1 << 14),
    ("MDP_BIT", 1 << 15),
];

impl Parser {
    /// The operand of `s_version`, such as `UC_VERSION_GFX12|UC_VERSION_W32_BIT`.
    pub(super) fn version(&self, text: &str) -> Option<i64> {
        let term = |term: &str| match term.strip_prefix("UC_VERSION_") {
            Some(name) => lookup(&VERSIONS, name),
            None => self.absolute(term),
        };
        text.split('|').try_fold(0, |bits, it| Some(bits | term(it.trim_matches([' ', '\t', '(', ')']))?))
    }

    /// The immediate of an instruction that is written as a list of `name(value)`.
    pub(super) fn field_list(&self, op: Control, text: &str) -> Option<i64> {
        if !text.starts_with(|c: char| c.is_ascii_alphabetic()) || !text.ends_with(')') {
            return self.absolute(text);
        }
        let target = self.module.machine.target;
        let (mut waits, mut bits) = (Waits::default(), if op == Control::WaitAlu { 0xff9f } else { 0 });
        for field in text.split_terminator(')') {
            let (name, value) = field.split_once('(')?;
            let (name, value) = (name.trim_matches([' ', '\t', '&', '|', ',']), value.trim_ascii());
            match (op, name) {
                (Control::DelayAlu, "instid0") => bits |= i64::from(position(&DELAYS, value)?),
                (Control::DelayAlu, "instskip") => bits |= i64::from(position(&SKIPS, value)?) << 4,
                (Control::DelayAlu, "instid1") => bits |= i64::from(position(&DELAYS, value)?) << 7,
                (Control::WaitAlu, _) => {
                    let (shift, width) = lookup(&DEPENDENCY_COUNTERS, name.strip_prefix("depctr_")?)?;
                    let mask = ((1 << width) - 1) << shift;
                    bits = bits & !mask | self.absolute(value)? << shift & mask;
                }
                _ => {
                    let index = position(&Waits::COMBINED_NAMES, name.trim_end_matches("_sat"))?;
                    waits.require(
                        Waits::COMBINED[usize::from(index)],
                        self.absolute(value)?.try_into().ok()?,
                        target,
                    );
                }
            }
        }
        Some(if op == Control::Waitcnt { waits.encode(target).into() } else { bits })
    }

    /// The value of an operand or modifier that is a number, or one of the forms that encode a field.
    pub(super) fn field(&self, text: &str) -> Option<i64> {
        let arguments = |name| call_arguments(text, name).map(|list| items(list).collect::<Vec<_>>());
        if let Some(arguments) = arguments("hwreg") {
            self.hardware_register(&arguments)
        } else if let Some(arguments) = arguments("sendmsg") {
            let part = |text: &str| {
                lookup(&MESSAGES, text.trim_start_matches("MSG_")).or_else(|| self.absolute(text))
            };
            arguments
                .iter()
                .zip([0, 4, 8])
                .try_fold(0, |bits, (text, shift)| Some(bits | part(text)? << shift))
        } else if let Some(modes) = arguments("gpr_idx") {
            modes
                .iter()
                .try_fold(0, |bits, mode| Some(bits | 1 << position(&["SRC0", "SRC1", "SRC2", "DST"], mode)?))
        } else if let Some(arguments) = arguments("swizzle") {
            self.swizzle(arguments.first()?, &arguments[1..])
        } else {
            self.absolute(text)
        }
    }

    fn hardware_register(&self, arguments: &[&str]) -> Option<i64> {
        let (name, offset, size) = match *arguments {
            [name] => (name, 0, 32),
            [name, offset, size] => (name, self.absolute(offset)?, self.absolute(size)?),
            _ => return None,
        };
        let is_gfx9 = self.module.machine.target.generation() == Generation::Gfx9;
        let id = match name.strip_prefix("HW_REG_").map(|name| name.trim_start_matches("WAVE_")) {
            Some("HW_ID") if !is_gfx9 => lookup(&HARDWARE_REGISTERS, "HW_ID1"),
            Some(name) => lookup(&HARDWARE_REGISTERS, name),
            None => self.absolute(name),
        };
        Some(id? & 63 | (offset & 31) << 6 | (size.wrapping_sub(1) & 31) << 11)
    }

    fn swizzle(&self, mode: &str, arguments: &[&str]) -> Option<i64> {
        // A lane reads from `(lane & and | or) ^ xor`.
        let masks = |and: i64, or: i64, xor: i64| Some(and & 31 | (or & 31) << 5 | (xor & 31) << 10);
        if let ("BITMASK_PERM", [pattern]) = (mode, arguments) {
            let set = |letters: &str| {
                pattern
                    .trim_matches('"')
                    .chars()
                    .take(5)
                    .fold(0, |set, c| set << 1 | i64::from(letters.contains(c)))
            };
            return masks(set("pi"), set("1"), set("i"));
        }
        let numbers: Option<Vec<i64>> =
            arguments.iter().map(|text| Some(self.absolute(text)? & 63)).collect();
        match (mode, &numbers?[..]) {
            ("QUAD_PERM", &[a, b, c, d]) => Some(0x8000 | a | b << 2 | c << 4 | d << 6),
            ("BROADCAST", &[size, lane]) => masks(32 - size, lane, 0),
            ("SWAP", &[size]) => masks(31, 0, size),
            ("REVERSE", &[size]) => masks(31, 0, size - 1),
            ("FFT", &[mask]) => Some(0xe000 | mask),
            ("ROTATE", &[direction, count]) => Some(0xc000 | direction << 10 | count << 5),
            _ => None,
        }
    }
}
