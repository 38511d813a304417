//! The names of intrinsics.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{FloatKind, FuncId, Module, Type, TypeId, Types};

/// What a name without `llvm.` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// An intrinsic with one signature, whose name takes no suffix.
    Plain,
    /// With the pattern of its suffix, as the table has it.
    Overloaded(&'static str),
    /// Only the start of longer names, as `amdgcn.workitem` is.
    Stem,
}

static NAMES: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let mut names = FxHashMap::default();
    for line in include_str!("intrinsics.txt").lines().filter(|line| !line.starts_with('#')) {
        let (name, entry) = match line.find(['{', '*']) {
            Some(start) => (&line[..start - 1], Entry::Overloaded(&line[start..])),
            None => (line, Entry::Plain),
        };
        for stem in prefixes(name) {
            names.entry(stem).or_insert(Entry::Stem);
        }
        names.insert(name, entry);
    }
    names
});

/// The intrinsic that a function's name denotes, without the suffix that spells its overloaded types.
///
/// As in LLVM, the longest known name wins and the suffix itself is not read: `llvm.fabs.f32`,
/// `llvm.fabs.float` and `llvm.fabs` are all `llvm.fabs`. Only an overloaded intrinsic takes a suffix,
/// so `llvm.trap.later` is unknown.
pub fn known_intrinsic(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("llvm.")?;
    let (prefix, entry) = prefixes(rest).find_map(|prefix| Some((prefix, *NAMES.get(prefix)?)))?;
    let matches = matches!(entry, Entry::Overloaded(_)) || (entry == Entry::Plain && prefix == rest);
    matches.then(|| &name[.."llvm.".len() + prefix.len()])
}

/// [`known_intrinsic`], or the whole name of one that is unknown.
pub fn intrinsic_base_name(name: &str) -> &str {
    known_intrinsic(name).unwrap_or(name)
}

/// A name, and then each part of it that ends before a dot, longest first.
fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0))
}

impl Module {
    /// Declares the intrinsic `llvm.<name>` with this signature. An overloaded one gets the suffix that spells its
    /// types, unless `name` has one already.
    pub fn declare_intrinsic(&mut self, name: &str, ret: TypeId, params: &[TypeId]) -> FuncId {
        let results = match &self[ret] {
            Type::Void => &[],
            Type::Struct(body) => &body.fields[..],
            _ => std::slice::from_ref(&ret),
        };
        let pattern = if let Some(&Entry::Overloaded(pattern)) = NAMES.get(name) { pattern } else { "" };
        let positions = pattern.split('.').filter_map(|part| part.trim_matches(['{', '}']).parse().ok());
        let overloaded = positions.filter_map(|position| results.iter().chain(params).nth(position));
        let full_name =
            overloaded.fold(format!("llvm.{name}"), |name, &ty| name + "." + &self.types.overload_suffix(ty));
        self.declare(&full_name, ret, params)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_spells_the_overloaded_types() {
        let mut module = Module::default();
        let pair = module.types.literal_struct(&[TypeId::HALF, TypeId::I32]);
        for (name, ret, params, spelled) in [
            ("ctlz", TypeId::I16, &[TypeId::I16, TypeId::I1][..], "llvm.ctlz.i16"),
            ("is.fpclass", TypeId::I1, &[TypeId::BFLOAT, TypeId::I32], "llvm.is.fpclass.bf16"),
            ("frexp", pair, &[TypeId::HALF], "llvm.frexp.f16.i32"),
            (
                "memset",
                TypeId::VOID,
                &[TypeId::PTR, TypeId::I8, TypeId::I64, TypeId::I1],
                "llvm.memset.p0.i64",
            ),
            ("amdgcn.lerp", TypeId::I32, &[TypeId::I32; 3], "llvm.amdgcn.lerp"),
            ("fabs.f32", TypeId::FLOAT, &[TypeId::FLOAT], "llvm.fabs.f32"),
        ] {
            let declared = module.declare_intrinsic(name, ret, params);
            assert_eq!(module[declared].name, spelled);
        }
    }
}
