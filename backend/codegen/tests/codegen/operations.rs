//! Each operation on each of its types, with uniform and with divergent operands.

use wavecheck_codegen::{ErrorKind, Options, PinFate};
use wavecheck_isa::{Machine, Target};
use wavecheck_testkit::cases;

use crate::support::{HSA, assert_assembles, assert_clean, compile, kernel, mnemonics};

const INTEGERS: &[&str] =
    &["i1", "i7", "i8", "i16", "i24", "i32", "i48", "i64", "<3 x i8>", "<3 x i16>", "<2 x i64>"];
const WIDE_INTEGERS: &[&str] = &["i65", "i96", "i128"];
const FLOATS: &[&str] = &["half", "bfloat", "float", "double", "<3 x half>", "<2 x bfloat>", "<2 x double>"];
const SCALAR_INTEGERS: &[&str] = &["i1", "i8", "i16", "i24", "i32", "i48", "i64"];
const SCALAR_FLOATS: &[&str] = &["half", "bfloat", "float", "double"];

/// Statements on `%a`, `%b` and `%c` of type `T` that give `%r`. They are run on one machine each in
/// turn, or on as many as `WAVECHECK_TEST_CASES` says.
fn sweep(types: &[&str], result: &str, bodies: impl IntoIterator<Item = String>) {
    let mut machines = Machine::exemplars().collect::<Vec<_>>().into_iter().cycle();
    for body in bodies {
        for (ty, source) in types.iter().flat_map(|ty| [(ty, "%in"), (ty, "%from")]) {
            let load = |(index, name)| {
                // The IR leaves a load open if the type does not fill its bytes and the rest is not zero.
                let value = match bits(ty).is_multiple_of(8) || ty.starts_with('<') {
                    true => format!("%{name} = load T, ptr addrspace(1) %{name}.at"),
                    false => format!(
                        "%{name}.wide = load i128, ptr addrspace(1) %{name}.at\n%{name} = trunc i128 %{name}.wide to T"
                    ),
                };
                format!(
                    "%{name}.at = getelementptr [32 x i8], ptr addrspace(1) {source}, i32 {index}\n{value}\n"
                )
            };
            let loads: String = ["a", "b", "c"].into_iter().enumerate().map(load).collect();
            let ir =
                kernel(&format!("{loads}{body}\nstore {result} %r, ptr addrspace(1) %to")).replace('T', ty);
            let ir = ir.replace("BIS", &bits(ty).to_string()).replace("ONE", &splat(ty, "1"));
            for machine in machines.by_ref().take(cases(1).min(9) as usize) {
                let assembly = assert_clean(&ir, machine);
                if cases(0) > 0 {
                    assert_assembles(&assembly, machine, HSA);
                }
            }
        }
    }
}

fn element(ty: &str) -> &str {
    ty.trim_end_matches('>').rsplit(' ').next().unwrap()
}

fn bits(ty: &str) -> u32 {
    element(ty).trim_start_matches('i').parse().unwrap_or(0)
}

fn splat(ty: &str, value: &str) -> String {
    if ty.starts_with('<') { format!("splat ({} {value})", element(ty)) } else { value.to_owned() }
}

fn each<'a>(names: &'a str, template: &'a str) -> impl Iterator<Item = String> {
    names.split(' ').map(move |name| template.replace("OP", name))
}

#[test]
fn integer_arithmetic() {
    for types in [INTEGERS, WIDE_INTEGERS] {
        sweep(types, "T", each("add sub mul and or xor", "%r = OP T %a, %b"));
        sweep(
            types,
            "T",
            each("smin umax uadd.sat usub.sat sadd.sat ssub.sat", "%r = call T @llvm.OP(T %a, T %b)"),
        );
        sweep(types, "T", each("abs ctlz cttz", "%r = call T @llvm.OP(T %a, i1 false)"));
        sweep(types, "T", each("ctpop bitreverse", "%r = call T @llvm.OP(T %a)"));
    }
    sweep(
        &["i16", "i32", "i48", "i64", "i128", "<2 x i16>"],
        "T",
        each("bswap", "%r = call T @llvm.OP(T %a)"),
    );
}

#[test]
fn shifts() {
    let types = ["i7", "i8", "i16", "i24", "i32", "i48", "i64", "i96", "i128"];
    let amount = "%low = freeze T %b\n%byte = and T %low, 63\n%amount = urem T %byte, BIS\n";
    sweep(&types, "T", each("shl lshr ashr", &format!("{amount}%r = OP T %a, %amount")));
    sweep(&types, "T", each("shl lshr ashr", "%k = sub T BIS, 3\n%r = OP T %a, %k"));
    sweep(INTEGERS, "T", each("fshl fshr", "%r = call T @llvm.OP(T %a, T %b, T %c)"));
    sweep(&["i128"], "T", each("fshl fshr", "%r = call T @llvm.OP(T %a, T %b, T %c)"));
}

#[test]
fn division() {
    let types = &INTEGERS[1..];
    sweep(types, "T", each("udiv urem", "%d = or T %b, ONE\n%r = OP T %a, %d"));
    sweep(types, "T", each("sdiv srem", "%d = or T %b, ONE\n%odd = or T %a, ONE\n%r = OP T %odd, %d"));
    let shortened = "%k = and T %c, 31\n%short = lshr T %b, %k\n%d = or T %short, 1\n%r = OP T %a, %d";
    sweep(&["i32", "i64"], "T", each("udiv urem", shortened));
    for divisor in ["3", "16", "1000000007", "-7"] {
        sweep(&["i32", "i64"], "T", each("udiv urem sdiv srem", &format!("%r = OP T %a, {divisor}")));
    }
}

#[test]
fn comparisons() {
    let types = [SCALAR_INTEGERS, WIDE_INTEGERS].concat();
    sweep(&types, "i1", each("eq ne ugt uge ult ule sgt sge slt sle", "%r = icmp OP T %a, %b"));
    sweep(&types, "i8", each("scmp ucmp", "%r = call i8 @llvm.OP(T %a, T %b)"));
    let predicates = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    sweep(SCALAR_FLOATS, "i1", each(predicates, "%r = fcmp OP T %a, %b"));
    sweep(SCALAR_FLOATS, "i1", each("3 96 264 660", "%r = call i1 @llvm.is.fpclass(T %a, i32 OP)"));
}

#[test]
fn overflow() {
    let body = "%both = call {T, i1} @llvm.OP.with.overflow(T %a, T %b)
        %wrapped = extractvalue {T, i1} %both, 0
        %overflows = extractvalue {T, i1} %both, 1
        %r = select i1 %overflows, T %c, T %wrapped";
    sweep(SCALAR_INTEGERS, "T", each("uadd sadd usub ssub umul smul", body));
}

#[test]
fn float_arithmetic() {
    sweep(FLOATS, "T", each("fadd fsub fmul fdiv frem", "%r = OP T %a, %b"));
    sweep(
        FLOATS,
        "T",
        each("fabs floor ceil trunc rint round sqrt canonicalize", "%r = call T @llvm.OP(T %a)"),
    );
    sweep(FLOATS, "T", each("copysign minnum maxnum minimum maximum", "%r = call T @llvm.OP(T %a, T %b)"));
    sweep(FLOATS, "T", each("fma", "%r = call T @llvm.OP(T %a, T %b, T %c)"));
    sweep(SCALAR_FLOATS, "T", each("23 0", "%e = ashr i32 %x, OP\n%r = call T @llvm.ldexp(T %a, i32 %e)"));
}

#[test]
fn elementary_functions() {
    sweep(&["half", "bfloat", "float"], "T", each("exp exp10 log log10", "%r = call T @llvm.OP(T %a)"));
    sweep(&["float"], "T", each("sin cos", "%r = call T @llvm.OP(T %a)"));
    for exponent in ["%b", "3.0", "-2.0", "0.5", "0.0", "0x7FF0000000000000"] {
        sweep(&["float"], "T", each(exponent, "%r = call T @llvm.pow(T %a, T OP)"));
    }
}

#[test]
fn reductions_over_a_wave() {
    let body = "%r = call T @llvm.amdgcn.wave.reduce.OP(T %a, i32 0)";
    sweep(&["i32", "i64"], "T", each("add sub and or xor min max umin umax", body));
}

#[test]
fn conversions() {
    for float in SCALAR_FLOATS {
        sweep(SCALAR_INTEGERS, float, each("uitofp sitofp", &format!("%r = OP T %a to {float}")));
    }
    for int in ["i8", "i32", "i48", "i64"] {
        sweep(SCALAR_FLOATS, int, each("fptoui fptosi", &format!("%r = OP T %a to {int}")));
        sweep(SCALAR_FLOATS, int, each("fptoui fptosi", &format!("%r = call {int} @llvm.OP.sat(T %a)")));
    }
    for narrow in ["half", "bfloat"] {
        sweep(&["float", "double"], narrow, each(narrow, "%r = fptrunc T %a to OP"));
        sweep(&[narrow], "double", each("double", "%r = fpext T %a to OP"));
    }
}

#[test]
fn vectors() {
    let vectors = ["<8 x i1>", "<5 x i8>", "<3 x i16>", "<3 x i32>", "<3 x i64>"];
    for vector in vectors {
        let scalar = element(vector);
        let reductions = format!("%r = call {scalar} @llvm.vector.reduce.OP(T %a)");
        sweep(&[vector], scalar, each("add mul and or xor smax umin", &reductions));
        let moved = format!(
            "%i = urem i32 OP, 3\n%j = sub i32 2, %i\n%e = extractelement T %a, i32 %i\n%r = insertelement T %b, {scalar} %e, i32 %j"
        );
        sweep(&[vector], "T", each("%x %n", &moved));
    }
    sweep(
        &["<4 x float>"],
        "float",
        each("fadd fmul", "%r = call float @llvm.vector.reduce.OP(float 1.0, T %a)"),
    );
    sweep(&["<4 x half>"], "half", each("fmaximum fminimum", "%r = call half @llvm.vector.reduce.OP(T %a)"));
}

/// The product is halfway between two bfloats, and the addend is too small for a double to keep.
#[test]
fn a_bfloat_fma_rounds_once() {
    let body = "%zero = and i32 %id, 4096\n%z = trunc i32 %zero to i16\n%bits = or i16 %z, 16320
        %a = bitcast i16 %bits to bfloat
        %r = call bfloat @llvm.fma(bfloat %a, bfloat 0xR3F81, bfloat 0xR8100)
        store bfloat %r, ptr addrspace(1) %to";
    assert_clean(&kernel(body), Target::GFX90A.into());
}

#[test]
fn uniform_integers_stay_on_the_scalar_unit() {
    let ir = kernel(
        "%a = mul i32 %n, %n\n%b = xor i32 %a, 77\n%c = lshr i32 %b, %n\nstore i32 %c, ptr addrspace(1) %to",
    );
    let code = mnemonics(&ir, Target::GFX942);
    assert!(["s_mul_i32", "s_xor_b32", "s_lshr_b32"].iter().all(|name| code.contains(name)), "{code:?}");
}

#[test]
fn what_cannot_be_compiled_is_named() {
    for (body, cause) in [
        ("%f = sitofp i32 %x to double\n%r = call double @llvm.exp(double %f)", "llvm.exp"),
        ("%r = load fp128, ptr addrspace(1) %from", "fp128"),
        ("%w = load i128, ptr addrspace(1) %from\n%r = udiv i128 %w, %w", "wider than 64 bits"),
        ("%r = call i64 @llvm.readcyclecounter()", "llvm.readcyclecounter"),
        ("%r = call i32 @llvm.amdgcn.permlane64(i32 %x)", "on gfx942"),
        ("%r = load i32, ptr addrspace(2) null", "address space 2"),
    ] {
        let error = compile(&kernel(body), Target::GFX942).unwrap_err();
        assert_eq!((error.kind, error.function.as_deref()), (ErrorKind::Unsupported, Some("k")));
        assert!(error.message.contains(cause) && error.line.is_some_and(|line| line >= 9), "{error}");
    }
}

#[test]
fn a_shader_for_mesa_is_refused() {
    let ir =
        "target triple = \"amdgcn-mesa-mesa3d\"\ndefine amdgpu_cs i32 @f(i32 inreg %a) {\n ret i32 %a\n}";
    assert!(compile(ir, Target::GFX942).unwrap_err().message.contains("Mesa"));
}

#[test]
fn powers_and_logarithms_reach_denormals() {
    let body = "%down = mul i32 %id, 4
        %e = sub i32 103, %down
        %f = sitofp i32 %e to float
        %power = call float @llvm.exp2(float %f)
        %r = call float @llvm.log2(float %power)
        store float %r, ptr addrspace(1) %to";
    let code = mnemonics(&kernel(body), Target::GFX942);
    let count = |name| code.iter().filter(|mnemonic| **mnemonic == name).count();
    assert_eq!(["v_exp_f32", "v_log_f32", "v_ldexp_f32"].map(count), [1, 1, 2]);
}

#[test]
fn a_comparison_can_be_its_own_ballot() {
    sweep(&["i16", "i64"], "i64", each("33 36 39", "%r = call i64 @llvm.amdgcn.icmp(T %a, T %b, i32 OP)"));
}

#[test]
fn a_pin_of_part_of_a_dword_is_declined() {
    let ir = kernel(
        "%short = trunc i32 %x to i16
        %a = call i16 @llvm.amdgcn.pin.vgpr.i16(i16 %short, i32 4)
        %b = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %y, i32 8)
        store i32 %b, ptr addrspace(1) %to
        store i16 %a, ptr addrspace(1) %to",
    );
    let options = Options::new(Target::GFX942.into());
    let output = wavecheck_codegen::compile(&wavecheck_ir::parse(&ir).unwrap(), &options).unwrap();
    let fates: Vec<_> =
        output.pins.iter().map(|pin| (pin.line, matches!(pin.fate, PinFate::Honoured(_)))).collect();
    assert_eq!(fates, [(10, false), (11, true)]);
    assert!(output.assembly.contains("global_store_short"));
}
