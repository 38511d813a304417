//! The state of a case under construction, and the loop that turns bytes into statements.

use arbitrary::Unstructured;
use wavecheck_case::Promise;
use wavecheck_ir::Module;
use wavecheck_isa::Target;

use crate::buffers::Buffers;
use crate::builder::{Builder, Spread, Ty, Value};
use crate::dice::Dice;
use crate::families::{self, CallGraph, Cell, Held, Row};
use crate::plan::Plan;
use crate::pool::Pool;
use crate::registers::Attributes;
use crate::{Feature, Features};

/// The bytes of one statement: its family, its row and its dice.
pub const STATEMENT_BYTES: usize = 2 + Dice::BYTES;
/// A case ends at this many statements or values, whatever bytes are left.
const MAX_STATEMENTS: u32 = 256;
const MAX_VALUES: u32 = 2000;
/// How deep statements nest, counting through calls.
const MAX_NESTING: u32 = 4;

pub struct Generator<'a, 'bytes> {
    bytes: &'a mut Unstructured<'bytes>,
    pub plan: &'a Plan,
    pub ir: Builder,
    /// The current statement's dice.
    pub dice: Dice,
    /// The most that the current statement's operands may vary between threads.
    pub spread: Spread,
    /// Where the current statement's latest operand came from.
    pub last_operand: Option<Value>,
    pub frame: Frame,
    pub calls: CallGraph,
    /// Bytes of each thread's part of the output buffer handed out so far.
    pub output_bytes: u32,
    /// The same for the part that nothing reads.
    pub sink_bytes: u32,
    pub lds_bytes: u32,
    /// The variable that stands for the launch's dynamic LDS, once there is one.
    pub dynamic_lds: Option<Value>,
    pub features: Features,
    pub promise: Promise,
    statements: u32,
    nesting: u32,
}

/// The state of the function being written.
pub struct Frame {
    /// Whether it is the kernel or the shader.
    pub is_entry: bool,
    pub attributes: Attributes,
    pub results: Vec<Ty>,
    pub buffers: Buffers,
    pub pool: Pool,
    /// Memory of this thread's own that is in scope.
    pub cells: Vec<Cell>,
    /// The SGPR outputs of asm statements, whether or not they are still in scope.
    pub scalar_outputs: Vec<Value>,
    /// Values that are being kept live for the pressure they exert.
    pub held: Vec<Held>,
    /// How many more times this call may recurse, in a function that may.
    pub recursion_fuel: Option<Value>,
    pub flow: Flow,
    /// The spread of the branches on which some threads have already returned.
    pub returned: Spread,
    /// An estimate of the statements that one call executes.
    pub work: u32,
    /// For each vector file, where the last pin ended.
    pub next_pin: [u32; 2],
}

/// Which threads execute the current point, and how often.
#[derive(Clone, Copy)]
pub struct Flow {
    /// The widest spread among the branches that lead here.
    pub control: Spread,
    pub convergence: Convergence,
    /// The most times that a thread comes here.
    pub repeats: u32,
    /// Whether a loop of this function holds the point.
    pub in_loop: bool,
    /// Whether threads may return here, or other statements count on their coming.
    pub may_return: bool,
}

/// How much the IR says about which lanes run together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Convergence {
    /// Exactly which, so a result may depend on it.
    Exact,
    /// Enough for a uniform value to be uniform, though a compiler may regroup the lanes.
    Loose,
    /// Nothing: this is an irreducible loop.
    Unknown,
}

impl Frame {
    /// A function that returns nothing, is no entry point, and has no buffers yet.
    pub fn new(attributes: Attributes, flow: Flow) -> Self {
        Self {
            is_entry: false,
            attributes,
            results: Vec::new(),
            buffers: Buffers::default(),
            pool: Pool::default(),
            cells: Vec::new(),
            scalar_outputs: Vec::new(),
            held: Vec::new(),
            recursion_fuel: None,
            flow,
            returned: Spread::Group,
            work: 0,
            next_pin: [0; 2],
        }
    }
}

impl<'a, 'bytes> Generator<'a, 'bytes> {
    pub fn new(bytes: &'a mut Unstructured<'bytes>, plan: &'a Plan, module: Module, frame: Frame) -> Self {
        Self {
            dice: Dice::take(bytes),
            bytes,
            plan,
            ir: Builder::new(module),
            spread: Spread::Lane,
            last_operand: None,
            frame,
            calls: CallGraph::default(),
            output_bytes: 0,
            sink_bytes: 0,
            lds_bytes: 0,
            dynamic_lds: None,
            features: Features::default(),
            promise: Promise::Compiles,
            statements: 0,
            nesting: 0,
        }
    }

    /// Writes statements until the bytes run out.
    pub fn all_statements(&mut self) {
        self.statements(MAX_STATEMENTS..=MAX_STATEMENTS);
    }

    /// Writes a number of statements in this range, or as many as there are bytes for.
    pub fn statements(&mut self, count: std::ops::RangeInclusive<u32>) {
        for _ in 0..self.dice.range(count) {
            if self.is_exhausted() {
                return;
            }
            self.statement();
        }
    }

    fn statement(&mut self) {
        let choice = self.bytes.arbitrary().unwrap_or_default();
        let outer_dice = std::mem::replace(&mut self.dice, Dice::take(self.bytes));
        let is_uniform = self.dice.percent(self.plan.uniform_percent);
        self.last_operand = None;
        self.statements += 1;
        self.nesting += 1;
        self.frame.work += self.frame.flow.repeats;
        self.with_spread(if is_uniform { Spread::Wave } else { Spread::Lane }, |g| {
            g.emit(families::choose(g, choice))
        });
        self.nesting -= 1;
        self.dice = outer_dice;
    }

    pub fn emit(&mut self, row: &Row) {
        self.note(row.feature);
        (row.emit)(self);
    }

    fn is_exhausted(&self) -> bool {
        self.bytes.is_empty() || self.statements == MAX_STATEMENTS || self.ir.size() >= MAX_VALUES
    }

    /// Whether the current statement may hold others.
    pub fn can_nest(&self) -> bool {
        self.nesting <= MAX_NESTING
    }

    /// Runs `emit` with another limit on the spread of its operands.
    pub fn with_spread<T>(&mut self, spread: Spread, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.spread, spread);
        let result = emit(self);
        self.spread = outer;
        result
    }

    pub fn note(&mut self, feature: Feature) {
        self.features.insert(feature);
    }

    pub fn note_if(&mut self, condition: bool, feature: Feature) {
        if condition {
            self.note(feature);
        }
    }

    pub fn target(&self) -> Target {
        self.plan.machine.target
    }

    /// The flow at the current point, allowing for threads that have returned.
    pub fn flow(&self) -> Flow {
        let Frame { mut flow, returned, .. } = self.frame;
        flow.control = flow.control.max(returned);
        if returned == Spread::Lane {
            flow.convergence = flow.convergence.max(Convergence::Loose);
        }
        flow
    }

    /// Whether every lane of the wave is active.
    pub fn has_all_lanes(&self) -> bool {
        self.flow().control <= Spread::Wave && self.allows_convergent() && self.plan.has_full_waves()
    }

    /// Whether an operation may rely on uniform values being uniform.
    pub fn allows_convergent(&self) -> bool {
        self.flow().convergence <= Convergence::Loose
    }
}
