//! Asm operands against their constraints.

use wavecheck_findings::Kind::{InvalidCode, Liveness, Resource};
use wavecheck_isa::Target;

use crate::{Fixture, kernel};

fn asm(body: &str) -> Fixture {
    kernel(Target::GFX942, &format!(";;#ASMSTART / {body} / ;;#ASMEND"))
}

fn probe(operands: &str) -> Fixture {
    asm(&format!("; wavecheck.probe.1 1, {operands}"))
}

#[test]
fn a_probes_operands_are_in_their_files_and_aligned() {
    probe("in s32 {{s0|v0}}").fires(InvalidCode, "asks for SGPRs");
    probe("out va64 {{a[2:3]|a[1:2]}}").fires(Resource, "multiple of 2");
}

#[test]
fn a_probes_operands_overlap_only_where_they_may() {
    probe("{{out|early}} v32 v0, in v32 v0").fires(Liveness, "early-clobber output 0");
    probe("out v64 v[2:3], out v32 {{v4|v3}}").fires(Liveness, "overlaps output");
    probe("early v32 {{v0|v1}}, tied0 v32 v0").fires(Liveness, "tied to v1");
    probe("{{first|in}} v32 v0, clobber v0").fires(Liveness, "clobber v0");
    probe("first v32 {{v0|v1}}, in v32 v0, clobber v[0:1]").fires(Liveness, "operand 1");
}

#[test]
fn a_probes_clobbers_hold_nothing_afterwards() {
    let body = ";;#ASMSTART / ; wavecheck.probe.1 1, clobber {{vcc|scc}} / ;;#ASMEND";
    kernel(Target::GFX942, &format!("s_cmp_eq_u32 s2, 0 / {body} / s_cbranch_scc0 k"))
        .fires(Liveness, "scc, which the probe");
}

#[test]
fn the_ir_gives_the_constraints_of_real_instructions() {
    let ir = |constraints| {
        format!(
            "define void @k(i32 %x) {{ / %y = call i32 asm \"v_not_b32 $0, $1\", \"{constraints}\"(i32 %x) / ret void / }}"
        )
    };
    let shared = asm("v_not_b32 {{v1|v0}}, v0");
    shared.is_silent();
    shared.knowing(&ir("=&v,v")).fires(Liveness, "early-clobber");
    asm("v_not_b32 {{v0|v1}}, v0").knowing(&ir("=v,0")).fires(Liveness, "tied");
    asm("v_not_b32 v1, {{s0|v0}}").knowing(&ir("=v,s")).fires(InvalidCode, "asks for SGPRs");
}
