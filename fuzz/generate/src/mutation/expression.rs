//! Mutations that lift the arithmetic behind a value out of a function, and write it again: at other types, or in
//! another function.

use wavecheck_ir::{self as ir, CastOp, Const, Flags, Function, InstId, Module, Op};

use super::intrinsics::{ELEMENTARY, family_of, is_immediate, suits_any_target};
use super::site::{Site, is_regular, number_type};
use crate::builder::{BFLOAT, DOUBLE, FLOAT, HALF, I1, Name, Spread, Ty, Value, spread_of};
use crate::generator::Generator;

/// The most operations on a path from an expression's root.
const MAX_DEPTH: u32 = 5;

/// Operations without effects. Each node comes after its operands, so the root is last.
#[derive(Default)]
struct Expression {
    nodes: Vec<Node>,
    /// The value that each node stands for.
    origins: Vec<ir::Value>,
}

struct Node {
    ty: Ty,
    kind: Kind,
}

enum Kind {
    /// What the expression takes from outside.
    Leaf(ir::Value),
    Constant([u64; 3]),
    Operation {
        op: Op,
        intrinsic: Option<&'static str>,
        flags: Flags,
        operands: Vec<usize>,
    },
}

/// Whether an instruction works on each element alone, with numbers for operands and result.
fn is_elementwise(module: &Module, function: &Function, id: InstId) -> bool {
    let inst = &function[id];
    let is_arithmetic = match inst.op {
        Op::Binary { .. }
        | Op::FNeg(_)
        | Op::Freeze(_)
        | Op::Cast { .. }
        | Op::ICmp { .. }
        | Op::FCmp { .. } => true,
        Op::Select { .. } => true,
        _ => family_of(module, inst).is_some_and(|(name, _)| !name.starts_with("vector.")),
    };
    let mut values = inst.op.operands().into_iter().chain([id.into()]);
    is_arithmetic
        && suits_any_target(module, inst)
        && values.all(|it| number_type(module, function, it).is_some())
}

/// The first elements of a constant, if they are numbers.
fn elements(module: &Module, constant: ir::ConstId) -> Option<[u64; 3]> {
    let members =
        if let Const::Aggregate(members) = &module[constant].kind { &members[..] } else { &[constant] };
    let bits = |index: usize| {
        let member = members[index % members.len()];
        module.as_int(member).map(|it| it as u64).or(module.as_float(member).map(f64::to_bits))
    };
    Some([bits(0)?, bits(1)?, bits(2)?])
}

impl Expression {
    fn behind(module: &Module, function: &Function, root: ir::Value, depth: u32) -> Option<Self> {
        let mut expression = Self::default();
        expression.add(module, function, root, depth)?;
        Some(expression)
    }

    fn add(&mut self, module: &Module, function: &Function, value: ir::Value, depth: u32) -> Option<usize> {
        if let Some(known) = self.origins.iter().position(|&origin| origin == value) {
            return Some(known);
        }
        let kind = match value {
            ir::Value::Const(constant) => Kind::Constant(elements(module, constant)?),
            ir::Value::Inst(id) if depth > 0 && is_elementwise(module, function, id) => {
                let inst = &function[id];
                let operands =
                    inst.op.operands().into_iter().map(|it| self.add(module, function, it, depth - 1));
                let (operands, intrinsic) =
                    (operands.collect::<Option<_>>()?, family_of(module, inst).map(|it| it.0));
                Kind::Operation {
                    op: inst.op.clone(),
                    intrinsic,
                    flags: inst.flags - Flags::TAIL_KINDS,
                    operands,
                }
            }
            _ => Kind::Leaf(value),
        };
        self.nodes.push(Node { ty: number_type(module, function, value)?, kind });
        self.origins.push(value);
        Some(self.nodes.len() - 1)
    }

    /// Writes it with each type changed by `retype`. `leaf` supplies a value of the new type for an old one.
    /// `None` if some operation has no form for its new types.
    fn write(
        &self,
        g: &mut Generator,
        retype: impl Fn(Ty) -> Ty,
        mut leaf: impl FnMut(&mut Generator, Value, Ty) -> Option<Value>,
    ) -> Option<Value> {
        let mut values = Vec::<Value>::new();
        for &Node { ty: old, ref kind } in &self.nodes {
            let ty = retype(old);
            values.push(match kind {
                &Kind::Leaf(value) => leaf(g, Value::new(old, value, Spread::Lane), ty)?,
                Kind::Constant(elements) => Value::pattern(ty, elements.map(|bits| rescaled(bits, old, ty))),
                Kind::Operation { op, intrinsic, flags, operands } => {
                    let operand = |(position, &node): (usize, &usize)| match self.nodes[node] {
                        Node { ty, kind: Kind::Constant(bits) }
                            if intrinsic.is_some_and(|it| is_immediate(it, position)) =>
                        {
                            Value::pattern(ty, bits)
                        }
                        _ => values[node],
                    };
                    let arguments = Vec::from_iter(operands.iter().enumerate().map(operand));
                    let is_retyped =
                        operands.iter().zip(&arguments).any(|(&node, it)| it.ty != self.nodes[node].ty);
                    match (op, intrinsic) {
                        (&Op::Cast { op, .. }, _) => cast(g, op, arguments[0], ty)?,
                        (_, Some(name)) if name.starts_with("amdgcn.") && (is_retyped || ty != old) => {
                            return None;
                        }
                        (_, Some(name)) if ELEMENTARY.contains(name) && ty.element() == DOUBLE => {
                            return None;
                        }
                        _ => operation(g, (op, *intrinsic, *flags), &arguments, ty),
                    }
                }
            });
        }
        values.pop()
    }
}

fn operation(
    g: &mut Generator,
    (op, intrinsic, flags): (&Op, Option<&str>, Flags),
    arguments: &[Value],
    ty: Ty,
) -> Value {
    let result = match intrinsic {
        Some(name) => g.ir.intrinsic(name, ty, arguments),
        None => {
            let (mut op, mut rest) = (op.clone(), arguments.iter());
            op.for_each_operand_mut(|operand| {
                *operand = rest.next().map_or(*operand, |&it| g.ir.operand(it))
            });
            g.ir.assign(ty, spread_of(arguments), op)
        }
    };
    g.ir.with_flags(result, flags)
}

/// A cast of the same kind between other types, which may now have to widen where it narrowed.
fn cast(g: &mut Generator, op: CastOp, value: Value, ty: Ty) -> Option<Value> {
    Some(match op {
        CastOp::BitCast if value.ty.bits() != ty.bits() => return None,
        _ if op != CastOp::BitCast && value.ty.len != ty.len => return None,
        CastOp::Trunc | CastOp::ZExt | CastOp::SExt => g.ir.resize(value, ty, op == CastOp::SExt),
        CastOp::FPTrunc | CastOp::FPExt => g.ir.resize_float(value, ty),
        _ => g.ir.cast(op, value, ty),
    })
}

/// What means the same for integers of another width: a number near the width, the sign bit, or the bits below it.
fn rescaled(bits: u64, old: Ty, new: Ty) -> u64 {
    let [from, to] = [old, new].map(|ty| u64::from(ty.element_bits().min(64)));
    match bits {
        _ if !old.is_int() || from < 8 => bits,
        _ if bits == u64::MAX << (from - 1) => u64::MAX << (to - 1),
        _ if !bits == u64::MAX << (from - 1) => !(u64::MAX << (to - 1)),
        _ if bits == from / 2 => to / 2,
        _ if bits == from - 1 || bits == from => bits + to - from,
        _ => bits,
    }
}

/// A number as another type of its kind. Further elements are other values in scope, or constants.
fn adapt(g: &mut Generator, value: Value, ty: Ty) -> Value {
    let resize = |g: &mut Generator, value: Value| match ty.times(value.ty.len) {
        ty if ty.is_float() => g.ir.resize_float(value, ty),
        ty => g.ir.resize(value, ty, g.dice.flip()),
    };
    match (value.ty.len, ty.len) {
        (from, to) if from == to => resize(g, value),
        (1, len) => (0..len).fold(Value::poison(ty), |vector, index| {
            let other = (index > 0).then(|| g.existing(|it| it == value.ty).unwrap_or(value));
            let element = resize(g, other.unwrap_or(value));
            g.ir.insert(vector, element, Value::i32(index))
        }),
        (_, len) => {
            let part = g.ir.slice(value, 0, len);
            resize(g, part)
        }
    }
}

/// Computes a value at another width, or on more or fewer elements.
pub fn retype(g: &mut Generator, site: &Site) -> Option<()> {
    let (module, depth) = (g.ir.module.clone(), g.dice.range(1..=MAX_DEPTH));
    let is_computed = |function: &Function, value: ir::Value, _| {
        value.as_inst().is_some_and(|id| is_elementwise(&module, function, id))
    };
    let opened = site.open_after(g, is_computed)?;
    let (root, old) = (g.ir.operand(opened.value), opened.value.ty);
    let new = Expression::behind(&module, &module[site.function], root, depth).and_then(|expression| {
        let types = expression.nodes.iter().map(|node| node.ty).filter(|ty| ty.element() != I1);
        let from = g.dice.among(types)?;
        let to = other_type(g, from);
        let retype = |ty: Ty| {
            let element = if ty.element() == from.element() { to } else { ty };
            element.times(if ty.len == from.len { to.len } else { ty.len })
        };
        let result = expression.write(g, retype, |g, leaf, ty| Some(adapt(g, leaf, ty)))?;
        if is_regular(result.ty) && result.ty.bits() > old.bits() {
            g.offer(result);
        }
        Some(adapt(g, result, old))
    });
    opened.close(g, new)
}

fn other_type(g: &mut Generator, ty: Ty) -> Ty {
    let is_other = |other: &Ty| *other != ty;
    let lengths = [1, 2, 2, 3, 4].map(|len| ty.times(len));
    let elements = match ty.is_float() {
        true => [HALF, HALF, HALF, BFLOAT, FLOAT, FLOAT, FLOAT, DOUBLE, DOUBLE],
        false => [8, 16, 16, 16, 24, 32, 32, 64, 64].map(Ty::int),
    };
    let all = if g.dice.percent(35) { &lengths[..] } else { &elements.map(|it| it.times(ty.len)) };
    g.dice.among(all.iter().copied().filter(is_other)).unwrap_or(ty)
}

/// Passes a value through an expression from another function.
pub fn splice(g: &mut Generator, site: &Site) -> Option<()> {
    let donor = site.donor;
    let function = g.dice.among(Vec::from_iter(donor.definitions()).into_iter())?.1;
    // The last operations of a test are those that it is about.
    let roots = Vec::from_iter(function.insts().filter(|&id| is_elementwise(donor, function, id)));
    let root = g.dice.among(roots.iter().rev().take(2))?;
    let expression = Expression::behind(donor, function, (*root).into(), MAX_DEPTH)?;
    let opened = site.open_after(g, |_, _, ty| is_regular(ty))?;
    g.offer(opened.value);
    let result = expression.write(g, |ty| ty, |g, _, ty| is_regular(ty).then(|| g.operand(ty)));
    let result = result.filter(|result| is_regular(result.ty) && matches!(result.name, Name::Ir(_)));
    let new = result.map(|result| match result.ty == opened.value.ty {
        true => result,
        false => {
            g.offer(result);
            opened.value
        }
    });
    opened.close(g, new)
}
