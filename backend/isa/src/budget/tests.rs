//! Asks `llc` for its ceilings: it warns about each clobbered register that lies past one.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use wavecheck_testkit::has_tools;

use super::*;
use crate::{Arch, RegFile, Target, Wave};

fn random_request(rng: &mut Rng) -> Request {
    let mut maybe = |odds: u32, most: u32| (rng.u32(..odds) == 0).then(|| rng.u32(1..=most));
    let size = maybe(1, 16).unwrap_or(1) * 64;
    Request {
        kind: if maybe(4, 1).is_some() { FunctionKind::Callable } else { FunctionKind::Kernel },
        waves_per_eu: maybe(2, 11).map(|min| (min, maybe(2, 4).map(|more| min + more - 1))),
        flat_work_group_size: maybe(4, 1).is_none().then(|| (maybe(2, size).unwrap_or(size), size)),
        agpr_alloc: maybe(2, 130).map(|min| (min - 1, maybe(2, 300))),
        no_agpr: false,
        num_vgpr: maybe(4, 230).map(|count| count + 40),
        num_sgpr: maybe(4, 70).map(|count| count + 45),
    }
}

fn function(number: usize, target: Target, request: &Request) -> String {
    let pair = |(first, second): (u32, Option<u32>)| {
        second.map_or(format!("{first}"), |second| format!("{first},{second}"))
    };
    let attributes = [
        ("waves-per-eu", request.waves_per_eu.map(pair)),
        ("flat-work-group-size", request.flat_work_group_size.map(|(min, max)| pair((min, Some(max))))),
        ("agpr-alloc", request.agpr_alloc.map(pair)),
        ("num-vgpr", request.num_vgpr.map(|count| count.to_string())),
        ("num-sgpr", request.num_sgpr.map(|count| count.to_string())),
    ];
    let attributes: String = attributes
        .into_iter()
        .filter_map(|(name, value)| Some(format!(r#" "amdgpu-{name}"="{}""#, value?)))
        .collect();
    // The low SGPRs may be reserved for the stack.
    let file = |file: RegFile| {
        let first = if file == RegFile::Sgpr { 36 } else { 0 };
        (first..target.addressable(file).min(256)).map(move |index| format!("~{{{}{index}}}", file.letter()))
    };
    let clobbers = RegFile::ALL.into_iter().flat_map(file).collect::<Vec<_>>().join(",");
    let convention = if request.kind == FunctionKind::Kernel { "amdgpu_kernel" } else { "" };
    format!(
        "define {convention} void @f{number}(){attributes} {{
           call void asm sideeffect \"; {number}\", \"{clobbers}\"(), !srcloc !{{i32 {}}}
           ret void
         }}\n",
        number + 1
    )
}

fn warnings(llc: &str, machine: Machine, text: &str) -> String {
    let wave = if machine.wave == Wave::W64 { "-mattr=+wavefrontsize64" } else { "-mattr=+wavefrontsize32" };
    let mut child = Command::new(llc)
        .args(["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={}", machine.target), wave, "-O0", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
}

/// The lowest register of a file from which on all are reported, for the function with this number.
fn reported_ceiling(warnings: &str, number: usize, file: RegFile, addressable: u16) -> u16 {
    let ending = format!(" at line {}", number + 1);
    let list =
        warnings.lines().find_map(|line| line.split_once("reserved registers: ")?.1.strip_suffix(&ending));
    let names: Vec<_> = list.unwrap_or_default().split(", ").collect();
    let is_reported = |index: &u16| names.contains(&format!("{}{index}", file.letter()).as_str());
    (0..addressable).rev().take_while(is_reported).last().unwrap_or(addressable)
}

#[test]
fn ceilings_are_those_of_llc() {
    let mut rng = Rng::with_seed(1);
    for (major, llc) in [(19, "llc-19"), (20, "llc-20"), (21, "llc-21"), (22, "llc-22")] {
        if !has_tools(&[llc]) {
            continue;
        }
        let is_known =
            |target: Target| !matches!((target.arch(), major), (Arch::Cdna4, ..20) | (Arch::Cdna5, ..22));
        for machine in Machine::exemplars().filter(|machine| is_known(machine.target)) {
            let requests: Vec<_> =
                (0..wavecheck_testkit::cases(12)).map(|_| random_request(&mut rng)).collect();
            let text: String = requests
                .iter()
                .enumerate()
                .map(|(n, request)| function(n, machine.target, request))
                .collect();
            let warnings = warnings(llc, machine, &text);
            for (number, request) in requests.iter().enumerate() {
                let ours = llvm_ceilings(machine, major, request);
                let [sgprs, vgprs, agprs] = RegFile::ALL.map(|file| {
                    reported_ceiling(&warnings, number, file, machine.target.addressable(file).min(256))
                });
                let context =
                    format!("{llc}, {machine}: {request:?} gives {ours:?}, not {sgprs}, {vgprs}, {agprs}");
                // LLVM may keep a VGPR for copies of AGPRs, keeps SGPRs for EXEC and the stack, and may do
                // without flat scratch.
                let spare_vgpr = u16::from(machine.target == Target::GFX908);
                assert!((vgprs..=vgprs + spare_vgpr).contains(&ours.vgprs.min(256)), "{context}");
                assert!((ours.sgprs - 8..=ours.sgprs + 2).contains(&sgprs), "{context}");
                assert_eq!(ours.agprs, agprs, "{context}");
            }
        }
    }
}

#[test]
fn a_default_kernel_has_half_of_128_registers_in_each_file() {
    let ceilings = llvm_ceilings(Target::GFX942.into(), 22, &Request::default());
    assert_eq!(ceilings, Ceilings { sgprs: 102, vgprs: 64, agprs: 64 });
}
