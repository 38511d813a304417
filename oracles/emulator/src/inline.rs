//! Runs an inline-asm body of real instructions, for the IR interpreter.

use wavecheck_isa::{Machine, Module, Opcode, ParseError, Reg, RegFile};

use crate::code::Code;
use crate::ops::Workspace;
use crate::stop::{Fault, Stop, Thread, Unsupported};
use crate::wave::{Extent, Limits, Status, Wave, slot};
use crate::word::Word;

/// The most instructions that one execution of a body may run.
const MAX_STEPS: u64 = 1_000_000;

/// A body whose operands have been replaced by registers.
pub struct Body {
    module: Module,
    code: Code,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Syntax(#[from] ParseError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
}

/// The registers of a wave.
pub struct Registers(Wave);

/// One register in one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dword {
    pub bits: u32,
    pub undefined: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Flat,
    Lds,
    Private,
}

/// The caller's memory. `undefined` holds the undefined bits of each byte, and an error is a message.
pub trait Memory {
    fn load(
        &mut self,
        space: Space,
        lane: usize,
        address: u64,
        bytes: &mut [u8],
        undefined: &mut [u8],
    ) -> Result<(), String>;

    fn store(
        &mut self,
        space: Space,
        lane: usize,
        address: u64,
        bytes: &[u8],
        undefined: &[u8],
    ) -> Result<(), String>;
}

impl Body {
    pub fn load(text: &str, machine: Machine) -> Result<Self, LoadError> {
        let module = wavecheck_isa::parse_body(text, machine)?;
        let code = Code::decode(&module);
        code.unsupported(0..module.insts.len()).map_or(Ok(Self { code, module }), |it| Err(it.into()))
    }

    /// Whether it has a store or an atomic.
    pub fn writes_memory(&self) -> bool {
        self.module.insts.iter().any(|inst| matches!(inst.opcode, Opcode::Store(_) | Opcode::Atomic(_)))
    }

    /// Runs the body to its end. Loads still in flight there count as finished.
    pub fn run(&self, registers: &mut Registers, memory: &mut dyn Memory) -> Result<(), Stop> {
        let (wave, memory) = (&mut registers.0, &mut crate::memory::Memory::hosted(memory));
        let (workspace, mut fuel) = (&mut Workspace::default(), MAX_STEPS);
        wave.allocate(self.code.named);
        wave.pc = 0;
        while !self.code.is_past_end(wave) {
            if fuel == 0 {
                return Err(Stop::Exhausted { line: self.module.insts[wave.pc].line, steps: MAX_STEPS });
            }
            wave.status = Status::Running;
            let outcome = self.code.run(&self.module, wave, memory, workspace, &mut fuel);
            outcome.map_err(|fault| fault.at(&self.module, wave.pc, Thread::default()))?;
            if matches!(wave.status, Status::AtBarrier | Status::Ended) {
                let fault = Fault::unsupported("inline asm that waits at a barrier or ends the wave");
                return Err(fault.at(&self.module, wave.pc - 1, Thread::default()));
            }
        }
        wave.wait(Limits::IDLE, &mut memory.lds);
        Ok(())
    }
}

impl Registers {
    /// A wave with these lanes active and the default MODE, in which all else is undefined.
    pub fn new(machine: Machine, exec: u64) -> Self {
        let sgprs = Extent { sgprs: Reg::FIRST_SPECIAL, ..Extent::default() };
        let mut wave = Wave::new(machine, sgprs, Extent::default(), 0);
        wave.poke(Reg::EXEC, Word::known(exec));
        Self(wave)
    }

    /// Sets a register, as [`Reg`] numbers it. A scalar has no lanes.
    pub fn set(&mut self, file: RegFile, index: u16, lane: usize, value: Dword) {
        let (reg, value) =
            (Reg::new(file, index, 1), Word { bits: value.bits.into(), undefined: value.undefined.into() });
        if reg.is_scalar() {
            return self.0.poke(reg, value);
        }
        if !self.0.has(reg) {
            self.0.allocate(Extent::default().including(reg));
        }
        self.0.vectors[slot(reg)].set(lane, value);
    }

    pub fn get(&self, file: RegFile, index: u16, lane: usize) -> Dword {
        let value = match Reg::new(file, index, 1) {
            reg if reg.is_scalar() => self.0.peek(reg),
            reg if self.0.has(reg) => self.0.vectors[slot(reg)].get(lane),
            _ => Word::UNDEFINED,
        };
        Dword { bits: (value.bits & !value.undefined) as u32, undefined: value.undefined as u32 }
    }

    pub fn exec(&self) -> u64 {
        self.0.exec_bits
    }
}
