//! Branches, waits, barriers, messages and the wave's mode.

use super::table::{ALL, CDNA5, G9, G10, G10UP, G11, G11UP, G12UP, PRE12, PRE125, RDNA4, family};

family! {
    /// An operation on the program counter or on the state of the wave.
    Control, Unit::Control;
    Nop ALL "s_nop" "= imm";
    Endpgm ALL "s_endpgm" "=";
    CodeEnd G10UP "s_code_end" "=";
    Trap ALL "s_trap" "= imm";
    Sethalt ALL "s_sethalt" "= imm";
    Branch ALL "s_branch" "= label";
    CbranchScc0 ALL "s_cbranch_scc0" "= label scc";
    CbranchScc1 ALL "s_cbranch_scc1" "= label scc";
    CbranchVccz ALL "s_cbranch_vccz" "= label vcc";
    CbranchVccnz ALL "s_cbranch_vccnz" "= label vcc";
    CbranchExecz ALL "s_cbranch_execz" "= label exec";
    CbranchExecnz ALL "s_cbranch_execnz" "= label exec";
    Getpc ALL "s_getpc_b64 125:s_get_pc_i64" "b64 =";
    Setpc ALL "s_setpc_b64 125:s_set_pc_i64" "= b64";
    Swappc ALL "s_swappc_b64 125:s_swap_pc_i64" "b64 = b64";
    Call ALL "s_call_b64 125:s_call_i64" "b64 = label";
    AddPc CDNA5 "s_add_pc_i64" "= i64";

    Waitcnt PRE125 "s_waitcnt" "= imm";
    WaitcntVscnt G10|G11 "s_waitcnt_vscnt" "= b32 imm";
    WaitcntVmcnt G10|G11 "s_waitcnt_vmcnt" "= b32 imm";
    WaitcntLgkmcnt G10|G11 "s_waitcnt_lgkmcnt" "= b32 imm";
    WaitcntExpcnt G10|G11 "s_waitcnt_expcnt" "= b32 imm";
    WaitLoadcnt G12UP "s_wait_loadcnt" "= imm";
    WaitStorecnt G12UP "s_wait_storecnt" "= imm";
    WaitDscnt G12UP "s_wait_dscnt" "= imm";
    WaitKmcnt G12UP "s_wait_kmcnt" "= imm";
    WaitLoadcntDscnt G12UP "s_wait_loadcnt_dscnt" "= imm";
    WaitStorecntDscnt G12UP "s_wait_storecnt_dscnt" "= imm";
    WaitExpcnt RDNA4 "s_wait_expcnt" "= imm";
    WaitSamplecnt RDNA4 "s_wait_samplecnt" "= imm";
    WaitBvhcnt RDNA4 "s_wait_bvhcnt" "= imm";
    WaitAsynccnt CDNA5 "s_wait_asynccnt" "= imm";
    WaitTensorcnt CDNA5 "s_wait_tensorcnt" "= imm";
    WaitXcnt CDNA5 "s_wait_xcnt" "= imm";
    WaitIdle G10UP "s_wait_idle" "=";
    WaitAlu G10UP "s_waitcnt_depctr 12:s_wait_alu" "= imm";
    DelayAlu G11UP "s_delay_alu" "= imm";
    Clause G10UP "s_clause" "= imm";

    Barrier PRE12 "s_barrier" "=";
    BarrierSignal G12UP "s_barrier_signal" "= i32";
    BarrierSignalIsfirst G12UP "s_barrier_signal_isfirst" "scc = i32; scalar";
    BarrierWait G12UP "s_barrier_wait" "= imm";
    BarrierInit G12UP "s_barrier_init" "= i32";
    BarrierJoin G12UP "s_barrier_join" "= i32";
    BarrierLeave G12UP "s_barrier_leave" "scc =";
    GetBarrierState G12UP "s_get_barrier_state" "b32 = i32; scalar";
    WakeupBarrier CDNA5 "s_wakeup_barrier" "= i32";

    Getreg ALL "s_getreg_b32" "b32 = imm";
    Setreg ALL "s_setreg_b32" "= imm b32";
    SetregImm32 ALL "s_setreg_imm32_b32" "= imm k:b32";
    Setvskip G9 "s_setvskip" "= b32 b32";
    DenormMode G10UP "s_denorm_mode" "= imm";
    RoundMode G10UP "s_round_mode" "= imm";
    SetVgprMsb CDNA5 "s_set_vgpr_msb" "= imm";
    SetGprIdxOn G9 "s_set_gpr_idx_on" "m0 = u32 imm";
    SetGprIdxOff G9 "s_set_gpr_idx_off" "=";
    SetGprIdxIdx G9 "s_set_gpr_idx_idx" "m0 = u32 m0";
    SetGprIdxMode G9 "s_set_gpr_idx_mode" "m0 = imm m0";

    Sendmsg ALL "s_sendmsg" "= imm; scalar";
    Sendmsghalt ALL "s_sendmsghalt" "= imm; scalar";
    SendmsgRtnB32 G11UP "s_sendmsg_rtn_b32" "b32 = imm; scalar";
    SendmsgRtnB64 G11UP "s_sendmsg_rtn_b64" "b64 = imm; scalar";
    GetShaderCycles CDNA5 "s_get_shader_cycles_u64" "u64 =";
    Sleep ALL "s_sleep" "= imm";
    SleepVar G12UP "s_sleep_var" "= u32";
    MonitorSleep CDNA5 "s_monitor_sleep" "= imm";
    Wakeup ALL "s_wakeup" "=";
    Setprio ALL "s_setprio" "= imm";
    SetprioIncWg CDNA5 "s_setprio_inc_wg" "= imm";
    IcacheInv ALL "s_icache_inv" "=";
    SetInstPrefetchDistance G10|G11 "s_inst_prefetch 11:s_set_inst_prefetch_distance" "= imm";
    Version G10UP "s_version" "= imm";
    Incperflevel ALL "s_incperflevel" "= imm";
    Decperflevel ALL "s_decperflevel" "= imm";
    Ttracedata ALL "s_ttracedata" "= m0";
    TtracedataImm G10UP "s_ttracedata_imm" "= imm";
}
