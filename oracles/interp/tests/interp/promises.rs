//! Attributes and metadata that the program itself breaks. Each is tried broken and kept.

use wavecheck_isa::Target;

use crate::{Kernel, kernel};

/// `text` has undefined behaviour with `broken` in place of its `$`, and none with `kept`.
#[track_caller]
fn check(text: &str, [broken, kept]: [&str; 2], words: &str) {
    let [broken, kept] = [broken, kept].map(|it| text.replace('$', it));
    kernel(&broken).threads(1).is_undefined(words);
    kernel(&kept).threads(1).buffer(0);
}

#[test]
fn a_denied_input_counts_in_code_that_does_not_run() {
    let text = "%never = icmp eq i32 %tid, 1000
                br i1 %never, label %skipped, label %join
              skipped:
                call void @f()
                br label %join
              join:
                %r = add i32 %tid, 0
                --- define void @f() { %p = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
                                       ret void }";
    Kernel { attributes: r#""amdgpu-no-dispatch-ptr""#, ..kernel(text) }
        .is_undefined("amdgpu-no-dispatch-ptr");
    Kernel { attributes: r#""amdgpu-no-queue-ptr""#, ..kernel(text) }.gives(|lane| lane);
    let at_call = text.replace("call void @f()", "call void @f() $");
    check(&at_call, [r#""amdgpu-no-dispatch-ptr""#, ""], "amdgpu-no-dispatch-ptr");
}

#[test]
fn only_a_kernel_always_has_the_first_ids() {
    let attributes = r#""amdgpu-no-workitem-id-x" "amdgpu-no-workgroup-id-x""#;
    Kernel { attributes, ..kernel("%r = add i32 %tid, 0") }.gives(|lane| lane);
    let text = "%r = call i32 @f() --- define i32 @f() $ { %x = call i32 @llvm.amdgcn.workitem.id.x()
                                                           ret i32 %x }";
    check(text, [attributes, ""], "amdgpu-no-workitem-id-x");
}

#[test]
fn flat_scratch_agprs_and_hidden_arguments_must_be_asked_for() {
    let text = "%a = alloca i32, addrspace(5)
                %flat = addrspacecast ptr addrspace(5) %a to ptr
                %r = add i32 0, 0";
    let casts = Kernel { attributes: r#""amdgpu-no-flat-scratch-init""#, ..kernel(text) };
    casts.gives(|_| 0);
    Kernel { target: Target::GFX90A, ..casts }.is_undefined("flat-scratch-init");

    let text = r#"%r = call i32 @f() --- define i32 @f() { %x = call i32 asm "", "=a,0"(i32 0)
                                                           ret i32 %x }"#;
    Kernel { attributes: r#""amdgpu-agpr-alloc"="0""#, ..kernel(text) }.is_undefined("AGPRs");
    Kernel { attributes: r#""amdgpu-agpr-alloc"="4""#, ..kernel(text) }.gives(|_| 0);

    let heap = kernel(
        "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
         %p = getelementptr i8, ptr addrspace(4) %hidden, i32 96
         %r = load i32, ptr addrspace(4) %p",
    );
    heap.leaves_open(0);
    Kernel { attributes: r#""amdgpu-no-heap-ptr""#, ..heap }.leaves_open(u32::MAX);
}

#[test]
fn a_grid_must_be_one_that_the_kernel_allows() {
    let bounded =
        Kernel { attributes: r#""amdgpu-max-num-workgroups"="2,1,1""#, ..kernel("%r = add i32 0, 0") };
    bounded.groups(2).gives(|_| 0);
    bounded.groups(3).is_undefined("grid");
}

#[test]
fn a_function_returns_as_it_says() {
    let text = "%r = call i32 @f(i32 %tid) --- define i32 @f(i32 returned %x) { %y = add i32 %x, $
                                                                                ret i32 %y }";
    check(text, ["1", "0"], "`returned`");
    let at_call = text.replace("returned ", "").replace("i32 %tid", "i32 returned %tid");
    check(&at_call, ["1", "0"], "`returned`");
    check("%r = call i32 @f() --- define i32 @f() $ { ret i32 0 }", ["noreturn", ""], "noreturn");
    check("%r = call i32 @f() $ --- define i32 @f() { ret i32 0 }", ["noreturn", ""], "noreturn");
    let text = "%r = call i32 @f(i1 $)
                --- define i32 @f(i1 %again) norecurse { br i1 %again, label %more, label %done
                    more: %x = call i32 @f(i1 false)
                          br label %done
                    done: ret i32 0 }";
    check(text, ["true", "false"], "norecurse");
    let text = "%r = call i32 @f() --- define i32 @f() $ { call void @llvm.amdgcn.s.barrier()
                                                           ret i32 0 }";
    check(text, ["nosync", ""], "nosync");
}

/// Calls a function that reads through `%a` and then, by way of another function, writes through `%b`.
fn copy(distance: u32, [a, b, function]: [&str; 3]) -> String {
    format!(
        "%next = getelementptr i32, ptr addrspace(1) %mem, i32 {distance}
         %r = call i32 @copy(ptr addrspace(1) %mem, ptr addrspace(1) %next)
         --- define i32 @copy(ptr addrspace(1) {a} %a, ptr addrspace(1) {b} %b) {function} {{
               %own = alloca i32, addrspace(5)
               store i32 1, ptr addrspace(5) %own
               %x = load i32, ptr addrspace(1) %a
               call void @put(ptr addrspace(1) %b)
               ret i32 %x }}
             define void @put(ptr addrspace(1) %p) {{ store i32 1, ptr addrspace(1) %p
                                                      ret void }}"
    )
}

#[test]
fn a_function_accesses_only_what_it_says() {
    check(&copy(1, ["$", "", ""]), ["writeonly", "readonly"], "does not read");
    check(&copy(1, ["", "$", ""]), ["readonly", "writeonly"], "does not write");
    check(&copy(1, ["", "", "$"]), ["memory(read)", "memory(argmem: readwrite)"], "does not write");
    check(
        &copy(1, ["", "", "$"]),
        ["memory(readwrite, argmem: write)", "memory(readwrite)"],
        "does not read",
    );
    check(&copy(1, ["", "initializes((0, $))", ""]), ["8", "4"], "initializes");
    check(&copy(1, ["$", "", ""]), ["initializes((0, 4))", ""], "does not read");
    let at_call = copy(1, [""; 3]).replace("%next)", "%next) $");
    check(&at_call, ["memory(none)", "memory(argmem: readwrite)"], "does not read");

    let constant =
        "%c = addrspacecast ptr addrspace(1) %mem to ptr addrspace(4)\n%r = load i32, ptr addrspace(4) %c";
    Kernel { attributes: "memory(argmem: write)", ..kernel(constant) }.gives(|_| 0);

    let reads = |text| Kernel { mem_attributes: "writeonly", ..kernel(text).threads(1) };
    reads("%r = load i32, ptr addrspace(1) %mem").is_undefined("writeonly");
    reads("store i32 7, ptr addrspace(1) %mem\n%r = load i32, ptr addrspace(1) %mem").gives(|_| 7);
}

#[test]
fn noalias_is_about_bytes_and_not_objects() {
    for attributes in [["noalias", "", ""], ["", "noalias", ""]] {
        kernel(&copy(0, attributes)).threads(1).is_undefined("noalias");
        kernel(&copy(1, attributes)).threads(1).gives(|_| 0);
    }
    let text = "store i32 1, ptr addrspace(1) %mem, !alias.scope !2
                $
                %r = load i32, ptr addrspace(1) %mem, !noalias !2
                --- !0 = distinct !{!0}
                    !1 = distinct !{!1, !0}
                    !2 = !{!1}";
    check(text, ["", "call void @llvm.experimental.noalias.scope.decl(metadata !2)"], "scopes");
}

#[test]
fn a_pointer_is_what_its_attributes_say() {
    let text = "%p = getelementptr i8, ptr addrspace(1) %mem, i32 1000
                %q = call ptr addrspace(1) @f(ptr addrspace(1) %p)
                %r = load i32, ptr addrspace(1) %q
                --- define ptr addrspace(1) @f(ptr addrspace(1) $ %p) { ret ptr addrspace(1) %p }";
    check(text, ["align 16", "align 8"], "poison");
    check(text, ["dereferenceable(25)", "dereferenceable(24)"], "dereferenceable");
    check(text, ["captures(none)", "captures(ret: address, provenance)"], "capture");
}

#[test]
fn an_access_is_what_its_metadata_says() {
    let (store, load) = ("store i32 1, ptr addrspace(1) $", "%r = load i32, ptr addrspace(1) %mem");
    check(&format!("{store}\n{load}, !amdgpu.noclobber !{{}}"), ["%mem", "%out"], "constant");
    check(&format!("{load}, !invariant.load !{{}}\n{store}"), ["%mem", "%out"], "constant");
    let constant =
        "%c = addrspacecast ptr addrspace(1) %mem to ptr addrspace(4)\n%r = load i32, ptr addrspace(4) %c";
    check(&format!("{store}\n{constant}"), ["%mem", "%out"], "constant");
    let text = "%flat = addrspacecast ptr addrspace(1) %mem to ptr
                %r = atomicrmw add ptr %flat, i32 1 monotonic, !noalias.addrspace !{$}";
    check(text, ["i32 1, i32 2", "i32 5, i32 6"], "noalias.addrspace");
    let uniform = kernel("%r = add i32 %tid, 0, !amdgpu.uniform !{}");
    uniform.is_undefined("amdgpu.uniform");
    uniform.threads(1).gives(|_| 0);
}
