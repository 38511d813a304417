//! The hardware's faults, and the memory model. The oracles know each rule by themselves.

use wavecheck_isa::{Machine, Target};

use crate::support::{assert_clean, assert_clean_everywhere, kernel, mnemonics};

#[test]
fn no_shift_is_by_the_last_vgpr() {
    for (source, result) in [("v[2:3]", "v[4:5]"), ("v[2:3]", "v[2:3]"), ("v[0:1]", "v[0:1]")] {
        let ir = kernel(&format!(
            "%wide = bitcast <2 x i32> %xy to i64
             %a = call i64 asm \"\", \"={{{source}}},0\"(i64 %wide)
             %n32 = call i32 asm \"v_and_b32 $0, 31, $1\", \"={{v15}},v\"(i32 %y)
             %n64 = zext i32 %n32 to i64
             %shifted = shl i64 %a, %n64
             %b = call i64 asm \"\", \"={{{result}}},0\"(i64 %shifted)
             store i64 %b, ptr addrspace(1) %to"
        ));
        let assembly = assert_clean(&ir, Machine::new(Target::GFX90A));
        assert!(assembly.contains(".amdhsa_next_free_vgpr 16"), "{assembly}");
    }
}

#[test]
fn a_64_bit_flat_atomic_works_on_the_stack() {
    assert_clean_everywhere(&kernel(
        "%slot = alloca i64, addrspace(5)
         %own = addrspacecast ptr addrspace(5) %slot to ptr
         %far = addrspacecast ptr addrspace(1) %to to ptr
         %odd = trunc i32 %id to i1
         %p = select i1 %odd, ptr %own, ptr %far
         store i64 4294967295, ptr %p
         %old = atomicrmw add ptr %p, i64 5 seq_cst
         %pair = cmpxchg ptr %p, i64 4294967300, i64 %old acquire monotonic
         %seen = extractvalue { i64, i1 } %pair, 0
         %new = load i64, ptr %p
         %sum = add i64 %seen, %new
         store i64 %sum, ptr addrspace(1) %to",
    ));
}

#[test]
fn every_ordering_gets_its_sequence() {
    for scope in ["", "syncscope(\"agent\")", "syncscope(\"workgroup\")"] {
        assert_clean_everywhere(&kernel(&format!(
            "%flag = getelementptr i32, ptr addrspace(1) %to, i32 1
             fence {scope} release
             store i32 %x, ptr addrspace(1) %to
             store atomic i32 %y, ptr addrspace(1) %flag {scope} monotonic, align 4
             store atomic i32 %x, ptr addrspace(1) %flag {scope} release, align 4
             %a = load atomic i32, ptr addrspace(1) %flag {scope} seq_cst, align 4
             %b = atomicrmw nand ptr addrspace(1) %flag, i32 %a {scope} acq_rel
             fence {scope} seq_cst
             store i32 %b, ptr addrspace(1) %to"
        )));
    }
}

#[test]
fn v_cmpx_in_inline_asm_is_parted_from_v_permlane() {
    let ir = kernel(
        "call void asm sideeffect \"v_cmpx_eq_u32 $0, $0\", \"v\"(i32 %x)
         %swapped = call i32 @llvm.amdgcn.permlanex16.i32(i32 %x, i32 %x, i32 0, i32 0, i1 false, i1 false)
         store i32 %swapped, ptr addrspace(1) %to",
    );
    let mnemonics = mnemonics(&ir, Target::GFX1100);
    let mut between = mnemonics
        .iter()
        .skip_while(|it| !it.starts_with("v_cmpx"))
        .take_while(|it| !it.starts_with("v_permlane"));
    assert!(between.any(|&it| it == "v_mov_b32"), "{mnemonics:?}");
}
