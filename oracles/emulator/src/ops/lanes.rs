//! Instructions that move values between lanes, or between registers that M0 chooses.

use wavecheck_isa::{Features, Flags, Mem, VLane};

use super::operands::ScalarSource;
use super::scalar::Indices;
use super::{Decoded, Decoder, Step, operation, unsupported};
use crate::stop::Try;
use crate::vreg::{LANES, Vreg, has_lane, lanes_of};
use crate::wave::{Counter, VectorOperand, Wave};
use crate::word::Word;

/// What a lane gets when the lane that it reads is inactive or out of range.
#[derive(Clone, Copy)]
pub(super) struct Fetch {
    /// An inactive lane is read like any other.
    pub inactive: bool,
    /// The lane gets zero, rather than being left unwritten.
    pub bound_ctrl: bool,
}

impl Fetch {
    const ANY_LANE: Self = Self { inactive: true, bound_ctrl: true };
    const ZERO_IF_INACTIVE: Self = Self { inactive: false, bound_ctrl: true };
}

/// Where each lane of a result comes from.
pub(super) struct Route {
    sources: [u8; LANES],
    copied: u64,
    zeroed: u64,
    /// The lanes whose choice of source is undefined.
    unknown: u64,
}

impl Default for Route {
    fn default() -> Self {
        Self { sources: [0; LANES], copied: 0, zeroed: 0, unknown: 0 }
    }
}

impl Route {
    pub fn fetch(&mut self, lane: usize, source: Option<usize>, fetch: Fetch, exec: u64) {
        match source.filter(|&source| fetch.inactive || has_lane(exec, source)) {
            Some(source) => (self.sources[lane], self.copied) = (source as u8, self.copied | 1 << lane),
            None => self.zeroed |= u64::from(fetch.bound_ctrl) << lane,
        }
    }

    pub fn written(&self) -> u64 {
        self.copied | self.zeroed | self.unknown
    }

    /// A register's lanes, rearranged.
    pub fn apply(&self, wave: &mut Wave, slot: usize) -> Vreg {
        let mut result = Vreg::UNDEFINED;
        result.set_tainted(self.unknown);
        for lane in lanes_of(self.copied & !self.unknown) {
            let source = usize::from(self.sources[lane]) % LANES;
            result.set(lane, wave.vectors[slot].get(source));
            wave.note_crossing(1 << lane, source);
        }
        result
    }
}

/// An operand that chooses lanes.
#[derive(Clone, Copy)]
enum Selector {
    Scalar(ScalarSource),
    Vector(VectorOperand),
}

/// Fills each lane from the lane that a function of its number and of two selectors gives.
struct Gather<F> {
    destination: VectorOperand,
    source: VectorOperand,
    selectors: [Selector; 2],
    fetch: Fetch,
    /// The result comes back from LDS, and must be waited for.
    is_load: bool,
    choose: F,
}

impl<F: Fn(u64, Word, Word) -> Word + Send + Sync + 'static> Gather<F> {
    fn step(self) -> Decoded {
        operation(move |wave, memory| {
            let exec = wave.exec()?;
            let mut selectors = [Vreg::UNDEFINED; 2];
            for (values, selector) in selectors.iter_mut().zip(self.selectors) {
                *values = read_lanes(wave, selector)?;
            }
            let mut route = Route::default();
            for lane in lanes_of(exec) {
                let source = (self.choose)(lane as u64, selectors[0].get(lane), selectors[1].get(lane));
                match (source & u64::from(wave.machine.lanes() - 1)).defined() {
                    Some(source) => route.fetch(lane, Some(source as usize), self.fetch, exec),
                    None => route.unknown |= 1 << lane,
                }
            }
            let slot = wave.readable(self.source)?.start;
            let result = route.apply(wave, slot);
            write(wave, self.destination, route.written(), &result, self.is_load.then_some(memory.line))
        })
    }
}

fn read_lanes(wave: &mut Wave, selector: Selector) -> Try<Vreg> {
    match selector {
        Selector::Vector(operand) => wave.readable(operand).map(|slots| wave.vectors[slots.start].clone()),
        Selector::Scalar(source) => {
            let mut lanes = Vreg::UNDEFINED;
            lanes.fill(source.read(wave)?);
            Ok(lanes)
        }
    }
}

/// Writes a register, at once or as an LDS load issued at a line.
fn write(wave: &mut Wave, destination: VectorOperand, lanes: u64, value: &Vreg, load: Option<u32>) -> Try {
    let slots = match load {
        None => wave.writable(destination, lanes)?,
        Some(line) => {
            let reg = wave.resolve(destination);
            wave.issue(Counter::Lds.into());
            wave.start_load(reg, lanes, Counter::Lds.into(), line)?;
            wave.slots(reg)?
        }
    };
    wave.vectors[slots.start].copy_lanes(lanes, value);
    Ok(())
}

impl Decoder<'_> {
    pub(super) fn lane_operation(&self, op: VLane) -> Decoded {
        use VLane::*;
        let op_sel = self.inst.mods.op_sel;
        let by_op_sel = Fetch { inactive: op_sel & 1 != 0, bound_ctrl: op_sel & 2 != 0 };
        let other_row = if matches!(op, Permlanex16 | Permlanex16Var) { 16 } else { 0 };
        let lane_id = Word::known;
        match op {
            MbcntLo | MbcntHi | PermlaneIdxGen => self.vector_alu(),
            _ if self.inst.mods.dpp.is_some() => unsupported("with DPP"),
            Readfirstlane => self.read_lane(None),
            Readlane => self.read_lane(Some(self.scalar(2, 1)?)),
            Writelane => self.write_lane(),
            Permlane16 | Permlanex16 => self.permute(by_op_sel, move |lane, low, high| {
                (low | high << 32).field(lane as u32 % 16 * 4, 4) | (lane & !15 ^ other_row)
            }),
            Permlane16Var | Permlanex16Var => {
                self.permute(by_op_sel, move |lane, column, _| column.low(4) | (lane & !15 ^ other_row))
            }
            Permlane64 if self.machine.lanes() == 32 => Ok(Step::Nop),
            Permlane64 => self.permute(Fetch::ANY_LANE, move |lane, _, _| lane_id(lane ^ 32)),
            PermlaneBcast => self
                .permute(Fetch::ANY_LANE, move |lane, index, width| (width - 1).blend(index, lane_id(lane))),
            PermlaneUp => self.permute(Fetch::ANY_LANE, move |lane, by, width| {
                ((width - 1) & lane).below(by).select(lane_id(lane), lane_id(lane) - by)
            }),
            PermlaneDown => self.permute(Fetch::ANY_LANE, move |lane, by, width| {
                (((width - 1) & lane) + by).below(width).select(by + lane, lane_id(lane))
            }),
            PermlaneXor => self.permute(Fetch::ANY_LANE, move |lane, mask, width| {
                let group_end = (!(width - 1) & lane) + width;
                (mask ^ lane).below(group_end.min(lane_id(32))).select(mask ^ lane, lane_id(lane))
            }),
            Permlane16Swap => self.swap_lanes(16),
            Permlane32Swap => self.swap_lanes(32),
            Movrels => self.move_relative(Indices::Source, false),
            Movreld => self.move_relative(Indices::Destination, false),
            Movrelsd => self.move_relative(Indices::Both, false),
            Movrelsd2 => self.move_relative(Indices::Separate, false),
            Swaprel => self.move_relative(Indices::Separate, true),
        }
    }

    fn selector(&self, position: usize) -> Decoded<Selector> {
        match self.is_vector(position) {
            true => self.vector(position, 1).map(Selector::Vector),
            false => self.scalar(position, 1).map(Selector::Scalar),
        }
    }

    fn permute(
        &self,
        fetch: Fetch,
        choose: impl Fn(u64, Word, Word) -> Word + Send + Sync + 'static,
    ) -> Decoded {
        let (destination, source) = (self.vector(0, 1)?, self.vector(1, 1)?);
        let choose: Box<dyn Fn(u64, Word, Word) -> Word + Send + Sync> = Box::new(choose);
        Gather {
            destination,
            source,
            selectors: [self.selector(2)?, self.selector(3)?],
            fetch,
            is_load: false,
            choose,
        }
        .step()
    }

    /// `v_readlane_b32` or, with no index, `v_readfirstlane_b32`.
    fn read_lane(&self, index: Option<ScalarSource>) -> Decoded {
        let (destination, source) = (self.scalar_register(0, 1)?, self.vector(1, 1)?);
        operation(move |wave, _| {
            let lane = match index {
                Some(index) => index.read(wave)?,
                None => Word::known(wave.exec()?.trailing_zeros().into()),
            } & u64::from(wave.machine.lanes() - 1);
            let slot = wave.readable(source)?.start;
            wave.note_crossing(u64::MAX, lane.bits as usize);
            wave.set_scalar(destination, Word::choose(lane, |lane| wave.vectors[slot].get(lane as usize)))
        })
    }

    fn write_lane(&self) -> Decoded {
        let (destination, value, index) = (self.vector(0, 1)?, self.scalar(1, 1)?, self.scalar(2, 1)?);
        operation(move |wave, _| {
            let (value, lane) = (value.read(wave)?, index.read(wave)? & u64::from(wave.machine.lanes() - 1));
            let slot = wave.writable(destination, 1 << lane.bits)?.start;
            match lane.defined() {
                Some(lane) => wave.vectors[slot].set(lane as usize, value),
                None => wave.vectors[slot].set_tainted(u64::MAX),
            }
            Ok(())
        })
    }

    /// Swaps the odd groups of `distance` lanes in the first register with the even ones in the second.
    fn swap_lanes(&self, distance: usize) -> Decoded {
        let (operands, flags) = ([self.vector(0, 1)?, self.vector(1, 1)?], self.inst.mods.flags);
        let inactive =
            flags.contains(Flags::FETCH_INACTIVE) || self.machine.has(Features::READS_INACTIVE_LANES);
        let fetch = Fetch { inactive, bound_ctrl: flags.contains(Flags::BOUND_CTRL) };
        operation(move |wave, _| {
            let exec = wave.exec()?;
            let mut routes = [Route::default(), Route::default()];
            for lane in lanes_of(exec) {
                routes[usize::from(lane & distance == 0)].fetch(lane, Some(lane ^ distance), fetch, exec);
            }
            let slots = [wave.readable(operands[1])?.start, wave.readable(operands[0])?.start];
            let results = [0, 1].map(|side| routes[side].apply(wave, slots[side]));
            (0..2).try_for_each(|side| {
                write(wave, operands[side], routes[side].written(), &results[side], None)
            })
        })
    }

    fn move_relative(&self, indices: Indices, swaps: bool) -> Decoded {
        let (destination, source) = (self.vector(0, 1)?, self.selector(1)?);

        operation(move |wave, _| {
            let ((from, to), exec) = (indices.read(wave)?, wave.exec()?);
            let Some(destination) = wave.indexed(wave.resolve(destination), to).map(VectorOperand::fixed)
            else {
                return Ok(());
            };
            let source = match source {
                Selector::Vector(operand) => wave
                    .indexed_source(wave.resolve(operand), from)
                    .map(VectorOperand::fixed)
                    .map(Selector::Vector),
                scalar => Some(scalar),
            };
            let value = source.map_or(Ok(Vreg::UNDEFINED), |source| read_lanes(wave, source))?;
            if let (true, Some(Selector::Vector(source))) = (swaps, source) {
                let old = read_lanes(wave, Selector::Vector(destination))?;
                write(wave, source, exec, &old, None)?;
            }
            write(wave, destination, exec, &value, None)
        })
    }

    /// `ds_swizzle_b32`, `ds_bpermute_b32` and `ds_bpermute_fi_b32`.
    pub(super) fn lds_gather(&self, op: Mem) -> Decoded {
        let (offset, span) = (self.inst.mods.offset as u16, self.permute_span());
        let choose = move |lane: u64, address: Word, _| match op {
            Mem::DsSwizzle => Word::known(lane & 32 | swizzle(offset, lane as u16 & 31) & 31),
            _ => (address + u64::from(offset)) >> 2 & (span - 1) | lane & !(span - 1),
        };
        let fetch = if op == Mem::DsBpermuteFi { Fetch::ANY_LANE } else { Fetch::ZERO_IF_INACTIVE };
        let (destination, source) = (self.vector(0, 1)?, self.vector(self.inst.operands.len() - 1, 1)?);
        let selectors = [self.selector(1)?, Selector::Scalar(ScalarSource::ZERO)];
        Gather { destination, source, selectors, fetch, is_load: true, choose }.step()
    }

    /// `ds_permute_b32`. Where several lanes send to one, the highest wins.
    pub(super) fn lds_scatter(&self) -> Decoded {
        let (destination, address, source) = (self.vector(0, 1)?, self.selector(1)?, self.vector(2, 1)?);
        let (offset, span) = (self.inst.mods.offset as u64, self.permute_span());
        operation(move |wave, memory| {
            let (exec, addresses) = (wave.exec()?, read_lanes(wave, address)?);
            let mut route = Route { zeroed: exec, ..Route::default() };
            for lane in lanes_of(exec) {
                match ((addresses.get(lane) + offset) >> 2 & (span - 1) | lane as u64 & !(span - 1)).defined()
                {
                    Some(to) => route.fetch(to as usize, Some(lane), Fetch::ANY_LANE, exec),
                    None => route.unknown = exec,
                }
            }
            let slot = wave.readable(source)?.start;
            let result = route.apply(wave, slot);
            write(wave, destination, exec, &result, Some(memory.line))
        })
    }

    /// How many lanes an LDS permute reaches.
    fn permute_span(&self) -> u64 {
        if self.machine.has(Features::HALF_WAVE_PERMUTE) { 32 } else { self.machine.lanes().into() }
    }
}

/// The lane, among 32, that `ds_swizzle_b32` reads.
fn swizzle(pattern: u16, lane: u16) -> u64 {
    let (low, middle, high) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    u64::from(match pattern {
        0xe000.. => lane.reverse_bits() >> 11 >> low.count_ones() | lane & low,
        0xc000.. => {
            let rotated = if high & 1 != 0 { lane.wrapping_sub(middle) } else { lane + middle };
            lane & low | rotated & !low
        }
        0x8000.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        _ => (lane & low | middle) ^ high,
    })
}
