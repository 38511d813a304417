//! The targets and modifiers of the export instruction.

use crate::Flags;

/// Each kind of target, with the number of its first and how many there are (RDNA4 guide, chapter 14).
const TARGETS: [(&str, i64, i64); 7] = [
    ("mrt", 0, 8),
    ("mrtz", 8, 1),
    ("null", NULL_TARGET, 1),
    ("pos", 12, 5),
    ("prim", 20, 1),
    ("dual_src_blend", 21, 2),
    ("param", 32, 32),
];

/// It takes no data.
pub const NULL_TARGET: i64 = 9;
/// The bytes of a thread's outputs that exports can fill: four dwords for each target.
pub const OUTPUT_BYTES: usize = 64 * 16;

pub(crate) const FLAG_NAMES: [(Flags, &str); 4] =
    [(Flags::DONE, "done"), (Flags::COMPR, "compr"), (Flags::VALID_MASK, "vm"), (Flags::ROW_EN, "row_en")];

/// Where among a thread's outputs both engines put a channel of a target.
pub fn output_offset(target: usize, channel: usize) -> usize {
    16 * (target % 64) + 4 * channel
}

pub(crate) fn target_name(number: i64) -> String {
    match TARGETS.iter().find(|(_, first, count)| (*first..first + count).contains(&number)) {
        Some((kind, _, 1)) => (*kind).into(),
        Some((kind, first, _)) => format!("{kind}{}", number - first),
        None => format!("invalid_target_{number}"),
    }
}

pub(crate) fn target_number(name: &str) -> Option<i64> {
    (0..64).find(|&number| target_name(number) == name)
}
