//! Fast-math flags and attributes: each leaves open what it lets a compiler change, and no more.

use crate::{Kernel, kernel};

/// 1 + 2^-12. Its square needs 25 bits, and it is no `half`.
const LONG: f32 = 1.0 + 1.0 / 4096.0;

/// Whether any bit of `float %f` is open, where `body` computes it from `float %x`.
fn is_open_with(attributes: &str, x: f32, body: &str) -> bool {
    let text = format!(
        "%x.bits = or i32 %zero, {}\n%x = bitcast i32 %x.bits to float\n{body}\n%r = bitcast float %f to i32
         --- define float @same(float %x) {{\nret float %x\n}}
         define float @one(float %x) {{\nret float 1.0\n}}",
        x.to_bits()
    );
    Kernel { attributes, ..kernel(&text).threads(1) }.buffer(0)[0].1 != 0
}

fn is_open(x: f32, body: &str) -> bool {
    is_open_with("", x, body)
}

/// Ways from `%p` to `%q` that a compiler can see through.
const ROUTES: [&str; 15] = [
    "%n = fneg float %p\n%q = fneg float %n",
    "%n = fsub float -0.0, %p\n%q = fmul float %n, -1.0",
    "%n = fadd float %p, -0.0\n%q = fdiv float %n, 1.0",
    "%w = fpext float %p to double\n%q = fptrunc double %w to float",
    "%q = freeze float %p",
    "%v = insertelement <2 x float> poison, float %p, i32 0
     %w = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> zeroinitializer
     %q = extractelement <2 x float> %w, i32 1",
    "%v = insertelement <2 x float> poison, float %p, i32 0\n%q = extractelement <2 x float> %v, i32 %zero",
    "%c = icmp eq i32 %zero, 0\n%q = select i1 %c, float %p, float 5.0",
    "br label %next\nnext:\n%q = phi float [%p, %entry]",
    "br label %next\nnext:\n%q = fmul float %p, 1.0",
    "%q = call float @same(float %p)",
    "%q = call float @llvm.fabs(float %p)",
    "%a = alloca float, addrspace(5)\nstore float %p, ptr addrspace(5) %a\n%q = load float, ptr addrspace(5) %a",
    "store float %p, ptr addrspace(1) %mem\n%q = load float, ptr addrspace(1) %mem",
    "%i = bitcast float %p to i32\n%j = and i32 %i, 2147483647\n%q = bitcast i32 %j to float",
];

#[test]
fn a_product_may_be_fused_with_a_sum_by_any_route() {
    for route in ROUTES {
        let body = |on_product, on_sum| {
            format!("%p = fmul {on_product} float %x, %x\n{route}\n%f = fsub {on_sum} float %q, 1.0")
        };
        assert!(is_open(LONG, &body("contract", "contract")), "{route}");
        assert!(!is_open(1.5, &body("contract", "contract")), "{route}");
        assert!(!is_open(LONG, &body("contract", "")) && !is_open(LONG, &body("", "contract")), "{route}");
    }
}

#[test]
fn a_root_may_be_fused_with_a_division_by_any_route() {
    for route in ROUTES {
        let body = |flag| {
            format!("%p = call {flag} float @llvm.sqrt(float %x)\n{route}\n%f = fdiv contract float 1.0, %q")
        };
        assert!(is_open(3.0, &body("contract")) && !is_open(3.0, &body("")), "{route}");
    }
}

#[test]
fn a_product_that_escapes_opens_no_other_result() {
    let stored = "%p = fmul contract float %x, %x\nstore float %p, ptr addrspace(1) %mem";
    let bodies = [
        "%f = load float, ptr addrspace(1) %mem",
        "%q = load volatile float, ptr addrspace(1) %mem\n%f = fsub contract float %q, 1.0",
        "%q = call float @same(float %x)\n%f = fsub contract float %q, 1.0",
        "%q = call float @llvm.arithmetic.fence(float %p)\n%f = fsub contract float %q, 1.0",
        "%q = call float @llvm.maxnum(float %p, float 0.0)\n%f = fsub contract float %q, 1.0",
    ];
    for body in bodies {
        assert!(!is_open(LONG, &format!("{stored}\n{body}")), "{body}");
    }
}

#[test]
fn a_product_of_the_last_iteration_may_be_fused() {
    let body = "br label %loop
        loop:
          %again = phi i1 [true, %entry], [false, %loop]
          %last = phi float [5.0, %entry], [%p, %loop]
          %f = fsub contract float %last, 1.0
          %p = fmul contract float %x, %x
          br i1 %again, label %loop, label %done
        done:";
    assert!(is_open(LONG, body) && !is_open(1.5, body));
}

#[test]
fn each_rewrite_needs_its_flags_and_a_value_that_it_changes() {
    let cast_pair = "%h = fptrunc FLAGS float %x to half\n%f = fpext FLAGS half %h to float";
    // Just above the midpoint of two halves, by less than a `float` can tell.
    let near_tie = "%w = fpext float %x to double\n%d = fadd double %w, 0x3D70000000000000";
    let tie = 1.0 + 1.0 / 2048.0;
    let square = "%p = fmul FLAGS float %x, %x";
    // The flags, a value on which they matter, and the instructions.
    let cases = [
        ("fast", LONG, cast_pair.to_owned()),
        ("contract nnan ninf", LONG, cast_pair.to_owned()),
        (
            "fast",
            LONG,
            "%h = fptrunc FLAGS float %x to half\nstore half %h, ptr addrspace(1) %mem
             %l = load half, ptr addrspace(1) %mem\n%f = fpext FLAGS half %l to float"
                .to_owned(),
        ),
        (
            "afn",
            tie,
            format!("{near_tie}\n%h = fptrunc FLAGS double %d to half\n%f = fpext half %h to float"),
        ),
        (
            "contract",
            tie,
            format!(
                "{near_tie}\n%s = fptrunc FLAGS double %d to float\n%h = fptrunc FLAGS float %s to half
                 %f = fpext half %h to float"
            ),
        ),
        (
            "contract",
            LONG,
            format!("{square}\n%f = call FLAGS float @llvm.fma(float %p, float 1.0, float -1.0)"),
        ),
        (
            "contract",
            LONG,
            format!(
                "{square}\n%v = insertelement <1 x float> poison, float %p, i32 0
                 %f = call FLAGS float @llvm.vector.reduce.fadd(float -1.0, <1 x float> %v)"
            ),
        ),
        (
            "contract",
            LONG,
            format!("{square}\n%f = call FLAGS float @llvm.fmuladd(float 2.0, float -0.5, float %p)"),
        ),
        ("contract", f32::MAX, "%p = fadd FLAGS float %x, %x\n%f = fsub FLAGS float %p, %x".to_owned()),
        (
            "contract ninf",
            1.0 / 16777216.0,
            "%s = fadd FLAGS float %x, 1.0\n%f = fmul FLAGS float %s, 3.0".to_owned(),
        ),
        ("contract", 1e-30, format!("{square}\n%f = fsub FLAGS float 0.0, %p")),
        (
            "contract",
            f32::MAX,
            "%p = call FLAGS float @llvm.ldexp(float %x, i32 1)\n%f = fsub FLAGS float %p, %x".to_owned(),
        ),
        ("contract", LONG, cast_pair.replace("fpext", "fpext ninf")),
        ("nnan", f32::NAN, "%f = call FLAGS float @one(float %x)".to_owned()),
        ("ninf", f32::INFINITY, "%f = call FLAGS float @llvm.amdgcn.readfirstlane(float %x)".to_owned()),
    ];
    for (flags, x, body) in cases {
        assert!(is_open(x, &body.replace("FLAGS", flags)), "{body}");
        assert!(!is_open(x, &body.replace("FLAGS", "")), "{body}");
        assert!(!is_open(1.5, &body.replace("FLAGS", flags)), "{body}");
    }
    assert!(!is_open(LONG, &cast_pair.replace("FLAGS", "contract")));
}

#[test]
fn afn_opens_only_the_functions_that_may_be_approximated() {
    assert!(is_open(1.5, "%f = call afn float @llvm.fma(float %x, float %x, float %x)"));
    assert!(!is_open(1.5, "%f = call afn float @llvm.floor(float %x)"));
}

#[test]
fn a_function_attribute_acts_as_flags_on_every_instruction() {
    let is_nan = "%c = call i1 @llvm.is.fpclass(float %x, i32 3)\n%f = select i1 %c, float 1.0, float 2.0";
    let cases = [
        ("unsafe-fp-math", "true", 1.5, "%f = fdiv float %x, 3.0"),
        ("approx-func-fp-math", "true", 1.5, "%f = call float @llvm.sqrt(float %x)"),
        ("no-nans-fp-math", "true", f32::NAN, "%f = call float @llvm.minnum(float %x, float 1.0)"),
        ("no-nans-fp-math", "true", f32::NAN, is_nan),
        ("no-infs-fp-math", "true", f32::INFINITY, "%f = fadd float %x, 1.0"),
        ("no-signed-zeros-fp-math", "true", -0.5, "%i = fptosi float %x to i32\n%f = sitofp i32 %i to float"),
        ("no-signed-zeros-fp-math", "true", 0.0, "br label %next\nnext:\n%f = phi float [%x, %entry]"),
        ("denormal-fp-math", "preserve-sign", 1e-40, "%f = fadd float %x, %x"),
        ("denormal-fp-math-f32", "positive-zero,ieee", 1e-40, "%f = fadd float %x, %x"),
    ];
    for (key, value, x, body) in cases {
        assert!(is_open_with(&format!(r#""{key}"="{value}""#), x, body), "{key}: {body}");
        assert!(!is_open_with(&format!(r#""{key}"="false""#), x, body), "{key}: {body}");
    }
}
