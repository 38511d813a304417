//! A module's decoded instructions, and the loop that runs them in one wave.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashSet;
use wavecheck_isa::{Inst, Module, Opcode, Operand, Unit};
use wavecheck_numerics::simd::vectorised;

use crate::memory::Memory;
use crate::ops::{self, Step, Workspace};
use crate::stop::{Cause, Fault, Finding, Stop, Thread, Try, Unsupported};
use crate::wave::{Extent, Status, Wave};

pub(crate) struct Code {
    /// One for each instruction.
    steps: Vec<Step>,
    /// The instructions that the emulator lacks, in order.
    lacking: Vec<(usize, Cause)>,
    /// The registers that the instructions name.
    pub named: Extent,
    /// For each instruction, the end of the longest stretch without a jump that has run from there.
    stretches: Vec<AtomicUsize>,
}

impl Code {
    pub fn decode(module: &Module) -> Self {
        let (mut steps, mut lacking) = (Vec::with_capacity(module.insts.len()), Vec::new());
        for (index, inst) in module.insts.iter().enumerate() {
            let unknown = || module.unknown.get(inst.operands.first()?.imm()? as usize);
            let decoded = match inst.opcode {
                Opcode::Unknown => Err(format!("`{}` is unknown", unknown().map_or("", |it| &it.name))),
                opcode => ops::decode(module, index).map_err(|reason| {
                    format!("`{}` is unsupported: {reason}", opcode.mnemonic(module.machine.target))
                }),
            };
            steps.push(decoded.unwrap_or_else(|message| {
                lacking.push((index, Cause { line: inst.line, message: message.clone() }));
                Step::Other(Box::new(move |_, _| Err(Fault::unsupported(&message))))
            }));
        }
        let stretches = steps.iter().map(|_| AtomicUsize::new(0)).collect();
        Self { steps, lacking, named: named_registers(module), stretches }
    }

    pub fn unsupported(&self, insts: Range<usize>) -> Option<Unsupported> {
        let [start, end] =
            [insts.start, insts.end].map(|at| self.lacking.partition_point(|(index, _)| *index < at));
        let mut seen = FxHashSet::default();
        let causes =
            self.lacking[start..end].iter().map(|(_, cause)| cause).filter(|it| seen.insert(&it.message));
        (start < end).then(|| Unsupported { causes: causes.cloned().collect() })
    }

    /// The indices of the instructions that any wave has run.
    pub fn executed(&self) -> impl Iterator<Item = usize> {
        let mut end = 0;
        (0..self.steps.len()).filter(move |&index| {
            end = end.max(self.stretches[index].load(Relaxed));
            index < end
        })
    }

    #[inline(always)]
    fn note_stretch(&self, start: usize, end: usize) {
        if let Some(longest) = self.stretches.get(start).filter(|longest| longest.load(Relaxed) < end) {
            longest.fetch_max(end, Relaxed);
        }
    }

    pub fn is_past_end(&self, wave: &Wave) -> bool {
        wave.pc >= self.steps.len().min(wave.code_end)
    }

    /// Runs a wave until it stops running, leaves the code or has used its fuel, which is one unit an
    /// instruction. After a fault, the wave's program counter is at the faulty instruction.
    pub fn run(
        &self,
        module: &Module,
        wave: &mut Wave,
        memory: &mut Memory,
        workspace: &mut Workspace,
        fuel: &mut u64,
    ) -> Try {
        vectorised(
            #[inline(always)]
            || {
                let (mut left, mut pc, mut outcome) = (*fuel, wave.pc, Ok(()));
                let mut start = pc;
                while left > 0 && wave.status == Status::Running {
                    let steps = &self.steps[..self.steps.len().min(wave.code_end)];
                    if let Some(steps @ [Step::Direct(_), ..]) = steps.get(pc..) {
                        let count = run_direct(steps, left - 1, wave);
                        pc += count;
                        left -= count as u64;
                    }
                    let step = match steps.get(pc) {
                        Some(Step::Direct(direct)) => direct.general(module, pc),
                        Some(step) => step,
                        None => break,
                    };
                    left -= 1;
                    match advance(step, pc, module, wave, memory, workspace) {
                        Ok(next) if next == pc + 1 => pc = next,
                        Ok(target) => {
                            self.note_stretch(start, pc + 1);
                            (start, pc) = (target, target);
                        }
                        Err(fault) => {
                            outcome = Err(fault);
                            break;
                        }
                    }
                }
                self.note_stretch(start, pc);
                (*fuel, wave.pc) = (left, pc);
                outcome
            },
        )
    }
}

/// Runs up to `limit` steps for as long as their shortcuts apply, and gives how many. None of them
/// changes EXEC or MODE.
#[inline(always)]
fn run_direct(steps: &[Step], limit: u64, wave: &mut Wave) -> usize {
    let (exec, is_full) = (wave.exec_bits, wave.exec_bits == wave.all_lanes);
    let (vectors, mut count) = (&mut wave.vectors[..], 0);
    let steps = if wave.is_plain { &steps[..steps.len().min(limit as usize)] } else { &[] };
    while let Some(Step::Direct(direct)) = steps.get(count)
        && direct.try_run(vectors, &wave.scalars, exec, is_full)
    {
        count += 1;
    }
    count
}

/// Runs one step, and gives the index of the next.
#[inline(always)]
fn advance(
    step: &Step,
    pc: usize,
    module: &Module,
    wave: &mut Wave,
    memory: &mut Memory,
    workspace: &mut Workspace,
) -> Try<usize> {
    match step {
        _ if wave.skips_vectors && is_vector(&module.insts[pc]) => {}
        Step::Vector(op) => op.run(wave, workspace)?,
        Step::Scalar(op) => op.run(wave)?,
        // The caller has replaced a shortcut by its general form.
        Step::Nop | Step::Direct(_) => {}
        Step::Branch(branch) => return Ok(branch.destination(wave)?.unwrap_or(pc + 1)),
        Step::Jump(jump) => return jump.destination(wave, module, pc),
        Step::Wait(_) if !wave.has_loads_in_flight() => {}
        Step::Wait(limits) => wave.wait(*limits, &mut memory.lds),
        Step::Other(operation) => {
            memory.line = module.insts[pc].line;
            operation(wave, memory)?;
        }
    }
    Ok(pc + 1)
}

#[cold]
fn is_vector(inst: &Inst) -> bool {
    matches!(inst.info().unit, Unit::Valu | Unit::Matrix | Unit::Vmem | Unit::Lds)
}

fn named_registers(module: &Module) -> Extent {
    let operands = module.insts.iter().flat_map(|inst| &inst.operands).copied().filter_map(Operand::reg);
    operands.fold(Extent::default(), Extent::including)
}

/// An instruction as assembly writes it.
pub(crate) fn text(module: &Module, index: usize) -> String {
    let Some(inst) = module.insts.get(index) else { return String::new() };
    match module.probe(inst) {
        Some(probe) => probe.to_string(),
        None => inst.display(module.machine, &module.exprs).to_string().trim().into(),
    }
}

impl Fault {
    /// Says where a fault happened.
    pub fn at(self, module: &Module, index: usize, thread: Thread) -> Stop {
        let Self { rule, lane, message } = self;
        let line = module.insts.get(index).map_or(0, |inst| inst.line);
        match rule {
            None => Unsupported { causes: vec![Cause { line, message }] }.into(),
            Some(rule) => {
                let (instruction, thread) = (text(module, index), Thread { lane, ..thread });
                Stop::Finding(Finding { rule, line, instruction, thread, message })
            }
        }
    }
}
