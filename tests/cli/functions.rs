//! Functions that are not kernels, called through the calling convention.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::wavecheck;

#[test]
fn a_wrong_result_or_store_is_found_beside_an_empty_kernel() {
    for function in [
        "define i32 @f(i32 %x) {\n%y = xor i32 %x, 4660\nret i32 %y\n}",
        "define void @f(ptr addrspace(1) %p, i32 %x) {
           %y = xor i32 %x, 4660\nstore i32 %y, ptr addrspace(1) %p\nret void\n}",
        "define void @f(ptr addrspace(5) %p, i32 %x) {
           %y = xor i32 %x, 4660\nstore i32 %y, ptr addrspace(5) %p\nret void\n}",
    ] {
        let ir = format!("{function}\ndefine amdgpu_kernel void @k() {{\nret void\n}}");
        let [right, wrong] = Scratch::new().right_and_wrong(&ir, ("0x1234", "0x1235"), "--json");
        assert_eq!(right.expect(0, &[]).json()["counts"]["clean"], 2);
        assert_eq!(wrong.expect(1, &[]).findings("function"), ["f"]);
    }
}

#[test]
fn arguments_differ_between_lanes_and_some_lanes_stay_out() {
    let ir = "define i32 @f(i32 %x) {\n%y = xor i32 %x, 4660\nret i32 %y\n}";
    for before_return in [
        "s_nop 4\nv_readfirstlane_b32 s4, v0\ns_nop 4\nv_mov_b32 v0, s4\n",
        "s_cmp_eq_u64 exec, -1\ns_cselect_b32 s4, 0, 1\nv_add_u32 v0, s4, v0\n",
    ] {
        let new = format!("{before_return}s_setpc_b64");
        let [_, wrong] = Scratch::new().right_and_wrong(ir, ("s_setpc_b64", &new), "");
        wrong.expect(1, &["wrong-code"]);
    }
}

/// Each function returns its last argument, which comes after enough others to reach each kind of place.
#[test]
fn every_kind_of_value_is_passed_as_llvm_passes_it() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let types = [
        "i1",
        "i7",
        "i8",
        "i16",
        "i48",
        "i64",
        "i128",
        "half",
        "bfloat",
        "double",
        "<2 x i8>",
        "<3 x i16>",
        "<3 x float>",
        "<4 x i1>",
        "<3 x double>",
        "<40 x i32>",
        "{i8, i64}",
        "[3 x i16]",
    ];
    let mut functions = Vec::new();
    for ty in types {
        functions.extend(["", "<32 x i32> %before, "].map(|before| format!("{ty} @NAME({before}{ty} %x)")));
    }
    functions.extend(
        [
            "signext i8 @NAME(i8 signext %x)",
            "zeroext i16 @NAME(i16 %x)",
            "i64 @NAME(i32 inreg %a, i64 inreg %x)",
        ]
        .map(String::from),
    );
    let define = |(number, head): (usize, &String)| {
        let ty = head.split_once(" @").unwrap().0.trim_start_matches("signext").trim_start_matches("zeroext");
        format!("define {} {{\nret {ty} %x\n}}\n", head.replace("NAME", &format!("f{number}")))
    };
    let scratch = Scratch::new();
    let file = scratch.write("f.ll", String::from_iter(functions.iter().enumerate().map(define)));
    for options in
        ["--mcpu gfx90a", "--mcpu gfx942 -O0", "--mcpu gfx1100 -mattr=+wavefrontsize64", "--mcpu gfx1201"]
    {
        let counts = format!("{0} functions: {0} clean", functions.len());
        wavecheck(&format!("check {file} --compiler llc-22 {options}")).expect(0, &[&counts]);
    }
}

#[test]
fn a_function_that_cannot_be_called_is_inconclusive_unless_another_is_chosen() {
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let ir =
            "define amdgpu_cs_chain void @g(i32 %x) {\nret void\n}\ndefine i32 @f(i32 %x) {\nret i32 %x\n}";
        let line = format!(
            "check {} --mcpu gfx1100 --mtriple amdgcn-amd-amdpal --compiler llc-22",
            scratch.write("f.ll", ir)
        );
        wavecheck(&line).expect(125, &["`amdgpu_cs_chain` convention", "1 clean, 1 inconclusive"]);
        wavecheck(&format!("{line} --function f")).expect(0, &["1 function: 1 clean"]);
    }
}

#[test]
fn a_function_that_needs_a_cluster_is_inconclusive() {
    let scratch = Scratch::new();
    for (dims, status) in [("2,1,1", 125), ("1,1,1", 0)] {
        let ir = format!("define i32 @f(i32 %x) \"amdgpu-cluster-dims\"=\"{dims}\" {{\nret i32 %x\n}}");
        wavecheck(&format!("check {} --mcpu gfx1250", scratch.write("f.ll", ir))).expect(status, &[]);
    }
}

#[test]
fn a_failure_on_another_function_is_no_part_of_the_one_that_was_asked_about() {
    if !wavecheck_testkit::has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let crashes =
        "define bfloat @crashes(bfloat %x, bfloat %y) {\n %r = frem bfloat %x, %y\n ret bfloat %r\n}";
    let file = scratch.write("k.ll", std::fs::read_to_string(crate::SDWA_BUG).unwrap() + crashes);
    let kinds =
        |options| wavecheck(&format!("check {file} --compiler llc-22 --json {options}")).findings("kind");
    assert_eq!(kinds("").len(), 2);
    assert_eq!(kinds("--function k"), ["wrong-code"]);
    let reduced =
        wavecheck(&format!("reduce {file} --compiler llc-22 --function k")).expect(0, &["ashr i16"]);
    assert!(!reduced.stdout.contains("frem"), "{}", reduced.stdout);
}
