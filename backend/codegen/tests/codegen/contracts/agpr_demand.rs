//! How many AGPRs inline asm needs.

use std::ops::Range;

use fastrand::Rng;
use wavecheck_isa::Target;
use wavecheck_testkit::cases;

use super::{agpr_alloc, dwords_type, kernels, pass};
use crate::support::compile;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Input,
    Output,
    EarlyClobber,
    Tied,
    Clobber,
}

#[derive(Clone, Copy, Debug)]
struct Operand {
    kind: Kind,
    dwords: u32,
    fixed: Option<u32>,
}

fn alignment(target: Target, dwords: u32) -> u32 {
    if target != Target::GFX908 && dwords > 1 { 2 } else { 1 }
}

fn random_operands(rng: &mut Rng, target: Target) -> Vec<Operand> {
    let mut operands: Vec<Operand> = Vec::new();
    for _ in 0..rng.usize(1..=6) {
        let kind = [Kind::Input, Kind::Output, Kind::EarlyClobber, Kind::Tied, Kind::Clobber][rng.usize(..5)];
        let dwords = [1, 1, 2, 3, 4, 5, 8][rng.usize(..7)];
        let first = rng.u32(..14).next_multiple_of(alignment(target, dwords));
        let operand =
            Operand { kind, dwords, fixed: (kind == Kind::Clobber || rng.u8(..4) == 0).then_some(first) };
        let collides =
            |other: &Operand| other.fixed.is_some_and(|at| at < first + dwords && first < at + other.dwords);
        if operand.fixed.is_none() || !operands.iter().any(collides) {
            operands.push(operand);
        }
    }
    operands
}

fn kernel(operands: &[Operand]) -> String {
    let place = |operand: &Operand| match operand.fixed {
        Some(first) if operand.dwords == 1 => format!("{{a{first}}}"),
        Some(first) => format!("{{a[{first}:{}]}}", first + operand.dwords - 1),
        None => "a".into(),
    };
    let (mut outputs, mut inputs, mut clobbers) = (Vec::new(), Vec::new(), Vec::new());
    let (mut results, mut arguments) = (Vec::new(), Vec::new());
    for (operand, number) in operands.iter().zip(1..) {
        let (ty, place) = (dwords_type(operand.dwords), place(operand));
        match operand.kind {
            Kind::Clobber => clobbers.push(format!("~{place}")),
            Kind::Input => inputs.push(place),
            Kind::Tied | Kind::Output | Kind::EarlyClobber => {
                inputs.extend((operand.kind == Kind::Tied).then(|| outputs.len().to_string()));
                outputs
                    .push(format!("={}{place}", if operand.kind == Kind::EarlyClobber { "&" } else { "" }));
                results.push(ty.clone());
            }
        }
        if matches!(operand.kind, Kind::Input | Kind::Tied) {
            arguments.push(if operand.dwords == 1 {
                format!("i32 {number}")
            } else {
                format!("{ty} splat (i32 {number})")
            });
        }
    }
    let result = match &results[..] {
        [] => "void".into(),
        [only] => only.clone(),
        _ => format!("{{ {} }}", results.join(", ")),
    };
    let constraints = [outputs, inputs, clobbers].concat().join(",");
    asm_kernel(&format!("{result} asm sideeffect \"\", \"{constraints}\"({})", arguments.join(", ")))
}

fn asm_kernel(call: &str) -> String {
    format!("define amdgpu_kernel void @k() {{\ncall {call}\nret void\n}}")
}

/// Whether the operands fit below `limit`, by trying every register for each in turn.
fn fits(operands: &[Operand], placed: &mut Vec<(Kind, Range<u32>)>, target: Target, limit: u32) -> bool {
    let Some((operand, rest)) = operands.split_first() else { return true };
    let may_share = |a, b| matches!((a, b), (Kind::Input, Kind::Output) | (Kind::Output, Kind::Input));
    let starts = operand.fixed.map_or(0..limit, |first| first..first + 1);
    starts.step_by(alignment(target, operand.dwords) as usize).any(|start| {
        let range = start..start + operand.dwords;
        let clashes = |(kind, other): &(Kind, Range<u32>)| {
            !may_share(*kind, operand.kind) && other.start < range.end && range.start < other.end
        };
        if range.end > limit || placed.iter().any(clashes) {
            return false;
        }
        placed.push((operand.kind, range));
        let all_fit = fits(rest, placed, target, limit);
        placed.pop();
        all_fit
    })
}

fn demand(ir: &str, target: Target) -> u32 {
    agpr_alloc(&pass("agpr-alloc", ir, target), "k").unwrap().0
}

#[test]
fn is_the_least_that_fits_and_is_what_the_back_end_uses() {
    let targets = [Target::GFX908, Target::GFX90A, Target::GFX942, Target::GFX950];
    for (seed, target) in (0..cases(300)).zip(targets.into_iter().cycle()) {
        let mut operands = random_operands(&mut Rng::with_seed(seed), target);
        let ir = kernel(&operands);
        operands.sort_by_key(|operand| (operand.fixed.is_none(), std::cmp::Reverse(operand.dwords)));
        let least = (0..).find(|&limit| fits(&operands, &mut Vec::new(), target, limit)).unwrap();
        assert_eq!(demand(&ir, target), least, "on {target}\n{ir}");
        let assembly = compile(&ir, target).unwrap_or_else(|error| panic!("on {target}: {error}\n{ir}"));
        assert_eq!(kernels(&assembly)[0].agpr_count, least, "on {target}\n{ir}\n{assembly}");
    }
}

#[test]
fn an_asm_too_large_to_pack_exactly_still_compiles() {
    let mut rng = Rng::with_seed(1);
    let kinds = [Kind::Input, Kind::Output, Kind::Input, Kind::EarlyClobber].into_iter().cycle();
    let tuples =
        kinds.take(24).map(|kind| Operand { kind, dwords: [2, 3, 5, 7][rng.usize(..4)], fixed: None });
    let clobbers =
        [5, 18, 32, 41, 57].map(|first| Operand { kind: Kind::Clobber, dwords: 1, fixed: Some(first) });
    let ir = kernel(&tuples.chain(clobbers).collect::<Vec<_>>());
    let (least, used) =
        (demand(&ir, Target::GFX90A), kernels(&compile(&ir, Target::GFX90A).unwrap())[0].agpr_count);
    assert!(used <= least + least / 3, "{used} AGPRs for a demand of {least}");
}

#[test]
fn counts_every_kind_of_operand() {
    let cases = [
        (r#"void asm "", "a,{a[1:4]}"(<4 x i32> poison, <4 x i32> poison)"#, 9),
        (r#"<4 x i32> asm "", "=a,0,a"(<4 x i32> poison, <4 x i32> poison)"#, 8),
        (r#"{ ptr, <2 x ptr addrspace(3)>, i64 } asm "", "=a,=a,=v"()"#, 4),
        (r#"void asm "", "a,^VA,va"(<3 x half> poison, i64 0, i32 0)"#, 2),
        (r#"void asm "", "a"(<257 x i32> poison)"#, 256),
        (r#"void asm "", "~{a256}"()"#, 256),
        ("<4 x float> @llvm.amdgcn.pin.agpr.v4f32(<4 x float> poison, i32 20)", 24),
        ("<4 x float> @llvm.amdgcn.pin.agpr.v4f32(<4 x float> poison, i32 254)", 0),
    ];
    for (call, agprs) in cases {
        assert_eq!(demand(&asm_kernel(call), Target::GFX908), agprs, "{call}");
    }
}

#[test]
fn goes_up_the_call_graph_and_room_for_it_comes_down() {
    let ir = r#"
        declare void @unknown()
        declare void @known() "amdgpu-agpr-alloc"="20"
        define void @shared() { ret void }
        define void @ping() { call void @pong() call void @shared() ret void }
        define void @pong() { call void asm "", "~{a10}"() call void @ping() ret void }
        define amdgpu_kernel void @cycle() { call void @ping() ret void }
        define amdgpu_kernel void @declared() { call void @known() call void @shared() ret void }
        define void @leaf() { ret void }
        define amdgpu_kernel void @open() { call void @unknown() call void @leaf() ret void }
        define amdgpu_kernel void @indirect(ptr %f) { call void %f() ret void }"#;
    let module = pass("agpr-alloc", ir, Target::GFX90A);
    let expected = [
        ("ping", Some((11, Some(11)))),
        ("cycle", Some((11, Some(11)))),
        ("declared", Some((20, Some(20)))),
        ("shared", Some((0, Some(20)))),
        ("leaf", Some((0, Some(64)))),
        ("open", None),
        ("indirect", None),
    ];
    for (name, attribute) in expected {
        assert_eq!(agpr_alloc(&module, name), attribute, "{name}");
    }
}
