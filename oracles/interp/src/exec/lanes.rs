//! The ops that move values between lanes.

use super::registers::{LANES, Registers};
use crate::code::{Pick, Shuffle, Slot, Transpose};
use crate::scalar::Operation;
use crate::value::{Value, lanes};

impl Registers {
    pub(super) fn shuffle(&mut self, shuffle: &Shuffle) {
        let exec = self.exec();
        let unsure = shuffle.controls.iter().fold(0, |mask, control| mask | self.inexact(control.row));
        self.set_each(shuffle.result, |registers, lane| {
            let controls = shuffle.controls.map(|control| registers.row(control.row).0[lane]);
            let pick = match (shuffle.pick)(lane as u32, controls) {
                Pick::Lane(source) if exec.unbounded_shr(source) & 1 == 0 => shuffle.if_inactive,
                pick => pick,
            };
            let value = match pick {
                Pick::Lane(source) => registers.get(shuffle.source, source as usize),
                Pick::Old => registers.get(shuffle.old, lane),
                Pick::Zero => Value::default(),
                Pick::Open => Value::UNDEF,
            };
            if unsure >> lane & 1 == 1 { value.perhaps_poison() } else { value }
        });
    }

    /// Of several lanes that send to one, the highest wins. A lane that none sends to gets zero.
    pub(super) fn scatter(&mut self, result: Slot, source: Slot, address: Slot, window: u32) {
        let (mut received, window) = ([Value::default(); LANES], window as usize);
        for lane in lanes(self.exec()) {
            let target = lane / window * window + self.bits(address, lane) as usize / 4 % window;
            received[target] = self.get(source, lane);
        }
        let is_sure = self.inexact(address.row) == 0;
        self.set_each(
            result,
            |_, lane| if is_sure { received[lane] } else { received[lane].perhaps_poison() },
        );
    }

    pub(super) fn transpose(&mut self, transpose: &Transpose) {
        for (index, &result) in transpose.results.iter().enumerate() {
            self.set_each(result, |registers, lane| {
                let (source, element) = (transpose.origin)(lane, index);
                registers.get(transpose.sources[element], source)
            });
        }
    }

    pub(super) fn read_first_lane(&mut self, result: Slot, source: Slot) {
        self.broadcast(result, self.get(source, self.first_lane()));
    }

    pub(super) fn ballot(&mut self, result: Slot, condition: Slot) {
        let mut value = Value::exact((self.row(condition.row).mask() & self.exec()).into());
        for lane in lanes(self.inexact(condition.row)) {
            let is_poison = self.get(condition, lane).poison;
            value = if is_poison { value.perhaps_poison() } else { value.with_open(1 << lane) };
        }
        self.broadcast(result, value);
    }

    pub(super) fn reduce(&mut self, result: Slot, source: Slot, start: Option<Slot>, operation: &Operation) {
        let start = start.map(|start| self.get(start, self.first_lane()));
        let terms = start.into_iter().chain(lanes(self.exec()).map(|lane| self.get(source, lane)));
        let value = terms.reduce(|all, term| operation.apply(&[all, term])).unwrap_or_default();
        self.broadcast(result, value);
    }
}
