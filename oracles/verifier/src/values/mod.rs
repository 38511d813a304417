//! Liveness and the calling convention, by abstract interpretation.
//!
//! Each dword carries a [`Taint`], which says whether it can have been defined, and a [`Symbol`],
//! which follows copies of what the function was given. An undefined dword may be copied and
//! computed on freely. It is reported only on reaching an address, a branch, EXEC or memory other
//! than the stack. Callees are analysed first, and their [`Summary`] is applied at each call.

mod alu;
mod calls;
mod masks;
mod memory;
mod sink;
mod state;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{
    AsmRegion, Control, Encoding, Expr, Features, Kernel, Opcode, Operand, Reg, RegFile, Unit,
};

use self::memory::StackAddress;
use self::sink::Sink;
use self::state::{Layout, State};
use self::value::{Origin, Symbol, Taint, Value};
use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::facts::Undefined;
use crate::graph::Graph;
use crate::program::{Flow, HardwareField, Program, Routine, descriptor_dword};

/// What other functions and other checks need to know of a function.
#[derive(Default)]
pub(crate) struct Summary {
    /// Each call, in order: its instruction, and the function called if that is known.
    pub calls: Vec<(usize, Option<usize>)>,
    /// How far past its first stack pointer it and its callees reach, and an instruction that does.
    pub stack_reach: (u32, usize),
    /// The same for the constant LDS addresses of the function itself.
    pub lds_reach: (u32, usize),
    /// Whether it is called from within its own call tree.
    pub is_recursive: bool,
    /// Whether something other than a direct call uses its address.
    pub is_address_taken: bool,
    is_analysed: bool,
    /// The offsets at which it saves registers on the stack.
    stack_stores: Vec<i64>,
    /// The arguments that must be defined.
    needs: Taint,
    /// The state on return, if it returns.
    exit: Option<State>,
    /// The callee-saved registers that it does not restore. LLVM lets a local function keep them if
    /// it has seen every caller, and then the callers are checked instead.
    unrestored: Vec<Violation>,
}

/// What one block adds to its function's summary.
#[derive(Default)]
struct Findings {
    summary: Summary,
    violations: Vec<Violation>,
    undefined_uses: Vec<(Origin, Violation)>,
}

struct Interpreter<'a> {
    program: &'a Program<'a>,
    routine: &'a Routine<'a>,
    summaries: &'a [Summary],
    function: usize,
    kernel: Option<&'a Kernel>,
    /// Numbers the stack dwords as they are met.
    stack_slots: FxHashMap<StackAddress, usize>,
    /// Results that wait for the second half of a dual pair to read its sources.
    results: SmallVec<[(Reg, Value); 4]>,
}

/// Checks every function, and gives their summaries.
pub(crate) fn check(program: &Program, violations: &mut Vec<Violation>) -> Vec<Summary> {
    let layout = Layout::new(program);
    let mut summaries: Vec<Summary> = program.routines.iter().map(|_| Summary::default()).collect();
    let mentioned: FxHashSet<_> =
        (0..summaries.len()).flat_map(|function| program.mentions.successors(function)).collect();
    // Functions start in one of two states. Copies of a state share the cells that they leave alone.
    let mut entries: FxHashMap<bool, State> = FxHashMap::default();
    for function in program.mentions.successors_first() {
        let routine = &program.routines[function];
        let mut interpreter = Interpreter {
            program,
            routine,
            summaries: &summaries,
            function,
            kernel: routine.kernel,
            stack_slots: FxHashMap::default(),
            results: SmallVec::new(),
        };
        let entry = match routine.kernel {
            Some(_) => interpreter.entry_state(layout),
            None => entries
                .entry(interpreter.is_given_everything())
                .or_insert_with(|| interpreter.entry_state(layout))
                .clone(),
        };
        let blocks = solve(&mut interpreter, &routine.blocks, entry);
        let mut summary = std::mem::take(&mut summaries[function]);
        summary.absorb(blocks, violations);
        // A state is large, and only a caller needs it.
        summary
            .exit
            .take_if(|_| !mentioned.contains(&function) && !program.module.functions[function].is_in_data);
        let callees: FxHashSet<usize> = summary.calls.iter().filter_map(|&(_, callee)| callee).collect();
        summaries[function] = summary;
        for &other in program.mentions.successors(function) {
            let (is_called, other_is_followed) =
                (callees.contains(&other), !program.routines[other].blocks.is_empty());
            summaries[other].is_recursive |= is_called && other_is_followed && !summaries[other].is_analysed;
            summaries[other].is_address_taken |= !is_called && !routine.blocks.is_empty();
        }
        summaries[function].is_analysed = !routine.blocks.is_empty();
    }
    for ((summary, function), routine) in
        summaries.iter_mut().zip(&program.module.functions).zip(&program.routines)
    {
        summary.is_address_taken |= function.is_in_data;
        // A cycle in the code is not enough: `norecurse` promises that no run goes round it.
        if function.is_global || summary.is_recursive && routine.facts.may_recurse == Some(true) {
            violations.append(&mut summary.unrestored);
        }
    }
    summaries
}

/// The calls between the functions. One more node, the last, stands for the target of an indirect call,
/// and leads to every function whose address is taken.
pub(crate) fn call_graph(summaries: &[Summary]) -> Graph {
    let indirect = summaries.len();
    let callees =
        |summary: &Summary| summary.calls.iter().map(|&(_, callee)| callee.unwrap_or(indirect)).collect();
    let taken = (0..indirect).filter(|&function| summaries[function].is_address_taken).collect();
    Graph::new(summaries.iter().map(callees).chain([taken]).collect())
}

impl Summary {
    /// Adds up a function's blocks. Each undefined value is reported once, at its first use.
    fn absorb(&mut self, blocks: Vec<Findings>, violations: &mut Vec<Violation>) {
        let mut reported = FxHashSet::default();
        for Findings { summary, violations: found, undefined_uses } in blocks {
            violations.extend(found);
            violations.extend(
                undefined_uses
                    .into_iter()
                    .filter(|(origin, _)| reported.insert(*origin))
                    .map(|(_, found)| found),
            );
            self.calls.extend(summary.calls);
            self.stack_stores.extend(summary.stack_stores);
            self.unrestored.extend(summary.unrestored);
            self.stack_reach = self.stack_reach.max(summary.stack_reach);
            self.lds_reach = self.lds_reach.max(summary.lds_reach);
            self.needs = self.needs.union(summary.needs);
            match (&mut self.exit, summary.exit) {
                (Some(exit), Some(other)) => _ = exit.join(&other),
                (exit, other) => *exit = exit.take().or(other),
            }
        }
        self.calls.sort_unstable();
    }
}

impl Analysis for Interpreter<'_> {
    type State = State;
    type Output = Findings;

    fn step(&mut self, state: &mut State, inst: usize, findings: &mut Findings) -> bool {
        self.apply_comments(state, inst);
        let step = &self.program.steps[inst];
        match (step.flow, step.unit()) {
            (Flow::Call, _) => return self.call(state, inst, findings),
            (Flow::Leave, _) => self.leave(state, inst, findings),
            (_, Unit::Control) => self.control(state, inst, findings),
            (_, Unit::Smem | Unit::Lds | Unit::Vmem | Unit::Export) => self.memory(state, inst, findings),
            (_, Unit::Pseudo) => self.probe(state, inst),
            (_, Unit::Salu | Unit::Valu | Unit::Matrix) => self.alu(state, inst, findings),
        }
        if step.inst.mods.encoding != Encoding::DualX {
            for (reg, mut value) in std::mem::take(&mut self.results) {
                if Reg::EXEC.overlaps(reg) {
                    self.require(&value, inst, Sink::Exec, findings);
                    value.taint = Taint::DEFINED;
                }
                state.write(reg, value);
            }
        }
        true
    }

    fn join(&self, state: &mut State, other: &State) -> bool {
        state.join(other)
    }
}

impl Interpreter<'_> {
    fn entry_state(&self, layout: Layout) -> State {
        let machine = self.program.machine;
        let inputs =
            self.kernel.map(|kernel| kernel.descriptor.sgpr_inputs(machine.target)).unwrap_or_default();
        let id_vgprs = match self.kernel {
            Some(kernel) if !machine.has(Features::PACKED_WORKITEM_IDS) => {
                kernel.descriptor.system_vgpr_workitem_id.min(2) + 1
            }
            _ => 1,
        };
        State::new(layout, |reg| {
            let is_given = match self.kernel {
                _ if [Reg::EXEC, Reg::TTMPS, Reg::FLAT_SCRATCH, Reg::XNACK_MASK]
                    .iter()
                    .any(|set| set.contains(reg)) =>
                {
                    true
                }
                Some(_) if reg.file == RegFile::Vgpr => u32::from(reg.index) < id_vgprs,
                Some(_) => inputs.iter().any(|(_, input)| input.contains(reg)),
                None => self.is_given_everything() || calls::LINKAGE.contains(reg),
            };
            let argument = Taint::of_argument(reg).filter(|_| self.kernel.is_none());
            let taint = if is_given { Taint::DEFINED } else { argument.unwrap_or(Taint::UNDEFINED) };
            Value { taint, origin: Origin::Unwritten(reg), ..Value::known(Symbol::entry(reg)) }
        })
    }

    /// Whether any register may hold an input of a function that has no descriptor.
    fn is_given_everything(&self) -> bool {
        self.routine.is_bare_entry || !self.has_usual_calls()
    }

    /// Whether, as far as is known, the function and its calls follow the C calling convention.
    fn has_usual_calls(&self) -> bool {
        !self.routine.facts.code.has_unusual_calls
    }

    fn undefined(&self) -> Undefined {
        self.routine.facts.code.undefined
    }

    /// Without the IR, comments are all that tells a value left undefined on purpose from a lost one.
    fn apply_comments(&self, state: &mut State, inst: usize) {
        let module = self.program.module;
        let define = |state: &mut State, reg: Reg| {
            if state.layout.has(reg) {
                reg.parts().for_each(|part| state.update(part, |value| value.taint = Taint::DEFINED));
            }
        };
        if self.undefined() != Undefined::Unknown {
            return;
        }
        let first = module.implicit_defs.partition_point(|&(before, _)| before < inst);
        for &(_, reg) in module.implicit_defs[first..].iter().take_while(|&&(before, _)| before == inst) {
            define(state, reg);
        }
        let first = module.asm_regions.partition_point(|region| region.insts.end < inst);
        let regions = module.asm_regions[first..].iter().take_while(|region| region.insts.end == inst);
        for region in regions.filter(|region| region.insts.is_empty()) {
            match named_registers(region) {
                named if named.is_empty() => state.layout.registers().for_each(|reg| define(state, reg)),
                named => named.into_iter().for_each(|reg| define(state, reg)),
            }
        }
    }

    /// Notes that a value must be defined, because the instruction uses it as `sink`.
    fn require(&self, value: &Value, inst: usize, sink: Sink, findings: &mut Findings) {
        if !value.is_undefined() {
            findings.summary.needs = findings.summary.needs.union(value.taint);
            return;
        } else if self.undefined() == Undefined::Possible {
            return;
        }
        let program = self.program;
        let by = |inst: u32| {
            format!("{} at line {}", program.mnemonic(inst as usize), program.line(inst as usize))
        };
        let cause = match value.origin {
            Origin::Unwritten(reg) => format!("{reg}, which nothing has written"),
            Origin::UnwrittenSlot(load) => {
                format!("the stack slot that {} reads, which nothing has written", by(load))
            }
            Origin::Overwritten(reg, inst) => format!("{reg}, which {} overwrites", by(inst)),
            Origin::OverwrittenSlot(call) => format!("a stack slot that {} overwrites", by(call)),
        };
        let (rule, what) = sink.describe();
        let message = format!("{what} of {} is undefined: it comes from {cause}", program.mnemonic(inst));
        findings.undefined_uses.push((value.origin, Violation::at(program.module, inst, rule, message)));
    }

    fn report(&self, rule: Rule, inst: usize, message: String, findings: &mut Findings) {
        findings.violations.push(Violation::at(self.program.module, inst, rule, message));
    }

    /// One dword of an explicit operand, as the active lanes hold it.
    fn operand(&self, state: &State, inst: usize, index: usize, dword: u8) -> Value {
        let step = &self.program.steps[inst];
        match (step.reg(index), step.inst.operands[index]) {
            (Some(reg), _) => state.get(reg.part(dword.min(reg.dwords - 1))).clone(),
            (None, Operand::Off | Operand::Reg(_)) => Value::known(Symbol::Constant(0)),
            (None, operand) => Value::known(self.constant(operand, dword)),
        }
    }

    fn constant(&self, operand: Operand, dword: u8) -> Symbol {
        let module = self.program.module;
        let Some(bits) = module.constant(operand).map(|bits| (bits >> (32 * dword.min(1))) as u32) else {
            return descriptor_dword(module, operand).map_or(Symbol::Unknown, Symbol::ScratchBase);
        };
        // Code for Mesa and PAL takes a function's absolute address, where HSA's adds to the program counter.
        let is_address = |expr: &Expr| {
            expr.target.is_some() && (expr.text.ends_with("@abs32@lo") || expr.text.ends_with("@abs64"))
        };
        match operand {
            Operand::Expr(id) if dword == 0 && is_address(&module.exprs[id]) => Symbol::Address(bits),
            _ => Symbol::Constant(bits),
        }
    }

    /// Gives every register that an instruction writes the same value.
    fn write_all(&mut self, inst: usize, value: &Value) {
        let parts = self.program.steps[inst].writes().flat_map(|access| access.reg.parts());
        self.results.extend(parts.map(|part| (part, value.clone())));
    }

    fn control(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let step = &self.program.steps[inst];
        let is_branch = matches!(step.flow, Flow::Branch(_));
        // LLVM sets the base of the stack up even in a kernel that has none, from an SGPR that it never gets.
        let is_only_kept = HardwareField::written_by(step).is_some_and(|it| it.is_scratch_base());
        for access in step.reads().filter(|_| !is_only_kept) {
            self.require(
                &all_of(state, access.reg),
                inst,
                if is_branch { Sink::Condition } else { Sink::ControlOperand },
                findings,
            );
        }
        match (step.opcode(), step.reg(0)) {
            (Opcode::Control(Control::Getpc), Some(dst)) => {
                let address = Symbol::Address((self.program.module.addresses[inst] + 4) as u32);
                return self
                    .results
                    .extend([(dst.part(0), Value::known(address)), (dst.part(1), Value::DEFINED)]);
            }
            (Opcode::Control(Control::Setpc), Some(address)) => {
                return self.long_branch(state, inst, address, findings);
            }
            (Opcode::Control(Control::SetGprIdxOn), _) => state.is_indexing = true,
            (Opcode::Control(Control::SetGprIdxOff), _) => state.is_indexing = false,
            _ => {}
        }
        self.write_all(inst, &Value::DEFINED);
    }

    fn probe(&mut self, state: &State, inst: usize) {
        let step = &self.program.steps[inst];
        let inputs = |is_scalar: bool| {
            let inputs = step.reads().filter(|access| access.reg.is_scalar() || !is_scalar);
            inputs.fold(Value::DEFINED, |all, access| all.and(&all_of(state, access.reg)))
        };
        // Clobbers come last among the uses, but are overwritten first.
        for access in step.uses.iter().rev().filter(|access| access.writes) {
            for part in access.reg.parts() {
                let value = match access.operand {
                    Some(_) => inputs(part.is_scalar()),
                    None if Reg::EXEC.overlaps(part) => continue,
                    None => Value::undefined(Origin::Overwritten(part, inst as u32)),
                };
                self.results
                    .push((part, if access.reg.half.is_some() { value.or(state.get(part)) } else { value }));
            }
        }
    }
}

/// A value that needs every dword of a tuple.
fn all_of(state: &State, reg: Reg) -> Value {
    reg.parts().fold(Value::DEFINED, |all, part| all.and(state.get(part)))
}

/// The registers that a comment in inline asm names.
fn named_registers(region: &AsmRegion) -> Vec<Reg> {
    region.text.split(|c: char| c.is_whitespace() || ",;()".contains(c)).filter_map(Reg::parse).collect()
}
