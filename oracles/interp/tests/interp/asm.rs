//! Inline asm and pins.

use wavecheck_isa::probe::{Probe, ProbeFile};

use crate::{Kernel, kernel};

#[test]
fn a_comment_keeps_ties_and_defines_nothing_else() {
    kernel(r#"%r = call i32 asm "; note", "=v,0"(i32 %tid)"#).gives(|lane| lane);
    kernel(r#"%r = call i32 asm "", "=v,v"(i32 %tid)"#).leaves_open(u32::MAX);
}

#[test]
fn a_probe_hashes_its_inputs() {
    let comment = "; wavecheck.probe.1 7, out v32 $0, in v32 $1, in s16 $2";
    let probe = Probe::parse(comment).unwrap().unwrap();
    let call = |input: &str| format!(r#"%r = call i32 asm "{comment}", "=v,v,s"(i32 {input}, i16 -1)"#);
    let digest =
        |lane| probe.digest(ProbeFile::Vgpr, |operand, _| [if operand == 1 { lane } else { 0xffff }])[0];
    kernel(&call("%tid")).gives(|lane| Probe::output(digest(lane), 0, 0));
    kernel(&call("undef")).leaves_open(u32::MAX);
}

#[test]
fn real_instructions_run_on_registers_and_memory() {
    kernel(r#"%r = call i32 asm "v_add3_u32 $0, $1, $2, $3", "=v,v,s,n"(i32 %tid, i32 1000, i32 -2)"#)
        .gives(|lane| lane + 998);
    let text = r#"%own = getelementptr i32, ptr addrspace(3) @lds, i32 %tid
        store i32 %tid, ptr addrspace(3) %own
        %r = call i32 asm "ds_read_b32 $0, $1\0As_waitcnt lgkmcnt(0)", "=v,v,~{memory}"(ptr addrspace(3) %own)
        --- @lds = addrspace(3) global [64 x i32] poison"#;
    kernel(text).gives(|lane| lane);
}

#[test]
fn an_lds_address_can_reach_a_body_as_an_integer() {
    let reading = |address: &str, body: &str| {
        format!(
            r#"%own = getelementptr i32, ptr addrspace(3) @lds, i32 %tid
            store i32 %tid, ptr addrspace(3) %own
            %flat = addrspacecast ptr addrspace(3) @lds to ptr
            %wide = ptrtoint ptr %flat to i64
            %base = trunc i64 %wide to i32
            %offset = shl i32 %tid, 2
            %address = {address}
            %r = call i32 asm "{body}", "=&v,v,~{{memory}}"(i32 %address)
            --- @lds = addrspace(3) global [64 x i32] poison"#
        )
    };
    let (sum, read) = ("add nuw i32 %base, %offset", r"ds_read_b32 $0, $1\0As_waitcnt lgkmcnt(0)");
    kernel(&reading(sum, read)).gives(|lane| lane);
    kernel(&reading("or disjoint i32 %offset, %base", read)).gives(|lane| lane);
    // Where the variable lies decides what these give.
    kernel(&reading(sum, &format!(r"{read}\0Av_add_u32 $0, $0, $1"))).leaves_open(u32::MAX);
    kernel(&reading(sum, r"ds_write_b32 $1, $1\0Av_mov_b32 $0, 0")).is_undefined("inline asm");
    kernel(&reading("mul i32 %base, 1", read)).is_undefined("inline asm");
}

#[test]
fn a_body_must_keep_to_its_constraints() {
    let twice = |constraints: &str| {
        format!(r#"%r = call i32 asm "v_mov_b32 $0, $1\0Av_add_u32 $0, $0, $1", "{constraints}"(i32 %tid)"#)
    };
    kernel(&twice("=&v,v")).gives(|lane| 2 * lane);
    kernel(&twice("=v,v")).guesses("early-clobber");
    kernel(r#"%r = call i32 asm "s_not_b32 $0, $1", "=s,s,~{scc}"(i32 %zero)"#).gives(|_| u32::MAX);
    kernel(r#"%r = call i32 asm "s_not_b32 $0, $1", "=s,s"(i32 %zero)"#)
        .guesses("neither an output nor a clobber");
    kernel(r#"%r = call i32 asm "s_mov_b64 exec, 1", "=v"()"#).is_undefined("EXEC");
}

#[test]
fn a_clobber_must_be_within_the_budget() {
    let clobber = kernel(r#"%r = call i32 asm "", "=v,0,~{v200}"(i32 %tid)"#);
    clobber.is_undefined("budget");
    Kernel { attributes: r#""amdgpu-flat-work-group-size"="64,64""#, ..clobber }.gives(|lane| lane);
}

#[test]
fn a_clobber_past_the_budget_counts_in_code_that_does_not_run() {
    let clobber = kernel(
        r#"%never = icmp eq i32 %tid, 1000
           br i1 %never, label %skipped, label %join
         skipped:
           call void asm "", "~{v200}"()
           br label %join
         join:
           %r = add i32 %tid, 0"#,
    );
    clobber.is_undefined("budget");
    Kernel { attributes: r#""amdgpu-flat-work-group-size"="64,64""#, ..clobber }.gives(|lane| lane);
}

#[test]
fn a_pin_is_the_identity_and_is_recorded() {
    let pinned = kernel("%r = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %tid, i32 8)");
    pinned.gives(|lane| lane);
    let mut trace = wavecheck_launch::PinTrace::default();
    trace.record(0, 0, u64::MAX, &Vec::from_iter(0..64), 0);
    assert_eq!(pinned.run().unwrap().expected.pins, trace);
}
