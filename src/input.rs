//! Reads users' files, and words errors so that they point into them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use wavecheck_case::{Overrides, Subject, SubjectError};
use wavecheck_compilers::{bitcode_as_text, is_bitcode};
use wavecheck_ir as ir;
use wavecheck_isa::{self as isa, Target};
use wavecheck_judge::JudgeError;
use wavecheck_object::Places;

use crate::triton;

const MAX_FILE_BYTES: u64 = 64 << 20;
/// A longer line is not quoted in an error.
const MAX_QUOTED_LINE: usize = 200;

/// A text file or standard input, or the text of a binary one.
pub struct Input {
    pub name: String,
    pub text: String,
    /// What Triton says of the kernel, if the file is one of Triton's.
    pub triton: Option<triton::Metadata>,
}

/// The name and the contents of a file, or of standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".into() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let result =
        if is_stdin { read(&mut io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
    if result.with_context(|| format!("cannot read {name}"))? as u64 > MAX_FILE_BYTES {
        bail!("{name} is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
    }
    Ok((name, bytes))
}

impl Input {
    pub fn new(name: String, text: String) -> Self {
        Self { name, text, triton: None }
    }

    /// Reads a file of text or bitcode, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = read_bytes(path)?;
        if wavecheck_object::is_container(&bytes) {
            bail!("{name} is machine code, which only `verify`, `run` and `check FILE.ll --asm` take");
        }
        Self::of_file(path, name, &bytes)
    }

    pub fn of_file(path: &Path, name: String, bytes: &[u8]) -> Result<Self> {
        let text = match is_bitcode(bytes) {
            true => {
                bitcode_as_text(bytes).map_err(|why| anyhow!("cannot read the bitcode in {name}: {why}"))?
            }
            false => encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n"),
        };
        let is_ir = path.extension().is_some_and(|extension| extension == triton::IR);
        Ok(match is_ir.then(|| triton::Metadata::beside(path)).transpose()?.flatten() {
            Some(metadata) => Self { name, text: metadata.as_compiled(text), triton: Some(metadata) },
            None => Self::new(name, text),
        })
    }

    /// What the user said of the program, and then what its front end did.
    pub fn overrides(&self, given: &Overrides) -> Overrides {
        let mut overrides = given.clone();
        self.triton.iter().for_each(|metadata| metadata.complete(&mut overrides));
        overrides
    }

    /// The program in its first configuration, with IR that we cannot parse left for a compiler to try.
    pub fn subject(&self, overrides: &Overrides) -> Result<Subject> {
        Subject::new(&self.text, &self.overrides(overrides)).map_err(|error| self.subject_error(&error))
    }

    pub fn subject_error(&self, error: &SubjectError) -> Error {
        match error {
            SubjectError::Ir(error) => self.ir_error(error),
            SubjectError::Header { line, message } => self.error_at(*line, None, message),
            other => anyhow!("{}: {other}", self.name),
        }
    }

    /// The subject's module, for a command that can do nothing without one.
    pub fn module<'a>(&self, subject: &'a Subject) -> Result<&'a ir::Module> {
        subject.module.as_ref().map_err(|error| self.ir_error(error))
    }

    pub fn assembly(&self, target: Option<Target>) -> Result<isa::Module> {
        target.inspect(|&target| self.warn_unless_for(target));
        isa::parse(&self.text, target).map_err(|error| self.error_at(error.line, None, &error.message))
    }

    /// Warns if this is assembly that declares another target.
    pub fn warn_unless_for(&self, target: Target) {
        if let Some(declared) = isa::declared_target(&self.text).ok().filter(|&declared| declared != target) {
            note!("warning: {} is for {declared}, but is judged as {target}", self.name);
        }
    }

    /// Words an error of the judge's, which found it in this file.
    pub fn judge_error(&self, error: JudgeError) -> Error {
        match error {
            JudgeError::Ir(error) => self.ir_error(&error),
            JudgeError::Assembly(error) => self.error_at(error.line, None, &error.message),
            JudgeError::Launch(why) => anyhow!("cannot launch {}: {why}", self.name),
            JudgeError::Unavailable(_) | JudgeError::CannotStart(_) => error.into(),
        }
    }

    fn ir_error(&self, error: &ir::Error) -> Error {
        self.error_at(error.line, Some(error.column), &error.message)
    }

    /// An error as compilers print it: the position, the message, and the line itself.
    pub fn error_at(&self, line: u32, column: Option<u32>, message: &str) -> Error {
        let Some(index) = (line as usize).checked_sub(1) else { return anyhow!("{}: {message}", self.name) };
        let position = match (Places::of(&self.text).and_then(|places| places.of_line(line)), column) {
            (Some(place), _) => place.into(),
            (None, Some(column)) => format!("{line}:{column}"),
            (None, None) => line.to_string(),
        };
        let is_quotable = |text: &&str| {
            text.len() <= MAX_QUOTED_LINE && !text.contains(|c: char| c.is_control() && c != '\t')
        };
        let quoted = self.text.lines().nth(index).filter(is_quotable).map_or(String::new(), |text| {
            let caret = column.map_or(String::new(), |column| format!("\n  {:>1$}", '^', column as usize));
            format!("\n  {}{caret}", text.replace('\t', " "))
        });
        anyhow!("{}:{position}: {message}{quoted}", self.name)
    }
}
