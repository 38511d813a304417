//! A function's blocks, edges and PHIs.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{self as ir, BlockId, Cfg, CycleId, Cycles, FuncId, InstId};

use super::{Lowered, Lowerer, MAX_ROWS, Scope, Slots, unsupported};
use crate::code::{Edge, Function, Label, Milestone, Move, Op};
use crate::value::{Scalar, Value};

/// Where a function's lanes wait.
struct Labels<'a> {
    cycles: &'a Cycles,
    /// By position in the order of `cycles`.
    blocks: Vec<Label>,
    /// Each cycle's label for its back edges, which follows all its blocks.
    latches: FxHashMap<CycleId, Label>,
    /// Each block's PHIs, with their values, by predecessor.
    incoming: FxHashMap<(BlockId, BlockId), Vec<(InstId, ir::Value)>>,
}

impl<'a> Labels<'a> {
    fn new(function: &ir::Function, cycles: &'a Cycles, first: u32) -> Self {
        let (blocks, latches, incoming) = Default::default();
        let mut labels = Self { cycles, blocks, latches, incoming };
        let mut next = (first..).map(Label);
        for &block in cycles.order() {
            labels.blocks.extend(next.next());
            labels.latches.extend(cycles_ending_at(cycles, block).zip(next.by_ref()));
            for (phi, entries) in function.phis(block) {
                for &(from, value) in entries {
                    let list: &mut Vec<_> = labels.incoming.entry((from, block)).or_default();
                    if list.last() != Some(&(phi, value)) {
                        list.push((phi, value));
                    }
                }
            }
        }
        labels
    }

    fn of(&self, block: BlockId) -> Label {
        self.blocks[self.cycles.position(block) as usize]
    }

    fn target(&self, from: BlockId, to: BlockId) -> Label {
        let is_back_edge = self.cycles.position(to) <= self.cycles.position(from);
        self.cycles.innermost(to).filter(|_| is_back_edge).map_or(self.of(to), |cycle| self.latches[&cycle])
    }
}

/// The cycles whose last block this is, innermost first.
fn cycles_ending_at(cycles: &Cycles, block: BlockId) -> impl Iterator<Item = CycleId> {
    cycles.around(block).take_while(move |&cycle| cycles[cycle].blocks.last() == Some(&block))
}

impl Lowerer<'_> {
    pub(super) fn lower_function(&mut self, id: FuncId, index: usize) -> Lowered<()> {
        self.scope = Scope::new(self.module, id);
        self.scope.flush |= self.kernel_flush;
        let function = self.scope.function;
        self.line = function.line;
        let entry = self.place_label();
        self.receive_parameters(index == 0);
        self.widen_parameters();
        self.enter_contract();
        self.find_escapes(index == usize::from(self.code.is_call));

        let cycles = Cycles::new(&Cfg::new(function));
        let labels = Labels::new(function, &cycles, self.code.labels.len() as u32);
        for (phi, _) in cycles.order().iter().flat_map(|&block| function.phis(block)) {
            self.scope.values[phi] = self.fresh_value(function[phi].ty).ok();
        }
        let mut phi_slots = FxHashMap::default();
        for &block in cycles.order() {
            self.place_label();
            self.scope.in_irreducible_cycle =
                !cycles.is_reducible() && cycles.around(block).any(|cycle| !cycles[cycle].is_reducible());
            for &inst in function[block].insts() {
                self.lower_inst(block, inst, &labels, &mut phi_slots);
                if self.code.rows > MAX_ROWS {
                    return unsupported(format!("a kernel with over {MAX_ROWS} dwords of values"));
                }
            }
            for cycle in cycles_ending_at(&cycles, block) {
                self.place_label();
                self.emit(Op::Jump(Edge { moves: Box::default(), target: labels.of(cycles[cycle].header) }));
            }
        }
        let (rows, signature) = (std::mem::take(&mut self.scope.rows), self.definition_signature());
        self.code.functions[index] =
            Function { id: Some(id), entry, rows, signature, is_norecurse: function.attrs.has("norecurse") };
        Ok(())
    }

    pub(super) fn place_label(&mut self) -> Label {
        self.code.labels.push(self.code.ops.len() as u32);
        Label(self.code.labels.len() as u32 - 1)
    }

    /// `phi_slots` has the slots that edges write, for those PHIs whose flags give them others.
    fn lower_inst(&mut self, block: BlockId, id: InstId, labels: &Labels, phi_slots: &mut PhiSlots) {
        let inst = &self.scope.function[id];
        self.line = inst.line;
        if inst.op.is_terminator() {
            let outcome = self.terminator(block, &inst.op, labels, phi_slots);
            let op = self.report(outcome).unwrap_or(Op::Return);
            if let (Op::Branch { condition, .. }, true) = (&op, inst.metadata.has("amdgpu.uniform")) {
                self.require_uniform(&[*condition], "an `!amdgpu.uniform` branch is divergent");
            }
            self.code.milestones.push(Milestone { pc: self.code.ops.len(), line: inst.line, result: None });
            return self.emit(op);
        }
        let first_op = self.code.ops.len();
        let outcome = match (&inst.op, self.scope.values[id].clone()) {
            (ir::Op::Phi(_), Some(slots)) if (inst.flags | self.scope.fast_math).is_empty() => Ok(slots),
            (ir::Op::Phi(_), Some(slots)) => {
                phi_slots.insert(id, slots.clone());
                Ok(self.apply_fast_math(&slots, inst.flags))
            }
            (ir::Op::Phi(_), None) => self.fresh_value(inst.ty),
            _ => self.in_its_lanes(id),
        };
        if inst.op.is_phi() && self.scope.whole_wave.contains_key(&id.into()) {
            self.emit(Op::Guess("whole-wave mode runs the paths to a `phi` in lanes that did not take them"));
        }
        let slots = self.report(outcome).or_else(|| self.filled(inst.ty, Value::POISON).ok());
        self.note_provenance(id, first_op);
        self.check_claimed_alignment(id);
        if let Some(slots) = slots.as_ref().filter(|_| inst.metadata.has("amdgpu.uniform")) {
            self.require_uniform(slots, "an `!amdgpu.uniform` value is divergent");
        }
        let result = slots.as_ref().and_then(|slots| slots.first().copied());
        self.code.milestones.push(Milestone { pc: self.code.ops.len(), line: inst.line, result });
        self.scope.values[id] = slots;
    }

    fn terminator(
        &mut self,
        block: BlockId,
        op: &ir::Op,
        labels: &Labels,
        phi_slots: &PhiSlots,
    ) -> Lowered<Op> {
        let edge = |this: &mut Self, to| this.edge(block, to, labels, phi_slots);
        Ok(match *op {
            ir::Op::Br(to) => Op::Jump(edge(self, to)?),
            ir::Op::CondBr { condition, if_true, if_false } => Op::Branch {
                condition: self.scalar(condition)?,
                edges: [edge(self, if_true)?, edge(self, if_false)?],
            },
            ir::Op::Switch { value, default, ref cases } => {
                let (value, mut edges) = (self.scalar(value)?, vec![edge(self, default)?]);
                let mut indices = FxHashMap::from_iter([(default, 0)]);
                let mut table = Vec::new();
                for &(case, to) in cases {
                    let index = *indices.entry(to).or_insert(edges.len());
                    if index == edges.len() {
                        edges.push(edge(self, to)?);
                    }
                    table.extend(self.module.as_uint(case).map(|bits| (bits, index as u32)));
                }
                table.sort_unstable();
                Op::Switch { value, cases: table.into(), edges: edges.into() }
            }
            ir::Op::Ret(value) => {
                self.check_return(value)?;
                value.map_or(Ok(()), |value| self.send_result(value))?;
                Op::Return
            }
            _ => {
                self.undefined_behaviour("`unreachable` is reached");
                Op::Return
            }
        })
    }

    fn edge(&mut self, from: BlockId, to: BlockId, labels: &Labels, phi_slots: &PhiSlots) -> Lowered<Edge> {
        let mut moves = Vec::new();
        for &(phi, value) in labels.incoming.get(&(from, to)).into_iter().flatten() {
            let (sources, results) =
                (self.value(value)?, phi_slots.get(&phi).or(self.scope.values[phi].as_ref()));
            for (result, source) in results.into_iter().flatten().zip(sources) {
                moves.extend(result.rows().zip(source.rows()).map(|(to, from)| Move { to, from }));
            }
        }
        // All PHIs read before any writes, so a source that is also a result is set aside first.
        moves.retain(|copy| copy.to != copy.from);
        let written: FxHashSet<u32> = moves.iter().map(|copy| copy.to).collect();
        let mut ordered = Vec::new();
        for copy in moves.iter_mut().filter(|copy| written.contains(&copy.from)) {
            let aside = self.fresh(Scalar::I32).row;
            ordered.push(Move { to: aside, from: std::mem::replace(&mut copy.from, aside) });
        }
        ordered.append(&mut moves);
        Ok(Edge { moves: ordered.into(), target: labels.target(from, to) })
    }
}

type PhiSlots = FxHashMap<InstId, Slots>;
