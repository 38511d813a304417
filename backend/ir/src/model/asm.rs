//! Inline assembly and its constraints.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The body, in which `$N` stands for the operand of the Nth constraint.
    pub text: String,
    pub constraints: Constraints,
    pub side_effects: bool,
    pub align_stack: bool,
}

impl InlineAsm {
    /// Whether the body has no instruction.
    pub fn is_comment(&self) -> bool {
        let starts_comment =
            |line: &str| [";", "//", "#", "${:comment}"].iter().any(|mark| line.starts_with(mark));
        self.text.lines().map(str::trim).all(|line| line.is_empty() || starts_comment(line))
    }

    /// Fills in the body as LLVM does. `operand` spells the operand at a position, given any modifier
    /// as in `${1:c}`; `uid` is the value of `${:uid}`. The error describes a bad reference.
    pub fn expand(
        &self,
        uid: u32,
        mut operand: impl FnMut(usize, Option<char>) -> Option<String>,
    ) -> Result<String, String> {
        let mut text = String::with_capacity(self.text.len());
        let mut rest = self.text.as_str();
        // Of the dialects in `$(a$|b$)`, only the first is kept.
        let mut dialect = None;
        loop {
            let (plain, after) = rest.split_once('$').unzip();
            let kept = dialect.is_none_or(|index| index == 0);
            text += if kept { plain.unwrap_or(rest) } else { "" };
            let Some(after) = after else { return Ok(text) };
            let reference;
            (reference, rest) = split_reference(after).ok_or("a `$` in inline asm starts no operand")?;
            match reference {
                "(" => dialect = Some(0),
                ")" => dialect = None,
                "|" if dialect.is_some() => dialect = Some(1),
                _ if !kept => {}
                "$" | "|" => text += reference,
                ":uid" => text += &uid.to_string(),
                ":comment" => text += ";",
                ":private" => text += ".L",
                _ => {
                    let (index, modifier) = reference.split_once(':').unwrap_or((reference, ""));
                    let spelled =
                        index.parse().ok().and_then(|index| operand(index, modifier.chars().next()));
                    text +=
                        &spelled.ok_or_else(|| format!("inline asm has no operand `${{{reference}}}`"))?;
                }
            }
        }
    }
}

/// Splits what follows a `$` into the reference, without its braces, and the rest.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    match text.bytes().next()? {
        b'{' => text[1..].split_once('}'),
        b'$' | b'(' | b'|' | b')' => Some(text.split_at(1)),
        b'0'..=b'9' => Some(text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))),
        _ => None,
    }
}

/// A constraint string: outputs, then inputs, then clobbers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Constraints(pub Vec<Constraint>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub role: Role,
    /// `*`: the operand is an address, and so is an argument of the call even if it is an output.
    pub indirect: bool,
    /// `%`: the operand may change places with the next one.
    pub commutative: bool,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Output { early_clobber: bool },
    Input,
    Clobber,
}

/// Where an operand must be. Whether the target has such registers is not checked here.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// `v`, `a` or `s`.
    File(RegFile),
    /// `^VA`.
    VgprOrAgpr,
    /// `{v3}` or `{a[4:7]}`.
    Physical(RegRange),
    /// Any other name in braces: `{vcc}`, `{m0}`, `{memory}`, or a tuple that is ill-formed.
    Named(Box<str>),
    /// An input in the place of the output at this position.
    Tied(u32),
    /// `i`, `n`, `I`, `J`, `A`, `B`, `C`, `DA` or `DB`, without any `^`.
    Immediate(Box<str>),
    /// Any other code, as written: `r`, `m`, or `|` between alternatives.
    Other(Box<str>),
    /// Several codes in a row, such as `si`, among which the compiler chooses.
    Choice(Vec<Place>),
}

keywords! {
    RegFile {
        Vgpr = "v", Agpr = "a", Sgpr = "s",
    }
}

/// One or more consecutive registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegRange {
    pub file: RegFile,
    pub first: u32,
    pub count: u32,
}

impl RegRange {
    pub fn indices(self) -> Range<u32> {
        self.first..self.first + self.count
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file && self.first < other.indices().end && other.first < self.indices().end
    }

    fn parse(name: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<u16>().ok().filter(|_| !text.starts_with('+')).map(u32::from);
        let (file, rest) = name.split_at_checked(1)?;
        let file = RegFile::from_keyword(file)?;
        let Some(bounds) = rest.strip_prefix('[') else {
            return Some(Self { file, first: number(rest)?, count: 1 });
        };
        let (first, last) = bounds.strip_suffix(']')?.split_once(':')?;
        let first = number(first)?;
        Some(Self { file, first, count: number(last)?.checked_sub(first)? + 1 })
    }
}

impl Constraint {
    pub fn new(role: Role, place: Place) -> Self {
        Self { role, indirect: false, commutative: false, place }
    }

    pub fn is_early_clobber(&self) -> bool {
        self.role == Role::Output { early_clobber: true }
    }
}

impl Constraints {
    /// The constraints of the call's result, or of each field of it, in order.
    pub fn outputs(&self) -> impl Iterator<Item = &Constraint> {
        self.0
            .iter()
            .filter(|constraint| matches!(constraint.role, Role::Output { .. }) && !constraint.indirect)
    }

    /// The constraints of the call's arguments, in order.
    pub fn inputs(&self) -> impl Iterator<Item = &Constraint> {
        self.0.iter().filter(|constraint| constraint.role == Role::Input || constraint.indirect)
    }

    pub fn clobbers(&self) -> impl Iterator<Item = &Place> {
        self.0
            .iter()
            .filter(|constraint| constraint.role == Role::Clobber)
            .map(|constraint| &constraint.place)
    }

    /// The position among the call's arguments of the input that is tied to an output.
    pub fn input_tied_to(&self, output: u32) -> Option<usize> {
        self.inputs().position(|input| input.place == Place::Tied(output))
    }
}

/// A constraint string that LLVM cannot parse either.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("malformed asm constraint `{0}`")]
pub struct ConstraintError(String);

impl FromStr for Constraints {
    type Err = ConstraintError;

    fn from_str(text: &str) -> Result<Self, ConstraintError> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let parse = |item: &str| parse_constraint(item).ok_or_else(|| ConstraintError(item.to_owned()));
        text.split(',').map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn parse_constraint(text: &str) -> Option<Constraint> {
    let mut rest = text;
    let mut eat = |prefix: char| rest.strip_prefix(prefix).map(|after| rest = after).is_some();
    let (clobber, output) = if eat('~') { (true, false) } else { (false, eat('=')) };
    let indirect = !clobber && eat('*');
    let early_clobber = output && eat('&');
    let commutative = !clobber && eat('%');
    let role = match (clobber, output) {
        (true, _) => Role::Clobber,
        (_, true) => Role::Output { early_clobber },
        _ => Role::Input,
    };
    if rest.starts_with(['&', '%', '*', '#']) || (clobber && !rest.starts_with('{')) {
        return None;
    }
    let mut place = parse_code(&mut rest)?;
    if !rest.is_empty() {
        let mut codes = vec![place];
        while !rest.is_empty() {
            codes.push(parse_code(&mut rest)?);
        }
        place = Place::Choice(codes);
    }
    Some(Constraint { role, indirect, commutative, place })
}

fn parse_code(rest: &mut &str) -> Option<Place> {
    let first = rest.chars().next()?;
    let len = match first {
        '{' => rest.find('}')? + 1,
        '^' => 3,
        '0'..='9' => rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()),
        _ => first.len_utf8(),
    };
    let code;
    (code, *rest) = rest.split_at_checked(len)?;
    Some(match code {
        "^VA" => Place::VgprOrAgpr,
        "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" => {
            Place::Immediate(code.trim_start_matches('^').into())
        }
        _ if first == '{' => {
            let name = &code[1..len - 1];
            RegRange::parse(name).map_or_else(|| Place::Named(name.into()), Place::Physical)
        }
        _ if first.is_ascii_digit() => Place::Tied(code.parse().ok()?),
        _ => RegFile::from_keyword(code).map_or_else(|| Place::Other(code.into()), Place::File),
    })
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, constraint) in self.0.iter().enumerate() {
            write!(f, "{}{constraint}", if index == 0 { "" } else { "," })?;
        }
        Ok(())
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let marks = [
            (self.role == Role::Clobber, "~"),
            (matches!(self.role, Role::Output { .. }), "="),
            (self.indirect, "*"),
            (self.is_early_clobber(), "&"),
            (self.commutative, "%"),
        ];
        marks.iter().filter(|(present, _)| *present).try_for_each(|(_, mark)| f.write_str(mark))?;
        self.place.fmt(f)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.fmt(f),
            Self::VgprOrAgpr => f.write_str("^VA"),
            Self::Physical(range) => write!(f, "{{{range}}}"),
            Self::Named(name) => write!(f, "{{{name}}}"),
            Self::Tied(output) => output.fmt(f),
            Self::Immediate(code) if code.len() > 1 => write!(f, "^{code}"),
            Self::Immediate(code) | Self::Other(code) => f.write_str(code),
            Self::Choice(codes) => codes.iter().try_for_each(|code| code.fmt(f)),
        }
    }
}

impl fmt::Display for RegRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => write!(f, "{}{}", self.file, self.first),
            count => write!(f, "{}[{}:{}]", self.file, self.first, self.first + count - 1),
        }
    }
}
