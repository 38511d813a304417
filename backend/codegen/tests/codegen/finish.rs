//! Waits, hazard gaps, far branches and data, where generated cases rarely reach.

use wavecheck_codegen::{ErrorKind, Options};
use wavecheck_isa::{self as isa, Machine, Target};

use crate::support::{
    HSA, assert_assembles, assert_clean, assert_clean_everywhere, compile, compile_with, kernel, mnemonics,
};

#[test]
fn a_wait_leaves_later_loads_in_flight() {
    let body = "%second = getelementptr i32, ptr addrspace(1) %from, i32 5
        %b = load i32, ptr addrspace(1) %second
        %third = getelementptr i32, ptr addrspace(1) %from, i32 9
        %c = load i32, ptr addrspace(1) %third
        %bb = mul i32 %b, %b
        %sum = xor i32 %bb, %c
        store i32 %sum, ptr addrspace(1) %to";
    for (target, wait) in
        [(Target::GFX90A, "vmcnt(1)"), (Target::GFX1100, "vmcnt(1)"), (Target::GFX1201, "s_wait_loadcnt 1")]
    {
        let assembly = assert_clean(&kernel(body), target.into());
        assert!(assembly.contains(wait), "{assembly}");
    }
}

#[test]
fn a_load_and_a_matrix_product_in_asm_are_waited_for() {
    let body = r#"%a = call i32 asm sideeffect "global_load_dword $0, $1, off", "=&v,v"(ptr addrspace(1) %from)
        %bit = and i32 %a, 1
        %f = uitofp i32 %bit to float
        %d = call <4 x float> asm "v_mfma_f32_16x16x4f32 $0, $1, $1, 0", "=&v,v"(float %f)
        store <4 x float> %d, ptr addrspace(1) %to"#;
    let assembly = compile(&kernel(body), Target::GFX90A).unwrap();
    let after: Vec<_> = assembly.split(";;#ASMEND").collect();
    assert!(after[1].contains("vmcnt(0)") && after[2].contains("s_nop 7"), "{assembly}");
}

#[test]
fn a_chain_of_matrix_products_needs_no_padding() {
    let product = "call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %f, float %f, <4 x float>";
    let body = format!(
        "%f = bitcast i32 %x to float
         %c = load <4 x float>, ptr addrspace(1) %from
         %d = {product} %c, i32 0, i32 0, i32 0)
         %e = {product} %d, i32 0, i32 0, i32 0)
         store <4 x float> %e, ptr addrspace(1) %to"
    );
    let mnemonics = mnemonics(&kernel(&body), Target::GFX942);
    let first = mnemonics.iter().position(|mnemonic| mnemonic.starts_with("v_mfma")).unwrap();
    assert_eq!(mnemonics[first + 1..][..2], [mnemonics[first], "s_nop"], "{mnemonics:?}");
}

#[test]
fn branches_reach_across_any_length_of_code() {
    let step = |n: u32| format!("%h{} = xor i32 %g{n}, {}\n%g{0} = mul i32 %h{0}, %y\n", n + 1, 1000 + n);
    let body = format!(
        "br label %loop
         loop:
           %g0 = phi i32 [ %x, %entry ], [ %g, %latch ]
           %i = phi i32 [ 0, %entry ], [ %next, %latch ]
           %skip = icmp eq i32 %i, 1
           br i1 %skip, label %latch, label %long
         long:
           {}
           br label %latch
         latch:
           %g = phi i32 [ %g0, %loop ], [ %g9000, %long ]
           %next = add i32 %i, 1
           %more = icmp ult i32 %next, 3
           br i1 %more, label %loop, label %exit
         exit:
           store i32 %g, ptr addrspace(1) %to",
        (0..9000).map(step).collect::<String>()
    );
    for machine in [Target::GFX90A, Target::GFX1250].map(Machine::new) {
        let assembly = assert_clean(&kernel(&body), machine);
        let addresses = isa::parse(&assembly, None).unwrap().addresses;
        assert!(addresses[addresses.len() - 1] - addresses[0] > 128 << 10);
        assert_assembles(&assembly, machine, HSA);
    }
}

#[test]
fn variables_hold_their_initial_contents() {
    let globals = r#"
        @"odd name" = internal addrspace(4) constant { i8, [3 x i16], <3 x float>, [2 x i8] }
          { i8 1, [3 x i16] [i16 2, i16 -3, i16 4], <3 x float> splat (float 1.5), [2 x i8] c"ab" }
        @zeros = addrspace(1) global [4 x i32] zeroinitializer
        @table = addrspace(4) constant [2 x ptr addrspace(4)]
          [ptr addrspace(4) null, ptr addrspace(4) getelementptr ([3 x i16], ptr addrspace(4) @"odd name", i64 0, i64 2)]"#;
    let body = r#"%all = load <9 x i32>, ptr addrspace(4) @"odd name", align 16
        %known = shufflevector <9 x i32> %all, <9 x i32> poison, <4 x i32> <i32 1, i32 4, i32 5, i32 6>
        store <4 x i32> %known, ptr addrspace(1) %to
        %pointer = load ptr addrspace(4), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)
        %minus_three = load i16, ptr addrspace(4) %pointer
        %zero = load i16, ptr addrspace(1) @zeros
        %sum = add i16 %minus_three, %zero
        %last = getelementptr i32, ptr addrspace(1) %to, i32 4
        store i16 %sum, ptr addrspace(1) %last"#;
    assert_clean_everywhere(&(kernel(body) + globals));
}

#[test]
fn a_vector_of_bits_is_packed() {
    let ir = "@bits = addrspace(4) constant <3 x i5> <i5 1, i5 -1, i5 2>";
    assert!(compile(ir, Target::GFX90A).unwrap().contains(".byte 225, 11\n"));
}

#[test]
fn real_instructions_in_asm_reach_high_vgprs() {
    let body = r#"%r = call i32 asm "v_add_nc_u32 $0, $1, $2", "={v300},{v700},v"(i32 %x, i32 %y)
        store i32 %r, ptr addrspace(1) %to"#;
    let options = Options { high_vgprs: true, ..Options::new(Target::GFX1250.into()) };
    let assembly = compile_with(&kernel(body), &options).unwrap();
    let before = assembly.split_once("v_add_nc_u32 v44").unwrap_or_else(|| panic!("{assembly}")).0;
    assert!(before.trim_end().ends_with("42"), "{assembly}");
    assert_assembles(&assembly, options.machine, HSA);
}

#[test]
fn denormal_attributes_set_the_mode() {
    let cases = [
        ("", (3, 3)),
        (r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, (0, 3)),
        (r#""denormal-fp-math"="ieee,preserve-sign""#, (2, 2)),
        ("denormal_fpenv(float: preservesign|ieee)", (1, 3)),
    ];
    for (attribute, modes) in cases {
        let ir = format!("define amdgpu_kernel void @k() {attribute} {{ ret void }}");
        let descriptor =
            &isa::parse(&compile(&ir, Target::GFX942).unwrap(), None).unwrap().kernels[0].descriptor;
        assert_eq!(
            (descriptor.float_denorm_mode_32, descriptor.float_denorm_mode_16_64),
            modes,
            "{attribute}"
        );
    }
}

#[test]
fn too_much_lds_or_stack_is_refused() {
    let uses = [
        "store volatile i8 0, ptr addrspace(3) @lds",
        "%a = alloca [200000 x i8], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a",
    ];
    for body in uses {
        let ir = kernel(body) + "@lds = addrspace(3) global [70000 x i8] poison";
        assert_eq!(compile(&ir, Target::GFX90A).unwrap_err().kind, ErrorKind::DoesNotFit, "{body}");
    }
}
