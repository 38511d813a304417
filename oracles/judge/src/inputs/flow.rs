//! Which of a launch's inputs each value of a program can depend on.
//!
//! This only guides the search, so it may be rough: it follows data and not control, merges all calls of
//! a function, and treats each variable as one cell.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, Call, CastOp, Const, FuncId, Function, InstId, Module, Op, Value};

use super::signature::{Leaf, LeafKind, member_offset, supplied_type};

/// Leaves from this one on are not told apart.
const LAST_LEAF: usize = 61;
/// A chain of copies through variables and back edges needs a round for each link. Longer ones are cut.
const MAX_ROUNDS: usize = 12;

/// A set of inputs: leaves' values, what leaves point to, and the launch's shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inputs(u128);

impl Inputs {
    pub const NONE: Self = Self(0);
    pub const BLOCK: Self = Self(1 << 62);
    pub const GRID: Self = Self(1 << 63);
    /// The work-item's id in y or z.
    pub const BLOCK_ROWS: Self = Self(1 << 126);
    pub const ARGUMENTS: Self = Self(!(Self::BLOCK.0 | Self::GRID.0 | Self::BLOCK_ROWS.0));

    pub fn value(leaf: usize) -> Self {
        Self(1 << leaf.min(LAST_LEAF))
    }

    pub fn contents(leaf: usize) -> Self {
        Self(1 << (64 + leaf.min(LAST_LEAF)))
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitOr for Inputs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Inputs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOrAssign for Inputs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What is known of one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sources {
    pub depends_on: Inputs,
    /// The inputs of which it holds some bits unchanged.
    pub copy_of: Inputs,
    /// The contents that it may point to.
    pub points_into: Inputs,
    /// The variables that it may point to, hashed to a bit each.
    variables: u64,
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            depends_on: self.depends_on | other.depends_on,
            copy_of: self.copy_of | other.copy_of,
            points_into: self.points_into | other.points_into,
            variables: self.variables | other.variables,
        }
    }
}

/// The variable that stands for the memory behind a `byref` or `byval` parameter.
const ARGUMENT_CELL: u64 = 1;

pub(crate) struct Flow<'a> {
    pub module: &'a Module,
    root: FuncId,
    leaves: &'a [Leaf],
    /// The root, and what it can call.
    pub functions: &'a [FuncId],
    values: FxHashMap<(FuncId, Value), Sources>,
    results: FxHashMap<FuncId, Sources>,
    cells: [Sources; 64],
    has_changed: bool,
}

impl<'a> Flow<'a> {
    pub fn new(module: &'a Module, functions: &'a [FuncId], leaves: &'a [Leaf]) -> Self {
        let (root, values, results) = (functions[0], FxHashMap::default(), FxHashMap::default());
        let cells = [Sources::default(); 64];
        let mut flow = Self { module, root, leaves, functions, values, results, cells, has_changed: true };
        for (arg, param) in module[root].params.iter().enumerate() {
            let mut sources = flow.of_leaves(arg, 0..u64::MAX);
            if supplied_type(&module[root], param) != param.ty {
                flow.cells[0] = flow.cells[0] | sources;
                sources = Sources { variables: ARGUMENT_CELL, ..Sources::default() };
            }
            flow.values.insert((root, Value::Param(arg as u32)), sources);
        }
        for _ in 0..MAX_ROUNDS {
            if std::mem::take(&mut flow.has_changed) {
                functions.iter().for_each(|&id| module[id].insts().for_each(|inst| flow.visit(id, inst)));
            }
        }
        flow
    }

    pub fn of(&self, function: FuncId, value: Value) -> Sources {
        let Value::Const(id) = value else {
            return self.values.get(&(function, value)).copied().unwrap_or_default();
        };
        match &self.module[id].kind {
            Const::Global(global) => variable(global.as_u32()),
            Const::Expr(op, _) => self.of_all(function, op.operands()),
            _ => Sources::default(),
        }
    }

    pub fn of_all(&self, function: FuncId, values: impl IntoIterator<Item = Value>) -> Sources {
        values.into_iter().fold(Sources::default(), |all, value| all | self.of(function, value))
    }

    /// The leaves that start within these bytes of an argument.
    fn of_leaves(&self, arg: usize, bytes: std::ops::Range<u64>) -> Sources {
        let overlaps = |leaf: &Leaf| {
            leaf.arg == arg
                && (leaf.offset as u64) < bytes.end
                && bytes.start < (leaf.offset + leaf.kind.size()) as u64
        };
        let sources =
            self.leaves.iter().enumerate().filter(|(_, leaf)| overlaps(leaf)).map(|(index, leaf)| {
                let is_pointer = matches!(leaf.kind, LeafKind::Pointer(_));
                let points_into = if is_pointer { Inputs::contents(index) } else { Inputs::NONE };
                Sources {
                    depends_on: Inputs::value(index),
                    copy_of: Inputs::value(index),
                    points_into,
                    variables: 0,
                }
            });
        sources.fold(Sources::default(), BitOr::bitor)
    }

    fn visit(&mut self, id: FuncId, inst: InstId) {
        let function = &self.module[id];
        let (op, size) = (&function[inst].op, self.module.types.store_size(function[inst].ty));
        let operands = self.of_all(id, op.operands());
        let part = self
            .part_of_argument(id, op)
            .map(|(arg, start)| self.of_leaves(arg, start..start.saturating_add(size)));
        let sources = match *op {
            _ if part.is_some() => part.unwrap_or_default(),
            Op::Alloca { .. } => variable(inst.as_u32().wrapping_add(id.as_u32().wrapping_mul(17))),
            Op::Load { ptr, .. } => self.load(self.of(id, ptr)),
            Op::Store { value, ptr, .. } => return self.store(self.of(id, ptr), self.of(id, value)),
            Op::AtomicRmw { ptr, .. } | Op::CmpXchg { ptr, .. } => {
                self.store(self.of(id, ptr), operands);
                self.load(self.of(id, ptr))
            }
            Op::Ret(Some(_)) => {
                return merge(self.results.entry(id).or_default(), operands, &mut self.has_changed);
            }
            Op::Call(ref call) => self.call(id, call, operands),
            Op::Select { condition, if_true, if_false } => {
                let chosen = self.of_all(id, [if_true, if_false]);
                Sources { depends_on: chosen.depends_on | self.of(id, condition).depends_on, ..chosen }
            }
            Op::GetElementPtr { base, .. } => {
                Sources { depends_on: operands.depends_on, copy_of: Inputs::NONE, ..self.of(id, base) }
            }
            Op::Phi(_)
            | Op::Freeze(_)
            | Op::ExtractElement { .. }
            | Op::InsertElement { .. }
            | Op::ShuffleVector { .. }
            | Op::ExtractValue { .. }
            | Op::InsertValue { .. }
            | Op::Cast { op: CastOp::BitCast | CastOp::Trunc | CastOp::AddrSpaceCast, .. } => operands,
            _ => Sources { copy_of: Inputs::NONE, ..operands },
        };
        merge(self.values.entry((id, inst.into())).or_default(), sources, &mut self.has_changed);
    }

    /// The argument of the root, and the offset into it, that an instruction reads a member at.
    fn part_of_argument(&self, id: FuncId, op: &Op) -> Option<(usize, u64)> {
        let (module, function) = (self.module, &self.module[id]);
        match *op {
            _ if id != self.root => None,
            Op::ExtractValue { aggregate: Value::Param(arg), ref indices } => {
                let indices = indices.iter().map(|&index| Some(index.into()));
                Some((arg as usize, offset_of(module, function.params[arg as usize].ty, indices)?))
            }
            Op::ExtractElement { vector: Value::Param(arg), index } => {
                let index = module.as_uint(index).map(|index| index as u64);
                Some((arg as usize, offset_of(module, function.params[arg as usize].ty, [index])?))
            }
            Op::Load { ptr, .. } => constant_address(module, function, ptr).filter(|&(arg, _)| {
                supplied_type(function, &function.params[arg]) != function.params[arg].ty
            }),
            _ => None,
        }
    }

    fn load(&self, pointer: Sources) -> Sources {
        let held = (0..64).filter(|cell| pointer.variables >> cell & 1 == 1).map(|cell| self.cells[cell]);
        // A pointer that is loaded from a buffer leads to more of that argument's memory.
        let into = pointer.points_into;
        held.fold(Sources { depends_on: into, copy_of: into, points_into: into, variables: 0 }, BitOr::bitor)
    }

    fn store(&mut self, pointer: Sources, value: Sources) {
        for cell in (0..64).filter(|cell| pointer.variables >> cell & 1 == 1) {
            merge(&mut self.cells[cell], value, &mut self.has_changed);
        }
    }

    fn call(&mut self, id: FuncId, call: &Call, operands: Sources) -> Sources {
        let (module, computed) = (self.module, Sources { copy_of: Inputs::NONE, ..operands });
        let shape = |inputs| Sources { depends_on: inputs, ..Sources::default() };
        let has = |parts: &[&str]| {
            module.intrinsic(call).is_some_and(|name| parts.iter().any(|it| name.contains(it)))
        };
        if has(&["workitem.id.y", "workitem.id.z"]) {
            shape(Inputs::BLOCK | Inputs::BLOCK_ROWS)
        } else if has(&["workitem.id", "mbcnt", "wave.id"]) {
            computed | shape(Inputs::BLOCK)
        } else if has(&["workgroup.id", "cluster.id"]) {
            shape(Inputs::GRID)
        } else if has(&["implicitarg.ptr", "dispatch.ptr"]) {
            Sources { points_into: Inputs::BLOCK | Inputs::GRID, ..Sources::default() }
        } else if has(&["memcpy", "memmove", ".lds"]) {
            self.store(operands, self.load(operands));
            computed
        } else if has(&["load", "ds.read", "atomic", "gather"])
            || call.as_asm().is_some_and(|it| it.text.contains("load") || it.text.contains("ds_read"))
        {
            // An offset that was loaded from one buffer does not make this a load from that buffer.
            let is_pointer = |&value: &Value| {
                module.types.addr_space(module.types.scalar(module.type_of(&module[id], value))).is_some()
            };
            let pointer = call.args.iter().map(|arg| arg.value).find(is_pointer);
            self.load(pointer.map_or(operands, |pointer| self.of(id, pointer)))
        } else if has(&[
            "readfirstlane",
            "readlane",
            "permute",
            "permlane",
            "dpp",
            "swizzle",
            ".perm",
            ".pin.",
        ]) {
            operands
        } else if module.intrinsic(call).is_some() || call.as_asm().is_some() {
            computed
        } else {
            let (direct, root) = (call.direct_callee(), self.root);
            let callees =
                self.functions.iter().filter(|&&it| direct.map_or(it != root, |direct| direct == it));
            callees.fold(Sources::default(), |all, &callee| {
                for (index, arg) in call.args.iter().enumerate() {
                    let passed = self.of(id, arg.value);
                    let param = self.values.entry((callee, Value::Param(index as u32))).or_default();
                    merge(param, passed, &mut self.has_changed);
                }
                all | self.results.get(&callee).copied().unwrap_or_default()
            })
        }
    }
}

fn variable(number: u32) -> Sources {
    Sources { variables: 2 << (number % 63), ..Sources::default() }
}

fn merge(known: &mut Sources, more: Sources, has_changed: &mut bool) {
    *has_changed |= *known | more != *known;
    *known = *known | more;
}

/// The offset of the member of a type that these indices lead to, if they are all known.
fn offset_of(module: &Module, ty: ir::TypeId, indices: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    let step = |(ty, offset): (_, u64), index: Option<u64>| {
        Some((module.types.member(ty, index?)?, offset.saturating_add(member_offset(module, ty, index?))))
    };
    Some(indices.into_iter().try_fold((ty, 0), step)?.1)
}

/// The parameter that a pointer lies at a constant offset from, and that offset.
fn constant_address(module: &Module, function: &Function, pointer: Value) -> Option<(usize, u64)> {
    let (Value::Param(arg), offset) = base_and_offset(module, function, pointer)? else { return None };
    Some((arg as usize, offset))
}

/// What a pointer is derived from by casts and steps, and its distance from that if every step is constant.
pub(crate) fn base_and_offset(
    module: &Module,
    function: &Function,
    mut pointer: Value,
) -> Option<(Value, u64)> {
    let mut offset = 0u64;
    // In unreachable code, an instruction can be its own operand.
    for _ in 0..=function.inst_id_bound() {
        pointer = match pointer.as_inst().map(|inst| &function[inst].op) {
            Some(&Op::Cast { op: CastOp::AddrSpaceCast, value }) => value,
            Some(&Op::GetElementPtr { source, base, ref indices }) => {
                let mut indices = indices.iter().map(|&index| module.as_int(index).map(|index| index as u64));
                let whole = indices.next()??.wrapping_mul(module.types.alloc_size(source));
                offset = offset.wrapping_add(whole).wrapping_add(offset_of(module, source, indices)?);
                base
            }
            _ => return Some((pointer, offset)),
        };
    }
    None
}
