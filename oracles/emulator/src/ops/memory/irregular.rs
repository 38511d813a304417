//! Transposing loads, block transfers, accesses by lane number, and cache operations.

use wavecheck_isa::{AtomicOp, Features, Machine, Mem, Reg, Role, Space, Transfer, Width};

use super::Access;
use crate::memory::Data;
use crate::ops::operands::ScalarSource;
use crate::ops::{Decoded, Decoder, Step, operation, unsupported};
use crate::stop::Fault;
use crate::vreg::{LANES, lanes_of};
use crate::wave::{Counter, VectorOperand};

/// A load after which lanes exchange elements. Lane `l` gets element `l % n` of `n` lanes.
#[derive(Clone, Copy)]
struct Transpose {
    space: Space,
    width: Width,
    element_bits: u32,
    /// The lane whose load supplies a given lane's given element.
    source: fn(u32, u32) -> u32,
}

impl Decoder<'_> {
    pub(in crate::ops) fn irregular_memory(&self, op: Mem) -> Decoded {
        use Mem::*;
        let dword = |space| Transfer { space, width: Width::B32, half: None };
        match op {
            DsSwizzle | DsBpermute | DsBpermuteFi => self.lds_gather(op),
            DsPermute => self.lds_scatter(),
            DsAppend => self.lds_counter(AtomicOp::Add),
            DsConsume => self.lds_counter(AtomicOp::Sub),
            DsLoadAddtid => self.vector_load(dword(Space::Lds), self.m0_addressing()?.by_lane()),
            DsStoreAddtid => self.vector_store(dword(Space::Lds), self.m0_addressing()?.by_lane()),
            GlobalLoadAddtid => {
                self.vector_load(dword(Space::Global), self.addressing(Space::Global, 4)?.by_lane())
            }
            GlobalStoreAddtid => {
                self.vector_store(dword(Space::Global), self.addressing(Space::Global, 4)?.by_lane())
            }
            GlobalLoadBlock | GlobalStoreBlock => self.block(Space::Global, op == GlobalLoadBlock),
            ScratchLoadBlock | ScratchStoreBlock => self.block(Space::Scratch, op == ScratchLoadBlock),
            DsLoadTr6B96 | GlobalLoadTr6B96 => unsupported("the guide gives two layouts for it"),
            DsAsyncBarrierArrive | DsBarrierArriveRtn => unsupported("barriers in LDS"),
            TensorLoadToLds | TensorStoreFromLds => self.tensor_copy(op == TensorLoadToLds),
            Export => self.export(),
            SMemtime | SMemrealtime => self.clock(2),
            DsNop => count(Counter::Lds),
            GlobalInv | BufferWbl2 | BufferInvl2 | BufferInv | BufferWbinvl1 | BufferWbinvl1Vol => {
                count(Counter::Vector)
            }
            _ => match transpose(op) {
                Some(_) if self.machine != Machine::new(self.machine.target) => {
                    unsupported("the guide gives no layout for wave64")
                }
                Some(transpose) => self.transposing_load(transpose),
                // Memory is coherent and has no caches, so there is nothing to prefetch or flush.
                None => Ok(Step::Nop),
            },
        }
    }

    /// Moves those of 32 registers that M0 selects.
    fn block(&self, space: Space, is_load: bool) -> Decoded {
        let addressing = self.addressing(space, 4)?;
        let block = self.tuple(if is_load { 0 } else { self.position(Role::Data) })?;
        operation(move |wave, memory| {
            let selected = ScalarSource::Register(Reg::M0).read_defined(wave)?;
            let mut access = Access::new(&addressing, wave, memory)?;
            access.wave.issue(if is_load { Counter::Vector.into() } else { Default::default() });
            for dword in lanes_of(selected.into()) {
                let (operand, skip) =
                    (VectorOperand { reg: block.reg.part(dword as u8), ..block }, 4 * dword as u32);
                if is_load {
                    let reg = access.wave.resolve(operand);
                    let slots = access.wave.slots(reg)?;
                    access.each_lane(|access, lane| {
                        access.load(lane, skip, 4).map(|data| access.set(&slots, lane, data))
                    })?;
                    access.wave.start_load(
                        reg,
                        access.addresses.lanes,
                        access.read_from,
                        access.memory.line,
                    )?;
                } else {
                    let slots = access.wave.readable(operand)?;
                    access.each_lane(|access, lane| access.store(lane, skip, 4, access.get(&slots, lane)))?;
                }
            }
            Ok(())
        })
    }

    fn transposing_load(&self, Transpose { space, width, element_bits, source }: Transpose) -> Decoded {
        let (addressing, destination) =
            (self.addressing(space, width.bytes())?, self.vector(0, width.dwords())?);
        let ignores_exec = space == Space::Lds && self.machine.has(Features::READS_INACTIVE_LANES);
        let count = 8 * width.bytes() / element_bits;
        operation(move |wave, memory| {
            let lanes = match wave.exec()? {
                0 => 0,
                exec if exec == wave.all_lanes || ignores_exec => wave.all_lanes,
                _ => return Err(Fault::unsupported("a transposing load with some lanes inactive")),
            };
            let mut access = Access::in_lanes(&addressing, lanes, wave, memory)?;
            let reg = access.wave.resolve(destination);
            let (slots, mut loaded) = (access.wave.slots(reg)?, [Data::default(); LANES]);
            access.each_lane(|access, lane| {
                access.load(lane, 0, width.bytes()).map(|data| loaded[lane] = data)
            })?;
            for lane in lanes_of(lanes) {
                let position = lane as u32 % count * element_bits;
                let data = (0..count).fold(Data::default(), |data, element| {
                    let from = loaded[source(lane as u32, element) as usize];
                    data.with(element * element_bits, from.word_at(position).low(element_bits))
                });
                access.set(&slots, lane, data);
            }
            access.finish_load(reg)
        })
    }
}

fn count(counter: Counter) -> Decoded {
    operation(move |wave, _| {
        wave.issue(counter.into());
        Ok(())
    })
}

fn transpose(op: Mem) -> Option<Transpose> {
    use Mem::*;
    let (width, element_bits, source): (_, _, fn(u32, u32) -> u32) = match op {
        DsReadB64TrB16 => (Width::B64, 16, |lane, element| lane & 48 | element << 2 | lane >> 2 & 3),
        DsReadB64TrB8 => (Width::B64, 8, |lane, element| lane & 48 | element << 1 | lane >> 3 & 1),
        DsReadB96TrB6 => (Width::B96, 6, |lane, element| lane & 48 | element),
        DsReadB64TrB4 | DsLoadTr4B64 | GlobalLoadTr4B64 => {
            (Width::B64, 4, |lane, element| lane & 48 | element)
        }
        DsLoadTr16B128 | GlobalLoadTr16B128 => (Width::B128, 16, |lane, element| lane & 24 | element),
        DsLoadTr8B64 | GlobalLoadTr8B64 => {
            (Width::B64, 8, |lane, element| lane & 16 | (element & 4) << 1 | lane >> 1 & 4 | element & 3)
        }
        _ => return None,
    };
    let is_global = matches!(op, GlobalLoadTr4B64 | GlobalLoadTr8B64 | GlobalLoadTr16B128);
    Some(Transpose { space: if is_global { Space::Global } else { Space::Lds }, width, element_bits, source })
}
