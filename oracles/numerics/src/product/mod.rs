//! Runs a matrix instruction over a whole wave.

mod deviation;
mod fast;
mod operand;
mod plain;
mod refusal;
mod undefined;

use std::cell::RefCell;
use std::fmt;

use wavecheck_isa::Machine;
use wavecheck_isa::matrix::{MatrixOp, Modifiers, Role};

use crate::accumulate::{Adder, Factor};
use crate::simd::vectorised;
pub use deviation::Deviation;
use operand::Operand;
pub use refusal::Refusal;

/// One 32-bit register of every lane. A wave32 uses the first half.
pub type Register = [u32; 64];

/// What a product needs of the MODE register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProductMode {
    /// Subnormal f32 inputs count as zero.
    pub flush_f32: bool,
    /// `FP16_OVFL`: a result that overflows is the largest value. Which types obey depends on the target.
    pub saturate: bool,
}

/// Why hardware may give other bits than a product did. The result is still a fixed function of the
/// operands, so two runs on equal operands can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    UnverifiedArithmetic,
    UnequalCopies,
    UnorderedIndices,
}

/// A matrix instruction with its modifiers, ready to run any number of times.
#[derive(Debug)]
pub struct Product {
    op: &'static MatrixOp,
    lanes: usize,
    clamp: bool,
    /// `None` for integers.
    adder: Option<Adder>,
    a: Operand,
    b: Operand,
    c: Operand,
    d: Operand,
    index: Option<Operand>,
    /// The scales of A and of B, if there are any.
    scales: Vec<Scales>,
    /// Those that multiply the same columns of B are together.
    strips: Vec<Strip>,
    /// How many results a strip has.
    strip_width: usize,
    /// For each row of each block, the positions of A's values along K.
    a_rows: Vec<Position>,
    /// The positions of those values' sparse indices.
    index_rows: Vec<Position>,
    /// For the first column of each strip of B, its positions along K.
    b_columns: Vec<Position>,
}

/// An element's place once an operand is unpacked: its slot times the lanes, plus its lane.
type Position = u16;

/// Neighbouring results of one row. They sit in neighbouring lanes, as their columns of B do.
#[derive(Clone, Copy, Debug)]
struct Strip {
    /// Where the row starts in `a_rows`.
    row: usize,
    /// Where the first column starts in `b_columns`.
    column: usize,
    /// The position of the first result.
    result: usize,
}

/// The scales of one matrix.
#[derive(Debug)]
struct Scales {
    operand: Operand,
    /// The positions of [`SCALE_RUN`] values in neighbouring lanes, and of their scales.
    runs: Vec<[Position; 2]>,
}

const SCALE_RUN: usize = 16;

impl Scales {
    /// The position of each value, and of its scale.
    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.runs.iter().flat_map(|run| (0..SCALE_RUN).map(|lane| run.map(|at| usize::from(at) + lane)))
    }
}

/// The most elements that an operand has, and the longest K.
const MAX_ELEMENTS: usize = 4096;
const MAX_K: usize = 128;

/// Buffers that are reused from one product to the next.
#[repr(C, align(64))]
struct Workspace {
    /// The operands' registers, by [`Role`].
    registers: [[Register; 32]; 7],
    /// A, B and C unpacked, for the fast path.
    singles: [fast::Singles; 3],
    /// A and B unpacked, for the plain path.
    factors: [[Factor; MAX_ELEMENTS]; 2],
}

thread_local! {
    static WORKSPACE: RefCell<Box<Workspace>> = RefCell::new(Box::new(Workspace {
        registers: [[[0; 64]; 32]; 7],
        singles: [[0.0; _]; 3],
        factors: [[Factor::default(); MAX_ELEMENTS]; 2],
    }));
}

impl Product {
    pub fn new(op: &'static MatrixOp, machine: Machine, modifiers: &Modifiers) -> Result<Self, Refusal> {
        refusal::check(op, machine, modifiers)?;
        let operand = |role| Operand::new(op, machine, modifiers, role);
        let mut product = Self {
            op,
            lanes: machine.lanes() as usize,
            clamp: modifiers.clamp,
            adder: Adder::of(op, modifiers),
            a: operand(Role::A),
            b: operand(Role::B),
            c: operand(Role::C),
            d: operand(Role::D),
            index: op.sparse.then(|| operand(Role::Index)),
            scales: Vec::new(),
            strips: Vec::new(),
            strip_width: op.shape.n.min(16) as usize,
            a_rows: Vec::new(),
            index_rows: Vec::new(),
            b_columns: Vec::new(),
        };
        (0..op.shape.blocks).for_each(|block| product.plan_block(block));
        product.strips.sort_by_key(|strip| strip.column);
        if let Some(size) = op.scale_block {
            product.plan_scales(size, operand(Role::ScaleA), operand(Role::ScaleB));
        }
        Ok(product)
    }

    /// Computes D.
    ///
    /// `read` fills in a register of an operand, given its role and its number within the operand;
    /// a sparse instruction's C is its destination. Then `write` is given each register of D.
    pub fn run(
        &self,
        mode: ProductMode,
        read: impl FnMut(Role, usize, &mut Register),
        write: impl FnMut(usize, &Register),
    ) -> Option<Caveat> {
        self.with_operands(read, write, |space| {
            let is_verified = self.run_fast(mode, space).unwrap_or_else(|| self.run_plain(mode, space));
            self.misuse(space).or((!is_verified).then_some(Caveat::UnverifiedArithmetic))
        })
    }

    /// Like [`Self::run`], but on masks of undefined bits: gives the bits of D that depend on any.
    pub fn undefined(
        &self,
        read: impl FnMut(Role, usize, &mut Register),
        write: impl FnMut(usize, &Register),
    ) {
        self.with_operands(read, write, |space| self.spread_undefined(space));
    }

    /// The bits of each register of D that the instruction writes. The others come out as 0.
    pub fn written_bits(&self) -> u32 {
        if self.op.writes_half_registers() { 0xffff << self.d.layout.first_bit } else { u32::MAX }
    }

    fn with_operands<R>(
        &self,
        mut read: impl FnMut(Role, usize, &mut Register),
        mut write: impl FnMut(usize, &Register),
        compute: impl FnOnce(&mut Workspace) -> R,
    ) -> R {
        let scales = self.scales.iter().map(|scales| &scales.operand);
        let sources = [&self.a, &self.b, &self.c].into_iter().chain(&self.index).chain(scales);
        // Wide moves copy a register in less time than a call to `memcpy` takes.
        WORKSPACE.with_borrow_mut(|space| {
            vectorised(
                #[inline(always)]
                || {
                    for operand in sources {
                        for i in 0..operand.registers {
                            read(operand.role, i, &mut space.registers[operand.role as usize][i]);
                        }
                    }
                    space.registers[Role::D as usize][..self.d.registers].fill([0; 64]);
                    let outcome = compute(space);
                    for (i, register) in self.d.of(&space.registers).iter().enumerate() {
                        write(i, register);
                    }
                    outcome
                },
            )
        })
    }

    /// Lists a block's strips. Where A and B are repeated, a result is computed from the copies in
    /// its own 16 lanes.
    fn plan_block(&mut self, block: u32) {
        let (shape, copies) = (self.op.shape, self.a.layout.copies);
        let first_column = self.b_columns.len();
        let columns = (0..shape.n).step_by(self.strip_width);
        for (column, copy) in columns.clone().flat_map(|column| (0..copies).map(move |copy| (column, copy))) {
            self.b_columns
                .extend((0..shape.k).map(|k| self.b.position(block, k, column) + 16 * copy as Position));
        }
        for row in 0..shape.m {
            let (start, copy, stored) = (self.a_rows.len(), row % copies, 0..self.op.stored_k());
            self.a_rows
                .extend(stored.clone().map(|k| self.a.position(block, row, k) + 16 * copy as Position));
            if let Some(index) = &self.index {
                self.index_rows.extend(stored.map(|k| index.position(block, row, k)));
            }
            self.strips.extend(columns.clone().zip(copy..).map(|(column, nth)| Strip {
                row: start,
                column: first_column + (nth * shape.k) as usize,
                result: self.d.position(block, row, column).into(),
            }));
        }
    }

    fn plan_scales(&mut self, size: u32, of_a: Operand, of_b: Operand) {
        let (shape, a, b) = (self.op.shape, &self.a, &self.b);
        let runs = |across| (0..across).step_by(SCALE_RUN).flat_map(|i| (0..shape.k).map(move |k| (i, k)));
        let in_a = runs(shape.m).map(|(i, k)| [a.position(0, i, k), of_a.position(0, i, k / size)]).collect();
        let in_b = runs(shape.n).map(|(j, k)| [b.position(0, k, j), of_b.position(0, k / size, j)]).collect();
        self.scales = vec![Scales { operand: of_a, runs: in_a }, Scales { operand: of_b, runs: in_b }];
    }

    /// The positions of a strip's values of A, and of the values of B's first column that they
    /// multiply. `selected` is room for the latter.
    #[inline(always)]
    fn factors_of<'a>(
        &'a self,
        strip: Strip,
        registers: &[[Register; 32]],
        selected: &'a mut [Position; MAX_K],
    ) -> (&'a [Position], &'a [Position]) {
        let stored = self.op.stored_k() as usize;
        let (row, column) = (&self.a_rows[strip.row..][..stored], &self.b_columns[strip.column..]);
        let Some(index) = &self.index else { return (row, &column[..stored]) };
        for (k, &at) in self.index_rows[strip.row..][..stored].iter().enumerate() {
            selected[k] = column[k / 2 * 4 + index.field(registers, at.into()) as usize];
        }
        (row, &selected[..stored])
    }

    /// Finds operands that break the instruction's rules.
    fn misuse(&self, space: &Workspace) -> Option<Caveat> {
        if let Some(index) = &self.index {
            let value = |at: Position| index.field(&space.registers, at.into());
            let is_ordered = self.index_rows.chunks(2).all(|pair| value(pair[0]) < value(pair[1]));
            return (!is_ordered).then_some(Caveat::UnorderedIndices);
        }
        let mut inputs = self.a.of(&space.registers).iter().chain(self.b.of(&space.registers));
        let differs = |register: &Register| register[16..self.lanes] != register[..self.lanes - 16];
        (self.a.layout.copies > 1 && inputs.any(differs)).then_some(Caveat::UnequalCopies)
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnverifiedArithmetic => {
                "its inputs are inexact, and how this target rounds them is unverified"
            }
            Self::UnequalCopies => "the copies of A or B in each 16 lanes are not equal",
            Self::UnorderedIndices => "a pair of its sparse indices is not in rising order",
        })
    }
}

#[cfg(test)]
mod tests;
