//! The analyses, against their definitions on random graphs.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use wavecheck_ir::{BlockId, CallGraph, Cfg, Cycles, DomTree, Function, Module, Uniformity};
use wavecheck_testkit::{cases, has_tools, pipe};

use crate::{block, first_definition, valid, value};

/// A kernel whose blocks branch at random, each on a uniform or a divergent value, and each with a PHI.
fn random_kernel(rng: &mut Rng, name: u64) -> String {
    let count = rng.usize(2..9);
    let mut targets = |from: usize| match from {
        _ if from == count - 1 => vec![],
        _ => [from + 1, rng.usize(1..count)].into_iter().take(rng.usize(1..=2)).collect(),
    };
    let edges: Vec<Vec<usize>> = (0..count).map(&mut targets).collect();
    let mut text = format!("define amdgpu_kernel void @k{name}(i1 %uniform) {{\n");
    for (at, targets) in edges.iter().enumerate() {
        let sources =
            (0..count).flat_map(|from| edges[from].iter().filter(|&&to| to == at).map(move |_| from));
        match at {
            0 => writeln!(
                text,
                "b0:\n%id = call i32 @llvm.amdgcn.workitem.id.x()\n%divergent = trunc i32 %id to i1"
            ),
            _ => writeln!(
                text,
                "b{at}:\n%p{at} = phi i32 {}",
                sources.map(|from| format!("[ {from}, %b{from} ]")).collect::<Vec<_>>().join(", ")
            ),
        }
        .unwrap();
        let condition = if rng.u8(..3) == 0 { "%divergent" } else { "%uniform" };
        match targets[..] {
            [a, b] if a != b => writeln!(text, "br i1 {condition}, label %b{a}, label %b{b}"),
            [a, b] => writeln!(text, "br i1 %uniform, label %b{a}, label %b{b}"),
            [a] => writeln!(text, "br label %b{a}"),
            _ => writeln!(text, "%last = add i32 %p{}, 1\nret void", rng.usize(1..count).max(at)),
        }
        .unwrap();
    }
    text + "}\n"
}

fn random_module(seed: u64) -> (String, Module) {
    let mut rng = Rng::with_seed(seed);
    let text: String = (0..cases(400) as u64).map(|name| random_kernel(&mut rng, name)).collect();
    let module = valid(&text);
    (text, module)
}

/// The blocks that one or more edges lead to from `from`, without entering a block that is not allowed.
fn reached(cfg: &Cfg, from: BlockId, allowed: impl Fn(BlockId) -> bool) -> Vec<BlockId> {
    let (mut found, mut work) = (Vec::new(), vec![from]);
    while let Some(block) = work.pop() {
        for &next in cfg.successors(block) {
            if allowed(next) && !found.contains(&next) {
                found.push(next);
                work.push(next);
            }
        }
    }
    found
}

#[test]
fn a_dominator_lies_on_every_path() {
    for (_, function) in random_module(1).1.definitions() {
        let cfg = Cfg::new(function);
        let (dominators, entry) = (DomTree::new(&cfg), function.entry());
        for (&a, &b) in function.blocks().iter().flat_map(|a| function.blocks().iter().map(move |b| (a, b))) {
            let avoids =
                |from, to| from != a && (from == to || reached(&cfg, from, |block| block != a).contains(&to));
            assert_eq!(dominators.dominates(a, b), !avoids(entry, b));
        }
    }
}

#[test]
fn cycles_are_strongly_connected_and_ordered() {
    let mut irreducible = 0;
    for (_, function) in random_module(2).1.definitions() {
        let cfg = Cfg::new(function);
        let cycles = Cycles::new(&cfg);
        irreducible += usize::from(!cycles.is_reducible());
        for (id, cycle) in cycles.iter() {
            let inside = |block| cycles.contains(id, block);
            assert!(
                cycle.blocks.iter().all(|&block| reached(&cfg, block, inside).len() == cycle.blocks.len())
            );
            let is_entered = |block: &&BlockId| !cfg.predecessors(**block).iter().all(|&from| inside(from));
            assert_eq!(cycle.blocks.iter().filter(is_entered).count(), cycle.entries.len());
        }
        for &from in cycles.order() {
            for &to in cfg.successors(from) {
                let is_back_edge = cycles.around(from).any(|cycle| cycles[cycle].header == to);
                assert_eq!(cycles.position(to) <= cycles.position(from), is_back_edge);
            }
        }
    }
    assert!(irreducible > 0);
}

fn uniformity(module: &Module, function: &Function) -> Uniformity {
    let cfg = Cfg::new(function);
    Uniformity::new(module, function, &cfg, &Cycles::new(&cfg))
}

/// Runs two lanes that part at every divergent branch that they can, always advancing the one that is earlier
/// in the order of iterations and blocks. Gives the blocks that they enter together by different edges.
fn joins_seen(function: &Function, uniformity: &Uniformity, rng: &mut Rng) -> Vec<BlockId> {
    let cfg = Cfg::new(function);
    let cycles = Cycles::new(&cfg);
    let time = |block: BlockId, trips: &HashMap<_, u32>| {
        let mut key: Vec<_> = cycles
            .around(block)
            .map(|cycle| (cycles.position(cycles[cycle].header), trips[&cycle]))
            .collect();
        key.reverse();
        key.push((cycles.position(block), 0));
        key
    };
    let mut lanes = [0, 1].map(|_| (function.entry(), function.entry(), HashMap::new()));
    let mut joins = Vec::new();
    for _ in 0..40 {
        let times = [0, 1].map(|lane| time(lanes[lane].0, &lanes[lane].2));
        if times[0] == times[1] && lanes[0].1 != lanes[1].1 {
            joins.push(lanes[0].0);
        }
        let shared = rng.usize(..2);
        for lane in (0..2).filter(|&lane| times[lane] <= times[1 - lane]) {
            let (at, from, trips) = &mut lanes[lane];
            let choice = if uniformity.has_divergent_branch(*at) { rng.usize(..2) } else { shared };
            let Some(&next) = cfg.successors(*at).get(choice).or(cfg.successors(*at).first()) else {
                return joins;
            };
            for cycle in cycles.around(next) {
                let count = if cycles.contains(cycle, *at) {
                    trips[&cycle] + u32::from(cycles[cycle].header == next)
                } else {
                    0
                };
                trips.insert(cycle, count);
            }
            (*from, *at) = (*at, next);
        }
    }
    joins
}

#[test]
fn every_join_that_lanes_can_reach_is_found() {
    let (mut rng, module) = (Rng::with_seed(3), random_module(3).1);
    let mut seen = 0;
    for (_, function) in module.definitions() {
        let uniformity = uniformity(&module, function);
        for join in (0..30).flat_map(|_| joins_seen(function, &uniformity, &mut rng)) {
            assert!(uniformity.is_divergent_join(join), "{:?} in {}", function[join].name, function.name);
            seen += 1;
        }
    }
    assert!(seen > 0);
}

#[test]
fn without_cycles_divergence_is_what_llvm_finds() {
    if !has_tools(&["sh", "opt-22"]) {
        return;
    }
    let (text, module) = random_module(4);
    let command = "opt-22 -mtriple=amdgcn -passes='print<uniformity>' -disable-output 2>&1";
    let report = pipe("sh", &["-c", command], &text).unwrap();
    for ((_, function), report) in module.definitions().zip(report.split("UniformityInfo for").skip(1)) {
        if Cycles::new(&Cfg::new(function)).iter().len() == 0 {
            let uniformity = uniformity(&module, function);
            for (inst, name) in
                function.insts().filter_map(|inst| Some((inst, function[inst].name.as_ref()?)))
            {
                let theirs = report
                    .lines()
                    .any(|line| line.contains("DIVERGENT") && line.contains(&format!(" %{name} =")));
                assert_eq!(uniformity.is_divergent(inst), theirs, "%{name} in {}", function.name);
            }
        }
    }
}

#[test]
fn a_value_that_leaves_a_divergent_loop_is_divergent_after_it() {
    let module = valid(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
         entry: %id = call i32 @llvm.amdgcn.workitem.id.x() br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %loop ]
           %next = add i32 %i, 1
           %done = icmp uge i32 %next, %id
           br i1 %done, label %exit, label %loop
         exit:
           %after = add i32 %next, 1
           %first = call i32 @llvm.amdgcn.readfirstlane(i32 %after)
           %pair = call { i32, i32 } asm \"\", \"=s,=v\"()
           %scalar = extractvalue { i32, i32 } %pair, 0
           %vector = extractvalue { i32, i32 } %pair, 1
           %loaded = load i32, ptr addrspace(1) %p
           %private = load i32, ptr addrspace(5) null
           ret void
         }",
    );
    let function = first_definition(&module);
    let uniformity = uniformity(&module, function);
    let names = ["i", "next", "done", "after", "first", "scalar", "vector", "loaded", "private"];
    let divergent: Vec<_> =
        names.into_iter().filter(|name| uniformity.is_divergent(value(function, name))).collect();
    assert_eq!(divergent, ["done", "after", "vector", "private"]);
    let at = |name| uniformity.is_divergent_at(function, value(function, "next"), block(function, name));
    assert_eq!((at("loop"), at("exit")), (false, true));
}

#[test]
fn the_call_graph_puts_callees_first() {
    let module = valid(
        "@table = global [1 x i64] [i64 ptrtoint (ptr @leaf to i64)]
         declare void @outside()
         define void @top() { call void @a() call void @outside() ret void }
         define void @a() { call void @b() ret void }
         define void @b() { call void @a() call void @leaf() ret void }
         define void @leaf() { call void @llvm.trap() ret void }",
    );
    let graph = CallGraph::new(&module);
    let [top, a, leaf] = ["top", "a", "leaf"].map(|name| module.function_named(name).unwrap());
    assert_eq!(graph.sccs().iter().map(Vec::len).collect::<Vec<_>>(), [1, 2, 1]);
    assert_eq!(graph.sccs()[0], [leaf]);
    assert!(graph.is_recursive(a) && !graph.is_recursive(top));
    assert!(graph.calls_unknown(top) && !graph.calls_unknown(leaf));
    assert!(graph.is_address_taken(leaf) && !graph.is_address_taken(a));
}
