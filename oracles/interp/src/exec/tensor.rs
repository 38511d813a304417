//! Tensor copies. Like other copies to and from LDS, they finish at once.

use wavecheck_numerics::tensor::{Descriptor, LDS_ADDRESS_DWORD, Stretch};

use super::access::Direction;
use super::{Dispatch, Wave};
use crate::code::Slot;
use crate::memory::{Contents, address};
use crate::stop::Fault;
use crate::value::{Scalar, Space};

impl Dispatch<'_> {
    pub(super) fn copy_tensor(
        &mut self,
        wave: &Wave,
        slots: &[Slot; 20],
        is_load: bool,
    ) -> Result<(), Fault> {
        let (lane, mut dwords) = (wave.registers.first_lane(), [0; 20]);
        for (index, value) in slots.iter().map(|&slot| wave.registers.get(slot, lane)).enumerate() {
            dwords[index] = match index == LDS_ADDRESS_DWORD && value.is_address() {
                true => value.bits as u32,
                false => self.decide(value, "a tensor descriptor")? as u32,
            };
            if Descriptor::is_null(dwords[0]) {
                break;
            }
        }
        let stretches =
            Descriptor(dwords).stretches(is_load).map_err(|what| Fault::Unsupported(what.into()))?;
        self.note_side(wave, 0, stretches.iter().any(|it| it.global.is_some()));
        self.note_side(wave, 1, stretches.iter().any(|it| it.global.is_none()));
        let mut copy = Contents::default();
        // The last stretch is tried first, so that a buffer that is too small learns how far to grow.
        for Stretch { lds, global, bytes } in stretches.into_iter().rev() {
            let (lds, size) = (
                self.code.own_address(address::flat(Scalar::Pointer(Space::Local), lds.into())),
                bytes as usize,
            );
            let (from, Some(to)) = (if is_load { (global, Some(lds)) } else { (Some(lds), global) }) else {
                continue;
            };
            if let Some(from) = from {
                let (source, start) = self.locate_flat(wave, from, lane, size, false)?;
                self.track(wave, source, start..start + size, Some(lane), Direction::Read)?;
                self.memory[source].contents.extract(start..start + size, &mut copy);
            } else {
                Contents::exact(vec![0; size]).extract(0..size, &mut copy);
            }
            let (target, start) = self.locate_flat(wave, to, lane, size, true)?;
            let changes = self.memory[target].contents.insert(start, &copy);
            self.track(wave, target, start..start + size, Some(lane), Direction::Write(changes))?;
            self.steps += 1 + size as u64 / 64;
        }
        Ok(())
    }
}
