//! The launch file: JSON that names a kernel, its dimensions, its arguments and what to expect.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Arg, ElementType, Expectation, Launch};

/// The newest version of the format, and the one assumed where a file names none.
pub const FILE_FORMAT: u32 = 1;
/// The most bytes that a launch file and its buffers may hold together.
const MAX_BYTES: u64 = 256 << 20;

/// A launch file, with its buffers read.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchFile {
    /// The launch. Its kernel name is empty if the file gives none.
    pub launch: Launch,
    pub mcpu: Option<String>,
    pub expect: Vec<Expectation>,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub struct FileError {
    path: PathBuf,
    message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: Option<u32>,
    #[serde(default)]
    kernel: String,
    mcpu: Option<String>,
    grid: Option<Dimensions>,
    block: Dimensions,
    #[serde(default)]
    lds: u32,
    #[serde(default)]
    args: Vec<ArgEntry>,
    #[serde(default)]
    expect: Vec<ExpectEntry>,
}

/// One to three sizes. Those left out are 1.
#[derive(Deserialize)]
#[serde(try_from = "Vec<u32>")]
struct Dimensions([u32; 3]);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ArgEntry {
    Buffer(PathBuf),
    Null(bool),
    Bytes(Vec<u8>),
    #[serde(alias = "u8")]
    I8(i128),
    #[serde(alias = "u16")]
    I16(i128),
    #[serde(alias = "u32")]
    I32(i128),
    #[serde(alias = "u64")]
    I64(i128),
    F16(f32),
    Bf16(f32),
    F32(f32),
    F64(f64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectEntry {
    arg: usize,
    file: PathBuf,
    #[serde(rename = "type")]
    element: ElementType,
    #[serde(default)]
    rtol: f64,
    #[serde(default)]
    atol: f64,
}

impl TryFrom<Vec<u32>> for Dimensions {
    type Error = &'static str;

    fn try_from(sizes: Vec<u32>) -> Result<Self, Self::Error> {
        match sizes.len() {
            1..=3 => Ok(Self(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))),
            _ => Err("expected one to three dimensions"),
        }
    }
}

impl LaunchFile {
    /// Reads a launch file and the buffers that it names.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut reader = Reader { folder: path.parent().unwrap_or(Path::new("")), bytes_left: MAX_BYTES };
        reader.launch_file(path).map_err(|message| FileError { path: path.to_owned(), message })
    }
}

struct Reader<'a> {
    folder: &'a Path,
    bytes_left: u64,
}

impl Reader<'_> {
    fn launch_file(&mut self, path: &Path) -> Result<LaunchFile, String> {
        let bytes = self.bytes(path)?;
        let document: Document =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| error.to_string())?;
        if let Some(format) = document.format.filter(|&format| format != FILE_FORMAT) {
            return Err(format!("this version of wavecheck reads format {FILE_FORMAT}, not {format}"));
        }
        let args = document.args.into_iter().enumerate();
        let args =
            args.map(|(index, entry)| self.arg(entry).map_err(|why| format!("argument {index}: {why}")));
        let launch = Launch {
            kernel: document.kernel,
            grid: document.grid.map_or([1; 3], |grid| grid.0),
            block: document.block.0,
            lds: document.lds,
            args: args.collect::<Result<_, _>>()?,
        };
        launch.check_limits().map_err(|error| error.to_string())?;
        let expect = document.expect.into_iter().map(|entry| {
            let arg = entry.arg;
            self.expectation(entry, &launch).map_err(|why| format!("`expect` for argument {arg}: {why}"))
        });
        let expect = expect.collect::<Result<_, _>>()?;
        Ok(LaunchFile { launch, mcpu: document.mcpu, expect })
    }

    fn arg(&mut self, entry: ArgEntry) -> Result<Arg, String> {
        Ok(Arg::Value(match entry {
            ArgEntry::Buffer(name) => return self.buffer(&name).map(Arg::Buffer),
            ArgEntry::Null(true) => return Ok(Arg::Null),
            ArgEntry::Null(false) => return Err("`null` can only be true".into()),
            ArgEntry::Bytes(bytes) => bytes,
            ArgEntry::I8(value) => integer(value, 1)?,
            ArgEntry::I16(value) => integer(value, 2)?,
            ArgEntry::I32(value) => integer(value, 4)?,
            ArgEntry::I64(value) => integer(value, 8)?,
            ArgEntry::F16(value) => half::f16::from_f32(value).to_le_bytes().into(),
            ArgEntry::Bf16(value) => half::bf16::from_f32(value).to_le_bytes().into(),
            ArgEntry::F32(value) => value.to_le_bytes().into(),
            ArgEntry::F64(value) => value.to_le_bytes().into(),
        }))
    }

    fn expectation(&mut self, entry: ExpectEntry, launch: &Launch) -> Result<Expectation, String> {
        let ExpectEntry { arg, file, element, rtol, atol } = entry;
        let Some(Arg::Buffer(buffer)) = launch.args.get(arg) else {
            return Err("that argument is not a buffer".into());
        };
        let bytes = self.buffer(&file)?;
        let (name, length) = (file.display(), bytes.len());
        if length > buffer.len() {
            Err(format!("{name} has {length} bytes, but the buffer only {}", buffer.len()))
        } else if length == 0 || length % element.size() != 0 {
            Err(format!("{name} has {length} bytes, not a positive multiple of {}", element.size()))
        } else if rtol < 0.0 || atol < 0.0 {
            Err("a tolerance cannot be negative".into())
        } else {
            Ok(Expectation { arg, bytes, element, rtol, atol })
        }
    }

    fn buffer(&mut self, name: &Path) -> Result<Vec<u8>, String> {
        let path = self.folder.join(name);
        self.bytes(&path).map_err(|why| format!("{}: {why}", path.display()))
    }

    fn bytes(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
        if !metadata.is_file() {
            return Err("not a regular file".into());
        }
        let over_limit = || format!("the launch's files are over the limit of {} MiB", MAX_BYTES >> 20);
        self.bytes_left = self.bytes_left.checked_sub(metadata.len()).ok_or_else(over_limit)?;
        fs::read(path).map_err(|error| error.to_string())
    }
}

/// The bytes of a signed or unsigned integer of `size` bytes.
fn integer(value: i128, size: usize) -> Result<Vec<u8>, String> {
    let bits = 8 * size;
    if (-(1 << (bits - 1))..1 << bits).contains(&value) {
        Ok(value.to_le_bytes()[..size].to_vec())
    } else {
        Err(format!("{value} does not fit in {bits} bits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<LaunchFile, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("é.bin"), [1, 2, 3, 4]).unwrap();
        fs::write(folder.path().join("launch.json"), text).unwrap();
        LaunchFile::read(&folder.path().join("launch.json")).map_err(|error| error.to_string())
    }

    const EXAMPLE: &str = r#"{"kernel": "k", "mcpu": "gfx942", "grid": [4], "block": [8, 2, 1],
        "args": [{"buffer": "é.bin"}, {"i32": -2}, {"u8": 255}, {"f32": 0.5}, {"null": true}],
        "expect": [{"arg": 0, "file": "é.bin", "type": "f16", "rtol": 1e-5}]}"#;

    #[test]
    fn reads_arguments_and_expectations() {
        let file = read(EXAMPLE).unwrap();
        assert_eq!((file.launch.grid, file.launch.block), ([4, 1, 1], [8, 2, 1]));
        let values = [vec![0xfe, 0xff, 0xff, 0xff], vec![255], vec![0, 0, 0, 0x3f]].map(Arg::Value);
        assert_eq!(file.launch.args[0], Arg::Buffer(vec![1, 2, 3, 4]));
        assert_eq!(file.launch.args[1..4], values);
        assert_eq!((file.expect[0].element, file.expect[0].rtol), (ElementType::F16, 1e-5));
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert_eq!(read(&format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"))), Ok(read(EXAMPLE).unwrap()));
    }

    #[test]
    fn errors_name_their_cause() {
        for (from, to, cause) in [
            ("\"rtol\"", "\"rtoll\"", "at line 3"),
            ("255", "256", "argument 2: 256 does not fit in 8 bits"),
            ("\"buffer\": \"é", "\"buffer\": \"gone", "gone.bin: No such file"),
            ("\"arg\": 0", "\"arg\": 1", "not a buffer"),
            ("f16", "f64", "not a positive multiple of 8"),
            ("[8, 2, 1]", "[2048]", "over the limit of 1024"),
            ("{\"kernel\"", "{\"format\": 2, \"kernel\"", "reads format 1, not 2"),
        ] {
            let message = read(&EXAMPLE.replace(from, to)).unwrap_err();
            assert!(message.contains("launch.json: ") && message.contains(cause), "{message}");
        }
    }
}
