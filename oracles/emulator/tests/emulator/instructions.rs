//! Instructions that touch only registers, run as inline-asm bodies.
//!
//! A register is given for every lane, where `lane` is the lane's number plus 0x100. It is read in
//! lane 0, or as `v1@5` in lane 5. Registers that are not given are undefined.

use wavecheck_emulator::Stop;
use wavecheck_emulator::inline::{Body, Dword, Memory, Registers, Space};
use wavecheck_isa::{Machine, Reg, RegFile, Target};

use crate::fixture::{self, Case, dword};

/// Sixteen bytes at address 0 of every space.
#[derive(Default)]
pub struct Tiny {
    bytes: [u8; 16],
    spaces: Vec<Space>,
}

impl Memory for Tiny {
    fn load(
        &mut self,
        space: Space,
        _: usize,
        address: u64,
        bytes: &mut [u8],
        _: &mut [u8],
    ) -> Result<(), String> {
        self.spaces.push(space);
        let held = self.bytes.get(address as usize..).and_then(|rest| rest.get(..bytes.len()));
        held.map(|held| bytes.copy_from_slice(held)).ok_or_else(|| "no such address".into())
    }

    fn store(&mut self, space: Space, _: usize, address: u64, bytes: &[u8], _: &[u8]) -> Result<(), String> {
        self.spaces.push(space);
        let held = self.bytes.get_mut(address as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        held.map(|held| held.copy_from_slice(bytes)).ok_or_else(|| "no such address".into())
    }
}

fn run(case: &Case, names: &[&str]) -> Result<Vec<Dword>, Stop> {
    let body = Body::load(&case.code, case.machine).unwrap_or_else(|error| panic!("{}: {error}", case.code));
    let mut registers = Registers::new(case.machine, u64::MAX);
    for (name, value) in &case.given {
        let reg = Reg::parse(name).expect("a register");
        for lane in 0..64 {
            let value = if *value == "lane" {
                Dword { bits: 0x100 + lane as u32, undefined: 0 }
            } else {
                dword(value)
            };
            registers.set(reg.file, reg.index, lane, value);
        }
    }
    body.run(&mut registers, &mut Tiny::default())?;
    let read = |name: &&str| {
        let (name, lane) = name.split_once('@').unwrap_or((name, "0"));
        let reg = Reg::parse(name).expect("a register");
        registers.get(reg.file, reg.index, lane.parse().expect("a lane"))
    };
    Ok(names.iter().map(read).collect())
}

#[test]
fn scalar() {
    fixture::check(include_str!("fixtures/scalar.txt"), run);
}

#[test]
fn vector() {
    fixture::check(include_str!("fixtures/vector.txt"), run);
}

#[test]
fn modifiers() {
    fixture::check(include_str!("fixtures/modifiers.txt"), run);
}

#[test]
fn lanes() {
    fixture::check(include_str!("fixtures/lanes.txt"), run);
}

#[test]
fn definedness() {
    fixture::check(include_str!("fixtures/definedness.txt"), run);
}

#[test]
fn a_body_reaches_its_callers_memory() {
    let machine = Machine::new(Target::GFX942);
    let code = "v_mov_b32 v0, 4\nv_mov_b32 v1, 0\nv_mov_b32 v2, 0x1234\nds_write_b32 v0, v2\nflat_load_ubyte v3, v[0:1] offset:1";
    let (mut registers, mut memory) = (Registers::new(machine, 1), Tiny::default());
    Body::load(code, machine).unwrap().run(&mut registers, &mut memory).unwrap();
    assert_eq!(registers.get(RegFile::Vgpr, 3, 0), dword("12"));
    assert_eq!(memory.spaces, [Space::Lds, Space::Flat]);

    let outcome = Body::load("ds_read_b32 v3, v2", machine).unwrap().run(&mut registers, &mut memory);
    assert!(outcome.unwrap_err().to_string().contains("no such address"));
}
