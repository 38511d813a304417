//! Turns each instruction, once, into a step that is quick to run.

mod barrier;
mod control;
mod direct;
mod export;
mod lanes;
mod memory;
mod operands;
mod probe;
mod scalar;
mod vector;
mod whole;

use wavecheck_findings::Rule;
use wavecheck_isa::{Accepts, Encoding, Inst, Machine, Module, Opcode, OpcodeInfo};

pub(crate) use control::{Branch, Jump};
pub(crate) use direct::Direct;
pub(crate) use memory::stack_resource;
pub(crate) use scalar::ScalarOp;
pub(crate) use vector::{VectorOp, Workspace};

use crate::memory::Memory;
use crate::stop::{Fault, Try};
use crate::wave::{Limits, Wave};

/// A decoded instruction. The common kinds have variants of their own, so that they are inlined.
#[repr(u8)]
pub(crate) enum Step {
    Nop,
    Direct(Direct),
    Vector(Box<VectorOp>),
    Scalar(Box<ScalarOp>),
    Branch(Branch),
    Jump(Jump),
    Wait(Limits),
    Other(Operation),
}

pub(crate) type Operation = Box<dyn Fn(&mut Wave, &mut Memory) -> Try + Send + Sync>;

/// Why an instruction cannot be run.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The emulator lacks it, for this reason.
    Unsupported(String),
    /// No assembler would take it.
    Invalid(Rule, String),
}

type Decoded<T = Step> = Result<T, Refusal>;

fn unsupported<T>(reason: &str) -> Decoded<T> {
    Err(Refusal::Unsupported(reason.into()))
}

fn operation(run: impl Fn(&mut Wave, &mut Memory) -> Try + Send + Sync + 'static) -> Decoded {
    Ok(Step::Other(Box::new(run)))
}

/// Decodes an instruction, or says why it is unsupported.
pub(crate) fn decode(module: &Module, index: usize) -> Result<Step, String> {
    or_invalid(Decoder::new(module, index).step())
}

/// Invalid code is a finding once it runs.
fn or_invalid(decoded: Decoded) -> Result<Step, String> {
    match decoded {
        Ok(step) => Ok(step),
        Err(Refusal::Unsupported(reason)) => Err(reason),
        Err(Refusal::Invalid(rule, why)) => {
            Ok(Step::Other(Box::new(move |_, _| Err(Fault::breaking(rule, &why)))))
        }
    }
}

/// One instruction in its module.
#[derive(Clone, Copy)]
struct Decoder<'a> {
    module: &'a Module,
    machine: Machine,
    index: usize,
    inst: &'a Inst,
    info: &'static OpcodeInfo,
}

impl<'a> Decoder<'a> {
    fn new(module: &'a Module, index: usize) -> Self {
        let inst = &module.insts[index];
        Self { module, machine: module.machine, index, inst, info: inst.info() }
    }

    fn step(&self) -> Decoded {
        match self.inst.opcode {
            Opcode::Probe => return self.probe(),
            Opcode::PinMark => return self.pin_mark(),
            _ => self.check_register_files()?,
        }
        match self.inst.opcode {
            // The first half of the pair runs both.
            _ if self.inst.mods.encoding == Encoding::DualY => Ok(Step::Nop),
            Opcode::Salu(_) | Opcode::SCmp(_) | Opcode::SCmpk(_) => self.scalar_alu(),
            Opcode::Control(op) => self.control(op),
            Opcode::VLane(op) => self.lane_operation(op),
            Opcode::Load(transfer) => self.load(transfer),
            Opcode::Store(transfer) => self.store(transfer),
            Opcode::Atomic(atomic) => self.atomic(atomic),
            Opcode::LdsPair(pair) => self.lds_pair(pair),
            Opcode::LdsCopy(copy, width) => self.lds_copy(copy, width),
            Opcode::Mem(op) => self.irregular_memory(op),
            Opcode::VFloat(_) if self.info.operands[0].accepts == Accepts::SGPR => self.pseudo_scalar(),
            _ => self.direct().map_or_else(|| self.vector_alu(), |direct| Ok(Step::Direct(direct))),
        }
    }
}
