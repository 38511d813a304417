//! Memory instructions outside the regular families of [`super::memory`].

use super::table::{
    ALL, CDNA1, CDNA2, CDNA2_4, CDNA3_4, CDNA4, CDNA5, G9, G10, G11, G11UP, G12UP, GRAPHICS, RDNA1, RDNA2,
    VEGA, family,
};

family! {
    /// An irregular memory or cache operation. Its unit follows from its mnemonic.
    Mem, Unit::Vmem;
    DsNop ALL "ds_nop" "=";
    /// The pattern is in `offset`.
    DsSwizzle ALL "ds_swizzle_b32" "b32 = addr:b32; lds";
    DsPermute ALL "ds_permute_b32" "b32 = addr:u32 data:b32; lds";
    DsBpermute ALL "ds_bpermute_b32" "b32 = addr:u32 data:b32; lds";
    DsBpermuteFi G12UP "ds_bpermute_fi_b32" "b32 = addr:u32 data:b32; lds";
    DsAppend ALL "ds_append" "u32 = m0; lds";
    DsConsume ALL "ds_consume" "u32 = m0; lds";
    DsLoadAddtid ALL "ds_read_addtid_b32 11:ds_load_addtid_b32" "b32 = m0; lds";
    DsStoreAddtid ALL "ds_write_addtid_b32 11:ds_store_addtid_b32" "= data:b32 m0; lds";
    DsReadB64TrB4 CDNA4 "ds_read_b64_tr_b4" "b64 = addr:u32; lds";
    DsReadB96TrB6 CDNA4 "ds_read_b96_tr_b6" "x3 = addr:u32; lds";
    DsReadB64TrB8 CDNA4 "ds_read_b64_tr_b8" "b64 = addr:u32; lds";
    DsReadB64TrB16 CDNA4 "ds_read_b64_tr_b16" "b64 = addr:u32; lds";
    DsLoadTr4B64 CDNA5 "ds_load_tr4_b64" "b64 = addr:u32; lds";
    DsLoadTr6B96 CDNA5 "ds_load_tr6_b96" "x3 = addr:u32; lds";
    DsLoadTr8B64 CDNA5 "ds_load_tr8_b64" "b64 = addr:u32; lds";
    DsLoadTr16B128 CDNA5 "ds_load_tr16_b128" "x4 = addr:u32; lds";
    DsAsyncBarrierArrive CDNA5 "ds_atomic_async_barrier_arrive_b64" "= addr:u32; async";
    DsBarrierArriveRtn CDNA5 "ds_atomic_barrier_arrive_rtn_b64" "b64 = addr:u32 data:b64; lds";

    GlobalLoadTr4B64 CDNA5 "global_load_tr4_b64" "b64 = addr:any base?:u64; load";
    GlobalLoadTr6B96 CDNA5 "global_load_tr6_b96" "x3 = addr:any base?:u64; load";
    /// This and the next write half as many registers in wave64.
    GlobalLoadTr8B64 G12UP "global_load_tr_b64 125:global_load_tr8_b64" "any = addr:any base?:u64; load";
    GlobalLoadTr16B128 G12UP "global_load_tr_b128 125:global_load_tr16_b128" "any = addr:any base?:u64; load";
    GlobalLoadAddtid RDNA2|G11UP "global_load_dword_addtid 11:global_load_addtid_b32" "b32 = base?:u64; load";
    GlobalStoreAddtid RDNA2|G11UP "global_store_dword_addtid 11:global_store_addtid_b32" "= data:b32 base?:u64; store";
    /// In the four block forms, M0 says which of the 32 registers move.
    GlobalLoadBlock G12UP "global_load_block" "+x32 = addr:any base?:u64 m0; load";
    GlobalStoreBlock G12UP "global_store_block" "= addr:any data:x32 base?:u64 m0; store";
    ScratchLoadBlock G12UP "scratch_load_block" "+x32 = addr?:u32 base?:u32 m0; load";
    ScratchStoreBlock G12UP "scratch_store_block" "= addr?:u32 data:x32 base?:u32 m0; store";
    TensorLoadToLds CDNA5 "tensor_load_to_lds" "= base:x4 base:x8 base?:x4 base?:x4; tensor any-exec";
    TensorStoreFromLds CDNA5 "tensor_store_from_lds" "= base:x4 base:x8 base?:x4 base?:x4; tensor any-exec";

    /// The target's number, then its four channels.
    Export GRAPHICS "exp 12:export" "= imm data?:b32 data?:b32 data?:b32 data?:b32; export";

    GlobalPrefetch CDNA5 "global_prefetch_b8" "= addr:any base?:u64";
    FlatPrefetch CDNA5 "flat_prefetch_b8" "= addr:any base?:u64";
    GlobalInv G12UP "global_inv" "=; load";
    GlobalWb G12UP "global_wb" "=; store";
    GlobalWbinv G12UP "global_wbinv" "=; store";
    BufferWbinvl1 VEGA|CDNA1|CDNA2 "buffer_wbinvl1" "=";
    BufferWbinvl1Vol VEGA|CDNA1|CDNA2 "buffer_wbinvl1_vol" "=";
    BufferInvl2 CDNA2 "buffer_invl2" "=";
    BufferWbl2 CDNA2_4 "buffer_wbl2" "=";
    BufferInv CDNA3_4 "buffer_inv" "=";
    BufferGl0Inv G10|G11 "buffer_gl0_inv" "=";
    BufferGl1Inv G10|G11 "buffer_gl1_inv" "=";

    SDcacheInv ALL "s_dcache_inv" "=";
    SDcacheInvVol G9 "s_dcache_inv_vol" "=";
    SDcacheWb G9|RDNA1 "s_dcache_wb" "=";
    SDcacheWbVol G9 "s_dcache_wb_vol" "=";
    SGl1Inv G10|G11 "s_gl1_inv" "=";
    SMemtime G9|G10 "s_memtime" "u64 =; scalar";
    SMemrealtime G9|G10 "s_memrealtime" "u64 =; scalar";
    SPrefetchData G12UP "s_prefetch_data" "= u64 imm b32 imm";
    SPrefetchInst G12UP "s_prefetch_inst" "= u64 imm b32 imm";
    SBufferPrefetchData G12UP "s_buffer_prefetch_data" "= x4 imm b32 imm";
    SPrefetchDataPcRel G12UP "s_prefetch_data_pc_rel" "= imm b32 imm";
    SPrefetchInstPcRel G12UP "s_prefetch_inst_pc_rel" "= imm b32 imm";
}
