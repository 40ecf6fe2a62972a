//! Starting processes, and making sure that they end.

use std::collections::HashMap;
use std::io::{self, Read};
use std::process::{ChildStdin, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::Command;

type Child = Arc<Mutex<Box<dyn ChildWrapper>>>;
type SpawnRequest = (Command, Sender<io::Result<Process>>);

/// The running processes of one pool.
#[derive(Default)]
pub(crate) struct Children {
    table: Arc<ChildTable>,
    /// Linux kills a child when the thread that started it exits, so one long-lived thread starts them all.
    spawner: OnceLock<Sender<SpawnRequest>>,
}

#[derive(Default)]
struct ChildTable {
    is_closed: AtomicBool,
    running: Mutex<HashMap<u32, Child>>,
}

/// A process and its group, which are killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    id: u32,
    table: Arc<ChildTable>,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Its input, and then its output and its errors.
    pub fn streams(&mut self) -> (Option<ChildStdin>, Vec<Box<dyn Read + Send>>) {
        let mut child = self.child.lock();
        let stdout = child.stdout().take().map(|it| Box::new(it) as Box<dyn Read + Send>);
        let stderr = child.stderr().take().map(|it| Box::new(it) as Box<dyn Read + Send>);
        (child.stdin().take(), stdout.into_iter().chain(stderr).collect())
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.lock().try_wait().ok()?
    }

    pub fn kill(&mut self) {
        _ = self.child.lock().start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.lock().wait();
        self.table.running.lock().remove(&self.id);
    }
}

/// Each tool has a process group of its own, which a terminal's Ctrl-C does not reach.
#[cfg(unix)]
fn watch_signals(table: Arc<ChildTable>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            // Whoever waits for a tool stays blocked, and so reports no crash before we end.
            let _held = table.close();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

fn spawn(table: &Arc<ChildTable>, command: &Command) -> io::Result<Process> {
    // Held throughout, so that no process starts unseen while all are being ended.
    let mut running = table.running.lock();
    if table.is_closed.load(Ordering::SeqCst) {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let mut wrapped = CommandWrap::with_new(&command.program, |new| {
        new.args(&command.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Symbolizing the stack of a crash takes seconds.
        new.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        #[cfg(target_os = "linux")]
        kill_on_parent_exit(new);
    });
    #[cfg(unix)]
    wrapped.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    wrapped.wrap(process_wrap::std::JobObject);
    let child = wrapped.spawn()?;
    let process = Process { id: child.id(), child: Arc::new(Mutex::new(child)), table: table.clone() };
    running.insert(process.id, process.child.clone());
    Ok(process)
}

/// Kills the child even if this process is killed with `SIGKILL`.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "there is no other way to run code between fork and exec")]
fn kill_on_parent_exit(command: &mut std::process::Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: it makes one system call, and neither allocates nor locks.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        })
    };
}

impl Children {
    pub fn start(&self, command: &Command) -> io::Result<Process> {
        let (reply, started) = mpsc::channel();
        let spawner = self.spawner.get_or_init(|| start_spawner(self.table.clone()));
        spawner.send((command.clone(), reply)).map_err(io::Error::other)?;
        started.recv().map_err(io::Error::other)?
    }

    /// Kills every running process, and lets no other start.
    pub fn kill_all(&self) {
        drop(self.table.close());
    }
}

fn start_spawner(table: Arc<ChildTable>) -> Sender<SpawnRequest> {
    #[cfg(unix)]
    watch_signals(table.clone());
    let (sender, requests) = mpsc::channel::<SpawnRequest>();
    std::thread::spawn(move || {
        requests.into_iter().for_each(|(command, reply)| drop(reply.send(spawn(&table, &command))))
    });
    sender
}

impl ChildTable {
    /// Kills every running process. No [`Process`] is dropped while the returned guard lives.
    fn close(&self) -> impl Sized {
        let running = self.running.lock();
        self.is_closed.store(true, Ordering::SeqCst);
        running.values().for_each(|child| drop(child.lock().start_kill()));
        running
    }
}
