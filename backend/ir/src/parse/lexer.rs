//! Splits IR text into tokens.

use std::borrow::Cow;

use crate::{Error, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a type's name or a number.
    Word,
    /// A word or a string, with the colon that follows it.
    Label,
    String,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `!name` or `!7`
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    Punct(u8),
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }

    pub fn error(self, source: &str, kind: ErrorKind, message: String) -> Error {
        let before = &source[..self.start as usize];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
        Error { kind, line: self.line, column, message }
    }
}

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$');
        byte += 1;
    }
    table
};

/// Whether a name can hold this byte without quotes.
pub fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

/// The tokens of `source`, the last of which is [`Kind::End`].
pub fn tokenize(source: &str) -> Result<Vec<Token>, Error> {
    let mut lexer = Lexer { bytes: source.as_bytes(), at: 0, line: 1 };
    let mut tokens = Vec::with_capacity(source.len() / 4);
    loop {
        lexer.skip_blanks();
        let mut token =
            Token { kind: Kind::End, start: lexer.at as u32, end: lexer.at as u32, line: lexer.line };
        token.kind = lexer.token().ok_or_else(|| {
            let message = match source[token.start as usize..].chars().next() {
                _ if source.starts_with("BC") && token.line == 1 => {
                    "this is bitcode; run llvm-dis on it".into()
                }
                Some('"' | '%' | '@') | None => "a name or string is incomplete".into(),
                Some(other) => format!("unexpected character {other:?}"),
            };
            token.error(source, ErrorKind::Malformed, message)
        })?;
        token.end = lexer.at as u32;
        tokens.push(token);
        if token.kind == Kind::End {
            return Ok(tokens);
        }
    }
}

struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    line: u32,
}

impl Lexer<'_> {
    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
    }

    /// Moves past the next `end`, counting lines.
    fn skip_past(&mut self, end: &[u8]) -> Option<()> {
        let rest = &self.bytes[self.at..];
        let len = rest.windows(end.len()).position(|window| window == end)? + end.len();
        self.line += rest[..len].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.at += len;
        Some(())
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\n') => (self.at, self.line) = (self.at + 1, self.line + 1),
                Some(b';') => self.skip_while(|byte| byte != b'\n' && byte != b'\r'),
                Some(b'/') if self.bytes[self.at..].starts_with(b"/*") && self.skip_past(b"*/").is_some() => {
                }
                _ => return,
            }
        }
    }

    fn token(&mut self) -> Option<Kind> {
        let Some(first) = self.peek() else { return Some(Kind::End) };
        self.at += 1;
        Some(match first {
            b'%' => self.name().map(|()| Kind::Local)?,
            b'@' => self.name().map(|()| Kind::Global)?,
            b'!' if self.peek().is_some_and(|byte| is_word_byte(byte) || byte == b'\\') => {
                self.skip_while(|byte| is_word_byte(byte) || byte == b'\\');
                Kind::Metadata
            }
            b'#' => {
                self.skip_while(is_word_byte);
                Kind::Hash
            }
            b'"' => {
                self.skip_past(b"\"")?;
                self.label_or(Kind::String)
            }
            b'=' | b',' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'!' | b'|'
            | b':' | b'^' => Kind::Punct(first),
            _ if is_word_byte(first) || first == b'+' => {
                // A plus sign belongs to a number's exponent.
                self.skip_while(|byte| is_word_byte(byte) || byte == b'+');
                self.label_or(Kind::Word)
            }
            _ => return None,
        })
    }

    fn name(&mut self) -> Option<()> {
        let first = self.peek()?;
        self.at += 1;
        if first == b'"' {
            self.skip_past(b"\"")
        } else {
            is_word_byte(first).then(|| self.skip_while(is_word_byte))
        }
    }

    fn label_or(&mut self, other: Kind) -> Kind {
        if self.peek() != Some(b':') {
            return other;
        }
        self.at += 1;
        Kind::Label
    }
}

/// The bytes that a string, or a name without its sigil, stands for.
pub fn unquote(text: &str) -> Cow<'_, [u8]> {
    let text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
    if !text.contains(['\\', '\r']) {
        return text.as_bytes().into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', high, low, rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), rest)
            }
            [b'\\', byte @ b'\\', rest @ ..] | [b'\r', byte @ b'\n', rest @ ..] | [byte, rest @ ..] => {
                (*byte, rest)
            }
            [] => return bytes.into(),
        };
        bytes.push(byte);
    }
}
