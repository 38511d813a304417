//! Separates instructions that the hardware does not keep apart by itself.
//!
//! Most hazards ask for a gap between two instructions. For each instruction, the pass looks back along
//! every path as far as the longest gap, and pads what is missing. Padding only lengthens paths, so one
//! pass in layout order is enough. Inline asm is protected as far as its body can be read.

mod cdna;
mod clauses;
mod late_reads;
mod rdna;
mod scalar_writes;

use smallvec::SmallVec;
use wavecheck_isa::matrix::{self, MatrixOp};
use wavecheck_isa::{
    Control, Errata, Features, Inst, Machine, Opcode, Operand, Reg, Role, Traits, Unit, VInt,
};

use super::code::{Code, Regs, Step, overlap, reads, writes};
pub use rdna::is_permlane;
pub use scalar_writes::{wait_for_all_scalar_writes, wait_for_scalar_writes};

pub fn insert(code: &mut Code) {
    pad(code);
    if code.machine.suffers(Errata::UNGUARDED_SCALAR_READS) {
        late_reads::insert(code);
    }
    if code.machine.suffers(Errata::REPLAYS_CLAUSES) {
        clauses::break_replayable(code);
    }
    scalar_writes::insert(code);
}

/// What the rules ask about one instruction.
struct Access {
    opcode: Opcode,
    unit: Unit,
    traits: Traits,
    reads: Regs,
    writes: Regs,
    matrix: Option<Product>,
    is_dpp: bool,
    /// Whether it writes only a part of its destination, or moves its result within it.
    writes_part: bool,
    /// The data of a store or atomic.
    data: Option<Reg>,
    /// How far it moves its neighbours apart.
    distance: u32,
    /// How far the padding before it does.
    padding: u32,
    /// How far behind it a hazard can lie.
    reach: u32,
}

/// A matrix instruction.
struct Product {
    op: &'static MatrixOp,
    modifiers: matrix::Modifiers,
    /// The register of each source that is in one.
    sources: SmallVec<[Option<Reg>; 5]>,
}

/// What must stand between two instructions.
#[derive(Clone, Copy, Default)]
struct Gap {
    /// Wait states on gfx9, and VALU instructions on later targets.
    distance: u32,
    /// Whether a wait for all VALU results serves instead of padding.
    is_dependency: bool,
}

impl Access {
    fn new(inst: &Inst, machine: Machine) -> Self {
        let info = inst.info();
        let counts_states = machine.has(Features::WAIT_STATES);
        let matrix = match inst.opcode {
            Opcode::Matrix(id) => Some(Product {
                op: id.op(),
                modifiers: inst.mods.matrix,
                sources: inst.sources().iter().map(|each| each.reg()).collect(),
            }),
            _ => None,
        };
        let distance = match (inst.opcode, info.unit) {
            (Opcode::Control(Control::Nop), _) if counts_states => {
                1 + (inst.operands[0].imm().unwrap_or(0) & 15) as u32
            }
            (_, Unit::Valu | Unit::Matrix) => 1,
            (_, unit) => u32::from(counts_states && unit != Unit::Pseudo),
        };
        let mut access = Self {
            opcode: inst.opcode,
            unit: info.unit,
            traits: info.traits,
            reads: reads(inst, machine),
            writes: writes(inst, machine),
            matrix,
            is_dpp: inst.mods.dpp.is_some(),
            writes_part: counts_states && cdna::writes_part(inst),
            data: inst.operand(Role::Data).reg(),
            distance,
            padding: 0,
            reach: 0,
        };
        access.reach =
            if counts_states { cdna::reach(&access, machine) } else { rdna::reach(&access, machine) };
        access
    }

    fn is_valu(&self) -> bool {
        matches!(self.unit, Unit::Valu | Unit::Matrix)
    }

    fn touches(&self, regs: &[Reg]) -> bool {
        overlap(&self.reads, regs) || overlap(&self.writes, regs)
    }

    /// The registers of the matrix sources with these positions.
    fn matrix_sources(&self, wanted: impl Fn(matrix::Role) -> bool) -> Regs {
        let Some(Product { op, sources, .. }) = &self.matrix else { return Regs::new() };
        op.sources()
            .iter()
            .zip(sources)
            .filter(|(role, _)| wanted(**role))
            .filter_map(|(_, reg)| *reg)
            .collect()
    }
}

/// The instructions of each block, with the padding that they have so far.
struct History {
    machine: Machine,
    blocks: Vec<Vec<Access>>,
    predecessors: Vec<SmallVec<[usize; 2]>>,
    /// The longest reach in the function.
    window: u32,
}

fn pad(code: &mut Code) {
    let machine = code.machine;
    let accesses = |steps: &Vec<Step>| {
        steps.iter().flat_map(Step::insts).map(|inst| Access::new(inst, machine)).collect()
    };
    let blocks: Vec<Vec<_>> = code.blocks.iter().map(accesses).collect();
    let window = blocks.iter().flatten().map(|access| access.reach).max().unwrap_or(0);
    if window == 0 {
        return;
    }
    let mut predecessors = vec![SmallVec::new(); blocks.len() + 1];
    for (block, successors) in code.successors.iter().enumerate() {
        successors.iter().for_each(|&successor| predecessors[successor].push(block));
    }
    let mut history = History { machine, blocks, predecessors, window };
    let mut done = 0;
    code.rewrite(|block, step, steps| {
        let Some(step) = step else { return done = 0 };
        let count = step.insts().len();
        let padding = history.padding(block, done, count, step.leaves_function());
        for inst in &padding {
            history.blocks[block][done].padding += Access::new(inst, machine).distance;
        }
        done += count;
        steps.extend(padding.into_iter().map(Step::Inst).chain([step]));
    });
}

impl History {
    /// What must precede the `count` instructions from `first` on, which cannot be parted.
    fn padding(&self, block: usize, first: usize, count: usize, leaves_function: bool) -> Vec<Inst> {
        let counts_states = self.machine.has(Features::WAIT_STATES);
        let (mut missing, mut must_wait, mut offset) = (0, false, 0);
        for later in &self.blocks[block][first..first + count] {
            self.look_back(block, first, offset, |earlier, distance| {
                let gap = match (leaves_function, counts_states) {
                    // Whatever comes next, it comes after the jump itself.
                    (true, true) => Gap { distance: earlier.reach - 1, is_dependency: false },
                    (true, false) => rdna::gap_before_unknown(earlier, self.machine),
                    (false, true) => {
                        Gap { distance: cdna::gap(earlier, later, self.machine), is_dependency: false }
                    }
                    (false, false) => rdna::gap(earlier, later, self.machine),
                };
                match gap.is_dependency {
                    true => must_wait |= distance < gap.distance,
                    false => missing = missing.max(gap.distance.saturating_sub(distance)),
                }
            });
            offset += later.distance;
        }
        let nop = |states: u32| Inst::new(Control::Nop, [Operand::Imm((states - 1).into())]);
        let mut padding: Vec<_> = match counts_states {
            true => (0..missing).step_by(8).map(|covered| nop((missing - covered).min(8))).collect(),
            false => (0..missing).map(|_| Inst::new(VInt::Nop, [])).collect(),
        };
        padding.extend(must_wait.then(scalar_writes::wait_for_vector_results));
        padding
    }

    /// Visits each instruction that can still cause a hazard at a point, with its distance from there.
    fn look_back(&self, block: usize, position: usize, distance: u32, mut visit: impl FnMut(&Access, u32)) {
        let mut work: SmallVec<[_; 4]> = smallvec::smallvec![(block, position, distance)];
        let mut entered: SmallVec<[(usize, u32); 8]> = SmallVec::new();
        while let Some((block, position, mut distance)) = work.pop() {
            for earlier in self.blocks[block][..position].iter().rev() {
                if distance >= self.window {
                    break;
                }
                if distance < earlier.reach {
                    visit(earlier, distance);
                }
                distance += earlier.distance + earlier.padding;
            }
            for &from in self.predecessors[block].iter().filter(|_| distance < self.window) {
                if !entered.iter().any(|&(other, nearer)| other == from && nearer <= distance) {
                    entered.push((from, distance));
                    work.push((from, self.blocks[from].len(), distance));
                }
            }
        }
    }
}
