//! Lowers pins for an LLVM that lacks them: each becomes an empty asm whose result is tied to its
//! input, in the registers asked for. A pin that such an asm could turn into an error is dropped.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use wavecheck_ir::{
    Attribute, BlockId, Call, Callee, CastOp, Cfg, Constraint, Constraints, FuncId, Function, InlineAsm,
    Inst, InstId, Module, Op, Place, RegFile, RegRange, Role, Type, TypeId, Value,
};
use wavecheck_isa::budget::{Ceilings, llvm_ceilings};
use wavecheck_isa::{Agprs, Machine};

use super::pins::{Pin, drop_pins, pins};
use super::{Calls, request};

/// Rewrites each pin that this version of LLVM can honour, and gives a warning for each that is dropped.
pub fn pins_to_asm(module: &mut Module, machine: Machine, llvm_major: u32) -> Vec<String> {
    let calls = Calls::new(module);
    let own = |function| llvm_ceilings(machine, llvm_major, &request(function));
    // A kernel's counts are maxima over its call graph, so functions that call share the tightest ceilings.
    let linked =
        module.definitions().filter(|&(func, _)| !calls.is_isolated(func)).map(|(_, function)| own(function));
    let shared =
        linked.reduce(|a, b| Ceilings { vgprs: a.vgprs.min(b.vgprs), agprs: a.agprs.min(b.agprs), ..a });
    let mut warnings = Vec::new();
    let mut plans = Vec::new();
    for (func, function) in module.definitions() {
        let ceilings = shared.filter(|_| !calls.is_isolated(func)).unwrap_or_else(|| own(function));
        plans.push((func, choose(module, function, machine, ceilings, &mut warnings)));
    }
    for (func, chosen) in plans {
        chosen.into_iter().for_each(|(pin, range)| rewrite(module, func, pin, range));
    }
    drop_pins(module);
    warnings
}

fn choose(
    module: &Module,
    function: &Function,
    machine: Machine,
    ceilings: Ceilings,
    warnings: &mut Vec<String>,
) -> Vec<(Pin, RegRange)> {
    // CDNA1 keeps its last VGPR for copies between AGPRs.
    let vgprs = ceilings.vgprs.saturating_sub((machine.facts().agprs == Agprs::Separate).into()).min(256);
    let limit = |file| u32::from(if file == RegFile::Agpr { ceilings.agprs } else { vgprs });
    let mut liveness = None;
    let mut chosen: Vec<(Pin, RegRange)> = Vec::new();
    for pin in pins(module, function) {
        let mut clashes = |range: RegRange| {
            chosen.iter().filter(|(_, other)| other.overlaps(range)).any(|(other, _)| {
                let liveness = liveness.get_or_insert_with(|| Liveness::new(module, function));
                liveness.is_live_after(other.inst, pin.inst) || liveness.is_live_after(pin.inst, other.inst)
            })
        };
        let reason = match pin.tuple(machine.target) {
            None => "the target has no such tuple",
            Some(range) if !has_asm_form(module, function[pin.inst].ty, range) => {
                "inline asm cannot take its type"
            }
            Some(range) if range.indices().end > limit(range.file) => {
                "it lies past LLVM's budget for the function"
            }
            Some(range) if clashes(range) => "an earlier pin holds its registers",
            Some(range) => {
                chosen.push((pin, range));
                continue;
            }
        };
        warnings.push(format!(
            "line {}: dropped a pin in `{}`: {reason}",
            function[pin.inst].line, function.name
        ));
    }
    chosen
}

fn has_asm_form(module: &Module, ty: TypeId, range: RegRange) -> bool {
    let is_pointer = module.types.addr_space(ty).is_some();
    matches!(range.count, 1..=12 | 16 | 32)
        && !module.types.is_aggregate(ty)
        && (!is_pointer || is_asm_type(module, ty))
}

/// Whether every LLVM takes an asm operand of this type.
fn is_asm_type(module: &Module, ty: TypeId) -> bool {
    match (&module[ty], module.types.bits(module.types.scalar(ty))) {
        (Type::Vector { len: 1, .. }, _) => false,
        (Type::Vector { len, .. }, 16 | 64) => len.is_power_of_two() && *len <= 32,
        (_, bits) => bits == 32 || bits == 64,
    }
}

fn rewrite(module: &mut Module, func: FuncId, pin: Pin, range: RegRange) {
    let constraints = Constraints(vec![
        Constraint::new(Role::Output { early_clobber: false }, Place::Physical(range)),
        Constraint::new(Role::Input, Place::Tied(0)),
    ]);
    let asm = Callee::Asm(InlineAsm { constraints, ..InlineAsm::default() });
    // These let an optimiser delete the asm once its result is unused.
    let attrs = ["nounwind", "readnone", "willreturn"].map(Attribute::keyword).into_iter().collect();
    let call = |value| Op::Call(Box::new(Call { attrs, ..Call::new(asm, &[value]) }));
    if is_asm_type(module, module[func][pin.inst].ty) {
        module[func][pin.inst].op = call(pin.value);
        return;
    }
    let dwords = if range.count == 1 { TypeId::I32 } else { module.types.vector(range.count, TypeId::I32) };
    let function = &mut module[func];
    let Some((block, position)) = function.position(pin.inst) else { return };
    let (line, cast) = (function[pin.inst].line, |value| Op::Cast { op: CastOp::BitCast, value });
    let input = function.insert_inst(block, position, Inst::new(cast(pin.value), dwords, line));
    let output = function.insert_inst(block, position + 1, Inst::new(call(input.into()), dwords, line));
    function[pin.inst].op = cast(output.into());
    function[pin.inst].flags = Default::default();
}

/// Where the results of pins are live.
struct Liveness<'a> {
    function: &'a Function,
    positions: SecondaryMap<InstId, u32>,
    ranges: SecondaryMap<InstId, LiveRange>,
}

#[derive(Clone, Default)]
struct LiveRange {
    live_out: EntitySet<BlockId>,
    /// Its users, PHIs aside.
    users: Vec<InstId>,
}

impl<'a> Liveness<'a> {
    fn new(module: &Module, function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        let is_pin: FxHashSet<InstId> = pins(module, function).map(|pin| pin.inst).collect();
        let mut liveness = Self { function, positions: SecondaryMap::new(), ranges: SecondaryMap::new() };
        for (user, position) in function.insts().zip(0..) {
            liveness.positions[user] = position;
            let pin_of = |value: Value| value.as_inst().filter(|def| is_pin.contains(def));
            if let Op::Phi(incoming) = &function[user].op {
                let uses = incoming.iter().filter_map(|&(from, value)| Some((from, pin_of(value)?)));
                uses.for_each(|(from, def)| liveness.mark_live_out(&cfg, def, &[from]));
                continue;
            }
            for def in function[user].op.operands().into_iter().filter_map(pin_of) {
                liveness.ranges[def].users.push(user);
                if let Some(block) =
                    function[user].block().filter(|&block| Some(block) != function[def].block())
                {
                    liveness.mark_live_out(&cfg, def, cfg.predecessors(block));
                }
            }
        }
        liveness
    }

    fn mark_live_out(&mut self, cfg: &Cfg, def: InstId, blocks: &[BlockId]) {
        let mut work = blocks.to_vec();
        while let Some(block) = work.pop() {
            if self.ranges[def].live_out.insert(block) && Some(block) != self.function[def].block() {
                work.extend(cfg.predecessors(block));
            }
        }
    }

    fn is_live_after(&self, def: InstId, point: InstId) -> bool {
        let Some(block) = self.function[point].block() else { return false };
        let follows = |inst: &InstId| {
            self.function[*inst].block() == Some(block) && self.positions[*inst] > self.positions[point]
        };
        let range = &self.ranges[def];
        !follows(&def) && (range.live_out.contains(block) || range.users.iter().any(follows))
    }
}
