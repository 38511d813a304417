//! Bytes whose bits are each defined or not.

use crate::word::Word;

/// Up to 16 bytes on their way to or from memory. Those past the size of the access are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Data {
    pub bits: u128,
    pub undefined: u128,
}

impl Data {
    /// The 64 bits from bit `offset` on.
    #[inline(always)]
    pub fn word_at(self, offset: u32) -> Word {
        Word { bits: (self.bits >> offset) as u64, undefined: (self.undefined >> offset) as u64 }
    }

    /// Puts a word at bit `offset`, where there are zeros.
    #[inline(always)]
    pub fn with(self, offset: u32, word: Word) -> Self {
        Self {
            bits: self.bits | u128::from(word.bits) << offset,
            undefined: self.undefined | u128::from(word.undefined) << offset,
        }
    }
}

impl From<Word> for Data {
    #[inline(always)]
    fn from(word: Word) -> Self {
        Self { bits: word.bits.into(), undefined: word.undefined.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub bytes: Vec<u8>,
    /// The undefined bits of each byte, or empty if there are none.
    pub undefined: Vec<u8>,
}

impl Region {
    pub fn defined(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), undefined: Vec::new() }
    }

    pub fn undefined(size: usize) -> Self {
        Self { bytes: vec![0; size], undefined: vec![0xff; size] }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Makes bytes defined, as far as the region reaches.
    pub fn define(&mut self, offset: usize, bytes: &[u8]) {
        for (index, &byte) in (offset..self.len()).zip(bytes) {
            (self.bytes[index], self.undefined[index]) = (byte, 0);
        }
    }

    /// Replaces `size` bytes at `to` by those at `from` in another region.
    pub fn copy_from(&mut self, to: usize, source: &Self, from: usize, size: usize) {
        for offset in (0..size).step_by(16) {
            let size = (size - offset).min(16) as u32;
            self.store(to + offset, size, source.load(from + offset, size));
        }
    }

    /// Bytes past the end are undefined.
    #[inline(always)]
    pub fn load(&self, offset: usize, size: u32) -> Data {
        let mask = u128::MAX >> (128 - 8 * size);
        let is_whole = self.undefined.is_empty() && offset + size as usize <= self.len();
        let undefined = match (is_whole, self.undefined.is_empty()) {
            (true, _) => 0,
            (false, true) => u128::MAX << (8 * self.len().saturating_sub(offset)),
            (false, false) => sixteen(&self.undefined, offset, 0xff),
        };
        Data { bits: sixteen(&self.bytes, offset, 0) & mask, undefined: undefined & mask }
    }

    /// Undefined bits are stored as zeros, so that no result shows what a register happened to hold.
    #[inline(always)]
    pub fn store(&mut self, offset: usize, size: u32, data: Data) {
        put(&mut self.bytes[offset..offset + size as usize], data.bits & !data.undefined);
        if self.undefined.is_empty() {
            if data.undefined << (128 - 8 * size) == 0 {
                return;
            }
            self.undefined = vec![0; self.len()];
        }
        put(&mut self.undefined[offset..offset + size as usize], data.undefined);
    }
}

#[inline(always)]
fn sixteen(bytes: &[u8], offset: usize, padding: u8) -> u128 {
    let rest = bytes.get(offset..).unwrap_or_default();
    u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [padding; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }))
}

#[inline(always)]
fn put(bytes: &mut [u8], value: u128) {
    let value = value.to_le_bytes();
    // A copy of constant length is one instruction rather than a call.
    match bytes.len() {
        4 => bytes.copy_from_slice(&value[..4]),
        8 => bytes.copy_from_slice(&value[..8]),
        length => bytes.copy_from_slice(&value[..length]),
    }
}
