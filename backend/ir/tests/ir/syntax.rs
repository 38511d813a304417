//! Text that must be read, and printed without loss.

use wavecheck_testkit::{has_tools, pipe};

use crate::valid;

const EVERYTHING: &str = include_str!("everything.ll");

fn assert_reads_as(text: &str, plain: &str) {
    assert_eq!(valid(text).to_string(), valid(plain).to_string());
}

#[test]
fn printing_reaches_a_fixed_point() {
    assert_reads_as(&valid(EVERYTHING).to_string(), EVERYTHING);
}

#[test]
fn llvm_reads_the_same_module_from_the_printed_text() {
    if has_tools(&["opt-22"]) {
        let normal = |text: &str| pipe("opt-22", &["-S"], text).unwrap();
        assert_eq!(normal(&valid(EVERYTHING).to_string()), normal(EVERYTHING));
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let text =
        format!("{EVERYTHING}define void @f() {{\n\tcall void asm \"a\nb\", \"\"() ; é\n\tret void\n}}");
    assert_reads_as(&format!("\u{feff}{}", text.replace('\n', "\r\n")), &text);
}

#[test]
fn typed_pointers_are_read_as_opaque() {
    let old = "%node = type { %node*, void (i32)* }
        @g = addrspace(1) global i32 0
        define void @f(%node addrspace(5)* %p, i8** %q) {
          store i8 addrspace(1)* bitcast (i32 addrspace(1)* @g to i8 addrspace(1)*), i8 addrspace(1)** null
          call void bitcast (void (%node addrspace(5)*, i8**)* @f to void ()*)()
          ret void
        }";
    let new = "%node = type { ptr, ptr }
        @g = addrspace(1) global i32 0
        define void @f(ptr addrspace(5) %p, ptr %q) {
          store ptr addrspace(1) @g, ptr null
          call void @f()
          ret void
        }";
    assert_reads_as(old, new);
}

#[test]
fn newer_spellings_are_read() {
    let function = |a: &str, b: &str| {
        format!(
            "define float @f(float nofpclass(nan) novel(1, 2) %x) novel {{ %y = fadd float {a}, {b} ret float %y }}"
        )
    };
    assert_reads_as(&function("f0x3F800000 /* one */", "-inf"), &function("1.0", "0xFFF0000000000000"));
    assert!(valid(&function("%x", "+qnan")).to_string().contains("nofpclass(nan) novel(1, 2) %x"));
}

#[test]
fn debug_intrinsics_are_not_instructions_but_are_printed() {
    let call = "call void @llvm.dbg.value(metadata i32 %x, metadata !0, metadata !DIExpression()), !dbg !0";
    let module = valid(&format!("define void @f(i32 %x) {{\n{call}\nret void }}\n!0 = !{{}}"));
    assert_eq!(crate::first_definition(&module).insts().count(), 1);
    assert!(module.to_string().contains(call));
}

#[test]
fn damaged_text_never_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<_> = EVERYTHING.split_inclusive([' ', '(', ')', ',', '\n']).collect();
    let mut accepted = 0;
    for _ in 0..wavecheck_testkit::cases(3000) {
        let mut damaged = words.clone();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..damaged.len());
            match rng.u8(..8) {
                0 => damaged.truncate(at + 1),
                1 | 2 => damaged[at] = "",
                _ => damaged[at] = words[rng.usize(..words.len())],
            }
        }
        if let Ok(module) = wavecheck_ir::parse(&damaged.concat()) {
            accepted += usize::from(wavecheck_ir::validate(&module).is_ok());
            assert!(!module.to_string().is_empty() || module.functions.is_empty());
        }
    }
    assert!(accepted > 0);
}
