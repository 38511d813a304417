//! Inline asm compiles with exactly as many AGPRs as a brute-force placement needs.

use fastrand::Rng;
use wavecheck_isa::{Reg, RegFile, Target};

use super::{budget, options, straight};
use crate::ErrorKind;
use crate::mir::{Bank, Function, Inst, Op, Operand, Place, Role};
use crate::regalloc::{PinMode, allocate};

/// An operand's width, and whether it needs its registers before and after the asm.
type Shape = (u8, bool, bool);

/// Tries every position for every operand. The masks are the registers taken before and after.
fn fits(shapes: &[Shape], [before, after]: [u128; 2], count: u16, target: Target) -> bool {
    let Some((&(width, is_read, is_written), rest)) = shapes.split_first() else { return true };
    let starts = (0..(count + 1).saturating_sub(width.into()))
        .step_by(target.tuple_alignment(RegFile::Agpr, width).into());
    starts.map(|start| ((1 << width) - 1) << start).any(|mask: u128| {
        let (read, written) = (if is_read { mask } else { 0 }, if is_written { mask } else { 0 });
        before & read == 0
            && after & written == 0
            && fits(rest, [before | read, after | written], count, target)
    })
}

/// The asm, after instructions that define its inputs and before ones that use all its operands.
fn function(target: Target, shapes: &[Shape], clobbers: &[u16], rng: &mut Rng) -> Function {
    straight(target, |function| {
        let mut operands = Vec::new();
        for &(width, is_read, is_written) in shapes {
            let mut add = |role| {
                operands.push(Operand::new(
                    role,
                    function.new_tuple(Bank::Vector, width.into()),
                    Place::AGPR,
                ));
                operands.len() as u8 - 1
            };
            match (is_read, is_written) {
                (true, true) if rng.bool() => add(Role::EarlyDef),
                (true, true) => {
                    let result = add(Role::Def);
                    add(Role::TiedUse(result))
                }
                (true, false) => add(Role::Use),
                (false, _) => add(Role::Def),
            };
        }
        let alone = |role, operand: &Operand| {
            Inst::new(Op::Asm(Vec::new()), vec![Operand { role, ..operand.clone() }])
        };
        let inputs = operands.iter().filter(|operand| !operand.role.is_def());
        let mut insts: Vec<Inst> = inputs.map(|operand| alone(Role::Def, operand)).collect();
        let clobbers = Some(Box::new(clobbers.iter().map(|&index| Reg::agpr(index)).collect()));
        insts.push(Inst { clobbers, ..Inst::new(Op::Asm(Vec::new()), operands.clone()) });
        insts.extend(operands.iter().map(|operand| alone(Role::Use, operand)));
        insts
    })
}

#[test]
fn the_minimum_is_enough_and_one_fewer_is_refused() {
    for seed in 0..wavecheck_testkit::cases(300) {
        let mut rng = Rng::with_seed(seed);
        let target = rng.choice([Target::GFX908, Target::GFX90A]).unwrap();
        let mut shapes: Vec<Shape> = (0..rng.u32(1..6))
            .map(|_| {
                let (is_read, is_written) = rng.choice([(true, false), (false, true), (true, true)]).unwrap();
                (rng.u8(1..8), is_read, is_written)
            })
            .collect();
        let clobbers: Vec<u16> = (0..rng.u32(..4)).map(|_| rng.u16(..14)).collect();
        let function = function(target, &shapes, &clobbers, &mut rng);
        let taken = clobbers.iter().fold(0, |mask, index| mask | 1 << index);
        shapes.sort_by_key(|&(width, ..)| std::cmp::Reverse(width));
        let minimum = (1..).find(|&count| fits(&shapes, [taken; 2], count, target)).unwrap();

        let attempt = |agprs| allocate(&mut function.clone(), &options(budget(100, 4, agprs), PinMode::Hard));
        attempt(minimum).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{function}"));
        assert_eq!(
            attempt(minimum - 1).err().map(|error| error.kind),
            Some(ErrorKind::DoesNotFit),
            "seed {seed}"
        );
    }
}

#[test]
fn many_operands_that_fill_the_file_exactly_are_placed() {
    for seed in 0..wavecheck_testkit::cases(30) {
        let mut rng = Rng::with_seed(seed);
        // The operands are cut from a known placement: stretches between clobbers, cut up in each layer.
        let (mut shapes, mut clobbers, mut end) = (Vec::new(), Vec::new(), 0);
        while end < 100 {
            let width = rng.u8(2..=32);
            let cut = rng.u8(1..width);
            match rng.u8(..3) {
                0 => shapes.push((width, true, true)),
                1 => shapes.extend([(width, true, false), (cut, false, true), (width - cut, false, true)]),
                _ => shapes.extend([(width, false, true), (cut, true, false), (width - cut, true, false)]),
            }
            end += u16::from(width);
            if rng.u8(..3) == 0 {
                clobbers.push(end);
                end += 1;
            }
        }
        rng.shuffle(&mut shapes);
        let mut function = function(Target::GFX908, &shapes, &clobbers, &mut rng);
        let result = allocate(&mut function, &options(budget(100, 4, end), PinMode::Hard));
        result.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}
