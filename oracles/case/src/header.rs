//! What an IR file's comments say about how to compile and launch it.

use serde::{Deserialize, Serialize};
use wavecheck_isa::Machine;
use wavecheck_launch::{InputSet, LaunchSpec};

pub const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
const MARKER: &str = "; wavecheck:";
const FORMAT: u32 = 1;
const MAX_INPUT_SETS: usize = 256;

/// The `; wavecheck: {...}` line, which makes a generated case replay from its IR alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    pub format: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Flags,
    #[serde(skip_serializing_if = "is_default")]
    pub grid: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<[u32; 3]>,
    /// The bytes of dynamic LDS.
    #[serde(skip_serializing_if = "is_default")]
    pub lds: Option<u32>,
    /// Seeds the inputs, and the search for them.
    #[serde(skip_serializing_if = "is_default")]
    pub seed: u64,
    /// The numbered input sets that kernels run on, in place of a search.
    #[serde(skip_serializing_if = "is_default")]
    pub inputs: Option<Vec<u32>>,
    /// How many more launches may be aimed at the comparisons and carries of the compiled code.
    #[serde(skip_serializing_if = "is_default")]
    pub steered: u16,
    /// The launches of the functions that they name, in place of a search or the input sets.
    #[serde(skip_serializing_if = "is_default")]
    pub launches: Vec<LaunchSpec>,
    /// Whether integer arguments are drawn like a buffer's contents, and not from small numbers.
    #[serde(rename = "any-arguments", skip_serializing_if = "is_default")]
    pub any_arguments: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub promise: Option<Promise>,
}

/// How a compiler is to treat a case. A header holds those that are serialised, and a RUN line the others.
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
    /// Target features such as `+xnack`, but for the wave size.
    #[serde(skip)]
    pub features: Vec<String>,
    /// Further options of `llc`, of the kinds that a file may give.
    #[serde(skip)]
    pub options: Vec<String>,
}

impl Flags {
    /// The value of `-mattr`.
    pub fn feature_list(&self, machine: Machine) -> String {
        let wave =
            (machine != Machine::new(machine.target)).then(|| format!("+wavefrontsize{}", machine.lanes()));
        Vec::from_iter(wave.into_iter().chain(self.features.iter().cloned())).join(",")
    }

    /// The options that hold for a whole LLVM process.
    pub fn switches(&self) -> impl Iterator<Item = String> {
        let own = [(self.global_isel, "-global-isel"), (self.verify_machineinstrs, "-verify-machineinstrs")];
        own.into_iter()
            .filter(|(on, _)| *on)
            .map(|(_, option)| option.to_owned())
            .chain(self.options.iter().cloned())
    }

    /// Whether an option takes registers away from every function, as tests of the allocator do.
    pub fn limits_registers(&self) -> bool {
        self.options.iter().any(|option| option.contains("-stress-regalloc"))
    }

    /// The first option or feature after which only the compiler's own failures can be judged.
    pub fn not_modelled(&self) -> Option<&str> {
        crate::options::not_modelled(&self.options, &self.features)
    }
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
        let (flags, grid, block, lds, seed, inputs, launches, promise) = Default::default();
        Self {
            format: FORMAT,
            flags,
            grid,
            block,
            lds,
            seed,
            inputs,
            steered: 0,
            launches,
            any_arguments: false,
            promise,
        }
    }
}

impl Header {
    /// Reads the header from a file's leading comments. The error has the line's number.
    pub(crate) fn read(text: &str) -> Result<Option<Self>, (u32, String)> {
        let mut lines = comment_lines(text).zip(1..);
        let Some((json, line)) = lines.find_map(|(text, line)| Some((text.strip_prefix(MARKER)?, line)))
        else {
            return Ok(None);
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
            Ok(header) if header.launches.len() > MAX_INPUT_SETS => {
                Err((line, format!("`launches` may list at most {MAX_INPUT_SETS}")))
            }
            Ok(header) if header.launches.iter().any(LaunchSpec::names_a_file) => {
                Err((line, "a header's `launches` cannot name a file; use --launch".into()))
            }
            Ok(header) => Ok(Some(header)),
            Err(error) => Err((line, format!("bad `{MARKER}` line: {error}"))),
        }
    }

    /// The input sets that it lists, or else one of each style.
    pub fn input_sets(&self) -> Vec<u32> {
        self.inputs.clone().unwrap_or_else(|| (0..InputSet::STYLES).collect())
    }

    pub(crate) fn line(&self) -> String {
        format!("{MARKER} {}", serde_json::to_string(self).expect("a header is plain data"))
    }
}

/// The text without the comment lines that say nothing to wavecheck. In LLVM's tests those are most of it.
pub fn without_idle_comments(text: &str) -> String {
    let says_something = |line: &&str| {
        let line = line.trim_start();
        !line.starts_with(';') || line.starts_with(MARKER) || line.contains("RUN:")
    };
    text.split_inclusive('\n').filter(says_something).collect()
}

/// The comments and blank lines at the top of a file, which name its target and its launch.
pub fn leading_comments(text: &str) -> String {
    comment_lines(text).flat_map(|line| [line, "\n"]).collect()
}

fn comment_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_back() {
        let line = r#"; wavecheck: {"format":1,"flags":{"O":0,"global-isel":true,"pins":"drop","llvm-passes":"default<O2>"},"block":[32,1,1],"seed":7,"inputs":[2],"promise":"may-not-fit"}"#;
        let header = Header::read(&format!("; a comment\r\n{line}\r\ndeclare void @f()")).unwrap().unwrap();
        assert_eq!((header.flags.opt_level, header.seed), (Some(0), 7));
        assert_eq!(header.line(), line);
    }

    #[test]
    fn a_file_cannot_give_a_compiler_other_options() {
        let (line, message) = Header::read("\n; wavecheck: {\"flags\":{\"load\":\"x.so\"}}").unwrap_err();
        assert!(line == 2 && message.contains("unknown field `load`"), "{message}");
    }

    #[test]
    fn a_header_cannot_make_wavecheck_read_a_file() {
        let (_, message) =
            Header::read(r#"; wavecheck: {"launches":[{"args":[{"buffer":"x.bin"}]}]}"#).unwrap_err();
        assert!(message.contains("cannot name a file"), "{message}");
    }
}
