//! Holds the fast path to the plain one.

use wavecheck_isa::Machine;
use wavecheck_isa::matrix::{MatrixOp, Role};

use super::{Product, ProductMode, Register, Workspace};
use crate::ExactInputs;

type Operands = [[Register; 32]; 7];

/// Calls `check` on every undisputed float instruction, with random modifiers and exact operands.
fn for_each_product(mut check: impl FnMut(&Product, ExactInputs, &mut Operands, &mut fastrand::Rng)) {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..wavecheck_testkit::cases(2) {
        for machine in Machine::exemplars() {
            for op in MatrixOp::all(machine.target)
                .iter()
                .filter(|op| !op.d.is_integer() && (!op.sparse || op.c == op.d))
            {
                let modifiers = op.choose_modifiers(machine, &mut |limit| rng.u8(..limit));
                let exact = ExactInputs::new(op, &modifiers);
                let mut operands = [[[0; 64]; 32]; 7];
                for &role in op.sources().iter().chain([&Role::C]) {
                    for register in 0..op.registers(role, machine, &modifiers) {
                        let mask = exact.mask(role, register);
                        operands[role as usize][register as usize]
                            .fill_with(|| rng.u32(..) & mask.and | mask.or);
                    }
                }
                check(&Product::new(op, machine, &modifiers).unwrap(), exact, &mut operands, &mut rng);
            }
        }
    }
}

fn compute(
    product: &Product,
    operands: &Operands,
    path: impl FnOnce(&mut Workspace) -> Option<bool>,
) -> Option<(Vec<Register>, bool)> {
    let mut d = Vec::new();
    let verified =
        product.with_operands(|role, i, out| *out = operands[role as usize][i], |_, new| d.push(*new), path);
    Some((d, verified?))
}

#[test]
fn the_fast_path_equals_the_plain_one_wherever_it_applies() {
    let (mut taken, mut declined) = (0, 0);
    for_each_product(|product, _, operands, rng| {
        let mode = ProductMode { flush_f32: rng.bool(), saturate: rng.bool() };
        // Walks from exact operands toward the edge of exactness, and over it.
        for step in 0..12 {
            let Some(fast) = compute(product, operands, |space| product.run_fast(mode, space)) else {
                assert!(step > 0 || product.op.d.bits() == 64, "{} is exact", product.op.mnemonic);
                declined += 1;
                return;
            };
            let plain = compute(product, operands, |space| Some(product.run_plain(mode, space)));
            assert!(
                Some(fast) == plain,
                "{} on {}, step {step}",
                product.op.mnemonic,
                product.op.arch.exemplar()
            );
            taken += 1;
            let operand = [&product.a, &product.b, &product.c][rng.usize(..3)];
            let registers = &mut operands[operand.role as usize][..operand.registers];
            match rng.u8(..4) {
                0 => registers.as_flattened_mut().iter_mut().for_each(|dword| *dword &= 1 << 31),
                _ => registers[rng.usize(..operand.registers)][rng.usize(..32)] ^= 1 << rng.u32(..32),
            }
        }
    });
    assert!(taken > 1000 && declined > 100, "{taken} taken, {declined} declined");
}

#[test]
fn masked_operands_stay_exact_for_the_longest_chain() {
    for_each_product(|product, exact, operands, _| {
        if product.op.c != product.op.d || product.op.d.bits() == 64 {
            return;
        }
        // The largest magnitudes, all of one sign, are the worst case.
        for operand in [&product.a, &product.b, &product.c]
            .into_iter()
            .chain(product.scales.iter().map(|scales| &scales.operand))
        {
            for (register, dwords) in (0..).zip(&mut operands[operand.role as usize][..operand.registers]) {
                let mask = exact.mask(operand.role, register);
                dwords.fill(mask.and | mask.or);
            }
        }
        assert!(exact.longest_chain() >= 3, "{}", product.op.mnemonic);
        for _ in 0..exact.longest_chain().min(40) {
            let d = compute(product, operands, |space| product.run_fast(ProductMode::default(), space));
            let (d, _) = d.unwrap_or_else(|| panic!("{} became inexact", product.op.mnemonic));
            operands[Role::C as usize][..d.len()].copy_from_slice(&d);
        }
    });
}
