//! Reads lists of attributes. Any word can be one, so each list ends at the words that may follow it.

use super::constants::starts_constant;
use super::inst::is_opcode;
use super::lexer::Kind;
use super::top_level::{is_placement_keyword, starts_entity};
use super::types::starts_type;
use super::{Parser, Result};
use crate::{Attribute, Attributes};

impl Parser<'_> {
    /// The attributes between a type and a parameter's name or an argument's value.
    pub(super) fn param_attributes(&mut self) -> Result<Attributes> {
        self.attributes(|parser| !starts_constant(parser.peek_word()) && !starts_type(parser.peek_word()))
    }

    /// The attributes before a result's type.
    pub(super) fn return_attributes(&mut self) -> Result<Attributes> {
        self.attributes(|parser| !starts_type(parser.peek_word()) && parser.peek_word() != "addrspace")
    }

    /// The attributes after a function's parameters.
    pub(super) fn function_attributes(&mut self) -> Result<Attributes> {
        self.attributes(|parser| {
            !is_placement_keyword(parser.peek_word()) && !starts_entity(parser.peek_word())
        })
    }

    /// The attributes after a call's arguments. A word on a later line starts the next instruction.
    pub(super) fn call_attributes(&mut self) -> Result<Attributes> {
        self.attributes(|parser| {
            // The labels of a `callbr` start with `to`.
            let word = parser.peek_word();
            parser.peek().line == parser.previous().line && !is_opcode(word) && word != "to"
        })
    }

    /// The attributes after a global variable, which are never words.
    pub(super) fn global_attributes(&mut self) -> Result<Attributes> {
        self.attributes(|_| false)
    }

    /// The `{ ... }` of an attribute group.
    pub(super) fn attribute_group(&mut self) -> Result<Attributes> {
        self.expect(b'{')?;
        let attributes = self.attributes(|_| true)?;
        self.expect(b'}')?;
        Ok(attributes)
    }

    fn attributes(&mut self, word_belongs: fn(&Self) -> bool) -> Result<Attributes> {
        let mut own = Vec::new();
        let mut groups = Vec::new();
        loop {
            let token = self.peek();
            match token.kind {
                Kind::Word if word_belongs(self) => own.push(self.keyword_attribute()?),
                Kind::String => {
                    let key = self.string()?.into();
                    let value = if self.eat(b'=') { self.string()?.into() } else { Box::default() };
                    own.push(Attribute::String { key, value });
                }
                // As in LLVM, a group that is never defined is empty.
                Kind::Hash if self.bare(token).starts_with(|c: char| c.is_ascii_digit()) => {
                    self.next();
                    groups.extend(self.groups.get(self.bare(token)).cloned());
                }
                _ => break,
            }
        }
        groups.dedup();
        Ok(match (&own[..], &groups[..]) {
            ([], []) => Attributes::default(),
            ([], [group]) => group.clone(),
            _ => own.into_iter().chain(groups.iter().flat_map(Attributes::iter).cloned()).collect(),
        })
    }

    fn keyword_attribute(&mut self) -> Result<Attribute> {
        let word = self.peek_word();
        if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Err(self.expected("an attribute"));
        }
        self.next();
        let name = word.into();
        let takes_type =
            matches!(word, "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype");
        if takes_type && self.eat(b'(') {
            let ty = self.ty()?;
            self.expect(b')')?;
            return Ok(Attribute::Typed { name, ty });
        }
        let argument = if self.is_at(b'(') {
            Some(self.bracketed()?.into())
        } else if self.eat(b'=') || word == "align" {
            Some(self.number::<u64>()?.to_string().into())
        } else {
            None
        };
        Ok(Attribute::Keyword { name, argument })
    }
}
