//! Inline-asm constraints, and the errors for those that cannot be met.

use wavecheck_codegen::{ErrorKind, Options};
use wavecheck_isa::Target;

use crate::support::{assert_clean_everywhere, compile, compile_with, kernel};

/// The comment that one asm statement becomes.
fn expansion(statement: &str, options: &Options) -> String {
    let assembly = compile_with(&kernel(statement), options).unwrap();
    assembly.lines().find_map(|line| line.trim().strip_prefix("; asm ")).unwrap().to_owned()
}

#[test]
fn bad_constraints_are_named() {
    let cases: [(Target, &str, &str, &str, &str); 14] = [
        (Target::GFX90A, "i64", "={v[1:2]}", "", "`={v[1:2]}` is misaligned"),
        (Target::GFX908, "<4 x i32>", "={s[2:5]}", "", "`={s[2:5]}` is misaligned"),
        (Target::GFX942, "i32", "={v256}", "", "`={v256}` is out of range"),
        (Target::GFX942, "i32", "={s104}", "", "`={s104}` is out of range"),
        (Target::GFX1100, "i32", "=v,~{a0}", "", "`~{a0}` is out of range"),
        (Target::GFX1250, "i32", "={v300}", "", "`={v300}` is out of range"),
        (Target::GFX942, "i32", "=v,I", "i32 65", "`I` is out of range"),
        (Target::GFX1100, "i32", "=a", "", "`=a` is unsatisfiable"),
        (Target::GFX942, "i64", "={v0}", "", "`={v0}` is unsatisfiable"),
        (Target::GFX942, "<13 x i32>", "=v", "", "`=v` is unsatisfiable"),
        (Target::GFX942, "i32", "=v,i", "i32 %x", "`i` is unsatisfiable"),
        (Target::GFX942, "i32", "=&{v3},{v3}", "i32 %x", "`{v3}` is unsatisfiable: it overlaps `=&{v3}`"),
        (
            Target::GFX942,
            "i32",
            "=v,{v3},{v3}",
            "i32 %x, i32 %y",
            "`{v3}` is unsatisfiable: it overlaps `{v3}`",
        ),
        (Target::GFX942, "i32", "=q", "", "`=q` is not a register constraint"),
    ];
    for (target, ty, constraints, args, message) in cases {
        let error = compile(&kernel(&format!("%r = call {ty} asm \"\", \"{constraints}\"({args})")), target)
            .unwrap_err();
        assert_eq!((error.kind, error.line), (ErrorKind::InvalidConstraint, Some(9)), "{error}");
        assert!(error.message.starts_with(message), "{error}");
    }
}

#[test]
fn tuples_need_alignment_only_where_the_target_does() {
    let statement = "%r = call i64 asm \"; asm $0\", \"={v[1:2]}\"()";
    assert_eq!(expansion(statement, &Options::new(Target::GFX908.into())), "v[1:2]");
}

#[test]
fn high_vgprs_can_be_named_on_request() {
    let options = Options { high_vgprs: true, ..Options::new(Target::GFX1250.into()) };
    let ir =
        kernel("%r = call i64 asm \"; asm $0\", \"={v[300:301]}\"()\nstore i64 %r, ptr addrspace(1) %to");
    let ir = ir.replace("i32 %n)", "i32 %n) \"amdgpu-flat-work-group-size\"=\"32,32\"");
    assert!(compile_with(&ir, &options).unwrap().contains("; asm v[300:301]"));
    let error =
        compile_with(&ir, &Options { high_vgprs: true, ..Options::new(Target::GFX942.into()) }).unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidConstraint);
}

#[test]
fn immediates_are_spelled_as_llvm_spells_them() {
    let statement = "call void asm \"; asm $0 $1 $2 $3 ${1:c} ${1:n} $$\", \"I,n,A,si\"(i32 -5, i32 1000, float 1.0, i16 -200)";
    assert_eq!(
        expansion(statement, &Options::new(Target::GFX942.into())),
        "-5 0x3e8 0x3f800000 0xffffffffffffff38 1000 -1000 $"
    );
}

#[test]
fn special_registers_hold_operands() {
    assert_clean_everywhere(&kernel(
        "%r = call i32 asm \"s_nop 4\\0As_not_b32 $0, $1\", \"={vcc_lo},{m0},~{scc}\"(i32 %n)
        store i32 %r, ptr addrspace(1) %to",
    ));
}
