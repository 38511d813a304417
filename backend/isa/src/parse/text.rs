//! Splits text: comments from code, and statements into words.

use std::borrow::Cow;

/// The position of the `"` that closes a string whose opening quote has been removed.
pub(super) fn closing_quote(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })
}

/// A line's code, and its comment from the `;` on. `in_block` says whether a `/* */` comment is open.
pub(super) fn split_comment<'a>(line: &'a str, in_block: &mut bool) -> (Cow<'a, str>, &'a str) {
    let mut code = Cow::Borrowed("");
    let (mut start, mut at) = (0, 0);
    let keep = |code: &mut Cow<'a, str>, piece: &'a str| match code.trim_ascii().is_empty() {
        true => *code = piece.into(),
        false => code.to_mut().extend([" ", piece]),
    };
    loop {
        if std::mem::take(in_block) {
            let Some(end) = line[at..].find("*/") else {
                *in_block = true;
                return (code, "");
            };
            at += end + 2;
            start = at;
        }
        at +=
            line[at..].bytes().position(|byte| matches!(byte, b';' | b'/' | b'"')).unwrap_or(line.len() - at);
        match line.as_bytes()[at..] {
            [b'"', ..] => at = closing_quote(&line[at + 1..]).map_or(line.len(), |end| at + end + 2),
            [b'/', b'*', ..] => {
                keep(&mut code, &line[start..at]);
                (*in_block, at) = (true, at + 2);
            }
            [] | [b';', ..] | [b'/', b'/', ..] => {
                keep(&mut code, &line[start..at]);
                return (code, &line[at..]);
            }
            _ => at += 1,
        }
    }
}

/// The first word, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) =
        text.split_at(text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len()));
    (word, rest.trim_ascii())
}

/// The items of a list that commas separate, outside brackets and strings.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, |_, _| false)
}

/// An instruction's operands and modifiers. Commas separate them, and so do spaces that are not
/// inside an expression.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, |before, after| {
        let (before, after) = (before.trim_ascii_end(), after.trim_ascii_start());
        let is_open_bar = before.bytes().filter(|&byte| byte == b'|').count() % 2 == 1;
        let continues = matches!(
            after.as_bytes(),
            [b'+' | b'*' | b'/' | b'&' | b'<' | b'>' | b'^' | b':', ..] | [b'-' | b'|', b' ', ..]
        );
        !(continues || is_open_bar || before.ends_with(['+', '-', '*', '/', '&', '<', '>', '^', ':']))
    })
}

fn pieces(mut text: &str, splits_at_space: fn(&str, &str) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let (bytes, mut depth, mut at) = (text.as_bytes(), 0_u32, 0);
        while at < bytes.len() {
            match bytes[at] {
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.saturating_sub(1),
                b'"' => at = closing_quote(&text[at + 1..]).map_or(text.len() - 1, |end| at + end + 1),
                b',' if depth == 0 => break,
                b' ' | b'\t' if depth == 0 && splits_at_space(&text[..at], &text[at..]) => break,
                _ => {}
            }
            at += 1;
        }
        let (piece, rest) = text.split_at(at);
        let rest = rest.trim_ascii_start();
        text = rest.strip_prefix(',').unwrap_or(rest);
        (!bytes.is_empty()).then(|| piece.trim_ascii_end())
    })
}

/// What stands in the parentheses of `name(...)`, if that is all of `text`.
pub(super) fn call_arguments<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.strip_prefix(name)?.trim_ascii_start().strip_prefix('(')?.strip_suffix(')')?.trim_ascii())
}

/// The bytes of a string in quotes, with its escapes replaced.
pub(super) fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.strip_prefix('"')?.strip_suffix('"')?.bytes().peekable();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        let escape = if byte == b'\\' { rest.next() } else { None };
        let mut number = |first: u32, radix: u32, length: usize| {
            let digits =
                std::iter::from_fn(|| rest.next_if(|&digit| char::from(digit).is_digit(radix))).take(length);
            digits
                .filter_map(|digit| char::from(digit).to_digit(radix))
                .fold(first, |value, digit| value * radix + digit) as u8
        };
        bytes.push(match escape {
            None => byte,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'b') => 8,
            Some(b'f') => 12,
            Some(b'x') => number(0, 16, 2),
            Some(digit @ b'0'..=b'7') => number((digit - b'0').into(), 8, 2),
            Some(other) => other,
        });
    }
    Some(bytes)
}
