//! Calls, frames and the calling convention.

use wavecheck_case::{Overrides, Subject};
use wavecheck_findings::Verdict;
use wavecheck_isa::Machine;
use wavecheck_judge::Judge;
use wavecheck_testkit::has_tools;

use crate::support::{HSA, assert_clean_everywhere, compile, kernel, llvm};

/// A function that takes and gives a little of everything, and a kernel that calls it.
const CALLEE: &str = "
define {i32, <3 x i16>, i1} @f(i32 inreg %u, <3 x i8> %b, <16 x i32> inreg %s, i16 signext %h, <32 x i32> %v, i1 %p) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %a = call i32 @llvm.vector.reduce.add(<32 x i32> %v)
  %c = call i32 @llvm.vector.reduce.xor(<16 x i32> %s)
  %d = sext i16 %h to i32
  %e = select i1 %p, i32 %u, i32 %d
  %sum.a = add i32 %a, %c
  %sum.b = add i32 %sum.a, %e
  %sum.c = xor i32 %sum.b, %id
  %sum = add i32 %sum.c, %group
  %wide = zext <3 x i8> %b to <3 x i16>
  %less = icmp slt i32 %a, %c
  %r.a = insertvalue {i32, <3 x i16>, i1} poison, i32 %sum, 0
  %r.b = insertvalue {i32, <3 x i16>, i1} %r.a, <3 x i16> %wide, 1
  %r = insertvalue {i32, <3 x i16>, i1} %r.b, i1 %less, 2
  ret {i32, <3 x i16>, i1} %r
}
";
const CALL: &str = "
  %v = load <32 x i32>, ptr addrspace(1) %from
  %s = load <16 x i32>, ptr addrspace(1) %in
  %b = load <3 x i8>, ptr addrspace(1) %from
  %h = trunc i32 %y to i16
  %p = trunc i32 %x to i1
  %r = call {i32, <3 x i16>, i1} @f(i32 inreg %n, <3 x i8> %b, <16 x i32> inreg %s, i16 signext %h, <32 x i32> %v, i1 %p)
  store {i32, <3 x i16>, i1} %r, ptr addrspace(1) %to";

/// The instructions of one function, with its labels.
fn body<'a>(assembly: &'a str, name: &str) -> &'a str {
    let from_label = &assembly[assembly.find(&format!("\n{name}:")).unwrap()..];
    &from_label[..from_label.find("\n.Lfunc_end").unwrap()]
}

#[test]
fn arguments_of_every_kind() {
    assert_clean_everywhere(&format!("{CALLEE}{}", kernel(CALL)));
}

#[test]
fn our_kernel_can_call_a_function_that_llvm_compiled() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    // The clobber gives our descriptor room for whatever LLVM's function uses.
    let room = "call void asm sideeffect \"\", \"~{v63},~{s63},~{vcc}\"()";
    let ir = format!("{CALLEE}{}", kernel(&format!("{room}{CALL}")));
    for machine in Machine::exemplars() {
        let ours = compile(&ir, machine).unwrap();
        let theirs = llvm("llc-22", &[&format!("-mtriple={HSA}")], machine, CALLEE).unwrap();
        let mixed = ours.replace(body(&ours, "f"), body(&theirs, "f"));
        let overrides = Overrides {
            target: Some(machine.target),
            features: vec![format!("+wavefrontsize{}", machine.lanes())],
            ..Overrides::default()
        };
        let subject = Subject::new(&ir, &overrides).unwrap();
        let judgement = Judge::new(&subject).unwrap().judge_assembly("mixed", &mixed).unwrap();
        assert_eq!(
            judgement.verdict(),
            Verdict::Clean,
            "{:?}{:?}\n{mixed}",
            judgement.findings,
            judgement.functions
        );
    }
}

#[test]
fn large_results_and_arguments_go_through_memory() {
    let callee = "
        define [40 x i32] @f(ptr addrspace(5) byval([40 x i32]) align 4 %copy, i32 %x) noinline {
          %at = getelementptr i32, ptr addrspace(5) %copy, i32 39
          store i32 %x, ptr addrspace(5) %at
          %r = load [40 x i32], ptr addrspace(5) %copy
          ret [40 x i32] %r
        }";
    let call = "%slot = alloca [40 x i32], addrspace(5)
        %v = load [40 x i32], ptr addrspace(1) %from
        store [40 x i32] %v, ptr addrspace(5) %slot
        %r = call [40 x i32] @f(ptr addrspace(5) byval([40 x i32]) align 4 %slot, i32 %y)
        store [40 x i32] %r, ptr addrspace(1) %to
        %kept = load [40 x i32], ptr addrspace(5) %slot
        %last = extractvalue [40 x i32] %kept, 39
        store i32 %last, ptr addrspace(1) %to";
    assert_clean_everywhere(&format!("{callee}\n{}", kernel(call)));
}

#[test]
fn each_lane_calls_its_own_target_recursively() {
    let functions = "
        define internal i32 @halve(i32 %x) {
          %small = icmp ult i32 %x, 2
          br i1 %small, label %done, label %more
        more:
          %half = lshr i32 %x, 1
          %odd = trunc i32 %half to i1
          %next = select i1 %odd, ptr @halve, ptr @flip
          %rest = call i32 %next(i32 %half)
          %r = add i32 %rest, %x
          ret i32 %r
        done:
          ret i32 1
        }
        define internal i32 @flip(i32 %x) {
          %rest = call i32 @halve(i32 %x)
          %r = xor i32 %rest, %x
          ret i32 %r
        }";
    let call = "%byte = and i32 %x, 255\n%r = call i32 @halve(i32 %byte)\nstore i32 %r, ptr addrspace(1) %to";
    assert_clean_everywhere(&format!("{functions}\n{}", kernel(call)));
}

/// Spill slots and saved registers lie beyond the reach of an instruction's offset.
#[test]
fn large_frames() {
    let each =
        |statement: &str| (0..9).map(|index| statement.replace('#', &index.to_string())).collect::<String>();
    let loads = each(
        "%from# = getelementptr i32, ptr addrspace(1) %from, i32 #\n%v# = load volatile <32 x i32>, ptr addrspace(1) %from#, align 4\n",
    );
    let stores = each(
        "%to# = getelementptr i32, ptr addrspace(1) %to, i32 #\nstore volatile <32 x i32> %v#, ptr addrspace(1) %to#, align 4\n",
    );
    let body = format!(
        "%big = alloca [5000 x i8], align 64, addrspace(5)
        %at = getelementptr i8, ptr addrspace(5) %big, i32 4996
        store volatile i32 %x, ptr addrspace(5) %at
        {loads}call void asm sideeffect \"\", \"~{{s48}}\"()\n{stores}
        %z = load volatile i32, ptr addrspace(5) %at"
    );
    let params = "ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %x";
    let callee = format!("define i32 @f({params}) noinline {{\n{body}\nret i32 %z\n}}");
    let call = "%on = getelementptr i32, ptr addrspace(1) %to, i32 20
        %r = call i32 @f(ptr addrspace(1) %from, ptr addrspace(1) %on, i32 %z)
        store i32 %r, ptr addrspace(1) %to";
    assert_clean_everywhere(&format!("{callee}\n{}", kernel(&format!("{body}\n{call}"))));
}

#[test]
fn functions_and_kernels_agree_on_lds() {
    let callee = "
        @shared = addrspace(3) global [64 x i32] poison
        @own = addrspace(3) global [64 x i32] poison, align 16
        define i32 @f(i32 %id) noinline {
          %at = getelementptr i32, ptr addrspace(3) @shared, i32 %id
          %r = load i32, ptr addrspace(3) %at
          ret i32 %r
        }";
    let call = "%a = getelementptr i32, ptr addrspace(3) @shared, i32 %id
        %b = getelementptr i32, ptr addrspace(3) @own, i32 %id
        store i32 %x, ptr addrspace(3) %a
        store i32 %y, ptr addrspace(3) %b
        %r = call i32 @f(i32 %id)
        store i32 %r, ptr addrspace(1) %to";
    assert_clean_everywhere(&format!("{callee}\n{}", kernel(call)));
}

#[test]
fn asm_in_a_kernel_may_take_the_registers_of_the_stack_buffer() {
    let callee =
        "define i32 @f(<32 x i32> %v) noinline {\n%r = extractelement <32 x i32> %v, i32 31\nret i32 %r\n}";
    let call = "%u = call i32 asm sideeffect \"s_mov_b32 $0, 9\", \"={s1},~{s0},~{s2}\"()
        %v = insertelement <32 x i32> zeroinitializer, i32 %u, i32 31
        %r = call i32 @f(<32 x i32> %v)
        store i32 %r, ptr addrspace(1) %to";
    assert_clean_everywhere(&format!("{callee}\n{}", kernel(call)));
}

#[test]
fn the_stack_grows_by_the_most_that_any_lane_needs() {
    let body = "%saved = call ptr addrspace(5) @llvm.stacksave.p5()
        %last = and i32 %x, 15
        %count = add i32 %last, 1
        %first = alloca i32, i32 %count, align 32, addrspace(5)
        %second = alloca i32, i32 %count, addrspace(5)
        %end = getelementptr i32, ptr addrspace(5) %first, i32 %last
        store volatile i32 %y, ptr addrspace(5) %end
        store volatile i32 %x, ptr addrspace(5) %second
        CALL
        %z = load volatile i32, ptr addrspace(5) %end
        call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)";
    let callee =
        format!("define i32 @f(i32 %x, i32 %y) noinline {{\n{}\nret i32 %z\n}}", body.replace("CALL", ""));
    let caller = body.replace("CALL", "%inner = call i32 @f(i32 %y, i32 %x)");
    let caller = kernel(&format!("{caller}\n%r = xor i32 %z, %inner\nstore i32 %r, ptr addrspace(1) %to"));
    assert_clean_everywhere(&format!("{callee}\n{caller}"));
}
