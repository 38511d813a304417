//! A libLLVM, driven through a pool of worker processes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, mpsc};
use std::{env, thread};

use wavecheck_case::option_parts;
use wavecheck_object::Decoder;

use super::llc::is_usage_error;
use super::worker::{LIBRARY_VARIABLE, OPTIONS_VARIABLE, Reply, Request};
use super::{Invocation, Tool};
use crate::OpenError;
use crate::clock::Clock;
use crate::process::{Exit, Limits, Status, Supervised};

/// LLVM leaks a little with each module, so a worker retires after this many.
const INVOCATIONS_PER_WORKER: u32 = 5000;
/// Idle workers kept for each core. LLVM's options are process-wide, so each set needs its own.
const IDLE_WORKERS_PER_CORE: usize = 6;
/// LLVM frees megabytes after each module and asks for them again, which costs up to a tenth of its time if glibc
/// hands them back to the kernel in between ("Memory Allocation Tunables" in glibc's manual).
const MALLOC_TUNABLES: &str = "glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432";

pub(super) struct Library {
    path: PathBuf,
    pub version: String,
    limits: Limits,
    /// The least recently used first.
    idle: Mutex<Vec<Worker>>,
    max_idle: usize,
    /// By the names that have been asked about.
    has_option: Mutex<HashMap<String, bool>>,
}

impl Library {
    /// Opens `WAVECHECK_LIBLLVM`, or else the Rust toolchain's own LLVM.
    pub fn open_default(limits: Limits) -> Result<Self, OpenError> {
        let missing = "WAVECHECK_LIBLLVM is not set, and no Rust toolchain here has one";
        let path = env::var_os("WAVECHECK_LIBLLVM").map(PathBuf::from).or_else(toolchain_library);
        let path = path.ok_or_else(|| OpenError::NoLibrary(missing.into()))?;
        Self::open(&path, limits)
            .map_err(|why| OpenError::NoLibrary(format!("cannot load {}: {why}", path.display())))
    }

    pub fn open(path: &Path, limits: Limits) -> io::Result<Self> {
        let (worker, version) = Worker::start(path, Setup::default(), limits)?;
        let max_idle = IDLE_WORKERS_PER_CORE * thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            path: path.into(),
            version,
            limits,
            idle: Mutex::new(vec![worker]),
            max_idle,
            has_option: Mutex::default(),
        })
    }

    /// Has a worker with this setup answer a request.
    pub fn ask(&self, request: &Request, setup: &Setup, limits: Limits) -> io::Result<Exit> {
        let mut worker = match self.take_worker(setup) {
            // The library started without options, so it is these that it does not know.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                return Ok(Exit {
                    status: Status::Code(1),
                    stdout: String::new(),
                    stderr: error.to_string(),
                });
            }
            worker => worker?,
        };
        let exit = worker.ask(request, limits)?;
        // A bisection's counter never resets.
        let counts_passes = setup.options.iter().any(|option| option.starts_with("-opt-bisect"));
        if worker.has_replied && !counts_passes && worker.invocations < INVOCATIONS_PER_WORKER {
            self.keep(worker);
        }
        Ok(exit)
    }

    fn take_worker(&self, setup: &Setup) -> io::Result<Worker> {
        let mut idle = self.idle.lock().expect("no thread panics with the pool locked");
        if let Some(position) = idle.iter().rposition(|worker| worker.setup == *setup) {
            return Ok(idle.remove(position));
        }
        drop(idle);
        setup.options.iter().try_for_each(|option| self.require_option(option))?;
        Ok(Worker::start(&self.path, setup.clone(), self.limits)?.0)
    }

    /// The C API passes over an option that LLVM lacks in silence. But if LLVM has the option, it complains
    /// either of a bad value or of a missing one.
    fn require_option(&self, option: &str) -> io::Result<()> {
        let name = option_parts(option).map_or(option, |(name, _)| name);
        let mut known = self.has_option.lock().expect("no thread panics with the options locked");
        let has_option = *known.entry(name.into()).or_insert_with(|| {
            let options = vec![format!("-{name}=?"), format!("-{name}")];
            let start = Worker::start(&self.path, Setup { options, ..Setup::default() }, self.limits);
            start.is_err_and(|error| error.to_string().contains(": for the -"))
        });
        let lacks = || {
            io::Error::new(io::ErrorKind::InvalidInput, format!("Unknown command line argument '{option}'"))
        };
        has_option.then_some(()).ok_or_else(lacks)
    }

    fn keep(&self, worker: Worker) {
        let mut idle = self.idle.lock().expect("no thread panics with the pool locked");
        if idle.len() >= self.max_idle {
            idle.remove(0);
        }
        idle.push(worker);
    }
}

impl Tool for Library {
    fn version(&self) -> &str {
        &self.version
    }

    fn words(&self) -> Vec<String> {
        vec![self.path.to_string_lossy().into_owned()]
    }

    fn is_warm(&self) -> bool {
        true
    }

    fn can_optimize(&self) -> bool {
        true
    }

    fn decoder(&self) -> Result<&dyn Decoder, String> {
        Ok(self)
    }

    fn invoke(&self, invocation: &Invocation) -> io::Result<Exit> {
        self.ask(&Request::Run(invocation.clone()), &Setup::of(invocation), invocation.within(self.limits))
    }
}

/// The shared library in the sysroot of the `rustc` on `PATH`. On Linux the file whose name ends in
/// `.so` is only a linker script.
fn toolchain_library() -> Option<PathBuf> {
    let output = Command::new("rustc").args(["--print", "sysroot"]).output().ok()?;
    let folder = Path::new(str::from_utf8(&output.stdout).ok()?.trim_end()).join("lib");
    let is_library = |name: &str| name.starts_with("libLLVM.so.") || name == "libLLVM.dylib";
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(is_library)).map(|entry| entry.path()).max()
}

/// What LLVM keeps for the life of a process. A worker serves only the invocations that agree on it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Setup {
    options: Vec<String>,
    /// With GlobalISel, whatever names a processor or its features. `getRules` in `AMDGPURegBankLegalize.cpp` builds
    /// its rules for the first subtarget of each generation, and then uses them for all the others.
    subtargets: Vec<String>,
}

impl Setup {
    fn of(Invocation { options, cpu, features, input, .. }: &Invocation) -> Self {
        let mut subtargets = Vec::new();
        if options.iter().any(|option| option.contains("global-isel")) {
            let attributes = input.split("\"target-").skip(1).filter_map(|rest| rest.split('"').nth(2));
            subtargets.extend([cpu.as_str(), features].into_iter().chain(attributes).map(str::to_owned));
        }
        Self { options: options.clone(), subtargets }
    }
}

struct Worker {
    child: Supervised,
    setup: Setup,
    replies: mpsc::Receiver<Reply>,
    /// The worker's standard error. It shares this handle's position.
    log: File,
    invocations: u32,
    /// Whether it answered the last request, as it does after an error that LLVM recovers from.
    has_replied: bool,
}

impl Worker {
    /// Starts a worker, and gives its LLVM's version.
    fn start(library: &Path, setup: Setup, limits: Limits) -> io::Result<(Self, String)> {
        let log = tempfile::tempfile()?;
        let mut command = Command::new(own_executable()?);
        command.env(LIBRARY_VARIABLE, library).env(OPTIONS_VARIABLE, setup.options.join(" "));
        command.env("GLIBC_TUNABLES", MALLOC_TUNABLES);
        let mut child = Supervised::spawn(command.stderr(log.try_clone()?), limits)?;
        let stdout = BufReader::new(child.process.stdout.take().expect("stdout is piped"));
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let lines = stdout.lines().map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|reply| sender.send(reply))
        });
        let mut worker = Self { child, setup, replies, log, invocations: 0, has_replied: false };
        match worker.await_reply(Limits::default())? {
            Exit { stderr, .. } if is_usage_error(&stderr) => {
                Err(io::Error::new(io::ErrorKind::InvalidInput, stderr))
            }
            Exit { status: Status::Code(0), stdout: version, .. } => Ok((worker, version)),
            Exit { stderr, .. } => Err(io::Error::other(stderr.trim_end().to_owned())),
        }
    }

    fn ask(&mut self, request: &Request, limits: Limits) -> io::Result<Exit> {
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        self.invocations += 1;
        self.child.process.stdin.as_mut().expect("stdin is piped").write_all(&line)?;
        self.await_reply(limits)
    }

    fn await_reply(&mut self, limits: Limits) -> io::Result<Exit> {
        let clock = Clock::start(&self.child.process, limits);
        let reply = clock.receive(&self.replies);
        self.has_replied = reply.is_some();
        let (status, stdout) = match reply {
            Some(Some(output)) => (Status::Code(0), output),
            Some(None) => (Status::Code(1), String::new()),
            None => (self.child.status(&clock)?, String::new()),
        };
        Ok(Exit { status, stdout, stderr: self.drain_log()? })
    }

    fn drain_log(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        if self.log.stream_position()? > 0 {
            self.log.rewind()?;
            self.log.read_to_end(&mut bytes)?;
            self.log.set_len(0)?;
            self.log.rewind()?;
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// On Linux this path still works after a rebuild has replaced the file under a running campaign.
fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() }
}
