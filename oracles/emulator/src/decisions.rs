//! Watches the comparisons and carries of a run, so that other inputs can be aimed at them.
//!
//! Every branch and select takes its condition from one of those. Each has a tipping point: the operands of a
//! comparison or a subtraction are equal there, and those of an addition sum to zero. Wrong code is often right
//! everywhere but at that point or next to it, which random inputs do not hit.

use std::collections::BTreeMap;

use wavecheck_isa::{Control, Inst, Module, Opcode, Operand, Salu, Ty, VInt};

use crate::vreg::lanes_of;
use crate::wave::{Field, VectorOperand, Wave};
use crate::word::low_bits;

/// A run is watched for so many executions of such instructions, and then goes on at full speed.
const MAX_SAMPLES: u32 = 4096;
/// The distances from the tipping point that are worth reaching.
const NEAR: [i64; 3] = [0, -1, 1];

/// What the runs so far have shown of a module's comparisons and carries.
#[derive(Default)]
pub struct Decisions {
    /// Those that have run, by the index of their instruction.
    seen: BTreeMap<usize, Decision>,
    samples_left: u32,
}

struct Decision {
    is_sum: bool,
    mask: u64,
    /// Which of [`NEAR`] some lane has been at.
    reached: [bool; 3],
    /// The first operands that it ever had, and the first in the latest run if that came here.
    first: [u64; 2],
    latest: Option<[u64; 2]>,
    /// Whether those have differed, as they cannot if no input leads here.
    follows_inputs: bool,
}

/// A change to one operand that would bring an instruction to its tipping point, or next to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wish {
    /// Tells apart the instructions, and the distances of each.
    pub goal: (usize, i64),
    pub from: u64,
    pub to: u64,
}

impl Decisions {
    /// How many of the points near some tipping point have been reached.
    pub fn reached(&self) -> usize {
        self.seen.values().flat_map(|it| it.reached).filter(|&is_reached| is_reached).count()
    }

    /// Whether some instruction that the inputs lead to has such a point left.
    pub fn has_goals(&self) -> bool {
        self.seen.values().any(|it| it.follows_inputs && it.reached.contains(&false))
    }

    /// What the latest run would have needed to reach the points that are left.
    pub fn wishes(&self) -> impl Iterator<Item = Wish> {
        let open = self.seen.iter().filter(|(_, it)| it.follows_inputs);
        open.filter_map(|(&index, it)| Some((index, it, it.latest?))).flat_map(|(index, it, [a, b])| {
            let distances = NEAR.into_iter().zip(it.reached).filter(|&(_, is_reached)| !is_reached);
            distances.flat_map(move |(distance, _)| {
                let step = distance as u64;
                let (for_a, for_b) = match it.is_sum {
                    true => (step.wrapping_sub(b), step.wrapping_sub(a)),
                    false => (b.wrapping_add(step), a.wrapping_sub(step)),
                };
                let wish = |(from, to): (u64, u64)| Wish { goal: (index, distance), from, to: to & it.mask };
                [(a, for_a), (b, for_b)].map(wish)
            })
        })
    }

    pub(crate) fn start_run(&mut self) {
        self.seen.values_mut().for_each(|it| it.latest = None);
        self.samples_left = MAX_SAMPLES;
    }

    /// Notes the wave's next instruction, and says how many can run before the next look.
    pub(crate) fn look(&mut self, module: &Module, wave: &Wave) -> u64 {
        let ahead = module.insts.get(wave.pc..).unwrap_or_default();
        match ahead.first() {
            _ if self.samples_left == 0 => u64::MAX,
            Some(inst) if is_sum(inst.opcode).is_some() => {
                self.samples_left -= 1;
                self.note(inst, wave);
                1
            }
            _ => {
                let is_plain = |inst: &&Inst| is_sum(inst.opcode).is_none() && !may_jump(inst);
                ahead.iter().take_while(is_plain).count().max(1) as u64
            }
        }
    }

    fn note(&mut self, inst: &Inst, wave: &Wave) -> Option<()> {
        let (info, is_sum) = (inst.info(), is_sum(inst.opcode)?);
        let at = info.first_source();
        let mask = low_bits(info.operands.get(at)?.ty.bits()?.min(64));
        let read = |offset: usize, lane| {
            let value = match *inst.operands.get(at + offset)? {
                Operand::Imm(bits) => return Some(bits as u64 & mask),
                Operand::Reg(reg) if reg.is_scalar() => wave.peek(reg),
                Operand::Reg(reg) => {
                    let reg = wave.resolve(VectorOperand { reg, field: Field::EXTENDED[offset] });
                    wave.lane_value(&wave.slots(reg).ok()?, lane)
                }
                _ => return None,
            };
            (value & mask).defined()
        };
        let lanes = if info.unit.is_vector() { wave.exec_bits } else { 1 };
        let mut pairs = lanes_of(lanes).filter_map(|lane| Some([read(0, lane)?, read(1, lane)?])).peekable();
        let first = *pairs.peek()?;
        let new = Decision { is_sum, mask, reached: [false; 3], first, latest: None, follows_inputs: false };
        let decision = self.seen.entry(wave.pc).or_insert(new);
        decision.follows_inputs |= *decision.latest.get_or_insert(first) != decision.first;
        for [a, b] in pairs.take(if decision.reached.contains(&false) { usize::MAX } else { 0 }) {
            let distance = if is_sum { a.wrapping_add(b) } else { a.wrapping_sub(b) };
            for (is_reached, near) in decision.reached.iter_mut().zip(NEAR) {
                *is_reached |= (distance ^ near as u64) & mask == 0;
            }
        }
        Some(())
    }
}

/// Whether an instruction tips where its operands sum to zero, or else where they are equal, if it tips at all.
fn is_sum(opcode: Opcode) -> Option<bool> {
    match opcode {
        Opcode::Salu(Salu::AddU32 | Salu::AddcU32) | Opcode::VInt(VInt::AddCoU32 | VInt::AddcCoU32) => {
            Some(true)
        }
        Opcode::SCmp(_)
        | Opcode::SCmpk(_)
        | Opcode::VCmp(_)
        | Opcode::VCmpx(_)
        | Opcode::Salu(
            Salu::SubU32 | Salu::SubbU32 | Salu::MinI32 | Salu::MinU32 | Salu::MaxI32 | Salu::MaxU32,
        )
        | Opcode::VInt(VInt::SubCoU32 | VInt::SubrevCoU32 | VInt::SubbCoU32 | VInt::SubbrevCoU32) => {
            Some(false)
        }
        _ => None,
    }
}

fn may_jump(inst: &Inst) -> bool {
    match inst.opcode {
        Opcode::Control(Control::Setpc | Control::Swappc | Control::Endpgm) => true,
        Opcode::Control(_) => inst.info().operands.iter().any(|operand| operand.ty == Ty::Label),
        _ => false,
    }
}
