//! The shortcut for a dword operation without modifiers whose sources are all defined.

use wavecheck_isa::Reg;

use super::extract::Extract;
use super::{General, Origin};
use crate::alu::{RowFunction, Ty};
use crate::ops::operands::ScalarSource;
use crate::vreg::LANES;
use crate::wave::{RESULT, Wave, slot};

pub(super) struct Direct {
    function: Box<dyn RowFunction>,
    destination: u16,
    /// A scalar source is first copied to the temporary whose slot is its own position. An unused
    /// source names a temporary too, since those are always defined.
    sources: [u16; 3],
    scalars: [Option<Broadcast>; 3],
}

/// The sum of a register and a constant, one of which is zero.
#[derive(Clone, Copy)]
struct Broadcast {
    register: u8,
    constant: u32,
}

impl Direct {
    pub fn take_from(general: &mut General) -> Option<Self> {
        let ([part], None) = (&general.parts[..], &general.shuffle) else { return None };
        let destination = part.destination.filter(|it| it.mask == u32::MAX && it.shift == 0)?;
        let function = general.alus[0].in_place.take()?;
        let (mut sources, mut scalars) = ([0, 1, 2], [None; 3]);
        for (index, source) in part.sources.iter().enumerate() {
            let broadcast = |reg: Reg, constant| Some(Broadcast { register: reg.index as u8, constant });
            match source.origin {
                _ if source.extract != Extract::whole(Ty::U32, 0) => return None,
                Origin::Vector(operand) => sources[index] = slot(operand.reg) as u16,
                Origin::Scalar(ScalarSource::Register(reg)) => scalars[index] = broadcast(reg, 0),
                Origin::Scalar(ScalarSource::Constant(bits)) => {
                    scalars[index] = broadcast(Reg::NULL, bits as u32)
                }
                _ => return None,
            }
        }
        let is_whole = destination.extract.cut(u32::MAX.into()) as u32 == u32::MAX
            && destination.extract.half().is_none();
        is_whole.then_some(Self {
            function,
            destination: slot(destination.operand.reg) as u16,
            sources,
            scalars,
        })
    }

    /// Runs the operation and gives true, or else changes nothing that matters. The wave must be plain.
    #[inline(always)]
    pub fn try_run(&self, wave: &mut Wave) -> bool {
        let (exec, destination) = (wave.exec_bits, usize::from(self.destination));
        let vectors = &mut wave.vectors[..];
        let mut obstacles = u64::from(vectors[destination].pending);
        for index in 0..3 {
            if let Some(Broadcast { register, constant }) = self.scalars[index] {
                let scalar = wave.scalars[usize::from(register)];
                obstacles |= u64::from(scalar.undefined | u32::from(scalar.blocked));
                vectors[index].bits = [scalar.bits | constant; LANES];
            } else {
                let register = &vectors[usize::from(self.sources[index])];
                obstacles |= register.tainted() & exec | u64::from(register.pending);
            }
        }
        if obstacles != 0 {
            return false;
        }
        if exec == wave.all_lanes {
            vectors[destination].mark_defined(exec);
            self.function.apply(vectors, destination, &self.sources);
        } else {
            self.function.apply(vectors, RESULT, &self.sources);
            let bits = vectors[RESULT].bits;
            vectors[destination].merge(exec, u32::MAX, &bits, None);
        }
        true
    }
}
