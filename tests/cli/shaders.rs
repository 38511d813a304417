//! Shaders, the other conventions and OSes, and the features that go with them.

use wavecheck_testkit::{has_tools, pipe};

use crate::Scratch;
use crate::support::wavecheck;

/// Asserts that a program is clean on `llc-22`, and is wrong code once its assembly has `new` for `old`.
#[track_caller]
pub fn assert_judged(options: &str, ir: &str, (old, new): (&str, &str)) {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write("test.ll", format!("; RUN: llc {options} < %s\n{ir}"));
    let assembly = pipe("llc-22", &Vec::from_iter(options.split(' ')), ir).unwrap();
    assert!(assembly.contains(old), "no `{old}` in:\n{assembly}");
    wavecheck(&format!("check {file} --compiler llc-22")).expect(0, &["clean"]);
    let faulty = scratch.altered_llc(&format!("s/{old}/{new}/"));
    wavecheck(&format!("check {file} --compiler {faulty}")).expect(1, &["wrong-code"]);
}

pub const XOR: (&str, &str) = ("_xor_b32", "_and_b32");

#[test]
fn a_shader_takes_and_returns_values_in_both_files_on_each_os() {
    let ir = "define amdgpu_vs { float, i32 } @f(i32 inreg %a, i32 %b, i32 inreg %c) {
  %cell = alloca i32, addrspace(5)
  store volatile i32 %b, ptr addrspace(5) %cell
  %back = load volatile i32, ptr addrspace(5) %cell
  %x = xor i32 %a, %back
  %f = bitcast i32 %x to float
  %first = insertvalue { float, i32 } poison, float %f, 0
  %both = insertvalue { float, i32 } %first, i32 %c, 1
  ret { float, i32 } %both
}";
    for triple in ["amdgcn--", "amdgcn--amdpal", "amdgcn-mesa-mesa3d"] {
        for cpu in ["gfx900", "gfx1030", "gfx1200"] {
            assert_judged(&format!("-mtriple={triple} -mcpu={cpu}"), ir, XOR);
        }
    }
}

#[test]
fn a_pixel_shader_gets_no_register_for_an_input_that_passes_remove() {
    let ir = "define amdgpu_ps float @f(half inreg %h, i32 %unused, i32 %dead, i32 %a, i32 %b) {
  %nothing = add i32 %dead, 1
  %x = xor i32 %a, %b
  %f = bitcast i32 %x to float
  %wide = fpext half %h to float
  %signed = call float @llvm.copysign.f32(float %f, float %wide)
  ret float %signed
}";
    assert_judged("-mtriple=amdgcn--amdpal -mcpu=gfx1100", ir, XOR);
}

#[test]
fn kills_and_exports_are_compared() {
    let ir = "define amdgpu_ps void @f(float %alpha, float %red) {
  %keep = fcmp ogt float %alpha, 0.5
  call void @llvm.amdgcn.kill(i1 %keep)
  %twice = fadd float %red, %red
  call void @llvm.amdgcn.exp.f32(i32 1, i32 9, float %twice, float poison, float poison, float %alpha, i1 true, i1 true)
  ret void
}";
    for fault in
        [("mrt1", "mrt2"), ("v_cmp_nlt", "v_cmp_nle_f32 vcc_lo, 1.0, v0 ;"), ("v_add_f32", "v_mul_f32")]
    {
        assert_judged("-mtriple=amdgcn-- -mcpu=gfx1030", ir, fault);
    }
}

#[test]
fn a_kernel_runs_as_it_was_compiled_for_each_os() {
    let ir = "define amdgpu_kernel void @k(i8 %small, ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %cell = alloca i32, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %cell
  %back = load volatile i32, ptr addrspace(5) %cell
  %y = xor i32 %back, %id
  %to = getelementptr [1024 x i32], ptr addrspace(1) %out, i32 %group, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}";
    for triple in ["amdgcn--", "amdgcn--amdpal", "amdgcn-mesa-mesa3d"] {
        for cpu in ["gfx906", "gfx1010", "gfx1102"] {
            assert_judged(&format!("-mtriple={triple} -mcpu={cpu}"), ir, XOR);
        }
    }
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx942", ir, ("0x34", "0x2c"));
}

#[test]
fn graphics_functions_and_whole_wave_ones_are_called() {
    let gfx = "define amdgpu_gfx i32 @f(i1 %c, i32 inreg %a, i32 %b) {
  %x = xor i32 %a, %b
  %y = select i1 %c, i32 %x, i32 7
  ret i32 %y
}";
    let whole = "define amdgpu_gfx_whole_wave i32 @f(i1 %active, i32 %a) {
  %own = select i1 %active, i32 %a, i32 5
  %next = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %own, i32 177, i32 15, i32 15, i1 false)
  %x = xor i32 %own, %next
  ret i32 %x
}";
    assert_judged("-mtriple=amdgcn--amdpal -mcpu=gfx900", gfx, XOR);
    assert_judged("-mtriple=amdgcn--amdpal -mcpu=gfx1200", whole, (", 5,", ", 6,"));
}

#[test]
fn whole_wave_mode_gives_inactive_lanes_their_value() {
    let ir = "define amdgpu_cs float @f(i32 %a) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %a, i32 42)
  %next = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %all, %next
  %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  %f = bitcast i32 %own to float
  ret float %f
}";
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx1100", ir, (", 42,", ", 43,"));
}

#[test]
fn resources_and_fat_pointers_among_the_arguments_get_buffers() {
    let fat = |convention: &str| {
        format!(
            "define {convention} void @f(ptr addrspace(7) %p, i32 %x) {{
  %at = getelementptr i32, ptr addrspace(7) %p, i32 3
  %old = load i32, ptr addrspace(7) %p
  %new = xor i32 %old, %x
  store i32 %new, ptr addrspace(7) %at
  ret void
}}"
        )
    };
    let indexed = "define amdgpu_ps float @f(<4 x i32> inreg %buffer, i32 %index, i32 %offset) {
  %old = call i32 @llvm.amdgcn.struct.buffer.atomic.add.i32(i32 3, <4 x i32> %buffer, i32 %index, i32 %offset, i32 0, i32 0)
  ret float 1.0
}";
    for cpu in ["gfx900", "gfx1030", "gfx1100", "gfx1250"] {
        let options = format!("-mtriple=amdgcn-- -mcpu={cpu}");
        assert_judged(&options, &fat("amdgpu_kernel"), XOR);
        assert_judged(&options, &fat("ccc"), XOR);
        assert_judged(&options, indexed, ("atomic_add", "atomic_sub"));
    }
}

#[test]
fn asm_comments_make_and_consume_values() {
    let ir = r#"define void @f() {
  %a = call i32 asm "; def $0", "=v"()
  %b = call <2 x i32> asm "; def $0", "=s"()
  %high = extractelement <2 x i32> %b, i32 1
  %x = xor i32 %a, %high
  call void asm sideeffect "; use $0", "v"(i32 %x)
  ret void
}"#;
    assert_judged("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a", ir, XOR);
}

#[test]
fn constrained_floats_and_convergence_tokens_run() {
    let ir = r#"define float @f(float %a, float %b) convergent strictfp {
  %token = call token @llvm.experimental.convergence.entry()
  %first = call float @llvm.amdgcn.readfirstlane.f32(float %a) [ "convergencectrl"(token %token) ]
  %x = call float @llvm.experimental.constrained.fmul.f32(float %first, float %b, metadata !"round.tonearest", metadata !"fpexcept.strict")
  ret float %x
}"#;
    assert_judged("-mtriple=amdgcn-- -mcpu=gfx1030", ir, ("v_mul_f32", "v_add_f32"));
}

#[test]
fn an_access_must_be_aligned_only_outside_unaligned_mode() {
    let ir = "define i32 @f(ptr addrspace(1) align 4 %p) {
  %at = getelementptr i8, ptr addrspace(1) %p, i32 1
  %x = load i8, ptr addrspace(1) %at
  %y = zext i8 %x to i32
  ret i32 %y
}";
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let widened = scratch.altered_llc(
            "s/global_load_ubyte(.*)/global_load_dword\\1\\ns_waitcnt vmcnt(0)\\nv_and_b32 v0, 255, v0/",
        );
        let check = format!("check {} --mcpu gfx900 --compiler {widened}", scratch.write("f.ll", ir));
        wavecheck(&check).expect(0, &["clean"]);
        wavecheck(&format!("{check} --mattr=-unaligned-access-mode")).expect(1, &["is not aligned"]);
    }
}

#[test]
fn what_cannot_be_run_is_compiled_and_then_inconclusive() {
    let body = "define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 {\n store i32 1, ptr addrspace(1) %p\n ret void\n}\n";
    let other = "define void @g(ptr addrspace(1) %p) #1 {\n store i32 1, ptr addrspace(1) %p\n ret void\n}\n";
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let check = |options: &str, ir: &str, compiler: &str| {
        let file = scratch.write("k.ll", format!("; RUN: llc {options} < %s\n{ir}"));
        wavecheck(&format!("check {file} --compiler {compiler}"))
    };
    let plain = format!("{body}attributes #0 = {{ nounwind }}");
    let crashing = scratch.fake_compiler("case \"$(cat)\" in *@k*) kill -SEGV $$;; esac");
    for options in ["-mtriple=amdgcn -mcpu=tonga", "-mtriple=amdgcn", "-mtriple=r600 -mcpu=redwood"] {
        check(options, &plain, "llc-22").expect(125, &["inconclusive"]);
        check(options, &plain, &crashing).expect(1, &["crash"]);
    }
    check("-mcpu=gfx900 -stop-after=finalize-isel", &plain, &crashing).expect(125, &["-stop-after"]);
    check("-mcpu=gfx900", &format!("; XFAIL: *\n{plain}"), &crashing).expect(0, &["expects"]);
    let mixed = |first: &str, second: &str| {
        format!("{body}{other}attributes #0 = {{ {first} }}\nattributes #1 = {{ {second} }}")
    };
    let cpus = mixed(r#""target-cpu"="gfx1030""#, r#""target-cpu"="gfx1010""#);
    check("-mtriple=amdgcn--", &cpus, "llc-22").expect(125, &["@g is compiled for gfx1010"]);
    let waves = mixed(r#""target-features"="+wavefrontsize64""#, r#""target-features"="+wavefrontsize32""#);
    check("-mtriple=amdgcn-- -mcpu=gfx1030", &waves, "llc-22").expect(125, &["is compiled for wave"]);
}

#[test]
fn the_lds_of_a_shaders_callee_is_the_drivers_to_allocate() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let ir = "; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1100
@lds = internal addrspace(3) global i32 poison
define amdgpu_gfx i32 @callee() noinline {
  store volatile i32 7, ptr addrspace(3) @lds
  %y = load volatile i32, ptr addrspace(3) @lds
  ret i32 %y
}
define amdgpu_cs void @main(ptr addrspace(1) inreg %out) {
  %y = call amdgpu_gfx i32 @callee()
  store i32 %y, ptr addrspace(1) %out
  ret void
}";
    let scratch = Scratch::new();
    wavecheck(&format!("check {} --compiler llc-22", scratch.write("test.ll", ir)))
        .expect(125, &["a function that a shader calls (IR line 4)"]);
}
