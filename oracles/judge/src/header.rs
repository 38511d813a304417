//! What an IR file's comments say about how to compile and launch it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use wavecheck_isa::Target;
use wavecheck_launch::InputSet;

pub(crate) const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
const MARKER: &str = "; wavecheck:";
const FORMAT: u32 = 1;
const MAX_INPUT_SETS: usize = 256;

/// The `; wavecheck: {...}` line, which makes a generated case replay from its IR alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    pub format: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Flags,
    #[serde(skip_serializing_if = "is_default")]
    pub grid: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<[u32; 3]>,
    /// Seeds the default inputs.
    #[serde(skip_serializing_if = "is_default")]
    pub seed: u64,
    /// Which of the default input sets to run. Without it, all.
    #[serde(skip_serializing_if = "is_default")]
    pub inputs: Option<Vec<u32>>,
    /// Whether integer arguments are drawn like a buffer's contents, and not from small numbers.
    #[serde(rename = "any-arguments", skip_serializing_if = "is_default")]
    pub any_arguments: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub promise: Option<Promise>,
}

/// How a compiler is to treat a case. These are all the options that a file can give a compiler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Flags {
    #[serde(rename = "O", skip_serializing_if = "is_default")]
    pub opt_level: Option<u8>,
    #[serde(skip_serializing_if = "is_default")]
    pub global_isel: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub verify_machineinstrs: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pins: PinLowering,
    #[serde(skip_serializing_if = "is_default")]
    pub llvm_passes: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub embedded_passes: Option<String>,
}

/// What becomes of pins on a compiler that lacks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PinLowering {
    #[default]
    Asm,
    Drop,
}

/// What the generator knows of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Promise {
    /// It fits its target, and has no undefined behaviour on any input.
    Compiles,
    /// It may need more registers than a compiler allows, so a refusal is clean.
    MayNotFit,
    /// A constraint is invalid on purpose, so anything but a crash or a hang is clean.
    Invalid,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Header {
    fn default() -> Self {
        let (flags, grid, block, seed, inputs, promise) = Default::default();
        Self { format: FORMAT, flags, grid, block, seed, inputs, any_arguments: false, promise }
    }
}

impl Header {
    /// Reads the header from a file's leading comments. The error has the line's number.
    pub(crate) fn read(text: &str) -> Result<Self, (u32, String)> {
        let mut lines = comment_lines(text).zip(1..);
        let Some((json, line)) = lines.find_map(|(text, line)| Some((text.strip_prefix(MARKER)?, line)))
        else {
            return Ok(Self::default());
        };
        match serde_json::from_str::<Self>(json) {
            Ok(Self { format, .. }) if format != FORMAT => {
                Err((line, format!("this version of wavecheck reads format {FORMAT}, not {format}")))
            }
            Ok(Self { flags: Flags { opt_level: Some(4..), .. }, .. }) => {
                Err((line, "`O` must be 0 to 3".into()))
            }
            Ok(header) if !(1..=MAX_INPUT_SETS).contains(&header.input_sets().len()) => {
                Err((line, format!("`inputs` must list 1 to {MAX_INPUT_SETS} input sets")))
            }
            Ok(header) => Ok(header),
            Err(error) => Err((line, format!("bad `{MARKER}` line: {error}"))),
        }
    }

    /// The indices of the default input sets to run.
    pub(crate) fn input_sets(&self) -> Vec<u32> {
        self.inputs.clone().unwrap_or_else(|| (0..InputSet::STYLES).collect())
    }

    /// Keeps only the input set of the launch with this index. Each kernel is launched on each set.
    pub fn keep_only_input(&mut self, launch: usize) {
        self.inputs = Some(self.input_sets().into_iter().cycle().nth(launch).into_iter().collect());
    }

    pub(crate) fn line(&self) -> String {
        format!("{MARKER} {}", serde_json::to_string(self).expect("a header is plain data"))
    }
}

/// The comments and blank lines at the top of a file, which name its target and its launch.
pub fn leading_comments(text: &str) -> String {
    comment_lines(text).flat_map(|line| [line, "\n"]).collect()
}

fn comment_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'))
}

/// An option's value in the first `; RUN:` line that names one of our targets, or else any target.
/// The lines are read and never executed.
pub(crate) fn run_line_option<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let commands =
        text.lines().filter_map(|line| line.trim_start_matches([';', ' ', '\t']).strip_prefix("RUN:"));
    let rank = |command: &&str| Reverse(option(command, "mcpu").map(|cpu| cpu.parse::<Target>().is_ok()));
    option(commands.min_by_key(rank)?, name)
}

fn option<'a>(command: &'a str, name: &str) -> Option<&'a str> {
    let mut words = command.split_whitespace();
    let rest = words.find_map(|word| {
        let rest = word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
        (rest.is_empty() || rest.starts_with('=')).then_some(rest)
    })?;
    Some(rest.strip_prefix('=').or_else(|| words.next())?.trim_matches(['"', '\'']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_back() {
        let line = r#"; wavecheck: {"format":1,"flags":{"O":0,"global-isel":true,"pins":"drop","llvm-passes":"default<O2>"},"block":[32,1,1],"seed":7,"inputs":[2],"promise":"may-not-fit"}"#;
        let header = Header::read(&format!("; a comment\r\n{line}\r\ndeclare void @f()")).unwrap();
        assert_eq!((header.flags.opt_level, header.seed), (Some(0), 7));
        assert_eq!(header.line(), line);
    }

    #[test]
    fn a_file_cannot_give_a_compiler_other_options() {
        let (line, message) = Header::read("\n; wavecheck: {\"flags\":{\"load\":\"x.so\"}}").unwrap_err();
        assert!(line == 2 && message.contains("unknown field `load`"), "{message}");
    }

    #[test]
    fn run_lines_give_options_in_each_spelling() {
        let text = "; RUN: opt -S %s\n;RUN: llc --mcpu gfx90a -mtriple='amdgcn--' < %s\n; RUN: llc -mcpu=gfx942 -mattr=+x";
        let options = ["mcpu", "mtriple", "mattr"].map(|name| run_line_option(text, name));
        assert_eq!(options, [Some("gfx90a"), Some("amdgcn--"), None]);
    }
}
