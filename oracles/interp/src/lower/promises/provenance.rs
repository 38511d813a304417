//! Which parameter each access goes through, and which alias scopes it is in.

use rustc_hash::FxHashSet;
use wavecheck_ir::{self as ir, CastOp, InstId, Metadata, Module};

use super::strict::Tag;
use crate::Reading;
use crate::code::Op;
use crate::lower::Lowerer;
use crate::promise::{Root, Site};

/// The most instructions that are followed back from one pointer.
const MAX_FOLLOWED: usize = 64;

/// The `!alias.scope` and `!noalias` lists of an access and, where the check is strict, its type.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::lower) struct Scopes<'m> {
    within: &'m [Metadata],
    apart_from: &'m [Metadata],
    tag: Option<Tag<'m>>,
}

impl<'m> Scopes<'m> {
    /// Only plain accesses count. Triton puts scopes on its asynchronous copies to steer LLVM's waits,
    /// although they do alias the loads that follow.
    fn of(module: &'m Module, inst: &'m ir::Inst, is_strict: bool) -> Option<Self> {
        let [within, apart_from] =
            ["alias.scope", "noalias"].map(|kind| module.attached(&inst.metadata, kind).unwrap_or_default());
        let is_plain = inst
            .as_call()
            .is_none_or(|call| module.intrinsic(call).is_some_and(|it| it.starts_with("llvm.mem")));
        let tag = Tag::of(module, inst).filter(|_| is_strict);
        (is_plain && (within.len() + apart_from.len() > 0 || tag.is_some())).then_some(Self {
            within,
            apart_from,
            tag,
        })
    }

    /// Whether, in some domain, `other` stays apart from every scope that this is in.
    fn is_shunned_by(self, other: Self, module: &Module) -> bool {
        let domain = |scope| module.resolve(scope).operands().get(1);
        self.within.iter().any(|scope| {
            let mut alike = self.within.iter().filter(|it| domain(it) == domain(scope));
            alike.all(|it| other.apart_from.contains(it))
        })
    }
}

pub(super) fn root(function: &ir::Function, pointer: ir::Value) -> Root {
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), None);
    while let Some(value) = pending.pop() {
        let root = match value {
            ir::Value::Param(index) => Root::Parameter(index as usize),
            ir::Value::Const(_) => Root::Constant,
            ir::Value::Inst(_) if seen.len() > MAX_FOLLOWED => Root::Unknown,
            ir::Value::Inst(inst) if !seen.insert(inst) => continue,
            ir::Value::Inst(inst) => {
                match function[inst].op {
                    ir::Op::GetElementPtr { base, .. }
                    | ir::Op::Freeze(base)
                    | ir::Op::Cast { op: CastOp::AddrSpaceCast | CastOp::BitCast, value: base } => {
                        pending.push(base)
                    }
                    ir::Op::Select { if_true, if_false, .. } => pending.extend([if_true, if_false]),
                    ir::Op::Phi(ref entries) => pending.extend(entries.iter().map(|&(_, value)| value)),
                    ir::Op::Alloca { .. } if *found.get_or_insert(Root::Alloca) == Root::Alloca => {}
                    _ => return Root::Unknown,
                }
                continue;
            }
        };
        if *found.get_or_insert(root) != root || root == Root::Unknown {
            return Root::Unknown;
        }
    }
    found.unwrap_or_default()
}

impl Lowerer<'_> {
    /// Numbers the sets of scopes in the function. Returns whether a write could break their promises.
    pub(super) fn read_scopes(&mut self) -> bool {
        let (module, function, first) = (self.module, self.scope.function, self.alias_scopes.len());
        let mut writers = FxHashSet::default();
        for inst in function.insts().map(|inst| &function[inst]) {
            let Some(scopes) = Scopes::of(module, inst, self.reading == Reading::Strict) else { continue };
            let known = self.alias_scopes[first..].iter().position(|&other| other == scopes);
            let number = known.map_or(self.alias_scopes.len(), |index| first + index);
            self.alias_scopes.extend(known.is_none().then_some(scopes));
            writers.extend((!matches!(inst.op, ir::Op::Load { .. })).then_some(number));
        }
        let disjoint = &mut self.code.provenance.disjoint_scopes;
        let before = disjoint.len();
        for writer in writers {
            for other in first..self.alias_scopes.len() {
                let [a, b] = [writer, other].map(|number| self.alias_scopes[number]);
                let differ_in_type = a.tag.zip(b.tag).is_some_and(|(a, b)| a.is_disjoint_from(b, module));
                if differ_in_type || a.is_shunned_by(b, module) || b.is_shunned_by(a, module) {
                    disjoint.extend([(writer as u32, other as u32), (other as u32, writer as u32)]);
                }
            }
        }
        disjoint.len() > before
    }

    /// Notes the provenance of an instruction, for its ops from `first_op` on.
    pub(in crate::lower) fn note_provenance(&mut self, id: InstId, first_op: usize) {
        if !self.has_contracts {
            return;
        }
        let (module, function) = (self.module, self.scope.function);
        let (inst, root) = (&function[id], |pointer| root(function, pointer));
        let site = match inst.op {
            ir::Op::Load { ptr, .. }
            | ir::Op::Store { ptr, .. }
            | ir::Op::AtomicRmw { ptr, .. }
            | ir::Op::CmpXchg { ptr, .. } => Site { read: root(ptr), written: root(ptr), ..Site::default() },
            ir::Op::Call(ref call) => {
                let arguments = Vec::from_iter(call.args.iter().map(|arg| root(arg.value)));
                match (module.intrinsic(call), &arguments[..]) {
                    (Some(name), &[written, read, ..]) if name.starts_with("llvm.mem") => {
                        Site { read, written, ..Site::default() }
                    }
                    _ => Site { arguments, ..Site::default() },
                }
            }
            _ => return,
        };
        let scopes = Scopes::of(module, inst, self.reading == Reading::Strict)
            .and_then(|own| self.alias_scopes.iter().rposition(|&it| it == own));
        let site = Site { scopes: scopes.map(|number| number as u32), ..site };
        for (pc, op) in self.code.ops.iter().enumerate().skip(first_op) {
            if matches!(
                op,
                Op::Load(_) | Op::Store(_) | Op::Atomic(_) | Op::Transfer { .. } | Op::Call { .. }
            ) {
                self.code.provenance.sites.insert(pc, site.clone());
            }
        }
    }
}
