//! The `cfg` profile: branches, loops and the PHIs between them.

pub mod graph;
pub mod region;

use wavecheck_ir::BinaryOp::*;

use graph::{Graph, Shape};
use region::{Variable, can_loop};

use super::{Row, can_nest, row};
use crate::Feature;
use crate::builder::{I1, I32, Spread, Value};
use crate::dice::Dice;
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::If, 4, can_nest, |g| shaped(g, &[graph::IF])),
    row(Feature::If, 6, can_nest, |g| shaped(g, &[graph::IF_ELSE])),
    row(Feature::Switch, 2, can_nest, |g| planned(g, Graph::switch)),
    row(Feature::Unstructured, 5, can_nest, |g| planned(g, |dice| Graph::random(dice, 0))),
    row(Feature::Loop, 6, can_loop, |g| shaped(g, &LOOPS)),
    row(Feature::MultiExitLoop, 3, can_loop, |g| shaped(g, &[graph::BREAK, graph::TWO_LATCHES])),
    row(Feature::Irreducible, 1, can_loop, |g| shaped(g, &[graph::TWO_ENTRIES])),
    row(Feature::Unstructured, 3, can_loop, |g| planned(g, |dice| Graph::random(dice, 2))),
    row(Feature::EarlyReturn, 1, can_return, |g| shaped(g, &[graph::RETURN_IF, graph::RETURN_IF_BOTH])),
    row(Feature::Kill, 8, |g| g.flow().may_return && g.allows_convergent(), kill),
];

pub const LOOPS: [Shape; 5] =
    [graph::DO_WHILE, graph::DO_WHILE, graph::WHILE, graph::GUARDED_LOOP, graph::CONTINUE];

fn can_return(g: &Generator) -> bool {
    g.can_nest() && g.flow().may_return
}

/// Ends some of a pixel shader's lanes. Most go on, so that later statements still show.
fn kill(g: &mut Generator) {
    let mut lives = g.condition();
    for _ in 0..g.dice.below(3) {
        let other = g.comparison();
        lives = g.ir.binary(Or, lives, other);
    }
    g.ir.intrinsic_all("amdgcn.kill", &[], &[lives]);
    g.frame.returned = Spread::Lane;
}

/// A region of any shape that the current point allows, for families that need one.
pub fn any_region(g: &mut Generator) {
    let byte = g.dice.bits() as u8;
    super::choose_row(g, ROWS, u64::MAX, byte).into_iter().for_each(|row| g.emit(row));
}

pub fn pick_graph(g: &mut Generator, shapes: &[Shape]) -> Graph {
    Graph::from(&shapes[g.dice.index(shapes.len())])
}

/// The spread of a region's branches: at most `limit`, and at times as narrow as barriers need.
pub fn pick_branching(g: &mut Generator, limit: Spread) -> Spread {
    let narrowest = if g.frame.is_entry { Spread::Group } else { Spread::Wave };
    limit.min(g.dice.pick(&[narrowest, Spread::Wave, Spread::Lane, Spread::Lane, Spread::Lane, Spread::Lane]))
}

fn shaped(g: &mut Generator, shapes: &[Shape]) {
    let graph = pick_graph(g, shapes);
    write(g, &graph);
}

fn planned(g: &mut Generator, plan: fn(&mut Dice) -> Graph) {
    let graph = plan(&mut g.dice);
    write(g, &graph);
}

fn write(g: &mut Generator, graph: &Graph) {
    let (branching, flow) = (pick_branching(g, g.spread), g.flow());
    let is_divergent = branching == Spread::Lane;
    g.note(if is_divergent { Feature::DivergentBranch } else { Feature::UniformBranch });
    g.note_if(!is_divergent && flow.control == Spread::Lane, Feature::UniformInDivergent);
    if graph.has_cycle() {
        g.note(if is_divergent { Feature::DivergentLoop } else { Feature::UniformLoop });
        g.note_if(flow.in_loop, Feature::NestedLoop);
        g.note_if(graph.is_irreducible(), Feature::Irreducible);
    }
    let variables = variables(g);
    let results = region::write(g, graph, branching, &variables, &mut node);
    results.into_iter().for_each(|result| g.offer(result));
}

/// A few variables. Neighbours often have one type, so that they can swap.
fn variables(g: &mut Generator) -> Vec<Variable> {
    let mut variables: Vec<Variable> = Vec::new();
    for _ in 0..g.dice.pick(&[1, 1, 2, 2, 3, 4]) {
        let (ty, spread) = match variables.last() {
            Some(last) if g.dice.flip() => (last.value.ty, last.spread),
            _ => {
                let ty = if g.dice.flip() { g.dice.pick(&[I32, I32, I32, I32, I1]) } else { g.any_type(16) };
                let ty = if ty == I1 && !g.plan.allows(Feature::BooleanPhi) { I32 } else { ty };
                (ty, if g.dice.percent(20) { Spread::Wave } else { g.spread })
            }
        };
        let value = g.with_spread(spread, |g| g.operand_or_constant(ty));
        variables.push(Variable { value, spread, is_owed: !value.is_constant() });
    }
    variables
}

/// A node's work: some statements or none, then an update of each variable.
fn node(g: &mut Generator, variables: &mut [Variable]) {
    let is_empty = g.dice.percent(30);
    g.note_if(is_empty, Feature::EmptyBlock);
    if !is_empty {
        variables
            .iter()
            .filter(|variable| !variable.value.is_constant())
            .for_each(|variable| g.share(variable.value));
        g.statements(0..=2);
    }
    for i in 0..variables.len() {
        let Variable { value, spread, is_owed } = variables[i];
        match g.dice.below(10) {
            0..=1 => rotate(g, variables, i),
            2..=4 if !is_empty => {
                variables[i].value = g.with_spread(spread, |g| combine(g, value));
                variables[i].is_owed = true;
            }
            5..=6 if !is_empty => {
                let new = g.with_spread(spread, |g| g.operand(value.ty));
                variables[i] = Variable { value: new, spread, is_owed: true };
                if is_owed && new != value {
                    g.offer(value);
                }
            }
            2..=6 if !is_owed => {
                let existing = g.with_spread(spread, |g| g.existing(|ty| ty == value.ty));
                variables[i].value =
                    existing.filter(|_| g.dice.flip()).unwrap_or_else(|| g.constant(value.ty));
            }
            _ => {}
        }
    }
}

/// Swaps a variable with the next one if they are alike. Several swaps make a rotation.
fn rotate(g: &mut Generator, variables: &mut [Variable], i: usize) {
    let kind = |variable: &Variable| (variable.value.ty, variable.spread);
    if variables.get(i + 1).map(kind) == Some(kind(&variables[i])) {
        variables.swap(i, i + 1);
        g.note(Feature::PhiSwap);
    }
}

/// A new value of the same type that depends on the old one.
pub fn combine(g: &mut Generator, old: Value) -> Value {
    let ty = old.ty;
    if ty.dwords() > 2 && ty.is_vector() && g.dice.percent(70) {
        let (index, element) = (Value::i32(g.dice.below(ty.len)), g.operand(ty.element()));
        return g.ir.insert(old, element, index);
    }
    let (bits, other) = (g.ir.reinterpret(old, ty.as_int()), g.operand_or_constant(ty.as_int()));
    let opcodes = if ty == I1 { [Xor, And, Or] } else { [Xor, Add, Sub] };
    let combined = g.ir.binary(g.dice.pick(&opcodes), bits, other);
    g.ir.reinterpret(combined, ty)
}
