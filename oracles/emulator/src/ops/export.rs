//! Exports, whose channels go to each thread's outputs.

use wavecheck_isa::export::{NULL_TARGET, output_offset};
use wavecheck_isa::{Flags, Operand};

use super::{Decoded, Decoder, operation};
use crate::vreg::lanes_of;

impl Decoder<'_> {
    pub(super) fn export(&self) -> Decoded {
        let (target, is_compressed) = (self.constant(0)?, self.inst.mods.flags.contains(Flags::COMPR));
        let is_sent =
            |channel: &usize| self.operand(channel + 1) != Operand::Off && target != NULL_TARGET as u64;
        let channels = (0..4).filter(is_sent).map(|channel| Ok((channel, self.vector(channel + 1, 1)?)));
        let channels = channels.collect::<Decoded<Vec<_>>>()?;
        operation(move |wave, memory| {
            for &(channel, source) in &channels {
                let (slots, start) = (wave.readable(source)?, output_offset(target as usize, channel));
                let (first_bit, bytes) = if is_compressed { (16 * (channel as u32 % 2), 2) } else { (0, 4) };
                for lane in lanes_of(wave.exec()?) {
                    let value = wave.lane_value(&slots, lane).field(first_bit, 8 * bytes as u32);
                    memory.output(wave, lane, start..start + bytes, value)?;
                }
            }
            Ok(())
        })
    }
}
