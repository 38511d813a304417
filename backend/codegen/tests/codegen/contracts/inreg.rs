//! Which parameters are marked `inreg`.

use wavecheck_ir::Module;
use wavecheck_isa::{Machine, Target};

use super::pass;
use crate::support::{assert_clean, kernel};

/// The names of a function's `inreg` parameters, run together.
fn marked(module: &Module, function: &str) -> String {
    let params = &module[module.function_named(function).unwrap()].params;
    params
        .iter()
        .filter(|param| param.attrs.has("inreg"))
        .map(|param| param.name.as_deref().unwrap())
        .collect()
}

const SUM: &str = "define internal i32 @sum(i32 %a, i32 %b, i32 %c, i32 %d, i8 %e, i32 %f, i32 %g) {
      %ab = add i32 %a, %b
      %cd = mul i32 %c, %d
      %wide = zext i8 %e to i32
      %ef = sub i32 %wide, %f
      %abcd = xor i32 %ab, %cd
      %efg = xor i32 %ef, %g
      %all = add i32 %abcd, %efg
      ret i32 %all
    }";

fn mixed_arguments() -> String {
    let body = "%group = call i32 @llvm.amdgcn.workgroup.id.x()
          %twice = shl i32 %n, 1
          %byte = trunc i32 %n to i8
          %limit = and i32 %x, 3
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %i, 1
          %first = call i32 @llvm.amdgcn.readfirstlane(i32 %next)
          %done = icmp ugt i32 %next, %limit
          br i1 %done, label %exit, label %loop
        exit:
          %r = call i32 @sum(i32 %n, i32 %group, i32 %twice, i32 %x, i8 %byte, i32 %next, i32 %first)
          store i32 %r, ptr addrspace(1) %to";
    kernel(body) + SUM
}

#[test]
fn only_uniform_arguments_count() {
    for (name, expected, lane_reads) in [("inreg", "abce", 2), ("inreg-trivial", "ab", 0)] {
        let module = pass(name, &mixed_arguments(), Target::GFX942);
        assert_eq!(marked(&module, "sum"), expected);
        let ir = module.to_string();
        assert_eq!(ir.matches("call i32 @llvm.amdgcn.readfirstlane.i32").count(), lane_reads, "{ir}");
        assert_eq!(ir.matches(" inreg ").count(), 2 * expected.len(), "{ir}");
        Machine::exemplars().for_each(|machine| _ = assert_clean(&ir, machine));
    }
}

#[test]
fn recursion_reaches_a_fixed_point() {
    let ir = kernel("call void @ping(i32 %n, i32 %n, i32 %n, i32 %x)")
        + "define internal void @ping(i32 %a, i32 %b, i32 %c, i32 %d) {
             %less = sub i32 %a, 1
             call void @pong(i32 %less, i32 %b, i32 %c, i32 %d)
             ret void
           }
           define internal void @pong(i32 %a, i32 %b, i32 %c, i32 %d) {
             call void @ping(i32 %a, i32 %c, i32 %d, i32 %d)
             ret void
           }";
    let module = pass("inreg", &ir, Target::GFX90A);
    assert_eq!([marked(&module, "ping"), marked(&module, "pong")], ["a", "a"]);
}

#[test]
fn a_function_with_unknown_callers_is_left_alone() {
    let ir = kernel(
        "call void @visible(i32 1)\ncall void @escaped(i32 1)\nstore ptr @escaped, ptr addrspace(1) %to",
    ) + "define void @visible(i32 %a) { ret void }\ndefine internal void @escaped(i32 %a) { ret void }";
    assert!(!pass("inreg", &ir, Target::GFX90A).to_string().contains("inreg"));
}

#[test]
fn marking_stops_when_the_sgprs_run_out() {
    let ir = kernel(
        "call void @wide(<8 x i32> poison, <4 x i32> poison, <4 x i32> poison, i32 0, i32 0, i32 inreg 0)",
    ) + "define internal void @wide(<8 x i32> %a, <4 x i32> %b, <4 x i32> %c, i32 %d, i32 %e, i32 inreg %f) { ret void }";
    assert_eq!(marked(&pass("inreg", &ir, Target::GFX90A), "wide"), "abdf");
    assert_eq!(marked(&pass("inreg", &ir, Target::GFX942), "wide"), "abcdf");
}
