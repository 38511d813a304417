//! A function's checks depend on what it can reach, and on nothing else in its file.

use wavecheck_findings::Kind::{Liveness, Resource, Sync};
use wavecheck_isa::Target;
use wavecheck_verifier::examine;

use crate::{Fixture, RETURN, call, kernel, kernel_with, module};

const LOST: &str = "{{v_mov_b32 v1, 0|}} / global_store_dword v0, v1, s[0:1]";

/// Gives the fixture IR in which `k` has this body beside `other`, and then IR in which it also calls it.
fn apart_and_inlined(fixture: Fixture, body: &str, other: &str) -> [Fixture; 2] {
    ["", "call void @other()"].map(|call| {
        fixture.clone().knowing(&format!(
            "{other} / define amdgpu_kernel void @k() {{ / {body} / {call} / ret void / }}"
        ))
    })
}

fn other(body: &str) -> String {
    format!("define void @other() {{ / {body} / ret void / }}")
}

#[test]
fn undef_excuses_only_the_functions_that_it_can_get_into() {
    let [apart, inlined] =
        apart_and_inlined(kernel(Target::GFX942, LOST), "", &other("store i32 undef, ptr null"));
    apart.fires(Liveness, "v1");
    inlined.is_silent();
    let callee =
        module(Target::GFX942, "").and_local("f", &format!("{} / {RETURN}", LOST.replace("v1", "v32")));
    let ir = |linkage| {
        format!("define {linkage} void @f(i32 %x) {{ / ret void / }} / {}", other("call void @f(i32 undef)"))
    };
    callee.clone().knowing(&ir("")).fires(Liveness, "v32");
    callee.knowing(&ir("internal")).is_silent();
}

#[test]
fn another_convention_turns_off_only_its_callers_checks() {
    let fixture =
        module(Target::GFX942, "").and_global("f", &format!("v_mov_b32 {{{{v39|v40}}}}, 0 / {RETURN}"));
    let ir = |body| {
        format!(
            "define amdgpu_gfx void @g() {{ / ret void / }} / define void @f() {{ / {body} / ret void / }}"
        )
    };
    fixture.clone().knowing(&ir("")).fires(Liveness, "callee-saved");
    fixture.knowing(&ir("call amdgpu_gfx void @g()")).is_silent();
}

#[test]
fn a_bare_barrier_excuses_only_its_callers() {
    let barrier = "call void @llvm.amdgcn.s.barrier()";
    let fixture = kernel(Target::GFX942, "ds_write_b32 v0, v0 / {{s_waitcnt lgkmcnt(0)|}} / s_barrier");
    let bare = format!("declare void @llvm.amdgcn.s.barrier() / {}", other(barrier));
    let [apart, inlined] =
        apart_and_inlined(fixture, &format!("fence syncscope(\"workgroup\") release / {barrier}"), &bare);
    apart.fires(Sync, "must publish");
    inlined.is_silent();
}

#[test]
fn dynamic_lds_excuses_only_its_users() {
    let fixture = kernel_with(
        Target::GFX942,
        "v_mov_b32 v1, 0 / ds_write_b32 v1, v0 offset:{{0|4}}",
        &["group_segment_fixed_size 4"],
    );
    let store = |name| format!("store i32 0, ptr addrspace(3) @{name}");
    let globals = "@fixed = addrspace(3) global i32 poison / @sized = external addrspace(3) global [0 x i32]";
    let [apart, inlined] =
        apart_and_inlined(fixture, &store("fixed"), &format!("{globals} / {}", other(&store("sized"))));
    apart.fires(Resource, "bytes of LDS");
    inlined.is_silent();
}

#[test]
fn an_asm_is_held_to_the_constraints_of_its_own_function() {
    let fixture = kernel(Target::GFX942, ";;#ASMSTART / v_not_b32 {{v1|v0}}, v0 / ;;#ASMEND");
    let asm = |constraints| format!("%y = call i32 asm \"v_not_b32 $0, $1\", \"{constraints}\"(i32 0)");
    let [apart, inlined] = apart_and_inlined(fixture, &asm("=&v,v"), &other(&asm("=v,v")));
    apart.fires(Liveness, "early-clobber");
    inlined.is_silent();
}

#[test]
fn a_half_write_excuses_only_calls_that_reach_it() {
    let half = format!("v_mov_b16 v39.l, 0 / {RETURN}");
    kernel(Target::GFX1100, &format!("v_mov_b32 v39, 0 / {} / global_store_b32 v0, v39, s[0:1]", call("g")))
        .and_local("g", &format!("v_mov_b32 {{{{v38|v39}}}}, 0 / {RETURN}"))
        .and_local("other", &half)
        .fires(Liveness, "v39, which s_swappc_b64");
}

#[test]
fn flat_scratch_in_one_function_says_nothing_of_another() {
    let body = format!(
        "buffer_store_dword v40, off, s[0:3], s32 / v_mov_b32 v40, 0
        buffer_load_dword v40, off, s[0:3], s32 offset:{{{{0|4}}}} / s_waitcnt 0 / {RETURN}"
    );
    let other = format!("scratch_store_dword off, v0, s32 / {RETURN}");
    module(Target::GFX90A, "")
        .and_global("f", &body)
        .and_global("other", &other)
        .fires(Liveness, "callee-saved v40");
    // Nothing shows that this function has a descriptor to pass on.
    module(Target::GFX90A, "").and_global("f", "s_mov_b64 s[0:1], s[4:5] / s_setpc_b64 s[0:1]").is_silent();
}

#[test]
fn an_empty_function_excuses_only_its_callers() {
    let body = call("g").replacen("s_add_u32", "{{|s_nop 0}} / s_add_u32", 1);
    let fixture = |body: &str| {
        kernel(Target::GFX942, body).and_local("g", &format!("s_nop 0 / {RETURN}")).and_local("empty", "")
    };
    fixture(&body).fires(Liveness, "does not land");
    fixture(&call("empty")).is_silent();
}

#[test]
fn an_unknown_instruction_leaves_only_its_function_and_its_callers_unchecked() {
    let fixture = kernel(Target::GFX942, LOST)
        .and_local("unknown", &format!("v_frobnicate v0 / {RETURN}"))
        .and_global("caller", &format!("{} / s_endpgm", call("unknown")))
        .and_global("indirect", "s_swappc_b64 s[30:31], s[0:1] / s_endpgm")
        .and(".data / .quad {{unknown|0}}");
    assert_eq!(examine(&fixture.parse(false), &fixture.facts).unchecked, [1, 2, 3]);
    let report = examine(&fixture.parse(true), &fixture.facts);
    assert_eq!(report.unchecked, [1, 2]);
    assert_eq!(Vec::from_iter(report.violations.iter().map(|violation| violation.function)), [Some(0)]);
}
