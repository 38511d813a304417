//! Evaluates the assembler's integer expressions.

use crate::{Agprs, Features, Generation, Target};

/// Parentheses and prefix operators may nest so deep.
const MAX_DEPTH: u32 = 200;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    Malformed,
    /// It is well formed, but uses a symbol or a function that has no value.
    Unresolved,
}

/// Evaluates `text`. `symbol` is asked for every name, with whatever follows its first `@`.
pub(super) fn evaluate<'a>(
    text: &'a str,
    target: Target,
    symbol: &mut dyn FnMut(&'a str, &'a str) -> Option<i64>,
) -> Result<i64, Failure> {
    if let Some(value) = integer(text) {
        return Ok(value);
    }
    let mut evaluator = Evaluator { rest: text, target, symbol, depth: 0, is_resolved: true };
    match evaluator.binary(0) {
        Some(value) if evaluator.rest.trim_ascii().is_empty() => {
            evaluator.is_resolved.then_some(value).ok_or(Failure::Unresolved)
        }
        _ => Err(Failure::Malformed),
    }
}

/// Reads a decimal, hexadecimal, binary or octal number.
pub(super) fn integer(text: &str) -> Option<i64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', _, ..] => (&text[2..], 2),
        [b'0', _, ..] => (text, 8),
        [b'0'..=b'9', ..] => (text, 10),
        _ => return None,
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

/// Splits a symbol, plain or in quotes, off the start of `text`.
pub(super) fn split_symbol(text: &str) -> Option<(&str, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        let end = super::text::closing_quote(quoted)?;
        return Some((&quoted[..end], &quoted[end + 1..]));
    }
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..);
    let end = text.bytes().position(|byte| !is_part(byte)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

type Operation = fn(i64, i64) -> Option<i64>;

/// Each operator with its precedence. One that starts another comes after it. A comparison that
/// holds is -1.
const OPERATORS: [(&str, u8, Operation); 18] = [
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("<<", 6, |a, b| Some(a.wrapping_shl(b as u32))),
    (">>", 6, |a, b| Some((a as u64).wrapping_shr(b as u32) as i64)),
    ("==", 3, |a, b| Some(-i64::from(a == b))),
    ("!=", 3, |a, b| Some(-i64::from(a != b))),
    ("<=", 3, |a, b| Some(-i64::from(a <= b))),
    (">=", 3, |a, b| Some(-i64::from(a >= b))),
    ("<", 3, |a, b| Some(-i64::from(a < b))),
    (">", 3, |a, b| Some(-i64::from(a > b))),
    ("+", 4, |a, b| Some(a.wrapping_add(b))),
    ("-", 4, |a, b| Some(a.wrapping_sub(b))),
    ("|", 5, |a, b| Some(a | b)),
    ("&", 5, |a, b| Some(a & b)),
    ("^", 5, |a, b| Some(a ^ b)),
    ("*", 6, |a, b| Some(a.wrapping_mul(b))),
    ("/", 6, i64::checked_div),
    ("%", 6, i64::checked_rem),
];

/// Its methods give `None` for malformed text. A missing value only clears `is_resolved`, so that
/// one pass meets every symbol.
struct Evaluator<'a, 'f> {
    rest: &'a str,
    target: Target,
    symbol: &'f mut dyn FnMut(&'a str, &'a str) -> Option<i64>,
    depth: u32,
    is_resolved: bool,
}

impl Evaluator<'_, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_ascii_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn known(&mut self, value: Option<i64>) -> i64 {
        self.is_resolved &= value.is_some();
        value.unwrap_or(0)
    }

    fn binary(&mut self, floor: u8) -> Option<i64> {
        let mut value = self.unary()?;
        loop {
            let rest = self.rest.trim_ascii_start();
            match OPERATORS.iter().find(|(token, ..)| rest.starts_with(token)) {
                Some(&(token, precedence, operation)) if precedence > floor => {
                    self.eat(token);
                    let right = self.binary(precedence)?;
                    value = self.known(operation(value, right));
                }
                _ => return Some(value),
            }
        }
    }

    fn unary(&mut self) -> Option<i64> {
        self.depth += 1;
        let value = match () {
            () if self.depth > MAX_DEPTH => None,
            () if self.eat("-") => self.unary().map(i64::wrapping_neg),
            () if self.eat("+") => self.unary(),
            () if self.eat("~") => self.unary().map(|value| !value),
            () if self.eat("!") => self.unary().map(|value| (value == 0).into()),
            () if self.eat("(") => self.binary(0).filter(|_| self.eat(")")),
            () => self.atom(),
        };
        self.depth -= 1;
        value
    }

    fn atom(&mut self) -> Option<i64> {
        let (name, rest) = split_symbol(self.rest.trim_ascii_start())?;
        let is_quoted = self.rest.trim_ascii_start().starts_with('"');
        self.rest = rest;
        if let Some(value) = integer(name).filter(|_| !is_quoted) {
            return Some(value);
        } else if self.eat("(") {
            let mut arguments = vec![self.binary(0)?];
            while self.eat(",") {
                arguments.push(self.binary(0)?);
            }
            let value = call(name, &arguments, self.target);
            return self.eat(")").then(|| self.known(value));
        }
        let is_part = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'@';
        let length =
            if rest.starts_with('@') { rest.bytes().take_while(|&byte| is_part(byte)).count() } else { 0 };
        self.rest = &rest[length..];
        let value = (self.symbol)(name, rest[..length].trim_start_matches('@'));
        Some(self.known(value))
    }
}

/// The functions that LLVM's AMDGPU assembler adds.
fn call(name: &str, arguments: &[i64], target: Target) -> Option<i64> {
    let align =
        |value: i64, to: i64| (value as u64).checked_next_multiple_of(to as u64).map(|value| value as i64);
    match (name, arguments) {
        ("max", _) => arguments.iter().copied().max(),
        ("min", _) => arguments.iter().copied().min(),
        ("or", _) => arguments.iter().copied().reduce(|a, b| a | b),
        ("alignto", &[value, to]) => align(value, to),
        ("totalnumvgprs", &[agprs, vgprs]) if agprs != 0 && target.facts().agprs == Agprs::Unified => {
            align(vgprs, 4)?.checked_add(agprs)
        }
        ("totalnumvgprs", &[agprs, vgprs]) => Some(agprs.max(vgprs)),
        ("extrasgprs", &[vcc, flat_scratch, xnack]) => Some(match target.has(Features::SGPR_POOL) {
            true if flat_scratch != 0 || target.has(Features::ARCHITECTED_FLAT_SCRATCH) => 6,
            true if xnack != 0 => 4,
            _ => 2 * i64::from(vcc != 0),
        }),
        ("instprefsize", &[bytes]) => {
            let most = if target.generation() == Generation::Gfx12 { 255 } else { 63 };
            Some((align(bytes, 128)? / 128).min(most))
        }
        _ => None,
    }
}
