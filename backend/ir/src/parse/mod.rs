//! Reads IR text.
//!
//! A first pass over the tokens finds every global name, named type and attribute group, so the
//! second never meets a forward reference outside a function's own values and blocks.

mod attributes;
mod body;
mod call;
mod constants;
mod inst;
mod lexer;
mod metadata;
mod top_level;
mod types;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use crate::{Attributes, Error, ErrorKind, FuncId, GlobalId, Module, limits};
pub(crate) use lexer::is_word_byte;
use lexer::{Kind, Token};

type Result<T> = std::result::Result<T, Error>;

/// Reads a module as LLVM 14 or any later version writes it. It does not [`validate`](crate::validate) it.
pub fn parse(text: &str) -> Result<Module> {
    if text.len() > limits::TEXT_BYTES {
        let message = format!("the IR is larger than the limit of {} MiB", limits::TEXT_BYTES >> 20);
        return Err(Error { kind: ErrorKind::TooLarge, line: 1, column: 1, message });
    }
    let source = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut parser = Parser { source, tokens: lexer::tokenize(source)?, ..Parser::default() };
    parser.module()?;
    Ok(parser.module)
}

#[derive(Default)]
struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    /// The index of the next token, which never passes the last.
    at: usize,
    depth: u32,
    vector_elements: u64,
    module: Module,
    symbols: FxHashMap<Cow<'a, str>, Symbol>,
    /// The names of the symbols whose definitions have not been read yet, by position.
    awaited: BTreeMap<u32, Token>,
    named_types: FxHashMap<Cow<'a, str>, types::NamedType>,
    groups: FxHashMap<&'a str, Attributes>,
    metadata_uses: Vec<(u32, Token)>,
    /// The function being read.
    body: Option<body::Body<'a>>,
}

#[derive(Clone, Copy)]
enum Symbol {
    Function(FuncId),
    Global(GlobalId),
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    fn peek_second(&self) -> Token {
        self.tokens[(self.at + 1).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> Token {
        self.tokens[self.at.saturating_sub(1)]
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn text(&self, token: Token) -> &'a str {
        token.text(self.source)
    }

    /// The text from a token to the last one taken.
    fn text_since(&self, first: Token) -> &'a str {
        &self.source[first.start as usize..self.previous().end.max(first.start) as usize]
    }

    /// The next token if it is a word, else the empty string.
    fn peek_word(&self) -> &'a str {
        let token = self.peek();
        if token.kind == Kind::Word { self.text(token) } else { "" }
    }

    fn is_at(&self, punct: u8) -> bool {
        self.peek().kind == Kind::Punct(punct)
    }

    fn eat(&mut self, punct: u8) -> bool {
        let found = self.is_at(punct);
        self.at += usize::from(found);
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.peek_word() == word;
        self.at += usize::from(found);
        found
    }

    /// Takes the next word if `lookup` knows it.
    fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let value = lookup(self.peek_word())?;
        self.next();
        Some(value)
    }

    /// Takes `, word`.
    fn eat_clause(&mut self, word: &str) -> bool {
        let found = self.is_at(b',') && self.text(self.peek_second()) == word;
        self.at += 2 * usize::from(found);
        found
    }

    /// Takes a comma, unless it starts an instruction's metadata.
    fn eat_operand_comma(&mut self) -> bool {
        self.peek_second().kind != Kind::Metadata && self.eat(b',')
    }

    fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(punct)))) }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token> {
        if self.peek().kind == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    fn keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(lookup).ok_or_else(|| self.expected(what))
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.keyword(|word| word.parse().ok(), "a number")
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let token = self.expect_kind(Kind::String, "a string")?;
        Ok(lexer::unquote(self.text(token)).into())
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        let token = self.expect_kind(Kind::String, "a string")?;
        self.name(token)
    }

    /// A token without its sigil, colon and quotes.
    fn name(&self, token: Token) -> Result<Cow<'a, str>> {
        let text = self.bare(token);
        if !text.starts_with('"') {
            return Ok(text.into());
        }
        let name = match lexer::unquote(text) {
            Cow::Borrowed(_) => Ok(text[1..text.len() - 1].into()),
            Cow::Owned(bytes) => String::from_utf8(bytes).map(Cow::Owned),
        };
        name.map_err(|_| self.unsupported(token, "a name or string that is not UTF-8"))
    }

    /// A token without its sigil or colon.
    fn bare(&self, token: Token) -> &'a str {
        let text = self.text(token);
        match token.kind {
            Kind::Local | Kind::Global | Kind::Metadata | Kind::Hash => &text[1..],
            Kind::Label => &text[..text.len() - 1],
            _ => text,
        }
    }

    /// Reads items separated by commas, and the bracket that closes them.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips from an opening bracket to the one that closes it, and gives the text between them.
    fn bracketed(&mut self) -> Result<&'a str> {
        let open = self.next();
        let mut depth = 1;
        while depth > 0 {
            match self.next().kind {
                Kind::Punct(b'(' | b'[' | b'{') => depth += 1,
                Kind::Punct(b')' | b']' | b'}') => depth -= 1,
                Kind::End => return Err(self.malformed(open, "this bracket is never closed")),
                _ => {}
            }
        }
        Ok(self.source[open.end as usize..self.previous().start as usize].trim())
    }

    /// Skips the tokens that are on the line of the next one.
    fn skip_line(&mut self) {
        let line = self.next().line;
        while self.peek().line == line && self.next().kind != Kind::End {}
    }

    /// Runs a step that may lead to itself, within the limit on nesting.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within_limit("nesting", self.depth.into(), limits::NESTING.into())?;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    fn within_limit(&self, what: &str, size: u64, limit: u64) -> Result<()> {
        if size <= limit {
            return Ok(());
        }
        let message = format!("{what} exceeds the limit of {limit}");
        Err(self.previous().error(self.source, ErrorKind::TooLarge, message))
    }

    fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        match token.kind {
            Kind::End => self.malformed(token, format!("expected {what}, found the end of the file")),
            _ => self.malformed(token, format!("expected {what}, found `{:.40}`", self.text(token))),
        }
    }

    fn malformed(&self, token: Token, message: impl Into<String>) -> Error {
        token.error(self.source, ErrorKind::Malformed, message.into())
    }

    fn unsupported(&self, token: Token, what: &str) -> Error {
        token.error(self.source, ErrorKind::Unsupported, format!("{what} is not supported"))
    }
}
