//! Whole files: symbols, data, descriptors, metadata, inline asm, and bad input.

use wavecheck_isa::{
    KernelArg, KernelDescriptor, KernelMetadata, Machine, Module, Opcode, Reg, SgprInput, Target, Wave, parse,
};
use wavecheck_testkit::{cases, has_tools, pipe};

use crate::assembler::TOOL;

const FILE: &str = r#"	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"
	.text
	.type	f,@function
f:
	s_setpc_b64 s[30:31]
	.set f.num_vgpr, 9
	.globl	"é k"
	.p2align	8
	.type	"é k",@function
"é k":                                  ; @k
	.file	1 "/src" "k.hip" md5 0x1234
	.loc	1 12 3 prologue_end
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, table@rel32@lo+4
	s_addc_u32 s5, s5, table@rel32@hi+12
	;;#ASMSTART
	1: s_sub_u32 s0, s0, 1 // a user's loop
	S_CBRANCH_SCC0 1b /* spans
	lines */ s_branch 1f
	1:
	;;#ASMEND
	v_frobnicate_b32 v0, v1
	v_mov_b32 v0, v1 sideways:1
	s_endpgm
	.section	.rodata,"a",@progbits
	.amdhsa_kernel "é k"
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr max(totalnumvgprs(k.num_agpr, k.num_vgpr), 1, 0)
		.amdhsa_next_free_sgpr 6
		.amdhsa_accum_offset ((alignto(max(1, k.num_vgpr), 4)/4)-1+1)*4
	.end_amdhsa_kernel
	.set k.num_vgpr, max(2, most)
	.set k.num_agpr, 3
	.set most, f.num_vgpr
	.section	.data.rel.ro,"aw",@progbits
	.byte	7
	.p2align	3, 0x0
table:
	.quad	f
	.asciz	"a;\"\101"
	.section	.debug_info,"",@progbits
	.uleb128 .Lnowhere
	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .name:           !str n
        .offset:         8
        .size:           4
        .value_kind:     by_value
    .max_flat_workgroup_size: 128
    .name:           é k
    .reqd_workgroup_size:
      - 64
      - 2
      - 1
...
	.end_amdgpu_metadata
"#;

#[test]
fn descriptors_resolve_symbols_that_come_later() {
    let module = parse(FILE, None).unwrap();
    let kernel = module.kernel("é k").unwrap();
    assert_eq!((module.machine, module.xnack), (Target::GFX90A.into(), Some(false)));
    assert_eq!((kernel.descriptor.next_free_vgpr, kernel.descriptor.accum_offset), (15, 12));
    assert_eq!(
        kernel.descriptor.sgpr_inputs(Target::GFX90A).last(),
        Some(&(SgprInput::WorkgroupId(0), Reg::sgpr(6)))
    );
    let metadata = kernel.metadata.as_ref().unwrap();
    assert_eq!((metadata.args[0].name.as_deref(), metadata.args[0].offset), (Some("n"), 8));
    assert_eq!(metadata.reqd_workgroup_size, Some([64, 2, 1]));
}

#[test]
fn relocations_lead_to_data_and_data_to_functions() {
    let module = parse(FILE, None).unwrap();
    let half = |inst: usize| module.constant(module.insts[inst].operands[2]).unwrap() as u64;
    let table = (module.addresses[1] + 4).wrapping_add(half(3) << 32 | half(2));
    let segment = &module.segments[0];
    assert_eq!(table, segment.address + 8);
    assert_eq!(segment.bytes[8..], [&Module::BASE.to_le_bytes()[..], b"a;\"A\0"].concat());
    assert_eq!(module.addresses[1], Module::BASE + 256);
    assert_eq!(
        module.functions.iter().map(|f| (f.is_global, f.is_in_data)).collect::<Vec<_>>(),
        [(false, true), (true, false)]
    );
}

#[test]
fn inline_asm_keeps_its_region_and_local_labels() {
    let module = parse(FILE, None).unwrap();
    assert_eq!(module.asm_regions[0].insts, 4..7);
    assert_eq!([5, 6].map(|inst| module.branch_target(inst)), [Some(4), Some(7)]);
    assert_eq!(module.loc_of(6).unwrap().to_string(), "k.hip:12:3");
}

#[test]
fn inline_asm_can_fill_space() {
    let body = ".rept 3\n.rept 2\nv_nop\n.endr\n.endr\n.fill 2, 4, 0xbf800001\ns_branch 1f\n.space 64\n1: .space 8\ns_endpgm";
    let module = wavecheck_isa::parse_body(body, Target::GFX942.into()).unwrap();
    assert_eq!(
        module.insts.iter().map(|inst| inst.line).collect::<Vec<_>>(),
        [3, 3, 3, 3, 3, 3, 6, 6, 7, 9, 10]
    );
    assert_eq!(module.addresses[10] - Module::BASE, 9 * 4 + 64 + 8);
    assert_eq!(module.unknown.len(), 1);
}

#[test]
fn everything_unknown_is_listed_at_once() {
    let module = parse(FILE, None).unwrap();
    let unknown: Vec<_> =
        module.unknown.iter().map(|unknown| (unknown.line, unknown.name.as_str())).collect();
    assert_eq!(unknown, [(22, "v_frobnicate_b32"), (23, "v_mov_b32 sideways:1")]);
    assert_eq!(module.insts[7].opcode, Opcode::Unknown);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", parse(&saved, None)), format!("{:?}", parse(FILE, None)));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let cases = [
        ("s_nop 0\nv_add_f32 v0, v1", 2, "2 operands"),
        ("v_mov_b32 v0, v[3:1]", 1, "`v[3:1]`"),
        (".rept 9999\n.rept 9999\nv_nop\n.endr\n.endr", 2, "repetition"),
        ("a:\n\na:", 3, "defined twice"),
        (".data\n.zero 1 << 40", 2, "MiB of data"),
        (
            "k:\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr a\n.end_amdhsa_kernel\n.set a, b\n.set b, a",
            3,
            "next_free_vgpr",
        ),
        (".amdhsa_kernel k\n.end_amdhsa_kernel", 1, "no code"),
        (
            "\n.amdgpu_metadata\namdhsa.kernels:\n  - .name: k\n    .args: 3\n.end_amdgpu_metadata",
            5,
            "metadata",
        ),
        (&format!(".set deep, {}1", "(".repeat(100_000)), 1, "expression"),
    ];
    for (text, line, cause) in cases {
        let error = parse(text, Some(Target::GFX942)).unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{error}");
    }
    assert!(parse("s_endpgm", None).unwrap_err().message.contains("target"));
    assert!(parse(".amdgcn_target \"amdgcn--gfx803\"", None).unwrap_err().message.contains("`gfx803`"));
}

#[test]
fn the_wave_size_comes_from_the_descriptor_or_the_masks() {
    let wave = |text| parse(text, Some(Target::GFX1100)).unwrap().machine.wave;
    assert_eq!(wave("k:\n.amdhsa_kernel k\n.amdhsa_wavefront_size32 0\n.end_amdhsa_kernel"), Wave::W64);
    assert_eq!(wave("v_cmp_eq_u32_e32 vcc, 0, v0"), Wave::W64);
    assert_eq!(wave("v_cmp_eq_u32_e32 vcc_lo, 0, v0"), Wave::W32);
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let source: Vec<char> = format!("{FILE}.text\n{}", crate::syntax::ALL.concat()).chars().collect();
    let mut refused = 0;
    for _ in 0..cases(500) {
        let mut text = source.clone();
        for _ in 0..random.usize(1..4) {
            let (at, from) = (random.usize(..text.len()), random.usize(..source.len() - 8));
            text.splice(
                at..(at + random.usize(..4)).min(text.len()),
                source[from..from + random.usize(..8)].iter().copied(),
            );
        }
        match parse(&text.into_iter().collect::<String>(), random.choice(Target::EXEMPLARS)) {
            Ok(module) => module.insts.iter().for_each(|inst| {
                _ = (inst.check(module.machine), inst.display(module.machine, &module.exprs).to_string());
            }),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0);
}

#[test]
fn printed_descriptors_and_metadata_assemble_and_parse_back() {
    let has_assembler = has_tools(&[TOOL]);
    for machine in Machine::exemplars() {
        let unified = machine.facts().agprs == wavecheck_isa::Agprs::Unified;
        let descriptor = KernelDescriptor {
            next_free_vgpr: 8,
            accum_offset: if unified { 8 } else { 0 },
            enable_private_segment: true,
            ..KernelDescriptor::new(machine)
        };
        let arg = KernelArg {
            name: Some("y".into()),
            size: 8,
            value_kind: "global_buffer".into(),
            ..KernelArg::default()
        };
        let metadata = [KernelMetadata {
            name: "k".into(),
            args: vec![arg],
            reqd_workgroup_size: Some([1, 2, 3]),
            ..Default::default()
        }];
        let (block, yaml) =
            (descriptor.display("k", machine.target), KernelMetadata::display_all(&metadata, machine.target));
        let text = format!("k:\n\ts_endpgm\n.rodata\n{block}{yaml}");
        let kernel = parse(&text, Some(machine.target)).unwrap().kernels.remove(0);
        assert_eq!((kernel.descriptor, kernel.metadata.as_slice()), (descriptor.clone(), &metadata[..]));
        if has_assembler {
            let flags =
                [format!("-mcpu={}", machine.target), format!("-mattr=+wavefrontsize{}", machine.lanes())];
            pipe(TOOL, &["-triple=amdgcn-amd-amdhsa", &flags[0], &flags[1]], &text).unwrap();
        }
    }
}
