//! Clean means run and compared: each way in which a function falls short of that, and each that does not.

use serde_json::{Value, json};
use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::wavecheck;

/// The row of a kernel whose `body` follows the definitions of `%x`, its input, and `%to`, its output's address.
fn row(body: &str) -> Value {
    let scratch = Scratch::new();
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
           %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
           %x = load i32, ptr addrspace(1) %from
           {body}
           ret void
         }}"
    );
    let outcome = wavecheck(&format!("check {} --mcpu gfx942 --json", scratch.write("k.ll", text)));
    let row = outcome.json()["functions"][0].clone();
    assert_eq!(outcome.status, if row["verdict"] == "clean" { 0 } else { 125 }, "{outcome:#?}");
    row
}

const STORE: &str = "store i32 %x, ptr addrspace(1) %to";
const NEVER: &str = "%never = icmp ugt i32 %id, 5000
    br i1 %never, label %dead, label %end
    dead:
    store i32 1, ptr addrspace(1) %to
    br label %end
    end:";

#[test]
fn a_kernel_whose_stores_never_ran_is_inconclusive() {
    let row = row(NEVER);
    assert_eq!((&row["reasons"][0]["id"], &row["unreached_stores"]), (&json!("no-store-ran"), &json!([9])));
}

#[test]
fn a_store_that_no_input_reached_is_listed_beside_a_clean_verdict() {
    let row = row(&format!("{NEVER}\n{STORE}"));
    assert_eq!((&row["verdict"], &row["unreached_stores"]), (&json!("clean"), &json!([9])));
}

#[test]
fn a_store_of_what_the_ir_leaves_open_is_inconclusive_even_beside_one_that_is_compared() {
    let open = "%y = call i32 asm sideeffect \"\", \"=v\"()\nstore i32 %y, ptr addrspace(1) %from";
    let row = row(&format!("{STORE}\n{open}"));
    assert_eq!((&row["reasons"][0]["id"], &row["compared"]), (&json!("store-not-compared"), &json!(0.5)));
}

#[test]
fn undef_and_poison_need_no_comparing_and_nor_does_a_kernel_without_stores() {
    for body in ["store i32 undef, ptr addrspace(1) %from", "store i32 poison, ptr addrspace(1) %from"] {
        let row = row(&format!("{STORE}\n{body}"));
        assert_eq!((&row["verdict"], &row["compared"]), (&json!("clean"), &json!(1.0)), "{body}");
    }
    assert_eq!(row("")["verdict"], "clean");
}

#[test]
fn a_missing_wait_is_reported_though_no_input_suits_the_kernel() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %number) {
        %wild = inttoptr i64 %number to ptr addrspace(1)
        %far = getelementptr i8, ptr addrspace(1) %wild, i64 1
        %x = load i32, ptr addrspace(1) %far, align 4096
        store i32 %x, ptr addrspace(1) %out
        ret void
    }";
    let [right, wrong] = Scratch::new().right_and_wrong(ir, ("s_waitcnt ", "s_nop 0 ; "), "");
    right.expect(125, &["undefined behaviour"]);
    wrong.expect(1, &["sync: ", "@k"]);
}

#[test]
fn an_unknown_instruction_matters_only_to_its_own_function_and_a_run_ends_with_counts() {
    let kernel = |name: &str, number: u32| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %out) {{
               store i32 {number}, ptr addrspace(1) %out
               ret void
             }}\n"
        )
    };
    let ir = kernel("plain", 4660) + &kernel("odd", 22136);
    let [right, wrong] = Scratch::new().right_and_wrong(&ir, ("0x5678", "0x5678\nv_frobnicate v0"), "");
    assert!(right.expect(0, &["@plain, 100% compared"]).stdout.ends_with("2 functions: 2 clean\n"));
    let wrong = wrong.expect(125, &["@plain, 100% compared", "v_frobnicate"]);
    assert!(wrong.stdout.ends_with("2 functions: 1 clean, 1 inconclusive\n"), "{}", wrong.stdout);
}

const TYPES: &str = r#"
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}"#;

#[test]
fn a_wrong_value_is_not_blamed_on_the_compiler_if_the_kernel_breaks_a_promise_that_is_usually_forgiven() {
    let rows = [
        ("!tbaa !12", "!tbaa !11", Some("`!tbaa`")),
        ("!tbaa !13", "!tbaa !14", Some("`!tbaa`")),
        ("align 16", "align 4", Some("more alignment")),
        ("!tbaa !10", "!tbaa !11", None),
        ("!tbaa !14", "!tbaa !11", None),
        ("align 8", "align 4", None),
    ];
    for (stored, loaded, broken) in rows {
        let ir = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {{
               %slot = alloca i32, align 8, addrspace(5)
               store volatile i32 %x, ptr addrspace(5) %slot, {stored}
               %back = load volatile i32, ptr addrspace(5) %slot, {loaded}
               %y = xor i32 %back, 4660
               store i32 %y, ptr addrspace(1) %out
               ret void
             }}{TYPES}"
        );
        let [right, wrong] = Scratch::new().right_and_wrong(&ir, ("0x1234", "0x1235"), "");
        right.expect(0, &["clean"]);
        wrong.expect(if broken.is_some() { 125 } else { 1 }, &[broken.unwrap_or("wrong-code")]);
    }
}

#[test]
fn a_wrong_value_is_not_blamed_on_the_compiler_if_a_noundef_value_has_undefined_bits() {
    for (stored, status, said) in [("i16 7", 125, "undefined bits"), ("i32 7", 1, "wrong-code")] {
        let ir = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
               %slot = alloca i32, addrspace(5)
               store volatile {stored}, ptr addrspace(5) %slot
               %back = load volatile i32, ptr addrspace(5) %slot, !noundef !{{}}
               %y = and i32 %back, 4660
               store i32 %y, ptr addrspace(1) %out
               ret void
             }}"
        );
        let [right, wrong] = Scratch::new().right_and_wrong(&ir, ("0x1234", "0x1235"), "");
        right.expect(0, &["clean"]);
        wrong.expect(status, &[said]);
    }
}

#[test]
fn the_open_payload_of_a_nan_breaks_no_noundef() {
    let ir = "define noundef float @f(float noundef %x) {
                %sum = fadd float %x, 3.0
                %r = call float @llvm.ceil.f32(float %sum)
                ret float %r
              }";
    let [right, wrong] = Scratch::new().right_and_wrong(ir, ("v_ceil", "v_floor"), "");
    right.expect(0, &["clean"]);
    wrong.expect(1, &["wrong-code"]);
}

#[test]
fn a_call_that_lacks_convergent_may_be_sunk_into_a_branch() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let program = |attribute: &str| {
        format!(
            "define i64 @active() {attribute} noinline nounwind willreturn memory(none) {{
               %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
               ret i64 %lanes
             }}
             define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
               %id = call i32 @llvm.amdgcn.workitem.id.x()
               %lanes = call i64 @active()
               %is_odd = trunc i32 %id to i1
               br i1 %is_odd, label %odd, label %end
             odd:
               %y = xor i64 %lanes, 4660
               store i64 %y, ptr addrspace(1) %out
               br label %end
             end:
               ret void
             }}"
        )
    };
    let scratch = Scratch::new();
    let check = |attribute| {
        wavecheck(&format!(
            "check {} --mcpu gfx942 --compiler llc-22",
            scratch.write("k.ll", program(attribute))
        ))
    };
    check("").expect(125, &["line 7", "lacks `convergent`"]);
    check("convergent").expect(0, &["clean"]);
    let [_, wrong] = scratch.right_and_wrong(&program("convergent"), ("0x1234", "0x1235"), "");
    wrong.expect(1, &["wrong-code"]);
}

#[test]
fn waves_may_meet_through_atomic_stores_to_lds_but_not_through_a_lost_barrier() {
    let kernel = |body: &str| {
        format!(
            r#"@flag = addrspace(3) global i32 poison, align 4
            define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="128,128" {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %wave = lshr i32 %id, 6
              {body}
              store atomic i32 %wave, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
              %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
              store i32 %id, ptr addrspace(1) %to
              ret void
            }}"#
        )
    };
    let scratch = Scratch::new();
    wavecheck(&format!("check {} --mcpu gfx942", scratch.write("k.ll", kernel("")))).expect(0, &["clean"]);

    let ordered = kernel(
        r#"store i32 7, ptr addrspace(3) @flag
           fence syncscope("workgroup") release
           call void @llvm.amdgcn.s.barrier()
           fence syncscope("workgroup") acquire"#,
    );
    let ordered = ordered
        .replace("store atomic i32 %wave", "store i32 8")
        .replace(r#" syncscope("workgroup") monotonic"#, "");
    let [right, wrong] = scratch.right_and_wrong(&ordered, ("s_barrier", "s_nop 0"), "");
    right.expect(0, &["clean"]);
    wrong.expect(1, &["sync"]);
}

#[test]
fn a_minimum_meets_zeros_of_both_signs() {
    let ir = "define float @f(float %x, float %y) {
                %less = fcmp nnan olt float %x, %y
                %r = select i1 %less, float %x, float %y
                ret float %r
              }";
    let scratch = Scratch::new();
    let file = scratch.write("f.ll", ir);
    let check = |name, body| {
        let asm = scratch.write(name, format!("f:\n{body}\ns_setpc_b64 s[30:31]\n"));
        wavecheck(&format!("check {file} --mcpu gfx900 --asm {asm}"))
    };
    check("select.s", "v_cmp_lt_f32 vcc, v0, v1\nv_cndmask_b32 v0, v1, v0, vcc").expect(0, &["clean"]);
    check("min.s", "v_min_f32 v0, v0, v1").expect(1, &["wrong-code", "0x80000000"]);
}
