//! Fences and atomics, against the code sequences of AMDGPUUsage.

use wavecheck_findings::Rule;
use wavecheck_isa::Target;

use crate::{Fixture, kernel, kernel_with};

const STORE: &str = "global_store_dword v0, v0, s[0:1]";
const LOAD: &str = "global_load_dword v1, v0, s[0:1] / s_waitcnt vmcnt(0)";
const ADD: &str = "global_atomic_add v0, v0, s[0:1]";

const IR_STORE: &str = "store i32 1, ptr addrspace(1) %p";
const IR_LOAD: &str = "%x = load i32, ptr addrspace(1) %q";

/// The IR of a kernel `k` that does this.
fn ir(body: &str) -> String {
    ir_with("", body)
}

fn ir_with(attributes: &str, body: &str) -> String {
    format!(
        "declare void @llvm.amdgcn.s.barrier()
         declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
         define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %l, i32 %n) {attributes} {{
         {body}
         ret void
         }}
         !0 = !{{!\"amdgpu-synchronize-as\", !\"local\"}}"
    )
}

fn update(ordering: &str) -> String {
    format!("atomicrmw add ptr addrspace(1) %q, i32 1 {ordering}")
}

fn compiled(target: Target, source: &str, code: &str) -> Fixture {
    kernel(target, code).knowing(&ir(source))
}

#[test]
fn a_release_writes_back_and_waits_for_that() {
    let source =
        format!("{IR_STORE} / store atomic i32 1, ptr addrspace(1) %q syncscope(\"agent\") release, align 4");
    let release = |code: &str| compiled(Target::GFX942, &source, &format!("{STORE} / {code} / {STORE} sc1"));
    release("{{buffer_wbl2 sc1|}} / s_waitcnt vmcnt(0)").breaks(Rule::ReleaseWithoutWriteBack);
    release("buffer_wbl2 {{sc1|sc0}} / s_waitcnt vmcnt(0)").breaks(Rule::ReleaseWithoutWriteBack);
    release("s_waitcnt vmcnt(0) / buffer_wbl2 sc1 / {{s_waitcnt vmcnt(0)|}}")
        .breaks(Rule::WriteBackWithoutWait);
}

#[test]
fn a_release_store_is_found_where_it_looks_like_any_other() {
    let source =
        format!("{IR_STORE} / store atomic i32 1, ptr addrspace(1) %q release, align 4 / {IR_STORE}");
    compiled(Target::GFX908, &source, &format!("{STORE} / {{{{s_waitcnt vmcnt(0)|}}}} / {STORE} / {STORE}"))
        .breaks(Rule::ReleaseWithoutWait);
}

#[test]
fn an_acquire_waits_and_then_invalidates_from_the_outside_in() {
    let source = format!("{} / {IR_LOAD}", update("acquire"));
    let acquire = |target, code: &str| compiled(target, &source, &format!("{ADD} / {code} / {LOAD}"));
    acquire(Target::GFX90A, "{{s_waitcnt vmcnt(0)|}} / buffer_invl2 / buffer_wbinvl1_vol")
        .breaks(Rule::AcquireWithoutWait);
    acquire(Target::GFX90A, "s_waitcnt vmcnt(0) / {{buffer_invl2|}} / buffer_wbinvl1_vol")
        .breaks(Rule::AcquireWithoutInvalidation);
    acquire(
        Target::GFX1100,
        "s_waitcnt_vscnt null, 0 / {{buffer_gl1_inv / buffer_gl0_inv|buffer_gl0_inv / buffer_gl1_inv}}",
    )
    .breaks(Rule::AcquireWithoutInvalidation);
}

#[test]
fn an_acquire_is_complete_on_every_path() {
    let paths =
        "s_waitcnt vmcnt(0) / s_cmp_eq_u32 s2, 0 / {{|s_cbranch_scc0 join}} / buffer_wbinvl1_vol / join:";
    compiled(Target::GFX908, &update("acquire"), &format!("{ADD} / {paths} / {LOAD}"))
        .breaks(Rule::AcquireWithoutInvalidation);
}

#[test]
fn only_llvm_asks_for_an_acquire_that_nothing_follows() {
    let code = format!("{ADD} / s_waitcnt vmcnt(0) / {{{{buffer_wbinvl1_vol|}}}}");
    assert!(
        compiled(Target::GFX908, &update("acquire"), &code)
            .breaks(Rule::AcquireWithoutInvalidation)
            .only_llvm_asks
    );
}

#[test]
fn an_atomic_has_the_cache_bits_of_its_scope() {
    let load = "%x = load atomic i32, ptr addrspace(1) %q syncscope(\"agent\") monotonic, align 4";
    for (target, bits) in [
        (Target::GFX90A, "{{glc|}}"),
        (Target::GFX942, "{{sc1|sc0}}"),
        (Target::GFX1201, "scope:SCOPE_{{DEV|SE}}"),
    ] {
        compiled(target, load, &format!("global_load_dword v1, v0, s[0:1] {bits}"))
            .breaks(Rule::AtomicScopeTooNarrow);
    }
}

#[test]
fn a_workgroup_needs_more_if_it_spans_caches() {
    let source = ir(&format!("fence syncscope(\"workgroup\") acquire / {IR_LOAD}"));
    let code = |invalidation: &str| format!("{{{{{invalidation}|}}}} / {LOAD}");
    for (target, mode, invalidation) in [
        (Target::GFX942, "tg_split", "buffer_inv sc0"),
        (Target::GFX1100, "workgroup_processor_mode", "buffer_gl0_inv"),
    ] {
        let in_mode =
            |value| kernel_with(target, &code(invalidation), &[&format!("{mode} {value}")]).knowing(&source);
        in_mode(1).breaks(Rule::AcquireWithoutInvalidation);
        in_mode(0).is_silent();
    }
}

#[test]
fn a_fence_orders_only_what_it_names() {
    let code =
        format!("{STORE} / ds_write_b32 v0, v0 / {{{{s_waitcnt vmcnt(0) lgkmcnt(0)|WEAKER}}}} / {ADD}");
    let fenced = |attributes, fence: &str, weaker| {
        let source =
            format!("{IR_STORE} / store i32 1, ptr addrspace(3) %l / {fence} / {}", update("monotonic"));
        kernel(Target::GFX908, &code.replace("WEAKER", weaker)).knowing(&ir_with(attributes, &source))
    };
    fenced("", "fence release", "s_waitcnt vmcnt(0)").breaks(Rule::ReleaseWithoutWait);
    fenced("", "fence syncscope(\"one-as\") release", "s_waitcnt vmcnt(0)").is_silent();
    fenced("", "fence release, !mmra !0", "s_waitcnt lgkmcnt(0)").is_silent();
    fenced("", "fence syncscope(\"wavefront\") release", "").is_silent();
    let to_workgroup = "fence syncscope(\"workgroup\") release";
    fenced("", to_workgroup, "").breaks(Rule::ReleaseWithoutWait);
    fenced("\"amdgpu-flat-work-group-size\"=\"1,64\"", to_workgroup, "").is_silent();
}

#[test]
fn a_release_waits_for_copies_to_lds() {
    let source = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) %l, i32 4, i32 0, i32 0)
                  fence syncscope(\"workgroup\") release / call void @llvm.amdgcn.s.barrier()";
    let code =
        "s_mov_b32 m0, 0 / s_nop 0 / global_load_lds_dword v0, s[0:1] / {{s_waitcnt vmcnt(0)|}} / s_barrier";
    compiled(Target::GFX942, source, code).breaks(Rule::ReleaseWithoutCopyWait);
}

#[test]
fn an_atomic_store_is_not_replayed_with_earlier_accesses() {
    let source = format!("{IR_STORE} / store atomic i32 1, ptr addrspace(1) %q monotonic, align 4");
    let mode = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1";
    compiled(
        Target::GFX1250,
        &source,
        &format!("{mode} / {STORE} / {{{{s_wait_xcnt 0|}}}} / {STORE} scope:SCOPE_SYS"),
    )
    .breaks(Rule::AtomicBeforeTranslation);
}

#[test]
fn changing_memory_is_not_read_through_the_scalar_cache_after_an_acquire() {
    let code = "s_load_dwordx2 s[4:5], s[0:1], 8 / s_waitcnt lgkmcnt(0) / buffer_wbinvl1_vol
                s_load_dword s6, {{s[0:1]|s[4:5]}}, 0";
    compiled(Target::GFX908, &format!("fence acquire / {IR_LOAD}"), code)
        .breaks(Rule::ScalarLoadAfterAcquire);
    compiled(Target::GFX908, &format!("fence acquire / {IR_LOAD}, !invariant.load !0"), code).is_silent();
}

#[test]
fn a_fence_in_a_branch_is_looked_for_unless_the_branch_may_be_gone() {
    let branching = |condition: &str, arm: &str| {
        format!("%c = {condition} / br i1 %c, label %a, label %b / a: / {arm} / br label %b / b:")
    };
    let (open, closed) = ("icmp eq i32 %n, 0", "icmp ult i32 %n, 0");
    let (fence, with_store) = ("fence acquire", format!("fence acquire / {IR_STORE}"));
    let invalidation = "{{buffer_wbinvl1_vol|}}";
    compiled(Target::GFX908, &branching(open, fence), invalidation).breaks(Rule::AcquireWithoutInvalidation);
    compiled(Target::GFX908, &branching(closed, fence), invalidation).is_silent();
    compiled(Target::GFX908, &branching(closed, &with_store), invalidation).is_silent();
    compiled(Target::GFX908, &branching(closed, &with_store), &format!("{invalidation} / {STORE}"))
        .breaks(Rule::AcquireWithoutInvalidation);
}

#[test]
fn the_fence_of_an_inlined_callee_is_looked_for() {
    let source = ir("call void @f()") + " / define internal void @f() { / fence acquire / ret void / }";
    kernel(Target::GFX908, "{{buffer_wbinvl1_vol|}}")
        .knowing(&source)
        .breaks(Rule::AcquireWithoutInvalidation);
}

#[test]
fn legal_changes_to_fences_and_atomics_are_no_faults() {
    // Two fences become one.
    compiled(Target::GFX908, "fence acquire / fence acquire", "buffer_wbinvl1_vol").is_silent();
    // The sequence of a narrow operation stands next to that of a wide fence.
    let source = format!("fence release / {}", update("syncscope(\"agent\") release"));
    compiled(
        Target::GFX942,
        &source,
        &format!("buffer_wbl2 sc0 sc1 / buffer_wbl2 sc1 / s_waitcnt vmcnt(0) / {ADD}"),
    )
    .is_silent();
    let source = format!("{} / fence acquire", update("monotonic"));
    let twice = "buffer_wbinvl1_vol / s_waitcnt vmcnt(0) / buffer_wbinvl1_vol";
    compiled(Target::GFX908, &source, &format!("{ADD} / {twice} / {STORE}")).is_silent();
    // A store that is overwritten goes, though a fence comes between.
    compiled(Target::GFX908, &format!("{IR_STORE} / fence release / {IR_STORE}"), STORE).is_silent();
    // An update that changes nothing becomes a load.
    let load = "global_load_dword v1, v0, s[0:1] glc / s_waitcnt vmcnt(0) / buffer_wbinvl1_vol";
    compiled(Target::GFX908, "atomicrmw or ptr addrspace(1) %q, i32 0 acquire", load).is_silent();
    // An unordered store may have cache bits, and is not the release store that follows it.
    let source = "store atomic i32 1, ptr addrspace(1) %p unordered, align 4
                  store atomic i32 1, ptr addrspace(1) %q release, align 4";
    let code = format!("{STORE} sc0 sc1 / buffer_wbl2 sc0 sc1 / s_waitcnt vmcnt(0) / {STORE} sc0 sc1");
    compiled(Target::GFX942, source, &code).is_silent();
    // An atomic on the stack is no atomic.
    let private = "%a = alloca i32, addrspace(5) / %f = addrspacecast ptr addrspace(5) %a to ptr
                   store atomic i32 1, ptr %f seq_cst, align 4";
    compiled(Target::GFX942, &format!("{IR_STORE} / {private}"), STORE).is_silent();
    // An update becomes a loop, with the release and the acquire outside it.
    let looping = format!(
        "buffer_wbl2 sc1 / s_waitcnt vmcnt(0) / again: {LOAD} / v_mov_b32 v2, v1 / v_mov_b32 v3, v1
         global_atomic_cmpswap v1, v0, v[2:3], s[0:1] sc0 / s_waitcnt vmcnt(0) / v_cmp_ne_u32 vcc, v1, v3
         s_cbranch_vccnz again / buffer_inv sc1 / {STORE}"
    );
    compiled(Target::GFX942, &update("syncscope(\"agent\") acq_rel"), &looping).is_silent();
}
