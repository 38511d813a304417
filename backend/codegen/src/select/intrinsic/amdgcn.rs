//! AMDGPU's own intrinsics, but for those on lanes and matrices.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, AddrSpace};
use wavecheck_isa::{
    self as isa, Control, Features, Flags, Modifiers, Opcode, Reg, Salu, VCvt, VFloat, VInt, VLane, VPacked,
};

use super::{Selector, Site, look_up};
use crate::abi::{Input, Needs};
use crate::build::{PLACEHOLDER, Source, SyncScope, sources};
use crate::error::Result;
use crate::mir::{Dword, Operand, Place, Role};
use crate::select::pointer::points_into;
use crate::select::value::{Packing, Part, Value, whole};

/// Intrinsics that are one instruction with the same operands, and then perhaps a flag to clamp.
const DIRECT: &[(&str, Opcode)] = &[
    ("alignbyte", Opcode::VInt(VInt::AlignbyteB32)),
    ("cvt.pk.i16", Opcode::VInt(VInt::CvtPkI16I32)),
    ("cvt.pk.u16", Opcode::VInt(VInt::CvtPkU16U32)),
    ("cvt.pk.u8.f32", Opcode::VCvt(VCvt::CvtPkU8F32)),
    ("cvt.pknorm.i16", Opcode::VCvt(VCvt::CvtPkNormI16F32)),
    ("cvt.pknorm.u16", Opcode::VCvt(VCvt::CvtPkNormU16F32)),
    ("cvt.pkrtz", Opcode::VCvt(VCvt::CvtPkRtzF16F32)),
    ("fdot2", Opcode::VPacked(VPacked::Dot2F32F16)),
    ("fdot2.f32.bf16", Opcode::VPacked(VPacked::Dot2F32Bf16)),
    ("fmul.legacy", Opcode::VFloat(VFloat::MulLegacyF32)),
    ("lerp", Opcode::VInt(VInt::LerpU8)),
    ("mbcnt.hi", Opcode::VLane(VLane::MbcntHi)),
    ("mbcnt.lo", Opcode::VLane(VLane::MbcntLo)),
    ("msad.u8", Opcode::VInt(VInt::MsadU8)),
    ("mul.i24", Opcode::VInt(VInt::MulI32I24)),
    ("mul.u24", Opcode::VInt(VInt::MulU32U24)),
    ("mulhi.i24", Opcode::VInt(VInt::MulHiI32I24)),
    ("mulhi.u24", Opcode::VInt(VInt::MulHiU32U24)),
    ("perm", Opcode::VInt(VInt::PermB32)),
    ("sad.hi.u8", Opcode::VInt(VInt::SadHiU8)),
    ("sad.u16", Opcode::VInt(VInt::SadU16)),
    ("sad.u8", Opcode::VInt(VInt::SadU8)),
    ("sbfe", Opcode::VInt(VInt::BfeI32)),
    ("sdot2", Opcode::VPacked(VPacked::Dot2I32I16)),
    ("sffbh", Opcode::VInt(VInt::ClsI32)),
    ("ubfe", Opcode::VInt(VInt::BfeU32)),
    ("udot2", Opcode::VPacked(VPacked::Dot2U32U16)),
    ("udot4", Opcode::VPacked(VPacked::Dot4U32U8)),
    ("udot8", Opcode::VPacked(VPacked::Dot8U32U4)),
];

/// The same for floats of 32 and of 64 bits, where there is one for the latter.
const DIRECT_BY_WIDTH: &[(&str, [VFloat; 2])] = &[
    ("cos", [VFloat::CosF32; 2]),
    ("exp2", [VFloat::ExpF32; 2]),
    ("fmed3", [VFloat::Med3F32; 2]),
    ("fract", [VFloat::FractF32, VFloat::FractF64]),
    ("frexp.exp", [VFloat::FrexpExpI32F32, VFloat::FrexpExpI32F64]),
    ("frexp.mant", [VFloat::FrexpMantF32, VFloat::FrexpMantF64]),
    ("log", [VFloat::LogF32; 2]),
    ("rcp", [VFloat::RcpF32, VFloat::RcpF64]),
    ("rsq", [VFloat::RsqF32, VFloat::RsqF64]),
    ("sin", [VFloat::SinF32; 2]),
    ("sqrt", [VFloat::SqrtF32, VFloat::SqrtF64]),
];

/// Signed dot products, and the instruction with a sign for each source that replaces each from gfx11 on.
const SIGNED_DOTS: &[(&str, [VPacked; 2])] = &[
    ("dot4", [VPacked::Dot4I32I8, VPacked::Dot4I32Iu8]),
    ("dot8", [VPacked::Dot8I32I4, VPacked::Dot8I32Iu4]),
];

/// Instructions whose one operand is a constant.
const CONTROLS: &[(&str, Control)] = &[
    ("s.barrier.signal", Control::BarrierSignal),
    ("s.barrier.wait", Control::BarrierWait),
    ("s.nop", Control::Nop),
    ("s.setprio", Control::Setprio),
    ("s.sleep", Control::Sleep),
    ("s.wait.tensorcnt", Control::WaitTensorcnt),
];

/// `load` or `store`, if the name is that of a plain access to a raw or a structured buffer.
fn buffer_operation(name: &str) -> Option<&str> {
    let (kind, access) = name.split_once(".buffer.")?;
    let is_plain =
        ["raw", "raw.ptr", "struct", "struct.ptr"].contains(&kind) && ["load", "store"].contains(&access);
    is_plain.then_some(access)
}

impl Selector<'_> {
    /// None if there is no such intrinsic.
    pub(super) fn amdgcn(&mut self, site: &Site) -> Result<Option<Value>> {
        let name = site.name;
        Ok(Some(if let Some(dimension) = Needs::workitem_dimension(name) {
            whole(&[self.workitem_id(dimension)?])
        } else if let Some(input) = Input::read_by(name) {
            whole(&self.input(input)?)
        } else if let Some(opcode) = look_up(DIRECT, name) {
            self.direct(site, opcode, &site.args, 0)?
        } else if name == "fmed3" && site.ty == ir::TypeId::HALF {
            self.direct(site, VFloat::Med3F16.into(), &site.args, 0)?
        } else if let Some(by_width) = look_up(DIRECT_BY_WIDTH, name) {
            let is_double = self.shape(self.type_of(site.first(1)?[0]))?.bits == 64;
            self.direct(site, by_width[usize::from(is_double)].into(), &site.args, 0)?
        } else if let Some(dots) =
            name.strip_prefix("su").or(name.strip_prefix('s')).and_then(|dot| look_up(SIGNED_DOTS, dot))
        {
            self.signed_dot(site, dots)?
        } else if let Some(control) = look_up(CONTROLS, name) {
            let operand = isa::Operand::Imm((self.constant_argument(site, 0)? as i16).into());
            self.b.effect(isa::Inst::new(self.require(site, control)?, [operand]));
            Value::new()
        } else {
            return self.irregular(site);
        }))
    }

    fn irregular(&mut self, site: &Site) -> Result<Option<Value>> {
        match site.name {
            "s.barrier" => self.b.barrier(),
            "s.waitcnt" => self.b.drain(SyncScope::Workgroup),
            "s.setreg" => {
                let field = isa::Operand::Imm(self.constant_argument(site, 0)?.into());
                let value = self.int(site.first(2)?[1])?.low();
                let value =
                    Operand::new(Role::Use, smallvec![self.b.first_lane(value)], Place::SGPR).in_slot(1);
                self.b.machine_inst(
                    isa::Inst::new(Control::Setreg, [field, PLACEHOLDER]),
                    vec![value],
                    false,
                );
            }
            "s.getreg" => {
                let field = Dword::Const(self.constant_argument(site, 0)?);
                return Ok(Some(whole(&[self.b.op(Control::Getreg, &[field])])));
            }
            // Bits 29:25 of `ttmp8`.
            "wave.id" if self.b.machine.has(Features::ARCHITECTED_SGPRS) => {
                let id = self.b.alu(Salu::BfeU32, sources![Reg::ttmp(8), Dword::Const(5 << 16 | 25)]);
                return Ok(Some(whole(&id[..1])));
            }
            "wavefrontsize" => return Ok(Some(whole(&[Dword::Const(self.b.machine.lanes())]))),
            "kernarg.segment.ptr" if self.inputs.kernarg_segment.is_empty() => {
                return self.zeros(site.ty).map(Some);
            }
            "kernarg.segment.ptr" => return Ok(Some(whole(&self.inputs.kernarg_segment))),
            "is.shared" | "is.private" => {
                let space = if site.name == "is.shared" { AddrSpace::LOCAL } else { AddrSpace::PRIVATE };
                let pointer = self.int(site.first(1)?[0])?;
                return Ok(Some(smallvec![Part::Bool(points_into(&mut self.b, &pointer, space))]));
            }
            "make.buffer.rsrc" => return self.make_buffer(site).map(Some),
            name if let Some(access) = buffer_operation(name) => {
                let data = (access == "store").then(|| site.first(1)).transpose()?;
                return self.buffer_access(site, data.map(|args| args[0])).map(Some);
            }
            name if let Some(step) = name.strip_prefix("wave.reduce.") => {
                return self.reduce_wave(step, site);
            }
            _ => return self.lds_operation(site),
        }
        Ok(Some(Value::new()))
    }

    fn signed_dot(&mut self, site: &Site, [signed, mixed]: [VPacked; 2]) -> Result<Value> {
        if site.name.starts_with("su") {
            let [_, a, _, b, sum, clamp] = site.args()?;
            let signs = self.constant_argument(site, 0)? | self.constant_argument(site, 2)? << 1;
            self.direct(site, mixed.into(), &[a, b, sum, clamp], signs as u8)
        } else if Opcode::from(signed).exists_on(self.b.machine.target) {
            self.direct(site, signed.into(), &site.args, 0)
        } else {
            self.direct(site, mixed.into(), &site.args, 0b11)
        }
    }

    fn direct(&mut self, site: &Site, opcode: Opcode, args: &[ir::Value], neg: u8) -> Result<Value> {
        let specs = &self.require(site, opcode)?.info().operands;
        let (args, flags) = args.split_at_checked(specs.len() - 1).ok_or_else(|| site.wrong_signature())?;
        let types = std::iter::once(site.ty).chain(args.iter().map(|&arg| self.type_of(arg)));
        if types
            .zip(specs)
            .any(|(ty, spec)| spec.ty.bits().map(u64::from) != Some(self.module.types.bits(ty)))
        {
            return Err(site.wrong_signature());
        }
        let mut mods = Modifiers { neg, ..Modifiers::default() };
        mods.flags.set(Flags::CLAMP, flags.iter().any(|&flag| self.module.as_uint(flag) == Some(1)));
        let sources: SmallVec<[Source; 3]> = args
            .iter()
            .map(|&arg| self.packed(arg, Packing::Dense).map(Source::Value))
            .collect::<Result<_>>()?;
        let result = self.b.alu_with(opcode, &sources, mods);
        self.unpack(&result, site.ty, Packing::Dense)
    }
}
