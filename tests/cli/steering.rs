//! Launches that are aimed at the compiled code's comparisons and carries.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::wavecheck;

/// Stores `%y`, which `body` computes from two numbers that all lanes share.
fn uniform_kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b) {{
  {body}
  store i32 %y, ptr addrspace(1) %out
  ret void
}}
"
    )
}

/// Has an `llc` put an instruction before each `s_add_i32` that changes its first source at one value only.
fn wrong_at_one_value(scratch: &Scratch) -> String {
    scratch.altered_llc(
        r"s/s_add_i32 (s[0-9]+), (s[0-9]+)/s_cmp_eq_u32 \2, 0x1234567\n s_cselect_b32 \2, 5, \2\n&/",
    )
}

#[test]
fn a_constant_that_only_the_code_has_is_tried() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write("k.ll", uniform_kernel("%y = add i32 %a, %b"));
    let (check, wrong) = (format!("{file} --mcpu gfx942 --compiler"), wrong_at_one_value(&scratch));
    wavecheck(&format!("check {check} llc-22")).expect(0, &["clean"]);
    wavecheck(&format!("check {check} {wrong}")).expect(1, &["wrong-code"]);

    // The reproducer holds the launch, and a baseline is run on it too.
    let reduced = scratch.path("reduced.ll");
    wavecheck(&format!("reduce {check} {wrong} -o {reduced}")).expect(0, &[]);
    assert!(scratch.read("reduced.ll").contains(r#""launches""#));
    wavecheck(&format!("check {reduced} --compiler {wrong}")).expect(1, &["wrong-code"]);
    wavecheck(&format!("check {check} {wrong} --baseline llc-22")).expect(1, &["wrong-code"]);
}

#[test]
fn two_values_are_brought_to_either_side_of_their_comparison() {
    let (scratch, ir) = (
        Scratch::new(),
        uniform_kernel(
            "%m = mul i32 %b, 2654435761\n%h = or i32 %m, 65536\n%c = icmp ult i32 %a, %h\n%y = select i1 %c, i32 7, i32 9",
        ),
    );
    let [right, wrong] = scratch.right_and_wrong(&ir, ("s_cmp_lt_u32", "s_cmp_le_u32"), "");
    right.expect(0, &["clean"]);
    wrong.expect(1, &["wrong-code"]);
}
