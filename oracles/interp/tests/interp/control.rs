//! Branches, calls, reconvergence and barriers.

use wavecheck_interp::Stop;
use wavecheck_isa::Target;

use crate::{Kernel, kernel};

/// Counts the active lanes.
const COUNT: &str = "define i32 @count() convergent {
    %mask = call i64 @llvm.amdgcn.ballot(i1 true)
    %wide = call i64 @llvm.ctpop(i64 %mask)
    %count = trunc i64 %wide to i32
    ret i32 %count
}";

/// Runs `then` in the first five lanes. `%r` is its `%x`, or else 0.
fn in_five_lanes(then: &str) -> String {
    let (then, rest) = then.split_once("---").unwrap_or((then, ""));
    format!(
        "%few = icmp ult i32 %tid, 5
         br i1 %few, label %then, label %join
         then: {then}
         br label %join
         join: %r = phi i32 [ %x, %then ], [ 0, %entry ]
         --- {rest}"
    )
}

#[test]
fn lanes_part_at_a_branch_and_rejoin_after_it() {
    let text = in_five_lanes(&format!("%x = call i32 @count() --- {COUNT}"));
    kernel(&text).gives(|lane| if lane < 5 { 5 } else { 0 });
    let rejoined = text.replace("%r = phi", "%y = phi").replace("---", "%r = call i32 @count() ---");
    kernel(&rejoined).threads(100).gives(|thread| if thread < 64 { 64 } else { 36 });
    Kernel { target: Target::GFX1100, ..kernel(&rejoined) }.gives(|_| 32);
}

#[test]
fn lanes_keep_in_step_over_two_back_edges_and_leave_with_their_own_values() {
    let text = format!(
        "br label %loop
         loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %odd ]
           %sum = phi i32 [ 0, %entry ], [ %r, %loop ], [ %r, %odd ]
           %active = call i32 @count()
           %r = add i32 %sum, %active
           %next = add i32 %i, 1
           %bit = and i32 %tid, 1
           %done = icmp eq i32 %i, %tid
           %way = select i1 %done, i32 2, i32 %bit
           switch i32 %way, label %exit [ i32 0, label %loop i32 1, label %odd ]
         odd: br label %loop
         exit: --- {COUNT}"
    );
    kernel(&text).gives(|lane| (0..=lane).map(|turn| 64 - turn).sum());
}

#[test]
fn phis_read_before_any_writes() {
    let text = "br label %loop
        loop: %r = phi i32 [ 1, %entry ], [ %b, %loop ]
          %b = phi i32 [ 2, %entry ], [ %r, %loop ]
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %i, 1
          %more = icmp ult i32 %i, %tid
          br i1 %more, label %loop, label %exit
        exit:";
    kernel(text).gives(|lane| 1 + lane % 2);
}

#[test]
fn an_irreducible_cycle_runs_but_does_not_say_which_lanes_converge() {
    let text = "%odd = trunc i32 %tid to i1
        br i1 %odd, label %add, label %double
        add: %x = phi i32 [ %tid, %entry ], [ %r, %double ]
          %sum = add i32 %x, 3
          br label %double
        double: %y = phi i32 [ %tid, %entry ], [ %sum, %add ]
          %r = shl i32 %y, 1
          %more = icmp ult i32 %r, 100
          br i1 %more, label %add, label %exit
        exit:";
    kernel(text).gives(|lane| {
        let mut steps = std::iter::successors(Some(2 * (lane + lane % 2 * 3)), |r| Some(2 * (r + 3)));
        steps.find(|&r| r >= 100).unwrap()
    });
    let convergent = text.replace("add i32 %x, 3", "call i32 @llvm.amdgcn.readfirstlane(i32 99)");
    kernel(&convergent).guesses("irreducible");
}

#[test]
fn recursion_keeps_each_calls_values_and_stack() {
    let text = "%n = and i32 %tid, 7
        %r = call i32 @fib(i32 %n)
        --- define i32 @fib(i32 %n) {
          %slot = alloca i32, addrspace(5)
          store i32 %n, ptr addrspace(5) %slot
          %small = icmp ult i32 %n, 2
          br i1 %small, label %base, label %step
        base: ret i32 %n
        step: %one = sub i32 %n, 1
          %a = call i32 @fib(i32 %one)
          %again = load i32, ptr addrspace(5) %slot
          %two = sub i32 %again, 2
          %b = call i32 @fib(i32 %two)
          %sum = add i32 %a, %b
          ret i32 %sum
        }";
    kernel(text).gives(|lane| [0, 1, 1, 2, 3, 5, 8, 13][lane as usize % 8]);
}

#[test]
fn an_indirect_call_runs_each_target_in_its_own_lanes() {
    let text = format!(
        "%index = urem i32 %tid, 3
         %entry.at = getelementptr ptr, ptr addrspace(4) @table, i32 %index
         %target = load ptr, ptr addrspace(4) %entry.at
         %r = call i32 %target()
         --- {COUNT}
         define i32 @seven() {{ ret i32 7 }}
         @table = addrspace(4) constant [3 x ptr] [ptr @count, ptr @seven, ptr @count]"
    );
    kernel(&text).gives(|lane| if lane % 3 == 1 { 7 } else { 43 });
    kernel(&text.replace("%target()", "%target(i32 1)")).is_undefined("does not match");
    kernel(&text.replace("ptr @seven,", "ptr null,")).is_undefined("not a function");
}

#[test]
fn a_branch_on_poison_is_undefined_and_on_an_open_value_a_guess() {
    let branch_on = |condition: &str| {
        format!("%c = {condition}\nbr i1 %c, label %next, label %next\nnext: %r = add i32 0, 0")
    };
    kernel(&branch_on("trunc nuw i32 %tid to i1")).is_undefined("branch");
    kernel(&branch_on("freeze i1 poison")).guesses("branch");
}

#[test]
fn unreachable_is_undefined_only_if_reached() {
    let text = "%c = icmp eq i32 %tid, 64\nbr i1 %c, label %never, label %next\nnever: unreachable\nnext: %r = add i32 0, 0";
    kernel(text).gives(|_| 0);
    kernel(text).threads(65).is_undefined("unreachable");
}

#[test]
fn endless_loops_and_recursion_exhaust_the_run() {
    let endless_loop = "br label %loop\nloop: br label %loop\nexit: %r = add i32 0, 0";
    let recursion = "%r = call i32 @f() --- define i32 @f() { %r = call i32 @f()\nret i32 %r }";
    let with_a_promise = "%r = call i32 @f(ptr addrspace(1) %out)
        --- define i32 @f(ptr addrspace(1) %p) memory(argmem: readwrite) { store volatile i32 0, ptr addrspace(1) %p
        %r = call i32 @f(ptr addrspace(1) %p)\nret i32 %r }";
    for text in [endless_loop, recursion, with_a_promise] {
        assert!(matches!(kernel(text).run(), Err(Stop::Exhausted(_))), "{text}");
    }
}

#[test]
fn what_must_be_uniform_is_checked() {
    let callee = "--- define i32 @f(i32 inreg %x) { ret i32 %x }";
    let uses = [
        (format!("%r = call i32 @f(i32 inreg VALUE) {callee}"), "inreg"),
        ("%r = call i32 @llvm.amdgcn.readlane(i32 %tid, i32 VALUE)".into(), "divergent"),
        (r#"%r = call i32 asm "", "=s,0"(i32 VALUE)"#.into(), "SGPR"),
    ];
    for (text, words) in uses {
        kernel(&text.replace("VALUE", "%zero")).gives(|_| 0);
        kernel(&text.replace("VALUE", "%tid")).is_undefined(words);
    }
}

#[test]
fn an_inactive_lane_has_no_value_to_read() {
    kernel(&in_five_lanes("%x = call i32 @llvm.amdgcn.readlane(i32 %tid, i32 4)"))
        .gives(|lane| if lane < 5 { 4 } else { 0 });
    kernel(&in_five_lanes("%x = call i32 @llvm.amdgcn.readlane(i32 %tid, i32 5)")).leaves_open(u32::MAX);
}

#[test]
fn a_matrix_operation_needs_every_lane() {
    let product = "%d = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 2, i32 3, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
        %x = extractelement <4 x i32> %d, i32 0";
    kernel(&product.replace("%x", "%r")).gives(|_| 6);
    kernel(&product.replace("%x", "%r").replace("i32 2,", "i32 undef,")).leaves_open(u32::MAX);
    kernel(&product.replace("%x", "%r")).threads(63).is_undefined("matrix");
    kernel(&in_five_lanes(product)).is_undefined("matrix");
}

#[test]
fn a_barrier_needs_every_lane_that_has_work_left() {
    let barrier = "call void @llvm.amdgcn.s.barrier()\n%x = add i32 0, 0";
    kernel(&in_five_lanes(barrier)).is_undefined("barrier");
    let after_return =
        "%few = icmp ult i32 %tid, 70\nbr i1 %few, label %work, label %leave\nleave: ret void\nwork:";
    kernel(&format!("{after_return} {}", barrier.replace("%x", "%r"))).threads(256).gives(|_| 0);
    kernel("call void @llvm.amdgcn.s.barrier.wait(i16 -1)\n%r = add i32 0, 0")
        .is_undefined("none will signal");
}

#[test]
fn a_lane_that_would_read_outside_its_group_reads_itself() {
    let up = |by: i32| format!("%r = call i32 @llvm.amdgcn.permlane.up(i32 %tid, i32 {by}, i32 4)");
    Kernel { target: Target::GFX1250, ..kernel(&up(1)) }.gives(|lane| lane - u32::from(lane % 4 != 0));
    Kernel { target: Target::GFX1250, ..kernel(&up(-1)) }.gives(|lane| lane);
}
