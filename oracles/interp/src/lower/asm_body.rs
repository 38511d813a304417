//! Inline asm of real instructions, which the emulator runs in registers chosen here.

use wavecheck_emulator::inline::Body;
use wavecheck_ir::{self as ir, InlineAsm, Place, Role};
use wavecheck_isa::{Access, Implicit, Inst, Reg, RegFile, Space, parse_body};

use super::asm::Operand;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{AsmCall, Op};
use crate::value::{ones, signed};

impl Lowerer<'_> {
    /// Returns the dwords of each output.
    pub(super) fn asm_body(&mut self, asm: &InlineAsm, operands: &[Operand]) -> Lowered<Vec<Slots>> {
        let machine = self.code.machine;
        let clobbers: Vec<_> = asm.constraints.clobbers().filter_map(physical).collect();
        let registers = self.choose_registers(operands, &clobbers)?;
        let text = asm.expand(0, |index, modifier| match registers.get(index)? {
            Some(register) => Some(register.to_string()),
            None => self.spell_immediate(&operands[index], modifier),
        });
        let text = text.or_else(unsupported)?;
        let refuse =
            |error: &dyn std::fmt::Display| super::Unsupported(Some(format!("inline asm ({error})")));
        let insts = parse_body(&text, machine).map_err(|error| refuse(&error))?.insts;
        let body = Body::load(&text, machine).map_err(|error| refuse(&error))?;
        if let Some(misuse) = find_misuse(&insts, operands, &registers, &clobbers) {
            self.emit(Op::Guess(misuse));
        }

        let returns_pointer =
            operands.iter().any(|o| o.is_output() && self.module.types.addr_space(o.ty).is_some());
        let own_addresses = returns_pointer || insts.iter().any(|inst| inst.opcode.space().is_some());
        let (mut call, mut outputs) =
            (AsmCall { body, inputs: Vec::new(), outputs: Vec::new(), addresses: Vec::new() }, Vec::new());
        for (operand, register) in operands.iter().zip(registers) {
            let Some(register) = register else { continue };
            let dwords = self.operand_dwords(operand, own_addresses);
            let parts = register.parts().zip(dwords.iter().copied());
            if operand.is_output() {
                call.outputs.extend(parts);
                outputs.push(dwords);
            } else {
                let bits = self.module.types.bits(operand.ty) as u32;
                let masks = (0..bits).step_by(32).map(|start| ones((bits - start).min(32)) as u32);
                call.inputs.extend(parts.zip(masks).map(|((part, dword), mask)| (part, dword, mask)));
            }
        }
        call.addresses.extend(
            call.inputs.iter().filter_map(|&(input, ..)| Some((input, follow_lds_address(&insts, input)?))),
        );
        self.emit(Op::Fence);
        self.emit(Op::Asm(Box::new(call)));
        Ok(outputs)
    }

    /// Gives each operand registers of its own, but for ties. An immediate has none.
    fn choose_registers(&self, operands: &[Operand], clobbers: &[Reg]) -> Lowered<Vec<Option<Reg>>> {
        let target = self.code.machine.target;
        let mut taken: Vec<_> = operands.iter().filter_map(|operand| physical(operand.place)).collect();
        taken.extend(clobbers);
        let mut chosen: Vec<Option<Reg>> = Vec::new();
        for operand in operands {
            let dwords = self.module.types.bits(operand.ty).div_ceil(32);
            let file = match (operand.tied_to, operand.place) {
                _ if !(1..=Reg::MAX_DWORDS.into()).contains(&dwords) => {
                    return unsupported("an asm operand of this size");
                }
                (Some(output), _) => {
                    chosen.push(chosen.get(output).copied().flatten());
                    continue;
                }
                (_, Place::Immediate(_)) if !operand.is_output() => {
                    chosen.push(None);
                    continue;
                }
                (_, Place::File(file)) => isa_file(*file),
                (_, Place::VgprOrAgpr) => RegFile::Vgpr,
                (_, place) => match physical(place).filter(|register| u64::from(register.dwords) == dwords) {
                    Some(register) => {
                        chosen.push(Some(register));
                        continue;
                    }
                    None => return unsupported(format!("the asm constraint `{place}` on this type")),
                },
            };
            let starts = (0..target.addressable(file).min(256))
                .step_by(target.tuple_alignment(file, dwords as u8).into());
            let mut tuples = starts.map(|start| Reg::new(file, start, dwords as u8));
            let Some(free) = tuples.find(|&tuple| !taken.iter().any(|other| other.overlaps(tuple))) else {
                return unsupported("inline asm whose operands must share registers");
            };
            taken.push(free);
            chosen.push(Some(free));
        }
        Ok(chosen)
    }

    /// As LLVM prints it: in decimal if it is an inline constant, and else its bits in hexadecimal.
    fn spell_immediate(&self, operand: &Operand, modifier: Option<char>) -> Option<String> {
        let &[slot] = operand.value else { return None };
        let bits = self.known_bits(slot)?;
        let number = if slot.ty.bits() == 1 { bits as i128 } else { signed(bits, slot.ty.bits()) };
        Some(match modifier {
            Some('n') => number.wrapping_neg().to_string(),
            Some('c') => number.to_string(),
            _ if (-16..=64).contains(&number) => number.to_string(),
            _ if slot.ty.format().is_some() => format!("{bits:#x}"),
            _ => format!("{:#x}", number as u64),
        })
    }
}

/// If a body uses an input, and what it computes from it, to address LDS and for no other access: the
/// registers that may hold such values at its end.
///
/// The interpreter's own address can then stand in for the compiled code's, since both lead to the same bytes.
fn follow_lds_address(insts: &[Inst], input: Reg) -> Option<Vec<Reg>> {
    let (mut derived, mut is_used) = (vec![input], false);
    for inst in insts {
        let accesses = || inst.specs().filter_map(|(operand, spec)| Some((operand.reg()?, spec.access)));
        let reads = accesses().filter(|&(_, access)| access != Access::Write);
        let reads = Vec::from_iter(reads.map(|(read, _)| derived.iter().any(|it| it.overlaps(read))));
        let written = accesses().filter(|&(_, access)| access != Access::Read).flat_map(|(it, _)| it.parts());
        match (inst.opcode.space(), &reads[..]) {
            (None, _) if reads.contains(&true) => derived.extend(written),
            (Some(space), [true, data @ ..]) if space == Space::Lds && !data.contains(&true) => {
                is_used = true;
                written.for_each(|loaded| derived.retain(|&it| it != loaded));
            }
            _ if reads.contains(&true) => return None,
            _ => {}
        }
    }
    is_used.then_some(derived)
}

/// Finds a way in which the body breaks its constraints, so that its effect depends on the registers
/// that a compiler happens to choose.
fn find_misuse(
    insts: &[Inst],
    operands: &[Operand],
    registers: &[Option<Reg>],
    clobbers: &[Reg],
) -> Option<&'static str> {
    let operands_in = |register: Reg| {
        let placed = operands.iter().zip(registers);
        placed
            .filter(move |(_, place)| place.is_some_and(|place| place.overlaps(register)))
            .map(|(operand, _)| operand)
    };
    // The files in which an output that is not early-clobber, nor tied, has been written.
    let mut overwritten = Vec::new();
    for inst in insts {
        let accesses = || inst.specs().filter_map(|(operand, spec)| Some((operand.reg()?, spec.access)));
        for (read, _) in accesses().filter(|&(_, access)| access != Access::Write) {
            let may_share = |input: &Operand| {
                !input.is_output() && input.tied_to.is_none() && physical(input.place).is_none()
            };
            if overwritten.contains(&read.file) && operands_in(read).any(may_share) {
                return Some("inline asm reads an input after writing an output that is not early-clobber");
            }
        }
        let writes_scc = inst.info().implicit_writes.contains(Implicit::SCC);
        let written = accesses().filter(|&(_, access)| access != Access::Read).map(|(register, _)| register);
        for part in written.flat_map(Reg::parts).chain(writes_scc.then_some(Reg::SCC)) {
            let is_free =
                [Reg::NULL, Reg::EXEC, Reg::M0].iter().chain(clobbers).any(|free| free.overlaps(part));
            if !is_free && !operands_in(part).any(Operand::is_output) {
                return Some("inline asm writes a register that is neither an output nor a clobber");
            }
            if !is_free
                && operands_in(part).all(|operand| operand.role == Role::Output { early_clobber: false })
            {
                overwritten.push(part.file);
            }
        }
    }
    None
}

fn physical(place: &Place) -> Option<Reg> {
    match place {
        Place::Physical(range) => {
            let fits = range.count <= Reg::MAX_DWORDS.into() && range.indices().end <= 1024;
            fits.then(|| Reg::new(isa_file(range.file), range.first as u16, range.count as u8))
        }
        Place::Named(name) => Reg::parse(name),
        _ => None,
    }
}

fn isa_file(file: ir::RegFile) -> RegFile {
    match file {
        ir::RegFile::Sgpr => RegFile::Sgpr,
        ir::RegFile::Vgpr => RegFile::Vgpr,
        ir::RegFile::Agpr => RegFile::Agpr,
    }
}
