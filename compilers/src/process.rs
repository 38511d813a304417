//! Runs programs that may crash, hang or flood their output.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::clock::Clock;

/// The most that we read from each of a program's output streams.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What one run of a compiler may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Elapsed time, less the time spent waiting for a core.
    pub time: Duration,
    /// Elapsed time, whatever the load.
    pub cutoff: Option<Duration>,
    /// Heap memory in bytes. `None` suits a sanitised build, which reserves terabytes.
    pub memory: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(30), cutoff: None, memory: None }
    }
}

/// How a program ended, and what it wrote.
#[derive(Clone, Debug)]
pub struct Exit {
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
}

impl Status {
    /// A shell ends so if it cannot find or execute a program, and the loader if it lacks a library.
    pub fn is_failure_to_start(self) -> bool {
        matches!(self, Self::Code(126 | 127))
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signal(status.signal().unwrap_or(0)), Self::Code)
    }
}

/// A process group that ends when we do, even by `kill -9`: its leader waits for our end of a pipe
/// to close, and then kills it.
struct Group(Child);

/// Groups whose last child ended by itself.
static IDLE_GROUPS: Mutex<Vec<Group>> = Mutex::new(Vec::new());

impl Group {
    fn take() -> io::Result<Self> {
        let idle = IDLE_GROUPS.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(mut group) = idle
            && group.0.try_wait()?.is_none()
        {
            return Ok(group);
        }
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        Ok(Self(leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Both fail only if there is nothing left to end.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// A child outside our process group, so that Ctrl-C does not pass for its crash. Dropping it kills
/// it and whatever it started.
pub(crate) struct Supervised {
    pub process: Child,
    group: Option<Group>,
}

impl Supervised {
    /// Starts `command` with piped standard input and output.
    pub fn spawn(command: &mut Command, limits: Limits) -> io::Result<Self> {
        // Symbolising a stack trace costs several times as much as the crash itself.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let group = Group::take()?;
        let process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(group.0.id() as i32)
            .spawn()?;
        let child = Self { process, group: Some(group) };
        child.restrict(limits);
        Ok(child)
    }

    /// Keeps the group of a child that has ended, for the next one.
    fn release(mut self) {
        IDLE_GROUPS.lock().unwrap_or_else(PoisonError::into_inner).extend(self.group.take());
    }

    #[cfg(target_os = "linux")]
    fn restrict(&self, limits: Limits) {
        use rustix::process::{Resource, Rlimit, prlimit};
        for (resource, limit) in [(Resource::Data, limits.memory), (Resource::Core, Some(0))] {
            // This fails only if the child has gone already, or has a lower limit.
            let _ = prlimit(
                Some(Pid::from_child(&self.process)),
                resource,
                Rlimit { current: limit, maximum: limit },
            );
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn restrict(&self, _: Limits) {}

    /// Waits for a child that has closed its output, and so is very likely ending.
    pub fn status(&mut self, clock: &Clock) -> io::Result<Status> {
        let mut pause = Duration::from_micros(50);
        loop {
            match self.process.try_wait()? {
                Some(status) => return Ok(status.into()),
                None if clock.is_up() => return Ok(Status::TimedOut(clock.limit())),
                None => thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.group = None;
        // The child may have left its group. Both fail only if there is nothing left to end.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Runs `command` on `input` until it ends or its time is up.
pub fn run(command: &mut Command, input: &str, limits: Limits) -> io::Result<Exit> {
    let mut child = Supervised::spawn(command.stderr(Stdio::piped()), limits)?;
    let clock = Clock::start(&child.process, limits);
    let mut stdin = child.process.stdin.take().expect("stdin is piped");
    let input = input.to_owned();
    // A program that stops reading says why through its exit status.
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let streams = [collect(child.process.stdout.take()), collect(child.process.stderr.take())];
    let [stdout, stderr] = streams.map(|text| clock.receive(&text));
    let status = child.status(&clock)?;
    if matches!(status, Status::Code(_)) && stdout.is_some() && stderr.is_some() {
        child.release();
    }
    Ok(Exit { status, stdout: stdout.unwrap_or_default(), stderr: stderr.unwrap_or_default() })
}

/// Runs `command` without input, and drops its output. Gives `None` if it had to be stopped.
pub fn run_until(command: &mut Command, should_stop: &dyn Fn() -> bool) -> io::Result<Option<Status>> {
    let mut child = Supervised::spawn(command, Limits::default())?;
    drop((child.process.stdin.take(), collect(child.process.stdout.take())));
    let poll = Limits { cutoff: Some(POLL_INTERVAL), ..Limits::default() };
    while !should_stop() {
        match child.status(&Clock::start(&child.process, poll))? {
            Status::TimedOut(_) => {}
            status => return Ok(Some(status)),
        }
    }
    Ok(None)
}

fn collect(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let stream = stream.expect("the stream is piped");
    thread::spawn(move || {
        let mut bytes = Vec::new();
        // What was read before an error is still the best account of the run.
        let _ = stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, time: Duration) -> Exit {
        run(Command::new("sh").args(["-c", script]), "text", Limits { time, ..Limits::default() }).unwrap()
    }

    #[test]
    fn reports_output_and_status() {
        let exit = shell("cat; echo oops >&2; exit 3", Duration::from_secs(60));
        assert_eq!((exit.status, &*exit.stdout, &*exit.stderr), (Status::Code(3), "text", "oops\n"));
        assert_eq!(shell("kill -SEGV $$", Duration::from_secs(60)).status, Status::Signal(11));
    }

    #[test]
    fn gives_up_on_a_program_that_never_ends() {
        let time = Duration::from_millis(50);
        assert_eq!(shell("sleep 600", time).status, Status::TimedOut(time));
        assert_eq!(shell("exec >&- 2>&-; sleep 600", time).status, Status::TimedOut(time));
    }
}
