//! The worker process, which holds a libLLVM so that its crashes are not ours.
//!
//! It reads one [`Request`] per line of JSON and answers with one [`Reply`]. Whatever LLVM has to
//! say goes to standard error, which the parent reads from a file whether or not the worker lives.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{env, process, thread};

use serde::{Deserialize, Serialize};

use super::Invocation;
use super::ffi::{Api, Machines};

/// Names the library in a worker's environment, and so marks the process as one.
pub(super) const LIBRARY_VARIABLE: &str = "WAVECHECK_WORKER_LIBRARY";
/// LLVM's options for the worker, separated by spaces.
pub(super) const OPTIONS_VARIABLE: &str = "WAVECHECK_WORKER_OPTIONS";

static CAN_SERVE: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Run(Invocation),
    /// Print this module as text.
    ReadBitcode(Vec<u8>),
    /// Give the size and the text of each instruction, in JSON.
    Decode {
        cpu: String,
        features: String,
        code: Vec<u8>,
    },
}

/// The output, or `None` on failure. A worker's first reply, unasked, is LLVM's version.
pub(super) type Reply = Option<String>;

/// If this process was started as a worker, serves until its parent goes away and then exits.
/// A program that opens the `llvm` compiler calls this first thing.
pub fn serve_if_worker() {
    CAN_SERVE.store(true, Ordering::Relaxed);
    let Some(library) = env::var_os(LIBRARY_VARIABLE) else { return };
    let options = env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let options: Vec<String> = options.split_whitespace().map(str::to_owned).collect();
    if let Err(error) = serve(Path::new(&library), &options) {
        eprintln!("{error}");
    }
    process::exit(1);
}

/// Whether a copy of this executable would serve as a worker.
pub(super) fn can_serve() -> bool {
    CAN_SERVE.load(Ordering::Relaxed)
}

fn serve(library: &Path, options: &[String]) -> io::Result<()> {
    let api = Api::start(library, options).map_err(io::Error::other)?;
    let (sender, requests) = mpsc::channel();
    // Reading on a thread of its own notices the parent's end even while LLVM hangs.
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)
    });
    reply(&Some(api.version()))?;
    let mut machines = Machines::default();
    for line in requests {
        let output = match serde_json::from_str(&line)? {
            Request::Run(invocation) => api.invoke(&invocation, &mut machines),
            Request::ReadBitcode(bitcode) => api.print_bitcode(&bitcode),
            Request::Decode { cpu, features, code } => {
                api.decode(&cpu, &features, &code).map(|decoded| serde_json::json!(decoded).to_string())
            }
        };
        reply(&output.inspect_err(|error| eprintln!("{error}")).ok())?;
    }
    Ok(())
}

fn reply(reply: &Reply) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
