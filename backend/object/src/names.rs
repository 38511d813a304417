//! Gives each address that a listing refers to a name.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::image::{Base, CodeObject, OFFSET_TABLE, Relocation};

/// The labels of a listing. Each is spelled as assembly needs it, and no two are the same.
pub(crate) struct Names<'a> {
    object: &'a CodeObject,
    /// The symbols at each address, the one that references use last.
    symbols: BTreeMap<u64, Vec<String>>,
    taken: FxHashSet<String>,
}

impl<'a> Names<'a> {
    pub fn new(object: &'a CodeObject) -> Self {
        Self { object, symbols: BTreeMap::new(), taken: FxHashSet::default() }
    }

    /// Adds a symbol, and gives its spelling. Local symbols of different source files may share a name.
    pub fn define(&mut self, name: &str, address: u64) -> String {
        let mut spelling = spelled(name);
        if !self.taken.insert(spelling.clone()) {
            spelling = spelled(&format!("{name}.{}", self.taken.len()));
            self.taken.insert(spelling.clone());
        }
        self.symbols.entry(address).or_default().push(spelling.clone());
        spelling
    }

    pub fn at(&self, address: u64) -> &[String] {
        self.symbols.get(&address).map_or(&[], Vec::as_slice)
    }

    /// The nearest symbol at or before an address in the same section, and the distance from it.
    fn nearest(&self, address: u64) -> Option<(&str, i64)> {
        let section = &self.object.sections[self.object.section_at(address)?];
        let (start, names) = self.symbols.range(section.address..=address).next_back()?;
        Some((names.last()?, (address - start) as i64))
    }

    /// The expression for `SYMBOL + ADDEND` of a relocation, with a specifier such as `@rel32@lo`.
    /// `bias` is the part of the addend that does not count towards finding the symbol.
    pub fn of_relocation(&self, relocation: &Relocation, specifier: &str, bias: i64) -> Option<String> {
        match &relocation.base {
            Base::External(name) => Some(format!("{}{specifier}{:+}", spelled(name), relocation.addend)),
            Base::Address(_) => {
                self.of_address(relocation.address()?.wrapping_sub(bias as u64), specifier, bias)
            }
        }
    }

    /// The expression for `address + bias`.
    pub fn of_address(&self, address: u64, specifier: &str, bias: i64) -> Option<String> {
        let (name, distance) = self.nearest(address)?;
        Some(format!("{name}{specifier}{:+}", distance.wrapping_add(bias)))
    }

    /// The expression for the address of a slot of the global offset table, plus `bias`.
    pub fn of_slot(&self, slot: &Relocation, specifier: &str, bias: i64) -> Option<String> {
        let name = match &slot.base {
            Base::External(name) => spelled(name),
            Base::Address(_) => self.at(slot.address()?).last()?.clone(),
        };
        Some(format!("{name}{specifier}{bias:+}"))
    }

    /// What the loader puts at an address, if that is a slot of the global offset table.
    pub fn slot_at(&self, address: u64) -> Option<&'a Relocation> {
        let section = &self.object.sections[self.object.section_at(address)?];
        self.object.relocations.get(&address).filter(|_| section.name == OFFSET_TABLE)
    }
}

/// A symbol as assembly writes it: in quotes, unless it is a plain word.
pub(crate) fn spelled(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
    if name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return name.into();
    }
    let mut quoted = String::from('"');
    for character in name.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => _ = write!(quoted, "\\{:03o}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
