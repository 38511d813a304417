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
fn a_gap_that_only_llvm_asks_for_is_a_note() {
    let start = "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 m0, 0";
    let lds = ".amdhsa_group_segment_fixed_size 256";
    verify(&format!("{start}\nbuffer_load_dword v0, s[4:7], 0 offen lds"), lds, "")
        .expect(0, &["note: ", "from LLVM"]);
    verify(&format!("{start}\nglobal_load_lds_dword v0, s[4:5]"), lds, "")
        .expect(1, &["sync: ", "from the ISA guide"]);
}
