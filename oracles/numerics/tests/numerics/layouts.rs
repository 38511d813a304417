//! Laws of the lane layouts.

use std::collections::BTreeSet;

use quickcheck::{Gen, QuickCheck};
use wavecheck_isa::Machine;
use wavecheck_isa::matrix::{MatrixOp, Modifiers, Role};
use wavecheck_numerics::{Layout, Place};

#[test]
fn each_element_has_bits_of_its_own_within_the_operand() {
    fn law(machine: u8, op: u16, role: u8) -> bool {
        let machines = Vec::from_iter(Machine::exemplars().filter(|it| !MatrixOp::all(it.target).is_empty()));
        let machine = machines[usize::from(machine) % machines.len()];
        let ops = MatrixOp::all(machine.target);
        let (op, modifiers) = (&ops[usize::from(op) % ops.len()], Modifiers::default());
        let shapes = [
            (Role::A, op.shape.m, op.stored_k()),
            (Role::B, op.shape.k, op.shape.n),
            (Role::D, op.shape.m, op.shape.n),
        ];
        let (role, rows, columns) = shapes[usize::from(role) % shapes.len()];
        let (layout, end) =
            (Layout::of(op, machine, &modifiers, role), 32 * op.registers(role, machine, &modifiers));
        let mut taken = BTreeSet::new();
        (0..op.shape.blocks * rows * columns).all(|index| {
            let Place { lane, bit } =
                layout.place(index / columns / rows, index / columns % rows, index % columns);
            lane < machine.lanes()
                && (bit..bit + layout.bits).all(|bit| bit < end && taken.insert((lane, bit)))
        })
    }
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(500).quickcheck(law as fn(_, _, _) -> _);
}
