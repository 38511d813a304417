//! Intrinsics that move values between lanes.

use smallvec::smallvec;

use super::intrinsic::{Found, Site};
use super::{Lowered, Lowerer, Slots};
use crate::code::Pick::{self, Lane, Old, Open, Zero};
use crate::code::{Op, Picker, Query, Shuffle, Slot};
use crate::scalar::accuracy::Model;
use crate::scalar::{Flags, Operation, float, int};
use crate::value::{Scalar, Value};
use wavecheck_isa::Features;

const DIVERGENT_SELECTOR: &str = "an operand that selects lanes for the whole wave is divergent";

/// Which lane each lane reads.
struct Route<'a> {
    pick: Picker,
    controls: &'a [Slot],
    if_inactive: Pick,
}

impl Lowerer<'_> {
    pub(super) fn lane_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        let first_op = self.code.ops.len();
        let result = match name {
            "mbcnt.lo" | "mbcnt.hi" => return self.count_lower_lanes(site, name == "mbcnt.hi").map(Some),
            "readfirstlane" => site.arg(0)?.iter().map(|&source| self.first_lane(source)).collect(),
            "ballot" => smallvec![self.ballot(site, site.scalar(0)?)?],
            "icmp" | "fcmp" => smallvec![self.compare_lanes(site)?],
            "inverse.ballot" => {
                let (mask, lane) = (site.scalar(0)?, self.query(Query::LaneId));
                self.require_uniform(&[mask], DIVERGENT_SELECTOR);
                let lane = self.resize(lane, mask.ty);
                let shifted = self.plain(int::LSHR, [mask, lane]);
                smallvec![self.resize(shifted, Scalar::BOOL)]
            }
            "writelane" => self.write_lane(site)?,
            "ds.permute" => {
                let (address, source, window) = (site.scalar(0)?, site.scalar(1)?, self.permute_window());
                let result = self.fresh(source.ty);
                self.emit(Op::Scatter { result, source, address, window });
                smallvec![result]
            }
            "permlane16.swap" => self.swap_rows(site, 16)?,
            "permlane32.swap" => self.swap_rows(site, 32)?,
            _ => match name.strip_prefix("wave.reduce.") {
                Some(operation) => return self.reduce_lanes(site, operation),
                None => match self.routed_intrinsic(site, name)? {
                    Some(result) => result,
                    None => return Ok(None),
                },
            },
        };
        // These are convergent even where the declaration does not say so.
        if self.code.ops.len() > first_op {
            self.note_convergent();
        }
        Ok(Some(result))
    }

    /// The intrinsics in which each lane reads one other.
    fn routed_intrinsic(&mut self, site: &Site, name: &str) -> Found {
        let lanes = self.code.machine.lanes();
        let scalars =
            |indices: std::ops::Range<usize>| indices.map(|i| site.scalar(i)).collect::<Lowered<Slots>>();
        let (source, pick, controls, if_inactive): (_, Picker, Slots, _) = match name {
            "readlane" | "wave.shuffle" => {
                let controls = smallvec![site.scalar(1)?, self.number(Scalar::I32, lanes)];
                (0, |_, [source, lanes, ..]| Lane(source % lanes), controls, Open)
            }
            "ds.bpermute" | "ds.bpermute.fi.b32" => {
                let controls = smallvec![site.scalar(0)?, self.number(Scalar::I32, self.permute_window())];
                (
                    1,
                    |lane, [address, window, ..]| Lane(lane / window * window + address / 4 % window),
                    controls,
                    Open,
                )
            }
            "ds.swizzle" => (0, swizzle, scalars(1..2)?, Zero),
            "update.dpp" => (1, dpp, scalars(2..6)?, if self.immediate(site, 5)? == 0 { Old } else { Zero }),
            "mov.dpp" => (0, dpp, scalars(1..5)?, if self.immediate(site, 4)? == 0 { Open } else { Zero }),
            "mov.dpp8" => {
                (0, |lane, [map, ..]| Lane(lane & !7 | map >> (lane % 8 * 3) & 7), scalars(1..2)?, Open)
            }
            "permlane16" => (1, |lane, map| Lane(lane & !15 | nibble(lane, map)), scalars(2..4)?, Open),
            "permlanex16" => (1, |lane, map| Lane(lane & !15 ^ 16 | nibble(lane, map)), scalars(2..4)?, Open),
            "permlane16.var" => (1, |lane, [to, ..]| Lane(lane & !15 | to & 15), scalars(2..3)?, Open),
            "permlanex16.var" => (1, |lane, [to, ..]| Lane(lane & !15 ^ 16 | to & 15), scalars(2..3)?, Open),
            // In wave32 the instruction writes nothing.
            "permlane64" => (0, |lane, _| Lane(lane ^ 32), Slots::new(), Open),
            "permlane.bcast" => (0, |l, c| in_group(l, c, |_, by, size| by % size), scalars(1..3)?, Open),
            "permlane.up" => (
                0,
                |l, c| in_group(l, c, |at, by, _| at.checked_sub(by).unwrap_or(u32::MAX)),
                scalars(1..3)?,
                Open,
            ),
            "permlane.down" => {
                (0, |l, c| in_group(l, c, |at, by, _| at.saturating_add(by)), scalars(1..3)?, Open)
            }
            "permlane.xor" => (0, xor_in_group, scalars(1..3)?, Open),
            _ => return Ok(None),
        };
        if matches!(name, "readlane" | "permlane16" | "permlanex16") || name.starts_with("permlane.") {
            self.require_uniform(&controls, DIVERGENT_SELECTOR);
        }
        let route = Route { pick, controls: &controls, if_inactive };
        let operands = [site.arg(source)?.clone(), site.arg(0)?.clone()];
        let result = self.each(&operands, |this, pair| {
            let old = if name == "update.dpp" { pair[1] } else { this.constant(pair[0].ty, Value::UNDEF) };
            this.shuffle(&route, pair[0], old)
        });
        result.map(Some)
    }

    fn shuffle(&mut self, route: &Route, source: Slot, old: Slot) -> Slot {
        let (result, unused) = (self.fresh(source.ty), self.number(Scalar::I32, 0));
        let controls = std::array::from_fn(|index| route.controls.get(index).copied().unwrap_or(unused));
        let Route { pick, if_inactive, .. } = *route;
        self.emit(Op::Shuffle(Box::new(Shuffle { result, source, old, pick, controls, if_inactive })));
        result
    }

    /// The lanes among which `ds_permute` and `ds_bpermute` move values.
    fn permute_window(&self) -> u32 {
        let machine = self.code.machine;
        if machine.has(Features::HALF_WAVE_PERMUTE) { 32 } else { machine.lanes() }
    }

    pub(super) fn first_lane(&mut self, source: Slot) -> Slot {
        let result = self.fresh(source.ty);
        self.emit(Op::FirstLane { result, source });
        result
    }

    fn ballot(&mut self, site: &Site, condition: Slot) -> Lowered<Slot> {
        let result = self.fresh(self.element_type(site.inst.ty)?);
        self.emit(Op::Ballot { result, condition });
        Ok(result)
    }

    /// The predicate is LLVM's number for it.
    fn compare_lanes(&mut self, site: &Site) -> Lowered<Slot> {
        let (operands, predicate) = ([site.scalar(0)?, site.scalar(1)?], self.immediate(site, 2)? as usize);
        let (function, outcomes) = match predicate {
            _ if operands[0].ty != operands[1].ty => return site.malformed(),
            0..16 => (float::COMPARE, super::inst::float_outcomes(predicate) | self.scope.flush),
            32..42 => (int::COMPARE, super::inst::INTEGER_OUTCOMES[predicate - 32]),
            _ => return site.malformed(),
        };
        let condition = self.compute(function, outcomes, Scalar::BOOL, &operands);
        self.ballot(site, condition)
    }

    fn count_lower_lanes(&mut self, site: &Site, high_half: bool) -> Lowered<Slots> {
        let (lane, one) = (self.query(Query::LaneId), self.number(Scalar::I64, 1));
        let lane = self.resize(lane, Scalar::I64);
        let own = self.plain(int::SHL, [one, lane]);
        let lower = self.plain(int::SUB, [own, one]);
        let half = self.join(Scalar::I32, &[(lower, if high_half { 32 } else { 0 }, 32)]);
        let [mask, addend] = [site.scalar(0)?, site.scalar(1)?].map(|slot| self.resize(slot, Scalar::I32));
        let counted = self.plain(int::AND, [half, mask]);
        let count = self.plain(int::COUNT_ONES, [counted]);
        Ok(smallvec![self.plain(int::ADD, [count, addend])])
    }

    fn write_lane(&mut self, site: &Site) -> Lowered<Slots> {
        let (value, target, old) = (site.arg(0)?, site.scalar(1)?, site.arg(2)?);
        self.require_uniform(value, "the value that `writelane` writes is divergent");
        self.require_uniform(&[target], DIVERGENT_SELECTOR);
        let controls = [target, self.number(Scalar::I32, self.code.machine.lanes())];
        let pick =
            |lane, [target, lanes, ..]: [u32; 4]| if lane == target % lanes { Lane(lane) } else { Old };
        let route = Route { pick, controls: &controls, if_inactive: Open };
        self.each(&[value.clone(), old.clone()], |this, pair| this.shuffle(&route, pair[0], pair[1]))
    }

    /// Swaps the first operand's odd rows, of `size` lanes, with the second's even rows.
    fn swap_rows(&mut self, site: &Site, size: u32) -> Lowered<Slots> {
        let (first, second, controls) = (site.scalar(0)?, site.scalar(1)?, [self.number(Scalar::I32, size)]);
        let route = |pick| Route { pick, controls: &controls, if_inactive: Open };
        let odd = route(|lane, [size, ..]| if lane & size != 0 { Lane(lane ^ size) } else { Old });
        let even = route(|lane, [size, ..]| if lane & size == 0 { Lane(lane ^ size) } else { Old });
        Ok(smallvec![self.shuffle(&odd, second, first), self.shuffle(&even, first, second)])
    }

    fn reduce_lanes(&mut self, site: &Site, name: &str) -> Found {
        let (source, flush) = (site.scalar(0)?, self.scope.flush);
        let (function, flags) = match name {
            "sub" => (int::SUB, Flags::empty()),
            "min" => (int::MIN, Flags::SIGNED),
            "max" => (int::MAX, Flags::SIGNED),
            "fmin" => (float::MINNUM, flush),
            "fmax" => (float::MAXNUM, flush),
            "fadd" => (float::ADD, self.float_flags(site.inst.flags)),
            "fsub" => (float::SUB, self.float_flags(site.inst.flags)),
            _ => match int::associative(name) {
                Some(found) => found,
                None => return Ok(None),
            },
        };
        let (result, start) =
            (self.fresh(source.ty), name.ends_with("sub").then(|| self.number(source.ty, 0)));
        let operation = Operation::new(function, flags, source.ty, [source.ty; 2].into_iter());
        self.note_convergent();
        self.emit(Op::Reduce { result, source, start, operation });
        if !matches!(name, "fadd" | "fsub") {
            return Ok(Some(smallvec![result]));
        }
        // The lanes may be added in any order, so the error depends on the sum of their magnitudes.
        let (magnitude, total) = (self.plain(float::ABS, [source]), self.fresh(source.ty));
        self.emit(Op::Reduce {
            result: total,
            source: magnitude,
            start: None,
            operation: Operation { function: float::ADD, ..operation },
        });
        let accuracy = (Model::Sum, self.code.machine.lanes());
        Ok(Some(smallvec![self.with_error(result, accuracy, site.inst.flags, &[total, total])]))
    }
}

fn nibble(lane: u32, [low, high, ..]: [u32; 4]) -> u32 {
    (if lane & 8 == 0 { low } else { high }) >> (lane % 8 * 4) & 15
}

/// Moves within groups of a power of two. A lane that would leave its group reads itself.
fn in_group(lane: u32, [by, size, ..]: [u32; 4], position: fn(u32, u32, u32) -> u32) -> Pick {
    if !size.is_power_of_two() || size > 32 {
        return Open;
    }
    let position = position(lane % size, by, size);
    Lane(if position < size { lane - lane % size + position } else { lane })
}

/// Unlike the others, this may read from an earlier group.
fn xor_in_group(lane: u32, [mask, size, ..]: [u32; 4]) -> Pick {
    if !size.is_power_of_two() || size > 32 {
        return Open;
    }
    Lane(if lane ^ mask <= lane | (size - 1) { lane ^ mask } else { lane })
}

fn swizzle(lane: u32, [offset, ..]: [u32; 4]) -> Pick {
    let (at, field) = (lane % 32, |shift: u32| offset >> shift & 31);
    let source = match offset & 0xffff {
        0xe000.. => at.reverse_bits() >> 27 >> field(0).count_ones() | at & field(0),
        0xc000.. => {
            let rotated = if offset & 0x400 == 0 { at + field(5) } else { at + 32 - field(5) };
            at & field(0) | rotated & 31 & !field(0)
        }
        0x8000.. => at & !3 | offset >> (at % 4 * 2) & 3,
        _ => (at & field(0) | field(5)) ^ field(10),
    };
    Lane(lane & 32 | source)
}

fn dpp(lane: u32, [control, row_mask, bank_mask, bound_control]: [u32; 4]) -> Pick {
    if row_mask >> (lane / 16) & bank_mask >> (lane / 4 % 4) & 1 == 0 {
        return Old;
    }
    let (row, at, by) = (lane & !15, lane % 16, control % 16);
    let source = match control {
        0x000..=0x0ff => Some(lane & !3 | control >> (lane % 4 * 2) & 3),
        0x101..=0x10f => (at + by < 16).then_some(lane + by),
        0x111..=0x11f => at.checked_sub(by).map(|at| row + at),
        0x121..=0x12f => Some(row + (at + 16 - by) % 16),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        // The guides do not say what a broadcast gives the rows before it.
        0x142 if lane >= 16 => Some(row - 1),
        0x143 if lane >= 32 => Some(31),
        0x150..=0x15f => Some(row + by),
        0x160..=0x16f => Some(lane ^ by),
        _ => return Open,
    };
    source.map_or(if bound_control == 0 { Old } else { Zero }, Lane)
}
