//! Branches, calls, waits and hardware registers.

use wavecheck_findings::Rule;
use wavecheck_isa::{self as isa, Control, Errata, Features, Generation, Module, Reg, Waits};
use wavecheck_launch::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::operands::ScalarSource;
use super::{Decoded, Decoder, Step, operation, unsupported};
use crate::call::RETURN_ADDRESS;
use crate::mode::Mode;
use crate::stop::{Fault, Try};
use crate::wave::{Counter, Limits, Status, Wave};
use crate::word::{Word, low_bits};

const DEBUG_TRAP: u64 = 3;

/// A branch to a label.
pub(crate) struct Branch {
    /// The register tested. `null` makes the branch unconditional.
    condition: Reg,
    if_nonzero: bool,
    target: usize,
}

impl Branch {
    /// The target, if the branch is taken.
    #[inline(always)]
    pub fn destination(&self, wave: &mut Wave) -> Try<Option<usize>> {
        let Some(nonzero) = wave.scalar(self.condition)?.is_nonzero().defined() else {
            let condition = self.condition;
            return Err(Fault::breaking(
                Rule::UndefinedBranchBits,
                format_args!("the branch depends on undefined bits of {condition}"),
            ));
        };
        Ok(((nonzero != 0) == self.if_nonzero).then_some(self.target))
    }
}

/// A branch, call or return to a computed address.
pub(crate) struct Jump {
    address: ScalarSource,
    /// What `address` is relative to.
    base: u64,
    link: Reg,
    return_address: u64,
}

impl Jump {
    pub fn destination(&self, wave: &mut Wave, module: &Module, pc: usize) -> Try<usize> {
        let address = self.address.require(self.address.read(wave)?)?.wrapping_add(self.base);
        wave.set_scalar(self.link, Word::known(self.return_address))?;
        if wave.has_caller && address == RETURN_ADDRESS {
            wave.status = Status::Returned;
            return Ok(pc);
        }
        let wild = || {
            Fault::breaking(
                Rule::WildJump,
                format_args!("no instruction starts at the jump's target {address:#x}"),
            )
        };
        let target = module.jump_target(pc, address).ok_or_else(wild)?;
        wave.code_end = if wave.shader.contains(&target) { wave.shader.end } else { usize::MAX };
        Ok(target)
    }
}

impl Decoder<'_> {
    pub(super) fn control(&self, op: Control) -> Decoded {
        use Control::*;
        if op == Waitcnt && self.machine.has(Features::SPLIT_COUNTERS) {
            return Ok(Step::Wait(Limits::IDLE));
        } else if let Some(waits) = Waits::of(self.inst, self.machine.target) {
            return Ok(self.wait(waits));
        }
        match op {
            Branch => self.branch(Reg::NULL, false),
            CbranchScc0 | CbranchScc1 => self.branch(Reg::SCC, op == CbranchScc1),
            CbranchVccz | CbranchVccnz => self.branch(self.machine.vcc(), op == CbranchVccnz),
            CbranchExecz | CbranchExecnz => self.branch(self.machine.exec(), op == CbranchExecnz),
            Getpc => {
                let (destination, address) = (self.scalar_register(0, 2)?, self.next_address());
                operation(move |wave, _| wave.set_scalar(destination, Word::known(address)))
            }
            Setpc => self.jump(self.scalar(0, 2)?, 0, Reg::NULL),
            Swappc => self.jump(self.scalar(1, 2)?, 0, self.scalar_register(0, 2)?),
            Call => {
                let address = self.module.addresses.get(self.target()?).copied().unwrap_or(0);
                self.jump(ScalarSource::Constant(address), 0, self.scalar_register(0, 2)?)
            }
            AddPc => {
                let distance = match self.scalar(0, 2)? {
                    // A literal of 32 bits is extended by its sign, as the operand is signed.
                    ScalarSource::Constant(bits @ ..=0xffff_ffff) => {
                        ScalarSource::Constant(bits as i32 as u64)
                    }
                    other => other,
                };
                self.jump(distance, self.next_address(), Reg::NULL)
            }
            Endpgm => set_status(Status::Ended),
            Sleep | SleepVar | MonitorSleep => set_status(Status::Yielding),
            Trap if self.constant(0)? == DEBUG_TRAP => Ok(Step::Nop),
            Trap | CodeEnd => operation(|_, _| Err(Fault::breaking(Rule::Trap, "the kernel traps"))),
            Barrier | BarrierSignal | BarrierSignalIsfirst | BarrierWait | BarrierInit | BarrierJoin => {
                self.barrier(op)
            }
            BarrierLeave | GetBarrierState => unsupported("a barrier's members and state are not modelled"),
            Sethalt if self.constant(0)? & 1 == 0 => Ok(Step::Nop),
            // Only a debugger resumes a halted wave. LLVM's traps on gfx11 end in a halt.
            Sethalt | Sendmsghalt => operation(|_, _| Err(Fault::breaking(Rule::Halt, "the kernel halts"))),
            Getreg => self.get_register(),
            Setreg | SetregImm32 => self.set_register(),
            Setvskip => self.set_vskip(),
            RoundMode => self.set_mode_field(Mode::ROUND, 4, self.constant(0)?),
            DenormMode => self.set_mode_field(Mode::DENORM, 4, self.constant(0)?),
            // MODE keeps the destination's bits below the sources', and the immediate above them.
            SetVgprMsb => {
                self.set_mode_field(Mode::VGPR_MSB, 8, (self.constant(0)? as u8).rotate_left(2).into())
            }
            SetGprIdxOn | SetGprIdxIdx | SetGprIdxMode | SetGprIdxOff => self.vgpr_indexing(op),
            SendmsgRtnB32 | GetShaderCycles | SendmsgRtnB64 => {
                self.clock(if op == SendmsgRtnB32 { 1 } else { 2 })
            }
            // The rest affect only timing, caches or tracing.
            _ => Ok(Step::Nop),
        }
    }

    fn wait(&self, waits: Waits) -> Step {
        let classes = [
            (Counter::Vector, isa::Counter::Load),
            (Counter::Lds, isa::Counter::Lds),
            (Counter::Scalar, isa::Counter::Scalar),
            (Counter::Async, isa::Counter::Async),
            (Counter::Tensor, isa::Counter::Tensor),
        ];
        let limits = classes.into_iter().fold(Limits::NONE, |limits, (counter, class)| {
            waits.get(class.on(self.machine.target)).map_or(limits, |limit| limits.with(counter, limit))
        });
        if limits == Limits::NONE { Step::Nop } else { Step::Wait(limits) }
    }

    fn target(&self) -> Decoded<usize> {
        self.module
            .branch_target(self.index)
            .map_or_else(|| unsupported("its target is not in this file"), Ok)
    }

    fn branch(&self, condition: Reg, if_nonzero: bool) -> Decoded {
        Ok(Step::Branch(Branch { condition, if_nonzero, target: self.target()? }))
    }

    /// The address that follows a jump or an `s_getpc_b64`.
    fn next_address(&self) -> u64 {
        let address = self.module.addresses[self.index];
        match self.inst.opcode == Control::AddPc.into() {
            true => self.module.addresses.get(self.index + 1).copied().unwrap_or(address + 12),
            false => address + 4,
        }
    }

    fn jump(&self, address: ScalarSource, base: u64, link: Reg) -> Decoded {
        Ok(Step::Jump(Jump { address, base, link, return_address: self.next_address() }))
    }

    /// Reads a value that the host or a timer supplies. It is defined, and grows.
    pub(super) fn clock(&self, dwords: u8) -> Decoded {
        let destination = self.scalar_register(0, dwords)?;
        let is_load = !self.info.counters.is_empty();
        operation(move |wave, memory| {
            let time = tick(wave);
            if !is_load {
                return wave.set_scalar(destination, time);
            }
            wave.issue(Counter::Scalar.into());
            wave.start_load(destination, u64::MAX, Counter::Scalar.into(), memory.line)?;
            wave.poke(destination, time);
            Ok(())
        })
    }

    fn get_register(&self) -> Decoded {
        let (destination, field) = (self.scalar_register(0, 1)?, HardwareField::new(self.constant(1)?));
        let (visible, generation) = (self.visible_mode_bits(), self.machine.target.generation());
        if field.register == HardwareField::STATUS {
            return unsupported("reads the wave's status");
        }
        operation(move |wave, _| {
            let value = match field.register {
                HardwareField::MODE => (wave.mode().0 & visible).into(),
                HardwareField::MEMORY_BASES if generation != Generation::Gfx12 => {
                    SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48
                }
                HardwareField::SHADER_CYCLES => tick(wave).bits,
                HardwareField::IB_STS2 => wave.cluster_status.into(),
                // No exception has been raised, and the wave is the first of its device.
                _ => 0,
            };
            wave.set_scalar(destination, Word::known(value).field(field.offset, field.width))
        })
    }

    fn set_register(&self) -> Decoded {
        let (field, source) = (HardwareField::new(self.constant(0)?), self.scalar(1, 1)?);
        let visible = self.visible_mode_bits();
        if self.machine.has(Features::FLAT_SCRATCH_BY_SETREG)
            && HardwareField::FLAT_SCRATCH.contains(&field.register)
        {
            let half = Reg::FLAT_SCRATCH.part((field.register - HardwareField::FLAT_SCRATCH.start) as u8);
            return operation(move |wave, _| {
                let value = wave.peek(half).with_field(field.offset, field.width, source.read(wave)?);
                wave.set_scalar(half, value)
            });
        } else if field.register != HardwareField::MODE {
            return Ok(Step::Nop);
        }
        let loads_msbs =
            self.inst.opcode == Control::SetregImm32.into() && self.machine.suffers(Errata::SETREG_LOADS_MSB);
        let (msb_mask, msbs) =
            if loads_msbs { (0xff << Mode::VGPR_MSB, self.constant(1)? as u32) } else { (0, 0) };
        operation(move |wave, _| {
            let value = source.require(source.read(wave)?.low(field.width))?;
            let mask = (low_bits(field.width) << field.offset) as u32 & visible;
            let mode = wave.mode().0 & !mask | (value << field.offset) as u32 & mask;
            wave.set_mode(Mode(mode & !msb_mask | msbs & msb_mask));
            Ok(())
        })
    }

    /// A target that lacks two of the bits of MODE always behaves as if they were set.
    fn visible_mode_bits(&self) -> u32 {
        if self.machine.has(Features::IEEE_MODE) {
            u32::MAX
        } else {
            !(1 << Mode::DX10_CLAMP | 1 << Mode::IEEE)
        }
    }

    fn set_mode_field(&self, offset: u32, width: u32, value: u64) -> Decoded {
        operation(move |wave, _| {
            let mode = Word::known(wave.mode().0.into()).with_field(offset, width, Word::known(value));
            wave.set_mode(Mode(mode.bits as u32));
            Ok(())
        })
    }

    /// One bit of the first source becomes VSKIP.
    fn set_vskip(&self) -> Decoded {
        let (bits, position) = (self.scalar(0, 1)?, self.scalar(1, 1)?);
        operation(move |wave, _| {
            let position = position.require(position.read(wave)? & 31)? as u32;
            let skips = bits.require(bits.read(wave)?.field(position, 1))? as u32;
            wave.set_mode(Mode(wave.mode().0 & !(1 << Mode::VSKIP) | skips << Mode::VSKIP));
            Ok(())
        })
    }

    /// gfx9's `s_set_gpr_idx_*`. M0 holds the index in bits 7:0, and the operands it applies to in 15:12.
    fn vgpr_indexing(&self, op: Control) -> Decoded {
        let (index, operands) = match op {
            Control::SetGprIdxOn => (Some(self.scalar(0, 1)?), Some(self.constant(1)?)),
            Control::SetGprIdxIdx => (Some(self.scalar(0, 1)?), None),
            Control::SetGprIdxMode => (None, Some(self.constant(0)?)),
            _ => (None, None),
        };
        operation(move |wave, _| {
            let mut m0 = wave.peek(Reg::M0);
            if let Some(index) = index {
                m0 = m0.with_field(0, 8, index.read(wave)?);
            }
            if let Some(operands) = operands {
                m0 = m0.with_field(12, 4, Word::known(operands));
            }
            wave.set_scalar(Reg::M0, m0)?;
            let was_on = wave.mode().field(Mode::VGPR_INDEXING, 1) != 0;
            let is_on = op == Control::SetGprIdxOn || (was_on && op != Control::SetGprIdxOff);
            wave.set_mode(Mode(
                wave.mode().0 & !(1 << Mode::VGPR_INDEXING) | u32::from(is_on) << Mode::VGPR_INDEXING,
            ));
            let m0 = if is_on { ScalarSource::Register(Reg::M0).require(m0 & 0xf0ff)? as u16 } else { 0 };
            wave.set_offsets([12, 13, 14, 15].map(|bit| (m0 >> bit & 1) * (m0 & 0xff)));
            Ok(())
        })
    }
}

fn set_status(status: Status) -> Decoded {
    operation(move |wave, _| {
        wave.status = status;
        Ok(())
    })
}

fn tick(wave: &mut Wave) -> Word {
    wave.clock += 1;
    Word::known(wave.clock)
}

/// What `hwreg(..)` names.
#[derive(Clone, Copy)]
struct HardwareField {
    register: u32,
    offset: u32,
    width: u32,
}

impl HardwareField {
    const MODE: u32 = 1;
    const STATUS: u32 = 2;
    const MEMORY_BASES: u32 = 15;
    const FLAT_SCRATCH: std::ops::Range<u32> = 20..22;
    const IB_STS2: u32 = 28;
    const SHADER_CYCLES: u32 = 29;

    fn new(code: u64) -> Self {
        let code = code as u32;
        Self { register: code & 63, offset: code >> 6 & 31, width: (code >> 11 & 31) + 1 }
    }
}
