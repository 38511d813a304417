//! Text that must be refused, at the right place.

use wavecheck_ir::{Error, ErrorKind, limits, parse, validate};
use wavecheck_testkit::{has_tools, pipe};

fn refusal(text: &str) -> Error {
    parse(text).and_then(|module| validate(&module)).expect_err(text)
}

fn function(body: &str) -> String {
    format!(
        "declare i32 @llvm.ctlz.i32(i32, i1 immarg)\ndefine void @f(i32 %x, i1 %c, ptr %p) {{\n{body}\nret void\n}}"
    )
}

/// A function's body, the line of it that is at fault, and a part of the message.
const MALFORMED: &[(&str, u32, &str)] = &[
    ("%y = add i32 %x, %z", 1, "`%z` is not defined"),
    ("%y = add i64 %x, 1", 1, "has type `i32`"),
    ("%y = add i32 %x, 1.0", 1, "not a value of type `i32`"),
    ("%x = add i32 1, 1", 1, "defined twice"),
    ("call void @f(i32 0, i1 0, ptr null)\nstor i32 %x, ptr %p", 2, "expected an instruction"),
    ("call void @g()", 1, "`@g` is not defined"),
    ("%y = load i32, ptr %p, align 3", 1, "power of two"),
    ("%y = load i32, ptr %p, !range !4", 1, "`!4` is not defined"),
    ("%y = fadd i32 %x, %x", 1, "wrong types for `fadd`"),
    ("%y = zext i32 %x to i16", 1, "wrong types for `zext`"),
    ("%y = bitcast ptr %p to i64", 1, "wrong types for `bitcast`"),
    ("%y = getelementptr { i32 }, ptr %p, i32 0, i32 %x", 1, "`getelementptr`"),
    ("%y = shufflevector <2 x i8> poison, <2 x i8> poison, <1 x i32> <i32 4>", 1, "`shufflevector`"),
    ("ret i32 %x\nnext:", 1, "wrong types for `ret`"),
    ("%y = add i32 %z, 1\n%z = add i32 %x, 1", 1, "does not dominate"),
    (
        "br i1 %c, label %a, label %b\na:\n%y = add i32 %x, 1\nbr label %b\nb:\n%z = add i32 %y, 1",
        6,
        "does not dominate",
    ),
    ("br i1 %c, label %a, label %a\na:\n%y = phi i32 [ 0, %0 ]", 3, "one entry for each edge"),
    ("br i1 %c, label %a, label %a\na:\n%y = phi i32 [ 0, %0 ], [ 1, %0 ]", 3, "different values"),
    ("br label %a\na:\n%z = add i32 1, 1\n%y = phi i32 [ 0, %0 ]", 4, "middle of a block"),
    ("e:\nbr label %e\na:", 2, "entry block"),
    ("switch i32 %x, label %a [ i32 1, label %a i32 1, label %a ]\na:", 1, "two cases"),
    ("%y = call i32 @llvm.ctlz.i32(i32 %x)", 1, "does not match the declaration"),
    ("%y = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)", 1, "immarg"),
    ("%y = call i32 asm \"\", \"=v,=v\"()", 1, "2 outputs"),
    ("call void asm \"\", \"v\"()", 1, "1 inputs"),
    ("%y = call i32 asm \"\", \"v,=v\"(i32 %x)", 1, "outputs, then inputs"),
    ("%y = call i32 asm \"\", \"=v,0,0\"(i32 %x, i32 %x)", 1, "does not tie"),
    ("call void asm \"\", \"~{v0\"()", 1, "malformed asm constraint"),
];

#[test]
fn each_fault_is_named_at_its_line() {
    for &(body, line, words) in MALFORMED {
        let error = refusal(&function(body));
        assert!(error.message.contains(words), "{body}: {error}");
        assert_eq!((error.kind, error.line), (ErrorKind::Malformed, line + 2), "{body}");
    }
}

#[test]
fn llvm_refuses_them_too() {
    if has_tools(&["opt-22"]) {
        for (body, ..) in MALFORMED {
            assert!(pipe("opt-22", &["-S"], &function(body)).is_err(), "{body}");
        }
    }
}

#[test]
fn a_definition_inside_something_else_is_refused() {
    for text in ["$c = comdat any @g = global i32 0", "declare x(@g) declare void @f()"] {
        assert!(refusal(text).message.contains("`@g` cannot be defined here"), "{text}");
    }
}

#[test]
fn columns_count_characters() {
    let error = refusal("@\"é\" = global i32 ?");
    assert_eq!((error.line, error.column), (1, 19));
}

#[test]
fn valid_ir_that_no_kernel_needs_is_unsupported() {
    for body in ["%y = va_arg ptr %p, i32", "%y = load <vscale x 2 x i32>, ptr %p"] {
        assert_eq!(refusal(&function(body)).kind, ErrorKind::Unsupported);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = 100_000;
    let chain: String = (0..200).map(|n| format!("%t{} = type {{ %t{n} }}\n", n + 1)).collect();
    let texts = [
        format!("@g = external global {}i8{}", "[1 x ".repeat(deep), "]".repeat(deep)),
        format!("!0 = {}{}", "!{".repeat(deep), "}".repeat(deep)),
        format!("@g = global i8 {}", "add (i8 ".repeat(deep)),
        format!("%t0 = type {{}}\n{chain}"),
        format!("@g = external global <{} x i8>", limits::VECTOR_LEN + 1),
        format!("@g = external global i{}", limits::INT_BITS + 1),
        " ".repeat(limits::TEXT_BYTES + 1),
    ];
    for text in texts {
        assert_eq!(parse(&text).unwrap_err().kind, ErrorKind::TooLarge, "{text:.40}");
    }
}
