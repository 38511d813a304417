//! Vector ALU instructions: from an [`Alu`] and an instruction's modifiers to something to run.

mod constants;
mod dpp;
mod extract;
mod run;

use smallvec::{SmallVec, smallvec};
use wavecheck_findings::Rule;
use wavecheck_isa::{Encoding, Features, Half, Opcode, Reg, Sdwa, Unused, VFloat, VInt, VPacked};

pub(crate) use run::Workspace;

use super::operands::ScalarSource;
use super::{Decoded, Decoder, Refusal, Step, unsupported};
use crate::alu::{Alu, Ty};
use crate::integer::hot::Hot;
use crate::integer::vector::Variant;
use crate::wave::VectorOperand;
use crate::word::low_bits;
use crate::{float, integer};
use dpp::Shuffle;
use extract::Extract;

pub(crate) struct VectorOp {
    /// Two for a dual pair.
    alus: SmallVec<[Alu; 1]>,
    /// Two for a dual pair, a packed operation or a swap. All are computed before any is written.
    parts: SmallVec<[Part; 1]>,
    shuffle: Option<Box<Shuffle>>,
}

/// One use of an [`Alu`] in each lane.
struct Part {
    alu: usize,
    sources: SmallVec<[Source; 3]>,
    destination: Option<Destination>,
    /// The lane masks that take a comparison's result, or the flag. `null` where there is none.
    masks: [Reg; 2],
}

#[derive(Clone, Copy)]
struct Source {
    origin: Origin,
    extract: Extract,
}

#[derive(Clone, Copy)]
enum Origin {
    Scalar(ScalarSource),
    Vector(VectorOperand),
    /// The lane's bit of a mask.
    Mask(ScalarSource),
    LaneId,
}

#[derive(Clone, Copy)]
struct Destination {
    operand: VectorOperand,
    /// Cuts the result to size, before it moves up by `shift`.
    extract: Extract,
    shift: u32,
    /// The bits of each register that are overwritten.
    mask: u32,
}

impl Decoder<'_> {
    pub(super) fn vector_alu(&self) -> Decoded {
        let (alus, parts) = match self.inst.opcode {
            Opcode::VInt(VInt::Nop) => return Ok(Step::Nop),
            Opcode::VInt(VInt::SwapB16) => self.swap(Ty::U16)?,
            Opcode::VInt(VInt::SwapB32) => self.swap(Ty::U32)?,
            Opcode::VPacked(VPacked::PkMovB32) => self.packed_move()?,
            _ => match self.find_alu() {
                None => return self.whole_wave(),
                Some(alu) if self.inst.mods.encoding == Encoding::DualX => self.dual(alu)?,
                Some(alu) if alu.is_packed => {
                    let parts = smallvec![self.part(&alu, Some(Half::Lo))?, self.part(&alu, Some(Half::Hi))?];
                    (smallvec![alu], parts)
                }
                Some(alu) => {
                    let parts = smallvec![self.part(&alu, None)?];
                    (smallvec![alu], parts)
                }
            },
        };
        let shuffle = self.inst.mods.dpp.map(|dpp| Box::new(Shuffle::new(dpp)));
        Ok(Step::Vector(Box::new(VectorOp { alus, parts, shuffle })))
    }

    fn find_alu(&self) -> Option<Alu> {
        if let Opcode::VInt(opcode) = self.inst.opcode
            && let Some(hot) = Hot::of(opcode)
        {
            return Some(hot.alu().saturating(self.inst.clamps()));
        }
        let (opcode, mods) = (self.inst.opcode, &self.inst.mods);
        let signs = [0, 1].map(|source| mods.neg >> source & 1 != 0);
        let variant = Variant { clamp: self.inst.clamps(), truth_table: mods.bitop3, signs };
        match self.inst.opcode {
            Opcode::Matrix(_) => None,
            Opcode::VFloat(_) | Opcode::VCvt(_) | Opcode::ScaledCvt(_) => {
                float::alu(self.inst, self.machine).or_else(|| integer::vector::alu(opcode, variant))
            }
            _ => integer::vector::alu(opcode, variant).or_else(|| float::alu(self.inst, self.machine)),
        }
    }

    fn dual(&self, first: Alu) -> Decoded<Parts> {
        let is_paired =
            self.module.insts.get(self.index + 1).is_some_and(|y| y.mods.encoding == Encoding::DualY);
        if !is_paired {
            return Err(Refusal::Invalid(Rule::LoneDualHalf, "half of a dual pair stands alone".into()));
        }
        let other = Decoder::new(self.module, self.index + 1);
        other.check_register_files()?;
        let Some(second) = other.find_alu() else { return unsupported("its second half is not implemented") };
        let parts = smallvec![self.part(&first, None)?, Part { alu: 1, ..other.part(&second, None)? }];
        Ok((smallvec![first, second], parts))
    }

    fn swap(&self, ty: Ty) -> Decoded<Parts> {
        let part = |to: usize, from: usize| {
            let operand = self.vector(from, 1)?;
            let offset = if operand.reg.half == Some(Half::Hi) { 16 } else { 0 };
            let source = Source { origin: Origin::Vector(operand), extract: Extract::whole(ty, offset) };
            Ok(Part::moving(source, self.destination(to, ty)?))
        };
        Ok((smallvec![Alu::exact(ty, [ty], |[a]| a)], smallvec![part(0, 1)?, part(1, 0)?]))
    }

    /// `v_pk_mov_b32` takes each half of its result from a different source.
    fn packed_move(&self) -> Decoded<Parts> {
        let part = |source: usize, half: Half| {
            let value = self.packed_source(source + 1, source, Ty::U32, Half::Lo)?;
            Ok(Part::moving(value, self.packed_destination(Ty::U32, half)?))
        };
        Ok((
            smallvec![Alu::exact(Ty::U32, [Ty::U32], |[a]| a)],
            smallvec![part(0, Half::Lo)?, part(1, Half::Hi)?],
        ))
    }

    fn part(&self, alu: &Alu, half: Option<Half>) -> Decoded<Part> {
        let (first, mask_dwords) = (self.info.first_source(), self.machine.wave.mask_dwords());
        let mut sources = SmallVec::new();
        for (number, &ty) in alu.sources().iter().enumerate() {
            let written = Some(first + number).filter(|&position| position < self.inst.operands.len());
            let whole = |origin| Source { origin, extract: Extract::whole(ty, 0) };
            sources.push(match (ty, written, half) {
                (Ty::LaneId, ..) => whole(Origin::LaneId),
                (Ty::Flag, Some(position), _) => whole(Origin::Mask(self.scalar(position, mask_dwords)?)),
                (Ty::Flag, None, _) => whole(Origin::Mask(ScalarSource::Register(self.machine.vcc()))),
                (_, _, Some(half)) => self.packed_source(written.unwrap_or(0), number, ty, half)?,
                (_, Some(position), None) => self.source(position, number, ty)?,
                (_, None, None) => self.old_value(ty)?,
            });
        }
        let is_cmpx = matches!(self.inst.opcode, Opcode::VCmpx(_));
        let exec = if is_cmpx { self.machine.exec() } else { Reg::NULL };
        let (destination, mask) = match (alu.result, half) {
            (Ty::Flag, _) => (None, self.scalar_register(0, mask_dwords)?),
            (ty, Some(half)) => (Some(self.packed_destination(ty, half)?), Reg::NULL),
            (ty, None) if alu.has_flag => {
                (Some(self.destination(0, ty)?), self.scalar_register(1, mask_dwords)?)
            }
            (ty, None) => (Some(self.destination(0, ty)?), Reg::NULL),
        };
        Ok(Part { alu: 0, sources, destination, masks: [mask, exec] })
    }

    fn origin(&self, position: usize, dwords: u8) -> Decoded<Origin> {
        match self.irregular_constant(position) {
            Some(bits) => Ok(Origin::Scalar(ScalarSource::Constant(bits))),
            None if self.is_vector(position) => self.vector(position, dwords).map(Origin::Vector),
            None => self.scalar(position, dwords).map(Origin::Scalar),
        }
    }

    /// Source `number`, at `position` among the operands.
    fn source(&self, position: usize, number: usize, ty: Ty) -> Decoded<Source> {
        let (mods, has) = (&self.inst.mods, |bits: u8| bits >> number & 1 != 0);
        let origin = self.origin(position, ty.dwords())?;
        if ty.half().is_some() {
            let halves = self.is_vop3p().then(|| [has(mods.op_sel), has(self.inst.op_sel_hi())]);
            let neg_hi = if halves.is_some() { mods.neg_hi } else { mods.neg };
            let extract =
                Extract::pair(halves.unwrap_or([false, true]), has(mods.abs), [has(mods.neg), has(neg_hi)]);
            return Ok(Source { origin, extract });
        }
        let extract = match mods.sdwa.and_then(|sdwa| sdwa.src_sel.get(number).copied()) {
            Some(select) => Extract::field(ty, select.field(), has(mods.sext)),
            None => {
                // Any other constant has been cut to the operand's width, so `op_sel` has nothing to pick.
                let is_constant =
                    self.operand(position).imm().is_some() && self.irregular_constant(position).is_none();
                let is_high = self.half_of(position) == Some(Half::Hi) || (has(mods.op_sel) && !is_constant);
                Extract::whole(ty, if is_high && ty.bits() <= 16 { 16 } else { 0 })
            }
        };
        // In a dot product of mixed signs, `neg` says which sources are signed.
        let neg = has(mods.neg)
            && !matches!(self.inst.opcode, Opcode::VPacked(VPacked::Dot4I32Iu8 | VPacked::Dot8I32Iu4));
        Ok(Source::narrowed(origin, extract.with_sign(ty, has(mods.abs), neg)))
    }

    fn packed_source(&self, position: usize, number: usize, ty: Ty, half: Half) -> Decoded<Source> {
        let (mods, has) = (&self.inst.mods, |bits: u8| bits >> number & 1 != 0);
        let (is_high, neg) = match half {
            Half::Lo => (has(mods.op_sel), has(mods.neg)),
            Half::Hi => (has(self.inst.op_sel_hi()), has(mods.neg_hi)),
        };
        let (origin, offset) = match self.origin(position, (ty.bits() / 16) as u8)? {
            Origin::Vector(pair) if ty.bits() == 32 => {
                (Origin::Vector(VectorOperand { reg: pair.reg.part(is_high.into()), ..pair }), 0)
            }
            origin if ty.bits() == 32 && self.machine.has(Features::DWORD_SCALARS) => (origin, 0),
            origin => (origin, ty.bits() * u32::from(is_high)),
        };
        Ok(Source::narrowed(origin, Extract::whole(ty, offset).with_sign(ty, false, neg)))
    }

    /// The destination as a source.
    fn old_value(&self, ty: Ty) -> Decoded<Source> {
        let offset = if ty.bits() == 16 && self.writes_high_half(0) { 16 } else { 0 };
        Ok(Source::narrowed(Origin::Vector(self.vector(0, ty.dwords())?), Extract::whole(ty, offset)))
    }

    fn destination(&self, position: usize, ty: Ty) -> Decoded<Destination> {
        let operand = self.vector(position, ty.dwords())?;
        let (shift, width, unused) = match self.inst.mods.sdwa {
            _ if ty.bits() > 32 => (0, 64, Unused::Pad),
            Some(Sdwa { dst_sel, dst_unused, .. }) => (dst_sel.field().0, dst_sel.field().1, dst_unused),
            None if ty.bits() > 16 => (0, 64, Unused::Pad),
            None if self.writes_high_half(position) => (16, 16, Unused::Preserve),
            None if self.clears_high_half() => (0, 16, Unused::Pad),
            None => (0, 16, Unused::Preserve),
        };
        Ok(Destination::new(operand, ty, (shift, width), unused))
    }

    fn packed_destination(&self, ty: Ty, half: Half) -> Decoded<Destination> {
        let is_high = half == Half::Hi;
        if ty.bits() == 16 {
            return Ok(Destination::new(
                self.vector(0, 1)?,
                ty,
                (16 * u32::from(is_high), 16),
                Unused::Preserve,
            ));
        }
        let pair = self.vector(0, 2)?;
        Ok(Destination::new(
            VectorOperand { reg: pair.reg.part(is_high.into()), ..pair },
            ty,
            (0, 32),
            Unused::Pad,
        ))
    }

    fn half_of(&self, position: usize) -> Option<Half> {
        self.operand(position).reg()?.half
    }

    fn is_vop3p(&self) -> bool {
        self.info.traits.contains(wavecheck_isa::Traits::PACKED)
    }

    fn writes_high_half(&self, position: usize) -> bool {
        match self.inst.opcode {
            Opcode::VPacked(VPacked::FmaMixhiF16 | VPacked::MadMixhiF16 | VPacked::FmaMixhiBf16) => true,
            _ => self.half_of(position) == Some(Half::Hi) || self.inst.mods.op_sel & 8 != 0,
        }
    }

    /// On gfx9, the 16-bit instructions that gfx8 already had still clear the other half.
    fn clears_high_half(&self) -> bool {
        let is_old = self.info.short_encoding.contains(self.machine.target)
            || matches!(
                self.inst.opcode,
                Opcode::VInt(VInt::MadLegacyU16 | VInt::MadLegacyI16)
                    | Opcode::VFloat(VFloat::MadLegacyF16 | VFloat::FmaLegacyF16 | VFloat::DivFixupLegacyF16)
            );
        is_old && self.machine.has(Features::CLEARS_HIGH_HALF)
    }
}

type Parts = (SmallVec<[Alu; 1]>, SmallVec<[Part; 1]>);

impl Part {
    fn moving(source: Source, destination: Destination) -> Self {
        Self { alu: 0, sources: smallvec![source], destination: Some(destination), masks: [Reg::NULL; 2] }
    }
}

impl Source {
    /// Notes which half of a register is read, since a load into the other half may be in flight.
    fn narrowed(mut origin: Origin, extract: Extract) -> Self {
        if let Origin::Vector(operand) = &mut origin {
            operand.reg.half = extract.half();
        }
        Self { origin, extract }
    }
}

impl Destination {
    fn new(mut operand: VectorOperand, ty: Ty, (shift, width): (u32, u32), unused: Unused) -> Self {
        let mask = if unused == Unused::Preserve { (low_bits(width) << shift) as u32 } else { u32::MAX };
        operand.reg.half = match mask {
            0..=0xffff => Some(Half::Lo),
            _ if mask & 0xffff == 0 => Some(Half::Hi),
            _ => None,
        };
        let extends = unused == Unused::Sext && width <= ty.bits();
        Self { operand, extract: Extract::field(Ty::U64, (0, width.min(ty.bits())), extends), shift, mask }
    }
}
