//! The shortcut for whole dwords, all defined, that every lane finds in the same global buffer.

use std::ops::Range;

use super::Access;
use crate::vreg::lanes_of;
use crate::wave::Counter;

impl Access<'_, '_> {
    /// Loads every lane and gives true, or else does nothing.
    pub(super) fn try_load_all(&mut self, slots: &Range<usize>) -> bool {
        let (registers, lanes) = (&mut self.wave.vectors[slots.clone()], self.addresses.lanes);
        let Some((bytes, offsets)) = self.addresses.in_one_buffer(self.memory, 4 * registers.len()) else {
            return false;
        };
        for (skip, register) in (0..).step_by(4).zip(registers) {
            for lane in lanes_of(lanes) {
                let dword = bytes[offsets[lane] as usize + skip..].first_chunk();
                register.bits[lane] = dword.copied().map_or(0, u32::from_le_bytes);
            }
            register.mark_defined(lanes);
        }
        self.read_from = Counter::Vector.into();
        true
    }

    /// Stores every lane and gives true, or else does nothing.
    pub(super) fn try_store_all(&mut self, slots: &Range<usize>) -> bool {
        let (registers, lanes) = (&self.wave.vectors[slots.clone()], self.addresses.lanes);
        if registers.iter().any(|register| register.tainted() & lanes != 0) {
            return false;
        }
        let Some((bytes, offsets)) = self.addresses.in_one_buffer(self.memory, 4 * registers.len()) else {
            return false;
        };
        for lane in lanes_of(lanes) {
            for (dword, register) in
                bytes[offsets[lane] as usize..].as_chunks_mut().0.iter_mut().zip(registers)
            {
                *dword = register.bits[lane].to_le_bytes();
            }
        }
        true
    }
}
