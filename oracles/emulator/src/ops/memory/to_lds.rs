//! Copies between memory and LDS that pass through no register.

use std::ops::Range;

use wavecheck_isa::{LdsCopy, Reg, Role, Width};

use super::address::read_lanes;
use super::{Access, extend};
use crate::memory::{MASKING_ADDRESSES, Place, Write};
use crate::ops::operands::ScalarSource;
use crate::ops::{Decoded, Decoder, operation};
use crate::stop::Try;
use crate::vreg::LANES;
use crate::wave::{Counter, Field, VectorOperand, Wave};

impl Decoder<'_> {
    pub(in crate::ops) fn lds_copy(&self, copy: LdsCopy, width: Width) -> Decoded {
        let (space, size) = (copy.space(), width.bytes());
        let addressing = self.addressing(space, size)?;
        let lds_operand = match copy {
            LdsCopy::AsyncStore => Some(self.vector(self.position(Role::Data), 1)?),
            LdsCopy::AsyncLoad | LdsCopy::ClusterLoad => {
                Some(VectorOperand { field: Field::Dst, ..self.vector(self.position(Role::Data), 1)? })
            }
            _ => None,
        };
        // Loads through M0 fill at least a dword in each lane.
        let (lds_size, counter) =
            if lds_operand.is_some() { (size, Counter::Async) } else { (size.max(4), Counter::Vector) };
        operation(move |wave, memory| {
            let mut access = Access::new(&addressing, wave, memory)?;
            let lds = lds_addresses(access.wave, lds_operand, access.addresses.lanes, lds_size)?;
            let mut written: Vec<Range<u32>> = Vec::new();
            access.each_lane(|access, lane| {
                let address = (lds[lane] as u32).wrapping_add_signed(addressing.offset);
                if copy == LdsCopy::AsyncStore {
                    let data = access.memory.load(access.wave, lane, Place::Lds(address), size)?;
                    return access.store(lane, 0, size, data);
                } else if MASKING_ADDRESSES.contains(&address) {
                    return Ok(());
                }
                let data = access.load(lane, 0, size)?;
                let data = if size < 4 { extend(data, width).into() } else { data };
                access.memory.store(access.wave, lane, Place::Lds(address), lds_size, data, Write::Async)?;
                match written.last_mut() {
                    Some(last) if last.end == address => last.end += lds_size,
                    _ => written.push(address..address.saturating_add(lds_size)),
                }
                Ok(())
            })?;
            if copy != LdsCopy::AsyncStore {
                access.wave.issue(counter.into());
                access.wave.start_lds_load(written, counter, access.memory.line);
            }
            Ok(())
        })
    }
}

/// Each lane's address in LDS: from a register, or else consecutive from M0 on.
fn lds_addresses(
    wave: &mut Wave,
    operand: Option<VectorOperand>,
    lanes: u64,
    size: u32,
) -> Try<[u64; LANES]> {
    let mut addresses = [0; LANES];
    match operand {
        Some(operand) => read_lanes(wave, operand, lanes, &mut addresses)?,
        None if lanes == 0 => {}
        None => {
            let mask = u64::from(wave.machine.facts().lds_bytes.next_power_of_two() - 4);
            let m0 = ScalarSource::Register(Reg::M0);
            let start = m0.require(m0.read(wave)? & mask)?;
            addresses = std::array::from_fn(|lane| start + lane as u64 * u64::from(size.next_power_of_two()));
        }
    }
    Ok(addresses)
}
