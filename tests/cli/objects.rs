//! Code objects, offload bundles and bitcode.

use std::fs;

use wavecheck_testkit::has_tools;

use crate::support::{Outcome, wavecheck};
use crate::{Scratch, has_libllvm};

/// A kernel with a call, a table of constants, a variable, LDS and a loop.
const BUSY: &str = "
@table = internal addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
@shared = internal addrspace(3) global [64 x i32] poison
@last = protected addrspace(1) global [64 x i32] zeroinitializer
define internal i32 @scaled(i32 %x) noinline {
  %i = and i32 %x, 3
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %factor = load i32, ptr addrspace(4) %at
  %y = mul i32 %x, %factor
  ret i32 %y
}
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store volatile i32 %x, ptr addrspace(3) %slot
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %loop]
  %old = load volatile i32, ptr addrspace(3) %slot
  %y = call i32 @scaled(i32 %old)
  store volatile i32 %y, ptr addrspace(3) %slot
  %next = add i32 %n, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  %kept = getelementptr i32, ptr addrspace(1) @last, i32 %id
  store i32 %x, ptr addrspace(1) %kept
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}
";

fn is_equipped() -> bool {
    has_tools(&["llc-22", "llvm-mc-22", "ld.lld-22"]) && has_libllvm()
}

impl Scratch {
    /// Compiles `NAME.ll` to `NAME.s`, which it also returns.
    pub fn compile_with_llc(&self, name: &str, cpu: &str) -> String {
        self.shell(&format!("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} {name}.ll -o {name}.s"))
            .expect(0, &[]);
        self.read(&format!("{name}.s"))
    }

    /// Assembles and links the text, as `NAME.o` and `NAME.hsaco`. Returns the paths of both.
    pub fn link(&self, name: &str, cpu: &str, assembly: &str) -> [String; 2] {
        self.write("to-link.s", assembly);
        self.shell(&format!(
            "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={cpu} -filetype=obj to-link.s -o {name}.o
            ld.lld-22 -shared {name}.o -o {name}.hsaco; rm to-link.s"
        ))
        .expect(0, &[]);
        ["o", "hsaco"].map(|extension| self.path(&format!("{name}.{extension}")))
    }
}

#[test]
fn an_object_runs_with_its_relocations_before_and_after_linking() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    let ir = scratch.write("busy.ll", BUSY);
    for cpu in ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let assembly = scratch.compile_with_llc("busy", cpu);
        for object in scratch.link("busy", cpu, &assembly) {
            wavecheck(&format!("verify {object}")).expect(0, &["clean", cpu]);
            wavecheck(&format!("check {ir} --asm {object}")).expect(0, &["clean"]);
        }
        // The table lies in another section than the code.
        let [object, _] = scratch.link("busy", cpu, &assembly.replace(".long\t11", ".long\t12"));
        wavecheck(&format!("check {ir} --asm {object}")).expect(1, &["wrong-code"]);
    }
}

#[test]
fn a_finding_in_an_object_has_its_symbol_and_offset() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    let ir = scratch.kernel("%y = xor i32 %x, 5");
    let assembly = scratch.compile_with_llc("kernel", "gfx942");
    let [_, right] = scratch.link("right", "gfx942", &assembly);
    wavecheck(&format!("run {right}")).expect(0, &["clean"]);

    let [_, wrong] = scratch.link("wrong", "gfx942", &assembly.replace("v_xor_b32", "v_or_b32"));
    let outcome = wavecheck(&format!("check {ir} --asm {wrong} --json")).expect(1, &["wrong-code"]);
    assert!(outcome.json()["findings"][0]["places"][0].as_str().unwrap().starts_with("k+0x"));

    let [_, early] = scratch.link("early", "gfx942", &assembly.replace("s_waitcnt vmcnt(0)", "s_nop 0"));
    wavecheck(&format!("verify {early}")).expect(1, &["sync", "k+0x"]);

    let few_registers = assembly.replace("v_xor_b32_e32 v1", "v_mov_b32 v40, 0\nv_xor_b32_e32 v1");
    let [_, past] = scratch.link("past", "gfx942", &few_registers);
    wavecheck(&format!("verify {past}")).expect(1, &["resource", "v40"]);
}

#[test]
fn a_bundle_is_judged_for_each_of_its_targets_or_for_one() {
    if !has_tools(&["clang-22", "ld.lld-22", "clang-offload-bundler-22"]) || !has_libllvm() {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("k.hip", "__attribute__((global)) void k(int *p) { *p = 7; }");
    for compression in ["--no-offload-compress", "--offload-compress"] {
        let targets = "--offload-arch=gfx942 --offload-arch=gfx1100 --offload-device-only";
        scratch
            .shell(&format!("clang-22 -x hip {targets} {compression} -nogpulib -nogpuinc -O2 k.hip -o k.co"))
            .expect(0, &[]);
        let bundle = scratch.path("k.co");
        wavecheck(&format!("verify {bundle}")).expect(0, &["gfx942", "gfx1100"]);
        wavecheck(&format!("run {bundle}")).expect(2, &["gfx1100, gfx942", "--mcpu"]);
        wavecheck(&format!("run {bundle} --mcpu gfx1100")).expect(0, &["00000007"]);
        wavecheck(&format!("verify {bundle} --mcpu gfx950")).expect(2, &["none for gfx950"]);
    }
}

#[test]
fn a_damaged_object_is_never_a_panic_and_never_printed() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    scratch.kernel("%y = xor i32 %x, 5");
    scratch.link("kernel", "gfx942", &scratch.compile_with_llc("kernel", "gfx942"));
    let bytes = fs::read(scratch.0.path().join("kernel.hsaco")).unwrap();
    let verify = |bytes: &[u8]| wavecheck(&format!("verify {}", scratch.write("bad.hsaco", bytes)));
    for length in [4, 20, 64, bytes.len() / 2, bytes.len() - 1] {
        verify(&bytes[..length]).expect(2, &["cannot read", "bad.hsaco"]);
    }
    // The table of sections is at the end.
    for at in (16..64).step_by(6).chain((bytes.len() - 640..bytes.len()).step_by(28)) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 0xff;
        let Outcome { status, stdout, stderr } = verify(&bytes);
        assert!([0, 1, 2, 125].contains(&status) && !stderr.contains("panic"), "byte {at}: {stderr}");
        assert!(!stdout.contains('\0') && !stderr.contains('\0'));
    }
    wavecheck("verify /bin/sh").expect(2, &["cannot read /bin/sh"]);
}

#[test]
fn a_fault_of_the_printer_is_told_from_one_in_the_code() {
    if !is_equipped() {
        return;
    }
    let blame = "the object is right, so the printer is at fault";
    for fault in ["f64-literal-printed-as-inline-integer", "swizzle-rotate-printed-without-mask"] {
        wavecheck(&format!("check reports/llvm/{fault}/reduced.ll --compiler llc-22")).expect(1, &[blame]);
    }
    let outcome = wavecheck(&format!("check {} --compiler llc-22", crate::SDWA_BUG)).expect(1, &[]);
    assert!(!outcome.stdout.contains(blame));
}

#[test]
fn an_object_that_is_not_what_was_printed_is_judged_too() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    let ir = scratch.kernel("%y = xor i32 %x, 5");
    let encoder = |sed: &str| {
        let script = format!(
            "case \"$*\" in *-filetype=obj*) sed '{sed}' | llc-22 \"$@\";; *) exec llc-22 \"$@\";; esac"
        );
        wavecheck(&format!("check {ir} --json --compiler {}", scratch.script("llc", &script)))
    };
    let outcome = encoder("s/= xor/= or/").expect(1, &["v_xor_b32", "v_or_b32", "k+0x"]);
    assert_eq!(outcome.findings("rule"), ["object-differs"]);
    // Other instructions that do the same are no fault.
    encoder("s/%y = xor i32 %x, 5/%z = xor i32 %x, 4 %w = call i32 asm \"\", \"=v,0\"(i32 %z) %y = xor i32 %w, 1/")
        .expect(0, &["clean"]);
}

#[test]
fn bitcode_is_read_like_its_text() {
    if !has_tools(&["llc-22", "llvm-as-22"]) || !has_libllvm() {
        return;
    }
    let scratch = Scratch::new();
    scratch.kernel("%y = xor i32 %x, 5");
    let wrong = scratch.write("wrong.s", scratch.compile_with_llc("kernel", "gfx942").replace("_xor", "_or"));
    scratch.shell("llvm-as-22 kernel.ll; head -c 100 kernel.bc > short.bc").expect(0, &[]);
    let [bitcode, short] = ["kernel.bc", "short.bc"].map(|name| scratch.path(name));
    wavecheck(&format!("check {bitcode} --mcpu gfx942 --compiler llc-22")).expect(0, &["clean"]);
    wavecheck(&format!("check {bitcode} --asm {wrong}")).expect(1, &["wrong-code"]);
    wavecheck(&format!("check {short} --mcpu gfx942")).expect(2, &["short.bc"]);
}

#[test]
fn a_tensor_copy_is_decoded_whatever_its_unused_fields_hold() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    scratch.kernel("%y = xor i32 %x, 5");
    let copy = ".long 0xd0310000, 0, 0x7c7c4440\n".repeat(3) + "s_endpgm";
    let assembly = scratch.compile_with_llc("kernel", "gfx1250").replace("s_endpgm", &copy);
    let [object, _] = scratch.link("kernel", "gfx1250", &assembly);
    // No instruction has written its descriptor.
    wavecheck(&format!("verify {object}")).expect(1, &["tensor_load_to_lds", "s64"]);
}

#[test]
fn other_spellings_of_the_same_instruction_are_no_difference() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    // A difference in a function with a probe would be inconclusive.
    let ir = scratch.kernel(
        r#"call void asm sideeffect "; wavecheck.probe.1 7, in v32 $0", "v"(i32 %x)
  call void asm sideeffect "s_waitcnt_depctr 0", ""()
  call void @llvm.amdgcn.s.barrier()
  %pair = bitcast i32 %x to <2 x i16>
  %swapped = shufflevector <2 x i16> %pair, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %quotient = udiv <2 x i16> %swapped, <i16 3, i16 256>
  %y = bitcast <2 x i16> %quotient to i32"#,
    );
    for target in ["gfx1010", "gfx1100 --mattr +real-true16", "gfx1201"] {
        wavecheck(&format!("check {ir} --compiler llc-22 --mcpu {target}")).expect(0, &["clean"]);
    }
}
