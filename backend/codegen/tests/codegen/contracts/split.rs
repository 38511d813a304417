//! How `"amdgpu-agpr-alloc"` divides a budget, and the warnings that go with it.

use wavecheck_codegen::{ErrorKind, Options, Output};
use wavecheck_isa::Target;

use super::kernels;
use crate::support::{assert_clean, compile, kernel};

fn output(ir: &str) -> Output {
    wavecheck_codegen::compile(&wavecheck_ir::parse(ir).unwrap(), &Options::new(Target::GFX90A.into()))
        .unwrap()
}

fn attributes(waves: u32, alloc: &str) -> String {
    format!(
        r#""amdgpu-waves-per-eu"="{waves},{waves}" "amdgpu-flat-work-group-size"="64,64" "amdgpu-agpr-alloc"="{alloc}""#
    )
}

fn with_attributes(ir: &str, attributes: &str) -> String {
    ir.replacen(") {\n", &format!(") {attributes} {{\n"), 1)
}

fn warnings_for_clobber(attributes: &str, register: &str) -> Vec<String> {
    let body = format!("call void asm sideeffect \"\", \"~{{{register}}}\"()");
    output(&format!("define amdgpu_kernel void @k() {attributes} {{\n{body}\nret void\n}}")).warnings
}

#[test]
fn registers_past_the_ceilings_are_reserved() {
    let ceilings = [
        (8, "11,59", 4, 12),
        (8, "12,20", 44, 12),
        (8, "4", 32, 4),
        (8, "16,16", 48, 16),
        (8, "16,32", 32, 16),
        (8, "0,64", 0, 0),
        (5, "8", 48, 8),
        (5, "8,256", 0, 8),
        (4, "1,64", 64, 4),
        (2, "13,20", 236, 16),
        (2, "93", 128, 96),
        (1, "0,312", 256, 256),
    ];
    for (waves, alloc, vgprs, agprs) in ceilings {
        for (file, ceiling) in [("v", vgprs), ("a", agprs)] {
            for index in [ceiling - 1, ceiling].into_iter().filter(|index| (0..256).contains(index)) {
                let warnings = warnings_for_clobber(&attributes(waves, alloc), &format!("{file}{index}"));
                let is_reserved =
                    warnings.iter().any(|text| text.ends_with(&format!("reserved registers: {file}{index}")));
                assert_eq!(
                    is_reserved,
                    index == ceiling,
                    "{file}{index} under {alloc} at {waves} waves: {warnings:?}"
                );
            }
        }
    }
}

#[test]
fn a_missed_occupancy_is_a_warning() {
    let missed = |register| {
        let warnings = warnings_for_clobber(&attributes(8, "0,0"), register);
        warnings.iter().any(|text| text.ends_with("desired occupancy was 8, final occupancy is 7"))
    };
    assert_eq!((missed("v63"), missed("v64")), (false, true));
}

#[test]
fn too_few_vgprs_are_relaxed_with_a_warning() {
    let body = "%v = load <8 x i32>, ptr addrspace(1) %from
        %w = call <8 x i32> asm \"\", \"=v,0\"(<8 x i32> %v)
        store <8 x i32> %w, ptr addrspace(1) %to";
    for (alloc, is_relaxed) in [("0,64", true), ("11,59", true), ("0,32", false)] {
        let ir = with_attributes(&kernel(body), &attributes(8, alloc));
        let output = output(&ir);
        assert_eq!(
            output.warnings.iter().any(|text| text.contains("relaxed")),
            is_relaxed,
            "{:?}",
            output.warnings
        );
        assert!(kernels(&assert_clean(&ir, Target::GFX90A.into()))[0].vgpr_count <= 32);
    }
}

#[test]
fn a_pin_does_not_take_the_room_of_a_clobber_in_the_other_file() {
    for (clobber, file) in [("v123", "agpr"), ("a123", "vgpr")] {
        let body = format!(
            "call void asm sideeffect \"\", \"~{{{clobber}}}\"()
             %pinned = call i32 @llvm.amdgcn.pin.{file}.i32(i32 %x, i32 204)
             store i32 %pinned, ptr addrspace(1) %to"
        );
        let ir = with_attributes(&kernel(&body), r#""amdgpu-flat-work-group-size"="1,512""#);
        assert!(kernels(&assert_clean(&ir, Target::GFX90A.into()))[0].vgpr_count <= 256);
    }
}

/// A kernel of 1,024 threads, and so of 128 registers, with one callee that holds 96 VGPRs and one 48 AGPRs.
fn siblings(many_vgprs: &str) -> String {
    let callees = format!(
        "define internal void @many_vgprs(ptr addrspace(1) %from, ptr addrspace(1) %to) {{
           %a = load volatile <32 x i32>, ptr addrspace(1) %from
           %b = load volatile <32 x i32>, ptr addrspace(1) %from
           %c = load volatile <32 x i32>, ptr addrspace(1) %from
           {many_vgprs}
           %ab = mul <32 x i32> %a, %b
           %abc = add <32 x i32> %ab, %c
           store <32 x i32> %abc, ptr addrspace(1) %to
           ret void
         }}
         define internal void @many_agprs() {{
           call {{ <32 x i32>, <16 x i32> }} asm sideeffect \"\", \"=a,=a\"()
           ret void
         }}"
    );
    let calls =
        "call void @many_vgprs(ptr addrspace(1) %from, ptr addrspace(1) %to)\ncall void @many_agprs()";
    with_attributes(&kernel(calls), r#""amdgpu-flat-work-group-size"="1,1024""#) + &callees
}

#[test]
fn a_callee_spills_to_leave_room_for_its_sibling() {
    let kernel = &kernels(&assert_clean(&siblings(""), Target::GFX90A.into()))[0];
    assert!(kernel.vgpr_count <= 128 && kernel.agpr_count == 48, "{kernel:?}");
}

#[test]
fn a_call_graph_that_nothing_can_save_is_refused() {
    let all_at_once = r#"call void asm sideeffect "", "v,v,v"(<32 x i32> %a, <32 x i32> %b, <32 x i32> %c)"#;
    let error = compile(&siblings(all_at_once), Target::GFX90A).unwrap_err();
    assert_eq!(error.kind, ErrorKind::DoesNotFit);
    assert!(error.message.ends_with("allow 128 registers, and AGPRs in the call graph take 48"), "{error}");
}
