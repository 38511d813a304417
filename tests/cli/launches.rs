//! The search for a launch, and launch files that leave things out. In each kernel only a good launch
//! reaches the `xor` with 0x1234, so a change to that constant shows whether one was found.

use crate::Scratch;
use crate::support::wavecheck;

const CHANGE: (&str, &str) = ("0x1234", "0x1235");

/// A kernel that stores if `%go`, which `guard` defines. `%id` is the thread and `%x` its input.
fn guarded(parameters: &str, attributes: &str, guard: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out{parameters}) {attributes} {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
           %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
           %x = load i32, ptr addrspace(1) %from
           {guard}
           br i1 %go, label %work, label %end
         work:
           %y = xor i32 %x, 4660
           store i32 %y, ptr addrspace(1) %to
           br label %end
         end:
           ret void
         }}"
    )
}

#[track_caller]
fn assert_reached(ir: &str, options: &str) {
    let [right, wrong] = Scratch::new().right_and_wrong(ir, CHANGE, options);
    right.expect(0, &["100% compared"]);
    wrong.expect(1, &["wrong-code"]);
}

#[test]
fn arguments_and_contents_come_from_the_constants_that_they_are_compared_with() {
    for (parameters, guard) in [
        (", i32 %n", "%go = icmp sgt i32 %n, 100000"),
        (", i32 %n", "%m = add i32 %n, 7\n%go = icmp eq i32 %m, 31337"),
        (", i32 %n, i64 %m", "%a = icmp eq i32 %n, 77\n%b = icmp ugt i64 %m, 9000\n%go = and i1 %a, %b"),
        (", float %f", "%go = fcmp ogt float %f, 1000.0"),
        ("", "%go = icmp eq i32 %x, 123456789"),
        (
            ", i32 %n",
            "%s = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %n, i32 1)\n%go = extractvalue {i32, i1} %s, 1",
        ),
        ("", "%group = call i32 @llvm.amdgcn.workgroup.id.x()\n%go = icmp eq i32 %group, 1"),
    ] {
        assert_reached(&guarded(parameters, "", guard), "");
    }
}

#[test]
fn the_whole_declared_workgroup_runs() {
    let attributes = "\"amdgpu-flat-work-group-size\"=\"1,256\"";
    assert_reached(&guarded("", attributes, "%go = icmp ugt i32 %id, 250"), "");
}

#[test]
fn block_and_grid_set_the_shape() {
    let guard = "%group = call i32 @llvm.amdgcn.workgroup.id.y()\n%a = icmp eq i32 %group, 40
        %b = icmp eq i32 %id, 99\n%go = and i1 %a, %b";
    let ir = guarded("", "", guard);
    assert_reached(&ir, "--block 100 --grid 1,41");
    let [too_small, _] = Scratch::new().right_and_wrong(&ir, CHANGE, "--block 99 --grid 1,41");
    too_small.expect(125, &["no input reached the store on IR line 14"]);
}

const IN_STRUCT: &str = "define amdgpu_kernel void @k({i32, ptr addrspace(1)} %s, ptr addrspace(3) %lds) {
    %id = call i32 @llvm.amdgcn.workitem.id.x()
    %n = extractvalue {i32, ptr addrspace(1)} %s, 0
    %out = extractvalue {i32, ptr addrspace(1)} %s, 1
    %cell = getelementptr i32, ptr addrspace(3) %lds, i32 %id
    store volatile i32 %n, ptr addrspace(3) %cell
    %x = load volatile i32, ptr addrspace(3) %cell
    %y = xor i32 %x, 4660
    %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
    store i32 %y, ptr addrspace(1) %to
    ret void
}";

#[test]
fn pointers_in_a_struct_and_to_lds_get_memory() {
    assert_reached(IN_STRUCT, "");
}

#[test]
fn a_launch_file_may_generate_buffers_put_them_in_a_struct_and_leave_the_rest_out() {
    let scratch = Scratch::new();
    let launch = |count: u32| {
        let buffer = format!(r#"{{"buffer": {{"type": "i32", "count": {count}}}}}"#);
        let text = format!(r#"{{"block": [64], "args": [{{"struct": [{{"i32": 1}}, {buffer}]}}]}}"#);
        format!("--launch {}", scratch.write("launch.json", text))
    };
    let [right, wrong] = scratch.right_and_wrong(IN_STRUCT, CHANGE, &launch(64));
    right.expect(0, &["100% compared"]);
    wrong.expect(1, &["expected 0x00001235, actual 0x00001234"]);
    let [too_short, _] = scratch.right_and_wrong(IN_STRUCT, CHANGE, &launch(63));
    too_short.expect(125, &["undefined behaviour"]);
}

#[test]
fn one_thread_is_tried_where_lanes_race() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %y = xor i32 %id, 4660
        store i32 %y, ptr addrspace(1) %out
        ret void
    }";
    assert_reached(ir, "");
}

#[test]
fn a_reproducers_header_replays_the_launch_that_was_found() {
    if wavecheck_testkit::has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let file = scratch.write("k.ll", guarded(", i32 %n", "", "%go = icmp eq i32 %n, 31337"));
        let (compiler, reduced) = (scratch.altered_llc("s/0x1234/0x1235/"), scratch.path("reduced.ll"));
        wavecheck(&format!("reduce {file} --mcpu gfx942 --compiler {compiler} -o {reduced}")).expect(0, &[]);
        assert!(scratch.read("reduced.ll").contains("\"launches\""));
        wavecheck(&format!("check {reduced} --compiler {compiler}")).expect(1, &["wrong-code"]);
        wavecheck(&format!("check {reduced} --compiler llc-22")).expect(0, &["100% compared"]);
    }
}

#[test]
fn an_integer_that_does_not_fill_its_byte_gets_zeros_above_it() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
        %x = load i1, ptr addrspace(1) %in
        %y = select i1 %x, i32 4660, i32 9
        store i32 %y, ptr addrspace(1) %out
        ret void
    }";
    assert_reached(ir, "");
}
