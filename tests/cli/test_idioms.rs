//! What LLVM's own tests are made of, beyond their conventions: rare address spaces, placeholders and odd RUN lines.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::shaders::{XOR, assert_judged};
use crate::support::{Outcome, wavecheck};

/// Checks a test on `llc-22`, unless that is missing.
fn check(run_line: &str, ir: &str) -> Option<Outcome> {
    let scratch = Scratch::new();
    let file = scratch.write("test.ll", format!("; RUN: {run_line}\n{ir}"));
    has_tools(&["llc-22"]).then(|| wavecheck(&format!("check {file} --compiler llc-22")))
}

#[track_caller]
fn assert_status(options: &str, ir: &str, status: i32, text: &str) {
    check(&format!("llc {options} < %s"), ir).map(|outcome| outcome.expect(status, &[text]));
}

#[test]
fn a_pointer_of_32_bits_reaches_constant_memory() {
    let ir = "define amdgpu_vs float @f(ptr addrspace(6) inreg %table, i32 %b) {
  %third = getelementptr inbounds i32, ptr addrspace(6) %table, i32 2
  %a = load i32, ptr addrspace(6) %third
  %x = xor i32 %a, %b
  %f = bitcast i32 %x to float
  ret float %f
}";
    for fault in [XOR, ("0x8", "0xc")] {
        assert_judged("-mtriple=amdgcn--amdpal -mcpu=gfx1030", ir, fault);
    }
}

#[test]
fn null_and_poison_addresses_in_global_memory_hold_what_is_stored() {
    for address in ["null", "poison", "undef"] {
        let ir = format!(
            "define amdgpu_kernel void @k(i32 %b) {{
  %a = load volatile i32, ptr addrspace(1) {address}
  %x = xor i32 %a, %b
  store volatile i32 %x, ptr addrspace(1) {address}, align 4 ; not (1) poison
  ret void
}}"
        );
        assert_judged("-mtriple=amdgcn-- -mcpu=gfx900", &ir, XOR);
    }
    let flat = "define void @f(i32 inreg %x) {\n  store i32 %x, ptr addrspace(1) null\n  store i32 %x, ptr null\n  ret void\n}";
    assert_status("-mtriple=amdgcn-- -mcpu=gfx900", flat, 125, "undefined behaviour");
}

#[test]
fn a_pointer_to_lds_in_a_program_without_any_is_compared_as_a_number() {
    let ir = "define void @f(ptr addrspace(1) inreg %out) {
  %pair = call <2 x ptr addrspace(3)> asm \"; def $0\", \"=s\"()
  %swapped = shufflevector <2 x ptr addrspace(3)> %pair, <2 x ptr addrspace(3)> poison, <2 x i32> <i32 1, i32 0>
  store <2 x ptr addrspace(3)> %swapped, ptr addrspace(1) %out
  ret void
}";
    assert_status("-mcpu=gfx900", ir, 0, "100% compared");
}

#[test]
fn a_swizzled_buffer_is_addressed_element_by_element() {
    let ir = |swizzled: u32| {
        format!(
            "define amdgpu_ps float @f(ptr addrspace(8) inreg %buffer, i32 %index) {{
  %x = call float @llvm.amdgcn.struct.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %index, i32 8, i32 0, i32 {swizzled})
  ret float %x
}}"
        )
    };
    // In a linear buffer, the offset could move to the scalar operand.
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx900", &ir(8), ("0 idxen offset:8", "8 idxen"));
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx1100", &ir(8), ("0 idxen offset:8", "8 idxen"));
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx1200", &ir(64), ("offset:8", "offset:12"));
}

#[test]
fn a_callbr_that_cannot_jump_goes_on_to_its_first_label() {
    let ir = "define amdgpu_ps float @f(i32 %a, i32 %b) {
  %lives = icmp ne i32 %a, 3
  callbr void @llvm.amdgcn.kill(i1 %lives) to label %on [label %dead]
dead:
  unreachable
on:
  %x = xor i32 %a, %b
  %f = bitcast i32 %x to float
  ret float %f
}";
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx1030", ir, XOR);
}

#[test]
fn a_named_barrier_of_all_the_waves_orders_them() {
    let ir = |members: u32| {
        format!(
            "@barrier = internal addrspace(3) global target(\"amdgcn.named.barrier\", 0) poison
@cells = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) \"amdgpu-flat-work-group-size\"=\"64,64\" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barrier)
  store i32 %id, ptr addrspace(3) %own
  fence syncscope(\"workgroup\") release
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @barrier, i32 {members})
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  fence syncscope(\"workgroup\") acquire
  %mirror = sub i32 63, %id
  %other = getelementptr i32, ptr addrspace(3) @cells, i32 %mirror
  %x = load i32, ptr addrspace(3) %other
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %x, ptr addrspace(1) %to
  ret void
}}"
        )
    };
    let options = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250";
    assert_status(options, &ir(2), 0, "100% compared");
    assert_status(options, &ir(1), 125, "a named barrier that not every wave");
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let (file, faulty) = (scratch.write("k.ll", ir(2)), scratch.altered_llc("s/0x20001/0x30001/"));
        wavecheck(&format!("check {file} --mcpu gfx1250 --compiler {faulty}"))
            .expect(1, &["which has 3 members"]);
    }
}

#[test]
fn sed_before_llc_fills_in_the_file_for_each_line() {
    let ir = "; RUN: sed 's/STEP/2/g' %s | llc -mcpu=gfx942\ndefine i32 @f(i32 %a) {\n  %x = add i32 %a, STEP\n  ret i32 %x\n}";
    check("sed 's/STEP/1/g' %s | llc -mcpu=gfx942", ir)
        .map(|it| it.expect(0, &["2 configurations: 2 clean"]));
}

/// Each program is right as LLVM compiles it, or is itself at fault.
#[test]
fn what_a_test_may_do_is_no_finding() {
    let rows = [
        // A promise about a select's arguments covers the one that is not chosen.
        ("-mcpu=gfx900", 0, "define float @f(float %a, float %b) {
  %c = fcmp ule float %a, %b
  %x = select nnan nsz i1 %c, float %a, float %b
  ret float %x
}"),
        // A shader is not in IEEE mode, so nothing in it quiets a NaN.
        ("-mcpu=gfx900", 0, "define amdgpu_ps float @f(float %a, float %b) {
  %m = call float @llvm.minnum.f32(float %a, float %b)
  %x = call float @llvm.canonicalize.f32(float %m)
  ret float %x
}"),
        // A scalar load ignores how its descriptor says to check ranges.
        ("-mcpu=gfx1010", 125, "define amdgpu_ps float @f(ptr addrspace(4) inreg %table) {
  %r = load <4 x i32>, ptr addrspace(4) %table
  %big = insertelement <4 x i32> %r, i32 -1, i32 2
  %d = insertelement <4 x i32> %big, i32 4096, i32 3
  %raw = insertelement <4 x i32> %d, i32 0, i32 1
  %x = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %raw, i32 16, i32 0)
  ret float %x
}"),
        ("-mcpu=gfx1100 -mattr=+real-true16", 0, "define void @f() {
  call void asm sideeffect \"; use $0\", \"{v0.h}\"(i16 7)
  ret void
}"),
        // Only the conversions to fp4 that round stochastically need a gap after their lowest byte.
        ("-mcpu=gfx950", 0, "define i32 @f(<2 x half> %x, float %scale, i32 %old) {
  %y = call i32 @llvm.amdgcn.cvt.scalef32.pk.fp4.f16(i32 %old, <2 x half> %x, float %scale, i32 0)
  ret i32 %y
}"),
        ("-mcpu=gfx950", 125, "define i32 @f(float %scale, i32 %old) {
  %y = call i32 @llvm.amdgcn.cvt.scalef32.pk.fp4.f16(i32 %old, <2 x half> splat (half 4.0), float %scale, i32 0)
  ret i32 %y
}"),
        ("-mcpu=gfx1100", 125, "define amdgpu_ps void @f(float %x) {
  call void @llvm.amdgcn.exp.f32(i32 32, i32 1, float %x, float %x, float %x, float %x, i1 true, i1 false)
  ret void
}"),
        ("-mcpu=gfx1200 -mtriple=amdgcn--amdpal", 125, "define amdgpu_gfx void @f() {
  call void asm sideeffect \"s_nop\", \"\"()
  ret void
}"),
        ("-mcpu=gfx1100 -mtriple=amdgcn-amd-amdhsa -global-isel", 125, "define amdgpu_vs i32 @f(i32 inreg %a) {
  %x = add i32 %a, 1
  ret i32 %x
}"),
        ("-mcpu=gfx900 -amdgpu-ir-lower-kernel-arguments=0", 125, "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) byref(i32) %in) {
  %x = load i32, ptr addrspace(6) %in
  store i32 %x, ptr addrspace(1) %out
  ret void
}"),
        ("-mcpu=gfx900", 125, "define <2 x ptr addrspace(7)> @f() {
  %p = getelementptr i8, <2 x ptr addrspace(7)> zeroinitializer, i32 5
  ret <2 x ptr addrspace(7)> %p
}"),
        // Where the stack ends is the compiler's business, and only what was saved can be restored.
        ("-mcpu=gfx1030", 125, "define ptr addrspace(5) @f() {
  %end = call ptr addrspace(5) @llvm.stacksave.p5()
  ret ptr addrspace(5) %end
}
define void @g() {
  call void @llvm.stackrestore.p5(ptr addrspace(5) null)
  ret void
}"),
        // A callee's limit on the workgroup binds its kernel too.
        ("-mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa", 0, "define amdgpu_kernel void @k() {
  call void @f()
  ret void
}
define void @f() noinline \"amdgpu-flat-work-group-size\"=\"1,256\" {
  call void asm sideeffect \"\", \"~{v250}\"()
  ret void
}"),
        // A store outside an alloca may hit a saved register, and one to a constant address needs no stack.
        ("-mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa", 125, "declare void @elsewhere()
define void @f() {
  %cells = alloca [16 x i32], addrspace(5)
  %past = getelementptr i32, ptr addrspace(5) %cells, i32 16
  store volatile i32 0, ptr addrspace(5) %past
  call void @elsewhere()
  ret void
}
define amdgpu_kernel void @k(i1 %rare) {
  br i1 %rare, label %stray, label %end
stray:
  store volatile i32 0, ptr addrspace(5) null
  br label %end
end:
  ret void
}"),
        ("-mcpu=gfx942", 125, "define <2 x i16> @f(ptr addrspace(3) %p, <2 x i16> %x) {
  %old = call <2 x i16> @llvm.amdgcn.ds.fadd.v2bf16(ptr addrspace(3) %p, <2 x i16> %x)
  ret <2 x i16> %old
}"),
        ("-mcpu=gfx1100", 125, "define i32 @f() {
  %x = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 70000)
  ret i32 %x
}"),
        ("-mcpu=gfx1010 -mattr=-wavefrontsize32,+wavefrontsize64", 125, "define i1 @narrow(i32 %a) \"target-features\"=\"+wavefrontsize32\" {
  %c = icmp eq i32 %a, 1
  ret i1 %c
}
define i1 @wide(i32 %a) \"target-features\"=\"+wavefrontsize64\" {
  %c = icmp eq i32 %a, 1
  ret i1 %c
}"),
        ("-mcpu=gfx1010", 125, "define amdgpu_cs float @wide(float %a) \"target-features\"=\"+wavefrontsize64\" {
  %c = fcmp ogt float %a, 0.25
  %x = select i1 %c, float %a, float 2.0
  ret float %x
}
define amdgpu_vs float @narrow(float %a) \"target-features\"=\"+wavefrontsize32\" {
  %c = fcmp ogt float %a, 0.25
  %x = select i1 %c, float %a, float 2.0
  ret float %x
}"),
        // `s0x` takes its highest bit that is set as the sign.
        ("-mcpu=gfx942", 0, "define i64 @f(i64 %a) {\n  %x = add i64 %a, s0xf0\n  ret i64 %x\n}"),
        ("-mcpu=gfx1100", 125, "define amdgpu_gs void @f() {
  call void @llvm.amdgcn.s.sendmsg(i32 3, i32 0)
  ret void
}"),
        ("-mcpu=gfx900", 125, "define amdgpu_ps ptr addrspace(8) @f(ptr addrspace(3) inreg %p) {
  %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p3(ptr addrspace(3) %p, i16 0, i64 8, i32 0)
  ret ptr addrspace(8) %r
}"),
        ("-mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa", 0, "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %queue = call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  %unknown = load volatile i8, ptr addrspace(4) %queue
  store i32 1, ptr addrspace(1) %out
  ret void
}"),
        // Only what `stacksave` gave may be restored.
        ("-mcpu=gfx1030 -mtriple=amdgcn-amd-amdhsa", 125, "define void @f() {
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %moved = getelementptr i32, ptr addrspace(5) %saved, i32 9
  call void @llvm.stackrestore.p5(ptr addrspace(5) %moved)
  ret void
}"),
        // A kernel with no arguments of any kind has no segment for them.
        ("-mcpu=gfx908 -mtriple=amdgcn-amd-amdhsa", 0, "define amdgpu_kernel void @k() \"amdgpu-no-implicitarg-ptr\" {
  %segment = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %address = ptrtoint ptr addrspace(4) %segment to i64
  store i64 %address, ptr addrspace(1) null
  ret void
}"),
        // An alloca that moves to LDS finds its place from the workgroup's size, which lies before the arguments.
        ("-mcpu=gfx1030 -disable-promote-alloca-to-vector", 0, "define amdgpu_kernel void @k(ptr addrspace(1) %out) \"amdgpu-flat-work-group-size\"=\"64,64\" \"amdgpu-waves-per-eu\"=\"1,2\" {
  %cells = alloca [4 x i32], addrspace(5)
  store <4 x i32> <i32 5, i32 6, i32 7, i32 8>, ptr addrspace(5) %cells, align 4
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %lane, 3
  %cell = getelementptr inbounds i32, ptr addrspace(5) %cells, i32 %index
  %value = load i32, ptr addrspace(5) %cell
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %mine
  ret void
}"),
        ("-mcpu=gfx942 -amdgcn-skip-cache-invalidations", 125, "define i32 @f(ptr addrspace(1) %flag) {
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  ret i32 %seen
}"),
        // A lane that a function kills is not there for its caller.
        ("-mcpu=gfx90a", 0, "define void @f(ptr addrspace(1) %out, i1 %stays) {
  call void @llvm.amdgcn.kill(i1 %stays)
  store i32 1, ptr addrspace(1) %out
  ret void
}"),
        ("-mcpu=gfx900", 125, "define i32 @f() {\n  %x = call i32 asm \"\", \"={a1}\"()\n  ret i32 %x\n}"),
        // Whole-quad mode starts before the branch, in lanes that a partial EXEC gives no argument.
        ("-mcpu=gfx90a", 0, "define amdgpu_ps float @f(i1 %skips, float %a) {
entry:
  br i1 %skips, label %end, label %work
work:
  %b = fadd float %a, 1.0
  %quad = call float @llvm.amdgcn.wqm.f32(float %b)
  br label %end
end:
  %x = phi float [ %a, %entry ], [ %quad, %work ]
  call void @llvm.amdgcn.kill(i1 true)
  ret float %x
}"),
        // No input makes a pointer to LDS.
        ("-mcpu=gfx942", 125, "@cells = addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %address) {
  store i32 1, ptr addrspace(3) @cells
  %is_round = icmp eq i32 %address, 2097152
  br i1 %is_round, label %read, label %end
read:
  %forged = inttoptr i32 %address to ptr addrspace(3)
  %x = load i32, ptr addrspace(3) %forged
  store i32 %x, ptr addrspace(1) %out
  br label %end
end:
  ret void
}"),
        ("-mcpu=gfx1200", 0, "define float @f(float %a) \"amdgpu-dx10-clamp\"=\"false\" {
  %low = call float @llvm.maximumnum.f32(float %a, float 0.0)
  %x = call float @llvm.minimumnum.f32(float %low, float 1.0)
  ret float %x
}"),
        ("-mcpu=gfx900", 0, "define ptr addrspace(8) @f(ptr addrspace(8) %r) {
  %x = call ptr addrspace(8) @llvm.ptrmask.p8.i48(ptr addrspace(8) %r, i48 -8)
  ret ptr addrspace(8) %x
}"),
        ("-mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa", 125, "define amdgpu_kernel void @k() !reqd_work_group_size !0 {
  call void asm sideeffect \"\", \"~{v31}\"()
  ret void
}
!0 = !{i32 64, i32 64, i32 1}"),
        // With no special SGPR to count, the object's last block holds two more numbered ones.
        ("-mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa -mattr=-xnack", 0, "define amdgpu_kernel void @k() \"amdgpu-no-flat-scratch-init\" {
  call void asm sideeffect \"s_mov_b32 s23, 0\", \"~{s23}\"()
  ret void
}"),
        // A long branch backwards.
        ("-mcpu=gfx1250 -amdgpu-s-branch-bits=4 -amdgpu-long-branch-factor=0", 0, "define i32 @f(i32 %a) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %y, %loop ]
  %y = udiv i32 1000, %x
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 2
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %y
}"),
        ("-mcpu=tahiti", 125, "define amdgpu_kernel void @k(ptr addrspace(1) %out) \"target-cpu\"=\"tahiti\" {
  ret void
}
define amdgpu_kernel void @other(ptr addrspace(1) %out) \"target-cpu\"=\"fiji\" {
  store i32 1, ptr addrspace(1) %out
  ret void
}"),
        // PAL's assembly states a shader's wave size only in its metadata.
        ("-mcpu=gfx1030 -mtriple=amdgcn--amdpal", 0, "define amdgpu_cs i64 @f(i32 %a) \"target-features\"=\"+wavefrontsize64\" {
  %c = icmp ugt i32 %a, 4
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  ret i64 %all
}"),
        // The guides do not say what a misaligned buffer atomic does.
        ("-mcpu=gfx1030", 125, "define amdgpu_ps void @f(ptr addrspace(8) inreg %buffer) {
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 1, ptr addrspace(8) %buffer, i32 2, i32 0, i32 0)
  ret void
}"),
        // Nor does AMDGPUUsage say what becomes of a size that a descriptor cannot hold.
        ("-mcpu=gfx1250", 0, "define amdgpu_ps ptr addrspace(8) @f(ptr inreg %base, i64 inreg %size) {
  %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p0(ptr %base, i16 0, i64 %size, i32 0)
  ret ptr addrspace(8) %r
}"),
    ];
    for (options, status, ir) in rows {
        assert_status(&format!("-march=amdgcn {options}"), ir, status, "");
    }
}

#[test]
fn a_refusal_is_excused_only_by_what_the_program_holds() {
    let scratch = Scratch::new();
    let refusing = scratch.fake_compiler("echo 'error: unsupported libcall legalization' >&2; exit 1");
    let verdict = |body| wavecheck(&format!("check {} --compiler {refusing}", scratch.kernel(body)));
    verdict("%y = add i32 %x, 1").expect(1, &["rejected"]);
    verdict("%wide = uitofp i32 %x to fp128\n%y = fptosi fp128 %wide to i32")
        .expect(125, &["only a library"]);
}

#[test]
fn a_failure_that_only_the_runnable_form_of_a_test_has_is_no_finding() {
    let scratch = Scratch::new();
    let file = scratch.write(
        "test.ll",
        "define amdgpu_kernel void @k() {\n  store volatile i32 1, ptr addrspace(1) poison\n  ret void\n}",
    );
    let verdict = |word: &str| {
        let script = format!(
            "ir=$(cat); case $ir in *{word}*) echo 'error: no registers' >&2; exit 1;; esac; printf %s \"$ir\" | llc-22 \"$@\""
        );
        wavecheck(&format!("check {file} --mcpu gfx900 --compiler {}", scratch.fake_compiler(&script)))
    };
    if has_tools(&["llc-22"]) {
        verdict("null").expect(125, &["undefined behaviour"]);
        verdict("volatile").expect(1, &["rejected"]);
    }
}

#[test]
fn a_shortage_of_registers_that_an_option_causes_is_no_finding() {
    let ir = "define void @f() {\n  %x = call <16 x i32> asm sideeffect \"\", \"=v\"()\n  call { i32, i32, i32 } asm sideeffect \"\", \"=v,=v,=v\"()\n  ret void\n}";
    assert_status("-mcpu=gfx900 -stress-regalloc=2", ir, 125, "only a few registers");
}
