//! The kinds of statement, as tables of rows, and how a case mixes them.

mod arith;
mod asm;
mod calls;
mod cfg;
mod hints;
mod matrix;
mod memory;
mod pins;
mod pressure;
pub mod probes;

pub use calls::CallGraph;
pub use memory::{Cell, atomics};
pub use pins::Place;
pub use pressure::{Held, hold_across};

use crate::dice::Dice;
use crate::generator::Generator;
use crate::{Feature, Profile};

/// One kind of statement.
pub struct Row {
    pub feature: Feature,
    /// How often it is chosen, against the other rows of its family.
    weight: u32,
    applies: fn(&Generator) -> bool,
    pub emit: fn(&mut Generator),
}

const fn row(
    feature: Feature,
    weight: u32,
    applies: fn(&Generator) -> bool,
    emit: fn(&mut Generator),
) -> Row {
    Row { feature, weight, applies, emit }
}

fn always(_: &Generator) -> bool {
    true
}

fn can_nest(g: &Generator) -> bool {
    g.can_nest()
}

struct Family {
    /// The profile that dwells on it.
    profile: Profile,
    rows: &'static [Row],
    /// Its weight in a case of that profile.
    weight: u32,
    /// Its weight in half of the other cases.
    background: u32,
}

const fn family(profile: Profile, rows: &'static [Row], weight: u32, background: u32) -> Family {
    Family { profile, rows, weight, background }
}

/// A mutant can have those before [`FIRST_WITH_BUFFERS`].
const FAMILIES: [Family; 14] = [
    family(Profile::Arith, arith::INTEGER, 10, 8),
    family(Profile::Arith, arith::IDIOMS, 14, 4),
    family(Profile::Arith, arith::VECTOR, 3, 2),
    family(Profile::Arith, arith::WIDTHS, 3, 1),
    family(Profile::Arith, arith::FLOAT, 10, 3),
    family(Profile::Arith, arith::LANES, 3, 1),
    family(Profile::Cfg, cfg::ROWS, 9, 3),
    family(Profile::Asm, asm::ROWS, 12, 0),
    family(Profile::Pins, pins::ROWS, 10, 0),
    family(Profile::Pressure, pressure::ROWS, 7, 0),
    family(Profile::Matrix, hints::ROWS, 1, 1),
    family(Profile::Matrix, matrix::ROWS, 5, 0),
    family(Profile::Calls, memory::ROWS, 6, 6),
    family(Profile::Calls, calls::ROWS, 6, 0),
];
const FIRST_WITH_BUFFERS: usize = 10;

/// How often a case uses each row. Every case leaves some rows out, so that the rest meet more
/// often, and so that one common bug does not hide all others.
pub struct Mix {
    profiles: Vec<Profile>,
    weights: [u32; FAMILIES.len()],
    /// For each family, a bit for each row that the case uses.
    rows: [u64; FAMILIES.len()],
}

impl Mix {
    pub fn choose(dice: &mut Dice, required: &[Profile]) -> Self {
        let mut profiles = required.to_vec();
        if profiles.is_empty() {
            profiles.extend(Profile::ALL);
            profiles.push(Profile::Arith);
            dice.shuffle(&mut profiles);
            profiles.truncate(dice.pick(&[1, 1, 1, 2, 2, 2, 3, 3, 4, 8]));
        }
        let mut weights = FAMILIES.each_ref().map(|family| match profiles.contains(&family.profile) {
            true => family.weight * dice.range(1..=3),
            false => family.background * dice.pick(&[0, 2]),
        });
        weights[0] = weights[0].max(4);
        let rows = std::array::from_fn(|_| if dice.flip() { u64::MAX } else { dice.bits() });
        Self { profiles, weights, rows }
    }

    pub fn without_buffers(mut self) -> Self {
        self.weights[FIRST_WITH_BUFFERS..].fill(0);
        // The user's function may have matrix operations of its own, from which asm has to keep away.
        self.profiles.push(Profile::Matrix);
        self
    }

    pub fn has(&self, profile: Profile) -> bool {
        self.profiles.contains(&profile)
    }
}

/// The row that two of the fuzzer's bytes select: the first picks a family, the second one of its
/// rows that apply here.
pub fn choose(g: &Generator, [family, row]: [u8; 2]) -> &'static Row {
    let mix = &g.plan.mix;
    let family = weighted(mix.weights.iter().copied().enumerate(), family).unwrap_or(0);
    let among = |used| choose_row(g, FAMILIES[family].rows, used, row);
    among(mix.rows[family]).or_else(|| among(u64::MAX)).unwrap_or(&arith::INTEGER[0])
}

/// One of the rows that apply here and have their bit set in `used`.
fn choose_row(g: &Generator, rows: &'static [Row], used: u64, byte: u8) -> Option<&'static Row> {
    let usable = rows
        .iter()
        .enumerate()
        .filter(|&(i, row)| used >> i & 1 == 1 && g.plan.allows(row.feature) && (row.applies)(g));
    weighted(usable.map(|(_, row)| (row, row.weight)), byte)
}

/// Divides a byte's range among items in proportion to their weights.
pub fn weighted<T>(mut items: impl Iterator<Item = (T, u32)> + Clone, byte: u8) -> Option<T> {
    let total: u32 = items.clone().map(|(_, weight)| weight).sum();
    let (point, mut end) = (total * u32::from(byte) / 256, 0);
    let holds_point = |&(_, weight): &(T, u32)| {
        end += weight;
        point < end
    };
    items.find(holds_point).map(|(item, _)| item)
}
