//! How the time of each stage grows with the kernel.

use wavecheck_case::{Overrides, Subject};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer, instruction_count, reduce};

use crate::clock::fastest;
use crate::support::{SIZES, STAGES, Workload, machine};

pub fn stages() {
    let workloads = SIZES.map(Workload::of_size);
    for (name, stage) in STAGES {
        compare(name, workloads.each_ref().map(|workload| fastest(15, || stage(workload))));
    }
    compare("reduce, from 200 to 2,000 branches", [200, 2_000].map(time_to_reduce));
    compare("verify, from 100 to 1,000 nested loops", [100, 1_000].map(time_to_verify));
}

fn compare(name: &str, [small, large]: [f64; 2]) {
    println!("  {name}: {:.1}-fold ({:.1} ms, {:.0} ms)", large / small, 1e3 * small, 1e3 * large);
}

const OPENING: &str = "target triple = \"amdgcn-amd-amdhsa\"
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x0 = load i32, ptr addrspace(1) %from
  br label %b0
";

/// A chain of branches, of which the middle one has a shift that a planted fault gets wrong.
fn time_to_reduce(branches: usize) -> f64 {
    let branch = |n: usize| {
        let (next, operation) = (n + 1, if n == branches / 2 { "ashr" } else { "xor" });
        format!(
            "b{n}:
  %c{n} = icmp ugt i32 %x{n}, {n}
  br i1 %c{n}, label %then{n}, label %join{n}
then{n}:
  %y{n} = {operation} i32 %x{n}, 5
  br label %join{n}
join{n}:
  %x{next} = phi i32 [ %y{n}, %then{n} ], [ %x{n}, %b{n} ]
  br label %b{next}
"
        )
    };
    let body = String::from_iter((0..branches).map(branch));
    let ir = format!(
        "{OPENING}{body}b{branches}:\n  store i32 %x{branches}, ptr addrspace(1) %to\n  ret void\n}}"
    );
    let subject =
        Subject::new(&ir, &Overrides { target: Some(machine().target), ..Default::default() }).unwrap();
    let compiler =
        wavecheck_compilers::open("embedded:logical-for-arithmetic-shift", Default::default()).unwrap();
    fastest(2, || {
        let judgement = Judge::new(&subject).unwrap().judge(&*compiler).unwrap();
        let original = Reproducer { subject: subject.clone(), judgement };
        let reduced = reduce(original, &*compiler, "wrong-code", Control::default());
        assert!(instruction_count(&reduced.subject.module.unwrap()) < 10);
    })
}

fn time_to_verify(depth: usize) -> f64 {
    let heads = (0..depth).map(|n| format!(".L{n}:\n  s_add_i32 s1, s1, 1\n"));
    let tails = (0..depth)
        .rev()
        .map(|n| format!("  v_add_u32 v1, s1, v1\n  s_cmp_lt_i32 s1, {n}\n  s_cbranch_scc1 .L{n}\n"));
    let body = String::from_iter(heads.chain(tails));
    let text = format!("k:\n  s_mov_b32 s1, 0\n  v_mov_b32 v1, 0\n{body}  s_endpgm\n");
    let assembly = wavecheck_isa::parse(&text, Some(machine().target)).unwrap();
    fastest(5, || assert!(wavecheck_verifier::verify(&assembly, &Default::default()).is_empty()))
}
