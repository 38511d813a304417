//! The checker fires on spoiled allocations. The allocator's tests show it silent on sound ones.

use wavecheck_isa::{self as isa, Reg, Salu, Target};

use super::{Flaw, check};
use crate::faults::Fault;
use crate::mir::{
    Allocation, Bank, BlockId, Edit, Function, Inst, Location, Op, Operand, Place, Role, Source,
};
use crate::regalloc::tests::{random, straight};
use crate::regalloc::{PinMode, solve};

const ENTRY: BlockId = BlockId::ENTRY;

#[test]
fn each_fault_of_an_allocation_is_caught() {
    let solved: Vec<_> = (0..25)
        .map(|seed| {
            let (mut function, budget) = random::function(seed, 80);
            let (allocation, _) = solve(&mut function, budget, PinMode::Hard).unwrap();
            (function, allocation)
        })
        .collect();
    for fault in Fault::all().filter(|fault| fault.spoils_allocation()) {
        let is_caught = |(function, allocation): &(Function, Allocation)| {
            let mut allocation = allocation.clone();
            fault.on_allocation(function, &mut allocation);
            check(function, &allocation).is_err()
        };
        assert!(solved.iter().any(is_caught), "{fault}");
    }
}

/// Asm that reads a pair, just defined in `v[0:1]`, and writes another. It clobbers `v9`.
fn asm(roles: [Role; 2], regs: [u16; 2]) -> (Function, Allocation) {
    let function = straight(Target::GFX942, |function| {
        let [result, input] = [(); 2].map(|()| function.new_tuple(Bank::Vector, 2));
        let entry = Inst::new(Op::Entry, vec![Operand::new(Role::Def, input.clone(), Place::VGPR)]);
        let operands =
            vec![Operand::new(roles[0], result, Place::VGPR), Operand::new(roles[1], input, Place::VGPR)];
        let clobbers = Some(Box::new([Reg::vgpr(9)].into_iter().collect()));
        vec![entry, Inst { clobbers, ..Inst::new(Op::Asm(Vec::new()), operands) }]
    });
    let mut allocation = Allocation::blank(&function);
    allocation.blocks[ENTRY].insts[0].regs[0] = Reg::vgprs(0, 2);
    allocation.blocks[ENTRY].insts[1].regs = regs.into_iter().map(|index| Reg::vgprs(index, 2)).collect();
    (function, allocation)
}

fn flaw((function, allocation): &(Function, Allocation)) -> Option<Flaw> {
    check(function, allocation).err().map(|violation| violation.flaw)
}

#[test]
fn operands_are_held_to_their_constraints() {
    let plain = [Role::Def, Role::Use];
    assert_eq!(flaw(&asm(plain, [0, 0])), None);
    assert_eq!(flaw(&asm(plain, [3, 0])), Some(Flaw::Misplaced { operand: 0, reg: Reg::vgprs(3, 2) }));
    assert_eq!(flaw(&asm(plain, [8, 0])), Some(Flaw::Clobbered { operand: 0 }));
    assert!(matches!(flaw(&asm(plain, [0, 2])), Some(Flaw::WrongValue { .. })));
    assert_eq!(flaw(&asm([Role::EarlyDef, Role::Use], [0, 0])), Some(Flaw::Overlap(0, 1)));
    assert_eq!(flaw(&asm([Role::EarlyDef, Role::TiedUse(0)], [0, 0])), None);
    assert_eq!(flaw(&asm([Role::Def, Role::TiedUse(0)], [2, 0])), Some(Flaw::BrokenTie { operand: 1 }));
}

#[test]
fn a_vector_copy_may_not_follow_a_change_of_exec() {
    let mut case = asm([Role::Def, Role::Use], [0, 0]);
    let (to, from) = (Location::Reg(Reg::vgpr(5)), Source::At(Location::Reg(Reg::vgpr(0))));
    case.1.blocks[ENTRY].exit.push(Edit::Move { to, from });
    assert_eq!(flaw(&case), None);
    case.0.blocks[ENTRY].insts[1].op =
        Op::Machine(isa::Inst::new(Salu::MovB64, [Reg::EXEC.into(), Reg::VCC.into()]));
    assert_eq!(flaw(&case), Some(Flaw::WrongExec));
}

#[test]
fn a_lane_vgpr_may_be_clobbered_only_while_it_is_stashed() {
    let mut case = asm([Role::Def, Role::Use], [0, 0]);
    case.1.lane_vgprs.push(Reg::vgpr(9));
    assert_eq!(flaw(&case), Some(Flaw::Reserved(Location::Reg(Reg::vgpr(9)))));
    case.1.blocks[ENTRY].insts[1].before.push(Edit::Stash(0));
    assert_eq!(flaw(&case), Some(Flaw::LanesAway));
    case.1.blocks[ENTRY].insts[1].after.push(Edit::Unstash(0));
    assert_eq!(flaw(&case), None);
}

#[test]
fn a_result_may_not_leave_in_a_lane_vgpr() {
    let mut case = asm([Role::Def, Role::Use], [2, 0]);
    case.1.lane_vgprs.push(Reg::vgpr(1));
    for inst in &mut case.1.blocks[ENTRY].insts {
        (inst.before, inst.after) = (vec![Edit::Stash(0)], vec![Edit::Unstash(0)]);
    }
    case.0.blocks[ENTRY].insts[1].op = Op::Exit;
    assert_eq!(flaw(&case), Some(Flaw::Reserved(Location::Reg(Reg::vgprs(0, 2)))));
}
