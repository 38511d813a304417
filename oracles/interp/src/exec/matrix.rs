//! Matrix products.

use wavecheck_isa::matrix::Role;
use wavecheck_numerics::Format as Element;

use super::registers::{Registers, Row};
use crate::code::{Matrix, Slot};
use crate::format::Format;
use crate::value::{Value, lanes, ones};

/// The most dwords that a result has.
const MAX_DWORDS: usize = 32;

impl Registers {
    pub(super) fn multiply(&mut self, matrix: &Matrix) {
        let operand = |role: Role, index: usize| -> Slot {
            let found = matrix.operands.iter().find(|(other, _)| *other == role);
            found.expect("lowering supplies every operand").1[index]
        };
        let (product, written) = (&matrix.product, matrix.product.written_bits());
        let mut results = smallvec::SmallVec::<[Row; MAX_DWORDS]>::new();
        // Where the arithmetic is unverified, it is still one instruction that no compiler may alter,
        // and the emulator gives it the same result.
        product.run(
            matrix.mode,
            |role, index, register| *register = self.row(operand(role, index).row).0,
            |_, register| results.push(Row(*register)),
        );
        let mut inputs = matrix.operands.iter().flat_map(|(_, dwords)| dwords);
        if written == u32::MAX && inputs.all(|dword| self.inexact(dword.row) == 0) {
            return matrix.results.iter().zip(&results).for_each(|(result, bits)| self.put(result.row, bits));
        }
        let mut open = smallvec::SmallVec::<[Row; MAX_DWORDS]>::new();
        let bounded = product.format(Role::D).and_then(float_format).filter(|_| written == u32::MAX);
        let takes_intervals = |role| bounded.is_some() && product.format(role).is_some();
        product.undefined(
            |role, index, register| {
                *register = self.unbounded_bits(operand(role, index), takes_intervals(role)).0
            },
            |_, register| open.push(Row(*register)),
        );
        for (index, result) in matrix.results.iter().enumerate() {
            let (mut kept, mut kept_open) = (Row::ZERO, Row::from_fn(|_| u32::MAX));
            if matrix.keeps_c {
                let c = operand(Role::C, index).row;
                (kept, kept_open) = (*self.row(c), self.unknown(c));
            }
            let bits = Row::from_fn(|lane| results[index].0[lane] | kept.0[lane] & !written);
            let open = Row::from_fn(|lane| open[index].0[lane] | kept_open.0[lane] & !written);
            self.put_open(result.row, &bits, &open);
        }
        let Some(format) = bounded else { return };
        for it in product.deviations(|role, index| self.ends(operand(role, index), product.format(role))) {
            let (result, width) = (matrix.results[it.register], format.bits());
            let dword = self.get(result, it.lane);
            let best = dword.field(it.bit, width);
            let element = match best.interval(format).filter(|_| it.distance.is_finite()) {
                Some(point) => Value::within(format, best.bits, point.widened(format, |_| it.distance)),
                None => best.with_open(ones(width)),
            };
            let parts = (0..32)
                .step_by(width as usize)
                .map(|at| (at, if at == it.bit { element } else { dword.field(at, width) }));
            self.set(
                result,
                it.lane,
                parts.fold(Value::default(), |all, (at, part)| all.with_field(at, part)),
            );
        }
    }

    /// The bits of a dword that are poison or open, but for those that an interval can stand for.
    fn unbounded_bits(&self, dword: Slot, takes_intervals: bool) -> Row {
        let mut unknown = self.unknown(dword.row);
        for lane in lanes(self.inexact(dword.row)).filter(|_| takes_intervals) {
            let value = self.get(dword, lane);
            unknown.0[lane] = if value.poison { u32::MAX } else { value.undefined_bits() as u32 };
        }
        unknown
    }

    /// A dword with each of its elements at one end of its interval, and at the other.
    fn ends(&self, dword: Slot, element: Option<Element>) -> [[u32; 64]; 2] {
        let mut ends = [self.row(dword.row).0; 2];
        for lane in lanes(self.inexact(dword.row)).filter(|_| element.is_some()) {
            let value = self.get(dword, lane);
            let pair = match element.and_then(float_format) {
                Some(format) => (0..32).step_by(format.bits() as usize).fold([0; 2], |[low, high], at| {
                    let part = value.field(at, format.bits());
                    let [least, most] = part
                        .interval(format)
                        .map_or([part.bits & !part.open, part.bits | part.open], |it| it.ends(format));
                    [low | least << at, high | most << at]
                }),
                None => [value.bits & !value.open, value.bits | value.open],
            };
            [ends[0][lane], ends[1][lane]] = pair.map(|bits| bits as u32);
        }
        ends
    }
}

/// The formats that can have an interval, and that fit in a dword.
fn float_format(element: Element) -> Option<Format> {
    let formats =
        [(Element::F16, Format::Half), (Element::BF16, Format::BFloat), (Element::F32, Format::Single)];
    formats.into_iter().find_map(|(other, format)| (other == element).then_some(format))
}
