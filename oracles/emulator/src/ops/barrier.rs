//! Barriers.
//!
//! A named barrier (section 5.6.2 of the CDNA5 guide) is run only if it has all the workgroup's waves as members.
//! It then holds and orders them as the workgroup's own barrier does.

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Reg};

use super::{Decoded, Decoder, Step, operation, unsupported};
use crate::memory::Memory;
use crate::stop::{Fault, Try};
use crate::wave::{Status, Wave};
use crate::word::Word;

const WORKGROUP_BARRIER: i16 = -1;
const CLUSTER_BARRIER: i16 = -3;

impl Decoder<'_> {
    pub(super) fn barrier(&self, op: Control) -> Decoded {
        let id = if op == Control::Barrier { Some(WORKGROUP_BARRIER.into()) } else { self.operand(0).imm() };
        let named = match id.map(|id| id as i16) {
            Some(WORKGROUP_BARRIER) => None,
            // A cluster's workgroups run one after another.
            Some(CLUSTER_BARRIER) => return Ok(Step::Nop),
            Some(..=0) => return unsupported("the null barrier and those of traps"),
            _ => Some(self.scalar(0, 1)?),
        };
        operation(move |wave, memory| {
            if let Some(source) = named {
                let operand = source.read_defined(wave)?;
                use_named_barrier(op, operand, wave, memory)?;
            }
            if matches!(op, Control::Barrier | Control::BarrierSignal | Control::BarrierSignalIsfirst) {
                wave.signalled += 1;
                if op == Control::BarrierSignalIsfirst {
                    wave.set_scalar(
                        Reg::SCC,
                        Word::known((wave.signalled > memory.barriers.signalled).into()),
                    )?;
                }
                memory.barriers.signalled = memory.barriers.signalled.max(wave.signalled);
            }
            if matches!(op, Control::Barrier | Control::BarrierWait) {
                wave.status = Status::AtBarrier;
            }
            Ok(())
        })
    }
}

/// The operand has the barrier's number in its low bits and, if it is M0, a count of members from bit 16.
fn use_named_barrier(op: Control, operand: u32, wave: &mut Wave, memory: &mut Memory) -> Try {
    let (id, count) = (operand as usize & 31, operand >> 16 & 0x7f);
    let barriers = &mut memory.barriers;
    match op {
        // A lone wave is given no barriers, and their instructions do nothing.
        _ if barriers.waves == 1 => {}
        Control::BarrierJoin => wave.joined_barrier = id,
        Control::BarrierInit => barriers.members[id] = count,
        Control::BarrierWait if wave.joined_barrier != 0 => {}
        Control::BarrierWait => return Err(Fault::unsupported("a wait for the null barrier")),
        _ => {
            if count != 0 {
                barriers.members[id] = count;
            }
            let members = barriers.members[id];
            if members != barriers.waves || wave.joined_barrier != id {
                let what = format!(
                    "a signal to named barrier {id}, which has {members} members, from one of {} waves that has joined barrier {}",
                    barriers.waves, wave.joined_barrier
                );
                return Err(if barriers.are_for_all {
                    Fault::breaking(Rule::BarrierDeadlock, what)
                } else {
                    Fault::unsupported(&what)
                });
            }
        }
    }
    Ok(())
}
