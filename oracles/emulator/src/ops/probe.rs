//! The two comments that are executed: probes, and the marks of honoured pins.

use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Half, Operand, Reg};

use super::{Decoded, Decoder, Refusal, operation, unsupported};
use crate::stop::Try;
use crate::vreg::{LANES, Row, Vreg, lanes_of, nonzero_lanes};
use crate::wave::{Field, VectorOperand, Wave};
use crate::word::Word;

impl Decoder<'_> {
    pub(super) fn probe(&self) -> Decoded {
        let Some(probe) = self.module.probe(self.inst).cloned() else { return unsupported("malformed") };
        if let Some(index) = probe.operands.iter().position(|operand| !operand.is_well_placed()) {
            return Err(Refusal::Invalid(format!("operand ${index} is not where its constraint allows")));
        }
        operation(move |wave, _| run(&probe, wave))
    }

    /// A load into the pinned registers may still be in flight: the mark sees the value that will arrive.
    pub(super) fn pin_mark(&self) -> Decoded {
        let pin = self.constant(0)? as u32;
        let Some(reg) = self.operand(1).reg().filter(|reg| reg.is_vector()) else {
            return unsupported("malformed");
        };
        operation(move |wave, memory| {
            let exec = wave.exec()?;
            for register in &wave.vectors[wave.slots(reg)?] {
                memory.pins.record(pin, wave.launch_number, exec, &register.bits, register.tainted());
            }
            Ok(())
        })
    }
}

/// The dwords of an input, and the lanes in which a bit that counts is undefined.
#[derive(Clone, Default)]
struct Input {
    dwords: Vec<Row>,
    tainted: u64,
}

fn run(probe: &Probe, wave: &mut Wave) -> Try {
    let exec = wave.exec()?;
    let mut inputs = vec![Input::default(); probe.operands.len()];
    let mut read_inputs = |wave: &mut Wave, first: bool| -> Try {
        for (input, operand) in inputs.iter_mut().zip(&probe.operands) {
            if !operand.role.is_output() && operand.role.is_read_first() == first {
                *input = read(wave, operand)?;
            }
        }
        Ok(())
    };
    read_inputs(wave, true)?;
    let early = probe.operands.iter().filter(|operand| operand.role == ProbeRole::EarlyOutput);
    for reg in early.filter_map(ProbeOperand::reg).chain(probe.clobbers.iter().copied()) {
        (0..reg.dwords).try_for_each(|dword| write(wave, part(reg, dword), exec, &Vreg::UNDEFINED))?;
    }
    read_inputs(wave, false)?;

    // One digest serves every uniform output, and one every other.
    let mut digests = [None, None];
    for (index, operand) in probe.operands.iter().enumerate().filter(|(_, it)| it.role.is_output()) {
        let digest = digests[usize::from(operand.file.is_uniform())]
            .get_or_insert_with(|| digest(probe, operand.file, &inputs, exec));
        let Some(reg) = operand.reg() else { continue };
        for dword in 0..reg.dwords {
            let (mut value, spare) = (Vreg::UNDEFINED, !operand.mask(dword.into()));
            value.bits = digest.bits.map(|digest| Probe::output(digest, index, dword.into()));
            value.set_tainted(digest.tainted());
            if spare != 0 {
                value.merge(u64::MAX, spare, &[0; LANES], Some(&[u32::MAX; LANES]));
            }
            write(wave, part(reg, dword), exec, &value)?;
        }
    }
    Ok(())
}

fn digest(probe: &Probe, file: ProbeFile, inputs: &[Input], exec: u64) -> Vreg {
    let mut digest = Vreg::UNDEFINED;
    digest.set_tainted(probe.inputs_of(file).fold(0, |lanes, (index, _)| lanes | inputs[index].tainted));
    for lane in lanes_of(if file.is_uniform() { 1 } else { exec }) {
        digest.bits[lane] = probe.digest(file, |index, dword| inputs[index].dwords[dword as usize][lane]);
    }
    digest
}

/// A probe names true register numbers.
fn fixed(reg: Reg) -> VectorOperand {
    VectorOperand { reg, field: Field::Fixed }
}

fn part(reg: Reg, dword: u8) -> Reg {
    Reg { half: reg.half, ..reg.part(dword) }
}

fn shift(reg: Reg) -> u32 {
    if reg.half == Some(Half::Hi) { 16 } else { 0 }
}

fn read(wave: &mut Wave, operand: &ProbeOperand) -> Try<Input> {
    let mut input = Input::default();
    for dword in 0..operand.dwords() {
        let mask = operand.mask(dword);
        let scalar = match operand.place {
            Some(Operand::Reg(reg)) if reg.is_vector() => {
                let slot = wave.readable(fixed(part(reg, dword as u8)))?.start;
                let register = &wave.vectors[slot];
                input.dwords.push(register.bits.map(|bits| bits >> shift(reg)));
                if register.tainted() != 0 {
                    input.tainted |=
                        nonzero_lanes(&register.undefined().map(|bits| bits >> shift(reg) & mask));
                }
                continue;
            }
            Some(Operand::Reg(reg)) => wave.scalar(reg.part(dword as u8))?,
            place => Word::known(place.and_then(Operand::imm).unwrap_or(0) as u64).sar((32 * dword).min(63)),
        };
        input.dwords.push([scalar.bits as u32; LANES]);
        input.tainted |= if scalar.undefined as u32 & mask != 0 { u64::MAX } else { 0 };
    }
    Ok(input)
}

/// A scalar takes lane 0 of `value`.
fn write(wave: &mut Wave, reg: Reg, exec: u64, value: &Vreg) -> Try {
    if reg.is_scalar() {
        return wave.set_scalar(reg, value.get(0).low(if reg == Reg::SCC { 1 } else { 32 }));
    }
    let slot = wave.writable(fixed(reg), exec)?.start;
    if reg.half.is_none() {
        wave.vectors[slot].copy_lanes(exec, value);
    } else {
        let [bits, undefined] = [value.bits, value.undefined()].map(|row| row.map(|bits| bits << shift(reg)));
        wave.vectors[slot].merge(exec, 0xffff << shift(reg), &bits, Some(&undefined));
    }
    Ok(())
}
