//! The worker process, which holds a libLLVM so that its crashes are not ours.
//!
//! It reads one [`Invocation`] per line of JSON and answers with one [`Reply`]. Whatever LLVM has to
//! say goes to standard error, which the parent reads from a file whether or not the worker lives.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::{env, process, thread};

use super::Invocation;
use super::ffi::{Api, Machines};

/// Names the library in a worker's environment, and so marks the process as one.
pub(super) const LIBRARY_VARIABLE: &str = "WAVECHECK_WORKER_LIBRARY";
/// LLVM's options for the worker, separated by spaces.
pub(super) const OPTIONS_VARIABLE: &str = "WAVECHECK_WORKER_OPTIONS";

/// The output, or `None` on failure. A worker's first reply, unasked, is LLVM's version.
pub(super) type Reply = Option<String>;

/// If this process was started as a worker, serves until its parent goes away and then exits.
/// A program that opens the `llvm` compiler calls this first thing.
pub fn serve_if_worker() {
    let Some(library) = env::var_os(LIBRARY_VARIABLE) else { return };
    let options = env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let options: Vec<String> = options.split_whitespace().map(str::to_owned).collect();
    if let Err(error) = serve(Path::new(&library), &options) {
        eprintln!("{error}");
    }
    process::exit(1);
}

fn serve(library: &Path, options: &[String]) -> io::Result<()> {
    let api = Api::start(library, options).map_err(io::Error::other)?;
    let (sender, invocations) = mpsc::channel();
    // Reading on a thread of its own notices the parent's end even while LLVM hangs.
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)
    });
    reply(&Some(api.version()))?;
    let mut machines = Machines::default();
    for line in invocations {
        let invocation: Invocation = serde_json::from_str(&line)?;
        reply(&api.invoke(&invocation, &mut machines).inspect_err(|error| eprintln!("{error}")).ok())?;
    }
    Ok(())
}

fn reply(reply: &Reply) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
