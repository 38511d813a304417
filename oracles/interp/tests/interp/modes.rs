//! Writes to the MODE register.

use crate::kernel;

const SET_ROUNDING: &str = "call void @llvm.set.rounding(i32 0)";
const SUM: &str = "%x = uitofp i32 %zero to float\n%f = fadd float %x, 3.0\n%r = bitcast float %f to i32";

#[test]
fn a_change_of_rounding_opens_atomic_sums_but_not_other_atomics() {
    let is_open = |before: &str, update: &str| {
        let text = format!("{before}\natomicrmw {update} monotonic\n%r = add i32 0, 0");
        kernel(&text).threads(1).buffer(1)[0].1 != 0
    };
    let float = |op: &str| format!("{op} ptr addrspace(1) %mem, float 3.0");
    assert!(is_open(SET_ROUNDING, &float("fadd")) && is_open(SET_ROUNDING, &float("fsub")));
    assert!(!is_open("", &float("fadd")));
    assert!(!is_open(SET_ROUNDING, &float("fmax")) && !is_open(SET_ROUNDING, &float("xchg")));
}

#[test]
fn a_change_of_denormal_mode_opens_only_what_denormals_decide() {
    // The fields are bits 4 and 5 of MODE, for `float`, and bits 6 and 7, for the other formats.
    let [single, others] =
        [2305, 2433].map(|field| format!("call void @llvm.amdgcn.s.setreg(i32 {field}, i32 0)"));
    let compare = "%b = or i32 %zero, 1\n%x = bitcast i32 %b to float
                   %c = fcmp ogt float %x, 0.0\n%r = zext i1 %c to i32";
    kernel(&format!("{single}\n{compare}")).leaves_open(1);
    kernel(&format!("{others}\n{compare}")).gives(|_| 1);
    kernel(&format!("{single}\n{SUM}")).gives(|_| 3f32.to_bits());
}

#[test]
fn only_a_write_that_the_kernel_can_reach_counts() {
    let open = |call: &str| {
        let text = format!(
            "{call}\n{SUM}
             --- @table = addrspace(1) constant [1 x ptr] [ptr @outer]
             define void @outer() {{\ncall void @inner()\nret void\n}}
             define void @inner() {{\n{SET_ROUNDING}\nret void\n}}"
        );
        kernel(&text).buffer(0)[0].1
    };
    assert_eq!(open(""), 0);
    assert_eq!(open("call void @outer()"), u32::MAX);
    assert_eq!(open("%target = load ptr, ptr addrspace(1) @table\ncall void %target()"), u32::MAX);
}
