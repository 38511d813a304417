//! Turns the lines of a listing back into places in its object.

/// Marks assembly as a listing.
pub(crate) const FIRST_LINE: &str = "; A code object, with the symbol and offset of each instruction";
/// What stands between a statement and its place.
pub(crate) const SEPARATOR: &str = "\t; at ";

/// The place of each line of a listing, such as `gemm+0x1c`.
pub struct Places<'a>(Vec<Option<&'a str>>);

impl<'a> Places<'a> {
    /// `None` if the assembly is not a listing.
    pub fn of(assembly: &'a str) -> Option<Self> {
        let place = |line: &'a str| line.rsplit_once(SEPARATOR).map(|(_, place)| place);
        assembly.starts_with(FIRST_LINE).then(|| Self(assembly.lines().map(place).collect()))
    }

    /// Lines count from 1.
    pub fn of_line(&self, line: u32) -> Option<&'a str> {
        *self.0.get((line as usize).checked_sub(1)?)?
    }

    /// A message with a place for each `line N`. The oracles call the IR's lines `IR line N` or
    /// `line N of the IR`, and those stay.
    pub fn put_in(&self, message: &str) -> String {
        const WORD: &str = "line ";
        let mut pieces = message.split(WORD);
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (digits, rest) =
                piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
            let is_of_ir = result.ends_with("IR ") || rest.starts_with(" of the IR");
            match digits.parse().ok().and_then(|line| self.of_line(line)).filter(|_| !is_of_ir) {
                Some(place) => result.extend([place, rest]),
                None => result.extend([WORD, piece]),
            }
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_the_listing_become_places() {
        let listing = format!("{FIRST_LINE}\n\ts_nop 0{SEPARATOR}k+0x4\n");
        let message = "line 2: inline asm at line 2 differs from IR line 2, line 2 of the IR and line 1";
        assert_eq!(
            Places::of(&listing).unwrap().put_in(message),
            "k+0x4: inline asm at k+0x4 differs from IR line 2, line 2 of the IR and line 1"
        );
        assert!(Places::of("\ts_nop 0\n").is_none());
    }
}
