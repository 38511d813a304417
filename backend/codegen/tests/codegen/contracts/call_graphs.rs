//! Random call graphs under random budgets.

use std::fmt::Write;

use fastrand::Rng;
use wavecheck_codegen::ErrorKind;
use wavecheck_isa::budget::vector_registers_for;
use wavecheck_isa::{Machine, Target, total_vgprs, waves_per_simd};
use wavecheck_testkit::cases;

use super::{dwords_type, kernels, pass};
use crate::support::{assert_clean, compile, kernel};

/// A function whose asm holds some VGPRs and AGPRs at once, while more values stay live across its calls.
struct Callee {
    vgprs: u32,
    agprs: u32,
    live: u32,
    /// Calls of an earlier function, or of itself, count a parameter down.
    calls: Vec<usize>,
}

fn random_callees(rng: &mut Rng, target: Target) -> Vec<Callee> {
    let count = rng.usize(1..=4);
    let callee = |_| Callee {
        vgprs: [1, 4, 16, 32, 48][rng.usize(..5)],
        agprs: if target.has_agprs() { [0, 0, 3, 16, 32, 48][rng.usize(..6)] } else { 0 },
        live: [1, 8, 32][rng.usize(..3)],
        calls: (0..rng.usize(..3)).map(|_| rng.usize(..count)).collect(),
    };
    (0..count).map(callee).collect()
}

/// Passes a value through an asm that holds this many registers of a file, and gives the result's name.
fn hold(text: &mut String, file: char, dwords: u32, input: &str) -> String {
    let (width, rest) = (dwords.min(32), dwords.saturating_sub(32));
    let ty = dwords_type(width);
    match (width, rest) {
        (0, _) => return input.to_owned(),
        (1, _) => writeln!(text, "%{file} = call i32 asm sideeffect \"\", \"={file},0\"(i32 {input})"),
        _ => {
            let extra = if rest == 0 { String::new() } else { format!(", {} zeroinitializer", dwords_type(rest)) };
            let constraint = if rest == 0 { String::new() } else { format!(",{file}") };
            writeln!(
                text,
                "%{file}.in = insertelement {ty} splat (i32 7), i32 {input}, i32 1
                 %{file}.out = call {ty} asm sideeffect \"\", \"={file},0{constraint}\"({ty} %{file}.in{extra})
                 %{file} = extractelement {ty} %{file}.out, i32 1"
            )
        }
    }
    .unwrap();
    format!("%{file}")
}

fn function(number: usize, callee: &Callee) -> String {
    let live = format!("<{} x i32>", callee.live);
    let mut text = format!(
        "define internal i32 @f{number}(ptr addrspace(1) %from, i32 %x, i32 %scale, i32 %depth) {{
         entry:
           %live = load volatile {live}, ptr addrspace(1) %from, align 4
           %scaled = mul i32 %x, %scale\n"
    );
    let held = hold(&mut text, 'v', callee.vgprs, "%scaled");
    let held = hold(&mut text, 'a', callee.agprs, &held);
    text += "%deeper = sub i32 %depth, 1\n%stop = icmp eq i32 %depth, 0\nbr i1 %stop, label %end, label %calls\ncalls:\n";
    let mut result = held.clone();
    for (index, target) in callee.calls.iter().enumerate() {
        // Every third function is passed a divergent scale.
        let scale = if (number + target) % 3 == 2 { "%x" } else { "%scale" };
        writeln!(
            text,
            "%r{index} = call i32 @f{target}(ptr addrspace(1) %from, i32 {result}, i32 {scale}, i32 %deeper)"
        )
        .unwrap();
        result = format!("%r{index}");
    }
    text + &format!(
        "br label %end
         end:
           %result = phi i32 [ {held}, %entry ], [ {result}, %calls ]
           %sum = call i32 @llvm.vector.reduce.xor({live} %live)
           %total = add i32 %sum, %result
           ret i32 %total
         }}\n"
    )
}

fn reachable(callees: &[Callee], root: usize) -> Vec<&Callee> {
    let mut found = vec![root];
    for _ in callees {
        found = found.iter().flat_map(|&at| callees[at].calls.iter().copied().chain([at])).collect();
        found.sort_unstable();
        found.dedup();
    }
    found.into_iter().map(|at| &callees[at]).collect()
}

/// A kernel that calls one function, and how many vector registers its attributes allow.
fn random_kernel(rng: &mut Rng, machine: Machine, name: &str, root: usize) -> (String, u32) {
    let size = [64, 256, 512, 1024][rng.usize(..4)];
    let waves = rng.u32(waves_per_simd(machine, size)..=8);
    let body = format!(
        "%r = call i32 @f{root}(ptr addrspace(1) %from, i32 %x, i32 %n, i32 2)\nstore i32 %r, ptr addrspace(1) %to"
    );
    let attributes =
        format!(r#") "amdgpu-flat-work-group-size"="1,{size}" "amdgpu-waves-per-eu"="{waves}" {{"#);
    let text = kernel(&body).replacen(") {", &attributes, 1).replacen("@k", name, 1);
    (text, vector_registers_for(machine, waves))
}

#[test]
fn every_kernel_keeps_its_contract_with_and_without_inreg() {
    let unified = [Target::GFX90A, Target::GFX942, Target::GFX950].map(Machine::new);
    let machines: Vec<_> = Machine::exemplars().chain(unified).chain(unified).collect();
    let (mut compiled, mut refused) = (0, 0);
    for (seed, &machine) in (0..cases(32)).zip(machines.iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let callees = random_callees(rng, machine.target);
        let functions: String =
            callees.iter().enumerate().map(|(number, callee)| function(number, callee)).collect();
        let roots = [0, rng.usize(..callees.len())];
        let [(first, first_budget), (second, second_budget)] = [("@k", roots[0]), ("@other", roots[1])]
            .map(|(name, root)| random_kernel(rng, machine, name, root));
        let (ir, budgets) = (format!("{first}{second}{functions}"), [first_budget, second_budget]);
        match compile(&ir, machine) {
            Ok(_) => compiled += 1,
            Err(error) => {
                let is_tight = |(root, budget)| {
                    let most = |count: fn(&Callee) -> u32| {
                        reachable(&callees, root).into_iter().map(count).max().unwrap()
                    };
                    total_vgprs(machine, most(|callee| callee.vgprs).max(32) + 4, most(|callee| callee.agprs))
                        > budget
                };
                assert_eq!(error.kind, ErrorKind::DoesNotFit, "seed {seed}: {error}");
                assert!(roots.into_iter().zip(budgets).any(is_tight), "on {machine}: {error}\n{ir}");
                refused += 1;
                continue;
            }
        }
        for ir in [pass("inreg", &ir, machine).to_string(), ir] {
            for (kernel, budget) in kernels(&assert_clean(&ir, machine)).iter().zip(budgets) {
                assert!(kernel.vgpr_count <= budget, "on {machine}: {} of {budget}\n{ir}", kernel.vgpr_count);
            }
        }
    }
    println!("{compiled} call graphs were compiled, and {refused} refused");
    assert!(compiled > refused);
}
