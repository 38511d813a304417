//! Runs probes, and hosts the emulator for bodies of real instructions.

use wavecheck_emulator::inline::{self, Dword};
use wavecheck_isa::probe::{Probe, ProbeFile};

use super::access::Direction;
use super::registers::{Registers, Row};
use super::{Dispatch, Wave};
use crate::code::{AsmCall, ProbeCall};
use crate::memory::address;
use crate::stop::{Fault, undefined};
use crate::value::{Scalar, Space, Value, lanes};

impl Registers {
    #[inline(always)]
    pub(super) fn run_probe(&mut self, call: &ProbeCall) {
        let ProbeCall { probe, operands } = call;
        for (is_uniform, file) in [(true, ProbeFile::Sgpr), (false, ProbeFile::Vgpr)] {
            let outputs = probe.operands.iter().enumerate();
            let mut outputs =
                outputs.filter(|(_, o)| o.role.is_output() && o.file.is_uniform() == is_uniform).peekable();
            if outputs.peek().is_none() {
                continue;
            }
            let mut digests =
                Row(probe.digest(file, |index, dword| self.row(operands[index][dword as usize].row).0));
            if is_uniform {
                digests = Row([digests.0[self.first_lane()]; _]);
            }
            let inputs = probe.inputs_of(file).flat_map(|(index, _)| &operands[index]);
            let unknown = inputs.fold(0, |mask, dword| mask | self.inexact(dword.row));
            let open = Row::from_fn(|lane| {
                if unknown >> lane & 1 == 1 || (is_uniform && unknown != 0) { u32::MAX } else { 0 }
            });
            for (index, _) in outputs {
                for (dword, slot) in (0..).zip(&operands[index]) {
                    self.put_open(
                        slot.row,
                        &Row::from_fn(|lane| Probe::output(digests.0[lane], index, dword)),
                        &open,
                    );
                }
            }
        }
    }
}

impl Dispatch<'_> {
    pub(super) fn run_asm(&mut self, wave: &mut Wave, call: &AsmCall) -> Result<(), Fault> {
        let exec = wave.registers.exec();
        let mut registers = inline::Registers::new(self.code.machine, exec);
        // The registers that end up with bits of an address, which the compiled code has other bits for.
        let mut placed = Vec::new();
        for &(register, slot, mask) in &call.inputs {
            let derived =
                call.addresses.iter().find(|(input, _)| *input == register).map(|(_, derived)| derived);
            let is_address = |lane| derived.is_some() && wave.registers.get(slot, lane).is_address();
            placed.extend(derived.filter(|_| lanes(exec).any(is_address)).into_iter().flatten().copied());
            let (bits, unknown) = (wave.registers.row(slot.row), wave.registers.unknown(slot.row));
            for lane in lanes(exec).take(if register.is_scalar() { 1 } else { usize::MAX }) {
                let undefined = if is_address(lane) { 0 } else { unknown.0[lane] };
                let dword = Dword { bits: bits.0[lane], undefined: undefined | !mask };
                registers.set(register.file, register.index, lane, dword);
            }
        }
        let mut host = Host { dispatch: self, wave, fault: None };
        let outcome = call.body.run(&mut registers, &mut host);
        host.fault.map_or(Ok(()), Err)?;
        outcome.map_err(|stop| match stop {
            wavecheck_emulator::Stop::Finding(_) => Fault::Undefined(format!("in inline asm, {stop}")),
            _ => Fault::Unsupported(format!("inline asm ({stop})")),
        })?;
        if registers.exec() != exec {
            return undefined("inline asm changes EXEC");
        }
        for &(register, slot) in &call.outputs {
            wave.registers.set_each(slot, |_, lane| {
                let Dword { bits, undefined } = registers.get(register.file, register.index, lane);
                Value::exact(bits.into()).with_open(if placed.contains(&register) {
                    u128::MAX
                } else {
                    undefined.into()
                })
            });
        }
        Ok(())
    }
}

/// The interpreter's memory, as a body sees it.
struct Host<'a, 'b> {
    dispatch: &'a mut Dispatch<'b>,
    wave: &'a Wave,
    /// Why an access failed.
    fault: Option<Fault>,
}

const BYTE: Scalar = Scalar::Int(8);

impl Host<'_, '_> {
    /// Finds `size` bytes, lets `access` at them, and looks for races.
    fn access(
        &mut self,
        (space, lane, address): (inline::Space, usize, u64),
        size: usize,
        writes: bool,
        access: impl FnOnce(&mut crate::memory::Contents, usize) -> Direction,
    ) -> Result<(), String> {
        let space = match space {
            inline::Space::Global | inline::Space::Flat => Space::Flat,
            inline::Space::Lds => Space::Local,
            inline::Space::Private => Space::Private,
        };
        let (dispatch, flat) = (&mut *self.dispatch, address::flat(Scalar::Pointer(space), address));
        let flat = dispatch.code.own_address(flat);
        let outcome =
            dispatch.locate_flat(self.wave, flat, lane, size, writes).and_then(|(object, offset)| {
                let direction = access(&mut dispatch.memory[object].contents, offset);
                dispatch.track(self.wave, object, offset..offset + size, Some(lane), direction)
            });
        self.fault = outcome.err();
        self.fault.as_ref().map_or(Ok(()), |fault| Err(format!("{fault:?}")))
    }
}

impl inline::Memory for Host<'_, '_> {
    fn load(
        &mut self,
        space: inline::Space,
        lane: usize,
        address: u64,
        bytes: &mut [u8],
        undefined: &mut [u8],
    ) -> Result<(), String> {
        self.access((space, lane, address), bytes.len(), false, |contents, start| {
            for (index, (byte, undefined)) in bytes.iter_mut().zip(undefined).enumerate() {
                let value = contents.read(start + index, BYTE);
                (*byte, *undefined) =
                    (value.bits as u8, if value.poison { u8::MAX } else { value.open as u8 });
            }
            Direction::Read
        })
    }

    fn store(
        &mut self,
        space: inline::Space,
        lane: usize,
        address: u64,
        bytes: &[u8],
        undefined: &[u8],
    ) -> Result<(), String> {
        self.access((space, lane, address), bytes.len(), true, |contents, start| {
            let values = bytes
                .iter()
                .zip(undefined)
                .map(|(&byte, &open)| Value::exact(byte.into()).with_open(open.into()));
            Direction::Write(
                values
                    .enumerate()
                    .fold(false, |any, (index, value)| any | contents.write(start + index, BYTE, value)),
            )
        })
    }
}
