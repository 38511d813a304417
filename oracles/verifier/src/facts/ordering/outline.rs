//! A function's memory operations, in the order in which they must run.

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, BlockId, Cfg, Cycles, DomTree, FuncId, IntPredicate, Op, Value};

use super::read::{Access, Effect, Origin, Reader};
use super::{Census, Kind, Operation, Order, Place, Repertoire};

/// The dominator tree, with the operations of each block. Those on the way from the root to a block all
/// run, in that order, whenever the block does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// In reverse post-order.
    blocks: Vec<OutlineBlock>,
    pub census: Census,
    /// The part of `census` that is in loops.
    pub in_loops: Census,
    /// The definitions that it calls, once for each call.
    pub callees: Vec<usize>,
    /// Whether it calls anything that is not an intrinsic.
    pub has_calls: bool,
    pub calls_in_loop: bool,
    pub has_traps: bool,
    /// Whether the assembly may have loads and stores that `census` leaves out, or have them elsewhere.
    pub has_loose_accesses: bool,
}

#[derive(Clone, Debug)]
struct OutlineBlock {
    parent: Option<usize>,
    is_leaf: bool,
    items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Item {
    pub event: Event,
    pub bytes: u32,
    pub line: u32,
    /// Whether no optimisation can find that it never runs.
    pub is_certain: bool,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Event {
    Operation(Operation),
    /// A call of the definition with this number.
    Call(usize),
}

impl Item {
    /// Whether it is sure to stay an atomic access, if it is one and it runs. Inlining may show that a
    /// pointer is to the stack, or to a variable that nothing reads.
    pub fn stays_atomic(&self, is_inlined: bool) -> bool {
        self.origin == Origin::Shared && !is_inlined
    }
}

impl Outline {
    /// Describes a function's own instructions. `nodes` numbers the module's definitions.
    pub(in crate::facts) fn of(
        module: &ir::Module,
        function: &ir::Function,
        nodes: &FxHashMap<FuncId, usize>,
    ) -> (Self, Repertoire) {
        let (cfg, reader) = (Cfg::new(function), Reader { module, function });
        let (order, tree, cycles) = (cfg.reverse_postorder(), DomTree::new(&cfg), Cycles::new(&cfg));
        let ranks: FxHashMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
        let (mut outline, mut repertoire) = (Self::default(), Repertoire::default());
        // Memory that only one pointer may reach is not ordered by fences, so its accesses may move.
        outline.has_loose_accesses = function.params.iter().any(|param| param.attrs.has("noalias"));
        repertoire.has_invariant_loads = outline.has_loose_accesses;
        let mut certainty = Certainty::new(function, order.len());
        for (rank, &block) in order.iter().enumerate() {
            let insts = function[block].insts().iter().map(|&inst| &function[inst]);
            let mut effects: Vec<_> = insts.map(|inst| (reader.effect(inst), inst.line)).collect();
            if !may_share_fences(function, &cfg, block, End::Start) {
                note_fences_before(&mut effects);
            }
            if !may_share_fences(function, &cfg, block, End::Finish) {
                note_fences_after(&mut effects);
            }
            let (mut is_certain, mut items) = (certainty.enter(function, block, rank), Vec::new());
            for (effect, line) in effects {
                repertoire.note(&effect);
                let item = |event, bytes, origin| Item { event, bytes, line, is_certain, origin };
                match effect {
                    Effect::None => {}
                    Effect::Operation(Access { operation, bytes, origin, .. }) => {
                        outline.census.add(operation.kind, bytes);
                        if cycles.innermost(block).is_some() {
                            outline.in_loops.add(operation.kind, bytes);
                        }
                        items.push(item(Event::Operation(operation), bytes, origin));
                    }
                    Effect::Call(callee) => {
                        items.push(item(Event::Call(nodes[&callee]), 0, Origin::Unknown));
                        outline.callees.push(nodes[&callee]);
                        outline.calls_in_loop |= cycles.innermost(block).is_some();
                        (is_certain, certainty.may_have_stopped) = (false, true);
                    }
                    Effect::Opaque { kinds, may_stop } => {
                        outline.has_loose_accesses |= !kinds.is_empty();
                        is_certain &= !may_stop;
                        certainty.may_have_stopped |= may_stop;
                    }
                }
            }
            let successors: Vec<_> = cfg.successors(block).iter().map(|next| ranks[next]).collect();
            let loops =
                cfg.predecessors(block).iter().any(|from| ranks.get(from).is_some_and(|&from| from >= rank));
            certainty.leave(&successors, loops, is_certain && is_open_branch(module, function, block));
            let parent = tree.idom(block).map(|parent| ranks[&parent]).filter(|&parent| parent < rank);
            if let Some(parent) = parent {
                outline.blocks[parent].is_leaf = false;
            }
            outline.blocks.push(OutlineBlock { parent, is_leaf: true, items });
        }
        for (_, call) in function.calls() {
            let intrinsic = module.intrinsic(call);
            outline.has_calls |= intrinsic.is_none() && !matches!(call.callee, ir::Callee::Asm(_));
            outline.has_traps |= intrinsic.is_some_and(|name| name.ends_with("trap"));
            repertoire.has_async_copies |= intrinsic.is_some_and(|name| name.contains("async"));
        }
        (outline, repertoire)
    }

    /// The items on the way from the root to each leaf.
    pub fn paths(&self) -> impl Iterator<Item = Vec<Item>> {
        self.blocks.iter().filter(|block| block.is_leaf).map(|leaf| {
            let mut way: Vec<_> =
                std::iter::successors(Some(leaf), |block| Some(&self.blocks[block.parent?])).collect();
            way.reverse();
            way.into_iter().flat_map(|block| block.items.iter().copied()).collect()
        })
    }

    /// The items that run first, whatever the arguments.
    pub fn opening(&self) -> &[Item] {
        self.blocks.first().map_or(&[], |entry| &entry.items)
    }
}

impl Repertoire {
    fn note(&mut self, effect: &Effect) {
        match effect {
            Effect::Operation(Access { operation, has_cache_bits, origin, .. }) => {
                let Operation { kind, place, atomic, .. } = *operation;
                if atomic.is_some() || *has_cache_bits || !matches!(kind, Kind::Load | Kind::Store) {
                    self.operations.insert(*operation);
                }
                // An update may become a loop that starts with a load, or a load if it changes nothing, or a
                // store if its result is unused.
                if kind == Kind::Update {
                    self.operations.insert(Operation::relaxed(Kind::Load, place));
                    self.operations.insert(Operation {
                        kind: Kind::Store,
                        acquire: Order::default(),
                        ..*operation
                    });
                }
                self.has_invariant_loads |= kind == Kind::Load && *origin == Origin::Invariant;
            }
            Effect::Opaque { kinds, .. } => {
                self.operations.extend(kinds.iter().map(|&kind| Operation::relaxed(kind, Place::Any)));
                self.has_invariant_loads |= kinds.contains(&Kind::Load);
            }
            Effect::None | Effect::Call(_) => {}
        }
    }
}

#[derive(Clone, Copy)]
enum End {
    Start,
    Finish,
}

/// Whether another arm of a branch may have the same fences at this end as the block does. A pass may then
/// keep one copy outside both arms, and the other arm can run between that and this block.
fn may_share_fences(function: &ir::Function, cfg: &Cfg, block: BlockId, end: End) -> bool {
    let may_have_fence = |&other: &BlockId| {
        let is_fence = |&inst: &ir::InstId| matches!(function[inst].op, Op::Fence(_));
        other != block && function[other].insts().iter().any(is_fence)
    };
    match (end, cfg.predecessors(block), cfg.successors(block)) {
        (End::Start, &[from], _) => {
            cfg.successors(from).iter().filter(|&&it| cfg.predecessors(it).len() == 1).any(may_have_fence)
        }
        (End::Finish, _, &[to]) => {
            cfg.predecessors(to).iter().filter(|&&it| cfg.successors(it).len() == 1).any(may_have_fence)
        }
        // The function may be inlined into both arms.
        (End::Finish, _, []) => !function.calling_conv.is_entry(),
        _ => false,
    }
}

/// An update through a flat pointer may become one for each address space. Those run one after the other,
/// so that a fence is next to only one of them.
fn takes_fences(operation: &Operation) -> bool {
    match operation.kind {
        Kind::Update => operation.place != Place::Any,
        Kind::Load | Kind::Store => operation.atomic.is_some(),
        _ => true,
    }
}

/// Gives each atomic and barrier of a block the release of the fences just before it.
fn note_fences_before(effects: &mut [(Effect, u32)]) {
    let mut released = Order::default();
    for (effect, _) in effects.iter_mut() {
        match effect {
            Effect::Operation(Access { operation, .. }) => match operation.kind {
                Kind::Fence => released = released.max(operation.release),
                Kind::Load | Kind::Wait => {}
                _ if takes_fences(operation) => operation.fence_before = std::mem::take(&mut released),
                _ => released = Order::default(),
            },
            Effect::None => {}
            _ => released = Order::default(),
        }
    }
}

/// The same for the acquire of the fences just after it.
fn note_fences_after(effects: &mut [(Effect, u32)]) {
    let mut acquired = Order::default();
    for (effect, _) in effects.iter_mut().rev() {
        match effect {
            Effect::Operation(Access { operation, .. }) => match operation.kind {
                Kind::Fence => acquired = acquired.max(operation.acquire),
                kind if kind != Kind::Store && takes_fences(operation) => {
                    operation.fence_after = std::mem::take(&mut acquired)
                }
                _ => acquired = Order::default(),
            },
            Effect::None => {}
            _ => acquired = Order::default(),
        }
    }
}

/// Finds the blocks that no optimisation can remove, in one pass in reverse post-order. They are those on
/// every path before any loop or call that might not end, and the arms of a branch on an argument.
struct Certainty {
    /// The last block that an edge so far leads to.
    furthest: usize,
    may_have_stopped: bool,
    is_open_arm: Vec<bool>,
}

impl Certainty {
    fn new(function: &ir::Function, blocks: usize) -> Self {
        let returns = function.insts().any(|inst| matches!(function[inst].op, Op::Ret(_)));
        Self { furthest: 0, may_have_stopped: !returns, is_open_arm: vec![false; blocks] }
    }

    fn enter(&self, function: &ir::Function, block: BlockId, rank: usize) -> bool {
        let is_on_every_path = self.furthest <= rank && !self.may_have_stopped;
        (is_on_every_path || self.is_open_arm[rank])
            && function[function.terminator(block)].op != Op::Unreachable
    }

    fn leave(&mut self, successors: &[usize], starts_loop: bool, is_open: bool) {
        self.furthest = successors.iter().copied().fold(self.furthest, usize::max);
        self.may_have_stopped |= starts_loop || successors.is_empty();
        // A second test of the same argument may be decided by the first.
        if is_open && !self.is_open_arm.contains(&true) {
            successors.iter().for_each(|&next| self.is_open_arm[next] = true);
        }
    }
}

/// Whether a block ends in a branch that the function's unknown caller can send either way.
fn is_open_branch(module: &ir::Module, function: &ir::Function, block: BlockId) -> bool {
    let Op::CondBr { condition, .. } = function[function.terminator(block)].op else { return false };
    let is_free = |value: Value| {
        matches!(value, Value::Param(index) if !function.params[index as usize].attrs.has("range"))
            && !function.linkage.is_local()
    };
    let Some(inst) = condition.as_inst() else { return is_free(condition) };
    let Op::ICmp { predicate, lhs, rhs } = function[inst].op else { return false };
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    is_free(lhs) && module.as_int(rhs).is_some_and(|bound| is_equality || (1..127).contains(&bound))
}
