//! The form in which a kernel runs.
//!
//! Every IR value is a list of scalars, each in a [`Slot`] of the wave's register file. So vectors
//! and aggregates need no operations of their own, and rearranging one costs nothing at run time.

mod op;

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use wavecheck_ir::FuncId;
use wavecheck_isa::Machine;

pub(crate) use self::op::*;
use crate::Undef;
use crate::coverage::Sites;
use crate::memory::{Contents, LdsVariable, Sharing, address};
use crate::promise::{Contract, Permission, Provenance};
use crate::value::{Scalar, Value};

/// A kernel or another function, and all that it can reach.
pub(crate) struct Code {
    pub machine: Machine,
    pub undef: Undef,
    /// Whether the function is not a kernel, so that one wave calls it.
    pub is_call: bool,
    pub ops: Vec<Op>,
    /// The IR line of each op.
    pub lines: Vec<u32>,
    /// Where each IR instruction ends, in order.
    pub milestones: Vec<Milestone>,
    /// The op at each label.
    pub labels: Vec<u32>,
    /// The kernel, or the caller that stands for one, is first.
    pub functions: Vec<Function>,
    /// The size of the register file.
    pub rows: u32,
    pub constants: Vec<(Slot, Value)>,
    /// The bytes of the kernel-argument segment, or of a thread's call record, that each parameter takes.
    pub parameters: Vec<Range<usize>>,
    /// What the kernel may do through each parameter.
    pub permissions: Vec<Permission>,
    /// The bytes of the hidden arguments that the kernel says it does not need.
    pub absent_hidden_arguments: Vec<Range<usize>>,
    pub contracts: Vec<Contract>,
    pub provenance: Provenance,
    /// The variables in global memory.
    pub statics: Vec<Static>,
    pub lds: Vec<LdsVariable>,
    pub has_dynamic_lds: bool,
    /// Whether the compiled code has dynamic LDS at address 0.
    pub has_lds_at_zero: bool,
    pub volatile_lines: FxHashSet<u32>,
    /// The lines of the probes that keep their inputs.
    pub keeping_lines: FxHashSet<u32>,
    /// The bytes of each thread's outputs that exports and probes can write.
    pub output_bytes: usize,
    pub sites: Sites,
    /// The largest workgroup that the kernel allows, and the only shape if it names one.
    pub max_block_size: u32,
    pub required_block: Option<[u32; 3]>,
    /// The most workgroups that it allows along each axis.
    pub max_grid: [u32; 3],
    /// The workgroups along each axis of a cluster, if it runs in clusters.
    pub cluster: Option<[u32; 3]>,
}

/// A variable in global memory.
#[derive(Default)]
pub(crate) struct Static {
    pub name: String,
    pub contents: Contents,
    pub sharing: Sharing,
}

impl Code {
    pub fn new(machine: Machine, undef: Undef, is_call: bool) -> Self {
        let (ops, lines, milestones, labels, functions) = Default::default();
        let (rows, constants, parameters, statics, lds) = Default::default();
        Self {
            machine,
            undef,
            is_call,
            ops,
            lines,
            milestones,
            labels,
            functions,
            rows,
            constants,
            parameters,
            permissions: Vec::new(),
            absent_hidden_arguments: Vec::new(),
            contracts: Vec::new(),
            provenance: Provenance::default(),
            statics,
            lds,
            has_dynamic_lds: false,
            has_lds_at_zero: false,
            volatile_lines: FxHashSet::default(),
            keeping_lines: FxHashSet::default(),
            output_bytes: 0,
            sites: Sites::default(),
            max_block_size: u32::MAX,
            required_block: None,
            max_grid: [u32::MAX; 3],
            cluster: None,
        }
    }

    /// What the interpreter calls a flat address that the program has computed as an exact integer.
    pub fn own_address(&self, flat: u64) -> u64 {
        flat + if self.has_lds_at_zero { address::shift_into_dynamic_lds(flat) } else { 0 }
    }

    pub fn hidden_argument_offset(&self) -> usize {
        if self.is_call { 0 } else { self.parameters_end() }
    }

    /// The bytes that one thread's arguments take, with the address for its result.
    pub fn call_record_size(&self) -> usize {
        self.parameters_end() + 8
    }

    fn parameters_end(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.end.next_multiple_of(8))
    }
}

/// What a trace says of an IR instruction.
#[derive(Debug)]
pub(crate) struct Milestone {
    /// The op before which its result is ready.
    pub pc: usize,
    pub line: u32,
    /// The first scalar of the result.
    pub result: Option<Slot>,
}

/// A scalar in the register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub row: u32,
    pub ty: Scalar,
}

/// The scalars of an IR value.
pub(crate) type Slots = SmallVec<[Slot; 2]>;

impl Slot {
    pub fn dword(row: u32) -> Self {
        Self { row, ty: Scalar::I32 }
    }

    pub fn rows(self) -> Range<u32> {
        self.row..self.row + self.ty.rows()
    }

    /// The same rows, as a type that takes no more of them.
    pub fn cast(self, ty: Scalar) -> Self {
        Self { ty, ..self }
    }
}

/// A place where lanes wait for each other. Of the lanes of one call, those at the least label run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Label(pub u32);

#[derive(Debug, Default)]
pub(crate) struct Function {
    /// `None` for the caller of a function that is not a kernel.
    pub id: Option<FuncId>,
    pub entry: Label,
    /// The rows that a recursive call must preserve.
    pub rows: Vec<u32>,
    pub signature: Signature,
    pub is_norecurse: bool,
}

/// Equal for a call and a function that agree on how values are passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signature(pub usize);
