//! The hazards and errata of gfx10, and the wait for an export.

use wavecheck_findings::Rule;
use wavecheck_isa::Target;

use crate::module;

#[test]
fn each_rule_of_gfx10_fires_only_on_its_targets() {
    let (rdna1, rdna2, rdna3) = (Target::GFX1010, Target::GFX1030, Target::GFX1100);
    let store = "global_store_dword v0, v1, s[0:1]";
    let cases = [
        (rdna1, rdna2, Rule::UnclosedHazard, format!("{store} / {{{{v_nop|}}}} / s_mov_b32 s0, 0")),
        (
            rdna1,
            rdna2,
            Rule::UnclosedHazard,
            "s_load_dword s4, s[0:1], 0 / {{s_mov_b32 s9, 0|}} / v_readfirstlane_b32 s0, v0".into(),
        ),
        (
            rdna1,
            rdna2,
            Rule::UnclosedHazard,
            "s_mov_b32 s0, exec_lo / {{s_waitcnt_depctr 0xfffe|}} / v_cmpx_eq_u32_e32 v0, v1".into(),
        ),
        (
            rdna1,
            rdna2,
            Rule::UnclosedHazard,
            format!(
                "ds_write_b32 v0, v1 / s_branch next / next: / {{{{s_waitcnt_vscnt null, 0|}}}} / {store}"
            ),
        ),
        (
            rdna2,
            rdna3,
            Rule::UnclosedHazard,
            "global_atomic_fmin v0, v1, s[0:1] / {{s_nop 2|s_nop 1}} / s_denorm_mode 0".into(),
        ),
        (rdna1, rdna2, Rule::IgnoredFlatOffset, "flat_store_dword v[0:1], v2 {{|offset:4}}".into()),
        (rdna1, rdna2, Rule::PrefetchHangs, "{{|s_inst_prefetch 1}}".into()),
        (rdna1, rdna2, Rule::NegativeScratchOffset, "scratch_store_byte v0, v1, off offset:{{-4|-1}}".into()),
    ];
    for (faulty, sound, rule, body) in cases {
        let code = |target| module(target, &format!("{body} / s_endpgm"));
        code(faulty).breaks(rule);
        code(sound).is_silent();
    }
}

#[test]
fn an_export_keeps_its_registers_until_a_wait() {
    let body = "exp mrt0 v0, off, off, off / exp pos0 v1, off, off, off done
        s_waitcnt expcnt({{1|2}}) / v_mov_b32 v0, 0 / s_endpgm";
    module(Target::GFX1030, body).breaks(Rule::ExportSourceOverwritten);
}
