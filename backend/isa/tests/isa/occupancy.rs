//! Occupancy, against what LLVM reports.

use std::fmt::Write;

use quickcheck::{Gen, QuickCheck};
use wavecheck_isa::{Machine, Resources, Target, occupancy};
use wavecheck_testkit::{has_tools, pipe};

#[test]
fn register_limits_agree_with_llc() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    for machine in Machine::exemplars() {
        let counts: Vec<u32> = (24..=256).step_by(11).collect();
        let mut ir = String::new();
        for vgprs in &counts {
            let body = format!("call void asm sideeffect \"\", \"~{{v{}}}\"()\n ret void", vgprs - 1);
            writeln!(ir, "define amdgpu_kernel void @k{vgprs}() \"amdgpu-flat-work-group-size\"=\"256,256\" {{\n{body}\n}}").unwrap();
        }
        let flags =
            [format!("-mcpu={}", machine.target), format!("-mattr=+wavefrontsize{}", machine.lanes())];
        let assembly = pipe("llc-22", &["-mtriple=amdgcn-amd-amdhsa", &flags[0], &flags[1]], &ir).unwrap();
        let reported = assembly.lines().filter_map(|line| line.strip_prefix("; Occupancy: ")?.parse().ok());
        let ours = counts.iter().map(|&vgprs| {
            occupancy(machine, &Resources { vgprs, workgroup_size: 256, ..Resources::default() })
        });
        assert_eq!(ours.collect::<Vec<_>>(), reported.collect::<Vec<u32>>(), "{machine}");
    }
}

#[test]
fn a_workgroup_that_does_not_fit_has_no_occupancy() {
    let of = |needs| occupancy(Target::GFX90A.into(), &needs);
    let full = Resources { vgprs: 96, agprs: 32, workgroup_size: 1024, ..Resources::default() };
    assert_eq!(of(full), 4);
    assert_eq!(of(Resources { vgprs: 97, ..full }), 0);
    assert_eq!(of(Resources { lds_bytes: 65537, ..full }), 0);
    assert_eq!(of(Resources { lds_bytes: 32768, workgroup_size: 256, ..full }), 2);
}

#[test]
fn asking_for_more_never_raises_occupancy() {
    fn law(pick: u8, vgprs: [u8; 2], agprs: [u8; 2], sgprs: [u8; 2]) -> bool {
        let machine = Machine::exemplars().nth(usize::from(pick) % Machine::exemplars().count()).unwrap();
        let needs = |choose: fn(u8, u8) -> u8| {
            let [vgprs, agprs, sgprs] = [vgprs, agprs, sgprs].map(|[a, b]| u32::from(choose(a, b)));
            Resources { vgprs, agprs, sgprs: sgprs / 3, workgroup_size: 64, ..Resources::default() }
        };
        let [fewer, more] = [needs(u8::min), needs(u8::max)].map(|needs| occupancy(machine, &needs));
        more <= fewer && fewer <= machine.facts().max_waves_per_simd.into()
    }
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(5000).quickcheck(law as fn(_, _, _, _) -> _);
}
