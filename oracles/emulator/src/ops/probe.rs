//! The two comments that are executed: probes, and the marks of honoured pins. Both name registers by
//! their true numbers.

use wavecheck_findings::Rule;
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Half, Operand, Reg};
use wavecheck_numerics::simd::vectorised;

use super::{Decoded, Decoder, Refusal, operation, unsupported};
use crate::memory::Memory;
use crate::stop::Try;
use crate::vreg::{LANES, Vreg, lanes_of, nonzero_lanes};
use crate::wave::{VectorOperand, Wave};
use crate::word::Word;

impl Decoder<'_> {
    pub(super) fn probe(&self) -> Decoded {
        let Some(probe) = self.module.probe(self.inst).cloned() else { return unsupported("malformed") };
        if let Some(index) = probe.operands.iter().position(|operand| !operand.is_well_placed()) {
            return Err(Refusal::Invalid(
                Rule::ProbeOperandMisplaced,
                format!("operand ${index} is not where its constraint allows"),
            ));
        }
        let op = ProbeOp::new(probe);
        operation(move |wave, memory| {
            op.keep_inputs(wave, memory)?;
            vectorised(
                #[inline(always)]
                || op.run(wave),
            )
        })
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

/// A probe, and where in the wave's buffer each operand's dwords go if it is an input.
struct ProbeOp {
    probe: Probe,
    starts: Vec<usize>,
    /// For each operand, whether it is an input that is read before anything is overwritten.
    is_read_first: Vec<bool>,
    input_dwords: usize,
}

impl ProbeOp {
    fn new(probe: Probe) -> Self {
        let mut input_dwords = 0;
        let start = |operand: &ProbeOperand| {
            let start = input_dwords;
            input_dwords += if operand.role.is_output() { 0 } else { operand.dwords() as usize };
            start
        };
        let is_read_first = probe.operands.iter().map(|operand| probe.is_read_first(operand)).collect();
        Self { starts: probe.operands.iter().map(start).collect(), is_read_first, probe, input_dwords }
    }

    fn keep_inputs(&self, wave: &mut Wave, memory: &mut Memory) -> Try {
        for (_, input, offset) in self.probe.kept() {
            for dword in 0..input.dwords() {
                let start = offset + 4 * dword as usize;
                let bytes = start..start + input.mask(dword).count_ones().div_ceil(8) as usize;
                for lane in lanes_of(wave.exec()?) {
                    let value = match input.reg().filter(|reg| reg.is_vector()) {
                        Some(reg) => {
                            let slots = wave.readable(VectorOperand::fixed(part(reg, dword as u8)))?;
                            wave.vectors[slots.start].get(lane).field(shift(reg), 32 - shift(reg))
                        }
                        None => read_scalar(wave, input, dword)?,
                    };
                    memory.output(wave, lane, bytes.clone(), value)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn run(&self, wave: &mut Wave) -> Try {
        let (exec, operands) = (wave.exec()?, &self.probe.operands);
        let mut inputs = wave.take_buffer(self.input_dwords);
        self.read_inputs(wave, true, &mut inputs)?;
        let early = operands.iter().filter(|operand| operand.role == ProbeRole::EarlyOutput);
        for reg in early.filter_map(ProbeOperand::reg).chain(self.probe.clobbers.iter().copied()) {
            for dword in 0..reg.dwords {
                write(wave, part(reg, dword), exec, &Vreg::UNDEFINED)?;
            }
        }
        self.read_inputs(wave, false, &mut inputs)?;

        // One digest serves every uniform output, and one every other.
        let (mut digests, mut value) = ([None, None], Vreg::UNDEFINED);
        for (index, operand) in operands.iter().enumerate().filter(|(_, it)| it.role.is_output()) {
            let digest = match &mut digests[usize::from(operand.file.is_uniform())] {
                Some(digest) => digest,
                none => none.insert(self.digest(operand.file, &inputs)),
            };
            let Some(reg) = operand.reg() else { continue };
            for dword in 0..reg.dwords {
                for (bits, &digest) in value.bits.iter_mut().zip(&digest.bits) {
                    *bits = Probe::output(digest, index, dword.into());
                }
                value.set_tainted(digest.tainted());
                if let spare @ 1.. = !operand.mask(dword.into()) {
                    value.merge(u64::MAX, spare, &[0; LANES], Some(&[u32::MAX; LANES]));
                }
                write(wave, part(reg, dword), exec, &value)?;
            }
        }
        wave.buffer = inputs;
        Ok(())
    }

    #[inline(always)]
    fn read_inputs(&self, wave: &mut Wave, first: bool, inputs: &mut [Vreg]) -> Try {
        for (index, operand) in self.probe.operands.iter().enumerate() {
            if !operand.role.is_output() && self.is_read_first[index] == first {
                for (dword, input) in (0..operand.dwords()).zip(&mut inputs[self.starts[index]..]) {
                    read(wave, operand, dword, input)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn digest(&self, file: ProbeFile, inputs: &[Vreg]) -> Vreg {
        let dwords = |(index, operand): (usize, &ProbeOperand)| {
            &inputs[self.starts[index]..][..operand.dwords() as usize]
        };
        let mut digest = Vreg::UNDEFINED;
        digest.set_tainted(
            self.probe.inputs_of(file).flat_map(dwords).fold(0, |lanes, input| lanes | input.tainted()),
        );
        digest.bits =
            self.probe.digest(file, |index, dword| inputs[self.starts[index] + dword as usize].bits);
        digest
    }
}

fn part(reg: Reg, dword: u8) -> Reg {
    Reg { half: reg.half, ..reg.part(dword) }
}

fn shift(reg: Reg) -> u32 {
    if reg.half == Some(Half::Hi) { 16 } else { 0 }
}

/// Reads a dword of an input. A lane is tainted only if a bit that counts is undefined.
#[inline(always)]
fn read(wave: &mut Wave, operand: &ProbeOperand, dword: u32, input: &mut Vreg) -> Try {
    let mask = operand.mask(dword);
    let Some(reg) = operand.reg().filter(|reg| reg.is_vector()) else {
        input.fill(read_scalar(wave, operand, dword)? & u64::from(mask));
        return Ok(());
    };
    let slot = wave.readable(VectorOperand::fixed(part(reg, dword as u8)))?.start;
    let register = &wave.vectors[slot];
    for (input, bits) in input.bits.iter_mut().zip(&register.bits) {
        *input = bits >> shift(reg);
    }
    let counted = |bits: u32| bits >> shift(reg) & mask;
    input.set_tainted(if mask == u32::MAX {
        register.tainted()
    } else {
        nonzero_lanes(&register.undefined().map(counted))
    });
    Ok(())
}

/// A dword of an input that is in SGPRs, or is an immediate.
#[inline(always)]
fn read_scalar(wave: &mut Wave, operand: &ProbeOperand, dword: u32) -> Try<Word> {
    match operand.place {
        Some(Operand::Reg(reg)) => wave.scalar(reg.part(dword as u8)),
        place => Ok(Word::known(place.and_then(Operand::imm).unwrap_or(0) as u64).sar((32 * dword).min(63))),
    }
}

/// A scalar takes lane 0 of `value`.
#[inline(always)]
fn write(wave: &mut Wave, reg: Reg, exec: u64, value: &Vreg) -> Try {
    if reg.is_scalar() {
        return wave.set_scalar(reg, value.get(0).low(if reg == Reg::SCC { 1 } else { 32 }));
    }
    let slot = wave.writable(VectorOperand::fixed(reg), exec)?.start;
    if reg.half.is_none() {
        wave.vectors[slot].copy_lanes(exec, value);
    } else {
        let [bits, undefined] = [value.bits, value.undefined()].map(|row| row.map(|bits| bits << shift(reg)));
        wave.vectors[slot].merge(exec, 0xffff << shift(reg), &bits, Some(&undefined));
    }
    Ok(())
}
