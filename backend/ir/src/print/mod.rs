//! Writes IR text, in spellings that LLVM 14 and later read wherever the module's own features allow.

mod function;
mod inst;
mod values;

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use crate::parse::is_word_byte;
use crate::{AddrSpace, Attribute, Attributes, Global, GlobalKind, Linkage, Module, Type, TypeId};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self, f).module()
    }
}

impl Module {
    pub fn display_type(&self, ty: TypeId) -> impl Display + '_ {
        fmt::from_fn(move |f| Printer::new(self, f).ty(ty))
    }
}

struct Printer<'a, 'f> {
    module: &'a Module,
    out: &'a mut Formatter<'f>,
    /// Function attributes met so far, in order, which are printed as groups at the end.
    groups: Vec<&'a Attributes>,
    group_numbers: FxHashMap<&'a Attributes, usize>,
    /// The function being printed.
    scope: Option<function::Scope<'a>>,
}

impl Write for Printer<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(module: &'a Module, out: &'a mut Formatter<'f>) -> Self {
        Self { module, out, groups: Vec::new(), group_numbers: FxHashMap::default(), scope: None }
    }

    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        let settings = [
            ("source_filename", &module.source_filename),
            ("target datalayout", &module.data_layout),
            ("target triple", &module.triple),
        ];
        for (key, value) in settings {
            value.iter().try_for_each(|value| writeln!(self, "{key} = {}", Quoted(value.as_bytes())))?;
        }
        self.type_definitions()?;
        self.section(&module.directives, |printer, line| writeln!(printer, "{line}"))?;
        self.section(module.globals.values(), Self::global)?;
        for function in module.functions.values().filter(|function| !function.implicit) {
            self.function(function)?;
        }
        let groups = std::mem::take(&mut self.groups);
        self.section(groups.into_iter().enumerate(), |printer, (number, group)| {
            printer.group(number, group)
        })?;
        self.section(&module.named_metadata.0, |printer, (name, node)| {
            printer.metadata_definition(name, node)
        })?;
        self.section(&module.metadata, |printer, (number, node)| printer.metadata_definition(number, node))
    }

    /// Prints items after a blank line, if there are any.
    fn section<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        let mut items = items.into_iter().peekable();
        items.peek().map_or(Ok(()), |_| writeln!(self))?;
        items.try_for_each(|item| print(self, item))
    }

    /// Prints items with commas between them.
    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            self.write_str(if index == 0 { "" } else { ", " })?;
            print(self, item)
        })
    }

    fn type_definitions(&mut self) -> fmt::Result {
        let is_named = |(_, ty): &(TypeId, &Type)| match ty {
            Type::Struct(body) => body.name.is_some(),
            Type::Opaque(spelling) => spelling.starts_with('%'),
            _ => false,
        };
        self.section(self.module.types.iter().filter(is_named), |printer, (id, ty)| {
            printer.ty(id)?;
            printer.write_str(" = type ")?;
            match ty {
                Type::Struct(body) => printer.braced(body.packed, body.fields.iter().copied(), Self::ty)?,
                _ => printer.write_str("opaque")?,
            }
            writeln!(printer)
        })
    }

    fn global(&mut self, global: &'a Global) -> fmt::Result {
        write!(self, "@{} =", Name::global(&global.name))?;
        if global.linkage != Linkage::External || global.initializer.is_none() {
            write!(self, " {}", global.linkage)?;
        }
        self.words(&global.qualifiers)?;
        let is_alias = global.kind == GlobalKind::Alias;
        if global.addr_space != AddrSpace::FLAT && !is_alias {
            write!(self, " addrspace({})", global.addr_space.0)?;
        }
        let initialized = if global.externally_initialized { " externally_initialized" } else { "" };
        write!(self, "{initialized} {} ", global.kind)?;
        self.ty(global.ty)?;
        match global.initializer {
            Some(aliasee) if is_alias => self.further_value(aliasee.into())?,
            Some(initializer) => self.write_str(" ").and_then(|()| self.constant(initializer))?,
            None => {}
        }
        global
            .section
            .iter()
            .try_for_each(|section| write!(self, ", section {}", Quoted(section.as_bytes())))?;
        global.placement_clauses.iter().try_for_each(|clause| write!(self, ", {clause}"))?;
        global.align.iter().try_for_each(|align| write!(self, ", align {align}"))?;
        self.attachments(", ", &global.metadata)?;
        self.group_reference(&global.attrs)?;
        writeln!(self)
    }

    /// Prints each word after a space.
    fn words(&mut self, words: &[Box<str>]) -> fmt::Result {
        words.iter().try_for_each(|word| write!(self, " {word}"))
    }

    /// Prints each attribute after a space.
    fn attributes(&mut self, attributes: &Attributes) -> fmt::Result {
        attributes.iter().try_for_each(|attribute| self.attribute(attribute, false))
    }

    fn attribute(&mut self, attribute: &Attribute, in_group: bool) -> fmt::Result {
        match attribute {
            Attribute::Keyword { name, argument: None } => write!(self, " {name}"),
            Attribute::Keyword { name, argument: Some(argument) } => match &**name {
                "align" | "alignstack" if in_group => write!(self, " {name}={argument}"),
                "align" => write!(self, " align {argument}"),
                _ => write!(self, " {name}({argument})"),
            },
            Attribute::Typed { name, ty } => write!(self, " {name}({})", self.module.display_type(*ty)),
            Attribute::String { key, value } if value.is_empty() => {
                write!(self, " {}", Quoted(key.as_bytes()))
            }
            Attribute::String { key, value } => {
                write!(self, " {}={}", Quoted(key.as_bytes()), Quoted(value.as_bytes()))
            }
        }
    }

    fn group_reference(&mut self, attributes: &'a Attributes) -> fmt::Result {
        if attributes.is_empty() {
            return Ok(());
        }
        let number = *self.group_numbers.entry(attributes).or_insert_with(|| {
            self.groups.push(attributes);
            self.groups.len() - 1
        });
        write!(self, " #{number}")
    }

    fn group(&mut self, number: usize, attributes: &Attributes) -> fmt::Result {
        write!(self, "attributes #{number} = {{")?;
        attributes.iter().try_for_each(|attribute| self.attribute(attribute, true))?;
        writeln!(self, " }}")
    }
}

/// A name without its sigil, in quotes if it needs them.
pub struct Name<'a> {
    text: &'a str,
    /// Whether digits alone stand for a number rather than a name.
    may_be_number: bool,
}

impl<'a> Name<'a> {
    /// The name of a function, a global or a type. Unnamed ones keep their numbers as their names.
    pub fn global(text: &'a str) -> Self {
        Self { text, may_be_number: true }
    }

    fn local(text: &'a str) -> Self {
        Self { text, may_be_number: false }
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bytes = self.text.as_bytes();
        let is_bare = match bytes.first() {
            Some(b'0'..=b'9') => self.may_be_number && bytes.iter().all(u8::is_ascii_digit),
            Some(_) => bytes.iter().all(|&byte| is_word_byte(byte)),
            None => false,
        };
        if is_bare { f.write_str(self.text) } else { Quoted(bytes).fmt(f) }
    }
}

struct Quoted<'a>(&'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}
