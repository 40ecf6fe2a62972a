//! Running a program to its end, or to a time limit.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::tempfile;
use wait_timeout::ChildExt;

const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Finished {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, input: &str) -> Result<Finished> {
    run_with_timeout(command, input, TIME_LIMIT)
}

pub fn run_with_timeout(command: &mut Command, input: &str, timeout: Duration) -> Result<Finished> {
    // Files, unlike pipes, never fill up, so they need no threads to serve them.
    let (mut stdin, stdout, stderr) = (tempfile()?, tempfile()?, tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        bail!("{command:?} did not end within {timeout:?}");
    };
    Ok(Finished { code: status.code(), stdout: contents(stdout)?, stderr: contents(stderr)? })
}

/// What a command prints. Its failure is an error.
pub fn output(command: &mut Command, input: &str) -> Result<String> {
    let finished = run(command, input)?;
    ensure!(finished.code == Some(0), "{command:?} failed: {}", finished.stderr.trim());
    Ok(finished.stdout)
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}
