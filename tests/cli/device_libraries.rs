//! ROCm's device libraries, whose elementary functions take floats apart and branch on their bits.

use std::path::Path;

use wavecheck_testkit::{has_tools, skip};

use crate::Scratch;
use crate::support::wavecheck;

/// Where Debian's `rocm-device-libs` puts them.
const BITCODE: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
const FUNCTIONS: [(&str, usize); 6] =
    [("exp", 1), ("log", 1), ("tanh", 1), ("erf", 1), ("pow", 2), ("sin", 1)];
const TYPES: [(&str, &str); 3] = [("half", "f16"), ("float", "f32"), ("double", "f64")];

/// A module with a caller of each function in each type, linked with the libraries and optimised as clang would.
fn linked(scratch: &Scratch, cpu: &str, is_relaxed: bool) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n");
    for ((name, count), (ty, suffix)) in FUNCTIONS.into_iter().flat_map(|it| TYPES.map(|ty| (it, ty))) {
        let operands = Vec::from_iter((0..count).map(|index| format!("{ty} %x{index}"))).join(", ");
        let callee = format!("{ty} @__ocml_{name}_{suffix}({operands})");
        text += &format!(
            "declare {callee}\ndefine {ty} @{name}_{suffix}({operands}) {{\n%y = call {callee}\nret {ty} %y\n}}\n"
        );
    }
    let switch = if is_relaxed { "on" } else { "off" };
    let libraries = format!(
        "ocml oclc_isa_version_{} oclc_unsafe_math_{switch} oclc_daz_opt_off oclc_finite_only_off oclc_correctly_rounded_sqrt_on",
        &cpu[3..]
    );
    let libraries = String::from_iter(libraries.split(' ').map(|name| format!(" {BITCODE}/{name}.bc")));
    scratch.write("callers.ll", text);
    let link = format!("llvm-link-22 --only-needed --internalize --suppress-warnings callers.ll{libraries}");
    scratch.shell(&format!("{link} | opt-22 -mcpu={cpu} -O2 -S -o linked.ll")).expect(0, &[]);
    scratch.path("linked.ll")
}

#[test]
fn their_elementary_functions_are_compared_and_clean() {
    if !Path::new(BITCODE).is_dir() {
        return skip("Debian's rocm-device-libs is not installed");
    } else if !has_tools(&["llc-22", "opt-22", "llvm-link-22"]) {
        return;
    }
    let scratch = Scratch::new();
    for (cpu, is_relaxed) in [("gfx90a", false), ("gfx1030", true)] {
        let file = linked(&scratch, cpu, is_relaxed);
        let outcome =
            wavecheck(&format!("check {file} --mcpu {cpu} --compiler llc-22 --compiler 'llc-22 -O0' --json"));
        let json = outcome.expect(0, &[]).json();
        let rows = json["functions"].as_array().unwrap();
        assert!(rows.len() >= 2 * FUNCTIONS.len() * TYPES.len());
        let wrong = scratch.altered_llc("s/v_exp_f32/v_log_f32/");
        wavecheck(&format!("check {file} --mcpu {cpu} --compiler {wrong} --function exp_f32"))
            .expect(1, &["wrong-code"]);
    }
}
