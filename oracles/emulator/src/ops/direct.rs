//! The shortcut for a common dword operation without modifiers, whose sources are all defined.

use std::sync::OnceLock;

use wavecheck_isa::{Encoding, Modifiers, Module, Opcode, Reg};

use super::operands::ScalarSource;
use super::{Decoder, Step, or_invalid};
use crate::integer::hot::{CHUNK, Hot, HotSource};
use crate::vreg::Vreg;
use crate::wave::{BROADCAST, Scalar, slot};

pub(crate) struct Direct {
    operation: Hot,
    destination: u16,
    /// A scalar source is first copied to a temporary. An unused source names a temporary too, since
    /// those are always defined.
    sources: [HotSource; 3],
    broadcasts: [Broadcast; 3],
    broadcast_count: u8,
    /// The instruction in full, decoded when the shortcut first fails.
    general: OnceLock<Box<Step>>,
}

/// A register or a constant. The other is zero.
#[derive(Clone, Copy)]
struct Broadcast {
    register: u8,
    constant: u32,
}

impl Decoder<'_> {
    pub(super) fn direct(&self) -> Option<Direct> {
        let (Opcode::VInt(opcode), encoding) = (self.inst.opcode, self.inst.mods.encoding) else {
            return None;
        };
        let operation = Hot::of(opcode)?;
        if matches!(encoding, Encoding::DualX | Encoding::DualY)
            || self.inst.mods != (Modifiers { encoding, ..Modifiers::default() })
        {
            return None;
        }
        let slot = |position| self.vector(position, 1).ok().map(|operand| slot(operand.reg) as u16);
        let mut direct = Direct {
            operation,
            destination: slot(0)?,
            sources: [HotSource::broadcast(BROADCAST as u16); 3],
            broadcasts: [Broadcast { register: 0, constant: 0 }; 3],
            broadcast_count: 0,
            general: OnceLock::new(),
        };
        for (source, position) in direct.sources.iter_mut().zip(1..self.inst.operands.len()) {
            if self.is_vector(position) {
                *source = HotSource::vector(slot(position)?);
                continue;
            }
            let (Reg { index, .. }, constant) = match self.scalar(position, 1).ok()? {
                ScalarSource::Register(reg) => (reg, 0),
                ScalarSource::Constant(bits) => (Reg::NULL, bits as u32),
                ScalarSource::Hardware(_) => return None,
            };
            direct.broadcasts[usize::from(direct.broadcast_count)] =
                Broadcast { register: index as u8, constant };
            source.slot += u16::from(direct.broadcast_count);
            direct.broadcast_count += 1;
        }
        Some(direct)
    }
}

impl Direct {
    /// Runs the operation in a plain wave and gives true, or else changes nothing that matters.
    #[inline(always)]
    pub fn try_run(&self, vectors: &mut [Vreg], scalars: &[Scalar; 256], exec: u64, is_full: bool) -> bool {
        let mut obstacles = 0;
        for index in 0..3 {
            if index >= usize::from(self.broadcast_count) {
                break;
            }
            let Broadcast { register, constant } = self.broadcasts[index];
            let Scalar { bits, undefined, blocked } = scalars[usize::from(register)];
            obstacles |= u64::from(undefined | u32::from(blocked));
            vectors[BROADCAST + index].bits[..CHUNK].fill(bits | constant);
        }
        let [a, b, c] = self.sources.map(|source| source.slot);
        let (a, b, c) = (&vectors[usize::from(a)], &vectors[usize::from(b)], &vectors[usize::from(c)]);
        let pending = a.pending | b.pending | c.pending | vectors[usize::from(self.destination)].pending;
        if obstacles | u64::from(pending) | (a.tainted() | b.tainted() | c.tainted()) & exec != 0 {
            return false;
        }
        let destination = usize::from(self.destination);
        self.operation.apply(vectors, if is_full { destination } else { BROADCAST }, self.sources);
        if is_full {
            vectors[destination].set_tainted(0);
        } else {
            let (temporaries, rest) = vectors.split_at_mut(destination);
            rest[0].merge(exec, u32::MAX, &temporaries[BROADCAST].bits, None);
        }
        true
    }

    /// The instruction without its shortcut. It is the one at `index`.
    pub fn general(&self, module: &Module, index: usize) -> &Step {
        self.general.get_or_init(|| {
            let step = or_invalid(Decoder::new(module, index).vector_alu());
            Box::new(step.expect("what has a shortcut is supported"))
        })
    }
}
