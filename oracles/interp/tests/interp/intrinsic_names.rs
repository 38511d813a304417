//! How a call's name selects an intrinsic.

use wavecheck_interp::Stop;

use crate::kernel;

#[test]
fn an_overloaded_intrinsic_takes_any_suffix() {
    for suffix in ["", ".i32", ".i64", ".int", ".two.words"] {
        kernel(&format!("%r = call i32 @llvm.umin{suffix}(i32 %tid, i32 9)")).gives(|lane| lane.min(9));
    }
}

#[test]
fn an_unknown_intrinsic_is_unsupported_even_in_a_family_of_hints() {
    for name in ["amdgcn.future", "amdgcn.sched.future", "amdgcn.s.wait.future", "donothing.i32"] {
        let outcome = kernel(&format!("call void @llvm.{name}()\n%r = add i32 0, 0")).run();
        let Err(Stop::Unsupported(causes)) = outcome else { panic!("{name} runs") };
        assert!(causes[0].message.contains(name));
    }
}
