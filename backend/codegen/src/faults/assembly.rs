//! Faults in waits, hazard gaps, modes and descriptors, planted in the finished text.

use std::ops::Range;

use super::Rewrite::Assembly;
use super::{Fault, fault};

pub const FAULTS: &[Fault] = &[
    fault("dropped-wait", "the last wait for a vector load is missing", Assembly(drop_load_wait)),
    fault("loose-wait", "each wait for vector loads lets one more stay pending", Assembly(loosen_load_waits)),
    fault("dropped-scalar-wait", "the first wait for a scalar load is missing", Assembly(drop_scalar_wait)),
    fault(
        "short-mfma-gap",
        "the gap after a matrix instruction is one wait state short",
        Assembly(shorten_matrix_gaps),
    ),
    fault("dropped-hazard-gap", "the gaps of one and two wait states are missing", Assembly(drop_short_gaps)),
    fault("lost-vgpr-msb", "an `s_set_vgpr_msb` is missing", Assembly(drop_vgpr_msb)),
    fault("agpr-undercount", "the descriptor counts only the first AGPR", Assembly(undercount_agprs)),
    fault("accum-offset-too-low", "the AGPRs start among the VGPRs", Assembly(lower_accum_offset)),
    fault(
        "missing-dispatch-registers",
        "the SGPR count leaves out what only the hardware writes",
        Assembly(enable_uncounted_sgprs),
    ),
    fault("lds-undercount", "the descriptor asks for half the LDS", Assembly(|lines| halve(lines, LDS_SIZE))),
    fault(
        "stack-undercount",
        "the descriptor asks for half the stack",
        Assembly(|lines| halve(lines, STACK_SIZE)),
    ),
];

const LOAD_WAITS: [&str; 2] = ["vmcnt(", "s_wait_loadcnt "];
const SCALAR_WAITS: [&str; 2] = ["lgkmcnt(", "s_wait_kmcnt "];
const LDS_SIZE: [&str; 2] = [".amdhsa_group_segment_fixed_size", " .group_segment_fixed_size:"];
const STACK_SIZE: [&str; 2] = [".amdhsa_private_segment_fixed_size", " .private_segment_fixed_size:"];
const ACCUM_OFFSET: &str = ".amdhsa_accum_offset";

fn mentions(line: &str, words: &[&str]) -> bool {
    words.iter().any(|word| line.contains(word))
}

/// The decimal or hexadecimal number that follows `key` in a line, and where it stands.
fn number_after(line: &str, key: &str) -> Option<(u32, Range<usize>)> {
    let rest = line.split_once(key)?.1.trim_start();
    let digits = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    let start = line.len() - rest.len();
    Some((number.ok()?, start..start + digits.len()))
}

fn first_number_after(lines: &[String], key: &str) -> Option<u32> {
    lines.iter().find_map(|line| Some(number_after(line, key)?.0))
}

/// Changes every number that follows one of `keys`.
fn update(lines: &mut [String], keys: &[&str], change: impl Fn(u32) -> u32) {
    for line in lines {
        if let Some((number, span)) = keys.iter().find_map(|key| number_after(line, key)) {
            line.replace_range(span, &change(number).to_string());
        }
    }
}

fn halve(lines: &mut [String], keys: [&str; 2]) {
    update(lines, &keys, |bytes| bytes / 8 * 4);
}

fn drop_load_wait(lines: &mut [String]) {
    lines.iter_mut().rfind(|line| mentions(line, &LOAD_WAITS)).into_iter().for_each(String::clear);
}

fn loosen_load_waits(lines: &mut [String]) {
    update(lines, &LOAD_WAITS, |count| (count + 1).min(63));
}

fn drop_scalar_wait(lines: &mut [String]) {
    let mut from_load = lines.iter_mut().skip_while(|line| !line.contains("s_load_"));
    from_load.find(|line| mentions(line, &SCALAR_WAITS)).into_iter().for_each(String::clear);
}

fn shorten_matrix_gaps(lines: &mut [String]) {
    for gap in 1..lines.len() {
        if lines[gap - 1].contains("v_mfma_") {
            update(&mut lines[gap..=gap], &["s_nop"], |states| states.saturating_sub(1));
        }
    }
}

fn drop_short_gaps(lines: &mut [String]) {
    let is_short =
        |line: &&mut String| number_after(line, "s_nop").is_some_and(|(extra_states, _)| extra_states <= 1);
    lines.iter_mut().filter(is_short).for_each(String::clear);
}

fn drop_vgpr_msb(lines: &mut [String]) {
    lines.iter_mut().find(|line| line.contains("s_set_vgpr_msb")).into_iter().for_each(String::clear);
}

fn undercount_agprs(lines: &mut [String]) {
    if let Some(first_agpr) = first_number_after(lines, ACCUM_OFFSET) {
        update(lines, &[".amdhsa_next_free_vgpr", " .vgpr_count:"], |count| count.min(first_agpr + 1));
        update(lines, &[" .agpr_count:"], |count| count.min(1));
    }
}

fn lower_accum_offset(lines: &mut [String]) {
    update(lines, &[ACCUM_OFFSET], |offset| offset.saturating_sub(4).max(4));
}

/// Has the hardware deliver a workgroup id in `s16`, which nothing reads, and leaves the count as it
/// was. A kernel that has system SGPRs is spared, since they would move.
fn enable_uncounted_sgprs(lines: &mut [String]) {
    if !lines.iter().any(|line| line.contains(".amdhsa_system_sgpr_") && line.ends_with(" 1")) {
        update(lines, &[".amdhsa_user_sgpr_count"], |count| count.max(16));
        update(lines, &[".amdhsa_system_sgpr_workgroup_id_x"], |_| 1);
    }
}
