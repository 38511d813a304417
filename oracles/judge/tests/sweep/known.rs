//! The disagreements that are LLVM's, from `tables/known.txt`.

use crate::Configuration;
use crate::kernel::Kernel;

/// One cause, and the kernels that it can affect.
pub struct Known {
    pub reason: String,
    /// Each has patterns for the case, the variant, the target and the pipeline.
    patterns: Vec<Vec<&'static str>>,
    /// What the report of a disagreement must hold, if the fault leaves such a mark. Any one will do.
    marks: Vec<&'static str>,
    /// One kernel on which it shows, as a line of the report starts.
    pub example: &'static str,
}

impl Known {
    pub fn all() -> Vec<Self> {
        let parse = |paragraph: &'static str| {
            let field = |key| paragraph.lines().filter_map(move |line| line.strip_prefix(key));
            Some(Self {
                reason: field("# ").collect::<Vec<_>>().join(" "),
                patterns: field("affects ").map(|line| line.split(' ').collect()).collect(),
                marks: field("shows ").collect(),
                example: field("example ").next()?,
            })
        };
        crate::table::read("known").leak().split("\n\n").filter_map(parse).collect()
    }

    pub fn explains(&self, kernel: &Kernel, configuration: Configuration, report: &str) -> bool {
        let label = configuration.label(kernel);
        let matches_all = |patterns: &Vec<&str>| {
            patterns
                .iter()
                .zip(label.split(' '))
                .all(|(choices, word)| choices.split('|').any(|p| matches(p, word)))
        };
        self.patterns.iter().any(matches_all)
            && (self.marks.is_empty() || self.marks.iter().any(|mark| report.contains(mark)))
    }
}

/// `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == text,
        Some((head, rest)) => {
            text.strip_prefix(head).is_some_and(|tail| (0..=tail.len()).any(|at| matches(rest, &tail[at..])))
        }
    }
}
