//! Poison, and the bits that the IR leaves open.

use crate::{Kernel, kernel};

const ALL: u32 = u32::MAX;
const SIGN: u32 = 1 << 31;

/// The bits of a float that `instructions` compute as `%f`, from `%one`, which is 1.0.
fn float_result(instructions: &str) -> String {
    format!(
        "%bits = or i32 %zero, 1065353216\n%one = bitcast i32 %bits to float\n{instructions}\n%r = bitcast float %f to i32"
    )
}

#[test]
fn a_broken_promise_gives_poison_in_just_those_lanes() {
    type LaneSet = fn(usize) -> bool;
    let cases: [(&str, LaneSet); 10] = [
        ("%r = add nsw i32 %tid, 2147483640", |lane| lane > 7),
        ("%r = sub nuw i32 5, %tid", |lane| lane > 5),
        ("%r = mul nsw i32 %tid, 268435456", |lane| lane > 7),
        ("%r = shl nuw i32 3, %tid", |lane| lane > 30),
        ("%r = lshr exact i32 %tid, 2", |lane| lane % 4 != 0),
        ("%r = udiv exact i32 %tid, 3", |lane| lane % 3 != 0),
        ("%r = or disjoint i32 %tid, 8", |lane| lane & 8 != 0),
        ("%t = trunc i32 %tid to i6\n%r = zext nneg i6 %t to i32", |lane| lane > 31),
        ("%d = sub i32 %tid, 9\n%c = icmp samesign ult i32 %d, 3\n%r = zext i1 %c to i32", |lane| lane < 9),
        ("%r = call range(i32 0, 40) i32 @llvm.amdgcn.workitem.id.x()", |lane| lane >= 40),
    ];
    for (text, is_poison) in cases {
        for (lane, (_, open)) in kernel(text).buffer(0).into_iter().enumerate() {
            assert_eq!(open, if is_poison(lane) { ALL } else { 0 }, "lane {lane} of {text}");
        }
    }
}

#[test]
fn poison_passes_masks_but_not_select_or_freeze() {
    kernel("%r = and i32 poison, 255").leaves_open(ALL);
    kernel("%f = freeze i32 poison\n%r = and i32 %f, 255").leaves_open(255);
    kernel("%c = icmp eq i32 %zero, 0\n%r = select i1 %c, i32 %tid, i32 poison").gives(|lane| lane);
    kernel("%v = insertelement <2 x i16> poison, i16 1, i32 0\n%r = bitcast <2 x i16> %v to i32")
        .leaves_open(ALL);
}

#[test]
fn open_bits_spread_no_further_than_they_must() {
    let open = "%u = or i32 undef, %zero\n%x = and i32 %u, 65280\n";
    let cases = [
        ("%r = add i32 %x, 1", !0xff),
        ("%r = lshr i32 %x, 12", 0xf),
        ("%r = call i32 @llvm.bswap(i32 %x)", 0xff_0000),
        ("%c = icmp ult i32 %x, 65536\n%r = zext i1 %c to i32", 0),
        ("%c = icmp ult i32 %x, 300\n%r = select i1 %c, i32 4, i32 6", 2),
        ("%s = shl i32 1, %x\n%r = and i32 %s, 1", ALL),
    ];
    cases.iter().for_each(|(text, bits)| kernel(&format!("{open}{text}")).leaves_open(*bits));
}

#[test]
fn floats_leave_open_what_a_compiler_may_choose() {
    let cases = [
        ("%f = fdiv float %one, 3.0", 0),
        ("%f = frem afn float %one, 3.0", ALL),
        ("%z = fsub float %one, %one\n%f = fdiv float %z, %z", SIGN | 0x3f_ffff),
        ("%f = fadd float %one, 0x7FF0000020000000", SIGN | 0x7f_ffff),
        ("%f = fsub nsz float %one, %one", SIGN),
        ("%f = fadd ninf float %one, 0x7FF0000000000000", ALL),
        ("%z = fsub float %one, %one\n%f = call float @llvm.minnum(float %z, float -0.0)", SIGN),
        ("%z = fsub float %one, %one\n%f = call float @llvm.minimum(float %z, float -0.0)", 0),
        ("%f = call float @llvm.fmuladd(float %one, float 3.0, float 4.0)", 0),
    ];
    cases.iter().for_each(|(text, bits)| kernel(&float_result(text)).leaves_open(*bits));
}

#[test]
fn contraction_leaves_open_only_results_that_it_changes() {
    // The square of 1 + 2^-12 needs 25 bits.
    let square = |flag: &str, addend: &str| {
        let text = format!(
            "%x = fadd float %one, 0x3F30000000000000\n%p = fmul {flag} float %x, %x\n%f = fsub {flag} float %p, {addend}"
        );
        kernel(&float_result(&text)).buffer(0)[0].1
    };
    assert_eq!([square("", "1.0"), square("contract", "0.0")], [0, 0]);
    assert_ne!(square("contract", "1.0"), 0);
}

#[test]
fn two_contracted_products_of_halves_may_round_as_a_dot_product() {
    let open = |body: &str| {
        let text = format!("%h = fptrunc float %one to half\n%x = fpext half %h to float\n{body}");
        kernel(&float_result(&text)).buffer(0)[0].1
    };
    for (flag, expected) in [("", 0), ("contract", ALL)] {
        let sums = format!(
            "%p = fmul {flag} float %x, %x\n%s = fadd {flag} float %p, %one\n%f = fadd {flag} float %s, %p"
        );
        let fma = |addend| format!("call {flag} float @llvm.fma.f32(float %x, float %x, float {addend})");
        assert_eq!(open(&sums), expected);
        assert_eq!(open(&format!("%s = {}\n%f = {}", fma("%one"), fma("%s"))), expected);
        assert_eq!(open(&format!("%f = {}", fma("%one"))), 0);
    }
}

#[test]
fn a_nan_stays_a_nan_whatever_its_payload() {
    for nan in ["0x7FF8000000000000", "0x7FF0000020000000"] {
        let text = format!(
            "%nan = fadd float %one, {nan}
             %signed = call float @llvm.copysign(float %nan, float %one)
             %twice = fmul float %signed, 2.0
             %is.nan = fcmp uno float %twice, %twice
             %f = select i1 %is.nan, float 2.0, float %twice"
        );
        kernel(&float_result(&text)).gives(|_| 2f32.to_bits());
    }
}

#[test]
fn denormals_are_open_only_where_they_may_be_flushed() {
    let text = float_result("%f = fmul float %one, 0x37D0000000000000");
    kernel(&text).gives(|_| 0x8_0000);
    Kernel { attributes: r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, ..kernel(&text) }
        .leaves_open(SIGN | 0xf_ffff);
}

#[test]
fn a_change_of_mode_opens_the_results_that_it_could_change() {
    let set = |field: u32, text: &str| {
        float_result(&format!("call void @llvm.amdgcn.s.setreg(i32 {field}, i32 1)\n{text}"))
    };
    let overflow =
        "%big = fmul float %one, 1.0e6\n%h = fptrunc float %big to half\n%f = fpext half %h to float";
    kernel(&set(2049, "%f = fadd float %one, 1.0")).leaves_open(ALL);
    kernel(&set(1473, "%f = fadd float %one, 1.0")).leaves_open(0);
    kernel(&set(1473, overflow)).leaves_open(ALL);
    kernel(&float_result(overflow)).leaves_open(0);
}

#[test]
fn division_and_promises_of_definedness_can_be_undefined() {
    kernel("%r = udiv i32 7, %tid").is_undefined("divisor");
    kernel("%m = sub i32 %zero, 1\n%r = srem i32 -2147483648, %m").is_undefined("overflows");
    kernel("%m = sub i32 %zero, 1\n%r = sdiv i32 %tid, %m").gives(u32::wrapping_neg);
    kernel("%f = freeze i32 poison\n%r = udiv i32 7, %f").guesses("divisor");
    kernel("%r = load i32, ptr addrspace(1) %mem, !range !{i32 1, i32 5}, !noundef !{}")
        .is_undefined("noundef");
    kernel("%r = load i32, ptr addrspace(1) %mem, !range !{i32 -1, i32 5}, !noundef !{}").gives(|_| 0);
    kernel("%c = icmp ult i32 %tid, 63\ncall void @llvm.assume(i1 %c)\n%r = add i32 0, 0")
        .is_undefined("assume");
}
