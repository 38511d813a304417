//! The launch file: JSON that names a kernel, its dimensions, its arguments and what to expect.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::builder::MAX_BYTES;
use crate::npy::Array;
use crate::{Arg, ArgSpec, Contents, Dimensions, ElementType, Expectation, Launch, LaunchSpec};

/// The newest version of the format, and the one assumed where a file names none.
const FILE_FORMAT: u32 = 1;

/// A launch file, with its buffers read.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchFile {
    pub spec: LaunchSpec,
    pub mcpu: Option<String>,
    pub expect: Vec<Expectation>,
    /// The files of its buffers and expectations.
    pub paths: Vec<PathBuf>,
    /// The type and shape of each of those that is NumPy's, by its argument.
    pub(crate) arrays: Vec<(usize, Array)>,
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
    block: Option<Dimensions>,
    lds: Option<u32>,
    exec: Option<u64>,
    #[serde(default)]
    args: Vec<Option<ArgSpec>>,
    #[serde(default)]
    expect: Vec<ExpectEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectEntry {
    arg: usize,
    file: PathBuf,
    #[serde(rename = "type")]
    element: Option<ElementType>,
    #[serde(default)]
    rtol: f64,
    #[serde(default)]
    atol: f64,
}

impl LaunchFile {
    /// Reads a launch file and the buffers that it names.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut reader =
            Reader { folder, bytes_left: MAX_BYTES as u64, paths: Vec::new(), arrays: Vec::new() };
        reader.launch_file(path).map_err(|message| FileError { path: path.to_owned(), message })
    }

    /// The launch, for a file that leaves nothing out.
    pub fn launch(&self) -> Launch {
        self.spec.build().expect("reading the file has built its launch once")
    }

    /// The files that replay a launch, by name: `launch.json`, and the buffers that are not generated.
    pub fn files(spec: &LaunchSpec, mcpu: &str) -> Vec<(String, Vec<u8>)> {
        let (mut spec, mut files) = (spec.clone(), Vec::<(String, Vec<u8>)>::new());
        for (arg, contents) in spec.contents_mut() {
            let Contents::Bytes(bytes) = contents else { continue };
            let earlier = files.iter().filter(|(name, _)| name.starts_with(&format!("arg{arg}."))).count();
            let name = if earlier == 0 { format!("arg{arg}.bin") } else { format!("arg{arg}.{earlier}.bin") };
            files.push((name.clone(), bytes.to_vec()));
            *contents = Contents::File(name.into());
        }
        let mut document = serde_json::json!(spec);
        (document["format"], document["mcpu"]) = (FILE_FORMAT.into(), mcpu.into());
        files.push(("launch.json".into(), format!("{document}\n").into_bytes()));
        files
    }
}

struct Reader<'a> {
    folder: &'a Path,
    bytes_left: u64,
    paths: Vec<PathBuf>,
    arrays: Vec<(usize, Array)>,
}

impl Reader<'_> {
    fn launch_file(&mut self, path: &Path) -> Result<LaunchFile, String> {
        let bytes = self.bytes(path)?;
        let document: Document =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| error.to_string())?;
        if let Some(format) = document.format.filter(|&format| format != FILE_FORMAT) {
            return Err(format!("this version of wavecheck reads format {FILE_FORMAT}, not {format}"));
        }
        let Document { kernel, grid, block, lds, exec, args, .. } = document;
        let mut spec = LaunchSpec { kernel, grid, block, lds, exec, args };
        for (arg, contents) in spec.contents_mut() {
            if let Contents::File(name) = contents {
                let (bytes, _) = self.buffer(arg, name).map_err(|why| format!("argument {arg}: {why}"))?;
                *contents = Contents::Bytes(bytes.into());
            }
        }
        let launch = spec.build()?;
        let expect = document.expect.into_iter().map(|entry| {
            let arg = entry.arg;
            self.expectation(entry, &launch).map_err(|why| format!("`expect` for argument {arg}: {why}"))
        });
        let expect = expect.collect::<Result<_, _>>()?;
        let (paths, arrays) = (std::mem::take(&mut self.paths), std::mem::take(&mut self.arrays));
        Ok(LaunchFile { spec, mcpu: document.mcpu, expect, paths, arrays })
    }

    fn expectation(&mut self, entry: ExpectEntry, launch: &Launch) -> Result<Expectation, String> {
        let ExpectEntry { arg, file, element, rtol, atol } = entry;
        let Some(Arg::Buffer(buffer)) = launch.args.get(arg) else {
            return Err("that argument is not a buffer".into());
        };
        let (bytes, array) = self.buffer(arg, &file)?;
        let (name, length) = (file.display(), bytes.len());
        let element = match array {
            Some(array) => array.element(element).map_err(|why| format!("{name}: {why}"))?,
            None => element.ok_or_else(|| format!("{name} is raw, so `type` must be given"))?,
        };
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

    /// The elements in a file, and their type and shape unless it is raw.
    fn buffer(&mut self, arg: usize, name: &Path) -> Result<(Vec<u8>, Option<Array>), String> {
        let path = self.folder.join(name);
        let in_file = |why| format!("{}: {why}", path.display());
        let bytes = self.bytes(&path).map_err(in_file)?;
        self.paths.push(path.clone());
        if !Array::is_npy(&bytes) && name.extension().is_none_or(|it| it != "npy" && it != "npz") {
            return Ok((bytes, None));
        }
        let (array, elements) = Array::read(&bytes).map_err(in_file)?;
        self.arrays.push((arg, array.clone()));
        Ok((elements.into(), Some(array)))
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
        let launch = file.launch();
        assert_eq!((launch.grid, launch.block), ([4, 1, 1], [8, 2, 1]));
        let values = [vec![0xfe, 0xff, 0xff, 0xff], vec![255], vec![0, 0, 0, 0x3f]].map(Arg::Value);
        assert_eq!(launch.args[0], Arg::Buffer(vec![1, 2, 3, 4]));
        assert_eq!(launch.args[1..4], values);
        assert_eq!((file.expect[0].element, file.expect[0].rtol), (ElementType::F16, 1e-5));
    }

    #[test]
    fn a_file_may_leave_out_its_shape_and_arguments() {
        let spec = read(r#"{"args": [null, {"i32": 7}]}"#).unwrap().spec;
        assert_eq!((spec.block, spec.args[0].as_ref()), (None, None));
        assert!(!spec.has_all_arguments(2));
    }

    #[test]
    fn the_files_of_a_launch_read_back_as_that_launch() {
        let text = r#"{"block": [2], "args": [{"struct": [{"buffer": "é.bin"}, {"buffer": "é.bin"}, {"i64": -1}]},
                       {"buffer": {"type": "bf16", "count": 9, "seed": 4}}]}"#;
        let (original, folder) = (read(text).unwrap(), tempfile::tempdir().unwrap());
        for (name, bytes) in LaunchFile::files(&original.spec, "gfx942") {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        assert_eq!(LaunchFile::read(&folder.path().join("launch.json")).unwrap().launch(), original.launch());
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let contents = |text: &str| read(text).map(|file| (file.spec, file.mcpu, file.expect)).unwrap();
        assert_eq!(contents(&format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"))), contents(EXAMPLE));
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
