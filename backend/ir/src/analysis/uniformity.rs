//! Which values are the same in every active lane of a wave.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::joins::{Effect, divergent_branch_effects};
use super::{Cfg, CycleId, Cycles};
use crate::{
    AddrSpace, BlockId, Call, Callee, CastOp, Constraint, Function, InstId, Module, Op, Place, RegFile, Value,
};

/// The divergence of one function's values, branches and cycles. What is not divergent is uniform.
#[derive(Debug, Clone, Default)]
pub struct Uniformity {
    params: Vec<bool>,
    insts: EntitySet<InstId>,
    branches: EntitySet<BlockId>,
    joins: EntitySet<BlockId>,
    exits: EntitySet<CycleId>,
    /// For each block, the span of [`Cycles::order`] that holds the innermost cycle around it with a
    /// divergent exit.
    leaves_divergently: SecondaryMap<BlockId, Option<(u32, u32)>>,
    positions: SecondaryMap<BlockId, u32>,
}

impl Uniformity {
    /// A kernel's parameters are uniform, as are those marked `inreg`.
    pub fn new(module: &Module, function: &Function, cfg: &Cfg, cycles: &Cycles) -> Self {
        let is_kernel = function.calling_conv.is_kernel();
        let divergent = function.params.iter().map(|param| !is_kernel && !param.attrs.has("inreg"));
        Self::with_divergent_params(module, function, cfg, cycles, divergent.collect())
    }

    pub fn with_divergent_params(
        module: &Module,
        function: &Function,
        cfg: &Cfg,
        cycles: &Cycles,
        params: Vec<bool>,
    ) -> Self {
        let result = Self { params, ..Self::default() };
        let (users, always_uniform, out_of_step, work) = Default::default();
        let mut solver = Solver { function, cfg, cycles, users, always_uniform, out_of_step, work, result };
        solver.seed(module);
        solver.propagate();
        solver.finish()
    }

    /// Whether a value is uniform whatever its operands are, and wherever it is.
    pub fn is_always_uniform(module: &Module, function: &Function, inst: InstId) -> bool {
        nature(module, function, inst) == Nature::Uniform
    }

    /// Whether lanes may hold different values where it is defined.
    pub fn is_divergent(&self, value: impl Into<Value>) -> bool {
        match value.into() {
            Value::Inst(inst) => self.insts.contains(inst),
            Value::Param(index) => self.params[index as usize],
            Value::Const(_) => false,
        }
    }

    /// Whether lanes may hold different values in a block that uses it. A value that is uniform in a
    /// cycle is not so after it, if lanes leave in different iterations. A PHI uses values in its own block.
    pub fn is_divergent_at(&self, function: &Function, value: Value, block: BlockId) -> bool {
        let cycle = value.as_inst().and_then(|inst| self.leaves_divergently[function[inst].block()?]);
        self.is_divergent(value)
            || cycle.is_some_and(|(first, end)| !(first..end).contains(&self.positions[block]))
    }

    /// Whether lanes may take different edges out of a block.
    pub fn has_divergent_branch(&self, block: BlockId) -> bool {
        self.branches.contains(block)
    }

    /// Whether lanes may be in a block together having come by different edges.
    pub fn is_divergent_join(&self, block: BlockId) -> bool {
        self.joins.contains(block)
    }
}

struct Solver<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    cycles: &'a Cycles,
    users: SecondaryMap<InstId, SmallVec<[InstId; 4]>>,
    always_uniform: EntitySet<InstId>,
    out_of_step: EntitySet<CycleId>,
    /// Divergent instructions whose consequences are still to be drawn.
    work: Vec<InstId>,
    result: Uniformity,
}

impl Solver<'_> {
    fn seed(&mut self, module: &Module) {
        let function = self.function;
        self.users.resize(function.inst_id_bound());
        for &inst in self.cycles.order().iter().flat_map(|&block| function[block].insts()) {
            match nature(module, function, inst) {
                Nature::Uniform => _ = self.always_uniform.insert(inst),
                Nature::Divergent => self.mark(inst),
                Nature::AsOperands => function[inst].op.for_each_operand(|operand| match operand {
                    Value::Inst(def) => self.users[def].push(inst),
                    _ if self.result.is_divergent(operand) => self.mark(inst),
                    _ => {}
                }),
            }
        }
    }

    fn mark(&mut self, inst: InstId) {
        if !self.always_uniform.contains(inst) && self.result.insts.insert(inst) {
            self.work.push(inst);
        }
    }

    fn propagate(&mut self) {
        while let Some(inst) = self.work.pop() {
            std::mem::take(&mut self.users[inst]).into_iter().for_each(|user| self.mark(user));
            let Some(block) = self.function[inst].block() else { continue };
            if self.function[inst].op.is_terminator() && self.cfg.successors(block).len() > 1 {
                self.result.branches.insert(block);
                divergent_branch_effects(self.cfg, self.cycles, block)
                    .into_iter()
                    .for_each(|effect| self.apply(effect));
            }
        }
    }

    fn apply(&mut self, effect: Effect) {
        let (function, cycles) = (self.function, self.cycles);
        let insts_of =
            |cycle: CycleId| cycles[cycle].blocks.iter().flat_map(|&block| function[block].insts()).copied();
        match effect {
            Effect::Join(block) if self.result.joins.insert(block) => {
                for (phi, incoming) in function.phis(block) {
                    if incoming.iter().any(|&(_, value)| value != incoming[0].1) {
                        self.mark(phi);
                    }
                }
            }
            Effect::DivergentExit(cycle) if self.result.exits.insert(cycle) => {
                let is_outside = |user: &InstId| {
                    function[*user].block().is_some_and(|block| !cycles.contains(cycle, block))
                };
                let users: Vec<_> =
                    insts_of(cycle).flat_map(|def| &self.users[def]).copied().filter(is_outside).collect();
                users.into_iter().for_each(|user| self.mark(user));
            }
            Effect::OutOfStep(cycle) if self.out_of_step.insert(cycle) => {
                self.apply(Effect::DivergentExit(cycle));
                let blocks = cycles[cycle].blocks.iter().chain(&cycles[cycle].exits);
                blocks.for_each(|&block| self.apply(Effect::Join(block)));
                insts_of(cycle)
                    .filter(|&inst| matches!(function[inst].op, Op::Load { .. }))
                    .for_each(|load| self.mark(load));
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Uniformity {
        let cycles = self.cycles;
        for &block in cycles.order() {
            self.result.positions[block] = cycles.position(block);
            let cycle = cycles.around(block).find(|&cycle| self.result.exits.contains(cycle));
            self.result.leaves_divergently[block] = cycle.map(|cycle| {
                let first = cycles.position(cycles[cycle].header);
                (first, first + cycles[cycle].blocks.len() as u32)
            });
        }
        self.result
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Nature {
    Uniform,
    Divergent,
    /// Divergent if an operand is.
    AsOperands,
}

/// The `llvm.amdgcn` intrinsics that give one result for the wave, by how their names start.
const WAVE_INTRINSICS: &[&str] =
    &["readfirstlane", "readlane", "ballot", "icmp", "fcmp", "if.break", "wave.reduce."];

/// Those whose result depends on the lane.
#[rustfmt::skip]
const LANE_INTRINSICS: &[&str] = &[
    "workitem.id.", "mbcnt.", "inverse.ballot", "writelane", "set.inactive", "init.whole.wave", "dead",
    "addrspacecast.nonnull",
    "mov.dpp", "update.dpp", "permlane", "wave.shuffle", "ds.", "cvt.scale.",
    "mfma.", "smfmac.", "wmma.", "swmmac.",
    "interp.", "lds.direct", "lds.param", "ps.live", "live.mask", "image.",
    "struct.", "global.", "flat.", "cluster.load", "cooperative.", "atomic.",
    "raw.buffer.atomic.", "raw.ptr.buffer.atomic.",
];

fn nature(module: &Module, function: &Function, inst: InstId) -> Nature {
    let space = |value| module.types.addr_space(module.type_of(function, value));
    match &function[inst].op {
        // Each lane has private memory of its own, which on some targets shows in its flat address.
        Op::Load { ptr, .. } if matches!(space(*ptr), Some(AddrSpace::PRIVATE | AddrSpace::FLAT)) => {
            Nature::Divergent
        }
        Op::Cast { op: CastOp::AddrSpaceCast, value } if space(*value) == Some(AddrSpace::PRIVATE) => {
            Nature::Divergent
        }
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => Nature::Divergent,
        Op::Call(call) => call_nature(module, call),
        Op::ExtractValue { aggregate: Value::Inst(source), indices } => {
            let asm = function[*source].as_call().and_then(Call::as_asm);
            let output = asm.and_then(|asm| asm.constraints.outputs().nth(indices[0] as usize));
            if output.is_some_and(is_scalar_output) { Nature::Uniform } else { Nature::AsOperands }
        }
        _ => Nature::AsOperands,
    }
}

fn call_nature(module: &Module, call: &Call) -> Nature {
    let name = match &call.callee {
        Callee::Asm(asm) if asm.constraints.outputs().all(is_scalar_output) => return Nature::Uniform,
        Callee::Direct(callee) if module[*callee].name.starts_with("llvm.") => &module[*callee].name,
        _ => return Nature::Divergent,
    };
    let is_in = |list: &[&str], name: &str| list.iter().any(|start| name.starts_with(start));
    match name.strip_prefix("llvm.amdgcn.") {
        Some(name) if is_in(WAVE_INTRINSICS, name) => Nature::Uniform,
        Some(name) if is_in(LANE_INTRINSICS, name) => Nature::Divergent,
        None if name.starts_with("llvm.masked.") => Nature::Divergent,
        _ => Nature::AsOperands,
    }
}

fn is_scalar_output(output: &Constraint) -> bool {
    match &output.place {
        Place::File(file) => *file == RegFile::Sgpr,
        Place::Physical(range) => range.file == RegFile::Sgpr,
        Place::Named(name) => ["vcc", "exec", "m0", "scc"].iter().any(|special| name.starts_with(special)),
        _ => false,
    }
}
