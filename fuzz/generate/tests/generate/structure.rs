//! Properties that the IR crate's analyses can check.

use std::collections::HashSet;

use wavecheck_generate::Config;
use wavecheck_ir::{
    Call, Cfg, Cycles, Function, InstId, Module, Op, Place, RegFile, Role, Uniformity, Value,
};

use crate::{cases, parse};

/// The lines of instructions that no store, branch, return or call of a function depends on.
fn dead_lines(module: &Module, function: &Function) -> Vec<u32> {
    let is_root = |&inst: &InstId| match &function[inst].op {
        Op::Call(call) => match (call.as_asm(), module.intrinsic(call)) {
            (None, None) => true,
            _ => module.display_type(function[inst].ty).to_string() == "void",
        },
        Op::Store { .. } | Op::AtomicRmw { .. } | Op::Fence(_) => true,
        op => op.is_terminator(),
    };
    let mut pending: Vec<_> = function.insts().filter(is_root).collect();
    let mut live: HashSet<_> = pending.iter().copied().collect();
    while let Some(inst) = pending.pop() {
        let operands = function[inst].op.operands().into_iter().filter_map(Value::as_inst);
        pending.extend(operands.filter(|&operand| live.insert(operand)));
    }
    function.insts().filter(|inst| !live.contains(inst)).map(|inst| function[inst].line).collect()
}

/// The arguments of a call that are undefined unless they are uniform.
fn must_be_uniform(module: &Module, call: &Call) -> Vec<Value> {
    let positions: Vec<usize> = match (call.as_asm(), module.intrinsic(call)) {
        (Some(asm), _) => {
            let constraints = &asm.constraints.0;
            let is_scalar = |place: &Place| match place {
                Place::Physical(range) => range.file == RegFile::Sgpr,
                place => *place == Place::File(RegFile::Sgpr),
            };
            let inputs = constraints.iter().filter(|constraint| constraint.role == Role::Input);
            let places = inputs.map(|input| match input.place {
                Place::Tied(output) => &constraints[output as usize].place,
                ref place => place,
            });
            places.enumerate().filter(|(_, place)| is_scalar(place)).map(|(i, _)| i).collect()
        }
        (_, Some(name)) if name.ends_with("readlane") => vec![1],
        (_, Some(name)) if name.ends_with("writelane") => vec![0, 1],
        _ => (0..call.args.len()).filter(|&i| call.args[i].attrs.has("inreg")).collect(),
    };
    positions.into_iter().map(|i| call.args[i].value).collect()
}

/// The lines of calls that have a divergent argument where a uniform one is needed.
fn divergent_lines(module: &Module, function: &Function) -> Vec<u32> {
    let cfg = Cfg::new(function);
    let cycles = Cycles::new(&cfg);
    // The analysis may give up on an irreducible cycle.
    if !cycles.is_reducible() {
        return Vec::new();
    }
    let uniformity = Uniformity::new(module, function, &cfg, &cycles);
    let is_wrong = |&(inst, call): &(InstId, &Call)| {
        let block = function[inst].block().expect("the call is in a block");
        must_be_uniform(module, call)
            .into_iter()
            .any(|value| uniformity.is_divergent_at(function, value, block))
    };
    function.calls().filter(is_wrong).map(|(inst, _)| function[inst].line).collect()
}

fn assert_no_lines(find: fn(&Module, &Function) -> Vec<u32>) {
    for (seed, case) in cases(3000, &Config::default()) {
        let module = parse(seed, &case);
        let lines: Vec<_> = module.definitions().flat_map(|(_, function)| find(&module, function)).collect();
        assert!(lines.is_empty(), "seed {seed}, lines {lines:?}\n{}", case.ir);
    }
}

#[test]
fn every_value_reaches_an_output() {
    assert_no_lines(dead_lines);
}

#[test]
fn scalar_operands_are_provably_uniform() {
    assert_no_lines(divergent_lines);
}

#[test]
fn the_checks_can_fire() {
    let text =
        "define void @f(i32 %x) {\n %dead = add i32 %x, 1\n call void asm \"\", \"s\"(i32 %x)\n ret void\n}";
    let module = wavecheck_ir::parse(text).unwrap();
    let (_, function) = module.definitions().next().unwrap();
    assert_eq!(dead_lines(&module, function), [2]);
    assert_eq!(divergent_lines(&module, function), [3]);
}
