//! Reads metadata and debug records.

use super::lexer::Kind;
use super::types::starts_type;
use super::{Parser, Result};
use crate::{Attachments, DebugRecord, Metadata, Value};

impl Parser<'_> {
    /// `!7 = ...` or `!name = ...`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let token = self.next();
        self.expect(b'=')?;
        let node = self.metadata()?;
        match self.bare(token).parse() {
            Ok(number) if self.module.metadata.contains_key(&number) => {
                return Err(self.malformed(token, format!("`!{number}` is defined twice")));
            }
            Ok(number) => _ = self.module.metadata.insert(number, node),
            Err(_) => self.module.named_metadata.0.push((self.bare(token).into(), node)),
        }
        Ok(())
    }

    pub(super) fn check_metadata_uses(&self) -> Result<()> {
        match self.metadata_uses.iter().find(|(number, _)| !self.module.metadata.contains_key(number)) {
            Some(&(number, token)) => Err(self.malformed(token, format!("`!{number}` is not defined"))),
            None => Ok(()),
        }
    }

    /// Any number of `!kind !node`, as on a function.
    pub(super) fn attachments(&mut self) -> Result<Attachments> {
        let mut attachments = Attachments::default();
        while self.peek().kind == Kind::Metadata {
            attachments.0.push(self.attachment()?);
        }
        Ok(attachments)
    }

    /// `!kind !node`
    pub(super) fn attachment(&mut self) -> Result<(Box<str>, Metadata)> {
        let kind = self.expect_kind(Kind::Metadata, "metadata")?;
        Ok((self.bare(kind).into(), self.metadata()?))
    }

    /// `#dbg_value(...)`
    pub(super) fn debug_record(&mut self) -> Result<DebugRecord> {
        let kind =
            self.bare(self.peek()).strip_prefix("dbg_").ok_or_else(|| self.expected("an instruction"))?;
        self.next();
        self.expect(b'(')?;
        Ok(DebugRecord { kind: kind.into(), operands: self.list(b')', Self::metadata)?, as_call: false })
    }

    pub(super) fn metadata(&mut self) -> Result<Metadata> {
        self.nested(Self::metadata_unguarded)
    }

    fn metadata_unguarded(&mut self) -> Result<Metadata> {
        let distinct = self.eat_word("distinct");
        if self.eat(b'!') {
            return Ok(match self.eat(b'{') {
                true => Metadata::Tuple { distinct, operands: self.list(b'}', Self::metadata)? },
                false => Metadata::String(self.bytes()?),
            });
        }
        if self.eat_word("null") {
            return Ok(Metadata::Literal("null".into()));
        }
        let token = self.peek();
        if token.kind != Kind::Metadata {
            return Ok(match self.typed_value()? {
                Value::Const(constant) => Metadata::Const(constant),
                local => Metadata::Local(local),
            });
        }
        self.next();
        if let Ok(number) = self.bare(token).parse() {
            self.metadata_uses.push((number, token));
            return Ok(Metadata::Ref(number));
        }
        self.expect(b'(')?;
        Ok(Metadata::Specialized {
            distinct,
            name: self.bare(token).into(),
            fields: self.list(b')', Self::field)?,
        })
    }

    fn field(&mut self) -> Result<(Option<Box<str>>, Metadata)> {
        let label = (self.peek().kind == Kind::Label).then(|| self.next());
        let name = label.map(|label| self.bare(label).into());
        let start = self.peek();
        let word = self.peek_word();
        if matches!(start.kind, Kind::Metadata | Kind::Punct(b'!' | b'<' | b'['))
            || starts_type(word)
            || word == "distinct"
        {
            return Ok((name, self.metadata()?));
        }
        loop {
            match self.peek().kind {
                Kind::Punct(b'(' | b'{') => _ = self.bracketed()?,
                Kind::Word | Kind::String | Kind::Punct(b'|') => _ = self.next(),
                _ => return Ok((name, Metadata::Literal(self.text_since(start).into()))),
            }
        }
    }
}
