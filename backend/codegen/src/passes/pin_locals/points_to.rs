//! Which local variable each pointer points into.
//!
//! Pointers are followed through memory and through calls, which is how a lambda reaches what it captures
//! by reference. The order of instructions and the context of a call play no part.

use rustc_hash::FxHashMap;
use wavecheck_ir::{CastOp, FuncId, Function, InstId, Module, Op, Type, TypeId, Value};

/// An `alloca`.
pub type Object = (FuncId, InstId);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// No variable that is known of.
    #[default]
    None,
    /// `offset` is in bytes, and absent if it varies.
    Object {
        object: Object,
        offset: Option<i64>,
    },
    Several,
}

impl Target {
    pub fn object(self) -> Option<Object> {
        match self {
            Self::Object { object, .. } => Some(object),
            _ => None,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, target) | (target, Self::None) => target,
            _ if self == other => self,
            (Self::Object { object, .. }, _) if other.object() == Some(object) => {
                Self::Object { object, offset: None }
            }
            _ => Self::Several,
        }
    }

    fn moved(self, bytes: Option<i64>) -> Self {
        match self {
            Self::Object { object, offset } => Self::Object {
                object,
                offset: offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes)),
            },
            _ => self,
        }
    }
}

/// Where a pointer can be held.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(FuncId, Value),
    Memory(Object, i64),
    Result(FuncId),
}

#[derive(Default)]
pub struct PointsTo {
    targets: FxHashMap<Holder, Target>,
    changed: bool,
}

impl PointsTo {
    pub fn new(module: &Module) -> Self {
        let mut points_to = Self { changed: true, ..Self::default() };
        while std::mem::take(&mut points_to.changed) {
            for (func, function) in module.definitions() {
                function.insts().for_each(|inst| points_to.visit(module, func, function, inst));
            }
        }
        points_to
    }

    pub fn target(&self, func: FuncId, value: Value) -> Target {
        self.held(Holder::Value(func, value))
    }

    fn held(&self, holder: Holder) -> Target {
        self.targets.get(&holder).copied().unwrap_or_default()
    }

    fn add(&mut self, holder: Holder, target: Target) {
        let (old, new) = (self.held(holder), self.held(holder).or(target));
        if old != new {
            self.targets.insert(holder, new);
            self.changed = true;
        }
    }

    /// The memory `bytes` past where a pointer points, if that is one known place.
    fn cell(&self, func: FuncId, pointer: Value, bytes: i64) -> Option<Holder> {
        match self.target(func, pointer).moved(Some(bytes)) {
            Target::Object { object, offset: Some(offset) } => Some(Holder::Memory(object, offset)),
            _ => None,
        }
    }

    fn visit(&mut self, module: &Module, func: FuncId, function: &Function, inst: InstId) {
        let of = |value: &Value| self.target(func, *value);
        let target = match &function[inst].op {
            Op::Alloca { .. } => Target::Object { object: (func, inst), offset: Some(0) },
            Op::Cast { op: CastOp::AddrSpaceCast | CastOp::BitCast, value } => of(value),
            Op::GetElementPtr { source, base, indices } => {
                of(base).moved(Offset::of(module, *source, indices).constant())
            }
            Op::Select { if_true, if_false, .. } => of(if_true).or(of(if_false)),
            Op::Phi(incoming) => {
                incoming.iter().fold(Target::None, |target, (_, value)| target.or(of(value)))
            }
            Op::Load { ptr, .. } => match (of(ptr), self.cell(func, *ptr, 0)) {
                (Target::Several, _) => Target::Several,
                (_, cell) => cell.map_or(Target::None, |cell| self.held(cell)),
            },
            Op::Store { value, ptr, .. } => {
                let target = of(value);
                return self.cell(func, *ptr, 0).map_or((), |cell| self.add(cell, target));
            }
            Op::Ret(Some(value)) => return self.add(Holder::Result(func), of(value)),
            Op::Call(call) => {
                let Some(callee) = call.direct_callee() else { return };
                let args: Vec<_> = call.args.iter().map(|arg| arg.value).collect();
                if let (Some("llvm.memcpy"), &[to, from, length, ..]) =
                    (module[callee].intrinsic(), &args[..])
                {
                    return self.copy(func, to, from, module.as_uint(length).unwrap_or(0));
                }
                for (&value, position) in args.iter().zip(0..).filter(|_| !module[callee].is_declaration()) {
                    self.add(Holder::Value(callee, Value::Param(position)), self.target(func, value));
                }
                self.held(Holder::Result(callee))
            }
            _ => return,
        };
        self.add(Holder::Value(func, inst.into()), target);
    }

    /// Follows the pointers in a closure, or any other small object, that is copied whole.
    fn copy(&mut self, func: FuncId, to: Value, from: Value, length: u128) {
        for bytes in (0..length.min(1024) as i64).step_by(4) {
            if let (Some(to), Some(from)) = (self.cell(func, to, bytes), self.cell(func, from, bytes)) {
                self.add(to, self.held(from));
            }
        }
    }
}

/// A number of bytes: a constant, plus each index that is not constant times its stride.
#[derive(Default)]
pub struct Offset {
    pub bytes: i64,
    pub terms: Vec<(Value, u64)>,
}

impl Offset {
    /// What a `getelementptr` adds.
    pub fn of(module: &Module, source: TypeId, indices: &[Value]) -> Self {
        let mut offset = Self::default();
        let mut outer: Option<TypeId> = None;
        for &index in indices {
            let constant = module.as_int(index).map(|index| index as i64);
            let member =
                outer.map_or(Some(source), |ty| module.types.member(ty, constant.unwrap_or(0) as u64));
            let stride = member.map_or(0, |ty| module.types.alloc_size(ty));
            let bytes = match (outer.filter(|&ty| matches!(module[ty], Type::Struct(_))), constant) {
                (Some(ty), Some(field)) => module.types.field_offsets(ty)[field as usize],
                (_, Some(index)) => stride.wrapping_mul(index as u64),
                (_, None) => {
                    offset.terms.push((index, stride));
                    0
                }
            };
            (offset.bytes, outer) = (offset.bytes.wrapping_add_unsigned(bytes), member);
        }
        offset
    }

    fn constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.bytes)
    }
}
