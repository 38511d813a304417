//! The names of intrinsics.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{FloatKind, Type, TypeId, Types};

/// What a name without `llvm.` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// An intrinsic with one signature, whose name takes no suffix.
    Plain,
    Overloaded,
    /// Only the start of longer names, as `amdgcn.workitem` is.
    Stem,
}

static NAMES: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let mut names = FxHashMap::default();
    for line in include_str!("intrinsics.txt").lines().filter(|line| !line.starts_with('#')) {
        let (name, entry) =
            line.strip_suffix(".*").map_or((line, Entry::Plain), |name| (name, Entry::Overloaded));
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
    let matches = entry == Entry::Overloaded || (entry == Entry::Plain && prefix == rest);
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
