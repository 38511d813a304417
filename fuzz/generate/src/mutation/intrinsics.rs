//! What a mutation may do with each intrinsic.
//!
//! LLVM is right to fail on an intrinsic that the target lacks, or on an immediate that is out of range. So all but
//! those listed here stay as they are, and on the target that they were written for.

use wavecheck_ir::{CallingConv, Flags, Function, Inst, Module, Place, RegFile, TypeId};

/// The exponentials and their kin, of which LLVM has none for `double`.
pub const ELEMENTARY: &[&str] = &["exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos"];

/// Arithmetic within one lane. The intrinsics of a row have the same signatures, on every target.
#[rustfmt::skip]
const FAMILIES: &[&[&str]] = &[
    &["ctpop", "bitreverse"],
    &["ctlz", "cttz", "abs"],
    &["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"],
    &["fshl", "fshr"],
    &["scmp", "ucmp"],
    &["uadd.with.overflow", "usub.with.overflow", "sadd.with.overflow", "ssub.with.overflow", "umul.with.overflow",
      "smul.with.overflow"],
    &["fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "sqrt", "canonicalize"],
    ELEMENTARY,
    &["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "copysign"],
    &["fma", "fmuladd"],
    &["fptosi.sat", "fptoui.sat"],
    &["is.fpclass"],
    &["vector.reduce.add", "vector.reduce.mul", "vector.reduce.and", "vector.reduce.or", "vector.reduce.xor",
      "vector.reduce.smin", "vector.reduce.smax", "vector.reduce.umin", "vector.reduce.umax"],
    &["vector.reduce.fmin", "vector.reduce.fmax", "vector.reduce.fminimum", "vector.reduce.fmaximum"],
    &["vector.reduce.fadd", "vector.reduce.fmul"],
    &["amdgcn.ubfe", "amdgcn.sbfe"],
    &["amdgcn.mul.u24", "amdgcn.mul.i24"],
    &["amdgcn.mulhi.u24", "amdgcn.mulhi.i24"],
    &["amdgcn.sad.u8", "amdgcn.sad.hi.u8", "amdgcn.sad.u16", "amdgcn.msad.u8", "amdgcn.lerp", "amdgcn.perm",
      "amdgcn.alignbyte"],
    &["amdgcn.cvt.pk.i16", "amdgcn.cvt.pk.u16"],
    &["amdgcn.cvt.pknorm.i16", "amdgcn.cvt.pknorm.u16"],
    &["amdgcn.rcp", "amdgcn.rsq", "amdgcn.sqrt"],
    &["amdgcn.exp2", "amdgcn.log", "amdgcn.sin", "amdgcn.cos"],
    &["amdgcn.fract", "amdgcn.frexp.mant"],
    &["amdgcn.frexp.exp"],
    &["amdgcn.fmed3"],
    &["amdgcn.fmul.legacy"],
    &["amdgcn.class"],
    &["amdgcn.cvt.pkrtz"],
];

/// Further `llvm.amdgcn` intrinsics that every target has.
#[rustfmt::skip]
const EVERYWHERE: &[&str] = &[
    "workitem.id.x", "workitem.id.y", "workitem.id.z", "workgroup.id.x", "workgroup.id.y", "workgroup.id.z",
    "dispatch.ptr", "kernarg.segment.ptr", "implicitarg.ptr", "is.shared", "is.private",
    "mbcnt.lo", "mbcnt.hi", "readfirstlane", "readlane", "writelane", "s.barrier", "wave.barrier",
];

/// How the names start of intrinsics that have rules about the code round them.
#[rustfmt::skip]
const DEMANDING: &[&str] = &[
    "experimental.", "amdgcn.init.", "amdgcn.cs.chain", "amdgcn.if", "amdgcn.else", "amdgcn.loop", "amdgcn.end.cf",
    "amdgcn.strict.", "amdgcn.wwm", "amdgcn.wqm", "amdgcn.softwqm", "amdgcn.set.inactive", "amdgcn.call.whole.wave",
    "amdgcn.s.setreg", "set.", "stacksave",
];

/// The intrinsic that an instruction calls, without `llvm.`.
pub fn name_of<'m>(module: &'m Module, inst: &Inst) -> Option<&'m str> {
    module.intrinsic(inst.as_call()?)?.strip_prefix("llvm.")
}

/// The table's own spelling of the arithmetic that an instruction calls, and its row.
pub fn family_of(module: &Module, inst: &Inst) -> Option<(&'static str, &'static [&'static str])> {
    let name = name_of(module, inst)?;
    FAMILIES.iter().find_map(|&family| Some((*family.iter().find(|&&member| member == name)?, family)))
}

/// Whether an argument of such arithmetic has to be a constant.
pub fn is_immediate(name: &str, position: usize) -> bool {
    position == 1 && ["ctlz", "cttz", "abs", "is.fpclass"].contains(&name)
}

/// Whether every target takes an instruction that some target does.
pub fn suits_any_target(module: &Module, inst: &Inst) -> bool {
    if let Some(asm) = inst.as_call().and_then(|call| call.as_asm()) {
        let is_common =
            |place: &Place| matches!(place, Place::File(RegFile::Sgpr | RegFile::Vgpr) | Place::Tied(_));
        return asm.is_comment() && asm.constraints.0.iter().all(|constraint| is_common(&constraint.place));
    }
    let Some(name) = name_of(module, inst) else { return true };
    match name.strip_prefix("amdgcn.") {
        Some(name) if EVERYWHERE.contains(&name) => true,
        Some(_) => family_of(module, inst).is_some() && module.types.scalar(inst.ty) != TypeId::BFLOAT,
        None => !name.starts_with("r600.") && !name.ends_with("_register"),
    }
}

/// The same for a whole function. A limit on its registers may be too tight for another target.
pub fn is_portable(module: &Module, function: &Function) -> bool {
    let has_limit = ["amdgpu-num-vgpr", "amdgpu-num-sgpr"].iter().any(|name| function.attrs.has(name));
    !has_limit && function.insts().all(|inst| suits_any_target(module, &function[inst]))
}

/// Whether instructions and blocks can be added to a function anywhere.
pub fn takes_additions(module: &Module, function: &Function) -> bool {
    use CallingConv::{AmdgpuCsChain, AmdgpuCsChainPreserve, AmdgpuGfxWholeWave};
    let is_demanding = |inst: &Inst| {
        let name = name_of(module, inst).unwrap_or_default();
        inst.flags.contains(Flags::MUSTTAIL) || DEMANDING.iter().any(|start| name.starts_with(start))
    };
    !matches!(function.calling_conv, AmdgpuCsChain | AmdgpuCsChainPreserve | AmdgpuGfxWholeWave)
        && !function.attrs.has("strictfp")
        && !function.insts().any(|inst| is_demanding(&function[inst]))
}
