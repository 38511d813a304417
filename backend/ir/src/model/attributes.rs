//! Attributes of functions, calls, parameters and results.

use std::sync::Arc;

use super::TypeId;

/// One attribute. None is interpreted when it is read, so unknown ones are kept.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `inreg`; or `align 4` and `memory(argmem: read)`, with `4` and `argmem: read` as the argument.
    Keyword { name: Box<str>, argument: Option<Box<str>> },
    /// `byval(T)`, `byref(T)`, `sret(T)` and the like.
    Typed { name: Box<str>, ty: TypeId },
    /// `"key"="value"`. The value of a bare `"key"` is empty.
    String { key: Box<str>, value: Box<str> },
}

impl Attribute {
    pub fn keyword(name: &str) -> Self {
        Self::Keyword { name: name.into(), argument: None }
    }

    pub fn string(key: &str, value: &str) -> Self {
        Self::String { key: key.into(), value: value.into() }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Keyword { name, .. } | Self::Typed { name, .. } | Self::String { key: name, .. } => name,
        }
    }
}

/// A list of attributes, with groups such as `#0` resolved. Cloning it is cheap.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Option<Arc<[Attribute]>>);

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let list: Vec<_> = attributes.into_iter().collect();
        Self((!list.is_empty()).then(|| list.into()))
    }
}

impl Attributes {
    pub fn iter(&self) -> std::slice::Iter<'_, Attribute> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether there is an attribute of any form with this name or key.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// A string attribute's value, or a keyword's argument. It is empty if the attribute has none.
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(match self.find(name)? {
            Attribute::String { value, .. } | Attribute::Keyword { argument: Some(value), .. } => value,
            _ => "",
        })
    }

    /// The value of an attribute such as `align 4` or `"amdgpu-num-vgpr"="32"`.
    pub fn int(&self, name: &str) -> Option<u64> {
        parse_int(self.get(name)?)
    }

    /// The value of an attribute such as `"amdgpu-waves-per-eu"="2,4"`, whose second number is optional.
    pub fn int_pair(&self, name: &str) -> Option<(u32, Option<u32>)> {
        let number = |text| u32::try_from(parse_int(text)?).ok();
        let value = self.get(name)?;
        Some(match value.split_once(',') {
            Some((first, second)) => (number(first)?, Some(number(second)?)),
            None => (number(value)?, None),
        })
    }

    /// The type in an attribute such as `byval(T)`.
    pub fn ty(&self, name: &str) -> Option<TypeId> {
        match self.find(name)? {
            Attribute::Typed { ty, .. } => Some(*ty),
            _ => None,
        }
    }

    /// Adds an attribute, in place of any with the same name.
    pub fn set(&mut self, attribute: Attribute) {
        let others = self.iter().filter(|other| other.name() != attribute.name());
        *self = others.chain([&attribute]).cloned().collect();
    }

    pub fn remove(&mut self, name: &str) {
        *self = self.iter().filter(|attribute| attribute.name() != name).cloned().collect();
    }

    /// As in LLVM, the last of several with one name counts.
    fn find(&self, name: &str) -> Option<&Attribute> {
        self.iter().rfind(|attribute| attribute.name() == name)
    }
}

fn parse_int(text: &str) -> Option<u64> {
    let text = text.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}
