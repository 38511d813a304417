//! Removal of instructions and PHIs whose results reach no effect.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Dword, Function, Inst, Phi, Value};

/// What a value needs, as long as that has not been marked yet.
#[derive(Clone, Copy, Default)]
enum Definition<'a> {
    #[default]
    Marked,
    /// An instruction, after those that are glued to it.
    Insts(&'a [Inst]),
    Phi(&'a Phi),
}

/// Deletes the PHIs and removable instructions that nothing else needs.
pub fn remove_dead_code(function: &mut Function) {
    let needed = needed_values(function);
    let is_needed = |dword: Dword| dword.value().is_some_and(|value| needed.contains(value));
    for block in function.blocks.values_mut() {
        block.phis.retain(|phi| is_needed(phi.result));
        let mut next_is_kept = true;
        let mut kept: Vec<bool> = (block.insts.iter().rev())
            .map(|inst| {
                next_is_kept = !inst.removable || (inst.glued && next_is_kept) || inst.defs().any(is_needed);
                next_is_kept
            })
            .collect();
        block.insts.retain(|_| kept.pop() == Some(true));
    }
}

fn needed_values(function: &Function) -> EntitySet<Value> {
    let mut definitions = SecondaryMap::with_capacity(function.value_count());
    let mut pending: Vec<Dword> = Vec::new();
    for block in function.blocks.values() {
        for phi in &block.phis {
            if let Some(value) = phi.result.value() {
                definitions[value] = Definition::Phi(phi);
            }
        }
        for chain in block.insts.split_inclusive(|inst| !inst.glued) {
            for (index, inst) in chain.iter().enumerate() {
                // An instruction still glued at the end of its chain feeds a branch.
                if !inst.removable || (inst.glued && index + 1 == chain.len()) {
                    pending.extend(chain[..=index].iter().flat_map(Inst::uses));
                } else {
                    let values = inst.defs().filter_map(Dword::value);
                    values.for_each(|value| definitions[value] = Definition::Insts(&chain[..=index]));
                }
            }
        }
    }
    let mut needed = EntitySet::with_capacity(function.value_count());
    while let Some(dword) = pending.pop() {
        let Some(value) = dword.value().filter(|&value| needed.insert(value)) else { continue };
        match definitions[value] {
            Definition::Marked => {}
            Definition::Phi(phi) => pending.extend(phi.inputs.iter().map(|&(_, input)| input)),
            Definition::Insts(insts) => {
                let values = insts.iter().flat_map(Inst::defs).filter_map(Dword::value);
                values.for_each(|value| definitions[value] = Definition::Marked);
                pending.extend(insts.iter().flat_map(Inst::uses));
            }
        }
    }
    needed
}
