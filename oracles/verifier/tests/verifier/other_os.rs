//! Code for no OS, Mesa and PAL, whose kernels have no descriptor.

use wavecheck_findings::Kind::Liveness;
use wavecheck_isa::Target;

use crate::{Fixture, RETURN, call, module};

const BUILD: &str =
    "s_mov_b32 s20, SCRATCH_RSRC_DWORD0 / s_mov_b32 s21, SCRATCH_RSRC_DWORD1 / s_mov_b32 s22, -1
    s_mov_b32 s23, 0xe00000 / s_add_u32 s20, s20, s11 / s_addc_u32 s21, s21, 0";
const PASS: &str = "s_mov_b64 s[0:1], s[20:21] / s_mov_b64 s[2:3], s[22:23]";

fn entry(body: &str) -> Fixture {
    let callee = format!("buffer_store_dword v0, off, s[0:3], s32 / {RETURN}");
    module(Target::GFX90A, "").and_global("k", &format!("{body} / s_endpgm")).and_local("f", &callee)
}

#[test]
fn a_kernel_passes_the_scratch_descriptor_that_it_builds() {
    entry(&format!("{BUILD} / {{{{{PASS}|}}}} / {}", call("f"))).fires(Liveness, "scratch descriptor");
    entry(&format!("{BUILD} / {PASS} / s_mov_b32 {{{{s4|s1}}}}, 7 / {}", call("f")))
        .fires(Liveness, "s1 has been");
}

#[test]
fn a_driver_may_supply_the_scratch_descriptor() {
    let given = "s_add_u32 s0, s0, s9 / s_addc_u32 s1, s1, 0";
    let loaded = format!("s_load_dwordx4 s[20:23], s[0:1], 0 / s_waitcnt 0 / {PASS}");
    entry(&format!("{{{{{given}|{loaded}}}}} / {0} / {0}", call("f"))).is_silent();
}

#[test]
fn the_stack_behind_a_built_descriptor_may_hold_undefined_values() {
    let clobber = ";;#ASMSTART / ; wavecheck.probe.1 1, clobber v1 / ;;#ASMEND";
    entry(&format!("{BUILD} / {clobber} / buffer_store_dword v1, off, {{{{s[20:23]|s[4:7]}}}}, 0"))
        .fires(Liveness, "the data");
}

#[test]
fn a_call_through_an_absolute_address_is_direct() {
    let calls = [
        (
            Target::GFX942,
            "s_mov_b32 s1, g@abs32@hi / s_mov_b32 s0, g@abs32@lo / s_swappc_b64 s[30:31], s[0:1]",
        ),
        (Target::GFX1250, "s_mov_b64 s[0:1], g@abs64 / s_swappc_b64 s[30:31], s[0:1]"),
    ];
    for (target, call) in calls {
        module(target, "")
            .and_global(
                "f",
                &format!("s_mov_b64 s[4:5], s[30:31] / {call} / s_mov_b64 s[30:31], s[4:5] / {RETURN}"),
            )
            .and_local("g", &format!("s_mov_b32 {{{{s6|s4}}}}, 0 / {RETURN}"))
            .fires(Liveness, "return address");
    }
}
