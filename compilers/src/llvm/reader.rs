//! Has a libLLVM read the binary formats: bitcode, and machine code.

use std::sync::OnceLock;

use wavecheck_isa::{Features, Machine};
use wavecheck_object::{Decoded, Decoder};

use super::library::Library;
use super::worker::{self, Request};
use crate::process::{Limits, Status};

/// The libLLVM that `--compiler llvm` names, opened once for the whole process.
pub(super) fn default_library() -> Result<&'static Library, String> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    let open = || match worker::can_serve() {
        true => Library::open_default(Limits::default()).map_err(|error| error.to_string()),
        false => Err("this program does not call `serve_if_worker`, so it cannot use a libLLVM".into()),
    };
    LIBRARY.get_or_init(open).as_ref().map_err(Clone::clone)
}

/// The decoder of the libLLVM that `--compiler llvm` names.
pub fn decoder() -> Result<&'static dyn Decoder, String> {
    Ok(default_library()?)
}

/// Whether a file starts as bitcode does, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// A module of bitcode as text.
pub fn bitcode_as_text(bitcode: &[u8]) -> Result<String, String> {
    default_library()?.answer(&Request::ReadBitcode(bitcode.into()))
}

impl Library {
    fn answer(&self, request: &Request) -> Result<String, String> {
        let exit =
            self.ask(request, &Default::default(), Limits::default()).map_err(|error| error.to_string())?;
        let why = exit.stderr.lines().next().unwrap_or("it fails on it").trim_start_matches("error: ");
        let failure =
            format!("LLVM {} says: {why}; WAVECHECK_LIBLLVM can name a newer libLLVM", self.version);
        if exit.status == Status::Code(0) { Ok(exit.stdout) } else { Err(failure) }
    }
}

impl Decoder for Library {
    fn decode(&self, machine: Machine, code: &[u8]) -> Result<Vec<Decoded>, String> {
        // Without `real-true16`, LLVM decodes no instruction that names the high half of a register.
        let halves = if machine.has(Features::TRUE16) { ",+real-true16" } else { "" };
        let features = format!("+wavefrontsize{}{halves}", machine.lanes());
        let request = Request::Decode { cpu: machine.target.name().into(), features, code: code.into() };
        serde_json::from_str(&self.answer(&request)?).map_err(|error| error.to_string())
    }
}
