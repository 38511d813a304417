//! Vector operations that cross lanes or index the register file.

use super::table::{ALL, CDNA4, CDNA5, G10UP, G11UP, G12UP, family};

family! {
    /// A vector operation that crosses lanes, or whose registers depend on M0.
    VLane, Unit::Valu;
    Readfirstlane ALL "v_readfirstlane_b32" "s:b32 = v:b32; e32";
    Readlane ALL "v_readlane_b32" "s:b32 = v:b32 s:u32; any-exec";
    Writelane ALL "v_writelane_b32" "+b32 = s:b32 s:u32; any-exec";
    MbcntLo ALL "v_mbcnt_lo_u32_b32" "u32 = b32 u32";
    MbcntHi ALL "v_mbcnt_hi_u32_b32" "u32 = b32 u32";
    /// In the four `permlane16` forms, `op_sel` bit 0 fetches inactive lanes and bit 1 is bound control.
    Permlane16 G10UP "v_permlane16_b32" "+b32 = v:b32 s:b32 s:b32; sel2";
    Permlanex16 G10UP "v_permlanex16_b32" "+b32 = v:b32 s:b32 s:b32; sel2";
    Permlane16Var G12UP "v_permlane16_var_b32" "+b32 = v:b32 v:b32; sel2";
    Permlanex16Var G12UP "v_permlanex16_var_b32" "+b32 = v:b32 v:b32; sel2";
    Permlane64 G11UP "v_permlane64_b32" "b32 = v:b32; e32";
    Permlane16Swap CDNA4|CDNA5 "v_permlane16_swap_b32" "+b32 +b32 =; e32";
    Permlane32Swap CDNA4 "v_permlane32_swap_b32" "+b32 +b32 =; e32";
    PermlaneBcast CDNA5 "v_permlane_bcast_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneUp CDNA5 "v_permlane_up_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneDown CDNA5 "v_permlane_down_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneXor CDNA5 "v_permlane_xor_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneIdxGen CDNA5 "v_permlane_idx_gen_b32" "b32 = v:b32 s:u32";
    Movrels G10UP "v_movrels_b32" "b32 = v:b32 m0; e32";
    Movreld G10UP "v_movreld_b32" "b32 = b32 m0; e32";
    Movrelsd G10UP "v_movrelsd_b32" "b32 = v:b32 m0; e32";
    Movrelsd2 G10UP "v_movrelsd_2_b32" "b32 = v:b32 m0; e32";
    Swaprel G10UP "v_swaprel_b32" "+b32 +b32 = m0; e32";
}
