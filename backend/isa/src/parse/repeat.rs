//! What users write to fill space in inline asm: `.rept` blocks, and instructions given as data.

use super::text::split_word;
use super::{Parser, Result};
use crate::{Control, Inst, Operand, VInt};

/// The most lines and instructions that repetition may make in one file.
const MAX_REPEATED: u64 = 1 << 20;
const MAX_DEPTH: u32 = 16;

/// The encodings of `s_nop 0` and `v_nop`, which every target shares.
const S_NOP: u32 = 0xbf80_0000;
const V_NOP: u32 = 0x7e00_0000;

impl Parser {
    /// Parses the lines up to the matching `.endr` as often as `count` says.
    pub(super) fn repeat(&mut self, count: &str, lines: &mut std::str::Lines<'_>, depth: u32) -> Result<()> {
        let count = self.absolute(count.trim_ascii()).and_then(|count| u64::try_from(count).ok());
        let count =
            count.filter(|_| depth < MAX_DEPTH).ok_or_else(|| self.error("cannot repeat this block"))?;
        let (mut body, mut length, mut open) = (String::new(), 0, 1);
        loop {
            let line = lines.next().ok_or_else(|| self.error("`.rept` has no `.endr`"))?;
            match split_word(line.trim_ascii()).0 {
                ".rept" | ".irp" | ".irpc" => open += 1,
                ".endr" if open == 1 => break,
                ".endr" => open -= 1,
                _ => {}
            }
            body.extend([line, "\n"]);
            length += 1;
        }
        self.spend(count.saturating_mul(u64::from(length).max(1)))?;
        let start = self.line;
        for _ in 0..count {
            self.line = start;
            self.lines(body.lines(), depth + 1)?;
        }
        self.line = start + length + 1;
        Ok(())
    }

    /// Takes so many copies of some bytes as code. Only no-ops are decoded. Anything else is unknown,
    /// unless it follows a jump with no label between, and so cannot run.
    pub(super) fn encoded_instructions(&mut self, bytes: &[u8], copies: u64) -> Result<()> {
        let size = copies * bytes.len() as u64;
        let nop = match bytes.try_into().map(u32::from_le_bytes) {
            Ok(V_NOP) => Some(Inst::new(VInt::Nop, [])),
            Ok(word) if word & !0xffff == S_NOP => {
                Some(Inst::new(Control::Nop, [Operand::Imm((word & 0xffff).into())]))
            }
            _ => None,
        };
        let is_labelled =
            self.module.labels.last().is_some_and(|label| label.inst == self.module.insts.len());
        let follows_jump = self.module.insts.last().is_some_and(|inst| inst.opcode == Control::Branch.into());
        match nop {
            _ if size == 0 || follows_jump && !is_labelled => self.address += size,
            Some(nop) => {
                self.spend(copies)?;
                (0..copies).for_each(|_| self.push(nop.clone(), 4));
            }
            None if bytes.iter().all(|&byte| byte == 0) => self.push_unknown(".space".into(), size),
            None => self.push_unknown("an instruction given as data".into(), size),
        }
        Ok(())
    }

    fn spend(&mut self, count: u64) -> Result<()> {
        self.repeated = self.repeated.saturating_add(count);
        match self.repeated > MAX_REPEATED {
            true => Err(self.error(format!("repetition makes more than {MAX_REPEATED} lines"))),
            false => Ok(()),
        }
    }
}
