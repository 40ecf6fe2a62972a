//! The owner of all tool processes: it limits them, starts them ahead of need, and kills them.
//!
//! `mlir-opt` takes 30 ms to load and then waits for its input, so an idle process that is already waiting answers in 7 ms.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, io};

use parking_lot::Mutex;

use crate::capabilities::CapabilityCache;
use crate::children::{Children, Process};
use crate::process::communicate;
use crate::process_limit::ProcessLimit;
use crate::{Command, Failure, Finished, Limits, Stop};

const MAX_IDLE_PROCESSES: usize = 3;
const MAX_RUNNING_PROCESSES: usize = 4;
const MAX_CRASH_LOG_BYTES: usize = 2000;

/// A shared handle. Two handles are equal if they refer to the same pool.
#[derive(Clone)]
pub struct ProcessPool(Arc<Pool>);

struct Pool {
    children: Children,
    limit: ProcessLimit,
    prestarts: bool,
    capabilities: CapabilityCache,
    /// The most recent first.
    idle: Mutex<VecDeque<IdleProcess>>,
}

struct IdleProcess {
    command: Command,
    /// The program's modification time at the start. A process of an earlier build is not reused.
    modified: Option<SystemTime>,
    process: Process,
}

impl Command {
    /// The modification time of the program.
    pub fn get_modified_time(&self) -> Option<SystemTime> {
        self.program.metadata().ok()?.modified().ok()
    }
}

impl ProcessPool {
    /// For a command, which exits too soon for idle processes to pay, and whose thread pool bounds the runs.
    pub fn for_command() -> Self {
        Self::new(usize::MAX, false)
    }

    /// For a server, whose client decides how many requests are pending.
    pub fn for_server() -> Self {
        Self::new(MAX_RUNNING_PROCESSES, true)
    }

    fn new(max_running: usize, prestarts: bool) -> Self {
        let limit = ProcessLimit::new(max_running);
        let (children, capabilities, idle) = Default::default();
        Self(Arc::new(Pool { children, limit, prestarts, capabilities, idle }))
    }

    pub(crate) fn get_capability_cache(&self) -> &CapabilityCache {
        &self.0.capabilities
    }

    /// Runs `command` on `input`. Whatever the outcome, no process that the tool started is left.
    pub fn run(&self, command: &Command, input: &[u8], limits: Limits, stop: Stop<'_>) -> Result<Finished, Failure> {
        let mut outcome = self.run_once(command, input, limits, stop);
        // Starting the next one earlier would take a core from this one.
        if !matches!(outcome, Err(Failure::CannotStart(_))) {
            self.prestart(command);
        }
        if let Err(Failure::Crashed(_, log)) = &mut outcome {
            log.truncate(log.floor_char_boundary(MAX_CRASH_LOG_BYTES));
        }
        outcome
    }

    /// Like [`Self::run`], but starts no idle process, and keeps all of the tool's standard error after a crash.
    pub fn run_once(
        &self,
        command: &Command,
        input: &[u8],
        limits: Limits,
        stop: Stop<'_>,
    ) -> Result<Finished, Failure> {
        let _permit = self.0.limit.acquire(limits.time, stop)?;
        let mut process = self.take_or_start(command).map_err(|error| Failure::CannotStart(error.to_string()))?;
        communicate(&mut process, input, limits, stop)
    }

    /// Kills every running or idle process, and lets no other start.
    pub fn shut_down(&self) {
        self.0.children.kill_all();
        self.0.idle.lock().clear();
    }

    fn take_or_start(&self, command: &Command) -> io::Result<Process> {
        let idle = {
            let mut idle = self.0.idle.lock();
            idle.iter().position(|it| it.command == *command).and_then(|index| idle.remove(index))
        };
        match idle.filter(|idle| idle.modified == command.get_modified_time()) {
            Some(idle) => Ok(idle.process),
            None => self.0.children.start(command),
        }
    }

    /// Starts an idle process for `command` in the background, unless it has one.
    fn prestart(&self, command: &Command) {
        if !self.0.prestarts || self.0.idle.lock().iter().any(|idle| idle.command == *command) {
            return;
        }
        let (pool, command) = (self.0.clone(), command.clone());
        std::thread::spawn(move || {
            let modified = command.get_modified_time();
            let Ok(process) = pool.children.start(&command) else { return };
            let mut idle = pool.idle.lock();
            idle.push_front(IdleProcess { command, modified, process });
            idle.truncate(MAX_IDLE_PROCESSES);
        });
    }
}

impl PartialEq for ProcessPool {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ProcessPool {}

impl fmt::Debug for ProcessPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProcessPool").finish_non_exhaustive()
    }
}
