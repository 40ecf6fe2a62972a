//! One run of a tool, within limits.

use std::fmt::{self, Display};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::children::Process;

/// How often a run looks at its limits.
pub(crate) const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub time: Duration,
    /// Resident bytes, of the tool and what it starts. Only Linux tells them.
    pub memory: u64,
    /// Bytes on each of the two streams.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: Duration::from_secs(20), memory: 4 << 30, output: 256 << 20 }
    }
}

/// Says whether the result is no longer wanted.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// A tool that ended by itself. MLIR's tools can exit with 0 after an error, so look at the messages too.
#[derive(Clone, Debug)]
pub struct Finished {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Stopped,
    CannotStart(String),
    /// With how it ended, and the start of what it wrote to standard error.
    Crashed(String, String),
    TimedOut(Duration),
    MemoryLimitExceeded(u64),
    OutputLimitExceeded(u64),
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Stopped => write!(f, "was stopped"),
            Failure::CannotStart(cause) => write!(f, "could not be started: {cause}"),
            Failure::Crashed(status, _) => write!(f, "crashed ({status})"),
            Failure::TimedOut(limit) => write!(f, "was stopped after {} s", limit.as_secs_f32()),
            Failure::MemoryLimitExceeded(limit) => write!(f, "was stopped at {} MiB of memory", limit >> 20),
            Failure::OutputLimitExceeded(limit) => write!(f, "was stopped at {} MiB of output", limit >> 20),
        }
    }
}

/// As it would be typed into a POSIX shell.
impl Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = self.program.to_string_lossy();
        let words = [&*program].into_iter().chain(self.arguments.iter().map(String::as_str));
        f.write_str(&shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default())
    }
}

pub(crate) fn communicate(
    process: &mut Process,
    input: &[u8],
    limits: Limits,
    stop: Stop<'_>,
) -> Result<Finished, Failure> {
    let (stdin, streams) = process.streams();
    let (sender, ended) = mpsc::channel();
    // They are not joined: something that escaped the tool's process group could hold a pipe open for good.
    let input = input.to_vec();
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    for (which, stream) in streams.into_iter().enumerate() {
        let sender = sender.clone();
        thread::spawn(move || {
            let mut bytes = vec![];
            _ = stream.take(limits.output + 1).read_to_end(&mut bytes);
            sender.send((which, bytes))
        });
    }
    let (start, mut outputs, mut status) = (Instant::now(), [None, None], None);
    loop {
        let is_drained = outputs.iter().all(Option::is_some);
        match ended.recv_timeout(if is_drained { POLL / 50 } else { POLL }) {
            Ok((_, bytes)) if bytes.len() as u64 > limits.output => {
                return Err(Failure::OutputLimitExceeded(limits.output));
            }
            Ok((which, bytes)) => outputs[which] = Some(bytes),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
        status = status.or_else(|| process.status());
        match (status, &mut outputs) {
            (Some(status), [Some(stdout), Some(stderr)]) => {
                let stderr = String::from_utf8_lossy(stderr).into_owned();
                // A shell script reports the signal that ended its child as 128 and up.
                return match status.code() {
                    Some(code @ 0..128) => {
                        Ok(Finished { succeeded: code == 0, stdout: std::mem::take(stdout), stderr })
                    }
                    _ => Err(Failure::Crashed(status.to_string(), stderr)),
                };
            }
            // What it left running holds the pipes open.
            (Some(_), _) => process.kill(),
            _ => {}
        }
        if stop() {
            return Err(Failure::Stopped);
        }
        if start.elapsed() > limits.time {
            return Err(Failure::TimedOut(limits.time));
        }
        if start.elapsed() > POLL && resident_bytes(process.id()) > limits.memory {
            return Err(Failure::MemoryLimitExceeded(limits.memory));
        }
    }
}

/// Of a process and its descendants; 0 where there is no `/proc`. A limit on address space would break sanitizer builds.
fn resident_bytes(id: u32) -> u64 {
    let read = |name: &str| std::fs::read_to_string(format!("/proc/{id}/{name}")).unwrap_or_default();
    let status = read("status");
    let own =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    let children = read(&format!("task/{id}/children"));
    own.unwrap_or(0) * 1024
        + children.split_whitespace().filter_map(|child| child.parse().ok()).map(resident_bytes).sum::<u64>()
}
