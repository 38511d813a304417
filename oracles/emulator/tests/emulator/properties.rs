//! Laws that hold for every ALU instruction.

use fastrand::Rng;
use wavecheck_emulator::inline::{Body, Dword, Registers};
use wavecheck_isa::{Exprs, Implicit, Inst, Machine, Opcode, Reg, Target, Unit};

use crate::instructions::Tiny;
use crate::sample;

/// A value for each lane of each register.
type State = Vec<(Reg, Vec<Dword>)>;

fn value(rng: &mut Rng) -> u32 {
    match rng.u8(..4) {
        0 => rng.u32(..40),
        1 => (1u32 << rng.u32(..32)).wrapping_sub(rng.u32(..2)) ^ rng.u32(..2).wrapping_neg(),
        _ => rng.u32(..),
    }
}

fn random_state(inst: &Inst, machine: Machine, rng: &mut Rng) -> State {
    let named = inst.operands.iter().filter_map(|operand| operand.reg()).flat_map(Reg::parts);
    let lanes = |reg: Reg| if reg.is_scalar() { 1 } else { machine.lanes() };
    let mut dword =
        |reg: Reg| Dword { bits: value(rng) & if reg == Reg::SCC { 1 } else { u32::MAX }, undefined: 0 };
    let registers = named.chain(Reg::VCC.parts()).chain([Reg::SCC]);
    registers.map(|reg| (reg, (0..lanes(reg)).map(|_| dword(reg)).collect())).collect()
}

/// Makes some bits undefined, and changes them.
fn forget(state: &State, rng: &mut Rng) -> State {
    let mut state = state.clone();
    for (reg, lanes) in &mut state {
        for dword in lanes {
            let undefined =
                if rng.u8(..3) == 0 { value(rng) } else { 0 } & if *reg == Reg::SCC { 1 } else { u32::MAX };
            *dword = Dword { bits: dword.bits ^ rng.u32(..) & undefined, undefined };
        }
    }
    state
}

fn run(body: &Body, machine: Machine, exec: u64, state: &State) -> Vec<Dword> {
    let mut registers = Registers::new(machine, exec);
    let places = || {
        state.iter().flat_map(|(reg, lanes)| lanes.iter().enumerate().map(move |(lane, it)| (reg, lane, it)))
    };
    places().for_each(|(reg, lane, &dword)| registers.set(reg.file, reg.index, lane, dword));
    body.run(&mut registers, &mut Tiny::default()).unwrap();
    places().map(|(reg, lane, _)| registers.get(reg.file, reg.index, lane)).collect()
}

/// Defined inputs take the fast paths and partly defined ones the plain path, so this also holds
/// those equal.
#[test]
fn a_defined_result_never_depends_on_an_undefined_input() {
    let is_alu = |opcode: &Opcode| {
        let info = opcode.info();
        matches!(info.unit, Unit::Salu | Unit::Valu) && !info.implicit_reads.contains(Implicit::M0)
    };
    let mut rng = Rng::with_seed(1);
    for opcode in Opcode::all().filter(is_alu) {
        let targets: Vec<Target> = opcode.info().targets.iter().collect();
        let machine = Machine::new(targets[rng.usize(..targets.len())]);
        let mut inst = sample::instruction(opcode, machine);
        inst.mods.bitop3 = if opcode.mnemonic(machine.target).contains("bitop3") { rng.u8(..) } else { 0 };
        let text = inst.display(machine, &Exprs::default()).to_string();
        let body = Body::load(&text, machine).unwrap_or_else(|error| panic!("{machine}: {text}: {error}"));
        let rounds = wavecheck_testkit::cases(4) * if opcode.info().unit == Unit::Salu { 32 } else { 1 };
        for round in 0..rounds {
            let (state, exec) =
                (random_state(&inst, machine, &mut rng), rng.u64(..) | (round % 2).wrapping_neg());
            let partial = forget(&state, &mut rng);
            let results = [&state, &partial].map(|state| run(&body, machine, exec, state));
            for (whole, part) in results[0].iter().zip(&results[1]) {
                assert_eq!(whole.undefined, 0, "{machine}: {text}");
                assert_eq!(whole.bits & !part.undefined, part.bits, "{machine}: {text}");
            }
        }
    }
}
