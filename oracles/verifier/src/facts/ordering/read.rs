//! What one IR instruction means to the memory model.

use wavecheck_ir::{self as ir, AddrSpace, Callee, Const, Flags, FuncId, Op, Ordering, Value};

use super::{Kind, Operation, Order, Place, Scope};

/// How many instructions a pointer is followed back through.
const MAX_POINTER_DEPTH: usize = 8;

pub(super) enum Effect {
    None,
    /// A fence, a barrier, or an access to memory that threads share.
    Operation(Access),
    /// A call of a function that the module defines.
    Call(FuncId),
    /// Code that may hold unordered operations of these kinds, and that may not come back.
    Opaque {
        kinds: &'static [Kind],
        may_stop: bool,
    },
}

pub(super) struct Access {
    pub operation: Operation,
    pub bytes: u32,
    /// Whether the assembly may have cache bits on it, though it is not atomic.
    pub has_cache_bits: bool,
    pub origin: Origin,
}

/// Where a pointer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Memory that others can see, so that an atomic on it stays one.
    Shared,
    /// The arguments of the launch, or its dispatch packet.
    Launch,
    /// Memory that never changes, or that nothing else may reach.
    Invariant,
    Unknown,
}

pub(super) struct Reader<'a> {
    pub module: &'a ir::Module,
    pub function: &'a ir::Function,
}

impl Reader<'_> {
    pub fn effect(&self, inst: &ir::Inst) -> Effect {
        let type_of = |value| self.module.type_of(self.function, value);
        match &inst.op {
            Op::Load { ptr, align, atomic } => {
                self.access(inst, Kind::Load, *ptr, inst.ty, *align, atomic.clone())
            }
            Op::Store { value, ptr, align, atomic } => {
                self.access(inst, Kind::Store, *ptr, type_of(*value), *align, atomic.clone())
            }
            Op::AtomicRmw { ptr, align, atomic, .. } => {
                self.access(inst, Kind::Update, *ptr, inst.ty, *align, Some(atomic.clone()))
            }
            Op::CmpXchg { ptr, new, align, atomic, failure, .. } => {
                let ordering = match atomic.ordering {
                    Ordering::Monotonic if failure.acquires() => Ordering::Acquire,
                    Ordering::Release if failure.acquires() => Ordering::AcqRel,
                    ordering => ordering,
                };
                let atomic = ir::Atomic { ordering, ..atomic.clone() };
                self.access(inst, Kind::Update, *ptr, type_of(*new), *align, Some(atomic))
            }
            Op::Fence(atomic) => without_memory(self.ordered(inst, Kind::Fence, Place::Any, atomic)),
            Op::Call(call) => self.call(call),
            _ => Effect::None,
        }
    }

    fn access(
        &self,
        inst: &ir::Inst,
        kind: Kind,
        pointer: Value,
        ty: ir::TypeId,
        align: u64,
        atomic: Option<ir::Atomic>,
    ) -> Effect {
        let (bytes, space) = (self.module.types.store_size(ty), self.space_of(pointer));
        let has_cache_bits =
            atomic.is_some() || inst.flags.contains(Flags::VOLATILE) || inst.metadata.has("nontemporal");
        let atomic = atomic.filter(|atomic| atomic.ordering != Ordering::Unordered);
        let is_constant = matches!(space, Some(AddrSpace::CONSTANT | AddrSpace::CONSTANT_32BIT));
        let place = match space {
            Some(AddrSpace::PRIVATE) if atomic.is_none() => return Effect::None,
            // Such atomics become several instructions, or calls.
            _ if atomic.is_some() && (bytes > 8 || align < bytes) => return opaque(ACCESSES),
            _ if is_constant && atomic.is_none() => Place::Global,
            Some(AddrSpace::GLOBAL) => Place::Global,
            Some(AddrSpace::LOCAL) => Place::Lds,
            Some(AddrSpace::FLAT) => Place::Any,
            _ => return opaque(ACCESSES),
        };
        let is_invariant =
            is_constant || ["invariant.load", "amdgpu.noclobber"].iter().any(|it| inst.metadata.has(it));
        Effect::Operation(Access {
            operation: atomic
                .map_or(Operation::relaxed(kind, place), |atomic| self.ordered(inst, kind, place, &atomic)),
            bytes: bytes.try_into().unwrap_or(u32::MAX),
            has_cache_bits,
            origin: match self.origin(pointer, MAX_POINTER_DEPTH) {
                origin if origin == Origin::Launch || !is_invariant => origin,
                _ => Origin::Invariant,
            },
        })
    }

    fn ordered(&self, inst: &ir::Inst, kind: Kind, place: Place, atomic: &ir::Atomic) -> Operation {
        let name = atomic.scope.strip_suffix("one-as");
        let scope = match name.map_or(&*atomic.scope, |name| name.trim_end_matches('-')) {
            "" => Scope::System,
            "agent" => Scope::Agent,
            "cluster" => Scope::Cluster,
            "workgroup" => Scope::Workgroup,
            _ => Scope::Wave,
        };
        let [global, lds] = self.annotated_spaces(inst);
        let order = |applies: bool| match applies {
            true => Order { scope, global, lds: lds && name.is_none() },
            false => Order::default(),
        };
        Operation {
            atomic: (kind != Kind::Fence).then_some(scope),
            release: order(atomic.ordering.releases()),
            acquire: order(atomic.ordering.acquires() && kind != Kind::Store),
            ..Operation::relaxed(kind, place)
        }
    }

    /// Whether `!mmra` leaves global memory ordered, and LDS. A tag of another kind may relax anything.
    fn annotated_spaces(&self, inst: &ir::Inst) -> [bool; 2] {
        let Some(node) = self.module.attached(&inst.metadata, "mmra").filter(|it| !it.is_empty()) else {
            return [true; 2];
        };
        let is_one_tag = node[0].as_str().is_some();
        let tags: Vec<_> = match is_one_tag {
            true => vec![node],
            false => node.iter().map(|tag| self.module.resolve(tag).operands()).collect(),
        };
        ["global", "local"].map(|space| {
            tags.iter().any(|tag| {
                matches!(tag, [key, value] if value.as_str() == Some(space)
                    && matches!(key.as_str(), Some("amdgpu-synchronize-as" | "amdgpu-as")))
            })
        })
    }

    fn call(&self, call: &ir::Call) -> Effect {
        let Some(name) = self.module.intrinsic(call) else {
            return match call.callee {
                Callee::Direct(callee) if !self.module[callee].is_declaration() => Effect::Call(callee),
                // The instructions of inline asm are never taken for the compiler's.
                Callee::Asm(_) => opaque(&[]),
                _ => Effect::Opaque { kinds: &[Kind::Load, Kind::Store], may_stop: true },
            };
        };
        let name = name.trim_start_matches("llvm.").trim_start_matches("amdgcn.");
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let barrier = |kind| without_memory(Operation::relaxed(kind, Place::Any));
        let reaches_memory =
            |arg: &ir::Arg| self.space_of(arg.value).is_some_and(|space| space != AddrSpace::PRIVATE);
        match name {
            "s.barrier" => barrier(Kind::Barrier),
            "s.barrier.wait" => barrier(Kind::Wait),
            _ if name.starts_with("s.barrier.signal") => barrier(Kind::Signal),
            "s.cluster.barrier" => opaque(&[Kind::Barrier]),
            _ if has(&["trap", "endpgm", "kill", "assume", "cs.chain"]) => {
                Effect::Opaque { kinds: &[], may_stop: true }
            }
            _ if has(&["atomic", "ds.f"]) => opaque(ACCESSES),
            _ if has(&["buffer", "image", "tensor"]) || call.args.iter().any(reaches_memory) => {
                opaque(&[Kind::Load, Kind::Store])
            }
            _ => Effect::None,
        }
    }

    fn space_of(&self, value: Value) -> Option<AddrSpace> {
        self.module.types.addr_space(self.module.type_of(self.function, value))
    }

    fn origin(&self, pointer: Value, depth: usize) -> Origin {
        let (module, function) = (self.module, self.function);
        let op = match pointer {
            Value::Param(index) => {
                return match () {
                    () if function.params[index as usize].attrs.has("noalias") => Origin::Invariant,
                    () if function.linkage.is_local() => Origin::Unknown,
                    () => Origin::Shared,
                };
            }
            Value::Inst(inst) => &function[inst].op,
            Value::Const(constant) => match &module[constant].kind {
                Const::Expr(op, _) => op,
                // Passes may remove every access to a variable of which they see all.
                Const::Global(global) if module[*global].linkage.is_local() => return Origin::Unknown,
                Const::Global(global) if module[*global].kind == ir::GlobalKind::Constant => {
                    return Origin::Invariant;
                }
                Const::Global(_) => return Origin::Shared,
                _ => return Origin::Unknown,
            },
        };
        match op {
            Op::GetElementPtr { base: from, .. }
            | Op::Cast { op: ir::CastOp::AddrSpaceCast, value: from }
                if depth > 0 && self.space_of(*from) != Some(AddrSpace::PRIVATE) =>
            {
                self.origin(*from, depth - 1)
            }
            Op::Call(call) if module.intrinsic(call).is_some_and(is_launch_pointer) => Origin::Launch,
            _ => Origin::Unknown,
        }
    }
}

const ACCESSES: &[Kind] = &[Kind::Load, Kind::Store, Kind::Update];

fn opaque(kinds: &'static [Kind]) -> Effect {
    Effect::Opaque { kinds, may_stop: false }
}

fn without_memory(operation: Operation) -> Effect {
    Effect::Operation(Access { operation, bytes: 0, has_cache_bits: false, origin: Origin::Shared })
}

fn is_launch_pointer(intrinsic: &str) -> bool {
    ["implicitarg.ptr", "dispatch.ptr", "kernarg.segment.ptr"].iter().any(|name| intrinsic.ends_with(name))
}
