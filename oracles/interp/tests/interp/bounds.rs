//! Approximate floats: each has a bound around its true value, wherever it goes.

use wavecheck_interp::Options;

use crate::kernel;

/// A kernel whose body computes `float %f` from `float %x`.
fn text(x: f32, body: &str) -> String {
    format!(
        "%x.bits = or i32 %zero, {}\n%x = bitcast i32 %x.bits to float\n{body}\n%r = bitcast float %f to i32
         --- @lds = addrspace(3) global [64 x <2 x float>] poison",
        x.to_bits()
    )
}

/// Asserts that `%f` has a bound that takes in `value`, and that is narrower than `width` of it.
#[track_caller]
fn is_near(x: f32, body: &str, value: f32, width: f32) {
    let (low, high) = kernel(&text(x, body)).bound(0).unwrap_or_else(|| panic!("no bound in {body}"));
    assert!(low <= value && value <= high && high - low < width * value.abs(), "{low} to {high} in {body}");
}

const EXP: &str = "%e = call float @llvm.exp(float %x)";

#[test]
fn each_approximation_has_a_narrow_bound() {
    let cases = [
        ("call float @llvm.exp10(float %x)", 100.0),
        ("call afn float @llvm.exp10(float %x)", 100.0),
        ("call afn float @llvm.log2(float %x)", 1.0),
        ("call float @llvm.sin(float %x)", 0.909_297_4),
        ("call float @llvm.pow(float -3.0, float %x)", 9.0),
        ("call float @llvm.powi(float %x, i32 -3)", 0.125),
        ("call afn float @llvm.sqrt(float %x)", std::f32::consts::SQRT_2),
        ("call float @llvm.amdgcn.fdiv.fast(float 1.0, float %x)", 0.5),
        ("call float @llvm.amdgcn.wave.reduce.fadd(float %x, i32 0)", 128.0),
        ("fdiv arcp float %x, 5.0", 0.4),
        ("fdiv float %x, 5.0, !fpmath !{float 2.5}", 0.4),
        ("fadd reassoc float %x, 5.0", 7.0),
        ("fmul reassoc float %x, 5.0", 10.0),
    ];
    cases.iter().for_each(|(operation, value)| is_near(2.0, &format!("%f = {operation}"), *value, 1e-4));
}

#[test]
fn special_values_and_single_instructions_are_exact() {
    let cases = [
        (f32::NEG_INFINITY, "call float @llvm.exp(float %x)", 0.0),
        (0.0, "call float @llvm.log(float %x)", f32::NEG_INFINITY),
        (0.0, "call float @llvm.pow(float 7.0, float %x)", 1.0),
        (3.0, "call float @llvm.amdgcn.rcp(float %x)", 1.0 / 3.0),
        (f32::NAN, "call float @llvm.amdgcn.fmed3(float 2.0, float 1.0, float %x)", 1.0),
    ];
    for (x, operation, value) in cases {
        kernel(&text(x, &format!("%f = {operation}"))).gives(|_| value.to_bits());
    }
    let signaling = f32::from_bits(0x7f80_0001);
    kernel(&text(signaling, "%f = call float @llvm.canonicalize(float %x)")).leaves_open(0x803f_ffff);
}

#[test]
fn nothing_bounds_a_shortcut_that_may_overflow() {
    for body in
        ["%f = fdiv arcp float %x, %x", "%f = fmul reassoc float %x, 0.5", "%f = fsub reassoc float %x, %x"]
    {
        kernel(&text(3e38, body)).leaves_open(u32::MAX);
    }
}

#[test]
fn a_regrouped_sum_may_lose_a_small_term() {
    let body = "%none = fsub reassoc float %x, %x\n%f = fadd reassoc float %none, 1.0";
    let (low, high) = kernel(&text(1e10, body)).bound(0).unwrap();
    assert!(low <= 0.0 && 1.0 <= high);
}

#[test]
fn a_bound_follows_its_float() {
    let routes = [
        "%n = fneg float %e\n%f = call float @llvm.fabs(float %n)",
        "%m = call float @llvm.maxnum(float %e, float 0.5)\n%f = fdiv float %m, 1.0",
        "%c = fcmp ogt float %e, 2.0\n%f = select i1 %c, float %e, float 0.0",
        "%c = fcmp oeq float %e, %e\n%f = select i1 %c, float %e, float 0.0",
        "%i = bitcast float %e to i32\n%j = call i32 @llvm.amdgcn.ds.bpermute(i32 8, i32 %i)\n%f = bitcast i32 %j to float",
        "%i = bitcast float %e to i32\n%w = zext i32 %i to i64\n%s = shl nuw i64 %w, 32\n%o = or disjoint i64 %s, 5
         %p = getelementptr i64, ptr addrspace(3) @lds, i32 %tid\nstore i64 %o, ptr addrspace(3) %p
         %v = load <2 x float>, ptr addrspace(3) %p\n%f = extractelement <2 x float> %v, i32 1",
        "%d = fpext float %e to double\n%v = bitcast double %d to <2 x i32>\n%b = bitcast <2 x i32> %v to double
         %f = fptrunc double %b to float",
    ];
    for route in routes {
        is_near(1.0, &format!("{EXP}\n{route}"), std::f32::consts::E, 2e-6);
    }
}

#[test]
fn a_bound_goes_through_a_matrix_product() {
    let body = format!(
        "{EXP}\n%d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %e, float 2.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
         %f = extractelement <4 x float> %d, i32 0"
    );
    is_near(1.0, &body, 8.0 * std::f32::consts::E, 1e-4);
    kernel(&text(1.0, &body.replace("float %e", "float undef"))).leaves_open(u32::MAX);
}

#[test]
fn a_matrix_product_stays_in_its_bound_at_the_ends_of_its_inputs() {
    let input = "%e = fmul float %x, 1.0, !fpmath !{float 50000.0}";
    let product = |input: &str| {
        format!("{input}\n%h = fptrunc float %e to half\n%one = insertelement <4 x half> poison, half %h, i32 0
             %a = shufflevector <4 x half> %one, <4 x half> poison, <4 x i32> zeroinitializer
             %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> splat (float -3.0), i32 0, i32 0, i32 0)
             %f = extractelement <4 x float> %d, i32 0")
    };
    let (least, most) = kernel(&text(1.25, &format!("{input}\n%f = fadd float %e, 0.0"))).bound(0).unwrap();
    let (low, high) = kernel(&text(1.25, &product(input))).bound(0).unwrap();
    for end in [least, most] {
        let result = f32::from_bits(kernel(&text(end, &product("%e = fadd float %x, 0.0"))).buffer(0)[0].0);
        assert!(low <= result && result <= high && result != 22.0, "{result} against {low} to {high}");
    }
}

#[test]
fn rounding_to_fewer_bits_can_make_a_result_exact() {
    let in_hardware = "%h = fptrunc float %e to bfloat\n%f = fpext bfloat %h to float";
    let in_software = "%i = bitcast float %e to i32\n%up = add nuw i32 %i, 32768\n%j = and i32 %up, -65536
                       %f = bitcast i32 %j to float";
    for rounding in [in_hardware, in_software] {
        kernel(&text(1.0, &format!("{EXP}\n{rounding}"))).gives(|_| 2.71875f32.to_bits());
    }
}

#[test]
fn a_branch_is_a_guess_only_if_the_bound_straddles_it() {
    let branch = |limit: &str| {
        let body = "br i1 %c, label %yes, label %no\nyes:\nbr label %no\nno:\n%f = fadd float %x, 0.0";
        text(1.0, &format!("%e = call float @llvm.exp2(float %x)\n%c = fcmp ogt float %e, {limit}\n{body}"))
    };
    kernel(&branch("1.5")).gives(|_| 1f32.to_bits());
    kernel(&branch("2.0")).guesses("open");
}

#[test]
fn threads_may_store_different_roundings_of_one_float() {
    let store = |factor: &str| {
        text(
            1.0,
            &format!(
                "%odd = trunc i32 %tid to i1\n%y = select i1 %odd, float {factor}, float 1.0
             %f = call float @llvm.exp(float %y)\nstore float %f, ptr addrspace(1) %mem"
            ),
        )
    };
    let (low, high) = kernel(&store("0x3FF0000040000000")).threads(128).bound(1).unwrap();
    assert!(low < std::f32::consts::E && high > 2.718_283 && high - low < 1e-5);
    kernel(&store("1.5")).is_undefined("race");
}

#[test]
fn many_escaped_products_cost_other_sums_no_more_than_an_ulp() {
    let after_loop = |sum: &str| {
        format!(
            "br label %loop
             loop:
               %last = phi float [%x, %entry], [%product, %loop]
               %product = fmul contract float %last, 0x3FF19999A0000000
               %again = fcmp olt float %product, 1.0e10
               br i1 %again, label %loop, label %done
             done:
               {sum}"
        )
    };
    let term = "%never = icmp ne i32 %zero, 0\n%y = select i1 %never, float %x, float";
    is_near(1.0, &after_loop(&format!("{term} 1.5\n%f = fadd contract float %y, %x")), 2.5, 1e-6);
    let masked = after_loop(&format!("{term} 0xFFF0000000000000\n%f = fsub contract float %y, %product"));
    kernel(&text(1.0, &masked)).gives(|_| f32::NEG_INFINITY.to_bits());
}

#[test]
fn only_a_narrow_bound_counts_as_compared() {
    let compared = |addend: &str| {
        let text = text(1.0, &format!("%e = call float @llvm.exp2(float %x)\n%f = fadd float %e, {addend}"));
        let (program, launch) = kernel(&text).threads(1).prepare().unwrap();
        let bytes = program.explore(&launch, &Options::default()).1.stores[0].bytes;
        (bytes.fixed, bytes.open)
    };
    assert_eq!([compared("1.0"), compared("-2.0")], [(4, 0), (0, 4)]);
}
