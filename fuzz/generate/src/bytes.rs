//! Changes a case's bytes along the bounds of its statements, for a coverage-guided fuzzer.

use fastrand::Rng;

use crate::dice::Dice;
use crate::generator::STATEMENT_BYTES;
use crate::plan::Plan;
use crate::seed_bytes;

const HEADER_BYTES: usize = Plan::BYTES + Dice::BYTES;
/// Longer cases cost more than they find.
const MAX_STATEMENTS: usize = 48;

/// Bytes for a case like this one, with the same target, flags and profiles.
pub fn vary(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut varied = mutate(bytes, seed);
    varied.iter_mut().zip(bytes).take(Plan::BYTES).for_each(|(new, old)| *new = *old);
    // A change to the plan alone has now been undone.
    if varied == bytes { vary(bytes, Rng::with_seed(seed).u64(..)) } else { varied }
}

/// Bytes for a case like this one, or at times for a new one. Bytes too few to hold a statement
/// always give a new one, so a fuzzer needs no corpus to start from.
pub fn mutate(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let count = bytes.len().saturating_sub(HEADER_BYTES) / STATEMENT_BYTES;
    if count == 0 || rng.u8(..8) == 0 {
        return seed_bytes(rng.u64(..));
    }
    let mut bytes = bytes[..HEADER_BYTES + count * STATEMENT_BYTES].to_vec();
    let start = HEADER_BYTES + rng.usize(..count) * STATEMENT_BYTES;
    let end = bytes.len().min(start + rng.usize(1..=3) * STATEMENT_BYTES);
    match rng.u8(..8) {
        0 => _ = bytes.drain(start..end),
        1 => _ = bytes.splice(start..start, bytes[start..end].to_vec()),
        2 => _ = bytes.splice(start..start, (start..end).map(|_| rng.u8(..))),
        3 => rng.fill(&mut bytes[start..end]),
        // The same kind of statement, with other operands.
        4 | 5 => rng.fill(&mut bytes[start..start + STATEMENT_BYTES][STATEMENT_BYTES - Dice::BYTES..]),
        // Another target, launch or budget. Another mix would give every statement's bytes a new meaning.
        _ => {
            bytes[(Plan::MIX_BYTES.end + rng.usize(..HEADER_BYTES - Dice::BYTES)) % HEADER_BYTES] ^=
                rng.u8(1..)
        }
    }
    bytes.truncate(HEADER_BYTES + MAX_STATEMENTS * STATEMENT_BYTES);
    bytes
}
