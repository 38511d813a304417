//! Scalar and vector compares.

use super::table::{ALL, G9, PRE12, SALU_FLOAT, Table, Unit};
use super::{Opcode, Ty};

/// A comparison of two values of one type: `I16` to `U64`, or `F16` to `F64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    pub cond: Cond,
    pub ty: Ty,
}

/// A condition. Up to `True`, its value has one bit for each outcome on which it holds: less (1),
/// equal (2), greater (4) and unordered (8). Integers use `False` to `Ge`, and `True`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    False,
    Lt,
    Eq,
    Le,
    Gt,
    /// Less or greater: "not equal" for integers.
    Lg,
    Ge,
    Ordered,
    Unordered,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    True,
    /// Whether the float is in one of the classes that the second source's bits select.
    Class,
}

impl Cond {
    /// Whether the condition holds for an outcome, where `None` is unordered. `Class` never does.
    pub fn holds(self, outcome: Option<std::cmp::Ordering>) -> bool {
        let bit = outcome.map_or(3, |ordering| ordering as i8 + 1);
        self as u8 >> bit & 1 != 0
    }
}

const ORDERINGS: [(Cond, &str); 6] = [
    (Cond::Lt, "lt"),
    (Cond::Eq, "eq"),
    (Cond::Le, "le"),
    (Cond::Gt, "gt"),
    (Cond::Lg, "lg"),
    (Cond::Ge, "ge"),
];
const FLOAT_ONLY: [(Cond, &str); 8] = [
    (Cond::Ordered, "o"),
    (Cond::Unordered, "u"),
    (Cond::Nge, "nge"),
    (Cond::Nlg, "nlg"),
    (Cond::Ngt, "ngt"),
    (Cond::Nle, "nle"),
    (Cond::Neq, "neq"),
    (Cond::Nlt, "nlt"),
];
const CONSTANT: [(Cond, &str); 2] = [(Cond::False, "f"), (Cond::True, "t")];

pub(super) fn add_rows(table: &mut Table) {
    for ty in [Ty::I16, Ty::U16, Ty::I32, Ty::U32, Ty::I64, Ty::U64, Ty::F16, Ty::F32, Ty::F64] {
        let float_only = if ty.is_float() { &FLOAT_ONLY[..] } else { &[] };
        for &(cond, name) in ORDERINGS.iter().chain(float_only) {
            add_scalar(table, Compare { cond, ty }, name);
        }
        let class = ty.is_float().then_some(&(Cond::Class, "class"));
        for &(cond, name) in ORDERINGS.iter().chain(float_only).chain(&CONSTANT).chain(class) {
            add_vector(table, Compare { cond, ty }, name);
        }
    }
}

fn add_scalar(table: &mut Table, compare: Compare, name: &str) {
    let targets = match (compare.ty, compare.cond) {
        (Ty::I32 | Ty::U32, _) | (Ty::U64, Cond::Eq | Cond::Lg) => ALL,
        (Ty::F16 | Ty::F32, _) => SALU_FLOAT,
        _ => return,
    };
    let ty = compare.ty.name();
    table.add(
        Opcode::SCmp(compare),
        targets,
        Unit::Salu,
        format!("s_cmp_{name}_{ty}"),
        &format!("scc = {ty} {ty}"),
    );
    if matches!(compare.ty, Ty::I32 | Ty::U32) {
        table.add(
            Opcode::SCmpk(compare),
            PRE12,
            Unit::Salu,
            format!("s_cmpk_{name}_{ty}"),
            &format!("scc = {ty} imm"),
        );
    }
}

fn add_vector(table: &mut Table, compare: Compare, name: &str) {
    let is_float = compare.ty.is_float();
    let targets = match (compare.cond, compare.ty) {
        (Cond::False | Cond::True, Ty::I16 | Ty::U16) => G9,
        (Cond::False | Cond::True, _) => PRE12,
        _ => ALL,
    };
    let ty = compare.ty.name();
    let second = match (compare.cond, compare.ty) {
        (Cond::Class, Ty::F16) => "u16",
        (Cond::Class, _) => "u32",
        _ => ty,
    };
    let forms = [(Opcode::VCmp(compare), "v_cmp", "mask"), (Opcode::VCmpx(compare), "v_cmpx", "?:mask exec")];
    for (opcode, stem, outputs) in forms {
        let spellings = match compare.cond {
            Cond::True if is_float => format!("{stem}_tru_{ty} 11:{stem}_t_{ty}"),
            Cond::Lg if !is_float => format!("{stem}_ne_{ty}"),
            _ => format!("{stem}_{name}_{ty}"),
        };
        table.add(opcode, targets, Unit::Valu, spellings, &format!("{outputs} = {ty} {second}; e32"));
    }
}
