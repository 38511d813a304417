//! Checks blocks, PHIs and dominance.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::fault;
use crate::{BlockId, Cfg, DomTree, Error, Function, InstId, Op, Value};

pub fn check(function: &Function) -> Result<(), Error> {
    let edges = incoming_edges(function)?;
    for &block in function.blocks() {
        for (phi, incoming) in function.phis(block) {
            check_phi(incoming, &edges[block]).map_err(|message| fault(function[phi].line, message))?;
        }
    }
    check_dominance(function)
}

/// Checks the shape of each block, and gives the sources of the edges into it, sorted.
fn incoming_edges(function: &Function) -> Result<SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>, Error> {
    let mut edges = SecondaryMap::<BlockId, SmallVec<[BlockId; 2]>>::new();
    for &block in function.blocks() {
        let insts = function[block].insts();
        let Some((&last, body)) = insts.split_last().filter(|&(&last, _)| function[last].op.is_terminator())
        else {
            return Err(fault(function[block].line, "this block has no terminator"));
        };
        for inst in body[function.phis(block).count()..].iter().map(|&inst| &function[inst]) {
            if inst.op.is_phi() || inst.op.is_terminator() {
                return Err(fault(inst.line, format!("`{}` is in the middle of a block", inst.op.opcode())));
            }
        }
        for target in function[last].op.successors() {
            if target == function.entry() || function[target].insts().is_empty() {
                return Err(fault(
                    function[last].line,
                    "a branch leads to the entry block, or to a removed one",
                ));
            }
            edges[target].push(block);
        }
    }
    edges.values_mut().for_each(|sources| sources.sort_unstable());
    Ok(edges)
}

fn check_phi(incoming: &[(BlockId, Value)], edges: &[BlockId]) -> Result<(), &'static str> {
    let mut sorted = SmallVec::<[_; 4]>::from_slice(incoming);
    sorted.sort_unstable();
    if !sorted.iter().map(|(block, _)| block).eq(edges) {
        return Err("a PHI needs one entry for each edge into its block");
    }
    if sorted.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
        return Err("a PHI has different values for one predecessor");
    }
    Ok(())
}

fn check_dominance(function: &Function) -> Result<(), Error> {
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);
    let mut positions = SecondaryMap::<InstId, usize>::with_capacity(function.inst_id_bound());
    function.insts().enumerate().for_each(|(position, inst)| positions[inst] = position);
    // Whether a value is available in `block`, before `position`.
    let available = |value: Value, block: BlockId, position: usize| match value {
        Value::Inst(def) => function[def].block().is_some_and(|home| {
            !cfg.is_reachable(block)
                || if home == block { positions[def] < position } else { dominators.dominates(home, block) }
        }),
        Value::Param(index) => (index as usize) < function.params.len(),
        Value::Const(_) => true,
    };
    for &block in function.blocks() {
        for &inst in function[block].insts() {
            let missing = match &function[inst].op {
                Op::Phi(incoming) => incoming
                    .iter()
                    .find(|&&(from, value)| !available(value, from, usize::MAX))
                    .map(|&(_, value)| value),
                op => op.operands().into_iter().find(|&value| !available(value, block, positions[inst])),
            };
            if let Some(value) = missing {
                let line = value.as_inst().map_or(function.line, |def| function[def].line);
                return Err(fault(
                    function[inst].line,
                    format!("the value defined on line {line} does not dominate this use"),
                ));
            }
        }
    }
    Ok(())
}
