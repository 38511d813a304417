//! What the tests of pins ask of a compiled kernel.

use wavecheck_codegen::{Options, Output, PinMode};
use wavecheck_isa::{self as isa, Machine, Opcode, Reg, Space, VInt};
use wavecheck_launch::Launch;

use crate::support;

/// A kernel with two nested loops of two rounds each, and holes for their bodies.
pub const TWO_LOOPS: &str = "
define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
ENTRY
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%i.next, %next]
OUTER
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%j.next, %inner]
INNER
  %j.next = add i32 %j, 1
  %j.more = icmp ult i32 %j.next, 2
  br i1 %j.more, label %inner, label %next
next:
  %i.next = add i32 %i, 1
  %i.more = icmp ult i32 %i.next, 2
  br i1 %i.more, label %outer, label %exit
exit:
EXIT
  ret void
}";

pub struct Pinned {
    ir: wavecheck_ir::Module,
    pub output: Output,
    pub code: isa::Module,
}

impl Pinned {
    pub fn compile(ir: &str, machine: Machine, pins: PinMode) -> Self {
        let ir = wavecheck_ir::parse(ir).unwrap();
        let output = wavecheck_codegen::compile(&ir, &Options { pins, ..Options::new(machine) }).unwrap();
        let code = isa::parse(&output.assembly, None).unwrap();
        Self { ir, output, code }
    }

    /// The registers of each honoured pin.
    pub fn honoured(&self) -> Vec<Reg> {
        self.output.pins.iter().filter_map(|pin| pin.fate.reg()).collect()
    }

    /// The lines that copy, spill or reload a vector register.
    pub fn copies(&self) -> Vec<&str> {
        self.copies_among(&self.code.insts)
    }

    pub fn copies_in_loops(&self) -> Vec<&str> {
        let loops = (0..self.code.insts.len()).filter_map(|end| Some(self.code.branch_target(end)?..end));
        let loops: Vec<_> = loops.filter(|body| !body.is_empty()).collect();
        assert!(!loops.is_empty());
        loops.into_iter().flat_map(|body| self.copies_among(&self.code.insts[body])).collect()
    }

    fn copies_among(&self, insts: &[isa::Inst]) -> Vec<&str> {
        let moves = [
            VInt::MovB32,
            VInt::MovB64,
            VInt::SwapB32,
            VInt::AccvgprRead,
            VInt::AccvgprWrite,
            VInt::AccvgprMov,
        ];
        let is_copy = |inst: &&isa::Inst| match inst.opcode {
            Opcode::VInt(opcode) => {
                moves.contains(&opcode) && inst.operands[1].reg().is_some_and(Reg::is_vector)
            }
            opcode => matches!(opcode.space(), Some(Space::Scratch | Space::Buffer)),
        };
        let lines: Vec<&str> = self.output.assembly.lines().collect();
        insts.iter().filter(is_copy).map(|inst| lines[inst.line as usize - 1]).collect()
    }

    /// The results are the same, and so is each pinned value and what its registers hold.
    pub fn assert_agrees_with_the_interpreter(&self, launch: &Launch) {
        let kernel = self.ir.function_named(&launch.kernel).unwrap();
        let reference = wavecheck_interp::Program::load(&self.ir, kernel, self.code.machine).unwrap();
        let expected = reference.run(launch, &Default::default()).unwrap().expected;
        let observed = wavecheck_emulator::Program::load(&self.code).run(launch, &Default::default());
        let observed = observed.unwrap_or_else(|stop| panic!("{stop:?}\n{}", self.output.assembly));
        assert!(expected.buffers.iter().all(|buffer| buffer.open.iter().all(|&bits| bits == 0)));
        assert_eq!(expected.mismatches(&observed).first(), None, "{}", self.output.assembly);
        assert_eq!(expected.pins.misplacement(&observed.pins), None, "{}", self.output.assembly);
    }

    pub fn assert_assembles(&self) {
        support::assert_assembles(&self.output.assembly, self.code.machine, support::HSA);
    }
}
