//! A function as the last passes see it: blocks of steps, between which they may insert instructions.

use smallvec::SmallVec;
use wavecheck_ir::{FuncId, Module};
use wavecheck_isa::{
    self as isa, Control, Errata, Exprs, Features, Implicit, Inst, Machine, Opcode, Operand, Reg, Salu,
    Target,
};

use super::hazards::wait_for_scalar_writes;
use super::input::{Entry, Function, Item};
use super::text::symbol_name;
use crate::mir::{AllocatedAsm, Drain, RegSet, Symbol};

pub struct Code {
    pub id: FuncId,
    pub machine: Machine,
    pub blocks: Vec<Vec<Step>>,
    /// The blocks that each block leads to. One past the last is the end of the function.
    pub successors: Vec<SmallVec<[usize; 2]>>,
    pub exprs: Exprs,
    /// Every register that it names or clobbers.
    pub used: RegSet,
    pub frame_bytes: u32,
    pub dynamic_stack: bool,
    pub entry: Option<Entry>,
}

pub enum Step {
    Inst(Inst),
    /// Instructions that rely on their distances, so that nothing may come between them.
    Sequence(Vec<Inst>),
    /// Inline asm, with as much of its body as could be read.
    Asm(Box<AllocatedAsm>, Vec<Inst>),
    Drain(Drain),
}

pub type Regs = SmallVec<[Reg; 6]>;

impl Code {
    pub fn new(module: &Module, machine: Machine, function: Function) -> Self {
        let Function { id, blocks, mut used, frame_bytes, dynamic_stack, entry } = function;
        let mut exprs = Exprs::default();
        let mut steps_of = |items: Vec<Item>| {
            let mut steps = Vec::with_capacity(items.len());
            items.into_iter().for_each(|item| lower(module, machine, item, &mut exprs, &mut steps));
            steps
        };
        let mut blocks: Vec<_> = blocks.into_iter().map(|block| steps_of(block.items)).collect();
        for (index, steps) in blocks.iter_mut().enumerate() {
            steps.pop_if(|last| last.is(Control::Branch) && last.branch_target() == Some(index + 1));
        }
        let successors = blocks.iter().enumerate().map(|(index, steps)| successors(index, steps)).collect();
        for step in blocks.iter().flatten() {
            step.reads(machine).into_iter().chain(step.writes(machine)).for_each(|reg| used.insert(reg));
        }
        Self { id, machine, blocks, successors, exprs, used, frame_bytes, dynamic_stack, entry }
    }

    pub fn target(&self) -> Target {
        self.machine.target
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flatten().flat_map(Step::insts)
    }

    /// Replaces each block's steps by what `rewrite` pushes for them. It gets `None` at a block's end.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(usize, Option<Step>, &mut Vec<Step>)) {
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let steps = std::mem::replace(block, Vec::with_capacity(block.len() + block.len() / 4));
            steps.into_iter().map(Some).chain([None]).for_each(|step| rewrite(index, step, block));
        }
    }
}

impl Step {
    pub fn control(op: Control, immediate: impl Into<i64>) -> Self {
        Self::Inst(Inst::new(op, [Operand::Imm(immediate.into())]))
    }

    pub fn insts(&self) -> &[Inst] {
        match self {
            Self::Inst(inst) => std::slice::from_ref(inst),
            Self::Sequence(insts) | Self::Asm(_, insts) => insts,
            Self::Drain(_) => &[],
        }
    }

    pub fn is(&self, op: Control) -> bool {
        matches!(self, Self::Inst(inst) if inst.opcode == Opcode::Control(op))
    }

    /// Whether it is a call or a return.
    pub fn leaves_function(&self) -> bool {
        self.is(Control::Swappc) || self.is(Control::Call) || self.is(Control::Setpc)
    }

    /// The block that it jumps to, if it is a branch.
    pub fn branch_target(&self) -> Option<usize> {
        let Self::Inst(inst) = self else { return None };
        let is_branch =
            matches!(inst.opcode, Opcode::Control(_)) && inst.info().operands.first()?.ty == isa::Ty::Label;
        usize::try_from(inst.operands.first()?.imm().filter(|_| is_branch)?).ok()
    }

    pub fn reads(&self, machine: Machine) -> Regs {
        match self {
            Self::Inst(inst) => reads(inst, machine),
            Self::Asm(asm, body) => {
                body.iter().flat_map(|inst| reads(inst, machine)).chain(asm.inputs.iter().copied()).collect()
            }
            _ => self.insts().iter().flat_map(|inst| reads(inst, machine)).collect(),
        }
    }

    pub fn writes(&self, machine: Machine) -> Regs {
        match self {
            Self::Inst(inst) => writes(inst, machine),
            Self::Asm(asm, body) => {
                let declared = asm.outputs.iter().chain(&asm.clobbers).copied();
                body.iter().flat_map(|inst| writes(inst, machine)).chain(declared).collect()
            }
            _ => self.insts().iter().flat_map(|inst| writes(inst, machine)).collect(),
        }
    }
}

/// The registers that an instruction reads, named or not.
pub fn reads(inst: &Inst, machine: Machine) -> Regs {
    registers(inst, machine, isa::OperandSpec::is_read, inst.info().implicit_reads)
}

/// The registers that an instruction writes, named or not.
pub fn writes(inst: &Inst, machine: Machine) -> Regs {
    registers(inst, machine, isa::OperandSpec::is_written, inst.info().implicit_writes)
}

#[inline]
fn registers(
    inst: &Inst,
    machine: Machine,
    counts: impl Fn(&isa::OperandSpec) -> bool,
    implicit: Implicit,
) -> Regs {
    let mut regs = Regs::new();
    if inst.info().unit == isa::Unit::Pseudo {
        return regs;
    }
    for (operand, _) in inst.specs().filter(|(_, spec)| counts(spec)) {
        if let Some(reg) = operand.reg().filter(|reg| *reg != Reg::NULL) {
            regs.push(reg);
        }
    }
    let unnamed = [
        (Implicit::SCC, Reg::SCC),
        (Implicit::VCC, machine.vcc()),
        (Implicit::EXEC, machine.exec()),
        (Implicit::M0, Reg::M0),
    ];
    for (_, reg) in unnamed.into_iter().filter(|&(flag, _)| implicit.contains(flag)) {
        regs.push(reg);
    }
    regs
}

/// Whether a register of one list shares a dword with a register of the other.
pub fn overlap(some: &[Reg], others: &[Reg]) -> bool {
    some.iter().any(|reg| others.iter().any(|other| reg.overlaps(*other)))
}

fn successors(index: usize, steps: &[Step]) -> SmallVec<[usize; 2]> {
    let ends =
        |step: &Step| [Control::Branch, Control::Endpgm, Control::Setpc].into_iter().any(|op| step.is(op));
    let falls_through = !steps.last().is_some_and(ends);
    steps.iter().filter_map(Step::branch_target).chain(falls_through.then_some(index + 1)).collect()
}

fn lower(module: &Module, machine: Machine, item: Item, exprs: &mut Exprs, steps: &mut Vec<Step>) {
    steps.push(match item {
        Item::Inst(inst) => Step::Inst(inst),
        Item::Drain(drain) => Step::Drain(drain),
        Item::PinMarker { id, reg } => {
            Step::Inst(Inst::new(Opcode::PinMark, [Operand::Imm(id.into()), reg.into()]))
        }
        Item::Address { dst, symbol } => {
            let name = match symbol {
                Symbol::Function(func) => &module[func].name,
                Symbol::Global(global) => &module[global].name,
            };
            Step::Sequence(address(machine, dst, &symbol_name(name), exprs))
        }
        Item::Asm(asm) => {
            let (body, is_self_contained) = asm_body(&asm.text, machine);
            // Only instructions of our own get the mode switches that such registers need.
            if is_self_contained && body.iter().flat_map(|inst| &inst.operands).any(is_high_vgpr) {
                return steps.extend(body.into_iter().map(Step::Inst));
            }
            Step::Asm(Box::new(asm), body)
        }
    });
}

fn is_high_vgpr(operand: &Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.is_vector() && reg.index >= 256)
}

/// The machine instructions in a body, and whether they are all that it holds.
fn asm_body(text: &str, machine: Machine) -> (Vec<Inst>, bool) {
    let is_comment = |line: &str| line.trim_start().chars().next().is_none_or(|first| first == ';');
    let parsed = (!text.lines().all(is_comment)).then(|| isa::parse_body(text, machine).ok()).flatten();
    let Some(isa::Module { mut insts, exprs, .. }) = parsed else { return (Vec::new(), false) };
    let count = insts.len();
    insts.retain(|inst| inst.info().unit != isa::Unit::Pseudo);
    let is_self_contained = insts.len() == count && exprs.iter().next().is_none();
    (insts, is_self_contained)
}

/// Adds a symbol's distance to the program counter. Each relocation is measured from its own literal, so
/// its addend is the distance of that literal from the end of `s_getpc_b64`.
fn address(machine: Machine, dst: Reg, symbol: &str, exprs: &mut Exprs) -> Vec<Inst> {
    let mut add = |op: Salu, reg: Reg, relocation: &str, addend: u32| {
        Inst::new(op, [reg.into(), reg.into(), exprs.add(format!("{symbol}@{relocation}+{addend}"))])
    };
    let (get_pc, low, high) = (Inst::new(Control::Getpc, [dst.into()]), dst.part(0), dst.part(1));
    match () {
        () if machine.has(Features::LITERAL64) => vec![get_pc, add(Salu::AddU64, dst, "rel64", 4)],
        () if machine.has(Features::ZERO_EXTENDED_PC) => vec![
            get_pc,
            wait_for_scalar_writes(),
            Inst::new(Salu::SextI32I16, [high.into(), high.into()]),
            add(Salu::AddU32, low, "rel32@lo", 12),
            wait_for_scalar_writes(),
            add(Salu::AddcU32, high, "rel32@hi", 24),
        ],
        // The pair may have held a lane mask.
        _ if machine.suffers(Errata::MASK_REWRITE) => vec![
            get_pc,
            wait_for_scalar_writes(),
            add(Salu::AddU32, low, "rel32@lo", 8),
            add(Salu::AddcU32, high, "rel32@hi", 16),
        ],
        _ => vec![get_pc, add(Salu::AddU32, low, "rel32@lo", 4), add(Salu::AddcU32, high, "rel32@hi", 12)],
    }
}
