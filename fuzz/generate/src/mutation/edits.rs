//! Mutations that alter one instruction, parameter or attribute where it stands.

use wavecheck_ir::{
    self as ir, AddrSpace, Attribute, BinaryOp, Callee, CastOp, Const, ConstId, Flags, FloatPredicate,
    Function, InstId, IntPredicate, Module, Op, RmwOp,
};

use super::intrinsics::family_of;
use super::site::{Site, free_operands, number_type, set_operand, values_before};
use crate::builder::{Ty, Value};
use crate::dice::Dice;
use crate::families::atomics::{self, OF_FENCES, OF_LOADS, OF_STORES, OF_UPDATES};
use crate::generator::Generator;
use crate::registers::{DENORMAL_MODES, flushing};

/// Casts that differ only in how they read a sign.
const OTHER_SIGN: [[CastOp; 2]; 3] =
    [[CastOp::ZExt, CastOp::SExt], [CastOp::FPToUI, CastOp::FPToSI], [CastOp::UIToFP, CastOp::SIToFP]];

/// Half the time an item's neighbour in the list, which is mostly its closest kin, and else any other.
fn another<T: Copy + PartialEq>(dice: &mut Dice, all: impl IntoIterator<Item = T>, old: T) -> Option<T> {
    let all = Vec::from_iter(all);
    let position = all.iter().position(|&item| item == old).filter(|_| all.len() > 1)?;
    let distance = if dice.flip() { dice.pick(&[1, all.len() - 1]) } else { 1 + dice.index(all.len() - 1) };
    Some(all[(position + distance) % all.len()])
}

/// Another operation, predicate or intrinsic on the same operands.
pub fn operation(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, family) = site.pick(g, |module, function, id| match function[id].op {
        Op::Binary { .. } | Op::ICmp { .. } | Op::FCmp { .. } => Some(None),
        Op::Cast { op, .. } => OTHER_SIGN.as_flattened().contains(&op).then_some(None),
        _ => family_of(module, &function[id]).map(Some),
    })?;
    let (module, dice) = (&mut g.ir.module, &mut g.dice);
    let mut inst = module[site.function][id].clone();
    match &mut inst.op {
        Op::Binary { op, .. } => {
            *op =
                another(dice, BinaryOp::ALL.iter().copied().filter(|it| it.is_float() == op.is_float()), *op)?
        }
        Op::ICmp { predicate, .. } => {
            *predicate = another(dice, IntPredicate::ALL.iter().copied(), *predicate)?
        }
        Op::FCmp { predicate, .. } => {
            *predicate = another(dice, FloatPredicate::ALL.iter().copied(), *predicate)?
        }
        Op::Cast { op, .. } => {
            *op = another(dice, OTHER_SIGN.into_iter().find(|pair| pair.contains(op))?, *op)?
        }
        Op::Call(call) => {
            let (name, family) = family?;
            let params =
                Vec::from_iter(call.args.iter().map(|arg| module.type_of(&module[site.function], arg.value)));
            let name = another(dice, family.iter().copied(), name)?;
            call.callee = Callee::Direct(module.declare_intrinsic(name, inst.ty, &params));
        }
        _ => return None,
    }
    inst.flags &= Flags::FAST;
    module[site.function][id] = inst;
    Some(())
}

/// A constant close to one that the function has, or another choice of a shuffle's elements.
pub fn constant(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, constants) = site.pick(g, |module, function, id| {
        let operands = free_operands(module, function, id).into_iter();
        let constants =
            Vec::from_iter(operands.filter_map(|(at, value, ty)| Some((at, value.as_const()?, ty))));
        (!constants.is_empty() || matches!(function[id].op, Op::ShuffleVector { .. })).then_some(constants)
    })?;
    let function = &g.ir.module[site.function];
    if let Op::ShuffleVector { lhs, .. } = function[id].op {
        let choices = 2 * g.ir.module.types.vector_len(g.ir.module.type_of(function, lhs))?;
        let Op::ShuffleVector { mask, .. } = &mut g.ir.module[site.function][id].op else { return None };
        mask[g.dice.index(mask.len())] = Some(g.dice.below(choices));
        return Some(());
    }
    let (position, old, ty) = g.dice.pick(&constants);
    let new = nearby(g, old, ty);
    set_operand(&mut g.ir.module[site.function][id].op, position, new.into());
    (new != old).then_some(())
}

fn nearby(g: &mut Generator, old: ConstId, ty: Ty) -> ConstId {
    let module = &mut g.ir.module;
    let (whole, element) = (module[old].ty, module.types.scalar(module[old].ty));
    match (module[old].kind.clone(), module.as_int(old), module.as_float(old)) {
        _ if g.dice.percent(20) => {}
        (Const::Aggregate(mut members), ..) => {
            let (position, is_all) = (g.dice.index(members.len()), g.dice.flip());
            members[position] = nearby(g, members[position], ty.element());
            let members = if is_all { vec![members[position]; members.len()].into() } else { members };
            return g.ir.module.constants.intern(whole, Const::Aggregate(members));
        }
        (_, Some(n), _) => {
            let (up, down) = (n.wrapping_add(1), n.wrapping_sub(1));
            let numbers =
                [up, down, up, down, n.wrapping_mul(2), n >> 1, n.wrapping_neg(), !n, n ^ 8, n << 8];
            return module.const_int(element, g.dice.pick(&numbers));
        }
        (_, _, Some(x)) => {
            let numbers =
                [-x, -x, 2.0 * x, 0.5 * x, x + 1.0, x - 1.0, 1.0 / x, f64::INFINITY.copysign(x), f64::NAN];
            // The sign of a NaN that the host has worked out depends on the host.
            let number = g.dice.pick(&numbers);
            return module.const_float(element, if number.is_nan() { f64::NAN } else { number });
        }
        _ => {}
    }
    any_constant(g, ty)
}

fn any_constant(g: &mut Generator, ty: Ty) -> ConstId {
    let narrow = if ty.element_bits() > 64 { Ty::int(64).times(ty.len) } else { ty };
    let constant = Value { ty, ..g.constant(narrow) };
    g.ir.operand(constant).as_const().expect("it is a constant")
}

/// Another value, or a constant, in an operand's place.
pub fn operand(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, operands) = site.pick(g, |module, function, id| {
        Some(free_operands(module, function, id))
            .filter(|all| !all.is_empty() && !function[id].op.is_terminator())
    })?;
    let ((position, old, ty), module) = (g.dice.pick(&operands), &g.ir.module);
    let function = &module[site.function];
    let others = values_before(module, function, id)
        .filter(|&it| it != old && number_type(module, function, it) == Some(ty));
    let other = g.dice.among(others).filter(|_| old.as_const().is_some() || g.dice.flip());
    let new = other.unwrap_or_else(|| any_constant(g, ty).into());
    set_operand(&mut g.ir.module[site.function][id].op, position, new);
    Some(())
}

pub fn swap_operands(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, [(first, a), (second, b)]) =
        site.pick(g, |module, function, id| match free_operands(module, function, id)[..] {
            [.., (first, a, one), (second, b, other)] if one == other && a != b => {
                Some([(first, a), (second, b)])
            }
            _ => None,
        })?;
    let op = &mut g.ir.module[site.function][id].op;
    set_operand(op, first, b);
    set_operand(op, second, a);
    Some(())
}

/// The flags that an instruction may have in every LLVM.
fn possible_flags(module: &Module, function: &Function, id: InstId) -> Flags {
    let gives_floats = number_type(module, function, id.into()).is_some_and(Ty::is_float);
    match function[id].op {
        Op::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, .. }
        | Op::Cast { op: CastOp::Trunc, .. } => Flags::NUW | Flags::NSW,
        Op::Binary { op: BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv | BinaryOp::SDiv, .. } => {
            Flags::EXACT
        }
        Op::Binary { op: BinaryOp::Or, .. } => Flags::DISJOINT,
        Op::Cast { op: CastOp::ZExt | CastOp::UIToFP, .. } => Flags::NNEG,
        Op::GetElementPtr { .. } => Flags::INBOUNDS,
        Op::FCmp { .. } => Flags::FAST,
        Op::Binary { .. } | Op::FNeg(_) | Op::Select { .. } if gives_floats => Flags::FAST,
        Op::Call(_) if gives_floats && family_of(module, &function[id]).is_some() => Flags::FAST,
        _ => Flags::empty(),
    }
}

/// Switches one flag. A fold that wants a flag on several instructions is best tested with it on all but one.
pub fn flags(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, possible) = site.pick(g, |module, function, id| {
        Some(possible_flags(module, function, id)).filter(|it| !it.is_empty())
    })?;
    let inst = &mut g.ir.module[site.function][id];
    let present = inst.flags & possible;
    let among = if present.is_empty() || g.dice.percent(30) { possible } else { present };
    inst.flags ^= g.dice.pick(&Vec::from_iter(among.iter()));
    Some(())
}

/// A caller and its callees have to agree on the mode.
pub fn denormal_mode(g: &mut Generator, site: &Site) -> Option<()> {
    let (module, mode) = (&g.ir.module, g.dice.pick(&DENORMAL_MODES));
    let function = &module[site.function];
    let is_leaf =
        function.calls().all(|(_, call)| call.as_asm().is_some() || module.intrinsic(call).is_some());
    let has_floats =
        function.insts().any(|id| number_type(module, function, id.into()).is_some_and(Ty::is_float));
    if !is_leaf || !has_floats || function.attrs.has("denormal_fpenv") {
        return None;
    }
    let attrs = &mut g.ir.module[site.function].attrs;
    if attrs.has(mode) {
        attrs.remove(mode)
    } else {
        attrs.set(flushing(mode))
    }
    g.frame.attributes.flushes = Some(mode);
    Some(())
}

/// Another alignment, volatility, ordering, scope or atomic operation.
pub fn access(g: &mut Generator, site: &Site) -> Option<()> {
    let (id, space) = site.pick(g, |module, function, id| match function[id].op {
        Op::Load { ptr, .. }
        | Op::Store { ptr, .. }
        | Op::AtomicRmw { ptr, .. }
        | Op::CmpXchg { ptr, .. } => module.types.addr_space(module.type_of(function, ptr)),
        Op::Fence(_) => Some(AddrSpace::FLAT),
        _ => None,
    })?;
    let mut inst = g.ir.module[site.function][id].clone();
    let holds_numbers = Ty::of_numbers(&g.ir.module, inst.ty).is_some();
    match &mut inst.op {
        Op::Fence(atomic) => *atomic = atomics::any_atomic(g, &OF_FENCES),
        _ if g.dice.percent(25) => inst.flags ^= Flags::VOLATILE,
        Op::Load { atomic: Some(atomic), .. } => *atomic = atomics::any_atomic(g, &OF_LOADS),
        Op::Store { atomic: Some(atomic), .. } => *atomic = atomics::any_atomic(g, &OF_STORES),
        Op::Load { align, .. } | Op::Store { align, .. } if *align > 1 => {
            *align >>= g.dice.range(1..=align.ilog2())
        }
        Op::AtomicRmw { op, .. } if holds_numbers && *op != RmwOp::Xchg && g.dice.flip() => {
            *op = atomics::any_update(g, op.is_float(), space == AddrSpace::BUFFER_FAT_POINTER);
        }
        Op::AtomicRmw { atomic, .. } | Op::CmpXchg { atomic, .. } => {
            *atomic = atomics::any_atomic(g, &OF_UPDATES)
        }
        _ => return None,
    }
    g.ir.module[site.function][id] = inst;
    Some(())
}

/// Moves a parameter between VGPRs and SGPRs.
pub fn parameter(g: &mut Generator, site: &Site) -> Option<()> {
    let function = &g.ir.module[site.function];
    let is_small = |&index: &u32| {
        number_type(&g.ir.module, function, ir::Value::Param(index))
            .is_some_and(|ty| (16..=64).contains(&ty.bits()))
    };
    let candidates = (0..function.params.len().min(8) as u32).filter(is_small);
    let index = g.dice.among(candidates).filter(|_| !function.calling_conv.is_entry())?;
    let attrs = &mut g.ir.module[site.function].params[index as usize].attrs;
    if attrs.has("inreg") {
        attrs.remove("inreg")
    } else {
        attrs.set(Attribute::keyword("inreg"))
    }
    Some(())
}
