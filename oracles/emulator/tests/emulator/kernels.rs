//! Whole kernels: memory, waits, barriers and what a launch sets up.
//!
//! A kernel gets one buffer of 256 dwords, in which byte `n` holds `n % 256`. Its address is in
//! `s[20:21]`, `v10` holds four times the work-item's id, and `v11` zero. `STORE v1 OUT` writes a register
//! to the work-item's own dword. Given are descriptor fields, `block`, `grid` and `lds`, in decimal.
//! Expected are dwords of the buffer, by their decimal index.

use wavecheck_emulator::inline::Dword;
use wavecheck_emulator::{Options, Program, Stop};
use wavecheck_isa::{Agprs, Generation, Machine, Module, Target};
use wavecheck_launch::{Arg, Launch};

use crate::fixture::{self, Case};

pub const OPTIONS: Options = Options::new(100_000);

pub fn build(case: &Case) -> (Module, Launch) {
    let (target, facts) = (case.machine.target, case.machine.facts());
    let mut launch = Launch {
        kernel: String::new(),
        grid: [1; 3],
        block: [case.machine.lanes(), 1, 1],
        args: vec![Arg::Buffer((0..1024).map(|byte| byte as u8).collect())],
        ..Launch::default()
    };
    let mut fields =
        vec![("user_sgpr_kernarg_segment_ptr", "1"), ("next_free_vgpr", "16"), ("next_free_sgpr", "40")];
    fields.extend((facts.agprs == Agprs::Unified).then_some(("accum_offset", "16")));
    fields.extend(
        (target.generation() != Generation::Gfx9)
            .then_some(("wavefront_size32", ["0", "1"][usize::from(case.machine.lanes() == 32)])),
    );
    let mut kernarg = 0;
    for &(name, value) in &case.given {
        let sizes =
            || std::array::from_fn(|axis| value.split(',').nth(axis).map_or(1, |size| size.parse().unwrap()));
        match name {
            "block" => launch.block = sizes(),
            "grid" => launch.grid = sizes(),
            "lds" => launch.lds = value.parse().unwrap(),
            _ => {
                kernarg += [("user_sgpr_private_segment_buffer", 4), ("user_sgpr_dispatch_ptr", 2)]
                    .iter()
                    .find(|it| it.0 == name)
                    .map_or(0, |it| it.1);
                fields.retain(|(other, _)| *other != name);
                fields.push((name, value));
            }
        }
    }
    let fields: String = fields.iter().map(|(name, value)| format!(".amdhsa_{name} {value}\n")).collect();
    let wait =
        if target.generation() == Generation::Gfx12 { "s_wait_kmcnt 0" } else { "s_waitcnt lgkmcnt(0)" };
    let code = case.code.replace("STORE ", "global_store_dword v10, ").replace(" OUT", ", s[20:21]");
    let text = format!(
        ".text\nk:\ns_load_dwordx2 s[20:21], s[{kernarg}:{}], 0\nv_and_b32 v10, 0x3ff, v0\nv_lshlrev_b32 v10, 2, v10\n\
         v_mov_b32 v11, 0\n{wait}\n{code}\ns_endpgm\n.section .rodata\n.amdhsa_kernel k\n{fields}.end_amdhsa_kernel\n",
        kernarg + 1
    );
    (
        wavecheck_isa::parse(&text, Some(target)).unwrap_or_else(|error| panic!("{}: {error}", case.code)),
        launch,
    )
}

/// A gfx942 kernel whose code starts at line 8.
pub fn gfx942(given: &[(&str, &str)], code: &str) -> (Module, Launch) {
    build(&Case {
        machine: Machine::new(Target::GFX942),
        given: given.to_vec(),
        code: code.replace("; ", "\n").replace("PIN", "; wavecheck.pin"),
    })
}

fn run(case: &Case, names: &[&str]) -> Result<Vec<Dword>, Stop> {
    let (module, launch) = build(case);
    let buffer = Program::load(&module).run(&launch, &OPTIONS)?.buffers.remove(0);
    let read =
        |bytes: &[u8], index: usize| bytes.as_chunks().0.get(index).copied().map_or(0, u32::from_le_bytes);
    let dword = |index| Dword { bits: read(&buffer.bytes, index), undefined: read(&buffer.undefined, index) };
    Ok(names.iter().map(|name| dword(name.parse().expect("an index"))).collect())
}

#[test]
fn memory() {
    fixture::check(include_str!("fixtures/memory.txt"), run);
}

#[test]
fn synchronisation() {
    fixture::check(include_str!("fixtures/sync.txt"), run);
}

#[test]
fn launch() {
    fixture::check(include_str!("fixtures/launch.txt"), run);
}

#[test]
fn everything_unsupported_is_listed_at_once_and_once_each() {
    let (module, _) = gfx942(&[], "v_frobnicate v0; s_dither 1; v_frobnicate v1; s_twiddle");
    let causes =
        Program::load(&module).unsupported(0..module.insts.len()).expect("nothing here can run").causes;
    assert_eq!(causes.iter().map(|cause| cause.line).collect::<Vec<_>>(), [8, 9, 11]);
    assert!(causes[0].message.contains("v_frobnicate") && causes[1].message.contains("s_dither"));
}

#[test]
fn a_run_leaves_nothing_behind_for_the_next() {
    let run = |code| {
        let (module, launch) = gfx942(&[], code);
        Program::load(&module).run(&launch, &OPTIONS).unwrap()
    };
    let first = run("STORE v1 OUT");
    run("v_mov_b32 v1, -1; global_load_dword v2, v10 OUT");
    assert_eq!(run("STORE v1 OUT"), first);
    assert_eq!((first.buffers[0].bytes[1], first.buffers[0].undefined[1]), (0, 0xff));
}

#[test]
fn a_pin_mark_records_its_registers_even_while_they_are_being_loaded() {
    let pins = |code| {
        let (module, launch) = gfx942(&[], &format!("{code}; PIN 3 v1"));
        Program::load(&module).run(&launch, &OPTIONS).unwrap().pins
    };
    let expected = pins("v_mov_b32 v1, 0x03020100");
    assert_eq!(expected.misplacement(&pins("global_load_dword v1, v11 OUT")), None);
    assert_eq!(expected.misplacement(&pins("v_mov_b32 v1, 0")).map(|found| found.pin), Some(3));
}

#[test]
fn a_kernel_must_end_itself_and_be_the_one_launched() {
    let (mut module, launch) = gfx942(&[], "s_nop 0");
    module.insts.pop();
    let program = Program::load(&module);
    let message = |launch: &Launch| program.run(launch, &OPTIONS).unwrap_err().to_string();
    assert!(message(&launch).starts_with("line 8: execution runs past the end of the code"));
    assert!(message(&Launch { kernel: "other".into(), ..launch.clone() }).ends_with("the file's kernels: k"));
}
