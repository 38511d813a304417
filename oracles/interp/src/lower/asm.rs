//! Inline asm: what its constraints demand, and the bodies that are only comments.

use wavecheck_ir::{self as ir, CallingConv, InlineAsm, InstId, Place, RegFile, Role, TypeId};
use wavecheck_isa::budget::{CURRENT_LLVM, FunctionKind, Request, llvm_ceilings};
use wavecheck_isa::probe::Probe;
use wavecheck_isa::{Opcode, VCvt};

use super::emit::total_bits;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, ProbeCall};
use crate::format::Format;
use crate::scalar::float;
use crate::stop::Cause;
use crate::value::{Scalar, Value};

/// The SGPR that holds a callable function's stack pointer.
const STACK_POINTER: u32 = 32;

/// An output or an input of an asm call.
pub(super) struct Operand<'a> {
    pub role: Role,
    /// For a tied input, its output's.
    pub place: &'a Place,
    pub tied_to: Option<usize>,
    pub ty: TypeId,
    /// Empty for an output.
    pub value: &'a [crate::code::Slot],
}

impl Operand<'_> {
    pub fn is_output(&self) -> bool {
        self.role != Role::Input
    }

    fn is_scalar(&self) -> bool {
        match self.place {
            Place::File(file) | Place::Physical(ir::RegRange { file, .. }) => *file == RegFile::Sgpr,
            Place::Named(_) => true,
            _ => false,
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn inline_asm(&mut self, id: InstId, asm: &InlineAsm, args: &[Slots]) -> Lowered<Slots> {
        let operands = self.asm_operands(id, asm, args)?;
        for input in operands.iter().filter(|operand| operand.is_scalar()) {
            self.require_uniform(input.value, "an asm operand in an SGPR is divergent");
        }
        if asm.constraints.clobbers().any(|place| self.is_reserved(place)) {
            let message = "inline asm clobbers a register that the function's budget reserves".into();
            self.broken_promise.get_or_insert(Cause { line: self.line, message });
        }
        let outputs = match Probe::parse(&asm.text).or_else(unsupported)? {
            Some(probe) => self.probe(probe, &operands)?,
            None if asm.is_comment() => return self.pass_ties(&operands),
            None => match self.bfloat_pair(asm, &operands) {
                Some(pair) => vec![pair],
                None => self.asm_body(asm, &operands)?,
            },
        };
        let mut result = Slots::new();
        for (dwords, output) in outputs.iter().zip(&operands) {
            result.extend(self.reinterpret(dwords, output.ty)?);
        }
        Ok(result)
    }

    /// Libraries round pairs of floats to `bfloat` in asm. The emulator would lose the bounds of approximate
    /// inputs, so that one body is taken as two `fptrunc`s, for which LLVM selects the same instruction.
    fn bfloat_pair(&mut self, asm: &InlineAsm, operands: &[Operand]) -> Option<Slots> {
        let [result, low, high] = operands else { return None };
        let (&[low], &[high]) = (low.value, high.value) else { return None };
        let is_that_body = asm.text.trim() == "v_cvt_pk_bf16_f32 $0, $1, $2"
            && Opcode::from(VCvt::CvtPkBf16F32).exists_on(self.code.machine.target)
            && operands.iter().all(|it| *it.place == Place::File(RegFile::Vgpr) && it.tied_to.is_none())
            && self.module.types.bits(result.ty) == 32
            && [low.ty, high.ty] == [Scalar::Float(Format::Single); 2];
        let flags = is_that_body.then(|| self.float_flags(ir::Flags::empty()))?;
        let halves =
            [low, high].map(|it| self.compute(float::CONVERT, flags, Scalar::Float(Format::BFloat), &[it]));
        Some(self.dwords(&halves))
    }

    fn asm_operands<'a>(
        &self,
        id: InstId,
        asm: &'a InlineAsm,
        args: &'a [Slots],
    ) -> Lowered<Vec<Operand<'a>>> {
        let (constraints, mut args) = (&asm.constraints.0, args.iter());
        let types = self.module.asm_operand_types(self.scope.function, id);
        let operand = |(constraint, ty): (&'a ir::Constraint, TypeId)| {
            let tied_to =
                if let Place::Tied(output) = constraint.place { Some(output as usize) } else { None };
            let place = tied_to
                .and_then(|output| constraints.get(output))
                .map_or(&constraint.place, |tie| &tie.place);
            let value =
                if constraint.role == Role::Input { args.next().map_or(&[][..], |arg| arg) } else { &[] };
            if constraint.indirect {
                return unsupported("an indirect asm operand");
            } else if self.module.types.int_bits(ty) == Some(1) && !matches!(place, Place::Immediate(_)) {
                return unsupported("an asm operand of type `i1`");
            }
            Ok(Operand { role: constraint.role, place, tied_to, ty, value })
        };
        constraints.iter().zip(types).map(operand).collect()
    }

    fn is_reserved(&self, place: &Place) -> bool {
        let Place::Physical(range) = place else { return false };
        let (function, machine) = (self.scope.function, self.code.machine);
        let request = budget_request(function);
        let ceilings = llvm_ceilings(machine, CURRENT_LLVM, &request);
        let ceiling = match range.file {
            RegFile::Sgpr
                if request.kind == FunctionKind::Callable && range.indices().contains(&STACK_POINTER) =>
            {
                0
            }
            RegFile::Sgpr => ceilings.sgprs,
            RegFile::Vgpr => ceilings.vgprs,
            RegFile::Agpr => ceilings.agprs,
        };
        range.indices().end > ceiling.into()
    }

    /// In a body that is a comment, tied outputs keep their inputs and the others are undefined.
    fn pass_ties(&mut self, operands: &[Operand]) -> Lowered<Slots> {
        let mut result = Slots::new();
        for (index, output) in operands.iter().enumerate().filter(|(_, operand)| operand.is_output()) {
            result.extend(match operands.iter().find(|input| input.tied_to == Some(index)) {
                Some(input) if input.ty == output.ty => input.value.into(),
                Some(input) => {
                    let mut bits: Slots = input.value.iter().map(|&slot| self.register_bits(slot)).collect();
                    let missing =
                        (self.module.types.bits(output.ty) as u32).saturating_sub(total_bits(&bits));
                    bits.extend((0..missing.div_ceil(32)).map(|_| self.constant(Scalar::I32, Value::UNDEF)));
                    self.reinterpret(&bits, output.ty)?
                }
                None => self.filled(output.ty, Value::UNDEF)?,
            });
        }
        Ok(result)
    }

    /// Returns the dwords of each output.
    fn probe(&mut self, probe: Probe, operands: &[Operand]) -> Lowered<Vec<Slots>> {
        let shapes = operands.iter().map(|operand| (operand.is_output(), self.module.types.bits(operand.ty)));
        if !shapes.eq(probe.operands.iter().map(|operand| (operand.role.is_output(), operand.bits.into()))) {
            return unsupported("a probe that does not match its constraints");
        }
        for (index, _, start) in probe.kept() {
            self.code.keeping_lines.insert(self.line);
            let leaves = self.leaves(operands[index].ty)?;
            let offsets = leaves.iter().map(|&(_, bits)| start + bits as usize / 8);
            let bits = Vec::from_iter(operands[index].value.iter().map(|&slot| self.register_bits(slot)));
            self.output(offsets.zip(bits))?;
        }
        let dwords: Vec<_> = operands.iter().map(|operand| self.operand_dwords(operand, false)).collect();
        let outputs = dwords[..operands.iter().filter(|operand| operand.is_output()).count()].to_vec();
        self.emit(Op::Probe(Box::new(ProbeCall { probe, operands: dwords })));
        Ok(outputs)
    }

    /// An input's dwords, or fresh ones for an output. Pointers are open, unless the interpreter's own
    /// addresses are wanted.
    pub(super) fn operand_dwords(&mut self, operand: &Operand, own_addresses: bool) -> Slots {
        if operand.is_output() {
            return (0..self.module.types.bits(operand.ty).div_ceil(32))
                .map(|_| self.fresh(Scalar::I32))
                .collect();
        }
        let bits = |&slot| if own_addresses { slot } else { self.register_bits(slot) };
        let bits: Slots = operand.value.iter().map(bits).collect();
        self.dwords(&bits)
    }
}

fn budget_request(function: &ir::Function) -> Request {
    let attributes = &function.attrs;
    let number = |key| attributes.int(key).and_then(|number| number.try_into().ok());
    let sizes = attributes.int_pair("amdgpu-flat-work-group-size");
    Request {
        kind: match function.calling_conv {
            CallingConv::AmdgpuKernel | CallingConv::SpirKernel => FunctionKind::Kernel,
            _ => FunctionKind::Callable,
        },
        waves_per_eu: attributes.int_pair("amdgpu-waves-per-eu"),
        flat_work_group_size: sizes.and_then(|(least, most)| Some((least, most?))),
        agpr_alloc: attributes.int_pair("amdgpu-agpr-alloc"),
        no_agpr: attributes.has("amdgpu-no-agpr"),
        num_vgpr: number("amdgpu-num-vgpr"),
        num_sgpr: number("amdgpu-num-sgpr"),
    }
}
