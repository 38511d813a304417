//! The resolver's defining property, for tests and for a fuzz target.

use std::collections::BTreeMap;

use wavecheck_isa::{Reg, RegFile, Target};

use super::{Copy, Scratch, is_direct, resolve};
use crate::mir::{Bank, Edit, Location, Source};

/// Copies are among this many registers of each file, and as many slots.
const SIZE: u8 = 6;

/// Reads a parallel copy from arbitrary bytes, resolves it, and simulates the result.
///
/// # Errors
///
/// Describes the case if an edit is not an instruction of the target, a destination is wrong, or
/// anything else but scratch space is changed.
pub fn check_parallel_copy(bytes: &[u8]) -> Result<(), String> {
    let [machine, space, pairs @ ..] = bytes else { return Ok(()) };
    let target = Target::EXEMPLARS[usize::from(machine / 4) % Target::EXEMPLARS.len()];
    let (bank, files): (_, &[RegFile]) = match machine % 4 {
        0 => (Bank::Scalar, &[RegFile::Sgpr]),
        _ if target.has_agprs() => (Bank::Vector, &[RegFile::Vgpr, RegFile::Agpr]),
        _ => (Bank::Vector, &[RegFile::Vgpr]),
    };
    let location = |byte: u8| match files.get(usize::from(byte / SIZE) % (files.len() + 1)) {
        Some(&file) => Location::Reg(Reg::new(file, (byte % SIZE).into(), 1)),
        None => Location::slot(bank, (byte % SIZE).into()),
    };
    let source = |byte: u8| match byte.checked_sub(240) {
        Some(small) => Source::Const(u32::from(small) * 9),
        None => Source::At(location(byte)),
    };
    let wanted: BTreeMap<_, _> =
        pairs.chunks_exact(2).map(|pair| (location(pair[0]), source(pair[1]))).collect();
    let scratch = Scratch {
        free: (0..space % 3).map(|number| Reg::new(files[0], (SIZE + number).into(), 1)).collect(),
        borrowed: Reg::new(files[0], (space / 3 % SIZE).into(), 1),
        slots: [SIZE, SIZE + 1].map(|number| Location::slot(bank, number.into())),
    };
    let copies: Vec<Copy> = wanted.iter().map(|(&to, &from)| Copy { to, from }).collect();
    let mut edits = Vec::new();
    resolve(&copies, target, &scratch, &mut edits);

    let describe = |problem: String| format!("{problem} on {target}\ncopies: {copies:?}\nedits: {edits:?}");
    let contents = simulate(&edits, target).map_err(describe)?;
    let is_scratch = |place: &Location| {
        scratch.slots.contains(place) || place.reg().is_some_and(|reg| scratch.free.contains(&reg))
    };
    let at = |map: &BTreeMap<_, _>, place| map.get(&place).copied().unwrap_or(Source::At(place));
    let mut places = wanted.keys().chain(contents.keys()).filter(|place| !is_scratch(place));
    match places.find(|&&place| at(&contents, place) != at(&wanted, place)) {
        Some(place) => Err(describe(format!("{place} is wrong"))),
        None => Ok(()),
    }
}

/// What each location that is written ends up holding, in terms of the state before.
fn simulate(edits: &[Edit], target: Target) -> Result<BTreeMap<Location, Source>, String> {
    let mut contents = BTreeMap::new();
    for &edit in edits {
        let read =
            |from: Source| from.location().and_then(|place| contents.get(&place).copied()).unwrap_or(from);
        match edit {
            Edit::Move { to, from } if is_direct(target, to, from) => {
                contents.insert(to, read(from));
            }
            Edit::Swap(first, second) if [first.file, second.file] == [RegFile::Vgpr; 2] => {
                let (first, second) = (Location::Reg(first), Location::Reg(second));
                contents.extend([(first, read(Source::At(second))), (second, read(Source::At(first)))]);
            }
            _ => return Err(format!("{edit:?} is not an instruction")),
        }
    }
    Ok(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_copies_are_resolved() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..rng.usize(2..60)).map(|_| rng.u8(..)).collect();
            check_parallel_copy(&bytes).unwrap_or_else(|problem| panic!("{problem}"));
        }
    }

    #[test]
    fn permutations_are_resolved_with_any_scratch_space() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut sources: Vec<u8> = (0..SIZE * rng.u8(1..=3)).collect();
            rng.shuffle(&mut sources);
            let pairs = sources.into_iter().zip(0..).flat_map(|(from, to)| [to, from]);
            let bytes: Vec<u8> = [rng.u8(..), rng.u8(..)].into_iter().chain(pairs).collect();
            check_parallel_copy(&bytes).unwrap_or_else(|problem| panic!("{problem}"));
        }
    }

    #[test]
    fn gfx908_copies_between_agprs_through_a_vgpr() {
        let (to, from) = (Location::Reg(Reg::agpr(1)), Source::At(Location::Reg(Reg::agpr(0))));
        assert!(!is_direct(Target::GFX908, to, from));
        assert!(is_direct(Target::GFX90A, to, from));
        assert!(simulate(&[Edit::Move { to, from }], Target::GFX908).is_err());
    }
}
