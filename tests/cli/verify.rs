//! How `verify` presents its reports, and what it makes of code that was written by hand.

use crate::Scratch;
use crate::support::{Outcome, wavecheck};

/// Verifies a kernel for gfx942 with this body, and these further directives.
fn verify(body: &str, directives: &str, options: &str) -> Outcome {
    let text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\n{body}\ns_endpgm\n.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 8\n{directives}\n.end_amdhsa_kernel\n"
    );
    let scratch = Scratch::new();
    wavecheck(&format!("verify {} {options}", scratch.write("k.s", text)))
}

#[test]
fn reports_are_grouped_by_rule_with_their_source() {
    let body = "v_mov_b32 v1, v0\nv_mov_b32_dpp v2, v1 row_shr:1 bound_ctrl:1\n".repeat(5);
    let heading = "5 reports of wait-states, from the ISA guide";
    let outcome = verify(&body, "", "").expect(1, &[heading, "v_mov_b32_dpp", "and 2 more"]);
    assert_eq!(outcome.stdout.matches("@k").count(), 3);
    assert_eq!(verify(&body, "", "--all").expect(1, &[heading]).stdout.matches("@k").count(), 5);

    let json = verify(&body, "", "--json").json();
    assert_eq!(json["findings"].as_array().unwrap().len(), 5);
    assert_eq!((&json["rules"][0]["count"], &json["rules"][0]["source"]), (&5.into(), &"guide".into()));
    verify(&body.replace("v0\n", "v0\ns_nop 1\n"), "", "").expect(0, &["clean"]);
}

#[test]
fn a_vgpr_past_the_split_is_a_fault_only_beside_agprs() {
    let verify = |body| verify(body, ".amdhsa_accum_offset 4", "");
    verify("v_mov_b32 v6, 0").expect(0, &["note: ", "past-accum-offset"]);
    verify("v_mov_b32 v6, 0\nv_accvgpr_write_b32 a2, 0").expect(1, &["resource: ", "past-accum-offset"]);
    verify("v_mov_b32 v9, 0").expect(1, &["resource: "]);
}

#[test]
fn a_workgroup_that_cannot_launch_is_a_fault_unless_its_size_is_only_the_default() {
    let verify = |size: u32| {
        let text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\ns_endpgm\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 512
.amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset 256\n.end_amdhsa_kernel\n.amdgpu_metadata\n---\namdhsa.kernels:
  - .name: k\n    .max_flat_workgroup_size: {size}\n...\n.end_amdgpu_metadata\n"
        );
        let scratch = Scratch::new();
        wavecheck(&format!("verify {}", scratch.write("k.s", text)))
    };
    verify(1024).expect(0, &["note: ", "cannot-launch"]);
    verify(512).expect(1, &["resource: ", "cannot-launch"]);
}

#[test]
fn mode_is_not_read_straight_after_vskip_is_set() {
    let body = |gap| format!("s_setvskip 0, 0\n{gap}\ns_getreg_b32 s4, hwreg(HW_REG_MODE)");
    verify(&body("s_nop 0"), "", "").expect(1, &["needs 2 wait states after s_setvskip"]);
    verify(&body("s_nop 1"), "", "").expect(0, &["clean"]);
}

#[test]
fn a_gap_that_only_llvm_asks_for_is_a_note() {
    let start = "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 m0, 0";
    let lds = ".amdhsa_group_segment_fixed_size 256";
    verify(&format!("{start}\nbuffer_load_dword v0, s[4:7], 0 offen lds"), lds, "")
        .expect(0, &["note: ", "from LLVM"]);
    verify(&format!("{start}\nglobal_load_lds_dword v0, s[4:5]"), lds, "")
        .expect(1, &["sync: ", "from the ISA guide"]);
}
