//! Vector operations that cross lanes or index the register file.

use super::table::{ALL, G11UP, G12UP, G950, G1250, family};

family! {
    /// A vector operation that crosses lanes, or whose registers depend on M0.
    VLane, Unit::Valu;
    Readfirstlane ALL "v_readfirstlane_b32" "s:b32 = v:b32; e32";
    Readlane ALL "v_readlane_b32" "s:b32 = v:b32 s:u32; any-exec";
    Writelane ALL "v_writelane_b32" "+b32 = s:b32 s:u32; any-exec";
    MbcntLo ALL "v_mbcnt_lo_u32_b32" "u32 = b32 u32";
    MbcntHi ALL "v_mbcnt_hi_u32_b32" "u32 = b32 u32";
    /// In the four `permlane16` forms, `op_sel` bit 0 fetches inactive lanes and bit 1 is bound control.
    Permlane16 G11UP "v_permlane16_b32" "+b32 = v:b32 s:b32 s:b32; sel2";
    Permlanex16 G11UP "v_permlanex16_b32" "+b32 = v:b32 s:b32 s:b32; sel2";
    Permlane16Var G12UP "v_permlane16_var_b32" "+b32 = v:b32 v:b32; sel2";
    Permlanex16Var G12UP "v_permlanex16_var_b32" "+b32 = v:b32 v:b32; sel2";
    Permlane64 G11UP "v_permlane64_b32" "b32 = v:b32; e32";
    Permlane16Swap G950|G1250 "v_permlane16_swap_b32" "+b32 +b32 =; e32";
    Permlane32Swap G950 "v_permlane32_swap_b32" "+b32 +b32 =; e32";
    PermlaneBcast G1250 "v_permlane_bcast_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneUp G1250 "v_permlane_up_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneDown G1250 "v_permlane_down_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneXor G1250 "v_permlane_xor_b32" "b32 = v:b32 s:u32 s:u32";
    PermlaneIdxGen G1250 "v_permlane_idx_gen_b32" "b32 = v:b32 s:u32";
    Movrels G11UP "v_movrels_b32" "b32 = v:b32 m0; e32";
    Movreld G11UP "v_movreld_b32" "b32 = b32 m0; e32";
    Movrelsd G11UP "v_movrelsd_b32" "b32 = v:b32 m0; e32";
    Movrelsd2 G11UP "v_movrelsd_2_b32" "b32 = v:b32 m0; e32";
    Swaprel G11UP "v_swaprel_b32" "+b32 +b32 = m0; e32";
}
