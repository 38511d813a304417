//! The names of intrinsics.

use super::{FloatKind, Type, TypeId, Types};

/// Families whose own names hold scalar types, as `llvm.amdgcn.cvt.pk.fp8.f32` does. Where they are
/// overloaded, the first suffix is a vector.
const SCALARS_IN_NAME: &[&str] = &[
    "llvm.amdgcn.cvt.",
    "llvm.amdgcn.dot4.",
    "llvm.amdgcn.fdot2.f16",
    "llvm.amdgcn.fdot2.bf16",
    "llvm.amdgcn.interp.",
    "llvm.amdgcn.mfma.",
    "llvm.amdgcn.pk.add.",
    "llvm.amdgcn.smfmac.",
    "llvm.amdgcn.swmmac.",
    "llvm.amdgcn.wmma.",
];

/// Other names that end in what looks like a suffix.
const ENDS_IN_SCALAR: &[&str] = &[
    "llvm.amdgcn.add.max.i32",
    "llvm.amdgcn.add.min.i32",
    "llvm.amdgcn.ashr.pk.i8.i32",
    "llvm.amdgcn.ashr.pk.u8.i32",
    "llvm.amdgcn.fdot2.f32.bf16",
    "llvm.amdgcn.fdot2c.f32.bf16",
    "llvm.amdgcn.mul.i24",
    "llvm.amdgcn.mulhi.i24",
    "llvm.amdgcn.sat.pk4.i4.i8",
];

/// An intrinsic's name without the suffixes that spell its overloaded types.
pub fn intrinsic_base_name(name: &str) -> &str {
    if let Some(base) = ENDS_IN_SCALAR.iter().find(|base| name.starts_with(**base)) {
        return base;
    }
    let mut base = name;
    let mut first_vector = name.len();
    while let Some((rest, suffix)) = base.rsplit_once('.').filter(|(_, suffix)| is_type_suffix(suffix)) {
        if suffix.starts_with('v') {
            first_vector = rest.len();
        }
        base = rest;
    }
    if SCALARS_IN_NAME.iter().any(|family| name.starts_with(family)) { &name[..first_vector] } else { base }
}

fn is_type_suffix(text: &str) -> bool {
    let Some(letter) = text.chars().next() else { return false };
    let after_letter = &text[letter.len_utf8()..];
    let after_number = after_letter.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_number = after_number.len() < after_letter.len();
    match letter {
        'i' => has_number && after_number.is_empty(),
        // A typed pointer is followed by what it points to.
        'p' | 'v' | 'a' if has_number => {
            letter == 'p' || after_number.starts_with(['i', 'f', 'b', 'p', 'v', 'a', 's'])
        }
        _ => matches!(text, "f16" | "bf16" | "f32" | "f64" | "f80" | "f128") || text.starts_with("sl_"),
    }
}

impl Types {
    /// How an overloaded intrinsic's name spells a type: `v4f32`, `p1`.
    pub fn overload_suffix(&self, ty: TypeId) -> String {
        match &self[ty] {
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(FloatKind::BFloat) => "bf16".to_owned(),
            Type::Float(kind) => format!("f{}", kind.bits()),
            Type::Ptr(space) => format!("p{}", space.0),
            Type::Vector { len, element } => format!("v{len}{}", self.overload_suffix(*element)),
            Type::Array { len, element } => format!("a{len}{}", self.overload_suffix(*element)),
            Type::Struct(body) => {
                format!(
                    "sl_{}s",
                    body.fields.iter().map(|&field| self.overload_suffix(field)).collect::<String>()
                )
            }
            _ => "isVoid".to_owned(),
        }
    }
}
