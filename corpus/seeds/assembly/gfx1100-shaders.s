	.amdgcn_target "amdgcn-unknown-amdpal--gfx1100"
	.text
	.globl	pixel
	.p2align	8
	.type	pixel,@function
pixel:
	s_endpgm
.Lfunc_end0:
	.size	pixel, .Lfunc_end0-pixel
	.set pixel.num_vgpr, 4
	.set pixel.num_agpr, 0
	.set pixel.numbered_sgpr, 1
	.set pixel.num_named_barrier, 0
	.set pixel.private_seg_size, 0
	.set pixel.uses_vcc, 0
	.set pixel.uses_flat_scratch, 0
	.set pixel.has_dyn_sized_stack, 0
	.set pixel.has_recursion, 0
	.set pixel.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.globl	compute
	.p2align	8
	.type	compute,@function
compute:
	v_mov_b32_e32 v0, 0
	global_store_b32 v0, v2, s[0:1]
	s_endpgm
.Lfunc_end1:
	.size	compute, .Lfunc_end1-compute
	.set compute.num_vgpr, 3
	.set compute.num_agpr, 0
	.set compute.numbered_sgpr, 2
	.set compute.num_named_barrier, 0
	.set compute.private_seg_size, 0
	.set compute.uses_vcc, 0
	.set compute.uses_flat_scratch, 0
	.set compute.has_dyn_sized_stack, 0
	.set compute.has_recursion, 0
	.set compute.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.globl	vertex
	.p2align	8
	.type	vertex,@function
vertex:
	s_endpgm
.Lfunc_end2:
	.size	vertex, .Lfunc_end2-vertex
	.set vertex.num_vgpr, 0
	.set vertex.num_agpr, 0
	.set vertex.numbered_sgpr, 0
	.set vertex.num_named_barrier, 0
	.set vertex.private_seg_size, 0
	.set vertex.uses_vcc, 0
	.set vertex.uses_flat_scratch, 0
	.set vertex.has_dyn_sized_stack, 0
	.set vertex.has_recursion, 0
	.set vertex.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.p2alignl 7, 3214868480
	.fill 96, 4, 3214868480
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.set amdgpu.max_num_named_barrier, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amd_amdgpu_isa "amdgcn-unknown-amdpal--gfx1100"
	.amdgpu_pal_metadata
---
amdpal.pipelines:
  - .hardware_stages:
      .cs:
        .entry_point:    _amdgpu_cs_main
        .entry_point_symbol: compute
        .scratch_memory_size: 0
        .sgpr_count:     0x2
        .vgpr_count:     0x3
      .ps:
        .entry_point:    _amdgpu_ps_main
        .entry_point_symbol: pixel
        .scratch_memory_size: 0
        .sgpr_count:     0x1
        .vgpr_count:     0x5
      .vs:
        .entry_point:    _amdgpu_vs_main
        .entry_point_symbol: vertex
        .scratch_memory_size: 0
        .sgpr_count:     0x4
        .vgpr_count:     0x2
    .registers:
      '0x2c0a (SPI_SHADER_PGM_RSRC1_PS)': 0x22f0000
      '0x2c0b (SPI_SHADER_PGM_RSRC2_PS)': 0
      '0x2c4a (SPI_SHADER_PGM_RSRC1_VS)': 0x82f0000
      '0x2c4b (SPI_SHADER_PGM_RSRC2_VS)': 0
      '0x2e00 (COMPUTE_DISPATCH_INITIATOR)': 0x8000
      '0x2e12 (COMPUTE_PGM_RSRC1)': 0xe02f0000
      '0x2e13 (COMPUTE_PGM_RSRC2)': 0
      '0xa1b3 (SPI_PS_INPUT_ENA)': 0x2
      '0xa1b4 (SPI_PS_INPUT_ADDR)': 0x7
      '0xa1b6 (SPI_PS_IN_CONTROL)': 0x8000
      '0xa2d5 (VGT_SHADER_STAGES_EN)': 0x800000
...
	.end_amdgpu_pal_metadata
