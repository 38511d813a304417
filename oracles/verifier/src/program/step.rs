//! The registers that one instruction reads and writes.

use smallvec::SmallVec;
use wavecheck_isa::{
    Control, Features, Flags, Half, Implicit, Inst, Mem, Module, Opcode, OpcodeInfo, Operand, Reg, Role,
    Source, Target, Ty, Unit, Width,
};

use super::Flow;

/// An instruction with its registers spelled out.
pub(crate) struct Step<'a> {
    pub inst: &'a Inst,
    pub info: &'static OpcodeInfo,
    /// The explicit registers in order, then the implicit ones. `null` is left out.
    pub uses: SmallVec<[Use; 6]>,
    pub flow: Flow,
}

/// One access to a register or tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    /// The true registers, after `s_set_vgpr_msb`. A half is given wherever only one is touched.
    pub reg: Reg,
    /// The position among the instruction's operands, or a probe's; `None` if implicit.
    pub operand: Option<u8>,
    pub role: Role,
    pub reads: bool,
    pub writes: bool,
}

impl<'a> Step<'a> {
    pub fn new(module: &Module, inst: &'a Inst) -> Self {
        let mut step = Self { inst, info: inst.info(), uses: SmallVec::new(), flow: Flow::Next };
        if let Some(probe) = module.probe(inst) {
            for (index, operand) in (0..=u8::MAX).zip(&probe.operands) {
                step.uses
                    .extend(operand.reg().map(|reg| Use::plain(reg, Some(index), operand.role.is_output())));
            }
            step.uses.extend(probe.clobbers.iter().map(|&reg| Use::plain(reg, None, true)));
        } else if step.info.unit != Unit::Pseudo {
            step.add_explicit(module);
            step.add_implicit(module);
        }
        step
    }

    fn add_explicit(&mut self, module: &Module) {
        for (index, (&operand, spec)) in (0..).zip(self.inst.operands.iter().zip(&self.info.operands)) {
            let mut reg = match operand {
                Operand::Reg(reg) if reg != Reg::NULL => reg,
                Operand::Source(Source::Vccz) => module.machine.vcc(),
                Operand::Source(Source::Execz) => module.machine.exec(),
                _ => continue,
            };
            match (self.inst.opcode, spec.role) {
                (Opcode::Load(transfer), Role::Dst) => reg.half = transfer.half,
                (Opcode::Store(transfer), Role::Data) if matches!(transfer.width, Width::U8 | Width::U16) => {
                    reg.half = transfer.half.or(Some(Half::Lo));
                }
                // Which registers of a block move is not known here, but the first always may.
                (Opcode::Mem(_), _) if reg.dwords == Reg::MAX_DWORDS => reg = reg.part(0),
                _ => {}
            }
            let (reads, writes) = (spec.is_read(), spec.is_written());
            self.uses.push(Use { reg, operand: Some(index), role: spec.role, reads, writes });
        }
    }

    fn add_implicit(&mut self, module: &Module) {
        let machine = module.machine;
        let registers = [
            (Implicit::SCC, Reg::SCC),
            (Implicit::VCC, machine.vcc()),
            (Implicit::EXEC, machine.exec()),
            (Implicit::M0, Reg::M0),
        ];
        for (set, writes) in [(self.info.implicit_reads, false), (self.info.implicit_writes, true)] {
            let used = registers.iter().filter(|(flag, _)| set.contains(*flag));
            self.uses.extend(used.map(|&(_, reg)| Use::plain(reg, None, writes)));
        }
    }

    pub fn opcode(&self) -> Opcode {
        self.inst.opcode
    }

    pub fn unit(&self) -> Unit {
        self.info.unit
    }

    /// Whether it runs on the vector ALU, matrix instructions included.
    pub fn is_valu(&self) -> bool {
        matches!(self.info.unit, Unit::Valu | Unit::Matrix)
    }

    /// The register that is this explicit operand.
    pub fn reg(&self, operand: usize) -> Option<Reg> {
        self.uses.iter().find(|access| access.operand == Some(operand as u8)).map(|access| access.reg)
    }

    /// The first register with this role.
    pub fn reg_as(&self, role: Role) -> Option<Reg> {
        self.uses.iter().find(|access| access.role == role).map(|access| access.reg)
    }

    pub fn reads(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|access| access.reads)
    }

    pub fn writes(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|access| access.writes)
    }

    /// The two halves of a VGPR count as different registers.
    pub fn writes_to(&self, reg: Reg) -> bool {
        let shares_half = |own: Reg| own.half.is_none() || reg.half.is_none() || own.half == reg.half;
        self.writes().any(|access| access.reg.overlaps(reg) && shares_half(access.reg))
    }

    /// Whether it reads one bit of this SGPR or pair for each lane, as a carry-in or to select by.
    pub fn reads_as_mask(&self, access: &Use) -> bool {
        access.reads
            && match access.operand {
                Some(operand) => self.info.operands[usize::from(operand)].ty == Ty::Mask,
                None => Reg::VCC.overlaps(access.reg),
            }
    }

    /// Whether it is the message by which a wave gives up its VGPRs and its stack, from gfx11 on.
    pub fn frees_vgprs(&self, target: Target) -> bool {
        const DEALLOC_VGPRS: i64 = 3;
        target.has(Features::EARLY_DEALLOCATION)
            && self.opcode() == Control::Sendmsg.into()
            && self.inst.operands[0].imm() == Some(DEALLOC_VGPRS)
    }

    pub fn has_flag(&self, flag: Flags) -> bool {
        self.inst.mods.flags.contains(flag)
    }

    /// Whether it saves or restores a block of registers that M0 selects.
    pub fn moves_block(&self) -> bool {
        use Mem::{GlobalLoadBlock, GlobalStoreBlock, ScratchLoadBlock, ScratchStoreBlock};
        matches!(
            self.opcode(),
            Opcode::Mem(GlobalLoadBlock | GlobalStoreBlock | ScratchLoadBlock | ScratchStoreBlock)
        )
    }
}

impl Use {
    fn plain(reg: Reg, operand: Option<u8>, writes: bool) -> Self {
        Self { reg, operand, role: if writes { Role::Dst } else { Role::Src }, reads: !writes, writes }
    }
}
