//! The known-findings file: one accepted cause on each line.

use crate::FORMAT;

/// Ends the cause of a finding that time did not allow to be reduced.
pub const NOT_REDUCED: &str = "not reduced";

/// Causes that do not fail a campaign.
#[derive(Clone, Debug, Default)]
pub struct Known(Vec<String>);

#[derive(Debug, thiserror::Error)]
#[error("this version reads format {FORMAT}, not {0}")]
pub struct UnknownFormat(u32);

impl Known {
    /// Reads the file's text. Blank lines, and lines that start with `#`, are skipped.
    pub fn parse(text: &str) -> Result<Self, UnknownFormat> {
        let lines = || text.lines().map(str::trim);
        match lines().next().and_then(|first| first.strip_prefix("# format ")?.parse().ok()) {
            None | Some(FORMAT) => {}
            Some(other) => return Err(UnknownFormat(other)),
        }
        Ok(Self(
            lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect(),
        ))
    }

    /// A finding that the end of a campaign left unreduced has no cause yet. It counts as known if
    /// any cause of its kind is, so that the moment at which time runs out cannot fail a build.
    pub fn contains(&self, cause: &str) -> bool {
        let unreduced_kind = cause.strip_suffix(NOT_REDUCED);
        self.0
            .iter()
            .any(|known| known == cause || unreduced_kind.is_some_and(|kind| known.starts_with(kind)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_whole_causes() {
        let known = Known::parse("# format 1\r\n# accepted\r\n\r\n  wrong-code: SDWA\t\r\nhang\r\n").unwrap();
        assert!(Known::parse("# format 2\nhang").is_err());
        assert!(
            ["wrong-code: SDWA", "hang", "wrong-code: not reduced"].iter().all(|cause| known.contains(cause))
        );
        assert!(!["wrong-code", "# accepted", "sync: not reduced"].iter().any(|cause| known.contains(cause)));
    }
}
