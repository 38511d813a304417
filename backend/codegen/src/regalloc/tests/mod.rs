//! Tests on machine IR, judged by the checker. Whole kernels are in the crate's integration tests.

mod minimum;
pub mod random;

use wavecheck_isa::{RegFile, Target};

use super::{Budget, Options, PinFate, PinMode, allocate};
use crate::mir::{Bank, Function, Inst, Item, Op, Operand, Pin, Place, Role, Tuple};

const MODES: [PinMode; 3] = [PinMode::Hard, PinMode::Hint, PinMode::Off];

fn options(budget: Budget, pins: PinMode) -> Options {
    Options { budget, pins, fault: None }
}

fn budget(sgprs: u16, vgprs: u16, agprs: u16) -> Budget {
    Budget { sgprs, vgprs, agprs, pin_vgprs: vgprs, pin_agprs: agprs, pin_total: vgprs + agprs }
}

/// A function of one block.
pub fn straight(target: Target, insts: impl FnOnce(&mut Function) -> Vec<Inst>) -> Function {
    let mut function = Function::new(target.into());
    let block = function.blocks.push(Default::default());
    function.blocks[block].insts = insts(&mut function);
    function
}

#[test]
fn random_functions_are_allocated_within_their_budgets() {
    for seed in 0..wavecheck_testkit::cases(600) {
        let (original, budget) = random::function(seed, 60);
        let mode = MODES[seed as usize % 3];
        let result = allocate(&mut original.clone(), &options(budget, mode));
        let (code, pins) =
            result.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{budget:?}\n{original}"));
        for file in RegFile::ALL {
            let pinned = pins.iter().filter_map(|pin| pin.fate.reg()).filter(|reg| reg.file == file);
            let ceiling =
                pinned.map(|reg| reg.end()).filter(|_| mode == PinMode::Hard).fold(budget.of(file), u16::max);
            let is_pinned = mode == PinMode::Hard && pins.iter().any(|pin| pin.fate.reg().is_some());
            let spare = if is_pinned && file == RegFile::Vgpr { 32 } else { 0 };
            assert!(
                code.used.end(file) <= ceiling + spare,
                "seed {seed}: {:?} exceeds {budget:?}",
                code.used
            );
        }
        let markers = code
            .blocks
            .values()
            .flat_map(|block| &block.items)
            .filter(|item| matches!(item, Item::PinMarker { .. }));
        assert_eq!(markers.count(), pins.iter().filter(|pin| pin.fate.reg().is_some()).count());
    }
}

#[test]
fn allocation_is_deterministic() {
    for seed in 0..20 {
        let (function, budget) = random::function(seed, 100);
        let [first, second] = [(); 2]
            .map(|()| format!("{:?}", allocate(&mut function.clone(), &options(budget, PinMode::Hard))));
        assert_eq!(first, second);
    }
}

#[test]
fn slicing_and_joining_tuples_takes_no_copies() {
    let mut function = straight(Target::GFX942, |function| {
        let [low, high] = [(); 2].map(|()| function.new_tuple(Bank::Vector, 4));
        let whole = low.iter().chain(&high).copied().collect();
        let middle = [low[2], low[3], high[0]].into_iter().collect();
        let operands = [(Role::Def, high), (Role::Def, low), (Role::Use, middle), (Role::Use, whole)];
        operands
            .map(|(role, dwords)| Inst::new(random::nop(), vec![Operand::new(role, dwords, Place::VGPR)]))
            .into()
    });
    let (code, _) = allocate(&mut function, &options(budget(100, 256, 256), PinMode::Hard)).unwrap();
    assert_eq!(code.blocks.values().map(|block| block.items.len()).sum::<usize>(), 4);
    assert_eq!(code.used.end(RegFile::Vgpr), 8);
}

#[test]
fn asm_may_take_the_vgpr_that_holds_spilled_sgprs() {
    let mut function = straight(Target::GFX1100, |function| {
        let scalars = [(); 3].map(|()| function.new_tuple(Bank::Scalar, 8));
        let vectors = function.new_tuple(Bank::Vector, 16);
        let asm =
            |role, dwords, place| Inst::new(Op::Asm(Vec::new()), vec![Operand::new(role, dwords, place)]);
        let mut insts = Vec::from(scalars.clone().map(|dwords| asm(Role::Def, dwords, Place::SGPR)));
        insts.push(asm(Role::Def, vectors.clone(), Place::VGPR));
        insts.extend(scalars.map(|dwords| asm(Role::Use, dwords, Place::SGPR)));
        insts.push(asm(Role::Use, vectors, Place::VGPR));
        insts
    });
    let (code, _) = allocate(&mut function, &options(budget(16, 16, 0), PinMode::Hard)).unwrap();
    let mut items = code.blocks.values().flat_map(|block| &block.items);
    assert!(items.any(|item| matches!(item, Item::Spill(access) if access.all_lanes)));
    assert_eq!(code.used.end(RegFile::Vgpr), 16);
}

#[test]
fn a_pin_of_no_tuple_is_reported() {
    let pin = Pin { id: 0, file: RegFile::Vgpr, first: 8 };
    let mut function = straight(Target::GFX942, |_| vec![Inst::pin(pin, Tuple::new(), Tuple::new())]);
    let (_, pins) = allocate(&mut function, &options(budget(16, 16, 0), PinMode::Hard)).unwrap();
    assert_eq!((pins[0].fate, pins[0].requested.as_str()), (PinFate::NotATuple, "v8"));
}
