//! `memcpy`, `memmove` and `memset`.

use wavecheck_ir::IntPredicate;

use super::{Selector, Site};
use crate::build::{Access, Address, Bool, Builder, Int, Memory, Sign, WordOp};
use crate::error::{Error, Result};
use crate::mir::Dword;
use crate::select::value::Value;

/// A constant size up to this is unrolled. Any other is a loop over bytes.
const MAX_UNROLLED_BYTES: u128 = 1024;
/// The same where the whole block must be in registers at once.
const MAX_UNROLLED_MOVE_BYTES: u128 = 64;

impl Selector<'_> {
    pub(super) fn block_operation(&mut self, site: &Site) -> Result<Value> {
        let [to, from, size] = site.args()?;
        let align = |position: usize| site.call.args[position].attrs.int("align").unwrap_or(1);
        let (to, size, may_overlap) =
            (self.access(to, align(0), None)?, self.int(size)?, site.name == "memmove");
        let limit = if may_overlap { MAX_UNROLLED_MOVE_BYTES } else { MAX_UNROLLED_BYTES };
        let unrolled = size.as_constant().filter(|&bytes| bytes <= limit).map(|bytes| bytes as u64);
        let count = self.b.resize(&size, Sign::Unsigned, 32).low();
        if site.name.starts_with("memset") {
            let byte = self.int(from)?;
            fill(&mut self.b, &to, &byte, count, unrolled);
        } else {
            let from = self.access(from, align(1), None)?;
            match unrolled {
                Some(bytes) => self.b.copy(&to, &from, bytes, may_overlap),
                None => copy_bytes(&mut self.b, &to, &from, count, may_overlap)?,
            }
        }
        Ok(Value::new())
    }
}

fn fill(b: &mut Builder, to: &Access, byte: &Int, count: Dword, unrolled: Option<u64>) {
    let byte = b.whole_dwords(byte, Sign::Unsigned)[0];
    match unrolled {
        Some(bytes) => {
            let pattern = b.word_by(WordOp::Mul, byte, 0x0101_0101);
            b.store(to, &vec![pattern; bytes.div_ceil(4) as usize], bytes);
        }
        None => b.repeat(count, |b, index| {
            let to = byte_at(b, to, index);
            b.store(&to, &[byte], 1);
        }),
    }
}

/// A move to higher addresses starts from the end.
fn copy_bytes(b: &mut Builder, to: &Access, from: &Access, count: Dword, may_overlap: bool) -> Result<()> {
    let (target, source) = (b.pointer(&to.address), b.pointer(&from.address));
    let is_backwards = match may_overlap {
        true if target.bits == source.bits => b.compare(IntPredicate::Ugt, &target, &source),
        true if [to.memory, from.memory].contains(&Memory::Flat) => {
            return Err(Error::unsupported("a long `memmove` between flat memory and LDS or the stack"));
        }
        _ => Bool::Const(false),
    };
    let last = b.word_by(WordOp::Sub, count, 1);
    b.repeat(count, |b, round| {
        let from_end = b.word(WordOp::Sub, last, round);
        let index = b.select_word(is_backwards, from_end, round);
        let (to, from) = (byte_at(b, to, index), byte_at(b, from, index));
        b.copy(&to, &from, 1, false);
    });
    Ok(())
}

fn byte_at(b: &mut Builder, block: &Access, index: Dword) -> Access {
    let start = b.pointer(&block.address);
    let address = Address::new(b.add(&start, &Int::new(&[index], start.bits)));
    Access { address, align: 1, ..*block }
}
