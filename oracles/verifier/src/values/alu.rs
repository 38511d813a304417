//! How ALU instructions pass on definedness.
//!
//! A dword counts as undefined only if no part of it can be of use. So an instruction that merges
//! fields, such as an OR or a permute, gives a defined result if either side is defined.

use wavecheck_isa::{Opcode, Reg, RegFile, Role, Salu, Ty, Unused, VCvt, VFloat, VInt, VLane, VPacked};

use super::calls::{FRAME_POINTER, STACK_POINTER};
use super::sink::Sink;
use super::state::State;
use super::value::{Symbol, Taint, Value};
use super::{Findings, Interpreter, all_of};
use crate::program::Step;

/// How a result depends on the sources.
#[derive(Clone, Copy)]
enum Rule {
    /// It is the first source.
    Copy,
    /// It needs all of every source.
    Strict,
    /// Each dword needs the same dword of the wide sources, and all of the others.
    Parallel,
    /// Each dword needs the same and the lower dwords of the sources.
    Carry,
    /// It needs one of the sources in this bit set, and all of the others.
    Merge(u8),
    /// It needs some dword of each source.
    Shift,
}

fn rule(step: &Step) -> Rule {
    use {Salu as S, VInt as V};
    match step.opcode() {
        Opcode::Salu(op) => match op {
            S::MovB32 | S::MovB64 => Rule::Copy,
            S::CselectB32 | S::CselectB64 => Rule::Merge(0b11),
            S::PackLlB32B16 | S::PackLhB32B16 | S::PackHlB32B16 | S::PackHhB32B16 | S::CvtPkRtzF16F32 => {
                Rule::Merge(0b11)
            }
            S::AddU64 | S::SubU64 | S::MulU64 => Rule::Carry,
            S::LshlB64 | S::LshrB64 | S::AshrI64 | S::BfeU64 | S::BfeI64 | S::BrevB64 => Rule::Shift,
            S::Bitcmp0B64 | S::Bitcmp1B64 => Rule::Shift,
            _ => Rule::Strict,
        },
        Opcode::VInt(op) => match op {
            V::MovB32 | V::MovB64 | V::AccvgprRead | V::AccvgprWrite | V::AccvgprMov => Rule::Copy,
            V::CndmaskB16 | V::CndmaskB32 | V::OrB16 | V::OrB32 | V::PermB32 => Rule::Merge(0b11),
            V::AlignbitB32 | V::AlignbyteB32 | V::CvtPkI16I32 | V::CvtPkU16U32 => Rule::Merge(0b11),
            V::AshrPkI8I32 | V::AshrPkU8I32 => Rule::Merge(0b11),
            V::LshlOrB32 | V::AndOrB32 => Rule::Merge(0b101),
            V::Or3B32 | V::BfiB32 | V::Bitop3B16 | V::Bitop3B32 => Rule::Merge(0b111),
            V::AddU64 | V::SubU64 | V::MulU64 | V::LshlAddU64 => Rule::Carry,
            V::MadU64U32 | V::MadI64I32 | V::MadNcU64U32 | V::MadNcI64I32 => Rule::Carry,
            V::LshlrevB64 | V::LshrrevB64 | V::AshrrevI64 => Rule::Shift,
            V::PermPk16B4U4 | V::PermPk16B6U4 | V::PermPk16B8U4 => Rule::Merge(0b11),
            _ => Rule::Strict,
        },
        Opcode::VFloat(VFloat::PackB32F16) => Rule::Merge(0b11),
        Opcode::VCvt(VCvt::CvtPkU8F32) => Rule::Merge(0b101),
        Opcode::VCvt(_) | Opcode::ScaledCvt(_) if packs_two_sources(step) => Rule::Merge(0b11),
        Opcode::ScaledCvt(_) => Rule::Shift,
        Opcode::VPacked(VPacked::PkAddF32 | VPacked::PkMulF32 | VPacked::PkFmaF32 | VPacked::PkMovB32) => {
            Rule::Parallel
        }

        Opcode::Matrix(_) => Rule::Parallel,
        _ => Rule::Strict,
    }
}

fn packs_two_sources(step: &Step) -> bool {
    matches!(&step.info.operands[1..], [a, b, ..] if a.ty == b.ty && a.ty.is_float())
}

/// Whether the instruction adds to its destination, rather than keeping a part of it.
fn accumulates(step: &Step) -> bool {
    match step.opcode() {
        Opcode::Salu(op) => matches!(op, Salu::AddkI32 | Salu::MulkI32 | Salu::FmacF32 | Salu::FmacF16),
        Opcode::VFloat(_) | Opcode::Matrix(_) => step.info.operands[0].is_read(),
        Opcode::VPacked(_) => step.info.operands[0].is_read() && step.inst.operands.len() == 3,
        _ => false,
    }
}

/// Whether some bits or lanes of the destination keep what they held.
fn keeps_part(step: &Step, dst: Reg) -> bool {
    let (mods, spec) = (&step.inst.mods, &step.info.operands[0]);
    let is_narrow =
        dst.is_vector() && spec.ty.bits() == Some(16) && (dst.half.is_some() || mods.op_sel & 8 != 0);
    let by_sdwa =
        mods.sdwa.is_some_and(|sdwa| sdwa.dst_unused == Unused::Preserve && sdwa.dst_sel.field().1 < 32);
    let by_dpp = mods.dpp.is_some_and(|dpp| !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != 15);
    let by_matrix = matches!(step.opcode(), Opcode::Matrix(id) if id.op().writes_half_registers());
    is_narrow || dst.is_vector() && (by_sdwa || by_dpp) || by_matrix || spec.is_read() && !accumulates(step)
}

/// Whether the result is the same whatever the sources hold, as that of `x ^ x` is.
fn cancels(step: &Step) -> bool {
    let can_cancel = match step.opcode() {
        Opcode::Salu(op) => matches!(op, Salu::SubI32 | Salu::SubU32 | Salu::SubbU32),
        Opcode::VInt(op) => matches!(op, VInt::XorB32 | VInt::SubU32 | VInt::SubCoU32),
        Opcode::SCmp(compare) | Opcode::VCmp(compare) => !compare.ty.is_float(),
        _ => false,
    };
    can_cancel && matches!(step.inst.sources(), [a, b] if a == b)
}

/// Whether the result is 0 if either source is.
fn zero_absorbs(step: &Step) -> bool {
    use VInt::{AndB16, AndB32, MulHiI32, MulHiU32, MulI32I24, MulLoU16, MulLoU32, MulU32U24};
    match step.opcode() {
        Opcode::VInt(op) => {
            matches!(op, AndB16 | AndB32 | MulLoU16 | MulLoU32 | MulHiU32 | MulHiI32 | MulU32U24 | MulI32I24)
        }
        Opcode::Salu(op) => matches!(op, Salu::MulI32 | Salu::MulHiU32 | Salu::MulHiI32),
        _ => false,
    }
}

impl Interpreter<'_> {
    pub(super) fn alu(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let step = &self.program.steps[inst];
        if self.mask_operation(state, inst) || self.lane_operation(state, inst, findings) {
            return;
        } else if state.is_indexing && step.is_valu() {
            return self.indexed(state, inst, findings);
        }
        for access in step.writes() {
            for (dword, part) in (0..).zip(access.reg.parts()) {
                let value = match access.operand {
                    _ if Reg::EXEC.overlaps(part) && step.is_valu() => {
                        self.result(state, inst, Rule::Strict, 0).with_symbol(Symbol::FewerLanes)
                    }
                    Some(0) if step.info.operands[0].ty != Ty::Mask => {
                        self.first_result(state, inst, access.reg, dword)
                    }
                    _ => self.result(
                        state,
                        inst,
                        if matches!(rule(step), Rule::Shift) { Rule::Shift } else { Rule::Strict },
                        0,
                    ),
                };
                self.results.push((part, value));
            }
        }
    }

    /// One dword of the instruction's main result.
    fn first_result(&self, state: &State, inst: usize, dst: Reg, dword: u8) -> Value {
        let step = &self.program.steps[inst];
        let (old, mut value) = (state.get(dst.part(dword)), self.result(state, inst, rule(step), dword));
        if step.opcode() == Opcode::Salu(Salu::Bitset0B32) && inst >= 2 && self.adds_around_scc(inst - 2) {
            return old.clone();
        }
        if accumulates(step) {
            value = value.and(old);
        }
        if keeps_part(step, dst) {
            return value.or(old);
        }
        match self.symbol(state, inst, dword) {
            Symbol::Unknown => value,
            // LLVM adds the wave's offset to the scratch descriptor even if the kernel is given none.
            symbol if self.is_scratch_base(symbol) => Value::known(symbol),
            symbol => value.with_symbol(symbol),
        }
    }

    fn result(&self, state: &State, inst: usize, rule: Rule, dword: u8) -> Value {
        let step = &self.program.steps[inst];
        let (mods, first) = (&step.inst.mods, step.info.first_source());
        let is_zero = |index| self.operand(state, inst, index, 0).symbol == Symbol::Constant(0);
        if cancels(step) || zero_absorbs(step) && (is_zero(first) || is_zero(first + 1)) {
            return Value::DEFINED;
        } else if matches!(rule, Rule::Copy) && mods.dpp.is_none() && mods.sdwa.is_none() {
            return self.operand(state, inst, first, dword);
        }
        let (mut needed, mut merged, mut merged_sources) = (Value::DEFINED, None::<Value>, 0);
        for access in step.reads().filter(|access| access.role != Role::Dst) {
            let (reg, source) =
                (access.reg, access.operand.map_or(7, |operand| usize::from(operand) - first));
            let value = match rule {
                Rule::Merge(_) if source == 0 && mods.dpp.is_some() => continue,
                _ if source == 0 && mods.dpp.is_some() => state.whole(reg).clone(),
                Rule::Merge(set) if set >> source & 1 != 0 => {
                    let value = state.get(reg.part(dword.min(reg.dwords - 1)));
                    merged = Some(merged.map_or_else(|| value.clone(), |merged| merged.or(value)));
                    merged_sources += 1;
                    continue;
                }
                Rule::Parallel => parallel_source(state, step, reg, source, dword),
                Rule::Carry => all_of(state, reg.slice(0, reg.dwords.min(dword + 1))),
                Rule::Shift => {
                    reg.parts().fold(state.get(reg).clone(), |some, part| some.or(state.get(part)))
                }
                _ => all_of(state, reg),
            };
            needed = needed.and(&value);
        }
        match (rule, merged) {
            // A constant among the merged sources is a defined one.
            (Rule::Merge(set), Some(merged)) if merged_sources == set.count_ones() => needed.and(&merged),
            _ => needed,
        }
    }

    /// The exact value of a result, for the few operations that stack and code addresses go through.
    fn symbol(&self, state: &State, inst: usize, dword: u8) -> Symbol {
        let step = &self.program.steps[inst];
        let operand = |index| self.operand(state, inst, index, 0).symbol;
        let short = || Symbol::Constant(step.inst.operands[1].imm().unwrap_or(0) as i16 as u32);
        match step.opcode() {
            Opcode::Salu(Salu::AddU32 | Salu::AddcU32) if self.is_scratch_base(operand(1)) => operand(1),
            Opcode::Salu(Salu::AddU32 | Salu::AddI32 | Salu::AddU64) if dword == 0 => {
                operand(1).plus(operand(2))
            }
            Opcode::Salu(Salu::AddcU32) if self.adds_around_scc(inst) => operand(1).plus(operand(2)),
            Opcode::Salu(Salu::SubU32 | Salu::SubI32) => match operand(2) {
                Symbol::Constant(value) => operand(1).plus(Symbol::Constant(value.wrapping_neg())),
                _ => Symbol::Unknown,
            },
            Opcode::Salu(Salu::MovkI32) => short(),
            Opcode::Salu(Salu::AddkI32) => operand(0).plus(short()),
            Opcode::Salu(Salu::BrevB32) => match operand(1) {
                Symbol::Constant(value) => Symbol::Constant(value.reverse_bits()),
                _ => Symbol::Unknown,
            },
            _ => Symbol::Unknown,
        }
    }

    /// Whether three instructions from here move the stack or frame pointer and keep SCC. The pointer and the distance
    /// are even, so `s_addc_u32` leaves SCC in bit 0, `s_bitcmp1_b32` takes it back and `s_bitset0_b32` clears it.
    fn adds_around_scc(&self, inst: usize) -> bool {
        let Some([add, test, clear]) = self.program.steps.get(inst..inst + 3) else { return false };
        let opcodes = [Salu::AddcU32, Salu::Bitcmp1B32, Salu::Bitset0B32].map(Opcode::Salu);
        [add, test, clear].map(|step| step.opcode()) == opcodes
            && [STACK_POINTER, FRAME_POINTER].map(Some).contains(&add.reg(1))
            && add.inst.operands[2].imm().is_some_and(|distance| distance % 2 == 0)
            && [test, clear]
                .iter()
                .all(|step| step.reg(0) == add.reg(0) && step.inst.operands[1].imm() == Some(0))
    }

    /// Handles the instructions that cross lanes, swap or index registers.
    fn lane_operation(&mut self, state: &mut State, inst: usize, findings: &mut Findings) -> bool {
        let step = &self.program.steps[inst];
        let (Some(dst), source) = (step.reg(0), step.reg(1)) else { return false };
        let lane = |state: &State| match self.operand(state, inst, 2, 0).symbol {
            Symbol::Constant(lane) => Some((lane % self.program.machine.lanes()) as usize),
            _ => None,
        };
        let value = match (step.opcode(), source) {
            (Opcode::VLane(VLane::Writelane), _) => {
                let (value, lane) = (self.operand(state, inst, 1, 0), lane(state));
                // Only a spill must leave idle lanes alone: the intrinsic means to write any lane.
                let is_spill = matches!(value.symbol, Symbol::Entry(RegFile::Sgpr, 30..=105, 0));
                state.update(dst, |old| match lane {
                    Some(lane) => {
                        old.set_lane(lane, value.clone());
                        old.idle = if is_spill { Symbol::Unknown } else { old.idle };
                    }
                    None => *old = Value { idle: old.idle, ..old.or(&value) },
                });
                return true;
            }
            (Opcode::VLane(VLane::Readlane), Some(source)) => match lane(state) {
                Some(lane) => state.whole(source).lane(lane),
                None => state.whole(source).and(&self.operand(state, inst, 2, 0)),
            },
            (Opcode::VLane(VLane::Readfirstlane), Some(source)) => {
                state.get(source).with_symbol(state.get(source).symbol)
            }
            (Opcode::VInt(VInt::SwapB32), Some(source)) => {
                self.results.push((source, state.get(dst).clone()));
                state.get(source).clone()
            }
            (
                Opcode::VInt(VInt::SwapB16) | Opcode::VLane(VLane::Permlane16Swap | VLane::Permlane32Swap),
                Some(source),
            ) => {
                self.write_all(inst, &state.whole(dst).or(state.whole(source)));
                return true;
            }
            (
                Opcode::VLane(
                    VLane::Movrels | VLane::Movreld | VLane::Movrelsd | VLane::Movrelsd2 | VLane::Swaprel,
                ),
                _,
            )
            | (
                Opcode::Salu(
                    Salu::MovrelsB32
                    | Salu::MovrelsB64
                    | Salu::MovreldB32
                    | Salu::MovreldB64
                    | Salu::Movrelsd2B32,
                ),
                _,
            ) => {
                self.indexed(state, inst, findings);
                return true;
            }
            (Opcode::VLane(VLane::MbcntLo | VLane::MbcntHi), _) => return false,
            (Opcode::VLane(_), Some(source)) if step.info.operands[0].is_read() => {
                state.whole(source).or(state.get(dst))
            }
            (Opcode::VLane(_), Some(source)) => state.whole(source).with_symbol(Symbol::Unknown),
            _ => return false,
        };
        self.results.push((dst, value));
        true
    }

    /// An instruction whose registers depend on M0 may read anything, and may define any register of
    /// the tuple that starts at its destination.
    fn indexed(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let step = &self.program.steps[inst];
        self.require(state.get(Reg::M0), inst, Sink::Index, findings);
        let reads_only = matches!(
            step.opcode(),
            Opcode::VLane(VLane::Movrels) | Opcode::Salu(Salu::MovrelsB32 | Salu::MovrelsB64)
        );
        let layout = state.layout;
        let reach = step
            .reg(0)
            .filter(|dst| !reads_only && !dst.is_special())
            .map(|dst| dst.slice(0, Reg::MAX_DWORDS));
        for part in
            reach.into_iter().flat_map(Reg::parts).filter(|&part| layout.has(part) && !part.is_special())
        {
            state.update(part, |value| {
                value.taint = Taint::DEFINED;
                if let Symbol::Constant(_) = value.symbol {
                    value.symbol = Symbol::Unknown;
                }
            });
        }
        self.write_all(inst, &Value::DEFINED);
    }
}

/// What one dword of a packed or matrix result needs of a source.
fn parallel_source(state: &State, step: &Step, reg: Reg, source: usize, dword: u8) -> Value {
    let part = match step.opcode() {
        Opcode::Matrix(_) if source == 2 && step.reg(0).is_some_and(|dst| dst.dwords == reg.dwords) => dword,
        Opcode::Matrix(_) => return all_of(state, reg),
        _ if source > 2 => return Value::DEFINED,
        Opcode::VPacked(VPacked::PkMovB32) if source != usize::from(dword) => return Value::DEFINED,
        Opcode::VPacked(VPacked::PkMovB32) => step.inst.mods.op_sel >> source & 1,
        // CDNA5 reads only the low dword of a scalar pair.
        _ if reg.is_scalar() => return state.get(reg).or(state.get(reg.part(reg.dwords - 1))),
        _ => (if dword == 0 { step.inst.mods.op_sel } else { step.inst.op_sel_hi() }) >> source & 1,
    };
    state.get(reg.part(part.min(reg.dwords - 1))).clone()
}
