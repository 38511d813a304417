//! The registers that entry points are dispatched with, against `llc-22`.
//!
//! The bodies need no registers of their own, so that the counts are those of the dispatch.

use fastrand::Rng;
use wavecheck_isa::{self as isa, Features, Machine, Target};
use wavecheck_testkit::{cases, has_tools};

use crate::support::{HSA, assert_assembles, compile, llvm};

const PAL: &str = "amdgcn--amdpal";
/// Keys among the registers of PAL metadata.
const PS_INPUT_ENA: &str = "0xa1b3";
const PS_INPUT_ADDR: &str = "0xa1b4";
const STAGES: [&str; 7] = ["cs", "ps", "vs", "gs", "hs", "es", "ls"];
const TYPES: [&str; 9] =
    ["i32", "float", "i64", "half", "<2 x float>", "<3 x i32>", "<3 x i16>", "<4 x i32>", "ptr addrspace(4)"];

fn machines() -> impl Iterator<Item = Machine> {
    Machine::exemplars().collect::<Vec<_>>().into_iter().cycle()
}

fn shader(rng: &mut Rng) -> String {
    let stage = if rng.bool() { "ps" } else { STAGES[rng.usize(..STAGES.len())] };
    let (mut params, mut uses) = (Vec::new(), String::new());
    for index in 0..rng.usize(..24) {
        let (ty, inreg) = (TYPES[rng.usize(..TYPES.len())], index < 8 && rng.u8(..3) == 0);
        params.push(format!("{ty} {} %a{index}", if inreg { "inreg" } else { "" }));
        if rng.u8(..4) == 0 {
            uses += &format!(
                "%unused{index} = freeze {ty} %a{index}\ncall void (...) @llvm.fake.use({ty} %unused{index})\n"
            );
        }
    }
    let initial = if rng.bool() { rng.u16(..) & rng.u16(..) } else { 0 };
    format!(
        "target triple = \"{PAL}\"\ndeclare void @llvm.fake.use(...)
        define amdgpu_{stage} void @main({}) \"InitialPSInputAddr\"=\"{initial}\" {{\n{uses}ret void\n}}",
        params.join(", ")
    )
}

/// The number after a key in metadata, if there is one.
fn field(assembly: &str, key: &str) -> Option<u64> {
    let value = assembly.split_once(key)?.1.split_once(':')?.1.split_whitespace().next()?;
    value.strip_prefix("0x").map_or(value.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

#[test]
fn shaders_count_their_arguments_as_llvm_does() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    for (seed, machine) in (0..cases(40)).zip(machines()) {
        let ir = shader(&mut Rng::with_seed(seed));
        let (ours, theirs) = (compile(&ir, machine).unwrap(), llvm("llc-22", &[], machine, &ir).unwrap());
        let counts = |assembly: &str| {
            [".sgpr_count", ".vgpr_count", PS_INPUT_ENA, PS_INPUT_ADDR].map(|key| field(assembly, key))
        };
        assert_eq!(counts(&ours), counts(&theirs), "on {machine}\n{ir}\n{ours}\n{theirs}");
        assert_assembles(&ours, machine, PAL);
    }
}

#[test]
fn kernels_preload_the_arguments_that_llvm_does() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    for (seed, machine) in
        (0..cases(30)).zip(machines().filter(|machine| machine.has(Features::KERNARG_PRELOAD)))
    {
        let rng = &mut Rng::with_seed(seed);
        let preloaded = rng.usize(1..12);
        let param = |index| {
            format!(
                "{} {} %a{index}",
                TYPES[rng.usize(..TYPES.len())],
                if index < preloaded { "inreg" } else { "" }
            )
        };
        let params: Vec<_> = (0..12).map(param).collect();
        let absent = ["dispatch-ptr", "queue-ptr", "dispatch-id", "flat-scratch-init"]
            .into_iter()
            .filter(|_| rng.bool());
        let attrs: String = absent.map(|input| format!("\"amdgpu-no-{input}\" ")).collect();
        let ir = format!(
            "target triple = \"{HSA}\"\ndefine amdgpu_kernel void @k({}) {attrs}{{\nret void\n}}",
            params.join(", ")
        );
        let counts = |assembly: &str| {
            let descriptor = &isa::parse(assembly, None).unwrap().kernels[0].descriptor;
            (
                descriptor.user_sgpr_count,
                descriptor.user_sgpr_kernarg_preload_length,
                field(assembly, ".sgpr_count"),
            )
        };
        let (ours, theirs) = (compile(&ir, machine).unwrap(), llvm("llc-22", &[], machine, &ir).unwrap());
        // Where nothing is preloaded, LLVM 22 leaves the user SGPRs out of its count.
        let (user, preloaded, sgprs) = counts(&theirs);
        let omitted = if preloaded == 0 { user.into() } else { 0 };
        // It also prints gfx1250's 32 user SGPRs as 0.
        let user = if user < preloaded { user + 32 } else { user };
        let expected = (user, preloaded, sgprs.map(|sgprs| sgprs + omitted));
        assert_eq!(counts(&ours), expected, "on {machine}\n{ir}\n{ours}\n{theirs}");
        assert_assembles(&ours, machine, HSA);
    }
}

/// LLVM 22 reports 64 here, since it takes the arguments' minimum over VGPRs and AGPRs together.
#[test]
fn the_minimum_applies_to_architectural_vgprs() {
    let ir = format!(
        "target triple = \"{PAL}\"
        define amdgpu_cs void @main(<4 x i32> %a) {{\ncall void asm sideeffect \"\", \"~{{a31}}\"()\nret void\n}}"
    );
    assert_eq!(field(&compile(&ir, Target::GFX90A).unwrap(), ".vgpr_count"), Some(36));
}

#[test]
fn shaders_have_stacks_and_results() {
    for (stage, machine) in ["cs", "gs", "ps"]
        .into_iter()
        .flat_map(|stage| Machine::exemplars().map(move |machine| (stage, machine)))
    {
        let ir = format!(
            "target triple = \"{PAL}\"
            define amdgpu_{stage} {{i32, float}} @main(i32 inreg %table, i32 inreg %u, float %v) {{
              %slot = alloca float, addrspace(5)
              store volatile float %v, ptr addrspace(5) %slot
              %w = load volatile float, ptr addrspace(5) %slot
              %half = insertvalue {{i32, float}} poison, i32 %u, 0
              %r = insertvalue {{i32, float}} %half, float %w, 1
              ret {{i32, float}} %r
            }}"
        );
        let assembly = compile(&ir, machine).unwrap();
        assert!(assembly.contains("s_mov_b32 s0, s1") && !assembly.contains("s_endpgm"), "{assembly}");
        assert!(field(&assembly, ".scratch_memory_size") >= Some(4), "{assembly}");
        assert_assembles(&assembly, machine, PAL);
    }
}
