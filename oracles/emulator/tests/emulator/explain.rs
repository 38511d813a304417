//! Traces, forward and backward.

use wavecheck_emulator::{Explanation, Program, Stop};

use crate::kernels::{OPTIONS, gfx942};

fn explain(given: &[(&str, &str)], code: &str, offset: usize) -> Option<Explanation> {
    let (module, launch) = gfx942(given, code);
    Program::load(&module).explain(&launch, &OPTIONS, 0, offset)
}

fn lines(explanation: &Explanation) -> Vec<u32> {
    explanation.origins.iter().map(|step| step.line).collect()
}

#[test]
fn a_stored_value_leads_back_to_what_produced_it_and_nothing_else() {
    let code =
        "s_mov_b32 s4, 7; v_mov_b32 v2, 9; .file 1 \"a.c\"; .loc 1 30 2; v_add_u32 v1, s4, v0; STORE v1 OUT";
    let found = explain(&[("block", "128")], code, 4 * 70).unwrap();
    assert_eq!((found.store.line, found.thread.wave, found.thread.lane), (13, 1, Some(6)));
    assert_eq!(lines(&found), [12, 8]);
    assert_eq!(found.origins[0].to_string(), "line 12: v_add_u32 v1, s4, v0  ; v1 = 0x0000004d  (a.c:30:2)");
    assert_eq!(explain(&[], code, 4 * 70), None);
}

#[test]
fn a_trace_keeps_to_the_lane_and_goes_through_spills() {
    let code = "s_mov_b32 s4, 7; v_writelane_b32 v2, s4, 9; v_writelane_b32 v2, 0, 8; scratch_store_dword off, v2, off; \
                scratch_load_dword v3, off, off; s_waitcnt vmcnt(0); v_readlane_b32 s5, v3, 9; v_mov_b32 v1, s5; \
                s_mov_b64 exec, 1; v_mov_b32 v1, 0; s_mov_b64 exec, -1; STORE v1 OUT";
    let given = [("enable_private_segment", "1"), ("private_segment_fixed_size", "4")];
    assert_eq!(lines(&explain(&given, code, 4).unwrap()), [15, 14, 12, 11, 9, 8]);
    assert_eq!(lines(&explain(&given, code, 0).unwrap()), [17]);
}

#[test]
fn an_undefined_address_leads_back_to_the_register_that_was_never_written() {
    let (module, launch) =
        gfx942(&[], "v_mov_b32 v2, 4; v_add3_u32 v1, v2, v5, v0; global_store_dword v1, v2 OUT");
    let program = Program::load(&module);
    let Err(Stop::Finding(finding)) = program.run(&launch, &OPTIONS) else {
        panic!("the address is undefined")
    };
    let found = program.explain_finding(&launch, &OPTIONS, &finding).unwrap();
    assert_eq!((finding.line, lines(&found), found.unwritten), (10, vec![9], vec!["v5".into()]));
}

#[test]
fn a_forward_trace_shows_each_result() {
    let (module, launch) =
        gfx942(&[("block", "2")], "s_cmp_eq_u32 1, 1; v_and_b32 v1, 0xf0, v2; STORE v10 OUT");
    let (program, mut trace) = (Program::load(&module), Vec::new());
    let observed = program.trace(&launch, &OPTIONS, &mut |line| trace.push(line.to_owned()));
    assert_eq!(observed, program.run(&launch, &OPTIONS));
    assert_eq!(
        trace[2],
        "0,0,0/0 line 5: v_lshlrev_b32 v10, 2, v10 | v10 = [0x00000000 0x00000004] in lanes 0x3"
    );
    assert_eq!(trace[5], "0,0,0/0 line 8: s_cmp_eq_u32 1, 1 | scc = 0x00000001");
    assert_eq!(trace[6], "0,0,0/0 line 9: v_and_b32 v1, 0xf0, v2 | v1 = 0x000000?0 in lanes 0x3");
    assert_eq!(trace.len(), 9);
}
